"""The options valid_range and encoding, and what a run reports of them."""

import json

import numpy as np
import pytest
import xarray as xr
from made_up import series, write
from test_values import TABLE, column

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("options, want, masked", [({}, [1, np.nan], 1), ({"valid_range": "ignore"}, [1, 251], 0)])
def test_a_table_counts_what_it_masks(firecube, tmp_path, options, want, masked):
    source = series(tmp_path / "in", (np.array([1, 251], "i2"), {"valid_max": np.int16(100)}))
    done = firecube.ingest("netcdf", source, tmp_path / "t.parquet", *TABLE, **options)
    np.testing.assert_array_equal(column(tmp_path / "t.parquet", "v"), want)
    assert json.loads(done.stdout)["metrics"]["pipeline"]["values_outside_valid_range"] == masked


def test_a_cube_counts_what_it_masks(firecube, tmp_path):
    source = series(tmp_path / "in", *[(np.array([1, 251], "i2"), {"valid_max": np.int16(100)})] * 2)
    done = firecube.ingest("netcdf", source, tmp_path / "c.zarr", valid_range="mask")
    assert json.loads(done.stdout)["metrics"]["pipeline"]["values_outside_valid_range"] == 2


def test_latin1_attributes_are_mended_with_advice_that_works(firecube, tmp_path):
    source = write(tmp_path / "in.nc", v=("time", [1], {"units": "°C".encode("latin1"), "site": b"Gr\xf8nland"}))
    done = firecube.ingest("netcdf", source, tmp_path / "c.zarr")
    assert done.stderr.count("--force-reingest --encoding latin1") == 1
    assert xr.open_zarr(tmp_path / "c.zarr").v.site == "Gr\ufffdnland"
    firecube.ingest("netcdf", source, tmp_path / "c.zarr", "--force-reingest", encoding="latin1")
    assert xr.open_zarr(tmp_path / "c.zarr").v.attrs == {"units": "°C", "site": "Grønland"}


def test_a_lone_file_keeps_its_wrong_range_and_its_values(firecube, corpus, tmp_path):
    firecube.ingest("netcdf", corpus / "awkward" / "pre.8912.mon.nc", tmp_path / "c.zarr")
    rain = xr.open_zarr(tmp_path / "c.zarr").load().pre
    assert rain.valid_range == [0, 500] and rain.max() > 1339
