"""A regular time axis keeps slots for its files, and the advice of each refusal works."""

import os
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import stored_days
import xarray as xr
from stored_days import BASES, CUBE, assert_holds, daily, errors, objects, opened, right, write

pytestmark = pytest.mark.filterwarnings("ignore")

folder = stored_days.folder
ingest = stored_days.ingest
validate = stored_days.validate


def test_a_step_that_is_given_with_nothing_new_is_remembered(ingest, validate):
    daily([0, 1])
    ingest()
    ingest("--resume", time_step="1d")
    daily([3])
    ingest("--resume")
    daily([2])
    ingest("--resume")
    assert_holds(range(4))
    validate()


def test_a_step_that_comes_too_late_for_a_held_file_is_not_blamed_on_the_start(ingest):
    daily([0, 2, 3])
    ingest()
    daily([1])
    refusal = ingest("--resume", time_step="1d", expect=1).stderr
    assert "--on-late insert" in refusal
    assert "--time-start" not in refusal
    ingest("--resume", time_step="1d", on_late="insert")
    assert_holds(range(4))


def test_by_default_an_append_rewrites_no_shard(ingest):
    daily([0])
    ingest(zarr_sharding=True, zarr_chunk_shape={"time": 1})
    before = objects(Path(CUBE, "t2m", "c"))
    daily([1])
    ingest("--resume")
    assert before.items() < objects(Path(CUBE, "t2m", "c")).items()


@pytest.mark.parametrize("misdated", [-19723, 30000])
def test_a_misdated_file_is_refused_by_name(ingest, misdated):
    daily(range(3))
    write("misdated.nc", [misdated])
    assert "misdated.nc" in ingest(time_step="15min", expect=1).stderr
    ingest("--resume", time_step="15min", on_error="skip", expect=None)
    assert opened().sizes["time"] == 2 * 96 + 1


MONTHS = {
    "start": ("standard", "1mo", [0, 31, 60, 91, 121]),
    "middle": ("standard", "1mo", [15.5, 45.5, 75.5, 106, 136.5]),
    "fifteenth": ("standard", "1mo", [14, 45, 74, 105, 135]),
    "end": ("standard", "1mo", [30, 59, 90, 120, 151]),
    "end from February": ("standard", "1mo", [59, 90, 120, 151, 181]),
    "360_day": ("360_day", "1mo", [15, 45, 75, 105, 135]),
    "years": ("standard", "1y", [0, 366, 731, 1096, 1461]),
    "middle of years": ("noleap", "1y", [182.5, 547.5, 912.5, 1277.5, 1642.5]),
}


@pytest.mark.parametrize(("calendar", "step", "days"), MONTHS.values(), ids=MONTHS)
def test_months_and_years_have_slots(ingest, calendar, step, days):
    for number in (0, 2, 4, 1, 3):
        write(f"m{number}.nc", [days[number]], calendar=calendar)
        ingest("--resume", time_step=step)
    sources = xr.concat([xr.load_dataset(path) for path in sorted(Path("in").iterdir())], "time")
    xr.testing.assert_equal(opened().t2m, sources.t2m)


@pytest.mark.parametrize("name", ["middle", "fifteenth", "end", "360_day"])
def test_the_bounds_of_a_monthly_axis_name_whole_months(ingest, name):
    calendar, step, days = MONTHS[name]
    for number in (2, 0, 4):
        write(f"m{number}.nc", [days[number]], calendar=calendar)
        ingest("--resume", time_step=step, time_start="2024-01-01", time_end="2024-05-01")
    np.testing.assert_equal(opened(decode_times=False).t2m.values[::2, 0, 0], np.add(days[::2], BASES["t2m"]))
    assert opened().sizes["time"] == 5


def test_a_bounded_axis_is_extended_as_its_refusals_say(ingest):
    daily([1, 2])
    ingest(time_step="1d", time_start="2024-01-02", time_end="2024-01-03")
    daily([3])
    assert "a later --time-end" in ingest("--resume", expect=1).stderr
    ingest("--resume", time_end="2024-01-04")
    daily([0])
    assert "an earlier --time-start" in ingest("--resume", expect=1).stderr
    ingest("--resume", time_start="2024-01-01", on_late="insert")
    assert_holds(range(4))


def test_a_skipped_file_is_not_late_once_it_is_mended(ingest):
    daily([0, 2])
    with netCDF4.Dataset(write("d01.nc", [1]), "a") as nc:
        nc["y"][:] = [5, 6]
    os.utime("in/d01.nc", (1e9, 1e9))
    ingest(on_error="skip", expect=None)
    reader = opened()
    daily([1])
    ingest("--resume")
    assert errors("t2m", reader) == right(range(3))


def test_an_unreadable_file_is_skipped_with_the_flag_that_its_retry_needs(ingest):
    daily([0, 2])
    Path("in/d01.nc").write_bytes(b"not NetCDF")
    os.utime("in/d01.nc", (1e9, 1e9))
    assert "--on-late insert" in ingest(on_error="skip", expect=None).stderr
    daily([1])
    ingest("--resume", on_late="insert")
    assert_holds(range(3))
