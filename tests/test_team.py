"""Named raters whose tags decide which cases they get, from the study file to a verified bundle."""

import io
from collections import Counter

import pytest

from evaluations.analysis.exports import export_blocks, exports
from evaluations.core.errors import Refused
from evaluations.models import Assignment, Study
from evaluations.protocol import amendments, tags
from evaluations.protocol.seats import invite, rename, seat_holder
from evaluations.rating import work
from runs.publishing.bundles.replicating import replicate
from runs.studies.advice import follow
from runs.studies.drafts import clone, settings_of
from runs.studies.launch import launch
from runs.studies.power import power
from runs.studies.review import Draft
from runs.studies.roles import take_seat
from runs.studies.unblinding import unblind
from tests.api_client import api  # noqa: F401
from tests.builders import PAIRWISE, answers, create_from_path, make_draft, make_study
from tests.bundling import bundled, failures, finish, unpacked, verified, work_on
from tests.evalsite.test_study_commands import as_json, run
from tests.side_by_side import careful, set_study
from tests.stopping import looked, rate_up_to
from tests.teams import TEAM, language, languages_by_rater, routed

pytestmark = pytest.mark.django_db
ANA_AND_BO = "raters: [{name: Ana, tags: [de, fr]}, {name: Bo, tags: [de, fr]}]\nroute_by: language\n"


def study_file(folder, settings, languages=("de", "fr") * 5, one_table=False):
    cases = [f"c{n},Question {n}?,{cell}" for n, cell in enumerate(languages)]
    rows = [
        f"{case if one_table else f'c{n}'},{system},Answer {n} of quality {quality}"
        for n, case in enumerate(cases)
        for quality, system in enumerate(("old", "new"))
    ]
    head = "case_id,prompt,language"
    (folder / "cases.csv").write_text("\n".join([head, *cases]))
    (folder / "outputs.csv").write_text(
        "\n".join([f"{head if one_table else 'case_id'},system,output", *rows])
    )
    files = "outputs: outputs.csv\n" + "cases: cases.csv\n" * (not one_table)
    (folder / "study.yaml").write_text(
        f"slug: team\ndesign: pairwise\nquestion: Which?\nratings_per_output: 2\n{files}{settings}"
    )
    return folder / "study.yaml"


@pytest.mark.parametrize(
    ("settings", "languages", "said"),
    [
        (ANA_AND_BO.replace("de, fr]}]", "de]}]"), None, 'The tag "fr" needs 2 raters.*only Ana has it'),
        (ANA_AND_BO, ("de", "Dutch"), 'The tag "Dutch" needs 2 raters.*nobody has it'),
        (ANA_AND_BO + "overlap: 3", None, 'The tag "de" needs 3 raters.*only Ana and Bo have it'),
        (ANA_AND_BO, ("de", " "), '"language", which is empty in 1 case: "c1"'),
        (ANA_AND_BO, ("de", "secret " * 20), "^(?!.*secret).*longer than a tag"),
        (ANA_AND_BO.replace("language", "tongue"), None, 'no column "tongue". Choose from "language"'),
        (ANA_AND_BO + "crowd: {consent: I do}", None, "crowd: a crowd's link seats whoever comes"),
        ("raters: 2\nroute_by: language", None, "route_by: .* Name the raters"),
        ("raters: [Ana, ana]", None, 'raters: names "Ana" twice'),
        ("raters: [Ana]", None, "raters: 1 cannot give each output 2 ratings"),
        ("raters: [{name: Ana, tag: de}, Bo]", None, 'raters, entry 1: unknown key "tag"'),
        ("raters: 0", None, 'raters: "0" is too low'),
        ("deadline: 15.01.2027", None, 'deadline: "15.01.2027" is no date'),
    ],
)
def test_a_team_that_cannot_do_the_work_is_refused_with_the_cause(by, tmp_path, settings, languages, said):
    with pytest.raises(Refused, match=said):
        create_from_path(study_file(tmp_path, settings, languages or ("de", "fr")), by)
    assert not Study.objects.exists()


