"""Cubes that grow, read back with xarray and TensorStore."""

import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import cftime
import netCDF4
import numpy as np
import pytest
import tensorstore as ts
import xarray as xr
from conftest import ROOT
from seaweed import s3  # noqa: F401

sys.path.insert(0, str(ROOT / "testdata" / "bench"))
from same import same_cube  # noqa: E402

# ruff: noqa: F811

pytestmark = pytest.mark.filterwarnings("ignore")

LAYOUTS = {
    "default": {},
    "v2": {"zarr_format": 2},
    "sharded": {"zarr_chunk_shape": {"time": 7}, "zarr_shard_shape": {"time": 280}},
    "keep": {"zarr_keep_source_chunks": True},
}


def open_cube(path):
    return xr.open_zarr(path, chunks=None)


def tensorstore_agrees(cube):
    driver = "zarr3" if (cube / "zarr.json").exists() else "zarr"
    for name, variable in xr.open_zarr(cube, chunks=None, decode_cf=False).variables.items():
        if variable.dtype.kind in "iuf":
            array = ts.open({"driver": driver, "kvstore": {"driver": "file", "path": str(cube / name)}}).result()
            np.testing.assert_array_equal(array.read().result(), variable.values, err_msg=name)


def write(path, times, units="hours since 2024-01-01", calendar="standard", **variables):
    """Each variable is (stored values, attributes), along time and x."""
    with netCDF4.Dataset(path, "w") as nc:
        nc.createDimension("time", None)
        nc.createDimension("x", 2)
        clock = nc.createVariable("time", np.asarray(times).dtype, ("time",))
        clock.setncatts({"units": units, "calendar": calendar} | ({"bounds": "bounds"} if "bounds" in variables else {}))
        clock[:] = times
        for name, (values, attrs) in variables.items():
            attrs = dict(attrs)
            variable = nc.createVariable(name, values.dtype, ("time", "x"), fill_value=attrs.pop("_FillValue", None), zlib=True)
            variable.setncatts(attrs)
            variable.set_auto_maskandscale(False)
            variable[:] = values.reshape(-1, 2)
    return path


@pytest.mark.parametrize(
    "series, layout",
    [
        ("arm_met_daily", "default"),
        ("bom_radar_rainfall", "default"),
        ("bom_radar_rainfall", "keep"),
        ("cmip6_mpi_siconc", "default"),
        ("cmip6_mpi_siconc", "sharded"),
        ("cmip6_mpi_siconc", "v2"),
        ("era5_monthly_files", "default"),
        ("era5_monthly_files", "v2"),
        ("goes16_abi_aod", "default"),
        ("imos_acorn_hf_radar", "default"),
        ("imos_acorn_hf_radar", "sharded"),
    ],
)
def test_a_real_series_equals_its_files_in_any_order_of_arrival(firecube, corpus, tmp_path, series, layout):
    folder, at_once, piecemeal = corpus / "series" / series, tmp_path / "at_once.zarr", tmp_path / "piecemeal.zarr"
    firecube.ingest("netcdf", folder, at_once, **LAYOUTS[layout])
    same_cube(folder, at_once)
    tensorstore_agrees(at_once)

    first, middle, *rest = sorted(folder.iterdir())
    firecube.ingest("netcdf", middle, piecemeal, **LAYOUTS[layout])
    firecube.ingest("netcdf", rest, piecemeal)
    firecube.ingest("netcdf", first, piecemeal, on_late="insert")
    xr.testing.assert_identical(open_cube(piecemeal), open_cube(at_once))


@pytest.mark.parametrize(
    "series, words",
    [
        ("argo_profiles", ["N_LEVELS"]),
        ("goes16_glm_lightning", ["differs from the cube"]),
        ("cmip5_hadgem2_360day", ["208012-209912", "209912-212411", "--on-overlap"]),
        ("nwcsaf_crr_msg4", ["--time-from attribute:nominal_product_time"]),
    ],
)
def test_a_series_that_is_not_one_cube_is_refused(firecube, corpus, tmp_path, series, words):
    error = firecube.ingest("netcdf", corpus / "series" / series, tmp_path / "cube.zarr", expect=1).stderr
    assert [word for word in words if word not in error] == []
    assert not (tmp_path / "cube.zarr").exists()


@pytest.mark.parametrize("policy, winner", [("keep", "first"), ("replace", "last")])
def test_on_overlap_chooses_between_two_files(firecube, corpus, tmp_path, policy, winner):
    folder = corpus / "series" / "cmip5_hadgem2_360day"
    firecube.ingest("netcdf", folder, tmp_path / "cube.zarr", on_overlap=policy)
    want = xr.concat([xr.open_dataset(f)["tas"] for f in sorted(folder.iterdir())], "time").drop_duplicates("time", keep=winner)
    xr.testing.assert_equal(open_cube(tmp_path / "cube.zarr")["tas"], want)


def test_time_from_an_attribute(firecube, corpus, tmp_path):
    files = sorted((corpus / "series" / "nwcsaf_crr_msg4").iterdir())
    firecube.ingest("netcdf", files, tmp_path / "cube.zarr", time_from="attribute:nominal_product_time")
    cube, sources = open_cube(tmp_path / "cube.zarr"), [xr.open_dataset(f) for f in files]
    np.testing.assert_array_equal(cube["time"], [np.datetime64(s.nominal_product_time[:-1]) for s in sources])
    np.testing.assert_array_equal(cube["crr"], [s["crr"] for s in sources])
    assert (cube.time_coverage_start, cube.time_coverage_end) == (sources[0].time_coverage_start, sources[-1].time_coverage_end)


