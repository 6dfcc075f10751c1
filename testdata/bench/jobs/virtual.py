"""The `many` files as one cube that refers to their bytes and copies none."""

import sys
from pathlib import Path
from typing import Any

from jobs import on_every_core, require

OPTIONS = ("virtual=true",)


def _references(path: Path) -> Any:
    from kerchunk.hdf import SingleHdf5ToZarr

    return SingleHdf5ToZarr(str(path)).translate()


def kerchunk(files: list[Path], target: str) -> None:
    import json

    from kerchunk.combine import MultiZarrToZarr

    parts = on_every_core(_references, [(path,) for path in files])
    Path(target).mkdir()
    Path(target, "references.json").write_text(
        json.dumps(MultiZarrToZarr(parts, concat_dims=["time"], identical_dims=["lat", "lon"]).translate())
    )


def check(files: list[Path], target: str) -> None:
    """Through the real Icechunk library; set ICECHUNK_TOOLS to what .ci/icechunk prints."""
    import numpy as np
    import xarray as xr

    sys.path.insert(0, str(Path(__file__).parents[2] / "reference"))
    import icechunk_library as reader

    repository = reader.open_repository(target, [f"{files[0].parent.resolve().as_uri()}/"])
    cube = xr.open_zarr(reader.store(repository), consolidated=False, chunks=None)
    require(cube.sizes["time"] == len(files), f"{cube.sizes['time']} steps")
    for index in range(0, len(files), 37):
        source = xr.open_dataset(files[index])
        require(cube.time[index] == source.time[0], f"the time of step {index}")
        for name in source.data_vars:
            require(np.array_equal(cube[name][index], source[name][0]), f"{name} at step {index}")
    stored = sum(f.stat().st_size for f in Path(target).rglob("*") if f.is_file())
    require(stored < 0.02 * sum(f.stat().st_size for f in files), f"{stored} bytes were stored")
