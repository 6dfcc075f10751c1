"""What a cube's attributes state holds for all its files, and xarray opens every cube."""

import re
import shlex

import h5py
import netCDF4
import numpy as np
import pyarrow.parquet as pq
import pytest
import xarray as xr
from made_up import series, write

pytestmark = pytest.mark.filterwarnings("ignore")

ONE = np.array([1], "i2")
UNWRITTEN = netCDF4.default_fillvals


def advised(done):
    """The flags that an error ends with."""
    return shlex.split(re.search(r"--[a-z].*", done.stderr)[0])


def test_descriptions_that_differ_are_dropped_for_good(firecube, tmp_path):
    same = {"long_name": "rain", "weights": np.array([0.1, 2], "f4")}
    files = [same | {"mean": 1.5, "comment": "sensor degraded"}, same | {"mean": 2.5}]
    source = series(tmp_path / "in", *((ONE, attrs) for attrs in files + files[:1]))
    for day in range(3):
        firecube.ingest("netcdf", source / f"{day}.nc", tmp_path / "runs.zarr", "--resume")
    firecube.ingest("netcdf", source, tmp_path / "once.zarr")
    for cube in "runs.zarr", "once.zarr":
        assert set(xr.open_zarr(tmp_path / cube).v.attrs) == set(same)


@pytest.mark.parametrize(
    "name, first, second",
    [
        ("BOA_ADD_OFFSET", "0", "-1000"),
        ("BOA_ADD_OFFSET", None, "-1000"),
        ("RADIANCE_MULT_BAND_4", 0.01, 0.02),
        ("CodeMissingValue", "-9999", None),
        ("Units", "K", "C"),
    ],
)
def test_decoding_attributes_that_differ_are_refused(firecube, tmp_path, name, first, second):
    source = series(tmp_path / "in", *((ONE, {} if value is None else {name: value}) for value in (first, second)))
    done = firecube.ingest("netcdf", source, tmp_path / "c.zarr", expect=1)
    assert name in done.stderr and "1.nc" in done.stderr
    firecube.ingest("netcdf", source, tmp_path / "c.zarr", *advised(done))
    assert xr.open_zarr(tmp_path / "c.zarr").v.attrs.get(name) == first


def dates(*texts):
    return np.array(texts, "M8[ns]")


@pytest.mark.parametrize(
    "values, attrs, want",
    [
        ([1500, 0], {"units": "millis since 2024-01-01"}, dates("2024-01-01T00:00:01.5", "2024-01-01")),
        ([1, 2], {"units": "hr since 31-JAN-2024"}, dates("2024-01-31T01", "2024-01-31T02")),
        ([0, 1], {"units": "s since 2024-1-1 0:0:0 -6:00"}, dates("2024-01-01T06", "2024-01-01T06:00:01")),
        ([0, 2], {"units": "weeks since 2024-01-01"}, dates("2024-01-01", "2024-01-15")),
        ([1, 14], {"units": "months since 2024-01-01"}, dates("2024-02-01", "2025-03-01")),
        ([2451545, 2451546], {"units": "days since -4713-01-01 12:00"}, dates("2000-01-01T12", "2000-01-02T12")),
        (np.array([1, UNWRITTEN["i4"]], "i4"), {"units": "days since 2024-01-01"}, dates("2024-01-02", "NaT")),
        ([1, UNWRITTEN["i8"]], {"units": "days since 2024-01-01"}, dates("2024-01-02", "NaT")),
        ([UNWRITTEN["f8"], 1], {"units": "days since 2024-01-01"}, dates("NaT", "2024-01-02")),
        ([UNWRITTEN["f8"], 1], {"units": "days since 2024-01-01", "_FillValue": -1}, dates("NaT", "2024-01-02")),
        ([738887, np.nan], {"units": "days since 0001-01-01"}, dates("2024-01-01", "NaT")),
        ([0.5, 1.5], {"units": "months since 1955-01-01"}, [0.5, 1.5]),
        ([1, 2], {"units": "seconds since 00:00:00"}, [1, 2]),
        ([1, 2], {"units": "seconds since beginning of run"}, [1, 2]),
        ([1, 2], {"units": "days since 0000-01-01"}, [1, 2]),
        ([1, 2], {"units": "days since 2024-01-01", "calendar": "none"}, [1, 2]),
        ([1, 1e20], {"units": "days since 2024-01-01"}, [1, 1e20]),
        ([1, np.nan], {"units": "days since 2024-01-01", "calendar": "noleap"}, [1, np.nan]),
        (["a", "b"], {"units": "days since 2024-01-01", "_Encoding": "utf-8"}, ["a", "b"]),
    ],
)
def test_xarray_opens_any_second_time(firecube, tmp_path, values, attrs, want):
    lone = write(tmp_path / "lone.nc", None, v=("x y", [values], attrs))
    for source, cube in (series(tmp_path / "in", *[(values, attrs)] * 2), "series.zarr"), (lone, "lone.zarr"):
        firecube.ingest("netcdf", source, tmp_path / cube)
        np.testing.assert_array_equal(xr.open_zarr(tmp_path / cube).v.values[-1], want)


def test_a_later_time_that_xarray_cannot_show_leaves_all_as_numbers(firecube, tmp_path):
    attrs = {"units": "days since 2024-01-01", "calendar": "360_day"}
    source = series(tmp_path / "in", ([1.0], attrs), ([np.nan], attrs), ([3.0], attrs))
    for day in range(3):
        firecube.ingest("netcdf", source / f"{day}.nc", tmp_path / "c.zarr", "--resume")
    stored = xr.open_zarr(tmp_path / "c.zarr").v
    np.testing.assert_array_equal(stored[:, 0], [1, np.nan, 3])
    assert stored.units == "days after 2024-01-01"


