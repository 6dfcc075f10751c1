"""What a plugin is given and what it returns, beside datasets and tables."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

Json = dict[str, Any]
UTC = timezone.utc  # noqa: UP017 (Python 3.10 has no other)
NO_TIME = datetime(1, 1, 1, tzinfo=UTC)


def parse_time(text: str) -> datetime:
    """Read RFC 3339, whose fraction may have any number of digits."""
    text = re.sub(r"\.(\d+)", lambda digits: "." + digits[1][:6].ljust(6, "0"), text)
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def format_time(time: Any) -> str:
    """Write a datetime, a pandas Timestamp or a datetime64. One with no zone is UTC."""
    if not isinstance(time, datetime) and hasattr(time, "astype"):
        time = time.astype("datetime64[us]").item()
    if not isinstance(time, datetime):
        raise TypeError(f"want a datetime, not {time!r}")
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).isoformat()


@dataclass(frozen=True)
class Item:
    """One unit of input, usually a file. Its URI is its identity."""

    uri: str
    name: str
    size: int = 0
    mod_time: datetime = NO_TIME
    etag: str = ""
    members: Sequence["Item"] = ()
    # firecube compares times to the nanosecond, which a datetime does not hold.
    _exact_time: str = field(default="", repr=False, compare=False)

    @classmethod
    def of_file(cls, path: str | os.PathLike[str]) -> "Item":
        """The item of a local file. Its time is exact, since a run takes any other time for a change of the file."""
        path = Path(os.path.abspath(path))
        status = path.stat()
        seconds, nanoseconds = divmod(status.st_mtime_ns, 10**9)
        time = f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}.{nanoseconds:09}Z"
        return cls(f"file://{path.as_posix()}", path.name, status.st_size, parse_time(time), _exact_time=time)

    @classmethod
    def from_json(cls, item: Json) -> "Item":
        members = tuple(cls.from_json(member) for member in item.get("members", ()))
        time = item["mod_time"]
        return cls(item["uri"], item["name"], item["size"], parse_time(time), item.get("etag", ""), members, time)

    def to_json(self) -> Json:
        exact = self._exact_time and parse_time(self._exact_time) == self.mod_time
        time = self._exact_time if exact else format_time(self.mod_time)
        members = [member.to_json() for member in self.members]
        plain = {"uri": self.uri, "name": self.name, "size": self.size, "etag": self.etag}
        return plain | {"mod_time": time, "members": members}


def items_of(message: Json) -> list[Item]:
    return [Item.from_json(item) for item in message.get("items") or ()]


class ItemError(Exception):
    """Blames one item of a batch, so that a run with on_error=skip can go on without it."""

    def __init__(self, item: Item, message: str) -> None:
        super().__init__(message)
        self.item = item


@dataclass(frozen=True)
class Batch:
    """The items of one commit."""

    id: str
    items: Sequence[Item]


@dataclass(frozen=True)
class Result:
    """Where a batch went, and how many rows that was."""

    primary: str = ""
    rows: int = 0


@dataclass(frozen=True)
class Run:
    """The current run. `plugin` is the product's name, and `product` the logical name of the output."""

    run_id: str = ""
    plugin: str = ""
    product: str = ""
    resume: bool = False
    force: bool = False
    dry_run: bool = False
    workers: int = 1


@dataclass(frozen=True)
class Storage:
    """Where the output goes."""

    uri: str = ""
    type: str = ""
    format: str = ""
    write_mode: str = ""


@dataclass(frozen=True)
class Event:
    """What hooks and monitors are told.

    The stage is before_run, before_discovery, after_discovery, before_batch, after_batch or after_run.
    """

    stage: str
    time: datetime = NO_TIME
    run: Run = Run()
    batch_id: str = ""
    items: Sequence[Item] = ()
    rows: int = 0
    bytes: int = 0
    error: str = ""


@dataclass(frozen=True)
class Array:
    """One array of a cube. `dims`, `shape` and `chunks` describe one step; a static array has no time."""

    name: str
    dims: Sequence[str]
    shape: Sequence[int]
    dtype: Any
    attrs: Mapping[str, Any] = field(default_factory=dict)
    chunks: Sequence[int] | None = None
    static: bool = False


@dataclass(frozen=True)
class Schema:
    """A cube. Without `start`, `end` and `step`, its time axis is the times found in the input."""

    arrays: Sequence[Array]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    time_dim: str = "time"
    start: datetime | None = None
    end: datetime | None = None
    step: timedelta | None = None


@dataclass(frozen=True)
class Write:
    """An item's values for one array: all of a step, or the part of it that begins at `start`."""

    array: str
    values: Any
    start: Sequence[int] | None = None
