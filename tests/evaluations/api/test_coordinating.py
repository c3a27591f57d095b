import csv
import io
import json

import pytest

from evaluations.accounts import add_person
from evaluations.models import Credential, Event
from tests.api_client import Api
from tests.builders import RUBRIC, answers, make_draft, make_study


@pytest.mark.slow
def test_links_are_made_by_name_replaced_and_revoked(api):
    make_draft(slug="s")
    api.post("/studies/s/launch")
    invited = api.post("/studies/s/invite", {"names": ["First rater"]})
    [first] = invited["raters"]
    assert first["url"].endswith(first["token"]) and "only on this computer" in invited["warning"]
    assert [rater["rater"] for rater in api.post("/studies/s/invite")["raters"]] == ["r02", "r03"]
    [again] = api.post("/studies/s/raters/r01/link")["raters"]
    Api(first["token"]).post("/studies/s/next", status=401)
    Api(again["token"]).post("/studies/s/next")
    api.delete("/studies/s/raters/r01/link", status=204)
    Api(again["token"]).post("/studies/s/next", status=401)
    api.patch("/studies/s/raters/r02", {"name": "Second rater"})
    assert [rater["name"] for rater in api.all("/studies/s/raters")] == ["First rater", "Second rater", ""]
    api.get("/studies/s/raters/r09", status=404)


def test_an_open_link_leads_to_the_consent_page(api, client):
    make_study(slug="s", crowd={"consent": "You agree to rate."})
    url = api.post("/studies/s/open-link")["url"]
    assert b"You agree to rate." in client.get(f"{url}?participant=p1").content


def test_calibration_can_be_waived(api):
    item = {"prompt": "Q", "output": "A", "answers": answers()}
    _, raters = make_study(slug="s", calibration={"items": [item]})
    assert raters[0].next().status_code == 409
    assert api.post("/studies/s/raters/r01/waive-calibration", {"reason": "Trained."})["calibrated"]
    assert raters[0].next().status_code == 200


def test_amendments_move_the_work_and_reach_the_log(api):
    _, raters = make_study(slug="s", cases=6)
    raters[0].rate()
    assert api.get("/studies/s/raters/r01")["done"] == 12
    api.post("/studies/s/raters/r01/exclude", status=400)
    assert api.post("/studies/s/raters/r01/exclude", {"reason": "Careless."})["total"] == 12
    assert api.post("/studies/s/raters/r02/reassign", {"reason": "Left."})["rater"] == "r05"
    assert api.post("/studies/s/raters", status=201)["rater"] == "r06"
    api.post("/studies/s/raise-ratings", {"ratings_per_output": 4})
    api.post("/studies/s/withdraw", {"case": "TC-001", "reason": "Broken."})
    assert api.get("/studies/s/status")["ratings_planned"] == 5 * 2 * 4
    log = api.get("/studies/s/log")
    kinds = ["rater_excluded", "reassigned", "rater_added", "ratings_raised", "case_withdrawn"]
    assert [event["kind"] for event in log["results"][-5:]] == kinds and log["broken_at"] is None
    Event.objects.filter(number=2).update(actor="c9")
    assert api.get("/studies/s/log?limit=1")["broken_at"] == 2


def test_a_flag_is_listed_without_its_rater_or_output(api):
    _, raters = make_study(slug="s", cases=1)
    raters[0].put(raters[0].next().json()["assignment"], flag="Garbled")
    flag = {"reason": "Garbled", "case_id": "TC-001", "prompt": "Question 1?", "withdrawn": False}
    assert api.all("/studies/s/flags") == [flag]


def test_a_flagged_case_is_sent_out_again_once(api):
    _, raters = make_study(slug="s", cases=1)
    raters[0].put(raters[0].next().json()["assignment"], flag="Garbled")
    (seat,) = api.post("/studies/s/resend", {"case": "TC-001"})["raters"]
    assert (seat["rater"], seat["total"], seat["invited"]) == ("r04", 2, False)
    assert [flag["replaced"] for flag in api.all("/studies/s/flags")] == [True]
    api.post("/studies/s/resend", status=400)


def test_closing_gives_the_logs_head_and_reopening_takes_ratings_again(api):
    study, raters = make_study(slug="s")
    raters[0].rate()
    closed = api.post("/studies/s/close")
    assert closed == {"receipt": study.events.last().hash, "ratings_missing": 16}
    assert api.get("/studies/s/status")["receipt"] == closed["receipt"]
    api.post("/studies/s/close", status=409)
    assert api.post("/studies/s/reopen", {"reason": "Too few."})["state"] == "rating"
    assert raters[1].next().status_code == 200


