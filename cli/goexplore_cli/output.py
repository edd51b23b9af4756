"""Results go to stdout and everything else to stderr. Users' text is never read as markup."""

import json
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goexplore.models import Run


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value))


def print_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*header or (), box=None, show_header=header is not None, pad_edge=False)
    for row in rows:
        table.add_row(*map(readable, row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 500).print(
        table
    )


def readable(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,.0f}" if value == int(value) else f"{value:,.2f}"
    return "-" if value is None else str(value)


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def next_steps(
    steps: Mapping[str, str], url: str | None, db: str | None, plugins: Sequence[str] | None
) -> str:
    """Commands by their purpose, each with the same service or database and the same plug-ins."""
    from goexplore.client.connection import service_address

    # Either may hold a secret.
    place = f" --db {'URL' if '://' in db else shlex.quote(db)}" if db else ""
    if url:
        place = f" --url {service_address(url)}"
    place += "".join(f" --plugin {shlex.quote(plugin)}" for plugin in plugins or ())
    return "\n" + "\n".join(
        f"{purpose + ':':<21}goexplore {command}{place}" for purpose, command in steps.items()
    )


def run_json(run: "Run") -> dict[str, Any]:
    return {"run": run.name} | run.model_dump(mode="json")


def print_run(run: "Run", as_json: bool) -> None:
    if as_json:
        print_json(run_json(run))
        return
    settings = run.settings
    facts = {
        "Run": f"{run.name} ({run.status})",
        "Settings": f"{settings.env}, {settings.cells} cells, {settings.heuristic}, seed {settings.seed}",
        "Frames": f"{run.frames:,} in {run.seconds:,.0f} s",
        "Cells": run.cells,
        "Exploration score": run.best_score,
        "Best finished episode": run.best_episode_score,
        "Rooms": run.rooms,
        "Level": run.level,
    }
    print_table(None, [(name, value) for name, value in facts.items() if value is not None])
