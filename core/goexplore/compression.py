"""Snapshots and frames, compressed against the run's root."""

import threading

import zstandard

from goexplore.errors import InvalidInputError

MAX_UNPACKED_BYTES = 4 * 2**20


class Compressor:
    """zstd with `root` as its dictionary, which shrinks an Atari snapshot about thirty-fold."""

    def __init__(self, root: bytes, kind: str) -> None:
        dictionary = zstandard.ZstdCompressionDict(root, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
        # Without the checksum, another run's data would silently unpack to wrong bytes.
        self._compressor = zstandard.ZstdCompressor(level=3, dict_data=dictionary, write_checksum=True)
        self._decompressor = zstandard.ZstdDecompressor(dict_data=dictionary)
        self._lock = threading.Lock()  # zstd contexts are not thread-safe
        self._kind = kind

    def pack(self, data: bytes) -> bytes:
        with self._lock:
            return self._compressor.compress(data)

    def unpack(self, packed: bytes) -> bytes:
        try:
            header = zstandard.get_frame_parameters(packed)
            if not header.has_checksum or not 0 <= header.content_size <= MAX_UNPACKED_BYTES:
                raise InvalidInputError(
                    f"A {self._kind} needs a checksum and a size of at most {MAX_UNPACKED_BYTES} bytes."
                )
            with self._lock:
                return self._decompressor.decompress(packed, allow_extra_data=False)
        except zstandard.ZstdError:
            raise InvalidInputError(f"A {self._kind} is corrupt or belongs to another run.") from None
