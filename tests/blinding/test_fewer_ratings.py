"""A judge's help, a sample, advice and an overlap each depend on labelled texts. None may tell whose they are."""

import csv
import io
from collections import defaultdict
from types import SimpleNamespace

import pytest

from evaluations.accounts import api_token
from evaluations.analysis import exports
from evaluations.analysis.closing import close
from evaluations.core.protocol.units import STRAIGHT, SWAPPED
from evaluations.models import Assignment, Rating, RevealedJudge
from evaluations.protocol.seats import invite
from runs.judging import access, passes
from runs.models import JudgeScore
from runs.studies.drafts import clone
from runs.studies.launch import launch
from runs.studies.roles import add_member
from tests.api_client import Api
from tests.blinding.routes import ROUTES
from tests.blinding.tours import differences, repeatable_walk
from tests.blinding.world import MARKER, SYSTEMS, World
from tests.builders import PAIRWISE, Rater, make_draft, make_study
from tests.fewer_ratings import as_people, helped_draft, pilot, scale
from tests.judging import judged, make_judge, outputs_in, says
from tests.mock_model import model  # noqa: F401

pytestmark = pytest.mark.django_db
OF_THE_JUDGE = "study-judge judges judging judging-scores api-judging api-judging-scores api-stored-score api-study-judges"
OF_A_DRAFT = "study-setup study-report api-draft api-plan"
OF_A_STUDY = "study study-log study-results study-registration study-report study-bundle api-settings"
REASON = "A reason that only the judge gave."


def told(study, by, token, routes):
    score = JudgeScore.objects.order_by("pk").first()
    world = SimpleNamespace(
        study=study,
        right={},
        version=study.rubric_version,
        runs=[SimpleNamespace(key="")],
        people={"coordinator": by},
        tokens={"coordinator": token},
        parameters=lambda: {"slug": study.slug, "judging key": score.judging.key, "score key": score.key},
    )
    world.client = lambda role: World.client(world, role)
    wanted = set(routes.split())
    assert wanted <= ROUTES.keys()
    return repeatable_walk(world, lambda route, role: route in wanted, ["coordinator"])


def turn_the_judge_round():
    for score in JudgeScore.objects.all():
        JudgeScore.objects.filter(pk=score.pk).update(answers={"points": 2 - score.answers["points"]})


@pytest.mark.django_db(transaction=True)
def test_no_response_follows_a_helping_judges_scores_until_unblinding(model, by, monkeypatch):  # noqa: F811
    model.answer = lambda body: says({"points": int(outputs_in(body)[0].split()[3])}, points=REASON)
    study, token = helped_draft(systems=SYSTEMS[:2], baseline=SYSTEMS[0]), api_token(by)
    judging = judged(make_judge(scale(2)), study)
    assert MARKER not in str(model.requests)
    queued = [job.payload["case_id"] for job in judging.batch.jobs.order_by("pk")]
    assert queued != sorted(queued)

    def followers(routes):
        before = told(study, by, token, routes)
        turn_the_judge_round()
        after = told(study, by, token, routes)
        turn_the_judge_round()
        return differences(before, after), "".join(visit.text for visit in before)

    changed, text = followers(f"{OF_THE_JUDGE} {OF_A_DRAFT}")
    assert not changed and REASON not in text
    launch(study, by=by)
    Rater(study, invite(study, by=by)[0]).rate(judge=as_people)
    close(study, by=by)
    changed, text = followers(f"{OF_THE_JUDGE} {OF_A_STUDY}")
    assert not changed and REASON not in text and MARKER not in text
    assert not RevealedJudge.objects.exists()

    monkeypatch.setattr(access, "why_hidden", lambda target: "")
    assert followers("api-judging")[0]


@pytest.mark.django_db(transaction=True)
def test_a_helping_judge_gets_a_pair_in_an_order_that_follows_its_texts_alone(model, by):  # noqa: F811
    """The jobs' steps are called "order 1" and "order 2". Those must not stand for the systems' order."""
    first = []
    for systems in (("old", "new"), ("new", "old")):
        study = helped_draft(rubric=PAIRWISE, systems=systems)
        jobs = passes.start(make_judge(PAIRWISE), study, by=by).batch.jobs.values_list("payload", flat=True)
        first.append({job["case_id"]: job["askings"][0]["task"]["outputs"] for job in jobs})
    assert first[0] == first[1]


