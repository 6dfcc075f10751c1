"""A product that decides what its items are.

An instrument writes two files for each reading: NAME.time holds its time, and NAME.values its numbers.
It then adds both names to a list.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr
from firecube_sdk import Context, Item


class Paired:
    """Pairs of files that a list names, into a Zarr cube."""

    def discover(self, ctx: Context, inputs: list[str]) -> Iterator[Item]:
        """Takes the place of the search for files. Each input is a list, with a file's name on each line."""
        for listing in map(Path, inputs):
            for name in listing.read_text().split():
                # For what is no file, make an Item with a URI of its own, and an etag that changes when it does.
                yield Item.of_file(listing.parent / name)

    def group(self, ctx: Context, files: list[Item]) -> Iterator[Item]:
        """Joins the files of one name. It leaves out half a pair, which a later run then finds whole."""
        by_stem: dict[str, dict[str, Item]] = defaultdict(dict)
        for file in files:
            stem, _, ending = file.uri.rpartition(".")
            by_stem[stem][ending] = file
        for stem, pair in sorted(by_stem.items()):
            if "time" in pair and "values" in pair:
                yield Item(stem, Path(pair["time"].name).stem, members=[pair["time"], pair["values"]])

    def dataset(self, ctx: Context, item: Item) -> xr.Dataset:
        """Reads the members, since the item itself is no file."""
        stamp, numbers = (Path(ctx.materialize(member)).read_text() for member in item.members)
        time = np.datetime64(stamp.strip().removesuffix("Z"), "ns")
        values = [float(word) for word in numbers.split()]
        return xr.Dataset({"signal": (("time", "channel"), [values])}, coords={"time": [time]})
