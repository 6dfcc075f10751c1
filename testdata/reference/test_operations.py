"""Real processes that are killed, paused, raced and left watching. FIRECUBE_KILLS and FIRECUBE_ARRIVALS scale them up."""

import json
import os
import random
import shutil
import signal
import subprocess
import time

import netCDF4
import numpy as np
import pytest
import xarray as xr

STEPS = 48
INSERT_LATE = "--option=on_late=insert"
SMALL_BATCHES = ("--option=pipeline_batch_size=3", '--option=zarr_chunk_shape={"time":4,"y":16}')


def field(step):
    return (1000 * step + np.arange(32 * 16).reshape(32, 16)).astype("f4")


def write_step(path, step):
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as nc:
        for name, size in (("time", 1), ("y", 32), ("x", 16)):
            nc.createDimension(name, size)
        nc.createVariable("time", "i4", ("time",)).units = "hours since 2024-01-01"
        nc["time"][:] = step
        nc.createVariable("v", "f4", ("time", "y", "x"))[0] = field(step)


def stored_steps(cube):
    """The steps that a reader sees, each checked against its source."""
    ds = xr.open_zarr(cube, chunks=None)
    if "v" not in ds:
        return []
    steps = ((ds.time.values - np.datetime64("2024-01-01")) // np.timedelta64(1, "h")).tolist()
    np.testing.assert_array_equal(ds.v.values, np.reshape([field(step) for step in steps], ds.v.shape))
    return steps


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    root = tmp_path_factory.mktemp("series")
    for step in range(STEPS):
        folder = root / ("late" if step % 5 == 1 else "prompt")
        folder.mkdir(exist_ok=True)
        write_step(folder / f"{step:03}.nc", step)
    return root


def start(firecube, source, cube, *flags):
    argv = [firecube.binary, "ingest", "netcdf", "-i", source, "-t", cube, *flags]
    return subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def after_first_commit(process):
    assert any("committed a batch" in line for line in process.stderr)
    return process


def runs(firecube, cube):
    return json.loads(firecube("chunks", "runs", "list", "-p", cube, "-f", "json").stdout)


def test_kills_at_random_moments_need_no_repair(firecube, series, tmp_path):
    rng, cube, kills = random.Random(1), tmp_path / "cube.zarr", 0
    began = time.monotonic()
    firecube.ingest("netcdf", series, cube, *SMALL_BATCHES)
    duration = time.monotonic() - began
    while kills < int(os.environ.get("FIRECUBE_KILLS", 20)):
        shutil.rmtree(cube)
        for source, flag in ((series / "prompt", "--resume"), (series, "--resume"), (series, "--force-reingest")):
            # Only the second run brings late files. No kill may make one late in the others.
            options = [*SMALL_BATCHES, *([INSERT_LATE] if (source, flag) == (series, "--resume") else [])]
            for attempt in range(3):  # so that recoveries are killed too
                process = start(firecube, source, cube, flag if attempt == 0 else "--resume", *options)
                time.sleep(rng.uniform(0, duration / (attempt + 1)))
                process.kill()
                errors = process.communicate()[1]
                assert process.returncode in (0, -signal.SIGKILL), errors
                kills += process.returncode != 0
                if (cube / "zarr.json").exists():
                    stored_steps(cube)
            firecube.ingest("netcdf", source, cube, "--resume", *options)
        assert stored_steps(cube) == list(range(STEPS))
        firecube("zarr", "validate", "-p", cube)


def test_of_racing_processes_one_writes(firecube, series, tmp_path):
    cube = tmp_path / "cube.zarr"
    racers = [start(firecube, series, cube, "--resume", *SMALL_BATCHES) for _ in range(8)]
    for racer in racers:
        errors = racer.communicate()[1]
        assert racer.returncode == 0 or "is writing the product" in errors, errors
    assert sum(run["commits"] > 0 for run in runs(firecube, cube)) == 1
    assert stored_steps(cube) == list(range(STEPS))


def test_a_paused_writer_changes_nothing_after_a_takeover(firecube, series, tmp_path):
    def contents():
        """All but what the paused run may still remove of its own: a heartbeat, and an entry that never got its name."""
        files = (path for path in cube.rglob("*") if path.is_file() and "heartbeats" not in path.parts)
        return {path: path.read_bytes() for path in files if not path.name.startswith(".firecube-partial-")}

    cube = tmp_path / "cube.zarr"
    paused = after_first_commit(start(firecube, series, cube, "--option=pipeline_batch_size=1"))
    paused.send_signal(signal.SIGSTOP)
    try:
        assert "is writing the product" in firecube.ingest("netcdf", series, cube, "--resume", expect=1).stderr
        firecube("chunks", "claims", "clear", "-p", cube, "--domain", "product", "--force", "-y")
        firecube.ingest("netcdf", series, cube, "--resume")
        before = contents()
    finally:
        paused.send_signal(signal.SIGCONT)
    assert "no longer holds its claim" in paused.communicate()[1]
    assert contents() == before
    assert stored_steps(cube) == list(range(STEPS))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_cleanly(firecube, series, tmp_path, stop):
    cube = tmp_path / "cube.zarr"
    process = after_first_commit(start(firecube, series, cube, "--option=pipeline_batch_size=1"))
    process.send_signal(stop)
    assert "--resume" in process.communicate()[1]
    assert [run["status"] for run in runs(firecube, cube)] == ["failed"]
    assert 0 < len(stored_steps(cube)) < STEPS
    firecube.ingest("netcdf", series, cube, "--resume")
    assert stored_steps(cube) == list(range(STEPS))


def test_a_run_outlives_the_reader_of_its_logs(firecube, series, tmp_path):
    cube = tmp_path / "cube.zarr"
    process = after_first_commit(start(firecube, series, cube, *SMALL_BATCHES))
    process.stderr.close()
    assert process.wait() == 0
    assert stored_steps(cube) == list(range(STEPS))


def resident_megabytes(pid):
    with open(f"/proc/{pid}/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def items_held(firecube, cube):
    return sum(span["items"] for span in json.loads(firecube("chunks", "list", "-p", cube, "-f", "json").stdout))


def test_watching_late_and_half_written_files_gives_the_cube_of_one_run(firecube, tmp_path):
    rng, count = random.Random(2), int(os.environ.get("FIRECUBE_ARRIVALS", 200))
    cube, incoming, log = tmp_path / "cube.zarr", tmp_path / "incoming", tmp_path / "log"
    incoming.mkdir()
    (incoming / "junk.nc").write_text("not NetCDF")
    argv = [firecube.binary, "ingest", "netcdf", "-i", incoming, "-t", cube, "--watch", "--watch-interval=50ms", INSERT_LATE]
    with log.open("w") as errors, subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=errors) as watch:
        try:
            halves, memory = [], []
            for arrival, step in enumerate(sorted(range(count), key=lambda step: step + (60 if rng.random() < 0.05 else 0))):
                write_step(tmp_path / "whole", step)
                data, path = (tmp_path / "whole").read_bytes(), incoming / f"{step:05}.nc"
                cut = len(data) // 2 if rng.random() < 0.1 else len(data)
                path.write_bytes(data[:cut])
                halves.append((path, data[cut:]))
                while len(halves) > (25 if arrival < count - 1 else 0):
                    path, rest = halves.pop(0)
                    with path.open("ab") as file:
                        file.write(rest)
                time.sleep(0.01)
                memory.append(resident_megabytes(watch.pid))
            deadline = time.monotonic() + 60
            while items_held(firecube, cube) != count:
                assert time.monotonic() < deadline and watch.poll() is None, log.read_text()[-2000:]
                time.sleep(0.1)
        finally:
            watch.terminate()
    print("resident MB by fifths:", [round(max(part)) for part in np.array_split(memory, 5)])
    assert watch.returncode == 0
    assert stored_steps(cube) == list(range(count))
    assert sum("junk.nc" in line for line in log.read_text().splitlines()) == 1
    assert max(memory) < 250
