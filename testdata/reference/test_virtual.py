"""`virtual=true`: the Icechunk library reads from the input files what a copy of them holds."""

import gzip
import json
import os
import shutil

import h5py
import netCDF4
import numpy as np
import pytest
import rasterio
import xarray as xr
from icechunk_library import Repository, Storage, open_repository, store
from seaweed import ACCESS_KEY, SECRET_KEY, s3  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:Numcodecs codecs", "ignore:endian-ness")

VIRTUAL = ("--output-format=icechunk", "--option=virtual=true")
DEFLATED = {"zlib": True, "chunksizes": (1, 8, 16)}


def write(path, days, kind="NETCDF4", dtype="f4", attrs=None, seed=0, descending=False, **storage):
    path.parent.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(path, "w", format=kind) as nc:
        for name, size in (("time", None), ("y", 20), ("x", 30)):
            nc.createDimension(name, size)
            labels = days if size is None else np.arange(size)
            nc.createVariable(name, "f8", (name,))[:] = labels[::-1] if descending and name == "y" else labels
        nc["time"].units = "days since 2024-01-01"
        nc.createVariable("mean", "f4", ("time",))[:] = days
        sst = nc.createVariable("sst", dtype, ("time", "y", "x"), **storage)
        sst.setncatts(attrs or {})
        for step, day in enumerate(days):  # the last rows stay unwritten
            sst[step, :15] = np.random.default_rng([day, seed]).uniform(0, 100, (15, 30))
    return path


def referred(target):
    return {os.path.basename(url) for url in open_repository(target).readonlySession({"branch": "main"}).allVirtualChunkLocations()}


def assert_like_a_copy(firecube, source, target, product="netcdf", **options):
    copy = target.with_name("copy.zarr")
    shutil.rmtree(copy, ignore_errors=True)
    firecube.ingest(product, source, copy, **options)
    cube = xr.open_zarr(store(open_repository(target, [f"file://{source}/"])), consolidated=False, chunks=None)
    xr.testing.assert_equal(cube, xr.open_zarr(copy))
    firecube("zarr", "validate", "-p", target)


@pytest.mark.parametrize(
    "storage",
    [
        {"kind": "NETCDF3_CLASSIC"},
        {"kind": "NETCDF3_64BIT_OFFSET", "dtype": "i2", "attrs": {"scale_factor": 0.5}},
        {**DEFLATED, "fletcher32": True, "fill_value": -999},
        {**DEFLATED, "dtype": ">f8", "endian": "big", "chunksizes": (2, 20, 7)},
    ],
    ids=str,
)
def test_netcdf_files_are_referred_to_and_take_a_late_one(firecube, tmp_path, storage):
    source, target = tmp_path / "my files", tmp_path / "cube"
    write(source / "2024" / "a#1%.nc", [0, 1], **storage)
    write(source / "c.nc", [4, 5], **storage)
    done = firecube.ingest("netcdf", source, target, *VIRTUAL)
    assert f'"file://{source}/": None' in json.loads(done.stdout)["python"]
    write(source / "b.nc", [2, 3], **storage)
    assert "copied" not in firecube.ingest("netcdf", source, target, "--resume").stderr
    assert len(referred(target)) == 3
    assert_like_a_copy(firecube, source, target)


def test_items_that_do_not_fit_are_copied_or_refused(firecube, tmp_path):
    source, target = tmp_path / "in", tmp_path / "cube"
    write(source / "0.nc", [0], zlib=True, chunksizes=(1, 20, 30))
    write(source / "1.nc", [1], **DEFLATED)
    write(source / "2.nc", [2], **DEFLATED, complevel=9)
    write(source / "3.nc", [3], kind="NETCDF3_CLASSIC")
    write(source / "4.nc", [4], **DEFLATED, descending=True)
    (source / "5.nc.gz").write_bytes(gzip.compress(write(tmp_path / "5.nc", [5], **DEFLATED).read_bytes()))
    assert "their values are copied" in firecube.ingest("netcdf", source, target, *VIRTUAL).stderr
    assert referred(target) == {"1.nc", "2.nc"}
    assert_like_a_copy(firecube, source, target)

    write(source / "6.nc", [6], **DEFLATED, dtype="i2", attrs={"scale_factor": 0.5})
    assert "6.nc: sst has another type" in firecube.ingest("netcdf", source, target, "--resume", expect=1).stderr


