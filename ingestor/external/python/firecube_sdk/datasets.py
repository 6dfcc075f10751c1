"""xarray datasets as the protocol carries them, in both directions."""

import base64
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from xarray.conventions import encode_dataset_coordinates
from xarray.core import indexing

from .arrays import decode_attrs, encode_attrs, raw, slices, text, type_name
from .context import Host
from .model import Json
from .stored import stored_form

MAX_INLINE = 32 << 10

# The variable that a DataArray with no name becomes. Arithmetic on two arrays drops their names.
UNNAMED = "data"


class DatasetOffer:
    """A Dataset, DataArray or DataTree that firecube reads by its handle.

    Variables that are untouched parts of the `materialized` files are left for firecube to read from there.
    """

    def __init__(self, dataset: Any, materialized: Collection[Path] = ()) -> None:
        if isinstance(dataset, xr.DataArray):
            dataset = dataset.to_dataset(name=UNNAMED if dataset.name is None else dataset.name)
        if not isinstance(dataset, xr.Dataset | xr.DataTree):
            raise TypeError(f"want an xarray Dataset, not {type(dataset).__name__}")
        self._dataset, self._materialized = dataset, materialized
        self.variables: list[tuple[str, xr.Variable]] = []
        self.description: Json = {"dataset": self._describe_group("", dataset)}

    def _describe_group(self, name: str, node: Any) -> Json:
        is_tree = isinstance(node, xr.DataTree)
        variables, attrs = encode_dataset_coordinates(node.to_dataset(inherit=False) if is_tree else node)
        return {
            "name": name,
            "attrs": encode_attrs(attrs),
            "variables": [self._describe_variable(str(key), variable) for key, variable in variables.items()],
            "groups": [self._describe_group(key, child) for key, child in node.children.items()] if is_tree else [],
        }

    def _describe_variable(self, name: str, decoded: xr.Variable) -> Json:
        try:
            stored = stored_form(name, decoded)
            variable = stored.variable
            described: Json = {
                "type": type_name(variable.dtype),
                "attrs": encode_attrs(variable.attrs),
                "chunks": _chunks(decoded),
            }
        except TypeError as error:
            raise TypeError(f"variable {name}: {error}") from error
        described |= {"index": len(self.variables), "name": name, "dims": list(map(str, variable.dims)), "shape": variable.shape}
        self.variables.append((name, variable))
        if isinstance(stored.backend, HostArray):
            described["origin"] = stored.backend.origin
        elif variable.ndim <= 1 and described["type"] != "string" and 0 < variable.nbytes <= MAX_INLINE:
            described["values"] = base64.b64encode(raw(variable.values, variable.dtype)).decode()
        else:
            described["netcdf"] = self._place_in_file(stored.backend)
        return described

    def _place_in_file(self, backend: Any) -> Json | None:
        """A file of the plugin's own making does not count, as it may be overwritten for the next item."""
        store = getattr(backend, "datastore", None)
        if type(store).__name__ not in ("NetCDF4DataStore", "H5NetCDFStore") or getattr(store, "_mode", None) != "r":
            return None
        path, group = getattr(store, "_filename", None), getattr(store, "_group", "?")
        if not isinstance(path, str) or Path(path) not in self._materialized:
            return None
        return {"path": path, "variable": f"{(group or '').strip('/')}/{backend.variable_name}"}

    def _values(self, params: Json) -> Any:
        name, variable = self.variables[params.get("index", 0)]
        region = params.get("region", {})
        values, shape = variable[slices(region)].values, tuple(region.get("shape") or ())
        if values.shape != shape:
            raise ValueError(f"variable {name}: a region of shape {shape} came out as {values.shape}")
        return values

    def read(self, params: Json) -> tuple[Json, Any]:
        name, variable = self.variables[params.get("index", 0)]
        values = self._values(params)
        if not np.can_cast(values.dtype, variable.dtype):
            raise TypeError(f"variable {name} claims to be {variable.dtype}, but its values came out as {values.dtype}")
        return {}, raw(values, variable.dtype)

    def read_text(self, params: Json) -> tuple[Json, Any]:
        return {"text": [text(value) for value in self._values(params).flat]}, b""

    def release(self) -> None:
        self._dataset.close()


def _chunks(variable: xr.Variable) -> list[int] | None:
    """Dask's blocks, which are computed whole, or else the source's chunks while its dimensions are still there."""
    if variable.chunks is not None:
        return [max(1, int(sizes[0])) for sizes in variable.chunks]
    preferred = variable.encoding.get("preferred_chunks") or {}
    chunks = [preferred.get(dim, 1 if size == 1 else None) for dim, size in variable.sizes.items()]
    if not preferred or not all(isinstance(size, int | np.integer) for size in chunks):
        return None
    return [max(1, min(int(chunk or 1), size)) for chunk, size in zip(chunks, variable.shape, strict=True)]


class HostArray(xr.backends.BackendArray):
    """A variable that firecube holds, read on demand."""

    def __init__(self, host: Host, handle: int, described: Json) -> None:
        self._host, self._described = host, described
        self.origin = {"handle": handle, "index": described["index"]}
        self.shape = tuple(described["shape"] or ())
        self.dtype = np.dtype(object) if described["type"] == "string" else np.dtype(described["type"]).newbyteorder("<")

    def __deepcopy__(self, memo: Any) -> "HostArray":
        return self

    def __dask_tokenize__(self) -> Any:
        return self.origin

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.BASIC, self._read)

    def _read(self, key: tuple[Any, ...]) -> Any:
        if "values" in self._described:
            return np.frombuffer(bytearray(base64.b64decode(self._described["values"])), self.dtype).reshape(self.shape)[key]
        spans = [
            range(size)[part if isinstance(part, slice) else slice(part, part + 1 or None)]
            for part, size in zip(key, self.shape, strict=True)
        ]
        shape = [span[-1] + 1 - span[0] if span else 0 for span in spans]
        region = {"start": [span[0] if span else 0 for span in spans], "shape": shape}
        if 0 in shape:
            box = np.empty(shape, self.dtype)
        elif self.dtype == object:
            box = np.array(self._host.call("read_text", region=region, **self.origin)[0]["text"], object)
        else:
            box = np.frombuffer(self._host.call("read", region=region, **self.origin)[1], self.dtype)
        return box.reshape(shape)[tuple(slice(None, None, part.step) if isinstance(part, slice) else 0 for part in key)]


def import_dataset(host: Host, offer: Json) -> Any:
    """Return a lazy, decoded Dataset, or a DataTree if there are groups."""
    nodes: dict[str, xr.Dataset] = {}

    def add(path: str, group: Json) -> None:
        variables = {v["name"]: _import_variable(host, offer["handle"], v) for v in group.get("variables", ())}
        nodes[path] = xr.decode_cf(xr.Dataset(variables, attrs=decode_attrs(group.get("attrs", {}))), decode_timedelta=False)
        for child in group.get("groups", ()):
            add(f"{path.rstrip('/')}/{child['name']}", child)

    add("/", offer["dataset"])
    return nodes["/"] if len(nodes) == 1 else xr.DataTree.from_dict(nodes)


def _import_variable(host: Host, handle: int, described: Json) -> xr.Variable:
    if "unsupported" in described:
        raise TypeError(f"variable {described['name']}: {described['unsupported']}")
    dims = described["dims"] or ()
    encoding = {"preferred_chunks": dict(zip(dims, described["chunks"], strict=True))} if described.get("chunks") else {}
    values = indexing.LazilyIndexedArray(HostArray(host, handle, described))
    return xr.Variable(dims, values, decode_attrs(described.get("attrs", {})), encoding)
