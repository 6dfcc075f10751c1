"""Forecasts whose files arrive in any order give one cube, with the values that ecCodes reads."""

import random
import re
import shlex
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr
from test_grib import check, code, degrees, message, pattern, statistic

ROOM = {"steps": "0-12/6", "members": "0-2", "levels": "500,850"}
SURFACE = {"typeOfLevel": "surface", "level": 0}


def member(number):
    return {"productDefinitionTemplateNumber": 1, "numberOfForecastsInEnsemble": 3, "number": number}


def height(metres):
    return {"typeOfLevel": "heightAboveGround", "level": metres}


def layer(kind, first, second):
    keys = {}
    for surface, value in (("First", first), ("Second", second)):
        keys |= {f"typeOf{surface}FixedSurface": kind, f"scaleFactorOf{surface}FixedSurface": 1}
        keys[f"scaledValueOf{surface}FixedSurface"] = round(10 * value)
    return keys


def write(folder, files):
    """Write lists of keys as files of fields, no two of which have the same values."""
    folder.mkdir()
    count = 0
    for number, fields in enumerate(files):
        messages = [message(pattern() + count + i, **keys) for i, keys in enumerate(fields)]
        (folder / f"{number:03}.grib2").write_bytes(b"".join(messages))
        count += len(fields)
    return folder


@pytest.fixture(scope="module")
def ensemble(tmp_path_factory):
    """Files of one to four fields, drawn at random from two forecasts, so that each has gaps that others fill."""
    kinds = ({"level": 500}, {"level": 850}, {"level": 850, "shortName": "u"}, height(2), SURFACE)
    fields = [
        {**member(number), "dataTime": hour, "step": step, **kind}
        for hour in (0, 1200)
        for number in range(3)
        for step in (0, 6, 12)
        for kind in kinds
    ]
    rng, files = random.Random(1), []
    fields = rng.sample(fields, 45)
    while fields:
        files.append([fields.pop() for _ in range(min(len(fields), rng.randint(1, 4)))])
    return write(tmp_path_factory.mktemp("ensemble") / "all", files)


def opened(cube):
    with xr.open_datatree(cube, engine="zarr", chunks=None) as tree:
        return {node.path: node.to_dataset().load() for node in tree.subtree}


def assert_same(cube, other):
    got, want = opened(cube), opened(other)
    assert got.keys() == want.keys()
    for path, group in got.items():
        pair = [each.sortby("number") if "number" in each.dims else each for each in (group, want[path])]
        xr.testing.assert_equal(*pair)
        assert {name: v.dtype for name, v in group.items()} == {name: v.dtype for name, v in want[path].items()}


def one_a_run(firecube, files, cube, **options):
    """Each file is deleted after its run, and only the first run has the options."""
    incoming = cube.with_suffix(".in")
    incoming.mkdir()
    late = {"on_late": options.pop("on_late")} if "on_late" in options else {}
    for file in files:
        shutil.copy(file, incoming)
        firecube.ingest("grib", incoming, cube, "--resume", **options, **late)
        (incoming / file.name).unlink()
        options = {}
    firecube("zarr", "validate", "-p", cube)
    return cube


def shuffled(folder, seed):
    files = sorted(folder.iterdir())
    random.Random(seed).shuffle(files)
    return files


@pytest.fixture(scope="module")
def whole(firecube, ensemble):
    cube = ensemble.with_name("whole.zarr")
    firecube.ingest("grib", ensemble, cube)
    return cube


def test_a_whole_archive_needs_no_option(ensemble, whole):
    stored = {variable.name: variable for variable in check(ensemble, whole)}
    single = ("time", "number", "step", "latitude", "longitude")
    stacked = (*single[:3], "isobaricInhPa", *single[3:])
    assert {name: v.dims for name, v in stored.items()} == {"t": stacked, "u": stacked, "t2m": single, "t_surface": single}
    assert sum(variable.count() for variable in stored.values()) == 45 * pattern().size
    assert list(stored["t"].isobaricInhPa) == [850, 500]


TIMES = {"time_start": "2024-01-31T00:00", "time_end": "2024-01-31T12:00", "time_step": "12h"}


