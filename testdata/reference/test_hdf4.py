"""The hdf4 product against GDAL and the HDF4 library, and the swaths of HDF-EOS in both formats."""

import ctypes
import re
import shlex
import shutil
import struct
import sys
from pathlib import Path

import h5py
import numpy as np
import pyproj
import pytest
import rasterio
import xarray as xr
from gdal312 import translate
from pyhdf import _hdfext
from pyhdf.SD import SD, SDC

sys.path.append(str(Path(__file__).parents[1] / "samples"))
import make_hdf4 as made  # noqa: E402
from make_hdf4 import COLUMNS, ROWS, SWATH_MAPS, eos, on_grid, ramp, swath, tile  # noqa: E402

NDVI = "500m NDVI"


def ingested(firecube, source, product="hdf4", group=None, **options):
    cube = source.with_name(source.name + ".zarr")
    firecube.ingest(product, source, cube, **options)
    return xr.open_zarr(cube, group=group, chunks=None)


def check_against_gdal(source, cube, grid, field, tmp_path, group=None, system=None):
    stored = xr.open_zarr(cube, group=group, chunks=None, mask_and_scale=False)[field].squeeze()
    with rasterio.open(translate(f'HDF4_EOS:EOS_GRID:"{source}":{grid}:"{field}"', tmp_path / "gdal.tif")) as image:
        np.testing.assert_array_equal(stored, image.read(1))
        assert image.nodata in (None, stored.attrs.get("_FillValue"))
        x, y = image.transform * (np.arange(image.width) + 0.5, 0.5), image.transform * (0.5, np.arange(image.height) + 0.5)
        np.testing.assert_allclose(stored.x, x[0], rtol=1e-12)
        np.testing.assert_allclose(stored.y, y[1], rtol=1e-12)
        ours = xr.open_zarr(cube, group=group)[stored.attrs["grid_mapping"]].attrs["crs_wkt"]
        places = [pyproj.Proj(one)(x[0][0], y[1][0], inverse=True) for one in (ours, system or image.crs.to_wkt())]
        np.testing.assert_allclose(*places, atol=1e-7)


def test_modis_snow_cover(firecube, corpus, tmp_path):
    (source,) = (corpus / "hdf4").iterdir()
    (command,) = re.findall(r"firecube (ingest hdf4 .*)", firecube("inspect", source).stdout)
    firecube(*shlex.split(command), cwd=tmp_path)
    (cube,) = tmp_path.glob("*.zarr")
    for field in ("Maximum_Snow_Extent", "Eight_Day_Snow_Cover"):
        check_against_gdal(source, cube, "MOD_Grid_Snow_500m", field, tmp_path)
    assert xr.open_zarr(cube).time.values[0] == np.datetime64("2022-02-02")


@pytest.mark.parametrize("flags", [(), ("-c", "*:7x4"), ("-c", "*:7x4", "-t", "*:GZIP 1"), ("-c", "*:9x15", "-t", "*:RLE")])
def test_plain_files_equal_the_library(firecube, tmp_path, flags):
    source = made.plain(tmp_path / "plain.hdf")
    source = made.repack(source, tmp_path / "repacked.hdf", *flags) if flags else source
    cube, file = ingested(firecube, source), SD(str(source))
    assert set(file.datasets()) - set(cube.variables) <= {"column"}  # it has attributes, and no values
    for name, variable in cube.variables.items():
        want = file.select(name)[:]
        np.testing.assert_array_equal(variable, np.where(want == -7, np.nan, want), err_msg=name)
        assert variable.encoding["dtype"] == want.dtype
    assert (cube.int8.dims, cube.int8.units, cube.numbers) == (("row", "column"), "K", [1.5, 2.5])
    assert cube.deflated.dims == cube.runs.dims


