"""A plugin's view of a run."""

import contextlib
import io
import itertools
import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from .model import Item, Json, Run, Storage


class Host(Protocol):
    """firecube, or its stand-in in a test."""

    def call(self, method: str, **params: Any) -> tuple[Json, bytearray]: ...

    def notify(self, method: str, **params: Any) -> None: ...


_span_numbers = itertools.count(1)


@dataclass(frozen=True)
class Telemetry:
    """Takes a plugin's own measurements, which firecube exports with its own."""

    _host: Host
    _context: int

    def count(self, name: str, delta: float = 1) -> None:
        """Add to a counter."""
        self._measure("count", name, delta)

    def gauge(self, name: str, value: float) -> None:
        """Set a gauge."""
        self._measure("gauge", name, value)

    def _measure(self, method: str, name: str, value: float) -> None:
        if math.isfinite(value):
            self._host.notify(method, context=self._context, name=name, value=float(value))

    @contextlib.contextmanager
    def span(self, name: str) -> Iterator[None]:
        """Trace a `with` block."""
        handle = next(_span_numbers)
        self._host.notify("start_span", context=self._context, name=name, handle=handle)
        try:
            yield
        finally:
            self._host.notify("end_span", context=self._context, handle=handle)


class Context:
    """Read-only. `options` holds the run's options as the user gave them, and the plugin's settings."""

    def __init__(self, host: Host, number: int, options: Mapping[str, Any], run: Run, storage: Storage) -> None:
        self.options, self.run, self.storage = options, run, storage
        self.telemetry = Telemetry(host, number)
        self.logger = logging.getLogger("firecube.plugin")
        self._host, self._number = host, number
        self._materialized: dict[Path, tuple[int, ...] | None] = {}

    def materialize(self, item: Item) -> Path:
        """Return a local path of an item or a member of one, valid until its batch ends."""
        result, _ = self._host.call("materialize", context=self._number, item=item.to_json())
        path = Path(result["path"])
        self._materialized.setdefault(path, _version(path))
        return path

    def _untouched_files(self) -> set[Path]:
        """A file that the plugin has replaced is no longer the one that its open dataset reads."""
        return {path for path, version in self._materialized.items() if _version(path) == version}

    def open(self, item: Item) -> BinaryIO:
        """Open an item for reading and seeking. Of a remote one, only what is read is fetched."""
        result, _ = self._host.call("open", context=self._number, item=item.to_json())
        if "path" in result:
            return open(result["path"], "rb")
        return io.BufferedReader(_RemoteFile(self._host, result["handle"], result.get("size", 0)), 1 << 18)


def _version(path: Path) -> tuple[int, ...] | None:
    with contextlib.suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


class _RemoteFile(io.RawIOBase):
    def __init__(self, host: Host, handle: int, size: int) -> None:
        self._host, self._handle, self._size, self._offset = host, handle, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._offset = offset + (0, self._offset, self._size)[whence]
        return self._offset

    def readinto(self, buffer: Any) -> int:
        _, payload = self._host.call("read_file", handle=self._handle, offset=self._offset, size=len(buffer))
        buffer[: len(payload)] = payload
        self._offset += len(payload)
        return len(payload)

    def readall(self) -> bytes:
        return self.read(max(0, self._size - self._offset)) or b""

    def close(self) -> None:
        if not self.closed:
            self._host.notify("release", handle=self._handle)
        super().close()


class HostLog(logging.Handler):
    """Hands records to firecube, which applies its level and format."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host

    def emit(self, record: logging.LogRecord) -> None:
        levels = ((logging.ERROR, "ERROR"), (logging.WARNING, "WARN"), (logging.INFO, "INFO"))
        level = next((name for least, name in levels if record.levelno >= least), "DEBUG")
        try:
            self._host.notify("log", level=level, message=self.format(record), fields={"logger": record.name})
        except Exception:
            self.handleError(record)
