"""Polar-orbiter granules into daily means of the good pixels, on a global grid."""

from pathlib import Path
from typing import Any

from jobs import array, on_every_core, require

STEP = 0.05
SHAPE = (3600, 7200)
GRANULES_A_DAY = 12
OPTIONS = (
    "variables=sst",
    "where=quality >= 4",
    "grid_crs=EPSG:4326",
    f"grid_resolution={STEP}",
    "grid_bounds=-180,-90,180,90",
    "time_bin=1d",
    "combine=mean",
)


def generate(out: Path, rng: Any, scale: float) -> None:
    import netCDF4
    import numpy as np
    from generate import smooth_field, weather

    shape = (2020 + int(rng.integers(0, 20)), 1354)
    base = [smooth_field(rng, shape) for _ in range(2)]
    along, across = np.linspace(0, 0.31, shape[0])[:, None], np.linspace(-0.18, 0.18, shape[1])[None, :]
    tilt = np.radians(98.2)
    storage: dict[str, Any] = dict(zlib=True, complevel=4, shuffle=True)
    for granule in range(round(2 * scale) * GRANULES_A_DAY):
        angle = along + rng.uniform(-1.5, 1.3)
        x, y, z = np.cos(across) * np.cos(angle), np.cos(across) * np.sin(angle), np.sin(across)
        lat = np.degrees(np.arcsin(y * np.sin(tilt) + z * np.cos(tilt)))
        lon = (np.degrees(np.arctan2(y * np.cos(tilt) - z * np.sin(tilt), x)) + 16 * granule) % 360 - 180
        warmth, cloud = weather(base, granule)
        with netCDF4.Dataset(out / f"granule_{granule:05d}.nc", "w") as nc:
            for name, size in (("time", 1), ("nj", shape[0]), ("ni", shape[1])):
                nc.createDimension(name, size)
            nc.createVariable("time", "i4", "time").units = "minutes since 2024-01-01"
            nc["time"][:] = 120 * granule + 5
            for name, values, units in (("lat", lat, "degrees_north"), ("lon", lon, "degrees_east")):
                nc.createVariable(name, "f4", ("nj", "ni"), **storage).units = units
                nc[name][:] = values
            sst = nc.createVariable("sst", "i2", ("time", "nj", "ni"), fill_value=-32767, **storage)
            sst.setncatts(dict(scale_factor=0.005, add_offset=273.15, units="K", coordinates="lon lat"))
            sst[0] = np.ma.masked_where(cloud > 1, 290 + 4 * warmth)
            nc.createVariable("quality", "i1", ("time", "nj", "ni"), **storage).coordinates = "lon lat"
            nc["quality"][0] = 5 - np.digitize(cloud, [-0.3, 0.4, 0.7])


def _bin(files: list[Path]) -> tuple[Any, Any]:
    import netCDF4
    import numpy as np

    total, count = np.zeros(SHAPE[0] * SHAPE[1]), np.zeros(SHAPE[0] * SHAPE[1], "u4")
    for path in files:
        with netCDF4.Dataset(path) as nc:
            nc.set_auto_maskandscale(False)
            raw = nc["sst"][0]
            good = (nc["quality"][0] >= 4) & (raw != nc["sst"]._FillValue)
            row = ((90 - nc["lat"][:][good].astype("f8")) / STEP).astype("i8").clip(0, SHAPE[0] - 1)
            cell = row * SHAPE[1] + ((nc["lon"][:][good].astype("f8") + 180) / STEP).astype("i8") % SHAPE[1]
            values = raw[good] * nc["sst"].scale_factor + nc["sst"].add_offset
        if len(cell):
            window = slice(cell.min(), cell.max() + 1)
            cell -= window.start
            total[window] += np.bincount(cell, values)
            count[window] += np.bincount(cell).astype("u4")
    with np.errstate(invalid="ignore"):
        return (total / count).astype("f4").reshape(SHAPE), count.reshape(SHAPE)


def _days(files: list[Path]) -> list[list[Path]]:
    return [files[i : i + GRANULES_A_DAY] for i in range(0, len(files), GRANULES_A_DAY)]


def _write_day(target: str, index: int, files: list[Path]) -> None:
    for write in [array(target, name)[index].write(values) for name, values in zip(("sst", "sst_count"), _bin(files), strict=True)]:
        write.result()


def numpy(files: list[Path], target: str) -> None:
    """An expert's script: a day a core, bincount, TensorStore."""
    days = _days(files)
    for name, dtype in (("sst", "f4"), ("sst_count", "u4")):
        array(target, name, (len(days), *SHAPE), (1, 900, 900), dtype)
    on_every_core(_write_day, [(target, index, day) for index, day in enumerate(days)])


def check(files: list[Path], target: str) -> None:
    """A pixel exactly on a cell's edge may fall on either side."""
    import numpy as np
    import xarray as xr

    cube = xr.open_zarr(target, chunks=None).sortby("lat", ascending=False)
    for index, day in enumerate(_days(files)):
        mean, count = _bin(day)
        require(int(cube.sst_count[index].sum()) == count.sum(), f"pixels were lost or doubled on day {index}")
        wrong = ~np.isclose(cube.sst[index].values, mean, rtol=0, atol=1e-3, equal_nan=True)
        require(wrong.sum() < 5e-3 * np.count_nonzero(count), f"{wrong.sum()} cells differ on day {index}")
