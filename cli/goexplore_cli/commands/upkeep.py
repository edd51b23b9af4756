"""`goexplore copy` and `rebuild`."""

from typing import Annotated

import typer

from goexplore.errors import GoExploreError
from goexplore_cli.app import Db, Json, Plugins, RunName, Url, app
from goexplore_cli.connecting import connect
from goexplore_cli.output import counted, print_json, run_json, say


@app.command()
def copy(
    run: RunName,
    to: Annotated[
        str, typer.Option(metavar="PLACE", help="A SQLite file, a PostgreSQL URL or a service's address.")
    ],
    name: Annotated[str | None, typer.Option(help="The copy's name.  [default: the same]")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Delete a run of that name, once the copy is whole.")
    ] = False,
    url: Url = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Copy or back up a whole run, with its jobs and policies."""
    to_url, to_db = (to, None) if to.strip().lower().startswith(("http://", "https://")) else (None, to)
    with connect(url, db) as (source, _):
        found = source.find_run(run)
        with connect(to_url, to_db) as (target, _):
            copied = source.copy_run(found.id, target, name, replace)
    if as_json:
        print_json(run_json(copied))
    else:
        say(f"Copied {copied.name}: {counted(copied.cells, 'cell')}, {copied.frames:,} frames.")


@app.command()
def rebuild(
    run: RunName, plugins: Plugins = None, url: Url = None, db: Db = None, as_json: Json = False
) -> None:
    """Make a run's snapshots anew from its actions.

    It repairs damaged snapshots, and moves the run to the installed version of its emulator.
    """
    from goexplore_cli.progress import progress_bar

    with connect(url, db, plugins, warm_up=True) as (client, _), progress_bar() as show:
        found = client.find_run(run)
        result = client.rebuild(found.id, lambda cells: show(cells, found.cells, f"{cells:,} cells"))
    if as_json:
        print_json(result.model_dump(mode="json"))
    if result.failures:
        cell, reason = min(result.failures.items())
        raise GoExploreError(
            f"{result.failed:,} of {result.checked:,} cells were set aside; for cell {cell}, {reason}."
        )
    if not as_json:
        say(f"Rebuilt all {result.checked:,} cells.")
