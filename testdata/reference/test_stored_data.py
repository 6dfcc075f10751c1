"""Ordinary use of a stored cube loses nothing and misleads no reader, and the advice of each refusal works."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr
import zarr

pytestmark = pytest.mark.filterwarnings("ignore")

CUBE = "cube.zarr"
START = np.datetime64("2024-01-01", "ns")
DAY = np.timedelta64(1, "D")
BASES = {"t2m": 100, "u10": 200, "tp": 300}
LAYOUTS = {
    "v3": {"zarr_chunk_shape": {"time": 1}},
    "v2": {"zarr_format": 2, "zarr_chunk_shape": {"time": 2}},
    "shards": {"zarr_chunk_shape": {"time": 1, "y": 1}, "zarr_shard_shape": {"time": 4, "y": 2}},
}
every_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
both_versions = pytest.mark.parametrize("version", [3, 2])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def write(name, days, variables=tuple(BASES), plus=0, dtype="f4", units="days since 2024-01-01", calendar="standard"):
    """Write a file in which a value is its variable's base, plus its day."""
    path = Path("in", name)
    with netCDF4.Dataset(path, "w") as nc:
        for dim, size in (("time", len(days)), ("y", 2), ("x", 3)):
            nc.createDimension(dim, size)
        nc.createVariable("time", "f8", ("time",)).setncatts({"units": units, "calendar": calendar})
        nc["time"][:] = days
        nc.createVariable("y", "f8", ("y",))[:] = [0, 1]
        for variable in variables:
            nc.createVariable(variable, dtype, ("time", "y", "x")).units = "K"
            nc[variable][:] = np.add(days, BASES[variable] + plus)[:, None, None] * np.ones((2, 3))
    finished = path.stat().st_mtime - 3600  # so that it does not look like a file that is still being written
    os.utime(path, (finished, finished))
    return path


def daily(days, **how):
    return [write(f"d{day:02}.nc", [day], **how) for day in days]


@pytest.fixture
def ingest(firecube):
    def run(*flags, source="in", target=CUBE, **options):
        return firecube.ingest("netcdf", source, target, *flags, **options)

    return run


@pytest.fixture
def validate(firecube):
    def run(cube=CUBE, expect=0):
        return json.loads(firecube("zarr", "validate", "-p", cube, "-f", "json", expect=expect).stdout)

    return run


def opened(cube=CUBE, **how):
    return xr.open_dataset(cube, engine="zarr", cache=False, **how)


def errors(variable, cube=CUBE, **how):
    """By day, how far a variable is from what `write` gives it. A day with missing values has None."""
    dataset = opened(cube, **how) if isinstance(cube, str) else cube
    found = {}
    for time, field in zip(dataset.time.values, dataset[variable].values, strict=True):
        day = int((time - START) / DAY)
        assert len(np.unique(field)) == 1
        found[day] = None if np.isnan(field[0, 0]) else float(field[0, 0] - day - BASES[variable])
    return found


def right(days):
    return dict.fromkeys(days, 0)


def assert_holds(days, cube=CUBE):
    for variable in BASES:
        assert errors(variable, cube) == right(days), variable


def objects(cube):
    """Everything that a reader can see."""
    files = (path for path in Path(cube).rglob("*") if path.is_file() and ".firecube" not in path.parts)
    return {path: path.read_bytes() for path in files}


def restore(firecube, refusal, cube=CUBE):
    """Ingest the items that a message names, with the flags that it names."""
    flags, uris = re.search(r"in one run with (.*?): (file://.*)", refusal).groups()
    firecube.ingest("netcdf", uris.strip().split(", "), cube, *flags.split())


def append_with_xarray(day, cube=CUBE, **how):
    path = write("other.tmp", [day])
    xr.load_dataset(path).to_zarr(cube, append_dim="time", **how)
    path.unlink()


# Replacing


