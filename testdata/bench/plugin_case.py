"""Plugins in other processes, on the `grid` workload.

`python` is the example that returns xarray.open_dataset(path), beside the xarray peer. `external` is the Go example
`credited` as an executable, beside the netcdf product that it embeds; its goal is to take at most 1.3 times as long.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from case import Case

ROOT = Path(__file__).resolve().parents[2]

CASES = {
    "python": Case("grid", 2, peers=("xarray",), product="xarray"),
    "external": Case("grid", 1 / 1.3, peers=("firecube:netcdf",), product="credited"),
}


def prepare(firecube: str, scratch: Path) -> dict[str, str]:
    executable = scratch / "bin" / "firecube-plugin-credited"
    subprocess.run(["go", "build", "-o", executable, "./examples/executable"], cwd=ROOT, check=True)
    project = shutil.copytree(ROOT / "examples" / "python", scratch / "project")  # pip builds in place
    install = ["pip", "install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation", f"--target={scratch / 'site'}"]
    subprocess.run([sys.executable, "-m", *install, project], check=True)
    return {
        "FIRECUBE_PLUGIN_PATH": os.fspath(executable.parent),
        "FIRECUBE_PYTHON": sys.executable,
        "PYTHONPATH": os.fspath(scratch / "site"),
    }
