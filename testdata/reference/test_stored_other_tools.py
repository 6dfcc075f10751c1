"""What other tools write into a stored cube is kept, or refused until it is adopted."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import stored_days
import xarray as xr
import zarr
from stored_days import (
    BASES,
    CUBE,
    LAYOUTS,
    append_with_xarray,
    assert_holds,
    both_versions,
    daily,
    errors,
    every_layout,
    opened,
    right,
    write,
)

pytestmark = pytest.mark.filterwarnings("ignore")

folder = stored_days.folder
ingest = stored_days.ingest
validate = stored_days.validate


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
    assert "--drop-variables tp" in ingest("--resume", expect=1).stderr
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


@pytest.mark.parametrize("sharded", [False, True])
def test_objects_that_are_read_in_parts_are_adopted_and_their_damage_is_found(firecube, validate, sharded):
    values = np.random.default_rng(1).random((1, 1500, 1500))
    encoding = {"chunks": (1, 500, 1500), "shards": values.shape} if sharded else {"chunks": values.shape}
    dataset = xr.Dataset({"v": (("time", "y", "x"), values)}, {"time": np.array(["2024-01-01"], "M8[ns]")})
    dataset.to_zarr(CUBE, encoding={"v": {**encoding, "compressors": None}})
    firecube("zarr", "adopt", "-p", CUBE)
    validate()
    stored = Path(CUBE, "v/c/0/0/0")
    content = bytearray(stored.read_bytes())
    assert len(content) > 16 << 20
    content[17_000_000] ^= 1
    stored.write_bytes(content)
    assert "v/c/0/0/0" in firecube("zarr", "validate", "-p", CUBE, expect=1).stdout
