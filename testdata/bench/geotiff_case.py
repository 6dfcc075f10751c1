"""A daily series of tiled GeoTIFFs, compressed as COGs usually are: deflate with a predictor, or LZW."""

from pathlib import Path

from case import Case

CASES = {"geotiff": Case("geotiff", 3, peers=("rasterio_tensorstore",), product="geotiff")}
SHAPE, TILE = (2048, 2560), 512


def generate(out: Path, seed: int, scale: float) -> None:
    """28 days of float32, 587 MB decoded."""
    import numpy as np
    import rasterio
    from generate import smooth_field, weather

    rng = np.random.default_rng(seed)
    base = [smooth_field(rng, SHAPE) for _ in range(3)]
    profile = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 399_960, 0, -30, 5_100_000), "nodata": -9999}
    profile |= {"dtype": "float32", "tiled": True, "blockxsize": TILE, "blockysize": TILE, "predictor": 3, "num_threads": "all_cpus"}
    for day in range(max(1, round(28 * scale))):
        warmth, cloud, _ = weather(base, day)
        path = out / f"lst_{np.datetime64('2024-01-01') + day}.tif"
        with rasterio.open(path, "w", "GTiff", SHAPE[1], SHAPE[0], 1, compress="deflate" if day % 4 else "lzw", **profile) as file:
            file.write(np.where(cloud > 1.2, -9999, 290 + 8 * warmth).astype("f4"), 1)


def _copy(files: list[tuple[int, Path]], target: Path, days: int) -> None:
    import rasterio
    from writing import created

    array = created(target / "band_data", (days, *SHAPE), (1, TILE, TILE), "float32")
    writing = None
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"):
        for day, path in files:
            with rasterio.open(path) as file:
                values = file.read(1)
            if writing:
                writing.result()
            writing = array[day].write(values, can_reference_source_data_indefinitely=True)
    if writing:
        writing.result()


def rasterio_tensorstore(source: Path, target: Path) -> None:
    """A process a core: GDAL decodes a file while TensorStore writes the one before. It writes no coordinates and no checksum."""
    from writing import on_every_core

    files = list(enumerate(sorted(source.iterdir())))
    on_every_core(_copy, files, target, len(files))


def same(source: Path, target: Path) -> None:
    import numpy as np
    import rasterio
    import xarray as xr

    cube = xr.open_zarr(target, chunks=None)
    for path in sorted(source.iterdir()):
        with rasterio.open(path) as file:
            got = cube.band_data.sel(time=path.stem.removeprefix("lst_"))
            np.testing.assert_array_equal(got, file.read(1, masked=True).filled(np.nan), err_msg=path.name)
            np.testing.assert_array_equal((cube.x[0], cube.y[0]), file.xy(0, 0))
