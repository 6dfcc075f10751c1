"""What the GRIB and GeoTIFF peers share: a process a core, each writing through TensorStore."""

import multiprocessing
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any


def created(path: Path, shape: tuple[int, ...], chunks: tuple[int, ...], dtype: str) -> Any:
    """Open an array of 4-byte values, which the first process to come creates."""
    import tensorstore as ts

    blosc = {"cname": "zstd", "clevel": 1, "shuffle": "shuffle", "typesize": 4}
    metadata = {
        "shape": shape,
        "data_type": dtype,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunks}},
        "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "blosc", "configuration": blosc}],
    }
    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": str(path)}, "metadata": metadata}
    return ts.open(spec, create=True, open=True).result()


def on_every_core(work: Callable[..., None], jobs: list[Any], *arguments: Any) -> None:
    """Give each core a run of neighbouring jobs. Forking is safe, as no library has been loaded yet."""
    cores = len(os.sched_getaffinity(0))
    shares = [jobs[len(jobs) * i // cores : len(jobs) * (i + 1) // cores] for i in range(cores)]
    workers = [multiprocessing.get_context("fork").Process(target=work, args=(share, *arguments)) for share in shares]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    if any(worker.exitcode for worker in workers):
        raise RuntimeError("a worker failed")
