"""Time bins, combined tiles and preferred files, against xarray."""

import shutil

import numpy as np
import pytest
import rasterio
import xarray as xr
import zarr

CFTIME = xr.coders.CFDatetimeCoder(use_cftime=True)


def joined(files, **options):
    return xr.concat([xr.open_dataset(file, **options) for file in files], "time", data_vars="minimal")


@pytest.mark.parametrize("method", ["mean", "sum", "min", "max", "first", "last"])
def test_bins_of_packed_files_agree_with_xarray(firecube, corpus, tmp_path, method):
    files = sorted((corpus / "series/era5_monthly_files").iterdir())
    target = tmp_path / "weeks.zarr"
    options = {"time_bin": "7d", "combine": method, "variables": "t2m", "time_start": "2018-10-01"}
    for file in reversed(files):  # a week spans two files, and the earlier run's file is not at hand
        firecube.ingest("netcdf", file, target, **options)
        options = {}
    bins = joined(files).t2m.astype("f8").resample(time="168h", origin="epoch")
    cube = xr.open_zarr(target)
    xr.testing.assert_allclose(cube.t2m, getattr(bins, method)(), rtol=2e-7)
    if method not in ("first", "last"):
        np.testing.assert_array_equal(cube.t2m_count, bins.count())
    np.testing.assert_array_equal(cube.time_bnds, cube.time.values[:, None] + np.array([0, 7], "m8[D]"))
    assert set(zarr.open_group(target, mode="r", use_consolidated=False).array_keys()) == set(cube.variables)
    firecube("zarr", "validate", "-p", target)


def test_years_of_a_360_day_calendar_take_the_preferred_month(firecube, corpus, tmp_path):
    files = sorted((corpus / "series/cmip5_hadgem2_360day").iterdir())[3:5]
    options = {"time_bin": "1y", "combine": "mean"}
    refused = firecube.ingest("netcdf", files, tmp_path / "refused.zarr", expect=1, **options)
    assert "both hold tas at 2099-12-16" in refused.stderr
    target = tmp_path / "years.zarr"
    firecube.ingest("netcdf", files[0], target, **options)
    firecube.ingest("netcdf", files, target, "--resume", prefer="*_209912-*")
    months = joined(files, decode_times=CFTIME).tas.drop_duplicates("time", keep="last")
    cube = xr.open_zarr(target, decode_times=CFTIME)
    xr.testing.assert_allclose(cube.tas, months.astype("f8").resample(time="YS").mean(), rtol=2e-7)
    assert cube.tas_count.max() == 12
    assert (cube.time_bnds.values[0, 1] - cube.time_bnds.values[0, 0]).days == 360


@pytest.mark.parametrize("output", ["zarr", "icechunk"])
def test_only_the_published_mean_is_rounded(firecube, tmp_path, output):
    times = np.datetime64("2024-01-01", "ns") + np.arange(3) * np.timedelta64(1, "D")
    values = np.random.default_rng(0).normal(0, 100, (3, 500))
    target = tmp_path / "month"
    options = {"time_bin": "1mo", "combine": "mean", "dtype": "float32", "keepbits": 6}
    for day in (2, 0, 1):
        xr.Dataset({"v": (("time", "x"), values[[day]])}, {"time": times[[day]]}).to_netcdf(tmp_path / f"{day}.nc")
        firecube.ingest("netcdf", tmp_path / f"{day}.nc", target, f"--output-format={output}", **options)
        options = {}
    firecube("zarr", "validate", "-p", target)
    firecube.ingest("zarr", target, tmp_path / "copy.zarr")
    cube = xr.open_zarr(tmp_path / "copy.zarr")
    fraction, exponent = np.frexp(values.mean(axis=0))
    np.testing.assert_array_equal(cube.v[0], np.ldexp(np.round(fraction * 2**7), exponent - 7))
    assert cube.v.dtype == "f4" and cube.v.cell_methods == "time: mean"


def test_overlapping_tiles_keep_their_type_and_a_copy_counts_once(firecube, tmp_path):
    tiles = tmp_path / "tiles"
    tiles.mkdir()
    layers = np.full((2, 30, 50), np.nan)
    for i, left in enumerate((0, 20)):
        values = np.random.default_rng(i).integers(0, 4, (30, 30), "u2")
        layers[i, :, left : left + 30] = np.where(values == 0, np.nan, values)
        place = {"crs": "EPSG:32632", "transform": rasterio.Affine(10, 0, 10 * left, 0, -10, 900), "nodata": 0}
        with rasterio.open(tiles / f"{i}.tif", "w", width=30, height=30, count=1, dtype="uint16", **place) as file:
            file.write(values, 1)
    shutil.copy(tiles / "1.tif", tiles / "2.tif")
    stack = xr.DataArray(layers)
    for method, want in {"first": stack[0].fillna(stack[1]), "mean": stack.mean("dim_0")}.items():
        target = tmp_path / f"{method}.zarr"
        firecube.ingest("geotiff", tiles, target, name="v", grid_bounds="union", combine=method, pyramid=1)
        cube = xr.open_zarr(target, group="0")
        np.testing.assert_array_equal(cube.v, want)
        assert cube.v.encoding["dtype"] == ("u2" if method == "first" else "f4")
        coarse = want.coarsen(dim_1=2, dim_2=2).mean()
        np.testing.assert_allclose(xr.open_zarr(target, group="1").v, coarse, atol=0.5)
