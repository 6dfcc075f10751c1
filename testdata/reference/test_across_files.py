"""Amounts between totals, and formulas whose inputs lie in several files, come out the same in any order."""

import random

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from test_grib import code, message, pattern, statistic

FORMATS = ("zarr", "icechunk")
RAIN = {"typeOfLevel": "surface", **code(0, 1, 193)}


def one_a_run(firecube, product, files, target, seed, *flags, **options):
    """Ingest files in a random order, each deleted before the next comes."""
    for file in random.Random(seed).sample(files, len(files)):
        firecube.ingest(product, file, target, "--resume", *flags, **options)
        file.unlink()
    firecube("zarr", "validate", "-p", target)


def as_plain(firecube, target, output):
    if output != "zarr":
        firecube.ingest("zarr", target, target := target.with_suffix(".copy"))
    return xr.open_zarr(target)


@pytest.fixture
def era5(corpus):
    """Two real packed fields, moved so that they could be winds."""
    source = xr.open_dataset(corpus / "series/era5_monthly_files/SURF_201810.nc").isel(time=slice(6))
    winds = source[["t2m", "d2m"]].rename(t2m="u10", d2m="v10").load()
    for wind in winds.values():
        wind.values -= 274
        wind.encoding["add_offset"] -= 274
    return winds


@pytest.mark.parametrize("output", FORMATS)
def test_inputs_in_files_of_their_own(firecube, era5, tmp_path, output):
    files = []
    for name, steps in (("u10", slice(3)), ("u10", slice(3, 6)), ("v10", slice(2)), ("v10", slice(2, 5))):
        era5[[name]].isel(time=steps).to_netcdf(path := tmp_path / f"{name}_{steps.stop}.nc")
        files.append(path)
    derive = {"ws": "hypot(u10, v10)", "windy": "ws * cos(radians(latitude)) > 1"}
    first, target = [files.pop(0), files.pop(1)], tmp_path / "cube"
    firecube.ingest("netcdf", first, target, f"--output-format={output}", derive=derive, variables="ws,windy", keepbits=16)
    one_a_run(firecube, "netcdf", files, target, 1)
    cube = as_plain(firecube, target, output)
    want = np.hypot(era5.u10, era5.v10).where(era5.time < era5.time[5])
    assert {"ws", "windy"} == set(cube.data_vars) - {"spatial_ref", "quantization_info"}
    np.testing.assert_allclose(cube.ws, want, rtol=2**-16)
    windy = (want * np.cos(np.radians(era5.latitude.astype("f8"))) > 1).where(want.notnull())
    np.testing.assert_array_equal(cube.windy, windy)


def test_a_corrected_input_reaches_the_result(firecube, era5, tmp_path):
    u, v, target = tmp_path / "u.nc", tmp_path / "v.nc", tmp_path / "cube.zarr"
    era5[["u10"]].to_netcdf(u)
    era5[["v10"]].to_netcdf(v)
    firecube.ingest("netcdf", [u, v], target, derive={"total": "u10 + v10"})
    u.unlink()
    (era5[["v10"]] * 2).to_netcdf(v)
    firecube.ingest("netcdf", v, target, "--force-reingest")
    np.testing.assert_allclose(xr.open_zarr(target).total, era5.u10 + 2 * era5.v10, atol=1e-5)
    refusal = firecube.ingest("netcdf", v, tmp_path / "daily.zarr", expect=1, derive={"total": "u10 + v10"}, time_bin="1d", combine="mean")
    assert "ingest zarr" in refusal.stderr


def daily(path, first_day, name, values, attrs=None, **encoding):
    times = pd.date_range(f"2024-01-{first_day:02}", periods=len(values))
    xr.Dataset({name: ("time", values, attrs)}, {"time": times}).to_netcdf(path, encoding={name: encoding})
    return path


def test_a_constant_matches_an_input_whose_files_differ_in_type(firecube, tmp_path):
    files = [
        daily(tmp_path / "value.nc", 1, "value", [1e9 + 1] * 4),
        daily(tmp_path / "packed.nc", 1, "error", [0.35, 0.36], dtype="i2", scale_factor=0.01, _FillValue=-1),
        daily(tmp_path / "floats.nc", 3, "error", [0.35, 0.36], dtype="f4"),
    ]
    firecube.ingest("netcdf", files, tmp_path / "cube.zarr", derive={"good": "error == 0.35 ? value : 0"})
    assert xr.open_zarr(tmp_path / "cube.zarr").good.values.tolist() == [1e9 + 1, 0, 1e9 + 1, 0]


