import random

import pytest
import zstandard

from goexplore.compression import MAX_UNPACKED_BYTES, Compressor
from goexplore.errors import InvalidInputError

ROOT = random.Random(0).randbytes(4000)
STATE = ROOT[:2000] + b"changed" + ROOT[2007:]


def test_data_like_the_root_packs_small_and_comes_back():
    compressor = Compressor(ROOT, "snapshot")
    assert len(compressor.pack(STATE)) < 100
    assert compressor.unpack(compressor.pack(STATE)) == STATE


def test_no_flipped_bit_gives_wrong_bytes():
    compressor = Compressor(ROOT, "snapshot")
    packed = compressor.pack(STATE)
    for bit in range(8 * len(packed)):
        damaged = bytearray(packed)
        damaged[bit // 8] ^= 1 << bit % 8
        try:
            assert compressor.unpack(bytes(damaged)) == STATE
        except InvalidInputError:
            continue


def test_another_runs_data_bombs_and_unchecked_data_are_refused():
    compressor = Compressor(ROOT, "snapshot")
    for packed in (
        Compressor(ROOT[::-1], "snapshot").pack(STATE[::-1]),
        compressor.pack(bytes(MAX_UNPACKED_BYTES + 1)),
        zstandard.compress(STATE),
        compressor.pack(STATE) + b"more",
        b"",
    ):
        with pytest.raises(InvalidInputError, match="snapshot"):
            compressor.unpack(packed)
