"""NumPy values and attributes as the protocol carries them."""

import base64
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from .model import Json

# The attributes by which stored values are decoded.
PACKING = ("_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned")


def type_name(dtype: Any) -> str:
    kind = np.dtype(dtype)
    if kind.kind in "biufc" and kind.itemsize <= (16 if kind.kind == "c" else 8):
        return str(kind.name)
    if kind.kind in "OSUT":
        return "string"
    raise TypeError(f"values of type {kind} cannot be stored")


def raw(values: Any, dtype: Any) -> memoryview:
    """Little-endian bytes in C order, with no copy where the values are that already."""
    return np.ascontiguousarray(values, np.dtype(dtype).newbyteorder("<")).reshape(-1).view("u1").data


def slices(region: Json) -> tuple[slice, ...]:
    start, shape = region.get("start") or (), region.get("shape") or ()
    return tuple(slice(at, at + size) for at, size in zip(start, shape, strict=True))


def text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, str):
        return str(value)
    if value is None or value != value:  # how xarray holds a missing string
        return ""
    raise TypeError(f"an array of objects must hold strings, not {type(value).__name__}")


def encode_attrs(attrs: Mapping[Any, Any]) -> Json:
    encoded = {}
    for name, value in attrs.items():
        try:
            encoded[str(name)] = _encode_attr(value)
        except (TypeError, ValueError) as error:
            raise TypeError(f"attribute {name}: {error}") from None
    return encoded


def _encode_attr(value: Any) -> Json:
    is_list = isinstance(value, list | tuple) and len(value) > 0
    elements = value if is_list else [value]
    if isinstance(value, np.ndarray) or all(isinstance(element, int | float | np.number) for element in elements):
        numbers = np.asarray(value)
        if numbers.dtype.kind in "iuf" and numbers.ndim <= 1:
            dtype = np.dtype("f4") if numbers.dtype == "f2" else numbers.dtype
            encoded = base64.b64encode(raw(numbers, dtype)).decode()
            return {"type": type_name(dtype), "bytes": encoded, "list": numbers.ndim == 1}
    return {"value": json.loads(json.dumps(value, default=_plain, allow_nan=False))}


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, np.datetime64):
        return str(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise TypeError(f"a {type(value).__name__} cannot be stored; make it text or numbers")


def decode_attrs(attrs: Json) -> Json:
    return {name: _decode_attr(attr) for name, attr in attrs.items()}


def _decode_attr(attr: Json) -> Any:
    if "type" not in attr:
        return attr.get("value")
    numbers = np.frombuffer(base64.b64decode(attr.get("bytes", "")), np.dtype(attr["type"]).newbyteorder("<"))
    return numbers if attr.get("list") else numbers[0]
