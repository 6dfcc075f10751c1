"""Write firecube plugins in Python.

A plugin is a class, named by an entry point in the group ``firecube.plugins``. Its methods say what kind it is:

=========== ================================================================================
product     ``dataset(ctx, item)``, ``table(ctx, item)``, ``process_batch(ctx, batch)``, or
            ``schema(ctx)`` with ``time(ctx, item)`` and ``writes(ctx, item)``;
            optionally ``discover(ctx, inputs)`` and ``group(ctx, items)``
transform   ``transform(ctx, data)``
writer      ``write(ctx, batch, read)``
monitor     ``notify(ctx, event)``
hook        ``hook(ctx, event)``
mark type   ``mark(ctx, item)``
mark store  ``load_mark(ctx)`` and ``save_mark(ctx, mark)``
=========== ================================================================================

Any may have ``start(ctx)`` and ``close()``. The fields of a dataclass are its settings.
"""

from . import labels
from .context import Context, Telemetry
from .model import Array, Batch, Event, Item, ItemError, Result, Run, Schema, Storage, Write
from .options import option

__all__ = [
    "Array",
    "Batch",
    "Context",
    "Event",
    "Item",
    "ItemError",
    "Result",
    "Run",
    "Schema",
    "Storage",
    "Telemetry",
    "Write",
    "labels",
    "option",
]
