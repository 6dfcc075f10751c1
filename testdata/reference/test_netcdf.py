"""The netcdf product against xarray, netCDF4 and TensorStore, on real files."""

import h5py
import netCDF4
import numpy as np
import pytest
import tensorstore
import xarray as xr
import zarr
from conftest import CORPUS, ROOT

pytestmark = pytest.mark.filterwarnings("ignore")

SAMPLES = ROOT / "testdata" / "samples"
DECODING = dict(decode_timedelta=False, decode_coords=False)
COMPOUND = "S2008001.L3b_DAY_RRS.nc"
UNWRITTEN_TIME = "CRM032_test1.nc"
FILES = sorted({path.name for path in (CORPUS / "netcdf").glob("*")} - {COMPOUND, UNWRITTEN_TIME}) or ["no corpus"]


def group_paths(group):
    return [group.path, *(path for child in group.groups.values() for path in group_paths(child))]


def as_text(value):
    """xarray leaves characters padded, and masks a blank as NaN."""
    value = value.decode() if isinstance(value, bytes) else value
    return value.rstrip(" \0") if isinstance(value, str) else ""


def assert_same_values(want, got, name):
    if want.dtype.kind == "f":  # xarray shows what was never written as a number
        want = np.where(want == netCDF4.default_fillvals["f8"], np.nan, want)
    if want.dtype.kind == "M":
        assert np.array_equal(np.isnat(want), np.isnat(got)), name
        assert not np.any(abs(want - got) > np.timedelta64(1, "ms")), name
    elif want.size and hasattr(want.flat[0], "calendar"):
        assert all(abs((a - b).total_seconds()) <= 1e-3 for a, b in zip(want.flat, got.flat, strict=True)), name
    elif want.dtype.kind in "OSUT":
        assert [as_text(value) for value in want.flat] == got.ravel().tolist(), name
    elif want.dtype == got.dtype:
        np.testing.assert_array_equal(got, want, name)
    else:  # xarray unpacks in the type of scale_factor, which JSON does not keep
        np.testing.assert_allclose(got, want, 0, 3e-7 * np.max(abs(want), where=np.isfinite(want), initial=0), err_msg=name)


def assert_same_attrs(want, got, name):
    for key, value in want.items():
        # The first two follow the cube, and xarray hides the third.
        if not key.lower().startswith(("time_coverage_", "geotransform", "_nc")):
            np.testing.assert_array_equal(np.asarray(got[key], getattr(value, "dtype", None)), value, f"{name}: {key}")


def assert_same_group(want, got):
    assert_same_attrs(want.attrs, got.attrs, "the group")
    for name, variable in want.variables.items():
        stored = got.variables[name]
        if stored.ndim > variable.ndim:  # a scalar time has become a dimension
            stored = stored[0]
        assert stored.dims == variable.dims, name
        assert_same_values(variable.values, stored.values, name)
        in_source_units = {"valid_min", "valid_max", "valid_range", "actual_range"} if variable.dtype.kind in "MO" else ()
        assert_same_attrs({k: v for k, v in variable.attrs.items() if k not in in_source_units}, stored.attrs, name)


def assert_tensorstore_agrees(cube):
    for path, array in zarr.open_group(cube, mode="r").members(max_depth=None):
        if isinstance(array, zarr.Array) and array.dtype.kind in "biuf":  # TensorStore has no string type
            opened = tensorstore.open({"driver": "zarr3", "kvstore": f"file://{cube}/{path}/"}).result()
            np.testing.assert_array_equal(opened.read().result(), array[...], path)


def assert_same_file(source, cube):
    root = zarr.open_group(cube, mode="r")
    with netCDF4.Dataset(source) as nc:
        for path in group_paths(nc):
            group = nc[path] if path != "/" else nc
            if group.variables:
                want = xr.open_dataset(xr.backends.NetCDF4DataStore(group), **DECODING)
                assert_same_group(want, xr.open_zarr(cube, group=path.strip("/") or None, chunks=None, **DECODING))
            else:
                assert_same_attrs(group.__dict__, (root[path[1:]] if path != "/" else root).attrs, path)


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_equals_its_cube(firecube, corpus, tmp_path, name):
    source, cube = corpus / "netcdf" / name, tmp_path / "cube.zarr"
    firecube.ingest("netcdf", source, cube)
    assert_same_file(source, cube)
    assert_tensorstore_agrees(cube)


