"""Common readers open the default cube of every array product, and find its cells where the source has them."""

import functools
import os
import posixpath
import subprocess
import sys
from pathlib import Path

import grids
import numpy as np
import pyproj
import pytest
import rioxarray  # noqa: F401
import xarray as xr
from conftest import need

PRODUCTS = {
    "netcdf": grids.plain,
    "zarr": functools.partial(grids.plain, product="zarr"),
    "geotiff": grids.geotiff,
    "grib": functools.partial(grids.grib, sample="regular_ll_sfc_grib2"),
    "odim": grids.odim,
    "hdf-eos5": grids.eos_tile,
}
SOURCES = PRODUCTS | {
    "grib polar": functools.partial(grids.grib, sample="polar_stereographic_sfc_grib2"),
    "grib rotated": functools.partial(grids.grib, sample="rotated_ll_sfc_grib1"),
    "goes": grids.goes,
    "goes unpacked": functools.partial(grids.goes, packed=False),
    "kilometres": grids.kilometres,
    "rotated pole": grids.rotated_pole,
    "wrf": grids.wrf,
    **{name: functools.partial(grids.with_mapping, name=name) for name in grids.MAPPINGS},
}
# A cell that no mirroring or transposing of a grid leaves in place.
NUMBER = 7
# Some metres, as WRF and GRIB round their places.
DEGREES = 5e-5


class Cube:
    def __init__(self, source, path):
        self.source, self.path = source, path
        group, name = posixpath.split(source.variable)
        self.array = xr.open_zarr(path, group=group or None, decode_coords="all", chunks=None)[name]
        *_, self.row, self.column = np.argwhere(self.array.values == NUMBER)[0]

    def check_place(self, lon, lat):
        east = (lon - self.source.lons[NUMBER] + 180) % 360 - 180
        assert (east, lat - self.source.lats[NUMBER]) == pytest.approx((0, 0), abs=DEGREES)


@pytest.fixture(scope="module", params=SOURCES)
def cube(request, firecube, tmp_path_factory):
    folder = tmp_path_factory.mktemp("readers")
    source = SOURCES[request.param](folder)
    firecube.ingest(source.product, source.path, folder / "cube.zarr")
    return Cube(source, folder / "cube.zarr")


def run(prefix, *command, stdin=""):
    program = Path(prefix, "bin", command[0])
    need(program.exists(), program)
    env = {**os.environ, "PROJ_DATA": f"{prefix}/share/proj", "GDAL_DRIVER_PATH": "disable"}
    done = subprocess.run([program, *map(str, command[1:])], input=stdin, capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=["3.12", "3.13"])
def gdal(request):
    """The version and the prefix of a GDAL."""
    prefix = os.environ.get("FIRECUBE_GDAL312") if request.param == "3.12" else sys.prefix
    need(prefix, "GDAL 3.12 (FIRECUBE_GDAL312)")
    version = run(prefix, "gdalinfo", "--version").split()[1]
    assert version.startswith("3.12.") == (request.param == "3.12")
    return request.param, prefix


def test_gdal(cube, gdal):
    version, prefix = gdal
    name = f'ZARR:"{cube.path}":"/{cube.source.variable}"' + ":0" * (cube.array.ndim - 2)
    assert float(run(prefix, "gdallocationinfo", "-valonly", name, cube.column, cube.row)) == NUMBER
    if version == "3.12" and cube.array.dims[-1] not in cube.array.coords:
        return  # this version places an array only by its coordinates, which WRF does not write
    centre = f"{cube.column + 0.5} {cube.row + 0.5}"
    cube.check_place(*map(float, run(prefix, "gdaltransform", "-output_xy", "-t_srs", "EPSG:4326", name, stdin=centre).split()))


def test_xarray_and_rioxarray(cube):
    array = cube.array.rio.set_spatial_dims(x_dim=cube.array.dims[-1], y_dim=cube.array.dims[-2])
    x, y = array.rio.transform() * (cube.column + 0.5, cube.row + 0.5)
    if array[array.dims[-1]].attrs.get("units") == "km":  # the source's own text is kept, and it counts in metres
        x, y = 1000 * x, 1000 * y
    cube.check_place(*pyproj.Transformer.from_crs(array.rio.crs, "EPSG:4326", always_xy=True).transform(x, y))


def test_the_proj_and_spatial_conventions(cube):
    attrs = cube.array.attrs
    a, b, c, d, e, f = attrs["spatial:transform"]
    column, row = cube.column + 0.5, cube.row + 0.5
    assert [convention["name"] for convention in attrs["zarr_conventions"]] == ["proj", "spatial"]
    assert (attrs["spatial:dimensions"], attrs["spatial:shape"]) == (list(cube.array.dims[-2:]), list(cube.array.shape[-2:]))
    for system in {attrs["proj:wkt2"], attrs.get("proj:code", attrs["proj:wkt2"])}:
        to_degrees = pyproj.Transformer.from_crs(system, "EPSG:4326", always_xy=True)
        cube.check_place(*to_degrees.transform(a * column + b * row + c, d * column + e * row + f))


def test_gdal_places_a_grid_whose_rows_are_meridians(firecube, tmp_path, gdal):
    source = grids.plain(tmp_path, order=("lon", "lat"))
    firecube.ingest("netcdf", source.path, tmp_path / "cube.zarr")
    place = source.lons[NUMBER + 2], source.lats[NUMBER + 2]
    name = f'ZARR:"{tmp_path}/cube.zarr":/v:0'
    assert float(run(gdal[1], "gdallocationinfo", "-valonly", "-geoloc", name, *place)) == NUMBER + 2


@pytest.mark.parametrize("product", PRODUCTS)
def test_netcdf_c_reads_version_2(firecube, tmp_path, product):
    source = PRODUCTS[product](tmp_path)
    name = posixpath.basename(source.variable)
    # netCDF-C opens no cube that has an array of text, such as StructMetadata.
    options = {"zarr_format": 2} | ({"variables": name} if product == "hdf-eos5" else {})
    firecube.ingest(source.product, source.path, tmp_path / "cube.zarr", **options)
    assert f"{name}:grid_mapping" in run(sys.prefix, "ncdump", "-h", f"file://{tmp_path}/cube.zarr#mode=zarr,file")
    # conda-forge builds it without the Blosc filter, so it reads only values that are not compressed.
    firecube.ingest(source.product, source.path, tmp_path / "raw.zarr", zarr_compression=False, **options)
    dump = run(sys.prefix, "ncdump", "-v", name, f"file://{tmp_path}/raw.zarr#mode=zarr,file")
    values = dump.rsplit(f" {name} =", 1)[1].split(";")[0]
    assert sorted(map(float, values.split(","))) == list(range(source.lons.size))
