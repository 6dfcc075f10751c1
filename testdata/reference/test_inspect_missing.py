"""What inspect says that a cube has and lacks, against xarray."""

import itertools
import json
import shutil

import numpy as np
import pytest
import xarray as xr
from conftest import ROOT


def write(folder, day, names, **labels):
    """Write a file of ones for one day, with a dimension for each list of labels."""
    folder.mkdir(exist_ok=True)
    coordinates = {"time": [np.datetime64(f"2027-01-{day:02}", "ns")], **labels}
    ones = (list(coordinates), np.ones([len(values) for values in coordinates.values()], "f4"))
    dataset = xr.Dataset(dict.fromkeys(names, ones), coordinates)
    for name, units in {"lat": "degrees_north", "lon": "degrees_east", "level": "hPa"}.items():
        if name in labels:
            dataset[name].attrs["units"] = units
    dataset.to_netcdf(folder / f"{len(list(folder.iterdir()))}.nc")


def inspect(firecube, cube):
    """Check each variable's share, and return the report in words and the variables' coverage."""
    report = json.loads(firecube("inspect", cube, "-f", "json").stdout)
    coverage = {v["name"]: v["coverage"] for v in report["variables"] if "coverage" in v}
    for name in coverage.keys() - {"valid_time"}:
        assert coverage[name]["present"] == pytest.approx(float(xr.open_zarr(cube)[name].notnull().mean()))
    return firecube("inspect", cube).stdout, coverage


def test_a_forecast_that_is_arriving(firecube, tmp_path):
    files, cube = tmp_path / "in", tmp_path / "cube.zarr"
    write(files, 1, ["t", "u", "v", "z"], step=[0, 3, 6, 9, 12, 15], number=range(4), x=[0.5, 1.5])
    write(files, 2, ["z"], step=[0, 3, 6, 9, 12, 15], number=range(4), x=[0.5, 1.5])
    for step, number in itertools.product([0, 3, 6], range(4)):
        if (step, number) not in [(6, 1), (6, 3)]:
            write(files, 2, ["t"], step=[step], number=[number], x=[0.5, 1.5])
    firecube.ingest("netcdf", files, cube, grow_dims="step,number")
    text, coverage = inspect(firecube, cube)
    hole = "at 2027-01-02T00:00:00: step 9 to 15 wholly missing; step 6 and number 1, 3 partly missing (41.7% present)"
    assert [" ".join(line.split()) for line in text.split("WHAT THEY LACK\n")[1].split("\n\n")[0].splitlines()] == [
        "70.8% t",
        hole,
        "50% u, v",
        "at 2027-01-02T00:00:00: all missing",
        "100% z",
    ]
    step = coverage["t"]["missing"][0]["dimensions"][0]
    assert step["wholly"] == {"count": 3, "spans": [{"first": 9, "last": 15, "count": 3}]}

    firecube("inspect", cube, "--html", tmp_path / "page.html")
    assert hole in (tmp_path / "page.html").read_text()
    for name in "tuvz":
        shutil.rmtree(cube / name / "c")
    assert hole in firecube("inspect", cube).stdout


def test_tiles(firecube, tmp_path):
    files, cube = tmp_path / "in", tmp_path / "cube.zarr"
    for south, west in [(0, 0), (0, 4), (4, 0)]:
        write(files, 1, ["h"], lat=(south + np.arange(4)) / 10, lon=(west + np.arange(4, dtype="f4")) / 10)
    firecube.ingest("netcdf", files, cube, grid_bounds="union")
    text, _ = inspect(firecube, cube)
    assert "lat 0.4 to 0.7 [degrees_north] and lon 0.4 to 0.7 [degrees_east] partly missing (75% present)" in text


def test_empty_slots_and_a_complete_cube(firecube, tmp_path):
    files = tmp_path / "in"
    for day in (1, 5, 7):
        write(files, day, ["a", "b"], level=[500, 850])
    firecube.ingest("netcdf", files, tmp_path / "slots.zarr", time_step="1d")
    text, _ = inspect(firecube, tmp_path / "slots.zarr")
    assert "at 2027-01-02T00:00:00 to 2027-01-04T00:00:00, 2027-01-06T00:00:00: all missing" in text
    firecube.ingest("netcdf", files, tmp_path / "plain.zarr")
    text, coverage = inspect(firecube, tmp_path / "plain.zarr")
    assert coverage == {"a": {"present": 1}, "b": {"present": 1}} and "LACK" not in text


def test_labels_stay_text(firecube, tmp_path):
    files, cube, page = tmp_path / "in", tmp_path / "cube.zarr", tmp_path / "page.html"
    write(files, 1, ["a"], station=["007", "<img src=x>\x1b[2J", "x"])
    write(files, 2, ["a"], station=["x"])
    firecube.ingest("netcdf", files, cube, grow_dims="station")
    text, _ = inspect(firecube, cube)
    assert r"station 007, <img src=x>\x1b[2J wholly missing" in text
    firecube("inspect", cube, "--html", page)
    assert "<img src=x" not in page.read_text() and "station 007, &lt;img src=x&gt;" in page.read_text()


def test_a_grib_forecast_counts_its_steps_in_hours(firecube, tmp_path):
    firecube.ingest("grib", ROOT / "testdata/samples/grib/forecast", tmp_path / "cube.zarr", steps="0-24/3")
    text, _ = inspect(firecube, tmp_path / "cube.zarr")
    assert "at 2024-01-31T12:00:00: step 3, 9 to 24 [hours] wholly missing (22.2% present)" in text
