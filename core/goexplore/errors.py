"""Errors whose message is one plain sentence, ready to show to a user."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any


class GoExploreError(Exception):
    """Base of every expected failure. `status` is its HTTP status."""

    status = 500


class InvalidInputError(GoExploreError, ValueError):
    status = 422


class NotFoundError(GoExploreError):
    status = 404


class ConflictError(GoExploreError):
    status = 409


class AlreadyServedError(ConflictError):
    def __init__(self, database: str, url: str | None) -> None:
        super().__init__(f"{database} is already open in {f'the service at {url}' if url else 'a service'}.")
        self.url = url


class TooLargeError(GoExploreError):
    status = 413


class UnavailableError(GoExploreError):
    """The service or its database cannot answer now. The same request may succeed later."""

    status = 503


def missing_extra(needed_by: str, extra: str) -> InvalidInputError:
    return InvalidInputError(
        f"{needed_by} needs an extra: run pip install '.[{extra}]' in goexplore's folder."
    )


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """A sentence saying that `name` is unknown, with the nearest known one."""
    by_folded = {option.casefold(): option for option in known}
    for nearest in get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.2):
        return f"Unknown {kind} {name!r}; did you mean {by_folded[nearest]!r}?"
    return f"Unknown {kind} {name!r}."


def validation_message(errors: Iterable[Mapping[str, Any]]) -> str:
    """The first of pydantic's validation errors as a sentence."""
    error = next(iter(errors))
    field = ".".join(str(part) for part in error["loc"] if part not in ("body", "query", "path"))
    if error["type"] == "value_error":
        return str(error["msg"]).removeprefix("Value error, ")
    return f"Bad value for {field or 'the request'}: {error['msg']}."
