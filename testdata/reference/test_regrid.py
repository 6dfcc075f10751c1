"""Regridded cubes against GDAL's exact warper, PROJ, and sums and searches done with NumPy."""

import itertools

import netCDF4
import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.warp
import xarray as xr
from rasterio.vrt import WarpedVRT

EARTH = 6_371_000


def opened(path):
    return xr.open_zarr(path, chunks=None)


def write_tiff(path, values, crs, west, north, step, nodata=None, **storage):
    path.parent.mkdir(exist_ok=True)
    profile = dict(width=values.shape[1], height=values.shape[0], count=1, dtype=values.dtype, nodata=nodata)
    transform = rasterio.Affine(step, 0, west, 0, -step, north)
    with rasterio.open(path, "w", crs=crs, transform=transform, tiled=True, **profile, **storage) as file:
        file.write(values, 1)
    return path


def write_map(path, lon, lat, day=0, dims=("lat", "lon"), **variables):
    """Write maps on axes, or on positions that have the dimensions of the maps."""
    path.parent.mkdir(exist_ok=True)
    on_axes = "lat" in dims
    coords = {
        "time": [np.datetime64("2024-01-01") + np.timedelta64(round(24 * day), "h")],
        "lon": ("lon" if on_axes else dims, lon, {"units": "degrees_east"}),
        "lat": ("lat" if on_axes else dims, lat, {"units": "degrees_north"}),
    }
    data = {name: (("time", *dims), values[None]) for name, values in variables.items()}
    xr.Dataset(data, coords).to_netcdf(path)
    return path


def by_gdal(path, array, crs, method):
    """Return what `gdalwarp -et 0` makes of a file on the grid of an array."""
    y, x = (array[dim].values for dim in array.dims)
    dx, dy = x[1] - x[0], y[1] - y[0]
    grid = dict(crs=crs, transform=rasterio.Affine(dx, 0, x[0] - dx / 2, 0, dy, y[0] - dy / 2), width=len(x), height=len(y))
    exact = dict(tolerance=1e-9, XSCALE=1, YSCALE=1, dtype="float64", nodata=np.nan)
    with rasterio.open(path) as file, WarpedVRT(file, resampling=rasterio.warp.Resampling[method], **grid, **exact) as warped:
        return warped.read(1)


def vectors(lon, lat):
    lon, lat = np.radians(lon).ravel(), np.radians(lat).ravel()
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], 1)


def degrees_of(array, crs):
    y, x = np.meshgrid(*(array[dim].values for dim in array.dims[-2:]), indexing="ij")
    return pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)


WARPS = {
    "utm to laea": ("EPSG:32633", 300_000, 5_500_020, 30, "EPSG:3035", 25),
    "british datum": ("EPSG:27700", 400_000, 300_000, 50, "EPSG:4326", 0.0005),
    "across the date line": ("EPSG:32660", 640_000, 7_000_000, 100, "EPSG:3832", 200),
    "around the pole": ("EPSG:3413", -1_500_000, 1_500_000, 10_000, "EPSG:4326", 0.4),
    "sinusoidal": ("+proj=sinu +R=6371007.181", 8_000_000, 5_000_000, 463.3, "EPSG:6933", 450),
    "earth's limb": ("+proj=geos +h=35786023 +lon_0=-75 +sweep=x +ellps=GRS80", -5_400_000, 5_400_000, 36_000, "EPSG:4326", 0.37),
}


