"""Archives open in place, also when made beside a run, and restored products go on."""

import json
import subprocess
import zipfile

import pyarrow.parquet as pq
import pytest
import scenes
import xarray as xr
import zarr
from seaweed import s3  # noqa: F401


def open_zip(path):
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None and len(set(archive.namelist())) == len(archive.namelist())
    with zarr.storage.ZipStore(path, mode="r") as store:
        return xr.open_zarr(store, chunks=None).load()


@pytest.mark.parametrize("options", [{}, {"zarr_format": 2}])
def test_zarr_python_opens_an_archive_in_place(firecube, tmp_path, options):
    firecube.ingest("netcdf", scenes.weather(tmp_path / "in", [1, 2]), tmp_path / "cube.zarr", **options)
    firecube("archive", "create", "-s", tmp_path / "cube.zarr", "-a", tmp_path / "cube.zip")
    xr.testing.assert_identical(open_zip(tmp_path / "cube.zip"), xr.open_zarr(tmp_path / "cube.zarr"))


def test_archives_made_while_runs_rewrite_the_cube(firecube, tmp_path):
    files, cube = scenes.weather(tmp_path / "in", list(range(1, 13))), tmp_path / "cube.zarr"
    firecube.ingest("netcdf", files / "12.nc", cube)
    # Each file is earlier than all before it, so every run moves every step. One that the archive holds off tries again.
    ingest = '"$0" ingest netcdf -i "$f" -t "$2" --resume --option on_late=insert'
    loop = f'for f in $(ls -r "$1"/*); do for _ in $(seq 100); do {ingest} && break; done; done'
    archives = []
    with subprocess.Popen(["bash", "-c", loop, firecube.binary, files, cube], stdout=subprocess.DEVNULL) as runs:
        while runs.poll() is None and len(archives) < 5:
            archives.append(tmp_path / f"{len(archives)}.zip")
            firecube("archive", "create", "-s", cube, "-a", archives[-1])
    whole = xr.open_zarr(cube)
    assert whole.sizes["time"] == 12
    for archive in archives:
        part = open_zip(archive)
        xr.testing.assert_identical(part, whole.tail(time=part.sizes["time"]))
        firecube("archive", "restore", "-a", archive, "-t", archive.with_suffix(".zarr"))
        firecube("zarr", "validate", "-p", archive.with_suffix(".zarr"))


def test_table_through_s3(firecube, s3, tmp_path):  # noqa: F811
    files, table, archive, copy = tmp_path / "in", s3.new_uri("a.parquet"), s3.new_uri("a.zip"), s3.new_uri("b.parquet")
    firecube.ingest("csv", scenes.buoys(files, [1, 2]), table, env=s3.env)
    firecube("archive", "create", "-s", table, "-a", archive, env=s3.env)
    firecube("archive", "restore", "-a", archive, "-t", copy, env=s3.env)
    assert "not empty" in firecube("archive", "restore", "-a", archive, "-t", copy, env=s3.env, expect=1).stderr
    firecube.ingest("csv", scenes.buoys(files, [3]), copy, "--resume", env=s3.env)
    assert sorted(pq.read_table(s3.download(copy, tmp_path / "copy"))["height"].to_pylist()) == [1.5, 1.5, 2.5, 2.5, 3.5, 3.5]
    assert json.loads(firecube("inspect", copy, "-f", "json", env=s3.env).stdout)["sampled_rows"] == 6
