"""A side-by-side study, from its file to its results, exports and bundle."""

import csv
import io
import json
from collections import Counter, defaultdict
from datetime import timedelta
from random import Random
from statistics import fmean

import pytest
import yaml
from django.utils import timezone

from evalsite.cli.summaries import comparison_lines
from evaluations.accounts import add_person
from evaluations.analysis import exports
from evaluations.analysis.agreement import study_agreement
from evaluations.analysis.closing import close
from evaluations.analysis.quality import rater_reports
from evaluations.analysis.results import results_json, results_of
from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.records import OutputRow
from evaluations.core.results.of_tables import table_agreement, table_comparison
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.sets import joined
from evaluations.core.rubrics.sheet import Sheet
from evaluations.core.rubrics.subject import Subject
from evaluations.core.tables.judgements import read_judgements
from evaluations.models import Study
from evaluations.protocol import amendments
from evaluations.protocol.seats import invite
from evaluations.rating import calibration, crowd, work
from runs.publishing.bundles.replicating import replicate
from runs.studies.drafts import clone
from runs.studies.launch import launch
from runs.studies.power import power
from runs.studies.review import Draft
from runs.studies.roles import add_member
from runs.studies.unblinding import unblind
from tests.api_client import Api
from tests.builders import PAIRWISE, Rater, create_from_path, make_draft
from tests.bundling import bundled, edited, failures, guess_all, packed, read, unpacked
from tests.exported import exported, finish, rows, table
from tests.public_data import data_set, expected
from tests.side_by_side import (
    BOTH,
    ORDER,
    QUALITY,
    RANKED,
    SCORED,
    SYSTEMS,
    body,
    careful,
    reference_item,
    set_study,
)


def confused(texts):
    """Takes the worst for the middling one and the other way round, in every second case."""
    mixed = {"0": "1", "1": "0"} if int(texts[0].split()[1]) % 2 else {}
    return careful()([text[:-1] + mixed.get(text[-1], text[-1]) for text in texts])


def by_place(texts):
    return careful()([f"{text} {len(texts) - place}" for place, text in enumerate(texts)])


@pytest.mark.parametrize(
    ("systems", "trials", "more", "cause"),
    [
        (9, 1, {}, 'Case "c1" has 9 outputs, and design: side_by_side shows at most 8'),
        (3, 3, {}, 'Case "c1" has 9 outputs, with every trial, and'),
        (3, 1, {"rubric": None, "question": "Which?"}, '"winner" compares 2 outputs, not 3'),
        (3, 1, {"design": "rubric"}, 'rubric.yaml is for design: side_by_side, since "order" compares'),
        (2, 1, {"design": "pairwise"}, 'rubric.yaml is for design: side_by_side, since "quality" is asked'),
        (3, 1, {"pairs": 2}, "only a pairwise study has pairs"),
        (3, 1, {"attention_checks": [{"prompt": "P", "output": "O", "answers": {}}]}, 'a list of "outputs"'),
        (3, 1, {"attention_checks": [reference_item() | {"each": {}}]}, "item 1, each.a.quality"),
    ],
)
def test_what_cannot_stand_side_by_side_is_refused_by_name(by, tmp_path, systems, trials, more, cause):
    lines = (f"c1,Why?,s{s},{t + 1},Text {s} {t}\n" for s in range(systems) for t in range(trials))
    (tmp_path / "outputs.csv").write_text("case_id,prompt,system,trial,output\n" + "".join(lines))
    (tmp_path / "rubric.yaml").write_text(yaml.safe_dump(BOTH.as_json()))
    file = {"slug": "s", "design": "side_by_side", "outputs": "outputs.csv", "rubric": "rubric.yaml"} | more
    (tmp_path / "study.yaml").write_text(yaml.safe_dump({key: value for key, value in file.items() if value}))
    with pytest.raises(Refused) as refusal:
        create_from_path(tmp_path / "study.yaml", by)
    assert cause in str(refusal.value) and not Study.objects.exists()


