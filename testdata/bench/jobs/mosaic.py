"""Overlapping tiles of two UTM zones, one file a band, into daily mosaics on one European grid."""

from pathlib import Path
from typing import Any

from jobs import WORKERS, array, on_every_core, require

CRS, STEP = "EPSG:3035", 30
WEST, SOUTH, EAST, NORTH = 4_440_000, 2_734_020, 4_602_000, 2_950_020
SHAPE = ((NORTH - SOUTH) // STEP, (EAST - WEST) // STEP)
BANDS = ("B03", "B04", "B08")
TILES = {
    "32UQV": (32632, 699_960, 5_500_020),
    "32UQU": (32632, 699_960, 5_400_000),
    "33UUQ": (32633, 300_000, 5_500_020),
    "33UUP": (32633, 300_000, 5_400_000),
}
OPTIONS = (
    "path_pattern=*_{time:%Y%m%dT%H%M%S}_{variable}.tif",
    f"grid_crs={CRS}",
    f"grid_resolution={STEP}",
    f"grid_bounds={WEST},{SOUTH},{EAST},{NORTH}",
    "resampling=bilinear",
    "time_bin=1d",
    "combine=first",
)


def generate(out: Path, rng: Any, scale: float) -> None:
    import numpy as np
    import rasterio
    from generate import smooth_field, weather

    side = 3600 + 4 * int(rng.integers(0, 16))
    base = [smooth_field(rng, (side, side)) for _ in BANDS]
    unseen = np.add.outer(np.arange(side), 3 * np.arange(side)) < side
    profile = dict(
        driver="GTiff",
        width=side,
        height=side,
        count=1,
        dtype="uint16",
        nodata=0,
        tiled=True,
        blockxsize=512,
        blockysize=512,
        compress="deflate",
        predictor=2,
    )
    for day in range(round(2 * scale)):
        for index, (tile, (code, west, north)) in enumerate(TILES.items()):
            stamp = (np.datetime64("2024-06-01T10:15") + np.timedelta64(1440 * day + index, "m")).item()
            transform = rasterio.Affine(30, 0, west, 0, -30, north)
            for band, field in zip(BANDS, weather(base, 4 * day + index), strict=True):
                values = np.clip(2000 + 400 * field + rng.normal(0, 12, field.shape), 1, None)
                with rasterio.open(
                    out / f"T{tile}_{stamp:%Y%m%dT%H%M%S}_{band}.tif", "w", crs=code, transform=transform, **profile
                ) as file:
                    file.write(np.where(unseen, 0, values).astype("u2"), 1)


def _days(files: list[Path]) -> list[list[str]]:
    """Each day's scenes, earliest first, as paths that lack the band."""
    scenes = sorted({str(f).rsplit("_", 1)[0] for f in files}, key=lambda scene: scene[-15:])
    return [[s for s in scenes if s[-15:-7] == day] for day in sorted({s[-15:-7] for s in scenes})]


def _warp_day(target: str, index: int, scenes: list[str]) -> None:
    import numpy as np
    import rasterio
    from rasterio.warp import Resampling, reproject

    mosaic = np.zeros((len(BANDS), *SHAPE), "u2")
    for scene in reversed(scenes):
        files = [rasterio.open(f"{scene}_{band}.tif") for band in BANDS]
        reproject(
            np.stack([f.read(1) for f in files]),
            mosaic,
            src_transform=files[0].transform,
            src_crs=files[0].crs,
            src_nodata=0,
            dst_transform=rasterio.Affine(STEP, 0, WEST, 0, -STEP, NORTH),
            dst_crs=CRS,
            dst_nodata=0,
            init_dest_nodata=False,
            resampling=Resampling.bilinear,
            XSCALE=1,
            YSCALE=1,
        )
    for write in [array(target, band)[index].write(values) for band, values in zip(BANDS, mosaic, strict=True)]:
        write.result()


def gdal(files: list[Path], target: str) -> None:
    """An expert's script: a day a core, a scene's bands warped together, at GDAL's usual 1/8 pixel of error."""
    days = _days(files)
    for band in BANDS:
        array(target, band, (len(days), *SHAPE), (1, 1024, 1024), "u2")
    on_every_core(_warp_day, [(target, index, scenes) for index, scenes in enumerate(days)])


def odc(files: list[Path], target: str) -> None:
    from datetime import datetime

    import odc.stac
    import pystac
    import rasterio
    import rasterio.warp
    import shapely
    from odc.geo.geobox import GeoBox

    items = []
    for scene in (scene for day in _days(files) for scene in day):
        with rasterio.open(f"{scene}_{BANDS[0]}.tif") as file:
            box = rasterio.warp.transform_bounds(file.crs, "EPSG:4326", *file.bounds)
            place = {"proj:code": str(file.crs), "proj:shape": file.shape, "proj:transform": file.transform[:6]}
        item = pystac.Item(Path(scene).name, shapely.box(*box).__geo_interface__, list(box), datetime.fromisoformat(scene[-15:]), place)
        item.ext.add("proj")
        for band in BANDS:
            item.add_asset(band, pystac.Asset(f"{scene}_{band}.tif", media_type=pystac.MediaType.COG, roles=["data"]))
        items.append(item)
    grid = GeoBox(SHAPE, rasterio.Affine(STEP, 0, WEST, 0, -STEP, NORTH), CRS)
    cube = odc.stac.load(
        items, geobox=grid, groupby="solar_day", resampling="bilinear", dtype="uint16", nodata=0, chunks={"x": 2048, "y": 2048}
    )
    cube.to_zarr(target, compute=False).compute(num_workers=WORKERS)


def check(files: list[Path], target: str) -> None:
    """Random cells against PROJ's exact positions. Cells beside a missing pixel or a tile's edge are not judged."""
    import numpy as np
    import pyproj
    import rasterio
    import xarray as xr
    from scipy.ndimage import map_coordinates

    cube = xr.open_zarr(target, chunks=None)
    require((cube.sizes["y"], cube.sizes["x"]) == SHAPE, f"the grid is {cube.sizes}")
    rows, columns = np.random.default_rng(0).integers(0, SHAPE, (200_000, 2)).T
    x, y = cube.x.values[columns], cube.y.values[rows]
    for index, scenes in enumerate(_days(files)):
        for band in BANDS:
            want, decided = np.full(len(x), np.nan), np.zeros(len(x), bool)
            judged = ~decided
            for scene in scenes:
                with rasterio.open(f"{scene}_{band}.tif") as file:
                    column, row = ~file.transform * pyproj.Transformer.from_crs(CRS, file.crs, always_xy=True).transform(x, y)
                    values = np.pad(file.read(1).astype("f8"), 1)
                at = [row + 0.5, column + 0.5]
                valid = map_coordinates((values > 0).astype("f8"), at, order=1)
                whole = valid > 1 - 1e-9
                judged &= decided | whole | (valid == 0)
                want = np.where(whole & ~decided, map_coordinates(values, at, order=1), want)
                decided |= valid > 0
            got = cube[band][index].values[rows, columns]
            wrong = ~np.isclose(got, want, rtol=0, atol=1.5, equal_nan=True) & judged
            require(wrong.mean() < 1e-4, f"{band}: {wrong.sum()} of {judged.sum()} cells differ on day {index}")
