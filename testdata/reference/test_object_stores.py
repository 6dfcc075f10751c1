"""Ingest to Azure Blob Storage and Google Cloud Storage, also while requests fail, and read the result with xarray and pyarrow."""

import gzip
import itertools
import os
import re
import time
from urllib.parse import unquote

import numpy as np
import pyarrow.parquet as pq
import pytest
import xarray as xr
import yaml
from conftest import ROOT
from emulators import Azure, Google, proxy
from icechunk_library import open_repository, store

# Azure's earlier driver escaped this name.
VARIABLE = "RH%"


@pytest.fixture(scope="module")
def azure():
    with Azure().running() as service:
        yield service


@pytest.fixture(scope="module")
def google():
    with Google().running() as service:
        yield service


@pytest.fixture(params=["azure", "google"])
def service(request):
    return request.getfixturevalue(request.param)


class Days:
    """A folder of daily files, and the cube that they should make."""

    def __init__(self, folder):
        self.folder, self.datasets = folder, {}
        folder.mkdir()

    def write(self, *numbers, seed=0):
        for number in numbers:
            values = np.random.default_rng([number, seed]).normal(size=(1, 3, 4)).astype("f4")
            coords = {"time": [np.datetime64(f"2024-01-0{number}", "ns")], "y": np.arange(3.0), "x": np.arange(4.0)}
            self.datasets[number] = xr.Dataset({VARIABLE: (("time", "y", "x"), values)}, coords)
            self.datasets[number].to_netcdf(self.folder / f"{number}.nc")
        return self.folder / f"{numbers[0]}.nc" if len(numbers) == 1 else self.folder

    def check(self, copy):
        xr.testing.assert_equal(xr.open_zarr(copy), xr.concat(list(self.datasets.values()), "time"))


@pytest.fixture
def days(tmp_path):
    return Days(tmp_path / "days")


def grow_and_rewrite(firecube, service, days, name, port):
    target, env = f"{service.root}/{name}", service.env(port)
    firecube.ingest("netcdf", days.write(1, 2), target, env=env)
    firecube.ingest("netcdf", days.write(3, 4), target, "--resume", env=env)
    firecube.ingest("netcdf", days.write(2, seed=1), target, "--force-reingest", env=env)
    firecube("zarr", "validate", "-p", target, env=env)
    days.check(service.download(name, days.folder.parent / "copy"))


def test_a_cube_grows_and_is_rewritten(firecube, service, days):
    grow_and_rewrite(firecube, service, days, "plain.zarr", service.port)


def test_an_icechunk_cube_takes_a_late_file_and_expires(firecube, service, days):
    target, env = f"{service.root}/cube.icechunk", service.env(service.port)
    firecube.ingest("netcdf", days.write(1, 3), target, "--output-format=icechunk", env=env)
    firecube.ingest("netcdf", days.write(2), target, "--write-mode=staged", validate_zarr=True, env=env)
    firecube("versions", "expire", "-p", target, "--older-than", "0s", "-y", env=env)
    repository = open_repository(service.download("cube.icechunk", days.folder.parent / "copy"))
    want = xr.concat([days.datasets[number] for number in (1, 2, 3)], "time")
    xr.testing.assert_equal(xr.open_zarr(store(repository), consolidated=False), want)


def test_a_cube_grows_and_is_rewritten_while_requests_fail(firecube, service, days):
    numbers = itertools.count(1)

    def meddle(method, path, body, forward):
        number = next(numbers)
        if number % 15 == 0:
            forward()
            return None
        return (503, [], b"") if number % 5 == 0 else forward()

    with proxy(service.port, meddle) as port:
        grow_and_rewrite(firecube, service, days, "failing.zarr", port)
    assert next(numbers) > 30


