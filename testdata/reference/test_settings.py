"""A product remembers the settings that shaped its values. Each refusal's advice is followed."""

import json
import shutil

import eccodes
import numpy as np
import pyarrow.parquet as pq
import pytest
import xarray as xr

WARM = {"transform": "filter", "filter.where": "t > 10"}
NORTH = {"transform": "subset", "subset.ranges": {"lat": [1, 2]}}
OFFSETS = {"t2m": 0, "tp": 100, "u10": 200}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def day(number, names=OFFSETS):
    variables = {name: (("time", "lat"), np.arange(3.0)[None] + 10 * number + OFFSETS[name]) for name in names}
    time = np.array([f"2024-01-0{number}"], "datetime64[ns]")
    xr.Dataset(variables, {"time": time, "lat": [0.0, 1, 2]}).to_netcdf(f"in/day{number}.nc")


def cube():
    """Each variable's values at the last latitude."""
    with xr.open_zarr("c.zarr") as stored:
        return {name: np.nan_to_num(v.values[:, -1], nan=-1).tolist() for name, v in stored.data_vars.items()}


def latitudes():
    with xr.open_zarr("c.zarr") as stored:
        return stored.lat.values.tolist()


def readings(folder, number):
    (folder / f"{number}.csv").write_text(f"n,t\n{number},5\n{number},15\n{number},25\n")


def column(name):
    return sorted(pq.read_table("t.parquet")[name].to_pylist())


def processed(done):
    return json.loads(done.stdout)["metrics"]["pipeline"]["files_processed"]


def test_more_variables_are_filled_in_once_and_remembered(firecube):
    day(1), day(2)
    firecube.ingest("netcdf", "in", "c.zarr", variables="t2m")
    assert processed(firecube.ingest("netcdf", "in", "c.zarr", "--resume", variables="t2m,tp")) == 2
    assert cube() == {"t2m": [12, 22], "tp": [112, 122]}
    assert processed(firecube.ingest("netcdf", "in", "c.zarr", "--resume", variables="tp,t2m")) == 0
    day(3)
    assert processed(firecube.ingest("netcdf", "in", "c.zarr", "--resume")) == 1
    assert cube() == {"t2m": [12, 22, 32], "tp": [112, 122, 132]}
    firecube.ingest("netcdf", "in", "c.zarr", "--resume", variables="none")
    assert cube()["u10"] == [212, 222, 232]


def test_items_that_a_wider_run_did_not_reach_are_still_due(firecube):
    day(1), day(2)
    firecube.ingest("netcdf", "in", "c.zarr", variables="t2m")
    firecube.ingest("netcdf", "in/day2.nc", "c.zarr", "--resume", variables="t2m,tp")
    assert processed(firecube.ingest("netcdf", "in", "c.zarr", "--resume", variables="t2m,tp")) == 1
    assert cube()["tp"] == [112, 122]


def test_narrowed_forced_run_does_not_narrow_what_is_remembered(firecube):
    day(1)
    renamed = {"transform": "rename", "rename.names": {"t2m": "air"}}
    firecube.ingest("netcdf", "in", "c.zarr", variables="t2m,tp", **renamed)
    firecube.ingest("netcdf", "in", "c.zarr", "--force-reingest", variables="tp")
    day(2)
    firecube.ingest("netcdf", "in", "c.zarr", "--resume")
    assert {name: values[-1] for name, values in cube().items()} == {"air": 22, "tp": 122}


def test_cube_keeps_its_transform_and_refuses_another(firecube):
    day(1)
    firecube.ingest("netcdf", "in", "c.zarr", **NORTH)
    day(2)
    refused = firecube.ingest("netcdf", "in", "c.zarr", "--resume", expect=1, transform="none")
    assert "day1.nc was ingested with --transform subset, and this run has no --transform" in refused.stderr
    assert "subset.ranges" in firecube.ingest("netcdf", "in", "c.zarr", "--resume").stderr
    assert (latitudes(), cube()["t2m"]) == ([1, 2], [12, 22])


