"""`goexplore run`: the service, the UI and workers in one."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from goexplore.errors import InvalidInputError
from goexplore_cli.app import Budget, Config, Db, Host, Json, Plugins, Port, Ray, Seed, Url, app
from goexplore_cli.connecting import Session, service_url, work_through
from goexplore_cli.output import next_steps, print_run, say

if TYPE_CHECKING:
    from goexplore.models import Run


@app.command()
def run(
    env: Annotated[str | None, typer.Argument(metavar="ENV", help="An Atari game or a Gymnasium id.")] = None,
    name: Annotated[str | None, typer.Option(help="The run to create or resume.")] = None,
    cells: Annotated[str | None, typer.Option(help="downscaled, fixed, domain, grid or a plug-in.")] = None,
    heuristic: Annotated[str | None, typer.Option(help="How cells are chosen.")] = None,
    preset: Annotated[str | None, typer.Option(help="`paper` for the published algorithm.")] = None,
    return_by: Annotated[
        str | None, typer.Option("--return", help="restore, policy or trajectory.  [default: restore]")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=0, max=4096, help="[default: one per usable core]")
    ] = None,
    frames: Budget = None,
    seed: Seed = None,
    config: Config = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Any setting, as in rollout.steps=50."),
    ] = None,
    wait: Annotated[
        bool, typer.Option(help="Explore it now, or only set it up for a service's workers.")
    ] = True,
    ray: Ray = None,
    host: Host = "127.0.0.1",
    port: Port = None,
    plugins: Plugins = None,
    url: Url = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Explore an environment, with the service, the UI and workers.

    It ends at the budget or on Ctrl-C. The same command resumes the run.
    """
    from goexplore.settings import RunSettings
    from goexplore_cli.settings_files import gather_settings
    from goexplore_cli.stopping import stop_on_signals

    given = {"env": env, "name": name, "cells": cells, "heuristic": heuristic, "preset": preset}
    values = gather_settings(config, assignments, **given, return_by=return_by, frames=frames, seed=seed)
    if "env" not in values:
        raise InvalidInputError("Name an environment, as in: goexplore run montezuma_revenge")
    settings = RunSettings.parse(values)
    stop = stop_on_signals()

    def explore(session: Session, run: "Run") -> "Run":
        from goexplore_cli.launcher import launch
        from goexplore_cli.supervising import supervise

        if not wait:
            return run
        say(f"{'Resuming' if run.frames else 'Exploring'} {run.name}")
        say(f"Watch it at {session.link}")
        with launch(session, plugins, ray) as launcher:
            return supervise(session, launcher, run, launcher.cores if workers is None else workers, stop)

    explored = work_through(
        url, db, plugins, host, port, stop, lambda client: client.create_run(settings, resume=True), explore
    )
    print_run(explored, as_json)
    if wait and not as_json:
        say(_next_steps(explored, url, db, plugins))


def _next_steps(run: "Run", url: str | None, db: str | None, plugins: list[str] | None) -> str:
    name = shlex.quote(run.name)
    steps = {} if service_url(url, db) else {"Browse it": "serve"}
    steps |= {"Check its cells": f"verify {name}", "Save the best route": f"export {name} -o best.json"}
    if run.settings.return_by == "restore":
        steps["Train a policy"] = f"robustify {name}"
    else:
        steps["Test its policy"] = f"return {name}"
    return next_steps(steps, url, db, plugins)
