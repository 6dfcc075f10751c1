"""The geotiff product against GDAL, on real files and on files that GDAL writes."""

import contextlib
import functools
import http.server
import itertools
import re
import shutil
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import xarray as xr
from rasterio.enums import MaskFlags

sys.path.append(str(Path(__file__).parents[1] / "samples"))
from make_geotiff import TILES, TRANSFORM, pattern, write  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def decoded(source):
    """GDAL's values with its masks applied. An alpha band is data, and so is a complex nodata value."""
    values = source.read()
    if values.dtype.kind == "c":
        return values
    values = values * np.reshape(source.scales, (-1, 1, 1)) + np.reshape(source.offsets, (-1, 1, 1))
    return values if MaskFlags.alpha in source.mask_flag_enums[0] else np.where(source.read_masks() == 0, np.nan, values)


def check_values(path, stored):
    with rasterio.open(path) as source:
        got = stored.band_data.values.reshape(source.count, *source.shape)
        assert np.array_equal(got, decoded(source), equal_nan=True), path.name


def check(path, cube, step=0):
    stored = xr.open_zarr(cube, chunks=None).isel(time=step, missing_dims="ignore")
    check_values(path, stored)
    with rasterio.open(path) as source, rasterio.open(f'ZARR:"{cube}":/band_data' + ":0" * (stored.band_data.ndim - 2)) as copy:
        rows, columns = np.indices(source.shape) + 0.5
        for name, want in zip("xy", source.transform * (columns, rows), strict=True):
            got = stored[name + "c"] if name + "c" in stored.coords else stored[name].broadcast_like(stored.y + stored.x)
            np.testing.assert_allclose(got, want, rtol=1e-12, atol=1e-9, err_msg=path.name)
        np.testing.assert_allclose(copy.transform, source.transform, rtol=1e-9, atol=1e-9, err_msg=path.name)
        assert copy.crs == source.crs, path.name
        if points := source.gcps[0]:
            np.testing.assert_array_equal([stored.gcp_row, stored.gcp_x], [[p.row for p in points], [p.x for p in points]])
    return stored


def test_corpus(firecube, corpus, tmp_path):
    for path in sorted((corpus / "geotiff").iterdir()):
        firecube.ingest("geotiff", path, tmp_path / f"{path.stem}.zarr")
        check(path, tmp_path / f"{path.stem}.zarr")


def test_a_series_is_dated_by_its_names(firecube, corpus, tmp_path):
    folder, cube = corpus / "series" / "mswep_geotiff", tmp_path / "cube.zarr"
    firecube.ingest("geotiff", folder, cube)
    for day, path in enumerate(sorted(folder.iterdir())):
        assert check(path, cube, day).time == np.datetime64("1979-01-01") + day


def test_a_moving_grid_is_refused(firecube, corpus, tmp_path):
    folder = corpus / "series" / "landsat8_b4_geotiff"
    assert re.search(r"\b[xy]\b", firecube.ingest("geotiff", folder, tmp_path / "all.zarr", expect=1).stderr)
    for path in sorted(folder.iterdir())[:2]:
        firecube.ingest("geotiff", path, tmp_path / f"{path.stem}.zarr")
        check(path, tmp_path / f"{path.stem}.zarr")


def layouts(dtype):
    predictors = (1, 2, 3) if dtype.startswith("float") else (1,) if dtype.startswith("complex") else (1, 2)
    schemes = [{}, {"compress": "packbits"}] + [{"compress": c, "predictor": p} for c in ("lzw", "deflate", "zstd") for p in predictors]
    blocks = ({"blockysize": 7}, {"blockysize": 150, "endianness": "big"}, TILES, {**TILES, "endianness": "big", "bigtiff": "yes"})
    for scheme, block, interleave in itertools.product(schemes, blocks, ("pixel", "band")):
        yield {**scheme, **block, "interleave": interleave}
    if dtype == "uint8":
        for block in ({"blockysize": 16}, {"blockysize": 150}, TILES):
            yield {"compress": "jpeg", "photometric": "ycbcr", "jpeg_quality": 90, **block}
            yield {"compress": "jpeg", "interleave": "band", "jpegtablesmode": 0, **block}
            yield {"compress": "jpeg", **block}
    if dtype in ("uint8", "uint16"):
        yield from ({"nbits": bits, **block} for bits in ((1, 4) if dtype == "uint8" else (12,)) for block in blocks)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32", "float32", "float64", "complex64"])