def test_item_that_a_remembered_selection_leaves_empty_is_held(firecube):
    for number, options in enumerate([{"variables": "t2m"}, {"drop_variables": "tp,u10"}]):
        day(1), day(2, ["tp"])
        shutil.rmtree("c.zarr", ignore_errors=not number)
        firecube.ingest("netcdf", "in/day1.nc", "c.zarr", **options)
        refused = firecube.ingest("netcdf", "in", "c.zarr", "--resume", expect=1)
        flag = "--" + " ".join(*options.items()).replace("_", "-")
        assert f"day2.nc: nothing is selected: the product remembers {flag}" in refused.stderr
        firecube.ingest("netcdf", "in", "c.zarr", "--resume", "--input-filters", "!day2.nc")
        firecube.ingest("netcdf", "in/day2.nc", "c.zarr", "--resume", **dict.fromkeys(options, "none"))
        assert cube() == {"t2m": [12, -1], "tp": [-1, 122]}


def test_table_keeps_its_filter_until_every_item_is_forced(firecube, folder):
    readings(folder, 1)
    firecube.ingest("csv", "in", "t.parquet", **WARM)
    readings(folder, 2)
    firecube.ingest("csv", "in", "t.parquet", "--resume")
    assert column("t") == [15, 15, 25, 25]

    hot = {**WARM, "filter.where": "t > 20"}
    for source, flag in [("in", "--resume"), ("in/2.csv", "--force-reingest")]:
        refused = firecube.ingest("csv", source, "t.parquet", flag, expect=1, **hot)
        assert "ingested with --filter.where 't > 10', and this run has --filter.where 't > 20'" in refused.stderr
    firecube.ingest("csv", "in", "t.parquet", "--force-reingest", **hot)
    readings(folder, 3)
    firecube.ingest("csv", "in", "t.parquet", "--resume")
    assert column("t") == [25, 25, 25]

    refused = firecube.ingest("csv", "in", "t.parquet", "--resume", expect=1, forget_settings=True)
    assert "leave --forget-settings out" in refused.stderr
    firecube.ingest("csv", "in", "t.parquet", "--force-reingest", forget_settings=True)
    assert len(column("t")) == 9


def test_another_series_has_settings_of_its_own(firecube, folder):
    for number in 1, 2, 3, 4:
        readings(folder, number)
    firecube.ingest("csv", "in/1.csv", "t.parquet")
    assert "--input-name" in firecube.ingest("csv", "in/2.csv", "t.parquet", expect=1, **WARM).stderr
    firecube.ingest("csv", "in/2.csv", "t.parquet", input_name="warm", **WARM)
    firecube.ingest("csv", "in/3.csv", "t.parquet", input_name="warm")
    firecube.ingest("csv", "in", "t.parquet", "--resume")
    assert column("n") == [1, 1, 1, 2, 2, 3, 3, 4, 4, 4]


def test_reading_options_may_grow_and_not_change(firecube, folder):
    for number in 1, 2, 3:
        readings(folder, number)
    firecube.ingest("csv", "in/1.csv", "t.parquet", null_values="5")
    firecube.ingest("csv", "in/2.csv", "t.parquet", expect=1, null_values="15")
    firecube.ingest("csv", "in/2.csv", "t.parquet", null_values="5,15")
    firecube.ingest("csv", "in", "t.parquet", "--resume")
    assert pq.read_table("t.parquet")["t"].to_pylist() == [None, 15, 25, None, None, 25, None, None, 25]


def test_table_gains_columns_and_loses_none_unasked(firecube):
    day(1), day(2)

    def rows(source, *flags, **options):
        return firecube.ingest("netcdf", source, "t.parquet", "--output-format=parquet", *flags, **options)

    rows("in", variables="t2m")
    rows("in", "--resume", variables="tp")
    assert (column("t2m"), column("tp")) == ([10, 11, 12, 20, 21, 22], [110, 111, 112, 120, 121, 122])
    assert "fewer columns" in rows("in/day1.nc", "--force-reingest", variables="tp", expect=1).stderr
    rows("in/day1.nc", "--force-reingest")
    assert column("t2m") == [10, 11, 12, 20, 21, 22]


def recipe(firecube, inputs, transform=(), expect=0):
    outputs = {"out": {"format": "parquet", "path": "t.parquet", "mode": "resume"}}
    with open("recipe.yaml", "w") as file:
        json.dump({"inputs": inputs, "transform": list(transform), "outputs": outputs}, file)
    return firecube("run", "recipe.yaml", expect=expect)