@pytest.mark.parametrize("method", ["nearest", "bilinear"])
@pytest.mark.parametrize("case", WARPS)
def test_resampling_agrees_with_gdal(firecube, tmp_path, case, method):
    source, west, north, step, target, resolution = WARPS[case]
    values = np.random.default_rng(0).integers(1, 1000, (300, 300)).astype("f4" if step > 100 else "u2")
    values[100:130, 50:170] = values[::17, ::13] = 0
    path = write_tiff(tmp_path / "a.tif", values, source, west, north, step, nodata=0)
    firecube.ingest("geotiff", path, tmp_path / "c.zarr", grid_crs=target, grid_resolution=resolution, resampling=method)

    # The margin shows any value that the cube's extent has cut off.
    got = opened(tmp_path / "c.zarr").band_data.astype("f8")
    y, x = got.dims
    assert np.allclose((got[x] / resolution - 0.5), np.round(got[x] / resolution - 0.5), rtol=0, atol=1e-6)
    if case != "around the pole":
        first = {y: got[y].values[0], x: got[x].values[0]}
        got = got.pad({y: 2, x: 2})
        got = got.assign_coords({dim: first[dim] + sign * resolution * (np.arange(got.sizes[dim]) - 2) for dim, sign in ((y, -1), (x, 1))})
    want = by_gdal(path, got, target, method)
    # A thousandth of a pixel moves a value by up to 2, and a cell on an edge to the other side.
    differs = ~np.isclose(got, want, rtol=0, atol=2, equal_nan=True)
    assert np.isfinite(want).sum() > 30_000
    assert differs.mean() < (3e-3 if case == "earth's limb" else 1e-4)  # GDAL leaves out cells near a limb


def test_average_and_mode_agree_with_gdal_in_one_system(firecube, tmp_path):
    rng = np.random.default_rng(1)
    values = np.where(rng.random((300, 300)) < 0.1, 0, rng.integers(1, 9, (20, 20)).repeat(15, 0).repeat(15, 1)).astype("u1")
    path = write_tiff(tmp_path / "a.tif", values, "EPSG:32633", 300_000, 5_400_000, 30, nodata=0)
    for method, allowed in (("average", 0), ("mode", 0.005)):
        firecube.ingest("geotiff", path, tmp_path / method, grid_resolution=100, resampling=method)
        got = opened(tmp_path / method).band_data
        assert (~np.isclose(got, by_gdal(path, got, "EPSG:32633", method), equal_nan=True)).mean() <= allowed


def test_average_between_projections_weighs_by_area(firecube, tmp_path):
    values = np.random.default_rng(2).random((120, 120)).astype("f4")
    path = write_tiff(tmp_path / "a.tif", values, "EPSG:32635", 300_000, 7_400_000, 30)
    firecube.ingest("geotiff", path, tmp_path / "c.zarr", grid_crs="EPSG:3035", grid_resolution=100)
    got = opened(tmp_path / "c.zarr").band_data
    within = (np.arange(40) - 19.5) * 2.5
    fine = {"y": np.subtract.outer(got.y.values, within).ravel(), "x": np.add.outer(got.x.values, within).ravel()}
    pixels = by_gdal(path, xr.DataArray(np.zeros([len(v) for v in fine.values()], "u1"), fine), "EPSG:3035", "nearest")
    want = pixels.reshape(got.shape[0], 40, got.shape[1], 40).mean((1, 3))
    assert np.isfinite(want).sum() > 1000
    assert np.nanmax(abs(got.values - want)) < 0.005


def test_only_the_needed_blocks_and_overview_are_read(firecube, tmp_path):
    values = np.random.default_rng(7).random((1024, 1024)).astype("f4")
    path = write_tiff(tmp_path / "a.tif", values, "EPSG:32633", 0, 10_240, 10, compress="deflate")
    with rasterio.open(path, "r+") as file:
        file.build_overviews([2, 4, 8], rasterio.warp.Resampling.average)
        offset = int(file.get_tag_item("BLOCK_OFFSET_3_3", "TIFF", bidx=1))
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(bytes(100))
    firecube.ingest("geotiff", path, tmp_path / "all", grid_resolution=40, expect=1)
    firecube.ingest("geotiff", path, tmp_path / "corner", grid_resolution=10, grid_bounds="0,9240,1000,10240")
    assert (opened(tmp_path / "corner").band_data == values[:100, :100]).all()
    firecube.ingest("geotiff", path, tmp_path / "coarse", grid_resolution=40, grid_overviews=True)
    np.testing.assert_allclose(opened(tmp_path / "coarse").band_data, values.reshape(256, 4, 256, 4).mean((1, 3)), rtol=1e-5)


