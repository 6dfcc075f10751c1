"""Input folders as cron finds them."""

import gzip
import resource
import shutil

import netCDF4
import numpy as np
import pytest
import xarray as xr
from conftest import ROOT

SAMPLES = ROOT / "testdata" / "samples"


def day_file(day):
    """The bytes of a NetCDF file of one day, whose values are its number."""
    file = netCDF4.Dataset("day.nc", "w", format="NETCDF3_CLASSIC", memory=1024)
    file.createDimension("time", 1)
    file.createDimension("x", 4)
    file.createVariable("time", "f8", ["time"]).units = "days since 2024-01-01"
    file["time"][:] = day
    file.createVariable("v", "f4", ["time", "x"])[:] = day
    return bytes(file.close())


def stored_days(cube):
    return xr.open_zarr(cube)["v"][:, 0].values.tolist()


@pytest.mark.parametrize("ending", [".nc", ".nc.gz"])
def test_more_files_than_descriptors(firecube, tmp_path, ending):
    (tmp_path / "in").mkdir()
    for day in range(300):
        data = day_file(day)
        (tmp_path / "in" / f"{day:03}{ending}").write_bytes(gzip.compress(data) if ending != ".nc" else data)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    firecube("ingest", "netcdf", "-i", tmp_path / "in", "-t", tmp_path / "cube.zarr", preexec_fn=limit)
    assert stored_days(tmp_path / "cube.zarr") == list(range(300))


def test_a_half_copied_file_waits_and_makes_no_file_late(firecube, tmp_path):
    source, cube = tmp_path / "in", tmp_path / "cube.zarr"
    source.mkdir()
    for day in (0, 2):
        (source / f"{day}.nc").write_bytes(day_file(day))
    with (source / "1.nc").open("wb", buffering=0) as copy:
        copy.write(day_file(1)[:100])
        assert "still being written" in firecube.ingest("netcdf", source, cube, "--resume").stderr
        assert stored_days(cube) == [0]
        copy.write(day_file(1)[100:])
    firecube.ingest("netcdf", source, cube, "--resume")
    assert stored_days(cube) == [0, 1, 2]


def test_files_with_no_extension_are_found_by_their_first_bytes(firecube, tmp_path):
    source, cube = tmp_path / "in", tmp_path / "cube.zarr"
    source.mkdir()
    (source / "namelist.input").write_text("&time_control /")
    for day in range(2):
        (source / f"wrfout_d01_2024-01-0{day + 1}_00_00_00").write_bytes(day_file(day))
        firecube.ingest("netcdf", source, cube, "--resume")
    assert stored_days(cube) == [0, 1]


def test_a_sidecar_that_changes_the_scale_is_noticed(firecube, tmp_path):
    source, cube = tmp_path / "in", tmp_path / "cube.zarr"
    source.mkdir()
    shutil.copy(SAMPLES / "geotiff" / "layouts" / "plain.tif", source / "20240131.tif")

    def set_scale(scale):
        bands = "".join(f'<PAMRasterBand band="{n}"><Scale>{scale}</Scale></PAMRasterBand>' for n in (1, 2, 3))
        (source / "20240131.tif.aux.xml").write_text(f"<PAMDataset>{bands}</PAMDataset>")

    set_scale(2)
    firecube.ingest("geotiff", source, cube)
    before = xr.open_zarr(cube)["band_data"].values
    set_scale(4)
    assert "--on-overlap replace" in firecube.ingest("geotiff", source, cube, "--resume", expect=1).stderr
    firecube.ingest("geotiff", source, cube, "--resume", on_overlap="replace")
    np.testing.assert_allclose(xr.open_zarr(cube)["band_data"].values, 2 * before)


def test_a_rolling_file_moves_on_with_no_flag(firecube, tmp_path):
    source, cube = tmp_path / "last3days.nc", tmp_path / "cube.zarr"
    for first in (0, 2, 5):
        days = np.arange(first, first + 3)
        time = ("time", days, {"units": "days since 2024-01-01"})
        xr.Dataset({"v": (("time", "x"), days[:, None] * np.ones(4))}, {"time": time}).to_netcdf(source)
        firecube.ingest("netcdf", source, cube, "--resume")
    assert stored_days(cube) == list(range(8))