def test_every_compression_and_layout(firecube, tmp_path, dtype):
    """Each layout is one day of a series."""
    rng = np.random.default_rng(2)
    (tmp_path / "in").mkdir()
    paths = []
    for day, options in enumerate(layouts(dtype)):
        values = (pattern(3, "float64", 75, 90) * 0.2 + rng.random((3, 75, 90)) * 30 * (np.arange(90) > 40)).astype(dtype)
        values = values % 2 ** options["nbits"] if "nbits" in options else values * (1 + 2j if dtype == "complex64" else 1)
        paths.append(write(tmp_path / "in" / f"{np.datetime64('2020-01-01') + day}.tif", values, **options))
    firecube.ingest("geotiff", tmp_path / "in", tmp_path / "cube.zarr")
    stored = xr.open_zarr(tmp_path / "cube.zarr", chunks=None).load()
    for day, path in enumerate(paths):
        check_values(path, stored.isel(time=day))


CASES = {
    "own_scales": {"nodata": 40, "then": {"scales": (0.5, 2), "offsets": (1, 0), "descriptions": ("red & <far>", "blue")}},
    "one_scale": {"nodata": 0, "then": {"scales": (0.25, 0.25), "offsets": (-3, -3)}},
    "mask": {"mask": pattern(1, "int16")[0] % 3 > 0},
    "point": {"tags": {"AREA_OR_POINT": "Point"}},
    "sparse": {"nodata": 7, "sparse_ok": True, **TILES},
    "rotated": {"transform": TRANSFORM * rasterio.Affine.rotation(20), "tags": {"AREA_OR_POINT": "Point"}},
    "south_up": {"transform": rasterio.Affine(0.1, 0, -20, 0, 0.1, 5), "crs": "EPSG:4612"},
    "feet": {"crs": "EPSG:2263"},
    "geoid_heights": {"crs": "EPSG:32618+3855"},
    "ellipsoid_heights": {"crs": "EPSG:4979"},
}


@pytest.mark.parametrize("case", CASES)
def test_bands_and_places(firecube, tmp_path, case):
    values = pattern(2, "int16")
    values[:, :16, :16] = 7 if case == "sparse" else values[:, :16, :16]
    path = write(tmp_path / "a.tif", values, **CASES[case])
    firecube.ingest("geotiff", path, tmp_path / "cube.zarr")
    stored = check(path, tmp_path / "cube.zarr")
    if case == "own_scales":
        assert list(stored.band_description.values) == ["red & <far>", "blue"]


def test_heights_are_scaled_by_the_georeferencing_tags(firecube, tmp_path):
    path = tmp_path / "a.tif"
    with rasterio.open(path, "w", "GTiff", 2, 2, 1, "EPSG:32618+3855", TRANSFORM, "int16") as file:
        file.scales, file.offsets = (0.5,), (5,)
        file.write(pattern(1, "int16", 2, 2))
    assert b"SCALE" not in path.read_bytes()
    firecube.ingest("geotiff", path, tmp_path / "cube.zarr")
    assert check(path, tmp_path / "cube.zarr").band_data.min() == 5


def test_a_strip_with_no_byte_count_is_not_taken_for_a_sparse_one(firecube, tmp_path):
    path = write(tmp_path / "a.tif", pattern(1, "uint8"))
    content, found = re.subn(rb"(?s)(\x17\x01[\x03\x04]\0\x01\0\0\0)....", lambda entry: entry[1] + bytes(4), path.read_bytes())
    assert found
    path.write_bytes(content)
    firecube.ingest("geotiff", path, tmp_path / "cube.zarr")
    check(path, tmp_path / "cube.zarr")


