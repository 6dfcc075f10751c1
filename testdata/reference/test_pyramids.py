"""Pyramids of real scenes, as xarray, GDAL and OpenLayers read them."""

import functools
import http.server
import json
import os
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rioxarray  # noqa: F401
import xarray as xr
import zarr
from conftest import need

BANDS = "*_{time:%Y%m%d}_????????_02_T1_{variable}.TIF"


@pytest.fixture(scope="module")
def landsat(firecube, corpus, tmp_path_factory):
    target = tmp_path_factory.mktemp("pyramid") / "landsat.zarr"
    firecube.ingest("geotiff", corpus / "landsat_scene", target, path_pattern=BANDS, pyramid=2, pyramid_mode="QA_PIXEL")
    return target


def test_levels_are_means_at_their_own_places(firecube, corpus, landsat):
    tree = xr.open_datatree(landsat, engine="zarr", decode_coords="all")
    assert list(tree.children) == ["0", "1", "2"]
    with rasterio.open(next((corpus / "landsat_scene").glob("*B4.TIF"))) as source:
        for level in (1, 2):
            fine, coarse = tree[str(level - 1)].to_dataset(), tree[str(level)].to_dataset()
            np.testing.assert_allclose(coarse.SR_B4, fine.SR_B4.coarsen(y=2, x=2, boundary="pad").mean(), atol=0.5)
            assert set(np.unique(coarse.QA_PIXEL.fillna(0))) <= set(np.unique(fine.QA_PIXEL.fillna(0)))
            assert coarse.rio.crs == source.crs
            assert coarse.rio.transform(recalc=True).almost_equals(source.transform @ rasterio.Affine.scale(2**level), 1e-6)
            assert coarse.rio.transform().almost_equals(coarse.rio.transform(recalc=True), 1e-6)
    firecube("zarr", "validate", "-p", landsat)
    assert "1/SR_B4" not in firecube("inspect", landsat).stdout


def test_the_root_follows_the_multiscales_convention(landsat):
    root = zarr.open_group(landsat, mode="r")
    assert [entry["name"] for entry in root.attrs["zarr_conventions"]] == ["multiscales", "proj", "spatial"]
    for level, entry in enumerate(root.attrs["multiscales"]["layout"]):
        array = root[entry["asset"]]["SR_B4"]
        assert entry.get("derived_from") == (str(level - 1) if level else None)
        assert not level or entry["transform"]["scale"] == [1, 2, 2]
        assert entry["spatial:shape"] == list(array.shape[-2:])
        assert entry["spatial:transform"] == array.attrs["spatial:transform"]


def test_gdal_sees_overviews(landsat):
    done = subprocess.run(["gdalinfo", "-json", f'ZARR:"{landsat}":/0/SR_B4'], capture_output=True, check=True)
    overviews = json.loads(done.stdout)["bands"][0]["overviews"]
    root = zarr.open_group(landsat, mode="r")
    assert [entry["size"][::-1] for entry in overviews] == [list(root[f"{level}/SR_B4"].shape[-2:]) for level in (1, 2)]


def test_openlayers_reads_the_levels(landsat):
    need(shutil.which("azurite-blob"), "the Node.js packages of .ci/services")
    modules = Path(shutil.which("azurite-blob")).parents[1] / "lib/node_modules"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=landsat)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        argv = ["node", Path(__file__).with_name("openlayers_levels.cjs"), f"http://127.0.0.1:{server.server_port}", "SR_B4"]
        done = subprocess.run(argv, capture_output=True, text=True, env={**os.environ, "NODE_PATH": str(modules)})
        server.shutdown()
    assert done.returncode == 0, done.stderr
    seen, coarsest = json.loads(done.stdout), zarr.open_array(landsat / "2/SR_B4", mode="r")
    cell = coarsest.attrs["spatial:transform"][0]
    assert seen["projection"] == "EPSG:32618"
    np.testing.assert_allclose(seen["resolutions"], [cell, cell / 2, cell / 4])
    assert np.nanmax(np.array(seen["tile"], float)) == pytest.approx(coarsest[:].max(), rel=0.1)


def test_a_packed_scene_keeps_its_grid_and_its_flags(firecube, corpus, tmp_path):
    target = tmp_path / "goes.zarr"
    firecube.ingest("netcdf", next(corpus.glob("netcdf/OR_ABI-L2-LSTM2*")), target, pyramid="auto", variables="LST,DQF")
    fine, coarse = (xr.open_zarr(target, group=level) for level in "01")
    want = fine.coarsen(y=2, x=2).mean()
    assert want.LST.count() > 10_000
    np.testing.assert_allclose(coarse.LST, want.LST, atol=fine.LST.encoding["scale_factor"])
    np.testing.assert_allclose(coarse.x, want.x, atol=1e-7)
    assert np.isin(coarse.DQF, np.unique(fine.DQF)).all()
    firecube.ingest("zarr", target, tmp_path / "copy.zarr", group="0", pyramid=1)
    xr.testing.assert_equal(xr.open_zarr(tmp_path / "copy.zarr", group="1").LST, coarse.LST)
