"""A real Chromium, and a service with real runs and a real policy for it to look at."""

import shutil
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from goexplore import Client
from goexplore.training_settings import EvaluationSettings, RobustifySettings
from goexplore_service.web import BUNDLE
from tests.support.services import explored_run, serve
from tests.web.browsing import HOSTILE_NAME, NO_ICE

PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on the PATH.")
    if not BUNDLE.exists():
        pytest.skip("The UI has not been built.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with serve(str(tmp_path_factory.mktemp("site") / "site.db")) as server, Client(server.url) as client:
        lake = {"frames": 3000, "env_options": NO_ICE, "lease_steps": 300}
        yield SimpleNamespace(
            url=server.url,
            client=client,
            lake=explored_run(client, "FrozenLake-v1", name="=1+1", **lake),
            other_lakes=[
                explored_run(client, "FrozenLake-v1", seed=1, **lake),
                explored_run(client, "FrozenLake-v1", heuristic="uniform", **lake),
            ],
            pacman=explored_run(client, "ms_pacman", frames=2500, cells="fixed", preset="paper"),
            montezuma=explored_run(
                client, name=HOSTILE_NAME, cells="domain", frames=4000, lease_steps=200, preset="paper"
            ),
        )


@pytest.fixture(scope="session")
def jobs(site):
    from goexplore_robustify.devices import Machine
    from goexplore_robustify.worker import RobustifyWorker

    settings = {"demos": [{"run": site.lake.id}], "frames": 600, "ppo": {"environments": 4}}
    settings |= {"name": HOSTILE_NAME}
    training = site.client.robustify(RobustifySettings.parse(settings))
    worker = RobustifyWorker(site.client, "trainer", Machine.find("cpu", 1, ()))
    worker.work(training.id)
    evaluation = site.client.evaluate(EvaluationSettings(policy=training.id, episodes=3, max_frames=20))
    worker.work(evaluation.id)
    return SimpleNamespace(training=site.client.job(training.id), evaluation=site.client.job(evaluation.id))


@pytest.fixture
def page(browser, site):
    """Fails its test on a console error, a script's dialog or a request to another host.

    Chromium logs every refused request; `page.expected_errors` lists the ones that a test provokes.
    """
    context = browser.new_context(base_url=site.url, viewport={"width": 1280, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    page.expected_errors, faults = [], []

    def note_request(request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            faults.append(f"It asked for {request.url}")

    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append("A script opened a dialog."), dialog.dismiss()))
    page.on("request", note_request)
    yield page
    context.close()
    assert [fault for fault in faults if not any(text in fault for text in page.expected_errors)] == []
