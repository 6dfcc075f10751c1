"""Time firecube on a distant S3: python s3_latency.py [--firecube BINARY] [--grid FOLDER] [CASE ...].

SeaweedFS (`weed` on PATH) runs on loopback, behind a relay that holds back each reply.
A table gives each job's time, its requests, and the most of them that ran one after
another, which bounds what distance costs. With --grid, a folder of large NetCDF files is
also ingested with and without the delay, and the exit code is 1 if that misses the goal.
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import generate
import numpy as np
from wide import DEFLATED, RNG, Steps

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "reference"))

from seaweed import Service, seaweedfs  # noqa: E402


@dataclass
class Request:
    line: str
    start: float
    end: float = 0


class Relay:
    """Passes connections on to a port, and waits before the first bytes of each reply."""

    def __init__(self, port: int, delay: float) -> None:
        self.upstream, self.delay = port, delay
        self.requests: list[Request] = []
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        while True:
            client, _ = self.listener.accept()
            server = socket.create_connection(("127.0.0.1", self.upstream))
            waiting: list[Request] = []
            for ends in ((client, server, waiting, False), (server, client, waiting, True)):
                threading.Thread(target=self.copy, args=ends, daemon=True).start()

    def copy(self, source: socket.socket, sink: socket.socket, waiting: list[Request], is_reply: bool) -> None:
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        buffer = memoryview(bytearray(1 << 20))
        with suppress(OSError):
            while size := source.recv_into(buffer):
                if not is_reply and not waiting:
                    waiting.append(Request(bytes(buffer[:300]).partition(b" HTTP/")[0].decode("latin1"), time.perf_counter()))
                elif is_reply and waiting:
                    time.sleep(self.delay)
                    waiting[0].end = time.perf_counter()
                    self.requests.append(waiting.pop())
                sink.sendall(buffer[:size])
            sink.shutdown(socket.SHUT_WR)

    def run(self, command: list[str]) -> float:
        """Run a command against the relay, which then holds its requests alone."""
        self.requests.clear()
        env = {**os.environ, **Service(self.listener.getsockname()[1]).env}
        start = time.perf_counter()
        done = subprocess.run(command, env=env, capture_output=True)
        if done.returncode:
            sys.exit(done.stderr.decode())
        return time.perf_counter() - start

    def longest_chain(self) -> list[Request]:
        """The most requests of which none overlaps another."""
        chain: list[Request] = []
        for request in sorted(self.requests, key=lambda request: request.end):
            if not chain or request.start >= chain[-1].end:
                chain.append(request)
        return chain


def ingest(product: str, source: object, target: str, *flags: str) -> list[str]:
    return ["ingest", product, "-i", str(source), "-t", target, *flags]


def uploaded(service: Service, folder: Path) -> str:
    service.upload(folder, uri := service.new_uri("in"))
    return uri


def cube(service: Service, folder: Path, scale: float) -> Steps:
    generate.many(folder, RNG, scale / 10)
    names, target = sorted(path.name for path in folder.iterdir()), service.new_uri("cube.zarr")
    late, last = f"--input-filters=!{names[1]}", f"--input-filters=!{names[-1]}"
    yield f"{len(names) - 2} small NetCDF files to S3", ingest("netcdf", folder, target, late, last)
    yield "one more file", ingest("netcdf", folder, target, "--resume", late)
    yield "nothing new", ingest("netcdf", folder, target, "--resume", late)
    yield "the second file, late", ingest("netcdf", folder, target, "--resume", "--option=on_late=insert")
    yield "`zarr validate`", ["zarr", "validate", "-p", target]
    yield "`inspect`", ["inspect", target]
    yield "`inspect --html`", ["inspect", target, "--html", "page.html"]
    yield "`catalog stac`", ["catalog", "stac", "-p", target, "-o", "stac.json"]
    yield "`archive create`", ["archive", "create", "-s", target, "-a", "cube.zip"]
    yield "`archive restore`", ["archive", "restore", "-a", "cube.zip", "-t", service.new_uri("restored.zarr")]
    yield "that cube, from S3 to disk", ingest("zarr", target, "copy.zarr")
    yield "`chunks list`", ["chunks", "list", "-p", target]
    yield "`chunks delete-span` of a day", ["chunks", "delete-span", "-p", target, "-y", "--time-range=2024-01-01:2024-01-01"]
    yield "the same files, from S3 to disk", ingest("netcdf", uploaded(service, folder), "local.zarr")


def variables(service: Service, folder: Path, scale: float) -> Steps:
    count, field, target = round(500 * scale), generate.smooth_field(RNG, (90, 180)), service.new_uri("cube.zarr")
    for step in range(3):
        with generate.new_file(folder / f"{step}.nc", "NETCDF4", [step], field.shape) as nc:
            for index in range(count):
                generate.put(nc, f"v{index}", field + step + index, np.nan, DEFLATED)
    yield f"{count} variables in 2 files to S3", ingest("netcdf", folder, target, "--input-filters=!2.nc")
    yield "one more file", ingest("netcdf", folder, target, "--resume")
    yield "the same files, from S3 to disk", ingest("netcdf", uploaded(service, folder), "local.zarr")


def table(service: Service, folder: Path, scale: float) -> Steps:
    count, target = round(200 * scale), service.new_uri("table.parquet")
    for day in range(count):
        rows = (f"{date(2024, 1, 1) + timedelta(day)},s{row % 20},{day + row / 7:.2f}\n" for row in range(500))
        (folder / f"{day:05}.csv").write_text("day,station,value\n" + "".join(rows))
    flags = ["--option=parquet_partition_by=station", "--input-filters=!00000.csv"]
    yield f"{count - 1} small CSV files to S3, in 20 folders", ingest("csv", folder, target, *flags)
    yield "one more file", ingest("csv", folder, target, "--resume")
    yield "one file again", ingest("csv", folder / "00001.csv", target, "--force-reingest")
    yield "`parquet validate`", ["parquet", "validate", "-p", target]
    yield "`inspect --html`", ["inspect", target, "--html", "page.html"]
    yield "`parquet consolidate`", ["parquet", "consolidate", "-p", target]
    yield "the same files, from S3 to disk", ingest("csv", uploaded(service, folder), "local.parquet")


def large(service: Service, folder: Path, scale: float) -> Steps:
    for product, write, size in (("netcdf", generate.grid, scale / 4), ("csv", generate.table, scale / 3)):
        (inputs := folder / product).mkdir()
        write(inputs, RNG, size)
        megabytes = sum(path.stat().st_size for path in inputs.iterdir()) / 1e6
        yield f"{megabytes:.0f} MB of `{write.__name__}`, from S3 to S3", ingest(product, uploaded(service, inputs), service.new_uri("out"))


CASES: dict[str, Callable[[Service, Path, float], Steps]] = {case.__name__: case for case in (cube, variables, table, large)}


def print_table(args: argparse.Namespace, service: Service) -> None:
    relay = Relay(service.port, args.delay / 1000)
    print("| Job | Time | Requests | One after another |\n|---|---|---|---|")
    for name in args.cases or CASES:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            (inputs := Path(scratch, "in")).mkdir()
            for label, arguments in CASES[name](service, inputs, args.scale):
                seconds, chain = relay.run([args.firecube, *arguments]), relay.longest_chain()
                print(f"| {label} | {seconds:.1f} s | {len(relay.requests)} | {len(chain)} |", flush=True)
                if args.trace:
                    print(*(f"    {request.line}" for request in chain), sep="\n")


def cost_of_delay(args: argparse.Namespace, service: Service) -> float:
    """The runs take turns, and the median of three counts."""
    relays = [Relay(service.port, 0), Relay(service.port, args.delay / 1000)]

    def run(relay: Relay) -> float:
        os.sync()
        return relay.run([args.firecube, *ingest("netcdf", args.grid, service.new_uri("cube.zarr"))])

    plain, delayed = (statistics.median(times) for times in zip(*[map(run, relays) for _ in range(3)], strict=True))
    print(f"\n{args.grid}: {plain:.2f} s, and {delayed:.2f} s with the delay: {delayed / plain:.2f}x (goal: at most {args.goal:g}x)")
    return delayed / plain


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=CASES, help="default: all")
    parser.add_argument("--firecube", default="firecube", help="on PATH, or an absolute path")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--delay", type=float, default=30, help="milliseconds added to each request")
    parser.add_argument("--trace", action="store_true", help="list the requests that ran one after another")
    parser.add_argument("--grid")
    parser.add_argument("--goal", type=float, default=1.5)
    args = parser.parse_args()
    with seaweedfs() as service:
        time.sleep(15)  # it holds up early writes
        print_table(args, service)
        return int(args.grid is not None and cost_of_delay(args, service) > args.goal)


if __name__ == "__main__":
    sys.exit(main())
