"""Stored values become the physical ones that netCDF4-python gives, in tables and in cubes."""

import itertools
import json

import netCDF4
import numpy as np
import pyarrow.parquet as pq
import pytest
import xarray as xr
from made_up import series, write

pytestmark = pytest.mark.filterwarnings("ignore")

TABLE = ("--output-format", "parquet")
PACKINGS = [
    {},
    {"scale_factor": np.float32(0.01)},
    {"scale_factor": -0.5, "add_offset": 273.15},
    {"scale_factor": np.int16(2)},
]
MARKERS = [{}, {"_FillValue": 50}, {"missing_value": [7, 9]}, {"_FillValue": 50, "missing_value": -3}]
RANGES = [{}, {"valid_range": [2, 100]}, {"valid_min": 2}, {"valid_max": -6}]


def column(table, name):
    return pq.read_table(table)[name].to_numpy().astype("f8")


def combinations():
    """Yields the values and attributes of a variable for each way to store it."""
    kinds = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "f4", "f8"]
    for kind, unsigned, *parts in itertools.product(kinds, [False, True], PACKINGS, MARKERS, RANGES):
        packing, markers, limits = parts
        if unsigned and kind not in ("i1", "i2", "i4"):
            continue
        if unsigned and limits and "_FillValue" not in markers:  # netCDF4-python fails on these
            continue
        values = np.array([0, 1, 2, 7, 9, 50, 100, 101, -7, -6, -5, -3, 3]).astype(kind)
        if kind == "i8":
            values = abs(values)
        # Here netCDF4-python takes the default fill for missing too, and the NetCDF User Guide does not.
        if kind[0] == "f" or packing and kind[1] != "1" and "_FillValue" not in markers and not unsigned:
            values[-1] = netCDF4.default_fillvals[kind]
        typed = {name: np.array(value).astype(kind) for name, value in (markers | limits).items()}
        yield values, packing | typed | ({"_Unsigned": "true"} if unsigned else {})


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """A file of every combination, what netCDF4-python reads in it, and the same with no valid range applied."""
    variables = {f"v{i}": ("time x", values[None], attrs) for i, (values, attrs) in enumerate(combinations())}
    path = write(tmp_path_factory.mktemp("sweep") / "0.nc", **variables)
    with netCDF4.Dataset(path, "a", diskless=True) as nc:

        def read():
            return {name: np.ma.filled(nc[name][0].astype("f8"), np.nan) for name in variables}

        for name in variables:  # it would unpack in the integer's own type, and overflow
            if isinstance(getattr(nc[name], "scale_factor", None), np.integer):
                nc[name].scale_factor = float(nc[name].scale_factor)
        masked = read()
        for name, limit in itertools.product(variables, ["valid_range", "valid_min", "valid_max"]):
            if limit in nc[name].ncattrs():
                nc[name].delncattr(limit)
        return path, variables, masked, read()


def assert_sweep(got, want, variables):
    for name, values in want.items():
        np.testing.assert_allclose(got(name), values, rtol=2e-7, err_msg=str(variables[name]))


def test_a_table_masks_as_netcdf4_does(firecube, sweep, tmp_path):
    path, variables, masked, _ = sweep
    firecube.ingest("netcdf", path, tmp_path / "t.parquet", *TABLE)
    table = pq.read_table(tmp_path / "t.parquet")
    assert_sweep(lambda name: table[name].to_numpy().astype("f8"), masked, variables)
    assert not any(b"decimals" in key for field in table.schema for key in field.metadata or {})


@pytest.mark.parametrize("version", [2, 3])
def test_a_plain_cube_decodes_as_netcdf4_does_but_for_the_range(firecube, sweep, tmp_path, version):
    path, variables, _, unbounded = sweep
    firecube.ingest("netcdf", path, tmp_path / "c.zarr", zarr_format=version)
    cube = xr.open_zarr(tmp_path / "c.zarr", chunks=None)
    assert_sweep(lambda name: cube[name].values[0], unbounded, variables)
    assert all(cube[name].encoding["dtype"] == values.dtype for name, (_, values, _) in variables.items())


NAN = np.nan
PACKED = np.array([0, 50, -9999, 101], "i2")
FLOATS = np.array([0, 50, -999.99, 101], "f4")


