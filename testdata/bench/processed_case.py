"""The `grid` scenes with a derived variable, and all floats and packed integers rounded to 12 bits."""

from pathlib import Path
from typing import Any

from case import Case

BITS = 12
ROUNDED = ("temperature", "radiance", "rain", "albedo", "height", "blend")
OPTIONS = ('derive={"blend": "hypot(temperature, radiance)"}', f"keepbits={BITS}")
CASES = {"processed": Case("grid", 4, peers=("xarray_rounding",), options=OPTIONS)}


def bit_round(values: Any) -> Any:
    from numcodecs import BitRound

    codec = BitRound(BITS)
    return codec.decode(codec.encode(values.astype("f4", copy=False)))


def xarray_rounding(source: Path, target: Path) -> None:
    """The usual recipe with its known speed-ups. Readers of its result need no codec either."""
    import numpy as np
    import xarray as xr

    cube = xr.open_mfdataset(
        sorted(source.iterdir()), combine="nested", concat_dim="time", data_vars="minimal", coords="minimal",
        compat="override", join="override", mask_and_scale={"quality": False},
    )
    cube["blend"] = np.hypot(cube.temperature, cube.radiance)
    for name in ROUNDED:
        cube[name] = xr.apply_ufunc(bit_round, cube[name], dask="parallelized", output_dtypes=["f4"], keep_attrs=True)
        cube[name].encoding = {}
    cube.to_zarr(target, zarr_format=3)


def same(source: Path, target: Path) -> None:
    import numpy as np
    import xarray as xr

    cube = xr.open_zarr(target, chunks=None)
    for step, path in enumerate(sorted(source.iterdir())):
        scene = xr.load_dataset(path).isel(time=0)
        scene["blend"] = np.hypot(scene.temperature.astype("f8"), scene.radiance)
        np.testing.assert_array_equal(cube.quality[step], scene.quality)
        for name in ROUNDED:
            np.testing.assert_array_equal(cube[name][step], bit_round(scene[name].values), err_msg=name)
