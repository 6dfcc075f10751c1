"""The hdf5 product against h5py, on real files and on ODIM composites made from the specification."""

import runpy
import shlex

import h5py
import numcodecs
import numpy as np
import pytest
import rasterio.crs
import rasterio.warp
import xarray as xr
import zarr
from conftest import CORPUS, ROOT

pytestmark = pytest.mark.filterwarnings("ignore")

SAMPLES = ROOT / "testdata" / "samples"
COMPOUND = "compound_datasets_latest.hdf5"
FILES = sorted(path.name for path in (CORPUS / "hdf5").glob("*") if path.name != COMPOUND) or ["no corpus"]
SCALE_ATTRS = {"CLASS", "NAME", "DIMENSION_LIST", "REFERENCE_LIST", "_FillValue"}
ZSTD = "32015"

odim = runpy.run_path(str(SAMPLES / "make_odim.py"))


def read(dataset):
    if dataset.shape is None:
        return np.empty(0, dataset.dtype)
    if h5py.check_string_dtype(dataset.dtype):
        return np.asarray(dataset.asstr("utf-8")[()], "T")
    if ZSTD not in dataset._filters:
        return dataset[()]
    values = np.empty(dataset.shape, dataset.dtype)  # h5py has no plugin for it
    for part in dataset.iter_chunks():
        _, stream = dataset.id.read_direct_chunk(tuple(axis.start for axis in part))
        chunk = np.frombuffer(numcodecs.Zstd().decode(stream), dataset.dtype).reshape(dataset.chunks)
        values[part] = chunk[tuple(slice(axis.stop - axis.start) for axis in part)]
    return values


def assert_same_file(source, cube):
    root = zarr.open_group(cube, mode="r")

    def compare(path, node):
        stored = root[path] if path else root
        for key in node.attrs.keys() - SCALE_ATTRS:
            want = np.squeeze(node.attrs[key])
            want = np.char.decode(want) if want.dtype.kind == "S" else want
            np.testing.assert_array_equal(np.asarray(stored.attrs[key], want.dtype), want, f"{path}: {key}")
        if isinstance(node, h5py.Dataset):
            want = read(node)
            assert stored.dtype.name == want.dtype.name or want.dtype.kind == "T", path
            np.testing.assert_array_equal(stored[...], want, path)

    with h5py.File(source) as file:
        compare("", file)
        file.visititems(compare)


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_agrees_with_h5py(firecube, corpus, tmp_path, name):
    firecube.ingest("hdf5", corpus / "hdf5" / name, tmp_path / "cube.zarr")
    assert_same_file(corpus / "hdf5" / name, tmp_path / "cube.zarr")


def test_large_indexes_and_heaps_agree_with_h5py(firecube, tmp_path):
    source = tmp_path / "large.h5"
    with h5py.File(source, "w", libver="latest") as file:
        runpy.run_path(str(SAMPLES / "make_formats.py"))["large_indexes"](file)
    firecube.ingest("hdf5", source, tmp_path / "cube.zarr", drop_variables="dense")
    with h5py.File(source, "a") as file:
        del file["dense"]
    assert_same_file(source, tmp_path / "cube.zarr")


def test_the_documented_knmi_command_makes_a_series(firecube, corpus, tmp_path):
    page = (ROOT / "docs/reference/hdf5.md").read_text().replace("\\\n", " ")
    options = shlex.split(next(line for line in page.splitlines() if "-i knmi/" in line).partition("rain.zarr")[2])
    folder = corpus / "series" / "knmi_radar_hdf5"
    firecube.ingest("hdf5", folder, tmp_path / "rain.zarr", *options)
    rain = xr.open_zarr(tmp_path / "rain.zarr").rain
    assert rain.dims == ("time", "y", "x") and rain.units == "mm"
    np.testing.assert_array_equal(rain.time, np.datetime64("2010-08-26") + np.arange(0, 60, 5).astype("m8[m]"))
    for step, path in zip(rain.values, sorted(folder.iterdir()), strict=True):
        with h5py.File(path) as file:
            stored = file["image1/image_data"][...]
        np.testing.assert_allclose(step, np.where(stored == 65535, np.nan, stored * 0.01))


def test_an_odim_series_needs_no_option(firecube, tmp_path):
    (tmp_path / "in").mkdir()
    for name, time, gain in (("b.h5", "001500", 0.5), ("a.h5", "003000", 0.25)):
        odim["write_bytes"](tmp_path / "in" / name, time, gain)
    firecube.ingest("hdf5", tmp_path / "in", tmp_path / "radar.zarr")
    cube = xr.open_zarr(tmp_path / "radar.zarr")
    times = np.array(["2024-01-01T00:15", "2024-01-01T00:30"], "M8[s]")
    np.testing.assert_array_equal(cube.time, times)
    np.testing.assert_array_equal(cube.dataset1_end, times)
    assert cube.DBZH.dims == ("time", "y", "x") and cube.DBZH.units == "dBZ"
    np.testing.assert_array_equal(cube.DBZH[:, 0, :3], [[np.nan, np.nan, -31], [np.nan, np.nan, -31.5]])
    np.testing.assert_array_equal(cube.DBZH_undetect[:, 0, :3], [[1, 0, 0]] * 2)
    np.testing.assert_array_equal(cube.RATE[:, 0, :3], [[0, np.nan, 1.25]] * 2)


@pytest.mark.parametrize(
    "projdef, west, north",
    [
        (odim["LAEA"], 0, 0),
        ("+proj=stere +lat_0=90N +lon_0=25E +lat_ts=60 +a=6371288 +b=6371288", -600_000, -2_400_000),
        ("+proj=stere +lat_0=56 +lon_0=10.5666 +lat_ts=56 +ellps=WGS84", -422_000, 469_000),
        ("+proj=aeqd +lat_0=52.35 +lon_0=19.09 +ellps=WGS84", -480_000, 544_000),
        ("+proj=somerc +lat_0=46.95240555 +lon_0=7.43958333 +k_0=1 +x_0=2600000 +y_0=1200000 +ellps=bessel", 2255000, 1480000),
    ],
)
def test_an_odim_grid_is_where_proj_puts_it(firecube, tmp_path, projdef, west, north):
    odim["write_bytes"](tmp_path / "in.h5", "001500", projdef=projdef, west=west, north=north)
    firecube.ingest("hdf5", tmp_path / "in.h5", tmp_path / "radar.zarr")
    cube = xr.open_zarr(tmp_path / "radar.zarr")
    np.testing.assert_allclose(cube.x, west + (np.arange(odim["COLUMNS"]) + 0.5) * odim["PIXEL"], rtol=0, atol=0.02)
    np.testing.assert_allclose(cube.y, north - (np.arange(odim["ROWS"]) + 0.5) * odim["PIXEL"], rtol=0, atol=0.02)
    stored = rasterio.crs.CRS.from_wkt(cube[cube.DBZH.grid_mapping].crs_wkt)
    np.testing.assert_allclose(rasterio.warp.transform(stored, projdef, [west], [north]), [[west], [north]], rtol=0, atol=0.02)
