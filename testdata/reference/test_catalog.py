"""Intake reads the data through the catalogue, and pystac reads the Collection."""

import json
from datetime import UTC, datetime

import intake
import pystac.validation
import pytest
import rasterio
import scenes
import xarray as xr
from pystac.extensions.datacube import DatacubeExtension
from pystac.extensions.table import TableExtension
from rasterio.warp import transform_bounds

TEMPLATE = "{env(HOME)} {{ 1 + 1 }}"


def open_intake(firecube, product, *flags):
    firecube("catalog", "intake", "-p", product, "-o", product.parent / "catalog.yaml", *flags)
    return intake.open_catalog(str(product.parent / "catalog.yaml"))


def open_stac(firecube, product):
    document = json.loads(firecube("catalog", "stac", "-p", product).stdout)
    # The core schema comes with pystac; those of extensions would be fetched.
    pystac.validation.validate_dict(document, extensions=[])
    return pystac.Collection.from_dict(document)


def test_cube_with_text_that_looks_like_templates(firecube, tmp_path):
    cube, title = tmp_path / f"{TEMPLATE}.zarr", f"data(x) {TEMPLATE} <img>"
    firecube.ingest("netcdf", scenes.weather(tmp_path / "in", [1, 2, 3], title), cube)
    catalog = open_intake(firecube, cube)
    assert list(catalog) == [TEMPLATE]
    assert catalog[TEMPLATE].metadata["description"].strip() == title
    xr.testing.assert_identical(catalog[TEMPLATE].read(), xr.open_zarr(cube))

    collection = open_stac(firecube, cube)
    datacube = DatacubeExtension.ext(collection)
    assert collection.description.endswith(r"\<img\>")
    assert collection.extent.spatial.bboxes == [[-180, -90, 180, 90]]
    assert collection.extent.temporal.intervals == [[datetime(2024, 1, day, tzinfo=UTC) for day in (1, 3)]]
    lat, time = datacube.dimensions["lat"], datacube.dimensions["time"]
    assert (lat.axis, lat.extent, lat.step, time.step) == ("y", [-89, 89], 2, "P1D")
    assert (datacube.variables["sst"].dimensions, datacube.variables["sst"].unit) == (["time", "lat", "lon"], "degC")


def test_groups_in_a_360_day_calendar(firecube, tmp_path):
    time = ("time", [0, 1], {"units": "days since 2024-02-29", "calendar": "360_day"})
    for mode, group in [("w", "land"), ("a", "data(sea)")]:
        xr.Dataset({"v": ("time", [1.0, len(group)])}, {"time": time}).to_netcdf(tmp_path / "in.nc", mode=mode, group=group)
    firecube.ingest("netcdf", tmp_path / "in.nc", tmp_path / "cube.zarr")
    catalog = open_intake(firecube, tmp_path / "cube.zarr", "--collection-id", "model")
    assert {name: catalog[name].read().v.values[1] for name in catalog} == {"model/land": 4, "model/data(sea)": 9}
    assert open_stac(firecube, tmp_path / "cube.zarr").extent.temporal.intervals[0][1] == datetime(2024, 2, 29, tzinfo=UTC)


def test_table_across_the_antimeridian(firecube, tmp_path):
    table = tmp_path / "buoys.parquet"
    firecube.ingest("csv", scenes.buoys(tmp_path / "in", [1, 2]), table, parquet_partition_by="day")
    assert open_intake(firecube, table)["buoys"].read().height.tolist() == [1.5, 1.5, 2.5, 2.5]
    collection = open_stac(firecube, table)
    assert collection.extent.spatial.bboxes == [[170.5, -10, -175.5, 20]]
    assert [column.name for column in TableExtension.ext(collection).columns] == ["time", "lon", "lat", "height"]


def test_box_of_a_utm_scene(firecube, corpus, tmp_path):
    scene = min((corpus / "series" / "landsat8_b4_geotiff").iterdir())
    firecube.ingest("geotiff", scene, tmp_path / "cube.zarr")
    with rasterio.open(scene) as image:
        want, code = transform_bounds(image.crs, "EPSG:4326", *image.bounds), image.crs.to_epsg()
    collection = open_stac(firecube, tmp_path / "cube.zarr")
    assert collection.extent.spatial.bboxes[0] == pytest.approx(want, abs=1e-4)
    assert DatacubeExtension.ext(collection).dimensions["x"].reference_system == code
