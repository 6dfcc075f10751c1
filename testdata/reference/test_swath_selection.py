"""Choosing variables does not change the day for which a swath's pixel counts."""

import made_up
import numpy as np
import pytest
import xarray as xr

HOUR = 3600
SINCE = {"units": "seconds since 2024-01-01"}


def orbit(path, day, kind):
    """Write two scan lines, an hour before the end of a day and an hour after it."""
    start = (24 * day + 23) * HOUR
    offsets = np.array([[0.0, 0.0], [2 * HOUR, 2 * HOUR]])
    dims, values = "line pixel", np.array([[1.0, 1.0], [3.0, 3.0]])
    times = {"time": (dims, start + offsets, SINCE)}
    if kind == "offsets":
        dims, values = "time line pixel", values[None]
        times = {"time": ("time", [float(start)], SINCE), "sst_dtime": (dims, offsets[None], {"units": "s"})}
    place = {
        "lat": ("line pixel", np.full((2, 2), 0.5), {"units": "degrees_north"}),
        "lon": ("line pixel", np.full((2, 2), 0.5), {"units": "degrees_east"}),
    }
    variable = (dims, values, {"coordinates": "lat lon"})
    return made_up.write(path, None, **times, **place, sst=variable, other=variable)


@pytest.mark.parametrize("kind", ["pixels", "offsets"])
def test_an_orbit_across_midnight_adds_to_both_days(firecube, tmp_path, kind):
    cube = tmp_path / "cube.zarr"
    grid = {"grid_crs": "EPSG:4326", "grid_resolution": 1, "bbox": "0,0,1,1", "time_bin": "1d", "combine": "mean"}
    firecube.ingest("netcdf", orbit(tmp_path / "a.nc", 0, kind), cube, variables="sst", **grid)
    firecube.ingest("netcdf", orbit(tmp_path / "b.nc", 2, kind), cube, "--resume")
    stored = xr.open_zarr(cube)
    assert stored.sst.values.ravel().tolist() == [1, 3, 1, 3]
    assert not {"other", "sst_dtime"} & set(stored.variables)


def test_a_regridded_orbit_is_dated_by_its_pixels(firecube, tmp_path):
    orbits = [orbit(tmp_path / f"{day}.nc", day, "pixels") for day in (0, 2)]
    firecube.ingest("netcdf", orbits, tmp_path / "cube.zarr", variables="sst", grid_resolution=1, bbox="0,0,1,1")
    times = xr.open_zarr(tmp_path / "cube.zarr").time
    np.testing.assert_array_equal(times, np.array(["2024-01-01T23", "2024-01-03T23"], "M8[ns]"))
