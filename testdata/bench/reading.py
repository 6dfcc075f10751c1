"""Time zarr-python on firecube's cube and on the peers': python reading.py [--firecube BINARY] [CASE ...].

Every tool writes its cube of a case of race.py once. The cubes then take turns, in the page cache, and the median
counts. A read opens each gridded variable and takes its middle map, or the time series of its middle cell.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import race
import zarr

USUAL_CASES = [name for name in ("grid", "rechunk", "many", "real") if name in race.CASES]


def middle_map(array: Any) -> Any:
    return array[array.shape[0] // 2]


def middle_series(array: Any) -> Any:
    return array[:, array.shape[1] // 2, array.shape[2] // 2]


def compare(name: str, args: argparse.Namespace, scratch: Path) -> None:
    source = race.workload(name, args, scratch)
    cubes = {tool: scratch / tool for tool in ("firecube", *race.CASES[name][0].peers)}
    for tool, cube in cubes.items():
        race.run(race.command(tool, name, source, cube, args.firecube))
    variables = [key for key, array in zarr.open_group(cubes["firecube"], mode="r").arrays() if array.ndim == 3]
    for label, read in (("map", middle_map), ("series", middle_series)):
        walls: dict[str, list[float]] = {tool: [] for tool in cubes}
        cpus: dict[str, list[float]] = {tool: [] for tool in cubes}
        values = {}
        for _ in range(args.runs):
            for tool, cube in cubes.items():
                wall, cpu = time.perf_counter(), time.process_time()
                values[tool] = [read(zarr.open_array(cube / variable, mode="r")) for variable in variables]
                walls[tool].append(time.perf_counter() - wall)
                cpus[tool].append(time.process_time() - cpu)
        for tool in cubes:
            np.testing.assert_equal(values["firecube"], values[tool])
            wall, cpu = 1000 * statistics.median(walls[tool]), 1000 * statistics.median(cpus[tool])
            print(f"  {name:8} {label:7} {tool:12} {wall:7.0f} ms {cpu:7.0f} ms of CPU", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=USUAL_CASES, help="default: all")
    parser.add_argument("--firecube", default="firecube")
    parser.add_argument("--data", type=Path, default=Path(tempfile.gettempdir()) / "firecube-bench")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    arguments.data.mkdir(parents=True, exist_ok=True)
    for case_name in arguments.cases or USUAL_CASES:
        with tempfile.TemporaryDirectory(dir=arguments.data) as folder:
            compare(case_name, arguments, Path(folder))
