"""The UI's speed on a large run that is being explored, and what watching costs the workers.

Build the run first: python -m benchmarks.synthetic big.db
"""

import argparse
import random
import shutil
import statistics
import time
from contextlib import ExitStack

import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.commands import COMMAND
from goexplore import Client
from goexplore.models import Run
from goexplore.processes import single_threaded_environment, usable_cores
from goexplore.protocol import ROOT_SEGMENT, Find, Report, Segment
from goexplore.returning import Returner
from goexplore.simulators import make_simulator
from goexplore_service.config import ServiceConfig
from goexplore_service.server import Server

REPLAY_STEPS = 20_000
ROLLOUT_STEPS = 50

# What must be on the screen for a view to count as usable. Its visible pictures must have loaded, too.
VIEWS = {
    "runs": ("/", "tbody img"),
    "overview": ("/runs/{run}", ".chart canvas"),
    "map": ("/runs/{run}/map", ".room canvas"),
    "map by weight": ("/runs/{run}/map?colour=weight", ".room canvas"),
    "score against length": ("/runs/{run}/map?layout=axes", ".plane canvas"),
    "gallery": ("/runs/{run}/gallery?sort=length&page={page}", ".tile img"),
    "cell": ("/runs/{run}/cells/{cell}", "canvas[data-step]"),
    "workers": ("/runs/{run}/workers", "tbody tr"),
    "compare": ("/compare", ".chart canvas"),
}
WHEN_USABLE = """async selector => {
    const isAwaited = image => !image.complete && image.getBoundingClientRect().top < innerHeight;
    while (!document.querySelector(selector) || [...document.images].some(isAwaited))
        await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now();
}"""
SEEK = """async step => {
    const [slider, started] = [document.querySelector('.track input'), performance.now()];
    slider.value = step;
    slider.dispatchEvent(new Event('input'));
    while (!document.querySelector(`canvas[data-step="${step}"]`)) {
        if (performance.now() - started > 60000) throw new Error(`Step ${step} was never shown.`);
        await new Promise(requestAnimationFrame);
    }
    await new Promise(requestAnimationFrame);
    return performance.now() - started;
}"""


