"""How items get their times: from names, from bands, and from variables that time_from joins."""

import re
import shlex
from datetime import date, timedelta

import netCDF4
import numpy as np
import pytest
import rasterio
import xarray as xr


def tiff(path, values, descriptions=(), tags=None, band_tags=()):
    """One band of 2 by 3 pixels for each value."""
    path.parent.mkdir(exist_ok=True)
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(1, 0, 10, 0, -1, 50)}
    with rasterio.open(path, "w", driver="GTiff", width=3, height=2, count=len(values), dtype="float32", **place) as file:
        file.write(np.ones((len(values), 2, 3), "f4") * np.reshape(values, (-1, 1, 1)).astype("f4"))
        file.update_tags(**(tags or {}))
        for band, description in enumerate(descriptions, 1):
            file.set_band_description(band, description)
        for band, own in enumerate(band_tags, 1):
            file.update_tags(band, **own)


def series(cube, name):
    stored = xr.open_zarr(cube)[name]
    assert stored.dims[0] == "time" and stored.ndim == 3
    return dict(zip(np.datetime_as_string(stored.time.values, "m"), stored.values[:, 0, 0], strict=True))


def follow_advice(firecube, product, source, cube):
    """Run again with the first time_from that a refusal offers, as a shell would pass it."""
    refusal = firecube.ingest(product, source, cube, expect=1).stderr
    (source_of_time,) = shlex.split(re.search(r"--time-from ('[^']*'|\S+)", refusal)[1])
    firecube.ingest(product, source, cube, "--resume", "--time-from", source_of_time)


@pytest.mark.parametrize(
    "times",
    [
        {"a.20240115-S000000-E002959.0000.tif": "2024-01-15T00:00", "a.20240115-S003000-E005959.0030.tif": "2024-01-15T00:30"},
        {"x_2024-12-5.tif": "2024-12-05T00:00", "x_2024-12-15.tif": "2024-12-15T00:00", "x_2025-1-1.tif": "2025-01-01T00:00"},
        {"x_20240131_1000m.tif": "2024-01-31T00:00", "x_20240201_1000m.tif": "2024-02-01T00:00"},
        {"x_20240131_06.tif": "2024-01-31T06:00", "x_20240131_18.tif": "2024-01-31T18:00"},
        {"LC08_20180131_20180207_01_T1.tif": "2018-01-31T00:00", "LC08_20180216_20180307_01_T1.tif": "2018-02-16T00:00"},
        {"x_2019_10m.tif": "2019-01-01T00:00", "x_2020_10m.tif": "2020-01-01T00:00"},
    ],
)
def test_the_advice_on_a_doubtful_name_gives_the_right_times(firecube, tmp_path, times):
    for value, name in enumerate(times):
        tiff(tmp_path / "in" / name, [value])
    follow_advice(firecube, "geotiff", tmp_path / "in", tmp_path / "cube.zarr")
    assert series(tmp_path / "cube.zarr", "band_data") == {time: value for value, time in enumerate(times.values())}


def test_a_lone_file_with_no_sure_date_is_converted_as_it_is(firecube, tmp_path):
    for name in ("LC08_20180131_20180207.tif", "dem.tif"):
        tiff(tmp_path / name, [1], tags={"TIFFTAG_DATETIME": "2025:05:06 07:08:09"})
        firecube.ingest("geotiff", tmp_path / name, tmp_path / f"{name}.zarr")
        assert "time" not in xr.open_zarr(tmp_path / f"{name}.zarr").variables


def test_real_names_and_tags(firecube, corpus, tmp_path):
    def times(name):
        return list(np.datetime_as_string(xr.open_zarr(tmp_path / name).time.values, "h"))

    awkward = corpus / "awkward"
    firecube.ingest("geotiff", sorted(awkward.glob("lcmap_*")), tmp_path / "years.zarr")
    assert times("years.zarr") == ["2019-01-01T00", "2020-01-01T00"]
    firecube.ingest("geotiff", sorted(awkward.glob("201404_*")), tmp_path / "month.zarr")
    assert times("month.zarr") == ["2014-04-01T00"]
    follow_advice(firecube, "geotiff", awkward / "tuv.tiff", tmp_path / "tags.zarr")
    assert times("tags.zarr") == ["2020-05-13T12"]


