"""The Python SDK by itself, with no binary."""

import enum
import io
import json
import sys
import threading
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr
from conftest import ROOT

sys.path.insert(0, str(ROOT / "ingestor/external/python"))
from firecube_sdk import Array, Schema, Write, direct, option, options, testing, wire  # noqa: E402


class Giving:
    def __init__(self, data):
        self.dataset = self.table = lambda ctx, item: data


def test_writes_may_share_a_buffer():
    class Rows:
        def schema(self, ctx):
            return Schema([Array("v", ("y", "x"), (2, 2), "f8")])

        def time(self, ctx, item):
            return datetime(2024, 1, 1)

        def writes(self, ctx, item):
            row = np.empty((1, 2))
            for y in range(2):
                row[:] = y
                yield Write("v", row, (y, 0))

    _, steps = testing.read_writes(Rows(), __file__)
    assert steps["v"].tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize(
    "index, columns",
    [
        (pd.date_range("2024-01-01", periods=2), ["index", "v"]),
        (pd.MultiIndex.from_tuples([("a", 0), ("b", 0)], names=[None, "run"]), ["level_0", "run", "v"]),
        (pd.MultiIndex.from_tuples([("a", 0), ("b", 0)], names=["site", None]), ["site", "v"]),
        (pd.Index([3, 7]), ["v"]),
        (pd.Index([3, 7], dtype=object), ["v"]),
        (pd.Index([1, 2], name="v"), ["v"]),
        (pd.Index([0, "total"]), ["index", "v"]),
        (pd.MultiIndex.from_tuples([("a", 0), ("b", 0)], names=[None, "level_0"]), ["level_0_", "level_0", "v"]),
    ],
)
def test_an_index_is_kept_unless_it_only_numbers_the_rows(index, columns):
    assert testing.read_table(Giving(pd.DataFrame({"v": [1, 2]}, index)), __file__).column_names == columns


def test_a_later_piece_is_not_rounded_to_the_type_of_the_first():
    pieces = [pa.table({"v": np.float32([1])}), pa.table({"v": [0.1]})]
    with pytest.raises(TypeError, match="the columns change"):
        testing.read_table(Giving(pieces), __file__)


@pytest.mark.parametrize(
    "packing, stored, want",
    [
        ({"scale_factor": 0.5, "valid_range": np.int16([100, 900])}, "i2", {"valid_range": [50, 450]}),
        ({"scale_factor": -0.5, "valid_min": np.int16(100)}, "i2", {"valid_max": -50}),
        ({"scale_factor": 0.5, "_Unsigned": "true", "valid_max": np.int16(-2)}, "i2", {"valid_max": 32767}),
        ({"scale_factor": 0.5, "valid_max": 450.0}, "i2", {"valid_max": 450}),
        ({"scale_factor": 0.5, "valid_max": 900.0}, "f4", {"valid_max": 450}),
        ({"_FillValue": np.int16(0), "valid_max": np.int16(900)}, "i2", {"valid_max": 900}),
        ({"scale_factor": 0.5, "valid_range": np.int64([100, 40000])}, "i2", {"valid_range": [50, 16383.5]}),
        ({"scale_factor": 0.5, "valid_range": np.int16([0, -2])}, "i2", {"valid_range": [0, -1]}),
        ({"scale_factor": -0.5, "valid_range": np.int16([100, 900])}, "i2", {"valid_range": [-450, -50]}),
    ],
)
def test_a_valid_range_is_unpacked_with_its_values(packing, stored, want):
    decoded = xr.decode_cf(xr.Dataset({"t": ("x", np.array([200, 600], stored), packing)})).chunk()
    got = testing.read_dataset(Giving(decoded), __file__)["t"]
    assert {key: value.tolist() for key, value in got.attrs.items()} == want


