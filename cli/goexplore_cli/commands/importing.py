"""`goexplore import`."""

from pathlib import Path
from typing import Annotated

import typer

from goexplore.errors import InvalidInputError, NotFoundError
from goexplore_cli.app import Db, Json, Plugins, Url, app
from goexplore_cli.connecting import connect
from goexplore_cli.output import counted, print_json, readable


@app.command("import")
def import_command(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="Actions as JSON, CSV, plain text or .npy.")],
    into: Annotated[
        str | None, typer.Option(metavar="RUN", help="A run to add to or create.  [default: the file's name]")
    ] = None,
    env: Annotated[str | None, typer.Option(help="The environment, unless the run or the file says.")] = None,
    cells: Annotated[str | None, typer.Option(help="A new run's representation.")] = None,
    seed: Annotated[int | None, typer.Option(help="The seed that the actions were played from.")] = None,
    frame_skip: Annotated[int | None, typer.Option(help="Atari frames in each action.  [default: 4]")] = None,
    by_position: Annotated[
        bool, typer.Option("--positions", help="Numbers are Gymnasium's Atari actions, not ALE's codes.")
    ] = False,
    plugins: Plugins = None,
    url: Url = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Add a list of actions to a run, to explore on from it or to robustify it."""
    from goexplore.action_files import read_action_file
    from goexplore.imports import import_actions
    from goexplore.settings import RunSettings

    given = {"env": env, "seed": seed, "frame_skip": frame_skip}
    file = read_action_file(path)
    file = file.model_copy(update={name: value for name, value in given.items() if value is not None})
    name = into or path.stem
    with connect(url, db, plugins) as (client, _):
        try:
            run, is_new = client.find_run(name), False
        except NotFoundError as error:
            if file.env is None:
                raise InvalidInputError(f"{error} To create it, give --env.") from None
            values = file.model_dump(include={*given, "env_options"}, exclude_none=True)
            run, is_new = client.create_run(RunSettings.parse(values | {"name": name, "cells": cells})), True
        try:
            result = import_actions(client, run, file, by_position)
        except InvalidInputError:
            if is_new:
                client.delete_run(run.id)
            raise
    if as_json:
        print_json({"run": run.name} | result._asdict())
        return
    print(
        f"Played {counted(result.steps, 'step')} for a score of {readable(result.score)}: "
        f"{counted(result.added, 'cell')} added to {run.name} and {result.improved:,} improved."
    )
    if result.unused_steps:
        print(f"The episode ended with {result.unused_steps:,} actions left; is the seed right?")