@every_layout
def test_a_corrected_variable_replaces_only_itself(ingest, validate, layout):
    write("all.nc", [0, 1, 2])
    ingest(**layout)
    write("fix.nc", [1], ["t2m"], plus=0.5)
    assert "on_overlap=replace" in ingest("--resume", expect=1).stderr
    ingest("--resume", on_overlap="replace")
    ingest("--resume")
    assert errors("t2m") == {0: 0, 1: 0.5, 2: 0}
    assert errors("u10") == errors("tp") == right(range(3))
    validate()


@every_layout
def test_a_narrowed_forced_run_leaves_the_other_variables(ingest, validate, layout):
    daily(range(3))
    ingest(**layout)
    daily([1], plus=0.5)
    ingest("--force-reingest", variables="tp")
    assert errors("tp") == {0: 0, 1: 0.5, 2: 0}
    assert errors("t2m") == errors("u10") == right(range(3))
    validate()


def test_force_withdraws_lost_steps_of_the_selected_variables_and_says_so(ingest, validate):
    write("all.nc", [0, 1, 2])
    ingest()
    write("all.nc", [0, 1])
    before = objects(CUBE)
    assert "withdraw" in ingest("--force-reingest", "--dry-run", variables="tp").stdout
    assert objects(CUBE) == before
    assert "withdraw" in ingest("--force-reingest", variables="tp").stdout
    assert errors("tp") == {0: 0, 1: 0, 2: None}
    assert errors("t2m") == right(range(3))
    validate()


@every_layout
def test_a_rolling_file_keeps_its_earlier_days_even_when_forced(ingest, validate, layout):
    for first in (0, 3, 4):
        write("last3days.nc", [first, first + 1, first + 2])
        ingest("--resume", **layout)
    ingest("--force-reingest")
    assert_holds(range(7))
    validate()


@pytest.mark.parametrize(("choice", "error"), [("replace", 0.5), ("keep", 0)])
def test_a_rolling_file_that_disagrees_loses_no_day_by_either_choice(ingest, choice, error):
    write("last3days.nc", [0, 1, 2])
    ingest()
    write("last3days.nc", [2, 3, 4], plus=0.5)
    assert f"on_overlap={choice}" in ingest("--resume", expect=1).stderr
    ingest("--resume", on_overlap=choice)
    ingest("--resume")
    assert errors("t2m") == {0: 0, 1: 0, 2: error, 3: 0.5, 4: 0.5}


@every_layout
def test_a_wider_selection_is_filled_in_and_remembered(ingest, validate, layout):
    daily(range(3))
    ingest(variables="t2m", **layout)
    ingest("--resume", variables="t2m,tp")
    daily([3])
    ingest("--resume")
    assert errors("t2m") == errors("tp") == right(range(4))
    assert "u10" not in opened()
    validate()


# Open readers


@every_layout
def test_a_late_file_is_held_until_it_may_be_inserted(ingest, validate, layout):
    daily([0, 2, 3])
    ingest(**layout)
    reader = opened()
    daily([1, 4])
    refusal = ingest("--resume", expect=1).stderr
    assert errors("t2m", reader) == right([0, 2, 3])
    assert_holds([0, 2, 3, 4])
    assert "d01.nc" in refusal and "--resume --option on_late=insert" in refusal and "time_step" in refusal
    ingest("--resume", on_late="insert")
    assert_holds(range(5))
    validate()


def test_the_time_step_that_a_held_file_advises_keeps_later_files_from_being_late(ingest):
    daily([0, 2])
    ingest()
    daily([1, 5])
    ingest("--resume", expect=1)
    ingest("--resume", on_late="insert", time_step="1d")
    reader = opened()
    daily([3, 4])
    ingest("--resume")
    assert errors("t2m", reader) == right(range(6))


@every_layout
def test_a_reader_of_integers_that_widen_gets_right_values_or_an_error(ingest, validate, layout):
    daily(range(2), dtype="i8")
    ingest(**layout)
    reader = opened()
    write("d02.nc", [2], ["tp"], dtype="i8")
    ingest("--resume")
    assert errors("t2m") == {0: 0, 1: 0, 2: None}
    validate()
    try:
        seen = errors("t2m", reader)
    except (ValueError, RuntimeError):
        return
    assert seen == right(range(2))


