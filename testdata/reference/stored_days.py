"""A small cube of daily files, and the fixtures that the tests of stored cubes share."""

import json
import os
import re
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr

CUBE = "cube.zarr"
START = np.datetime64("2024-01-01", "ns")
DAY = np.timedelta64(1, "D")
BASES = {"t2m": 100, "u10": 200, "tp": 300}
LAYOUTS = {
    "v3": {"zarr_chunk_shape": {"time": 1}},
    "v2": {"zarr_format": 2, "zarr_chunk_shape": {"time": 2}},
    "shards": {"zarr_chunk_shape": {"time": 1, "y": 1}, "zarr_shard_shape": {"time": 4, "y": 2}},
}
every_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
both_versions = pytest.mark.parametrize("version", [3, 2])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def write(name, days, variables=tuple(BASES), plus=0, dtype="f4", units="days since 2024-01-01", calendar="standard"):
    """Write a file in which a value is its variable's base, plus its day."""
    path = Path("in", name)
    with netCDF4.Dataset(path, "w") as nc:
        for dim, size in (("time", len(days)), ("y", 2), ("x", 3)):
            nc.createDimension(dim, size)
        nc.createVariable("time", "f8", ("time",)).setncatts({"units": units, "calendar": calendar})
        nc["time"][:] = days
        nc.createVariable("y", "f8", ("y",))[:] = [0, 1]
        for variable in variables:
            nc.createVariable(variable, dtype, ("time", "y", "x")).units = "K"
            nc[variable][:] = np.add(days, BASES[variable] + plus)[:, None, None] * np.ones((2, 3))
    finished = path.stat().st_mtime - 3600  # so that it does not look like a file that is still being written
    os.utime(path, (finished, finished))
    return path


def daily(days, **how):
    return [write(f"d{day:02}.nc", [day], **how) for day in days]


@pytest.fixture
def ingest(firecube):
    def run(*flags, source="in", target=CUBE, **options):
        return firecube.ingest("netcdf", source, target, *flags, **options)

    return run


@pytest.fixture
def validate(firecube):
    def run(cube=CUBE, expect=0):
        return json.loads(firecube("zarr", "validate", "-p", cube, "-f", "json", expect=expect).stdout)

    return run


def opened(cube=CUBE, **how):
    return xr.open_dataset(cube, engine="zarr", cache=False, **how)


def errors(variable, cube=CUBE, **how):
    """By day, how far a variable is from what `write` gives it. A day with missing values has None."""
    dataset = opened(cube, **how) if isinstance(cube, str) else cube
    found = {}
    for time, field in zip(dataset.time.values, dataset[variable].values, strict=True):
        day = int((time - START) / DAY)
        assert len(np.unique(field)) == 1
        found[day] = None if np.isnan(field[0, 0]) else float(field[0, 0] - day - BASES[variable])
    return found


def right(days):
    return dict.fromkeys(days, 0)


def assert_holds(days, cube=CUBE):
    for variable in BASES:
        assert errors(variable, cube) == right(days), variable


def objects(cube):
    """Everything that a reader can see."""
    files = (path for path in Path(cube).rglob("*") if path.is_file() and ".firecube" not in path.parts)
    return {path: path.read_bytes() for path in files}


def restore(firecube, refusal, cube=CUBE):
    """Ingest the items that a message names, with the flags that it names."""
    flags, uris = re.search(r"in one run with (.*?): (file://.*)", refusal).groups()
    firecube.ingest("netcdf", uris.strip().split(", "), cube, *flags.split())


def append_with_xarray(day, cube=CUBE, **how):
    path = write("other.tmp", [day])
    xr.load_dataset(path).to_zarr(cube, append_dim="time", **how)
    path.unlink()
