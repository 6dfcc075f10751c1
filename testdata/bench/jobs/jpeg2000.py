"""A forecast whose GRIB fields are packed as JPEG 2000, one file a step, as Canada's are."""

from pathlib import Path
from typing import Any

from jobs import array, on_every_core, require

LEVELS = (250, 500, 700, 850, 925, 1000)
OPTIONS = ()


def generate(out: Path, rng: Any, scale: float) -> None:
    import eccodes
    from generate import smooth_field, weather

    shape = (751, 1500)
    base = [smooth_field(rng, shape) for _ in LEVELS]
    for step in range(round(12 * scale)):
        with open(out / f"step_{step:03d}.grib2", "wb") as file:
            for level, field in zip(LEVELS, weather(base, step), strict=True):
                message = eccodes.codes_grib_new_from_samples("regular_ll_pl_grib2")
                for key, value in dict(
                    Ni=shape[1],
                    Nj=shape[0],
                    latitudeOfFirstGridPointInDegrees=90,
                    latitudeOfLastGridPointInDegrees=-90,
                    longitudeOfFirstGridPointInDegrees=0,
                    longitudeOfLastGridPointInDegrees=359.76,
                    iDirectionIncrementInDegrees=0.24,
                    jDirectionIncrementInDegrees=0.24,
                    shortName="t",
                    level=level,
                    step=3 * step,
                    bitsPerValue=12,
                ).items():
                    eccodes.codes_set(message, key, value)
                eccodes.codes_set_values(message, (260 + 12 * field).astype("f8").ravel())
                eccodes.codes_set(message, "packingType", "grid_jpeg")
                eccodes.codes_write(message, file)
                eccodes.codes_release(message)


def _decode(path: Path) -> Any:
    import eccodes
    import numpy as np

    with eccodes.FileReader(str(path)) as messages:
        return np.stack([m.get_array("values").astype("f4").reshape(m["Nj"], m["Ni"]) for m in messages])


def _decode_with_openjpeg(path: Path) -> Any:
    import io

    import eccodes
    import numpy as np
    from PIL import Image

    fields = []
    with eccodes.FileReader(str(path)) as messages:
        for m in messages:
            stream = m.get_buffer()[m["offsetSection7"] + 5 : -4]
            packed = np.asarray(Image.open(io.BytesIO(stream))) >> (16 - m["bitsPerValue"])
            fields.append((packed * np.float32(2.0 ** m["binaryScaleFactor"]) + np.float32(m["referenceValue"])).reshape(m["Nj"], m["Ni"]))
    return np.stack(fields)


def _write_step(decode: Any, target: str, index: int, path: Path) -> None:
    array(target, "t")[index].write(decode(path)).result()


def _copy(decode: Any, files: list[Path], target: str) -> None:
    array(target, "t", (len(files), len(LEVELS), 751, 1500), (1, 1, 751, 1500), "f4")
    on_every_core(_write_step, [(decode, target, index, path) for index, path in enumerate(files)])


def eccodes(files: list[Path], target: str) -> None:
    """A file a core, ecCodes (which conda-forge builds on JasPer) in, TensorStore out."""
    _copy(_decode, files, target)


def openjpeg(files: list[Path], target: str) -> None:
    """The same, with each code stream given to OpenJPEG."""
    _copy(_decode_with_openjpeg, files, target)


def check(files: list[Path], target: str) -> None:
    import numpy as np
    import xarray as xr

    cube = xr.open_zarr(target, chunks=None).t.isel(time=0).sel(isobaricInhPa=list(LEVELS))
    for index in (0, len(files) - 1):
        require(np.allclose(cube.isel(step=index), _decode(files[index]), rtol=2e-7, atol=0), f"step {index}")
