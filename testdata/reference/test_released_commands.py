"""The commands that the first release documented still work.

testdata/stored/manual1 has every firecube command of that release's README and docs, as it was written there.
Each is run in a folder that has all that those pages refer to.
"""

import os
import re
import shutil
import signal
import subprocess
import time

import pytest
import xarray as xr
from conftest import ROOT

MANUAL = ROOT / "testdata" / "stored" / "manual1"
COMMANDS = (MANUAL / "commands.txt").read_text().splitlines()
SAMPLES = ROOT / "testdata" / "samples"

# What stands in for a service, for another program, or for an id that only the author's log had.
STAND_INS = {
    "s3://bucket/": "bucket/",
    " --image ": ' --volume "data:$PWD" --image ',
    " | sbatch": "",
    " | kubectl apply -f -": "",
    "5f3a9c1e-0002": "$(firecube chunks list -p obs.parquet -f json | grep -Po -m1 '\"batch_id\": \"\\K[^\"]+')",
}
# What a command needs to have been run before it, by a part of its text. The first that fits counts.
CUBE = "firecube ingest netcdf -i files -t {}cube.zarr"
BEFORE = {
    "archive restore": CUBE.format("") + " && firecube archive create -s cube.zarr -a cube.zip",
    "zarr adopt": CUBE.format("") + " && rm -r cube.zarr/.firecube",
    "zarr slots netcdf -i bucket/in": "firecube zarr preallocate netcdf -i bucket/in -t bucket/cube.zarr",
    "zarr slots": "firecube zarr preallocate netcdf -i files -t cube.zarr",
    "--slot-start": "firecube zarr preallocate netcdf -i files -t cube.zarr --option time_step=1d --option time_end=2024-12-31T12:00",
    "ingest zarr -i maps.zarr": CUBE.format("") + " && mv cube.zarr maps.zarr",
    "ingest zarr -i ./monthly": CUBE.format("monthly/"),
    "firecube ingest": "",
    "zarr preallocate": "",
    "bucket/cube.zarr": CUBE.format("bucket/") + " && " + CUBE.format(""),
    "cube.zarr": CUBE.format(""),
    "obs.parquet": "firecube ingest csv -i stations -t obs.parquet",
}
# These need a plugin that is built first. test_plugins.py runs them from today's page on plugins.
OF_PLUGINS = re.compile(r"(ingest|describe) (radar|gauges)")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, corpus):
    folder = tmp_path_factory.mktemp("inputs")
    for name in ("files", "new", "incoming", "bucket/in", "bucket/sst/2024-01"):
        shutil.copytree(SAMPLES / "netcdf", folder / name)
    shutil.copytree(SAMPLES / "grib" / "forecast", folder / "incoming", dirs_exist_ok=True)
    shutil.copytree(SAMPLES / "csv", folder / "stations")
    for name in ("late", "scenes"):
        (folder / name).mkdir()
    shutil.copy(SAMPLES / "geotiff" / "scene_20240131.tif", folder / "scenes")
    (folder / "forecasts").symlink_to(SAMPLES / "grib" / "forecast")
    (folder / "knmi").symlink_to(corpus / "series" / "knmi_radar_hdf5")
    (folder / "testdata").symlink_to(ROOT / "testdata")
    shutil.copy(MANUAL / "recipe.yaml", folder)
    return folder


@pytest.mark.parametrize("command", [command for command in COMMANDS if not OF_PLUGINS.search(command)])
def test_a_released_command_works(firecube, inputs, tmp_path, command):
    for written, stand_in in STAND_INS.items():
        command = command.replace(written, stand_in)
    folder = shutil.copytree(inputs, tmp_path / "work", symlinks=True)
    (tmp_path / "firecube").symlink_to(firecube.binary)
    env = {**os.environ, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "FILES": str(folder / "files")}
    before = next((before for part, before in BEFORE.items() if part in command), "")
    subprocess.run(["bash", "-ec", before], cwd=folder, env=env, check=True, capture_output=True)
    with subprocess.Popen(["bash", "-c", "exec " + command], cwd=folder, env=env, stderr=subprocess.PIPE, text=True) as run:
        if "--watch" in command:
            while run.poll() is None and not list(folder.glob("obs.parquet/*.parquet")):
                time.sleep(0.05)
            run.send_signal(signal.SIGTERM)
        errors = run.communicate()[1]
    if "claims clear" in command:  # No run holds a claim here, which the first release refused too.
        assert "no claim has" in errors
    else:
        assert run.returncode == 0, errors
    if target := re.match(r"firecube ingest .* -t (\S+\.zarr)", command):
        assert xr.open_zarr(folder / target[1]).data_vars
