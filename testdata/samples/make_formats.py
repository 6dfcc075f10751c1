"""Write formats/, small files that use every structure of HDF5 and NetCDF: python make_formats.py

It needs h5py, hdf5plugin and netCDF4. Element i of every array, in C order, is i * 7 % 101
(as text for strings), or else FILL; the attribute "unwritten" counts the latter.
"""

import ctypes
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np

FILL = 111
LIBRARY = ctypes.CDLL(h5py.h5p.__file__)  # for settings that h5py does not wrap


def ramp(shape: tuple[int, ...], dtype: Any = "i2") -> np.ndarray:
    return (np.arange(np.prod(shape, dtype=int)) * 7 % 101).reshape(shape).astype(dtype)


def sparse(group: h5py.Group, name: str, shape: tuple[int, ...], written: list[Any], **storage: Any) -> None:
    dataset, values = group.create_dataset(name, shape, "i2", fillvalue=FILL, **storage), ramp(shape)
    for part in written:
        dataset[part] = values[part]
    dataset.attrs["unwritten"] = np.count_nonzero(dataset[...] == FILL)


def low_level(group: h5py.Group, name: str, values: np.ndarray, plist: Any, stored: Any = None) -> None:
    stored = stored or h5py.h5t.py_create(values.dtype)
    h5py.Dataset(h5py.h5d.create(group.id, name.encode(), stored, h5py.h5s.create_simple(values.shape), plist))[...] = values


def storage(chunks: tuple[int, ...] | None = None) -> Any:
    plist = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    plist.set_obj_track_times(False)
    if chunks:
        plist.set_chunk(chunks)
    return plist


def layouts(file: h5py.File) -> None:
    values = ramp((5, 7))
    file["contiguous"], file["scalar"], file["empty"] = values, np.float32(0), ramp((0, 3))
    compact, implicit = storage(), storage((2, 3))
    compact.set_layout(h5py.h5d.COMPACT)
    implicit.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    low_level(file, "compact", values, compact)
    low_level(file, "implicit", values, implicit)
    limits = {"fixed": (9, 20), "extensible": (8, None), "btree": (None, None)}
    for name, limit in limits.items():
        file.create_dataset(name, data=values, chunks=(2, 3), maxshape=limit, compression="gzip", shuffle=True)
    file.create_dataset("single", data=values, chunks=values.shape, compression="gzip")
    sparse(file, "unallocated", (4,), [])
    sparse(file, "holes", (400,), [3, np.s_[290:293]], chunks=(1,), maxshape=(None,))


def filters(file: h5py.File) -> None:
    values = ramp((9, 60), "i4")
    settings: dict[str, dict[str, Any]] = {
        "fletcher32": dict(fletcher32=True),
        "deflate": dict(compression="gzip", shuffle=True, fletcher32=True),
        "lzf": dict(compression="lzf", shuffle=True),
        "szip": dict(compression="szip"),
        "scaleoffset": dict(scaleoffset=0, compression="gzip", fillvalue=7),
    }
    for name, setting in settings.items():
        file.create_dataset(name, data=values, chunks=(5, 60), **setting)
    file.create_dataset("scaleoffset_float", data=values.astype(">f4"), scaleoffset=2)
    masked = file.create_dataset("masked", data=values[:2], chunks=(1, 60), compression="gzip", shuffle=True)
    masked.id.write_direct_chunk((1, 0), values[1].tobytes(), filter_mask=0b11)

    edges, nbit, narrow = storage((4, 25)), storage((5, 60)), h5py.h5t.STD_I32BE.copy()
    edges.set_deflate(4)
    LIBRARY.H5Pset_chunk_opts(ctypes.c_int64(edges.id), 2)  # leave partial edge chunks unfiltered
    low_level(file, "raw_edges", values.astype("u1"), edges)
    narrow.set_precision(9)
    narrow.set_offset(3)
    nbit.set_filter(h5py.h5z.FILTER_NBIT)
    low_level(file, "nbit", values, nbit, narrow)


def plugins(file: h5py.File) -> None:
    import hdf5plugin

    for plugin in (hdf5plugin.Zstd(), hdf5plugin.BZip2(), hdf5plugin.LZ4(nbytes=1000), hdf5plugin.Blosc()):
        file.create_dataset(plugin.filter_name, data=ramp((9, 60), "f4"), chunks=(5, 60), **plugin)


def types(file: h5py.File) -> None:
    for dtype in ("i1", ">u2", ">i8", "f2", ">f8", ">c8", "S3"):
        file[np.dtype(dtype).name] = ramp((2, 3)).astype(dtype)
    file["text"] = ramp((4,), "U3").astype(object)
    file["named_type"] = h5py.enum_dtype({"clear sky": 0, "cloud": 7}, basetype=">i2")
    file.create_dataset("enum", data=[0, 7], dtype=file["named_type"])
    file.create_dataset("array", (2,), np.dtype(("i2", (3,))), chunks=(1,), shuffle=True)[...] = ramp((2, 3))
    file.attrs.update(
        text="grüße", fixed=np.bytes_("abc"), texts=["a", "bc"], one=np.array([3], ">i2"), half=np.float16(-1.5),
        several=np.array([1.5, 2], "f4"), flag=True, nothing=h5py.Empty("S1"), pointer=file["text"].ref,
        record=np.array((1, 2.5), [("n", "i1"), ("x", ">f8")]),
    )  # fmt: skip


