"""bbox and longitudes against xarray, and against the places that pyproj gives every cell."""

import numpy as np
import pyproj
import pytest
import rasterio
import xarray as xr

GLOBAL = "netcdf/oisst_reduced.nc"


@pytest.fixture
def cube(firecube, corpus, tmp_path):
    def ingest(name, target="cut", **options):
        product = {"netcdf": "netcdf", "series": "netcdf", "grib": "grib", "geotiff": "geotiff"}[name.split("/")[0]]
        firecube.ingest(product, corpus / name, tmp_path / target, **options)
        return xr.open_zarr(tmp_path / target, chunks=None, decode_timedelta=False)

    return ingest


@pytest.mark.parametrize(
    ("options", "west", "east"),
    [
        ({"bbox": "20,31,40,45"}, 20, 40),
        ({"bbox": "-16,31,30,45"}, -16, 30),
        ({"bbox": "344,31,30,45"}, -16, 30),
        ({"bbox": "-14.8,31,30.9,45"}, -14, 30),
        ({"bbox": "-15.2,31,31.1,45"}, -16, 32),
        ({"bbox": "170,31,-170,45"}, 170, 190),
        ({"bbox": "-100,31,-80,45"}, 260, 280),
        ({"bbox": "-100,31,-80,45", "longitudes": -180}, -100, -80),
        ({"bbox": "170,31,-170,45", "longitudes": -180}, 170, 190),
        ({"bbox": "10.2,31,10.3,45"}, 10, 10),
        ({"bbox": "-180,31,180,45"}, 0, 358),
        ({"bbox": "-180,31,180,45", "longitudes": -180}, -180, 178),
    ],
)
def test_a_global_grid_is_cut_and_rolled(cube, corpus, options, west, east):
    stored, source = cube(GLOBAL, variables="sst", **options), xr.load_dataset(corpus / GLOBAL)
    np.testing.assert_array_equal(stored.lon, np.arange(west, east + 1, 2))
    np.testing.assert_allclose(stored.sst, source.sst.sel(lon=stored.lon % 360, lat=slice(31, 45)), rtol=1e-6)


def test_bounds_and_the_transform_follow_a_roll(cube, corpus):
    name = "netcdf/tasmin_day_HadGEM3-GC31-MM_dcppA-hindcast_s1960-r2i1p1f2_gn_19601101-19601230.nc"
    stored, plain = cube(name, longitudes=-180), cube(name, "plain")
    expected = plain.assign_coords(lon=(plain.lon + 180) % 360 - 180).sortby("lon")
    np.testing.assert_allclose(stored.lon, expected.lon, atol=1e-4)
    np.testing.assert_array_equal(stored.tasmin, expected.tasmin)
    np.testing.assert_allclose(stored.lon_bnds.mean("bnds"), stored.lon, atol=1e-4)

    image = cube("geotiff/world.byte.tif", "image", longitudes=0, bbox="200,-10,210,10")
    with rasterio.open(corpus / "geotiff/world.byte.tif") as source:
        pixels = source.read(1, window=source.window(-160, -10, -150, 10))
    (values,) = (v for v in image.data_vars.values() if v.ndim == 2)
    np.testing.assert_array_equal(values, pixels)
    assert values.attrs["spatial:bbox"] == [200, -10, 210, 10]


def places_of(plain, variable):
    """Return the longitude and the latitude of each cell."""
    rows, columns = plain[variable].dims[-2:]
    names = {name.lower(): name for name, v in plain.variables.items() if v.dims[-2:] == (rows, columns)}
    for lon, lat in (("lon", "lat"), ("longitude", "latitude"), ("xlong", "xlat")):
        if lon in names:
            return [plain[names[name]].values.reshape(-1, *plain[variable].shape[-2:])[0] for name in (lon, lat)]
    system = pyproj.CRS(plain[plain[variable].grid_mapping].crs_wkt)
    a, b, c, d, e, f = plain[variable].attrs["spatial:transform"]
    row, column = np.indices(plain[variable].shape[-2:]) + 0.5
    to_degrees = pyproj.Transformer.from_crs(system, system.geodetic_crs, always_xy=True)
    return to_degrees.transform(a * column + b * row + c, d * column + e * row + f)


