"""The Typer applications that commands add themselves to, and the options that they share."""

from pathlib import Path
from typing import Annotated

import typer

from goexplore_service.config import DEFAULT_DATABASE

app = typer.Typer(
    help="Go-Explore that you can install, watch and trust. Start with: goexplore run montezuma_revenge",
    rich_markup_mode=None,  # Rich's help takes longer to draw than the rest of a start
    pretty_exceptions_enable=False,
    add_completion=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
worker_app = typer.Typer(
    help="Run one worker against a service.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(worker_app, name="worker")

RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run's name or id.")]
Url = Annotated[str | None, typer.Option("--url", metavar="URL", help="A running service.")]
Db = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="PATH_OR_URL",
        help=f"A SQLite file or a PostgreSQL URL.  [default: {DEFAULT_DATABASE}]",
    ),
]
Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="MODULE", help="A module or .py file to load; repeatable."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value on stdout and nothing else.")]
Host = Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs a token.")]
Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help="The port to listen on.  [default: a free one]")
]
Ray = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", help="Run the workers on this Ray cluster: HOST:PORT or auto."),
]
Budget = Annotated[
    str | None, typer.Option("--frames", help="The budget in all, such as 2M.  [default: none]")
]
Config = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Settings as TOML.")]
Seed = Annotated[int | None, typer.Option(help="[default: 0]")]
WorkerUrl = Annotated[str, typer.Option("--url", metavar="URL", envvar="GOEXPLORE_URL", help="The service.")]
WorkerName = Annotated[str | None, typer.Option("--name", help="Shown in the UI; unique among workers.")]
Supervised = Annotated[bool, typer.Option("--supervised", hidden=True)]
