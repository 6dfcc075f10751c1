"""Inputs that could give wrong values with no error are read rightly, or refused with a way out that works."""

import email.utils
import json
import re
import shutil
import time
from pathlib import Path

import duckdb
import h5py
import numpy as np
import pytest
import rasterio
import xarray as xr
from test_series import T2M, T850, forecast
from webserver import serving

STORED = Path(__file__).parents[1] / "stored" / "packing1"


@pytest.mark.parametrize(
    "name, moment", [("x_h06_20240115.tif", "2024-01-15T06"), ("x_20240115T063000.250Z.tif", "2024-01-15T06:30:00.25")]
)
def test_all_of_the_time_in_a_name_counts(firecube, tmp_path, name, moment):
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(1, 0, 10, 0, -1, 50)}
    with rasterio.open(tmp_path / name, "w", width=2, height=2, count=1, dtype="uint8", **place) as image:
        image.write(np.ones((1, 2, 2), "uint8"))
    refusal = firecube.ingest("geotiff", tmp_path / name, tmp_path / "c.zarr", expect=1).stderr
    firecube.ingest("geotiff", tmp_path / name, tmp_path / "c.zarr", time_from=re.search(r"filename:[^'\s]+", refusal)[0])
    assert xr.open_zarr(tmp_path / "c.zarr").time.values[0] == np.datetime64(moment)


def test_a_table_compares_global_decoding(firecube, tmp_path):
    for number, slope in enumerate([0.1, 0.2]):
        xr.Dataset({"v": ("row", [1, 2])}, attrs={"Slope": slope}).to_netcdf(tmp_path / f"{number}.nc")
    table, flags = tmp_path / "t.parquet", ["--output-format", "parquet"]
    firecube.ingest("netcdf", tmp_path / "0.nc", table, *flags)
    assert "global Slope=0.2" in firecube.ingest("netcdf", tmp_path / "*.nc", table, *flags, "--resume", expect=1).stderr
    removal = ["--force-reingest", "--transform", "attributes", "--option", 'attributes.global={"Slope":null}']
    firecube.ingest("netcdf", tmp_path / "*.nc", table, *flags, *removal)
    assert duckdb.sql(f"select count(*) from '{table}/**/*.parquet'").fetchone() == (4,)


@pytest.mark.parametrize("choice", [{}, {"filter": "shortName=t/2t"}])
def test_a_fresh_file_of_a_series_is_looked_at_until_it_settles(firecube, tmp_path, choice):
    messages, values = forecast(0, 0)
    cube = tmp_path / "c.zarr"
    with serving() as site:

        def run(count, modified):
            site.files["/2024010100.grib2"] = b"".join([messages[T850], messages[T2M]][:count])
            site.modified = email.utils.formatdate(modified, usegmt=True)
            site.requests.clear()
            times = {"series_start": "2024-01-01T00", "series_end": "2024-01-01T00"}
            firecube.ingest("grib", site.url + "/{time:%Y%m%d%H}.grib2", cube, "--resume", **times, **choice)
            return len(site.requests)

        run(1, time.time() - 60)
        nearly_settled = time.time() - 598
        run(2, nearly_settled)
        np.testing.assert_allclose(xr.open_zarr(cube).t2m.squeeze(), values[T2M], rtol=1e-6)
        time.sleep(max(0, nearly_settled + 600 - time.time()))
        run(2, nearly_settled)
        assert run(2, nearly_settled) == 0


def write_divided(path, stored):
    with h5py.File(path, "w") as file:
        file.create_dataset("ndvi", data=np.full((2, 2), stored, "int16")).attrs["scale_factor"] = 100.0


def test_a_released_cube_takes_another_packing_only_whole(firecube, tmp_path):
    cube = shutil.copytree(STORED / "cube.zarr", tmp_path / "c.zarr")
    files = shutil.copytree(STORED / "files", tmp_path / "files")
    write_divided(files / "20240102.h5", 60)
    given = {"time_from": "filename:%Y%m%d", "packing": "divide"}
    for inputs in (files, files / "20240102.h5"):
        assert "first release" in firecube.ingest("hdf5", inputs, cube, "--resume", expect=1, **given).stderr
    firecube.ingest("hdf5", files, cube, "--force-reingest", **given)
    np.testing.assert_allclose(xr.open_zarr(cube).ndvi[:, 0, 0], [0.5, 0.6])


def test_stac_passes_packing_to_its_assets(firecube, tmp_path):
    write_divided(tmp_path / "a.h5", 50)
    asset = {"href": "a.h5", "type": "application/x-hdf5", "roles": ["data"]}
    item = {"type": "Feature", "stac_version": "1.0.0", "id": "a", "assets": {"ndvi": asset}}
    (tmp_path / "a.json").write_text(json.dumps(item | {"properties": {"datetime": "2024-01-01T00:00:00Z"}}))
    firecube.ingest("stac", tmp_path / "a.json", tmp_path / "c.zarr", packing="divide")
    np.testing.assert_allclose(xr.open_zarr(tmp_path / "c.zarr").ndvi, 0.5)


def test_a_bad_item_keeps_the_slot_of_its_path(firecube, tmp_path):
    def write(day):
        (folder := tmp_path / "in" / f"2024010{day}").mkdir(parents=True, exist_ok=True)
        xr.Dataset({"v": ("x", [float(day)])}).to_netcdf(folder / "v.nc")
        return folder / "v.nc"

    files = [write(day) for day in (1, 2, 3)]
    files[1].write_bytes(b"broken")
    given = {"path_pattern": "{time:%Y%m%d}/v.nc", "on_error": "skip"}
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", expect=None, **given)
    np.testing.assert_array_equal(xr.open_zarr(tmp_path / "c.zarr").v[:, 0], [1, np.nan, 3])
    write(2)
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", "--resume", **given)
    np.testing.assert_array_equal(xr.open_zarr(tmp_path / "c.zarr").v[:, 0], [1, 2, 3])
