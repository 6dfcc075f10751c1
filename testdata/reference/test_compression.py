"""Readers follow each chunk's own header, so one array may hold chunks with and without Blosc's shuffle."""

import gdal312
import numpy as np
import pytest
import rasterio
import tensorstore
import xarray as xr

SHAPE = (200, 300)
FLAGS, SHUFFLED = 2, 1
"""The byte of a Blosc header that has its flags, and the flag of the byte shuffle."""


def measured_then_rounded():
    """Two maps. The values of the first are all different, and those of the second recur."""
    rain = np.random.default_rng(1).gamma(2, 3, (2, *SHAPE))
    rain[1] = rain[1].round(1)
    return rain.astype("f4")


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize(("zarr_format", "driver", "chunk"), [(3, "zarr3", "c/{}/0/0"), (2, "zarr", "{}.0.0")])
def test_readers_take_chunks_with_and_without_shuffle(firecube, tmp_path, zarr_format, driver, chunk):
    want, cube = measured_then_rounded(), tmp_path / "cube.zarr"
    times = np.array(["2024-01-01", "2024-01-02"], "M8[s]")
    xr.Dataset({"rain": (("time", "y", "x"), want)}, {"time": times}).to_netcdf(tmp_path / "rain.nc")
    firecube.ingest("netcdf", tmp_path / "rain.nc", cube, zarr_format=zarr_format, zarr_chunk_shape={"time": 1})

    frames = [(cube / "rain" / chunk.format(step)).read_bytes() for step in range(2)]
    assert [frame[FLAGS] & SHUFFLED for frame in frames] == [SHUFFLED, 0]
    np.testing.assert_array_equal(xr.open_zarr(cube).rain, want)
    spec = {"driver": driver, "kvstore": {"driver": "file", "path": str(cube / "rain")}}
    np.testing.assert_array_equal(tensorstore.open(spec).result().read().result(), want)
    for step in range(2):
        with rasterio.open(gdal312.translate(f'ZARR:"{cube}":/rain:{step}', tmp_path / f"{step}.tif")) as image:
            np.testing.assert_array_equal(image.read(1), want[step])
