"""STAC items, catalogues and an API on loopback give the cubes that odc-stac loads from them."""

import copy
import json
import shlex
from urllib.parse import parse_qs

import made_up
import numpy as np
import odc.stac
import pystac
import pytest
import rasterio
import xarray as xr
from rasterio.warp import transform_bounds
from webserver import serving

SIDE, WEST, NORTH = 60, 500_000, 5_000_000
COG = "image/tiff; application=geotiff; profile=cloud-optimized"
# Each asset's common name, pixel size and raster band.
BANDS = {
    "B04": ("red", 10, {"data_type": "uint16", "nodata": 0, "scale": 0.0001, "offset": -0.1}),
    "B08": ("nir", 10, {"data_type": "uint16", "nodata": 0, "scale": 0.0001, "offset": -0.1}),
    "SCL": (None, 20, {"data_type": "uint8", "nodata": 0}),
}
EXTENSIONS = [
    f"https://stac-extensions.github.io/{name}/v1.1.0/schema.json" for name in ("projection", "raster", "eo")
]
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::PendingDeprecationWarning")


def make_item(site, day, cloud=5, west=WEST, epsg=32632, hour=10):
    """Serve the assets of a scene, and return its item."""
    name, assets = f"scene-{day}-{west}-{epsg}", {}
    for number, (key, (common, size, band)) in enumerate(BANDS.items()):
        side, transform = SIDE * 10 // size, rasterio.Affine(size, 0, west, 0, -size, NORTH)
        values = np.random.default_rng([day, west, number]).integers(1, 250, (side, side)).astype(band["data_type"])
        values[: side // 6] = 0
        with rasterio.MemoryFile() as memory:
            profile = {"width": side, "height": side, "count": 1, "dtype": values.dtype, "nodata": 0, "tiled": True}
            with memory.open(driver="GTiff", crs=f"EPSG:{epsg}", transform=transform, **profile) as image:
                image.write(values, 1)
            site.files[f"/data/{name}/{key}.tif"] = memory.read()
        assets[key] = {"href": f"{site.url}/data/{name}/{key}.tif", "type": COG, "roles": ["data"], "raster:bands": [band]}
        assets[key] |= {"proj:shape": [side, side], "proj:transform": list(transform)[:6]}
        if common:
            assets[key]["eo:bands"] = [{"name": key, "common_name": common}]
    assets["thumbnail"] = {"href": f"{site.url}/data/{name}/thumbnail.png", "type": "image/png", "roles": ["thumbnail"]}
    w, s, e, n = transform_bounds(f"EPSG:{epsg}", "EPSG:4326", west, NORTH - SIDE * 10, west + SIDE * 10, NORTH)
    properties = {"datetime": f"2024-06-{day:02}T{hour:02}:20:30.024Z", "eo:cloud_cover": cloud, "proj:epsg": epsg}
    return {
        "type": "Feature",
        "stac_version": "1.0.0",
        "stac_extensions": EXTENSIONS,
        "id": name,
        "collection": "s2",
        "bbox": [w, s, e, n],
        "geometry": {"type": "Polygon", "coordinates": [[[w, s], [e, s], [e, n], [w, n], [w, s]]]},
        "properties": properties,
        "assets": copy.deepcopy(assets),
        "links": [],
    }


def put(site, path, document):
    site.files[path] = json.dumps(document).encode()
    return site.url + path


def start_api(site, items, method="POST"):
    """Serve a search in pages of two, which filters nothing. Return the list of the searches that it is asked for."""
    searches = []
    links = [{"rel": "search", "href": "search", "method": method}]
    links += [{"rel": "child", "href": f"collections/{name}"} for name in ("s2", "other")]
    put(site, "/api/", {"type": "Catalog", "stac_version": "1.0.0", "id": "api", "links": links})

    def answer(request):
        if request.path != "/api/search":
            return None
        asked = json.loads(request.body) if request.body else {k: v[0] for k, v in parse_qs(request.query).items()}
        searches.append(asked)
        start = int(asked.get("token", 0))
        link = {"rel": "next", "href": f"search?token={start + 2}"}
        if request.method == "POST":
            link = {"rel": "next", "href": "search", "method": "POST", "body": {"token": start + 2}, "merge": True}
        page = {"type": "FeatureCollection", "features": items[start : start + 2], "links": [link] * (start + 2 < len(items))}
        return 200, {}, json.dumps(page).encode()

    site.answer = answer
    return searches


def assert_as_odc(cube, items, bands, **how):
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"):
        want = odc.stac.load([pystac.Item.from_dict(item) for item in items], bands=bands, **how)
    got = xr.open_zarr(cube, mask_and_scale=False, chunks=None)
    assert sorted(set(got.data_vars) - {"spatial_ref"}) == sorted(bands)
    for name in ("time", "y", "x"):
        np.testing.assert_array_equal(got[name], want[name])
    for name in bands:
        assert got[name].dtype == want[name].dtype
        np.testing.assert_array_equal(got[name], want[name])


def asset_requests(site):
    return [request for request in site.requests if request.path.startswith("/data/")]


@pytest.fixture
def site():
    with serving() as site:
        yield site


@pytest.mark.parametrize("method", ["POST", "GET"])
def test_a_search_gives_the_cube_of_odc_stac(firecube, site, tmp_path, method):
    items = [make_item(site, day, cloud) for day, cloud in ((9, 1), (7, 50), (5, 19.5), (3, 0), (1, 2))]
    searches, cube = start_api(site, items, method), tmp_path / "c.zarr"
    options = {"collections": "s2", "assets": "red,B08,SCL", "query": {"eo:cloud_cover": {"lt": 20}}}
    api = site.url + "/api/"
    assert "--collections NAME" in firecube.ingest("stac", api, cube, expect=1).stderr
    firecube.ingest("stac", api, cube, "--dry-run", time_range="2024-06-02/..", **options)
    assert asset_requests(site) == []
    assert len(searches) == 3
    assert searches[0]["datetime"] == "2024-06-02T00:00:00Z/.."
    assert searches[0]["query"] in (options["query"], '{"eo:cloud_cover":{"lt":20}}')
    assert method == "GET" or searches[2]["collections"] == ["s2"]

    firecube.ingest("stac", api, cube, time_range="2024-06-02/2024-06-05", **options)
    site.requests.clear()
    firecube.ingest("stac", api, cube, "--resume", time_range="2024-06-02/..")
    assert {request.path.split("/")[2] for request in asset_requests(site)} == {items[0]["id"]}
    assert_as_odc(cube, [items[0], items[2], items[3]], ["red", "B08", "SCL"])
    decoded, stored = xr.open_zarr(cube).red, xr.open_zarr(cube, mask_and_scale=False).red
    np.testing.assert_allclose(decoded, (stored * 0.0001 - 0.1).where(stored != 0), atol=1e-7)


def test_one_bbox_searches_and_crops(firecube, site, tmp_path):
    items = [make_item(site, day, west=WEST + east) for day in (1, 2) for east in (0, 600, 6000)]
    searches, cube = start_api(site, items), tmp_path / "c.zarr"
    box = transform_bounds("EPSG:32632", "EPSG:4326", WEST + 305, NORTH - 495, WEST + 895, NORTH - 55)
    firecube.ingest("stac", site.url + "/api/", cube, assets="red,SCL", bbox=",".join(map(str, box)), grid_bounds="union")
    assert searches[0]["bbox"] == list(box)
    assert not [request for request in asset_requests(site) if str(WEST + 6000) in request.path]
    assert_as_odc(cube, [item for item in items if str(WEST + 6000) not in item["id"]], ["red", "SCL"], bbox=box)


def test_a_static_catalogue_on_disk_and_on_a_server(firecube, site, tmp_path):
    items = [make_item(site, day) for day in (1, 2)]
    head = {"stac_version": "1.0.0", "description": ""}
    links = [{"rel": "child", "href": "./s2/collection.json"}, {"rel": "child", "href": "catalog.json"}]
    put(site, "/catalog.json", {**head, "type": "Catalog", "id": "all", "links": links})
    links = [{"rel": "item", "href": f"../data/{item['id']}/item.json"} for item in items]
    put(site, "/s2/collection.json", {**head, "type": "Collection", "id": "s2", "links": links})
    for item in copy.deepcopy(items):
        for key, asset in item["assets"].items():
            asset["href"] = f"./{key}.tif"
        put(site, f"/data/{item['id']}/item.json", item)
    for path, content in site.files.items():
        (tmp_path / f"tree{path}").parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"tree{path}").write_bytes(content)

    for number, source in enumerate((site.url + "/catalog.json", tmp_path / "tree")):
        report = json.loads(firecube("inspect", source, "--format", "json").stdout)
        (folder := tmp_path / str(number)).mkdir()
        firecube(*shlex.split(report["command"])[1:], cwd=folder)
        assert_as_odc(folder / "cube.zarr", items, list(BANDS))
    again = firecube.ingest("stac", tmp_path / "tree/catalog.json", tmp_path / "0/cube.zarr", "--resume")
    assert json.loads(again.stdout)["metrics"]["pipeline"]["files_skipped"] == 2


