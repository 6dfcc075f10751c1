"""Files of different places are told apart, and a catalogue's box is that of the cube."""

import functools
import json
import shutil
import sys
from pathlib import Path

import grids
import numpy as np
import pyproj
import pytest
import rasterio
import xarray as xr
from rasterio.warp import transform_bounds

sys.path.append(str(Path(__file__).parents[1] / "samples"))
from make_geotiff import write_keys  # noqa: E402

BY_NAME = {"time_from": "filename:%Y%m%d"}


@pytest.mark.parametrize("projection", ["SNSOID", "GOOD"])
@pytest.mark.parametrize("options", [{}, {"datasets": "v", "dims": "y,x"}, {"group": "HDFEOS/GRIDS/Tile/Data Fields"}])
def test_hdf_eos5_tiles_of_different_places_are_refused(firecube, tmp_path, options, projection):
    first, second, elsewhere = (
        grids.eos_tile(tmp_path, f"tile_2024010{day}.h5", west, projection).path for day, west in ((1, 0), (2, 0), (3, 6000))
    )
    firecube.ingest("hdf5", [first, second], tmp_path / "one.zarr", **BY_NAME, **options)
    done = firecube.ingest("hdf5", [first, elsewhere], tmp_path / "two.zarr", expect=1, **BY_NAME, **options)
    assert elsewhere.name in done.stderr and "another target" in done.stderr


def test_a_subset_across_greenwich_ascends(firecube, tmp_path):
    lons = np.arange(0.0, 360, 5)
    values = np.add.outer([0, 1000], lons)
    dataset = xr.Dataset({"v": (("time", "lat", "lon"), values[None])}, {"time": grids.TIME, "lat": [0.0, 5], "lon": lons})
    dataset.to_netcdf(tmp_path / "a.nc", encoding={"v": {"chunksizes": (1, 2, 4), "zlib": True}})
    firecube.ingest("netcdf", tmp_path / "a.nc", tmp_path / "cube.zarr", transform="subset", **{"subset.ranges": {"lon": [-15, 30]}})
    cube = xr.open_zarr(tmp_path / "cube.zarr")
    assert cube.lon.values.tolist() == list(range(-15, 31, 5))
    np.testing.assert_array_equal(cube.v[0], np.add.outer([0, 1000], cube.lon.values % 360))


def test_a_transform_that_changes_the_system_leaves_no_trace_of_the_old_one(firecube, tmp_path):
    source, cube = grids.geotiff(tmp_path, "EPSG:32618", (580_000, 4_510_000)), tmp_path / "cube.zarr"
    changes = {"attributes.variables": {"spatial_ref": {"crs_wkt": pyproj.CRS(3857).to_wkt()}}}
    firecube.ingest("geotiff", source.path, cube, transform="attributes", **changes)
    with rasterio.open(f'ZARR:"{cube}":/band_data:0') as image:
        assert image.crs.to_epsg() == 3857
    assert xr.open_zarr(cube).band_data.attrs["proj:code"] == "EPSG:3857"


# The cubes of the release of format 1, and whether that release placed them rightly.
STORED = {"subset": False, "feet": False, "metres": True, "tile": True}


def ingest_day(firecube, case, folder, day, expect=0):
    path, options = folder / f"{case}_2024010{day}", dict(BY_NAME)
    if case == "subset":
        product, path = "netcdf", path.with_suffix(".nc")
        xr.Dataset({"v": ("lon", np.arange(24))}, {"lon": np.arange(0.0, 360, 15)}).to_netcdf(path)
        options |= {"transform": "subset", "subset.ranges": {"lon": [-15, 30]}}
    elif case == "tile":
        product, path = "hdf5", grids.eos_tile(folder, path.name + ".h5").path
        options |= {"datasets": "v"}
    else:
        model, projected, unit = 1024, 3072, 3076
        keys = {model: 1, projected: 32119, unit: 9003 if case == "feet" else 9001}
        product, path = "geotiff", write_keys(path.with_suffix(".tif"), keys, (600_000, 200_000), 30)
    return firecube.ingest(product, path, folder / f"{case}.zarr", "--resume", expect=expect, **options)