def test_a_mask_of_bytes_does_not_round_another_files_values(firecube, tmp_path):
    files = [daily(tmp_path / "value.nc", 1, "value", [1e9 + 1]), daily(tmp_path / "quality.nc", 1, "quality", [0], dtype="i1")]
    firecube.ingest("netcdf", files, tmp_path / "cube.zarr", derive={"good": "quality == 0 ? value : nil"})
    assert xr.open_zarr(tmp_path / "cube.zarr").good.values.tolist() == [1e9 + 1]


@pytest.mark.parametrize(
    ("first", "later", "want"),
    [
        ({"valid_range": "ignore"}, {}, [np.nan, 1, 2, 196]),
        ({"valid_range": "mask"}, {}, [np.nan, 1, 2, np.nan]),
        ({}, {"valid_range": "mask"}, [np.nan, 1, 2, np.nan]),
        ({}, {"valid_range": "ignore"}, [np.nan, 1, 2, 196]),
    ],
)
def test_amounts_follow_the_last_choice_of_valid_range(firecube, tmp_path, first, later, want):
    bounded, target = {"valid_max": 100.0}, tmp_path / "cube.zarr"
    firecube.ingest("netcdf", daily(tmp_path / "a.nc", 1, "tp", [1.0, 2], bounded), target, deaccumulate="tp", **first)
    firecube.ingest("netcdf", daily(tmp_path / "b.nc", 3, "tp", [4.0, 200], bounded), target, **later)
    np.testing.assert_array_equal(xr.open_zarr(target).tp, want)


@pytest.mark.parametrize("options", [{"time_step": "6h", "time_start": "2024-01-01T06:00"}, {"on_late": "insert"}])
def test_totals_that_start_again_each_day(firecube, tmp_path, options):
    times = pd.date_range("2024-01-01T06:00", periods=9, freq="6h")
    amounts = xr.DataArray(np.random.default_rng(0).normal(1, 1, (9, 2)), {"time": times}, ("time", "x"))
    totals = amounts.groupby((amounts.time - pd.Timedelta("1s")).dt.floor("D").rename("day")).map(lambda day: day.cumsum("time"))
    files = [tmp_path / f"{i}.nc" for i in range(9) if i != 5]
    for file in files:
        totals.isel(time=[int(file.stem)]).assign_attrs(units="m").to_dataset(name="tp").to_netcdf(file)
    target = tmp_path / "cube.zarr"
    one_a_run(firecube, "netcdf", files, target, 2, deaccumulate="tp", reset_every="1d", units={"tp": "mm"}, **options)
    cube = xr.open_zarr(target).reindex(time=times)
    amounts[5:7] = np.nan
    assert list(cube.data_vars) == ["tp"]
    np.testing.assert_allclose(cube.tp, 1000 * amounts, atol=1e-9)


def test_bounds_state_the_periods(firecube, tmp_path):
    hours = {"units": "hours since 2024-01-01", "bounds": "bounds"}
    source = xr.Dataset(
        {"rain": ("time", [1.0, 3, 2, 1], {"cell_methods": "time: sum"}), "bounds": (("time", "nv"), [[0, 1], [0, 2], [0, 3], [3, 4]])},
        {"time": ("time", [1, 2, 3, 4], hours)},
    )
    source.to_netcdf(tmp_path / "rain.nc")
    firecube.ingest("netcdf", tmp_path / "rain.nc", tmp_path / "cube.zarr", deaccumulate="rain")
    assert xr.open_zarr(tmp_path / "cube.zarr").rain.values.tolist() == [1, 2, -1, 1]


@pytest.mark.parametrize("output", FORMATS)
def test_a_forecast_in_buckets_of_six_hours(firecube, tmp_path, output):
    files, totals = [], {}
    for start, end in ((0, 3), (0, 6), (6, 9), (6, 12), (12, 18)):
        totals[end] = pattern() * (end - start) + start
        (path := tmp_path / f"f{end:03}.grib2").write_bytes(message(totals[end], **RAIN, **statistic(1, f"{start}-{end}")))
        files.append(path)
    target = tmp_path / "cube"
    one_a_run(firecube, "grib", files, target, 3, f"--output-format={output}", steps="0-18/3", variables="tp", deaccumulate="tp")
    cube = as_plain(firecube, target, output)
    missing = np.full_like(totals[3], np.nan)
    want = [missing, totals[3], totals[6] - totals[3], totals[9], totals[12] - totals[9], missing, missing]
    assert "tp_period" not in cube
    np.testing.assert_allclose(cube.tp.squeeze().values.reshape(7, -1), np.reshape(want, (7, -1)), atol=1e-2)