def test_another_sample_of_a_blind_studys_outputs_says_nothing_and_cannot_be_judged(by, colleague):
    study, _ = make_study(cases=34, sample=32, rubric=scale(2), ratings_per_output=1)
    add_member(study, colleague, "coordinator", by=by)
    clone(study, by=colleague, slug="copy")
    make_judge(scale(2), by=colleague)
    api, same = Api(colleague), {"sample": 32, "seed": 7, "judge_assist": None}
    for change, kinds in (
        ({"overlap": 5}, []),
        ({"sample": 2}, ["exposure"]),
        ({"sample": None}, ["exposure"]),
        ({"seed": 8}, ["exposure"]),
        ({"judge_assist": {"judge": "critic", "cases": 30}}, ["exposure"]),
    ):
        api.patch("/studies/copy/settings", same | change)
        draft = api.get("/studies/copy/draft")
        assert [blocker["kind"] for blocker in draft["blockers"]] == kinds
        # The outputs of a small sample would say which cases lack one.
        assert draft["outputs"] == (68 if kinds else 64)
    refusal = api.post("/judges/estimate", {"judge": "critic", "study": "copy"}, status=400)
    assert refusal["code"] == "exposure"


def test_no_seed_gives_someone_who_is_not_exposed_another_case_to_preview(by, colleague):
    add_member(make_draft(slug="draft", cases=20, sample=1), colleague, "coordinator", by=by)
    prompts = defaultdict(set)
    for seed in range(4):
        Api(colleague).patch("/studies/draft/settings", {"seed": seed})
        for person in (by, colleague):
            prompts[person].add(Api(person).get("/studies/draft/preview")["prompt"])
    assert prompts[colleague] == {"Question 1?"} and len(prompts[by]) > 1


def test_a_blind_study_gives_no_advice(by, coordinator):
    pilot(blind=True)
    make_draft(slug="main", rubric=scale(3))
    assert (
        "advice comes only from an unblinded study"
        in Api(by).get("/studies/main/plan?like=pilot", status=409)["detail"]
    )
    page, plain = (coordinator.get(f"/studies/main/setup{query}") for query in ("?like=pilot", ""))
    assert page.context["power"] == plain.context["power"] and not page.context["pilots"]


def test_the_two_raters_of_an_overlap_see_opposite_sides_which_no_blind_export_shows(by):
    """One rater's sides would give the other's, and each seat's balance is an equation."""
    study, raters = make_study(rubric=PAIRWISE, cases=12, ratings_per_output=1, overlap=6, raters=3)
    for rater in raters:
        rater.rate()
    close(study, by=by)
    sides = defaultdict(list)
    for unit, order in Assignment.objects.values_list("unit", "order"):
        sides[unit].append(order)
    assert [sorted(own) for own in sides.values() if len(own) > 1] == [[STRAIGHT, SWAPPED]] * 6

    def exported():
        return {name: b"".join(exports.export_blocks(study, name)) for name in exports.exports(study)}

    before = exported()
    for rating in Rating.objects.select_related("assignment"):
        Assignment.objects.filter(pk=rating.assignment_id).update(order=rating.assignment.order[::-1])
        Rating.objects.filter(pk=rating.pk).update(answers={"winner": "ab"[rating.answers["winner"] == "a"]})
    assert exported() == before


def test_with_one_rating_each_a_small_seats_half_done_case_stays_out_of_the_export():
    """A seat of two cases has each system first once, which ties the outputs of the one to those of the other."""
    study, raters = make_study(cases=8, ratings_per_output=1, overlap=2, raters=5)
    for rater in raters:
        rater.rate(2)
    table = b"".join(exports.export_blocks(study, "ratings.csv")).decode("utf-8-sig")
    assert Rating.objects.count() == 10 and not list(csv.DictReader(io.StringIO(table)))