@pytest.mark.parametrize("source", ["items", "descriptions", "both", "option"])
def test_bands_that_are_times(firecube, tmp_path, source):
    days = {"t2m_202401.tif": [0, 1, 30], "t2m_202402.tif": [31, 32]}
    for name, own in days.items():
        descriptions = [str(date(2024, 1, 1) + timedelta(day)) for day in own] if source != "items" else ()
        items = [{"NETCDF_DIM_time": day} for day in own] if source != "descriptions" else ()
        tiff(tmp_path / "in" / name, own, descriptions, {"time#units": "days since 2024-01-01"}, items)
    options = {"time_from": "variable:band_description"} if source == "option" else {}
    firecube.ingest("geotiff", tmp_path / "in", tmp_path / "cube.zarr", **options)
    wanted = {f"{date(2024, 1, 1) + timedelta(day)}T00:00": day for own in days.values() for day in own}
    assert series(tmp_path / "cube.zarr", "band_data") == wanted


def test_a_file_of_one_band_joins_bands_that_are_times(firecube, tmp_path):
    for name, days in {"first.tif": [0, 1], "last.tif": [4]}.items():
        items = [{"NETCDF_DIM_time": day} for day in days]
        tiff(tmp_path / "in" / name, days, tags={"time#units": "days since 2024-01-01"}, band_tags=items)
    firecube.ingest("geotiff", tmp_path / "in", tmp_path / "cube.zarr")
    assert series(tmp_path / "cube.zarr", "band_data") == {f"2024-01-0{day + 1}T00:00": day for day in (0, 1, 4)}


def test_bands_that_only_look_like_times_stay_bands(firecube, tmp_path):
    for number, descriptions in enumerate((["1950", "2010"], ["red_20240101", "nir_20240102"])):
        tiff(tmp_path / f"{number}_20240131.tif", [1, 2], descriptions)
        firecube.ingest("geotiff", tmp_path / f"{number}_20240131.tif", tmp_path / f"{number}.zarr")
        assert xr.open_zarr(tmp_path / f"{number}.zarr").band_data.dims == ("time", "band", "y", "x")


def netcdf(path, values, **variables):
    """Two steps of `v`, and variables given as their dimensions, values and units."""
    path.parent.mkdir(exist_ok=True)
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
        for dim, size in {"TSTEP": None, "VAR": 1, "DATE-TIME": 2, "y": 2, "x": 3}.items():
            file.createDimension(dim, size)
        file.createVariable("v", "f4", ("TSTEP", "y", "x"))[:] = np.ones((2, 2, 3)) * np.reshape(values, (2, 1, 1))
        for name, (dims, numbers, units) in variables.items():
            variable = file.createVariable(name, "i4", dims)
            variable[:], variable.units = numbers, units


@pytest.mark.parametrize("form", ["packed", "fields"])
def test_the_advice_on_variables_gives_the_right_times(firecube, tmp_path, form):
    for day in (1, 2):
        packed = {"TFLAG": (("TSTEP", "VAR", "DATE-TIME"), [[[2024000 + day, 0]], [[2024000 + day, 120000]]], "<YYYYDDD,HHMMSS>")}
        numbers = {"year": [2024, 2024], "month": [1, 1], "day": [day, day], "hour": [0, 12]}
        fields = {name: (("TSTEP",), own, "1") for name, own in numbers.items()}
        netcdf(tmp_path / "in" / f"CCTM_2024010{day}.nc", [day, day + 0.5], **(packed if form == "packed" else fields))
    follow_advice(firecube, "netcdf", tmp_path / "in", tmp_path / "cube.zarr")
    wanted = {"2024-01-01T00:00": 1, "2024-01-01T12:00": 1.5, "2024-01-02T00:00": 2, "2024-01-02T12:00": 2.5}
    assert series(tmp_path / "cube.zarr", "v") == wanted

    source = "variable:TFLAG" if form == "packed" else "variable:year+month+day+hour=%H"
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "chosen.zarr", time_from=source, variables="v")
    assert series(tmp_path / "chosen.zarr", "v") == wanted
