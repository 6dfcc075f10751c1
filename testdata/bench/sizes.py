"""Compare stored sizes on real files: python sizes.py [--firecube BINARY] FILE_OR_FOLDER ...

Each file becomes a cube at default settings. Its chunks are then compressed again in three other ways: by c-blosc
with zstd at level 1 and byte shuffle, by klauspost's zstd after a byte shuffle, and as xarray does by default, with
zstd at level 3 and no shuffle. Exits 1 if a cube is over 5% larger than it would be with the best of these.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numcodecs

TOLERANCE = 1.05
PRODUCTS = {
    "netcdf": (".nc", ".nc4", ".cdf"),
    "grib": (".grib", ".grib2", ".grb", ".grb2"),
    "geotiff": (".tif", ".tiff"),
    "hdf5": (".h5", ".hdf5", ".he5"),
    "hdf4": (".hdf",),
    "jpeg2000": (".jp2",),
}
KLAUSPOST = 'zarr_codecs=["shuffle", {"name": "zstd", "level": 1}]'
PEERS = ("blosc", "klauspost", "xarray")


def product_of(source: Path) -> str:
    return next((product for product, suffixes in PRODUCTS.items() if source.suffix.lower() in suffixes), "")


def ingested(firecube: str, source: Path, cube: Path, *options: str) -> bool:
    command = [firecube, "ingest", product_of(source), "-i", str(source), "-t", str(cube)]
    return subprocess.run([*command, *(f"--option={o}" for o in options)], capture_output=True).returncode == 0


def blosc_chunks(cube: Path) -> Iterator[tuple[Path, int]]:
    """The chunks of numbers, each with the size of its elements."""
    for document in sorted(cube.rglob("zarr.json")):
        codecs = json.loads(document.read_text()).get("codecs", [])
        if codecs and codecs[-1]["name"] == "blosc":
            for chunk in sorted(document.parent.rglob("*")):
                if chunk.is_file() and chunk.relative_to(document.parent).parts[0] == "c":
                    yield chunk, codecs[-1]["configuration"]["typesize"]


def sizes(cube: Path, by_klauspost: Path) -> Counter[str]:
    """The bytes of all chunks by each method, and those of the metadata."""
    total = Counter(metadata=sum(document.stat().st_size for document in cube.rglob("zarr.json")))
    for chunk, element_size in blosc_chunks(cube):
        frame = chunk.read_bytes()
        values = numcodecs.Blosc().decode(frame)
        total["firecube"] += len(frame)
        total["blosc"] += len(numcodecs.Blosc("zstd", 1, numcodecs.Blosc.SHUFFLE, typesize=element_size).encode(values))
        total["klauspost"] += (by_klauspost / chunk.relative_to(cube)).stat().st_size
        total["xarray"] += len(numcodecs.Zstd(0).encode(values))
    return total


def within_tolerance(firecube: str, source: Path) -> bool | None:
    """Prints a row for the file. None means that it makes no cube of numbers at default settings."""
    with tempfile.TemporaryDirectory() as scratch:
        cube, other = Path(scratch, "default"), Path(scratch, "klauspost")
        if not (ingested(firecube, source, cube) and ingested(firecube, source, other, KLAUSPOST)):
            return None
        total = sizes(cube, other)
    if not total["firecube"]:
        return None
    best = min(total[peer] for peer in PEERS)
    whole = (total["firecube"] + total["metadata"]) / (best + total["metadata"])
    ratios = " ".join(f"{total['firecube'] / total[peer]:9.2f}" for peer in PEERS)
    print(f"{total['firecube']:9} {ratios} {whole:9.3f}  {source.name}", flush=True)
    return whole <= TOLERANCE


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("--firecube", default="firecube")
    arguments = parser.parse_args()
    files = [file for path in arguments.inputs for file in (path, *sorted(path.rglob("*"))) if product_of(file)]
    print("The bytes of the chunks, their ratio to each peer's, and that of the whole cube to the best.")
    print(" ".join(f"{title:>9}" for title in ("firecube", *PEERS, "cube")))
    results = Counter(within_tolerance(arguments.firecube, file) for file in files)
    print(f"{results[True]} cubes are within 5% of the best, {results[False]} are not, {results[None]} files made none")
    sys.exit(1 if results[False] else 0)
