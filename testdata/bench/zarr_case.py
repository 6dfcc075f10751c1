"""Rechunk a Zarr store of maps, as xarray writes version 2, into chunks for time series."""

from pathlib import Path

from case import Case

CHUNKS = {"time": 32, "lat": 128, "lon": 128}
CASES = {"zarr": Case("zarr", 2, peers=("tensorstore",), product="zarr", chunks=CHUNKS)}
STORE = "maps.zarr"
VARIABLES = ("t2m", "u10", "msl")


def generate(out: Path, seed: int, scale: float) -> None:
    """64 steps, 660 MB decoded, in chunks of one step."""
    import numpy as np
    import xarray as xr
    from generate import smooth_field, weather

    rng = np.random.default_rng(seed)
    shape = (721, 1440 + 4 * int(rng.integers(0, 8)))
    tile = (1, -(-shape[0] // int(rng.integers(1, 3))), shape[1])
    base = [smooth_field(rng, shape) for _ in range(3)]
    grid = {"lat": np.linspace(90, -90, shape[0]), "lon": np.linspace(0, 360, shape[1], endpoint=False)}
    encoding: dict[str, dict[str, object]] = {name: {"chunks": tile} for name in VARIABLES}
    encoding["msl"].update(dtype="i2", scale_factor=0.25, add_offset=101300.0, _FillValue=-32767)
    encoding["time"] = {"units": "hours since 2024-01-01", "chunks": (1024,)}
    for day in range(max(1, round(8 * scale))):
        steps = np.arange(8 * day, 8 * day + 8)
        a, b, c = np.stack([weather(base, int(step)) for step in steps], axis=1)
        fields = zip(VARIABLES, (285 + 12 * a, 6 * b, 101300 + 1000 * c), strict=True)
        times = np.datetime64("2024-01-01T00", "s") + steps * np.timedelta64(3, "h")
        maps = xr.Dataset({name: (tuple(CHUNKS), values) for name, values in fields}, {"time": times, **grid})
        if day:
            maps.to_zarr(out / STORE, append_dim="time")
        else:
            maps.to_zarr(out / STORE, zarr_format=2, encoding=encoding)


def tensorstore(source: Path, target: Path) -> None:
    """TensorStore's own threads on every core, with one row of chunks read while the last is written.

    It copies the gridded variables only and writes no checksum.
    """
    import tensorstore as ts

    steps = CHUNKS["time"]
    writing = None
    for name in VARIABLES:
        maps = ts.open({"driver": "zarr", "kvstore": {"driver": "file", "path": f"{source / STORE / name}"}}).result()
        blosc = {"cname": "zstd", "clevel": 1, "shuffle": "shuffle", "typesize": maps.dtype.numpy_dtype.itemsize}
        metadata = {
            "shape": maps.shape,
            "data_type": maps.dtype.name,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": list(CHUNKS.values())}},
            "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "blosc", "configuration": blosc}],
        }
        spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": f"{target / name}"}, "metadata": metadata}
        series = ts.open(spec, create=True).result()
        for start in range(0, maps.shape[0], steps):
            row = slice(start, min(start + steps, maps.shape[0]))
            values = maps[row].read().result()
            if writing:
                writing.result()
            writing = series[row].write(values, can_reference_source_data_indefinitely=True)
    if writing:
        writing.result()


def same(source: Path, target: Path) -> None:
    import xarray as xr

    want, got = xr.open_zarr(source / STORE, chunks=None), xr.open_zarr(target, chunks=None)
    for name in VARIABLES:
        if got[name].encoding["chunks"] != tuple(CHUNKS.values()) or got[name].shape != want[name].shape:
            raise ValueError(f"{name}: has the shape {got[name].shape} in chunks of {got[name].encoding['chunks']}")
        for start in range(0, want.sizes["time"], CHUNKS["time"]):
            row = slice(start, start + CHUNKS["time"])
            xr.testing.assert_equal(got[name][row], want[name][row])
