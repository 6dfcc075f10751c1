"""Recipes that change stored data, read back with xarray and pandas."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr


@pytest.fixture
def run(firecube, tmp_path, monkeypatch):
    """Write one file for each day into a new folder, and run a recipe over that."""
    monkeypatch.chdir(tmp_path)

    def run(kind, folder, values, settings="", expect=0, transform="[]"):
        Path(folder).mkdir(exist_ok=True)
        for day, value in values.items():
            time = np.datetime64(f"2024-01-{day:02}T12:00", "ns")
            if value is None:
                Path(f"{folder}/{day}.{'nc' if kind == 'zarr' else 'csv'}").write_text('a,b\n"torn\n1,2,3')
            elif kind == "zarr":
                xr.Dataset({"v": ("time", [float(value)])}, {"time": [time]}).to_netcdf(f"{folder}/{day}.nc")
            else:
                pd.DataFrame({"time": [time], "v": [value]}).to_csv(f"{folder}/{day}.csv", index=False)
        Path("recipe.yaml").write_text(
            f"inputs: {{new: {{format: {'netcdf' if kind == 'zarr' else 'csv'}, path: {folder}}}}}\n"
            f"transform: {transform}\noutputs: {{out: {{format: {kind}, path: out, {settings}}}}}"
        )
        return firecube("run", "recipe.yaml", expect=expect)

    return run


def stored(kind):
    rows = xr.open_zarr("out").to_dataframe().reset_index() if kind == "zarr" else pd.read_parquet("out")
    return sorted(zip(rows.dropna()["time"].dt.day, rows["v"].dropna(), strict=True))


RANGE = "replace_where: 2024-01-02:2024-01-04"
OLD = {1: 1, 2: 2, 3: 3, 4: 4, 5: 5}


@pytest.mark.parametrize("kind", ["zarr", "parquet"])
def test_replace_where_leaves_only_the_new_data_in_its_range(run, kind):
    run(kind, "old", OLD)
    for _ in range(2):
        run(kind, "new", {2: 20, 3: 3}, RANGE)
        assert stored(kind) == [(1, 1), (2, 20), (3, 3), (5, 5)]


@pytest.mark.parametrize("kind", ["zarr", "parquet"])
def test_replace_where_that_fails_loses_nothing(run, kind):
    run(kind, "old", OLD)
    run(kind, "torn", {2: 20, 3: None}, RANGE, expect=1)
    run(kind, "torn", {}, RANGE + ", pipeline_batch_size: 1", expect=1)
    run(kind, "empty", {}, RANGE, expect=1)
    assert "outside replace_where" in run(kind, "wide", {2: 20, 5: 50}, RANGE, expect=1).stderr
    assert stored(kind) == list(OLD.items())


def test_replace_where_changes_a_table_in_one_commit(run, firecube):
    run("parquet", "old", OLD)
    run("parquet", "new", {2: 20, 3: 30}, RANGE + ", pipeline_batch_size: 1")
    assert [span["type"] for span in json.loads(firecube("chunks", "list", "-p", "out", "-f", "json").stdout)] == ["span", "span"]
    assert stored("parquet") == [(1, 1), (2, 20), (3, 30), (5, 5)]
    assert "in one commit" in run("parquet", "new", {}, RANGE + ", on_error: skip", expect=2).stderr


@pytest.mark.parametrize("kind", ["zarr", "parquet"])
def test_replace_where_keeps_what_a_reused_file_name_stored_elsewhere(run, kind):
    run(kind, "in", {1: 1, 2: 2})
    max(Path("in").iterdir()).replace(min(Path("in").iterdir()))
    assert "would be lost" in run(kind, "in", {}, RANGE, expect=1).stderr
    assert stored(kind) == [(1, 1), (2, 2)]


@pytest.mark.parametrize("kind", ["zarr", "parquet"])
def test_modes(run, kind):
    run(kind, "in", {1: 1})
    run(kind, "in", {2: 2}, expect=1)
    run(kind, "in", {}, "mode: resume")
    run(kind, "in", {1: 10}, "mode: overwrite")
    assert stored(kind) == [(1, 10), (2, 2)]


def test_merge_keys_replace_rows(run):
    run("parquet", "old", {1: 1, 2: 2}, "merge_keys: [time]")
    run("parquet", "new", {2: 20, 3: 30}, "merge_keys: [time]")
    assert stored("parquet") == [(1, 1), (2, 20), (3, 30)]


@pytest.mark.parametrize("kind", ["zarr", "parquet"])
def test_subset_of_time_passes_over_whole_items(run, kind):
    subset = "{type: subset, params: {ranges: {time: [2024-01-02, 2024-01-03]}}}"
    for _ in range(2):
        run(kind, "in", {} if Path("in").exists() else OLD, "mode: resume", transform=subset)
        assert stored(kind) == [(2, 2), (3, 3)]


@pytest.mark.parametrize("kind", ["zarr", "parquet"])
def test_data_time_mark_misses_a_late_file_that_resume_finds(run, kind):
    incremental = "incremental: true, mark_type: data_time, mark_store: {type: file, params: {path: mark.json}}"
    run(kind, "in", {9: 9}, incremental)
    run(kind, "in", {8: 8, 10: 10}, incremental)
    assert stored(kind) == [(9, 9), (10, 10)]
    run(kind, "in", {}, "mode: resume, on_late: insert" if kind == "zarr" else "mode: resume")
    assert stored(kind) == [(8, 8), (9, 9), (10, 10)]


@pytest.mark.parametrize(
    ("transform", "ids"),
    [
        ("{type: rename, params: {names: {v: w}}}", ["1.50", "1e3", "2.0", "x7"]),
        ("{type: subset, params: {ranges: {v: [2, 9]}}}", ["1e3", "2.0", "x7"]),
        ("""{type: filter, params: {where: 'id in ["1.50", "x7"] or v == 3'}}""", ["1.50", "1e3", "x7"]),
    ],
)
def test_transforms_keep_spellings_and_pass_empty_files(run, transform, ids):
    Path("in").mkdir()
    for name, text in {"a": "id,v\n1.50,1\n2.0,2\n1e3,3\n", "b": "", "c": "id,v\nx7,4\n"}.items():
        Path(f"in/{name}.csv").write_text(text)
    run("parquet", "in", {}, transform=transform)
    assert sorted(pd.read_parquet("out")["id"]) == ids


def test_subset_of_an_image_lies_where_gdal_cuts_it(firecube, tmp_path):
    scene, corner = tmp_path / "scene_20240131.tif", rasterio.Affine(30, 0, 500_000, 0, -30, 4_000_000)
    with rasterio.open(scene, "w", "GTiff", 8, 8, 1, "EPSG:32633", corner, "uint8") as image:
        image.write(np.arange(64, dtype="u1").reshape(1, 8, 8))
    cut = {"transform": "subset", "subset.ranges": {"x": [500_060, None], "y": [None, 3_999_910]}}
    firecube.ingest("geotiff", scene, tmp_path / "cut.zarr", **cut)
    cube = xr.open_zarr(tmp_path / "cut.zarr", decode_coords="all")
    assert list(map(float, cube.spatial_ref.GeoTransform.split())) == [500_060, 30, 0, 3_999_910, 0, -30]
    with rasterio.open(f'ZARR:"{tmp_path / "cut.zarr"}":/{next(iter(cube.data_vars))}') as image:
        assert image.transform == rasterio.Affine(30, 0, 500_060, 0, -30, 3_999_910)
