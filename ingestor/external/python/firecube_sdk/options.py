"""A plugin's settings, which are the fields of its dataclass."""

import dataclasses
import json
import types
import typing
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from .model import Json

TYPE_NAMES = {bool: "bool", int: "int", float: "float", timedelta: "duration", list: "list", tuple: "list", dict: "map"}


def option(default: Any = dataclasses.MISSING, *, help: str = "", secret: bool = False, shapes: str = "") -> Any:
    """Declare a setting with its help. One with no default is required; a secret one is masked wherever it would show.

    With `shapes="values"` the output remembers the setting; docs/reference/settings.md lists the other kinds.
    """
    metadata = {"help": help, "secret": secret, "shapes": shapes}
    if isinstance(default, list | dict):
        return dataclasses.field(default_factory=default.copy, metadata=metadata, kw_only=True, repr=not secret)
    return dataclasses.field(default=default, metadata=metadata, kw_only=True, repr=not secret)


def _settings(plugin: type) -> list[tuple[dataclasses.Field[Any], Any]]:
    if not dataclasses.is_dataclass(plugin):
        if any(isinstance(value, dataclasses.Field) for value in vars(plugin).values()):
            raise TypeError(f"{plugin.__name__} declares settings, so it must be a @dataclass")
        return []
    hints = typing.get_type_hints(plugin)
    return [(f, _without_none(hints[f.name])) for f in dataclasses.fields(plugin) if f.init and not f.name.startswith("_")]


def _without_none(hint: Any) -> Any:
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        return next(choice for choice in typing.get_args(hint) if choice is not type(None))
    return hint


def describe_options(plugin: type) -> list[Json]:
    return [_describe(field, hint) for field, hint in _settings(plugin)]


def _describe(field: dataclasses.Field[Any], hint: Any) -> Json:
    origin = typing.get_origin(hint) or hint
    described: Json = {"name": field.name, "type": TYPE_NAMES.get(origin, "text"), "help": field.metadata.get("help", "")}
    described["secret"] = field.metadata.get("secret", False)
    described["shapes"] = field.metadata.get("shapes", "")
    if origin is typing.Literal:
        described["choices"] = [str(choice) for choice in typing.get_args(hint)]
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    if default is dataclasses.MISSING:
        described["required"] = True
    elif isinstance(default, timedelta):
        described["default"] = f"{default.total_seconds():f}".rstrip("0").rstrip(".") + "s"
    elif default is not None and not described["secret"]:
        described["default"] = str(default) if described["type"] in ("text", "float") else json.dumps(default)
    return described


def create(plugin: type, values: Mapping[str, Any]) -> Any:
    """Make an instance from values that firecube has checked against the description."""
    return plugin(**{f.name: _convert(values[f.name], hint) for f, hint in _settings(plugin) if f.name in values})


def _convert(value: Any, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if value is None or hint is Any:
        return value
    if origin is typing.Literal:
        return next(choice for choice in arguments if str(choice) == str(value))
    if origin is timedelta:
        return timedelta(seconds=value)
    if origin in (list, tuple):
        hints = arguments if origin is tuple and arguments and ... not in arguments else (arguments or (Any,))[:1] * len(value)
        if len(hints) != len(value):
            raise ValueError(f"want {len(hints)} values, not {len(value)}")
        return origin(map(_convert, value, hints))
    if origin is bool and isinstance(value, str):
        return value.lower() in ("true", "yes", "on", "1")
    if not isinstance(origin, type) or isinstance(value, origin):
        return value
    return getattr(origin, "fromisoformat", origin)(value)
