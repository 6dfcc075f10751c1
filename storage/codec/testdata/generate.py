"""Write Blosc frames with TensorStore's c-blosc: python generate.py.

Each holds the values of `foreignValues` in blosc_test.go, as many as its name ends with.
"""

from pathlib import Path

import numpy as np
import tensorstore as ts

# compressor, level, shuffle, block size, number of values
FRAMES = [
    ("blosclz", 9, "noshuffle", 0, 40000),
    ("blosclz", 5, "shuffle", 0, 40000),
    ("lz4", 5, "shuffle", 0, 3000),
    ("lz4", 0, "shuffle", 0, 50),
    ("lz4hc", 5, "bitshuffle", 0, 3000),
    ("snappy", 5, "shuffle", 0, 3000),
    ("zlib", 5, "shuffle", 1024, 40000),
    ("zstd", 3, "shuffle", 2048, 3001),
    ("zstd", 3, "bitshuffle", 2048, 3001),
]

for cname, clevel, shuffle, blocksize, count in FRAMES:
    blosc = {"cname": cname, "clevel": clevel, "shuffle": shuffle, "blocksize": blocksize, "typesize": 4}
    codecs = [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "blosc", "configuration": blosc}]
    grid = {"name": "regular", "configuration": {"chunk_shape": [count]}}
    metadata = {"shape": [count], "data_type": "uint32", "chunk_grid": grid, "codecs": codecs}
    array = ts.open({"driver": "zarr3", "kvstore": "memory://", "metadata": metadata}, create=True).result()
    i = np.arange(count, dtype="u4") % 9000
    array.write(np.where(i < 60, i * i * 40503, i // 700 * 65793).astype("u4")).result()
    Path(__file__).with_name(f"{cname}-{shuffle}-{count}.blosc").write_bytes(array.kvstore["c/0"])