# Copies and damage


@every_layout
def test_a_copy_that_was_refreshed_without_its_log_is_refused(ingest, validate, layout):
    daily([0, 2, 3, 4])
    ingest(**layout)
    shutil.copytree(CUBE, "copy.zarr")
    daily([1])
    ingest("--resume", on_late="insert")
    shutil.copytree(CUBE, "copy.zarr", dirs_exist_ok=True, ignore=shutil.ignore_patterns(".firecube"))
    daily([5])
    before = objects("copy.zarr")
    refusal = ingest("--resume", target="copy.zarr", on_late="insert", expect=1).stderr
    assert objects("copy.zarr") == before
    validate("copy.zarr", expect=1)
    assert "together with its hidden folder" in refusal
    shutil.copytree(CUBE, "copy.zarr", dirs_exist_ok=True)
    ingest("--resume", target="copy.zarr")
    assert_holds(range(6), "copy.zarr")
    validate("copy.zarr")


def swap(first, second):
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0])
    first.write_bytes(contents[1])


def chunks_of(variable):
    return sorted(path for path in objects(Path(CUBE, variable)) if path.name[0].isdigit())


@every_layout
def test_validation_names_swapped_chunks_and_its_advice_restores_them(firecube, ingest, validate, layout):
    daily(range(12))
    ingest(**layout)
    swapped = chunks_of("t2m")[:2]
    swap(*swapped)
    assert [problem["key"] for problem in validate(expect=1)["problems"]] == [str(p.relative_to(CUBE)) for p in swapped]
    restore(firecube, firecube("zarr", "validate", "-p", CUBE, expect=1).stderr)
    assert_holds(range(12))
    validate()


def test_validation_names_every_step_of_a_copy_taken_during_an_insert(ingest, validate):
    daily([0, 2, 3, 4])
    ingest(**LAYOUTS["v3"])
    early = objects(Path(CUBE, "t2m", "c"))
    daily([1])
    ingest("--resume", on_late="insert")
    for path, content in early.items():
        path.write_bytes(content)
    wrong = [f"d{day:02}.nc" for day, error in errors("t2m").items() if error != 0]
    assert [uri.rsplit("/", 1)[1] for uri in validate(expect=1)["items"]] == wrong == ["d01.nc", "d02.nc", "d03.nc"]


def kill_during_moves(firecube):
    """Insert day 0, and kill the run while some of its staged chunks are in place."""
    staging = Path(CUBE, ".firecube", "staging")
    shutil.copytree(CUBE, "before.zarr")
    argv = [firecube.binary, "ingest", "netcdf", "-i", "in", "-t", CUBE, "--resume", "--option=on_late=insert"]
    for _ in range(50):
        watched = Path(CUBE, "t2m", "c", "1", "0", "0")
        inode = watched.stat().st_ino
        with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and watched.stat().st_ino == inode:
                pass
            process.kill()
        if any(path.is_file() for path in staging.rglob("*")):
            return staging
        shutil.rmtree(CUBE)
        shutil.copytree("before.zarr", CUBE)
    pytest.fail("no kill met the moves")


def test_a_rewrite_whose_staged_chunks_are_gone_names_the_items_to_ingest(firecube, ingest, validate):
    write("later.nc", range(1, 100))
    ingest(**LAYOUTS["v3"])
    daily([0])
    shutil.rmtree(kill_during_moves(firecube))
    restore(firecube, ingest("--resume", expect=1).stderr)
    ingest("--resume")
    assert_holds(range(100))
    validate()


@pytest.mark.parametrize("way_out", ["restore", "remove"])
def test_an_emptied_cube_is_refused_with_ways_out(firecube, ingest, validate, way_out):
    daily(range(3))
    ingest(zarr_format=3)
    subprocess.run(f"rm -r {CUBE}/*", shell=True, check=True)
    daily([3])
    refusal = ingest("--resume", expect=1).stderr
    if way_out == "restore":
        restore(firecube, refusal)
    else:
        shutil.rmtree(CUBE)
    ingest("--resume")
    assert_holds(range(4))
    validate()