def test_an_item_that_says_little_is_read_from_its_files(firecube, site, tmp_path):
    full = make_item(site, 1)
    bare = copy.deepcopy(full)
    bare["assets"] = {key: {"href": full["assets"][key]["href"]} for key in BANDS}
    firecube.ingest("stac", put(site, "/item.json", bare), tmp_path / "c.zarr")
    assert_as_odc(tmp_path / "c.zarr", [full], list(BANDS))


def test_an_item_that_states_no_type_gives_floats(firecube, site, tmp_path):
    item = make_item(site, 1)
    for key in BANDS:
        del item["assets"][key]["raster:bands"]
    firecube.ingest("stac", put(site, "/item.json", item), tmp_path / "c.zarr")
    assert_as_odc(tmp_path / "c.zarr", [item], list(BANDS))


def test_overlapping_tiles_make_the_mosaic_of_odc_stac(firecube, site, tmp_path):
    items = [make_item(site, day, west=WEST + east) for day in (1, 2) for east in (0, 400)]
    start_api(site, items)
    report = json.loads(firecube("inspect", site.url + "/api/", "--format", "json").stdout)
    firecube(*shlex.split(report["command"])[1:], cwd=tmp_path)
    assert_as_odc(tmp_path / "cube.zarr", items, list(BANDS))


