"""Writes small JPEG 2000 code streams with OpenJPEG, and the checksums of what OpenJPEG decodes them to.

Usage: python make_jpeg2000.py jpeg2000
"""

import re
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

ORDERS = ("LRCP", "RLCP", "RPCL", "PCRL", "CPRL")
SOT, SOD, EOC, SOP, EPH = b"\xff\x90", b"\xff\x93", b"\xff\xd9", b"\xff\x91\x00\x04", b"\xff\x92"
COD, COC, QCD, QCC, PPM, PPT = (bytes([0xFF, code]) for code in (0x52, 0x53, 0x5C, 0x5D, 0x60, 0x61))


def scene(shape: tuple[int, int, int], bits: int, signed: bool = False, seed: int = 1) -> np.ndarray:
    """Waves with a little noise, an empty corner and a saturated one."""
    band, row, column = np.indices(shape)
    noise = np.random.default_rng(seed).normal(0, 0.01, shape)
    values = np.clip(0.5 + 0.4 * np.sin(row / 5 + band) * np.cos(column / 7) + noise, 0, 1)
    values[row + column < shape[1] // 2], values[column - row > shape[2] * 0.8] = 0, 1
    integers = np.round(values * (2**bits - 1)) - signed * 2 ** (bits - 1)
    return integers.astype(f"<{'i' if signed else 'u'}{1 if bits <= 8 else 2}")


def encode(values: np.ndarray, bits: int, flags: str) -> bytes:
    bands, height, width = values.shape
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.rawl"), Path(folder, "out.j2k")
        values.tofile(source)
        layout = f"{width},{height},{bands},{bits},{'s' if values.dtype.kind == 'i' else 'u'}"
        command = ["opj_compress", "-i", str(source), "-o", str(target), "-F", layout, "-C", "test", *flags.split()]
        subprocess.run(command, check=True, capture_output=True)
        return target.read_bytes()


def decode(stream: bytes, like: np.ndarray) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.j2k"), Path(folder, "out.pgx")
        source.write_bytes(stream)
        subprocess.run(["opj_decompress", "-i", source, "-o", target], check=True, capture_output=True)
        bands = [path.read_bytes().split(b"\n", 1)[1] for path in sorted(Path(folder).glob("*.pgx"))]
        return np.frombuffer(b"".join(bands), like.dtype.newbyteorder(">")).reshape(like.shape)


# OpenJPEG reads more than it writes. The functions below rewrite its streams to use the rest.


def segment(marker: bytes, body: bytes) -> bytes:
    return marker + struct.pack(">H", len(body) + 2) + body


def split(stream: bytes) -> tuple[dict[bytes, bytes], list[tuple[bytes, bytes]]]:
    """The main header's segments, and each tile-part's SOT segment and packets."""
    header, parts, at = {}, [], 2
    while stream[at : at + 2] != SOT:
        end = at + 2 + struct.unpack_from(">H", stream, at + 2)[0]
        header[stream[at : at + 2]], at = stream[at + 4 : end], end
    while stream[at : at + 2] == SOT:
        end = at + struct.unpack_from(">I", stream, at + 6)[0]
        parts.append((stream[at : at + 12], stream[at + 14 : end]))
        at = end
    return header, parts


def join(header: dict[bytes, bytes], parts: list[tuple[bytes, bytes]], extra: bytes = b"") -> bytes:
    """Each part's first element may have further segments after its SOT."""
    main = b"".join(segment(marker, body) for marker, body in header.items())
    tiles = (own[:6] + struct.pack(">I", len(own) + 2 + len(data)) + own[10:] + SOD + data for own, data in parts)
    return b"\xff\x4f" + main + extra + b"".join(tiles) + EOC


def pack_headers(stream: bytes, marker: bytes) -> bytes:
    """Moves the packets' headers, which lie between SOP and EPH markers, into two PPM or PPT segments."""

    def segments(data: bytes, cut: int) -> bytes:
        return segment(marker, b"\0" + data[:cut]) + segment(marker, b"\1" + data[cut:])

    header, parts = split(stream)
    pattern = re.compile(b"(" + SOP + b"..)(.*?" + EPH + b")", re.DOTALL)
    headers = [b"".join(match[2] for match in pattern.finditer(data)) for _, data in parts]
    parts = [(own, pattern.sub(rb"\1", data)) for own, data in parts]
    if marker == PPM:
        return join(header, parts, segments(b"".join(struct.pack(">I", len(h)) + h for h in headers), 7))
    return join(header, [(own + segments(h, 3), data) for (own, data), h in zip(parts, headers, strict=True)])


def derive_steps(stream: bytes) -> bytes:
    header, parts = split(stream)
    flags, step = struct.unpack_from(">BH", header[QCD])
    header[QCD] = struct.pack(">BH", flags & 0xE0 | 1, step + (2 << 11))
    return join(header, parts)


def override_in_tiles(stream: bytes) -> bytes:
    """Makes the main header wrong for the only component, and lets each tile correct it."""
    header, parts = split(stream)
    style, steps = header[COD], header[QCD]
    mends = segment(COC, b"\0" + style[:1] + style[5:]) + segment(QCC, b"\0" + steps)
    header[COD], header[QCD] = style[:6] + b"\1\1" + style[8:], bytes([steps[0] + 32]) + steps[1:]
    return join(header, [(own + mends, data) for own, data in parts])


def leave_last_length_open(stream: bytes) -> bytes:
    at = stream.rindex(SOT)
    return stream[: at + 6] + bytes(4) + stream[at + 10 :]


GREY, COLOUR = (1, 37, 45), (3, 21, 26)
LAYERED = "-n 3 -b 8,4 -c [16,8],[8,8] -r 12,4,1 -t 17,14 -d 5,3 -T 2,1"
STYLES = {"bypass": 1, "reset": 2, "terminated": 4, "causal": 8, "predictable": 16, "symbols": 32, "all_styles": 63}
CHANGES = "T1=0,0,2,2,3,RLCP/T1=2,0,2,3,2,CPRL/T1=2,2,2,3,3,LRCP"

# Each has its shape, its bits (negative if signed), opj_compress's flags, and what is done to the result.
STREAMS: dict[str, tuple[tuple[int, int, int], int, str, Callable[[bytes], bytes]]] = {
    "plain": (GREY, 12, "", bytes),
    "signed": (GREY, -16, "-n 1 -b 32,16", bytes),
    "two_bits": (GREY, 2, "-n 2", bytes),
    "one_row": ((1, 1, 1100), 8, "-n 1 -b 1024,4", bytes),
    "one_column": ((1, 1100, 3), 4, "-n 1 -b 4,1024", bytes),
    "slivers": ((1, 18, 18), 8, "-n 4 -t 16,16 -d 15,15", bytes),
    "truncated": (GREY, 12, "-r 9", bytes),
    "lossy": (GREY, 16, "-I -r 4 -n 4 -d 3,1", bytes),
    "lossy_colour": (COLOUR, 8, f"-I -mct 1 {LAYERED}", bytes),
    "derived_steps": (GREY, 8, "-I -r 4 -n 4", derive_steps),
    "region": (GREY, 8, "-ROI c=0,U=3 -n 3", bytes),
    "tile_parts": (COLOUR, 8, "-mct 0 -TP R -TLM -PLT -n 3 -t 16,16", leave_last_length_open),
    "changes": (COLOUR, 8, f"-n 3 -c [16,8] -r 6,1 -POC {CHANGES}", bytes),
    "overrides": (GREY, 8, "-n 3 -t 32,32", override_in_tiles),
    "packed_in_main": (GREY, 8, "-SOP -EPH -TP L -r 4,1 -n 3 -t 32,32", lambda stream: pack_headers(stream, PPM)),
    "packed_in_tiles": (GREY, 8, f"-SOP -EPH {LAYERED}", lambda stream: pack_headers(stream, PPT)),
    **{order: (COLOUR, 8, f"-mct 1 -p {order} {LAYERED}", bytes) for order in ORDERS},
    **{name: ((1, 22, 35), 14, f"-M {style} -n 2 -r 8,3,1", bytes) for name, style in STYLES.items()},
}


def main(out: Path) -> None:
    out.mkdir(exist_ok=True)
    lines = []
    for name, (shape, bits, flags, rewrite) in STREAMS.items():
        values = scene(shape, abs(bits), signed=bits < 0)
        stream = rewrite(encode(values, abs(bits), flags))
        (out / f"{name}.j2k").write_bytes(stream)
        lines.append(f"{name}.j2k {zlib.crc32(decode(stream, values).astype('<i4').tobytes())}\n")
    (out / "checksums.txt").write_text("".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
