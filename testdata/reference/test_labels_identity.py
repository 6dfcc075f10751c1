"""A file whose path gives other labels is another item, even where an equal one has gone."""

import shutil

import pandas as pd
import xarray as xr
from test_labels import grid, write


def test_a_cleared_member_is_not_taken_for_the_next(firecube, tmp_path):
    write(tmp_path / "in/r1/x.nc", grid(0))
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", path_pattern="{member}/*.nc")
    shutil.move(tmp_path / "in/r1", tmp_path / "in/r2")
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "c.zarr", "--resume")
    assert list(xr.open_zarr(tmp_path / "c.zarr").member.values) == ["r1", "r2"]


def test_a_cleared_station_is_not_taken_for_the_next(firecube, tmp_path):
    write(tmp_path / "in/a/x.csv", "v\n0\n")
    firecube.ingest("csv", tmp_path / "in", tmp_path / "t.parquet", path_pattern="{station}/*.csv")
    shutil.move(tmp_path / "in/a", tmp_path / "in/b")
    firecube.ingest("csv", tmp_path / "in", tmp_path / "t.parquet", "--resume")
    shutil.move(tmp_path / "in", tmp_path / "moved")
    firecube.ingest("csv", tmp_path / "moved", tmp_path / "t.parquet", "--resume")
    assert sorted(pd.read_parquet(tmp_path / "t.parquet").station) == ["a", "b"]
