"""A rule can hide one tell and leave a mark of its own in the same outputs. The search must then report that."""

import io

import numpy as np
import pytest
import soundfile

from evaluations.protocol.seats import invite
from runs.studies.launch import launch
from runs.studies.tells import launched_tells
from tests.blinding.test_media import bearing
from tests.builders import PAIRWISE, Rater, make_study
from tests.media_studies import media_draft

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("form", "careful"),
    [
        ("{} is Acme so.\nYes.", " Acme"),
        ("{} is so Acme.\nYes.", " Acme"),
        ("{} is so. Acme\nYes.", " Acme"),
        ("{} is so.\nAcme Yes.", "Acme "),
    ],
)
def test_the_blank_that_a_pattern_leaves_is_reported_as_a_tell_and_its_advice_removes_it(form, careful):
    def text(case, new):
        return (form if new else "{} is so.\nYes.").format(f"Answer {case}")

    def told_apart(pattern):
        study, (rater, *_) = make_study(rubric=PAIRWISE, cases=12, text=text, cleaning={"remove": [pattern]})
        screens = []
        rater.rate(judge=lambda texts: screens.append(texts) or {"winner": "tie"})
        return sum(left != right for left, right in screens), launched_tells(study)

    screens, tells = told_apart("Acme")
    assert screens == 12 and {"kind": "format", "feature": None, "outputs": 12} in tells
    assert told_apart(careful) == (0, [])


@pytest.mark.parametrize(("seconds", "padded", "tells"), [(2, 3, ["trailing_silence"]), (1, 0, [])])
def test_the_silence_that_fills_one_systems_shorter_clips_is_reported_as_a_tell(
    tmp_path, by, seconds, padded, tells
):
    def clip(case, system):
        samples = 0.3 * np.sin(np.arange(8000 * (1 + system)) * (0.2 + 0.03 * case))
        soundfile.write(file := io.BytesIO(), samples, 8000, format="WAV")
        return file.getvalue()

    study = media_draft(tmp_path, cases=3, output=clip, cleaning={"sound": {"seconds": seconds}})
    launch(study, by=by)
    invitation = invite(study, by=by)[0]
    rater, ends_in_silence = Rater(study, invitation), 0
    for _ in range(6):
        item = rater.api.post(f"/api/v1/studies/{study.slug}/next").json()
        sent = bearing(invitation.token).get(item["outputs"][0]["parts"][0]["url"])
        ends_in_silence += not any(b"".join(sent.streaming_content)[-8000:])
        rater.rate(1, judge=lambda texts: {"light": 3})
    assert (ends_in_silence, [tell["kind"] for tell in launched_tells(study)]) == (padded, tells)


@pytest.mark.parametrize(("space", "kinds"), [("\u202f", ["format"]), (" ", [])])
def test_a_space_that_only_one_system_writes_is_reported_as_a_tell(space, kinds):
    study, _ = make_study(cases=12, text=lambda case, new: f"It is {case}{space if new else ' '}km away.")
    assert [tell["kind"] for tell in launched_tells(study)] == kinds