def test_metadata_in_another_encoding_is_read_once_that_is_named(firecube, tmp_path):
    path = write(tmp_path / "a.tif", pattern(1, "uint8"), tags={"unit": "~C"})
    path.write_bytes(path.read_bytes().replace(b">~C<", b">\xb0C<"))
    assert "--encoding latin1" in firecube.ingest("geotiff", path, tmp_path / "cube.zarr", expect=1).stderr
    firecube.ingest("geotiff", path, tmp_path / "cube.zarr", encoding="latin1")
    assert xr.open_zarr(tmp_path / "cube.zarr").unit == "°C"


PROJECTIONS = """+proj=sinu +R=6371007.181
+proj=longlat +a=6378100 +b=6356700
+proj=utm +zone=33 +south +ellps=intl +towgs84=-87,-98,-121
+proj=tmerc +lat_0=3 +lon_0=12 +k=0.999 +x_0=100 +y_0=200 +datum=NAD83 +units=us-ft
+proj=lcc +lat_0=40 +lon_0=-97 +lat_1=33 +lat_2=45 +x_0=5 +y_0=6 +R=6370000
+proj=lcc +lat_0=42 +lat_1=42 +lon_0=3 +k_0=0.9999 +ellps=GRS80 +pm=paris
+proj=aea +lat_0=23 +lon_0=-96 +lat_1=20 +lat_2=60 +datum=WGS84 +units=km
+proj=stere +lat_0=-90 +lat_ts=-68 +lon_0=20 +datum=WGS84
+proj=stere +lat_0=90 +k=0.99 +lon_0=-45 +datum=WGS84
+proj=stere +lat_0=47 +lon_0=8 +k=0.99 +datum=WGS84
+proj=sterea +lat_0=52 +lon_0=5 +k=0.9999 +ellps=bessel
+proj=merc +lat_ts=22 +lon_0=100 +datum=WGS84
+proj=merc +k=0.98 +lon_0=100 +datum=WGS84
+proj=aeqd +lat_0=50 +lon_0=7 +datum=WGS84
+proj=eqc +lat_ts=30 +lon_0=7 +datum=WGS84
+proj=cea +lat_ts=25 +lon_0=7 +datum=WGS84
+proj=somerc +lat_0=46 +lon_0=7 +x_0=600000 +y_0=200000 +ellps=bessel
+proj=robin +lon_0=10 +datum=WGS84
+proj=moll +lon_0=10 +datum=WGS84
+proj=geos +lon_0=9.5 +h=35785831 +a=6378169 +b=6356583.8"""


def test_systems_with_no_epsg_code(firecube, tmp_path):
    cube = tmp_path / "cube.zarr"
    for text in PROJECTIONS.splitlines():
        path = write(tmp_path / "a.tif", pattern(1, "uint8"), crs=text, transform=rasterio.Affine(2, 0, 10, 0, -2, 50))
        firecube.ingest("geotiff", path, cube)
        with rasterio.open(path) as source, rasterio.open(f'ZARR:"{cube}":/band_data') as copy:
            assert copy.crs.to_dict() == source.crs.to_dict(), text
        shutil.rmtree(cube)


def test_refusals_name_their_cause(firecube, tmp_path):
    values = pattern(1, "uint8")
    zones = [write(tmp_path / f"2020-01-0{i}.tif", values, crs=f"EPSG:3261{i}") for i in (1, 2)]
    cut = tmp_path / "cut.tif"
    cut.write_bytes(zones[0].read_bytes()[:-1])
    pages = write(write(tmp_path / "pages.tif", values), values, append_subdataset="yes")
    for source, cause in (
        (zones, "spatial_ref"),
        (cut, "truncated"),
        (pages, "--page N"),
        (write(tmp_path / "lerc.tif", values, compress="lerc"), "LERC"),
        ([write(tmp_path / f"a_2020010{day}_20200301.tif", values) for day in (1, 2)], "--time-from"),
    ):
        assert cause in firecube.ingest("geotiff", source, tmp_path / "cube.zarr", expect=1).stderr
    firecube.ingest("geotiff", tmp_path / "a_20200101_20200301.tif", tmp_path / "cube.zarr", time_from="filename:a_%Y%m%d")