def test_exports_are_the_pages_own_bytes(api, coordinator):
    _, raters = make_study(slug="s")
    raters[0].rate()
    for export in api.all("/studies/s/exports"):
        page = coordinator.get(f"/studies/s/export/{export['name']}").getvalue()
        assert export["blind"] and api.get(f"/studies/s/exports/{export['name']}") == page
    reply = api.client.get("/api/v1/studies/s/exports/scores.csv", headers={"Accept": "text/csv"})
    assert len(list(csv.DictReader(io.StringIO(reply.getvalue().decode("utf-8-sig"))))) == 8
    api.get("/studies/s/exports/outputs.csv", status=404)


def test_only_an_adjudicator_sees_and_settles_disagreements(api, by):
    _, raters = make_study(slug="s", cases=1, ratings_per_output=2, adjudication={"distance": 1})
    raters[0].rate(judge=lambda texts: answers(fluency=1), comment="Poor.")
    raters[1].rate(judge=lambda texts: answers(fluency=5))
    judge = Api(add_person("judge", by=by))
    api.post("/studies/s/members", {"username": "judge", "role": "adjudicator"}, status=201)
    for outsider in (api, Api(raters[0].token)):
        outsider.get("/studies/s/disputes", status=404)
    judge.get("/studies/s/status", status=404)
    first, _ = judge.all("/studies/s/disputes")
    path = f"/studies/s/disputes/{first['unit']}"
    shown = judge.get(path)
    assert [(r["who"], r["answers"]["fluency"]) for r in shown["ratings"]] == [("r01", 1), ("r02", 5)]
    assert "fluency" in judge.put(f"{path}/ruling", {"answers": answers(fluency=9)}, status=400)["fields"]
    assert judge.put(f"{path}/ruling", {"answers": answers(), "revision": 0}) == {"revision": 1}
    judge.put(f"{path}/ruling", {"answers": answers(fluency=2), "revision": 0}, status=409)
    assert judge.get(path)["settled"] and judge.get(path)["ruling"]["answers"] == answers()


def test_a_rubric_is_edited_in_place_until_a_study_has_launched_with_it(api):
    stored = api.post("/rubrics", RUBRIC.as_json(), status=201)
    path, edited = f"/rubrics/{stored['id']}", RUBRIC.as_json() | {"description": "Edited."}
    assert api.put(path, edited)["id"] == stored["id"] == api.put(path, RUBRIC.as_json())["id"]
    make_study()
    new = api.put(path, edited)
    assert new["kept"] == "it is frozen" and api.get(path)["rubric"] == RUBRIC.as_json()
    assert "Edited." in json.dumps(api.get(f"{path}/changes/{new['id']}"))
    api.delete(path, status=400)
    api.delete(f"/rubrics/{new['id']}", status=204)
    api.get(f"/rubrics/{new['id']}", status=404)


def test_the_owner_adds_people_and_a_disabled_persons_token_stops_working(api, client):
    added = api.post("/people", {"username": "other"}, status=201)
    assert client.post(added["url"]).status_code == 302
    other = Api(client.post("/account/tokens").context["value"])
    assert other.get("/me")["username"] == "other"
    other.get("/people", status=403)
    other.patch(f"/people/{added['id']}", {"may_spend": True}, status=403)
    other.post(f"/people/{api.get('/me')['id']}/link", status=403)
    assert api.post(f"/people/{added['id']}/link")["url"] != added["url"]
    api.patch(f"/people/{added['id']}", {"may_spend": True})
    assert api.patch(f"/people/{added['id']}", {"is_active": False})["may_spend"]
    other.get("/me", status=401)
    assert [person["is_active"] for person in api.all("/people")] == [True, False]


def test_a_token_is_shown_once_kept_as_a_hash_and_revoked_by_its_holder_alone(api, by):
    made = api.post("/tokens", {"label": "ci"}, status=201)
    assert [token["label"] for token in Api(made["token"]).all("/tokens")] == ["", "ci"]
    assert made["token"] not in str([list(Credential.objects.values()), api.get("/tokens")])
    Api(add_person("other", by=by)).delete(f"/tokens/{made['id']}", status=404)
    api.delete(f"/tokens/{made['id']}", status=204)
    Api(made["token"]).get("/me", status=401)


@pytest.mark.parametrize("body", [{"\ud800": 1}, {"label": "\ud800"}, {"label": "a\x00"}, {"label": []}, [1]])
def test_text_that_cannot_be_stored_or_sent_is_refused_in_the_usual_shape(api, body):
    assert api.post("/tokens", body, status=400)["detail"]


def test_a_raters_replies_keep_to_the_schema(db):
    _, raters = make_study(slug="s", cases=1)
    rater = Api(raters[0].token)
    for path in ("", "/desk?html=1", "/upcoming", "/assignments"):
        rater.get(f"/studies/s{path}")
    key = rater.post("/studies/s/next")["assignment"]
    rater.post(f"/assignments/{key}/skip")
    rater.put(f"/assignments/{key}/rating", {"answers": {"\ud800": 1}}, status=400)
    assert rater.put(f"/assignments/{key}/rating", {"answers": answers()}) == {"revision": 1}
    assert rater.get(f"/assignments/{key}")["answers"] == answers()
