"""Tables as Arrow IPC, in both directions."""

import base64
import contextlib
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from .context import Host
from .model import Json

ROWS_PER_MESSAGE = 1 << 17


def as_reader(table: Any) -> pa.RecordBatchReader:
    """Take a pandas or Polars frame, Arrow data, or an iterable of those."""
    if isinstance(table, pa.RecordBatchReader):
        return table
    if type(table).__module__.partition(".")[0] in ("pandas", "geopandas") and hasattr(table, "columns"):
        table = pa.Table.from_pandas(_with_index(table), preserve_index=False)
        return table.replace_schema_metadata().to_reader()
    if isinstance(table, dict):
        table = pa.table(table)
    if hasattr(table, "__arrow_c_stream__"):
        return pa.RecordBatchReader.from_stream(table)
    if not isinstance(table, Iterable) or isinstance(table, str | bytes):
        raise TypeError(f"want a pandas DataFrame, Arrow data or an iterable of those, not {type(table).__name__}")
    parts = map(as_reader, table)
    first = next(parts, None)
    if first is None:
        return pa.table({}).to_reader()
    batches = (_conform(batch, first.schema) for part in itertools.chain([first], parts) for batch in part)
    return pa.RecordBatchReader.from_batches(first.schema, batches)


def _with_index(frame: Any) -> Any:
    """Make columns of a pandas index, except where it has a column's name or only numbers the rows."""
    columns = {}
    for level, name in enumerate(frame.index.names):
        labels = frame.index.get_level_values(level)
        if name is None and labels.inferred_type != "integer":
            columns[_level_name(frame, level)] = _plain_labels(labels)
        elif name is not None and name not in frame.columns:
            columns[name] = labels
    frame = frame.copy(deep=False)
    for position, (name, labels) in enumerate(columns.items()):
        frame.insert(position, name, labels)
    return frame


def _level_name(frame: Any, level: int) -> str:
    """Name a level of an index as reset_index does, but never as something else is named."""
    name = "index" if frame.index.nlevels == 1 else f"level_{level}"
    while name in frame.columns or name in frame.index.names:
        name += "_"
    return name


def _plain_labels(labels: Any) -> Any:
    """No column holds periods, intervals or a mixture, such as row numbers and "total", so those become text."""
    is_plain = labels.dtype.kind != "O" or labels.dropna().inferred_type in ("string", "date", "datetime")
    return labels if is_plain else labels.astype(str)


def _conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """pandas types each piece of a file by itself; a gap alone turns integers into floats."""
    if batch.schema.equals(schema):
        return batch
    if batch.schema.names == schema.names and all(map(_may_cast, batch.schema.types, schema.types)):
        with contextlib.suppress(pa.ArrowException):
            return batch.cast(schema)
    raise TypeError(
        "the columns change within one item; give every piece the same types\n"
        f"first:\n{schema}\nlater:\n{batch.schema}"
    )


def _may_cast(got: pa.DataType, want: pa.DataType) -> bool:
    """Arrow refuses a cast between numbers that changes one, unless it is to a narrower float."""
    if pa.types.is_floating(got) and pa.types.is_floating(want):
        return bool(got.bit_width <= want.bit_width)
    are_numbers = all(pa.types.is_integer(t) or pa.types.is_floating(t) for t in (got, want))
    return bool(got == want or pa.types.is_null(got) or are_numbers)


def _stream(schema: pa.Schema, batch: pa.RecordBatch | None = None) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, schema) as writer:
        if batch is not None:
            writer.write_batch(batch)
    return sink.getvalue()


class TableOffer:
    """A table that firecube reads by its handle."""

    def __init__(self, table: Any) -> None:
        reader = as_reader(table)
        self.description: Json = {"table": base64.b64encode(_stream(reader.schema)).decode()}
        self._batches = (b.slice(at, ROWS_PER_MESSAGE) for b in reader for at in range(0, len(b), ROWS_PER_MESSAGE))

    def next_rows(self, params: Json) -> tuple[Json, Any]:
        batch = next(self._batches, None)
        return {}, b"" if batch is None else _stream(batch.schema, batch)

    def release(self) -> None:
        self._batches.close()


def import_table(host: Host, offer: Json) -> pa.Table:
    def batches() -> Iterator[pa.RecordBatch]:
        while stream := host.call("next_rows", handle=offer["handle"])[1]:
            yield from pa.ipc.open_stream(pa.py_buffer(stream))

    return pa.Table.from_batches(batches(), pa.ipc.open_stream(base64.b64decode(offer["table"])).schema)
