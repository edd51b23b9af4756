"""A dump: a run's rows, parents first, each as its length (uint32) and a MessagePack array.

The rows are described by the schema itself, so a new table of runs or jobs is copied without a change here.
"""

import struct
from collections.abc import Iterator
from functools import cache, reduce
from operator import or_
from typing import IO, Annotated, Any

import msgspec
from msgspec import Meta, Struct
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, LargeBinary, Table, Text

from goexplore.errors import ConflictError, InvalidInputError, TooLargeError
from goexplore.protocol import Finite, Signed
from goexplore_service.storage import job_tables, tables

MAX_ROW_BYTES = 2**30
_LENGTH = struct.Struct("<I")
_VALUES: dict[type, Any] = {
    Integer: Signed,
    BigInteger: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)],
    Double: Finite,
    Boolean: bool,
    Text: Annotated[str, Meta(pattern=r"^[^\x00]*\Z")],
    LargeBinary: bytes,
    JSON: dict[str, Any],
}

Row = dict[str, Any]


class Header(Struct, array_like=True, tag="goexplore dump"):
    schema: str


class End(Struct, array_like=True, tag="end"):
    """Tells a whole dump from one that was cut short between two rows."""


@cache
def tables_of(owner: Table) -> dict[Table, Column[int]]:
    """The tables whose rows belong to one row of `owner`, each with its column that says to which."""
    return {
        table: key.parent
        for table in tables.metadata.tables.values()
        for key in table.foreign_keys
        if key.references(owner) and table is not owner
    }


def copied_tables() -> list[Table]:
    return [tables.runs, *tables_of(tables.runs), job_tables.jobs, *tables_of(job_tables.jobs)]


def pack(message: object) -> bytes:
    data = msgspec.msgpack.encode(message)
    return _LENGTH.pack(len(data)) + data


def unpack_rows(dump: IO[bytes], schema: str) -> Iterator[tuple[Table, Row]]:
    header = _read(dump, msgspec.msgpack.Decoder(Header))
    if header.schema != schema:
        raise ConflictError("The two services are different releases of goexplore; upgrade the older one.")
    row_types = _row_types()
    decoder = msgspec.msgpack.Decoder(reduce(or_, [End, *row_types]))
    while not isinstance(row := _read(dump, decoder), End):
        yield row_types[type(row)], msgspec.structs.asdict(row)


def _read(dump: IO[bytes], decoder: msgspec.msgpack.Decoder[Any]) -> Any:
    try:
        (size,) = _LENGTH.unpack(dump.read(_LENGTH.size))
        if size > MAX_ROW_BYTES:
            raise TooLargeError(f"A row of a dump may be at most {MAX_ROW_BYTES // 2**20} MiB.")
        return decoder.decode(dump.read(size))
    except (struct.error, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidInputError(f"The dump is cut short or malformed: {error}.") from None


@cache
def _row_types() -> dict[Any, Table]:
    def field(column: Column[Any]) -> tuple[str, Any]:
        values = _VALUES[type(column.type)]
        return str(column.name), values | None if column.nullable else values

    return {
        msgspec.defstruct(table.name, map(field, table.c), array_like=True, tag=str(table.name)): table
        for table in copied_tables()
    }
