"""The entry point. Whatever goes wrong ends in one sentence on stderr."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, NoReturn

import typer

import goexplore
from goexplore.errors import GoExploreError
from goexplore_cli import commands
from goexplore_cli.app import app


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(goexplore.__version__)
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _fail(message: str, status: int = 1) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> None:
    for module in iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    try:
        sys.exit(app(arguments, prog_name="goexplore", standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message(), error.exit_code)
    except typer.Abort:
        _fail("Interrupted.", 130)
    except GoExploreError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except Exception as error:
        if os.environ.get("GOEXPLORE_DEBUG"):
            raise
        _fail(f"Unexpected {error!r}; set GOEXPLORE_DEBUG=1 to see where.")
