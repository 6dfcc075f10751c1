"""Small files that claim to be huge, and huge chunks, through the binary under a cap on its memory."""

import json
import resource
import struct
import sys
import zlib
from pathlib import Path

import h5py
import numcodecs
import numpy as np
import pytest
import rasterio
import zarr

sys.path.append(str(Path(__file__).parents[1] / "samples"))
from make_grib import message  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")


def ingest(firecube, product, source, *, megabytes=1000, expect):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))  # ends a run that would not

    target = source.with_name("cube.zarr")
    return firecube("ingest", product, "-i", source, "-t", target, "--option=pipeline_workers=2", expect=expect, preexec_fn=cap)


def hdf5(fill):
    def write(path):
        with h5py.File(path, "w", libver="latest") as file:
            fill(file)

    return "hdf5", write


def stored_chunk(file, side, stream, **filters):
    file.create_dataset("v", (side, side), "f4", chunks=(side, side), **filters).id.write_direct_chunk((0, 0), stream)


def doubling_links(file):
    group = file.create_group("0")
    for level in range(1, 50):
        parent = file.create_group(str(level))
        parent["a"] = parent["b"] = group
        group = parent


def nested_type(file):
    kind = np.dtype("i1")
    for _ in range(70):
        kind = np.dtype([("a", kind)])
    file.create_dataset("v", (1,), kind)


def raw(product, content):
    return product, lambda path: path.write_bytes(content)


def netcdf3(*fields):
    return raw("netcdf", b"CDF\1" + b"".join(f if isinstance(f, bytes) else struct.pack(">I", f) for f in fields) + bytes(64))


def tiff(width, height, data=b"", **changed):
    numbers = dict(width=256, height=257, bits=258, compression=259, offsets=273, bands=277, counts=279)
    tags = dict(width=width, height=height, bits=8, compression=8, offsets=8, bands=1, counts=len(data)) | changed
    entries = b"".join(struct.pack("<HHII", numbers[name], 4, 1, value) for name, value in tags.items())
    return raw("geotiff", b"II*\0" + struct.pack("<I", 8 + len(data)) + data + struct.pack("<H", len(tags)) + entries + bytes(4))


def overlapping_directories():
    """Each directory starts one entry after the last, and has 4,096 different tags."""
    entries = (struct.pack("<HHIHH", 1000 + i % 60_000, 3, 1, 0, 4096) for i in range(70_000))
    body = bytearray(b"II*\0" + struct.pack("<I", 18) + b"".join(entries))
    for i in range(4097, 65_000):
        body[8 + 12 * i : 12 + 12 * i] = struct.pack("<I", 18 + 12 * (i - 4096))
    return raw("geotiff", bytes(body))


def grib(side, copies=1):
    """Constant fields, which need no data. Each copy has its own step and level."""
    field = bytearray(message(np.zeros(9 * 13)))
    grid = field.index(struct.pack(">II", 13, 9)) - 30
    product = grid + 72
    packing = product + int.from_bytes(field[product : product + 4])
    field[grid + 30 : grid + 38] = struct.pack(">II", side, side)
    field[grid + 6 : grid + 10] = field[packing + 5 : packing + 9] = struct.pack(">I", side * side)
    content = b""
    for i in range(copies):
        field[product + 18 : product + 22] = field[product + 24 : product + 28] = struct.pack(">I", i)
        content += field
    return raw("grib", content)


def zarr_store(shape, chunks, chunk=None, **changed):
    def write(path):
        path.mkdir()
        document = dict(zarr_format=2, shape=shape, chunks=chunks, dtype="<f4", order="C", fill_value=0, compressor=None) | changed
        (path / ".zarray").write_text(json.dumps(document))
        if chunk:
            (path / ".".join("0" * len(shape))).write_bytes(chunk)

    return "zarr", write


