"""`goexplore compare`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from goexplore.errors import GoExploreError, InvalidInputError
from goexplore_cli.app import (
    Config,
    Db,
    Json,
    Plugins,
    Port,
    Supervised,
    Url,
    WorkerName,
    WorkerUrl,
    app,
    worker_app,
)
from goexplore_cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from goexplore_cli.comparing import Groups

PLOT_FORMATS = (".png", ".svg", ".pdf")


@app.command()
def compare(
    env: Annotated[str, typer.Argument(metavar="ENV", help="An Atari game or a Gymnasium id.")],
    heuristics: Annotated[str, typer.Option(metavar="A,B", help="Names or mixes, separated by commas.")],
    frames: Annotated[str | None, typer.Option(help="The budget of each run, such as 1M.")] = None,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Runs of each heuristic.")] = 3,
    cells: Annotated[str | None, typer.Option(help="The representation of every run.")] = None,
    group: Annotated[str | None, typer.Option(help="The runs' label.  [default: from the settings]")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .png, .svg or .pdf.  [default: GROUP.png]")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=4096, help="Runs at a time.  [default: one per usable core]")
    ] = None,
    config: Config = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="As in heuristic_options.rnd.temperature=0.5."),
    ] = None,
    port: Port = None,
    plugins: Plugins = None,
    url: Url = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Compare heuristics over several seeds at equal frames.

    Each run has one worker, which takes turns with its scorer, so results do not depend on the machine's
    speed. The same command resumes the comparison.
    """
    from goexplore.processes import usable_cores
    from goexplore_cli import comparing
    from goexplore_cli.connecting import connect
    from goexplore_cli.launcher import LocalLauncher
    from goexplore_cli.settings_files import gather_settings
    from goexplore_cli.stopping import stop_on_signals

    names = [name for name in heuristics.split(",") if name.strip()]
    if not names:
        raise InvalidInputError("Name the heuristics to compare, as in: --heuristics go-explore,rnd")
    if plot and (plot.suffix.lower() not in PLOT_FORMATS or not plot.parent.is_dir()):
        raise InvalidInputError(f"The plot must be a .png, .svg or .pdf in an existing folder, not {plot}.")
    values = gather_settings(config, assignments, env=env, frames=frames, cells=cells, group=group)
    stop = stop_on_signals()

    with connect(url, db, plugins, port=port, warm_up=True) as session:
        client = session.client
        runs = comparing.create_runs(client, values, names, seeds)
        group = runs[0].settings.group or ""
        say(f"Comparing {len(runs)} runs as {group}")
        say(f"Watch them at {session.link}")
        with LocalLauncher(client.url, session.token, plugins) as launcher:
            runs = comparing.finish_runs(client, launcher, runs, workers or usable_cores(), stop)
        if any(run.status != "finished" for run in runs):
            raise GoExploreError("Stopped before every run had its frames; the same command carries on.")
        groups = comparing.by_heuristic(runs)
        plot = plot or Path(re.sub(r"[^\w-]+", "-", group) + ".png")
        comparing.plot(client, groups, plot)

    if as_json:
        facts = {"group": group, "frames": runs[0].settings.frames, "seeds": seeds, "plot": str(plot)}
        print_json(facts | {"heuristics": _results(groups)})
    else:
        _print_results(groups)
        method = f"Means over {seeds} seeds, with 95% intervals" if seeds > 1 else "One seed each"
        say(f"\n{method}. The plot is in {plot}")


def _results(groups: "Groups") -> list[dict[str, Any]]:
    from goexplore_cli.comparing import estimates

    return [
        {"name": name, "runs": [run.name for run in runs]}
        | {
            measure: {
                "mean": mean,
                "interval": None if margin is None else [mean - margin, mean + margin],
                "values": [getattr(run, measure) for run in runs],
            }
            for measure, (mean, margin) in estimates(runs).items()
        }
        for name, runs in groups.items()
    ]


def _print_results(groups: "Groups") -> None:
    from goexplore_cli.comparing import MEASURES, estimates

    results = {name: estimates(runs) for name, runs in groups.items()}
    measures = [measure for measure in MEASURES if all(measure in found for found in results.values())]
    best_first = sorted(results, key=lambda name: [-results[name][measure].mean for measure in measures])
    print_table(
        ["Heuristic", *(MEASURES[measure] for measure in measures)],
        [(name, *(results[name][measure] for measure in measures)) for name in best_first],
    )


@worker_app.command("lockstep", hidden=True)
def lockstep_worker(
    url: WorkerUrl,
    run_ids: Annotated[list[int], typer.Option("--run-id")],
    name: WorkerName = None,
    plugins: Plugins = None,
    is_supervised: Supervised = False,
) -> None:
    """Explore these runs one after another, scoring each report before the next lease."""
    from goexplore_cli.stopping import worker_session

    with worker_session(url, plugins, is_supervised) as (client, stop):
        from goexplore_explore.lockstep import explore_in_lockstep

        for run_id in run_ids:
            explore_in_lockstep(client, run_id, name or "lockstep", stop)