def test_trials_share_a_screen_and_a_case_with_one_system_is_left_out(by, coordinator):
    present = {1: ["a1", "a2", "b1"], 2: ["a1", "b1"], 3: ["a1", "a2"]}
    outputs = [
        OutputRow(f"TC-00{case}", name[0], f"Answer {case} of quality {quality}", int(name[1]))
        for case, names in present.items()
        for quality, name in enumerate(names)
    ]
    options = {"rubric": RANKED, "cases": 3, "rows": outputs, "missing_outputs": "keep"}
    draft = Draft(make_draft(**options))
    assert any("Left out, for lack of outputs: 1 case (TC-003)" in warning for warning in draft.warnings())
    assert [(load.cases, load.items) for load in power(draft).loads] == [(2, 2)] * 3
    study, raters = set_study(**options)
    for rater in raters:
        rater.rate(judge=careful(RANKED))
    finish(study, by)
    ranks = Counter(
        (row["case_id"][-1], row["system"] + row["trial"], row["rank"]) for row in rows(study, "rankings.csv")
    )
    assert ranks == dict.fromkeys(
        [("1", "a1", "3"), ("1", "a2", "2"), ("1", "b1", "1"), ("2", "a1", "2"), ("2", "b1", "1")], 3
    )
    (pair,) = results_of(study).main.pairs
    assert (pair.wins, pair.ties, pair.losses) == (9, 0, 0)
    page = coordinator.get(f"/studies/{study.slug}/cases/{study.cases.get(case__case_id='TC-001').key}")
    assert page.text.count("b, trial 1 &gt; a, trial 2 &gt; a, trial 1") == 3


@pytest.mark.parametrize("primary", ["order", "quality"])
def test_agreement_and_compare_on_the_exports_give_the_studys_figures(by, primary):
    study, raters = set_study(cases=6, primary=primary, baseline="middling")
    for rater, judge in zip(raters, [careful(), careful(), confused], strict=True):
        rater.rate(judge=judge)

    def alphas(*names):
        return {
            key: each.alpha for name in names for key, each in table_agreement(table(study, name)).items()
        }

    blind = {key: each.alpha for key, each in study_agreement(study).items()}
    # Of 54 votes, 3 go against two others: 1 - (53 / 54) * (6 / 54) / (1 / 2).
    assert blind["order"] == pytest.approx(1 - 53 / 54 * 2 / 9, abs=0.003)
    assert "rankings.csv" not in exports.exports(study)
    assert alphas("ratings.csv", "preferences.csv") == pytest.approx(blind)
    finish(study, by)
    assert alphas("scores.csv", "rankings.csv") == pytest.approx(blind)
    assert list(rows(study, "rankings.csv")[0])[:5] == ["case_id", "system", "rater", "dimension", "rank"]
    dimensions = results_of(study).dimensions
    assert [rank.system for rank in dimensions["order"].ranking] == ["best", "middling", "worst"]
    assert [(pair.b, pair.wins, pair.losses) for pair in dimensions["order"].pairs] == [
        ("best", 18, 0),
        ("worst", 3, 15),
    ]
    assert [pair.difference for pair in dimensions["quality"].pairs] == pytest.approx([14, -8])
    for name, key in {
        "ratings": "quality",
        "scores": "quality",
        "preferences": "order",
        "rankings": "order",
    }.items():
        named = primary if key == primary else None
        compared = table_comparison(table(study, f"{name}.csv"), baseline="middling", primary=named)
        assert compared.dimensions[key].as_json() == dimensions[key].as_json(), name


@pytest.mark.parametrize("primary", ["order", "quality"])
def test_a_lean_to_a_place_is_flagged_while_blind_and_measured_afterwards(by, coordinator, primary):
    study, (lazy, *others) = set_study(cases=9, primary=primary)
    lazy.rate(judge=by_place)
    for rater in others:
        rater.rate(judge=careful())

    def leans():
        return [
            (r.quality.position_bias, any("stand earlier" in c for c in r.concerns))
            for r in rater_reports(study)
        ]

    assert leans() == [(None, True), (None, False), (None, False)]
    finish(study, by)
    assert [flagged for _, flagged in leans()] == [True, False, False] and leans()[0][0] == 1
    results = Api(by).get(f"/studies/{study.slug}/results")
    assert "a lean towards earlier places" in list(comparison_lines(results))[-1]
    assert results["position_bias"]["share"] == pytest.approx(sum(share for share, _ in leans()) / 3)
    first, second, third = results["position_bias"]["by_place"]
    # A careful rater's values are the same in each place, and the lazy one's fall by half the votes, or 12 points.
    assert [first - second, second - third] == pytest.approx([{"order": 0.5, "quality": 12}[primary] / 3] * 2)
    assert [system["places"] for system in results["randomisation"].values()] == [[9, 9, 9]] * 3
    assert "the earlier did better" in coordinator.get(f"/studies/{study.slug}/results").text