@pytest.mark.parametrize("store", ["zarr", "netcdf"])
def test_values_at_the_ends_of_a_files_range_stay_within_it(store, tmp_path):
    ends = range(1, 30)
    packing = {"scale_factor": np.float32(0.01), "add_offset": np.float32(273.15)}
    if store == "zarr":  # JSON has no float32
        packing = {key: float(value) for key, value in packing.items()}
    variables = {f"v{end}": ("x", np.int16([-end, end]), packing | {"valid_range": [-end, end]}) for end in ends}
    getattr(xr.Dataset(variables), f"to_{store}")(tmp_path / f"a.{store}")
    with xr.open_dataset(tmp_path / f"a.{store}", engine=store.replace("cdf", "cdf4"), chunks={}) as opened:
        got = testing.read_dataset(Giving(opened), __file__)
    for variable in got.values():
        np.testing.assert_array_equal(variable.attrs["valid_range"], variable)


def test_a_list_of_writes_is_not_held_beside_its_copy():
    originals, alive = [], []

    class Watched:
        def __array__(self, dtype=None, copy=None):
            alive.append(sum(original() is not None for original in originals))
            return np.zeros(1)

    def writes():
        values = [Watched() for _ in range(3)]
        originals.extend(map(weakref.ref, values))
        return [Write("v", one, (x,)) for x, one in enumerate(values)]

    direct.checked_writes(Schema([Array("v", ("x",), (3,), "f8")]), writes())
    assert alive == [3, 2, 1]


def test_computed_values_lose_the_range_of_packed_ones_and_keep_their_own():
    packing = {"scale_factor": 0.5, "valid_range": np.int16([100, 900])}
    decoded = xr.decode_cf(xr.Dataset({"t": ("x", np.int16([200, 600]), packing)}))["t"]
    computed = decoded.where(decoded > 0)
    dataset = xr.Dataset({"computed": computed, "restated": computed.assign_attrs(valid_range=[50, 450])})
    got = testing.read_dataset(Giving(dataset), __file__)
    assert got["computed"].attrs == {}
    assert got["restated"].attrs["valid_range"].tolist() == [50, 450]


class Level(enum.Enum):
    LOW = "low"
    HIGH = "high"


@dataclass
class Settings:
    level: Level = Level.LOW
    bands: Sequence[int] = (1,)
    flags: list[bool] = option([])
    folders: list[Path] = option([Path("a")])
    units: Mapping[str, str] = option({})


def test_settings_are_described_as_they_are_parsed():
    described = {one["name"]: one for one in options.describe_options(Settings)}
    assert [one["type"] for one in described.values()] == ["text", "list", "list", "list", "map"]
    assert (described["level"]["default"], described["level"]["choices"]) == ("low", ["low", "high"])
    assert described["folders"]["default"] == '["a"]'
    made = options.create(Settings, {"level": "high", "bands": ["4", 5], "flags": ["off", True], "units": {"t": "K"}})
    assert made == Settings(level=Level.HIGH, bands=[4, 5], flags=[False, True], units={"t": "K"})


@pytest.mark.parametrize("values", [{"bands": [1.5]}, {"flags": ["maybe"]}])
def test_a_setting_is_not_bent_to_its_type(values):
    with pytest.raises(ValueError):
        options.create(Settings, values)


def test_a_finalizer_may_send_in_the_middle_of_a_frame(monkeypatch):
    class Interrupted(io.BytesIO):
        def write(self, data):
            if b"first" in bytes(data):
                connection.notify("release")
            return super().write(data)

    monkeypatch.setattr(wire.Connection, "_receive", lambda self: None)  # it would end this process
    sink = Interrupted()
    connection = wire.Connection(io.BytesIO(), sink)
    sending = threading.Thread(target=connection.send, args=({"method": "first"}, b"payload"), daemon=True)
    sending.start()
    sending.join(60)

    _, _, frames = sink.getvalue().partition(b"protocol 1\n")
    stream, received = io.BytesIO(frames), []
    while prefix := stream.read(wire.PREFIX.size):
        header, payload = map(stream.read, wire.PREFIX.unpack(prefix))
        received.append((json.loads(header)["method"], payload))
    assert received == [("first", b"payload"), ("release", b"")]
