"""Ingest from and to a real S3 service, and read the result with other clients."""

import gzip
import os
import shutil
import subprocess
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import tensorstore as ts
import xarray as xr
from conftest import ROOT, need
from emulators import proxy
from seaweed import BUCKET, SECRET_KEY, s3  # noqa: F401

# ruff: noqa: F811

MODES = pytest.mark.parametrize("mode", ["direct", "staged"])


def day(folder, number, seed=0):
    values = np.random.default_rng([number, seed]).normal(size=(1, 300, 400)).astype("f4")
    coords = {"time": [np.datetime64(f"2024-01-0{number}", "ns")], "y": np.arange(300.0), "x": np.arange(400.0)}
    dataset = xr.Dataset({"t": (("time", "y", "x"), values)}, coords)
    dataset.to_netcdf(folder / f"day {number}+.nc", encoding={"t": {"zlib": True}})
    return dataset


def station(folder, number, rows=3):
    frame = pd.DataFrame({"station": f"00{number}", "value": np.arange(rows) + number / 2})
    frame.to_csv(folder / f"{number}.csv", index=False)
    return frame


def assert_rows(s3, uri, frames):
    table = pq.read_table(uri.removeprefix("s3://"), filesystem=s3.files).to_pandas()
    assert sorted(table.itertuples(index=False, name=None)) == sorted(pd.concat(frames).itertuples(index=False, name=None))


@MODES
def test_a_cube_grows_from_and_to_s3(firecube, s3, tmp_path, monkeypatch, mode):
    inputs, target, workspace = s3.new_uri("in"), s3.new_uri("cube.zarr"), tmp_path / "workspace"
    days = {}

    def ingest(numbers, *flags, seed=0, expect=0):
        for number in numbers:
            days[number] = day(tmp_path, number, seed)
            s3.upload(tmp_path / f"day {number}+.nc", f"{inputs}/day {number}+.nc")
        firecube.ingest("netcdf", inputs, target, "-w", mode, *flags, env=s3.env, expect=expect, workspace=str(workspace))

    ingest([2, 3])
    ingest([], expect=1)
    ingest([], "--resume")
    ingest([4], "--resume")
    ingest([1], "--resume", expect=1)  # a late file is held
    ingest([], "--resume", "--option=on_late=insert")
    ingest([3], "--force-reingest", seed=1)

    expected = xr.concat([days[number] for number in sorted(days)], "time")
    xr.testing.assert_equal(xr.open_zarr(s3.download(target, tmp_path / "copy")), expected)
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    path = target.removeprefix(f"s3://{BUCKET}/") + "/t/"
    store = {"driver": "s3", "bucket": BUCKET, "path": path, "endpoint": s3.endpoint, "aws_region": "us-east-1"}
    array = ts.open({"driver": "zarr3", "kvstore": store}).result()
    np.testing.assert_array_equal(array.read().result(), expected.t)
    assert not list(workspace.glob("*"))
    assert not [file for file in (tmp_path / "copy").rglob("*") if file.is_file() and SECRET_KEY.encode() in file.read_bytes()]


def test_a_request_to_hide_steps_that_lands_after_the_run_hides_nothing(firecube, s3, tmp_path):
    target, delayed = s3.new_uri("cube.zarr"), {}
    days = [day(tmp_path, number) for number in (1, 2, 3)]
    firecube.ingest("netcdf", tmp_path, target, env=s3.env)

    def meddle(method, path, body, forward):
        key = path.partition("?")[0]
        is_first_attempt = method == "PUT" and key.endswith("/zarr.json") and delayed.setdefault(key, forward) is forward
        return (503, [], b"") if is_first_attempt else forward()

    days[1] = day(tmp_path, 2, seed=1)
    with proxy(s3.port, meddle) as port:
        env = {**s3.env, "FIRECUBE_ENDPOINT_URL": f"http://127.0.0.1:{port}"}
        firecube.ingest("netcdf", tmp_path / "day 2+.nc", target, "--force-reingest", env=env)
    assert 412 in [forward()[0] for forward in delayed.values()]
    xr.testing.assert_equal(xr.open_zarr(s3.download(target, tmp_path / "copy")), xr.concat(days, "time"))


@MODES
def test_a_table_grows_on_s3_and_its_inputs_can_move_there(firecube, s3, tmp_path, mode):
    inputs, target = s3.new_uri("in"), s3.new_uri("obs.parquet")
    frames = [station(tmp_path, 1), station(tmp_path, 2)]
    firecube.ingest("csv", tmp_path, target, "-w", mode, env=s3.env)

    frames.append(station(tmp_path, 3))
    s3.upload(tmp_path, inputs)
    firecube.ingest("csv", inputs, target, "-w", mode, "--resume", env=s3.env)
    assert_rows(s3, target, frames)

    frames[2] = station(tmp_path, 3, rows=1)
    s3.upload(tmp_path / "3.csv", f"{inputs}/3.csv")
    firecube.ingest("csv", f"{inputs}/3.csv", target, "-w", mode, "--force-reingest", env=s3.env)
    assert_rows(s3, target, frames)


def test_archives_in_a_bucket_are_looked_into(firecube, s3, tmp_path):
    frames = [station(tmp_path, number) for number in range(3)]
    packed, inputs, target = tmp_path / "packed", s3.new_uri("in"), s3.new_uri("obs.parquet")
    packed.mkdir()
    (packed / "0.csv.gz").write_bytes(gzip.compress((tmp_path / "0.csv").read_bytes()))
    with zipfile.ZipFile(packed / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "1.csv", "deep/1.csv")
    with tarfile.open(packed / "b.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "2.csv", "2.csv")
    s3.upload(packed, inputs)
    for _ in range(2):
        firecube.ingest("csv", inputs, target, "--resume", env=s3.env)
        assert_rows(s3, target, frames)


@pytest.mark.parametrize(
    ("bucket", "env", "advice"),
    [("absent", {}, "bucket does not exist"), (BUCKET, {"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, "credentials")],
)
def test_a_wrong_bucket_or_key_is_explained(firecube, s3, tmp_path, bucket, env, advice):
    station(tmp_path, 1)
    done = firecube.ingest("csv", tmp_path, f"s3://{bucket}/obs.parquet", env={**s3.env, **env}, expect=1)
    assert advice in done.stderr and "wrong-secret" not in done.stderr


def test_the_driver_conforms_on_a_real_service(s3):
    need(shutil.which("go"), "Go")
    env = {**os.environ, **s3.env, "FIRECUBE_TEST_S3_ENDPOINT": s3.endpoint}
    argv = ["go", "test", "-v", "-count=1", "-run=TestConformanceOfARealService", "./storage/s3"]
    done = subprocess.run(argv, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0 and "--- PASS: TestConformanceOfARealService " in done.stdout, done.stdout + done.stderr
