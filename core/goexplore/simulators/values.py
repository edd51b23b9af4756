"""Plain Python and NumPy values as bytes, exactly and without pickle."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from goexplore.errors import InvalidInputError

_AS_THEY_ARE = (type(None), bool, float, str, bytes)
_COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


def pack_values(value: Any) -> bytes:
    """Equal values give equal bytes. Types survive, since a float32 and a float step differently."""
    return msgspec.msgpack.encode(_tag(value))


def unpack_values(data: bytes) -> Any:
    try:
        return _untag(msgspec.msgpack.decode(data))
    except (ValueError, TypeError, LookupError, RecursionError):
        raise InvalidInputError("A snapshot is damaged or belongs to another environment.") from None


def _tag(value: Any) -> Any:
    if type(value) in _AS_THEY_ARE:
        return value
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        shape = value.shape if isinstance(value, np.ndarray) else None
        return "array", value.dtype.str, shape, value.tobytes()
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**63 else ("integer", hex(value))
    if isinstance(value, list | tuple):
        return "list" if isinstance(value, list) else "tuple", [_tag(item) for item in value]
    if isinstance(value, set | frozenset):
        return type(value).__name__, [_tag(item) for item in sorted(value, key=pack_values)]
    if isinstance(value, Mapping):
        return "dict", [(_tag(name), _tag(item)) for name, item in value.items()]
    raise InvalidInputError(
        f"A value of type {type(value).__name__} cannot be saved: "
        "use numbers, text, bytes, arrays, lists, tuples, sets and dicts."
    )


def _untag(value: Any) -> Any:
    match value:
        case ["array", dtype, shape, data]:
            array = np.frombuffer(data, dtype)
            return array[0] if shape is None else array.reshape(shape).copy()
        case ["integer", digits]:
            return int(digits, 16)
        case ["dict", items]:
            return {_untag(name): _untag(item) for name, item in items}
        case [kind, items]:
            return _COLLECTIONS[kind](_untag(item) for item in items)
    return value
