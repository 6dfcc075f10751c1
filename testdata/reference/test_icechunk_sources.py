"""`ingest zarr` reads repositories that the Icechunk library wrote, and follows virtual chunks only where it may."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from icechunk_library import Repository, SessionStore, Storage


def days(start, count):
    values = np.random.default_rng(start).normal(size=(count, 20, 30)).astype("f4")
    times = pd.date_range("2024-01-01", periods=start + count)[start:]
    return xr.Dataset({"sst": (("time", "y", "x"), values)}, {"time": times, "y": np.arange(20.0), "x": np.arange(30.0)})


def write(repository, dataset, **how):
    session = repository.writableSession("main")
    dataset.to_zarr(SessionStore(session), consolidated=False, **how)
    session.commit("by xarray")


@pytest.mark.parametrize("version", [1, 2])
def test_a_copy_keeps_in_step_with_a_repository(firecube, tmp_path, version):
    source, target = tmp_path / "in" / "theirs", tmp_path / "copy.zarr"
    repository = Repository.create(Storage.newLocalFilesystem(str(source)), None, version)
    write(repository, days(0, 3), encoding={"sst": {"chunks": (1, 10, 30), "shards": (2, 20, 30)}})
    firecube.ingest("zarr", source.parent, target)
    write(repository, days(3, 2), append_dim="time")
    firecube.ingest("zarr", source.parent, target, "--resume")
    expected = xr.concat([days(0, 3), days(3, 2)], "time")
    xr.testing.assert_equal(xr.open_zarr(target), expected)

    firecube.ingest("zarr", shutil.make_archive(tmp_path / "packed", "zip", source), tmp_path / "unpacked.zarr")
    xr.testing.assert_equal(xr.open_zarr(tmp_path / "unpacked.zarr"), expected)


@pytest.fixture
def virtual(tmp_path):
    """A repository whose second day lies in another file, and that file."""
    file = tmp_path / "raw data" / "day#2.bin"
    file.parent.mkdir()
    file.write_bytes(b"head" + days(0, 2).sst[1].values.tobytes())
    os.utime(file, (1e9, 1e9))
    repository = Repository.create(Storage.newLocalFilesystem(str(tmp_path / "virtual")))
    write(repository, days(0, 2), encoding={"sst": {"chunks": (1, 20, 30), "compressors": None}})

    def refer(location):
        session = repository.writableSession("main")
        session.store().setVirtualRef("sst/c/1/0/0", location, 4, 2400, None, {"date": 1e12}, False)
        session.commit("refer")

    refer(file.as_uri())
    return tmp_path / "virtual", file, refer


def test_virtual_chunks_are_read_only_below_the_named_folders(firecube, tmp_path, virtual):
    source, file, refer = virtual
    for trusted in ({}, {"virtual_sources": str(tmp_path / "raw")}):
        refusal = firecube.ingest("zarr", source, tmp_path / "refused.zarr", "--resume", expect=1, **trusted).stderr
        assert f"--virtual-sources '{file.parent}/'" in refusal
    firecube.ingest("zarr", source, tmp_path / "copy.zarr", virtual_sources=file.parent.as_uri())
    xr.testing.assert_equal(xr.open_zarr(tmp_path / "copy.zarr"), days(0, 2))

    refer(f"file://{tmp_path}/raw/..%2Fraw data/day%232.bin")
    firecube.ingest("zarr", source, tmp_path / "escaped.zarr", expect=1, virtual_sources=str(tmp_path / "raw"))


@pytest.mark.parametrize(("harm", "message"), [(os.utime, "has changed"), (os.remove, "is gone")])
def test_a_changed_or_lost_source_is_never_read_as_values(firecube, tmp_path, virtual, harm, message):
    source, file, _ = virtual
    harm(file)
    assert message in firecube.ingest("zarr", source, tmp_path / "copy.zarr", expect=1, virtual_sources=str(tmp_path)).stderr