@pytest.mark.parametrize(("fill", "meant"), [(255, [0, 1, 200, np.nan]), (0, [np.nan, 1, 200, 255])])
def test_characters_that_stand_for_numbers_are_unsigned_and_may_be_missing(firecube, tmp_path, fill, meant):
    file = made.create(tmp_path / "in.hdf")
    for name in ("unwritten", "v"):
        dataset = file.create(name, SDC.CHAR8, (4,))
        dataset.attr("_FillValue").set(SDC.CHAR8, chr(fill))
        dataset.attr("valid_range").set(SDC.CHAR8, chr(0) + chr(255))
    dataset[:] = np.array([0, 1, 200, 255], "u1").view("S1")
    file.end()
    cube = ingested(firecube, tmp_path / "in.hdf")
    np.testing.assert_array_equal(cube.v, meant)
    assert cube.unwritten.isnull().all()
    assert cube.v.valid_range == [0, 255]


@pytest.mark.parametrize(("kind", "ends"), [(SDC.INT8, [-100, 100]), (SDC.CHAR8, chr(156) + chr(100))])
def test_characters_with_a_negative_range_are_signed(firecube, tmp_path, kind, ends):
    file = made.create(tmp_path / "in.hdf")
    dataset = file.create("v", SDC.CHAR8, (2,))
    dataset.attr("valid_range").set(kind, ends)
    dataset[:] = np.array([-5, 5], "i1").view("S1")
    file.end()
    assert ingested(firecube, tmp_path / "in.hdf").v.values.tolist() == [-5, 5]


@pytest.mark.parametrize("order", [("lat", "v"), ("v", "lat")])
@pytest.mark.parametrize("scale", [None, [10.0, 20.0]])
def test_a_dataset_may_have_the_name_of_a_dimension(firecube, tmp_path, order, scale):
    file = made.create(tmp_path / "in.hdf")
    for name in order:
        dataset = file.select(file.reftoindex(made.add(file, name, ("lat",), np.array([1, 2], "f4"), {"long_name": name})))
        if name == "v":
            dataset.dim(0).units, dataset.dim(0).long_name = "degrees_north", "the dimension"
            if scale:
                dataset.dim(0).setscale(SDC.FLOAT32, scale)
        dataset.endaccess()
    file.end()
    cube = ingested(firecube, tmp_path / "in.hdf")
    assert cube.v.lat.values.tolist() == (scale or [1, 2])
    assert cube.lat.attrs == {"units": "degrees_north", "long_name": "the dimension" if scale else "lat"}
    if scale:
        assert (cube.lat_2.values.tolist(), cube.lat_2.attrs) == ([1, 2], {"long_name": "lat"})


NATIVE, LITTLE_ENDIAN = 0x1000, 0x4000
LIBRARY = ctypes.CDLL(_hdfext.__file__)  # pyhdf knows no byte orders


def address(values):
    return values.ctypes.data_as(ctypes.c_void_p)


@pytest.mark.parametrize("dtype", ["int8", "int16", "float64"])
def test_a_native_dataset_keeps_its_fill_value_and_range(firecube, tmp_path, dtype):
    file = made.create(tmp_path / "in.hdf")
    dataset = file.create("v", getattr(SDC, dtype.upper()) | NATIVE, (3,))
    fill, low, high, values = (np.array(one, dtype) for one in (-7, 1, 90, [5, 6]))
    start, count = np.array([0], "i4"), np.array([2], "i4")
    assert LIBRARY.SDsetfillvalue(dataset._id, address(fill)) == 0
    assert LIBRARY.SDsetrange(dataset._id, address(high), address(low)) == 0
    assert LIBRARY.SDwritedata(dataset._id, address(start), None, address(count), address(values)) == 0
    dataset.endaccess()
    file.end()
    v = ingested(firecube, tmp_path / "in.hdf").v
    np.testing.assert_array_equal(v, [5, 6, np.nan])
    assert v.valid_range == [1, 90]