def test_each_input_of_a_recipe_keeps_its_settings(firecube, folder):
    inputs = {"odd": {"format": "csv", "path": "in/[13].csv"}, "even": {"format": "csv", "path": "in/[24].csv"}}
    readings(folder, 1), readings(folder, 2)
    recipe(firecube, inputs, [{"type": "filter", "on": "odd", "params": {"where": "t > 10"}}])
    readings(folder, 3), readings(folder, 4)
    recipe(firecube, inputs)
    assert column("n") == [1, 1, 2, 2, 2, 3, 3, 4, 4, 4]

    renamed = {"other": inputs["odd"], "even": inputs["even"]}
    assert "give --input-name odd" in recipe(firecube, renamed, expect=1).stderr
    recipe(firecube, {**renamed, "other": {**inputs["odd"], "input_name": "odd"}})
    assert "--input-name" in firecube.ingest("csv", "in", "t.parquet", "--resume", expect=1).stderr
    readings(folder, 5)
    firecube.ingest("csv", "in", "t.parquet", "--resume", input_name="odd")
    assert column("n").count(5) == 2


def test_recipe_and_command_line_continue_each_other(firecube, folder):
    readings(folder, 1)
    firecube.ingest("csv", "in", "t.parquet", **WARM)
    readings(folder, 2)
    recipe(firecube, {"obs": {"format": "csv", "path": "in"}})
    assert column("t") == [15, 15, 25, 25]

    shutil.rmtree("t.parquet")
    recipe(firecube, {"obs": {"format": "csv", "path": "in"}}, [{"type": "filter", "params": {"where": "t > 20"}}])
    readings(folder, 3)
    firecube.ingest("csv", "in", "t.parquet", "--resume")
    assert column("t") == [25, 25, 25]


def message(number, names, day=None):
    with open(f"in/{number}.grib2", "wb") as file:
        for name in names:
            field = eccodes.codes_grib_new_from_samples("regular_ll_pl_grib2")
            eccodes.codes_set_key_vals(field, {"shortName": name, "dataDate": 20240100 + (day or number)})
            eccodes.codes_set_values(field, np.full(eccodes.codes_get_size(field, "values"), float(number)))
            eccodes.codes_write(field, file)


def test_more_grib_fields_are_filled_in(firecube):
    message(1, "tuv")
    firecube.ingest("grib", "in", "c.zarr", filter="shortName=t")
    firecube.ingest("grib", "in", "c.zarr", "--resume", filter="shortName=t/u")
    message(2, "tuv")
    firecube.ingest("grib", "in", "c.zarr", "--resume")
    with xr.open_datatree("c.zarr", engine="zarr") as tree:
        found = {name: v.values.reshape(2, -1)[:, 0].tolist() for n in tree.subtree for name, v in n.data_vars.items()
                 if "time" in v.dims}  # fmt: skip
    assert found == {"t": [1, 2], "u": [1, 2]}
    message(3, "v")
    refused = firecube.ingest("grib", "in/3.grib2", "c.zarr", "--resume", expect=1)
    assert "nothing is selected: the product remembers --filter shortName=t/u" in refused.stderr


def test_a_remembered_grib_filter_leaves_out_the_files_that_a_given_one_does(firecube):
    message(1001, "t", day=1), message(1002, "v", day=2)
    firecube.ingest("grib", "in", "c.zarr", filter="shortName=t")
    message(1003, "t", day=3)
    assert "1002.grib2" in firecube.ingest("grib", "in", "c.zarr", "--resume").stderr
    wider = firecube.ingest("grib", "in", "c.zarr", "--resume", filter="shortName=t/v", on_late="insert")
    assert '"files_processed": 3' in wider.stdout


def test_slot_workers_take_the_settings_of_the_preallocation(firecube):
    day(1), day(2)
    axis = ["time_start=2024-01-01", "time_end=2024-01-02", "time_step=1d", 'zarr_chunk_shape={"time":1}']
    options = [f"--option={option}" for option in [*axis, "variables=tp"]]
    firecube("zarr", "preallocate", "netcdf", "-i", "in", "-t", "c.zarr", *options)
    for slot in 0, 1:
        firecube.ingest("netcdf", "in", "c.zarr", f"--slot-start={slot}", f"--slot-end={slot + 1}")
    assert cube() == {"tp": [112, 122]}
