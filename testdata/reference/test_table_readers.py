"""Default tables of every product, as the common readers open them."""

import json

import duckdb
import geopandas
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import ROOT
from test_tables import read

SAMPLES = ROOT / "testdata" / "samples"
FIRES = "lat(deg),lon(deg),day,time,FRP(MW)\n1.5,2.5,2026-01-21,20:00:01,3\n-13.5,20.25,2026-01-21,20:00:02,8.5\n"

# Each product's input, the options that it needs to give rows, and its columns of position.
PRODUCTS = {
    "csv": ("csv", {}, "lon,lat"),
    "netcdf": ("netcdf", {"row_dims": "time,lat,lon"}, "lon,lat"),
    "hdf5": ("netcdf/sst_20240101.nc", {"row_dims": "time,lat,lon"}, "lon,lat"),
    "zarr": ("../stored/format1/cube.zarr", {}, "lon,lat"),
    "grib": ("grib/forecast/model.t00z.f000", {}, "longitude,latitude"),
    "geotiff": ("geotiff/scene_20240131.tif", {}, None),
    "sentinel3_frp": (None, {}, "lon(deg),lat(deg)"),
}


@pytest.mark.parametrize("product", PRODUCTS)
def test_every_product_gives_a_table_that_every_reader_opens(firecube, tmp_path, product):
    sample, options, position = PRODUCTS[product]
    source = SAMPLES / sample if sample else tmp_path / "A.SEN3"
    if not sample:
        source.mkdir()
        (source / "FRP_MWIR1km_standard.csv").write_text(FIRES)
    firecube.ingest(product, source, tmp_path / "plain", "--output-format", "parquet", **options)
    table = read(tmp_path / "plain")
    assert len(table) > 0
    if position is None:  # its coordinates are in metres
        return

    firecube.ingest(product, source, tmp_path / "points", "--output-format", "parquet", geometry=position, **options)
    lon, lat = (table[name].to_numpy() for name in position.split(","))
    lon = np.where(lon > 180, lon - 360, lon)
    points = geopandas.read_parquet(tmp_path / "points")
    assert np.array_equal(points.geometry.x, lon) and np.array_equal(points.geometry.y, lat)

    west, north = float(lon.max()), float(lat.max())
    inside = geopandas.read_parquet(tmp_path / "points", bbox=(west, -90, 180, north))
    assert 0 < len(inside) == (lon >= west).sum() < len(table)
    files = f"{tmp_path}/points/**/*.parquet"
    assert duckdb.sql(f"select max(geometry_bbox.xmax) from '{files}'").fetchone() == (west,)
    assert pl.read_parquet(files)["geometry_bbox"].struct.field("ymax").max() == north


def test_measured_floats_are_split_only_when_asked(firecube, tmp_path):
    values = np.random.default_rng(1).normal(size=(3, 500))

    def add(day, **options):
        pl.DataFrame({"v": values[day]}).write_csv(tmp_path / f"{day}.csv")
        firecube.ingest("csv", tmp_path / f"{day}.csv", tmp_path / "out", **options)
        newest = max((tmp_path / "out").glob("*.parquet"))
        return "BYTE_STREAM_SPLIT" in pq.read_metadata(newest).row_group(0).column(0).encodings

    assert [add(0), add(1, parquet_float_encoding="byte_stream_split"), add(2)] == [False, True, True]
    assert np.array_equal(read(tmp_path / "out")["v"], values.ravel())


@pytest.mark.parametrize("layout", [{}, {"parquet_partition_by": "station"}])
def test_readers_fail_on_a_consolidation_that_was_killed(firecube, tmp_path, layout):
    out = tmp_path / "out"
    firecube.ingest("csv", SAMPLES / "csv", out, pipeline_batch_size=1, **layout)
    firecube("parquet", "consolidate", "-p", out)

    # Go back to the moment at which the old parts had gone, and one new part had yet to arrive.
    entries = sorted((out / ".firecube" / "log").glob("*.json"))
    for entry in entries[-2:]:
        entry.unlink()
    (out / ".firecube" / "snapshot").unlink(missing_ok=True)
    rewrite = json.loads(entries[-3].read_text())["commit"]["rewrite"]
    for barrier in rewrite["hide"]:
        (out / barrier).write_text("firecube is replacing parts of this table")
    move = rewrite["moves"][0]
    (out / move["from"]).parent.mkdir(parents=True, exist_ok=True)
    (out / move["to"]).rename(out / move["from"])

    files = f"{out}/**/*.parquet"
    for count in (
        lambda: duckdb.connect().sql(f"select count(*) from '{files}'").fetchone(),
        lambda: pl.scan_parquet(files).select(pl.len()).collect(),
        lambda: pq.read_table(out),
        lambda: pd.read_parquet(out),
    ):
        with pytest.raises((duckdb.Error, pl.exceptions.PolarsError, pa.ArrowInvalid)):
            count()
    assert "parquet repair" in firecube("parquet", "validate", "-p", out, expect=1).stderr
    firecube("parquet", "repair", "-p", out)
    assert len(read(out)) == 20