@pytest.mark.parametrize("name", ["height", "scale_factor"])
def test_a_native_attribute_of_unknown_order_is_left_out_unless_values_need_it(firecube, tmp_path, name):
    source = tmp_path / "in.hdf"
    file = made.create(source)
    made.add(file, "other", (), ramp("int16"), {})
    dataset = file.select(file.reftoindex(made.add(file, "v", (), ramp("int16"), {"units": "K"})))
    value = np.array(0.5, "f4")
    for owner in (file, dataset):
        assert LIBRARY.SDsetattr(owner._id, name.encode(), SDC.FLOAT32 | LITTLE_ENDIAN, 1, address(value)) == 0
    dataset.endaccess()
    file.end()
    # The library refuses to write such an attribute. These are a table's count of fields, its type and its size.
    little, native = (struct.pack(">3H", 1, SDC.FLOAT32 | flag, 4) for flag in (LITTLE_ENDIAN, NATIVE))
    source.write_bytes(source.read_bytes().replace(little, native))
    if name == "height":
        cube = ingested(firecube, source)
        assert cube.v.units == "K" and name not in cube.v.attrs and name not in cube.attrs
    else:
        done = firecube.ingest("hdf4", source, tmp_path / "refused.zarr", expect=1)
        assert "scale_factor does not state its byte order" in done.stderr and "--drop-variables v" in done.stderr
        assert list(ingested(firecube, source, drop_variables="v")) == ["other"]


def test_the_advice_on_other_compressions_works(firecube, tmp_path):
    file = made.create(tmp_path / "in.hdf")
    made.add(file, "v", (), ramp("int16"), {}, (SDC.COMP_SKPHUFF, 2))
    file.end()
    message = firecube.ingest("hdf4", tmp_path / "in.hdf", tmp_path / "cube.zarr", expect=1).stderr
    (advice,) = re.findall(r"`hrepack (.*) -i IN -o OUT`", message)
    repacked = made.repack(tmp_path / "in.hdf", tmp_path / "out.hdf", *shlex.split(advice))
    np.testing.assert_array_equal(ingested(firecube, repacked).v, ramp("int16"))


def test_each_grid_lies_where_gdal_puts_it(firecube, tmp_path):
    metres = "UpperLeftPointMtrs=(400000.0,900000.0) LowerRightMtrs=(415000.0,880000.0) SphereCode=12 Projection=GCTP_"
    cone = "ProjParams=(6378137,6356752.314245,29030000,45030000,-96000000,23000000,0,0,0,0,0,0,0)"
    grids = {
        "sinusoidal": tile(),
        "degrees": "UpperLeftPointMtrs=(-10030000.0,50000000.0) LowerRightMtrs=(4030000.0,30000000.0) Projection=GCTP_GEO",
        "utm": f"{metres}UTM ZoneCode=33",
        "albers": f"{metres}ALBERS {cone}",
        "lambert": f"{metres}LAMCC {cone}",
        "ease": f"{metres}CEA ProjParams=(6371228,0,0,0,0,30000000,0,0,0,0,0,0,0)",
        "polar": f"{metres}PS ProjParams=(6378137,6356752.314245,0,0,-45000000,-70000000,0,0,0,0,0,0,0)",
    }
    source = eos(tmp_path / "a.hdf", {name: (settings, on_grid()) for name, settings in grids.items()})
    firecube.ingest("hdf4", source, tmp_path / "cube.zarr")
    # GDAL passes over the SphereCode of UTM, so PROJ says what the parameters of these mean.
    parallels = "+lat_1=29.5 +lat_2=45.5 +lon_0=-96 +lat_0=23 +ellps=WGS84"
    systems = {
        "utm": "EPSG:32633",
        "albers": f"+proj=aea {parallels}",
        "lambert": f"+proj=lcc {parallels}",
        "polar": "+proj=stere +lat_0=-90 +lat_ts=-70 +lon_0=-45 +ellps=WGS84",
        "ease": "+proj=cea +lat_ts=30 +R=6371228",
    }
    for name in grids:
        check_against_gdal(source, tmp_path / "cube.zarr", name, NDVI, tmp_path, name, systems.get(name))


