"""Labels from paths and attributes: path_pattern, dims_from and fill_values."""

import gzip
import itertools
import json
import random
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

CMIP = "{experiment}/{member}/Amon/**/*.nc"
BY_ATTRIBUTE = {"experiment": "attribute:experiment_id", "member": "attribute:variant_label"}
LANDSAT = "*_{time:%Y%m%d}_????????_02_T1_{variable}.TIF"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    else:
        content.to_netcdf(path)
    return path


def grid(seed, name="tas", start="2000-01-01", steps=2, dtype="float32", **attrs):
    values = np.random.default_rng(seed).uniform(2, 300, (steps, 3, 4)).astype(dtype)
    coords = {"time": pd.date_range(start, periods=steps, freq="MS"), "lat": [0.0, 1, 2], "lon": [0.0, 1, 2, 3]}
    return xr.Dataset({name: (("time", "lat", "lon"), values)}, coords, attrs)


@pytest.fixture(scope="module")
def cmip(tmp_path_factory):
    """Two experiments, two members, two variables and two periods, laid out as CMIP6 is."""
    root = tmp_path_factory.mktemp("archive") / "CMIP6"
    parts = itertools.product(["hist", "ssp585"], ["r1i1p1f1", "r10i1p1f1"], ["tas", "pr"], [2000, 2001])
    for seed, (experiment, member, name, year) in enumerate(parts):
        attrs = {"experiment_id": experiment, "variant_label": member, "tracking_id": f"hdl:{seed}"}
        folder = root / experiment / member / "Amon" / name / "gn" / f"v2019070{1 + len(member) % 2}"
        file = f"{name}_Amon_M-1_{experiment}_{member}_gn_{year}01-{year}02.nc"
        write(folder / file, grid(seed, name, f"{year}-01-01", **attrs))
    return root