@pytest.mark.slow
def test_a_column_that_came_with_the_outputs_routes_and_is_replicated(by, tmp_path):
    team = "raters: [{name: Ana, tags: de}, {name: Bo, tags: 'de, fr'}, {name: Cy, tags: [Fr]}, Di]\n"
    path = study_file(tmp_path, f"{team}route_by: Language\ndeadline: 2020-01-15", one_table=True)
    notes = " ".join(create_from_path(path, by).notes)
    assert "Di would get no work" in notes
    assert "2020-01-15, has passed" in notes
    assert "will not see" not in notes
    launch(study := Study.objects.get(), by=by)
    assert [(link.name, link.tags) for link in invite(study, by=by)] == [
        ("Ana", ["de"]),
        ("Bo", ["de", "fr"]),
        ("Cy", ["Fr"]),
    ]
    of_ana = Assignment.objects.filter(seat__name="Ana").values_list("unit__case__case__case_id", flat=True)
    assert sorted(of_ana) == ["c0", "c2", "c4", "c6", "c8"]
    replicate(io.BytesIO(bundled(finish(study))), "bundle.zip", by=by, slug="again")
    launch(again := Study.objects.get(slug="again"), by=by)
    assert list(again.seats.values_list("name", "total")) == [("", 5), ("", 10), ("", 5), ("", 0)]
    assert again.deadline is None


@pytest.mark.slow
def test_a_repeat_has_the_team_as_repairs_left_it_with_their_links_and_no_deadline(by, tmp_path):
    create_from_path(
        study_file(tmp_path, f"{ANA_AND_BO}baseline: old\ndeadline: 2099-01-01", one_table=True), by
    )
    launch(study := Study.objects.get(), by=by)
    invite(study, by=by)
    amendments.reassign(study, "r02", by=by, split=True)
    for rater, name in (("r03", "Cy"), ("r04", "Di")):
        rename(study, rater, name)
    (_, di) = invite(study, by=by)
    rows = [f"c{n},newer,Another {n} of quality 2" for n in range(10)]
    (tmp_path / "next.csv").write_text("\n".join(["case_id,system,output", *rows]))
    run("study", "repeat", "team", "--slug", "next", "--outputs", tmp_path / "next.csv")
    launch(repeat := Study.objects.get(slug="next"), by=by)
    assert list(repeat.seats.values_list("name", "tags", "total", "invited")) == [
        ("Ana", ["de", "fr"], 10, True),
        ("Cy", ["de"], 5, True),
        ("Di", ["fr"], 5, True),
    ]
    assert seat_holder(di.token, "next").name == "Di"
    assert repeat.deadline is None


@pytest.mark.parametrize(("settings", "unused"), [(ANA_AND_BO, False), ("", True)])
def test_the_column_that_cases_go_by_is_not_called_unused(by, tmp_path, settings, unused):
    notes = create_from_path(study_file(tmp_path, settings, one_table=True), by).notes
    assert ('outputs.csv: not used: "language".' in notes) == unused


def test_a_value_that_differs_between_a_cases_outputs_is_refused_and_not_quoted(by, tmp_path):
    path = study_file(tmp_path, ANA_AND_BO, one_table=True)
    outputs = tmp_path / "outputs.csv"
    outputs.write_text(outputs.read_text().replace("Question 1?,fr,new", "Question 1?,secret,new"))
    with pytest.raises(Refused, match=r'^(?!.*secret).*differs between the outputs in 1 case: "c1"'):
        create_from_path(path, by)


def test_a_name_gets_the_seat_that_was_made_for_it(by):
    launch(study := make_draft(**routed()), by=by)
    with pytest.raises(Refused, match=r"No free seat is for Ed\. Give one of the names Marker Ana, "):
        invite(study, by=by, names=["Ed"])
    assert [(i.rater, i.name) for i in invite(study, by=by, names=["marker cy"])] == [("r03", "Marker Cy")]
    with pytest.raises(Refused, match=f"No free seat is for {by.username}"):
        take_seat(study, by, override="A test.")
    assert take_seat(study, by, override="A test.", rater="r04").name == "Marker Di"


