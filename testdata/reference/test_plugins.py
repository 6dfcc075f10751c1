"""Plugins in Go and Python, built and installed outside the checkout with no network, and the commands of their docs."""

import functools
import http.server
import json
import os
import re
import shutil
import sqlite3
import subprocess
import threading
import venv
import zipfile
from pathlib import Path
from time import sleep

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import ROOT, Firecube, without_placement

SAMPLES = ROOT / "testdata" / "samples" / "netcdf"
TEMPLATES = ("zarr", "direct", "parquet", "transform")
GO_EXAMPLES = ("credited", "checksums", "split", "ndjson", "status", "min_size", "orbit", "mark_folder")


def shell(script, cwd, env):
    done = subprocess.run(["bash", "-euc", script], cwd=cwd, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("user")


@pytest.fixture(scope="module")
def env(firecube, home):
    """A user's shell: a virtual environment of its own, the binary on PATH, and no index."""
    venv.create(home / "venv", system_site_packages=True, symlinks=True)
    (home / "venv" / "bin" / "firecube").symlink_to(Path(firecube.binary).resolve())
    go_cache = subprocess.run(["go", "env", "GOCACHE"], capture_output=True, text=True, check=True).stdout.strip()
    return {
        "PATH": f"{home / 'venv' / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "VIRTUAL_ENV": str(home / "venv"),
        "XDG_CACHE_HOME": str(home / "cache"),
        "GOCACHE": go_cache,
        "GOPROXY": "off",
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # to pip, 0 means "do not isolate"
        "FILES": str(SAMPLES),
    }


@pytest.fixture(scope="module")
def installed(firecube, home, env):
    """Every Python project in one pip run, the fixtures as a bare distribution, and the Go examples."""
    for template in TEMPLATES:
        firecube("plugins", "create", f"py-{template}", "--template", template, "--target-dir", home / f"py-{template}")
    shutil.copytree(ROOT / "examples" / "python", home / "py-examples")
    shell("python -m pip install --no-compile ./py-*", home, env)
    site = next((home / "venv").glob("lib/*/site-packages"))
    shutil.copy(Path(__file__).with_name("plugin_fixtures.py"), site)
    (site / "fixtures-1.2.dist-info").mkdir()
    (site / "fixtures-1.2.dist-info" / "METADATA").write_text("Name: fixtures\nVersion: 1.2\n")
    names = ("Moody", "Brittle", "Api", "Varied", "Sly", "Frames", "Nameless", "Doubling", "Absent")
    points = "".join(f"{name.lower()} = plugin_fixtures:{name}\n" for name in names)
    (site / "fixtures-1.2.dist-info" / "entry_points.txt").write_text(f"[firecube.plugins]\n{points}")
    subprocess.run(["go", "build", "-o", home / "examples", "./examples/executable"], cwd=ROOT, check=True)
    for name in GO_EXAMPLES:
        (home / "venv" / "bin" / f"firecube-plugin-{name}").symlink_to(home / "examples")
    return site


@pytest.fixture
def user(firecube, env, installed, tmp_path, monkeypatch):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return firecube


def files(folder, *names):
    Path(folder).mkdir(exist_ok=True)
    for name in names:
        (Path(folder) / name).write_text(name)
    return folder


def processed(done):
    return json.loads(done.stdout)["metrics"]["pipeline"]["files_processed"]


def sources():
    return xr.concat([xr.open_dataset(path) for path in sorted(SAMPLES.glob("sst_*.nc"))], "time")


def check_sample(template, project):
    if template == "parquet":
        rows = pd.read_parquet(project / "out.parquet").sort_values(["time", "station"])
        assert rows["temperature"].tolist() == [281.5, 284.0, 280.25, 283.75]
        return
    cube = xr.open_zarr(project / "out.zarr")
    assert cube["time"].dt.day.values.tolist() == [1, 2]
    if template == "transform":
        np.testing.assert_allclose(cube["sst"], sources()["sst"][:2] - 273.15, atol=1e-4)
    else:
        np.testing.assert_array_equal(cube["temperature"][:, 1], [[280, 280.5, np.nan], [282, 282.5, 283]])


def readme_commands(project):
    return re.search(r"```sh\n(.*?)```", (project / "README.md").read_text(), re.S)[1].splitlines()


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("language", ["go", "python"])
def test_scaffold_builds_passes_its_test_and_ingests_its_sample(user, home, language, template):
    project = home / f"py-{template}"
    if language == "go":
        project = home / f"go_{template}"
        user("plugins", "create", project.name, "--template", template, "--language", "go", "--target-dir", project)
        assert shell("gofmt -l .", project, {}) == ""
    commands = [line for line in readme_commands(project) if "pip install" not in line]
    if template == "direct":
        commands += [f"{commands[-1]} --resume > resumed", f"{commands[-1]} --force-reingest > forced"]
    shell("\n".join(commands), project, {})
    check_sample(template, project)
    if template == "direct":
        counts = [json.loads((project / name).read_text())["metrics"]["count"] for name in ("resumed", "forced")]
        assert counts == [0, 2]


@pytest.mark.parametrize("page", ["plugins.md", "plugin-engine.md", "recipes.md", "settings.md", "transforms.md"])
def test_commands_of_the_docs_run(env, page, tmp_path):
    script, text = "", (ROOT / "docs" / "reference" / page).read_text()
    for name, language, body in re.findall(r"(?:<!-- file: (\S+) -->\n)?```(\w+)\n(.*?)```", text, re.S):
        script += f"cat > {name} <<'END'\n{body}END\n" if name else body if language == "sh" else ""
    shell(script, tmp_path, env)
    cubes = [xr.open_zarr(path) for path in tmp_path.rglob("*.zarr") if path.name != "out.zarr"]
    assert cubes and all(cube.sizes["time"] == 3 for cube in cubes)


def test_sdk_builds_as_a_wheel(env, tmp_path):
    shutil.copytree(ROOT / "ingestor" / "external" / "python", tmp_path / "sdk")
    shell("python -m pip wheel --no-deps ./sdk", tmp_path, env)
    assert {"firecube_sdk/testing.py", "firecube_sdk/py.typed"} <= set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())


