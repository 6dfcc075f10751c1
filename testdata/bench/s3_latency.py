"""Time an ingest to S3 with and without a delay on each request: python s3_latency.py FOLDER.

FOLDER holds NetCDF files, such as those of the `grid` workload. SeaweedFS (`weed` on
PATH) runs on loopback, behind a relay that holds back each reply. The runs take turns
and the median counts. Exits 1 if the delay costs more than the goal allows.
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "reference"))

from seaweed import Service, seaweedfs  # noqa: E402


class Relay:
    """Passes connections on to a port, and waits before the first bytes of each reply."""

    def __init__(self, port: int, delay: float) -> None:
        self.upstream, self.delay = port, delay
        self.replies: list[None] = []
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        while True:
            client, _ = self.listener.accept()
            server = socket.create_connection(("127.0.0.1", self.upstream))
            asked = threading.Event()
            for ends in ((client, server, asked, False), (server, client, asked, True)):
                threading.Thread(target=self.copy, args=ends, daemon=True).start()

    def copy(self, source: socket.socket, sink: socket.socket, asked: threading.Event, is_reply: bool) -> None:
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        buffer = memoryview(bytearray(1 << 20))
        with suppress(OSError):
            while size := source.recv_into(buffer):
                if not is_reply:
                    asked.set()
                elif asked.is_set():
                    asked.clear()
                    self.replies.append(None)
                    time.sleep(self.delay)
                sink.sendall(buffer[:size])
            sink.shutdown(socket.SHUT_WR)


def ingest(args: argparse.Namespace, service: Service, relay: Relay) -> float:
    target = service.new_uri("cube.zarr")
    env = {**os.environ, **Service(relay.listener.getsockname()[1]).env}
    os.sync()
    start = time.perf_counter()
    done = subprocess.run([args.firecube, "ingest", "netcdf", "-i", args.folder, "-t", target], env=env, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--firecube", default="firecube")
    parser.add_argument("--delay", type=float, default=30, help="milliseconds added to each request")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--goal", type=float, default=1.5)
    args = parser.parse_args()
    with seaweedfs() as service:
        relays = [Relay(service.port, 0), Relay(service.port, args.delay / 1000)]
        ingest(args, service, Relay(service.port, 0))
        rounds = [[ingest(args, service, relay) for relay in relays] for _ in range(args.runs)]
    plain, delayed = (statistics.median(times) for times in zip(*rounds, strict=True))
    for relay, seconds in zip(relays, (plain, delayed), strict=True):
        print(f"{relay.delay * 1000:4.0f} ms added {seconds:7.2f} s {len(relay.replies) // args.runs:6} requests")
    print(f"{delayed / plain:.2f}x (goal: at most {args.goal:g}x)")
    return int(delayed / plain > args.goal)


if __name__ == "__main__":
    sys.exit(main())