def band_weights(lat):
    edges = np.clip(np.r_[1.5 * lat[0] - 0.5 * lat[1], (lat[1:] + lat[:-1]) / 2, 1.5 * lat[-1] - 0.5 * lat[-2]], -90, 90)
    edges[[0, -1]] = np.copysign(90, edges[[0, -1]])
    return abs(np.diff(np.sin(np.radians(edges)))) / 2


@pytest.mark.parametrize("resolution", [2.5, 0.4])
@pytest.mark.parametrize("rows", ["poles", "gaussian"])
def test_average_keeps_the_global_integral(firecube, tmp_path, rows, resolution):
    lat = np.linspace(90, -90, 241) if rows == "poles" else np.degrees(np.arcsin(np.polynomial.legendre.leggauss(96)[0]))
    lon = np.arange(480) * 0.75
    rain = np.random.default_rng(3).gamma(0.3, 5, (len(lat), len(lon))).astype("f4")
    path = write_map(tmp_path / "a.nc", lon, lat, rain=rain)
    firecube.ingest("netcdf", path, tmp_path / "c.zarr", grid_resolution=resolution, resampling="average")
    got = opened(tmp_path / "c.zarr").rain[0]
    assert got.shape == (180 / resolution, 360 / resolution)
    total = got.values.mean(1, dtype="f8") @ band_weights(got.lat.values)
    assert total == pytest.approx(rain.mean(1, dtype="f8") @ band_weights(lat), rel=1e-6)


@pytest.mark.parametrize(
    "crs, options",
    [
        ("EPSG:4326", dict(grid_resolution=0.4, bbox="150,-20,-140,30")),
        ("EPSG:4326", dict(grid_resolution=0.75)),
        ("EPSG:3031", dict(grid_resolution=20_000, grid_bounds="-2e6,-2e6,2e6,2e6", resampling="bilinear")),
        ("EPSG:3413", dict(grid_resolution=200_000, bbox="-180,60,180,90", resampling="average")),
    ],
)
def test_a_global_field_has_no_seam_and_no_hole_at_a_pole(firecube, tmp_path, crs, options):
    lon, lat = np.arange(360.0), np.arange(-89.5, 90)
    field = (vectors(*np.meshgrid(lon, lat)) @ [1, 2, 3]).reshape(180, 360)
    path = write_map(tmp_path / "a.nc", lon, lat, dims=("lon", "lat"), field=field.T)
    firecube.ingest("netcdf", path, tmp_path / "c.zarr", grid_crs=crs, **options)
    got = opened(tmp_path / "c.zarr").field[0]
    assert abs(got.values.ravel() - vectors(*degrees_of(got, crs)) @ [1, 2, 3]).max() < 0.025


def test_an_inferred_grid_is_remembered_and_grows(firecube, tmp_path):
    scenes, cube, values = tmp_path / "in", tmp_path / "c.zarr", np.arange(1, 2501, dtype="u2").reshape(50, 50)
    write_tiff(scenes / "a_20240101.tif", values, "EPSG:32632", 699_960, 5_400_000, 30)
    firecube.ingest("geotiff", scenes, cube, resampling="nearest")
    assert (opened(cube).band_data[0] == values).all()

    east = write_tiff(scenes / "a_20240102.tif", values, "EPSG:32633", 262_000, 5_400_000, 20)
    firecube.ingest("geotiff", scenes, cube, "--resume")
    got = opened(cube).band_data
    assert (got[0, :50, :50] == values).all()
    assert np.isfinite(got[0]).sum() == values.size
    assert np.isclose(got[1], by_gdal(east, got[1], "EPSG:32632", "nearest"), equal_nan=True).mean() > 0.999
    assert np.isfinite(got[1]).sum() > 1000

    write_tiff(scenes / "a_20240103.tif", values, "EPSG:32632", 690_000, 5_400_000, 30)
    assert "held" in firecube.ingest("geotiff", scenes, cube, "--resume", expect=1).stderr
    firecube.ingest("geotiff", scenes, cube, "--resume", on_late="insert")
    assert (opened(cube).band_data[2, :50, :50] == values).all()
    assert "--grid-resolution 30" in firecube.ingest("geotiff", scenes, cube, "--resume", grid_resolution=60, expect=1).stderr


