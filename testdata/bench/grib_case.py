"""Forecasts with a file for each step: packed as ECMWF does (CCSDS) and as NCEP does (complex, differenced)."""

from pathlib import Path
from typing import Any

from case import Case

CASES = {"grib": Case("grib", 2, peers=("eccodes_tensorstore",), product="grib")}
SHAPE = (721, 1440)
HOURS, STEPS, LEVELS = (0, 12), (0, 6, 12, 18), (1000, 925, 850, 700, 500, 300)
# Each variable's packing, mean and spread.
VARIABLES = {"t": ("grid_ccsds", 260, 12), "u": ("grid_complex_spatial_differencing", 0, 9), "r": ("grid_simple", 50, 15)}


def generate(out: Path, seed: int, scale: float) -> None:
    """144 fields, 598 MB decoded."""
    import eccodes
    import numpy as np
    from generate import smooth_field, weather

    rng = np.random.default_rng(seed)
    base = [smooth_field(rng, SHAPE) for _ in VARIABLES]
    grid = {"Ni": SHAPE[1], "Nj": SHAPE[0], "iDirectionIncrement": 250_000, "jDirectionIncrement": 250_000}
    grid |= {"latitudeOfFirstGridPoint": 90_000_000, "latitudeOfLastGridPoint": -90_000_000, "longitudeOfLastGridPoint": 359_750_000}
    for run in range(max(1, round(len(HOURS) * scale))):
        start = np.datetime64("2024-01-01T00") + np.timedelta64(12 * run, "h")
        when = {"dataDate": int(str(start)[:10].replace("-", "")), "dataTime": 100 * HOURS[run % 2]}
        for step in STEPS:
            with open(out / f"{start}.f{step:03}.grib2", "wb") as file:
                for level in LEVELS:
                    fields = weather(base, 12 * run + step + level)
                    for (name, (packing, mean, spread)), values in zip(VARIABLES.items(), fields, strict=True):
                        handle = eccodes.codes_grib_new_from_samples("regular_ll_pl_grib2")
                        keys = {**grid, **when, "step": step, "level": level, "shortName": name, "packingType": packing}
                        for key, value in {**keys, "bitsPerValue": 16}.items():
                            eccodes.codes_set(handle, key, value)
                        eccodes.codes_set_values(handle, (mean + spread * values).astype("f8").ravel())
                        eccodes.codes_write(handle, file)
                        eccodes.codes_release(handle)


def _fields(path: Path) -> Any:
    """Each field's variable, its step and level indexes, and its values."""
    import eccodes
    import numpy as np

    with open(path, "rb") as file:
        while handle := eccodes.codes_grib_new_from_file(file):
            place = STEPS.index(eccodes.codes_get(handle, "step", int)), LEVELS.index(eccodes.codes_get(handle, "level"))
            yield eccodes.codes_get(handle, "shortName"), place, eccodes.codes_get_array(handle, "values", np.float32).reshape(SHAPE)
            eccodes.codes_release(handle)


def _copy(files: list[tuple[int, Path]], target: Path, runs: int) -> None:
    from writing import created

    arrays = {name: created(target / name, (runs, len(STEPS), len(LEVELS), *SHAPE), (1, 1, 1, *SHAPE), "float32") for name in VARIABLES}
    writing = None
    for index, path in files:
        for name, place, values in _fields(path):
            if writing:
                writing.result()
            writing = arrays[name][index // len(STEPS), *place].write(values, can_reference_source_data_indefinitely=True)
    if writing:
        writing.result()


def eccodes_tensorstore(source: Path, target: Path) -> None:
    """A process a core: ecCodes decodes straight to float32 while TensorStore writes the field before.

    It knows the axes beforehand, and writes no coordinates and no checksum.
    """
    from writing import on_every_core

    files = list(enumerate(sorted(source.iterdir())))
    on_every_core(_copy, files, target, len(files) // len(STEPS))


def same(source: Path, target: Path) -> None:
    import numpy as np
    import xarray as xr

    cube = xr.open_zarr(target, chunks=None)
    np.testing.assert_array_equal(cube.isobaricInhPa, LEVELS)
    np.testing.assert_array_equal(cube.latitude, np.linspace(90, -90, SHAPE[0]))
    for index, path in enumerate(sorted(source.iterdir())):
        for name, place, values in _fields(path):
            # ecCodes computes some packings in single precision when it is asked for float32.
            np.testing.assert_allclose(cube[name][index // len(STEPS), *place], values, rtol=0, atol=1e-4, err_msg=path.name)