def test_an_adjudicator_rules_on_a_set_in_its_own_order(by):
    study, raters = set_study(cases=2, primary="order", adjudication={"results": "adjudicated"})
    for rater, judge in zip(raters, [careful(), careful(), confused], strict=True):
        rater.rate(judge=judge, comment="Hm." * (judge is confused))
    add_member(study, arbiter := add_person("arbiter", by=by), "adjudicator", by=by)
    api, path = Api(arbiter), f"/studies/{study.slug}/disputes"
    (dispute,) = api.all(path)
    shown = api.get(f"{path}/{dispute['unit']}")
    texts = [output["text"] for output in shown["outputs"]]
    right = body(texts)
    assert dispute["distance"] == 1 and texts[0].startswith("Answer 1")
    assert [{name: rating[name] for name in right} == right for rating in shown["ratings"]] == [
        True,
        True,
        False,
    ]
    seen = next(screen for n in (1, 2) if "Answer 1" in str(screen := work.screen_at(raters[2].seat, n)))
    order = "".join("ABC"[texts.index(output[0].text)] for output in seen.outputs)
    assert [rating.get("saw", "ABC") for rating in shown["ratings"]] == ["ABC", "ABC", order]
    api.put(f"{path}/{dispute['unit']}/ruling", right)
    assert api.get(f"{path}/{dispute['unit']}")["ruling"]["each"] == right["each"]
    finish(study, by)
    assert [pair.wins * pair.losses for pair in results_of(study).main.pairs] == [0, 0, 0]
    ruled = {(row["system"], row["dimension"]): row["value"] for row in rows(study, "adjudications.csv")}
    assert [(ruled[system, "order"], ruled[system, "quality"]) for system in SYSTEMS] == [
        ("3", "1"),
        ("2", "13"),
        ("1", "25"),
    ]


def test_a_ranking_that_does_not_apply_is_counted_and_disputed(by):
    rubric = Rubric.model_validate({"name": "ranked", "dimensions": [ORDER | {"not_applicable": True}]})
    study, raters = set_study(rubric, cases=4, ratings_per_output=2, adjudication={"distance": 1})
    raters[0].rate(judge=careful(RANKED))
    raters[1].rate(judge=lambda texts: {"order": "n/a"} if " 1 " in texts[0][:9] else careful(RANKED)(texts))
    add_member(study, arbiter := add_person("arbiter", by=by), "adjudicator", by=by)
    assert len(Api(arbiter).all(f"/studies/{study.slug}/disputes")) == 1
    finish(study, by)
    results = results_json(study)
    assert results["dimensions"]["order"]["not_applicable"] == dict.fromkeys(SYSTEMS, 1 / 8)
    assert any("order was not applicable: 1" in line for line in comparison_lines(results))


def test_two_outputs_can_be_scored_and_given_a_graded_preference(by):
    graded = {"key": "each", "kind": "preference", "question": "Which?", "steps": 5}
    rubric = Rubric.model_validate({"name": "graded", "dimensions": [graded, QUALITY]})
    study, raters = set_study(rubric, ("old", "new"), baseline="old", primary="each")
    for rater in raters:
        rater.rate(
            judge=lambda texts: joined({"each": 1 if texts[1].endswith("1") else -1}, body(texts)["each"])
        )
    finish(study, by)
    assert results_of(study).main.pairs[0].difference == 0.5
    assert (
        table_comparison(table(study, "preferences.csv"), baseline="old")
        .dimensions["each"]
        .pairs[0]
        .difference
        == 0.5
    )


