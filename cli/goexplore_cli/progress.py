"""A live progress bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from goexplore_cli.output import say

LOG_SECONDS = 10

Show = Callable[[int, int | None, str], None]
"""Takes the work done, the total if there is one, and a summary."""


@contextmanager
def progress_bar() -> Iterator[Show]:
    console = Console(stderr=True)
    columns = BarColumn(20), TextColumn("{task.description}", markup=False), TimeRemainingColumn()
    with Progress(
        *columns, console=console, auto_refresh=False, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        logged_at = time.monotonic()

        def show(done: int, total: int | None, summary: str) -> None:
            nonlocal logged_at
            bar.update(task, completed=done, total=total, description=summary, refresh=True)
            if bar.disable and time.monotonic() - logged_at > LOG_SECONDS:
                logged_at = time.monotonic()
                say(summary)

        yield show
