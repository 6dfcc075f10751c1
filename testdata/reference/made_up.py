"""Writes small NetCDF files whose values are stored just as they are given."""

import netCDF4
import numpy as np


def write(path, days=(0,), **variables):
    """Each variable is (dimensions, values, attributes). With days=None the file has no time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if days is not None:
        variables = {"time": ("time", np.array(days, "f8"), {"units": "days since 2024-01-01"}), **variables}
    with netCDF4.Dataset(path, "w") as nc:
        for name, (dims, values, attrs) in variables.items():
            values = np.asarray(values)
            for dim, size in zip(dims.split(), values.shape, strict=True):
                if dim not in nc.dimensions:
                    nc.createDimension(dim, size)
            kind = str if values.dtype.kind == "U" else values.dtype
            variable = nc.createVariable(name, kind, dims.split(), fill_value=attrs.get("_FillValue"), zlib=kind is not str)
            variable.set_auto_maskandscale(False)
            variable.setncatts({key: value for key, value in attrs.items() if key != "_FillValue"})
            variable[...] = values.astype(object) if kind is str else values
    return path


def series(folder, *files):
    """Writes one file a day. Each is (values, attributes) of a variable v."""
    for day, (values, attrs) in enumerate(files):
        write(folder / f"{day}.nc", [day], v=("time x", np.asarray(values)[None], attrs))
    return folder