def test_a_rewrite_keeps_to_one_write_a_second_to_a_name(firecube, google, days):
    written, refused = {}, []

    def meddle(method, path, body, forward):
        if method == "GET":
            return forward()
        uploaded = re.search(rb'"name": ?"([^"]+)"', body)
        name = uploaded[1].decode() if uploaded else unquote(path.partition("?")[0].rpartition("/o/")[2])
        if time.monotonic() < written.get(name, 0) + 1:
            refused.append(name)
            return 429, [], b""
        reply = forward()
        if reply[0] < 300:
            written[name] = time.monotonic()
        return reply

    firecube.ingest("netcdf", days.write(1, 2), f"{google.root}/limited.zarr", env=google.env(google.port))
    with proxy(google.port, meddle) as port:
        firecube.ingest("netcdf", days.write(1, seed=1), f"{google.root}/limited.zarr", "--force-reingest", env=google.env(port))
    days.check(google.download("limited.zarr", days.folder.parent / "copy"))
    assert refused


def test_a_run_that_is_denied_during_its_moves_is_finished_by_resume(firecube, service, days):
    target, direct = f"{service.root}/denied.zarr", service.env(service.port)
    firecube.ingest("netcdf", days.write(1, 2, 3), target, env=direct)

    def meddle(method, path, body, forward):
        return (403, [], b"") if method == "DELETE" and "staging" in path else forward()

    with proxy(service.port, meddle) as port:
        done = firecube.ingest("netcdf", days.write(2, seed=1), target, "--force-reingest", env=service.env(port), expect=1)
    assert "check the credentials" in done.stderr
    firecube.ingest("netcdf", days.folder, target, "--resume", env=direct)
    days.check(service.download("denied.zarr", days.folder.parent / "copy"))


def test_partitions_keep_their_names(firecube, service, tmp_path):
    (tmp_path / "a.csv").write_text("city,value\nNew York,1\nWho?,2\n")
    target, env = f"{service.root}/obs.parquet", service.env(service.port)
    firecube.ingest("csv", tmp_path / "a.csv", target, env=env, parquet_partition_by="city")
    table = pq.read_table(service.download("obs.parquet", tmp_path / "copy"))
    assert sorted(table["by_city"].to_pylist()) == ["New York", "Who?"]


def test_a_cube_with_escaped_keys_is_refused_until_they_are_renamed(firecube, azure, days):
    target, env = f"{azure.root}/escaped.zarr", azure.env(azure.port)
    firecube.ingest("netcdf", days.write(1, 2), target, env=env)
    azure.signed("DELETE", "escaped.zarr/.firecube/tmp/plain-keys")
    for name in azure.names(f"escaped.zarr/{VARIABLE}/"):
        azure.rename(name, name.replace("%", "__0x25__"))

    done = firecube.ingest("netcdf", days.write(3, 4), target, "--resume", env=env, expect=1)
    assert "FIRECUBE_RENAME_ESCAPED_KEYS=true" in done.stderr
    firecube.ingest("netcdf", days.folder, target, "--resume", env={**env, "FIRECUBE_RENAME_ESCAPED_KEYS": "true"})
    days.check(azure.download("escaped.zarr", days.folder.parent / "copy"))


def test_a_file_that_is_sent_compressed_is_read(firecube, tmp_path):
    def serve(method, path, body, forward):
        return 200, [("Content-Encoding", "gzip")], gzip.compress(b"station,value\na,1.5\nb,2.5\n")

    with proxy(None, serve) as port:
        for _ in range(2):
            firecube.ingest("csv", f"http://127.0.0.1:{port}/obs.csv", tmp_path / "obs.parquet", "--resume")
    assert pq.read_table(tmp_path / "obs.parquet")["value"].to_pylist() == [1.5, 2.5]


def test_a_jobs_pods_run_as_the_owner_of_the_cube(firecube, tmp_path):
    run = ["netcdf", "-i", ROOT / "testdata" / "samples" / "netcdf", "-t", tmp_path / "cube.zarr"]
    firecube("zarr", "preallocate", *run)
    done = firecube("zarr", "slots", *run, "--format=kubernetes", "--image=firecube", f"--volume=data:{tmp_path}")
    owner = os.stat(tmp_path / "cube.zarr")
    pod = yaml.safe_load(done.stdout)["spec"]["template"]["spec"]
    assert pod["securityContext"] == {"runAsUser": owner.st_uid, "runAsGroup": owner.st_gid}
