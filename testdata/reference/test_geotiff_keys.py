"""Combinations of GeoKeys: a cube's pixel lies where GDAL puts the file's, or the file is refused."""

import itertools
import sys
from pathlib import Path

import pyproj
import pytest
import rasterio
import rasterio.warp
import xarray as xr

sys.path.append(str(Path(__file__).parents[1] / "samples"))
from make_geotiff import pattern, write, write_keys  # noqa: E402

MODEL, CITATION, GEOGRAPHIC, GEOGRAPHIC_CITATION, DATUM, MERIDIAN = 1024, 1026, 2048, 2049, 2050, 2051
ANGLE_UNIT, ELLIPSOID, MAJOR, MINOR, FLATTENING, MERIDIAN_LON = 2054, 2056, 2057, 2058, 2059, 2061
PROJECTED, PROJECTED_CITATION, PROJECTION, METHOD, UNIT, UNIT_SIZE = 3072, 3073, 3074, 3075, 3076, 3077
PARALLEL_1, PARALLEL_2, SCALE, CENTRE_SCALE, AZIMUTH, POLE_LON, GRID_ANGLE = 3078, 3079, 3092, 3093, 3094, 3095, 3096
OWN, METRE, FOOT, US_FOOT = 32767, 9001, 9002, 9003
TRANSVERSE, MERCATOR, ALBERS, POLAR = 1, 7, 11, 15
METHODS = [1, 3, *range(7, 25), 28, 9815]

# Longitude, latitude, easting and northing, in each of the three sets of keys that hold an origin.
NATURAL = {3080: 10.0, 3081: 40.0, 3082: 1000.0, 3083: 2000.0}
FALSE = {3084: 14.0, 3085: 43.0, 3086: 30000.0, 3087: 40000.0}
CENTRE = {3088: 18.0, 3089: 46.0, 3090: 50000.0, 3091: 60000.0}
PARALLELS = {PARALLEL_1: 30.0, PARALLEL_2: 50.0}
USER_DEFINED = {MODEL: 1, PROJECTED: OWN, PROJECTION: OWN, GEOGRAPHIC: 4326, UNIT: METRE}
DATUMS = [
    {GEOGRAPHIC: 4326, MAJOR: 6378140.0, FLATTENING: 298.257},
    {GEOGRAPHIC: 4326, MAJOR: 6371000.0, MINOR: 6371000.0},
    {GEOGRAPHIC: 4326, MAJOR: 6371000.0},
    {GEOGRAPHIC: 4326, ELLIPSOID: 7004},
    {GEOGRAPHIC: 4326, DATUM: 6230},
    {GEOGRAPHIC: 4326, MERIDIAN_LON: 2.5},
    {GEOGRAPHIC: 4230},
    {GEOGRAPHIC: 4265, GEOGRAPHIC_CITATION: "Monte Mario", MAJOR: 6378388.0, FLATTENING: 297.0},
    {GEOGRAPHIC: 4806},
    {GEOGRAPHIC: 4807},
    {GEOGRAPHIC: 4326, ANGLE_UNIT: 9105},
    {GEOGRAPHIC: OWN, DATUM: 6230},
    {GEOGRAPHIC: OWN, DATUM: 6230, ELLIPSOID: 7030},
    {GEOGRAPHIC: OWN, DATUM: OWN, ELLIPSOID: 7012},
    {GEOGRAPHIC: OWN, DATUM: OWN, ELLIPSOID: 7030, MAJOR: 6370000.0, MINOR: 6360000.0},
    {GEOGRAPHIC: OWN, DATUM: OWN, ELLIPSOID: OWN, MAJOR: 6370000.0, MINOR: 6360000.0, FLATTENING: 300.0},
    {GEOGRAPHIC: OWN, DATUM: OWN, ELLIPSOID: OWN, MAJOR: 6370000.0},
    {GEOGRAPHIC: OWN, DATUM: OWN, ELLIPSOID: 7004, MERIDIAN: 8903},
    {GEOGRAPHIC: OWN, DATUM: OWN, ELLIPSOID: 7004, MERIDIAN: OWN, MERIDIAN_LON: 2.5},
]
UNITS = [{}, {UNIT: METRE}, {UNIT: FOOT}, {UNIT: US_FOOT}, {UNIT: 9005}, {UNIT: OWN, UNIT_SIZE: 2.0}]


def origins():
    extras = PARALLELS | {AZIMUTH: 30.0}
    for method, origin in itertools.product(METHODS, (NATURAL | FALSE | CENTRE, FALSE | CENTRE, CENTRE)):
        yield USER_DEFINED | {METHOD: method} | extras | origin


def scales():
    for method, scale in itertools.product(METHODS, ({SCALE: 0.9, CENTRE_SCALE: 0.8, GRID_ANGLE: 20.0}, {CENTRE_SCALE: 0.8})):
        yield USER_DEFINED | {METHOD: method, AZIMUTH: 30.0, POLE_LON: -20.0} | PARALLELS | NATURAL | scale
    for method, lat, scale, parallel in itertools.product(
        (MERCATOR, POLAR), (0.0, 40.0, -90.0), ({}, {SCALE: 1.0}, {SCALE: 0.9}), ({}, {PARALLEL_1: -70.0})
    ):
        yield USER_DEFINED | {METHOD: method, 3080: 10.0, 3081: lat} | scale | parallel


