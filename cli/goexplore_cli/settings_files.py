"""Settings from a TOML file, then `--set`, then the named options."""

import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from goexplore.errors import InvalidInputError
from goexplore.settings import overlay


def gather_settings(file: Path | None, assignments: Sequence[str] | None, **options: Any) -> dict[str, Any]:
    """Options that are None were not given."""
    values = {} if file is None else _read(file)
    for assignment in assignments or ():
        values = overlay(values, _assigned(assignment))
    return overlay(values, {name: value for name, value in options.items() if value is not None})


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text("utf-8-sig").replace("\N{NO-BREAK SPACE}", " "))
    except ValueError as error:
        raise InvalidInputError(f"{file} is not valid UTF-8 TOML: {error}.") from None


def _assigned(assignment: str) -> Mapping[str, Any]:
    path, equals, text = assignment.partition("=")
    if not equals:
        raise InvalidInputError(f"--set takes NAME=VALUE, such as rollout.steps=50, not {assignment!r}.")
    value: Any = {"True": True, "False": False}.get(text.strip(), text.strip())
    with suppress(tomllib.TOMLDecodeError):  # anything else is a bare word
        value = tomllib.loads(f"value = {text}")["value"]
    for name in reversed(path.split(".")):
        value = {name.strip(): value}
    assert isinstance(value, dict)
    return value
