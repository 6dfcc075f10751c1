"""What a forecast costs when its fields arrive one file a run, shuffled: python arrivals.py [--firecube BINARY].

It has 10 members, 40 steps and 5 fields of half a degree for each. Every file is deleted after its run.
The cost of a run is its CPU time, which other load on the machine disturbs least.
"""

import argparse
import itertools
import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import eccodes
import numpy as np
import xarray as xr
from generate import smooth_field

SHAPE = (361, 720)
GRID = {
    "Ni": SHAPE[1],
    "Nj": SHAPE[0],
    "iDirectionIncrement": 500_000,
    "jDirectionIncrement": 500_000,
    "latitudeOfFirstGridPoint": 90_000_000,
    "latitudeOfLastGridPoint": -90_000_000,
    "longitudeOfLastGridPoint": 359_500_000,
}
STEPS = range(0, 120, 3)
# Each field's variable, its short name and its pressure level.
KINDS = (("t", "t", 500), ("t", "t", 850), ("u", "u", 500), ("u", "u", 850), ("t2m", "2t", None))
# A median over this many runs stands for the one in their middle, or for the last.
WINDOW = 9

Field = tuple[int, int, tuple[str, str, int | None]]


def encode(field: Field, values: np.ndarray) -> bytes:
    member, step, (_, short_name, level) = field
    handle = eccodes.codes_grib_new_from_samples("regular_ll_pl_grib2")
    keys: dict[str, Any] = {**GRID, "productDefinitionTemplateNumber": 1, "number": member, "step": step}
    keys |= {"shortName": short_name, "bitsPerValue": 16} | ({"level": level} if level else {})
    for key, value in keys.items():
        eccodes.codes_set(handle, key, value)
    eccodes.codes_set_values(handle, values.ravel())
    message = bytes(eccodes.codes_get_message(handle))
    eccodes.codes_release(handle)
    return message


def decode(message: bytes) -> np.ndarray:
    handle = eccodes.codes_new_from_message(message)
    values: np.ndarray = eccodes.codes_get_values(handle).astype("f4").reshape(SHAPE)
    eccodes.codes_release(handle)
    return values


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def ingest(argv: list[str]) -> tuple[float, int]:
    """The CPU seconds of a run, and the bytes that it wrote."""
    before = cpu_seconds()
    done = subprocess.run(argv, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return cpu_seconds() - before, json.loads(done.stdout)["metrics"]["pipeline"]["storage_client_bytes_written"]


def check(cube: Path, checksums: dict[Field, int]) -> None:
    stored = xr.open_zarr(cube, chunks=None)
    for (member, step, (name, _, level)), checksum in checksums.items():
        labels = {"number": member, "step": np.timedelta64(step, "h")} | ({"isobaricInhPa": level} if level else {})
        if hash(stored[name].sel(labels).values.tobytes()) != checksum:
            sys.exit(f"{name} at {labels} is not what ecCodes reads")


def measure(firecube: str, folder: Path, members: int) -> None:
    incoming, cube = folder / "incoming", folder / "cube.zarr"
    incoming.mkdir()
    room = {"steps": f"0-{STEPS[-1]}/{STEPS.step}", "members": f"0-{members - 1}", "levels": "500,850"}
    argv = [firecube, "ingest", "grib", "-i", str(incoming), "-t", str(cube), "--resume"]
    argv += [f"--option={name}={value}" for name, value in room.items()]
    fields: list[Field] = list(itertools.product(range(members), STEPS, KINDS))
    random.Random(0).shuffle(fields)
    weather = 260 + 12 * smooth_field(np.random.default_rng(0), SHAPE).astype("f8")

    runs, checksums = [], {}
    for number, field in enumerate(fields):
        message = encode(field, np.roll(weather, number, axis=1) + number / 100)
        checksums[field] = hash(decode(message).tobytes())
        path = incoming / f"{number:04}.grib2"
        path.write_bytes(message)
        runs.append(ingest(argv))
        path.unlink()
    check(cube, checksums)

    seconds, written = zip(*runs, strict=True)
    size = sum(file.stat().st_size for file in cube.rglob("*") if file.is_file() and ".firecube" not in file.parts)
    tenth, last = statistics.median(seconds[9 - WINDOW // 2 :][:WINDOW]), statistics.median(seconds[-WINDOW:])
    print(f"{len(fields)} runs wrote {sum(written) / 1e6:.0f} MB for a cube of {size / 1e6:.0f} MB: {sum(written) / size:.2f}x")
    print(f"the last run took {1000 * last:.0f} ms of CPU, and the tenth {1000 * tenth:.0f} ms: {last / tenth:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--firecube", default="firecube")
    parser.add_argument("--members", type=int, default=10, help="each adds 200 fields")
    parser.add_argument("--keep", type=Path, help="an empty folder in which to leave the cube")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(args.firecube, args.keep or Path(scratch), args.members)


if __name__ == "__main__":
    main()
