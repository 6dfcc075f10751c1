"""Made-up inputs for the checks of inspect, catalogues and archives, and for the picture in the docs."""

from pathlib import Path

import numpy as np
import xarray as xr


def weather(folder: Path, days: list[int], title: str = "Made-up daily weather") -> Path:
    """Write a global file for each day of January 2024, with rising latitudes, longitudes from 0 to 360, and missing islands."""
    folder.mkdir(exist_ok=True)
    lat, lon = np.arange(-89, 90, 2.0), np.arange(1, 360, 2.0)
    x, y = np.meshgrid(np.radians(lon), np.radians(lat))
    land = np.sin(2 * x + 1) * np.cos(3 * y) + 0.5 * np.sin(5 * x + 4 * y) + 0.3 * np.cos(3 * x - 7 * y) > 0.85
    for day in days:
        wave = np.sin(4 * x + day / 3 + 2 * np.sin(3 * y))
        sst = np.where(land, np.nan, 28 * np.cos(y) ** 2 + 2.5 * wave * np.cos(y) + y)
        rain = 40 * np.clip(wave * np.cos(5 * y + np.sin(3 * x)) * np.cos(y) - 0.4, 0, None) ** 1.5
        dims = ("time", "lat", "lon")
        variables = {
            "sst": (dims, sst[None].astype("f4"), {"long_name": "Sea surface temperature", "units": "degC"}),
            "rain": (dims, rain[None].round(1).astype("f4"), {"long_name": "Daily rainfall", "units": "mm"}),
        }
        coords = {"time": [np.datetime64(f"2024-01-{day:02}", "ns")], "lat": lat, "lon": lon}
        xr.Dataset(variables, coords, {"title": title}).to_netcdf(folder / f"{day:02}.nc")
    return folder


def buoys(folder: Path, days: list[int]) -> Path:
    """Write a table for each day, with a buoy on either side of the antimeridian."""
    folder.mkdir(exist_ok=True)
    for day in days:
        rows = [f"2024-01-{day:02}T00:00,{lon},{lat},{day}.5" for lon, lat in [(170.5, -10.0), (-175.5, 20.0)]]
        (folder / f"{day:02}.csv").write_text("\n".join(["time,lon,lat,height", *rows, ""]))
    return folder
