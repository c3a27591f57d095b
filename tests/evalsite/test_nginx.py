"""examples/nginx.conf, with only its ports, name and paths changed, before a real server and under Chromium."""

import http.client
import json
import os
import ssl
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from django.conf import settings

from evalsite.network import MAX_UPLOAD_BYTES
from tests.machine import Installation, free_port, program, wait_for
from tests.servers import _listening

FINISHED = settings.EXAMPLES_DIR / "finished"


@contextmanager
def nginx(folder, plain, secure, app):
    binary = program("nginx", "/usr/sbin/nginx")
    certificate = (
        "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    files = ["-keyout", folder / "privkey.pem", "-out", folder / "fullchain.pem"]
    subprocess.run([program("openssl"), *certificate.split(), *files], check=True, capture_output=True)
    site = (settings.EXAMPLES_DIR / "nginx.conf").read_text()
    for theirs, ours in {
        "listen 80": f"listen 127.0.0.1:{plain}",
        "listen 443": f"listen 127.0.0.1:{secure}",
        "127.0.0.1:8000": f"127.0.0.1:{app}",
        "https://eval.example.org": f"https://127.0.0.1:{secure}",
        "/etc/ssl/blindeval": str(folder),
        "/var/log/nginx": str(folder),
    }.items():
        assert theirs in site
        site = site.replace(theirs, ours)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    # As root, its workers would become nobody, who cannot reach the test's folder.
    (folder / "nginx.conf").write_text(
        f"{'user root;' if os.geteuid() == 0 else ''} daemon off; pid {folder}/pid; events {{}}\n"
        f"error_log {folder}/error.log;\nhttp {{ access_log {folder}/access.log;\n"
        + "".join(f"{kind}_temp_path {folder}/{kind};\n" for kind in kinds)
        + f"{site}}}\n"
    )
    with subprocess.Popen([binary, "-p", folder, "-c", folder / "nginx.conf"]) as process:
        try:
            wait_for(lambda: process.poll() is not None or _listening(secure), "nginx")
            assert process.poll() is None
            yield
        finally:
            process.terminate()


def test_behind_nginx_with_tls_people_sign_in_upload_and_rate_and_no_log_holds_a_token(tmp_path, new_page):
    program("nginx", "/usr/sbin/nginx")
    plain, secure = free_port(), free_port()
    url = f"https://127.0.0.1:{secure}"
    installation = Installation(tmp_path / "home", BLINDEVAL_URL=url)

    def ask(method, path, headers=None, body=None, source="127.0.0.1"):
        trust = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
        connection = http.client.HTTPSConnection(
            "127.0.0.1", secure, context=trust, source_address=(source, 0)
        )
        with closing(connection):
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            return reply.status, reply.headers, reply.read()

    def visitor():
        page = new_page(ignore_https_errors=True)
        page.on("request", lambda request: referrers.append(request.headers.get("referer", "")))
        return page

    referrers = []
    with installation.serving() as server, nginx(tmp_path, plain, secure, urlsplit(server.url).port):
        page, sign_in = visitor(), installation.json("login-link")["url"]
        page.goto(sign_in.replace(url, f"http://127.0.0.1:{plain}"))
        assert page.url == sign_in
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{url}/")
        assert {cookie["secure"] for cookie in page.context.cookies()} == {True}

        page.goto(f"{url}/studies/new")
        page.locator("[name=title]").fill("Proxied")
        page.locator("[name=design][value=pairwise]").check()
        page.locator("[name=question]").fill("Which is better?")
        for name in ("cases", "outputs"):
            page.locator(f"[name={name}]").set_input_files(FINISHED / f"{name}.csv")
        page.get_by_role("button", name="Create").click()
        page.wait_for_url("**/setup")

        token = installation.json("token")["token"]
        api = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        crowd = json.dumps({"crowd": {"consent": "You agree to rate."}})
        assert ask("PATCH", "/api/v1/studies/proxied/settings", api, crowd)[0] == 200
        assert ask("POST", "/api/v1/studies/proxied/launch", api)[0] == 200
        invited = json.loads(ask("POST", "/api/v1/studies/proxied/invite", api, '{"names": ["A"]}')[2])
        link = invited["raters"][0]["url"]
        open_link = json.loads(ask("POST", "/api/v1/studies/proxied/open-link", api)[2])["url"]

        rater = visitor()
        rater.goto(link)
        rater.get_by_role("button", name="Begin").click()
        with rater.expect_response("**/rating?*") as saved:
            rater.keyboard.press("a")
            rater.keyboard.press("Enter")
        assert saved.value.status == 200
        participant = visitor()
        participant.goto(f"{open_link}?participant=p1")
        participant.locator("[name=consent][value=yes]").click()
        participant.wait_for_url(f"{url}/rate/proxied*")

        _, headers, body = ask("GET", "/api/v1/studies/proxied/log?limit=1", api)
        assert json.loads(body)["next"].startswith(url) and "max-age" in headers["Strict-Transport-Security"]
        assert ask("POST", "/api/v1/studies", api | {"Content-Length": MAX_UPLOAD_BYTES + 1})[0] == 413

        # Twice the limit and more, so that the end of a window cannot hide it.
        guesses = [{"Authorization": "Bearer guess", "X-Forwarded-For": f"192.0.2.{n}"} for n in range(62)]
        assert 429 in [ask("GET", "/api/v1/me", headers)[0] for headers in guesses]
        assert ask("GET", "/api/v1/me", guesses[0], source="127.0.0.2")[0] == 401

        ask("GET", urlsplit(link).path.replace("/join/", "/jion/"))
        server.terminate()
        server.wait(30)
        assert [ask("GET", path)[0] for path in (urlsplit(link).path, "/healthz")] == [502, 502]
        cut_short = "5a" * 19
        assert ask("GET", f"/shared/{cut_short}")[0] == 502

    logs = {path.name: path.read_text() for path in tmp_path.glob("*.log")}
    assert "GET /join/..." in logs["blindeval.log"] and "/healthz" in logs["error.log"]
    for secret in (sign_in[-40:], link[-40:], open_link[-40:], token, cut_short):
        assert secret not in str([logs, referrers])
