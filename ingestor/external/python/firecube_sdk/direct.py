"""Schemas and writes of a product for the DirectZarr template."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Any

import numpy as np

from .arrays import encode_attrs, type_name
from .model import Array, Json, Schema, Write, format_time


def encode_schema(schema: Schema) -> Json:
    arrays = [
        {
            "name": array.name,
            "dims": list(array.dims),
            "shape": [int(size) for size in array.shape],
            "chunks": None if array.chunks is None else [int(size) for size in array.chunks],
            "type": type_name(array.dtype),
            "attrs": encode_attrs(array.attrs),
            "static": array.static,
        }
        for array in schema.arrays
    ]
    encoded: Json = {"time_dim": schema.time_dim, "arrays": arrays, "attrs": encode_attrs(schema.attrs)}
    if schema.start is not None:
        encoded["start"] = format_time(schema.start)
    if schema.end is not None:
        encoded["end"] = format_time(schema.end)
    if schema.step is not None:
        encoded["step"] = schema.step // timedelta(microseconds=1) * 1000
    return encoded


def checked_writes(schema: Schema, writes: Iterable[Write]) -> list[Write]:
    """Return the writes with NumPy values of their arrays' types, or say which does not fit."""
    arrays = {array.name: array for array in schema.arrays}
    checked = []
    if isinstance(writes, list):
        writes = _one_by_one(deque(writes))
    for write in writes:
        if write.array not in arrays:
            raise ValueError(f"the schema has no array {write.array!r}, only {', '.join(arrays)}")
        array = arrays[write.array]
        values = _convert(write.values, array)
        start, whole = write.start, tuple(array.shape)
        if start is None and values.shape != whole:
            raise ValueError(f"{array.name}: the values have shape {values.shape}, but the schema says {whole}")
        if start is not None and not _fits(start, values.shape, whole):
            raise ValueError(f"{array.name}: values of shape {values.shape} at {tuple(start)} do not fit in {whole}")
        checked.append(Write(write.array, values, None if start is None else tuple(start)))
    return checked


def _one_by_one(writes: deque[Write]) -> Iterator[Write]:
    """Let go of each write once it is copied, so that an item's values are not in memory twice."""
    while writes:
        yield writes.popleft()


def _fits(start: Sequence[int], shape: Sequence[int], whole: Sequence[int]) -> bool:
    if not len(start) == len(shape) == len(whole):
        return False
    return all(0 <= at <= size - length for at, length, size in zip(start, shape, whole, strict=True))


def _convert(given: Any, array: Array) -> Any:
    dtype = np.dtype(array.dtype)
    if np.ma.is_masked(given):
        fill = array.attrs.get("_FillValue", np.nan if dtype.kind == "f" else None)
        if fill is None:
            raise ValueError(f"{array.name}: masked values need a _FillValue in the array's attrs")
        values = _cast(given.filled(0), array, copy=False)
        values[given.mask] = fill
        return values
    values = np.asarray(given)
    # The values are sent later, and by then the plugin may have filled the same array again.
    return _cast(values, array, copy=values.flags.writeable)


def _cast(values: Any, array: Array, copy: bool) -> Any:
    dtype = np.dtype(array.dtype)
    with np.errstate(invalid="ignore"):
        converted = values.astype(dtype, copy=copy)
    if dtype.kind in "biu" and values.dtype != dtype and not np.array_equal(converted, values):
        raise ValueError(f"{array.name}: the {values.dtype} values do not fit the schema's {dtype}")
    return converted
