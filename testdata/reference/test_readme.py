"""The README's commands, and the links between the pages."""

import os
import re
import subprocess

import pandas as pd
import xarray as xr
from conftest import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md"), *ROOT.glob("testdata/*/*.md")]


def test_the_commands_run(firecube, tmp_path):
    """The binary under test stands in for the one that the first line would download."""
    install, *commands = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1].splitlines()
    module = (ROOT / "go.mod").read_text().split()[1]
    assert install.startswith(f"go install {module}/cmd/firecube@latest")
    for name, place in {"firecube": firecube.binary, "docs": ROOT / "docs", "testdata": ROOT / "testdata"}.items():
        (tmp_path / name).symlink_to(place)
    env = {**os.environ, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", "\n".join(commands)], cwd=tmp_path, env=env, check=True)
    assert xr.open_zarr(tmp_path / "cube.zarr").sizes["time"] == 5
    assert "0035" in set(pd.read_parquet(tmp_path / "obs.parquet").station)
    assert "sst" in (tmp_path / "cube.html").read_text()


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            linked = page.parent / path if path else page
            if not linked.exists() or anchor and anchor not in anchors(linked):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert not broken


def test_pages_that_the_code_names_exist():
    sources = [path for ending in ("go", "py", "tmpl") for path in ROOT.rglob(f"*.{ending}")]
    named = {page for path in sources if "testdata" not in path.parts for page in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text())}
    assert named and not [page for page in named if not (ROOT / page).exists()]