@pytest.mark.parametrize(
    ("name", "box", "options"),
    [
        ("grib/eta.grb", (-105, 30, -90, 42), {"filter": "shortName=2t"}),
        ("geotiff/goes.tif", (-60, -30, 60, 85), {}),
        ("geotiff/RGBA.uint16.tif", (-108.38, 36.818, -100, 36.82), {}),
        ("netcdf/seaice_conc_daily_nh_20211231_f17_v04r00.nc", (160, 65, 200, 90), {}),
        ("netcdf/tos_Omon_IITM-ESM_1pctCO2_r1i1p1f1_gn_193001.nc", (-30, 20, 10, 60), {}),
        ("netcdf/SS_ascat_20150702_084200_metopa_45145_eps_o_250_2300_ovw.l2.nc", (-15, -50, 10, -20), {}),
    ],
)
def test_other_grids_are_cut_to_the_smallest_window(cube, name, box, options):
    plain, stored = cube(name, "plain", **options), cube(name, bbox=list(box), **options)
    variable = max(plain.data_vars, key=lambda v: (plain[v].dtype.kind in "fiu", "vert" not in v, plain[v].size))
    west, south, east, north = box
    lon, lat = places_of(plain, variable)
    with np.errstate(invalid="ignore"):
        rows, columns = np.nonzero(((lon - west) % 360 <= east - west) & (south <= lat) & (lat <= north))
    height, width = stored[variable].shape[-2:]
    assert height * width < lon.size
    assert 0 <= height - np.ptp(rows) - 1 <= 3 and 0 <= width - np.ptp(columns) - 1 <= 3
    corners = [
        (top, left)
        for top in range(max(0, rows.max() + 1 - height), rows.min() + 1)
        for left in range(max(0, columns.max() + 1 - width), columns.min() + 1)
    ]
    windows = [plain[variable].values[..., top : top + height, left : left + width] for top, left in corners]
    assert any(np.array_equal(window, stored[variable], equal_nan=True) for window in windows)


def test_stations_outside_the_box_are_dropped(cube, corpus):
    name = "netcdf/daily_surface_cancities_1990-1993.nc"
    stored, source = cube(name, variables="tas", bbox="-110,40,-70,60"), xr.load_dataset(corpus / name)
    inside = source.tas.isel(location=((source.lon > -110) & (source.lon < -70) & (source.lat < 60)).values)
    assert 0 < inside.sizes["location"] < 5
    np.testing.assert_array_equal(stored.tas.transpose(*inside.dims), inside)


def test_what_cannot_be_cut_is_refused(firecube, corpus, tmp_path):
    def refusal(name, **options):
        return firecube.ingest("netcdf", corpus / name, tmp_path / "cube", expect=None, **options).stderr

    assert "none of it lies in the box" in refusal("netcdf/bcsd_obs_1999.nc", bbox="0,0,10,10")
    assert "the south first" in refusal(GLOBAL, bbox="0,50,10,40")
    assert "four numbers" in refusal(GLOBAL, bbox="0,50,10")
    assert "neither longitudes" in refusal("netcdf/test_hgroups.nc", bbox="0,0,10,10")


def test_a_rotated_pole_needs_no_longitudes(firecube, tmp_path):
    pole = {"grid_north_pole_latitude": 39.25, "grid_north_pole_longitude": -162.0}
    pole["grid_mapping_name"] = "rotated_latitude_longitude"
    rlon = ("rlon", np.arange(332, 378, 0.5), {"standard_name": "grid_longitude", "units": "degrees"})
    rlat = ("rlat", np.arange(-23, 21, 0.5), {"standard_name": "grid_latitude", "units": "degrees"})
    values = (("rlat", "rlon"), np.zeros((88, 92)), {"grid_mapping": "pole"})
    source = xr.Dataset({"t": values, "pole": ((), 0, pole)}, {"rlon": rlon, "rlat": rlat})
    source.to_netcdf(tmp_path / "in.nc")
    firecube.ingest("netcdf", tmp_path / "in.nc", tmp_path / "cube", bbox="-5,45,25,55")
    stored = xr.open_zarr(tmp_path / "cube")
    to_grid = pyproj.Transformer.from_crs(4326, pyproj.CRS.from_cf(pole), always_xy=True)
    x, y = to_grid.transform(*np.meshgrid(np.linspace(-5, 25, 61), np.linspace(45, 55, 21)))
    np.testing.assert_allclose(stored.rlon[[0, -1]] - 360, [x.min(), x.max()], atol=0.25)
    np.testing.assert_allclose(stored.rlat[[0, -1]], [y.min(), y.max()], atol=0.25)
