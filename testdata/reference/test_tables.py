"""Parquet output as pyarrow, DuckDB, pandas and Polars read it."""

import csv
import json
import re
import struct
import zipfile

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xarray as xr
from conftest import ROOT

SAMPLES = ROOT / "testdata" / "samples" / "csv"


def read(dataset):
    """The table, once all four readers agree on it."""
    table = pq.read_table(dataset)
    names = [name for name in table.column_names if not name.startswith("by_")]
    want = table.select(names)
    files = f"{dataset}/**/*.parquet"
    others = {
        "duckdb": duckdb.connect().execute("set timezone = 'UTC'").execute("from read_parquet(?)", [files]).to_arrow_table(),
        "polars": pl.read_parquet(files).to_arrow(),
        "pandas": pa.Table.from_pandas(pd.read_parquet(dataset, dtype_backend="pyarrow")),
    }
    for reader, got in others.items():
        for name in names:
            if pa.types.is_null(want[name].type):
                assert got[name].null_count == len(want), (reader, name)
            else:
                assert got[name].cast(want[name].type).equals(want[name]), (reader, name)
    assert len(pd.read_parquet(dataset)) == len(want)
    return want


def ingested(firecube, source, folder, product="csv", **options):
    firecube.ingest(product, source, folder / "out.parquet", "--output-format", "parquet", **options)
    return read(folder / "out.parquet")


def uncommented(path):
    return [line for line in path.read_text().splitlines() if not line.startswith("#")]


def with_declared_fills(path):
    """The lines of a NOAA file, with nan for each value that a comment declares as its column's fill value."""
    fills = dict(re.findall(r"^# (\w+):_FillValue : (\S+)", path.read_text(), re.MULTILINE))
    header, *rows = uncommented(path)
    cells = [zip(header.split(), row.split(), strict=True) for row in rows]
    return [header, *(" ".join("nan" if cell == fills.get(name) else cell for name, cell in row) for row in cells)]


def without_units(lines):
    return lines[:1] + lines[2:]


# For each file: its table as plain lines, its delimiter, and the types of some columns.
UTC, NAIVE = "timestamp[us, tz=UTC]", "timestamp[us]"
CORPUS_TABLES = {
    "CO-OPS_9415020_wl.csv": (uncommented, ",", {"Date": "date32[day]", "Preliminary (ft)": "null", "Verified (ft)": "double"}),
    "MODIS_C6_1_Global_24h.csv": (uncommented, ",", {"acq_date": "date32[day]", "acq_time": "string", "confidence": "int64"}),
    "cams_radiation_1min_verbose.csv": (lambda p: [line.lstrip("# ") for line in p.read_text().splitlines()[-5:]], ";", {"TOA": "double"}),
    "co2_brw_surface-insitu_1_ccgg_MonthlyData.txt": (
        with_declared_fills,
        " ",
        {"year": "int64", "time_decimal": "double", "qcflag": "string"},
    ),
    "erddap_buoy.csv": (lambda p: without_units(uncommented(p)), ",", {"time": UTC, "wtmp": "double"}),
    "erddap_sst.csv": (lambda p: without_units(uncommented(p)), ",", {"time": UTC, "analysed_sst": "double"}),
    "isd_07156099999.csv": (uncommented, ",", {"STATION": "string", "DATE": NAIVE, "LATITUDE": "double", "SLP": "string"}),
    "produkt_klima_tag_20200227_20200930_00011.txt": (uncommented, ";", {"STATIONS_ID": "int64", "FX": "double"}),
    "pvgis_hourly_Timeseries_45.000_8.000_SA_30deg_0deg_2016_2016.csv": (lambda p: uncommented(p)[8:23], ",", {"time": NAIVE}),
    "sgpmetE13.b1.20210401.000000.csv": (uncommented, ",", {"time": NAIVE, "qc_temp_mean": "int64"}),
    "test_psm3_2019_5min.csv": (uncommented, ",", {"column_1": UTC, "Temperature": "double"}),
}