def test_what_a_plugin_makes_of_a_dataset_is_what_is_stored(user, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "ingestor" / "external" / "python")
    from plugin_fixtures import variants

    user.ingest("varied", SAMPLES / "sst_*.nc", "out.zarr")
    cube = xr.open_zarr("out.zarr").load()
    want = xr.concat([variants(xr.open_dataset(path)).load() for path in sorted(SAMPLES.glob("sst_*.nc"))], "time")
    want["zoned"] = ("time", want["time"].values)
    for name in want.variables:
        np.testing.assert_array_equal(cube[name].transpose(*want[name].dims), want[name], name)
    packed = {name for name in cube if cube[name].encoding["dtype"] == "int16"}
    assert packed == {"sst", "renamed", "rescaled", "transposed"}


@pytest.mark.parametrize("then", ["keep", "replace", "delete"])
def test_values_read_from_the_file_are_those_of_the_plugin(user, monkeypatch, then):
    monkeypatch.syspath_prepend(ROOT / "ingestor" / "external" / "python")
    from plugin_fixtures import lookalikes

    with netCDF4.Dataset("square.nc", "w") as file:
        for dim, size in {"time": 1, "y": 3, "x": 3}.items():
            file.createDimension(dim, size)
        time = file.createVariable("time", "i4", "time")
        time.units, time[:] = "days since 2024-01-01", 0
        for n, (name, kind) in enumerate({"v": "i2", "inner/v": "i2", "f": "f4", "u": "i1", "b": ">i4"}.items()):
            variable = file.createVariable(name, kind, ("time", "y", "x"), zlib=True, endian="big" if name == "b" else "native")
            variable[:] = np.arange(9).reshape(1, 3, 3) - 10 * n
            variable.setncatts({"i2": {"scale_factor": 0.5}, "i1": {"_Unsigned": "true"}}.get(kind, {}))
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.write("square.nc")
    user.ingest("sly", "in.zip", "out.zarr", then=then)
    cube = xr.open_zarr("out.zarr")
    for name, want in xr.decode_cf(lookalikes("square.nc")).items():
        np.testing.assert_array_equal(cube[name], want, name)