def test_tiles_of_two_zones_share_the_grid_of_odc_stac(firecube, site, tmp_path):
    items = [make_item(site, 1, west=735_500), make_item(site, 2, west=735_500), make_item(site, 3, west=264_000, epsg=32633)]
    start_api(site, items)
    report = json.loads(firecube("inspect", site.url + "/api/", "--format", "json").stdout)
    firecube(*shlex.split(report["command"])[1:], "--option=resampling=nearest", cwd=tmp_path)
    got = xr.open_zarr(tmp_path / "cube.zarr", mask_and_scale=False).B04
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"):
        want = odc.stac.load(map(pystac.Item.from_dict, items), bands=["B04"], crs="EPSG:32632", resolution=10).B04
    got = got.reindex(x=want.x, y=want.y, fill_value=0)
    np.testing.assert_array_equal(got[:2], want[:2])
    # GDAL approximates a reprojection, and so may take the neighbour of a pixel.
    assert (got[2].values == want[2].values)[want[2].values != 0].mean() > 0.95


def test_a_coarse_band_is_interpolated_from_its_own_pixels(firecube, site, tmp_path):
    item, cube = make_item(site, 1), tmp_path / "c.zarr"
    firecube.ingest("stac", put(site, "/item.json", item), cube, assets="B04,SCL", grid_resolution=10, resampling="bilinear")
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"):
        want = odc.stac.load([pystac.Item.from_dict(item)], bands=["SCL"], resolution=10, resampling="bilinear").SCL
    np.testing.assert_allclose(xr.open_zarr(cube).SCL.fillna(0), want, atol=1)


