"""End-to-end frames/s against the bare emulator, with start-up times, memory and database size.

The bare loop and `goexplore run` take turns on the same cores, since a shared machine's speed drifts.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from contextlib import suppress
from multiprocessing import Pool
from pathlib import Path

import psutil
from ale_py import ALEInterface, LoggerMode, roms

from benchmarks.commands import COMMAND
from goexplore import Client
from goexplore.processes import usable_cores

CASES = [
    "montezuma_revenge:domain",
    "pitfall:domain",
    "montezuma_revenge:downscaled",
    "pitfall:downscaled",
    "private_eye:downscaled",
    "gravitar:downscaled",
]


def bare_rate(game: str, seconds: float) -> float:
    """Frames/s of `ale.act` alone, with actions held as a rollout holds them. Resets are not timed."""
    ALEInterface.setLoggerMode(LoggerMode.Error)
    ale = ALEInterface()
    ale.setInt("frame_skip", 4)
    ale.setFloat("repeat_action_probability", 0)
    ale.loadROM(roms.get_rom_path(game))
    actions, root = ale.getMinimalActionSet(), ale.cloneState()
    frames, spent = 0, 0.0
    while spent < seconds:
        action, first, started = random.choice(actions), ale.getFrameNumber(), time.perf_counter()
        for _ in range(20):
            ale.act(action)
        spent += time.perf_counter() - started
        frames += ale.getFrameNumber() - first
        if ale.game_over():
            ale.restoreState(root)
    return frames / spent


def explore(arguments: list[str]) -> tuple[dict, float]:
    """The command's result, and the most memory that one of its workers held, in MB."""
    process = psutil.Popen(
        [*COMMAND, *arguments, "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    peak = 0
    while process.poll() is None:
        time.sleep(1)
        with suppress(psutil.Error):
            workers = [child for child in process.children() if "worker" in child.cmdline()]
            peak = max([peak, *(worker.memory_info().rss for worker in workers)])
    return json.load(process.stdout), peak / 1e6


def measure(case: str, preset: str, rounds: int, seconds: float) -> None:
    game, cells = case.split(":")
    cores = usable_cores()
    with tempfile.TemporaryDirectory() as folder, Pool(cores) as pool:
        database = Path(folder) / "speed.db"
        bare = [sum(pool.starmap(bare_rate, [(game, seconds / 4)] * cores))]
        run, memory = {"frames": 0}, 0.0
        for _ in range(rounds):
            budget = run["frames"] + round(bare[-1] * seconds)
            run, peak = explore(
                [
                    "run",
                    game,
                    f"--cells={cells}",
                    f"--preset={preset}",
                    f"--frames={budget}",
                    f"--db={database}",
                ]
            )
            memory = max(memory, peak)
            bare.append(sum(pool.starmap(bare_rate, [(game, seconds / 4)] * cores)))
        rate, bare_mean = run["frames"] / run["seconds"], statistics.mean(bare)
        print(
            f"| {game} | {cells} | {bare_mean:,.0f} | {rate:,.0f} | {rate / bare_mean:.0%} "
            f"| {run['cells']:,} | {database.stat().st_size / run['cells']:,.0f} | {memory:.0f} |",
            flush=True,
        )


def seconds_to_help() -> float:
    started = time.perf_counter()
    subprocess.run([*COMMAND, "--help"], check=True, capture_output=True)
    return time.perf_counter() - started


def seconds_to_first_cells() -> float:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        command = [*COMMAND, "run", "montezuma_revenge", "--port=0"]
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            url = next(line for line in process.stderr if "http://" in line).split()[-1]
            with Client(url) as client:
                while client.run(1).cells == 1:
                    time.sleep(0.05)
            seconds = time.perf_counter() - started
            process.terminate()
            process.communicate()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="GAME:CELLS")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=10, help="of exploring in each round")
    options = parser.parse_args()

    print(f"--help: {statistics.median(seconds_to_help() for _ in range(5)):.2f} s")
    print(f"First cells: {statistics.median(seconds_to_first_cells() for _ in range(3)):.2f} s\n")
    print("| Game | Cells | Bare frames/s | Ours | Share | Cells found | Bytes a cell | Worker MB |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for case in options.cases:
        measure(case, options.preset, options.rounds, options.seconds)


if __name__ == "__main__":
    main()