def test_a_copy_whose_log_is_ahead_of_a_run_under_way_is_refused(firecube, ingest, validate):
    daily(range(2))
    ingest(**LAYOUTS["v3"])
    shutil.copytree(CUBE, "copy.zarr")
    daily(range(2, 40))
    argv = [firecube.binary, "ingest", "netcdf", "-i", "in", "-t", CUBE, "--resume", "--option=pipeline_batch_size=1"]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        assert any("committed a batch" in line for line in process.stderr)
        process.kill()
    shutil.copytree(Path(CUBE, ".firecube"), "copy.zarr/.firecube", dirs_exist_ok=True)
    refusal = ingest("--resume", target="copy.zarr", expect=1).stderr
    assert_holds(range(2), "copy.zarr")
    restore(firecube, refusal, "copy.zarr")
    ingest("--resume", target="copy.zarr")
    assert_holds(range(40), "copy.zarr")
    validate("copy.zarr")


def test_damage_to_days_that_a_file_has_rolled_off_can_be_given_up(firecube, ingest, validate):
    for first in (0, 3):
        write("last3days.nc", [first, first + 1, first + 2])
        ingest("--resume", **LAYOUTS["v2"])
    chunks_of("t2m")[1].write_bytes(b"damaged")
    assert "chunks delete-span" in firecube("zarr", "validate", "-p", CUBE, expect=1).stderr
    times = validate(expect=1)["problems"][0]["times"]
    firecube("chunks", "delete-span", "-p", CUBE, "--time-range", times.replace(" to ", ":"), "-y")
    ingest("--resume")
    assert errors("t2m") == {**right(range(6)), 2: None}
    validate()


def test_validation_of_the_root_slot_group_sees_damage(firecube, ingest):
    daily(range(4))
    firecube("zarr", "preallocate", "netcdf", "-i", "in", "-t", CUBE, '--option=zarr_chunk_shape={"time":1}')
    worker = ("--resume", "--slot-group", "/", "--slot-start", 0, "--slot-end", 4)
    ingest(*worker)
    chunks_of("t2m")[0].write_bytes(b"damaged")
    assert "is damaged" in ingest(*worker, validate_zarr=True, expect=1).stderr


# Other tools


@both_versions
@pytest.mark.parametrize("consolidated", [True, False])
def test_edits_and_added_variables_stay_and_follow_their_steps(ingest, validate, version, consolidated):
    daily([0, 2])
    ingest(zarr_format=version)
    added = opened().t2m.load().drop_encoding() - BASES["t2m"]
    added.to_dataset(name="day").to_zarr(CUBE, mode="a", consolidated=consolidated)
    group = zarr.open_group(CUBE, mode="r+", use_consolidated=False)
    group.attrs["doi"] = "10.1/x"
    group["t2m"].attrs["long_name"] = "Temperature"
    if consolidated:
        zarr.consolidate_metadata(CUBE)
    daily([1, 3])
    ingest("--resume", on_late="insert")
    for dataset in (opened(consolidated=False), opened(consolidated=True)):
        assert (dataset.attrs["doi"], dataset.t2m.attrs["long_name"]) == ("10.1/x", "Temperature")
        np.testing.assert_equal(dataset.day.values[:, 0, 0], [0, np.nan, 2, np.nan])
    assert_holds(range(4))
    validate()


@both_versions
def test_changed_units_are_refused_and_can_be_undone(ingest, validate, version):
    daily(range(2))
    ingest(zarr_format=version)
    zarr.open_array(f"{CUBE}/t2m", mode="r+").attrs["units"] = "degC"
    daily([2])
    refusal = ingest("--resume", expect=1).stderr
    Path(CUBE, re.search(r"if not, remove (\S+),", refusal)[1]).unlink()
    ingest("--resume")
    assert opened().t2m.units == "K"
    assert_holds(range(3))
    validate()