def test_changed_and_lost_files_are_found_and_mended(firecube, tmp_path):
    source, target = tmp_path / "in", tmp_path / "cube"
    for day in range(3):
        write(source / f"{day}.nc", [day], **DEFLATED)
    firecube.ingest("netcdf", source, target, *VIRTUAL)
    write(source / "0.nc", [0], **DEFLATED, seed=1)
    (source / "1.nc").rename(source / "moved.nc")
    write(source / "2.nc", [2, 3], **DEFLATED)
    report = json.loads(firecube("zarr", "validate", "-p", target, "--format=json", expect=1).stdout)
    assert sorted(os.path.basename(uri) for uri in report["items"]) == ["0.nc", "1.nc", "2.nc"]

    firecube.ingest("netcdf", [source / "0.nc", source / "2.nc"], target, "--resume")
    assert "--force-reingest" in firecube.ingest("netcdf", source, target, "--resume", expect=1).stderr
    firecube.ingest("netcdf", source / "moved.nc", target, "--force-reingest")
    assert_like_a_copy(firecube, source, target)
    firecube("inspect", target, "--html", tmp_path / "page.html")
    assert "Intake does not follow" in firecube("catalog", "intake", "-p", target).stderr

    write(source / "2.nc", [3, 4], **DEFLATED)
    assert "no longer has 2024-01-03" in firecube.ingest("netcdf", source, target, "--resume", expect=1).stderr
    firecube.ingest("netcdf", source / "2.nc", target, "--force-reingest")
    firecube("zarr", "validate", "-p", target)


def write_tiff(path, count=1, **profile):
    path.parent.mkdir(exist_ok=True)
    values = np.random.default_rng(count).uniform(0, 100, (count, 40, 50)).astype(profile.setdefault("dtype", "int16"))
    transform = rasterio.Affine(1, 0, 0, 0, -1, 40)
    with rasterio.open(path, "w", width=50, height=40, count=count, crs="EPSG:4326", transform=transform, **profile) as out:
        out.write(values)


TILED = {"tiled": True, "blockxsize": 16, "blockysize": 32}


@pytest.mark.parametrize(
    "profile",
    [
        {**TILED, "compress": "deflate", "nodata": -1},
        {**TILED, "compress": "zstd", "count": 2, "interleave": "band", "dtype": "float32", "nodata": -3.4e38},
        {"blockysize": 16, "endianness": "big"},
    ],
    ids=str,
)
def test_plain_tiffs_are_referred_to(firecube, tmp_path, profile):
    source, target = tmp_path / "in", tmp_path / "cube"
    for day in (1, 2):
        write_tiff(source / f"2024010{day}.tif", **profile)
    firecube.ingest("geotiff", source, target, *VIRTUAL, time_from="filename:%Y%m%d")
    assert len(referred(target)) == 2
    assert_like_a_copy(firecube, source, target, "geotiff", time_from="filename:%Y%m%d")


def test_a_tiff_with_a_predictor_is_refused(firecube, tmp_path):
    write_tiff(tmp_path / "in" / "a.tif", compress="deflate", predictor=2)
    assert "no predictor" in firecube.ingest("geotiff", tmp_path / "in", tmp_path / "cube", *VIRTUAL, expect=1).stderr


def test_one_hdf5_file_without_time_is_referred_to(firecube, tmp_path):
    source, target = tmp_path / "in", tmp_path / "cube"
    source.mkdir()
    with h5py.File(source / "a.h5", "w", userblock_size=512) as out:
        out["plain"] = np.arange(600, dtype=">i4").reshape(20, 30)
        out.create_dataset("lzf", data=np.arange(600.0).reshape(20, 30), compression="lzf")
    firecube.ingest("hdf5", source, target, *VIRTUAL)
    assert referred(target) == {"a.h5"}
    assert_like_a_copy(firecube, source, target, "hdf5")


def test_files_in_a_bucket_are_checked_by_their_etags(firecube, s3, tmp_path):  # noqa: F811
    folder, target = s3.new_uri("in"), tmp_path / "cube"
    s3.upload(write(tmp_path / "0.nc", [0], **DEFLATED, fill_value=-1), f"{folder}/0.nc")
    # A command that overlooked firecube's own setting must still stay on this machine.
    env = {**s3.env, "AWS_ENDPOINT_URL": f"{s3.endpoint}/overlooked"}
    firecube.ingest("netcdf", folder, target, *VIRTUAL, env=env)
    firecube("zarr", "validate", "-p", target, env=env)
    login = {"type": "S3", "field0": {"type": "Static", "field0": {"accessKeyId": ACCESS_KEY, "secretAccessKey": SECRET_KEY}}}

    def read():
        repository = Repository.open(Storage.newLocalFilesystem(str(target)), None, {f"{folder}/": login})
        return xr.open_zarr(store(repository), consolidated=False, chunks=None).sst.values

    np.testing.assert_array_equal(read(), xr.open_dataset(tmp_path / "0.nc").sst.values)
    s3.upload(write(tmp_path / "0.nc", [0], **DEFLATED, fill_value=-1, seed=1), f"{folder}/0.nc")
    with pytest.raises(RuntimeError, match="checksum"):
        read()
    assert "has changed" in firecube("zarr", "validate", "-p", target, env=env, expect=1).stdout
