"""Turn xarray's decoded variables into stored values and the CF attributes that decode them."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from xarray.conventions import decode_cf_variable, encode_cf_variable

from .arrays import PACKING
from .times import encode_times, holds_times

# With decode_coords="all", xarray moves these from attrs to encoding.
REFERENCES = ("grid_mapping", "bounds", "climatology", "cell_measures", "formula_terms", "geometry")
FILLS = ("_FillValue", "missing_value")
# Each attribute of a valid range, and what a negative scale makes of it.
REVERSED_BOUNDS = {"valid_range": "valid_range", "valid_min": "valid_max", "valid_max": "valid_min"}


@dataclass
class Stored:
    variable: xr.Variable
    # The backend's array, if the values are all of it, untouched.
    backend: Any = None


def stored_form(name: str, variable: xr.Variable) -> Stored:
    if holds_times(variable):
        stored = Stored(encode_times(name, variable))
    else:
        stored = _still_packed(name, variable) or _packed_again(name, variable) or Stored(_as_decoded(variable))
    references = {key: variable.encoding[key] for key in REFERENCES if key in variable.encoding}
    stored.variable.attrs = references | stored.variable.attrs
    return stored


def _packing(variable: xr.Variable) -> dict[str, Any]:
    """What xarray has decoded a variable by."""
    return {key: variable.encoding[key] for key in PACKING if variable.encoding.get(key) is not None}


def _is_undecoded(variable: xr.Variable) -> bool:
    return any(key in variable.attrs for key in PACKING)


def _as_decoded(variable: xr.Variable) -> xr.Variable:
    plain = variable.to_base_variable().copy(deep=False)
    if not isinstance(plain.dtype, np.dtype):  # one of pandas' own types
        plain = xr.Variable(plain.dims, np.asarray(plain.values), plain.attrs)
    if plain.dtype.kind != "f" or _is_undecoded(plain):
        return plain
    plain.attrs = {key: value for key, value in plain.attrs.items() if key not in REVERSED_BOUNDS}
    plain.attrs |= _decoded_range(variable)
    if any(key in variable.encoding for key in FILLS):
        plain.attrs["_FillValue"] = plain.dtype.type("nan")
    return plain


def _decoded_range(variable: xr.Variable) -> dict[str, Any]:
    """xarray leaves a valid range in packed units, in which it would mask the decoded values."""
    decoded = {}
    for key in REVERSED_BOUNDS:
        if key not in variable.attrs:
            continue
        bound = variable.attrs[key]
        if not _is_in_stored_units(bound, variable.encoding):
            decoded[key] = bound
        elif "dtype" in variable.encoding:  # computing drops the encoding, and the bound's meaning with it
            decoded |= _unpacked_bound(key, bound, variable)
    return decoded


def _is_in_stored_units(bound: Any, encoding: Mapping[Any, Any]) -> bool:
    kind = np.asarray(bound).dtype.kind
    if np.dtype(encoding.get("dtype", "i8")).kind == "f":
        return kind in "iuf"
    # On packed integers, a range of floats is in unpacked units already. So are Python's own
    # integers, which the plugin has written, unless they are from the JSON of a Zarr store.
    is_from_file = isinstance(bound, np.ndarray | np.generic) or "filters" in encoding
    return kind in "iu" and is_from_file


def _unpacked_bound(key: str, bound: Any, variable: xr.Variable) -> dict[str, Any]:
    """Decode a bound in the type of the stored values, so that it is rounded as a value that equals it."""
    scaling = {name: value for name, value in _packing(variable).items() if name not in FILLS}
    if not scaling:
        return {key: bound}
    dtype, numbers = np.dtype(variable.encoding["dtype"]), np.ravel(bound)
    if dtype.kind in "iu" and "_Unsigned" not in scaling:
        numbers = np.clip(numbers.astype("f8"), np.iinfo(dtype).min, np.iinfo(dtype).max)
    packed = xr.Variable("bound", numbers.astype(dtype), scaling)
    unpacked = decode_cf_variable(key, packed).values.astype(variable.dtype)
    if scaling.get("scale_factor", 1) < 0:
        key, unpacked = REVERSED_BOUNDS[key], unpacked[::-1]
    return {key: unpacked.reshape(np.shape(bound))}


def _decoding_steps(array: Any) -> tuple[list[str], Any]:
    """Split one of xarray's lazy arrays into the steps that decode it and the array that they start from."""
    steps = []
    while True:
        match type(array).__name__:
            case "_ElementwiseFunctionArray":
                steps.append(repr(array.func))
            case "MemoryCachedArray" | "CopyOnWriteArray" | "NativeEndiannessArray":
                pass  # once loaded or assigned to, they hold a NumPy array instead
            case _:
                return steps, array
        array = array.array


def _still_packed(name: str, variable: xr.Variable) -> Stored | None:
    """Undo the decoding of a variable that has not been loaded, if decoding it again is sure to give the same.

    This looks inside xarray's lazy arrays. What it does not recognise is sent decoded, which is only slower.
    """
    try:
        steps, source = _decoding_steps(variable._data)
        if variable.dtype.kind not in "iuf" or not type(source).__name__.startswith("Lazily"):
            return None
        packing = _packing(variable)
        if _is_undecoded(variable) and (steps or packing):
            return None
        packed = xr.Variable(variable.dims, source, packing)
        again = decode_cf_variable(name, packed, decode_times=False, decode_timedelta=False)
        if _decoding_steps(again._data)[0] != steps or again.dtype != variable.dtype:
            return None
        backend = source.array if _is_whole(source) else None
        return Stored(xr.Variable(variable.dims, source, variable.attrs | packing), backend)
    except (AttributeError, TypeError):
        return None


def _is_whole(lazy: Any) -> bool:
    """Whether a lazy array selects all of its backend's, in order."""
    return type(lazy).__name__ == "LazilyIndexedArray" and all(
        isinstance(part, slice) and range(size)[part] == range(size)
        for part, size in zip(lazy.key.tuple, lazy.array.shape, strict=True)
    )


def _packed_again(name: str, variable: xr.Variable) -> Stored | None:
    """Pack a loaded variable as its source did, if not one value changes by it."""
    dtype = np.dtype(variable.encoding.get("dtype", "f8"))
    packing = _packing(variable)
    was_packed = packing and variable.dtype.kind == "f" and dtype.kind in "iu"
    if not was_packed or not variable._in_memory or _is_undecoded(variable):
        return None
    unpacked = xr.Variable(variable.dims, variable.values, encoding=packing | {"dtype": dtype})
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of values that do not fit, which the comparison finds
            packed = encode_cf_variable(unpacked, name=name)
    except (ValueError, TypeError, OverflowError):
        return None
    if not decode_cf_variable(name, packed).equals(variable):
        return None
    return Stored(xr.Variable(variable.dims, packed.values, variable.attrs | packed.attrs))