def test_wider_bounds_need_a_forced_run_and_bring_back_what_was_cut(firecube, tmp_path):
    path, cube = write_map(tmp_path / "a.nc", np.arange(10.0), np.arange(10.0), rain=np.ones((10, 10))), tmp_path / "c.zarr"
    firecube.ingest("netcdf", path, cube, grid_resolution=2, grid_bounds="0,0,4,8")
    assert "--force-reingest" in firecube.ingest("netcdf", path, cube, "--resume", grid_bounds="0,0,8,8", expect=1).stderr
    firecube.ingest("netcdf", path, cube, "--force-reingest", grid_bounds="0,0,8,8")
    assert opened(cube).rain.count() == 16


def test_grid_like_takes_the_cells_of_another_file(firecube, tmp_path):
    like = write_tiff(tmp_path / "like.tif", np.zeros((30, 40), "u1"), "EPSG:3035", 4_000_123, 3_000_456, 5000)
    lon, lat = np.arange(-10, 30.0), np.arange(60, 30.0, -1)
    write_map(tmp_path / "in/a.nc", lon, lat, east=lon + 0 * lat[:, None])
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", grid_like=str(like))
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "d.zarr", grid_like=str(tmp_path / "c.zarr"))
    like.unlink()
    write_map(tmp_path / "in/b.nc", lon, lat, day=1, east=lon + 0 * lat[:, None])
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", "--resume")
    got = opened(tmp_path / "c.zarr").east
    assert (got.shape, float(got.x[0]), float(got.y[0])) == ((2, 30, 40), 4_002_623, 2_997_956)
    assert abs(got - degrees_of(got, 3035)[0]).max() < 1e-3
    assert opened(tmp_path / "d.zarr").east[0].equals(got[0])


def test_flags_and_counts_are_never_blended(firecube, tmp_path):
    lon, lat = np.arange(20.0), np.arange(20.0)
    even = 2 * np.random.default_rng(4).integers(0, 4, (20, 20))
    path = write_map(tmp_path / "a.nc", lon, lat, flag=even.astype("f4"), count=even.astype("u1"), level=even.astype("f4"))
    with netCDF4.Dataset(path, "a") as file:
        file["flag"].flag_values = [0, 2, 4, 6]
        file["level"].valid_max = np.float32(4)
    firecube.ingest("netcdf", path, tmp_path / "c.zarr", grid_resolution=0.25, grid_bounds="0,0,25,19")
    cube = opened(tmp_path / "c.zarr")
    for name in ("flag", "count"):
        assert set(cube[name].sel(lon=slice(0, 19)).values.ravel()) == {0, 2, 4, 6}
        assert cube[name].sel(lon=slice(20, 25)).isnull().all()
    assert cube.level.max() == 4
    assert len(np.unique(cube.level)) > 10


