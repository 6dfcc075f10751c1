"""Writes small HDF4 files with the HDF4 library: plain ones, and grids and swaths laid out as HDF-EOS2 does it.

Usage: python make_hdf4.py hdf4
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyhdf.V  # noqa: F401 (HDF.vgstart needs it)
import pyhdf.VS  # noqa: F401
from pyhdf.HDF import HC, HDF
from pyhdf.SD import SD, SDC

TYPES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64")
ROWS, COLUMNS = 20, 15
# Each field has its dimensions, its values and its attributes.
Fields = dict[str, tuple[tuple[str, ...], np.ndarray, dict[str, Any]]]


def ramp(dtype: str, shape: tuple[int, ...] = (ROWS, COLUMNS)) -> np.ndarray:
    """It has runs, and no two rows are alike."""
    return (np.arange(np.prod(shape)).reshape(shape) // 4 % 101).astype(dtype)


def add(file: SD, name: str, dims: tuple[str, ...], values: np.ndarray, attrs: dict[str, Any], compress: tuple = ()) -> int:
    dataset = file.create(name, getattr(SDC, values.dtype.name.upper()), values.shape)
    for index, dim in enumerate(dims):
        dataset.dim(index).setname(dim)
    for key, value in attrs.items():
        if key == "_FillValue":
            dataset.setfillvalue(value)
        else:
            setattr(dataset, key, value)
    if compress:
        dataset.setcompress(*compress)
    dataset[:] = values
    ref: int = dataset.ref()
    dataset.endaccess()
    return ref


def create(path: Path) -> SD:
    return SD(str(path), SDC.WRITE | SDC.CREATE | SDC.TRUNC)


def plain(path: Path) -> Path:
    file = create(path)
    file.title, file.numbers = "made up", [1.5, 2.5]
    for dtype in TYPES:
        add(file, dtype, ("row", "column"), ramp(dtype), {"units": "K"})
    add(file, "deflated", (), ramp("int16"), {}, (SDC.COMP_DEFLATE, 6))
    add(file, "runs", (), ramp("uint8"), {}, (SDC.COMP_RLE,))
    file.select("int8").dim(0).setscale(SDC.FLOAT32, [10.0 + row for row in range(ROWS)])
    file.select("int8").dim(1).setstrs("a column", "1", "%d")
    file.create("unwritten", SDC.INT16, (2, 3)).setfillvalue(-7)
    # Two datasets that grow in turn are stored in linked blocks.
    growing = [file.create(name, SDC.INT32, (SDC.UNLIMITED, COLUMNS)) for name in ("grown", "other")]
    for row in range(ROWS):
        for dataset in growing:
            dataset[row] = ramp("int32")[row]
    file.end()
    return path


def repack(source: Path, target: Path, *flags: str) -> Path:
    subprocess.run(["hrepack", "-m", "1", *flags, "-i", source, "-o", target], check=True, capture_output=True)
    return target


def objects(group: str, entries: list[str]) -> str:
    lines = [f"GROUP={group}"]
    for number, entry in enumerate(entries, 1):
        inside = [f"\t\t{line}" for line in entry.split(";")]
        lines += [f"\tOBJECT={group}_{number}", *inside, f"\tEND_OBJECT={group}_{number}"]
    return "".join(f"\t\t{line}\n" for line in [*lines, f"END_GROUP={group}"])


def describe(name: str, settings: str, fields: Fields, maps: list[tuple[str, str, int, int]], number: int) -> str:
    """A structure with no settings is a swath."""

    def listed(kind: str, names: list[str]) -> str:
        dims = {field: ",".join(f'"{dim}"' for dim in fields[field][0]) for field in names}
        types = {field: fields[field][1].dtype.name.upper() for field in names}
        return objects(kind, [f'{kind}Name="{f}";DataType=DFNT_{types[f]};DimList=({dims[f]})' for f in names])

    kind = "Grid" if settings else "Swath"
    sizes = {dim: size for dims, values, _ in fields.values() for dim, size in zip(dims, values.shape, strict=True)}
    own = [f'{kind}Name="{name}"', *(f"{dim}={sizes.pop(dim)}" for dim in ("XDim", "YDim") if settings), *settings.split()]
    text = "".join(f"\t\t{line}\n" for line in own)
    text += objects("Dimension", [f'DimensionName="{dim}";Size={size}' for dim, size in sizes.items()])
    if not settings:
        mapped = [f'GeoDimension="{g}";DataDimension="{d}";Offset={o};Increment={i}' for g, d, o, i in maps]
        text += objects("DimensionMap", mapped) + objects("IndexDimensionMap", [])
        text += listed("GeoField", [field for field in fields if is_position(field)])
    text += listed("DataField", [field for field in fields if not is_position(field)]) + objects("MergedFields", [])
    return f"\tGROUP={kind.upper()}_{number}\n{text}\tEND_GROUP={kind.upper()}_{number}\n"


def is_position(field: str) -> bool:
    return field in ("Latitude", "Longitude")


def struct_metadata(structures: dict[str, tuple[str, Fields]], maps: Any = ()) -> str:
    text = ""
    for kind in ("Swath", "Grid", "Point"):
        own = [(name, *rest) for name, rest in structures.items() if kind == ("Grid" if rest[0] else "Swath")]
        described = "".join(describe(*structure, maps, number) for number, structure in enumerate(own, 1))
        text += f"GROUP={kind}Structure\n{described}END_GROUP={kind}Structure\n"
    return text + "END\n"


def eos(path: Path, structures: dict[str, tuple[str, Fields]], product: str = "MOD13A1", day: int = 1, maps: Any = ()) -> Path:
    file, hdf = create(path), HDF(str(path), HC.WRITE)
    groups, tables = hdf.vgstart(), hdf.vstart()
    inventory = {"SHORTNAME": product, "RANGEBEGINNINGDATE": f"2024-01-{day:02}", "RANGEBEGINNINGTIME": "10:35:00.000000"}
    file.HDFEOSVersion = "HDFEOS_V2.19"
    setattr(file, "StructMetadata.0", struct_metadata(structures, maps))
    setattr(file, "CoreMetadata.0", "".join(f'OBJECT = {k}\n VALUE = "{v}"\nEND_OBJECT = {k}\n' for k, v in inventory.items()))
    for name, (settings, fields) in structures.items():
        kind = "GRID" if settings else "SWATH"
        top, parts = groups.create(name), {}
        top._class = kind
        for part in (*(() if settings else ("Geolocation Fields",)), "Data Fields", f"{kind.title()} Attributes"):
            parts[part] = groups.create(part)
            parts[part]._class = f"{kind} Vgroup"
            top.insert(parts[part])
        for field, (dims, values, attrs) in fields.items():
            home = parts["Geolocation Fields" if is_position(field) else "Data Fields"]
            if values.ndim == 1 and not settings:
                home.add(HC.DFTAG_VH, tables.storedata(field, values.tolist(), HC.FLOAT32, field, ""))
            else:
                own_dims = tuple(f"{dim}:{name}" for dim in dims)
                home.add(HC.DFTAG_NDG, add(file, field, own_dims, values, attrs, (SDC.COMP_DEFLATE, 1)))
        for group in (*parts.values(), top):
            group.detach()
    tables.end()
    groups.end()
    file.end()
    hdf.close()
    return path


def tile(west: float = 1_000_000, cell: float = 1000) -> str:
    corners = f"UpperLeftPointMtrs=({west:f},5000000.0) LowerRightMtrs=({west + COLUMNS * cell:f},{5e6 - ROWS * cell:f})"
    return f"{corners} Projection=GCTP_SNSOID ProjParams=(6371007.181,0,0,0,0,0,0,0,0,0,0,0,0) SphereCode=-1"


def on_grid(**attrs: Any) -> Fields:
    return {"500m NDVI": (("YDim", "XDim"), ramp("int16"), {"_FillValue": 3, **attrs})}


def swath_positions(row: np.ndarray, column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scans of ten rows that overlap, and cross the date line."""
    return (179.9 + 0.01 * column + 0.002 * row + 180) % 360 - 180, 40 + 0.012 * row - 0.03 * (row // 10)


def swath() -> Fields:
    lon, lat = swath_positions(*np.mgrid[2:ROWS:5, 2:COLUMNS:5])
    coarse = ("along_5km", "across_5km")
    return {
        "Longitude": (coarse, lon.astype("f4"), {"units": "degrees_east"}),
        "Latitude": (coarse, lat.astype("f4"), {"units": "degrees_north"}),
        "pressure": (coarse, ramp("int16", lon.shape), {"scale_factor": 0.01, "add_offset": -15000.0}),
        "cloud": (("band", "along_1km", "across_1km"), ramp("uint8", (2, ROWS, COLUMNS)), {}),
        "roll": (coarse[:1], np.arange(len(lon), dtype="f4"), {}),
    }


SWATH_MAPS = [("along_5km", "along_1km", 2, 5), ("across_5km", "across_1km", 2, 5)]


def swath_in_hdf5(path: Path) -> Path:
    fields = swath()
    with h5py.File(path, "w") as file:
        file["HDFEOS INFORMATION/StructMetadata.0"] = np.bytes_(struct_metadata({"Orbit": ("", fields)}, SWATH_MAPS))
        for name, (_, values, _) in fields.items():
            file[f"HDFEOS/SWATHS/Orbit/{'Geolocation' if is_position(name) else 'Data'} Fields/{name}"] = values
    return path


def main(out: Path) -> None:
    out.mkdir(exist_ok=True)
    plain(out / "plain.hdf")
    grid = eos(out / "grid.hdf", {"Tile": (tile(), on_grid(scale_factor=10000.0, add_offset=0.0))})
    repack(grid, out / "chunked.hdf", "-c", "*:7x4", "-t", "*:GZIP 1")
    eos(out / "swath.hdf", {"mod06": ("", swath())}, "MOD06_L2", maps=SWATH_MAPS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
