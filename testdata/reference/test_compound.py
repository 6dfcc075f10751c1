"""Compound types against h5py: each member is a variable of a cube, or a column of a table."""

import shutil

import h5py
import netCDF4
import numpy as np
import pyarrow.parquet as pq
import pytest
import xarray as xr
import zarr

pytestmark = pytest.mark.filterwarnings("ignore")


def members(path, values):
    if values.dtype.names is None:
        yield path, np.char.decode(values.astype("S")).astype("T") if values.dtype.kind in "SO" else values
    for name in values.dtype.names or ():
        yield from members(f"{path}/{name}", values[name])


def check(source, cube, left_out=()):
    root, compared = zarr.open_group(cube, mode="r"), []

    def compare(path, node):
        if isinstance(node, h5py.Dataset) and node.dtype.names and path not in left_out:
            for member, want in members(path, node[...]):
                np.testing.assert_array_equal(root[member][...], want, member, strict=False)
                assert want.dtype.kind == "T" or root[member].dtype.name == want.dtype.name
                compared.append(member)

    with h5py.File(source) as file:
        file.visititems(compare)
    return len(compared)


def test_real_files(firecube, corpus, tmp_path):
    ragged = ["vlen_chunked_compound", "vlen_contiguous_compound"]
    for product, name, left_out, count in [
        ("hdf5", "compound/radiosonde_10410_20140610_1200.h5", [], 13),
        ("hdf5", "hdf5/compound_datasets_latest.hdf5", ragged, 26),
        ("netcdf", "netcdf/S2008001.L3b_DAY_RRS.nc", [], 25),
    ]:
        cube = tmp_path / f"{count}.zarr"
        firecube.ingest(product, corpus / name, cube, **({"drop_variables": left_out} if left_out else {}))
        assert check(corpus / name, cube, left_out) == count


def test_soundings_become_rows(firecube, corpus, tmp_path):
    (source,) = (corpus / "compound").iterdir()
    (tmp_path / "in").mkdir()
    for day in (10, 11):
        shutil.copy(source, tmp_path / "in" / f"201406{day}.h5")
    flags = ("--output-format", "parquet")
    firecube.ingest("hdf5", tmp_path / "in", tmp_path / "table", *flags, group="data")
    table = pq.read_table(tmp_path / "table")
    with h5py.File(source) as file:
        for name in file["data"].dtype.names:
            np.testing.assert_array_equal(table[name].to_numpy(), np.tile(file["data"][name], 2))


@pytest.mark.parametrize("storage", [{}, {"chunks": (7, 4)}, {"chunks": (7, 4), "compression": "gzip", "shuffle": True}])
def test_members_of_every_kind(firecube, tmp_path, storage):
    inner = np.dtype([("a", ">i2"), ("b", "<f8", (2,))], align=True)
    kind = np.dtype([("flag", "?"), ("inner", inner, (3,)), ("name", "S5"), ("z", "c8"), ("matrix", ">u4", (2, 3))])
    records, rng = np.zeros((20, 9), kind), np.random.default_rng(1)
    for values in (records["inner"]["a"], records["inner"]["b"], records["name"], records["z"], records["matrix"]):
        values[...] = rng.integers(0, 30000, values.shape)
    records["flag"] = rng.random(records.shape) < 0.5
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("records", data=records, **storage)
        file["one"] = records[0, 0]
    chunks = {"phony_dim_0": 6, "matrix_dim_1": 2, "inner_dim_0": 2}
    firecube.ingest("hdf5", tmp_path / "a.h5", tmp_path / "cube.zarr", zarr_chunk_shape=chunks)
    assert check(tmp_path / "a.h5", tmp_path / "cube.zarr") == 12


def test_netcdf_records_stack_along_time_with_their_own_attributes(firecube, tmp_path):
    kind = np.dtype([("speed", "f4"), ("gusts", "i2"), ("station", "S1", (4,))], align=True)
    (tmp_path / "in").mkdir()
    for day in range(2):
        with netCDF4.Dataset(tmp_path / "in" / f"{day}.nc", "w") as file:
            file.createDimension("time", None)
            file.createVariable("time", "i4", "time").units = "days since 2024-01-01"
            file["time"][:] = [day]
            wind = file.createVariable("wind", file.createCompoundType(kind, "wind_type"), "time")
            wind.set_auto_chartostring(False)
            wind[:] = np.array([(1.5 + day, -day, list("Oslo"))], kind)
            missing = np.dtype([("speed", "f4"), ("gusts", "i2")], align=True)
            file.createCompoundType(missing, "missing_type")
            wind.missing_value = np.array((-9, -1), missing)
    firecube.ingest("netcdf", tmp_path / "in", tmp_path / "cube.zarr", group="wind")
    cube = xr.open_zarr(tmp_path / "cube.zarr")
    np.testing.assert_array_equal([cube.speed, cube.gusts], [[1.5, 2.5], [0, np.nan]])
    assert cube.station.values.tolist() == ["Oslo", "Oslo"] and cube.time[1] == np.datetime64("2024-01-02")
