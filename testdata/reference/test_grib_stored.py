"""A GRIB cube of the first release keeps its groups and its items, and goes on growing.

As a program, this writes the files from which testdata/stored/make_grib.sh made that cube.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import xarray as xr
from test_grib import check, message, pattern

STORED = Path(__file__).parents[1] / "stored/grib1/cube.zarr"
MODIFIED = 1_700_000_000


def arrives(folder, hour, step, levels=(850, 500)):
    when = {"dataTime": 100 * hour, "step": step}
    fields = [message(pattern() + hour + step + level, level=level, **when) for level in levels]
    fields.append(message(pattern() - hour - step, typeOfLevel="heightAboveGround", level=2, **when))
    path = folder / f"t{hour:02}z.f{step:03}"
    path.write_bytes(b"".join(fields))
    os.utime(path, (MODIFIED, MODIFIED))
    return path


def first_files(folder):
    folder.mkdir()
    for hour, step in ((0, 0), (0, 6), (6, 0)):
        arrives(folder, hour, step)
    return folder


@pytest.fixture
def stored(tmp_path):
    cube = shutil.copytree(STORED, tmp_path / "cube.zarr")
    for entry in (cube / ".firecube/log").iterdir():
        entry.write_text(entry.read_text().replace("file:///srv", tmp_path.as_uri()))
    return first_files(tmp_path / "in"), cube


def test_it_knows_its_items_and_grows_in_its_groups(firecube, stored):
    source, cube = stored

    def resume():
        metrics = json.loads(firecube.ingest("grib", source, cube, "--resume").stdout)["metrics"]["pipeline"]
        return metrics["files_processed"], metrics["files_skipped"]

    assert resume() == (0, 2)
    for hour, step in ((0, 12), (6, 6), (12, 0), (12, 6)):
        arrives(source, hour, step)
    assert resume() == (3, 0)
    assert resume() == (0, 3)
    check(source, cube)
    assert xr.open_zarr(cube, group="heightAboveGround").t2m.dims == ("time", "step", "latitude", "longitude")
    assert xr.open_zarr(cube, group="isobaricInhPa").t.shape[:3] == (3, 3, 2)
    assert not xr.open_zarr(cube).variables
    firecube("zarr", "validate", "-p", cube)


def test_the_advice_on_a_level_that_it_lacks_works(firecube, stored, tmp_path):
    source, cube = stored
    arrives(source, 12, 0, levels=(850, 700))
    error = firecube.ingest("grib", source, cube, "--resume", expect=1).stderr
    assert "-t NEW.zarr" in error and "--filter 'level!=700'" in error
    firecube.ingest("grib", source, cube, "--resume", filter="level!=700")
    assert xr.open_zarr(cube, group="isobaricInhPa").t[2].count() == pattern().size
    firecube.ingest("grib", source, tmp_path / "NEW.zarr")
    check(source, tmp_path / "NEW.zarr")


if __name__ == "__main__":
    first_files(Path(sys.argv[1]))
