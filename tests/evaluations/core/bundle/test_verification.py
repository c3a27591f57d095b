import hashlib
import hmac
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluations.core.canonical import canon
from evaluations.core.errors import Refused
from evaluations.core.protocol.chain import digest, event_hash, salted
from tests.bundling import edited, failures, packed, read, verified


def setting(*path, to):
    """A change of one value. A callable step picks the first row that it holds for."""

    def change(value):
        for step in path[:-1]:
            value = next(filter(step, value)) if callable(step) else value[step]
        new = to(value[path[-1]]) if callable(to) else to
        assert new != value[path[-1]]
        value[path[-1]] = new

    return change


def counting(row):
    return row["answers"] and not row["excluded"] and row["unit"][:2] in ("i-", "p-")


def kind(name):
    return lambda event: event["kind"] == name


def swap_two_items(rows):
    rows[0]["item"], rows[1]["item"] = rows[1]["item"], rows[0]["item"]


def rechained(files, change):
    """The log changed, with every hash after it and the manifest's head and receipt made to match."""

    def forge(events):
        change(events)
        previous = ""
        for number, event in enumerate(events, 1):
            event |= {"number": number, "previous": previous}
            previous = event["hash"] = event_hash(event)

    events = read(files := edited(files, "log.jsonl", forge), "log.jsonl")
    receipt = [event["hash"] for event in events if event["kind"] == "agreement"][-1]
    return edited(files, "manifest.json", lambda m: m.update(head=events[-1]["hash"], receipt=receipt))


def published(files):
    return {name: read(files, "manifest.json")[name] for name in ("commitment", "receipt")}


def test_an_untouched_bundle_verifies_with_no_query(files, pairwise_files, django_assert_num_queries):
    with django_assert_num_queries(0):
        for bundle in (files, pairwise_files):
            assert failures(packed(bundle, rehash=False), **published(bundle)) == {}


def test_the_commitment_is_the_documented_hmac(files):
    message = json.dumps(
        ["commit/v1", read(files, "plan.json")], sort_keys=True, separators=(",", ":"), ensure_ascii=False
    )
    key = bytes.fromhex(files["secret.txt"].decode())
    assert hmac.new(key, message.encode(), hashlib.sha256).hexdigest() == published(files)["commitment"]


CHANGES = [
    ("ratings", "ratings.jsonl", setting(counting, "answers", "fluency", to=lambda old: old % 5 + 1)),
    ("ratings", "ratings.jsonl", setting(counting, "answers", "fluency", to=77)),
    ("ratings", "ratings.jsonl", setting(counting, "excluded", to="rater")),
    ("ratings", "ratings.jsonl", setting(lambda row: row["comment"], "comment", to="Other words.")),
    ("ratings", "ratings.jsonl", setting(0, "simulated", to=False)),
    ("ratings", "ratings.jsonl", list.pop),
    ("ratings", "ratings.jsonl", lambda rows: rows.append(rows[-1])),
    ("ratings", "ratings.jsonl", list.reverse),
    ("outputs", "outputs.jsonl", setting(0, "text", to=lambda old: old + "!")),
    ("outputs", "outputs.jsonl", setting(lambda row: "original" in row, "original", to="Another.")),
    ("outputs", "outputs.jsonl", setting(0, "measures", "minutes", to=99.0)),
    ("outputs", "outputs.jsonl", list.pop),
    ("map", "outputs.jsonl", swap_two_items),
    ("map", "outputs.jsonl", setting(0, "system", to="third")),
    ("rubric", "rubric.json", setting("dimensions", 0, "bands", "2", to=3)),
    ("cases", "cases.jsonl", setting(0, "prompt", to="Another question?")),
    ("execution", "execution.jsonl", setting(0, "facts", to={"model": "another"})),
    ("execution", "systems.json", setting("old", "declared", "model", to="another")),
    ("execution", "systems.json", setting("old", "mode", to="ai_powered")),
    ("log", "log.jsonl", setting(kind("rater_excluded"), "data", "reason", to="No reason.")),
    ("log", "log.jsonl", setting(-1, "at", to="2001-01-01T00:00:00+00:00")),
    ("log", "log.jsonl", list.pop),
    ("log", "log.jsonl", lambda events: events.pop(2)),
    ("assignments", "assignments.jsonl", setting(0, "position", to=99)),
    ("assignments", "assignments.jsonl", list.pop),
    ("calibration", "calibration.jsonl", setting(1, "answers", "fluency", to=1)),
    ("guesses", "guesses.jsonl", setting(0, "choice", to="Kind 7")),
    ("adjudications", "adjudications.jsonl", setting(0, "answers", "depth", to=77)),
    (
        "results",
        "results.json",
        setting("dimensions", "total", "pairs", 0, "difference", to=lambda d: d + 1e-6),
    ),
    ("results", "results.json", setting("agreement", "dimensions", "depth", "alpha", to=0.999)),
    ("results", "results.json", setting("randomisation", "old", "first", to=lambda n: n + 1)),
    ("results", "results.json", setting("headline", to="The old one won.")),
    ("results", "results.json", setting("simulated", to=False)),
    ("results", "results.json", setting("caveats", to=[])),
    ("results", "results.json", lambda results: results.pop("blinding")),
    ("results", "results.json", lambda results: results.update(bonus=1)),
    ("commitment", "manifest.json", setting("simulated", to=False)),
    ("results", "manifest.json", setting("methods", to=999)),
]


@pytest.mark.parametrize(("check", "name", "change"), CHANGES)
def test_one_change_fails_by_name_though_the_manifest_matches(files, check, name, change):
    found = failures(packed(edited(files, name, change)))
    assert check in found and "manifest" not in found


