"""The secret that opens a service. No message here ever repeats one."""

import os
import re
from pathlib import Path

from goexplore.errors import InvalidInputError

MAX_TOKEN_LENGTH = 1000


def clean_token(text: str | None) -> str | None:
    token = (text or "").strip()
    if not re.fullmatch(f"[ -~]{{0,{MAX_TOKEN_LENGTH}}}", token):  # it travels in a header
        raise InvalidInputError(f"A token is one line of at most {MAX_TOKEN_LENGTH} ASCII characters.")
    return token or None


def read_token(file: Path) -> str:
    if token := clean_token(file.read_text("utf-8-sig", errors="replace")):
        return token
    raise InvalidInputError(f"The token file {file} is empty.")


def token_from_environment() -> str | None:
    """$GOEXPLORE_TOKEN, or else the contents of $GOEXPLORE_TOKEN_FILE."""
    token, file = clean_token(os.environ.get("GOEXPLORE_TOKEN")), os.environ.get("GOEXPLORE_TOKEN_FILE")
    return read_token(Path(file).expanduser()) if file and not token else token
