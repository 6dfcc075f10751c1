"""Small series with the names, types and attributes of well-known products. Each function writes one file of its series."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

LAT, LON = np.array([10.0, 9.9, 9.8]), np.array([0.1, 0.2, 0.3, 0.4])
Writer = Callable[["File", int], None]
SERIES: dict[str, tuple[Writer, str]] = {}


class File:
    def __init__(self, nc: Any, seed: int) -> None:
        self.nc, self.rng = nc, np.random.default_rng(seed)

    def put(self, name: str, dims: str, kind: Any, values: Any, **attrs: Any) -> None:
        """Values are stored as given, and set the lengths of new dimensions."""
        values = np.asarray(values, dtype=object if kind is str else kind)
        for dim, length in zip(dims.split(), values.shape, strict=True):
            if dim not in self.nc.dimensions:
                self.nc.createDimension(dim, None if "time" in dim.lower() and not self.nc.dimensions else length)
        variable = self.nc.createVariable(name, kind, dims.split(), fill_value=attrs.pop("_FillValue", None), zlib=kind is not str)
        variable.set_auto_maskandscale(False)
        variable.setncatts(attrs)
        variable[...] = values

    def field(self, name: str, dims: str, kind: str, **attrs: Any) -> None:
        """Random values, of which the first is missing."""
        values = self.rng.uniform(1, 100, [len(self.nc.dimensions[dim]) for dim in dims.split()]).astype(kind)
        values.flat[0] = attrs.get("_FillValue", attrs.get("missing_value", 0))
        self.put(name, dims, kind, values, **attrs)

    def grid(self, lat: str = "lat", lon: str = "lon", kind: str = "f4", **attrs: Any) -> None:
        self.put(lat, lat, kind, LAT, **{"units": "degrees_north"} | attrs)
        self.put(lon, lon, kind, LON, units="degrees_east")

    def swath(self, lat: str, lon: str, dims: str) -> None:
        shape = (1,) * (len(dims.split()) - 2) + (3, 4)
        self.put(lat, dims, "f4", np.broadcast_to(LAT[:, None], shape), units="degree_north")
        self.put(lon, dims, "f4", np.broadcast_to(LON, shape), units="degree_east")


def series(file_format: str = "NETCDF4") -> Callable[[Writer], None]:
    return lambda writer: SERIES.update({writer.__name__: (writer, file_format)})


def write(name: str, folder: Path) -> list[Path]:
    writer, file_format = SERIES[name]
    paths = [folder / f"{name}_2020010{i + 1}.nc" for i in range(3)]
    for i, path in enumerate(paths):
        with netCDF4.Dataset(path, "w", format=file_format) as nc:  # type: ignore[call-overload]
            writer(File(nc, i), i)
    return paths


@series()
def era5_from_both_data_stores(f: File, i: int) -> None:
    if i == 0:
        f.put("time", "time", "i4", [1051896, 1051902], units="hours since 1900-01-01 00:00:00.0", calendar="gregorian")
        f.grid("latitude", "longitude")
        packing = dict(scale_factor=0.00123, add_offset=2.5, _FillValue=np.int16(-32767), missing_value=np.int16(-32767))
        f.field("u10", "time latitude longitude", "i2", units="m s**-1", **packing)
        return
    f.put(
        "valid_time",
        "valid_time",
        "i8",
        1577836800 + 86400 * i + np.array([0, 21600]),
        units="seconds since 1970-01-01",
        calendar="proleptic_gregorian",
    )
    f.put("number", "", "i8", 0, units="1", standard_name="realization")
    f.put("expver", "valid_time", str, ["0001", "0005" if i == 2 else "0001"])
    f.grid("latitude", "longitude", "f8", _FillValue=np.nan)
    grib = dict(GRIB_typeOfLevel="surface", GRIB_stepType="instant", coordinates="number expver")
    f.field("u10", "valid_time latitude longitude", "f4", units="m s**-1", _FillValue=np.nan, **grib)


@series("NETCDF4_CLASSIC")
def cmip6_on_model_levels(f: File, i: int) -> None:
    starts = 365.0 * i + np.array([0, 31])
    f.put("time", "time", "f8", starts + 14, units=f"days since {1850 + i // 2}-01-01", calendar="365_day", bounds="time_bnds", axis="T")
    f.put("time_bnds", "time bnds", "f8", np.c_[starts, starts + 28])
    f.grid(kind="f8", bounds="lat_bnds")
    f.put("lat_bnds", "lat bnds", "f8", np.c_[LAT + 0.05, LAT - 0.05])
    f.put("lev", "lev", "f8", [0.9, 0.5], positive="down", formula_terms="ap: ap b: b ps: ps", units="1")
    f.put("ap", "lev", "f8", [0, 100], units="Pa")
    f.put("b", "lev", "f8", [0.9, 0.4])
    f.put("height", "", "f8", 2, units="m", positive="up")
    missing = dict(_FillValue=np.float32(1e20), missing_value=1e20 if i else np.float32(1e20))
    f.field("ps", "time lat lon", "f4", units="Pa", coordinates="height", **missing)
    f.field(
        "cl", "time lev lat lon", "f4", units="%", cell_methods="area: time: mean" if i else "time: mean (interval: 30 minutes)", **missing
    )


@series("NETCDF3_64BIT_OFFSET")
def wrf(f: File, i: int) -> None:
    f.put("Times", "Time DateStrLen", "S1", [list(f"2020-01-0{i + 1}_00:00:00")])
    f.put("XTIME", "Time", "f4", [1440 * i], units="minutes since 2020-01-01 00:00:00")
    f.put("ITIMESTEP", "Time", "i4", [480 * i], units="")
    f.swath("XLAT", "XLONG", "Time south_north west_east")
    f.field("T2", "Time south_north west_east", "f4", units="K", coordinates="XLONG XLAT XTIME")


@series("NETCDF3_CLASSIC")
def roms(f: File, i: int) -> None:
    clock = dict(units="seconds since 1900-01-01 00:00:00", calendar="proleptic_gregorian")
    f.put("ocean_time", "ocean_time", "f8", 86400 * (43829 + i + np.array([0, 0.5])), **clock)
    f.put("dstart", "", "f8", 43829 + i, **clock | {"units": "days since 1900-01-01 00:00:00"})
    f.put("ntimes", "", "i4", 100 * i)
    f.put("spherical", "", "i4", 1, flag_values=np.array([0, 1], "i4"), flag_meanings="Cartesian spherical")
    f.put("s_rho", "s_rho", "f8", [-0.75, -0.25], valid_min=-1.0, valid_max=0.0, positive="up")
    f.swath("lat_rho", "lon_rho", "eta_rho xi_rho")
    f.field(
        "temp",
        "ocean_time s_rho eta_rho xi_rho",
        "f4",
        units="Celsius",
        _FillValue=np.float32(1e37),
        coordinates="lon_rho lat_rho s_rho ocean_time",
    )


@series()
def nemo(f: File, i: int) -> None:
    clock = dict(units="seconds since 1950-01-01 00:00:00", calendar="360_day", standard_name="time")
    for name in ("time_counter", "time_centered"):
        f.put(name, "time_counter", "f8", [86400 * (i + 0.5)], bounds=f"{name}_bounds", **clock)
        f.put(f"{name}_bounds", "time_counter axis_nbounds", "f8", [[86400 * i, 86400 * (i + 1)]])
    f.swath("nav_lat", "nav_lon", "y x")
    missing = dict(_FillValue=np.float32(1e20), missing_value=np.float32(1e20))
    f.field("tos", "time_counter y x", "f4", units="degC", coordinates="time_centered nav_lat nav_lon", **missing)


@series()
def oisst(f: File, i: int) -> None:
    f.put("time", "time", "f4", [15340 + i], units="days since 1978-01-01 12:00:00")
    f.put("zlev", "zlev", "f4", [0], units="meters" if i else "m", positive="down", actual_range="0, 0")
    f.grid()
    packing = dict(scale_factor=np.float32(0.01), add_offset=np.float32(0), _FillValue=np.int16(-999), valid_min=np.int16(-300))
    f.field("sst", "time zlev lat lon", "i2", units="Celsius" if i else "degrees C", **packing)


@series()
def chirps(f: File, i: int) -> None:
    f.put("time", "time", "f4", [14610 + 2 * i, 14611 + 2 * i], units="days since 1980-1-1 0:0:0", calendar="gregorian")
    f.grid("latitude", "longitude")
    f.field("precip", "time latitude longitude", "f4", units="mm/day", _FillValue=np.float32(-9999), missing_value=np.float32(-9999))


@series()
def gpm_imerg(f: File, i: int) -> None:
    clock = dict(units=f"seconds since {'1980-01-06' if i else '1970-01-01'} 00:00:00 UTC")
    f.put("time", "time", "i4", [1261872000 + 1800 * i], calendar="julian", bounds="time_bnds", **clock)
    f.put("time_bnds", "time nv", "i4", 1261872000 + 1800 * np.array([[i, i + 1]]), coordinates="time nv", **clock)
    f.put("nv", "nv", "i4", [0, 1])
    f.grid()
    f.field("precipitation", "time lon lat", "f4", units="mm/hr", _FillValue=np.float32(-9999.9), CodeMissingValue="-9999.9")


@series()
def merra2(f: File, i: int) -> None:
    unlimited = np.array([-1e15, 1e15], "f4")
    f.put("time", "time", "i4", [0, 60], units=f"minutes since 2020-01-0{i + 1} 00:30:00", begin_date=20200101 + i, valid_range=unlimited)
    f.grid(kind="f8", valid_range=unlimited)
    missing = dict(_FillValue=np.float32(1e15), missing_value=np.float32(1e15), scale_factor=np.float32(1), add_offset=np.float32(0))
    f.field("T2M", "time lat lon", "f4", units="K", valid_range=unlimited, **missing)


@series("NETCDF4_CLASSIC")
def ncep_reanalysis(f: File, i: int) -> None:
    units, start = ("hours since 1800-01-01 00:00:0.0", 1928472) if i else ("hours since 1-1-1 00:00:0.0", 17698224)
    f.put("time", "time", "f8", start + 24 * i + np.array([0, 6]), units=units, actual_range=[start + 24.0 * i, start + 24.0 * i + 6])
    f.grid(actual_range=np.array([10, 9.8], "f4"))
    packing = {} if i else dict(scale_factor=np.float32(0.01), add_offset=np.float32(477.65))
    missing = np.float32(-9.96921e36) if i else np.int16(32766)
    f.field("air", "time lat lon", "f4" if i else "i2", units="degK", missing_value=missing, actual_range=[180.0 + i, 320], **packing)


@series()
def ghrsst_level_3(f: File, i: int) -> None:
    f.put("time", "time", "i4", [1230681600 + 86400 * i], units="seconds since 1981-01-01 00:00:00")
    f.grid()
    f.put("crs", "", "i4", 0, grid_mapping_name="latitude_longitude", semi_major_axis=np.float32(6378137))
    dims = "time lat lon"
    f.field(
        "sst",
        dims,
        "i2",
        units="kelvin",
        scale_factor=np.float32(0.01),
        add_offset=np.float32(290 + i),
        _FillValue=np.int16(-32768),
        valid_max=np.int16(100 + i),
    )
    f.field("sst_dtime", dims, "i4", units="seconds", _FillValue=np.int32(-(2**31)), grid_mapping="crs")
    f.field("l2p_flags", dims, "i2", flag_masks=np.array([1, 2, 4][: 2 + i // 2], "i2"), flag_meanings="microwave land" + " ice" * (i // 2))
    f.field("wind_speed", dims, "i1", units="m s-1" if i else "m/s", _Unsigned="true", _FillValue=np.int8(-1), scale_factor=np.float32(0.2))


@series()
def altimeter_level_2(f: File, i: int) -> None:
    f.put(
        "time",
        "time",
        "f8",
        631152000 + 3000 * i + np.array([0.123456, 1.142113]),
        units="seconds since 2000-01-01 00:00:00.0",
        calendar="gregorian",
    )
    f.put("lat", "time", "i4", [i, 10**6], units="degrees_north", scale_factor=1e-6)
    f.put("shot_number", "time", "u8", [10**17 + 2 * i + 1, 10**17 + 2 * i + 2])
    f.field("ssha", "time", "i2", units="m", scale_factor=0.001, _FillValue=np.int16(32767), coordinates="lat")


@series()
def national_water_model(f: File, i: int) -> None:
    f.put("time", "time", "i4", [26297280 + 60 * i], units="minutes since 1970-01-01 00:00:00 UTC", valid_min=26297280 + i)
    f.put("reference_time", "reference_time", "i4", [26297100 + 60 * i], units="minutes since 1970-01-01 00:00:00 UTC")
    f.put("feature_id", "feature_id", "i4", [101, 179, 181])
    f.field("streamflow", "feature_id", "i4", units="m3 s-1", scale_factor=np.float32(0.01), _FillValue=np.int32(-999900))


@series()
def met_office_forecast(f: File, i: int) -> None:
    clock = dict(units="seconds since 1970-01-01 00:00:00", calendar="gregorian")
    f.put("time", "", "i8", 1577836800 + 3600 * i, standard_name="time", bounds="time_bnds", **clock)
    f.put("time_bnds", "bnds", "i8", 1577836800 + 3600 * np.array([i - 1, i]))
    f.put("forecast_reference_time", "", "i8", 1577836800 + 7200 * (i // 2), standard_name="forecast_reference_time", **clock)
    f.put("forecast_period", "", "i4", 3600 * (i % 2), standard_name="forecast_period", units="seconds", bounds="forecast_period_bnds")
    f.put("forecast_period_bnds", "bnds", "i4", 3600 * np.array([i % 2 - 1, i % 2]))
    f.grid()
    f.field("rainfall", "lat lon", "f4", units="m", coordinates="forecast_period forecast_reference_time time")


@series("NETCDF3_CLASSIC")
def monthly_climatology(f: File, i: int) -> None:
    f.put("time", "time", "f8", [15 + 30 * i], units="days since 1991-01-01", climatology="climatology_bounds")
    f.put("climatology_bounds", "time nv", "f8", [[30 * i, 10622 + 30 * i]], units="days since 1991-01-01")
    f.grid()
    methods = "time: mean within years time: mean over years"
    f.field("tas", "time lat lon", "f4", units="K", missing_value=np.float32(-99.9), cell_methods=methods)


@series("NETCDF3_64BIT_OFFSET")
def cesm_history(f: File, i: int) -> None:
    f.put("time", "time", "f8", [31.0 * (i + 1)], units="days since 0001-01-01 00:00:00", calendar="noleap", bounds="time_bnds")
    f.put("time_bnds", "time nbnd", "f8", [[31.0 * i, 31.0 * (i + 1)]])
    f.put("date_written", "time chars", "S1", [list(f"01/0{i + 1}/20")])
    f.put("date", "time", "i4", [10201 + 100 * i])
    f.put("nbdate", "", "i4", 10101)
    f.grid(kind="f8", _FillValue=-900.0)
    f.field("TS", "time lat lon", "f4", units="K", cell_methods="time: mean")
