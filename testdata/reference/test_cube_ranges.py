"""A cube never drops a valid range that its values need, and ERA5's two versions become one series."""

import netCDF4
import numpy as np
import pytest
import xarray as xr
import zarr
from made_up import series, write
from test_meaning import advised
from test_values import assert_sweep, sweep  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore")

NAN = np.nan


def packed(code, scale=0.5, top=100, **attrs):
    attrs = {"scale_factor": scale, "valid_range": np.array([0, top], "i2"), "_FillValue": 255} | attrs
    return np.array([100, code], "i2"), attrs


# The files, and their second values as they are and masked.
DROPS = {
    "another packing": ([packed(251), packed(252, scale=2.0)], [125.5, 504], [NAN, NAN]),
    "only stored values are outside": ([packed(251), packed(2, scale=2.0)], [125.5, 4], [NAN, 4]),
    "only new values are outside": ([packed(2), packed(251, top=200)], [1, 125.5], [1, NAN]),
    "another range": ([packed(150), packed(150, top=200)], [75, 75], [NAN, 75]),
    "the range is gone already": ([packed(2), packed(2, top=200), packed(251)], [1, 1, 125.5], [1, 1, NAN]),
}


@pytest.mark.parametrize("choice", ["mask", "ignore"])
@pytest.mark.parametrize("runs", [1, 2])
@pytest.mark.parametrize("name", DROPS)
def test_a_range_with_values_outside_it_is_dropped_only_by_choice(firecube, tmp_path, name, runs, choice):
    files, kept, masked = DROPS[name]
    source, cube = series(tmp_path / "in", *files), tmp_path / "c.zarr"
    if runs == 2:
        firecube.ingest("netcdf", sorted(source.iterdir())[:-1], cube)
    message = firecube.ingest("netcdf", source, cube, "--resume", expect=1).stderr
    assert "--valid-range mask" in message and "--valid-range ignore" in message
    firecube.ingest("netcdf", source, cube, "--resume", valid_range=choice)
    stored = xr.open_zarr(cube).v
    np.testing.assert_array_equal(stored[:, 1], masked if choice == "mask" else kept)
    assert stored[0, 0] == 50 and "valid_range" not in stored.attrs
    firecube("zarr", "validate", "-p", cube)


@pytest.mark.parametrize(
    "flags, first", [(["--valid-range=ignore"], [300, 320]), (["--force-reingest", "--valid-range=mask"], [NAN, NAN])]
)
def test_a_stored_range_that_excludes_every_value_erases_none(firecube, tmp_path, flags, first):
    source = series(tmp_path / "in", ([300.0, 320.0], {"valid_min": 7500.0}), ([301.0, 321.0], {"valid_min": 150.0}))
    cube = tmp_path / "c.zarr"
    firecube.ingest("netcdf", source / "0.nc", cube)
    for choice in ([], ["--valid-range=mask"]):
        refusal = firecube.ingest("netcdf", source, cube, "--resume", *choice, expect=1).stderr
        assert "range is probably wrong" in refusal
        assert "erase them with --force-reingest --valid-range mask" in refusal
        np.testing.assert_array_equal(xr.open_zarr(cube).v, [[300, 320]])
    firecube.ingest("netcdf", source, cube, "--resume", *flags)
    np.testing.assert_array_equal(xr.open_zarr(cube).v, [first, [301, 321]])


def test_a_gap_does_not_drop_a_range_unasked(firecube, tmp_path):
    attrs = {"_Unsigned": "true", "valid_max": np.int8(100)}
    write(tmp_path / "in/0.nc", [0], v=("time x", np.array([[1, -5]], "i1"), attrs))
    write(tmp_path / "in/1.nc", [1], other=("time", [1.0], {}))
    firecube.ingest("netcdf", tmp_path / "in/0.nc", tmp_path / "c.zarr")
    firecube.ingest("netcdf", tmp_path / "in/1.nc", tmp_path / "c.zarr", expect=1)
    firecube.ingest("netcdf", tmp_path / "in/1.nc", tmp_path / "c.zarr", valid_range="mask")
    np.testing.assert_array_equal(xr.open_zarr(tmp_path / "c.zarr").v, [[1, NAN], [NAN, NAN]])


def test_a_range_that_stays_or_excludes_nothing_needs_no_choice(firecube, tmp_path):
    firecube.ingest("netcdf", series(tmp_path / "same", packed(251), packed(252)), tmp_path / "same.zarr")
    assert xr.open_zarr(tmp_path / "same.zarr").v.valid_range == [0, 100]
    firecube.ingest("netcdf", series(tmp_path / "clean", packed(255), packed(1, 2.0)), tmp_path / "clean.zarr")
    bits = [packed(251, 1.0, top, flag_masks=np.int16(1)) for top in (100, 200)]
    firecube.ingest("netcdf", series(tmp_path / "bits", *bits), tmp_path / "bits.zarr")


@pytest.mark.parametrize("widened, choice", [(False, "mask"), (True, "mask"), (True, "ignore")])
def test_a_cube_masks_as_netcdf4_does(firecube, sweep, tmp_path, widened, choice):  # noqa: F811
    path, variables, masked, unbounded = sweep
    sources = [path]
    if widened:
        other = {name: ("time x", np.ones_like(v[1], "i2"), {"scale_factor": 7.0}) for name, v in variables.items()}
        sources.append(write(tmp_path / "1.nc", [1], **other))
    firecube.ingest("netcdf", sources, tmp_path / "c.zarr", valid_range=choice)
    cube = xr.open_zarr(tmp_path / "c.zarr", chunks=None)
    assert_sweep(lambda name: cube[name].values[0], masked if choice == "mask" else unbounded, variables)


