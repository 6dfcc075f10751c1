"""Write v2.zip and v3.zip with zarr-python: one small array for each way to store values.

Every array under `numbers` holds 0, 1, 2, … in shape (5, 7), except that its last
two rows were never written and read as 9. Those under `text` hold WORDS.
"""

import tempfile
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import zarr
from zarr import codecs
from zarr.codecs import numcodecs as wrapped

WORDS = ["", "a", "größe", "日本語", "five5"]
TYPES = ["i1", "u2", "i8", "f2", "f4", "f8", "c8"]


def shard(inner: list[Any], shape: tuple[int, int] = (1, 2), **settings: Any) -> Any:
    return codecs.ShardingCodec(chunk_shape=shape, codecs=inner, **settings)


V2: dict[str, dict[str, Any]] = {
    "raw": dict(compressors=None),
    "big_endian": dict(dtype=">i4"),
    "big_complex": dict(dtype=">c16"),
    "fortran": dict(order="F"),
    "slashes": dict(chunk_key_encoding={"name": "v2", "separator": "/"}),
    "blosc_lz4": dict(compressors=numcodecs.Blosc("lz4", shuffle=-1)),
    "blosc_bits": dict(compressors=numcodecs.Blosc("zstd", shuffle=2)),
    "zlib": dict(compressors=numcodecs.Zlib(), filters=[numcodecs.Shuffle(4)]),
    "gzip": dict(compressors=numcodecs.GZip()),
    "lz4": dict(compressors=numcodecs.LZ4()),
    "bz2": dict(compressors=numcodecs.BZ2()),
    "delta": dict(filters=[numcodecs.Delta("<i4")]),
    "delta_float": dict(dtype="f4", filters=[numcodecs.Delta("<f4")]),
    "crc32": dict(filters=[numcodecs.CRC32(), numcodecs.Adler32()]),
}
V3: dict[str, dict[str, Any]] = {
    "raw": dict(compressors=None),
    "big_endian": dict(serializer=codecs.BytesCodec(endian="big")),
    "transposed": dict(filters=[codecs.TransposeCodec(order=(1, 0))]),
    "dots": dict(chunk_key_encoding={"name": "default", "separator": "."}),
    "v2_keys": dict(chunk_key_encoding={"name": "v2"}),
    "blosc": dict(compressors=[codecs.BloscCodec(cname="lz4", shuffle="shuffle"), codecs.Crc32cCodec()]),
    "stacked": dict(compressors=[codecs.Crc32cCodec(), codecs.GzipCodec(), codecs.ZstdCodec(checksum=True)]),
    "numcodecs": dict(compressors=[wrapped.Shuffle(elementsize=4), wrapped.Zlib(level=1)]),
    "delta": dict(filters=[wrapped.Delta(dtype="<i4")]),
    "bitround": dict(dtype="f4", filters=[wrapped.BitRound(keepbits=10)]),
    "sharded": dict(chunks=(1, 2), shards=(2, 4)),
    "index_at_start": dict(chunks=(1, 2), shards={"shape": (4, 4), "index_location": "start"}),
    "nested_shards": dict(serializer=shard([shard([codecs.BytesCodec()])], (2, 2)), compressors=None),
    "compressed_shard": dict(serializer=shard([codecs.BytesCodec()]), compressors=codecs.GzipCodec()),
}


def fill(root: zarr.Group, variants: dict[str, dict[str, Any]]) -> None:
    for name, settings in {**variants, **{kind: dict(dtype=kind) for kind in TYPES}}.items():
        usual: dict[str, Any] = dict(shape=(5, 7), chunks=(2, 4), dtype="i4", fill_value=9)
        root.create_array(f"numbers/{name}", **{**usual, **settings})[:3] = np.arange(21).reshape(3, 7)
    utf8 = np.array([word.encode() for word in WORDS])
    root.create_array("text/bytes", data=utf8, chunks=(2,))
    root.create_array("text/utf32", data=np.array(WORDS), chunks=(2,))
    root.create_array("text/any_length", shape=(5,), chunks=(2,), dtype=str)[:] = WORDS
    root.create_array("times/months", data=np.array(["1969-12", "2024-03", "NaT"], "M8[M]"))
    root.create_array("times/tens", data=np.array([1, -2, 3], "m8[10ms]"))
    root.create_array("flag", data=np.array(True))
    root.attrs.update(not_a_number=float("nan"), range=[float("-inf"), 1], large=2**63, quoted='"NaN')


def main() -> None:
    warnings.simplefilter("ignore")
    for version, variants in ((2, V2), (3, V3)):
        with tempfile.TemporaryDirectory() as folder:
            fill(zarr.create_group(folder, zarr_format=2 if version == 2 else 3), variants)
            with zipfile.ZipFile(Path(__file__).with_name(f"v{version}.zip"), "w") as archive:
                for file in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
                    entry = zipfile.ZipInfo(file.relative_to(folder).as_posix())
                    archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
