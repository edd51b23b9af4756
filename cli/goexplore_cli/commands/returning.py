"""`goexplore return` and `goexplore worker return`, for runs that return with a policy."""

from typing import Annotated

import typer

from goexplore_cli.app import (
    Db,
    Json,
    Plugins,
    RunName,
    Supervised,
    Url,
    WorkerName,
    WorkerUrl,
    app,
    worker_app,
)
from goexplore_cli.commands.robustify import Cores
from goexplore_cli.connecting import connect
from goexplore_cli.output import print_json, readable


@app.command("return")
def return_command(
    run: RunName,
    cell: Annotated[int | None, typer.Option(min=0, help="A cell's id.  [default: the best]")] = None,
    episodes: Annotated[int, typer.Option(min=1, max=10_000, help="How many to play.")] = 100,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Seeds the episodes.")] = 0,
    cores: Cores = None,
    plugins: Plugins = None,
    url: Url = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Measure how often the policy of a `run --return` reaches a cell from the start."""
    from goexplore_robustify.returning.evaluation import evaluate_returns

    with connect(url, db, plugins) as (client, _):
        found = client.find_run(run)
        result = evaluate_returns(client, found, cell, episodes, seed, cores, plugins or ())
    if as_json:
        print_json({"run": found.name} | result._asdict())
    else:
        print(
            f"Reached cell {result.cell} in {result.arrived} of {result.episodes} episodes; "
            f"mean policy score {readable(result.mean)}."
        )


@worker_app.command("return")
def return_worker(
    url: WorkerUrl,
    run: Annotated[str | None, typer.Option(help="Explore only this run, and end with it.")] = None,
    cores: Cores = None,
    name: WorkerName = None,
    plugins: Plugins = None,
    run_id: Annotated[int | None, typer.Option(hidden=True)] = None,
    is_supervised: Supervised = False,
) -> None:
    """Explore runs that return with a policy, one at a time."""
    from goexplore_cli.stopping import worker_session

    with worker_session(url, plugins, is_supervised) as (client, stop):
        from goexplore_robustify.returning.worker import explore_by_policy

        run_id = run_id if run is None else client.find_run(run).id
        explore_by_policy(client, run_id, name, stop, cores, plugins or ())
