"""A series made of real fields, from the corpus that FIRECUBE_CORPUS names. Without one there is no such case.

Each step is another window of the same fields, and a chunk of its own for every tool, so no codec meets a copy.
"""

import os
from pathlib import Path
from typing import Any

from case import Case

CORPUS = os.environ.get("FIRECUBE_CORPUS", "")
CASES = {"real": Case("real", 2, chunks={"time": 1})} if CORPUS else {}
SHAPE = (512, 1024)
NETCDF_FIELDS = {
    "air_temperature": "netcdf/tmmx_20190121.nc",
    "AOD": "series/goes16_abi_aod/*_s20190580907135_*.nc",
    "crr_intensity": "series/nwcsaf_crr_msg4/*T070000Z.nc",
}
GRIB_FIELDS = {
    "t": "grib/CMC_glb_TMP_ISBL_1_*.grib2",
    "rain_rate": "series/mrms_grib2/*-000000.grib2",
}


def real_fields() -> dict[str, Any]:
    """The integers that the NetCDF files store, and the floats of the GRIB files."""
    import eccodes
    import netCDF4

    fields = {}
    for name, pattern in NETCDF_FIELDS.items():
        with netCDF4.Dataset(next(Path(CORPUS).glob(pattern))) as nc:
            nc.set_auto_maskandscale(False)
            fields[name] = nc[name][:]
    for name, pattern in GRIB_FIELDS.items():
        with next(Path(CORPUS).glob(pattern)).open("rb") as file:
            message = eccodes.codes_grib_new_from_file(file)
        fields[name] = eccodes.codes_get_values(message).astype("f4").reshape(eccodes.codes_get(message, "Nj"), -1)
        eccodes.codes_release(message)
    return fields


def busy_window(field: Any, rng: Any) -> Any:
    """The most varied of a few random windows, since much of a real field is fill."""
    corners = rng.integers(0, [size - window + 1 for size, window in zip(field.shape, SHAPE, strict=True)], (8, 2))
    windows = [field[top : top + SHAPE[0], left : left + SHAPE[1]] for top, left in corners]
    return max(windows, key=lambda window: (window[::16, 1:] != window[::16, :-1]).sum())


def generate(out: Path, seed: int, scale: float) -> None:
    """80 steps, 590 MB decoded."""
    import numpy as np
    from generate import new_file, put

    rng, fields = np.random.default_rng(seed), real_fields()
    storage = {"zlib": True, "complevel": 4, "shuffle": True, "chunksizes": (1, *SHAPE)}
    for step in range(max(1, round(80 * scale))):
        with new_file(out / f"step_{step:05d}.nc", "NETCDF4", [60 * step], SHAPE) as nc:
            for name, field in fields.items():
                fill = np.nan if field.dtype.kind == "f" else np.iinfo(field.dtype).max
                put(nc, name, busy_window(field, rng), fill, storage)
