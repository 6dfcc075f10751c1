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


def mercator(**keys: Any) -> dict[str, Any]:
    first = {"latitudeOfFirstGridPointInDegrees": 30, "longitudeOfFirstGridPointInDegrees": 170, "scanningMode": 64}
    last = {"latitudeOfLastGridPointInDegrees": 36.396, "longitudeOfLastGridPointInDegrees": 192.968}
    spacing = {"LaDInDegrees": 20, "DiInMetres": 2e5, "DjInMetres": 1e5}
    return {"gridType": "mercator", "Ni": COLUMNS, "Nj": ROWS, **first, **last, **spacing, **keys}


def code(discipline: int, category: int, number: int) -> dict[str, Any]:
    return {"discipline": discipline, "parameterCategory": category, "parameterNumber": number}


def statistic(kind: int, steps: str) -> dict[str, Any]:
    keys = {"productDefinitionTemplateNumber": 8, "typeOfTimeIncrement": 2}
    return {**keys, "typeOfStatisticalProcessing": kind, "stepRange": steps}


def mended() -> dict[str, bytes]:
    """Fields that the first release read otherwise."""
    surface: dict[str, Any] = {"typeOfLevel": "surface"}
    thousandths = {"basicAngleOfTheInitialProductionDomain": 0, "subdivisionsOfBasicAngle": 1000}
    thousandths |= {"latitudeOfFirstGridPoint": 60_000, "longitudeOfFirstGridPoint": 10_000}
    thousandths |= {"latitudeOfLastGridPoint": 56_000, "longitudeOfLastGridPoint": 16_000}
    thousandths |= {"iDirectionIncrement": 500, "jDirectionIncrement": 500}
    dust: dict[str, Any] = {"productDefinitionTemplateNumber": 48, "aerosolType": 62001, "typeOfWavelengthInterval": 255}
    dust |= {"typeOfSizeInterval": 0, "scaleFactorOfFirstSize": 7, "scaledValueOfFirstSize": 25}
    return {
        "cloud": message(centre=54, **surface, **code(0, 6, 1)),
        "dust": message(**dust, **code(0, 20, 0)),
        "lamberts": message(grid=lambert(LaDInDegrees=33)) + message(grid=lambert(LaDInDegrees=33, LoVInDegrees=250)),
        "member": message(None, "GRIB1", localDefinitionNumber=12, perturbationNumber=3),
        "mercator": message(grid=mercator(orientationOfTheGridInDegrees=295)),
        "rate": message(**surface, **statistic(0, "0-6"), **code(0, 1, 52)),
        "runoff": message(None, "GRIB1", centre=7, table2Version=2, indicatorOfParameter=90),
        "stated_end": message(**statistic(2, "2-14"), **code(0, 0, 4), hourOfEndOfOverallTimeInterval=2),
        "thousandths": message(grid=degrees() | thousandths),
        "wind": message(None, "GRIB1", **surface, level=0, paramId=165),
    }


def main(out: Path) -> None:
    (out / "forecast").mkdir(parents=True, exist_ok=True)
    holed = np.where(np.indices((ROWS, COLUMNS)).sum(axis=0) % 7 == 3, np.nan, pattern())
    packed = (message(holed, packingType=f"grid_{name}", level=level + 1) for level, name in enumerate(PACKINGS))
    (out / "packings.grib2").write_bytes(b"".join(packed))
    modes = (message(scanned(pattern(), mode), grid=degrees(scanning=mode), level=mode + 1) for mode in range(0, 256, 16))
    (out / "scanning.grib2").write_bytes(b"".join(modes))
    (out / "edition1.grib").write_bytes(message(holed, "GRIB1") + message(pattern(), "GRIB1", lambert()))
    (out / "jpeg2000.grib2").write_bytes(message(packingType="grid_jpeg"))
    second_order = (message(holed, packingType=name) for name in ("grid_second_order", "grid_second_order_SPD3"))
    (out / "second_order.grib2").write_bytes(b"".join(second_order))
    floats = (message(values, "GRIB1", packingType="grid_ieee", after={"precision": i + 1}) for i, values in enumerate((holed, pattern())))
    (out / "floats.grib").write_bytes(b"".join(floats))
    for folder in ("mended", "winds", "buckets"):
        (out / folder).mkdir(exist_ok=True)
    for name, data in mended().items():
        (out / "mended" / f"{name}.grib").write_bytes(data)
    for flag in (0, 1):
        grid = lambert(LaDInDegrees=33, uvRelativeToGrid=flag)
        fields = (message(grid=grid, dataTime=1200 * flag, shortName=name) for name in "tu")
        (out / "winds" / f"{flag}.grib2").write_bytes(b"".join(fields))
    for hour in (1, 2):
        rain: dict[str, Any] = {"centre": "kwbc", "typeOfLevel": "surface", **code(0, 1, 8)}
        starts = sorted({0, hour - 1})
        fields = (message(pattern() * (hour - start), **rain, **statistic(1, f"{start}-{hour}")) for start in starts)
        (out / "buckets" / f"f{hour}.grib2").write_bytes(b"".join(fields))
    for hour in (0, 12):
        for step in (0, 6):
            levels = (850, 500) if hour or step else (850,)
            fields = (message(pattern() + hour + step + level, dataTime=100 * hour, step=step, level=level) for level in levels)
            (out / "forecast" / f"model.t{hour:02}z.f{step:03}").write_bytes(b"".join(fields))


if __name__ == "__main__":
    main(Path(__file__).parent / "grib")