@pytest.mark.parametrize(
    "values, attrs, want",
    [
        (FLOATS, {"missing_value": -999.99}, [0, 50, NAN, 101]),
        (FLOATS, {"missing_value": "-999.99f"}, [0, 50, NAN, 101]),
        (np.array([1e20, np.float32(1e20), 1]), {"missing_value": np.float32(1e20)}, [NAN, NAN, 1]),
        (PACKED, {"missing_value": "-9999, 50", "scale_factor": "0.1", "add_offset": "1"}, [1, NAN, NAN, 11.1]),
        (PACKED, {"missing_value": -9999.0, "scale_factor": [0.5, 0.5]}, [0, 25, NAN, 50.5]),
        (PACKED, {"_Unsigned": "True"}, [0, 50, 55537, 101]),
        (PACKED, {"scale_factor": "N/A"}, PACKED),
        (PACKED, {"scale_factor": NAN}, [NAN] * 4),
        (np.array([-32767, 1], "i2"), {}, [-32767, 1]),
        (np.array([255, 1], "u1"), {"scale_factor": 2.0}, [510, 2]),
    ],
)
def test_attributes_of_other_types_are_read_in_the_variable_s(firecube, tmp_path, values, attrs, want):
    source = series(tmp_path / "in", (values, attrs))
    firecube.ingest("netcdf", source, tmp_path / "c.zarr")
    firecube.ingest("netcdf", source, tmp_path / "t.parquet", *TABLE)
    np.testing.assert_allclose(xr.open_zarr(tmp_path / "c.zarr").v[0], want)
    np.testing.assert_allclose(column(tmp_path / "t.parquet", "v"), want)


@pytest.mark.parametrize("options", [{}, {"zarr_keep_source_chunks": True}])
def test_unwritten_floats_are_nan_for_every_reader(firecube, tmp_path, options):
    values = np.arange(1 << 16, dtype="f4")
    unwritten = np.where(values % 1000 == 7, np.float32(netCDF4.default_fillvals["f4"]), values)
    source = series(tmp_path / "in", (values, {}), (unwritten, {}), (values, {"_FillValue": NAN}))
    firecube.ingest("netcdf", source, tmp_path / "c.zarr", **options)
    stored = xr.open_zarr(tmp_path / "c.zarr", mask_and_scale=False).v
    assert stored.dtype == "f4"
    np.testing.assert_array_equal(stored, [values, np.where(values % 1000 == 7, NAN, values), values])


@pytest.mark.parametrize(
    "attrs, want",
    [
        ({"scale_factor": np.float32(0.01), "valid_range": np.array([0.07, 0.35], "f4")}, [NAN, 0.07, 0.35, NAN]),
        ({"scale_factor": -0.01, "valid_min": -0.35}, [-0.06, -0.07, -0.35, NAN]),
        ({"scale_factor": 0.01, "valid_range": np.array([7, 35], "i4")}, [NAN, 0.07, 0.35, NAN]),
        ({"valid_range": "7 35"}, [NAN, 7, 35, NAN]),
        ({"valid_range": np.array([35, 7], "i2")}, [6, 7, 35, 36]),
        ({"valid_max": np.int16(32), "flag_masks": np.array([1, 2, 4, 32], "i2")}, [6, 7, 35, 36]),
    ],
)
def test_a_range_is_in_packed_units_unless_its_type_says_otherwise(firecube, tmp_path, attrs, want):
    source = series(tmp_path / "in", (np.array([6, 7, 35, 36], "i2"), attrs))
    firecube.ingest("netcdf", source, tmp_path / "t.parquet", *TABLE)
    np.testing.assert_allclose(column(tmp_path / "t.parquet", "v"), want)


@pytest.fixture
def percent(tmp_path):
    attrs = {"scale_factor": np.float32(0.01), "add_offset": np.float32(0), "_FillValue": 255}
    return series(tmp_path / "in", (np.arange(101, dtype="u1"), attrs))


def test_every_threshold_keeps_its_own_pixels_in_a_cube(firecube, percent, tmp_path):
    firecube.ingest("netcdf", percent, tmp_path / "c.zarr")
    assert json.loads((tmp_path / "c.zarr/v/zarr.json").read_text())["attributes"]["scale_factor"] == 0.01
    quality = xr.open_zarr(tmp_path / "c.zarr").v.values
    assert [(quality >= k / 100).sum() for k in range(1, 101)] == list(range(100, 0, -1))


@pytest.mark.parametrize("operator, kept", [(">=", [0, 1]), ("<=", [-1, 0]), ("==", [0]), (">", [1]), ("+ 0 <", [-1])])
def test_every_threshold_keeps_its_own_pixels_in_a_filter(firecube, tmp_path, operator, kept):
    threshold, step = (axis.ravel() for axis in np.meshgrid(np.arange(1, 101), [-1, 0, 1]))
    packed = ("row", (threshold + step).astype("u1"), {"scale_factor": np.float32(0.01)})
    source = write(tmp_path / "in.nc", None, v=packed, k=("row", threshold, {}), step=("row", step, {}))
    where = " or ".join(f"(k == {k} and v {operator} {k / 100})" for k in range(1, 101))
    firecube.ingest("netcdf", source, tmp_path / "t.parquet", *TABLE, transform="filter", **{"filter.where": where})
    assert sorted(column(tmp_path / "t.parquet", "step")) == sorted(kept * 100)
