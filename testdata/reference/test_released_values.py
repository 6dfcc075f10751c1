"""Cubes of format 1 keep their packing and types, and go on growing.

Run with a folder, this writes the files that testdata/stored/make_values.sh turns into those cubes.
"""

import json
import shlex
import shutil
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr
import zarr
from made_up import write

pytestmark = pytest.mark.filterwarnings("ignore")

STORED = Path(__file__).resolve().parents[1] / "stored" / "values1"
FLOAT_FILL = netCDF4.default_fillvals["f4"]


def day(folder, n, packed=(1, 2)):
    def step(values, kind, **attrs):
        return "time x", np.array([values], kind), attrs

    return write(
        folder / f"{n}.nc",
        [n],
        lat=("x", np.array([1, FLOAT_FILL], "f4"), {"units": "degrees_north"}),
        container=("", np.float32(FLOAT_FILL), {}),
        quality=step([75, 255], "u1", scale_factor=np.float32(0.01), _FillValue=255, mean=n),
        packed=step(packed, "i2", scale_factor=0.5),
        plain=step([1, FLOAT_FILL], "f4"),
        marked=step([1, -999.99], "f4", missing_value=-999.99),
        text=step([10, -9999], "i2", scale_factor="0.1", missing_value="-9999"),
        scan=step([0, 1], "i4", units="hr since 2024-01-01"),
        millis=step([0, 1], "i4", units="millis since 2024-01-01"),
    )


def two_versions(folder, n):
    values = ("time expver", np.array([[n, np.nan]], "f4"), {})
    return write(folder / f"{n}.nc", [n], expver=("expver", np.array([1, 5], "i4"), {}), v=values)


@pytest.fixture
def cube(tmp_path):
    return shutil.copytree(STORED / "cube.zarr", tmp_path / "cube.zarr")


def layout(cube):
    arrays = dict(zarr.open_group(cube, mode="r").arrays())
    return {name: (array.dtype, array.ndim, array.attrs.get("_FillValue")) for name, array in arrays.items()}


@pytest.mark.parametrize("n, flags", [(2, ()), (0, ("--option=on_late=insert",))])
def test_a_cube_keeps_its_packing_and_types(firecube, cube, tmp_path, n, flags):
    before = layout(cube)
    firecube.ingest("netcdf", day(tmp_path, n), cube, *flags)
    firecube("zarr", "validate", "-p", cube)
    assert layout(cube) == before
    grown = xr.open_zarr(cube).load()
    assert grown.quality.encoding["scale_factor"] == float(np.float32(0.01)) and "mean" not in grown.quality.attrs
    np.testing.assert_array_equal(grown.packed, [[0.5, 1]] * 2)
    np.testing.assert_array_equal(grown.plain.sel(time=f"2024-01-0{n + 1}"), [1, np.nan])
    for mended in "marked", "text":
        np.testing.assert_array_equal(grown[mended], [[1, np.nan]] * 2)
    assert (grown.scan[:, 1] == np.datetime64("2024-01-01T01")).all()


def test_an_unwritten_value_that_a_cube_cannot_show_is_refused_with_the_upgrade(firecube, cube, tmp_path):
    source, copy = day(tmp_path, 2, packed=(1, -32767)), tmp_path / "copy.zarr"
    command = firecube.ingest("netcdf", source, cube, expect=1).stderr.split("`")[1]
    firecube(*({"CUBE": cube, "COPY": copy}.get(word, word) for word in shlex.split(command)[1:]))
    firecube.ingest("netcdf", source, copy)
    np.testing.assert_array_equal(xr.open_zarr(copy).packed, [[0.5, 1], [0.5, np.nan]])
    assert json.loads((copy / "quality" / "zarr.json").read_text())["data_type"] == "uint8"


def test_a_cube_keeps_its_dimension_of_versions(firecube, tmp_path):
    cube = shutil.copytree(STORED / "expver.zarr", tmp_path / "cube.zarr")
    firecube.ingest("netcdf", two_versions(tmp_path, 2), cube)
    np.testing.assert_array_equal(xr.open_zarr(cube).v, [[1, np.nan], [2, np.nan]])


if __name__ == "__main__":
    day(Path(sys.argv[1]) / "cube", 1)
    two_versions(Path(sys.argv[1]) / "expver", 1)