@every_layout
@pytest.mark.parametrize("consolidated", [True, False])
def test_a_step_that_xarray_appended_is_refused_until_it_is_adopted(firecube, ingest, validate, layout, consolidated):
    daily(range(3))
    ingest(**layout)
    append_with_xarray(3, consolidated=consolidated)
    daily([4])
    assert "firecube zarr adopt" in ingest("--resume", expect=1).stderr
    firecube("zarr", "adopt", "-p", CUBE)
    ingest("--resume")
    assert_holds(range(5))
    validate()


@every_layout
@pytest.mark.parametrize("mode", ["a", "r+"])
def test_values_that_xarray_corrected_stay_once_adopted(firecube, ingest, validate, layout, mode):
    daily(range(3))
    ingest(**layout)
    corrected = opened()[["t2m"]].isel(time=[2]).drop_vars("y").load() + 0.5
    corrected.to_zarr(CUBE, mode=mode, region={"time": slice(2, 3)})
    assert "firecube zarr adopt" in firecube("zarr", "validate", "-p", CUBE, expect=1).stderr
    firecube("zarr", "adopt", "-p", CUBE)
    daily([3])
    ingest("--resume")
    assert errors("t2m") == {0: 0, 1: 0, 2: 0.5, 3: 0}
    validate()


@pytest.mark.parametrize("consolidated", [True, False])
def test_a_variable_that_another_tool_added_is_not_overwritten(ingest, consolidated):
    daily([0], variables=["t2m"])
    ingest(zarr_format=2)
    opened().t2m.load().drop_encoding().to_dataset(name="tp").to_zarr(CUBE, mode="a", consolidated=consolidated)
    daily([1], variables=["t2m", "tp"])
    assert "drop_variables=tp" in ingest("--resume", expect=1).stderr
    ingest("--resume", drop_variables="tp")
    assert errors("tp", consolidated=False) == {0: BASES["t2m"] - BASES["tp"], 1: None}


@every_layout
def test_steps_that_were_cut_off_do_not_come_back_after_adoption(firecube, ingest, validate, layout):
    daily(range(6))
    ingest(time_step="1d", **layout)
    for name in ("time", *BASES):
        array = zarr.open_array(f"{CUBE}/{name}", mode="r+")
        array.resize((3, *array.shape[1:]))
    zarr.consolidate_metadata(CUBE)
    assert "firecube zarr adopt" in ingest("--resume", expect=1).stderr
    firecube("zarr", "adopt", "-p", CUBE)
    validate()
    ingest("--resume", source="in/d05.nc")
    assert errors("t2m") == {**right(range(6)), 3: None, 4: None}
    ingest("--resume")
    assert_holds(range(6))
    validate()


def test_one_variable_that_xarray_appended_is_kept_by_the_advice(firecube, ingest, validate):
    daily(range(2), variables=["t2m", "tp"])
    ingest(zarr_format=3)
    xr.load_dataset(write("../other.nc", [2], ["t2m"])).to_zarr(CUBE, append_dim="time")
    assert "resize the shorter arrays" in firecube("zarr", "adopt", "-p", CUBE, expect=1).stderr
    zarr.open_array(f"{CUBE}/tp", mode="r+").resize((3, 2, 3))
    zarr.consolidate_metadata(CUBE)
    firecube("zarr", "adopt", "-p", CUBE)
    assert (errors("t2m"), errors("tp")) == (right(range(3)), {0: 0, 1: 0, 2: None})
    validate()


@pytest.mark.parametrize("steps_in_a_chunk", [1, 2])
def test_a_slot_that_xarray_filled_survives_a_file_for_it(firecube, ingest, steps_in_a_chunk):
    daily([0, 2])
    ingest(time_step="1d", zarr_chunk_shape={"time": steps_in_a_chunk})
    filled = opened()[["t2m"]].isel(time=[1]).drop_vars("y").load().fillna(BASES["t2m"] + 1)
    filled.to_zarr(CUBE, region={"time": slice(1, 2)})
    daily([1], plus=0.5)
    assert "firecube zarr adopt" in ingest("--resume", expect=1).stderr
    assert errors("t2m") == right(range(3))


