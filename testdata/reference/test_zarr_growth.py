"""`ingest zarr --resume` keeps a copy in step with a source that grows, and reads only what is new."""

import os
import shutil

import numpy as np
import pytest
import xarray as xr
import zarr

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CHUNKS = {"time": 4, "lat": 3, "lon": 2}


def days(numbers, members=(0, 1), offset=0):
    numbers, members = np.array(numbers), np.array(members)
    values = numbers[:, None, None, None] * 1000.0 + members[:, None, None] * 100 + np.arange(24).reshape(4, 6) + offset
    return xr.Dataset(
        {"t": (("time", "member", "lat", "lon"), values)},
        {
            "time": np.datetime64("2024-01-01", "ns") + numbers * np.timedelta64(1, "D"),
            "member": members,
            "lat": ("lat", np.arange(4.0), {"units": "degrees_north"}),
            "lon": ("lon", np.arange(6.0), {"units": "degrees_east"}),
        },
    )


def spoil(store):
    """Make every chunk of t unreadable but keep its size and time, and return a function that mends those left so."""
    saved = {}
    for path in (store / "t").rglob("*"):
        if path.is_file() and path.name[0].isdigit():
            saved[path] = path.read_bytes(), path.stat().st_mtime_ns
    for path, (content, time) in saved.items():
        path.write_bytes(b"\xff" * len(content))
        os.utime(path, ns=(time, time))

    def mend():
        for path, (content, time) in saved.items():
            if path.exists() and path.stat().st_mtime_ns == time:
                path.write_bytes(content)
                os.utime(path, ns=(time, time))

    return mend


class Mirror:
    def __init__(self, firecube, folder):
        self.firecube, self.source, self.copy = firecube, folder / "source.zarr", folder / "copy.zarr"

    def write(self, dataset, steps=1, **how):
        dataset.to_zarr(self.source, encoding={"t": {"chunks": (steps, 1, 4, 6)}}, **how)

    def sync(self, **options):
        return self.firecube.ingest("zarr", self.source, self.copy, "--resume", zarr_chunk_shape=CHUNKS, **options)

    def check(self):
        copy, source = (xr.open_zarr(store).t.reset_coords(drop=True) for store in (self.copy, self.source))
        xr.testing.assert_equal(copy, source)
        self.firecube("zarr", "validate", "-p", self.copy)


@pytest.fixture
def mirror(firecube, tmp_path):
    return Mirror(firecube, tmp_path)


@pytest.mark.parametrize(("version", "options"), [(2, {}), (3, {}), (3, {"grid_bounds": "union"})])
def test_an_append_reads_no_earlier_chunk(mirror, version, options):
    mirror.write(days(range(9)), zarr_format=version)
    mirror.sync(**options)
    for day in (9, 10):
        mend = spoil(mirror.source)
        days([day]).to_zarr(mirror.source, append_dim="time")
        first = (mirror.copy / "t/c/0/0/0/0").stat().st_mtime_ns
        mirror.sync(**options)
        assert (mirror.copy / "t/c/0/0/0/0").stat().st_mtime_ns == first
        mend()
        mirror.check()


def test_an_append_within_a_chunk(mirror):
    mirror.write(days(range(7)), steps=5)
    mirror.sync()
    days([7]).to_zarr(mirror.source, append_dim="time")
    mirror.sync()
    mirror.check()


def test_a_new_member_reads_no_other(mirror):
    mirror.write(days(range(6)))
    mirror.sync()
    mend = spoil(mirror.source)
    days(range(6), members=[2]).to_zarr(mirror.source, append_dim="member")
    assert "--grow-dims member" in mirror.sync(expect=1).stderr
    mirror.sync(grow_dims="member")
    mend()
    mirror.check()


def test_a_firecube_source_fills_its_slots_and_is_corrected(mirror, firecube, tmp_path):
    def ingest(day, offset=0, **options):
        days([day], offset=offset).to_netcdf(file := tmp_path / f"{day}-{offset}.nc")
        firecube.ingest("netcdf", file, mirror.source, time_step="1d", zarr_chunk_shape={"time": 1}, **options)

    for day in (0, 1, 5):
        ingest(day)
    mirror.sync()
    mend = spoil(mirror.source)
    ingest(3)
    mirror.sync()
    ingest(3, offset=0.5, on_overlap="replace")
    assert "other values of t at 2024-01-04" in mirror.sync(expect=1).stderr
    mirror.sync(on_overlap="replace")
    mend()
    mirror.check()


def rewrite_with_an_old_time(source):
    chunk = source / "t/c/2/0/0/0"
    shutil.copy(source / "t/c/3/0/0/0", chunk)
    os.utime(chunk, (1, 1))


