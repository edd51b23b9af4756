"""Tokens, sign-in, and keeping other sites' pages out."""

import logging
import re
from pathlib import Path

import httpx
import pytest

from goexplore import Client, GoExploreError
from goexplore_cli.connecting import connect
from goexplore_service.app import create_api
from goexplore_service.storage.engines import database_url
from tests.support.databases import free_port
from tests.support.services import serve

TOKEN = 'a "token"; with=odd#characters%'
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with serve(str(tmp_path_factory.mktemp("guarded") / "test.db"), token=TOKEN) as server:
        yield server


@pytest.fixture
def browser(guarded):
    with httpx.Client(base_url=guarded.url, trust_env=False, timeout=120) as browser:
        yield browser


def operations():
    for path, methods in create_api().openapi()["paths"].items():
        if path != "/api/v1/session":
            yield from ((method.upper(), re.sub(r"\{\w+\}", "1", path)) for method in methods)


def test_every_route_needs_the_token(browser):
    for method, path in [*operations(), ("GET", "/metrics")]:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}):
            assert browser.request(method, path, headers=headers).status_code == 401, (method, path)
        assert browser.request(method, path, headers=BEARER).status_code not in (401, 403), (method, path)


def test_the_read_only_token_reads_everything_and_changes_nothing(browser):
    read_token = browser.get("/api/v1/session", headers=BEARER).json()["read_token"]
    browser.headers["Authorization"] = f"Bearer {read_token}"
    for method, path in [*operations(), ("GET", "/metrics")]:
        status = browser.request(method, path).status_code
        assert status not in (401, 403) if method == "GET" else status == 403, (method, path)
    assert browser.get("/api/v1/session").json() == {
        "access": "read",
        "needs_token": True,
        "read_token": None,
    }


def test_a_browser_signs_in_and_out(browser):
    assert browser.get("/").status_code != 401
    assert browser.get("/api/v1/session").json() == {
        "access": "none",
        "needs_token": True,
        "read_token": None,
    }
    assert browser.post("/api/v1/session", json={"token": "wrong"}).status_code == 401
    assert not browser.cookies

    signed_in = browser.post("/api/v1/session", json={"token": f" {TOKEN}\n"})
    assert signed_in.json()["access"] == "full"
    assert {"HttpOnly", "SameSite=strict"} <= set(signed_in.headers["set-cookie"].split("; "))
    assert browser.get("/api/v1/runs").json() == []
    assert browser.delete("/api/v1/runs/1", headers={"Origin": "http://127.0.0.1:1"}).status_code == 403

    browser.delete("/api/v1/session")
    assert browser.get("/api/v1/runs").status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.example"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "rebound.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Origin": "https://foreign.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
    ],
)
def test_without_a_token_only_this_machine_and_its_own_pages_get_in(sqlite_server, headers, status):
    response = httpx.get(f"{sqlite_server.url}/api/v1/runs", headers=headers, trust_env=False, timeout=120)
    assert response.status_code == status
    assert response.headers["x-frame-options"] == "SAMEORIGIN"


def test_the_client_takes_its_token_from_a_link_or_a_file(guarded, browser, tmp_path, monkeypatch):
    read_token = browser.get("/api/v1/session", headers=BEARER).json()["read_token"]
    with Client(f"{guarded.url}/#token={read_token}") as client:
        assert (client.url, client.runs()) == (guarded.url, [])

    (tmp_path / "token").write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    monkeypatch.setenv("GOEXPLORE_TOKEN_FILE", str(tmp_path / "token"))
    with Client(guarded.url) as client:
        assert client.runs() == []

    (tmp_path / "token").write_text("\n")
    with pytest.raises(GoExploreError, match="is empty"):
        Client(guarded.url)


def test_beyond_loopback_a_token_is_made_kept_and_found_by_a_second_terminal(tmp_path, monkeypatch):
    monkeypatch.setattr("goexplore_service.server.is_loopback", lambda host: False)
    database = tmp_path / "test.db"
    database.touch()
    with serve(str(database)) as server:
        token = server.config.token
        assert server.link == f"{server.url}/#token={token}"
        with Client(server.url) as stranger, pytest.raises(GoExploreError, match="needs its token"):
            stranger.runs()
        with connect(None, str(database)) as second_terminal:
            assert second_terminal.server is None
            assert second_terminal.client.runs() == []
    with serve(str(database)) as server:
        assert server.config.token == token
    assert Path(f"{database}.token").stat().st_mode & 0o077 == 0
    assert token.encode() not in database.read_bytes()


def test_a_given_token_is_never_shown(guarded, browser, caplog):
    caplog.set_level(logging.DEBUG, "goexplore_service")
    answers = [
        browser.post("/api/v1/session", json={"token": TOKEN}),
        browser.post("/api/v1/session", json={"token": [TOKEN]}),
        browser.get("/api/v1/runs/7", params={"token": TOKEN}, headers=BEARER),
        browser.get("/metrics", headers=BEARER),
    ]
    assert "/api/v1/runs/7" in caplog.text
    for text in [guarded.link, repr(guarded.config), caplog.text, *(answer.text for answer in answers)]:
        assert "characters%" not in text


@pytest.mark.parametrize(
    "location",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/runs",
        "postgresql://me:p@hunter2/x@127.0.0.1:{port}/runs",
        "postgresql://me@127.0.0.1:{port}/runs?password=hunter2",
        "postgresql://me:hunter2/runs",
        "postgresql:/me:hunter2@127.0.0.1:{port}/runs",
        "host=127.0.0.1 port={port} password=hunter2",
        "mysql://me:hunter2@127.0.0.1:{port}/runs",
    ],
)
def test_a_database_password_is_never_shown(location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    location = location.format(port=free_port())
    with pytest.raises(GoExploreError) as refusal:
        serve(location)
    assert "hunter2" not in str(refusal.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("password", ["plain", "p@ss", "p@s/s?x@", "p%40ss", "p@ss=="])
def test_a_password_may_be_pasted_as_it_is(password):
    url = database_url(f" postgres://me:{password}@127.0.0.1:5/runs?application_name=a@b\n")
    assert (url.password, url.host, url.database) == (password.replace("%40", "@"), "127.0.0.1", "runs")


@pytest.mark.parametrize(
    ("url", "token"),
    [
        ("postgresql://me:hunter2@127.0.0.1/runs", None),
        ("me:hunter2", None),
        ("127.0.0.1:1", "hunter2\nmore"),
    ],
)
def test_the_client_refuses_bad_input_without_repeating_it(url, token):
    with pytest.raises(GoExploreError) as refusal:
        Client(url, token)
    assert "hunter2" not in str(refusal.value)
