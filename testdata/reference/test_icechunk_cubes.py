"""The real Icechunk library reads and edits the cubes that firecube writes. FIRECUBE_KILLS scales the kills."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import intake
import made_up
import numpy as np
import pytest
import xarray as xr
import zarr
from icechunk_library import Repository, SessionStore, Storage, open_repository, store
from seaweed import ACCESS_KEY, SECRET_KEY, s3  # noqa: F401

ICECHUNK = "--output-format=icechunk"
DAILY = '--option=zarr_chunk_shape={"time":1}'


def field(day, seed=0):
    """Noise, so that its chunk is too large to lie in a manifest."""
    return np.random.default_rng([day, seed]).integers(0, 30000, (1, 20, 30), dtype="i2")


def day_file(folder, day, seed=0, scale=1.0, gain=1.0):
    attrs = {"scale_factor": scale, "_FillValue": np.int16(-1), "units": "K"}
    variables = {"v": ("time y x", field(day, seed), attrs), "gain": ("", np.float64(gain), {})}
    return made_up.write(folder / f"{day:03}.nc", [day], y=("y", np.arange(20.0), {}), **variables)


def read(repository, **version):
    return xr.open_zarr(store(repository, **version), consolidated=False, chunks=None).load()


def days_of(cube):
    return ((cube.time.values - np.datetime64("2024-01-01")) // np.timedelta64(1, "D")).tolist()


def commit(repository, edit):
    """Edit main with the library, and rebase if another writer got in first."""
    session = repository.writableSession("main")
    edit(SessionStore(session))
    while True:
        try:
            return session.commit("by the library")
        except RuntimeError as error:
            assert "parent" in str(error) or "onflict" in str(error), error
            session.rebase()


def versions(firecube, cube):
    return [v["id"] for v in json.loads(firecube("versions", "list", "-p", cube, "-f", "json").stdout)["versions"]]


@pytest.mark.parametrize("layout", [{"zarr_chunk_shape": {"time": 1, "y": 10}}, {"zarr_shard_shape": {"time": 4}}])
def test_every_version_equals_the_plain_cube_of_the_same_history(firecube, tmp_path, layout):
    plain, cube, inputs, expected = tmp_path / "plain.zarr", tmp_path / "cube.icechunk", tmp_path / "in", {}
    layout = {"zarr_chunk_shape": {"time": 2}, **layout}

    def remember():
        expected[open_repository(cube).lookupBranch("main")] = xr.open_zarr(plain, chunks=None).load()

    def ingest(files, *flags):
        firecube.ingest("netcdf", files, plain, *flags, on_late="insert", **layout)
        firecube.ingest("netcdf", files, cube, *flags, *([] if expected else [ICECHUNK]), **layout)
        remember()

    ingest([day_file(inputs, day) for day in (0, 2, 3)])
    ingest([day_file(inputs, 5)])
    ingest([day_file(inputs, 1)])
    ingest([day_file(inputs, 2, seed=1)], "--force-reingest")
    ingest([day_file(inputs, 6, scale=0.5, gain=2.0)])
    for product in (plain, cube):
        firecube("chunks", "delete-span", "-p", product, "--time-range", "2024-01-04:2024-01-04", "-y")
    remember()

    def check(ids):
        repository = open_repository(cube)
        for snapshot in ids:
            got, want = read(repository, snapshotId=snapshot), expected[snapshot]
            xr.testing.assert_identical(got.assign_attrs(history=""), want.assign_attrs(history=""))

    ids = list(expected)
    assert versions(firecube, cube) == ids
    check(ids)

    firecube("versions", "tag", "-p", cube, "paper", "--version", ids[1])
    firecube("versions", "rollback", "-p", cube, "--to", ids[2], "-y")
    restored = open_repository(cube).lookupBranch("main")
    expected[restored] = expected[ids[2]]
    open_repository(cube).createBranch("trial", ids[3])
    expiry = firecube("versions", "expire", "-p", cube, "--older-than", "0s", "-y", "-f", "json")
    assert json.loads(expiry.stdout)["versions"] == [ids[0], ids[2], *ids[4:]]
    assert versions(firecube, cube) == [open_repository(cube).lookupTag("paper"), ids[3], restored]
    check([ids[1], ids[3], restored])
    firecube.ingest("netcdf", inputs / "006.nc", cube, "--resume")
    assert days_of(read(open_repository(cube))) == [0, 1, 2, 3, 5, 6]
    firecube("zarr", "validate", "-p", cube)


def test_what_the_library_adds_between_runs_stays_and_other_values_are_refused(firecube, tmp_path):
    cube = tmp_path / "cube.icechunk"
    firecube.ingest("netcdf", [day_file(tmp_path, day) for day in (0, 2)], cube, ICECHUNK, DAILY)
    repository = open_repository(cube)
    first = repository.lookupBranch("main")
    repository.createTag("paper", first)
    repository.createBranch("trial", first)
    means = read(repository).v.mean(["y", "x"]).rename("means").to_dataset().assign_attrs(read(repository).attrs, doi="10.1/2")
    commit(repository, lambda target: means.to_zarr(target, mode="a", consolidated=False))
    commit(repository, lambda target: zarr.open_array(target, path="v").attrs.update(long_name="warmth"))

    firecube.ingest("netcdf", [day_file(tmp_path, day) for day in (1, 3)], cube)
    grown = read(repository)
    assert (grown.doi, grown.v.long_name, days_of(grown)) == ("10.1/2", "warmth", [0, 1, 2, 3])
    np.testing.assert_array_equal(grown.means, [field(0).mean(), np.nan, field(2).mean(), np.nan])
    assert (repository.lookupTag("paper"), repository.lookupBranch("trial")) == (first, first)

    theirs = commit(repository, lambda target: zarr.open_array(target, path="v").set_basic_selection(1, 7))
    refusal = firecube.ingest("netcdf", day_file(tmp_path, 4), cube, expect=1).stderr
    assert "v/c/1/0/0" in refusal and "zarr adopt" in refusal
    assert repository.lookupBranch("main") == theirs
    firecube("zarr", "adopt", "-p", cube)
    firecube.ingest("netcdf", tmp_path / "004.nc", cube)
    np.testing.assert_array_equal(read(repository).v[[1, 4]], np.concatenate([np.full((1, 20, 30), 7), field(4)]))


def test_a_rollback_does_not_count_the_items_that_had_only_moved(firecube, tmp_path):
    inputs, cube = tmp_path / "in", tmp_path / "cube"
    inputs.mkdir()
    for day in (2, 3, 4):
        day_file(inputs, day)
    firecube.ingest("netcdf", inputs, cube, ICECHUNK, DAILY)
    rollback = ("versions", "rollback", "-p", cube, "--to", versions(firecube, cube)[-1], "--dry-run")
    day_file(inputs, 1)
    firecube.ingest("netcdf", inputs, cube, "--resume")
    assert firecube(*rollback).stdout.endswith("with its 3 items, removing 1 ingested since.\n")
    firecube.ingest("netcdf", day_file(inputs, 3, seed=1), cube, "--force-reingest")
    assert "removing 1 ingested since and restoring 1 changed or deleted since" in firecube(*rollback).stdout


@pytest.mark.parametrize("way_out", ["adopt", "force", "rollback"])
def test_a_reset_of_main_is_refused_and_its_ways_out_work(firecube, tmp_path, way_out):
    cube, inputs = tmp_path / "cube.icechunk", tmp_path / "in"
    for day in range(3):
        day_file(inputs, day)
    firecube.ingest("netcdf", inputs, cube, ICECHUNK, DAILY, pipeline_batch_size=1)
    repository = open_repository(cube)
    first = repository.ancestry({"branch": "main"})[2]["id"]
    repository.resetBranch("main", first)
    refusal = firecube.ingest("netcdf", inputs, cube, "--resume", expect=1).stderr
    assert "zarr adopt" in refusal and "--force-reingest" in refusal and "002.nc" in refusal
    if way_out == "adopt":
        firecube("zarr", "adopt", "-p", cube)
    elif way_out == "rollback":
        assert f"rollback --to {first}" in refusal
        firecube("versions", "rollback", "-p", cube, "--to", first, "-y")
    else:
        firecube.ingest("netcdf", inputs, cube, "--force-reingest", pipeline_batch_size=3)
    firecube.ingest("netcdf", inputs, cube, "--resume", validate_zarr=True)
    np.testing.assert_array_equal(read(repository).v, np.concatenate([field(day) for day in range(3)]))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("combine", ["mean", "first"])
def test_the_private_arrays_of_a_combined_cube_stay_out_of_sight(firecube, tmp_path, combine):
    plain, cube, options = tmp_path / "plain.zarr", tmp_path / "cube.icechunk", {"time_bin": "2d", "combine": combine}
    for days in ([3, 5], [2], [0]):
        files = [day_file(tmp_path, day) for day in days]
        firecube.ingest("netcdf", files, plain, DAILY, on_late="insert", **options)
        firecube.ingest("netcdf", files, cube, DAILY, ICECHUNK, validate_zarr=True, **options)
        commit(open_repository(cube), lambda target, days=days: zarr.open_group(target).attrs.update(days=days))
    tree = xr.open_datatree(store(open_repository(cube)), engine="zarr", consolidated=False)
    assert not tree.children
    xr.testing.assert_equal(tree.to_dataset(), xr.open_zarr(plain))


def test_a_repository_that_the_library_began_is_adopted(firecube, tmp_path):
    cube = tmp_path / "cube.icechunk"
    repository = Repository.create(Storage.newLocalFilesystem(str(cube)))
    begun = xr.concat([xr.load_dataset(day_file(tmp_path, day)) for day in (0, 2)], "time", data_vars="minimal")
    theirs = commit(repository, lambda target: begun.to_zarr(target, consolidated=False))
    assert "zarr adopt" in firecube.ingest("netcdf", day_file(tmp_path, 1), cube, ICECHUNK, expect=1).stderr
    firecube("zarr", "adopt", "-p", cube)
    assert "holds icechunk" in firecube.ingest("netcdf", tmp_path / "001.nc", cube, "--output-format=zarr", expect=1).stderr
    assert json.loads(firecube.ingest("netcdf", tmp_path / "001.nc", cube).stdout)["output_format"] == "icechunk"
    np.testing.assert_array_equal(read(repository).v, np.concatenate([field(day) for day in range(3)]))
    xr.testing.assert_equal(read(repository, snapshotId=theirs), begun)
    firecube("zarr", "validate", "-p", cube)


@pytest.fixture
def python_package(monkeypatch):
    """Gives the library's Node binding the few names of its Python package that opening a cube takes."""

    def open_with(storage):
        repository = Repository.open(storage)
        return SimpleNamespace(readonly_session=lambda branch: SimpleNamespace(store=store(repository, branch=branch)))

    def local(path):
        return Storage.newLocalFilesystem(path)

    def on_s3(*, bucket, prefix, from_env, endpoint_url, allow_http, force_path_style, region="us-east-1"):
        keys = {"type": "Static", "field0": {"accessKeyId": ACCESS_KEY, "secretAccessKey": SECRET_KEY}}
        options = {"region": region, "endpointUrl": endpoint_url, "allowHttp": allow_http, "forcePathStyle": force_path_style}
        return Storage.newS3(bucket, prefix, keys, options)

    package = SimpleNamespace(Repository=SimpleNamespace(open=open_with), local_filesystem_storage=local, s3_storage=on_s3)
    monkeypatch.setitem(sys.modules, "icechunk", package)


