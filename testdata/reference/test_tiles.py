"""Tiles and scenes that share a grid: how they overlap, move, and are forced or deleted."""

import shutil

import numpy as np
import pytest
import rasterio
import zarr
from made_up import write
from rasterio.transform import from_origin
from test_shapes import BY_NAME, check, effects, opened, same

pytestmark = pytest.mark.filterwarnings("ignore")

CELL, WEST, NORTH = 30, 500_000, 4_000_000
LAND = np.arange(1, 40 * 40 + 1, dtype="i2").reshape(40, 40)


def tile(path, row, column, size=10, add=0, hole=None, nodata=-1, shift=0):
    """Writes a square of LAND. hole is the part of the square that has no data."""
    values = LAND[row : row + size, column : column + size] + np.int16(add)
    if hole is not None:
        values[hole] = nodata
    path.parent.mkdir(parents=True, exist_ok=True)
    corner = from_origin(WEST + column * CELL + shift, NORTH - row * CELL, CELL, CELL)
    with rasterio.open(path, "w", "GTiff", size, size, 1, "EPSG:32633", corner, "int16", nodata) as out:
        out.write(values, 1)
    return path


def data_of(cube):
    (name,) = [name for name, array in cube.data_vars.items() if {"x", "y"} <= set(array.dims)]
    return cube[name]


def check_tiles(firecube, target, *steps):
    """Each step lists its files. GDAL and xarray must find their values at their places, and no others."""
    check(firecube, target)
    data = data_of(opened(target))
    planes = data.values.reshape(len(steps), *data.shape[-2:])
    with rasterio.open(f'ZARR:"{target}":/{data.name}') as cube:
        assert cube.crs.to_epsg() == 32633
        same(data.x, [cube.xy(0, column)[0] for column in range(cube.width)])
        same(data.y, [cube.xy(row, 0)[1] for row in range(cube.height)])
        for band, files in enumerate(steps):
            expected = np.full(cube.shape, np.nan)
            for path in files:
                with rasterio.open(path) as source:
                    values = source.read(1, masked=True)
                    row, column = cube.index(*source.xy(0, 0))
                assert min(row, column) >= 0
                np.copyto(expected[row : row + len(values), column : column + len(values)], values.data, where=~values.mask)
            same(planes[band], expected)
            same(cube.read(band + 1, masked=True).astype("f8").filled(np.nan), expected)


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), None])
def test_tiles_that_overlap_where_one_has_no_data(firecube, tmp_path, timed, order):
    target, options = tmp_path / "c.zarr", {"time_from": BY_NAME} if timed else {}
    prefix = "20240101_" if timed else ""
    files = [
        tile(tmp_path / "in" / f"{prefix}a.tif", 0, 0, hole=np.s_[6:, 6:]),
        tile(tmp_path / "in" / f"{prefix}b.tif", 5, 5, hole=np.s_[0, :]),
        tile(tmp_path / "in" / f"{prefix}c.tif", 12, 3, hole=np.s_[:2, :5]),
    ]
    if order is None:
        assert "--grid-bounds union" in firecube.ingest("geotiff", files, target, expect=1, **options).stderr
        firecube.ingest("geotiff", files, target, grid_bounds="union", **options)
    for arrived, n in enumerate(order or ()):
        firecube.ingest("geotiff", files[n], target, "--resume", grid_bounds="union", on_late="insert", **options)
        check_tiles(firecube, target, [files[n] for n in order[: arrived + 1]])
    check_tiles(firecube, target, files)
    for again in (files[1], files):
        firecube.ingest("geotiff", again, target, "--force-reingest")
        check_tiles(firecube, target, files)


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("policy", ["keep", "replace"])
def test_tiles_that_disagree(firecube, tmp_path, timed, policy):
    target, options = tmp_path / "c.zarr", {"time_from": BY_NAME} if timed else {}
    prefix = "20240101_" if timed else ""
    first = tile(tmp_path / f"{prefix}a.tif", 0, 0, hole=np.s_[9, :])
    second = tile(tmp_path / f"{prefix}b.tif", 5, 5, add=5000, hole=np.s_[:, 0])
    firecube.ingest("geotiff", first, target, grid_bounds="union", **options)
    assert f"--on-overlap {policy}" in firecube.ingest("geotiff", second, target, "--resume", expect=1).stderr
    firecube.ingest("geotiff", second, target, "--resume", on_overlap=policy)
    check_tiles(firecube, target, [first, second] if policy == "replace" else [second, first])


