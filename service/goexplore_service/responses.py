"""Responses that are files."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain, islice
from typing import Any

from fastapi import Response
from fastapi.responses import StreamingResponse

PNG = "image/png"
CSV = "text/csv"
_ROWS_AT_ONCE = 2000
_FORMULA_STARTS = ("=", "+", "-", "@")


def file_schema(*media_types: str) -> dict[str, Any]:
    """Arguments for a route that answers with a file."""
    return {"response_class": Response, "responses": {200: {"content": {kind: {} for kind in media_types}}}}


def csv_response(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Response:
    disposition = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(_csv_pieces(chain([header], rows)), media_type=CSV, headers=disposition)


def _csv_pieces(rows: Iterator[Sequence[object]]) -> Iterator[str]:
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        csv.writer(text := StringIO()).writerows(map(_inert, row) for row in batch)
        yield text.getvalue()


def _inert(value: object) -> object:
    """A spreadsheet would run text such as =1+1, but not after an apostrophe."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS) else value