@pytest.mark.parametrize("seed", range(3))
def test_one_file_a_run_into_room_made_ahead(firecube, ensemble, whole, tmp_path, seed):
    assert_same(one_a_run(firecube, shuffled(ensemble, seed), tmp_path / "cube.zarr", **ROOM, **TIMES), whole)


@pytest.mark.parametrize("seed", range(2))
def test_one_file_a_run_with_late_labels_inserted(firecube, ensemble, whole, tmp_path, seed):
    assert_same(one_a_run(firecube, shuffled(ensemble, seed), tmp_path / "cube.zarr", on_late="insert"), whole)


def test_a_step_with_no_room_is_held_and_others_are_stored(firecube, tmp_path):
    source, cube = write(tmp_path / "in", [[{"step": step}] for step in (6, 0, 12)]), tmp_path / "cube.zarr"
    firecube.ingest("grib", source / "000.grib2", cube)
    assert "--on-late insert" in firecube.ingest("grib", source, cube, "--resume", expect=1).stderr
    assert xr.open_zarr(cube).t.count() == 2 * pattern().size
    firecube.ingest("grib", source, cube, "--resume", on_late="insert")
    check(source, cube)


def test_a_watch_whose_files_are_deleted(firecube, ensemble, whole, tmp_path):
    incoming, cube, log = tmp_path / "in", tmp_path / "cube.zarr", tmp_path / "log"
    incoming.mkdir()
    options = [f"--option={name}={value}" for name, value in (ROOM | TIMES).items()]
    argv = [firecube.binary, "ingest", "grib", "-i", incoming, "-t", cube, "--watch", "--watch-interval=20ms", *options]
    with log.open("w") as errors, subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=errors) as watch:
        try:
            for count, file in enumerate(shuffled(ensemble, 7), 1):
                shutil.copy2(file, tmp_path / "whole")
                path = (tmp_path / "whole").rename(incoming / file.name)
                deadline = time.monotonic() + 60
                while log.read_text().count("committed a batch") < count:
                    assert watch.poll() is None and time.monotonic() < deadline, log.read_text()
                    time.sleep(0.01)
                path.unlink()
        finally:
            watch.terminate()
    assert_same(cube, whole)


def test_slot_workers(firecube, ensemble, whole, tmp_path):
    cube = tmp_path / "cube.zarr"
    firecube("zarr", "preallocate", "grib", "-i", ensemble, "-t", cube, "--option", 'zarr_chunk_shape={"time":1}')

    def work(slot):
        firecube.ingest("grib", ensemble, cube, "--slot-start", slot, "--slot-end", slot + 1)

    with ThreadPoolExecutor() as workers:
        list(workers.map(work, (1, 0)))
    assert_same(cube, whole)


RAIN = {"centre": "kwbc", **SURFACE, **code(0, 1, 8)}
RATE = {"centre": "kwbc", **SURFACE, **code(0, 1, 7)}
# The fields that each variable is to hold, and its dimension of levels.
NAMED = {
    "t": ([{}, {"level": 500, "bitsPerValue": 31}], "isobaricInhPa"),
    "t2m": ([height(2)], None),
    "u100": ([{**code(0, 2, 2), **height(100)}], None),
    "t_surface": ([SURFACE], None),
    "t_tropopause": ([{"typeOfLevel": "tropopause", "level": 0}], None),
    "t_5m": ([height(5)], None),
    "t_heightAboveGround": ([height(80), height(120)], "heightAboveGround"),
    "t_hybrid": ([{"typeOfLevel": "hybrid", "level": level} for level in (1, 2)], "hybrid"),
    "t_hybridLayer": ([layer(105, 1, 2), layer(105, 2, 3)], "hybridLayer"),
    "t_depthBelowLandLayer_0_0.1": ([layer(106, 0, 0.1)], None),
    "t_depthBelowLandLayer_0_2": ([layer(106, 0, 2)], None),
    "sp": ([{**SURFACE, **code(0, 3, 0)}], None),
    "prate": ([{**RATE, "step": 12}], None),
    "prate_avg": ([RATE | statistic(0, "0-6"), RATE | statistic(0, "6-12")], None),
    "tp": ([RAIN | statistic(1, "0-6"), RAIN | statistic(1, "0-12")], None),
    "tp_6h": ([RAIN | statistic(1, "6-12")], None),
}


