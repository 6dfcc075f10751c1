"""Runs GDAL 3.12, which has the drivers for JPEG 2000 and HDF4 that rasterio's GDAL lacks."""

import os
import subprocess

from conftest import need


def translate(source, target, *flags):
    prefix = os.environ.get("FIRECUBE_GDAL312")
    need(prefix, "GDAL 3.12 (FIRECUBE_GDAL312)")
    env = {"PROJ_DATA": f"{prefix}/share/proj", "GDAL_DRIVER_PATH": f"{prefix}/lib/gdalplugins"}
    subprocess.run([f"{prefix}/bin/gdal_translate", "-q", *flags, source, target], check=True, env=env)
    return target
