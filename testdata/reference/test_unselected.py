"""Files that have none of the selected variables, as when each variable comes in a file of its own."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import xarray as xr


def download(folder, day):
    """A zip with one file for each variable."""
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"day{day}.zip", "w") as archive:
        for name in ("t2m", "tp"):
            path = folder.parent / f"{name}.nc"
            time = [np.datetime64(f"2024-01-0{day}", "ns")]
            xr.Dataset({name: (("time", "x"), [[1.0, day]])}, coords={"time": time, "x": [0, 1]}).to_netcdf(path)
            archive.write(path, path.name)


@pytest.mark.parametrize("output", ["zarr", "parquet"])
def test_they_are_left_out_unless_they_are_all(firecube, tmp_path, output):
    inputs, target = tmp_path / "in", tmp_path / f"out.{output}"
    ingest = ("ingest", "netcdf", "-i", inputs, "-t", target, "--output-format", output, "--resume")
    download(inputs, 1)
    assert "there is no variable 't2n'" in firecube(*ingest, "--variables", "t2n", expect=1).stderr
    for day in (1, 2):
        download(inputs, day + 1)
        assert "day1.zip!/tp.nc" in firecube(*ingest, "--variables", "t2m").stderr
    download(inputs, 4)
    assert "day1.zip!/tp.nc" in firecube(*ingest).stderr
    assert "the product remembers" in firecube(*ingest[:3], tmp_path / "tp.nc", *ingest[4:], expect=1).stderr
    if output == "zarr":
        cube = xr.open_zarr(target)
        assert list(cube.data_vars) == ["t2m"]
        assert cube.t2m.values[:, 1].tolist() == [1, 2, 3, 4]


def test_a_stored_file_that_loses_the_variable_is_refused(firecube, tmp_path):
    inputs = tmp_path / "in"
    ingest = ("ingest", "netcdf", "-i", inputs, "-t", tmp_path / "out.zarr", "--resume", "--variables", "t2m")
    for day in (1, 2):
        download(inputs, day)
    firecube(*ingest)
    with zipfile.ZipFile(inputs / "day2.zip", "w") as archive:
        archive.write(tmp_path / "tp.nc", "t2m.nc")
    assert "day2.zip!/t2m.nc: nothing is selected" in firecube(*ingest, expect=1).stderr


def daily(folder, day, variable, name="sst_2024010{}.nc"):
    folder.mkdir(exist_ok=True)
    coords = {"time": [np.datetime64(f"2024-01-0{day}", "ns")], "x": [0, 1]}
    xr.Dataset({variable: (("time", "x"), [[1.0, day]])}, coords=coords).to_netcdf(folder / name.format(day))


@pytest.mark.parametrize("output", ["zarr", "parquet"])
@pytest.mark.parametrize("mode", ["--resume", "--incremental --mark-type name"])
def test_a_day_whose_variable_is_renamed_is_held(firecube, tmp_path, output, mode):
    inputs, target = tmp_path / "in", tmp_path / f"out.{output}"
    ingest = ("ingest", "netcdf", "-i", inputs, "-t", target, "--output-format", output, *mode.split())
    for day, variable in enumerate(["sst", "temp", "sst", "sst"], 1):
        daily(inputs, day, variable)
    for stored, selection in (3, ["--variables", "sst"]), (0, ["--variables", "sst"]), (0, []):
        run = firecube(*ingest, *selection, expect=1)
        assert "sst_20240102.nc: nothing is selected" in run.stderr
        assert json.loads(run.stdout)["metrics"]["pipeline"]["files_processed"] == stored
    late = ("--on-late", "insert") if output == "zarr" else ()
    firecube(*ingest, "--variables", "sst,temp", *late)
    if output == "zarr":
        rows = xr.open_zarr(target).to_dataframe()
    else:
        rows = pd.read_parquet(target)
    assert rows.temp.dropna().tolist() == [1, 2]
    assert rows.sst.count() == 6


@pytest.mark.parametrize("name", ["2024010{}_B", "2024/01/0{}/B"])
def test_a_remembered_selection_leaves_out_the_numbered_bands_of_dated_scenes(firecube, tmp_path, name):
    inputs, target = tmp_path / "in", tmp_path / "out.zarr"
    for day, selection in (1, ["--variables", "b4"]), (2, []):
        (inputs / name.format(day)).parent.mkdir(parents=True, exist_ok=True)
        for band in "48":
            daily(inputs, day, f"b{band}", f"{name}{band}.nc")
        assert "B8.nc" in firecube("ingest", "-i", inputs, "-t", target, "--resume", *selection).stderr
    assert xr.open_zarr(target).b4.values[:, 1].tolist() == [1, 2]


def test_a_mistyped_name_does_not_move_the_mark(firecube, tmp_path):
    inputs, target = tmp_path / "in", tmp_path / "out.zarr"
    ingest = ("ingest", "netcdf", "-i", inputs, "-t", target, "--mark-type", "name", "--incremental")
    daily(inputs, 1, "sst", "{}.nc")
    firecube(*ingest, "--variables", "sst")
    for day in (2, 3):
        daily(inputs, day, "sst", "{}.nc")
    assert "are left out" in firecube(*ingest, "--variables", "sts").stderr
    firecube(*ingest, "--variables", "sst")
    assert xr.open_zarr(target).sst.values[:, 1].tolist() == [1, 2, 3]