def test_watch_goes_on_past_a_crash_and_exports_what_the_plugin_measures(user):
    def await_metric(name, value):
        for _ in range(600):
            if Path("metrics").exists() and re.search(rf"^firecube_plugin_{name}\S* {value}$", Path("metrics").read_text(), re.M):
                return
            sleep(0.05)
        pytest.fail(f"{name} never became {value}")

    flags = ["-i", files("in", "01_ok"), "-t", "out.zarr", "--watch", "--watch-interval=50ms", "--metrics-file=metrics"]
    with subprocess.Popen([user.binary, "ingest", "moody", *flags], stdout=subprocess.DEVNULL) as watch:
        try:
            await_metric("moods", 1)
            files("in", "02_crash", "03_ok")
            await_metric("day", 3)
            await_metric("moods", r"[3-9]")
        finally:
            watch.terminate()
    user.ingest("moody", "in", "out.zarr", "--resume", "--input-filters=*_ok")
    assert xr.open_zarr("out.zarr")["v"][:, 0].values.tolist() == [1, 3]


def test_remote_item_is_read_through_the_host(user, home):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=home / "py-direct" / "sample")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        user.ingest("py-direct", [f"http://127.0.0.1:{server.server_port}/2024010{day}.txt" for day in (1, 2)], "out.zarr")
        server.shutdown()
    check_sample("direct", Path())


def test_data_array_with_no_name_is_stored_as_data(user):
    user.ingest("nameless", files("in", "a", "bb"), "out.zarr")
    assert xr.open_zarr("out.zarr")["data"].values.tolist() == [1, 2]


def test_plugin_that_only_the_log_names_is_asked_for(user):
    user.ingest("nameless", files("in", "a"), "out.zarr", transform="doubling")
    refused = user.ingest("nameless", files("in", "bb"), "out.zarr", "--resume", expect=1)
    assert "add --transform doubling" in refused.stderr
    assert not re.search("loaded a plugin.*doubling", refused.stderr)
    accepted = user.ingest("nameless", "in", "out.zarr", "--resume", transform="doubling")
    assert re.search("loaded a plugin.*doubling", accepted.stderr)
    assert xr.open_zarr("out.zarr")["data"].values.tolist() == [2, 4]


def test_cftime_keeps_its_calendar(user):
    for day in (59, 60):
        with netCDF4.Dataset(f"{day}.nc", "w") as file:
            file.createDimension("time", 1)
            time = file.createVariable("time", "i4", "time")
            time.units, time.calendar, time[:] = "days since 1850-01-01", "360_day", day
            file.createVariable("v", "f4", "time")[:] = day
    user.ingest("xarray", ".", "out.zarr")
    assert [str(time)[:10] for time in xr.open_zarr("out.zarr")["time"].values] == ["1850-02-30", "1850-03-01"]


def test_tables_of_pandas_polars_and_generators(user):
    user.ingest("frames", files("in", "pandas", "pieces", "polars"), "out.parquet")
    rows = pd.read_parquet("out.parquet").sort_values(["item", "n"])
    assert rows["n"].tolist() == [1, 2] * 3 and rows["kind"].isna().tolist() == [False, True] * 3


