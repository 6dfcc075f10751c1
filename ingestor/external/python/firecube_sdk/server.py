"""Serve one plugin to firecube."""

import dataclasses
import faulthandler
import functools
import importlib
import itertools
import logging
import os
import signal
import sys
import traceback
import types
from typing import Any

from .context import Context, Host, HostLog
from .description import describe
from .model import Batch, Event, Item, ItemError, Json, Result, Run, Storage, Write, format_time, items_of, parse_time
from .offers import import_offer, offer_of, transform_offers
from .options import create
from .wire import Connection

# Nothing says when firecube is done with an item's writes, so the latest few are kept and older ones asked for again.
KEPT_WRITES = 2


def _known(model: Any, values: Json) -> Any:
    """A later firecube may send more fields."""
    return model(**{field.name: values[field.name] for field in dataclasses.fields(model) if field.name in values})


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
        options = types.MappingProxyType(self._options)
        return Context(self._host, params.get("context", 0), options, self._run, self._storage)

    @functools.cached_property
    def _class(self) -> Any:
        module, _, name = self._entry_point.partition("[")[0].partition(":")
        attributes = filter(None, name.strip().split("."))
        return functools.reduce(getattr, attributes, importlib.import_module(module.strip()))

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

    def on_dataset(self, ctx: Context, params: Json) -> Json:
        return self._export({"item": offer_of(self._plugin.dataset(ctx, _item(params)), ctx, as_dataset=True)})

    def on_table(self, ctx: Context, params: Json) -> Json:
        return self._export({"item": offer_of(self._plugin.table(ctx, _item(params)), ctx, as_dataset=False)})

    def on_transform(self, ctx: Context, params: Json) -> Json:
        given = {name: import_offer(self._host, offer) for name, offer in params.get("data", {}).items()}
        return self._export(transform_offers(self._plugin.transform(ctx, given), ctx))

    def on_schema(self, ctx: Context, params: Json) -> Json:
        from .direct import encode_schema

        self._schema = self._plugin.schema(ctx)
        return {"schema": encode_schema(self._schema)}

    def on_time(self, ctx: Context, params: Json) -> Json:
        return {"time": format_time(self._plugin.time(ctx, _item(params)))}

    def _writes(self, ctx: Context, item: Item) -> list[Write]:
        from .direct import checked_writes

        if item.uri not in self._recent_writes:
            self._schema = self._schema or self._plugin.schema(ctx)
            if len(self._recent_writes) == KEPT_WRITES:
                oldest = next(iter(self._recent_writes))
                del self._recent_writes[oldest]
            self._recent_writes[item.uri] = checked_writes(self._schema, self._plugin.writes(ctx, item))
        return self._recent_writes[item.uri]

    def on_writes(self, ctx: Context, params: Json) -> Json:
        item = _item(params)
        self._recent_writes.pop(item.uri, None)
        listed = []
        for write in self._writes(ctx, item):
            region = None
            if write.start is not None:
                region = {"start": [int(at) for at in write.start], "shape": write.values.shape}
            listed.append({"array": write.array, "region": region})
        return {"writes": listed}

    def on_read_write(self, ctx: Context, params: Json) -> memoryview:
        from .arrays import raw, slices

        write = self._writes(ctx, _item(params))[params.get("index", 0)]
        if write.array != params["name"]:
            raise ValueError("writes gave another answer when asked again for the same item")
        return raw(write.values[slices(params.get("region", {}))], write.values.dtype)

    def on_process_batch(self, ctx: Context, params: Json) -> Json:
        return _outcome(self._plugin.process_batch(ctx, _batch(params)))

    def on_write(self, ctx: Context, params: Json) -> Json:
        def read(item: Item) -> Any:
            result, _ = self._host.call("read_item", context=params["context"], item=item.to_json())
            return import_offer(self._host, result["data"]["item"])

        return _outcome(self._plugin.write(ctx, _batch(params), read))

    def on_notify(self, ctx: Context, params: Json) -> None:
        self._plugin.notify(ctx, _event(params))

    def on_hook(self, ctx: Context, params: Json) -> Json:
        event = _event(params)
        kept = self._plugin.hook(ctx, event)
        return {"items": [item.to_json() for item in (event.items if kept is None else kept)]}

    def on_mark(self, ctx: Context, params: Json) -> Json:
        return _mark(self._plugin.mark(ctx, _item(params)))

    def on_load_mark(self, ctx: Context, params: Json) -> Json:
        return _mark(self._plugin.load_mark(ctx) or "")

    def on_save_mark(self, ctx: Context, params: Json) -> None:
        self._plugin.save_mark(ctx, params.get("mark", ""))


def _mark(mark: Any) -> Json:
    if not isinstance(mark, str):
        raise TypeError(f"a mark is text, not {type(mark).__name__}")
    return {"mark": mark}


def _item(params: Json) -> Item:
    return Item.from_json(params["item"])


def _batch(params: Json) -> Batch:
    return Batch(params["batch"]["id"], items_of(params["batch"]))


def _outcome(result: Result | None) -> Json:
    result = result or Result()
    return {"outputs": {"primary": str(result.primary)}, "rows": int(result.rows)}


def _event(params: Json) -> Event:
    event = params["event"]
    nested = {"time": parse_time(event["time"]), "run": _known(Run, event["run"]), "items": items_of(event)}
    parsed: Event = _known(Event, event | nested)
    return parsed


def _describe_error(error: BaseException) -> Json:
    """The traceback starts at the plugin's own code. There is none if the SDK refused what the plugin returned."""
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
