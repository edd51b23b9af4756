"""Secrets that are made once and kept in files which only their owner can read."""

import secrets
from pathlib import Path
from tempfile import NamedTemporaryFile

from goexplore.tokens import read_token


def kept_secret(file: Path | None) -> str:
    """The secret in `file`, which is made if it is missing. Without a file, a new one."""
    if file and file.exists():
        return read_token(file)
    secret = secrets.token_hex(24)
    if file:
        write_private(file, secret)
    return secret


def write_private(file: Path, line: str) -> None:
    with NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:  # made with mode 0600
        draft.write(f"{line}\n")
    Path(draft.name).replace(file)