def test_the_advice_on_half_months_and_on_the_year_0_works(firecube, tmp_path):
    for month in 1, 2:
        for folder, units in ("half", "months since 1955-01-01"), ("zero", "days since 0000-01-01"):
            time = ("time", [month - 0.5], {"units": units})
            write(tmp_path / folder / f"1955{month:02}.nc", None, time=time, v=("time", [month], {}))
    assert "--time-from" in firecube.ingest("netcdf", tmp_path / "half", tmp_path / "h.zarr", expect=1).stderr
    firecube.ingest("netcdf", tmp_path / "half", tmp_path / "h.zarr", time_from="filename:%Y%m")
    assert xr.open_zarr(tmp_path / "h.zarr").time.standard_name == "time"
    assert xr.open_zarr(tmp_path / "h.zarr").time_in_source.values.tolist() == [0.5, 1.5]
    assert "noleap" in firecube.ingest("netcdf", tmp_path / "zero", tmp_path / "z.zarr", expect=1).stderr
    calendar = {"attributes.variables": {"time": {"calendar": "noleap"}}}
    firecube.ingest("netcdf", tmp_path / "zero", tmp_path / "z.zarr", transform="attributes", **calendar)
    assert str(xr.open_zarr(tmp_path / "z.zarr").time.values[1]) == "0000-01-02 12:00:00"


@pytest.mark.parametrize("counted", [True, False])
def test_ragged_arrays_are_refused_for_a_table_that_keeps_their_instances(firecube, tmp_path, counted):
    for day, (names, counts) in enumerate([(["a", "b"], [1, 2]), (["c", "d"], [2, 1])]):
        links = ("trajectory", counts, {"sample_dimension": "obs"})
        if not counted:
            links = ("obs", np.repeat([0, 1], counts), {"instance_dimension": "trajectory"})
        time = ("obs", day + np.array([0.0, 0.25, 0.5]), {"units": "days since 2024-01-01"})
        write(tmp_path / "in" / f"{day}.nc", None, time=time, links=links, name=("trajectory", names, {}))
    done = firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", expect=1)
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "t.parquet", *advised(done))
    assert pq.read_table(tmp_path / "t.parquet").sort_by("time")["name"].to_pylist() == list("abbccd")


def test_a_file_that_is_open_for_writing_is_refused_until_it_is_closed(firecube, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w", libver="latest") as file:
        values = file.create_dataset("v", (4,), "i4", chunks=(2,))
        file.flush()
        assert "open for writing" in firecube.ingest("hdf5", file.filename, tmp_path / "c.zarr", expect=1).stderr
        values[:] = 7
    firecube.ingest("hdf5", tmp_path / "in.h5", tmp_path / "c.zarr")
    assert xr.open_zarr(tmp_path / "c.zarr").v.values.tolist() == [7] * 4


@pytest.mark.parametrize("name", ["foam.ocean.nc"])
def test_xarray_opens_the_cube_of_a_file_that_it_cannot_open(firecube, corpus, tmp_path, name):
    firecube.ingest("netcdf", corpus / "awkward" / name, tmp_path / "c.zarr")
    assert xr.open_zarr(tmp_path / "c.zarr").load().time.values.tolist() == [359670]


@pytest.mark.parametrize("name, first, second", [("units", "psu", "1e-3"), ("positive", "down", "downward"), ("gain", 1, 2)])
def test_the_advice_on_an_attribute_works_on_a_stored_cube(firecube, tmp_path, name, first, second):
    source = series(tmp_path / "in", ([1], {name: first}), ([2], {name: second}))
    firecube.ingest("netcdf", source / "0.nc", tmp_path / "c.zarr")
    done = firecube.ingest("netcdf", source, tmp_path / "c.zarr", "--resume", expect=1)
    firecube.ingest("netcdf", source, tmp_path / "c.zarr", *advised(done))
    stored = xr.open_zarr(tmp_path / "c.zarr").v
    assert stored.values.tolist() == [[1], [2]] and stored.attrs[name] == first


def test_the_advice_on_flags_works_on_a_stored_cube(firecube, tmp_path):
    source = series(tmp_path / "in", *[([1], {"flag_values": [1], "flag_meanings": name}) for name in ("grey", "gray")])
    firecube.ingest("netcdf", source / "0.nc", tmp_path / "c.zarr")
    done = firecube.ingest("netcdf", source / "1.nc", tmp_path / "c.zarr", expect=1)
    firecube.ingest("netcdf", source, tmp_path / "c.zarr", *advised(done))
    assert xr.open_zarr(tmp_path / "c.zarr").v.shape == (2, 1)


def test_slot_workers_fill_a_cube_whose_files_differ_in_a_description(firecube, tmp_path):
    source, cube = series(tmp_path / "in", *[([1.0 + day], {"mean": day}) for day in range(2)]), tmp_path / "c.zarr"
    firecube("zarr", "preallocate", "netcdf", "-i", source, "-t", cube, "--option", 'zarr_chunk_shape={"time":1}')
    for slot in range(2):
        firecube.ingest("netcdf", source, cube, "--slot-start", slot, "--slot-end", slot + 1)
    stored = xr.open_zarr(cube).v
    assert stored.values.tolist() == [[1], [2]] and not stored.attrs