def test_a_slot_that_xarray_filled_survives_an_insertion_before_it(firecube, ingest):
    daily([1, 3])
    ingest(time_step="1d", **LAYOUTS["v3"])
    filled = opened()[["t2m"]].isel(time=[1]).drop_vars("y").load().fillna(BASES["t2m"] + 2)
    filled.to_zarr(CUBE, region={"time": slice(1, 2)})
    daily([0])
    how = {"on_late": "insert", "time_start": "2024-01-01"}
    assert "firecube zarr adopt" in ingest("--resume", expect=1, **how).stderr
    firecube("zarr", "adopt", "-p", CUBE)
    ingest("--resume", **how)
    assert errors("t2m") == right(range(4))


def test_a_chunk_that_another_tool_encoded_again_is_refused_until_it_is_adopted(firecube, ingest):
    daily([0])
    ingest(zarr_chunk_shape={"time": 2}, zarr_codecs='[{"name":"gzip"}]')
    array = zarr.open_array(f"{CUBE}/t2m", mode="r+")
    array[:] = array[:]
    daily([1])
    for _ in range(2):
        assert "firecube zarr adopt" in ingest("--resume", expect=1).stderr
    firecube("zarr", "adopt", "-p", CUBE)
    ingest("--resume")
    assert_holds(range(2))


@both_versions
def test_added_integers_never_grow_with_zeros(ingest, version):
    daily([0])
    ingest(zarr_format=version)
    count = xr.ones_like(opened().t2m.load(), dtype="i4").drop_encoding().to_dataset(name="count")
    count.to_zarr(CUBE, mode="a")
    daily([1])
    assert "as floats" in ingest("--resume", expect=1).stderr
    shutil.rmtree(Path(CUBE, "count"))
    zarr.consolidate_metadata(CUBE)
    count.astype("f8").to_zarr(CUBE, mode="a")
    ingest("--resume")
    np.testing.assert_equal(opened()["count"].values[:, 0, 0], [1, np.nan])
    assert_holds(range(2))


# Other advice


def add_variable(path, name, value, dtype="f4"):
    with netCDF4.Dataset(path, "a") as nc:
        nc.createVariable(name, dtype, ("time",))[:] = value
    os.utime(path, (1e9, 1e9))


def test_files_that_complement_each_other_join_without_what_they_dispute(ingest):
    add_variable(write("a.nc", [0], ["t2m"]), "quality", 1)
    ingest(zarr_format=3)
    add_variable(write("b.nc", [0], ["tp"]), "quality", 2)
    assert "drop_variables=quality" in ingest("--resume", expect=1).stderr
    ingest("--resume", drop_variables="quality")
    assert errors("t2m") == errors("tp") == right([0])
    assert opened().quality.values.tolist() == [1]


def test_a_cube_of_one_file_gets_a_time_axis_as_its_refusal_says(ingest):
    def write_map(day):
        xr.Dataset({"v": ("y", [day, day])}).to_netcdf(f"in/map_2024010{day}.nc")
        os.utime(f"in/map_2024010{day}.nc", (1e9, 1e9))

    write_map(1)
    time_from = re.search(r"--option time_from=([^\s\"]+)", ingest().stderr)[1]
    write_map(2)
    assert "alone with --force-reingest and --option time_from" in ingest("--resume", expect=1).stderr
    ingest("--force-reingest", source="in/map_20240101.nc", time_from=time_from)
    ingest("--resume")
    assert opened().v.values.tolist() == [[1, 1], [2, 2]]


def test_another_layout_is_had_in_a_copy_that_grows(firecube, ingest):
    daily(range(2))
    ingest()
    daily([2])
    assert "`firecube ingest zarr`" in ingest("--resume", zarr_format=2, expect=1).stderr
    firecube.ingest("zarr", CUBE, "copy.zarr", zarr_format=2)
    ingest("--resume", target="copy.zarr")
    assert_holds(range(3), "copy.zarr")


