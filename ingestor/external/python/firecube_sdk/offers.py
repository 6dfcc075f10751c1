"""Data of either kind. NumPy, xarray and pyarrow are imported only once a plugin's data needs them."""

from typing import Any

from .context import Context, Host
from .model import Json


def offer_of(data: Any, ctx: Context, as_dataset: bool) -> Any:
    if as_dataset:
        from .datasets import DatasetOffer

        return DatasetOffer(data, ctx._untouched_files())
    from .tables import TableOffer

    return TableOffer(data)


def is_dataset(data: Any) -> bool:
    return type(data).__module__.partition(".")[0] == "xarray"


def transform_offers(results: Any, ctx: Context) -> dict[str, Any]:
    if not isinstance(results, dict):
        raise TypeError(f"transform must return a dict of datasets or tables by name, not {type(results).__name__}")
    return {name: offer_of(data, ctx, is_dataset(data)) for name, data in results.items()}


def import_offer(host: Host, offer: Json) -> Any:
    if "dataset" in offer:
        from .received import import_dataset

        return import_dataset(host, offer)
    from .tables import import_table

    return import_table(host, offer)