def assert_same_cells(table, lines, delimiter, types):
    header, *rows = csv.reader(lines, delimiter=delimiter)
    assert table.column_names == [name.strip() or f"column_{i + 1}" for i, name in enumerate(header)]
    assert {name: str(table[name].type) for name in types} == types
    for column, cells in zip(table.columns, zip(*rows, strict=True), strict=True):
        if pa.types.is_string(column.type):
            assert [value and value.strip() for value in column.to_pylist()] == [cell.strip() if cell else None for cell in cells]
            continue
        cells = [None if cell.strip() in ("", "-", "nan", "NaN") else cell.strip() for cell in cells]
        if pa.types.is_temporal(column.type):
            want = pd.to_datetime([cell.replace(":", "T") if len(cell) == 13 else cell for cell in cells], utc=True)
            assert (pd.to_datetime(column.to_pandas(), utc=True) == want).all()
        else:
            number = int if pa.types.is_integer(column.type) else float
            assert column.to_pylist() == [cell and number(cell) for cell in cells]


def test_every_corpus_table_is_covered(corpus):
    assert sorted(path.name for path in (corpus / "csv").iterdir()) == sorted(CORPUS_TABLES)


@pytest.mark.parametrize("name", CORPUS_TABLES)
def test_a_real_file_needs_no_option(firecube, corpus, tmp_path, name):
    lines, delimiter, types = CORPUS_TABLES[name]
    assert_same_cells(ingested(firecube, corpus / "csv" / name, tmp_path), lines(corpus / "csv" / name), delimiter, types)


def test_a_series_grows_run_by_run(firecube, corpus, tmp_path):
    lines = []
    for path in sorted((corpus / "series" / "ndbc_csv").iterdir()):
        header, _, *rows = (line for line in uncommented(path) if "," in line)
        lines = (lines or [header]) + rows
        table = ingested(firecube, path, tmp_path)
    assert_same_cells(table, lines, ",", {"time": UTC, "wspd": "double"})
    assert table.schema.field("wspd").metadata[b"units"] == b"m s-1"


@pytest.mark.parametrize(
    ("series", "dims"),
    [("goes16_glm_lightning", ["number_of_events"]), ("argo_profiles", ["N_PROF", "N_LEVELS"]), ("arm_met_daily", ["time"])]
)
def test_netcdf_becomes_decoded_rows(firecube, corpus, tmp_path, series, dims):
    folder = corpus / "series" / series
    got = ingested(firecube, folder, tmp_path, "netcdf", **({} if dims == ["time"] else {"row_dims": dims})).to_pandas()
    start = 0
    for path in sorted(folder.iterdir()):
        with xr.open_dataset(path, decode_timedelta=False) as source:
            sizes = {dim: source.sizes[dim] for dim in dims}
            rows = got[start : start + np.prod(list(sizes.values()))]
            start += len(rows)
            variables = {name: v for name, v in source.variables.items() if set(v.dims) <= set(dims)}
            assert set(variables) <= set(got.columns)
            for name, variable in variables.items():
                want, column = variable.set_dims(sizes).values.ravel(), rows[name]
                if want.dtype.kind == "M":
                    assert (abs(column.dt.tz_localize(None).to_numpy() - want) < np.timedelta64(1, "ms")).all(), name
                elif want.dtype.kind in "OS":
                    assert list(column.str.strip()) == [v.decode().strip() if isinstance(v, bytes) else "" for v in want], name
                elif "scale_factor" in variable.encoding:  # which xarray unpacks in single precision
                    np.testing.assert_allclose(column, want, rtol=0, atol=3e-7 * np.nanmax(abs(want)), err_msg=name)
                else:
                    np.testing.assert_array_equal(column.to_numpy(dtype="f8"), want.astype("f8"), err_msg=name)
    assert start == len(got)