ZEROS = zlib.compress(bytes(1 << 20))
HOSTILE = {
    "hdf5 shape": ("limit", hdf5(lambda f: f.create_dataset("v", (10**6, 10**6, 10**3), "f4", chunks=(10, 10, 10)))),
    "hdf5 contiguous shape": ("limit", hdf5(lambda f: f.create_dataset("v", (10**7, 10**7), "f4"))),
    "hdf5 coordinate": ("limit", hdf5(lambda f: f.create_dataset("x", (10**10,), "f8", chunks=(10**6,)).make_scale())),
    "hdf5 strings": ("limit", hdf5(lambda f: f.create_dataset("v", (1000,), "S100000000"))),
    "hdf5 short stream": ("corrupt", hdf5(lambda f: stored_chunk(f, 30_000, ZEROS, compression="gzip", shuffle=True))),
    "hdf5 whole chunk": ("limit", hdf5(lambda f: stored_chunk(f, 30_000, ZEROS, compression="lzf"))),
    "hdf5 largest whole chunk": ("corrupt", hdf5(lambda f: stored_chunk(f, 8192, b"\xff" * 9, compression="lzf", shuffle=True))),
    "hdf5 nested groups": ("limit", hdf5(lambda f: f.create_group("g/" * 100))),
    "hdf5 nested types": ("nested", hdf5(nested_type)),
    "hdf5 doubling links": ("limit", hdf5(doubling_links)),
    "netcdf3 dimensions": ("corrupt", netcdf3(0, 10, 2**31 - 1)),
    "netcdf3 attribute": ("truncated", netcdf3(0, 0, 0, 12, 1, 1, b"a\0\0\0", 6, 2**31 - 1)),
    "netcdf3 records": ("truncated", netcdf3(2**31 - 1, 10, 1, 1, b"t\0\0\0", 0, 0, 0, 11, 1, 1, b"v\0\0\0", 1, 0, 0, 0, 6, 8, 80)),
    "tiff side": ("limit", tiff(2**31, 2**31, ZEROS)),
    "tiff row": ("limit", tiff(2**22, 2, ZEROS, bands=60_000)),
    "tiff short stream": ("corrupt", tiff(40_000, 40_000, ZEROS * 30)),
    "tiff whole strip": ("limit", tiff(40_000, 40_000, ZEROS * 30, compression=32773)),
    "tiff sparse": ("limit", tiff(2**22, 2**22, offsets=0)),
    "tiff directories": ("corrupt", overlapping_directories()),
    "grib points": ("limit", grib(60_000)),
    "grib axes": ("limit", grib(1000, copies=5000)),
    "zarr shape": ("limit", zarr_store([10**7, 10**7], [10**4, 10**3])),
    "zarr chunk": ("limit", zarr_store([10**5, 10**5], [10**5, 10**5])),
    "zarr short stream": ("damaged", zarr_store([20_000] * 2, [20_000] * 2, ZEROS, compressor={"id": "zlib", "level": 1})),
    "zarr whole chunk": ("limit", zarr_store([20_000] * 2, [20_000] * 2, ZEROS, compressor={"id": "lz4"})),
    "zarr strings": ("limit", zarr_store([400], [400], ZEROS, dtype="<U1000000", fill_value="", compressor={"id": "zlib"})),
}


@pytest.mark.parametrize("case", HOSTILE)
def test_a_file_that_claims_too_much_is_refused(firecube, tmp_path, case):
    cause, (product, write) = HOSTILE[case]
    source = tmp_path / f"in.{product}"
    write(source)
    error = ingest(firecube, product, source, expect=1).stderr.splitlines()[-1]
    assert source.name in error and cause in error


def huge_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file.create_dataset("v", data=values, chunks=values.shape, compression=1, shuffle=True, fletcher32=True)


def huge_tiff(path, values):
    with rasterio.open(path, "w", "GTiff", *values.shape[::-1], 1, dtype=values.dtype, compress="zstd", blockysize=len(values)) as file:
        file.write(values, 1)


def huge_zarr(path, values):
    zarr.create_array(path, data=values, chunks=values.shape, compressors=numcodecs.Blosc(), zarr_format=2)


@pytest.mark.parametrize("product", ["hdf5", "geotiff", "zarr"])
def test_a_huge_chunk_is_not_held_in_memory(firecube, tmp_path, product):
    write, name = {"hdf5": (huge_hdf5, "v"), "geotiff": (huge_tiff, "band_data"), "zarr": (huge_zarr, "data")}[product]
    values = np.repeat(np.arange(5000 * 10, dtype="i4"), 1000).reshape(5000, -1)  # 200 MB, and held whole twice that
    write(tmp_path / f"in.{product}", values)
    ingest(firecube, product, tmp_path / f"in.{product}", megabytes=360, expect=0)
    assert np.array_equal(zarr.open_group(tmp_path / "cube.zarr")[name][...], values)


def test_the_largest_grib_field_fits_under_the_cap(firecube, tmp_path):
    product, write = grib(12_000)
    write(tmp_path / "in.grib")
    ingest(firecube, product, tmp_path / "in.grib", expect=0)
    assert not zarr.open_group(tmp_path / "cube.zarr")["t"][0, -1].any()