def test_a_copy_of_a_regular_cube_takes_the_files_for_its_empty_slots(firecube, ingest):
    daily([0, 2])
    ingest(time_step="1d")
    firecube.ingest("zarr", CUBE, "copy.zarr", zarr_format=2)
    daily([1])
    ingest("--resume", target="copy.zarr")
    assert_holds(range(3), "copy.zarr")


def test_a_time_off_the_axis_is_taken_with_a_tolerance(ingest):
    daily([0])
    ingest(time_step="1d")
    write("late.nc", [1.25])
    assert "leave the option out" in ingest("--resume", time_step="6h", expect=1).stderr
    assert "--option time_tolerance" in ingest("--resume", expect=1).stderr
    ingest("--resume", time_tolerance="6h")
    assert errors("t2m") == {0: 0, 1: 0.25}


@pytest.mark.parametrize("damaged", ["tp", "t2m"])
def test_restoring_a_damaged_chunk_keeps_a_correction(firecube, ingest, damaged):
    write("all.nc", [0, 1, 2])
    ingest()
    write("a_fix.nc", [1], ["t2m"], plus=0.5)
    ingest("--resume", on_overlap="replace")
    chunks_of(damaged)[0].write_bytes(b"damaged")
    restore(firecube, firecube("zarr", "validate", "-p", CUBE, expect=1).stderr)
    assert errors("t2m") == {0: 0, 1: 0.5, 2: 0}


def test_restoring_from_a_file_that_has_rolled_on_since_keeps_its_earlier_days(firecube, ingest):
    write("last3days.nc", [0, 1, 2])
    ingest(**LAYOUTS["v3"])
    chunks_of("t2m")[2].write_bytes(b"damaged")
    write("last3days.nc", [2, 3, 4])
    restore(firecube, firecube("zarr", "validate", "-p", CUBE, expect=1).stderr)
    assert_holds(range(5))


def test_damaged_days_that_a_file_has_rolled_on_from_can_be_given_up(firecube, ingest, validate):
    write("last3days.nc", [0, 1, 2])
    ingest(zarr_chunk_shape={"time": 2})
    chunks_of("t2m")[0].write_bytes(b"damaged")
    write("last3days.nc", [1, 2, 3])
    assert "delete-span" in ingest("--force-reingest", expect=1).stderr
    firecube("chunks", "delete-span", "-p", CUBE, "--time-range", "2024-01-01:2024-01-02", "-y")
    ingest("--resume")
    assert errors("t2m") == {0: None} | right([1, 2, 3])
    validate()


def test_forcing_one_file_does_not_publish_a_copy_made_in_part(ingest):
    daily([0, 2, 3])
    ingest(**LAYOUTS["v3"])
    shutil.copytree(CUBE, "copy.zarr")
    daily([1])
    ingest("--resume", on_late="insert")
    shutil.copytree(Path(CUBE, ".firecube"), "copy.zarr/.firecube", dirs_exist_ok=True)
    ingest("--force-reingest", source=daily([4]), target="copy.zarr", expect=1)
    assert_holds([0, 2, 3], "copy.zarr")


# Regular axes


def test_a_step_that_is_given_with_nothing_new_is_remembered(ingest, validate):
    daily([0, 1])
    ingest()
    ingest("--resume", time_step="1d")
    daily([3])
    ingest("--resume")
    daily([2])
    ingest("--resume")
    assert_holds(range(4))
    validate()


def test_a_step_that_comes_too_late_for_a_held_file_is_not_blamed_on_the_start(ingest):
    daily([0, 2, 3])
    ingest()
    daily([1])
    refusal = ingest("--resume", time_step="1d", expect=1).stderr
    assert "on_late=insert" in refusal
    assert "time_start" not in refusal
    ingest("--resume", time_step="1d", on_late="insert")
    assert_holds(range(4))


