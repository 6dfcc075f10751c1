import xarray
from firecube_sdk import Context, Item


class Xarray:
    """Whatever xarray opens, into a Zarr cube"""

    extensions = (".nc",)

    def dataset(self, ctx: Context, item: Item) -> xarray.Dataset:
        return xarray.open_dataset(ctx.materialize(item))
