"""Write odim/, radar composites after the ODIM_H5 2.x specification: python make_odim.py"""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
import rasterio.warp

LAEA = "+proj=laea +lat_0=55.0 +lon_0=10.0 +x_0=1950000.0 +y_0=-2100000.0 +units=m +ellps=WGS84"
ROWS, COLUMNS, PIXEL = 4, 6, 2000.0


def describe(parent: h5py.Group, name: str, **attrs: Any) -> None:
    parent.require_group(name).attrs.update({k: np.bytes_(v) if isinstance(v, str) else v for k, v in attrs.items()})


def place(parent: h5py.Group, projdef: str, west: float, north: float, inset: float = 0) -> None:
    """Describe the grid by its outer corners, or by points that many pixels inside them."""
    xs = (west + inset * PIXEL, west + (COLUMNS - inset) * PIXEL)
    ys = (north - inset * PIXEL, north - (ROWS - inset) * PIXEL)
    terms = [term for term in projdef.split() if term.startswith(("+ellps", "+a=", "+b="))]
    lons, lats = rasterio.warp.transform(projdef, " ".join(["+proj=longlat", *terms]), xs * 2, np.repeat(ys, 2))
    describe(parent, "where", projdef=projdef, xsize=COLUMNS, ysize=ROWS, xscale=PIXEL, yscale=PIXEL)
    for corner, lon, lat in zip(("UL", "UR", "LL", "LR"), lons, lats, strict=True):
        describe(parent, "where", **{f"{corner}_lon": lon, f"{corner}_lat": lat})


def image(parent: h5py.Group, name: str, dtype: str, undetect: float, nodata: float) -> h5py.Group:
    """The first pixel is undetect, the second nodata, and each other holds its index."""
    values = np.arange(ROWS * COLUMNS).astype(dtype)
    values[:2] = undetect, nodata
    group = parent.require_group(name)
    group.create_dataset("data", data=values.reshape(ROWS, COLUMNS), compression="gzip")
    return group


def new_composite(path: Path, time: str) -> h5py.File:
    file = h5py.File(path, "w", libver=("v108", "v108"))
    file.attrs["Conventions"] = np.bytes_("ODIM_H5/V2_2")
    describe(file, "what", object="COMP", version="H5rad 2.2", date="20240101", time=time, source="ORG:247")
    describe(file, "dataset1/what", product="COMP", startdate="20240101", starttime="000000", enddate="20240101", endtime=time)
    return file


def write_bytes(path: Path, time: str, gain: float = 0.5, projdef: str = LAEA, west: float = 0, north: float = 0) -> None:
    """Packing beside each array, as the specification's examples have it."""
    with new_composite(path, time) as file:
        place(file, projdef, west, north)
        reflectivity = image(file, "dataset1/data1", "u1", 0, 255)
        describe(reflectivity, "what", quantity="DBZH", gain=gain, offset=-32.0, undetect=0.0, nodata=255.0)
        describe(image(reflectivity, "quality1", "u1", 0, 255), "what", gain=0.25)
        rain = image(file, "dataset1/data2", "u2", 0, 65535)
        describe(rain, "what", quantity="RATE", gain=0.5, offset=0.25, undetect=0.0, nodata=65535.0)


def write_floats(path: Path, time: str) -> None:
    """Packing and grid beside each dataset, and corners at pixel centres."""
    with new_composite(path, time) as file:
        for name, quantity in (("dataset1", "ACRR"), ("dataset2", "QIND")):
            image(file, f"{name}/data1", "f8", -8888000, -9999000)
            describe(file[name], "what", quantity=quantity, gain=1.0, offset=0.0, undetect=-8888000.0, nodata=-9999000.0)
            place(file[name], LAEA, 0, 0, inset=0.5)


if __name__ == "__main__":
    folder = Path(__file__).with_name("odim")
    folder.mkdir(exist_ok=True)
    write_bytes(folder / "bytes.h5", "001500")
    write_floats(folder / "floats.h5", "001500")
