"""Serve one plugin to firecube. NumPy, xarray and pyarrow are imported only once a plugin's data needs them."""

import dataclasses
import faulthandler
import functools
import importlib
import inspect
import itertools
import logging
import os
import signal
import sys
import traceback
import types
from typing import Any

from .context import Context, Host, HostLog
from .model import Batch, Event, Item, ItemError, Json, Result, Run, Storage, Write, format_time, items_of, parse_time
from .options import create, describe_options
from .wire import Connection

KINDS = {
    "dataset": "product",
    "writes": "product",
    "table": "product",
    "process_batch": "product",
    "transform": "transform",
    "write": "writer",
    "notify": "monitor",
    "hook": "hook",
    "mark": "mark_type",
    "load_mark": "mark_store",
}
# Nothing says when firecube is done with an item's writes, so the latest few are kept and older ones asked for again.
KEPT_WRITES = 2


def describe(plugin: Any) -> Json:
    if not isinstance(plugin, type):
        raise TypeError(f"the entry point must name a class, not {plugin!r}")
    methods = [name for name in (*KINDS, "discover", "group") if callable(getattr(plugin, name, None))]
    kind = next((KINDS[name] for name in methods if name in KINDS), None)
    if kind is None:
        raise TypeError(f"{plugin.__name__} has none of the methods that make a plugin: {', '.join(KINDS)}")
    summary = inspect.cleandoc(plugin.__doc__ or "").partition("\n")[0]
    package = plugin.__module__.partition(".")[0]
    modules = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] == package]
    return {
        "kind": kind,
        "summary": "" if summary.startswith(f"{plugin.__name__}(") else summary,  # what @dataclass makes up
        "methods": methods,
        "extensions": _endings(plugin, "extensions"),
        "folders": _endings(plugin, "folders"),
        "options": describe_options(plugin),
        "sources": [path for module in modules if (path := getattr(module, "__file__", None))],
    }


def _endings(plugin: type, name: str) -> list[str]:
    endings = getattr(plugin, name, ())
    return [ending.lower() for ending in ([endings] if isinstance(endings, str) else endings)]


def _known(model: Any, values: Json) -> Any:
    """A later firecube may send more fields."""
    return model(**{field.name: values[field.name] for field in dataclasses.fields(model) if field.name in values})


def offer_of(data: Any, ctx: Context, as_dataset: bool) -> Any:
    if as_dataset:
        from .datasets import DatasetOffer

        return DatasetOffer(data, ctx._untouched_files())
    from .tables import TableOffer

    return TableOffer(data)


def is_dataset(data: Any) -> bool:
    return type(data).__module__.partition(".")[0] == "xarray"