def run_printed_lines(ingest):
    names = {}
    exec(json.loads(ingest.stdout)["python"], names)
    return names


def test_the_summary_catalogues_and_an_archive_lead_to_the_cube(firecube, tmp_path, python_package):
    cube = tmp_path / 'a "{cube}".icechunk'
    printed = run_printed_lines(firecube.ingest("netcdf", [day_file(tmp_path, day) for day in (0, 1)], cube, ICECHUNK))
    want = read(open_repository(cube))
    xr.testing.assert_identical(printed["cube"].load(), want)

    firecube("catalog", "intake", "-p", cube, "--collection-id", "cube", "-o", tmp_path / "catalog.yaml")
    xr.testing.assert_identical(intake.open_catalog(str(tmp_path / "catalog.yaml"))["cube"].read().load(), want)
    collection = json.loads(firecube("catalog", "stac", "-p", cube).stdout)
    assert collection["assets"]["data"]["type"] == "application/vnd.zarr+icechunk"
    assert collection["cube:dimensions"]["y"]["extent"] == [0, 19]
    report = json.loads(firecube("inspect", cube, "-f", "json").stdout)
    assert report["format"] == "icechunk" and report["stored_bytes"] > 2000

    firecube("archive", "create", "-s", cube, "-a", tmp_path / "cube.zip")
    firecube("archive", "restore", "-a", tmp_path / "cube.zip", "-t", tmp_path / "copy")
    xr.testing.assert_identical(read(open_repository(tmp_path / "copy")), want)
    firecube.ingest("netcdf", day_file(tmp_path, 2), tmp_path / "copy", validate_zarr=True)


