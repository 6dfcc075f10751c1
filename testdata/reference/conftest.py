"""Fixtures for the checks that drive the built binary and read its output with other readers."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("FIRECUBE_CORPUS", ROOT.parent / "shared" / "corpus"))

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# The workers of pytest-xdist are given a width, to which firecube would wrap its output.
os.environ.pop("COLUMNS", None)


def need(available, what):
    """Skip where something is not installed, except in CI."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def without_placement(cube):
    """Return a cube of longitudes and latitudes without what it gained to tell readers where it lies."""
    gained = ("grid_mapping", "_CRS", "proj:", "spatial:", "zarr_conventions")
    plain = cube.drop_vars("spatial_ref").copy()
    for variable in plain.variables.values():
        variable.attrs = {key: value for key, value in variable.attrs.items() if not key.startswith(gained)}
    return plain


class Firecube:
    def __init__(self, binary):
        self.binary = str(binary)

    def __call__(self, *args, expect=0, env=None, **popen):
        argv = [self.binary, *map(str, args)]
        done = subprocess.run(argv, capture_output=True, text=True, env={**os.environ, **(env or {})}, **popen)
        assert "goroutine " not in done.stderr, done.stderr
        assert expect is None or done.returncode == expect, f"exit {done.returncode}: {done.stderr}"
        return done

    def ingest(self, product, source, target, *flags, expect=0, env=None, **options):
        """Run `ingest`; keyword arguments become options, as JSON unless they are text."""
        inputs = [arg for path in (source if isinstance(source, list) else [source]) for arg in ("-i", path)]
        settings = [f"--option={k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in options.items()]
        return self("ingest", product, *inputs, "-t", target, *flags, *settings, expect=expect, env=env)


@pytest.fixture(scope="session")
def firecube(tmp_path_factory):
    """The binary that FIRECUBE_BINARY names, or else one built now."""
    binary = os.environ.get("FIRECUBE_BINARY")
    if not binary:
        binary = tmp_path_factory.mktemp("bin") / "firecube"
        subprocess.run(["go", "build", "-o", binary, "./cmd/firecube"], cwd=ROOT, check=True)
    return Firecube(binary)


@pytest.fixture(scope="session")
def corpus():
    need(CORPUS.is_dir(), "the corpus of real files (FIRECUBE_CORPUS)")
    return CORPUS