def era5(path, days, **variables):
    packing = {"scale_factor": 0.5, "_FillValue": -32767}
    versioned = {name: ("time expver x", np.array(v, "i2")[..., None], packing) for name, v in variables.items()}
    return write(path, days, expver=("expver", np.array([1, 5], "i4"), {}), **versioned)


def test_each_step_takes_the_version_that_has_values(firecube, tmp_path):
    none = netCDF4.default_fillvals["i2"]
    write(tmp_path / "in/a.nc", [0], t=("time x", [[1.0]], {}), rain=("time x", [[1.0]], {}))
    era5(tmp_path / "in/b.nc", [1, 2, 3], t=[[4, 4], [none, 6], [none, 8]], rain=[[4, none], [6, none], [none, 8]])
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr")
    cube = xr.open_zarr(tmp_path / "c.zarr")
    assert cube.t.values.tolist() == cube.rain.values.tolist() == [[1], [2], [3], [4]]
    assert cube.expver.dims == ("time",)
    np.testing.assert_array_equal(cube.expver, [NAN, 1, 5, 5])


def test_versions_that_disagree_are_refused_with_advice_that_works(firecube, tmp_path):
    source = era5(tmp_path / "in.nc", [0], t=[[2, 4]])
    done = firecube.ingest("netcdf", source, tmp_path / "c.zarr", expect=1)
    firecube.ingest("netcdf", source, tmp_path / "c.zarr", *advised(done))
    assert xr.open_zarr(tmp_path / "c.zarr").t.values.tolist() == [[1]]


def test_ingesting_every_file_again_corrects_a_description(firecube, tmp_path):
    for name, flags in ("rian", ()), ("rain", ("--force-reingest",)):
        source = series(tmp_path / "in", *[([1], {"long_name": name})] * 2)
        firecube.ingest("netcdf", source, tmp_path / "c.zarr", *flags)
    assert xr.open_zarr(tmp_path / "c.zarr").v.long_name == "rain"


def test_variables_without_time_state_only_what_all_files_do(firecube, tmp_path):
    for day in range(3):
        attrs = {"comment": f"day {day % 2}", "long_name": "same"}
        time = ("time", [day], attrs | {"units": "days since 2024-01-01"})
        source = write(tmp_path / f"{day}.nc", None, time=time, x=("x", [1], attrs), v=("time x", [[1]], {}))
        firecube.ingest("netcdf", source, tmp_path / "c.zarr")
    cube = xr.open_zarr(tmp_path / "c.zarr")
    assert cube.x.attrs == cube.time.attrs == {"long_name": "same"}


def test_a_scalar_may_have_the_name_of_a_dimension(firecube, tmp_path):
    write(tmp_path / "in.nc", v=("time x", [[1, 2]], {}), x=("", 7, {}))
    firecube.ingest("netcdf", tmp_path / "in.nc", tmp_path / "c.zarr")
    assert xr.open_zarr(tmp_path / "c.zarr").x_in_source == 7


def test_stored_doubles_are_masked_where_they_lie(firecube, tmp_path):
    source = series(tmp_path / "in", ([1.0, 9.0], {"valid_max": 5.0}), ([2.0, 9.0], {"valid_max": 10.0}))
    firecube.ingest("netcdf", source / "0.nc", tmp_path / "c.zarr")
    firecube.ingest("netcdf", source / "1.nc", tmp_path / "c.zarr", valid_range="mask")
    np.testing.assert_array_equal(xr.open_zarr(tmp_path / "c.zarr").v, [[1, NAN], [2, 9]])
    firecube("zarr", "validate", "-p", tmp_path / "c.zarr")


@pytest.mark.parametrize(("first", "refused"), [("mask", False), ("ignore", True)])
def test_a_remembered_mask_erases_no_stored_value(firecube, tmp_path, first, refused):
    source = series(tmp_path / "in", *[([1.0, 9.0], {"valid_max": top}) for top in (5.0, 5.0, 6.0)])
    cube = tmp_path / "c.zarr"
    firecube.ingest("netcdf", source / "0.nc", cube, input_name="one", valid_range=first)
    firecube.ingest("netcdf", source / "1.nc", cube, input_name="two", valid_range="mask")
    done = firecube.ingest("netcdf", source / "2.nc", cube, input_name="two", expect=int(refused))
    if refused:
        assert "--valid-range mask to erase them" in done.stderr
        np.testing.assert_array_equal(xr.open_zarr(cube).v[:, 1], [9, NAN])
        firecube.ingest("netcdf", source / "2.nc", cube, input_name="two", valid_range="mask")
    np.testing.assert_array_equal(xr.open_zarr(cube).v, [[1, NAN]] * 3)


def test_an_edit_stays_when_the_files_disagree(firecube, tmp_path):
    source = series(tmp_path / "in", *[([1], {"comment": f"day {day}"}) for day in range(2)])
    firecube.ingest("netcdf", source / "0.nc", tmp_path / "c.zarr")
    zarr.open_group(tmp_path / "c.zarr", use_consolidated=False)["v"].attrs.update(comment="mine", doi="10.1/x")
    firecube.ingest("netcdf", source / "1.nc", tmp_path / "c.zarr")
    assert xr.open_zarr(tmp_path / "c.zarr").v.attrs == {"comment": "mine", "doi": "10.1/x"}
