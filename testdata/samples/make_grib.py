"""Write grib/ with ecCodes: python make_grib.py

Point (row, column) of every field holds `pattern`, plus an amount that tells the field.
"""

from pathlib import Path
from typing import Any

import eccodes
import numpy as np

ROWS, COLUMNS = 9, 13
MISSING = -77777.0
PACKINGS = ("simple", "complex", "complex_spatial_differencing", "png", "ccsds", "ieee")


def pattern(rows: int = ROWS, columns: int = COLUMNS) -> np.ndarray:
    row, column = np.indices((rows, columns))
    return 200 + 3.0 * row + column * column / 4


def degrees(north: float = 60, west: float = -10, spacing: float = 0.5, scanning: int = 0, **keys: Any) -> dict[str, Any]:
    lats, lons = [north, north - spacing * (ROWS - 1)], [west, west + spacing * (COLUMNS - 1)]
    lats, lons = lats[:: -1 if scanning & 64 else 1], lons[:: -1 if scanning & 128 else 1]
    corners = {
        f"{axis}Of{end}GridPointInDegrees": values[i]
        for axis, values in (("latitude", lats), ("longitude", lons))
        for i, end in enumerate(("First", "Last"))
    }
    spacings = {"iDirectionIncrementInDegrees": spacing, "jDirectionIncrementInDegrees": spacing}
    return {**keys, "Ni": COLUMNS, "Nj": ROWS, "scanningMode": scanning, **corners, **spacings}


def message(values: np.ndarray | None = None, sample: str = "GRIB2", grid: dict[str, Any] | None = None, **keys: Any) -> bytes:
    """One field of temperature at 850 hPa, unless keys say otherwise. NaN is missing."""
    values = pattern() if values is None else values
    handle = eccodes.codes_grib_new_from_samples(sample)
    defaults = {"dataDate": 20240131, "dataTime": 0, "typeOfLevel": "isobaricInhPa", "level": 850, "shortName": "t"}
    packing = {"packingType": keys.pop("packingType", "grid_simple"), "bitsPerValue": keys.pop("bitsPerValue", 16)}
    after = keys.pop("after", {})
    for key, value in (*(degrees() if grid is None else grid).items(), *defaults.items(), *keys.items()):
        (eccodes.codes_set_array if isinstance(value, list) else eccodes.codes_set)(handle, key, value)
    eccodes.codes_set(handle, "missingValue", MISSING)
    eccodes.codes_set(handle, "bitmapPresent", int(np.isnan(values).any()))
    for settings in ({"bitsPerValue": 16}, {**packing, **after}):
        for key, value in settings.items():
            eccodes.codes_set(handle, key, value)
        eccodes.codes_set_values(handle, np.nan_to_num(values, nan=MISSING).ravel())
    data = bytes(eccodes.codes_get_message(handle))
    eccodes.codes_release(handle)
    return data


def scanned(values: np.ndarray, scanning: int) -> np.ndarray:
    """Put a north-up map in the order of a scanning mode."""
    values = values[:: -1 if scanning & 64 else 1, :: -1 if scanning & 128 else 1]
    values = (values.T if scanning & 32 else values).copy()
    if scanning & 16:
        values[1::2] = values[1::2, ::-1]
    return values


def lambert(**keys: Any) -> dict[str, Any]:
    first = {"latitudeOfFirstGridPointInDegrees": 21, "longitudeOfFirstGridPointInDegrees": 237, "scanningMode": 64}
    cone = {"LoVInDegrees": 262.5, "Latin1InDegrees": 33, "Latin2InDegrees": 45, "DxInMetres": 90000, "DyInMetres": 80000}
    return {"gridType": "lambert", "Nx": COLUMNS, "Ny": ROWS, **first, **cone, **keys}


def main(out: Path) -> None:
    (out / "forecast").mkdir(parents=True, exist_ok=True)
    holed = np.where(np.indices((ROWS, COLUMNS)).sum(axis=0) % 7 == 3, np.nan, pattern())
    packed = (message(holed, packingType=f"grid_{name}", level=level + 1) for level, name in enumerate(PACKINGS))
    (out / "packings.grib2").write_bytes(b"".join(packed))
    modes = (message(scanned(pattern(), mode), grid=degrees(scanning=mode), level=mode + 1) for mode in range(0, 256, 16))
    (out / "scanning.grib2").write_bytes(b"".join(modes))
    (out / "edition1.grib").write_bytes(message(holed, "GRIB1") + message(pattern(), "GRIB1", lambert()))
    (out / "jpeg2000.grib2").write_bytes(message(packingType="grid_jpeg"))
    for hour in (0, 12):
        for step in (0, 6):
            levels = (850, 500) if hour or step else (850,)
            fields = (message(pattern() + hour + step + level, dataTime=100 * hour, step=step, level=level) for level in levels)
            (out / "forecast" / f"model.t{hour:02}z.f{step:03}").write_bytes(b"".join(fields))


if __name__ == "__main__":
    main(Path(__file__).parent / "grib")
