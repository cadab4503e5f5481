"""64-bit hashes of rows, computed column-wise. Arrow itself offers none."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fleet_pipeline.tabular.buffers import layout, present

Hashes = NDArray[np.uint64]

_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_EMPTY = np.iinfo(np.int64).min


def fingerprints(columns: Iterable[pa.Array], start: Hashes) -> Hashes:
    """Go on from each row's hash so far. Equal rows have equal hashes, and others almost never do."""
    hashes = start
    for column in columns:
        if column.type == pa.string():
            hashes = _with_text(hashes, column)
        else:
            hashes = _mixed(hashes ^ _as_words(column))
    return hashes


def repeated(blocks: Sequence[Hashes]) -> Hashes:
    """The hashes that occur more than once, in order."""
    hashes = np.concatenate([np.empty(0, np.uint64), *blocks])
    hashes.sort()
    return np.extract(hashes[1:] == hashes[:-1], hashes[1:])


def places(ordered: Hashes, wanted: Hashes) -> NDArray[np.intp]:
    """For each wanted hash, where it is in `ordered` if it is there, and otherwise any place."""
    # Searching in order keeps the path in the processor's cache.
    order = np.argsort(wanted)
    found = np.empty(len(wanted), np.intp)
    found[order] = np.searchsorted(ordered[:-1], wanted[order])
    return found


def _with_text(hashes: Hashes, text: pa.Array) -> Hashes:
    offsets, data = layout(text)
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    # The eight bytes that start at each position, without a copy.
    words: Hashes = np.ndarray((len(data) + 1,), "<u8", padded, strides=(1,))
    starts, left = offsets[:-1].astype(np.intp), np.diff(offsets).astype(np.intp)
    if text.null_count:
        # Arrow lets an empty cell keep the bytes that it once had.
        left *= present(text)
    hashes = _mixed(hashes ^ (words[starts] & _LOW_BYTES.take(left, mode="clip"))) + left.view(np.uint64)
    rows = np.flatnonzero(left > 8)
    starts, left = starts[rows], left[rows]
    while len(rows):
        starts, left = starts + 8, left - 8
        hashes[rows] = _mixed(hashes[rows] ^ (words[starts] & _LOW_BYTES.take(left, mode="clip")))
        if left.min() <= 8:
            longer = np.flatnonzero(left > 8)
            rows, starts, left = rows[longer], starts[longer], left[longer]
    return hashes


def _as_words(column: pa.Array) -> Hashes:
    if column.type == pa.bool_():
        column = column.cast(pa.int8())
    # A decimal of 18 digits fits the first half of its sixteen bytes.
    width = column.type.byte_width
    stored = np.ndarray(len(column), f"<i{min(width, 8)}", column.buffers()[1], column.offset * width, width)
    numbers = stored.astype(np.int64, copy=False)
    return (np.where(present(column), numbers, _EMPTY) if column.null_count else numbers).view(np.uint64)


def _mixed(words: Hashes) -> Hashes:
    """In place, by the finalizer of SplitMix64: each bit of a word changes every bit of its result."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    words ^= words >> np.uint64(31)
    return words
