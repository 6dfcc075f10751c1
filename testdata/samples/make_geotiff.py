"""Write geotiff/ with GDAL: python make_geotiff.py"""

import struct
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

ROWS, COLUMNS = 19, 21
TRANSFORM = rasterio.Affine(30, 0, 500_000, 0, -30, 4_000_000)
TILES: dict[str, Any] = {"tiled": True, "blockxsize": 16, "blockysize": 16}


def pattern(bands: int, dtype: str, rows: int = ROWS, columns: int = COLUMNS) -> np.ndarray:
    band, row, column = np.indices((bands, rows, columns))
    return (40 * band + 2 * row + column * column // 8).astype(dtype)


def write(path: Path, values: np.ndarray, mask: np.ndarray | None = None, tags: Any = None, then: Any = None, **profile: Any) -> Path:
    """`then` holds attributes of the open dataset, such as scales."""
    bands, rows, columns = values.shape
    profile = {"crs": "EPSG:32618", "transform": TRANSFORM, "dtype": values.dtype, **profile}
    with rasterio.open(path, "w", "GTiff", columns, rows, bands, **profile) as file:
        file.write(values)
        file.update_tags(**(tags or {}))
        if mask is not None:
            file.write_mask(mask)
        for name, value in (then or {}).items():
            setattr(file, name, value)
    return path


def write_keys(path: Path, keys: dict[int, int | float | str], corner: tuple[float, float], size: float, revision: int = 0) -> Path:
    """Write 2 x 2 pixels with exactly these GeoKeys, which GDAL would tidy."""
    directory, text = [1, 1, revision, len(keys)], ""
    doubles: list[float] = []
    for key, value in sorted(keys.items()):
        if isinstance(value, str):
            directory += [key, 34737, len(value) + 1, len(text)]
            text += value + "|"
        elif isinstance(value, float):
            directory += [key, 34736, 1, len(doubles)]
            doubles.append(value)
        else:
            directory += [key, 0, 1, value]
    pixels = bytes([1, 2, 3, 4])
    shorts = {256: [2], 257: [2], 258: [8], 262: [1], 273: [8], 278: [2], 279: [len(pixels)], 34735: directory}
    reals = {33550: [size, size, 0], 33922: [0, 0, 0, *corner, 0], 34736: doubles or [0]}
    tags = {tag: (3, len(values), struct.pack(f"<{len(values)}H", *values)) for tag, values in shorts.items()}
    tags |= {tag: (12, len(values), struct.pack(f"<{len(values)}d", *values)) for tag, values in reals.items()}
    tags[34737] = (2, len(text) + 1, text.encode() + b"\0")
    body, entries = pixels, b""
    for tag, (kind, count, content) in sorted(tags.items()):
        is_inline = len(content) <= 4
        entries += struct.pack("<HHI4s", tag, kind, count, content if is_inline else struct.pack("<I", 8 + len(body)))
        body += b"" if is_inline else content + bytes(len(content) % 2)
    path.write_bytes(b"II*\0" + struct.pack("<I", 8 + len(body)) + body + struct.pack("<H", len(tags)) + entries + bytes(4))
    return path


def main(out: Path) -> None:
    (out / "layouts").mkdir(parents=True, exist_ok=True)
    layouts: dict[str, tuple[str, dict[str, Any]]] = {
        "plain": ("uint8", {}),
        "packbits": ("uint8", {"compress": "packbits", "blockysize": 4}),
        "lzw": ("int16", {"compress": "lzw", "predictor": 2, "endianness": "big", **TILES}),
        "deflate": ("float32", {"compress": "deflate", "predictor": 3, "interleave": "band", **TILES}),
        "zstd": ("float64", {"compress": "zstd", "predictor": 3, "bigtiff": "yes"}),
        "nbits": ("uint16", {"nbits": 11}),
    }
    for name, (dtype, options) in layouts.items():
        write(out / "layouts" / f"{name}.tif", pattern(2, dtype), **options)
    write(out / "jpeg.tif", pattern(3, "uint8"), compress="jpeg", photometric="ycbcr", **TILES)
    with rasterio.open(out / "jpeg.tif") as lossy:
        write(out / "jpeg_as_gdal_reads_it.tif", lossy.read(), compress="deflate")
    bands = {"scales": (0.5, 2), "offsets": (0, -1), "descriptions": ("red", "near infrared")}
    mask = np.indices((ROWS, COLUMNS))[1] != 1
    write(out / "scene_20240131.tif", pattern(2, "int16"), mask, {"AREA_OR_POINT": "Point"}, bands, nodata=0, compress="deflate")


if __name__ == "__main__":
    main(Path(__file__).parent / "geotiff")