def test_a_remote_cog_is_read_by_ranges(firecube, tmp_path):
    values = np.random.default_rng(3).integers(0, 60000, (1, 2048, 2048), dtype="uint16")
    plain, path = write(tmp_path / "plain.tif", values), tmp_path / "cog.tif"
    rasterio.shutil.copy(plain, path, driver="COG", compress="zstd")
    data, sent = path.read_bytes(), []

    class Ranges(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            if self.path != "/cog.tif":
                self.send_error(404)
                return b""
            asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
            first, last = (int(asked[1]), min(int(asked[2] or len(data)), len(data) - 1)) if asked else (0, len(data) - 1)
            self.send_response(206 if asked else 200)
            headers = {"Accept-Ranges": "bytes", "ETag": '"1"', "Content-Length": last + 1 - first}
            for key, value in (headers | ({"Content-Range": f"bytes {first}-{last}/{len(data)}"} if asked else {})).items():
                self.send_header(key, value)
            self.end_headers()
            return data[first : last + 1]

        def do_GET(self):
            body = self.do_HEAD()
            sent.append(len(body))
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Ranges) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/cog.tif"
        firecube.ingest("geotiff", url, tmp_path / "cube.zarr", "--dry-run")
        assert sum(sent) < len(data) / 4
        firecube.ingest("geotiff", url, tmp_path / "cube.zarr")
        server.shutdown()
    assert max(sent) < len(data)
    check(path, tmp_path / "cube.zarr")


