"""What a product says of its values stays true as it grows, whoever began it."""

import shlex
import shutil

import duckdb
import netCDF4
import numpy as np
import pyarrow.parquet as pq
import pyproj
import pytest
import xarray as xr
from made_up import series, write
from test_released_values import STORED, day

pytestmark = pytest.mark.filterwarnings("ignore")

ROWS = "--output-format=parquet"


def test_a_table_of_format_1_takes_no_unpacked_rows_beside_its_packed_ones(firecube, tmp_path):
    table = shutil.copytree(STORED / "table.parquet", tmp_path / "table.parquet")
    new = day(tmp_path / "in", 2)
    refusal = firecube.ingest("netcdf", new, table, ROWS, variables="text,packed", expect=1).stderr
    assert "scale_factor of text" in refusal and "--force-reingest" in refusal

    day(tmp_path / "in", 1)
    firecube.ingest("netcdf", tmp_path / "in", table, ROWS, "--force-reingest", variables="text,packed")
    firecube.ingest("netcdf", day(tmp_path / "in", 3), table, ROWS)
    assert duckdb.sql(f"select text from '{table}/*.parquet' order by time, text").fetchall() == [(1,), (None,)] * 3


def test_a_table_of_format_1_takes_packing_that_it_always_applied(firecube, tmp_path):
    table = shutil.copytree(STORED / "table.parquet", tmp_path / "table.parquet")
    firecube.ingest("netcdf", write(tmp_path / "2.nc", [2], packed=("time", np.int16([6]), {"scale_factor": 0.5})), table, ROWS)
    assert duckdb.sql(f"select packed from '{table}/*.parquet' order by 1").fetchall() == [(0.5,), (1,), (3,)]


@pytest.mark.parametrize("days", [(2, 3, 4), (0, 2, 3)])
def test_an_adopted_variable_keeps_what_no_new_file_contradicts(firecube, tmp_path, days):
    cube, attrs = tmp_path / "cube.zarr", {"units": "K", "comment": "ours", "long_name": "air", "mean": 1}
    with xr.open_dataset(write(tmp_path / "old.nc", [1], v=("time x", [[1.0]], attrs))) as old:
        old.time.attrs["comment"] = "ours"
        old.to_zarr(cube)
    firecube("zarr", "adopt", "-p", cube)
    for n, own in zip(days, [{"long_name": "air", "mean": 1}, {}, {"mean": 5}], strict=True):
        write(tmp_path / "in" / f"{n}.nc", [n], v=("time x", [[1.0]], own | {"units": "K"}))
    firecube.ingest("netcdf", tmp_path / "in", cube, on_late="insert")
    grown = xr.open_zarr(cube)
    assert grown.v.attrs == {"units": "K", "comment": "ours", "long_name": "air"}
    assert grown.time.attrs["comment"] == "ours"


@pytest.mark.parametrize("scale, bounds", [(0.5, (0, 5)), (-0.5, (-5, 0))])
def test_deleting_a_span_keeps_the_range_of_packed_values(firecube, tmp_path, scale, bounds):
    packed = np.uint8([10, 251]), {"scale_factor": scale, "valid_range": np.uint8([0, 10])}
    files, cube = series(tmp_path / "in", packed, packed), tmp_path / "cube.zarr"
    firecube.ingest("netcdf", files, cube)
    firecube("chunks", "delete-span", "-p", cube, "--time-range", "2024-01-02:2024-01-02", "-y")
    widened = xr.open_zarr(cube).v
    assert (widened.valid_min, widened.valid_max) == bounds and widened[1].isnull().all()

    assert "--valid-range mask" in firecube.ingest("netcdf", files, cube, "--resume", expect=1).stderr
    firecube.ingest("netcdf", files, cube, "--resume", valid_range="mask")
    np.testing.assert_array_equal(xr.open_zarr(cube).v, [[10 * scale, np.nan]] * 2)


def on_grid(path, n, x_attrs, mapping=None):
    variables = {"x": ("x", [0.0, 30], x_attrs), "y": ("y", [0.0, 30], {})}
    if mapping:
        variables["crs"] = ("", 0, mapping)
    return write(path / f"{n}.nc", [n], v=("time y x", np.ones((1, 2, 2)), {"grid_mapping": "crs"} if mapping else {}), **variables)


@pytest.mark.parametrize("first, second", [({}, {"units": "m"}), ({"units": "m"}, {})])
def test_a_coordinate_takes_the_units_that_any_file_states(firecube, tmp_path, first, second):
    cube = tmp_path / "cube.zarr"
    firecube.ingest("netcdf", on_grid(tmp_path, 0, first), cube)
    firecube.ingest("netcdf", on_grid(tmp_path, 1, second), cube)
    assert xr.open_zarr(cube).x.units == "m"
    assert '"km"' in firecube.ingest("netcdf", on_grid(tmp_path, 2, {"units": "km"}), cube, expect=1).stderr


