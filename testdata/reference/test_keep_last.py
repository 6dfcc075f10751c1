"""Products that keep only their latest data, as other readers see them."""

import json

import made_up
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from deltalake import DeltaTable
from icechunk_library import open_repository, store


def day_file(folder, *days):
    values = np.array(days, "f4")[:, None] + np.zeros((1, 400), "f4")
    return made_up.write(folder / f"{days[0]:03}.nc", days, v=("time x", values, {}))


def text_file(folder, *days):
    folder.mkdir(exist_ok=True)
    path = folder / f"{days[0]:03}.csv"
    path.write_text("time,v\n" + "".join(f"2024-01-{day + 1:02},{day}\n" for day in days))
    return path


def days_in(target, kind):
    if kind in ("parquet", "delta"):
        return sorted((DeltaTable(target).to_pandas() if kind == "delta" else pd.read_parquet(target)).v)
    if kind == "icechunk":
        cube = xr.open_zarr(store(open_repository(target)), consolidated=False, chunks=None)
    else:
        cube = xr.open_zarr(target, chunks=None).dropna("time")
    days = ((cube.time.values - np.datetime64("2024-01-01")) // np.timedelta64(1, "D")).tolist()
    assert cube.v.values[:, 0].tolist() == days
    return days


@pytest.mark.parametrize("kind", ["zarr", "icechunk", "parquet", "delta"])
def test_a_window_rolls_on_and_can_be_lengthened(firecube, tmp_path, kind):
    folder, target = tmp_path / "in", tmp_path / "out"
    product, write = ("csv", text_file) if kind in ("parquet", "delta") else ("netcdf", day_file)

    def run(*flags, **options):
        return firecube.ingest(product, folder, target, "--resume", *flags, **options)

    def figures(done):
        pipeline = json.loads(done.stdout)["metrics"]["pipeline"]
        return [pipeline[key] for key in ("files_processed", "files_skipped", "files_too_old", "rows_deleted")]

    oldest = write(folder, 2)
    for days in [(3,), (4, 5, 6), (7, 8)]:
        write(folder, *days)
    run("--output-format", kind)

    plan = json.loads(run("--dry-run", keep_last="3d").stdout)
    assert plan["rows_deleted"] == 3 and "before 2024-01-06T00:00:00" in plan["effects"][0]
    assert "--yes" in run(keep_last="3d", expect=2).stderr
    assert days_in(target, kind) == [2, 3, 4, 5, 6, 7, 8]
    assert figures(run("-y", keep_last="3d")) == [0, 4, 0, 3]
    assert days_in(target, kind) == [5, 6, 7, 8]

    early = write(folder, 0)
    write(folder, 1, 9)
    assert figures(run()) == [1, 2, 3, 0]
    oldest.unlink()
    assert figures(run()) == [0, 3, 2, 1]
    assert figures(run()) == [0, 3, 2, 0]
    assert days_in(target, kind) == [6, 7, 8, 9]
    assert json.loads(firecube("inspect", target, "--format", "json").stdout)["items"] == 3
    assert any(f'"removed":["{oldest.as_uri()}"]' in entry.read_text() for entry in target.glob(".firecube/log/*"))

    run(keep_last="6d", on_overlap="keep")
    assert days_in(target, kind) == [3, 4, 5, 6, 7, 8, 9]
    early.touch()
    assert figures(run()) == [0, 4, 1, 0]
    firecube("parquet" if product == "csv" else "zarr", "validate", "-p", target)


def test_a_misdated_row_makes_nothing_old(firecube, tmp_path):
    path, target = text_file(tmp_path / "in", 0, 1, 2), tmp_path / "out"
    (path.parent / "wrong.csv").write_text("time,v\n2024-01-04,3\n2099-01-01,99\n")
    for _ in range(2):
        done = firecube.ingest("csv", path.parent, target, "--resume", keep_last="2d")
    assert "misdated" in done.stderr
    assert days_in(target, "parquet") == [1, 2, 3, 99]


def test_a_recipe_asks_too(firecube, tmp_path):
    folder, target, recipe = text_file(tmp_path / "in", 0, 1, 2).parent, tmp_path / "out", tmp_path / "recipe.yaml"
    firecube.ingest("csv", folder, target)
    output = {"format": "parquet", "path": str(target), "mode": "resume", "keep_last": "1d"}
    recipe.write_text(json.dumps({"inputs": {"a": {"format": "csv", "path": str(folder)}}, "outputs": {"b": output}}))
    firecube("run", recipe, expect=2)
    firecube("run", recipe, "-y")
    assert days_in(target, "parquet") == [1, 2]


def test_a_delta_table_of_array_files_remembers_its_format_and_says_how_to_open_it(firecube, tmp_path):
    folder, target = day_file(tmp_path / "in", 0).parent, tmp_path / "out"
    firecube.ingest("netcdf", folder, target, "--output-format=delta")
    day_file(folder, 1)
    opened = {}
    exec(json.loads(firecube.ingest("netcdf", folder, target, "--resume").stdout)["python"], opened)
    assert opened["table"].v.value_counts().to_dict() == {0: 400, 1: 400}