def assert_equals_archive(target, root):
    cube = xr.open_zarr(target)
    assert dict(cube.tas.sizes) == {"time": 4, "experiment": 2, "member": 2, "lat": 3, "lon": 4}
    for path in root.rglob("*.nc"):
        with xr.open_dataset(path) as source:
            (name,) = source.data_vars
            stored = cube[name].sel(experiment=source.experiment_id, member=source.variant_label, time=source.time)
            np.testing.assert_array_equal(stored, source[name])


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes the source of a class Plugin an installed product, and returns its name."""

    def install(source):
        site = write(tmp_path / "site/mine.py", source).parent
        write(site / "mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
        write(site / "mine-1.dist-info/entry_points.txt", "[firecube.plugins]\nmine = mine:Plugin\n")
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=":")
        monkeypatch.setenv("FIRECUBE_PYTHON", sys.executable)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        return "mine"

    return install


def advice_in(text):
    """The setting that a refusal prints, as a shell would pass it on."""
    found = re.search(r"to keep both, use (--.*?)(;|$)", text)
    assert found, text
    return shlex.split(found[1])


def inspected_command(firecube, folder, cwd):
    command = json.loads(firecube("inspect", folder, "--format", "json").stdout)["command"]
    firecube(*shlex.split(command)[1:], cwd=cwd)
    return command


def assert_equals_scene(target, scene):
    cube = xr.open_zarr(target, mask_and_scale=False)
    assert list(cube.time.values) == [np.datetime64("2019-12-01")]
    for band in ["QA_PIXEL", "SR_B4", "SR_B5"]:
        with rasterio.open(next(scene.glob(f"*_{band}.TIF"))) as source:
            assert cube[band].dtype == source.dtypes[0]
            np.testing.assert_array_equal(cube[band], source.read())


def test_a_scene_with_a_file_for_each_band(firecube, corpus, tmp_path):
    firecube.ingest("geotiff", corpus / "landsat_scene", tmp_path / "c.zarr", path_pattern=LANDSAT)
    assert_equals_scene(tmp_path / "c.zarr", corpus / "landsat_scene")


def test_inspect_names_the_bands_of_a_scene(firecube, corpus, tmp_path):
    assert "{variable}" in inspected_command(firecube, corpus / "landsat_scene", tmp_path)
    assert_equals_scene(tmp_path / "cube.zarr", corpus / "landsat_scene")


def test_inspect_tells_scenarios_apart_behind_a_larger_historical_run(firecube, tmp_path):
    root = tmp_path / "CMIP6"
    runs = [("historical", member, 2000) for member in "123"] + [("ssp245", "1", 2015), ("ssp585", "1", 2015)]
    for seed, (experiment, member, year) in enumerate(runs):
        data = grid(seed, start=f"{year}-01-01", experiment_id=experiment)
        write(root / experiment / f"r{member}i1p1f1" / f"tas_{year}01-{year}02.nc", data)
    assert "{experiment}/{member}/" in inspected_command(firecube, root, tmp_path)

    write(root / "ssp245/r0i1p1f1/tas_201501-201502.nc", grid(9, start="2015-01-01").isel(lat=[0, 1]))
    report = firecube("inspect", root).stdout
    assert "lat differs from the cube" in report
    assert report.count("tells them apart") == 1
    assert "{member}/*" in report


@pytest.mark.parametrize("options", [{"path_pattern": CMIP}, {"dims_from": BY_ATTRIBUTE}], ids=["path", "attributes"])
def test_an_archive_in_any_order(firecube, cmip, tmp_path, options):
    firecube.ingest("netcdf", cmip, tmp_path / "whole.zarr", **options)
    assert_equals_archive(tmp_path / "whole.zarr", cmip)

    files = sorted(cmip.rglob("*.nc"))
    random.Random(1).shuffle(files)
    for i in range(0, len(files), 2):
        first = options if i == 0 else {}  # later runs are given what the cube remembers
        firecube.ingest("netcdf", files[i : i + 2], tmp_path / "c.zarr", "--resume", on_late="insert", **first)
    assert_equals_archive(tmp_path / "c.zarr", cmip)
    firecube("zarr", "validate", "-p", tmp_path / "c.zarr")


def test_a_moved_folder_is_not_ingested_again(firecube, cmip, tmp_path):
    shutil.copytree(cmip, tmp_path / "here")
    first = firecube.ingest("netcdf", tmp_path / "here", tmp_path / "c.zarr", path_pattern=CMIP)
    assert "committed a batch" in first.stderr
    (tmp_path / "here").rename(tmp_path / "there")
    again = firecube.ingest("netcdf", tmp_path / "there", tmp_path / "c.zarr", "--resume")
    assert "committed a batch" not in again.stderr
    other = "{member}/Amon/**/*.nc"
    refused = firecube.ingest("netcdf", cmip, tmp_path / "c.zarr", "--resume", path_pattern=other, expect=1)
    assert "ingested with --path-pattern " in refused.stderr


def test_equal_files_of_two_members_are_two_items(firecube, tmp_path):
    first = write(tmp_path / "in/1/x.nc", grid(0))
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", path_pattern="{member}/*.nc")
    for member in ["01", "ctl"]:
        shutil.copytree(first.parent, tmp_path / "in" / member)
        firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", "--resume")
    cube = xr.open_zarr(tmp_path / "c.zarr")
    assert list(cube.member.values) == ["1", "01", "ctl"]
    np.testing.assert_array_equal(cube.tas.sel(member="ctl"), grid(0).tas)


def test_a_python_plugin_that_groups_files(firecube, install, tmp_path):
    plugin = install(
        "import xarray as xr\n"
        "from firecube_sdk import Item\n"
        "class Plugin:\n"
        "    extensions = ('.nc',)\n"
        "    def group(self, ctx, items):\n"
        "        return [Item(uri='pair', name='pair', members=items)]\n"
        "    def dataset(self, ctx, item):\n"
        "        assert item.uri == 'pair'\n"
        "        return xr.merge([xr.load_dataset(ctx.materialize(file)) for file in item.members])\n",
    )
    for member, name in itertools.product([3, 20], ["tas", "pr"]):
        write(tmp_path / f"in/m{member:02}/{name}.nc", grid(member + len(name), name))
    firecube.ingest(plugin, tmp_path / "in", tmp_path / "c.zarr", path_pattern="m{member:int}/*.nc")
    cube = xr.open_zarr(tmp_path / "c.zarr")
    for member, name in itertools.product([3, 20], ["tas", "pr"]):
        np.testing.assert_array_equal(cube[name].sel(member=member), grid(member + len(name), name)[name])


def test_a_python_plugin_and_a_transform_that_drops_the_labels(firecube, install, cmip, tmp_path):
    plugin = install(
        "import xarray as xr\nclass Plugin:\n    def dataset(self, ctx, item):\n        return xr.open_dataset(ctx.materialize(item))\n",
    )
    options = {"path_pattern": "{experiment}/*/Amon/**", "dims_from": {"member": "attribute:variant_label"}}
    selecting = {"transform": "select", "select.variables": "tas,pr", "select.allow_missing": True}
    firecube.ingest(plugin, cmip, tmp_path / "c.zarr", **options, **selecting)
    assert_equals_archive(tmp_path / "c.zarr", cmip)


def test_slot_workers(firecube, cmip, tmp_path):
    common = ["netcdf", "-i", cmip, "-t", tmp_path / "c.zarr"]
    firecube("zarr", "preallocate", *common, f"--option=path_pattern={CMIP}", '--option=zarr_chunk_shape={"time":1}')
    for start in [2, 0]:
        firecube("ingest", *common, "--resume", "--slot-start", start, "--slot-end", start + 2)
    assert_equals_archive(tmp_path / "c.zarr", cmip)


def test_a_recipe(firecube, cmip, tmp_path):
    recipe = f"""