def test_two_spellings_of_one_system_share_a_cube(firecube, tmp_path):
    def ingest(n, code, version, expect=0):
        mapping = {"crs_wkt": pyproj.CRS(code).to_wkt(version)}
        return firecube.ingest("netcdf", on_grid(tmp_path, n, {}, mapping), tmp_path / "cube.zarr", expect=expect)

    for n, version in enumerate(["WKT1_GDAL", "WKT2_2019", "WKT1_ESRI"]):
        ingest(n, 32633, version)
    for other in 32634, 25833:
        assert "another target" in ingest(3, other, "WKT2_2019", expect=1).stderr


def test_a_table_keeps_what_decodes_a_column_and_refuses_another(firecube, tmp_path):
    files = series(tmp_path / "in", ([1], {"Slope": np.float32(0.1)}), ([2], {"Slope": "0.10"}), ([3], {"Slope": 0.2}))
    table = tmp_path / "table.parquet"
    firecube.ingest("netcdf", [files / "0.nc", files / "1.nc"], table, ROWS)
    assert pq.read_table(table).schema.field("v").metadata[b"decoding:Slope"] == b"0.1"
    assert "Slope=0.2" in firecube.ingest("netcdf", files, table, ROWS, "--resume", expect=1).stderr
    without = {"transform": "attributes", "attributes.variables": {"v": {"Slope": None}}}
    firecube.ingest("netcdf", files, table, ROWS, "--force-reingest", **without)
    assert pq.read_table(table)["v"].to_pylist() == [1, 2, 3]


@pytest.mark.parametrize("days", [[0], None])
@pytest.mark.parametrize(
    "attrs, want",
    [
        ({"units": "days since 2000-01-01 24:00:00"}, np.datetime64("2000-01-03")),
        ({"units": "Days Since 2000-01-01"}, np.datetime64("2000-01-02")),
        ({"units": "days since 2000-01-01", "bounds": [1.0, 2.0]}, np.datetime64("2000-01-02")),
        ({"coordinates": 1}, 1),
        ({"scale_factor": "1.0D-02"}, 0.01),
    ],
)
def test_xarray_reads_what_odd_attributes_mean(firecube, tmp_path, days, attrs, want):
    firecube.ingest("netcdf", write(tmp_path / "a.nc", days, v=("x", np.int16([1]), attrs)), tmp_path / "cube.zarr")
    assert xr.open_zarr(tmp_path / "cube.zarr").v.values == want


def with_globals(path, n, name="v", **attrs):
    with netCDF4.Dataset(write(path / f"{name}{n}.nc", [n], **{name: ("time", [n], {})}), "a") as nc:
        nc.setncatts(attrs)
    return path


@pytest.mark.parametrize("first, second", [({"Slope": 1}, {"Slope": 2}), ({}, {"Slope": 2}), ({"Slope": 1}, {})])
def test_a_global_attribute_that_decodes_values_must_agree(firecube, tmp_path, first, second):
    files, cube = with_globals(tmp_path / "in", 0, **first), tmp_path / "cube.zarr"
    firecube.ingest("netcdf", with_globals(files, 1, **first), cube)
    with_globals(files, 2, **second)
    assert "v2.nc: it has Slope=" in firecube.ingest("netcdf", files, tmp_path / "new.zarr", expect=1).stderr
    advice = firecube.ingest("netcdf", files, cube, "--resume", expect=1).stderr.split("ingest all files with")[1]
    firecube.ingest("netcdf", files, cube, *shlex.split(advice))
    assert xr.open_zarr(cube).v.size == 3 and "Slope" not in xr.open_zarr(cube).attrs


def test_two_sources_need_not_both_have_a_global_scale(firecube, tmp_path):
    for n in 0, 1:
        files = with_globals(with_globals(tmp_path / "in", n, "a", Slope=2), n, "b")
        firecube.ingest("netcdf", files, tmp_path / "cube.zarr", "--resume")
    assert xr.open_zarr(tmp_path / "cube.zarr").b.values.tolist() == [0, 1]


def test_a_sensor_may_be_calibrated_anew(firecube, tmp_path):
    for n in 0, 1:
        with_globals(tmp_path / "in", n, wind_speed_slope=n)
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "cube.zarr")
    assert xr.open_zarr(tmp_path / "cube.zarr").v.values.tolist() == [0, 1]