@pytest.mark.slow
def test_an_amended_study_verifies_replicates_and_binds_the_orders(by, coordinator):
    example = reference_item() | {"reasons": {"order": "Plain.", "each.b.quality": "Full."}}
    alone = {"prompt": "P", "output": "O", "answers": {"quality": 3}}
    rubric = Rubric.model_validate(
        {"name": "guided", "dimensions": [ORDER, QUALITY], "examples": [example, alone]}
    )
    study, _ = set_study(
        rubric,
        cases=6,
        raters=3,
        ratings_per_output=2,
        calibration={"items": [example]},
        attention_checks=[reference_item(prompt="Reading?")],
        adjudication={},
        guesses={"sample": 2, "descriptions": {name: f"Kind {n}" for n, name in enumerate(SYSTEMS)}},
        crowd={"consent": "I agree."},
    )

    def work_on(rater, most=99, judge=None):
        if step := calibration.current_step(seat := study.seats.get(pseudonym=rater)):
            calibration.answer_step(seat, step.number, step.item.reference)
        seat, done = Study.objects.get(pk=study.pk).seats.get(pseudonym=rater), []
        while len(done) < most and (screen := work.next_screen(seat)):
            work.rate(
                seat, screen.key, work.Submission((judge or careful())([o[0].text for o in screen.outputs]))
            )
            done.append(screen.key)
        return seat, done

    seat, (flagged,) = work_on("r01", 1)
    work.rate(seat, flagged, work.Submission(flag="Unreadable."))
    amendments.resend_flagged(study, by=by)
    work_on("r02", 3, by_place)
    work_on("r03", 1)
    amendments.reassign(study, "r03", by=by, reason="Left.")
    amendments.add_rater(study, by=by)
    amendments.exclude_rater(study, "r02", by=by, reason="Went by place.")
    amendments.raise_ratings(study, 3, by=by)
    amendments.withdraw_case(study, "TC-005", by=by, reason="Broken.")
    for number, seat in enumerate(study.seats.filter(retired=False)):
        work_on(seat.pseudonym, judge=None if number else confused)
    guess_all(study)
    finish(study, by)
    for page in (
        "",
        "/raters",
        "/agreement",
        "/results",
        "/cases",
        f"/cases/{study.cases.first().key}",
        "/report",
    ):
        assert coordinator.get(f"/studies/{study.slug}{page}").status_code == 200, page
    data = bundled(study)
    assert failures(data) == {}
    files = unpacked(data)
    assert b"Output C" in files["documents/rubric-guide.md"] and b"side by side" in files["report.html"]
    assert {len(row["order"]) for row in read(files, "ratings.jsonl")} == {3}

    def turn_one(given):
        row = next(
            row
            for row in given
            if row["unit"].startswith("s-") and row["revision"] == 1 and not row["excluded"]
        )
        row["order"] = row["order"][::-1]

    assert {"ratings", "assignments"} <= failures(packed(edited(files, "ratings.jsonl", turn_one))).keys()
    assert "assignments" in failures(
        packed(edited(files, "assignments.jsonl", lambda given: given[0].update(order="0")))
    )
    for copy in (replicate(io.BytesIO(data), "b.zip", by=by).study, clone(study, by=by)):
        launch(copy, by=by)
        assert (
            copy.design == "side_by_side"
            and copy.blind_settings.calibration == study.blind_settings.calibration
        )


def test_the_example_runs_with_a_crowd_and_an_idle_participants_orders_are_handed_on(by, settings):
    create_from_path(settings.EXAMPLES_DIR / "side-by-side" / "study.yaml", by)
    Api(by).patch("/studies/side-by-side-example/settings", {"crowd": {"consent": "I agree."}})
    launch(study := Study.objects.get(), by=by)
    idle, *others = (Rater(study, crowd.seat_participant(study, f"p{n}")) for n in range(3))
    chance = Random(1)

    def at_random(texts):
        return Sheet(study.rubric, Subject.counting(len(texts))).sample(chance)

    idle.rate(2, judge=at_random)
    study.seats.filter(pk=idle.seat.pk).update(active_at=timezone.now() - timedelta(days=1))
    for rater in [*others, Rater(study, crowd.seat_participant(study, "late"))]:
        rater.rate(judge=at_random)
    finish(study, by)
    assert Counter(row["rater"] for row in rows(study, "rankings.csv")) == {
        "r01": 6,
        "r02": 18,
        "r03": 18,
        "r04": 12,
    }
    assert [balance.places for balance in results_of(study).balance.values()] == [(6, 6, 6)] * 3


def test_beside_a_ranking_a_text_alone_gives_no_table_of_scores(by):
    why = {"key": "why", "kind": "text", "question": "Why?"}
    study, (rater, *_) = set_study(
        Rubric.model_validate({"name": "why", "dimensions": [ORDER, why]}), cases=1
    )
    each = {place: {"why": place} for place in "abc"}
    rater.rate(judge=lambda texts: joined(body(texts)["answers"], each))
    assert not {"ratings.csv", "scores.csv"} & exports.exports(study).keys()
    finish(study, by)
    places = {row["system"]: row["place"] for row in rows(study, "rankings.csv")}
    assert {row["system"]: row["answer"] for row in rows(study, "ratings.csv")} == places


def test_each_span_and_criterion_of_a_set_is_exported_under_its_own_system(by):
    errors = {"key": "errors", "kind": "spans", "question": "Mark each error."}
    met = {"key": "met", "kind": "checklist", "items_from": "criteria"}
    rubric = Rubric.model_validate({"name": "marked", "dimensions": [errors, met]})
    study, raters = set_study(
        rubric,
        cases=3,
        text=lambda case, system: "Very " * system + SYSTEMS[system],
        columns=lambda _: {"criteria": "Best?"},
    )

    def marks_the_last_word(text):
        return {"errors": [{"start": text.rfind(" ") + 1, "end": len(text)}], "met": {"c1": "best" in text}}

    for rater in raters:
        rater.rate(
            judge=lambda texts: joined({}, dict(zip("abc", map(marks_the_last_word, texts), strict=True)))
        )
    finish(study, by)
    for name in ("spans.csv", "criteria.csv"):
        with pytest.raises(Refused, match=r"Give the study's ratings\.csv"):
            table(study, name)
    assert Counter((row["system"], row["text"]) for row in rows(study, "spans.csv")) == {
        (s, s): 9 for s in SYSTEMS
    }
    assert {(row["system"], row["answer"]) for row in rows(study, "criteria.csv")} == {
        ("worst", "no"),
        ("middling", "no"),
        ("best", "yes"),
    }


