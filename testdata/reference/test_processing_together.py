"""The options of processing, where they meet labels, tiles, time bins and the checks."""

import json

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from test_grib import code, message, pattern, statistic

BANDS = "*_{time:%Y%m%d}_????????_02_T1_SR_{variable}.TIF"
NCEP_RAIN = {"centre": 7, "typeOfLevel": "surface", **code(0, 1, 8)}


def write_tile(path, times, west=0, value=1.0):
    coordinates = {
        "time": pd.to_datetime(times),
        "lat": ("lat", np.arange(3.0), {"units": "degrees_north"}),
        "lon": ("lon", west + np.arange(4.0), {"units": "degrees_east"}),
    }
    xr.Dataset({"tp": (("time", "lat", "lon"), np.full((len(times), 3, 4), value))}, coordinates).to_netcdf(path)
    return path


@pytest.mark.parametrize(
    ("selection", "stored"),
    [({"variables": "ndvi"}, {"ndvi"}), ({"drop_variables": "B4"}, {"ndvi", "B5"})],
)
def test_bands_are_selected_by_the_names_from_their_paths(firecube, corpus, tmp_path, selection, stored):
    scene, target = corpus / "landsat_scene", tmp_path / "cube.zarr"
    firecube.ingest("geotiff", scene, target, path_pattern=BANDS, derive={"ndvi": "(B5 - B4) / (B5 + B4)"}, **selection)
    red, infrared = (rasterio.open(path).read(1, masked=True).astype("f8") for path in sorted(scene.glob("*_B?.TIF")))
    cube = xr.open_zarr(target)
    assert set(cube.data_vars) - {"spatial_ref"} == stored
    np.testing.assert_allclose(cube.ndvi[0], ((infrared - red) / (infrared + red)).filled(np.nan), atol=1e-6)


@pytest.mark.parametrize("steps_a_file", [1, 4])
def test_ncep_buckets_give_the_amount_of_each_step(firecube, tmp_path, steps_a_file):
    periods, target = ((0, 3), (0, 6), (6, 9), (6, 12)), tmp_path / "cube.zarr"
    for number, (start, end) in enumerate(periods):
        with open(tmp_path / f"{number // steps_a_file}.grib2", "ab") as file:
            file.write(message(pattern() * (end**2 - start**2), **NCEP_RAIN, **statistic(1, f"{start}-{end}")))
    for file in sorted(tmp_path.glob("*.grib2"), reverse=True):
        firecube.ingest("grib", file, target, "--resume", steps="3-12/3", variables="tp", deaccumulate="tp")
    cube = xr.open_zarr(target)
    assert set(cube.data_vars) - {"spatial_ref"} == {"tp"}
    want = [pattern().ravel() * amount for amount in (9, 27, 45, 63)]
    np.testing.assert_allclose(cube.tp.values.reshape(4, -1), want, rtol=1e-3, atol=0.5)


def test_tiles_outside_the_box_are_counted(firecube, tmp_path):
    tiles = [write_tile(tmp_path / f"{west}.nc", ["2024-01-01"], west, value=west) for west in (0, 4, 8)]
    target = tmp_path / "cube.zarr"
    for processed in (2, 0):
        done = firecube.ingest("netcdf", tiles, target, "--resume", bbox="2,0,5,2", grid_bounds="union")
        counts = json.loads(done.stdout)["metrics"]["pipeline"]
        assert (counts["files_processed"], counts["files_outside"]) == (processed, 1)
    assert xr.open_zarr(target).tp.values[0, 0].tolist() == [0, 0, 4, 4]


def test_a_bin_is_as_old_as_its_newest_value(firecube, tmp_path):
    an_hour_ago = pd.Timestamp.now("UTC").tz_localize(None).floor("s") - pd.Timedelta("1h")
    target = tmp_path / "cube.zarr"
    firecube.ingest("netcdf", write_tile(tmp_path / "a.nc", [an_hour_ago]), target, time_bin="1y", combine="mean")
    firecube("check", "-p", target, "--max-age", "2h")
    firecube("check", "-p", target, "--max-age", "30m", expect=1)


def test_the_gate_judges_totals_by_the_name_of_their_amounts(firecube, tmp_path):
    empty, target = write_tile(tmp_path / "a.nc", ["2024-01-01"], value=np.nan), tmp_path / "cube.zarr"
    refusal = firecube.ingest("netcdf", empty, target, expect=1, deaccumulate="tp", check_max_missing="tp=0.5")
    assert "tp fails --check-max-missing" in refusal.stderr
    firecube.ingest("netcdf", empty, target, deaccumulate="tp", check_max_missing="0.5,tp=1")


def test_a_result_agrees_with_inputs_that_came_in_one_file(firecube, tmp_path):
    both, target = xr.open_dataset(write_tile(tmp_path / "tp.nc", ["2024-01-01"])), tmp_path / "cube.zarr"
    both = both.assign(snow=both.tp * 2)
    rain, snow = both[["tp"]], both[["snow"]]
    runs = [([both], "refuse", 0), ([snow], "refuse", 0), ([rain], "refuse", 1), ([snow * 2], "replace", 1)]
    runs.append(([rain * 2, snow * 2], "replace", 0))
    for run, (datasets, choice, status) in enumerate(runs):
        files = [tmp_path / f"{run}_{number}.nc" for number in range(len(datasets))]
        xr.save_mfdataset(datasets, files)
        options = {"derive": {"total": "tp + snow"}, "on_overlap": choice}
        done = firecube.ingest("netcdf", files, target, "--resume", expect=status, **options)
        assert ("correct all inputs of total" in done.stderr) == bool(status)
        cube = xr.open_zarr(target)
        np.testing.assert_array_equal(cube.total, cube.tp + cube.snow)
    assert cube.total.max() == 6