@contextlib.contextmanager
def serving(folder, failing=()):
    """Yield the URL of a folder. Names with the failing endings get an error."""

    class Files(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            return self.send_error(418) if self.path.endswith(failing) else super().send_head()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_world_file_and_a_mask_file_are_read(firecube, tmp_path):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        path = write(tmp_path / "a.tif", pattern(1, "uint8"), pattern(1, "uint8")[0] > 9, profile="baseline", tfw="yes", crs=None)
    assert {".tfw", ".msk"} <= {file.suffix for file in tmp_path.iterdir()}
    firecube.ingest("geotiff", path, tmp_path / "cube.zarr")
    check(path, tmp_path / "cube.zarr")
    with serving(tmp_path) as url:
        firecube.ingest("geotiff", f"{url}/a.tif", tmp_path / "served.zarr")
    check(path, tmp_path / "served.zarr")
    with serving(tmp_path, failing=".msk") as url:
        assert ".msk" in firecube.ingest("geotiff", f"{url}/a.tif", tmp_path / "unmasked.zarr", expect=1).stderr


AUXILIARY = {
    "place": "<SRS>EPSG:4326</SRS><GeoTransform> 1.0e+01, 0.5, 0, 50, 0, -0.25</GeoTransform>",
    "wkt": f"<SRS>{rasterio.CRS.from_epsg(3035).to_wkt()}</SRS>",
    "esri": '<Metadata domain="xml:ESRI" format="xml"><GeodataXform><SpatialReference>'
    f"<WKT>{rasterio.CRS.from_epsg(3857).to_wkt()}</WKT></SpatialReference></GeodataXform></Metadata>",
    "one_band": '<PAMRasterBand band="2"><NoDataValue>7.00000000000000E+00</NoDataValue><Scale>3</Scale><Offset>1</Offset></PAMRasterBand>',
    "statistics": '<PAMRasterBand band="1"><Metadata><MDI key="STATISTICS_MEAN">1</MDI></Metadata></PAMRasterBand>',
}


def with_auxiliary(folder, body):
    folder.mkdir()
    (folder / "a.tif.aux.xml").write_text(f"<PAMDataset>{body}</PAMDataset>")
    return write(folder / "a.tif", pattern(2, "uint8") % 9, nodata=3)


@pytest.mark.parametrize("case", AUXILIARY)
def test_an_aux_xml_file_overrides_the_tiff(firecube, tmp_path, case):
    path = with_auxiliary(tmp_path / "in", AUXILIARY[case])
    firecube.ingest("geotiff", path.parent, tmp_path / "cube.zarr")
    check(path, tmp_path / "cube.zarr")


def test_an_aux_xml_file_is_read_in_an_archive_and_from_a_server(firecube, tmp_path):
    path = with_auxiliary(tmp_path / "in", AUXILIARY["place"] + AUXILIARY["one_band"])
    firecube.ingest("geotiff", shutil.make_archive(tmp_path / "all", "zip", path.parent), tmp_path / "zipped.zarr")
    check(path, tmp_path / "zipped.zarr")
    with serving(path.parent) as url:
        firecube.ingest("geotiff", f"{url}/a.tif", tmp_path / "served.zarr")
    check(path, tmp_path / "served.zarr")


@pytest.mark.parametrize("body", ['<GCPList><GCP Pixel="0" Line="0" X="1" Y="2"/></GCPList>', "<GeoTransform>1</GeoTransform>", "<SRS>"])
def test_an_unusable_aux_xml_file_is_refused(firecube, tmp_path, body):
    assert ".aux.xml" in firecube.ingest("geotiff", with_auxiliary(tmp_path / "in", body), tmp_path / "cube.zarr", expect=1).stderr


def test_files_in_an_archive(firecube, tmp_path):
    (tmp_path / "in").mkdir()
    path = write(tmp_path / "in" / "a.tif", pattern(1, "float32"), compress="deflate", predictor=3, crs=None, transform=None)
    firecube.ingest("geotiff", shutil.make_archive(tmp_path / "all", "zip", path.parent), tmp_path / "cube.zarr")
    check(path, tmp_path / "cube.zarr")


@pytest.mark.parametrize("layout", [{}, {"compress": "deflate", "predictor": 3, **TILES}])
@pytest.mark.parametrize(("dtype", "nodata"), [("float32", -3.4e38), ("float32", -3.4028226e38), ("float32", -9999), ("float64", -3.4e38)])
def test_floats_near_nodata_are_masked_as_gdal_masks_them(firecube, tmp_path, dtype, nodata, layout):
    values = pattern(1, dtype, 32, 32)
    values[0, 0, :20] = nodata * (1 - np.arange(20) * 6e-8)
    values[0, 1, :4] = [np.finfo("float32").min, -1e37, -1e30, np.finfo("float32").max]
    path = write(tmp_path / "a.tif", values, nodata=nodata, **layout)
    firecube.ingest("geotiff", path, tmp_path / "cube.zarr")
    assert check(path, tmp_path / "cube.zarr").band_data.isnull().sum() > 4


def test_a_planetary_image_has_its_nodata_masked(firecube, corpus, tmp_path):
    path = corpus / "awkward" / "cog_nonearth.tif"
    firecube.ingest("geotiff", path, tmp_path / "cube.zarr")
    check_values(path, xr.open_zarr(tmp_path / "cube.zarr"))


def test_a_scale_that_gdal_does_not_apply_is_kept_and_not_applied(firecube, tmp_path):
    tags = {"scale_factor": "0.1", "add_offset": "0", "_FillValue": "9"}
    path = write(tmp_path / "a.tif", pattern(1, "uint16"), tags=tags, nodata=9)
    firecube.ingest("geotiff", path, tmp_path / "cube.zarr")
    attrs = check(path, tmp_path / "cube.zarr").band_data.attrs
    assert {name: value for name, value in attrs.items() if name.startswith("tiff_")} == {"tiff_scale_factor": "0.1"}
