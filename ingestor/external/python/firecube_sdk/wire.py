"""Frames over the two pipes."""

import collections
import itertools
import json
import os
import queue
import struct
import sys
import threading
import time
from typing import Any, BinaryIO

from .model import Json

VERSION = 1
GRACE_SECONDS = 5
PREFIX = struct.Struct("<IQ")
SHARED_MEMORY = 3


def _shares_memory() -> bool:
    """A program between firecube and this one may have closed the descriptor, or put another file in its place."""
    try:
        status = os.fstat(SHARED_MEMORY)
    except OSError:
        return False
    return os.environ.get("FIRECUBE_PLUGIN_MEMORY") == f"{status.st_dev}:{status.st_ino}"


class HostError(RuntimeError):
    """firecube could not do what the plugin asked."""


ERROR_KINDS: dict[str, type[Exception]] = {"not_found": FileNotFoundError, "forbidden": PermissionError}


class Connection:
    """Requests queue up for the main thread and end with None, while any thread may call the host."""

    def __init__(self, source: BinaryIO, sink: BinaryIO) -> None:
        self.requests: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        self._source, self._sink = source, sink
        self._writing = threading.RLock()
        self._unsent: collections.deque[tuple[bytes, Any]] = collections.deque()
        self._is_sending = False
        self._ids = itertools.count(1)
        self._waiting: dict[int, queue.SimpleQueue[tuple[Json, bytearray]]] = {}
        self._process = os.getpid()
        self._shares_memory = _shares_memory()
        sink.write(f"\nfirecube-plugin-protocol {VERSION}\n".encode())
        sink.flush()
        threading.Thread(target=self._receive, name="firecube", daemon=True).start()

    @classmethod
    def over_standard_streams(cls) -> "Connection":
        """Keep the pipes, and send what Python or a C library prints to the error stream."""
        source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as empty:
            os.dup2(empty.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        return cls(source, sink)

    @property
    def usable(self) -> bool:
        """False in a forked child, whose frames would mix with its parent's."""
        return os.getpid() == self._process

    def _receive(self) -> None:
        while len(prefix := self._source.read(PREFIX.size)) == PREFIX.size:
            header_size, payload_size = PREFIX.unpack(prefix)
            header, payload = self._source.read(header_size), bytearray(payload_size)
            received = self._source.readinto(payload)  # type: ignore[attr-defined]
            if len(header) < header_size or received < payload_size:
                break
            message = json.loads(header)
            if "method" in message:
                self.requests.put(message)
            else:
                self._waiting.pop(message["id"]).put((message, payload))
        self.requests.put(None)
        time.sleep(GRACE_SECONDS)
        os._exit(1)  # the host has died in the middle of a call, and nothing else would end this process

    def send(self, header: Json, payload: Any = b"") -> None:
        """The garbage collector may close a file, and so send, while this very thread is in the middle of a frame."""
        text = json.dumps(header, allow_nan=False).encode()
        with self._writing:
            self._unsent.append((PREFIX.pack(len(text), memoryview(payload).nbytes) + text, payload))
            if self._is_sending:
                return
            self._is_sending = True
            try:
                while self._unsent:
                    for part in self._unsent.popleft():
                        self._sink.write(part)
                    self._sink.flush()
            finally:
                self._is_sending = False

    def answer(self, request: Json, result: Json, payload: Any) -> None:
        if self._fill_slot(request.get("params", {}).get("slot"), payload):
            result, payload = result | {"in_slot": True}, b""
        self.send({"id": request["id"], "result": result}, payload)

    def _fill_slot(self, slot: Json | None, payload: Any) -> bool:
        """Put a payload in shared memory, if firecube has offered room of its size there."""
        size = memoryview(payload).nbytes
        if not slot or not self._shares_memory or size != slot["size"]:
            return False
        return os.pwrite(SHARED_MEMORY, payload, slot["offset"]) == size

    def notify(self, method: str, **params: Any) -> None:
        if self.usable:
            self.send({"method": method, "params": params})

    def call(self, method: str, **params: Any) -> tuple[Json, bytearray]:
        if not self.usable:
            raise HostError("the context works only in the process that firecube started; pass paths to others")
        number = next(self._ids)
        answer = self._waiting[number] = queue.SimpleQueue()
        self.send({"id": number, "method": method, "params": params})
        message, payload = answer.get()
        if "error" in message:
            raise ERROR_KINDS.get(message["error"].get("kind", ""), HostError)(message["error"]["message"])
        return message.get("result", {}), payload
