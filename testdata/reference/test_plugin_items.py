"""The example of discover, group and members gives the same in the test helper as in a run."""

import sys
from pathlib import Path

import xarray as xr

ROOT = Path(__file__).parents[2]
LIST = ROOT / "examples/paired/testdata/list.txt"
FOLDERS = [ROOT / "ingestor/external/python", ROOT / "examples/python"]


def test_helper_and_run_agree(firecube, tmp_path, monkeypatch):
    for folder in FOLDERS:
        monkeypatch.syspath_prepend(folder)
    from firecube_examples.paired import Paired
    from firecube_sdk import testing

    [item] = testing.items(Paired(), LIST)
    assert (item.name, item.size, [member.name for member in item.members]) == ("a", 29, ["a.time", "a.values"])
    expected = testing.read_dataset(Paired(), item)
    assert expected.signal.values.tolist() == [[1.5, 2.5]]

    installed = tmp_path / "site/paired-1.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: paired\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[firecube.plugins]\npaired = firecube_examples.paired:Paired\n")
    monkeypatch.setenv("PYTHONPATH", f"{installed.parent}:{FOLDERS[1]}")
    monkeypatch.setenv("FIRECUBE_PYTHON", sys.executable)
    monkeypatch.setenv("FIRECUBE_PLUGINS_ENABLED", "true")
    firecube("ingest", "paired", "-i", LIST, "-t", tmp_path / "cube.zarr", "--time-step", "6h")
    xr.testing.assert_equal(xr.open_zarr(tmp_path / "cube.zarr").signal, expected.signal)
