"""Turn xarray's times and durations into numbers with CF units."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from xarray.conventions import decode_cf_variable, encode_cf_variable

from .arrays import PACKING

NAT = np.iinfo("i8").min


def holds_times(variable: xr.Variable) -> bool:
    if variable.dtype != object or variable.size == 0:
        return variable.dtype.kind in "mM"
    first = variable[(0,) * variable.ndim].values.item()
    return hasattr(first, "calendar")  # a date of cftime


def encode_times(name: str, variable: xr.Variable) -> xr.Variable:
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
