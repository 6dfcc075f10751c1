"""Ordinary use of a stored cube loses nothing and misleads no reader, and the advice of each refusal works."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import netCDF4
import pytest
import stored_days
import xarray as xr
from stored_days import CUBE, LAYOUTS, assert_holds, daily, errors, every_layout, objects, opened, restore, right, write

pytestmark = pytest.mark.filterwarnings("ignore")

folder = stored_days.folder
ingest = stored_days.ingest
validate = stored_days.validate


# Replacing


@every_layout
def test_a_corrected_variable_replaces_only_itself(ingest, validate, layout):
    write("all.nc", [0, 1, 2])
    ingest(**layout)
    write("fix.nc", [1], ["t2m"], plus=0.5)
    assert "--on-overlap replace" in ingest("--resume", expect=1).stderr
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
    assert f"--on-overlap {choice}" in ingest("--resume", expect=1).stderr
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
    assert "d01.nc" in refusal and "--resume --on-late insert" in refusal and "--time-step" in refusal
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


# Other advice


def add_variable(path, name, value, dtype="f4"):
    with netCDF4.Dataset(path, "a") as nc:
        nc.createVariable(name, dtype, ("time",))[:] = value
    os.utime(path, (1e9, 1e9))


def test_files_that_complement_each_other_join_without_what_they_dispute(ingest):
    add_variable(write("a.nc", [0], ["t2m"]), "quality", 1)
    ingest(zarr_format=3)
    add_variable(write("b.nc", [0], ["tp"]), "quality", 2)
    assert "--drop-variables quality" in ingest("--resume", expect=1).stderr
    ingest("--resume", drop_variables="quality")
    assert errors("t2m") == errors("tp") == right([0])
    assert opened().quality.values.tolist() == [1]


def test_a_cube_of_one_file_gets_a_time_axis_as_its_refusal_says(ingest):
    def write_map(day):
        xr.Dataset({"v": ("y", [day, day])}).to_netcdf(f"in/map_2024010{day}.nc")
        os.utime(f"in/map_2024010{day}.nc", (1e9, 1e9))

    write_map(1)
    time_from = re.search(r"--time-from ([^\s\"]+)", ingest().stderr)[1]
    write_map(2)
    assert "alone with --force-reingest and --time-from" in ingest("--resume", expect=1).stderr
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
    assert "--time-tolerance" in ingest("--resume", expect=1).stderr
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