@pytest.mark.parametrize(
    "mood, report",
    [
        ("raise", r"KeyError: 'no band for \*\*\*'.*plugin_fixtures.py\", line \d+, in writes"),
        ("crash", r"segmentation fault.*plugin_fixtures.py\", line \d+ in writes"),
        ("hang", r"FIRECUBE_PLUGIN_TIMEOUT.*plugin_fixtures.py\", line \d+ in writes"),
        ("shape", r"the values have shape \(2,\), but the schema says \(3,\)"),
        ("type", r"float64 values do not fit the schema's int16"),
    ],
)
def test_failure_is_reported_and_nothing_stored_is_lost(user, mood, report):
    user.ingest("moody", files("in", "01_ok"), "out.zarr", token="hunter2-secret")
    files("in", f"02_{mood}")
    patience = {"FIRECUBE_PLUGIN_TIMEOUT": "8s"} if mood == "hang" else {}
    log = user.ingest("moody", "in", "out.zarr", "--resume", expect=1, env=patience, token="hunter2-secret").stderr
    assert re.search(f"02_{mood}: .*plugin 'moody'.*{report}", log, re.S), log
    assert "from a C library" in log and "logging ***" in log and "hunter2" not in log
    assert not [path for path in Path("out.zarr").rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
    assert xr.open_zarr("out.zarr")["v"].values.tolist() == [[1, 1, 1]]


def test_run_goes_on_past_a_crash_if_told_to(user):
    user.ingest("moody", files("in", "01_ok", "02_crash", "03_ok"), "out.zarr", "--metrics-file=metrics", expect=1, on_error="skip")
    assert xr.open_zarr("out.zarr")["v"][:, 0].values.tolist() == [1, 3]
    assert "firecube_plugin_moods" in Path("metrics").read_text()


def test_crash_costs_no_other_item_that_the_process_held(user):
    moods = {7: "open", 9: "read"}
    files("in", *(f"{day:02}_{moods.get(day, 'ok')}" for day in range(1, 13)))
    user.ingest("brittle", "in", "out.zarr", expect=1, on_error="skip")
    # The time of day 9 was read before its crash, so an empty step awaits its retry.
    want = [np.nan if day == 9 else day for day in range(1, 13) if day != 7]
    np.testing.assert_array_equal(xr.open_zarr("out.zarr")["v"][:, -1], want)


def test_settings_are_typed_and_typos_refused(user):
    log = user("ingest", "api", "-t", "out", "--option=token=secret-1", "--option=pages=4,5", "--option=level=HIGH").stderr
    assert "['page 5', 'page 6'] after 0:00:01.500000 at high" in log
    Path("recipe.yaml").write_text("inputs:\n  data:\n    format: api\n    tokne: x\noutputs:\n  o: {format: custom, path: out}\n")
    log = user("validate", "recipe.yaml", expect=2).stderr
    assert "recipe.yaml:4: inputs.data: 'tokne' is not a setting of 'api'; did you mean 'token'?" in log


def test_discovery_reports_excludes_and_notices_changes(user, installed):
    def listed(**variables):
        chosen = {"FIRECUBE_PLUGINS_WHITELIST": "api,absent,moody,ndjson,late", **variables}
        return {plugin["name"]: plugin for plugin in json.loads(user("plugins", "list", "-f", "json", env=chosen).stdout)}

    Path("plugin_fixtures.py").write_text("raise SystemExit('imported from the working directory')")
    plugins = listed(FIRECUBE_PLUGINS_BLACKLIST="moody")
    assert [plugins[name]["status"] for name in ("api", "ndjson", "netcdf", "absent", "moody", "xarray")] == [
        *("ok", "ok", "ok", "broken", "excluded", "excluded")
    ]
    assert plugins["api"]["version"] == "1.2" and "FIRECUBE_PLUGINS_BLACKLIST=absent" in plugins["absent"]["reason"]
    assert "api" not in listed(FIRECUBE_PLUGINS_ENABLED="false")
    (installed / "late-1.dist-info").mkdir()
    (installed / "late-1.dist-info" / "METADATA").write_text("Name: late\nVersion: 1\n")
    (installed / "late-1.dist-info" / "entry_points.txt").write_text("[firecube.plugins]\nlate = plugin_fixtures:Api\n")
    assert listed()["late"]["status"] == "ok"


@pytest.fixture(params=["executables", "own binary"])
def with_go_examples(request, user, home, monkeypatch):
    if request.param == "executables":
        return user
    if not (home / "own").exists():
        subprocess.run(["go", "build", "-o", home / "own", "./examples/ownbinary"], cwd=ROOT, check=True)
    monkeypatch.setenv("FIRECUBE_PLUGINS_ENABLED", "false")
    return Firecube(home / "own")


def test_go_example_of_each_kind(with_go_examples):
    Path("tables").mkdir()
    for orbit, text in ((9, "n\n9\n"), (10, "n\n10\n"), (11, "n")):
        Path(f"tables/orbit_{orbit}.csv").write_text(text)
    Path("recipe.yaml").write_text(f"""
inputs:
  grids: {{format: credited, path: {SAMPLES}/sst_*.nc, institution: Us}}
  tables: {{format: csv, path: tables}}
transform: {{type: split, on: grids, params: {{variables: [sst, wind_speed]}}}}
hooks: {{type: min_size, params: {{size: 2}}}}
monitors: {{type: status, params: {{path: status}}}}
outputs:
  sst: {{format: zarr, path: sst.zarr, from: grids}}
  wind_speed: {{format: zarr, path: wind.zarr, from: grids}}
  tables:
    format: ndjson
    path: lines
    incremental: true
    mark_type: orbit
    mark_store: {{type: mark_folder, params: {{folder: marks}}}}
""")
    with_go_examples("run", "recipe.yaml")
    cube, wind = (without_placement(xr.open_zarr(path)) for path in ("sst.zarr", "wind.zarr"))
    xr.testing.assert_equal(cube, sources()[["sst"]])
    assert cube.attrs["institution"] == "Us" and list(wind) == ["wind_speed"]
    assert sorted(json.loads(path.read_text())["n"] for path in Path("lines").iterdir()) == [9, 10]
    assert (int(Path("marks/tables.mark").read_text()), Path("status").read_text()) == (10, "2 stored: ok\n")

    runs = [with_go_examples.ingest("checksums", "tables", "log", *flag, folder="sums") for flag in ([], ["--resume"])]
    assert list(map(processed, runs)) == [3, 0]
    shell("sha256sum --check ../sums/*", "tables", {})


def test_python_example_of_each_kind(user):
    Path("recipe.yaml").write_text(f"""
inputs:
  days: {{format: netcdf, path: {SAMPLES}/sst_*.nc}}
  reference: {{format: netcdf, path: {SAMPLES}/sst_20240101.nc, side: true}}
transform: {{type: anomaly, params: {{variable: sst}}}}
outputs:
  cube: {{format: zarr, path: out.zarr}}
""")
    user("run", "recipe.yaml")
    cube, want = xr.open_zarr("out.zarr"), sources()
    xr.testing.assert_equal(cube[["sst", "wind_speed"]], want)
    np.testing.assert_array_equal(cube["anomaly"], want["sst"] - want["sst"][0].values)
    assert cube["sst"].encoding["dtype"] == "int16"

    Path("20240102.csv").write_text("n\n2\n")
    options = {"writer": "sqlite", "sqlite.path": "rows.db", "monitor": "say", "hook": "pause_file", "pause_file.path": "pause"}
    options |= {"incremental": True, "mark_type": "day_in_name", "mark_store": "sqlite_marks", "sqlite_marks.path": "marks.db"}
    assert "after_batch with 1 items" in user.ingest("csv", ".", "log", **options).stderr
    for day in (1, 3):
        Path(f"2024010{day}.csv").write_text(f"n\n{day}\n")
    Path("pause").touch()
    assert "paused by pause" in user.ingest("csv", ".", "log", expect=1, **options).stderr
    Path("pause").unlink()
    user.ingest("csv", ".", "log", **options)
    assert sqlite3.connect("rows.db").execute("select n from rows order by n").fetchall() == [(2,), (3,)]