def remove_a_chunk(source):
    (source / "t/c/2/0/0/0").unlink()


def swap_chunks(source):
    chunks = source / "t/c"
    for old, new in (("2", "aside"), ("3", "2"), ("aside", "3")):
        (chunks / old).rename(chunks / new)


def change_the_scale(source):
    zarr.open_array(source / "t").attrs["scale_factor"] = 2.0
    zarr.consolidate_metadata(source)


def swap_times(source):
    zarr.open_array(source / "time")[2:4] = [3, 2]


def turn_the_latitudes(source):
    zarr.open_array(source / "lat")[:] = [3, 2, 1, 0]


@pytest.mark.parametrize(
    "change", [rewrite_with_an_old_time, remove_a_chunk, swap_chunks, change_the_scale, swap_times, turn_the_latitudes]
)
def test_no_change_hides_behind_an_append(mirror, change):
    mirror.write(days(range(6)))
    mirror.sync()
    days([6]).to_zarr(mirror.source, append_dim="time")
    change(mirror.source)
    assert "has changed since it was ingested" in mirror.sync(expect=1).stderr
    mirror.sync(on_overlap="replace")
    np.testing.assert_array_equal(xr.open_zarr(mirror.copy).t, xr.open_zarr(mirror.source).t.sortby(["time", "lat"]))


def test_a_change_that_was_not_taken_is_noticed_again(mirror):
    mirror.write(days(range(6)))
    mirror.sync()
    zarr.open_array(mirror.source / "t")[2] = -1
    mirror.sync(on_overlap="keep")
    days([6]).to_zarr(mirror.source, append_dim="time")
    assert "other values of t at 2024-01-03" in mirror.sync(expect=1).stderr


def test_deleted_steps_of_the_copy_come_back(mirror, firecube):
    mirror.write(days(range(6)))
    mirror.sync()
    firecube("chunks", "delete-span", "-p", mirror.copy, "--time-range", "2024-01-02:2024-01-03", "--yes-i-really-mean-it")
    days([6]).to_zarr(mirror.source, append_dim="time")
    mirror.sync()
    mirror.check()


def test_a_source_that_has_moved_goes_on_growing(mirror, tmp_path):
    mirror.write(days(range(6)))
    mirror.sync()
    days([6]).to_zarr(mirror.source, append_dim="time")
    mirror.sync()
    mirror.source = mirror.source.rename(tmp_path / "moved.zarr")
    mirror.sync()
    mend = spoil(mirror.source)
    days([7]).to_zarr(mirror.source, append_dim="time")
    mirror.sync()
    mend()
    mirror.check()


def test_a_sharded_source(mirror):
    days(range(7)).to_zarr(mirror.source, encoding={"t": {"chunks": (1, 1, 4, 6), "shards": (4, 2, 4, 6)}})
    mirror.sync()
    days([7]).to_zarr(mirror.source, append_dim="time")
    mirror.sync()
    mend = spoil(mirror.source)
    days([8]).to_zarr(mirror.source, append_dim="time")
    mirror.sync()
    mend()
    mirror.check()


def test_a_grid_that_grows_eastward(mirror):
    mirror.write(days(range(5)))
    mirror.sync()
    mend = spoil(mirror.source)
    east = days(range(5), offset=0.25)
    east.assign_coords(lon=east.lon.copy(data=east.lon.values + 6)).to_zarr(mirror.source, append_dim="lon")
    assert "--grid-bounds union" in mirror.sync(expect=1).stderr
    mirror.sync(grid_bounds="union")
    mend()
    mirror.check()


def test_a_firecube_source_gains_members_as_they_arrive(mirror, firecube, tmp_path):
    for day, member in [(0, 0), (1, 0), (1, 1), (2, 2), (0, 1)]:
        days([day], members=[member]).to_netcdf(file := tmp_path / f"{day}-{member}.nc")
        firecube.ingest("netcdf", file, mirror.source, grow_dims="member")
        mirror.sync(grow_dims="member")
        mirror.check()


def test_a_source_with_no_time_grows(firecube, tmp_path):
    source, copy = tmp_path / "source.zarr", tmp_path / "copy.zarr"
    days([0]).isel(time=0, drop=True).to_zarr(source)
    firecube.ingest("zarr", source, copy, grow_dims="member")
    days([0], members=[2]).isel(time=0, drop=True).to_zarr(source, append_dim="member")
    firecube.ingest("zarr", source, copy, "--resume")
    np.testing.assert_array_equal(xr.open_zarr(copy).t, xr.open_zarr(source).t)