def test_the_sentinel_2_items_of_the_corpus_are_planned_without_their_assets(firecube, corpus, site, tmp_path):
    collection = json.loads(next((corpus / "stac").glob("*.geojson")).read_text())
    for asset in (asset for item in collection["features"] for asset in item["assets"].values()):
        asset["href"] = f"{site.url}/data/{asset['href'].split('/', 3)[3]}"
    (source := tmp_path / "items.geojson").write_text(json.dumps(collection))
    report = json.loads(firecube("inspect", source, "--format", "json").stdout)
    plan = json.loads(firecube(*shlex.split(report["command"])[1:], "--dry-run", cwd=tmp_path).stdout)
    want = odc.stac.load(map(pystac.Item.from_dict, collection["features"]), bands=["B04"], chunks={})
    assert [variable["shape"] for variable in plan["variables"] if variable["name"] == "B04"] == [list(want.B04.shape)]
    assert (plan["items"], site.requests) == (9, [])


def test_a_jpeg_2000_asset_is_read_by_its_product(firecube, corpus, site, tmp_path):
    path, item = corpus / "jpeg2000/T29UNU_20221005T115411_SCL_60m.jp2", make_item(site, 1)
    site.files["/scl.jp2"] = path.read_bytes()
    item["assets"] = {"band_data": {"href": "scl.jp2", "type": "image/jp2"}}
    firecube.ingest("stac", put(site, "/item.json", item), tmp_path / "c.zarr")
    firecube.ingest("jpeg2000", path, tmp_path / "own.zarr")
    got, want = (xr.open_zarr(tmp_path / name).band_data.isel(time=0, drop=True) for name in ("c.zarr", "own.zarr"))
    xr.testing.assert_equal(got, want)


@pytest.mark.parametrize(
    "wrong",
    [
        {"proj:transform": [10, 0, WEST + 10, 0, -10, NORTH]},
        {"proj:shape": [SIDE, SIDE - 1]},
        {"proj:epsg": 32633},
        {"raster:bands": [{"data_type": "int16", "nodata": 0}]},
        {"raster:bands": [{"data_type": "uint16"}]},
    ],
)
def test_a_file_that_contradicts_its_item_is_refused_with_a_way_out(firecube, site, tmp_path, wrong):
    right = make_item(site, 1)
    item = copy.deepcopy(right)
    item["assets"]["B04"] |= wrong
    source, cube = put(site, "/item.json", item), tmp_path / "c.zarr"
    assert "--read-headers" in firecube.ingest("stac", source, cube, expect=1, assets="B04").stderr
    firecube.ingest("stac", source, cube, "--resume", assets="B04", read_headers="true")
    assert_as_odc(cube, [right], ["B04"])


def test_a_netcdf_asset_keeps_its_own_grid(firecube, site, tmp_path):
    item = make_item(site, 1)
    path = made_up.write(tmp_path / "a.nc", days=None, x=("x", [1.0, 2.0], {}), Band1=("x", [3.0, 4.0], {}))
    site.files["/a.nc"] = path.read_bytes()
    item["assets"] = {"rain": {"href": "a.nc", "type": "application/x-netcdf"}}
    firecube.ingest("stac", put(site, "/item.json", item), tmp_path / "c.zarr")
    assert xr.open_zarr(tmp_path / "c.zarr").rain.sel(time="2024-06-01").values.tolist() == [[3, 4]]


def test_a_remote_catalogue_cannot_name_a_local_file(firecube, site, tmp_path):
    item = make_item(site, 1)
    local = tmp_path / "own.tif"
    local.write_bytes(site.files[f"/data/{item['id']}/B04.tif"])
    for href, refusal in ((local.as_uri(), "local file"), (f"FILE:{local}", "local file"), (str(local), "not found")):
        item["assets"]["B04"]["href"] = href
        done = firecube.ingest("stac", put(site, "/item.json", item), tmp_path / "c.zarr", "--resume", expect=1, assets="B04")
        assert refusal in done.stderr
    (tmp_path / "item.json").write_text(json.dumps(item))
    links = [{"rel": "item", "href": (tmp_path / "item.json").as_uri()}]
    catalogue = put(site, "/catalog.json", {"type": "Catalog", "stac_version": "1.0.0", "links": links})
    assert "local file" in firecube.ingest("stac", catalogue, tmp_path / "c.zarr", expect=1).stderr


