"""A plugin's settings, which are the fields of its dataclass."""

import dataclasses
import enum
import json
import types
import typing
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from .model import Json

TYPE_NAMES = {
    bool: "bool",
    int: "int",
    float: "float",
    timedelta: "duration",
    list: "list",
    tuple: "list",
    Sequence: "list",
    dict: "map",
    Mapping: "map",
}
TRUE_WORDS, FALSE_WORDS = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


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
    public = [field for field in dataclasses.fields(plugin) if field.init and not field.name.startswith("_")]
    return [(field, _without_none(hints[field.name])) for field in public]


def _without_none(hint: Any) -> Any:
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        return next(choice for choice in typing.get_args(hint) if choice is not type(None))
    return hint


def describe_options(plugin: type) -> list[Json]:
    return [_describe(field, hint) for field, hint in _settings(plugin)]


def _describe(field: dataclasses.Field[Any], hint: Any) -> Json:
    described: Json = {
        "name": field.name,
        "type": TYPE_NAMES.get(typing.get_origin(hint) or hint, "text"),
        "help": field.metadata.get("help", ""),
        "secret": field.metadata.get("secret", False),
        "shapes": field.metadata.get("shapes", ""),
    }
    if choices := _choices(hint):
        described["choices"] = list(choices)
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    if default is dataclasses.MISSING:
        described["required"] = True
    elif default is not None and not described["secret"]:
        is_json = described["type"] in ("bool", "list", "map")
        described["default"] = json.dumps(default, default=_spell) if is_json else _spell(default)
    return described


def _choices(hint: Any) -> dict[str, Any]:
    """The values of a Literal or an Enum, by their spelling."""
    is_enum = isinstance(hint, enum.EnumMeta)
    if not is_enum and typing.get_origin(hint) is not typing.Literal:
        return {}
    return {_spell(choice): choice for choice in (hint if is_enum else typing.get_args(hint))}


def _spell(value: Any) -> str:
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}".rstrip("0").rstrip(".") + "s"
    return str(value.value if isinstance(value, enum.Enum) else value)


def create(plugin: type, values: Mapping[str, Any]) -> Any:
    """Make an instance from values that firecube has checked against the description."""
    return plugin(**{f.name: _convert(values[f.name], hint) for f, hint in _settings(plugin) if f.name in values})


def _convert(value: Any, hint: Any) -> Any:
    """firecube has not checked the elements of a list, whose type it is not told."""
    origin = typing.get_origin(hint) or hint
    if value is None or hint is Any:
        return value
    if choices := _choices(hint):
        if str(value) not in choices:
            raise ValueError(f"want one of {', '.join(choices)}, not {value!r}")
        return choices[str(value)]
    if origin is timedelta:
        return timedelta(seconds=value)
    if origin in (list, tuple, Sequence):
        elements = map(_convert, value, _element_hints(hint, len(value)))
        return tuple(elements) if origin is tuple else list(elements)
    if origin is bool:
        if str(value).lower() not in TRUE_WORDS + FALSE_WORDS:
            raise ValueError(f"want true or false, not {value!r}")
        return str(value).lower() in TRUE_WORDS
    if origin is int and isinstance(value, float) and not value.is_integer():
        raise ValueError(f"want a whole number, not {value!r}")
    if not isinstance(origin, type) or isinstance(value, origin):
        return value
    return getattr(origin, "fromisoformat", origin)(value)


def _element_hints(hint: Any, count: int) -> Sequence[Any]:
    arguments = typing.get_args(hint)
    has_fixed_length = typing.get_origin(hint) is tuple and arguments and ... not in arguments
    if not has_fixed_length:
        return [arguments[0] if arguments else Any] * count
    if len(arguments) != count:
        raise ValueError(f"want {len(arguments)} values, not {count}")
    return arguments