def test_winds_along_the_axes_are_turned_or_refused(firecube, tmp_path):
    crs = pyproj.CRS("+proj=lcc +lat_1=40 +lat_2=60 +lat_0=50 +lon_0=0 +R=6371229")
    axis = np.arange(-2e6, 2e6, 1e5)
    lon, _ = pyproj.Proj(crs)(*np.meshgrid(axis, axis), inverse=True)
    angle = np.radians(pyproj.Proj(crs).get_factors(lon, 0 * lon + 50).meridian_convergence)
    along = {"u": 3 * np.cos(angle) - 4 * np.sin(angle), "v": 3 * np.sin(angle) + 4 * np.cos(angle)}
    data = {n: (("y", "x"), along[n], {"standard_name": f"{a}_wind", "grid_mapping": "crs"}) for n, a in ("ux", "vy")}
    coords = {a: (a, axis, {"standard_name": f"projection_{a}_coordinate", "units": "m"}) for a in "xy"}
    xr.Dataset({**data, "crs": ((), 0, crs.to_cf())}, coords).to_netcdf(tmp_path / "a.nc")
    grid = dict(grid_crs="EPSG:4326", grid_resolution=0.5, bbox="-18,40,18,60")
    firecube.ingest("netcdf", tmp_path / "a.nc", tmp_path / "c.zarr", **grid)
    cube = opened(tmp_path / "c.zarr")
    assert cube.u.standard_name == "eastward_wind"
    assert max(abs(cube.u.values - 3).max(), abs(cube.v.values - 4).max()) < 2e-3
    refused = firecube.ingest("netcdf", tmp_path / "a.nc", tmp_path / "d.zarr", variables="u", expect=1, **grid)
    assert "--rotate-vectors=false" in refused.stderr
    firecube.ingest("netcdf", tmp_path / "a.nc", tmp_path / "d.zarr", variables="u", rotate_vectors=False, **grid)
    assert opened(tmp_path / "d.zarr").u.standard_name == "x_wind"


@pytest.mark.parametrize(
    "options, said",
    [
        (dict(grid_crs="EPSG:3035", grid_resolution=0.05), "cells, and the limit is"),
        (dict(grid_resolution=1e-6, bbox="0,0,90,45"), "90000000 by 45000000 cells"),
        (dict(grid_resolution=1000), "counts in degrees"),
        (dict(grid_crs="EPSG:5514"), "cannot be computed"),
        (dict(grid_crs="EPSG:3035", grid_resolution=1000, grid_bounds="0,40,10,50"), "units"),
        (dict(resampling={"rian": "mode"}), "did you mean 'rain'"),
    ],
)
def test_a_grid_that_cannot_be_meant_is_refused(firecube, tmp_path, options, said):
    path = write_map(tmp_path / "a.nc", np.arange(10.0), np.arange(40, 50.0), rain=np.ones((10, 10)))
    assert said in firecube.ingest("netcdf", path, tmp_path / "c.zarr", expect=1, **options).stderr


def orbit(start, node):
    """Return the positions of a swath that begins at an angle along its orbit."""
    along, across = np.ogrid[start : start + 0.9 : 150j, -0.1:0.1:40j]
    x, y, z, tilt = np.cos(across) * np.cos(along), np.cos(across) * np.sin(along), np.sin(across), np.radians(93)
    lat = np.degrees(np.arcsin(y * np.sin(tilt) + z * np.cos(tilt)))
    return (np.degrees(np.arctan2(y * np.cos(tilt) - z * np.sin(tilt), x)) + node) % 360, lat


@pytest.mark.parametrize("crs, resolution", [("EPSG:4326", 0.5), ("EPSG:3413", 40_000)])
def test_a_cell_takes_the_nearest_pixel_within_the_radius(firecube, tmp_path, crs, resolution):
    lon, lat = orbit(1, 170)
    number = np.arange(lon.size, dtype="f4").reshape(lon.shape)
    path = write_map(tmp_path / "a.nc", lon, lat, dims=("scan", "pixel"), number=number)
    grid = dict(grid_crs=crs, grid_resolution=resolution, bbox="-180,50,180,90")
    firecube.ingest("netcdf", path, tmp_path / "c.zarr", grid_radius=60_000, **grid)
    got = opened(tmp_path / "c.zarr").number[0]
    pixels, cells = vectors(lon, lat), vectors(*degrees_of(got, crs))
    nearest = np.concatenate([(some @ pixels.T).argmax(1) for some in np.array_split(cells, 200)])
    distance = np.linalg.norm(cells - pixels[nearest], axis=1)
    want = np.where(distance * EARTH < 60_000, nearest, np.nan)
    assert np.isclose(got.values.ravel(), want, equal_nan=True).mean() > 0.9995

    firecube.ingest("netcdf", path, tmp_path / "d.zarr", **grid)
    filled = np.isfinite(opened(tmp_path / "d.zarr").number.values.ravel())
    assert filled[distance * EARTH < 26_000].all()
    assert not filled[distance * EARTH > 45_000].any()


