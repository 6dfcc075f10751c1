"""Write netcdf/, three days of synthetic sea surface temperature: python make_netcdf.py"""

from pathlib import Path

import netCDF4
import numpy as np

LAT = np.arange(30.25, 60, 0.5)
LON = np.arange(-39.75, 0, 0.5)
GRID = ("time", "lat", "lon")


def write_day(path: Path, day: int) -> None:
    lat, lon = np.meshgrid(LAT, LON, indexing="ij")
    land = lon > -8 + 3 * np.sin(lat / 3)
    eddies = np.sin(lon / 2.5 + day / 4) * np.cos(lat / 2)
    with netCDF4.Dataset(path, "w") as nc:
        nc.setncatts({"Conventions": "CF-1.8", "title": "Synthetic North Atlantic sea surface temperature"})
        nc.time_coverage_start, nc.time_coverage_end = f"2024-01-{day:02}T00:00:00Z", f"2024-01-{day:02}T23:59:59Z"
        axes = {
            "time": (np.array([day - 0.5]), "time", "days since 2024-01-01"),
            "lat": (LAT, "latitude", "degrees_north"),
            "lon": (LON, "longitude", "degrees_east"),
        }
        for name, (values, standard_name, units) in axes.items():
            nc.createDimension(name, None if name == "time" else len(values))
            axis = nc.createVariable(name, "f8", (name,), chunksizes=(len(values),))
            axis.setncatts({"standard_name": standard_name, "units": units})
            axis[:] = values

        sst = nc.createVariable("sst", "i2", GRID, zlib=True, fill_value=-32768)
        sst.setncatts({"standard_name": "sea_surface_temperature", "units": "K", "scale_factor": 0.01, "add_offset": 273.15})
        sst[0] = np.ma.array(295 - 0.5 * (lat - 30) + eddies, mask=land)

        wind = nc.createVariable("wind_speed", "f4", GRID, zlib=True, fill_value=np.nan)
        wind.setncatts({"standard_name": "wind_speed", "units": "m s-1"})
        wind[0] = np.round(8 * (9 + 4 * np.sin(lat / 5 - day) * np.cos(lon / 9))) / 8


if __name__ == "__main__":
    folder = Path(__file__).with_name("netcdf")
    folder.mkdir(exist_ok=True)
    for day in (1, 2, 3):
        write_day(folder / f"sst_202401{day:02}.nc", day)
