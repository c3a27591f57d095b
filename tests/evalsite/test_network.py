import io
import logging
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from urllib.error import HTTPError

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client, RequestFactory

from evalsite.logs import WithoutTokens
from evalsite.network import MAX_UPLOAD_BYTES
from evaluations import throttle
from evaluations.accounts import api_token, new_token, sign_in_link
from evaluations.models import ThrottleCount
from evaluations.rating.crowd import issue_open_link
from tests.builders import answers, make_study
from tests.machine import Installation
from tests.over_http import call

PASSWORD = "a long enough password"


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Held still, or a window could end in the middle of a test."""
    now = SimpleNamespace(seconds=900_000)
    monkeypatch.setattr(throttle, "time", SimpleNamespace(time=lambda: now.seconds))
    return now


@pytest.mark.slow
def test_the_deployment_check_is_clean_behind_https_and_not_without(tmp_path):
    manage = [sys.executable, Path(__file__).parents[2] / "manage.py"]
    check = ("check", "--deploy", "--fail-level", "WARNING")
    secure = Installation(tmp_path / "home", manage, BLINDEVAL_URL="https://eval.example.org")
    assert "no issues" in secure.run(*check).stdout
    assert "security.W008" in Installation(tmp_path / "home", manage).run(*check, status=1).stderr


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (0, "192.0.2.9", "127.0.0.1"),
        (1, "", "127.0.0.1"),
        (1, "nonsense", "127.0.0.1"),
        (1, "192.0.2.66, 192.0.2.9", "192.0.2.9"),
        (2, "192.0.2.66, 192.0.2.9, 192.0.2.1", "192.0.2.9"),
        (2, "192.0.2.66", "127.0.0.1"),
        (1, "2001:db8:1:2:3:4:5:6", "2001:db8:1:2::/64"),
        (1, "::ffff:192.0.2.9", "192.0.2.9"),
    ],
)
def test_the_client_is_whom_the_outermost_of_our_proxies_saw(settings, proxies, forwarded, address):
    settings.PROXIES = proxies
    assert throttle.client_address(RequestFactory().get("/", HTTP_X_FORWARDED_FOR=forwarded)) == address


def test_bad_tokens_are_stopped_while_a_valid_one_from_the_same_address_rates_freely(db, client, clock):
    _, [rater, *_] = make_study()

    def guess(**more):
        return client.get("/api/v1/me", headers={"Authorization": f"Bearer {new_token()}"}, **more)

    assert [guess().status_code for _ in range(31)] == [401] * 30 + [429]
    assert guess()["Retry-After"] == "60" and guess().json()["detail"]
    assert guess(HTTP_X_FORWARDED_FOR="192.0.2.9").status_code == 429
    assert guess(REMOTE_ADDR="192.0.2.9").status_code == 401
    key = rater.next().json()["assignment"]
    assert {rater.put(key, answers=answers()).status_code for _ in range(100)} == {200}
    clock.seconds += 60
    assert guess().status_code == 401


def test_bad_links_are_stopped_while_a_working_one_still_opens(db, client):
    _, [rater, *_] = make_study()
    tries = [client.get(f"/{route}/{new_token()}").status_code for route in ("join", "enter", "open") * 11]
    assert tries == [404] * 30 + [429] * 3
    assert client.get(rater.url).status_code == 302


@pytest.fixture
def sign_in(by):
    by.set_password(PASSWORD)
    by.save()

    def attempt(password, username="owner", address=1):
        form = {"username": username, "password": password}
        return Client().post("/sign-in", form, REMOTE_ADDR=f"192.0.2.{address}").status_code

    return attempt


def test_failed_sign_ins_stop_the_guesser_but_not_the_person(sign_in, by, client, clock):
    assert [sign_in("wrong", name) for name in ("owner", "OWNER") * 5] == [400] * 10
    assert sign_in(PASSWORD) == 429
    assert sign_in(PASSWORD, address=2) == 302
    assert client.post(sign_in_link(by), REMOTE_ADDR="192.0.2.1").status_code == 302
    clock.seconds += 15 * 60
    assert sign_in(PASSWORD) == 302


@pytest.mark.slow
def test_neither_many_names_nor_many_addresses_lift_the_limit(sign_in):
    assert [sign_in("wrong", f"name {n}") for n in range(51)] == [400] * 50 + [429]
    assert [sign_in("wrong", address=n) for n in range(2, 103)] == [400] * 100 + [429]


def test_a_count_outlives_hundreds_of_other_keys(db):
    counter = throttle.Throttle("test", 1, 60)
    for who in range(400):
        counter.count(who)
    assert counter.exhausted(0)


def test_a_flood_past_the_limit_only_reads_and_old_windows_leave_no_row(db, clock, django_assert_num_queries):
    counter = throttle.Throttle("test", 2, 60)
    assert [counter.count("a") for _ in range(3)] == [False, False, True]
    with django_assert_num_queries(1):
        assert counter.count("a")
    clock.seconds += 61
    assert not counter.count("b")
    assert ThrottleCount.objects.count() == 1


def test_several_web_processes_share_one_count(installation):
    def guess(server):
        with pytest.raises(HTTPError) as refusal:
            call(f"{server.url}/api/v1/me", new_token(), "GET")
        return refusal.value.code, time.time() // 60

    with installation.serving() as first, installation.serving() as second, ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(guess, [first, second] * 45))
    let_in = Counter(minute for code, minute in replies if code == 401)
    # The minute may turn meanwhile. In one minute, a count in each process would let 60 in.
    assert let_in.total() in range(30, 61) and (len(let_in) == 2 or let_in.total() == 30)
    assert {code for code, _ in replies} == {401, 429}


class Unread(io.RawIOBase):
    def read(self, *_):
        raise AssertionError("the body was read")


def declaring(client, path, length, content_type="multipart/form-data; boundary=x", **more):
    environ = {"CONTENT_LENGTH": str(length), "CONTENT_TYPE": content_type, "wsgi.input": Unread()}
    return client.generic("POST", path, **environ, **more)


def test_a_request_is_refused_for_its_size_before_any_of_it_is_read(by, coordinator):
    api, stranger = (
        Client(headers={"Authorization": f"Bearer {api_token(by)}"}),
        Client(enforce_csrf_checks=True),
    )
    stranger.get("/sign-in")
    assert "5,000 MB" in declaring(api, "/api/v1/studies", MAX_UPLOAD_BYTES + 1).json()["detail"]
    assert declaring(coordinator, "/studies/new", MAX_UPLOAD_BYTES + 1).status_code == 413
    assert declaring(api, "/api/v1/tokens", 3 * 10**6, "application/json").status_code == 413
    assert declaring(stranger, "/studies/new", 3 * 10**6).status_code == 413
    assert declaring(stranger, "/api/v1/studies", 10**8).status_code == 401
    assert declaring(make_study()[1][0].api, "/api/v1/studies", 10**8).status_code == 403
    assert declaring(api, "/api/v1/tokens", "", HTTP_TRANSFER_ENCODING="chunked").status_code == 411


def test_a_signed_in_person_may_upload_more_than_a_stranger(coordinator):
    rows = "".join(f"Question {n}?,{'old ' * 100_000},{'new ' * 100_000}\n" for n in range(4))
    outputs = SimpleUploadedFile("outputs.csv", f"prompt,old,new\n{rows}".encode())
    assert coordinator.post("/studies/new", {"title": "Large", "outputs": outputs}).status_code == 302


def test_no_page_with_a_token_in_its_address_sends_it_as_a_referrer(by, client):
    study, [rater, *_] = make_study(crowd={"consent": "You agree."})
    links = [rater.url, sign_in_link(by), issue_open_link(study, by=by) + "?participant=p1"]
    for link in (*links, *(link.replace("/join/", "/join/x").replace("/open/", "/open/x") for link in links)):
        assert client.get(link)["Referrer-Policy"] in ("no-referrer", "strict-origin")


@pytest.mark.parametrize("address", ["/join/{}", "/enter/{}?x", "/open/{:.30}", "//JOIN/%20{}", "Bearer {}"])
def test_the_log_keeps_no_token_in_a_message_or_a_traceback(address):
    token, commitment = new_token(), "c" * 64
    error = ValueError(address.format(token))
    record = logging.makeLogRecord({"msg": f"{error} {commitment}", "exc_info": (ValueError, error, None)})
    line = WithoutTokens().format(record)
    assert token[:12] not in line and commitment in line and line.count("…") == 2