def test_tiles_are_refused_or_placed_side_by_side(firecube, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for day in (1, 2):
        for index in (0, 1):
            eos(folder / f"{day}_{index}.hdf", {"Tile": (tile(index * 1000 * COLUMNS), on_grid())}, day=day)
    firecube.ingest("hdf4", folder, tmp_path / "refused.zarr", expect=1)
    firecube.ingest("hdf4", folder, tmp_path / "cube.zarr", grid_bounds="union")
    cube = xr.open_zarr(tmp_path / "cube.zarr", mask_and_scale=False)
    np.testing.assert_array_equal(cube[NDVI], np.tile(ramp("int16"), (2, 1, 2)))
    assert cube.time.values[1] == np.datetime64("2024-01-02T10:35")


@pytest.mark.parametrize(
    ("product", "scale", "offset", "option", "meant"),
    [
        ("MYD13Q1", 10000.0, 0.0, None, 0.005),
        ("MOD09GA", 25.0, 0.0, None, 1250),
        ("MOD11A1", 0.002, 0.49, None, 0.59),
        ("MOD07_L2", 0.01, -15000.0, None, 150.5),
        ("OTHER", 0.5, 0.0, "divide", 25),
        ("OTHER", 0.5, 10.0, "hdf4", 20),
        ("OTHER", 0.5, 10.0, "cf", 35),
        ("OTHER", 100.0, 0.0, "divide", 0.5),
        ("OTHER", 100.0, 0.0, "raw", 50),
        ("MOD13A1", 10000.0, 0.0, f"{NDVI}=raw", 50),
    ],
)
def test_a_stored_50_is_what_its_producer_means(firecube, tmp_path, product, scale, offset, option, meant):
    source = eos(tmp_path / "a.hdf", {"Tile": (tile(), on_grid(scale_factor=scale, add_offset=offset))}, product)
    values = ingested(firecube, source, **({"packing": option} if option else {}))[NDVI].values.ravel()
    assert values[4 * 50] == pytest.approx(meant) and np.isnan(values[4 * 3])


def test_a_packing_in_doubt_is_refused_and_inspect_keeps_the_numbers(firecube, tmp_path):
    source = eos(tmp_path / "a.hdf", {"Tile": (tile(), on_grid(scale_factor=100.0))}, "OTHER")
    assert "--packing divide" in firecube.ingest("hdf4", source, tmp_path / "refused", expect=1).stderr
    (command,) = re.findall(r"firecube (ingest hdf4 .*)", firecube("inspect", source).stdout)
    firecube(*shlex.split(command), cwd=tmp_path)
    assert xr.open_zarr(next(tmp_path.glob("*.zarr")))[NDVI].scale_factor_in_source == 100


def positions_of(variable):
    lon, lat = (variable[name].squeeze() for name in variable.encoding["coordinates"].split()[-2:])
    return lon, lat


@pytest.mark.parametrize("options", [{}, {"variables": "cloud,pressure,roll"}])
def test_a_modis_swath_has_positions_at_each_resolution(firecube, tmp_path, options):
    fields = swath()
    cube = ingested(firecube, eos(tmp_path / "a.hdf", {"mod06": ("", fields)}, "MOD06_L2", maps=SWATH_MAPS), **options)
    np.testing.assert_array_equal(positions_of(cube.pressure), [fields["Longitude"][1], fields["Latitude"][1]])
    (lon, lat), (want_lon, want_lat) = positions_of(cube.cloud), made.swath_positions(*np.mgrid[:ROWS, :COLUMNS])
    np.testing.assert_allclose(lat, want_lat, atol=1e-4)
    np.testing.assert_allclose((lon - want_lon + 180) % 360, 180, atol=1e-4)
    assert cube["roll"].squeeze().to_series().to_dict() == {0: 0, 1: 1, 2: 2, 3: 3} and "along_5km" in cube["roll"].dims


@pytest.mark.parametrize(
    ("options", "group"),
    [({}, "HDFEOS/SWATHS/Orbit/Data Fields"), ({"datasets": "pressure,cloud"}, None), ({"datasets": "pressure,cloud,Latitude"}, None)],
)
def test_an_hdf5_swath_has_them_too(firecube, tmp_path, options, group):
    fields = swath()
    cube = ingested(firecube, made.swath_in_hdf5(tmp_path / "a.he5"), "hdf5", group, **options)
    want = [fields["Longitude"][1], fields["Latitude"][1]]
    np.testing.assert_array_equal(positions_of(cube.pressure), want)
    np.testing.assert_allclose(np.array(positions_of(cube.cloud))[:, 2::5, 2::5], want, atol=1e-4)


def test_each_swath_of_a_series_keeps_its_positions(firecube, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for day in (1, 2):
        fields = swath()
        fields["Latitude"][1][...] = day
        eos(folder / f"{day}.hdf", {"mod06": ("", fields)}, "MOD06_L2", day, SWATH_MAPS)
    cube = ingested(firecube, folder)
    for variable in (cube.pressure, cube.cloud):
        np.testing.assert_allclose(positions_of(variable)[1][:, 1, 1], [1, 2], atol=1e-4)
    assert "firecube_moves" not in cube.Latitude.attrs


def test_a_released_cube_of_swaths_gains_positions_for_its_new_steps_only(firecube, tmp_path):
    cube = shutil.copytree(Path(__file__).parents[1] / "stored" / "format1-swath", tmp_path / "cube.zarr")
    source = made.swath_in_hdf5(tmp_path / "20240102.he5")
    firecube.ingest("hdf5", source, cube, "--resume", datasets="pressure", time_from="filename:%Y%m%d")
    grown = xr.open_zarr(cube)
    np.testing.assert_array_equal(grown.pressure[0], grown.pressure[1])
    assert grown.Latitude[0].isnull().all() and (grown.Latitude[1] == swath()["Latitude"][1]).all()


def test_each_product_names_the_other(firecube, tmp_path):
    message = firecube.ingest("hdf5", made.plain(tmp_path / "a.hdf"), tmp_path / "cube.zarr", expect=1).stderr
    assert "firecube ingest hdf4" in message


@pytest.mark.parametrize("declared", [{}, {"Conventions": "CF-1.6", "ShortName": "VNP13A1"}])
def test_a_large_scale_is_in_doubt_in_hdf5_too(firecube, tmp_path, declared):
    with h5py.File(source := tmp_path / "a.h5", "w") as file:
        file.attrs.update(declared)
        file["ndvi"] = np.int16([5000, 2500])
        file["ndvi"].attrs["scale_factor"] = 10000.0
        file["again"] = file["beam1/ndvi"] = file["ndvi"]
    assert "--packing divide" in firecube.ingest("hdf5", source, tmp_path / "beams", group="beam*", expect=1).stderr
    assert "--packing divide" in firecube.ingest("hdf5", source, tmp_path / "refused", expect=1).stderr
    cube = ingested(firecube, source, "hdf5", packing="divide")
    np.testing.assert_allclose([cube.ndvi, cube.again], [[0.5, 0.25]] * 2)


def test_a_download_that_ends_in_zeros_is_called_corrupt(firecube, corpus, tmp_path):
    whole = next((corpus / "hdf4").glob("MOD10A2*")).read_bytes()
    (source := tmp_path / "a.hdf").write_bytes(whole[:500_000].ljust(len(whole), b"\0"))
    assert "fetch it again" in firecube.ingest("hdf4", source, tmp_path / "refused", expect=1).stderr
