"""Time firecube on inputs of unusual size and shape, and its other commands: python wide.py [--firecube BINARY] [CASE ...].

There are no peers here. Each case runs at --scale, so two scales show whether time
grows linearly and memory stays put. Inputs are written anew and removed afterwards.
With --via, each ingest is also run as a recipe, or through a plugin in Go or Python (see plugin_case.py).
"""

import argparse
import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import duckdb
import numpy as np
import plugin_case
from generate import new_file, put, smooth_field, table
from race import run

Steps = Iterator[tuple[str, list[str]]]
"""What to time: a label, and firecube's arguments. They run in a folder that holds the inputs as `in`."""

RNG = np.random.default_rng(1)
DEFLATED = dict(zlib=True, complevel=1, shuffle=True)


def ingest(product: str, target: str, *flags: str, **options: object) -> list[str]:
    settings = [f"--option={key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in options.items()]
    return ["ingest", product, "-i", "in", "-t", target, *flags, *settings]


def write_steps(path: Path, first: int, count: int, field: np.ndarray, storage: dict | None = None) -> None:
    with new_file(path, "NETCDF3_64BIT_OFFSET" if storage is None else "NETCDF4", list(range(first, first + count)), field.shape) as nc:
        variable = nc.createVariable("v", "f4", ("time", "lat", "lon"), **(storage or {}))
        block = storage["chunksizes"][0] if storage else 1
        for step in range(0, count, block):
            variable[step : step + block] = field + np.arange(first + step, first + step + block, dtype="f4")[:, None, None]


def one_file(out: Path, scale: float) -> Steps:
    write_steps(out / "all.nc", 0, round(2400 * scale), smooth_field(RNG, (721, 1440)))
    yield "one NetCDF file", ingest("netcdf", "cube")


def huge_chunk(out: Path, scale: float) -> Steps:
    steps = round(240 * scale)
    write_steps(out / "all.nc", 0, steps, smooth_field(RNG, (721, 1440)), dict(DEFLATED, chunksizes=(steps, 721, 1440)))
    yield "one source chunk", ingest("netcdf", "cube")


def variables(out: Path, scale: float) -> Steps:
    field = smooth_field(RNG, (90, 180))
    for step in range(25):
        with new_file(out / f"{step:02}.nc", "NETCDF4", [step], field.shape) as nc:
            for index in range(round(500 * scale)):
                put(nc, f"v{index}", field + step + index, np.nan, DEFLATED)
    yield f"{round(500 * scale)} variables in 24 files", ingest("netcdf", "cube", "--input-filters=!24.nc")
    yield "  and one more file", ingest("netcdf", "cube", "--resume")


def files(out: Path, scale: float) -> Steps:
    count, marker = round(100_000 * scale), 123_456_789
    write_steps(out / "0.nc", marker, 1, smooth_field(RNG, (16, 16)))
    before, _, after = (out / "0.nc").read_bytes().partition(np.array(marker, ">f8").tobytes())
    for step in range(count):
        (out / f"{step}.nc").write_bytes(before + np.array(step, ">f8").tobytes() + after)
    yield f"{count} files", ingest("netcdf", "cube", f"--input-filters=!{count - 1}.nc")
    yield "  and one more file", ingest("netcdf", "cube", "--resume")
    yield "  and nothing new", ingest("netcdf", "cube", "--resume")


def series(out: Path, scale: float) -> Steps:
    field, steps = smooth_field(RNG, (721, 1440)), round(480 * scale)
    for step in range(steps):
        write_steps(out / f"{step}.nc", step, 1, field)
    yield "maps to time series", ingest("netcdf", "series", zarr_chunk_shape={"time": steps, "lat": 32, "lon": 32})
    yield "maps, but for the second", ingest("netcdf", "cube", "--input-filters=!1.nc")
    yield "  and the second, late", ingest("netcdf", "cube", "--resume", on_late="insert")
    yield "  zarr validate", ["zarr", "validate", "-p", "cube"]
    yield "  inspect --html", ["inspect", "cube", "--html", "page.html"]
    yield "  catalog stac", ["catalog", "stac", "-p", "cube", "-o", "stac.json"]
    yield "  archive create", ["archive", "create", "-s", "cube", "-a", "cube.zip"]
    yield "  archive restore", ["archive", "restore", "-a", "cube.zip", "-t", "restored"]
    yield "  delete one step", ["chunks", "delete-span", "-p", "cube", "-y", "--time-range=2024-01-01T00:05:00:2024-01-01T00:05:00"]
    yield "maps, sharded", ingest("netcdf", "sharded", zarr_sharding=True)
    yield "maps, Zarr v2", ingest("netcdf", "v2", zarr_format=2)


def columns(out: Path, scale: float) -> Steps:
    count = round(2000 * scale)
    cells = ", ".join(f"round(hash(range, {index}) % 100000 / 100, 2) as c{index}" for index in range(count))
    duckdb.sql(f"select {cells} from range(20000)").write_csv(str(out / "wide.csv"))
    yield f"CSV of {count} columns", ingest("csv", "table")


def one_table(out: Path, scale: float) -> Steps:
    table(out, RNG, 1 / 12)
    (path,) = out.iterdir()
    rows = path.read_bytes().partition(b"\n")[2]
    with path.open("ab") as file:
        for _ in range(round(3e9 * scale / len(rows)) - 1):
            file.write(rows)
    yield "one CSV file", ingest("csv", "table")
    yield "  parquet validate", ["parquet", "validate", "-p", "table"]
    yield "  inspect --html", ["inspect", "table", "--html", "page.html"]


CASES: dict[str, Callable[[Path, float], Steps]] = {
    case.__name__: case for case in (one_file, huge_chunk, variables, files, series, columns, one_table)
}
PLUGINS = {"go": "opaque", "python": "xarray"}


def routed(arguments: list[str], via: str) -> list[str] | None:
    """The same ingest by another way and into a target of its own, if that way has it."""
    if via == "cli":
        return arguments
    if arguments[0] != "ingest":
        return None
    _, product, _, _, _, target, *flags = arguments
    if via in PLUGINS:
        return ["ingest", PLUGINS[via], "-i", "in", "-t", f"{via}/{target}", *flags] if product == "netcdf" else None
    source: dict[str, object] = {"format": product, "path": "in"}
    output: dict[str, object] = {"format": "zarr" if product == "netcdf" else "parquet", "path": f"{via}/{target}"}
    for flag, _, value in (flag.partition("=") for flag in flags):
        if flag == "--option":
            option, _, setting = value.partition("=")
            output[option] = setting if option == "on_late" else json.loads(setting)
        elif flag == "--resume":
            output["mode"] = "resume"
        else:
            source["input_filters"] = [value]
    Path("recipe.yaml").write_text(json.dumps({"inputs": {"files": source}, "outputs": {"product": output}}))
    return ["run", "recipe.yaml"]


def measure(name: str, args: argparse.Namespace, env: dict[str, str]) -> None:
    (inputs := Path("in")).mkdir()
    for label, step in CASES[name](inputs, args.scale):
        figures = ""
        for via in ("cli", *args.via):
            if arguments := routed(step, via):
                os.sync()
                seconds, peak = run([args.firecube, *arguments], env)
                figures += f" | {via} {seconds:6.2f} s {peak:4.0f} MB"
            if name == "one_file":  # several copies may not fit on the disk
                shutil.rmtree("cube" if via == "cli" else via)
        print(f"{label:28} {sum(file.stat().st_size for file in inputs.iterdir()) / 1e6:6.0f} MB{figures}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=CASES, help="default: all")
    parser.add_argument("--firecube", default="firecube", help="on PATH, or an absolute path")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--via", action="append", default=[], choices=("recipe", *PLUGINS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as installed:
        variables_of_plugins = plugin_case.prepare(options.firecube, Path(installed)) if PLUGINS.keys() & options.via else {}
        for case_name in options.cases or CASES:
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                measure(case_name, options, variables_of_plugins)
