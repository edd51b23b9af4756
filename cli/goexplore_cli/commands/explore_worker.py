"""`goexplore worker explore`."""

from typing import Annotated

import typer

from goexplore_cli.app import Plugins, Supervised, WorkerName, WorkerUrl, worker_app


@worker_app.command("explore")
def explore_worker(
    url: WorkerUrl,
    run: Annotated[str | None, typer.Option(help="Explore only this run, and end with it.")] = None,
    name: WorkerName = None,
    plugins: Plugins = None,
    run_id: Annotated[int | None, typer.Option(hidden=True)] = None,
    is_supervised: Supervised = False,
) -> None:
    """Explore whichever run needs a worker, on one core."""
    from goexplore_cli.stopping import worker_session

    with worker_session(url, plugins, is_supervised) as (client, stop):
        from goexplore_explore.worker import explore

        explore(client, run_id if run is None else client.find_run(run).id, name, stop)