def test_a_signature_is_sent_but_neither_shown_nor_kept(firecube, site, tmp_path):
    items, cube, shown = [make_item(site, day) for day in (1, 2)], tmp_path / "c.zarr", ""
    del site.files[f"/data/{items[1]['id']}/B04.tif"]
    # The secret has letters that are no hexadecimal digits, so no digest or run id can spell it by chance.
    secret = "whispered-word"
    for signature in (f"sig=first-{secret}", f"sig=second-{secret}"):
        signed = copy.deepcopy(items)
        for asset in (asset for item in signed for asset in item["assets"].values()):
            asset["href"] += "?" + signature
        site.requests.clear()
        source = put(site, "/items.json", {"type": "FeatureCollection", "features": signed}) + f"?token=own-{secret}"
        done = firecube.ingest("stac", source, cube, "--resume", expect=1, on_error="skip")
        assert {request.query for request in asset_requests(site)} == {signature}
        shown += done.stdout + done.stderr
    assert not [request for request in site.requests if items[0]["id"] in request.path]
    shown += firecube("catalog", "stac", "-p", cube).stdout + firecube("inspect", source, expect=None).stdout
    assert secret not in shown
    assert [path for path in cube.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()] == []


def test_the_landsat_item_of_the_corpus(firecube, corpus, tmp_path):
    folder = corpus / "landsat_scene"
    item = json.loads(next(folder.glob("*_stac.json")).read_text())
    for asset in item["assets"].values():
        asset["href"] = str(folder / asset["href"].rsplit("/", 1)[-1])
    (tmp_path / "item.json").write_text(json.dumps(item))
    firecube.ingest("stac", tmp_path / "item.json", tmp_path / "c.zarr", assets="SR_B4,QA_PIXEL.TIF")
    cube = xr.open_zarr(tmp_path / "c.zarr", mask_and_scale=False)
    for name in ("SR_B4", "QA_PIXEL"):
        with rasterio.open(next(folder.glob(f"*{name}.TIF"))) as image:
            np.testing.assert_array_equal(cube[name].sel(time="2019-12-01"), image.read(1))


def test_an_offset_that_earth_search_has_applied_is_not_applied_again(firecube, site, tmp_path):
    items, cube = [make_item(site, day) for day in (1, 2)], tmp_path / "c.zarr"
    for item, applied in zip(items, (True, False), strict=True):
        item["properties"]["earthsearch:boa_offset_applied"] = applied
    source = put(site, "/items.json", {"type": "FeatureCollection", "features": items})
    assert "--on-error skip" in firecube.ingest("stac", source, tmp_path / "refused", assets="red", expect=1).stderr
    firecube.ingest("stac", source, cube, assets="red", on_error="skip", expect=1)
    red = xr.open_zarr(cube).red
    assert red.sizes["time"] == 1 and 0 < red.min() < red.max() < 0.025


def test_a_resume_searches_and_resamples_as_the_first_run_did(firecube, site, tmp_path):
    items = [make_item(site, day, west=WEST + east) for day in (1, 2) for east in (0, 6000)]
    searches, api = start_api(site, items), site.url + "/api/"
    box = transform_bounds("EPSG:32632", "EPSG:4326", WEST + 105, NORTH - 495, WEST + 495, NORTH - 55)
    options = {"assets": "B04,SCL", "bbox": ",".join(map(str, box)), "grid_resolution": 10, "resampling": "bilinear"}
    firecube.ingest("stac", api, tmp_path / "whole.zarr", **options)
    firecube.ingest("stac", api, tmp_path / "grown.zarr", time_range="2024-06-01", **options)
    searches.clear()
    firecube.ingest("stac", api, tmp_path / "grown.zarr", "--resume", time_range="2024-06")
    assert searches[0]["bbox"] == list(box)
    xr.testing.assert_equal(xr.open_zarr(tmp_path / "grown.zarr"), xr.open_zarr(tmp_path / "whole.zarr"))