@pytest.mark.parametrize(
    "units, calendar, times",
    [
        ("microseconds since 2024-01-01", "standard", [0, 23710000001]),
        ("nanoseconds since 2024-01-01", "standard", [0, 1]),
        ("seconds since 0001-01-01", "noleap", [1, 86400 * 365 * 9000 + 1]),
        ("days since 0850-01-01", "standard", [0, 500000]),
        ("days since 1950-01-01", "360_day", [-360 * 21000, 0]),
    ],
)
def test_times_are_exact_at_any_scale(firecube, tmp_path, units, calendar, times):
    for number, value in enumerate(times):
        firecube.ingest("netcdf", write(tmp_path / f"{number}.nc", [value], units, calendar), tmp_path / "cube.zarr")
    want = xr.open_dataset(write(tmp_path / "both.nc", times, units, calendar))["time"]
    np.testing.assert_array_equal(open_cube(tmp_path / "cube.zarr")["time"], want)


@pytest.mark.parametrize("version", [2, 3])
def test_zero_stays_zero_and_missing_stays_missing(firecube, tmp_path, version):
    variables = {
        "plain": (np.zeros(2, "i2"), {}),
        "zero_is_fill": (np.array([0, 1], "u1"), {"_FillValue": 0}),
        "unsigned": (np.array([-1, -2], "i1"), {"_Unsigned": "true", "_FillValue": -1}),
        "marked": (np.array([0, 1e20], "f4"), {"missing_value": np.float32(1e20)}),
        "marked_integer": (np.array([0, -9], "i4"), {"missing_value": np.int32(-9)}),
        "filled": (np.array([0, -999.9], "f4"), {"_FillValue": -999.9}),
        "seen": (np.array([0, 5], "i4"), {"units": "days since 2000-01-01"}),
    }
    cube, source = tmp_path / "cube.zarr", write(tmp_path / "0.nc", [0], **variables)
    firecube.ingest("netcdf", source, cube, zarr_format=version)
    xr.testing.assert_equal(open_cube(cube), xr.open_dataset(source))

    firecube.ingest("netcdf", write(tmp_path / "1.nc", [1]), cube)
    xr.testing.assert_equal(open_cube(cube).isel(time=[0]), xr.open_dataset(source))
    assert [name for name in variables if open_cube(cube)[name][1].notnull().any()] == []


def test_an_unfilled_cube_in_another_calendar_opens(firecube, tmp_path):
    source = write(
        tmp_path / "a.nc", [30], "days since 2024-01-01", "360_day", bounds=(np.array([30.0, 60]), {}), v=(np.ones(2, "i1"), {})
    )
    axis = ["--option=time_start=2024-01-01", "--option=time_end=2024-03-01", "--option=time_step=30d"]
    firecube("zarr", "preallocate", "netcdf", "-i", source, "-t", tmp_path / "cube.zarr", *axis)
    assert open_cube(tmp_path / "cube.zarr")["v"].isnull().all()
    firecube.ingest("netcdf", source, tmp_path / "cube.zarr", "--slot-start=0", "--slot-end=3")
    cube = open_cube(tmp_path / "cube.zarr")
    assert list(cube["bounds"].values[1]) == [cftime.Datetime360Day(2024, 2, 1), cftime.Datetime360Day(2024, 3, 1)]
    assert list(cube["bounds"].values[2]) == [cftime.Datetime360Day(2024, 3, 1)] * 2
    np.testing.assert_array_equal(cube["v"][:, 0], [np.nan, 1, np.nan])


@pytest.mark.parametrize("where", ["local", "s3"])
@pytest.mark.parametrize(
    "layout", [{"zarr_chunk_shape": {"time": 2}}, {"zarr_chunk_shape": {"time": 1}, "zarr_shard_shape": {"time": 2}}]
)
def test_sixteen_worker_processes_some_killed_give_the_cube_of_one_run(firecube, request, tmp_path, where, layout):
    inputs = tmp_path / "it's in"
    inputs.mkdir()
    for number in range(11):
        times = np.arange(3 * number, min(3 * number + 3, 32))
        write(inputs / f"{number}.nc", times, v=(np.repeat(times, 2).astype("f4"), {}))
    service = request.getfixturevalue("s3") if where == "s3" else None
    target, env = (service.new_uri("cube.zarr"), service.env) if service else (str(tmp_path / "cube.zarr"), {})
    common = ["netcdf", "-i", str(inputs), "-t", target]
    firecube("zarr", "preallocate", *common, *(f"--option={k}={json.dumps(v)}" for k, v in layout.items()), env=env)

    def ranges():
        return json.loads(firecube("zarr", "slots", *common, env=env).stdout)["ranges"]

    def work(slots):
        argv = ["ingest", *common, "--resume", "--option=pipeline_batch_size=1", *slots["cli_args"]]
        if slots["slot_start"] % 4:
            with subprocess.Popen(
                [firecube.binary, *argv], env=os.environ | env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as worker:
                time.sleep(random.Random(slots["slot_start"]).uniform(0.01, 0.3))
                worker.kill()
        firecube(*argv, env=env)

    assert len(ranges()) == 16
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, ranges()))
    assert ranges() == []
    firecube.ingest("netcdf", inputs, tmp_path / "serial.zarr", **layout)
    filled = service.download(target, tmp_path / "copy.zarr") if service else target
    xr.testing.assert_identical(open_cube(filled), open_cube(tmp_path / "serial.zarr"))
