"""64-bit hashes of Arrow values, computed column-wise. Arrow itself offers none."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def fingerprints(texts: pa.Array) -> Hashes:
    """Equal texts have equal hashes, and others almost never do."""
    _, offsets_buffer, data = texts.buffers()
    offsets = np.frombuffer(offsets_buffer, np.int32)[texts.offset : texts.offset + len(texts) + 1]
    padded = (data.to_pybytes() if data else b"") + bytes(8)
    # The eight bytes that start at each position, without a copy.
    words = np.ndarray((len(padded) - 7,), np.uint64, padded, strides=(1,))
    starts, lengths = offsets[:-1], np.diff(offsets)
    hashes = lengths.astype(np.uint64) * _ODD
    for done in range(0, int(lengths.max(initial=0)), 8):
        left = np.flatnonzero(lengths > done)
        word = words[starts[left] + done] & _LOW_BYTES[np.minimum(lengths[left] - done, 8)]
        mixed = (hashes[left] ^ word) * _ODD
        hashes[left] = mixed ^ (mixed >> np.uint64(29))
    return hashes


def may_repeat(blocks: Sequence[Hashes]) -> bool:
    hashes = np.concatenate([np.empty(0, np.uint64), *blocks])
    hashes.sort()
    return bool((hashes[1:] == hashes[:-1]).any())
