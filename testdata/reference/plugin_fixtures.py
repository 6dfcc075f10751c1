"""Python plugins that test_plugins.py installs: each item's name says what to return for it, or how to fail."""

import ctypes
import logging
import os
import shutil
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.util import find_spec
from typing import Literal

from firecube_sdk import Array, Item, Result, Schema, Write, labels, option

print("printed at import")


@dataclass
class Moody:
    """Reads days from names such as 01_ok."""

    token: str = option("", secret=True)

    def schema(self, ctx):
        return Schema([Array("v", ("x",), (3,), "int16")])

    def time(self, ctx, item):
        return datetime(2024, 1, int(item.name[:2]))

    def writes(self, ctx, item):
        print("printing", self.token)
        os.write(1, b"from a C library\n")
        logging.getLogger("library").warning("logging %s", self.token)
        with ctx.telemetry.span("brooding"):
            ctx.telemetry.count("moods")
            ctx.telemetry.gauge("day", int(item.name[:2]))
        mood = item.name[3:]
        if mood == "raise":
            raise KeyError(f"no band for {self.token}")
        if mood == "crash":
            ctypes.string_at(0)
        if mood == "hang":
            time.sleep(3600)
        yield Write("v", {"shape": [1, 2], "type": [1.5, 2, 3]}.get(mood, [int(item.name[:2])] * 3))


@dataclass
class Api:
    """Lists its own items, and writes its own output."""

    token: str = option(secret=True)
    pages: list[int] = option([1, 2])
    wait: timedelta = option(timedelta(seconds=1.5))
    level: Literal["low", "high"] = "low"

    def discover(self, ctx, inputs):
        return [Item(f"api://pages/{page}", f"page {page + 1}") for page in self.pages]

    def process_batch(self, ctx, batch):
        ctx.logger.info("%s after %s at %s", [item.name for item in batch.items], self.wait, self.level)
        return Result(ctx.storage.uri, len(batch.items))


def variants(dataset):
    """What a plugin might do to a packed variable, beside leaving it alone."""
    import numpy as np
    import pandas as pd
    import xarray as xr

    def fresh():
        return xr.open_dataset(dataset.encoding["source"])["sst"]

    assigned, repacked, raw = fresh(), fresh(), xr.open_dataset(dataset.encoding["source"], mask_and_scale=False)["sst"]
    assigned[0, 0, :] = 1e6
    repacked.encoding["scale_factor"] = 5.0
    days = (dataset["time"] - np.datetime64("2023-12-31")).astype("timedelta64[s]")
    return dataset.assign(
        renamed=fresh(),
        assigned=assigned,
        repacked=repacked,
        rescaled=xr.decode_cf(raw.assign_attrs(scale_factor=0.5).to_dataset())["sst"],
        flipped=(dataset["sst"].dims, fresh()[:, ::-1].variable._data),
        transposed=fresh().transpose("time", "lon", "lat"),
        computed=dataset["sst"] * 1000,
        dask=fresh().chunk(lat=25) + 1,
        warm=dataset["sst"] > 290,
        age=days,
        seen=dataset["time"].where(days > np.timedelta64(1, "D")),
        zoned=("time", pd.DatetimeIndex(dataset["time"].values, tz="UTC").tz_convert("Europe/Berlin")),
        label=("time", [f"día {dataset['time'].dt.day.item()}"]),
    )


class Brittle:
    """Crashes on opening an item such as 03_open, or on reading the values of 05_read."""

    def dataset(self, ctx, item):
        import numpy as np
        import xarray as xr
        from xarray.backends import BackendArray
        from xarray.core.indexing import LazilyIndexedArray

        class Values(BackendArray):
            shape, dtype = (1, 20_000), np.dtype("int32")

            def __getitem__(self, key):
                if item.name.endswith("read"):
                    ctypes.string_at(0)
                return np.full(self.shape, day, self.dtype)[key.tuple]

        if item.name.endswith("open"):
            ctypes.string_at(0)
        day = int(item.name[:2])
        return xr.Dataset({"v": (("time", "x"), LazilyIndexedArray(Values()))}, {"time": [datetime(2024, 1, day)]})


class Nameless:
    def dataset(self, ctx, item):
        import xarray as xr

        return xr.DataArray([len(item.name)], {"time": [datetime(2024, 1, len(item.name))]})


class Doubling:
    def transform(self, ctx, data):
        return {name: dataset * 2 for name, dataset in data.items()}


class Varied:
    def dataset(self, ctx, item):
        import xarray as xr

        return variants(xr.open_dataset(ctx.materialize(item)))


def lookalikes(path):
    """Lazy variables with the name, type and shape of one in a square file, but mostly other values."""
    import xarray as xr

    def fresh(name="v", **how):
        return xr.open_dataset(path, **how)[name].variable

    def relabelled(variable):
        return xr.Variable(("time", "y", "x"), variable._data, variable.attrs, variable.encoding)

    edited, added, bare, unscaled = fresh("f"), fresh(), fresh(), fresh(mask_and_scale=False)
    edited.values[0, 0] = -1
    added += 1
    bare.encoding = {}
    del unscaled.attrs["scale_factor"]
    variables = {
        "same": fresh(),
        "edited": edited,
        "added": added,
        "bare": bare,
        "unscaled": unscaled,
        "undecoded": fresh(decode_cf=False),
        "turned": relabelled(fresh().transpose("time", "x", "y")),
        "turned_floats": relabelled(fresh("f").transpose("time", "x", "y")),
        "flipped": fresh().isel(y=slice(None, None, -1)),
        "shuffled": fresh().isel(x=[2, 0, 1]),
        "grouped": fresh(group="inner"),
        "of_a_tree": xr.open_datatree(path)["inner/v"].variable,
        "by_path": fresh(engine="h5netcdf" if find_spec("h5netcdf") else "netcdf4", group="/inner"),
        "unsigned": fresh("u"),
        "big_endian": fresh("b"),
    }
    return xr.Dataset(variables, {"time": fresh("time")})


@dataclass
class Sly:
    """Does something to its downloaded file once that is open."""

    then: Literal["keep", "delete", "replace"] = "keep"

    def dataset(self, ctx, item):
        import netCDF4

        path = ctx.materialize(item)
        dataset = lookalikes(path)
        if self.then == "replace":
            with netCDF4.Dataset(shutil.copy(path, f"{path}.new"), "a") as other:
                other["v"][:] = 0
            os.replace(f"{path}.new", path)
        elif self.then == "delete":
            path.unlink()
        return dataset


class Frames:
    def table(self, ctx, item):
        import pandas as pd
        import polars as pl

        frame = pd.DataFrame({"n": [1, 2], "kind": pd.Categorical(["a", None])}, pd.Index([item.name] * 2, name="item"))
        if item.name == "pieces":
            return (piece for piece in (frame[:1], frame[1:].astype({"n": float})))
        return pl.from_pandas(frame.reset_index()) if item.name == "polars" else frame


class Ensemble:
    """Takes a member and a level from a name such as warm_850.nc."""

    def dataset(self, ctx, item):
        import xarray as xr

        member, level = item.name.removesuffix(".nc").split("_")
        return xr.open_dataset(ctx.materialize(item)).assign_coords(
            member=((), member, {labels.LABELS: labels.UNORDERED}),
            level=((), int(level), {labels.LABELS: labels.ASCENDING, labels.ROOM: [500, 700, 850]}),
        )
