"""How long `goexplore run`, with its defaults, takes to solve Gymnasium tasks with sparse rewards."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.commands import COMMAND
from goexplore import Client
from goexplore_service.config import ServiceConfig
from goexplore_service.server import Server

# A finished episode that scores more than this has reached the goal.
SOLVED_ABOVE = {
    "MountainCar-v0": -200,
    "MountainCarContinuous-v0": 0,
    "Taxi": 0,
    "MiniGrid-KeyCorridorS4R3-v0": 0,
    "MiniGrid-ObstructedMaze-Full": 0,
}
POLL_SECONDS = 0.25


def solve(client: Client, env: str, seed: int, limit: float, arguments: list[str]) -> dict:
    """Seconds count from the command's start, so they include starting its workers."""
    name = f"{env}-{seed}"
    command = [*COMMAND, "run", env, f"--name={name}", f"--seed={seed}"]
    began, run, is_solved = time.monotonic(), None, False
    with subprocess.Popen(
        [*command, f"--url={client.url}", *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while not is_solved and time.monotonic() - began < limit and process.poll() is None:
            time.sleep(POLL_SECONDS)
            run = next((run for run in client.runs() if run.name == name), None)
            score = run and run.best_episode_score
            is_solved = score is not None and score > SOLVED_ABOVE[env]
        seconds = round(time.monotonic() - began, 1)
        process.terminate()
    figures = run.model_dump(include={"frames", "cells", "best_episode_score"}) if run else {}
    return {"env": env, "seed": seed, "solved": is_solved, "seconds": seconds} | figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to goexplore run.")
    parser.add_argument("--envs", nargs="+", default=list(SOLVED_ABOVE), choices=SOLVED_ABOVE)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--limit", type=float, default=600, help="seconds after which a run is given up")
    options, arguments = parser.parse_known_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(ServiceConfig(str(Path(folder, "runs.db")), port=0)) as server,
        Client(server.url) as client,
    ):
        for env in options.envs:
            for seed in range(options.seeds):
                print(json.dumps(solve(client, env, seed, options.limit, arguments)), flush=True)


if __name__ == "__main__":
    main()