class Server:
    """Has a method `on_NAME` for each request NAME."""

    def __init__(self, host: Host, entry_point: str) -> None:
        self._host, self._entry_point = host, entry_point
        self._plugin: Any = None
        self._options: Json = {}
        self._run, self._storage = Run(), Storage()
        self._handles = itertools.count(1)
        self._offers: dict[int, Any] = {}
        self._schema: Any = None
        self._recent_writes: dict[str, list[Write]] = {}

    def answer(self, method: str, params: Json) -> tuple[Json, Any]:
        if method in ("read", "read_text", "next_rows"):
            answer: tuple[Json, Any] = getattr(self._offers[params["handle"]], method)(params)
            return answer
        if "run" in params:
            self._run = _known(Run, params["run"])
        result = getattr(self, f"on_{method}")(self._context(params), params)
        return ({}, result) if isinstance(result, memoryview) else (result or {}, b"")

    def _context(self, params: Json) -> Context:
        return Context(self._host, params.get("context", 0), types.MappingProxyType(self._options), self._run, self._storage)

    @functools.cached_property
    def _class(self) -> Any:
        module, _, name = self._entry_point.partition("[")[0].partition(":")
        return functools.reduce(getattr, filter(None, name.strip().split(".")), importlib.import_module(module.strip()))

    def on_describe(self, ctx: Context, params: Json) -> Json:
        return {"plugin": describe(self._class) | {"name": os.environ.get("FIRECUBE_PLUGIN_NAME", "")}}

    def on_configure(self, ctx: Context, params: Json) -> None:
        self._options = params.get("options", {})
        self._plugin = create(self._class, self._options)

    def on_start(self, ctx: Context, params: Json) -> None:
        self._options = params.get("options", {}) | self._options
        self._storage = _known(Storage, params["storage"])
        if callable(getattr(self._plugin, "start", None)):
            self._plugin.start(self._context(params))

    def on_close(self, ctx: Context, params: Json) -> None:
        if callable(getattr(self._plugin, "close", None)):
            self._plugin.close()

    def on_release(self, ctx: Context, params: Json) -> None:
        self._offers.pop(params["handle"]).release()

    def on_discover(self, ctx: Context, params: Json) -> Json:
        return {"items": [item.to_json() for item in self._plugin.discover(ctx, params.get("inputs", []))]}

    def on_group(self, ctx: Context, params: Json) -> Json:
        return {"items": [item.to_json() for item in self._plugin.group(ctx, items_of(params))]}

    def _export(self, offers: dict[str, Any]) -> Json:
        data = {}
        for name, offer in offers.items():
            handle = next(self._handles)
            self._offers[handle], data[name] = offer, offer.description | {"handle": handle}
        return {"data": data}

    def _import(self, offer: Json) -> Any:
        if "dataset" in offer:
            from .datasets import import_dataset

            return import_dataset(self._host, offer)
        from .tables import import_table

        return import_table(self._host, offer)

    def on_dataset(self, ctx: Context, params: Json) -> Json:
        return self._export({"item": offer_of(self._plugin.dataset(ctx, Item.from_json(params["item"])), ctx, True)})

    def on_table(self, ctx: Context, params: Json) -> Json:
        return self._export({"item": offer_of(self._plugin.table(ctx, Item.from_json(params["item"])), ctx, False)})

    def on_transform(self, ctx: Context, params: Json) -> Json:
        results = self._plugin.transform(ctx, {name: self._import(offer) for name, offer in params.get("data", {}).items()})
        return self._export(transform_offers(results, ctx))

    def on_schema(self, ctx: Context, params: Json) -> Json:
        from .direct import encode_schema

        self._schema = self._plugin.schema(ctx)
        return {"schema": encode_schema(self._schema)}

    def on_time(self, ctx: Context, params: Json) -> Json:
        return {"time": format_time(self._plugin.time(ctx, Item.from_json(params["item"])))}

    def _writes(self, ctx: Context, item: Item) -> list[Write]:
        from .direct import checked_writes

        if item.uri not in self._recent_writes:
            self._schema = self._schema or self._plugin.schema(ctx)
            self._recent_writes = dict(list(self._recent_writes.items())[1 - KEPT_WRITES :])
            self._recent_writes[item.uri] = checked_writes(self._schema, self._plugin.writes(ctx, item))
        return self._recent_writes[item.uri]

    def on_writes(self, ctx: Context, params: Json) -> Json:
        item = Item.from_json(params["item"])
        self._recent_writes.pop(item.uri, None)
        listed = []
        for write in self._writes(ctx, item):
            region = None if write.start is None else {"start": [int(at) for at in write.start], "shape": write.values.shape}
            listed.append({"array": write.array, "region": region})
        return {"writes": listed}

    def on_read_write(self, ctx: Context, params: Json) -> memoryview:
        from .arrays import raw, slices

        write = self._writes(ctx, Item.from_json(params["item"]))[params.get("index", 0)]
        if write.array != params["name"]:
            raise ValueError("writes gave another answer when asked again for the same item")
        return raw(write.values[slices(params.get("region", {}))], write.values.dtype)

    def on_process_batch(self, ctx: Context, params: Json) -> Json:
        return _outcome(self._plugin.process_batch(ctx, _batch(params)))

    def on_write(self, ctx: Context, params: Json) -> Json:
        def read(item: Item) -> Any:
            result, _ = self._host.call("read_item", context=params["context"], item=item.to_json())
            return self._import(result["data"]["item"])

        return _outcome(self._plugin.write(ctx, _batch(params), read))

    def on_notify(self, ctx: Context, params: Json) -> None:
        self._plugin.notify(ctx, _event(params))

    def on_hook(self, ctx: Context, params: Json) -> Json:
        event = _event(params)
        kept = self._plugin.hook(ctx, event)
        return {"items": [item.to_json() for item in (event.items if kept is None else kept)]}

    def on_mark(self, ctx: Context, params: Json) -> Json:
        return _mark(self._plugin.mark(ctx, Item.from_json(params["item"])))

    def on_load_mark(self, ctx: Context, params: Json) -> Json:
        return _mark(self._plugin.load_mark(ctx) or "")

    def on_save_mark(self, ctx: Context, params: Json) -> None:
        self._plugin.save_mark(ctx, params.get("mark", ""))


def transform_offers(results: Any, ctx: Context) -> dict[str, Any]:
    if not isinstance(results, dict):
        raise TypeError(f"transform must return a dict of datasets or tables by name, not {type(results).__name__}")
    return {name: offer_of(data, ctx, is_dataset(data)) for name, data in results.items()}


def _mark(mark: Any) -> Json:
    if not isinstance(mark, str):
        raise TypeError(f"a mark is text, not {type(mark).__name__}")
    return {"mark": mark}


def _batch(params: Json) -> Batch:
    return Batch(params["batch"]["id"], items_of(params["batch"]))


def _outcome(result: Result | None) -> Json:
    result = result or Result()
    return {"outputs": {"primary": str(result.primary)}, "rows": int(result.rows)}


def _event(params: Json) -> Event:
    event = params["event"]
    parsed: Event = _known(Event, event | {"time": parse_time(event["time"]), "run": _known(Run, event["run"]), "items": items_of(event)})
    return parsed


def _describe_error(error: BaseException) -> Json:
    """The traceback starts at the plugin's own code. Where there is none in it, the SDK refused what the plugin returned."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").partition(".")[0] in (__package__, "importlib"):
        frames = frames.tb_next
    return {
        "message": f"{type(error).__name__}: {error}",
        "traceback": "".join(traceback.format_exception(type(error), error, frames)).rstrip() if frames else "",
        "item": error.item.uri if isinstance(error, ItemError) else "",
    }


def main(entry_point: str) -> None:
    connection = Connection.over_standard_streams()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # firecube gets it too, and decides how the run ends
    faulthandler.enable()
    if sys.platform != "win32":
        signal.signal(signal.SIGQUIT, signal.SIG_IGN)  # firecube sends it for a traceback before it kills
        faulthandler.register(signal.SIGQUIT)
    logging.basicConfig(handlers=[HostLog(connection)], level=logging.INFO, format="%(message)s")
    logging.getLogger("firecube.plugin").setLevel(logging.DEBUG)
    server = Server(connection, entry_point)
    while request := connection.requests.get():
        try:
            result, payload = server.answer(request["method"], request.get("params", {}))
            if "id" in request:
                connection.answer(request, result, payload)
        except (Exception, SystemExit) as error:
            if "id" in request:
                connection.send({"id": request["id"], "error": _describe_error(error)})