def test_a_changed_preference_or_side_fails(pairwise_files):
    for change in (
        setting(counting, "answers", "winner", to="tie"),
        setting(counting, "swapped", to=lambda s: not s),
    ):
        assert {"ratings"} <= failures(packed(edited(pairwise_files, "ratings.jsonl", change))).keys()


def test_a_change_to_any_committed_field_fails(files):
    plan = read(files, "plan.json")
    assert canon(plan) == files["plan.json"]
    for field in plan:
        assert "commitment" in failures(
            packed(files | {"plan.json": canon(plan | {field: [plan[field]]})})
        ), field
    assert {"commitment", "map"} <= failures(packed(files | {"secret.txt": b"00" * 32})).keys()


def test_the_manifest_notices_a_changed_added_or_missing_file(files):
    name = "documents/rubric-guide.md"
    assert name in failures(packed(files | {name: b"Other."}, rehash=False))["manifest"]
    assert "more.txt" in failures(packed(files | {"more.txt": b""}, rehash=False))["manifest"]
    del files[name]
    assert name in failures(packed(files))["manifest"]


def test_a_changed_figure_or_headline_in_the_report_fails(files):
    for pattern, new in (
        (rb'(<td class="number">)\d+\.\d\d', rb"\g<1>71.23"),
        (rb'(class="headline">)', rb"\1Not: "),
    ):
        assert list(
            failures(packed(files | {"report.html": re.sub(pattern, new, files["report.html"], count=1)}))
        ) == ["report"]


def agree_after_unblinding(events):
    events.append(events.pop(events.index(next(filter(kind("agreement"), events)))))


def keep_back_a_case(events):
    next(filter(kind("rater_excluded"), events))["data"]["moves"][0]["cases"].popitem()


@pytest.mark.parametrize(
    ("check", "change"),
    [
        ("protocol", agree_after_unblinding),
        ("protocol", setting(kind("unblinded"), "data", "override", to="")),
        ("protocol", setting(kind("launched"), "data", "cases", to=99)),
        ("agreement", setting(kind("agreement"), "data", "alpha", "total", to="0.99")),
        ("assignments", keep_back_a_case),
        ("assignments", lambda events: events.remove(next(filter(kind("case_withdrawn"), events)))),
        ("calibration", lambda events: events.remove(next(filter(kind("calibrated"), events)))),
    ],
)
def test_a_rewritten_log_must_still_follow_the_protocol(files, check, change):
    found = failures(packed(rechained(files, change)))
    assert check in found and "log" not in found


def test_an_order_that_the_secret_does_not_give_fails_though_it_was_committed(files):
    plan = read(files, "plan.json")
    plan["orders"]["r01"].reverse()
    key = bytes.fromhex(files["secret.txt"].decode())
    forged = hmac.new(key, canon(["commit/v1", plan]), "sha256").hexdigest()
    altered = rechained(
        files | {"plan.json": canon(plan)}, setting(kind("launched"), "data", "commitment", to=forged)
    )
    altered = edited(altered, "manifest.json", setting("commitment", to=forged))
    assert list(failures(packed(altered))) == ["orders"]
    assert "published_commitment" in failures(packed(altered), **published(files))


def test_only_the_receipt_shows_ratings_and_log_rewritten_together(files):
    altered = edited(
        files, "ratings.jsonl", setting(lambda row: row["comment"], "comment", to="Other words.")
    )
    rows = [{k: v for k, v in row.items() if k != "simulated"} for row in read(altered, "ratings.jsonl")]
    forged = salted(digest(rows), next(filter(kind("unblinded"), read(files, "log.jsonl")))["data"]["salt"])
    data = packed(rechained(altered, setting(kind("closed"), "data", "ratings_digest", to=forged)))
    assert verified(data).ok and "receipt" in " ".join(verified(data).unproved)
    assert list(failures(data, **published(files))) == ["published_receipt"]


def test_a_receipt_must_not_be_older_than_the_last_close(files):
    events = read(files, "log.jsonl")
    assert failures(packed(files), receipt=f" {events[-1]['hash'].upper()} ") == {}
    assert "could change until" in failures(packed(files), receipt=events[3]["hash"])["published_receipt"]
    with pytest.raises(Refused, match="64 hexadecimal"):
        verified(packed(files), commitment="")


def test_another_release_may_word_things_otherwise_but_not_count_otherwise(files):
    files = edited(files, "manifest.json", setting("release", to="0.0.1"))
    reworded = edited(files, "results.json", setting("blinding", "sentence", to="Other words."))
    assert failures(packed(reworded)) == {}
    assert "results" in failures(packed(edited(files, "results.json", setting("blinding", "right", to=99))))


def test_a_rounding_error_is_within_the_tolerance(files):
    nudge = setting("dimensions", "total", "pairs", 0, "difference", to=lambda old: old + 1e-12)
    assert failures(packed(edited(files, "results.json", nudge))) == {}


ODD = st.sampled_from([None, True, -1, 10**400, 1e308, "", "x", "\ud800", [], {}, [[]], {"a": None}])


@given(data=st.data())
@pytest.mark.slow
def test_a_value_of_any_shape_in_any_place_gives_a_verdict_or_a_refusal(files, data):
    def spoil(value):
        while True:
            key = data.draw(st.sampled_from(sorted(value) if isinstance(value, dict) else range(len(value))))
            if not (value[key] and isinstance(value[key], dict | list) and data.draw(st.integers(0, 5))):
                value[key] = data.draw(ODD)
                return
            value = value[key]

    name = data.draw(st.sampled_from(sorted(name for name in files if ".json" in name)))
    try:
        found = verified(packed(edited(files, name, spoil), rehash=name != "manifest.json"))
    except Refused:
        return
    assert len(json.dumps(found.as_json(), ensure_ascii=False).encode()) < 50_000
