"""Cubes that grow along other dimensions than time: padded levels, segments, stations and labels."""

import itertools
import json
import shutil
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr
import zarr
from conftest import ROOT
from made_up import write

pytestmark = pytest.mark.filterwarnings("ignore")

BY_NAME = "filename:%Y%m%d"


def opened(path):
    with xr.open_zarr(path, chunks=None) as cube:
        return cube.load()


def effects(done):
    return " ".join(json.loads(done.stdout)["effects"])


def check(firecube, cube):
    firecube("zarr", "validate", "-p", cube)


def same(actual, expected):
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected))


# Padding


@pytest.mark.parametrize("one_run", [True, False])
def test_argo_profiles_are_padded(firecube, corpus, tmp_path, one_run):
    folder, target = corpus / "series" / "argo_profiles", tmp_path / "c.zarr"
    files = sorted(folder.glob("*.nc"))
    if not one_run:
        firecube.ingest("netcdf", files[0], target)
    assert "--pad N_LEVELS" in firecube.ingest("netcdf", folder, target, "--resume", expect=1).stderr
    firecube.ingest("netcdf", folder, target, "--resume", pad="N_LEVELS")
    check(firecube, target)

    cube = opened(target)
    assert cube.sizes["N_LEVELS"] == 56
    for step, path in enumerate(files):
        with xr.open_dataset(path) as source:
            levels = source.sizes["N_LEVELS"]
            for name in ("PRES", "TEMP", "PSAL", "TEMP_ADJUSTED"):
                same(cube[name][step, :levels], source[name][0])
                assert cube[name][step, levels:].isnull().all()
            for name in ("LATITUDE", "LONGITUDE", "CYCLE_NUMBER"):
                same(cube[name][step], source[name][0])
            flags = b"".join(source.TEMP_QC.values[0]).decode()
            assert "".join(np.atleast_1d(cube.TEMP_QC.values[step])) == flags


def test_padding_refuses_a_dimension_with_a_coordinate(firecube, tmp_path):
    for day, levels in enumerate([[1.0, 2], [1.0, 2, 3]]):
        write(tmp_path / "in" / f"{day}.nc", [day], z=("z", levels, {}), v=("time z", [levels], {}))
    refused = firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", pad="z", expect=1)
    assert "--grow-dims z" in refused.stderr
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", grow_dims="z")
    same(opened(tmp_path / "c.zarr").v, [[1, 2, np.nan], [1, 2, 3]])


# Segments of a scan


@pytest.fixture(scope="module")
def scene(corpus):
    return next((corpus / "netcdf").glob("OR_ABI-L2-LSTM2*"))


def cut(scene, path, rows, columns=slice(None), **scalars):
    """Copies a part of a scene with its packing, and gives some scalars other values."""
    path.parent.mkdir(exist_ok=True)
    with netCDF4.Dataset(scene) as whole, netCDF4.Dataset(path, "w") as part:
        window = {"y": rows, "x": columns}
        part.setncatts(whole.__dict__)
        for name, dim in whole.dimensions.items():
            part.createDimension(name, len(range(len(dim))[window.get(name, slice(None))]))
        for name, source in whole.variables.items():
            attrs = dict(source.__dict__)
            copy = part.createVariable(name, source.dtype, source.dimensions, fill_value=attrs.pop("_FillValue", None))
            copy.setncatts(attrs)
            source.set_auto_maskandscale(False)
            copy.set_auto_maskandscale(False)
            copy[...] = scalars.get(name, source[tuple(window.get(dim, slice(None)) for dim in source.dimensions)])
    return path


@pytest.fixture(scope="module")
def segments(scene, tmp_path_factory):
    folder = tmp_path_factory.mktemp("segments")
    return [cut(scene, folder / f"{n}.nc", slice(125 * n, 125 * n + 125)) for n in range(4)]


def check_scene(firecube, target, scene, **window):
    check(firecube, target)
    cube = opened(target).squeeze("t")
    with xr.open_dataset(scene) as whole:
        source = whole.isel(window)
        for name in ("x", "y"):
            np.testing.assert_allclose(cube[name], source[name], rtol=0, atol=2e-8)
        np.testing.assert_allclose(cube.LST, source.LST, rtol=2e-7)
        same(cube.DQF, source.DQF)


def bounds_of(scene, **window):
    with xr.open_dataset(scene) as whole:
        part = whole.isel(window)
        return ",".join(str(float(edge)) for edge in (part.x.min(), part.y.min(), part.x.max(), part.y.max()))


