"""Plugins in other processes, on the `grid` workload.

`python` is the example that returns xarray.open_dataset(path), beside the xarray peer. Two Go executables run beside the
netcdf product that they embed, and should take at most 1.3 times as long: `external` is the example `credited`, whose
values firecube reads for itself, and `opaque` has to hand over every one.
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
    "opaque": Case("grid", 1 / 1.3, peers=("firecube:netcdf",), product="opaque"),
}


def prepare(firecube: str, scratch: Path) -> dict[str, str]:
    for name, package in {"credited": "./examples/executable", "opaque": "./testdata/bench/opaque"}.items():
        subprocess.run(["go", "build", "-o", scratch / "bin" / f"firecube-plugin-{name}", package], cwd=ROOT, check=True)
    project = shutil.copytree(ROOT / "examples" / "python", scratch / "project")  # pip builds in place
    install = ["pip", "install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation", f"--target={scratch / 'site'}"]
    subprocess.run([sys.executable, "-m", *install, project], check=True)
    return {
        "FIRECUBE_PLUGIN_PATH": os.fspath(scratch / "bin"),
        "FIRECUBE_PYTHON": sys.executable,
        "PYTHONPATH": os.fspath(scratch / "site"),
    }