def replace_image(site, item, key, values, scale=1.0, offset=0.0):
    """Serve other bands, with no nodata value, in the place of an asset of 10 m."""
    profile = {"width": SIDE, "height": SIDE, "count": len(values), "dtype": values.dtype, "crs": "EPSG:32632"}
    with rasterio.MemoryFile() as memory:
        with memory.open(driver="GTiff", transform=rasterio.Affine(10, 0, WEST, 0, -10, NORTH), **profile) as image:
            image.write(values)
            image.scales, image.offsets = [scale] * len(values), [offset] * len(values)
        site.files[f"/data/{item['id']}/{key}.tif"] = memory.read()


def test_what_an_asset_says_of_its_values_holds_for_every_band(firecube, site, tmp_path):
    item = make_item(site, 1)
    replace_image(site, item, "B04", np.full((3, SIDE, SIDE), 8, "uint16"))
    del item["assets"]["B04"]["raster:bands"], item["assets"]["B04"]["eo:bands"]
    item["assets"]["B04"] |= {"data_type": "uint16", "raster:scale": 0.5}
    firecube.ingest("stac", put(site, "/item.json", item), tmp_path / "c.zarr", assets="B04", read_headers="true")
    cube = xr.open_zarr(tmp_path / "c.zarr")
    assert [cube[f"B04_{band}"].values.max() for band in (1, 2, 3)] == [4, 4, 4]


def test_an_items_nodata_is_not_compared_with_scaled_values(firecube, site, tmp_path):
    item, cube = make_item(site, 1), tmp_path / "c.zarr"
    replace_image(site, item, "B04", np.resize(np.uint16([0, 2, 4]), (1, SIDE, SIDE)), scale=0.5, offset=-1)
    item["assets"]["B04"]["raster:bands"] = [{"nodata": 0}]
    source = put(site, "/item.json", item)
    assert "--read-headers" in firecube.ingest("stac", source, cube, expect=1, assets="B04").stderr
    firecube.ingest("stac", source, cube, "--resume", assets="B04", read_headers="true")
    np.testing.assert_array_equal(xr.open_zarr(cube).B04[0, 0, :3], [np.nan, 0, 1])


def test_an_image_beside_an_asset_with_times_is_not_stored_at_those_times(firecube, site, tmp_path):
    items = [make_item(site, day) for day in (1, 2)]
    for day, item in enumerate(items, 1):
        times = np.array([f"2024-06-0{day}T00", f"2024-06-0{day}T06"], "M8[ns]")
        xr.Dataset({"rain": ("time", [1.0, 2.0])}, {"time": times}).to_netcdf(tmp_path / "a.nc")
        site.files[f"/{day}.nc"] = (tmp_path / "a.nc").read_bytes()
        item["assets"]["rain"] = {"href": f"{day}.nc"}
    source = put(site, "/items.json", {"type": "FeatureCollection", "features": items})
    assert "--assets" in firecube.ingest("stac", source, tmp_path / "both.zarr", assets="B04,rain", expect=1).stderr
    firecube.ingest("stac", source, tmp_path / "c.zarr", assets="rain")
    assert xr.open_zarr(tmp_path / "c.zarr").time.dt.hour.values.tolist() == [0, 6, 0, 6]


def test_a_resume_sees_a_scale_that_only_the_item_states(firecube, site, tmp_path):
    item, cube = make_item(site, 1), tmp_path / "c.zarr"
    replace_image(site, item, "B04", np.full((1, SIDE, SIDE), 8, "uint16"))
    item["assets"]["B04"]["raster:bands"] = [{"data_type": "uint16"}]
    for scale in (0.5, 0.25):
        item["properties"]["raster:scale"] = scale
        firecube.ingest("stac", put(site, "/item.json", item), cube, "--resume", assets="B04", on_overlap="replace")
        assert xr.open_zarr(cube).B04.values.max() == 8 * scale


def test_an_asset_is_not_given_the_scale_of_another(firecube, site, tmp_path):
    item = make_item(site, 1)
    item["properties"]["bands"] = [{"name": "one", "raster:scale": 0.5}, {"name": "two", "data_type": "uint8"}]
    del item["assets"]["SCL"]["raster:bands"]
    source = put(site, "/item.json", item)
    refused = firecube.ingest("stac", source, tmp_path / "c.zarr", assets="SCL", read_headers="true", expect=1)
    assert "scales differ" in refused.stderr
