"""Test a plugin with no storage and no engine.

What a plugin returns goes through the same encoding as in a run, so a test sees what firecube would.
"""

import os
import types
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from .context import Context
from .model import Item, Json, Run, Storage
from .offers import import_offer, is_dataset, offer_of, transform_offers

# A local file or folder, or one of the `items`.
Source = str | os.PathLike[str] | Item


def item(path: Source) -> Item:
    """The item that discovery makes of a local file or folder."""
    if isinstance(path, Item):
        return path
    path = Path(path).resolve()
    whole = Item.of_file(path)
    files = (replace(Item.of_file(p), name=p.relative_to(path).as_posix()) for p in path.rglob("*") if p.is_file())
    return _summed(replace(whole, members=sorted(files, key=lambda m: m.name))) if path.is_dir() else whole


class Recorder(Context):
    """A context over local files that keeps what the plugin measures in `counters`, `gauges` and `spans`."""

    def __init__(
        self, options: Mapping[str, Any] | None = None, run: Run | None = None, storage: Storage | None = None
    ) -> None:
        super().__init__(self, 0, types.MappingProxyType(dict(options or {})), run or Run("test"), storage or Storage())
        self.counters: dict[str, float] = defaultdict(float)
        self.gauges: dict[str, float] = {}
        self.spans: list[str] = []

    def call(self, method: str, **params: Any) -> tuple[Json, bytearray]:
        return {"path": params["item"]["uri"].removeprefix("file://"), "handle": 0}, bytearray()

    def notify(self, method: str, **params: Any) -> None:
        if method == "count":
            self.counters[params["name"]] += params["value"]
        elif method == "gauge":
            self.gauges[params["name"]] = params["value"]
        elif method == "start_span":
            self.spans.append(params["name"])


class _Reader:
    """Reads an offer as firecube does."""

    def __init__(self, offer: Any) -> None:
        self._offer = offer

    def call(self, method: str, **params: Any) -> tuple[Json, bytearray]:
        result, payload = getattr(self._offer, method)(params)
        return result, bytearray(payload)

    def notify(self, method: str, **params: Any) -> None:
        pass

    def load(self) -> Any:
        try:
            data = import_offer(self, self._offer.description | {"handle": 0})
            return data.load() if is_dataset(data) else data
        finally:
            self._offer.release()


def _started(plugin: Any, ctx: Context | None) -> Context:
    ctx = ctx or Recorder()
    if callable(getattr(plugin, "start", None)):
        plugin.start(ctx)
    return ctx


def items(plugin: Any, *inputs: str | os.PathLike[str], ctx: Context | None = None) -> list[Item]:
    """Start a product, and return what a run would ingest: it calls `discover` and `group`, where the product has them.

    Without `discover`, an input is a file, or a folder that stands for all files below it.
    """
    ctx = _started(plugin, ctx)
    if hasattr(plugin, "discover"):
        found = list(plugin.discover(ctx, [os.fspath(path) for path in inputs]))
    else:
        paths = (path for top in map(Path, inputs) for path in (sorted(top.rglob("*")) if top.is_dir() else [top]))
        found = [item(path) for path in paths if not path.is_dir()]
    if found and hasattr(plugin, "group"):
        found = [_summed(group) for group in plugin.group(ctx, found)]
    seen = {""}
    for one in found:
        if one.uri in seen:
            raise ValueError(f"the item {one.name!r} has a URI that is empty or not its own: {one.uri!r}")
        seen.add(one.uri)
    return found


def _summed(group: Item) -> Item:
    if not group.members:
        return group
    return replace(group, size=sum(m.size for m in group.members), mod_time=max(m.mod_time for m in group.members))


def read_dataset(plugin: Any, path: Source, ctx: Context | None = None) -> Any:
    """Start a product, and return its xarray Dataset for a file, decoded and loaded."""
    ctx = _started(plugin, ctx)
    return _Reader(offer_of(plugin.dataset(ctx, item(path)), ctx, as_dataset=True)).load()


def read_table(plugin: Any, path: Source, ctx: Context | None = None) -> Any:
    """Start a product, and return its pyarrow Table for a file."""
    ctx = _started(plugin, ctx)
    return _Reader(offer_of(plugin.table(ctx, item(path)), ctx, as_dataset=False)).load()


def read_writes(plugin: Any, path: Source, ctx: Context | None = None) -> tuple[datetime, dict[str, Any]]:
    """Start a direct product, and return a file's time and its step of each array, masked where it writes nothing."""
    import numpy as np

    from .arrays import slices
    from .direct import checked_writes

    ctx = _started(plugin, ctx)
    schema = plugin.schema(ctx)
    steps = {array.name: np.ma.masked_all(tuple(array.shape), array.dtype) for array in schema.arrays}
    for write in checked_writes(schema, plugin.writes(ctx, item(path))):
        start = (0,) * write.values.ndim if write.start is None else write.start
        steps[write.array][slices({"start": start, "shape": write.values.shape})] = write.values
    return plugin.time(ctx, item(path)), steps


def transform(plugin: Any, data: Mapping[str, Any], ctx: Context | None = None) -> dict[str, Any]:
    """Start a transform, and return its loaded results for datasets or tables by name."""
    ctx = _started(plugin, ctx)
    given = {name: _Reader(offer_of(value, ctx, is_dataset(value))).load() for name, value in data.items()}
    offers = transform_offers(plugin.transform(ctx, given), ctx)
    return {name: _Reader(offer).load() for name, offer in offers.items()}