def test_the_settings_page_and_the_api_choose_the_design(by, coordinator):
    study, api = make_draft(rubric=SCORED), Api(by)
    page = f"/studies/{study.slug}/settings"
    assert (
        coordinator.post(
            page, {"title": "T", "rubric": study.rubric_version_id, "design": "side_by_side"}
        ).status_code
        == 302
    )
    assert (
        Study.objects.get().design == "side_by_side"
        and '"side_by_side" selected' in coordinator.get(page).text
    )
    api.patch(page, {"design": "rubric"})
    assert Study.objects.get().design == "rubric" and "design" not in Study.objects.get().settings
    assert "is for design: rubric or side_by_side, since" in json.dumps(
        api.patch(page, {"design": "pairwise"}, status=400)
    )
    assert make_draft(rubric=PAIRWISE).design == "pairwise"


def test_squalitys_rankings_and_scores_sent_by_raters_give_its_figures(by, tmp_path):
    folder, wanted = data_set("rankings"), expected("rankings")

    def published(name):
        return csv.DictReader(io.StringIO((folder / name).read_text("utf-8"), newline=""))

    written = defaultdict(dict)
    for row in published("outputs.csv"):
        written[row["case_id"]][row["output"].strip()] = row["system"]
    case_of = {frozenset(texts): case for case, texts in written.items()}
    readers = defaultdict(lambda: defaultdict(dict))
    for row in published("rankings.csv"):
        readers[row["case_id"]][row["rater"]][row["system"]] = row
    (tmp_path / "rubric.yaml").write_text(yaml.safe_dump(BOTH.as_json()))
    file = {name: str(folder / f"{name}.csv") for name in ("cases", "outputs")}
    file |= {
        "slug": "squality",
        "design": "side_by_side",
        "rubric": "rubric.yaml",
        "raters": 4,
        "primary": "order",
    }
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(file))
    create_from_path(tmp_path / "study.yaml", by)
    launch(study := Study.objects.get(), by=by)
    for rater in (Rater(study, invitation) for invitation in invite(study, by=by)):
        while (reply := rater.next()).status_code == 200:
            texts = [output["text"].strip() for output in reply.json()["outputs"]]
            # The plan deals the cases anew, so each seat speaks for one of a case's readers.
            _, said = readers[case := case_of[frozenset(texts)]].popitem()
            own = {place: said[written[case][text]] for place, text in zip("abc", texts, strict=True)}
            answers = {"order": {place: int(row["rank"]) for place, row in own.items()}}
            each = {place: {"quality": int(row["rating"])} for place, row in own.items()}
            assert rater.put(reply.json()["assignment"], answers=answers, each=each).status_code == 200
    close(study, by=by)
    unblind(study, by=by)

    results = results_json(study)["dimensions"]
    means = {name: system["mean"] for name, system in results["quality"]["systems"].items()}
    assert means == pytest.approx(wanted["mean_rating"], abs=1e-6)
    assert [rank["system"] for rank in results["order"]["ranking"]] == ["human", "bart-dpr", "bart"]
    wins = defaultdict(dict)
    for pair in results["order"]["pairs"]:
        wins[pair["b"]][pair["a"]], wins[pair["a"]][pair["b"]] = pair["wins"], pair["losses"]
    assert wins == wanted["pairwise_wins"]
    ranks = defaultdict(list)
    for row in rows(study, "rankings.csv"):
        ranks[row["system"]].append(int(row["rank"]))
    assert {name: fmean(own) for name, own in ranks.items()} == pytest.approx(wanted["mean_rank"], abs=1e-6)
    assert {name: own.count(1) for name, own in ranks.items()} == wanted["first_places"]
    as_values = read_judgements(
        Source("rankings.csv", exported(study, "rankings.csv")), mapping={"rank": "value"}
    )
    alphas = {
        level: table_agreement(as_values, level=level)["order"].alpha for level in wanted["alpha"]["rank"]
    }
    assert alphas == pytest.approx(wanted["alpha"]["rank"], abs=1e-6)
