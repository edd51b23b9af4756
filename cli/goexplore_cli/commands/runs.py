"""`goexplore runs`, `show`, `delete` and `verify`."""

from typing import Annotated

import typer

from goexplore.errors import GoExploreError
from goexplore_cli.app import Db, Json, Plugins, RunName, Url, app
from goexplore_cli.connecting import connect
from goexplore_cli.output import print_json, print_run, print_table, run_json, say


@app.command()
def runs(url: Url = None, db: Db = None, as_json: Json = False) -> None:
    """List the runs."""
    with connect(url, db) as (client, _):
        found = client.runs()
    if as_json:
        print_json([run_json(run) for run in found])
    elif found:
        print_table(
            ["Id", "Run", "Environment", "Status", "Frames", "Cells", "Exploration score"],
            [(str(r.id), r.name, r.settings.env, r.status, r.frames, r.cells, r.best_score) for r in found],
        )
    else:
        say("There are no runs yet. Start one with: goexplore run montezuma_revenge")


@app.command()
def show(run: RunName, url: Url = None, db: Db = None, as_json: Json = False) -> None:
    """Show how far a run has got."""
    with connect(url, db) as (client, _):
        print_run(client.find_run(run), as_json)


@app.command()
def delete(run: RunName, url: Url = None, db: Db = None, as_json: Json = False) -> None:
    """Delete a run and all its cells."""
    with connect(url, db) as (client, _):
        found = client.find_run(run)
        client.delete_run(found.id)
    if as_json:
        print_json({"deleted": found.name})
    else:
        say(f"Deleted {found.name}.")


@app.command()
def verify(
    run: RunName,
    sample: Annotated[int | None, typer.Option(min=1, help="Check only this many random cells.")] = None,
    plugins: Plugins = None,
    url: Url = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Replay cells from the root and compare them with what is stored."""
    with connect(url, db, plugins, warm_up=True) as (client, _):
        result = client.verify(client.find_run(run).id, sample)
    if as_json:
        print_json(result.model_dump(mode="json"))
    if result.failures:
        cell, reason = min(result.failures.items())
        raise GoExploreError(
            f"{result.failed:,} of {result.checked:,} cells are wrong; for cell {cell}, {reason}."
        )
    if not as_json:
        print(f"All {result.checked:,} checked cells replay exactly.")