def units():
    for code, unit in itertools.product((32119, 2264, 32633, 3857, 5514), UNITS):
        yield {MODEL: 1, PROJECTED: code} | unit
    for projection, unit in itertools.product(({METHOD: TRANSVERSE} | NATURAL, {PROJECTION: 16133}), UNITS):
        yield {MODEL: 1, PROJECTED: OWN, GEOGRAPHIC: 4326} | projection | unit


def datums():
    systems = ({MODEL: 2}, {MODEL: 1, PROJECTED: 32633}, USER_DEFINED | {METHOD: ALBERS} | PARALLELS | NATURAL)
    for system, datum in itertools.product(systems, DATUMS):
        yield system | datum


def contradictions():
    others = [
        {METHOD: ALBERS} | PARALLELS | NATURAL,
        {METHOD: TRANSVERSE},
        NATURAL,
        {PROJECTION: 16031},
        {PROJECTION: 16031, METHOD: TRANSVERSE} | NATURAL,
        {PROJECTION: 13231},
        {PROJECTION: OWN, METHOD: 27} | NATURAL,
        {MODEL: 2},
        {MODEL: OWN},
        {PROJECTED_CITATION: "ESRI PE String = " + pyproj.CRS(3035).to_wkt("WKT1_ESRI")},
        {PROJECTED_CITATION: "ESRI PE String = " + pyproj.CRS(3035).to_wkt("WKT1_ESRI"), MODEL: OWN},
        {PROJECTED_CITATION: "ESRI PE String = " + pyproj.CRS(3035).to_wkt("WKT1_ESRI"), METHOD: TRANSVERSE} | NATURAL,
    ]
    for code, other in itertools.product((32633, 5514, OWN), others):
        yield {MODEL: 1, PROJECTED: code, GEOGRAPHIC: 4326} | other


def position(path):
    """Return the longitude and latitude that GDAL gives a pixel, or None if it cannot."""
    with rasterio.open(path) as image:
        x, y = image.xy(1, 1)
        try:
            (lon,), (lat,) = rasterio.warp.transform(image.crs, "EPSG:4326", [x], [y])
        except Exception:  # rasterio has no common class for GDAL's errors
            return None
    return lon, lat


def fault(firecube, path):
    """Return "refused", or how the cube's place differs from the file's, or None."""
    cube = path.with_suffix(".zarr")
    done = firecube.ingest("geotiff", path, cube, expect=None)
    if done.returncode:
        assert "--crs " in done.stderr, done.stderr
        return "refused"
    want, got = position(path), position(f'ZARR:"{cube}":/band_data')
    tenth_of_a_metre = 1e-6
    return None if want is None or got == pytest.approx(want, abs=tenth_of_a_metre) else f"{got} is not {want}"


def with_keys(path, keys):
    return write_keys(path, keys, *(((12.0, 44.0), 0.5) if keys[MODEL] == 2 else ((400_000.0, 900_000.0), 100.0)))


@pytest.mark.parametrize("family", [origins, scales, units, datums, contradictions])
def test_a_pixel_lies_where_gdal_puts_it(firecube, tmp_path, family):
    faults = [(keys, fault(firecube, with_keys(tmp_path / f"k{i}.tif", keys))) for i, keys in enumerate(family())]
    assert not "\n".join(f"{keys}: {found}" for keys, found in faults if found not in (None, "refused"))
    assert sum(found == "refused" for _, found in faults) < len(faults) / 2


@pytest.mark.parametrize(
    "keys",
    [
        {MODEL: 1, PROJECTED: 32119, UNIT: US_FOOT},
        USER_DEFINED | {METHOD: MERCATOR} | NATURAL,
        USER_DEFINED | {METHOD: ALBERS} | PARALLELS | NATURAL | FALSE,
        USER_DEFINED | {METHOD: ALBERS} | PARALLELS | NATURAL | DATUMS[0],
    ],
)
def test_usual_slips_are_read(firecube, tmp_path, keys):
    assert fault(firecube, with_keys(tmp_path / "a.tif", keys)) is None


def test_a_rotated_pole(firecube, tmp_path):
    crs = "+proj=ob_tran +o_proj=longlat +o_lat_p=39.25 +o_lon_p=0 +lon_0=18 +R=6371229"
    path = write(tmp_path / "a.tif", pattern(1, "uint8"), crs=crs, transform=rasterio.Affine(0.1, 0, -5, 0, -0.1, 5))
    assert position(path) == pytest.approx(pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform(-4.85, 4.85))
    assert fault(firecube, path) is None
    assert xr.open_zarr(path.with_suffix(".zarr")).spatial_ref.grid_mapping_name == "rotated_latitude_longitude"
