"""Small studies for tests, made through the product's own steps."""

from itertools import count

from django.test import Client

from evaluations.accounts import owner
from evaluations.analysis.closing import close
from evaluations.core.content.parts import plain_text
from evaluations.core.records import CaseRow, OutputRow
from evaluations.core.rubrics.rubric import Rubric
from evaluations.presenters import study_status
from evaluations.protocol.seats import invite, seat_holder
from evaluations.rating import work
from evaluations.rubrics import question_rubric, store_rubric
from evaluations.steps.attachments import OnDisk
from evaluations.steps.base import perform
from runs.models import Job
from runs.steps.taking import take_job
from runs.steps.uploads import CreateFromFile
from runs.studies.drafts import create_draft
from runs.studies.importing import import_outputs
from runs.studies.launch import launch
from runs.studies.settings import StudySettings
from runs.studies.unblinding import unblind
from tests.copying import built_once

RUBRIC = Rubric.model_validate(
    {
        "name": "small",
        "dimensions": [
            {
                "key": "depth",
                "kind": "count",
                "question": "How many factors?",
                "bands": {0: 0, 2: 2, 4: 4, 6: 5},
            },
            {
                "key": "evidence",
                "kind": "checklist",
                "items": [{"key": "cited", "question": "Cited?"}, {"key": "weighed", "question": "Weighed?"}],
            },
            {"key": "fluency", "kind": "scale", "min": 1, "max": 5},
            {"key": "minutes", "kind": "measure", "unit": "minutes"},
        ],
    }
)
PAIRWISE = question_rubric("Which is better?", "pairs", "test")
_numbers = count(1)


def answers(depth=4, cited=True, weighed=False, fluency=3):
    return {"depth": depth, "evidence": {"cited": cited, "weighed": weighed}, "fluency": fluency}


@built_once
def make_draft(
    *,
    cases=4,
    systems=("old", "new"),
    rubric=RUBRIC,
    text=None,
    rows=None,
    by=None,
    slug=None,
    columns=None,
    **choices,
):
    """`text(case number, system number)` gives an output. By default it ends in its quality, the system's number.

    `columns(case number)` gives a case's further columns.
    """
    by, slug = by or owner(), slug or f"study-{next(_numbers)}"
    text = text or (lambda case, system: f"Answer {case} in {slug}, of quality {system}")
    case_rows = [
        CaseRow(
            f"TC-{n:03d}", f"Question {n}?", domain=f"domain {n % 2}", extra=columns(n) if columns else {}
        )
        for n in range(1, cases + 1)
    ]
    rows = rows or [
        OutputRow(case.case_id, system, text(n, s), measures={"minutes": n + s * 1.5})
        for n, case in enumerate(case_rows, 1)
        for s, system in enumerate(systems)
    ]
    run = import_outputs(case_rows, rows, cases_name="cases.csv", outputs_name="outputs.csv", by=by)
    given = StudySettings.model_validate({"title": "A study", "seed": 7, **choices})
    return create_draft(slug, given, store_rubric(rubric, by=by), [run], by=by)


@built_once
def launched_study(**options):
    study = make_draft(**options)
    launch(study, by=options.get("by") or owner())
    return study


def make_study(**options):
    """A launched study, and a `Rater` for each seat."""
    study, by = launched_study(**options), options.get("by") or owner()
    return study, [Rater(study, invitation) for invitation in invite(study, by=by)]


def by_quality(texts):
    """Answers on which all raters agree, read from the default texts."""
    quality = [int(text[-1]) for text in texts]
    if len(quality) == 2:
        return {"winner": "a" if quality[0] > quality[1] else "b"}
    case = int(texts[0].split()[1])
    return answers(
        depth=2 * quality[0] + case % 3, cited=quality[0] > 0, fluency=1 + (quality[0] + case % 2) % 5
    )


@built_once
def finished_study(**options):
    study, raters = make_study(**options)
    for rater in raters:
        rater.rate()
    close(study, by=owner())
    unblind(study, by=owner(), override="A test.")
    return study


class Rater:
    def __init__(self, study, invitation):
        self.study, self.name, self.token, self.url = (
            study,
            invitation.rater,
            invitation.token,
            invitation.url,
        )
        self.api = Client(headers={"Authorization": f"Bearer {self.token}"})

    @property
    def seat(self):
        return seat_holder(self.token)

    def next(self):
        return self.api.post(f"/api/v1/studies/{self.study.slug}/next")

    def put(self, assignment, query="", **body):
        return self.api.put(f"/api/v1/assignments/{assignment}/rating{query}", body, "application/json")

    def rate(self, most=10**6, judge=by_quality, **more):
        """Rate up to `most` items, and return their assignments' keys."""
        seat, done = self.seat, []
        while len(done) < most and (screen := work.next_screen(seat)):
            given = judge(list(map(plain_text, screen.outputs)))
            work.rate(seat, screen.key, work.Submission(given, **more))
            done.append(screen.key)
        return done


def create_from_path(path, by):
    return perform(CreateFromFile(files=OnDisk(path)), by=by)


def status(study):
    return study_status(study).model_dump()


def work_here():
    """Take the queued steps, without the second that a process takes to start."""
    for job in Job.objects.filter(kind="study", state="queued"):
        take_job(job.pk)
        Job.objects.filter(pk=job.pk).update(state="done")