@pytest.mark.parametrize("timed", [True, False])
def test_a_cube_of_one_tile_gains_others(firecube, tmp_path, timed):
    target, options = tmp_path / "c.zarr", {"time_from": BY_NAME} if timed else {}
    prefix = "20240101_" if timed else ""
    files = [tile(tmp_path / f"{prefix}{n}.tif", 0, 10 * n) for n in range(2)]
    firecube.ingest("geotiff", files[0], target, **options)
    assert "--grid-bounds union" in firecube.ingest("geotiff", files, target, "--resume", expect=1).stderr
    firecube.ingest("geotiff", files, target, "--resume", grid_bounds="union")
    check_tiles(firecube, target, files)


@pytest.mark.parametrize("layout", [{}, {"zarr_chunk_shape": {"y": 4, "x": 4}}, {"zarr_format": 2}])
def test_a_forced_tile_with_no_time_leaves_its_earlier_place(firecube, tmp_path, layout):
    target, files = tmp_path / "c.zarr", [tile(tmp_path / "a.tif", 0, 0), tile(tmp_path / "b.tif", 5, 5)]
    firecube.ingest("geotiff", files, target, grid_bounds="union", **layout)
    refusal = firecube.ingest("geotiff", tile(files[1], 20, 20), target, "--force-reingest", expect=1).stderr
    assert "cannot be told from those of a.tif" in refusal
    for corner, neighbours in [((20, 20), files[:1]), ((18, 0), []), ((0, 10), [])]:
        done = firecube.ingest("geotiff", [*neighbours, tile(files[1], *corner)], target, "--force-reingest")
        assert "Withdraws parts of band_data" in effects(done)
        check_tiles(firecube, target, files)


def test_tiles_with_no_nodata_show_their_gaps(firecube, tmp_path):
    target = tmp_path / "c.zarr"
    files = [tile(tmp_path / f"20240101_{n}.tif", 10 * n, 10 * n, nodata=None) for n in range(2)]
    firecube.ingest("geotiff", files[0], target, grid_bounds="union", time_from=BY_NAME)
    assert "--fill-values" in firecube.ingest("geotiff", files, target, "--resume").stderr
    values = data_of(opened(target))[0]
    same(values[10:, 10:], LAND[10:20, 10:20])
    same(values[:10, :10], LAND[:10, :10])
    assert values.count() == 200


def test_a_tile_between_the_cells_is_refused(firecube, tmp_path):
    files = [tile(tmp_path / "a.tif", 0, 0), tile(tmp_path / "b.tif", 0, 10, shift=CELL / 2)]
    refused = firecube.ingest("geotiff", files, tmp_path / "c.zarr", grid_bounds="union", expect=1)
    assert "b.tif" in refused.stderr and "nothing is resampled" in refused.stderr


def patch(path, latitudes, longitudes):
    return write(
        path,
        lat=("lat", np.array(latitudes, "f8"), {"units": "degrees_north"}),
        lon=("lon", np.array(longitudes, "f8"), {"units": "degrees_east"}),
        v=("time lat lon", [np.add.outer(np.array(latitudes, "f8") * 1000, longitudes)], {}),
    )


def test_small_tiles_that_lie_far_apart(firecube, tmp_path):
    files = [patch(tmp_path / f"{n}.nc", [n, n + 0.001], [n, n + 0.001]) for n in (0, 80)]
    firecube.ingest("netcdf", files, tmp_path / "c.zarr", grid_bounds="union", zarr_chunk_shape={"lat": 2, "lon": 2})
    stored = zarr.open_array(tmp_path / "c.zarr" / "v")
    assert stored.shape == (1, 80_002, 80_002)
    same([stored[0, 0, 0], stored[0, 80_000, 80_000], stored[0, 0, 80_000]], [0, 80_080, np.nan])


def test_bounds_across_the_seam_of_the_longitudes_are_refused(firecube, tmp_path):
    source, target = patch(tmp_path / "0.nc", [1, 2], [0, 90, 180, 270]), tmp_path / "c.zarr"
    refused = firecube.ingest("netcdf", source, target, grid_bounds="-100,0,100,5", expect=1)
    assert "--subset.ranges 'lon=[-100,100]'" in refused.stderr
    firecube.ingest("netcdf", source, target, transform="subset", **{"subset.ranges": {"lon": [-100, 100]}})
    same(opened(target).v[0, 0], [1270, 1000, 1090])


def test_wider_bounds_say_what_stays_cut(firecube, tmp_path):
    files, target = [patch(tmp_path / f"{n}.nc", [n, n + 1], [0, 1, 2]) for n in (0, 2)], tmp_path / "c.zarr"
    firecube.ingest("netcdf", files[0], target, grid_bounds="0,0,1,3")
    assert "--force-reingest" in firecube.ingest("netcdf", files, target, "--resume", grid_bounds="0,0,2,3").stderr
    firecube.ingest("netcdf", files, target, "--force-reingest")
    same(opened(target).v[0], np.add.outer([0, 1000, 2000, 3000], [0, 1, 2]))