def test_segments_in_one_run(firecube, scene, segments, tmp_path):
    target = tmp_path / "c.zarr"
    assert "--grid-bounds union" in firecube.ingest("netcdf", segments, target, expect=1).stderr
    firecube.ingest("netcdf", segments, target, grid_bounds="union")
    check_scene(firecube, target, scene)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 0, 3, 1), (3, 2, 1, 0)])
@pytest.mark.parametrize("ahead", [True, False])
def test_segments_in_any_order(firecube, scene, segments, tmp_path, order, ahead):
    target = tmp_path / "c.zarr"
    for arrived, n in enumerate(order):
        options = {} if arrived else {"grid_bounds": bounds_of(scene) if ahead else "union"}
        is_late = not ahead and arrived > 0 and n < min(order[:arrived])
        done = firecube.ingest("netcdf", segments[n], target, "--resume", expect=int(is_late), **options)
        if is_late:
            assert "--on-late insert" in done.stderr
            firecube.ingest("netcdf", segments[n], target, "--resume", on_late="insert")
    check_scene(firecube, target, scene)


def test_bounds_crop_and_the_summary_counts_it(firecube, scene, segments, tmp_path):
    target, window = tmp_path / "c.zarr", {"y": slice(100, 300), "x": slice(50, 450)}
    count = f"Cuts {2 * (500 * 500 - 200 * 400)} values"
    assert count in effects(firecube.ingest("netcdf", segments, target, "--dry-run", grid_bounds=bounds_of(scene, **window)))
    assert not target.exists()
    assert count in effects(firecube.ingest("netcdf", segments, target, grid_bounds=bounds_of(scene, **window)))
    check_scene(firecube, target, scene, **window)

    firecube.ingest("netcdf", segments, target, "--force-reingest", grid_bounds=bounds_of(scene), on_late="insert")
    check_scene(firecube, target, scene)


def test_segments_with_statistics_of_their_own(firecube, scene, tmp_path):
    for n in range(2):
        cut(scene, tmp_path / "in" / f"{n}.nc", slice(250 * n, 250 * n + 250), mean_lst=290 + n, min_lst=270 + n)
    refused = firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", grid_bounds="union", expect=1)
    assert "--drop-variables mean_lst,min_lst" in refused.stderr
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", grid_bounds="union", drop_variables="mean_lst,min_lst")
    check_scene(firecube, tmp_path / "c.zarr", scene)


# Stations and levels


def station(folder, name, days, lat):
    return write(
        folder / f"{name}_{days[0]}.nc",
        days,
        station=("", np.array(name), {"cf_role": "timeseries_id"}),
        lat=("", np.float32(lat), {"standard_name": "latitude", "units": "degrees_north"}),
        rain=("time", np.float32(days) + lat, {"coordinates": "station lat"}),
    )


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), None])
def test_a_file_for_each_station(firecube, tmp_path, order):
    target = tmp_path / "c.zarr"
    files = [station(tmp_path, "oslo", [0, 1], 60), station(tmp_path, "bern", [0, 1, 2], 47), station(tmp_path, "oslo", [2, 3], 60)]
    if order is None:
        assert "--grow-dims station" in firecube.ingest("netcdf", files, target, expect=1).stderr
    for source in [files] if order is None else [files[n] for n in order]:
        firecube.ingest("netcdf", source, target, "--resume", grow_dims="station")
    check(firecube, target)
    cube = opened(target)
    same(cube.rain.sel(station="oslo"), [60, 61, 62, 63])
    same(cube.rain.sel(station="bern"), [47, 48, 49, np.nan])
    same(cube.lat.sel(station=["oslo", "bern"]), [60, 47])


@pytest.mark.parametrize("from_the_start", [True, False])
def test_stations_go_by_their_identifier(firecube, tmp_path, from_the_start):
    target, latitudes = tmp_path / "c.zarr", {"oslo": 60.0, "bern": 47.0, "rome": 42.0}
    for day, names in enumerate([["oslo", "bern"], ["rome", "oslo"], ["bern"]]):
        lat = np.array([latitudes[name] for name in names])
        source = write(
            tmp_path / f"{day}.nc",
            [day],
            name=("station", np.array(names), {"cf_role": "timeseries_id"}),
            lat=("station", lat, {"standard_name": "latitude"}),
            rain=("station time", lat[:, None] + day, {"coordinates": "name lat"}),
        )
        if day == 1 and not from_the_start:
            assert "--grow-dims station" in firecube.ingest("netcdf", source, target, "--resume", expect=1).stderr
        firecube.ingest("netcdf", source, target, "--resume", **({"grow_dims": "station"} if day or from_the_start else {}))
    check(firecube, target)
    cube = opened(target)
    same(cube.station, list(latitudes))
    same(cube.name, list(latitudes))
    same(cube.lat, list(latitudes.values()))
    same(cube.rain, [[60, 61, np.nan], [47, np.nan, 49], [np.nan, 43, np.nan]])