def test_the_default_radius_fills_a_reduced_grid_and_not_the_land_between_stations(firecube, tmp_path):
    rows = np.arange(-88.5, 90, 3)
    counts = np.maximum(12, 120 * np.cos(np.radians(rows))).astype(int)
    reduced = np.concatenate([np.arange(count) * 360 / count for count in counts]), rows.repeat(counts)
    stations = np.random.default_rng(8).uniform(-60, 60, (2, 200))
    for name, (lon, lat) in {"reduced": reduced, "stations": stations}.items():
        path = write_map(tmp_path / f"{name}.nc", lon, lat, dims=("point",), north=lat)
        firecube.ingest("netcdf", path, tmp_path / name, grid_resolution=1)
    got = opened(tmp_path / "reduced").north
    assert got.count() == 180 * 360
    assert abs(got - got.lat).max() < 2.6
    assert 200 <= opened(tmp_path / "stations").north.count() < 600


def test_a_day_is_binned_at_each_pixels_time_in_any_order(firecube, tmp_path):
    rng, paths = np.random.default_rng(5), []
    total, count = np.zeros((2, 90, 180)), np.zeros((2, 90, 180))
    for index, hour in enumerate((20, 23, 25)):
        lon, lat = orbit(0.7 + 0.2 * index, 175 + 3 * index)
        seconds = np.arange(150.0)[:, None] * 40 + 0 * lon
        sst = np.where(rng.random(lon.shape) < 0.3, np.nan, rng.normal(290, 3, lon.shape)).astype("f4")
        paths.append(write_map(tmp_path / f"in/{index}.nc", lon, lat, hour / 24, ("nj", "ni"), sst=sst, sst_dtime=seconds))
        with netCDF4.Dataset(paths[-1], "a") as file:
            file["sst_dtime"].units = "second"
        cell = tuple(i[np.isfinite(sst)].astype(int) for i in ((hour * 3600 + seconds) // 86400, (90 - lat) // 2, (lon + 180) % 360 // 2))
        np.add.at(total, cell, sst[np.isfinite(sst)])
        np.add.at(count, cell, 1)
    options = dict(grid_resolution=2, grid_bounds="-180,-90,180,90", time_bin="1d", combine="mean")
    for name, runs in {"together": [paths], "apart": [paths[1:2], paths[2:], paths[:1]]}.items():
        for run in runs:
            firecube.ingest("netcdf", run, tmp_path / name, "--resume", **options)
        cube = opened(tmp_path / name)
        assert (cube.sst_count.fillna(0) == count).all()
        np.testing.assert_allclose(cube.sst, total / np.where(count, count, np.nan), rtol=2e-7)
    firecube.ingest("netcdf", paths, tmp_path / "selected", variables="sst", **options)
    xr.testing.assert_allclose(opened(tmp_path / "selected"), cube)
    firecube.ingest("netcdf", paths, tmp_path / "derived", variables="twice", derive='{"twice": "2 * sst"}', **options)
    assert (opened(tmp_path / "derived").twice_count.fillna(0) == count).all()


def test_an_orbit_in_which_no_pixel_passes_adds_nothing(firecube, corpus, tmp_path):
    options = dict(grid_resolution=5, time_bin="1d", combine="mean")
    firecube.ingest("netcdf", next(corpus.glob("swaths/ascat*")), tmp_path / "a", where="wind_speed > 900", **options)
    assert opened(tmp_path / "a").wind_speed.count() == 0
    firecube.ingest("netcdf", next(corpus.glob("swaths/*AMSR2*")), tmp_path / "b", where="quality_level > 9", **options)
    assert "sst_dtime" not in opened(tmp_path / "b")


def test_the_levels_of_a_pyramid_follow_resampling_by_mode(firecube, tmp_path):
    classes = 10 * np.random.default_rng(6).integers(1, 4, (20, 20)).astype("u1")
    path = write_map(tmp_path / "a.nc", np.arange(20.0), np.arange(20.0), kind=classes)
    firecube.ingest("netcdf", path, tmp_path / "c.zarr", grid_resolution=2, resampling="mode", pyramid=1)
    assert set(xr.open_zarr(tmp_path / "c.zarr", group="1").kind.values.ravel()) == {10, 20, 30}


def test_a_mosaic_of_two_zones_is_the_same_in_any_order(firecube, tmp_path):
    rng = np.random.default_rng(6)
    places = [("EPSG:32632", 720_000, 5_400_000), ("EPSG:32633", 282_000, 5_399_000), ("EPSG:32632", 721_000, 5_397_000)]
    paths = [
        write_tiff(tmp_path / f"in/T_20240601T10{i}000_red.tif", rng.integers(0, 9, (150, 150), "u2"), *place, 30, nodata=0)
        for i, place in enumerate(places)
    ]
    options = dict(path_pattern="*_{time:%Y%m%dT%H%M%S}_{variable}.tif", time_bin="1d", combine="first")
    options |= dict(grid_crs="EPSG:3035", grid_resolution=30, bbox="11.95,48.6,12.15,48.75")
    for index, order in enumerate(itertools.islice(itertools.permutations(paths), 0, None, 2)):
        for path in order:
            firecube.ingest("geotiff", path, tmp_path / str(index), "--resume", **options)
        got = opened(tmp_path / str(index)).red[0]
        want = np.full(got.shape, np.nan)
        for path in paths:
            want = np.where(np.isnan(want), by_gdal(path, got, "EPSG:3035", "nearest"), want)
        assert np.isclose(got, want, equal_nan=True).mean() > 0.9995
        assert got.equals(opened(tmp_path / "0").red[0])


@pytest.mark.parametrize(
    "product, name, variable, resolution, error",
    [
        ("netcdf", "swaths/SS_AMSR2-L2B_v08_r38622-v02.0-fv01.0.nc", "sea_surface_temperature", 0.05, 0.1),
        ("netcdf", "swaths/ascat_20150702_084200_metopa_45145_eps_o_250_2300_ovw.l2.nc", "wind_speed", 0.2, 0.1),
        ("netcdf", "netcdf/wrf_tip_d1.nc", "T2", 0.05, 0.1),
        ("grib", "grib/reduced_latlon_surface.grib2", "swh", 0.25, 0.02),
    ],
)
def test_real_files_land_where_their_own_positions_say(firecube, corpus, tmp_path, product, name, variable, resolution, error):
    firecube.ingest(product, corpus / name, tmp_path / "plain", variables=variable)
    firecube.ingest(product, corpus / name, tmp_path / "grid", variables=variable, grid_crs="EPSG:4326", grid_resolution=resolution)
    source = opened(tmp_path / "plain")
    lon, lat = next((source[x], source[y]) for x, y in (("lon", "lat"), ("longitude", "latitude"), ("XLONG", "XLAT")) if x in source)
    want = source[variable].values.reshape(-1, lon.size)[0]
    at = {"lon": ("n", (lon.values.ravel() + 180) % 360 - 180), "lat": ("n", lat.values.ravel())}
    got = opened(tmp_path / "grid")[variable].load().sel({k: xr.Variable(*v) for k, v in at.items()}, method="nearest")
    got = got.values.reshape(-1, lon.size)[0]
    assert np.isfinite(got[np.isfinite(want)]).mean() > 0.98
    assert np.nanmean(abs(got - want)) < error


def test_swaths_that_differ_are_advised_a_grid(firecube, corpus, tmp_path):
    orbits = [word for orbit in sorted(corpus.glob("swaths/ascat*")) for word in ("-i", orbit)]
    ingest = ("ingest", *orbits, "-t", tmp_path / "c.zarr", "--time-from", "attribute:start_date+start_time")
    assert "--grid-resolution DEGREES" in firecube(*ingest, expect=1).stderr
    firecube(*ingest, "--grid-resolution", "1")
    assert (opened(tmp_path / "c.zarr").wind_speed.count(["lat", "lon"]) > 1000).values.tolist() == [True, True]
