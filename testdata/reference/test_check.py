"""`firecube check` and the gate of an ingest, against what xarray and pandas count."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import xarray as xr

PACKED = {"t2m": {"dtype": "i2", "scale_factor": 0.01, "add_offset": 273.15, "_FillValue": -32768}}


def write_day(folder, day, values, steps=1):
    folder.mkdir(exist_ok=True)
    times = pd.date_range(f"2024-01-{day:02}", periods=steps, freq=f"{24 // steps}h")
    t2m = ("time", "y", "x"), np.full((steps, 5, 4), values, "f8"), {"units": "K"}
    coords = {"time": times, "y": np.arange(5.0), "x": np.arange(4.0)}
    xr.Dataset({"t2m": t2m}, coords).to_netcdf(folder / f"{day}.nc", encoding=PACKED)


def faults(firecube, product, *rules):
    done = firecube("check", "-p", product, "-f", "json", *rules, expect=None)
    report = json.loads(done.stdout)
    assert done.returncode == (not report["passed"]) == bool(report["faults"])
    return [(f["rule"], f.get("time", "")[:13], [Path(uri).name for uri in f["files"]]) for f in report["faults"]]


def test_the_steps_at_fault_are_those_that_xarray_finds(firecube, tmp_path):
    random, days, cube = np.random.default_rng(1), tmp_path / "days", tmp_path / "cube"
    for day in (1, 2, 3, 5, 6):
        values = random.normal(280, 10, (4, 5, 4))
        write_day(days, day, np.where(random.random(values.shape) < 0.2, np.nan, values), steps=4)
    firecube.ingest("netcdf", days, cube, zarr_chunk_shape={"time": 3, "y": 2, "x": 3})
    t2m = xr.open_zarr(cube).t2m.load()
    broken = {"max-missing": t2m.isnull().mean(("y", "x")) > 0.2, "range": ((t2m < 260) | (t2m > 300)).any(("y", "x"))}
    want = sorted(
        (rule, time.strftime("%Y-%m-%dT%H"), [f"{time.day}.nc"]) for rule, steps in broken.items() for time in t2m.time[steps].to_index()
    )
    rules = ("--max-missing", "0.2", "--range", "t2m=260:300")
    assert 5 < len(want) < 35
    assert sorted(faults(firecube, cube, *rules, "--last", "99")) == want
    assert sorted(faults(firecube, cube, *rules, "--time-range", "2024-01-02:2024-01-02")) == [f for f in want if f[2] == ["2.nc"]]
    assert sorted(faults(firecube, cube, *rules)) == [f for f in want if f[1] == "2024-01-06T18"]
    assert faults(firecube, cube, "--range", f"t2m={t2m.min().item():.2f}:{t2m.max().item():.2f}", "--last", "99") == []

    assert faults(firecube, cube, "--no-gaps", "--max-age", "6h") == [
        ("max-age", "2024-01-06T18", ["6.nc"]),
        ("no-gaps", "2024-01-03T18", []),
    ]
    assert faults(firecube, cube, "--no-gaps", "--max-age", "36500d", "--last", "8") == []
    assert faults(firecube, cube, "--no-gaps", "--time-range", "2024-01-01:2024-01-03") == []
    assert faults(firecube, cube, "--no-gaps", "--time-range", "2025:2025") == [("has-data", "", [])]
    assert "did you mean 't2m'" in firecube("check", "-p", cube, "--range", "t2n=0:1", expect=1).stderr
    for wrong in ([], ["--range", "t2m=5:1"], ["--max-missing", "20"]):
        firecube("check", "-p", cube, *wrong, expect=2)


def test_real_files_with_a_packed_variable_and_a_360_day_calendar(firecube, corpus, tmp_path):
    radar, model = tmp_path / "radar", tmp_path / "model"
    firecube.ingest("netcdf", corpus / "series" / "bom_radar_rainfall", radar)
    rain = xr.open_zarr(radar).precipitation.load()
    peaks = rain.max(rain.dims[1:]).to_numpy()
    limit = round(float(np.median(peaks)), 2)
    found = faults(firecube, radar, "--range", f"precipitation=0:{limit}", "--last", "99")
    assert 0 < len(found) == (peaks.round(2) > limit).sum()

    firecube.ingest("netcdf", corpus / "series" / "cmip5_hadgem2_360day" / "*_20[0-3]???-*.nc", model)
    firecube("chunks", "delete-span", "-p", model, "--time-range", "2010-02:2010-02", "-y")
    assert faults(firecube, model, "--no-gaps", "--time-range", "2009:2010-01") == []
    assert faults(firecube, model, "--no-gaps", "--time-range", "2010-02:2010-03") == [("no-gaps", "2010-01-16T00", [])]


def test_only_the_tile_at_fault_is_named_and_stand_ins_are_missing(firecube, tmp_path):
    for name, day, x, value in (("west", 1, [0.0, 1.0], 5), ("east", 1, [2.0, 3.0], 99), ("next", 2, [0.0, 1.0], 5)):
        coords = {"time": [np.datetime64(f"2024-01-0{day}", "ns")], "y": [0.0, 1.0], "x": x}
        xr.Dataset({"n": (("time", "y", "x"), np.full((1, 2, 2), value, "i2"))}, coords).to_netcdf(tmp_path / f"{name}.nc")
    firecube.ingest("netcdf", tmp_path / "*.nc", tmp_path / "cube", grow_dims="x")
    assert faults(firecube, tmp_path / "cube", "--range", "n=1:9", "--max-missing", "0.4", "--last", "2") == [
        ("range", "2024-01-01T00", ["east.nc"]),
        ("max-missing", "2024-01-02T00", ["next.nc"]),
    ]


@pytest.mark.parametrize("output", ["zarr", "parquet"])
def test_a_file_that_fails_the_gate_is_never_published(firecube, tmp_path, output):
    days, target = tmp_path / "days", tmp_path / "target"
    write_day(days, 1, 280, steps=2)
    write_day(days, 2, np.array([280, np.nan])[:, None, None], steps=2)
    write_day(days, 3, 400, steps=2)
    write_day(days, 4, 290, steps=2)

    def ingest(expect, **options):
        rules = {"check_max_missing": "0.9", "check_range": "t2m=180:340"}
        done = firecube.ingest("netcdf", days, target, "--resume", "--output-format", output, expect=expect, **rules | options)
        return done.stderr

    def stored():
        return (xr.open_zarr(target) if output == "zarr" else pd.read_parquet(target)).t2m.values.ravel()

    assert "fails --check-" in ingest(1)
    errors = ingest(1, on_error="skip")
    assert "2.nc: t2m at its step 2 of 2 fails --check-max-missing" in errors and "such as 400" in errors
    assert set(np.round(stored()[~np.isnan(stored())])) == {280, 290}
    write_day(days, 2, 281, steps=2)
    write_day(days, 3, 282, steps=2)
    ingest(0)
    assert set(np.round(stored())) == {280, 281, 282, 290}


def test_the_gate_judges_processed_values(firecube, tmp_path):
    days = tmp_path / "days"
    write_day(days, 1, 280)
    celsius = {"units": {"t2m": "degC"}, "check_range": "t2m=-60:60"}
    firecube.ingest("netcdf", days, tmp_path / "a", **celsius)
    masked = firecube.ingest("netcdf", days, tmp_path / "b", where="t2m > 300", check_max_missing="0.5", expect=1)
    assert "20 of 20 values are missing" in masked.stderr
    assert "did you mean 't2m'" in firecube.ingest("netcdf", days, tmp_path / "c", check_range="t2n=0:1", expect=1).stderr
    # The units are remembered, and the rules judge what they give.
    write_day(days, 2, 350)
    assert "such as 76.85" in firecube.ingest("netcdf", days, tmp_path / "a", "--resume", check_range="t2m=-60:60", expect=1).stderr


@pytest.mark.parametrize("output", ["parquet", "delta"])
def test_tables_are_judged_item_by_item(firecube, tmp_path, output):
    days, table = tmp_path / "days", tmp_path / "table"
    days.mkdir()
    for name, day, values in (("z", 1, [1, 2, 3, 4]), ("b", 2, [1, None, None, None]), ("a", 4, [1, 2, 3, 99.5])):
        times = pd.date_range(f"2024-01-0{day}", periods=4, freq="6h")
        pd.DataFrame({"time": times, "Temp": values}).to_csv(days / f"{name}.csv", index=False)
    firecube.ingest("csv", days, table, "--output-format", output, parquet_row_group_size=3)
    rules = ("--max-missing", "0.5", "--range", "temp=0:50")
    missing, outside = ("max-missing", "2024-01-02T00", ["b.csv"]), ("range", "2024-01-04T00", ["a.csv"])
    assert faults(firecube, table, *rules) == [outside]
    assert faults(firecube, table, *rules, "--last", "2") == [missing, outside]
    assert faults(firecube, table, *rules, "--time-range", "2024-01-01:2024-01-02T06:00") == []
    assert faults(firecube, table, "--no-gaps", "--max-age", "1d") == [
        ("max-age", "2024-01-04T18", ["a.csv"]),
        ("no-gaps", "2024-01-02T18", []),
    ]


def test_the_gate_judges_a_long_file_as_a_whole(firecube, tmp_path):
    # Its pieces are read on their own, and the first of them have no values at all.
    rows, source = 400_000, tmp_path / "long.csv"
    source.write_text("id,station,v\n" + "".join(f"{i},Ny-Alesund,{'' if i < rows // 2 else 1.5}\n" for i in range(rows)))
    assert "200000 of 400000" in firecube.ingest("csv", source, tmp_path / "t", check_max_missing="0.49", expect=1).stderr
    assert not list((tmp_path / "t").glob("*.parquet"))
    firecube.ingest("csv", source, tmp_path / "t", check_max_missing="v=0.5")
    assert pq.read_table(tmp_path / "t").num_rows == rows