def test_every_encoding_reads_back_and_prunes_rightly(firecube, tmp_path):
    rng, rows = np.random.default_rng(1), 150_000
    gaps = rng.random(rows) < 0.1
    want = pa.table(
        {
            "time": pa.array(np.datetime64("2024-01-01", "us") + np.sort(rng.integers(0, 10**6, rows)).astype("m8[s]")),
            "count": pa.array(rng.integers(-(10**6), 10**6, rows), mask=gaps),
            "wide": rng.integers(0, 2**61, rows),
            "long": pa.array(rng.integers(-(2**63), 2**63 - 1, rows), mask=gaps),
            "flag": np.repeat(rng.integers(0, 3, rows // 50), 50),
            "degrees": pa.array(rng.uniform(-90, 90, rows).round(5), mask=gaps),
            "measured": pa.array(rng.normal(size=rows) * 10.0 ** rng.integers(-8, 8, rows), mask=gaps),
            "hundredths": rng.normal(size=rows).round(2),
            "label": pa.array(rng.choice(["a", 'b, "c"', "d\ne", "é"], rows), mask=gaps),
            "unique": pa.array([f"row {i}" for i in range(rows)], mask=gaps),
            "truth": pa.array(rng.random(rows) < 0.5, mask=gaps),
        }
    )
    pl.from_arrow(want).write_csv(tmp_path / "all.csv")
    assert ingested(firecube, tmp_path / "all.csv", tmp_path, parquet_row_group_size=140_000).equals(want)
    (part,) = (tmp_path / "out.parquet").glob("*.parquet")
    group = pq.read_metadata(part).row_group(0)
    for i, name in enumerate(want.column_names):
        column, values = group.column(i), want[name][:140_000]
        assert column.compression == "ZSTD"
        assert {"min": column.statistics.min, "max": column.statistics.max} == pa.compute.min_max(values).as_py(), name
        assert column.statistics.null_count == values.null_count


def test_partition_values_read_back_as_they_were(firecube, tmp_path):
    values = ["04", "4", "a/b", "x=y", None, "NULL", "..", "50%", "é *?", "x" * 300]
    pl.DataFrame({"key": values, "n": range(len(values))}).write_csv(tmp_path / "keys.csv")
    firecube.ingest("csv", tmp_path / "keys.csv", tmp_path / "out", parquet_partition_by="key")
    assert pq.read_table(tmp_path / "out").sort_by("n")["key"].to_pylist() == values
    assert pd.read_parquet(tmp_path / "out").sort_values("n")["key"].replace({np.nan: None}).tolist() == values
    assert [key for (key,) in duckdb.sql(f"select key from '{tmp_path}/out/**/*.parquet' order by n").fetchall()] == values
    assert pl.read_parquet(f"{tmp_path}/out/**/*.parquet").sort("n")["key"].to_list() == values


def test_points_are_geoparquet_in_monthly_folders(firecube, tmp_path):
    firecube.ingest("csv", SAMPLES, tmp_path / "out", geometry="lon,lat", parquet_partition_by="month", source_column="file")
    table = pq.read_table(tmp_path / "out", filters=[("by_month", "=", "2024-02")])
    assert set(table["file"].to_pylist()) == {"stations_202402.csv"}
    assert json.loads(table.schema.metadata[b"geo"])["columns"]["geometry"]["geometry_types"] == ["Point"]
    assert [struct.unpack("<BIdd", point) for point in table["geometry"].to_pylist()] == [(1, 1, 8.55, 47.38), (1, 1, 2.35, 48.86)] * 5
    assert duckdb.sql(f"select geometry::text from '{tmp_path}/out/**/*.parquet' limit 1").fetchone() == ("POINT (8.55 47.38)",)


def test_sentinel3_products_zipped_unpacked_and_empty(firecube, tmp_path):
    head = "#title = SLSTR Level 2 Product, FRP\n\nlat(deg),lon(deg),day,time,D/N,FRP(MW)\n"
    source = tmp_path / "in"
    (source / "B.SEN3").mkdir(parents=True)
    (source / "B.SEN3" / "FRP_MWIR1km_standard.csv").write_text(head + "1.5,2.5,2026-01-21,20:00:01,N,3\n")
    for name, rows in (("A", "-13.5,20.25,2026-01-20,08:16:39,D,8.5\n"), ("C", "")):
        with zipfile.ZipFile(source / f"{name}.SEN3.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"{name}.SEN3/FRP_MWIR1km_standard.csv", head + rows)
            archive.writestr(f"{name}.SEN3/FRP_SWIR500m.csv", head + "0,0,2026-01-20,00:00:00,D,1\n")
    assert len(ingested(firecube, source / "C.SEN3.zip", tmp_path, "sentinel3_frp")) == 0
    table = ingested(firecube, source, tmp_path, "sentinel3_frp", resume_existing=True)
    assert table.column_names == ["lat(deg)", "lon(deg)", "timestamp", "D/N", "FRP(MW)", "source_product"]
    assert table["source_product"].to_pylist() == ["A.SEN3", "B.SEN3"]
    assert [t.isoformat() for t in table["timestamp"].to_pylist()] == ["2026-01-20T08:16:39+00:00", "2026-01-21T20:00:01+00:00"]