def test_a_name_depends_on_its_field_alone(firecube, tmp_path):
    source = write(tmp_path / "in", [[keys] for fields, _ in NAMED.values() for keys in fields])
    firecube.ingest("grib", source, tmp_path / "whole.zarr")
    stored = xr.open_zarr(tmp_path / "whole.zarr", chunks=None)
    assert set(stored.data_vars) == set(NAMED)
    first = int(pattern()[0, 0])
    for name, (fields, dimension) in NAMED.items():
        want = {*range(first, first + len(fields))}
        if name == "tp_6h":  # its first period is the first of tp
            want.add(first - 2)
        corners = stored[name].values[..., 0, 0]
        assert sorted(corners[~np.isnan(corners)]) == sorted(want), name
        assert stored[name].dims[2:-2] == ((dimension,) if dimension else ())
        first += len(fields)
    assert stored.hybridLayer_bounds.values.tolist() == [[1, 2], [2, 3]]
    assert list(stored.prate_avg_period.values[0, 1:]) == [np.timedelta64(6, "h")] * 2

    room = {"steps": "0-12/6", "levels": "500,850,heightAboveGround:80,120,hybrid:1-2,hybridLayer:1-2"}
    files = shuffled(source, 0)
    assert_same(one_a_run(firecube, files, tmp_path / "room.zarr", **room), tmp_path / "whole.zarr")
    assert_same(one_a_run(firecube, files[::-1], tmp_path / "late.zarr", on_late="insert"), tmp_path / "whole.zarr")


def test_groups_by_kind_of_level(firecube, tmp_path):
    source, cube = write(tmp_path / "in", [[{}], [SURFACE], [height(2)]]), tmp_path / "cube.zarr"
    one_a_run(firecube, shuffled(source, 0), cube, groups="level")
    names = {path: list(group.data_vars) for path, group in opened(cube).items()}
    assert names == {"/": [], "/isobaricInhPa": ["t"], "/surface": ["t"], "/heightAboveGround": ["t2m"]}
    check(source, cube)


GUST = {"centre": "kwbc", **code(0, 2, 22)}
EUROPEAN_RAIN = {**SURFACE, **code(0, 1, 52)}
RIVALS = {
    "groups=grid": [[{}], [{"grid": degrees(north=40)}]],
    "suffixes=ensemble": [[{}], [member(1)]],
    "suffixes=level": [[GUST], [GUST | SURFACE]],
    "suffixes=statistic": [[RAIN | statistic(1, "0-12")], [RAIN | {"step": 12}]],
    "periods=6h": [[EUROPEAN_RAIN | statistic(1, "0-6")], [EUROPEAN_RAIN | statistic(1, span) for span in ("0-12", "6-12")]],
}


@pytest.mark.parametrize("option", RIVALS)
def test_fields_that_would_share_a_variable_get_the_advised_option(firecube, tmp_path, option):
    source = write(tmp_path / "in", RIVALS[option])
    files = sorted(source.iterdir())
    firecube.ingest("grib", files[0], tmp_path / "narrow.zarr")
    error = firecube.ingest("grib", source, tmp_path / "narrow.zarr", "--resume", expect=1).stderr
    assert shlex.split(re.findall(r"`(--(?!filter)[^']*?)`", error)[0]) == f"--{option}".split("=")

    firecube.ingest("grib", source, tmp_path / "whole.zarr")
    stored = [v for group in opened(tmp_path / "whole.zarr").values() for v in group.data_vars.values()]
    assert len(stored) == 2
    name, value = option.split("=")
    for order, cube in ((files, "forward.zarr"), (files[::-1], "backward.zarr")):
        assert_same(one_a_run(firecube, order, tmp_path / cube, on_late="insert", **{name: value}), tmp_path / "whole.zarr")