@pytest.fixture
def moving(tmp_path):
    """Scenes of four days, of which the third lies north and west of the earlier ones."""
    corners = [(5, 5), (7, 8), (2, 3), (9, 4)]
    return [tile(tmp_path / "in" / f"2024010{n + 1}.tif", *corner, add=2000 * n) for n, corner in enumerate(corners)]


@pytest.mark.parametrize("layout", [{}, {"zarr_format": 2}, {"zarr_chunk_shape": {"time": 2, "y": 4, "x": 3}}])
def test_scenes_whose_origin_moves(firecube, moving, tmp_path, layout):
    target = tmp_path / "c.zarr"
    firecube.ingest("geotiff", moving[0], target, grid_bounds="union", time_from=BY_NAME, **layout)
    firecube.ingest("geotiff", moving[1], target, "--resume")
    check_tiles(firecube, target, moving[:1], moving[1:2])

    assert "--on-late insert" in firecube.ingest("geotiff", moving[2], target, "--resume", expect=1).stderr
    assert "Moves" in effects(firecube.ingest("geotiff", moving, target, "--resume", "--dry-run", on_late="insert"))
    check_tiles(firecube, target, moving[:1], moving[1:2])
    firecube.ingest("geotiff", moving, target, "--resume", on_late="insert")
    check_tiles(firecube, target, *([path] for path in moving))


@pytest.fixture
def grown(firecube, moving, tmp_path):
    """A cube of the first three scenes, each from a run of its own."""
    for path in moving[:3]:
        firecube.ingest("geotiff", path, tmp_path / "c.zarr", "--resume", grid_bounds="union", time_from=BY_NAME, on_late="insert")
    return tmp_path / "c.zarr"


def test_a_deleted_scene_comes_back(firecube, moving, grown):
    firecube("chunks", "delete-span", "-p", grown, "--time-range", "2024-01-02:2024-01-02", "-y")
    check_tiles(firecube, grown, moving[:1], [], moving[2:3])
    firecube.ingest("geotiff", moving, grown, "--resume")
    check_tiles(firecube, grown, *([path] for path in moving))


def test_a_forced_scene_leaves_its_earlier_place(firecube, moving, grown):
    tile(moving[1], 20, 20)
    firecube.ingest("geotiff", moving[1], grown, "--force-reingest")
    check_tiles(firecube, grown, *([path] for path in moving[:3]))


def test_an_archive_of_a_grown_cube_grows_on(firecube, moving, grown, tmp_path):
    firecube("archive", "create", "-s", grown, "-a", tmp_path / "c.zip")
    firecube("archive", "restore", "-a", tmp_path / "c.zip", "-t", tmp_path / "back.zarr")
    firecube.ingest("geotiff", moving, tmp_path / "back.zarr", "--resume")
    check_tiles(firecube, tmp_path / "back.zarr", *([path] for path in moving))


def test_a_copy_of_a_grown_cube(firecube, moving, grown, tmp_path):
    firecube.ingest("zarr", grown, tmp_path / "copy.zarr", zarr_chunk_shape={"time": 3, "y": 4, "x": 4})
    check_tiles(firecube, tmp_path / "copy.zarr", *([path] for path in moving[:3]))


def test_a_grown_cube_is_adopted_without_its_log(firecube, moving, grown):
    shutil.rmtree(grown / ".firecube")
    firecube("zarr", "adopt", "-p", grown)
    firecube.ingest("geotiff", moving[3], grown, "--resume", grid_bounds="union", time_from=BY_NAME)
    check_tiles(firecube, grown, *([path] for path in moving))


def test_slot_workers_fill_a_grid_that_was_preallocated(firecube, moving, tmp_path):
    target, folder = tmp_path / "c.zarr", moving[0].parent
    options = ["--option=grid_bounds=union", f"--option=time_from={BY_NAME}", '--option=zarr_chunk_shape={"time":1}']
    beside = tile(folder / "20240102_beside.tif", 12, 12, add=2000, hole=np.s_[:2, :])
    firecube("zarr", "preallocate", "geotiff", "-i", folder, "-t", target, *options)
    for start in (2, 0):
        firecube.ingest("geotiff", folder, target, "--resume", "--slot-start", start, "--slot-end", start + 2)
    check_tiles(firecube, target, moving[:1], [moving[1], beside], moving[2:3], moving[3:])

    outside = tile(folder / "20240101_outside.tif", 25, 25)
    worker = ("geotiff", folder, target, "--resume", "--slot-start", 0, "--slot-end", 2)
    assert "preallocate" in firecube.ingest(*worker, expect=1).stderr
    firecube("zarr", "preallocate", "geotiff", "-i", folder, "-t", target)
    firecube.ingest(*worker)
    check_tiles(firecube, target, [moving[0], outside], [moving[1], beside], moving[2:3], moving[3:])
