"""`goexplore check`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from goexplore.errors import GoExploreError
from goexplore_cli.app import Json, Plugins, app
from goexplore_cli.output import print_json, print_table


@app.command()
def check(
    env: Annotated[str, typer.Argument(metavar="ENV", help="An Atari game or a Gymnasium id.")],
    cells: Annotated[str | None, typer.Option(help="The representation to test with it.")] = None,
    steps: Annotated[int, typer.Option(min=10, max=1_000_000, help="Random steps to record.")] = 2000,
    seed: Annotated[int | None, typer.Option(help="[default: 0]")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="A run's settings as TOML.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Any setting, as in env_options.size=9."),
    ] = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Test that an environment repeats itself and can be restored, before a long run."""
    from goexplore.examination import examine
    from goexplore.registry import load_plugins
    from goexplore.representations.choice import default_cells
    from goexplore.settings import RunSettings
    from goexplore.simulators import make_simulator
    from goexplore.simulators.names import find_environment
    from goexplore_cli.settings_files import gather_settings

    settings = RunSettings.parse(gather_settings(config, assignments, env=env, cells=cells, seed=seed))
    with redirect_stdout(sys.stderr):  # the environment may print
        load_plugins(plugins or ())
        environment = find_environment(settings.env, settings.frame_skip, settings.seed, settings.env_options)
        cells = settings.cells or default_cells(make_simulator(environment))
        findings = list(examine(environment, cells, settings.cell_options, steps, plugins or ()))

    failure = next((finding for finding in findings if finding.status == "failed"), None)
    if as_json:
        tests = [finding._asdict() for finding in findings]
        print_json({"env": environment.name, "cells": cells, "passed": failure is None, "tests": tests})
    else:
        rows = [
            (test, status, f"{detail}. {advice}" if status == "warning" else detail)
            for test, status, detail, advice in findings
        ]
        print_table(None, rows)
    if failure:
        raise GoExploreError(f"{environment.name} fails the {failure.test} test. {failure.advice}")