@pytest.mark.parametrize("source", sorted((SAMPLES / "formats").glob("*.nc")), ids=lambda path: path.stem)
def test_every_format_equals_its_cube(firecube, tmp_path, source):
    firecube.ingest("netcdf", source, tmp_path / "cube.zarr")
    assert_same_file(source, tmp_path / "cube.zarr")


def test_a_file_whose_time_was_never_written_is_converted_as_it_is(firecube, corpus, tmp_path):
    source = corpus / "netcdf" / UNWRITTEN_TIME
    firecube.ingest("netcdf", source, tmp_path / "cube.zarr")
    cube = xr.open_zarr(tmp_path / "cube.zarr", **DECODING)
    assert cube.time.isnull().all()
    assert_same_group(xr.open_dataset(source, drop_variables="time", **DECODING), cube)


def test_a_group_becomes_the_root_with_the_coordinates_it_inherits(firecube, tmp_path):
    firecube.ingest("netcdf", SAMPLES / "formats" / "netcdf4.nc", tmp_path / "cube.zarr", group="inner")
    cube = xr.open_zarr(tmp_path / "cube.zarr")
    assert {name: v.dims for name, v in cube.variables.items()} == {"x": ("x",), "y": ("x", "y")}


def test_dimensions_with_no_stated_ids_are_numbered_in_order(firecube, tmp_path):
    source = tmp_path / "old.nc"
    with netCDF4.Dataset(source, "w") as file:
        file.createDimension("station", 2)
        file.createDimension("letters", 3)
        file.createVariable("station", "S1", ("station", "letters"))[:] = np.array([list("abc"), list("def")], "S1")
    with h5py.File(source, "a") as file:
        for scale in file.values():
            del scale.attrs["_Netcdf4Dimid"]
    firecube.ingest("netcdf", source, tmp_path / "cube.zarr")
    assert xr.open_zarr(tmp_path / "cube.zarr").station.values.tolist() == ["abc", "def"]


@pytest.mark.parametrize("dtype", ["i4", "i8"])
@pytest.mark.parametrize("stated", [{"a": 1}, {"b": 0}, {"c": 1}, {"a": 1, "b": 0}, {"a": 2, "b": 0, "c": 1}])
def test_a_stated_dimension_id_is_not_displaced_by_an_implied_one(firecube, tmp_path, stated, dtype):
    source = tmp_path / "mixed.nc"
    with h5py.File(source, "w", track_order=True) as file:
        for name in "abc":
            file.create_dataset(name, data=[1.0, 2.0]).make_scale(name)
        for name, number in stated.items():
            file[name].attrs["_Netcdf4Dimid"] = np.array(number, dtype)
        file.create_dataset("mesh", data=np.eye(2)).make_scale("mesh")
        file["mesh"].attrs["_Netcdf4Dimid"] = np.array(9, dtype)
        name, number = next(iter(stated.items()))
        file["mesh"].attrs["_Netcdf4Coordinates"] = np.array([9, number], "i4")
    firecube.ingest("netcdf", source, tmp_path / "cube.zarr")
    with netCDF4.Dataset(source) as file:
        assert xr.open_zarr(tmp_path / "cube.zarr").mesh.dims == file["mesh"].dimensions == ("mesh", name)


def test_a_mistyped_variable_is_refused_with_the_real_one(firecube, tmp_path):
    done = firecube.ingest("netcdf", SAMPLES / "netcdf", tmp_path / "cube.zarr", expect=None, variables="sst,wind_sped")
    assert done.returncode != 0 and "did you mean 'wind_speed'" in done.stderr


def overwrite_middle(content):
    middle = len(content) * 3 // 4
    return content[:middle] + bytes(64) + content[middle + 64 :]


@pytest.mark.parametrize(
    "name, damage, cause",
    [
        ("oisst_reduced.nc", lambda content: content[:-100], "truncated"),
        ("oisst_reduced.nc", lambda content: content[:200], "truncated"),
        ("tmmx_20190121.nc", lambda content: content[:-1], "truncated"),
        ("tmmx_20190121.nc", overwrite_middle, "corrupt"),
        ("basin_mask.nc", lambda content: content.replace(b"units", b"unitz", 1), "checksum"),
    ],
)
def test_a_damaged_file_is_named(firecube, corpus, tmp_path, name, damage, cause):
    source = tmp_path / name
    source.write_bytes(damage((corpus / "netcdf" / name).read_bytes()))
    message = firecube.ingest("netcdf", source, tmp_path / "cube.zarr", expect=1).stderr
    assert name in message and cause in message
