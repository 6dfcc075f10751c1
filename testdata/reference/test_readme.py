"""The README's commands, and the links between the pages."""

import os
import re
import subprocess

import pandas as pd
import xarray as xr
from conftest import ROOT


def test_the_commands_run(tmp_path):
    """The clone is only read: outputs go to a scratch folder, and `go test` is CI's own step."""
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.S))
    assert "\ngo test ./...\n" in script
    script = re.sub(r"\b(cube\.zarr|obs\.parquet|cube\.html)", rf"'{tmp_path}/\1'", script.replace("go test ./...", ""))
    env = {**os.environ, "GOBIN": str(tmp_path), "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", script], cwd=ROOT, env=env, check=True)
    assert xr.open_zarr(tmp_path / "cube.zarr").sizes["time"] == 3
    assert "0035" in set(pd.read_parquet(tmp_path / "obs.parquet").station)
    assert "sst" in (tmp_path / "cube.html").read_text()


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