def test_by_default_an_append_rewrites_no_shard(ingest):
    daily([0])
    ingest(zarr_sharding=True, zarr_chunk_shape={"time": 1})
    before = objects(Path(CUBE, "t2m", "c"))
    daily([1])
    ingest("--resume")
    assert before.items() < objects(Path(CUBE, "t2m", "c")).items()


@pytest.mark.parametrize("misdated", [-19723, 30000])
def test_a_misdated_file_is_refused_by_name(ingest, misdated):
    daily(range(3))
    write("misdated.nc", [misdated])
    assert "misdated.nc" in ingest(time_step="15min", expect=1).stderr
    ingest("--resume", time_step="15min", on_error="skip", expect=None)
    assert opened().sizes["time"] == 2 * 96 + 1


MONTHS = {
    "start": ("standard", "1mo", [0, 31, 60, 91, 121]),
    "middle": ("standard", "1mo", [15.5, 45.5, 75.5, 106, 136.5]),
    "fifteenth": ("standard", "1mo", [14, 45, 74, 105, 135]),
    "end": ("standard", "1mo", [30, 59, 90, 120, 151]),
    "end from February": ("standard", "1mo", [59, 90, 120, 151, 181]),
    "360_day": ("360_day", "1mo", [15, 45, 75, 105, 135]),
    "years": ("standard", "1y", [0, 366, 731, 1096, 1461]),
    "middle of years": ("noleap", "1y", [182.5, 547.5, 912.5, 1277.5, 1642.5]),
}


@pytest.mark.parametrize(("calendar", "step", "days"), MONTHS.values(), ids=MONTHS)
def test_months_and_years_have_slots(ingest, calendar, step, days):
    for number in (0, 2, 4, 1, 3):
        write(f"m{number}.nc", [days[number]], calendar=calendar)
        ingest("--resume", time_step=step)
    sources = xr.concat([xr.load_dataset(path) for path in sorted(Path("in").iterdir())], "time")
    xr.testing.assert_equal(opened().t2m, sources.t2m)


@pytest.mark.parametrize("name", ["middle", "fifteenth", "end", "360_day"])
def test_the_bounds_of_a_monthly_axis_name_whole_months(ingest, name):
    calendar, step, days = MONTHS[name]
    for number in (2, 0, 4):
        write(f"m{number}.nc", [days[number]], calendar=calendar)
        ingest("--resume", time_step=step, time_start="2024-01-01", time_end="2024-05-01")
    np.testing.assert_equal(opened(decode_times=False).t2m.values[::2, 0, 0], np.add(days[::2], BASES["t2m"]))
    assert opened().sizes["time"] == 5


def test_a_bounded_axis_is_extended_as_its_refusals_say(ingest):
    daily([1, 2])
    ingest(time_step="1d", time_start="2024-01-02", time_end="2024-01-03")
    daily([3])
    assert "a later time_end" in ingest("--resume", expect=1).stderr
    ingest("--resume", time_end="2024-01-04")
    daily([0])
    assert "an earlier time_start" in ingest("--resume", expect=1).stderr
    ingest("--resume", time_start="2024-01-01", on_late="insert")
    assert_holds(range(4))


def test_a_skipped_file_is_not_late_once_it_is_mended(ingest):
    daily([0, 2])
    with netCDF4.Dataset(write("d01.nc", [1]), "a") as nc:
        nc["y"][:] = [5, 6]
    os.utime("in/d01.nc", (1e9, 1e9))
    ingest(on_error="skip", expect=None)
    reader = opened()
    daily([1])
    ingest("--resume")
    assert errors("t2m", reader) == right(range(3))


def test_an_unreadable_file_is_skipped_with_the_flag_that_its_retry_needs(ingest):
    daily([0, 2])
    Path("in/d01.nc").write_bytes(b"not NetCDF")
    os.utime("in/d01.nc", (1e9, 1e9))
    assert "on_late=insert" in ingest(on_error="skip", expect=None).stderr
    daily([1])
    ingest("--resume", on_late="insert")
    assert_holds(range(3))
