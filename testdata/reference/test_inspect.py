"""What inspect says, against the files, the stores and xarray."""

import base64
import json
import os
import re
import subprocess

import numpy as np
import pytest
import rasterio
import scenes
import xarray as xr

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def inspect(firecube, location, *flags):
    return json.loads(firecube("inspect", location, "-f", "json", *flags).stdout)


def stored(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_report_and_page_agree_with_the_cube(firecube, tmp_path):
    cube, page = tmp_path / "cube.zarr", tmp_path / "cube.html"
    firecube.ingest("netcdf", scenes.weather(tmp_path / "in", [1, 2, 3, 6], "</title><script>alert(1)</script>"), cube)
    report = inspect(firecube, cube, "--html", page)
    assert {v["name"]: v["stored_bytes"] for v in report["variables"]}["sst"] == stored(cube / "sst" / "c")
    assert [(gap["after"], gap["missing_steps"]) for gap in report["times"][0]["gaps"]] == [("2024-01-03T00:00:00", 2)]

    html = page.read_text()
    assert html.count("<script") == 1 and "&lt;script&gt;alert(1)" in html
    assert not re.search(r"url\(|@import|(src|href)=\"(?!data:)", html)
    steps = re.findall(r'alt="(2024[^"]*)" src="data:image/png;base64,([^"]*)"', html.split("<h3>sst")[1])
    sst = xr.open_zarr(cube).sst
    assert len(steps) == sst.sizes["time"]
    for time, image in steps:
        with rasterio.MemoryFile(base64.b64decode(image.replace("&#43;", "+"))) as file, file.open() as png:
            shades = png.read(1)
        want = sst.sel(time=time).roll(lon=90).values[::-1]
        np.testing.assert_array_equal(shades == 0, np.isnan(want))
        assert np.corrcoef(shades[shades > 0], want[shades > 0])[0, 1] > 0.999


def test_size_of_many_chunks_is_estimated(firecube, tmp_path):
    cube = tmp_path / "cube.zarr"
    chunks = {"time": 1, "lat": 1, "lon": 3}
    firecube.ingest("netcdf", scenes.weather(tmp_path / "in", [1]), cube, zarr_chunk_shape=chunks, variables="sst")
    sst = inspect(firecube, cube)["variables"][0]
    assert sst["estimated"]
    assert sst["stored_bytes"] == pytest.approx(stored(cube / "sst" / "c"), rel=0.05)


def test_large_table_is_sampled_but_all_its_gaps_are_found(firecube, tmp_path):
    times = np.datetime64("2024-01-01T00:00") + np.delete(np.arange(200_001), 123_456)
    values = ",1" * 59
    rows = "".join(f"{time}{values}\n" for time in np.datetime_as_string(times))
    (tmp_path / "wide.csv").write_text("time," + ",".join(f"c{i}" for i in range(59)) + "\n" + rows)
    firecube.ingest("csv", tmp_path / "wide.csv", tmp_path / "wide.parquet")
    report = inspect(firecube, tmp_path / "wide.parquet")
    assert report["sampled_rows"] < report["rows"] == len(times)
    assert [gap["after"] for gap in report["times"][0]["gaps"]] == [f"{times[123_455]}:00"]


@pytest.mark.parametrize(
    "source",
    ["series/knmi_radar_hdf5", "series/mswep_geotiff", "netcdf/wrf_tip_d1.nc", "csv/erddap_buoy.csv"],
)
def test_the_printed_command_ingests_the_source(firecube, corpus, tmp_path, source):
    awkward = tmp_path / f"it's $HOME `a` {(corpus / source).name}"
    awkward.symlink_to(corpus / source)
    report = inspect(firecube, awkward)
    script = 'firecube() { "$BINARY" "$@"; }; ' + report["command"]
    subprocess.run(["bash", "-c", script], cwd=tmp_path, env={**os.environ, "BINARY": firecube.binary}, check=True, capture_output=True)
    product = inspect(firecube, next(path for path in tmp_path.iterdir() if path != awkward), "--html", tmp_path / "page.html")
    assert product["items"] == report["items"]
    assert product["times"][0]["start"] == report["times"][0]["start"]
    assert "cannot be drawn" not in (tmp_path / "page.html").read_text()
