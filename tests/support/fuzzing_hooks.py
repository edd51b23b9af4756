"""Teaches Schemathesis to send MessagePack."""

import msgspec
import schemathesis


def _with_bytes(value):
    if isinstance(value, dict):
        return {name: _with_bytes(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_bytes(item) for item in value]
    return getattr(value, "data", value)  # it wraps bytes in a kind of string


@schemathesis.serializer("application/msgpack")
def to_msgpack(context, value):
    try:
        return msgspec.msgpack.encode(_with_bytes(value))
    except (OverflowError, UnicodeEncodeError):  # MessagePack cannot say it
        return b"\xc1"