@pytest.mark.parametrize("design", [{}, {"rubric": PAIRWISE}], ids=["rubric", "pairwise"])
@pytest.mark.slow
def test_every_repair_keeps_to_the_tags_and_the_bundle_shows_it_without_a_name(by, design):
    check = {"prompt": "Check?", "output": "Answer 9 of quality 1", "answers": answers()}
    pair = {"output_b": "Answer 9 of quality 0", "answers": {"winner": "a"}} if design else {}
    team = [*TEAM, {"name": "Marker Idle", "tags": ["nl"]}]
    study, (ana, *_) = make_study(**routed(raters=team, attention_checks=[check | pair], **design))
    with pytest.raises(Refused, match='the tags are "de", "fr" and "it"'):
        amendments.add_rater(study, by=by)
    with pytest.raises(Refused, match='No case has the tag "es"'):
        amendments.add_rater(study, by=by, tags=["es"])
    added = amendments.add_rater(study, by=by, name="Marker Ed", tags=["FR"])
    # Five French cases with two ratings each are ten, among three raters.
    assert added.assignments.filter(unit__reference__isnull=True).values("unit__case").distinct().count() == 3
    work.rate(ana.seat, work.next_screen(ana.seat).key, work.Submission(flag="Garbled"))
    amendments.resend_flagged(study, by=by)
    with pytest.raises(Refused, match='the tags "de" and "fr", which r05 lacks'):
        amendments.reassign(study, "r02", by=by, to="r05")
    work_on(study, "r02", 3)
    german = amendments.reassign(study, "r02", by=by, split=True)
    with pytest.raises(Refused, match='r01 still has cases with the tag "de"'):
        tags.retag(study, "r01", ["fr"], by=by)
    tags.retag(study, "r05", ["nl", "de"], by=by)
    amendments.reassign(study, german.pseudonym, by=by, to="r05")
    work_on(study, "r03")
    amendments.exclude_rater(study, "r03", by=by, reason="Careless.")
    # Only two read Italian. Whether German needs another depends on who has seen the flagged case.
    more = {seat.pseudonym: seat.tags for seat in amendments.raise_ratings(study, 3, by=by)}
    assert sorted(more.values()) in ([["it"]], [["de"], ["it"]])

    reads = {"r01": ["de"], "r02": ["de", "fr"], "r03": ["fr", "it"], "r04": ["de", "it"], "r05": ["de"]}
    reads |= {"r06": ["fr"], "r08": ["fr"], "r09": ["fr", "it"], **more}
    given = languages_by_rater(study)
    assert given.keys() == reads.keys()
    assert all(given[rater] <= set(reads[rater]) for rater in reads), given
    counting = Assignment.objects.filter(seat__study=study, excluded="", unit__reference__isnull=True)
    assert set(Counter(counting.values_list("unit", flat=True)).values()) == {3}
    bundle = bundled(finish(study))
    checks = {check.name: check for check in verified(bundle).checks}
    assert all(check.ok for check in checks.values()), checks
    assert "one of 3 tags, as its column has it" in checks["groups"].detail
    assert not [name for name, content in unpacked(bundle).items() if b"Marker" in content]
    assert not [name for name in exports(study) if b"Marker" in b"".join(export_blocks(study, name))]


@pytest.mark.slow
def test_a_side_by_side_study_with_a_sample_and_an_overlap_stops_early_and_verifies(by):
    options = routed(cases=56, sample=50, ratings_per_output=1, overlap=6, stopping="early", primary="order")
    study, raters = set_study(systems=("old", "new"), **options)
    assert languages_by_rater(study) == {
        f"r0{n}": {tag.lower() for tag in rater["tags"]} for n, rater in enumerate(TEAM, 1)
    }
    rate_up_to(20, raters, careful(), of=56)
    assert looked(study) == [(20, "stop")]
    study.refresh_from_db()
    unblind(study, by=by, override="A test.")
    assert failures(bundled(study)) == {}


def test_a_bundle_fails_where_work_went_to_a_rater_without_its_tag(by, monkeypatch):
    study, _ = make_study(**routed(cases=4))
    monkeypatch.setattr(amendments, "lacking", lambda held, wanted: [])
    amendments.raise_ratings(study, 3, by=by)
    assert "lacks the tag of" in failures(bundled(finish(study)))["assignments"]


def test_a_bundle_fails_where_the_plan_gave_a_case_another_tag_than_its_column(by, monkeypatch):
    monkeypatch.setattr("runs.studies.groups._cells", lambda *_: [(f"TC-00{n}", "de") for n in (1, 2)])
    study, _ = make_study(**routed(cases=2))
    assert 'another tag for case "TC-001"' in failures(bundled(finish(study)))["groups"]


def test_names_and_a_deadline_are_no_part_of_the_plan(by):
    plain = make_draft(raters=3)
    named = make_draft(raters=["Ana", {"name": "Bo", "tags": ["de"]}, "Cy"], deadline="2099-01-01")
    assert named.settings == plain.settings
    assert "Any rater may get any case" in " ".join(Draft(named).warnings())


