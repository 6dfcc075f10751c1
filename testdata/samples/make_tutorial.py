"""Writes the tutorial's files, docs/samples: five days of made-up weather."""

import runpy
import tempfile
from pathlib import Path

import xarray as xr

ROOT = Path(__file__).resolve().parents[2]
PACKED = {"dtype": "i2", "scale_factor": 0.1, "_FillValue": -32768, "zlib": True}

weather = runpy.run_path(str(ROOT / "testdata" / "reference" / "scenes.py"))["weather"]
with tempfile.TemporaryDirectory() as scratch:
    for path in weather(Path(scratch), [1, 2, 3, 4, 5]).iterdir():
        day = xr.load_dataset(path)
        day.lat.attrs["units"], day.lon.attrs["units"] = "degrees_north", "degrees_east"
        day.to_netcdf(ROOT / "docs" / "samples" / f"day{path.name}", encoding={"sst": PACKED, "rain": PACKED})
