"""What firecube is told of a plugin's class before it is run."""

import inspect
import sys
from typing import Any

from .model import Json
from .options import describe_options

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
