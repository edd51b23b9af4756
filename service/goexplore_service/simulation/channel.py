"""Typed MessagePack messages over a pipe."""

import struct
from typing import IO, Any

import msgspec
from pydantic import BaseModel

_LENGTH = struct.Struct("<Q")


def _from_model(value: BaseModel) -> Any:
    return value.model_dump(mode="json")


def _to_model(model: type[BaseModel], value: Any) -> BaseModel:
    return model.model_validate(value)


def send(pipe: IO[bytes], message: object) -> None:
    data = msgspec.msgpack.encode(message, enc_hook=_from_model)
    pipe.write(_LENGTH.pack(len(data)) + data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    header = pipe.read(_LENGTH.size)
    if len(header) < _LENGTH.size:
        raise EOFError
    return msgspec.msgpack.decode(pipe.read(*_LENGTH.unpack(header)))


def convert(value: Any, annotation: Any) -> Any:
    return msgspec.convert(value, annotation, dec_hook=_to_model)