def test_a_reader_keeps_its_snapshot_through_late_files_force_widening_and_kills(firecube, tmp_path):
    rng, cube, readers, kills = random.Random(1), tmp_path / "cube.icechunk", {}, 0
    prompt = [day_file(tmp_path / "in", day) for day in range(0, 12, 2)]
    late = [day_file(tmp_path / "in", day) for day in range(1, 12, 2)]
    wider = [day_file(tmp_path / "in", 12, scale=0.5)]
    began = time.monotonic()
    firecube.ingest("netcdf", prompt, cube, ICECHUNK, DAILY, pipeline_batch_size=2)
    duration = time.monotonic() - began

    def open_reader():
        repository = open_repository(cube)
        shown = read(repository)
        scales = np.where(np.array(days_of(shown)) == 12, 0.5, 1)[:, None, None]
        np.testing.assert_array_equal(shown.v, np.concatenate([field(day) for day in days_of(shown)]) * scales)
        snapshot = repository.lookupBranch("main")
        readers[snapshot] = (xr.open_zarr(store(repository), consolidated=False, chunks=None), shown)

    def start_and_kill(files, flag):
        argv = [firecube.binary, "ingest", "netcdf", *(f"-i={file}" for file in files), "-t", cube, flag]
        process = subprocess.Popen([*argv, "--option=pipeline_batch_size=2"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        time.sleep(rng.uniform(0.2, 1) * duration)
        process.kill()
        errors = process.communicate()[1]
        assert process.returncode in (0, -signal.SIGKILL), errors
        return process.returncode != 0

    open_reader()
    for files in (late, wider):
        while start_and_kill(files, "--resume"):
            kills += 1
            duration *= 1.05  # so that a run ends however slow the machine has become
        open_reader()
    while kills < int(os.environ.get("FIRECUBE_KILLS", 100)):
        if start_and_kill(prompt + late + wider, "--force-reingest"):
            kills += 1
        else:
            duration *= 0.9  # so that a kill lands however fast the machine has become
        if kills % 20 == 0:
            open_reader()
    firecube.ingest("netcdf", tmp_path / "in", cube, "--resume", validate_zarr=True)

    repository = open_repository(cube)
    assert days_of(read(repository)) == list(range(13))
    for snapshot, (lazy, shown) in readers.items():
        xr.testing.assert_identical(lazy.load(), shown)
        xr.testing.assert_identical(read(repository, snapshotId=snapshot), shown)


def test_slot_workers_and_the_library_commit_at_once_on_s3(firecube, s3, tmp_path, python_package):  # noqa: F811
    cube, inputs, workers, each = s3.new_uri("cube.icechunk"), tmp_path / "in", 3, 3
    printed = run_printed_lines(firecube.ingest("netcdf", day_file(tmp_path, 99), s3.new_uri("first"), ICECHUNK, env=s3.env))
    np.testing.assert_array_equal(printed["cube"].v, field(99))
    for day in range(workers * each):
        day_file(inputs, day)
    firecube("zarr", "preallocate", "netcdf", "-i", inputs, "-t", cube, ICECHUNK, DAILY, env=s3.env)
    bucket, prefix = cube.removeprefix("s3://").split("/", 1)
    options = {"endpoint_url": s3.endpoint, "from_env": True, "allow_http": True, "force_path_style": True}
    repository = Repository.open(sys.modules["icechunk"].s3_storage(bucket=bucket, prefix=prefix, **options))

    def start(first):
        argv = [firecube.binary, "ingest", "netcdf", "-i", inputs, "-t", cube, "--option=pipeline_batch_size=1"]
        argv += [f"--slot-start={first}", f"--slot-end={first + each}"]
        return subprocess.Popen(argv, env={**os.environ, **s3.env}, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)

    running, theirs = [start(worker * each) for worker in range(workers)], []
    while len(theirs) < 3 or any(worker.poll() is None for worker in running):
        note = {f"note{len(theirs)}": "kept"}
        theirs.append(commit(repository, lambda target, note=note: zarr.open_group(target).attrs.update(note)))
    for worker in running:
        assert worker.wait() == 0, worker.stderr.read()

    ancestry = repository.ancestry({"branch": "main"})
    assert set(theirs) <= {snapshot["id"] for snapshot in ancestry}
    assert sum(snapshot["message"].startswith("Write 1 step") for snapshot in ancestry) == workers * each
    firecube.ingest("netcdf", day_file(inputs, workers * each), cube, validate_zarr=True, env=s3.env)
    final = read(repository)
    np.testing.assert_array_equal(final.v, np.concatenate([field(day) for day in range(workers * each + 1)]))
    assert all(final.attrs[f"note{number}"] == "kept" for number in range(len(theirs)))