def links(file: h5py.File, count: int = 10) -> None:
    file["a/b/values"] = ramp((3,))
    file["a/b/loop"], file["a/hard"] = file["a"], file["a/b/values"]
    file["absolute"], file["a/relative"] = h5py.SoftLink("/a/b/values"), h5py.SoftLink("./b/values")
    file["dangling"], file["circular"] = h5py.SoftLink("/nowhere"), h5py.SoftLink("/circular")
    dense = file.create_group("dense", track_order=file.libver[0] != "earliest")
    for n in reversed(range(count)):
        dense[f"link_{n}"] = file["a/b/values"]
        dense.attrs[f"attribute_{n}"] = n
    dense.attrs["huge"] = ramp((2100,))


def unsupported(file: h5py.File) -> None:
    file["fine"], file["compound"] = ramp((3,)), np.zeros(2, [("a", "i1"), ("b", "f4")])
    file["elsewhere"] = h5py.ExternalLink("other.h5", "/values")
    file.create_dataset("ragged", (1,), h5py.vlen_dtype("i2"))
    file.create_dataset("external", (1,), "i2", external=[("values.bin", 0, 2)])
    file.create_dataset("filter", (1,), "i2", compression=33333, allow_unknown_filter=True)
    file.create_virtual_dataset("virtual", h5py.VirtualLayout((1,), "i2"))


def large_indexes(file: h5py.File) -> None:
    """Paged arrays, deep trees and nested heap blocks, which are too large to commit."""
    links(file, 1500)
    for n in range(200):
        file.attrs[f"long_{n}"] = ramp((1900,))
    for name, compression in (("plain", None), ("deflated", "gzip")):
        options: dict[str, Any] = dict(compression=compression)
        sparse(file, f"fixed_{name}", (5000,), [7, np.s_[4090:]], chunks=(1,), **options)
        parts = [np.s_[:300], 140_000, 150_000, 299_999]
        sparse(file, f"extensible_{name}", (300_000,), parts, chunks=(1,), maxshape=(None,), **options)
        sparse(file, f"btree_{name}", (90, 90), [np.s_[2:]], chunks=(1, 1), maxshape=(None, None), **options)


def unusual_file(path: Path) -> h5py.File:
    """A user block, short addresses, and every message that can be shared in a heap."""
    plist = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    plist.set_userblock(1024)
    plist.set_sizes(4, 4)
    LIBRARY.H5Pset_shared_mesg_nindexes(ctypes.c_int64(plist.id), 1)
    LIBRARY.H5Pset_shared_mesg_index(ctypes.c_int64(plist.id), 0, 0x182A, 1)
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    access.set_libver_bounds(h5py.h5f.LIBVER_V18, h5py.h5f.LIBVER_V18)
    return h5py.File(h5py.h5f.create(bytes(path), fcpl=plist, fapl=access))


def netcdf_variable(group: Any, name: str, dtype: str, dims: tuple[str, ...], shape: tuple[int, ...], **storage: Any) -> Any:
    variable = group.createVariable(name, dtype, dims, **storage)
    variable[tuple(slice(n) for n in shape)] = ramp(shape, dtype)
    return variable


def netcdf(path: Path, form: Any) -> None:
    with netCDF4.Dataset(path, "w", format=form) as nc:
        nc.setncatts({"title": "sample", "one": np.int16(3), "several": np.array([1.5, 2], "f4")})
        for name, size in (("record", None), ("x", 3), ("station", 2), ("letters", 4)):
            nc.createDimension(name, size)
        netcdf_variable(nc, "x", "f8", ("x",), (3,)).units = "m"
        netcdf_variable(nc, "scalar", "i4", (), ())
        netcdf_variable(nc, "odd", "i2", ("record", "x"), (5, 3))
        if form != "NETCDF3_CLASSIC":  # which keeps a lone record variable, stored without padding
            netcdf_variable(nc, "second", "f4" if form == "NETCDF3_64BIT_OFFSET" else "u8", ("record",), (5,))
        nc.createVariable("station", "S1", ("station", "letters"))[:] = ramp((2, 1), "S4").view("S1")
        nc.createVariable("grade", "S1", ("station",))[:] = ramp((2,), "S1")
        if form == "NETCDF4":
            netcdf_variable(nc, "short", "i2", ("record",), (2,), fill_value=FILL).unwritten = 3
            inner = nc.createGroup("inner")
            inner.createDimension("y", 2)
            netcdf_variable(inner, "y", "f4", ("x", "y"), (3, 2), zlib=True, fletcher32=True)


if __name__ == "__main__":
    folder = Path(__file__).with_name("formats")
    folder.mkdir(exist_ok=True)
    for write in (layouts, filters, plugins, types, links, unsupported):
        for version in ("latest", "earliest") if write in (layouts, types, links) else ("latest",):
            with h5py.File(folder / f"{write.__name__}_{version}.h5", "w", libver=version) as file:
                write(file)
    with unusual_file(folder / "shared_messages.h5") as file:
        links(file)
        types(file)
        sparse(file, "holes", (9,), [3], chunks=(2,), compression="gzip")
    for form in ("NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"):
        netcdf(folder / f"{form.lower()}.nc", form)
