"""Series as well-known producers write them: every file must read from the cube as xarray reads the file."""

import json
import sys

import numpy as np
import producers
import pytest
import xarray as xr
from conftest import ROOT
from test_cube import tensorstore_agrees

sys.path.insert(0, str(ROOT / "testdata" / "bench"))
from same import equal  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")
DECODING = dict(decode_timedelta=False, decode_coords=False)


def time_of(dataset):
    return next(dataset[name] for name in ("time", "valid_time", "XTIME", "ocean_time", "time_counter") if name in dataset)


def holds(cube, path):
    source = xr.open_dataset(path, **DECODING)
    own, axis = time_of(source), time_of(cube)
    steps = [i for time in own.values.reshape(-1, 1) for i in range(axis.size) if equal(time, axis.values[[i]], False)]
    assert len(steps) == own.size
    part = cube.isel({axis.dims[0]: steps})
    for name, want in source.variables.items():
        if name != own.name:
            got = part.variables[name].values
            rounded = "scale_factor" in want.encoding or name in source.dims
            assert equal(np.broadcast_to(want.values, got.shape), got, rounded), f"{name} of {path.name}"


@pytest.mark.parametrize("name", producers.SERIES)
def test_a_series_reads_as_its_files_in_any_order_and_after_a_deletion(firecube, tmp_path, name):
    first, middle, last = files = producers.write(name, tmp_path)
    at_once, piecemeal = tmp_path / "at_once.zarr", tmp_path / "piecemeal.zarr"
    firecube.ingest("netcdf", files, at_once)
    tensorstore_agrees(at_once)
    firecube.ingest("netcdf", [first, last], piecemeal, zarr_format=2)
    run = json.loads(firecube.ingest("netcdf", middle, piecemeal, on_late="insert").stdout)["run_id"]
    for target in (at_once, piecemeal):
        cube = xr.open_zarr(target, chunks=None, **DECODING).load()
        for path in files:
            holds(cube, path)

    firecube("chunks", "delete-span", "-p", piecemeal, "-y", "--run-id", run)
    cube = xr.open_zarr(piecemeal, chunks=None, **DECODING).load()
    holds(cube, first)
    holds(cube, last)