def test_an_option_that_applies_to_nothing_is_reported(firecube, tmp_path):
    source = write(tmp_path / "0.nc", v=("time y x", np.ones((1, 2, 2)), {}))
    warnings = firecube.ingest("netcdf", source, tmp_path / "c.zarr", grow_dims="level", grid_bounds="0,0,1,1").stderr
    assert "no item has this dimension" in warnings and "neither places nor crops" in warnings


def levels(folder, day, *values):
    plev = np.array(values, "f8")
    return write(folder / f"{day}_{values[0]}.nc", [day], plev=("plev", plev, {"units": "hPa"}), t=("time plev", [plev + day], {}))


def test_levels_keep_their_order(firecube, tmp_path):
    target = tmp_path / "c.zarr"
    firecube.ingest("netcdf", levels(tmp_path, 0, 1000, 850), target)
    higher, between = levels(tmp_path, 0, 500, 300), levels(tmp_path, 1, 850, 700, 500)
    assert "--grow-dims plev" in firecube.ingest("netcdf", higher, target, "--resume", expect=1).stderr
    firecube.ingest("netcdf", higher, target, "--resume", grow_dims="plev")
    assert "--on-late insert" in firecube.ingest("netcdf", between, target, "--resume", expect=1).stderr
    firecube.ingest("netcdf", between, target, "--resume", on_late="insert")
    check(firecube, target)
    cube = opened(target)
    same(cube.plev, [1000, 850, 700, 500, 300])
    same(cube.t, [[1000, 850, np.nan, 500, 300], [np.nan, 851, 701, 501, np.nan]])


def test_labels_that_another_tool_corrected_count_once_they_are_adopted(firecube, tmp_path):
    target = tmp_path / "c.zarr"
    firecube.ingest("netcdf", levels(tmp_path, 0, 100, 200), target, grow_dims="plev")
    zarr.open_array(target / "plev", mode="r+")[1] = 250
    firecube("zarr", "adopt", "-p", target)
    firecube.ingest("netcdf", levels(tmp_path, 1, 250, 300), target, "--resume")
    check(firecube, target)
    cube = opened(target)
    same(cube.plev, [100, 250, 300])
    same(cube.t, [[100, 200, np.nan], [np.nan, 251, 301]])


def test_a_cube_of_format_1_gains_rows(firecube, tmp_path):
    target = shutil.copytree(ROOT / "testdata" / "stored" / "format1" / "cube.zarr", tmp_path / "c.zarr")
    before = opened(target)
    with xr.open_dataset(min((ROOT / "testdata" / "samples" / "netcdf").glob("*.nc")), decode_cf=False) as source:
        span = (source.lat[1] - source.lat[0]).item() * source.sizes["lat"]
        for name, shift in {"after": span, "before": -span}.items():
            source.assign_coords(lat=source.lat.copy(data=source.lat.values + shift)).to_netcdf(tmp_path / f"{name}.nc")
    firecube.ingest("netcdf", tmp_path / "after.nc", target, "--resume", grid_bounds="union")
    firecube.ingest("netcdf", tmp_path / "before.nc", target, "--resume", on_late="insert")
    check(firecube, target)
    cube = opened(target)
    same(cube.sst.sel(lat=before.lat), before.sst)
    same(cube.sst[0], np.concatenate([before.sst[0]] * 3))


