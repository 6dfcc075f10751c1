"""Files that have none of the selected variables, as when each variable comes in a file of its own."""

import zipfile

import numpy as np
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
    assert "repeat this one" in firecube(*ingest, expect=1).stderr
    if output == "zarr":
        cube = xr.open_zarr(target)
        assert list(cube.data_vars) == ["t2m"]
        assert cube.t2m.values[:, 1].tolist() == [1, 2, 3]


def test_a_stored_file_that_loses_the_variable_is_refused(firecube, tmp_path):
    inputs = tmp_path / "in"
    ingest = ("ingest", "netcdf", "-i", inputs, "-t", tmp_path / "out.zarr", "--resume", "--variables", "t2m")
    for day in (1, 2):
        download(inputs, day)
    firecube(*ingest)
    with zipfile.ZipFile(inputs / "day2.zip", "w") as archive:
        archive.write(tmp_path / "tp.nc", "t2m.nc")
    assert "day2.zip!/t2m.nc: nothing is selected" in firecube(*ingest, expect=1).stderr