@pytest.mark.parametrize("case", STORED)
def test_a_stored_cube_grows_if_it_was_placed_rightly(firecube, tmp_path, case):
    cube = shutil.copytree(Path(__file__).parents[1] / "stored" / "format1-places" / f"{case}.zarr", tmp_path / f"{case}.zarr")
    done = ingest_day(firecube, case, tmp_path, day=2, expect=0 if STORED[case] else 1)
    assert STORED[case] or "another target" in done.stderr
    assert xr.open_zarr(cube).time.size == (2 if STORED[case] else 1)


def box(firecube, source):
    cube = source.path.parent / "cube.zarr"
    firecube.ingest(source.product, source.path, cube)
    return json.loads(firecube("catalog", "stac", "-p", cube).stdout)["extent"]["spatial"]["bbox"][0]


@pytest.mark.parametrize(
    ("crs", "corner", "size"),
    [
        ("EPSG:3413", (-3_850_000, 5_850_000), 1_500_000),  # around the north pole
        ("EPSG:3031", (-3_000_000, 2_000_000), 1_000_000),  # around the south pole
        ("EPSG:3413", (-600_000, -700_000), 300_000),  # beside the pole
        ("EPSG:3035", (2_000_000, 5_500_000), 800_000),
        ("EPSG:5070", (-2_400_000, 3_300_000), 700_000),
        ("EPSG:32660", (600_000, 6_000_000), 60_000),  # over the antimeridian
        ("EPSG:3857", (-20_037_508.342789244, 9_000_000), 20_037_508.342789244 / 3),  # all the way round
        ("EPSG:6933", (0, 5_000_000), 1_000_000),
        ("EPSG:28992", (0, 620_000), 50_000),
        ("+proj=sinu +R=6371007.181", (-8_895_604, 5_559_752), 200_000),
    ],
)
def test_the_box_of_a_projected_cube(firecube, tmp_path, crs, corner, size):
    source = grids.geotiff(tmp_path, crs, corner, size)
    with rasterio.open(source.path) as image:
        own_datum = pyproj.CRS(crs).geodetic_crs.to_wkt()
        want = transform_bounds(image.crs, own_datum, *image.bounds, densify_pts=1000)
    assert box(firecube, source) == pytest.approx(want, abs=2e-3)


@pytest.mark.parametrize("write", [grids.goes, grids.rotated_pole, grids.wrf, functools.partial(grids.with_mapping, name="stereographic")])
def test_the_box_of_a_netcdf_grid_holds_its_cells_tightly(firecube, tmp_path, write):
    source = write(tmp_path)
    centres = np.array([source.lons.min(), source.lats.min(), source.lons.max(), source.lats.max()])
    margins = (box(firecube, source) - centres) * [-1, -1, 1, 1] / np.tile(centres[2:] - centres[:2], 2)
    assert ((margins > 0) & (margins < 0.2)).all()


def test_the_box_of_a_full_disc_ends_at_the_horizon(firecube, tmp_path):
    source = grids.geotiff(tmp_path, "+proj=geos +h=35785831 +lon_0=140.7 +ellps=WGS84", (-6_600_000, 5_500_000), 2_200_000)
    assert box(firecube, source) == pytest.approx([140.7 - 81.3, -81.33, 140.7 + 81.3 - 360, 81.33], abs=0.02)


def test_the_box_of_arctic_sea_ice(firecube, corpus, tmp_path):
    firecube.ingest("netcdf", corpus / "netcdf" / "seaice_conc_daily_nh_20211231_f17_v04r00.nc", tmp_path / "cube.zarr")
    (bbox,) = json.loads(firecube("catalog", "stac", "-p", tmp_path / "cube.zarr").stdout)["extent"]["spatial"]["bbox"]
    assert bbox == pytest.approx([-180, 30.98, 180, 90], abs=0.01)