def test_advice_and_a_clone_keep_the_team(by):
    study = make_draft(**routed(cases=60, deadline="2099-01-01"))
    reach = power(Draft(study), difference=3, sd=1)
    # 30 German cases among three raters, and 15 French and 15 Italian among two, each rated twice.
    assert [load.cases for load in reach.loads] == [20, 35, 30, 35]
    follow(study, reach.advice.settings)
    copy = clone(study, by=by)
    assert [rater.name for rater in settings_of(copy).team] == [rater["name"] for rater in TEAM]
    assert (copy.route_by, copy.deadline) == ("language", None)


def test_the_api_makes_repairs_and_follows_a_team(api):  # noqa: F811
    cases = [{"case_id": n, "prompt": f"Question {n}?", "language": language(n)} for n in range(8)]
    outputs = [{"case_id": n, "system": s, "output": f"{s} {n}"} for n in range(8) for s in ("old", "new")]
    body = {"slug": "s", "cases": cases, "outputs": outputs, "raters": TEAM, "route_by": "language"}
    made = api.post("/studies", body | {"ratings_per_output": 2, "deadline": "2099-01-15"}, status=201)
    assert 'Few cases have the tag "de" (4), "fr" (2) and "it" (2)' in " ".join(made["notes"])
    assert api.patch("/studies/s/settings", {"title": "Kept"})["raters"] == TEAM
    api.post("/studies/s/launch")
    assert [(link["name"], link["tags"]) for link in api.post("/studies/s/invite")["raters"]] == [
        (rater["name"], rater["tags"]) for rater in TEAM
    ]
    assert api.post("/studies/s/raters", status=400)["field"] == "tags"
    assert api.post("/studies/s/raters", {"name": "Ed", "tags": ["it"]}, status=201)["tags"] == ["it"]
    assert api.put("/studies/s/raters/r01/tags", {"tags": "de, fr"})["tags"] == ["de", "fr"]
    assert api.post("/studies/s/raters/r02/reassign", {"split": True})["tags"] == ["de"]
    assert api.put("/studies/s/deadline", {"deadline": "2020-02-01"}) == {"deadline": "2020-02-01"}
    assert api.get("/studies/s/deadline")["late"]
    assert (
        api.get("/studies/s/status")["deadline"] == api.get("/studies/s/settings")["deadline"] == "2020-02-01"
    )
    assert "were due on 1 Feb 2020" in api.all("/studies/s/raters")[0]["reminder"]
    assert [matter["kind"] for matter in api.all("/attention")] == ["late", "invite"]
    assert api.put("/studies/s/deadline", {"deadline": None}) == {"deadline": None}


def test_the_commands_follow_and_repair_a_team(by, tmp_path):
    run("study", "create", study_file(tmp_path, f"{ANA_AND_BO}deadline: 2099-01-15"))
    run("study", "deadline", "team", "2099-01-20")
    assert str(settings_of(Study.objects.get()).deadline) == "2099-01-20"
    _, *loads, _ = map(str.split, run("study", "launch", "team").stdout.splitlines())
    assert [(rater, name) for rater, _, name in loads] == [("rater", "name"), ("r01", "Ana"), ("r02", "Bo")]
    assert run("study", "attention").stdout == "team: Ana and Bo have work, and no link yet.\n"
    assert [link["name"] for link in as_json("study", "invite", "team")["raters"]] == ["Ana", "Bo"]
    assert as_json("study", "attention") == {"attention": []}
    assert "new rater has (--tags)" in run("study", "add-rater", "team", status=2).stderr
    assert as_json("study", "add-rater", "team", "--name", "Cy", "--tags", "fr")["total"] == 3
    assert as_json("study", "tag-rater", "team", "r03", "fr", "DE") == {"rater": "r03", "tags": ["fr", "de"]}
    assert "is no date" in run("study", "deadline", "team", "soon", status=2).stderr
    assert as_json("study", "deadline", "team", "2099-02-01") == {"deadline": "2099-02-01"}
    assert "The deadline is 1 Feb 2099" in run("study", "status", "team").stdout
    assert "from r04 on" in run("study", "reassign", "team", "r02", "--split").stdout
    work_on(Study.objects.get(), "r01", 4)
    ana, *others = as_json("study", "raters", "team")["raters"]
    assert (ana["name"], ana["tags"], ana["late"]) == ("Ana", ["de", "fr"], False)
    assert ana["last_seen"][:10] <= ana["expected_finish"]
    assert [other["last_seen"] for other in others] == [None] * 4
    assert run("study", "raters", "team", "--remind").stdout.count("Hello") == 1
    assert as_json("study", "deadline", "team", "none") == {"deadline": None}
