"""A plugin's xarray datasets, as firecube reads them."""

import base64
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from xarray.conventions import encode_dataset_coordinates

from .arrays import encode_attrs, raw, slices, text, type_name
from .model import Json
from .received import HostArray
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
        dims = [str(dim) for dim in variable.dims]
        described |= {"index": len(self.variables), "name": name, "dims": dims, "shape": variable.shape}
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
