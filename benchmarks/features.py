"""Times each feature through the CLI, REST, Python and the UI, on a copy of each database's first run."""

import argparse
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, closing
from pathlib import Path
from typing import NamedTuple

import httpx
from playwright.sync_api import Browser, sync_playwright

from benchmarks.commands import COMMAND, service
from benchmarks.ui import WHEN_USABLE
from goexplore import Client
from goexplore.action_files import read_action_file
from goexplore.imports import import_actions
from goexplore.models import Run


class Feature(NamedTuple):
    name: str
    cli: str | None = None
    rest: str | None = None
    python: Callable[[], object] | None = None
    ui: tuple[str, str] | None = None
    """An address, and what must be on the screen."""


def features(client: Client, run: Run) -> list[Feature]:
    at, best = f"/runs/{run.id}", run.best_cell
    # The service keeps replays, so each interface gets a cell of its own.
    first, second, third, fourth = (cell.id for cell in client.cells(run.id, "length", limit=4).cells)
    return [
        Feature("List runs", "runs", "GET /runs", client.runs, ("/", "tbody tr")),
        Feature(
            "Progress",
            f"show {run.id}",
            f"GET {at}/progress",
            lambda: client.progress(run.id),
            (at, ".chart canvas"),
        ),
        Feature(
            "A page of cells",
            None,
            f"GET {at}/cells",
            lambda: client.cells(run.id),
            (f"{at}/gallery", ".tile img"),
        ),
        Feature("All cells", None, f"GET {at}/cells.csv", lambda: list(client.all_cells(run.id))),
        Feature(
            "Map", None, f"GET {at}/map?x=length&y=score", None, (f"{at}/map", ".room canvas, .plane canvas")
        ),
        Feature("Weights", None, f"GET {at}/weights", lambda: client.weights(run.id)),
        Feature(
            "Best trajectory",
            f"export {run.id} -o best.json",
            f"GET {at}/cells/{best}/trajectory",
            lambda: client.trajectory(run.id),
        ),
        Feature(
            "Start of a replay",
            None,
            f"GET {at}/cells/{first}/replay",
            None,
            (f"{at}/cells/{fourth}", "canvas[data-step]"),
        ),
        Feature(
            "Longest route as MP4",
            f"export {run.id} --cell {second} -o a.mp4",
            None,
            lambda: client.video(client.cell_replay(run.id, third)),
        ),
        Feature(
            "Verify 20 cells",
            f"verify {run.id} --sample 20",
            f"POST {at}/verify?sample=20",
            lambda: client.verify(run.id, 20),
        ),
        Feature(
            "Import the best",
            f"import best.json --into {run.id}",
            None,
            lambda: import_actions(client, run, read_action_file(Path("best.json"))),
        ),
        Feature(
            "Copy (REST: download only)",
            f"copy {run.id} --to copy.db",
            f"GET {at}/dump",
            lambda: client.copy_run(run.id, client, "copy"),
        ),
        Feature("Queue a training", f"robustify {run.id} --no-wait"),
        Feature("Delete the copy", "delete copy"),
    ]


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def time_feature(feature: Feature, client: Client, browser: Browser) -> list[float | None]:
    def cli(arguments: str) -> float:
        command = [*COMMAND, *arguments.split(), f"--url={client.url}"]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True))

    def rest(request: str) -> float:
        method, path = request.split()
        with httpx.Client(base_url=f"{client.url}/api/v1", timeout=None) as http:
            return seconds(lambda: http.request(method, path).raise_for_status())

    def ui(path: str, selector: str) -> float:
        with browser.new_page(base_url=client.url, viewport={"width": 1400, "height": 900}) as page:
            page.goto(path, wait_until="commit")
            return page.evaluate(WHEN_USABLE, selector) / 1000

    return [
        cli(feature.cli) if feature.cli else None,
        rest(feature.rest) if feature.rest else None,
        seconds(feature.python) if feature.python else None,
        ui(*feature.ui) if feature.ui else None,
    ]


def time_database(path: Path, browser: Browser) -> tuple[str, dict[str, list[float | None]]]:
    with closing(sqlite3.connect(path)) as original, closing(sqlite3.connect("timed.db")) as copy:
        original.backup(copy)
    with service("timed.db") as (_, client, _):
        run = client.runs()[0]
        times: dict[str, list[float | None]] = {
            "Load the archive": [None, None, seconds(lambda: client.cells(run.id)), None]
        }
        times |= {feature.name: time_feature(feature, client, browser) for feature in features(client, run)}
    return f"`{run.settings.env}`, {run.frames / 1e6:.2g}M frames, {run.cells:,} cells", times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs="+", type=lambda path: Path(path).resolve(strict=True))
    columns = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in parser.parse_args().databases:
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                title, columns[title] = time_database(path, browser)
    print("| Seconds: CLI / REST / Python / UI |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in columns[title]:
        texts = (
            " / ".join("-" if s is None else f"{s:.2f}" if s < 1 else f"{s:.1f}" for s in times[name])
            for times in columns.values()
        )
        print(f"| {name} |", " | ".join(texts), "|")


if __name__ == "__main__":
    main()