def long_cell(client: Client, run: Run) -> int:
    """A cell at the end of 20,000 steps of jumping on the spot, in as many segments as search would make."""
    if found := client.cells(run.id, where=[f"length={REPLAY_STEPS}"]).cells:
        return found[0].id
    returner = Returner(make_simulator(run.environment), client.root(run.id))
    actions = bytes([1] * 10 + [0] * (ROLLOUT_STEPS - 10))
    segments = [
        Segment(-index if index else ROOT_SEGMENT, index * ROLLOUT_STEPS, actions)
        for index in range(REPLAY_STEPS // ROLLOUT_STEPS)
    ]
    returner.go_to_root()
    simulator = returner.simulator
    score = simulator.play(actions * len(segments))
    features = list(client.cell(run.id, 0).features.values())
    blobs = returner.snapshots.pack(simulator.snapshot()), returner.frames.pack(simulator.frame().to_bytes())
    find = Find(12345, score, REPLAY_STEPS, len(segments) - 1, features, *blobs)
    client.report(run.id, Report("long", "benchmark", run.key_version, 0, segments=segments, finds=[find]))
    return long_cell(client, run)


def print_times(name: str, milliseconds: list[float]) -> None:
    median, high = np.percentile(milliseconds, [50, 95])
    print(
        f"{name:24} median {median:5.0f} ms, p95 {high:5.0f} ms, most {max(milliseconds):5.0f} ms", flush=True
    )


def time_lists(client: Client, run: Run) -> None:
    milliseconds = []
    for _ in range(200):
        sort = random.choice(["score", "length", "found_at", "seen", "room", "id"])
        where = random.choice([[], [], ["room=5"], ["level>=2", "length>20"]])
        offset = random.choice([0, random.randrange(run.cells // 30)])
        started = time.perf_counter()
        client.cells(run.id, sort, random.random() < 0.5, where, offset, limit=48)
        milliseconds.append(1000 * (time.perf_counter() - started))
    print_times("a page of cells", milliseconds)


def time_views(page: Page, run: Run, cell: int, repeats: int) -> None:
    for name, (path, selector) in VIEWS.items():
        milliseconds = []
        for _ in range(repeats):
            page.goto(path.format(run=run.id, cell=cell, page=run.cells // 100), wait_until="commit")
            milliseconds.append(page.evaluate(WHEN_USABLE, selector))
        print(f"{name:24} usable after", ", ".join(f"{ms:.0f}" for ms in milliseconds), "ms", flush=True)


def time_seeks(page: Page, run: Run, cell: int) -> None:
    page.goto(f"/runs/{run.id}/cells/{cell}?step={REPLAY_STEPS}")
    opened = page.evaluate(WHEN_USABLE, f'canvas[data-step="{REPLAY_STEPS}"]')
    print(f"{'playing it through':24} {opened / 1000:.1f} s")
    print_times("a seek", [page.evaluate(SEEK, random.randrange(REPLAY_STEPS)) for _ in range(40)])


def measure_cost(page: Page, run: Run, workers: list[psutil.Popen], rounds: int, seconds: float) -> None:
    """Frames arrive a lease at a time, so the workers' CPU time is the finer measure of their pace."""

    def cores_used(url: str) -> float:
        page.goto(url)
        page.wait_for_timeout(1500)
        started, used = time.perf_counter(), sum(sum(worker.cpu_times()[:2]) for worker in workers)
        page.wait_for_timeout(1000 * seconds)
        return (sum(sum(worker.cpu_times()[:2]) for worker in workers) - used) / (
            time.perf_counter() - started
        )

    urls = {"closed": "about:blank"} | {
        name: VIEWS[name][0].format(run=run.id) for name in ("overview", "map")
    }
    samples = [{name: cores_used(url) for name, url in urls.items()} for _ in range(rounds)]
    means = {name: statistics.mean(sample[name] for sample in samples) for name in urls}
    for name, cores in means.items():
        print(f"{name:24} workers get {cores:.2f} cores ({cores / means['closed'] - 1:+.1%})")


def start_workers(stack: ExitStack, client: Client, run: Run, count: int) -> list[psutil.Popen]:
    command = [*COMMAND, "worker", "explore", "--url", client.url]
    workers = [psutil.Popen(command, env=single_threaded_environment()) for _ in range(count)]
    for worker in workers:
        stack.callback(worker.wait)
        stack.callback(worker.terminate)
    while sum(worker.frames > 0 for worker in client.workers(run.id)) < count:
        time.sleep(0.2)
    return workers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database")
    parser.add_argument("--workers", type=int, default=usable_cores())
    parser.add_argument("--repeats", type=int, default=3, help="loads of each view")
    parser.add_argument("--rounds", type=int, default=2, help="of the UI's cost")
    parser.add_argument("--seconds", type=float, default=10, help="for each view in each round")
    options = parser.parse_args()
    random.seed(0)
    with ExitStack() as stack:
        server = stack.enter_context(Server(ServiceConfig(options.database, port=0), warm_up=True))
        client = stack.enter_context(Client(server.url))
        run = client.find_run("synthetic")
        cell = long_cell(client, run)
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium")
        )
        page = browser.new_page(base_url=server.url, viewport={"width": 1400, "height": 900})
        workers = start_workers(stack, client, run, options.workers)
        print(f"{run.cells:,} cells, {len(workers)} workers")
        time_lists(client, run)
        time_views(page, run, cell, options.repeats)
        time_seeks(page, run, cell)
        measure_cost(page, run, workers, options.rounds, options.seconds)


if __name__ == "__main__":
    main()
