"""`goexplore init`: a deployment's secrets."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from goexplore_cli.app import app
from goexplore_service.config import DEFAULT_PORT


@app.command()
def init(
    token_file: Annotated[Path, typer.Option(metavar="FILE", help="For GOEXPLORE_TOKEN_FILE.")],
    password_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For PostgreSQL. FILE.pgpass is made for PGPASSFILE.")
    ] = None,
    address: Annotated[
        str, typer.Option(metavar="URL", help="Where browsers will reach the service.")
    ] = f"http://localhost:{DEFAULT_PORT}",
) -> None:
    """Make a deployment's token and database password, unless they exist, and print the sign-in link."""
    from goexplore_service.secret_files import kept_secret, write_private

    token = kept_secret(token_file)
    if password_file:
        password = kept_secret(password_file).replace("\\", "\\\\").replace(":", "\\:")
        write_private(Path(f"{password_file}.pgpass"), f"*:*:*:*:{password}")
    print(f"Sign in at {address.rstrip('/')}/#token={quote(token, safe='')}")
