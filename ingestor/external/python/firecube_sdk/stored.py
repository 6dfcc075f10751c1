"""Turn xarray's decoded variables into stored values and the CF attributes that decode them."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from xarray.conventions import decode_cf_variable, encode_cf_variable

PACKING = ("_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned")
# With decode_coords="all", xarray moves these from attrs to encoding.
REFERENCES = ("grid_mapping", "bounds", "climatology", "cell_measures", "formula_terms", "geometry")
NAT = np.iinfo("i8").min


@dataclass
class Stored:
    variable: xr.Variable
    # The backend's array, if the values are all of it, untouched.
    backend: Any = None


def stored_form(name: str, variable: xr.Variable) -> Stored:
    if variable.dtype.kind in "mM" or _holds_cftime(variable):
        stored = Stored(_encode_times(name, variable))
    else:
        stored = _still_packed(name, variable) or _packed_again(name, variable) or Stored(_as_decoded(variable))
    references = {key: variable.encoding[key] for key in REFERENCES if key in variable.encoding}
    stored.variable.attrs = references | stored.variable.attrs
    return stored


def _as_decoded(variable: xr.Variable) -> xr.Variable:
    plain = variable.to_base_variable().copy(deep=False)
    if not isinstance(plain.dtype, np.dtype):  # one of pandas' own types
        plain = xr.Variable(plain.dims, np.asarray(plain.values), plain.attrs)
    was_masked = "_FillValue" in variable.encoding or "missing_value" in variable.encoding
    if plain.dtype.kind == "f" and was_masked and not any(key in plain.attrs for key in PACKING):
        plain.attrs = plain.attrs | {"_FillValue": plain.dtype.type("nan")}
    return plain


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

    This looks inside xarray's lazy arrays. Whatever it does not recognise is sent decoded, which is slower and as right.
    """
    try:
        steps, source = _decoding_steps(variable._data)
        if variable.dtype.kind not in "iuf" or not type(source).__name__.startswith("Lazily"):
            return None
        packing = {key: variable.encoding[key] for key in PACKING if variable.encoding.get(key) is not None}
        if any(key in variable.attrs for key in PACKING) and (steps or packing):
            return None
        again = decode_cf_variable(name, xr.Variable(variable.dims, source, packing), decode_times=False, decode_timedelta=False)
        if _decoding_steps(again._data)[0] != steps or again.dtype != variable.dtype:
            return None
        whole = type(source).__name__ == "LazilyIndexedArray" and all(
            isinstance(part, slice) and range(size)[part] == range(size)
            for part, size in zip(source.key.tuple, source.array.shape, strict=True)
        )
        return Stored(xr.Variable(variable.dims, source, variable.attrs | packing), source.array if whole else None)
    except (AttributeError, TypeError):
        return None


def _packed_again(name: str, variable: xr.Variable) -> Stored | None:
    """Pack a loaded variable as its source did, if not one value changes by it."""
    dtype = np.dtype(variable.encoding.get("dtype", "f8"))
    if variable.dtype.kind != "f" or dtype.kind not in "iu" or not variable._in_memory or any(k in variable.attrs for k in PACKING):
        return None
    packing = {key: variable.encoding[key] for key in PACKING if variable.encoding.get(key) is not None}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of values that do not fit, which the comparison finds
            packed = encode_cf_variable(xr.Variable(variable.dims, variable.values, encoding=packing | {"dtype": dtype}), name=name)
    except (ValueError, TypeError, OverflowError):
        return None
    if not packing or not decode_cf_variable(name, packed).equals(variable):
        return None
    return Stored(xr.Variable(variable.dims, packed.values, variable.attrs | packed.attrs))


def _holds_cftime(variable: xr.Variable) -> bool:
    return variable.dtype == object and variable.size > 0 and hasattr(variable[(0,) * variable.ndim].values.item(), "calendar")


def _encode_times(name: str, variable: xr.Variable) -> xr.Variable:
    values = np.asarray(variable.values)
    attrs = {key: value for key, value in variable.attrs.items() if key not in ("units", "calendar", *PACKING)}
    if isinstance(variable.dtype, pd.DatetimeTZDtype):
        values = pd.to_datetime(values.ravel(), utc=True).tz_convert(None).to_numpy().reshape(values.shape)
    times = xr.Variable(variable.dims, values, attrs)
    encoded = _in_source_units(name, times, variable.encoding)
    return _as_integers(name, times) if encoded is None else encoded


def _in_source_units(name: str, times: xr.Variable, encoding: dict[Any, Any]) -> xr.Variable | None:
    """Float times that miss the hour by nanoseconds go back as floats, which firecube knows how far to round."""
    if "units" not in encoding or np.dtype(encoding.get("dtype", "i8")).kind != "f":
        return None
    times.encoding = {key: encoding[key] for key in ("units", "calendar", "dtype") if key in encoding}
    encoded: xr.Variable = encode_cf_variable(times, name=name)
    times.encoding = {}
    coder = xr.coders.CFDatetimeCoder(use_cftime=times.dtype == object or None)
    again = decode_cf_variable(name, encoded, decode_times=coder, decode_timedelta=times.dtype.kind == "m")
    if not times.isnull().any():
        encoded.attrs.pop("_FillValue", None)
    return encoded if again.dtype.kind == times.dtype.kind and again.equals(times) else None


def _as_integers(name: str, times: xr.Variable) -> xr.Variable:
    values = times.values
    if values.dtype == object:
        times.encoding = {"units": "microseconds since 1970-01-01", "dtype": np.dtype("i8")}
        encoded: xr.Variable = encode_cf_variable(times, name=name)
        return encoded
    # The unit follows the type and not the values, so that it is the same for every item.
    words = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
    unit = np.datetime_data(values.dtype)[0]
    attrs = times.attrs | {"units": words[unit], "dtype": str(values.dtype)}
    if values.dtype.kind == "M":
        attrs = times.attrs | {"units": f"{words[unit]} since 1970-01-01", "calendar": _calendar(values)}
    if np.isnat(values).any():
        attrs["_FillValue"] = np.int64(NAT)
    return xr.Variable(times.dims, values.view("i8"), attrs)


def _calendar(times: Any) -> str:
    """NumPy's calendar differs from CF's standard one only before the Gregorian reform."""
    early = (times.astype("datetime64[D]") < np.datetime64("1582-10-15")).any()
    return "proleptic_gregorian" if early else "standard"
