"""What holds on every page: accessibility, themes, narrow windows, failures and signing in."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from goexplore import Client
from goexplore.models import Launch
from goexplore_service import web
from goexplore_service.config import ServiceConfig
from goexplore_service.server import Server
from tests.support.services import new_run, serve, wait_for
from tests.web.browsing import press, settle

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
SERIOUS_VIOLATIONS = """async () => (await axe.run({resultTypes: ['violations']})).violations
    .filter(found => ['serious', 'critical'].includes(found.impact))
    .map(found => `${found.id}: ${found.nodes[0].html} ${found.nodes[0].failureSummary}`)"""


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_every_view_is_accessible_and_fits_the_window(page, site, jobs, scheme, width):
    run = f"/runs/{site.montezuma.id}"
    paths = ["/", "/runs/new", run, f"{run}/map", f"{run}/gallery?where=id<4", f"{run}/cells/5"]
    paths += [f"{run}/workers", f"{run}/settings", f"/runs/{site.pacman.id}/map", "/compare?runs=1_2_3"]
    paths += ["/robustify", "/robustify/new", *(f"/robustify/{job.id}" for job in vars(jobs).values())]
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("/")
    page.evaluate(AXE.read_text())
    for path in paths:
        page.evaluate("path => { history.pushState(null, '', path); return new Promise(setTimeout) }", path)
        settle(page)
        assert page.evaluate(SERIOUS_VIOLATIONS) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
    expect(page.locator("html")).to_have_attribute("data-theme", scheme)


def test_the_chosen_theme_is_kept_and_shortcuts_are_listed(page):
    page.goto("/")
    press(page, "Dark")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 16, 21)")
    settle(page)
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Play or pause")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_wrong_addresses_say_what_is_wrong(page, site):
    page.expected_errors += ["404", "422"]
    run = f"/runs/{site.lake.id}"
    for path, words in {
        "/runs/999": "There is no run 999.",
        f"{run}/cells/999": "has no cell 999.",
        f"{run}/gallery?where=scor>1": "did you mean 'score'?",
        f"{run}/gallery?where=score>9": "Clear the filter",
        f"{run}/gallery?page=99&sort=nonsense": "Go to the first page",
        f"{run}/cells/0?step=-1e9&speed=x": "Step 0 of 0",
        "/compare?runs=none": "No runs are picked",
    }.items():
        page.goto(path)
        expect(page.locator("main")).to_contain_text(words)


def test_an_empty_service_that_stops_and_comes_back(page, tmp_path):
    page.expected_errors += ["net::ERR_"]
    database = str(tmp_path / "a.db")
    with serve(database) as server:
        page.goto(server.url)
        expect(page.get_by_text("goexplore run montezuma_revenge")).to_be_visible()
    expect(page.get_by_text("Disconnected.")).to_be_visible()
    with (
        Server(ServiceConfig(database, port=urlsplit(server.url).port)) as server,
        Client(server.url) as client,
    ):
        run = new_run(client, "FrozenLake-v1")
        page.get_by_role("link", name=run.name).click()
        expect(page.get_by_text("Disconnected.")).to_have_count(0)

        # As `goexplore run` does, which tells the page that it need not show a command.
        server.context.launches.take()
        page.reload()
        press(page, "Start workers")
        expect(page.get_by_text("Workers are starting.")).to_be_visible()
        assert wait_for(server.context.launches.take) == {Launch(worker="explore", run=run.id)}
        page.close()


def test_signing_in_and_sharing_a_read_only_link(page, tmp_path):
    page.expected_errors += ["401"]
    token = "a-long-enough-test-token"
    with serve(str(tmp_path / "a.db"), token=token) as server, Client(server.url, token) as client:
        run = new_run(client, "FrozenLake-v1")
        page.goto(f"{server.url}/runs/{run.id}/gallery")
        page.get_by_label(re.compile("^Token")).fill("wrong")
        press(page, "Sign in")
        expect(page.get_by_role("alert")).to_be_visible()
        page.get_by_label(re.compile("^Token")).fill(f" {token} ")
        press(page, "Sign in")
        expect(page.get_by_text("Delete…")).to_be_visible()

        press(page, "Share")
        link = page.get_by_role("dialog").locator("code").inner_text()
        press(page, "Close")
        press(page, "Sign out")
        expect(page.get_by_text("This service needs its token")).to_be_visible()
        page.goto(link)
        expect(page.locator(".tile img")).not_to_have_js_property("naturalWidth", 0)
        expect(page.get_by_text("read only")).to_be_visible()
        expect(page.get_by_text("Delete…")).to_have_count(0)
        assert token not in link
        assert "token" not in page.url

        page.goto(f"{server.url}/#token={token}")
        expect(page.get_by_role("link", name="New run")).to_be_visible()
        page.close()


def test_without_a_bundle_the_service_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(web, "BUNDLE", tmp_path / "missing")
    with serve(str(tmp_path / "a.db")) as server:
        assert "installed without its UI" in httpx.get(server.url, trust_env=False).text
