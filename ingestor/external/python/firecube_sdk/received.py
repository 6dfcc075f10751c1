"""Datasets that firecube holds, as lazy xarray objects."""

import base64
from typing import Any

import numpy as np
import xarray as xr
from xarray.core import indexing

from .arrays import decode_attrs
from .context import Host
from .model import Json


class HostArray(xr.backends.BackendArray):
    """A variable that firecube holds, read on demand."""

    def __init__(self, host: Host, handle: int, described: Json) -> None:
        self._host, self._described = host, described
        self.origin = {"handle": handle, "index": described["index"]}
        self.shape = tuple(described["shape"] or ())
        is_text = described["type"] == "string"
        self.dtype = np.dtype(object) if is_text else np.dtype(described["type"]).newbyteorder("<")

    def __deepcopy__(self, memo: Any) -> "HostArray":
        return self

    def __dask_tokenize__(self) -> Any:
        return self.origin

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.BASIC, self._read)

    def _read(self, key: tuple[Any, ...]) -> Any:
        if "values" in self._described:
            values = bytearray(base64.b64decode(self._described["values"]))
            return np.frombuffer(values, self.dtype).reshape(self.shape)[key]
        # firecube sends whole boxes, so steps are taken here.
        spans = [_span(part, size) for part, size in zip(key, self.shape, strict=True)]
        box = self._read_box([span.start for span in spans], [len(span) for span in spans])
        return box[tuple(slice(None, None, part.step) if isinstance(part, slice) else 0 for part in key)]

    def _read_box(self, start: list[int], shape: list[int]) -> Any:
        region = {"start": start, "shape": shape}
        if 0 in shape:
            return np.empty(shape, self.dtype)
        if self.dtype == object:
            result, _ = self._host.call("read_text", region=region, **self.origin)
            return np.array(result["text"], object).reshape(shape)
        _, payload = self._host.call("read", region=region, **self.origin)
        return np.frombuffer(payload, self.dtype).reshape(shape)


def _span(part: slice | int, size: int) -> range:
    """The positions from the first that an index selects to the last."""
    selected = range(size)[part]
    if isinstance(selected, int):
        return range(selected, selected + 1)
    return range(selected[0], selected[-1] + 1) if selected else range(0)


def import_dataset(host: Host, offer: Json) -> Any:
    """Return a lazy, decoded Dataset, or a DataTree if there are groups."""
    nodes: dict[str, xr.Dataset] = {}

    def add(path: str, group: Json) -> None:
        variables = {v["name"]: _import_variable(host, offer["handle"], v) for v in group.get("variables", ())}
        stored = xr.Dataset(variables, attrs=decode_attrs(group.get("attrs", {})))
        nodes[path] = xr.decode_cf(stored, decode_timedelta=False)
        for child in group.get("groups", ()):
            add(f"{path.rstrip('/')}/{child['name']}", child)

    add("/", offer["dataset"])
    return nodes["/"] if len(nodes) == 1 else xr.DataTree.from_dict(nodes)


def _import_variable(host: Host, handle: int, described: Json) -> xr.Variable:
    if "unsupported" in described:
        raise TypeError(f"variable {described['name']}: {described['unsupported']}")
    dims = described["dims"] or ()
    chunks = described.get("chunks")
    encoding = {"preferred_chunks": dict(zip(dims, chunks, strict=True))} if chunks else {}
    values = indexing.LazilyIndexedArray(HostArray(host, handle, described))
    return xr.Variable(dims, values, decode_attrs(described.get("attrs", {})), encoding)
