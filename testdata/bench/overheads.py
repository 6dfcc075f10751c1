"""What slot workers and telemetry cost beside a plain run: python overheads.py GRID MANY [--firecube BINARY].

GRID and MANY are folders of those workloads. The variants take turns and the median counts.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from race import run


class Collector(BaseHTTPRequestHandler):
    """Accepts metrics and spans, and drops them."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    do_PUT = do_POST

    def log_message(self, format: str, *args: object) -> None:
        pass


def compare(label: str, plain: Callable[[], float], variant: Callable[[], float], target: Path, runs: int) -> None:
    samples: tuple[list[float], list[float]] = ([], [])
    for _ in range(runs):
        for seconds, timed in zip(samples, (plain, variant), strict=True):
            shutil.rmtree(target, ignore_errors=True)
            os.sync()
            seconds.append(timed())
    without, with_it = map(statistics.median, samples)
    print(f"{label:24} {with_it:5.2f} s against {without:5.2f} s: {with_it / without:.2f}x", flush=True)


def ingest(firecube: str, source: Path, target: Path, env: dict[str, str] | None = None) -> float:
    return run([firecube, "ingest", "netcdf", "-i", str(source), "-t", str(target)], env)[0]


def two_workers(firecube: str, source: Path, target: Path) -> float:
    """Each is pinned to a core and fills half of the slots; preallocating counts too."""
    job, half = ["netcdf", "-i", str(source), "-t", str(target)], (len(list(source.iterdir())) + 1) // 2
    start = time.perf_counter()
    run([firecube, "zarr", "preallocate", *job])
    cores = sorted(os.sched_getaffinity(0))[:2]
    commands = [["taskset", "-c", str(core), firecube, "ingest", *job, f"--slot-size={half}"] for core in cores]
    with ThreadPoolExecutor() as workers:
        list(workers.map(run, commands, ({"JOB_COMPLETION_INDEX": index} for index in "01")))
    return time.perf_counter() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grid", type=Path)
    parser.add_argument("many", type=Path)
    parser.add_argument("--firecube", default="firecube")
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadingHTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        cube, url = Path(scratch, "cube"), f"http://127.0.0.1:{collector.server_port}"
        exporting = {"FIRECUBE_PUSHGATEWAY_URL": url, "OTEL_EXPORTER_OTLP_ENDPOINT": url}
        on_grid, on_many = (partial(ingest, args.firecube, source, cube) for source in (args.grid, args.many))
        compare("two one-core workers", on_grid, partial(two_workers, args.firecube, args.grid, cube), cube, args.runs)
        compare("telemetry on grid", on_grid, partial(on_grid, exporting), cube, args.runs)
        compare("telemetry on many", on_many, partial(on_many, exporting), cube, args.runs)