def test_a_plugin_marks_its_labels(firecube, tmp_path):
    site = tmp_path / "site"
    (site / "ensemble-1.dist-info").mkdir(parents=True)
    (site / "ensemble-1.dist-info" / "METADATA").write_text("Name: ensemble\nVersion: 1\n")
    (site / "ensemble-1.dist-info" / "entry_points.txt").write_text("[firecube.plugins]\nensemble = plugin_fixtures:Ensemble\n")
    shutil.copy(Path(__file__).with_name("plugin_fixtures.py"), site)
    env = {"PYTHONPATH": str(site), "FIRECUBE_PYTHON": sys.executable, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    for name in ("warm_850", "cold_500"):
        source = write(tmp_path / f"{name}.nc", v=("time", [float(name[-3:])], {}))
        firecube.ingest("ensemble", source, tmp_path / "c.zarr", "--resume", env=env)
    cube = opened(tmp_path / "c.zarr")
    same(cube.member, ["warm", "cold"])
    same(cube.level, [500, 700, 850])
    same(cube.v.transpose("time", "member", "level")[0], [[np.nan, np.nan, 850], [500, np.nan, np.nan]])
    assert not [key for array in cube.variables.values() for key in array.attrs if key.startswith("firecube")]


# Scalar coordinates


def at_height(folder, name, height, day):
    """As xarray writes it, even the bounds of time name the scalar."""
    return write(
        folder / f"{name}_{day}.nc",
        None,
        time=("time", [day + 0.5], {"units": "days since 2024-01-01", "bounds": "time_bnds"}),
        time_bnds=("time nv", [[day, day + 1.0]], {"coordinates": "height"}),
        height=("", np.float64(height), {"units": "m", "bounds": "height_bnds"}),
        height_bnds=("nv", [height - 1.0, height + 1.0], {}),
        **{name: ("time", [100.0 * height + day], {"coordinates": "height"})},
    )


HEIGHTS = {"tas": 2, "huss": 2, "uas": 10}


@pytest.mark.parametrize("order", [*itertools.permutations(HEIGHTS), None])
def test_variables_keep_their_own_scalar_coordinates(firecube, tmp_path, order):
    target, folder = tmp_path / "c.zarr", tmp_path / "in"
    for day in range(2):
        files = {name: at_height(folder, name, height, day) for name, height in HEIGHTS.items()}
        for source in [files[name] for name in order] if order else [folder]:
            firecube.ingest("netcdf", source, target, "--resume")
    for flags in (["--resume"], ["--force-reingest"]):
        firecube.ingest("netcdf", folder, target, *flags)
        check(firecube, target)
        cube = opened(target)
        assert "height" not in cube.variables and not (target / "height" / "zarr.json").exists()
        for name, height in HEIGHTS.items():
            same(cube[name], [100 * height, 100 * height + 1])
            assert cube[name].encoding["coordinates"] == f"{name}_height"
            assert cube[f"{name}_height"] == height
            same(cube[cube[f"{name}_height"].bounds], [height - 1, height + 1])


@pytest.mark.parametrize("kind", ["i4", "f8"])
def test_a_renamed_scalar_misleads_no_open_reader(firecube, tmp_path, kind):
    def at(name, height):
        variables = {"height": ("", np.array(height, kind), {}), name: ("time", [1.0], {"coordinates": "height"})}
        return write(tmp_path / f"{name}.nc", **variables)

    firecube.ingest("netcdf", at("tas", 2), tmp_path / "c.zarr")
    reader = xr.open_zarr(tmp_path / "c.zarr", chunks=None)
    firecube.ingest("netcdf", at("uas", 10), tmp_path / "c.zarr", "--resume")
    assert reader.height == 2 or reader.height.isnull()
    check(firecube, tmp_path / "c.zarr")
    firecube.ingest("zarr", tmp_path / "c.zarr", tmp_path / "copy.zarr")
    assert set(opened(tmp_path / "copy.zarr").coords) == {"time", "tas_height", "uas_height"}


def test_variables_that_agree_share_a_scalar_coordinate(firecube, tmp_path):
    target = tmp_path / "c.zarr"
    for name in ("tas", "huss"):
        firecube.ingest("netcdf", at_height(tmp_path, name, 2, 0), target, "--resume")
    assert opened(target).huss.height == 2
    refused = firecube.ingest("netcdf", at_height(tmp_path, "tas", 3, 1), target, "--resume", expect=1)
    assert "height differs" in refused.stderr

    done = firecube.ingest("netcdf", at_height(tmp_path, "uas", 10, 0), target, "--resume")
    assert "Renames height to huss_height, tas_height" in effects(done)
    refused = firecube.ingest("netcdf", at_height(tmp_path, "tas", 3, 1), target, "--resume", expect=1)
    assert "--drop-variables height" in refused.stderr
    firecube("chunks", "delete-span", "-p", target, "--time-range", "2024-01-01:2024-01-01", "-y")
    check(firecube, target)
