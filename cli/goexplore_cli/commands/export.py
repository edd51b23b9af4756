"""`goexplore export`."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import typer

from goexplore.errors import InvalidInputError, unknown_name
from goexplore_cli.app import Db, Json, Plugins, RunName, Url, app
from goexplore_cli.connecting import connect, protect_database
from goexplore_cli.output import counted, print_json, say

FORMATS = {
    "json": "goexplore.exports:write_json",
    "csv": "goexplore.exports:write_csv",
    "mp4": "goexplore.exports:write_mp4",
    "gif": "goexplore.exports:write_gif",
    "minari": "goexplore.minari_export:write_minari",
}
"""Each writer takes the client, the run, a cell's id and the path."""


@app.command()
def export(
    run: RunName,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write it.")],
    cell: Annotated[int | None, typer.Option(min=0, help="A cell's id.  [default: the best]")] = None,
    format_name: Annotated[
        str | None, typer.Option("--format", help=f"{', '.join(FORMATS)}.  [default: the file's extension]")
    ] = None,
    top: Annotated[
        int, typer.Option(min=1, max=10_000, help="For minari: episodes, from the best cells down.")
    ] = 1,
    plugins: Plugins = None,
    url: Url = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Save a cell's trajectory."""
    format_name = (format_name or output.suffix.lstrip(".") or "json").lower()
    if format_name not in FORMATS:
        raise InvalidInputError(unknown_name("format", format_name, FORMATS))
    protect_database(output, db)
    if top > 1 and format_name != "minari":
        raise InvalidInputError("Only --format minari holds more than one trajectory.")
    with connect(url, db, plugins) as (client, _):
        found = client.find_run(run)
        chosen = client.cell(found.id, found.best_cell if cell is None else cell)
        resolve_name(FORMATS[format_name])(client, found, chosen.id, output, *([top] if top > 1 else []))
    if as_json:
        print_json({"run": found.name, "cell": chosen.id, "score": chosen.score, "file": str(output)})
    else:
        say(f"Wrote cell {chosen.id} (score {chosen.score:g}, {counted(chosen.length, 'step')}) to {output}.")
