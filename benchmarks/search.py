"""Runs games x seeds x strategies through the real service, and writes the tables and curves in the docs.

It can be stopped at any time: the next pass skips what is finished and carries on with the rest.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import search_report as report
from benchmarks.search_runs import (
    ABLATIONS,
    RESULTS,
    Job,
    load_results,
    run_job,
    save_result,
    tidy_results,
)
from goexplore.options import parse_count

STAGE_FRAMES = 250_000


def target_jobs(seed: int) -> Iterator[Job]:
    # The first target lies on the way to the second.
    for target in report.TARGETS[1:]:
        yield Job(target.game, target.strategy, seed, target.frames, goal=target.goal)


def game_jobs(seed: int) -> Iterator[Job]:
    for game in report.GAMES:
        for strategy in ("default", *report.BASELINES):
            yield Job(game, strategy, seed, report.GAME_FRAMES)


def ablation_jobs(seed: int) -> Iterator[Job]:
    for game, frames in report.ABLATION_FRAMES.items():
        for strategy in ("default", *ABLATIONS):
            yield Job(game, strategy, seed, frames)


def worker_jobs(seed: int) -> Iterator[Job]:
    for workers in report.WORKER_COUNTS:
        yield Job(report.MONTEZUMA, "default", seed, report.GAME_FRAMES, workers, report.reaches(2500))


SUITES = {"targets": target_jobs, "games": game_jobs, "ablations": ablation_jobs, "workers": worker_jobs}


def chosen_jobs(arguments: argparse.Namespace) -> Iterator[Job]:
    for seed in arguments.seeds:
        for suite in arguments.suites:
            for job in SUITES[suite](seed):
                is_game_wanted = not arguments.games or job.game in arguments.games
                if is_game_wanted and (not arguments.strategies or job.strategy in arguments.strategies):
                    yield job._replace(frames=min(job.frames, arguments.frames or job.frames))


def main(command_line: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="*", choices=SUITES, default=list(SUITES), help="none: only report")
    parser.add_argument("--games", nargs="+", choices=sorted({*report.GAMES, *report.ABLATION_FRAMES}))
    parser.add_argument(
        "--strategies", nargs="+", choices=["default", "domain", *report.BASELINES, *ABLATIONS]
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--frames", type=parse_count, help="stop each run here; a later pass extends it")
    parser.add_argument("--results", type=Path, default=RESULTS)
    parser.add_argument("--databases", type=Path, default=RESULTS.parent / "search-runs")
    parser.add_argument("--page", type=Path, default=Path(__file__).parents[1] / "docs" / "search.md")
    arguments = parser.parse_args(command_line)

    for job in chosen_jobs(arguments):
        done = load_results(arguments.results).get(job.name)
        if not (done and done.covers(job)):
            for result in run_job(job, arguments.databases, STAGE_FRAMES):
                save_result(arguments.results, result)
                print(
                    f"{job.name}: {result.frames:,} frames, {result.cells:,} cells,",
                    *result.curve[-1:],
                    flush=True,
                )
    tidy_results(arguments.results)
    report.write(list(load_results(arguments.results).values()), arguments.page)


if __name__ == "__main__":
    main()