inputs:
  cmip:
    format: netcdf
    path: {cmip}
    path_pattern: "{{experiment}}/*/Amon/**/*.nc"
    dims_from: {{member: "attribute:variant_label"}}
outputs:
  cube: {{format: zarr, path: c.zarr}}
  rows: {{format: parquet, path: t.parquet}}
"""
    firecube("run", write(tmp_path / "recipe.yaml", recipe), cwd=tmp_path)
    assert_equals_archive(tmp_path / "c.zarr", cmip)
    assert list(pd.read_parquet(tmp_path / "t.parquet").groupby(["experiment", "member"]).tas.count()) == [48] * 4


def test_a_scalar_coordinate_becomes_a_dimension(firecube, tmp_path):
    for height in [2.0, 10.0]:
        write(tmp_path / f"in/{height}.nc", grid(int(height)).assign_coords(height=((), height, {"units": "m"})))
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", dims_from={"level": "variable:height"})
    cube = xr.open_zarr(tmp_path / "c.zarr")
    assert cube.level.units == "m" and "height" not in cube.variables
    np.testing.assert_array_equal(cube.tas.sel(level=10), grid(10).tas)


def test_the_path_dates_a_file_that_has_another_time(firecube, tmp_path):
    for day in [1, 2]:
        write(tmp_path / f"in/2024/03/0{day}.nc", grid(day, steps=1))
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", path_pattern="{time:%Y/%m/%d}.nc")
    cube = xr.open_zarr(tmp_path / "c.zarr")
    np.testing.assert_array_equal(cube.tas.sel(time="2024-03-02"), grid(2, steps=1).tas[0])
    assert list(cube.time_in_source.values) == [np.datetime64("2000-01-01")] * 2

    write(tmp_path / "in/2024/03/03.nc", grid(3))
    refused = firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", "--resume", expect=1)
    assert "the path gives one time" in refused.stderr


def test_a_declared_fill_value_keeps_the_type_across_a_gap(firecube, install, tmp_path):
    for month in [1, 3]:
        write(tmp_path / f"in/{month}.nc", grid(month, "QA", f"2000-0{month}-01", 1, "uint16"))
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", time_step="1month", fill_values={"QA": 1})
    stored = xr.open_zarr(tmp_path / "c.zarr", mask_and_scale=False).QA
    assert stored.dtype == "uint16" and (stored[1] == 1).all()
    np.testing.assert_array_equal(stored[2], grid(3, "QA", steps=1, dtype="uint16").QA[0])
    assert xr.open_zarr(tmp_path / "c.zarr").QA[1].isnull().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fill_values": {"QA": -1}}, "uint16 cannot hold -1"),
        ({"fill_values": {"QA": 0.5}}, "uint16 cannot hold 0.5"),
        ({"fill_values": {"own": 1}}, "fill value 7 already"),
        ({"fill_values": {"qa": 1}}, "did you mean 'QA'"),
        ({"path_pattern": "{variable}.nc"}, "this has 2"),
        ({"path_pattern": "{lat}.nc"}, "dimension lat already"),
        ({"path_pattern": "{a}_{b}.nc"}, "matches in two ways"),
        ({"path_pattern": "{a}.NC"}, "no file for netcdf in the inputs matches"),
        ({"path_pattern": "{time:%Y}.nc", "time_from": "attribute:x"}, "leave --time-from out"),
        ({"dims_from": {"member": "attribute:variant"}}, "there is no attribute variant"),
        ({"dims_from": {"member": "variable:QA"}}, "an item has one label"),
        ({"dims_from": {"member": "variant"}}, "want attribute:NAME"),
    ],
)
def test_refusals(firecube, tmp_path, options, message):
    dataset = grid(0, "QA", dtype="uint16")
    dataset["own"] = dataset.QA.copy().assign_attrs(missing_value=np.uint16(7))
    write(tmp_path / "in/x_y_z.nc", dataset)
    refused = firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", expect=None, **options)
    assert refused.returncode != 0 and message in refused.stderr
    assert not (tmp_path / "c.zarr").exists()


def test_a_declared_cube_takes_only_its_time_from_the_path(firecube, install, tmp_path):
    plugin = install(
        "import numpy as np\n"
        "from firecube_sdk import Array, Schema, Write\n"
        "class Plugin:\n"
        "    def schema(self, ctx):\n"
        "        return Schema([Array('v', ('x',), (2,), 'float32')])\n"
        "    def time(self, ctx, item):\n"
        "        raise ValueError('it has no time')\n"
        "    def writes(self, ctx, item):\n"
        "        yield Write('v', np.loadtxt(ctx.materialize(item)))\n",
    )
    folder = write(tmp_path / "in/a_2024.txt", "1 2").parent
    refused = firecube.ingest(plugin, folder, tmp_path / "c.zarr", path_pattern="{m}_*.txt", expect=2)
    assert "write * in the place of the field m" in refused.stderr
    firecube.ingest(plugin, folder, tmp_path / "c.zarr", path_pattern="*_{time:%Y}.txt")
    assert xr.open_zarr(tmp_path / "c.zarr").v.sel(time="2024-01-01").values.tolist() == [1, 2]


@pytest.mark.parametrize("stations", [["7", "0035"], ["0035", "7"]])
def test_fields_are_columns_and_keep_their_zeros(firecube, tmp_path, stations):
    write(tmp_path / "in/notes.csv", "v\n9\n")
    for station in stations:
        write(tmp_path / f"in/{station}/20240131_12.csv", "v\n1.5\n2.5\n")
        pattern = "{station}/{time:%Y%m%d}_{depth}.csv"
        done = firecube.ingest("csv", tmp_path / "in", tmp_path / "t.parquet", "--resume", path_pattern=pattern)
        assert re.search(r"do not match --path-pattern.*count\W+1\b", done.stderr)
    rows = pd.read_parquet(tmp_path / "t.parquet")
    assert sorted(rows.station) == ["0035", "0035", "7", "7"]
    assert list(rows.depth) == [12] * 4
    assert set(rows.time) == {pd.Timestamp("2024-01-31", tz="UTC")}


def test_archives_are_folders_and_transforms_see_the_columns(firecube, tmp_path):
    (tmp_path / "in/c").mkdir(parents=True)
    (tmp_path / "in/c/x.csv.gz").write_bytes(gzip.compress(b"v\n3\n"))
    with zipfile.ZipFile(tmp_path / "in/all.zip", "w") as archive:
        archive.writestr("a/x.csv", "v\n1\n")
        archive.writestr("b/y.csv", "v\n2\n")
    options = {"path_pattern": "{site}/*.csv", "dims_from": {"kind": "filename:{kind}.csv"}}
    filtering = {"transform": "filter", "filter.where": "site != 'a'"}
    firecube.ingest("csv", tmp_path / "in", tmp_path / "t.parquet", **options, **filtering)
    assert sorted(pd.read_parquet(tmp_path / "t.parquet").values.tolist()) == [[2, "b", "y"], [3, "c", "x"]]


def test_a_python_table(firecube, install, tmp_path):
    plugin = install(
        "import pandas as pd\nclass Plugin:\n    def table(self, ctx, item):\n        return pd.read_csv(ctx.materialize(item))\n",
    )
    for value, station in enumerate(["7", "007", "1.5"]):
        write(tmp_path / f"in/{station}.txt", f"v\n{value}\n")
    firecube.ingest(plugin, tmp_path / "in", tmp_path / "t.parquet", path_pattern="{station}.txt")
    assert sorted(pd.read_parquet(tmp_path / "t.parquet").values.tolist()) == [[0, "7"], [1, "007"], [2, "1.5"]]


def test_a_watch_labels_what_arrives(firecube, tmp_path):
    write(tmp_path / "in/notes.csv", "v\n9\n")
    command = ["ingest", "csv", "-i", "in", "-t", "t.parquet", "--watch", "--watch-interval=100ms"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([firecube.binary, *command, "--option=path_pattern=s{n}.csv"], cwd=tmp_path, **pipes) as watch:
        time.sleep(0.5)
        write(tmp_path / "in/s4.csv", "v\n1\n")
        assert watch.stdout.readline()
        watch.send_signal(signal.SIGINT)
        assert watch.communicate()[1].count("do not match") == 1
    assert pd.read_parquet(tmp_path / "t.parquet").values.tolist() == [[1, 4]]


@pytest.mark.parametrize(
    ("paths", "advised"),
    [
        (["a/x_{}.nc", "b/x_{}.nc", "c/x_{}.nc"], "{label}/*"),
        (["a/deep/x_{}.nc", "b/x_{}.nc", "c/d/e/x_{}.nc"], "in/{label}/**/*"),
        (["x_m1_{}.nc", "x_m2_{}.nc", "x_m10_{}.nc"], "*_{member}_*.nc"),
        (["{}-ctl.nc", "{}-wet.nc", "{}-dry.nc"], "*-{label}.nc"),
        (["{}_x_EC_Earth.nc", "{}_x_MPI.nc", "{}_x_UK_ESM_1.nc"], "*_x_{label}.nc"),
        (["20250101/{}.nc", "20250102/{}.nc", "20250103/{}.nc"], "run=attribute:run"),
    ],
)
def test_the_advice_at_a_collision_works(firecube, tmp_path, paths, advised):
    sources = []
    for (run, path), year in itertools.product(enumerate(paths), [2000, 2001]):
        sources.append(grid(run + year, start=f"{year}-01-01", run=run, history=f"made by {run}"))
        write(tmp_path / "in" / path.format(f"{year}0101"), sources[-1])
    advice = advice_in(firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", expect=1).stderr)
    assert advice[1] == advised
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", *advice)
    stored = xr.open_zarr(tmp_path / "c.zarr").tas
    np.testing.assert_array_equal(np.sort(stored, axis=None), np.sort([s.tas for s in sources], axis=None))


def test_the_advice_for_an_archive(firecube, cmip, tmp_path):
    assert "--path-pattern" in inspected_command(firecube, cmip, tmp_path)
    assert_equals_archive(tmp_path / "cube.zarr", cmip)

    # A pattern that lacks one field gains it.
    refused = firecube.ingest("netcdf", cmip, tmp_path / "c.zarr", path_pattern="{member}/Amon/**", expect=1)
    firecube.ingest("netcdf", cmip, tmp_path / "c.zarr", *advice_in(refused.stderr))
    assert_equals_archive(tmp_path / "c.zarr", cmip)

    firecube.ingest("netcdf", cmip / "hist/r1i1p1f1", tmp_path / "one.zarr")
    refused = firecube.ingest("netcdf", cmip, tmp_path / "one.zarr", "--resume", expect=1)
    assert "new target" in refused.stderr
    firecube.ingest("netcdf", cmip, tmp_path / "new.zarr", *advice_in(refused.stderr))
    assert_equals_archive(tmp_path / "new.zarr", cmip)


def test_grib_files_of_two_models(firecube, corpus, tmp_path):
    sample = sorted((corpus / "series" / "mrms_grib2").iterdir())[0]
    firecube.ingest("grib", sample, tmp_path / "plain.zarr")
    for model in ["a", "b"]:
        (tmp_path / "in" / model).mkdir(parents=True)
        shutil.copy(sample, tmp_path / "in" / model)
        firecube.ingest("grib", tmp_path / "in", tmp_path / "c.zarr", "--resume", path_pattern="{model}/*")
    plain, cube = xr.open_zarr(tmp_path / "plain.zarr"), xr.open_zarr(tmp_path / "c.zarr")
    name = max(plain.data_vars, key=lambda name: plain[name].size)
    assert list(cube.model.values) == ["a", "b"]
    np.testing.assert_array_equal(cube[name].sel(model="b"), plain[name])
