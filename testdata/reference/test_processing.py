"""derive, where, units, dtype and keepbits against xarray, NumPy, pandas and numcodecs."""

import json

import numcodecs
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import xarray as xr

ERA5 = "series/era5_monthly_files"


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def same(stored, expected, rtol=1e-12, atol=0.0):
    assert stored.dims == expected.dims
    np.testing.assert_allclose(stored.values, expected.values, rtol=rtol, atol=atol)


@pytest.fixture
def cube(firecube, tmp_path):
    def ingest(source, product="netcdf", **options):
        firecube.ingest(product, source, tmp_path / "cube.zarr", "--resume", **options)
        return xr.open_zarr(tmp_path / "cube.zarr", chunks=None)

    return ingest


@pytest.fixture(scope="module")
def era5(corpus):
    return xr.concat([xr.load_dataset(path) for path in sorted((corpus / ERA5).glob("*.nc"))], "time")


def test_a_series_whose_packing_differs_is_processed_with_remembered_settings(cube, corpus, era5):
    first, *others = sorted((corpus / ERA5).glob("*.nc"))
    spread = {"expression": "(t2m - d2m) * cos(radians(latitude))", "units": "K"}
    derive = {"spread": spread, "dry": "spread > 1"}
    where = 'sp > 85000 and time >= "2018-10-05"'
    cube(first, variables="t2m,tp", derive=derive, where=where, units={"t2m": "degC", "tp": "mm"})
    stored = cube(others)

    kept = (era5.sp > 85000) & (era5.time >= np.datetime64("2018-10-05"))
    assert 0.1 < kept.mean() < 0.95
    assert set(stored.data_vars) == {"t2m", "tp", "spread", "dry", "spatial_ref"}
    expected = (era5.t2m - era5.d2m) * np.cos(np.radians(era5.latitude.astype("f8")))
    same(stored.spread, expected.where(kept))
    same(stored.dry, (expected > 1).where(kept))
    same(stored.t2m, (era5.t2m - 273.15).where(kept), atol=1e-10)
    same(stored.tp, (era5.tp * 1000).where(kept), atol=1e-12)
    assert (stored.t2m.units, stored.tp.units, stored.spread.units) == ("degC", "mm", "K")
    source, added = stored.history.split("\n")
    assert source.startswith("2021-") and added.startswith("firecube: derive=") and f"where={where}" in added


def test_another_value_is_refused_and_names_are_checked(firecube, corpus, tmp_path):
    def refusal(**options):
        return firecube.ingest("netcdf", corpus / ERA5, tmp_path / "c", "--resume", expect=None, **options).stderr

    assert "not units of one kind" in refusal(units={"t2m": "m"})
    assert "did you mean 't2m'" in refusal(units={"t2": "degC"})
    assert "did you mean 't2m'" in refusal(keepbits={"t2": 7})
    assert "did you mean 't2m'" in refusal(derive={"x": "t2 + 1"})
    assert "did you mean 'd2m'" in refusal(derive={"x": "t2m - d2mm"})
    assert "did you mean 'hypot'" in refusal(derive={"x": "hypo(t2m, d2m)"})
    assert "not true or false" in refusal(where="t2m + 1")
    assert not (tmp_path / "c").exists()
    firecube.ingest("netcdf", corpus / ERA5, tmp_path / "c", keepbits=12)
    assert "--keepbits 12" in refusal(keepbits=7)


def test_where_keeps_packing_and_reads_what_it_does_not_store(cube, corpus):
    path = corpus / "netcdf/oisst_reduced.nc"
    source, stored = xr.load_dataset(path), cube(path, drop_variables="err", where="err <= 0.35 and lat < 60")
    packed = xr.load_dataset(path, mask_and_scale=False).err
    assert (packed == 35).any() and "err" not in stored and stored.sst.encoding["dtype"] == "int16"
    same(stored.sst, source.sst.where(source.err.notnull() & (packed <= 35) & (source.lat < 60)), rtol=1e-6)


def test_grib_fields_are_derived_and_converted(cube, firecube, corpus, tmp_path):
    path, fields = corpus / "grib/eta.grb", "shortName=10u/10v/2t"
    firecube.ingest("grib", path, tmp_path / "plain", filter=fields)
    plain = xr.open_zarr(tmp_path / "plain", chunks=None)
    wind = {"expression": "hypot(u10, v10)", "units": "m s-1"}
    units = {"t2m": "degF", "ws": "knots"}
    stored = cube(path, "grib", filter=fields, variables="t2m", derive={"ws": wind}, units=units)
    assert "u10" not in stored and stored.ws.dtype == "f4" and stored.ws.grid_mapping == plain.u10.grid_mapping
    same(stored.ws, np.hypot(plain.u10, plain.v10) * 3600 / 1852, rtol=1e-6)
    same(stored.t2m, plain.t2m.astype("f8") * 1.8 - 459.67, rtol=1e-6)


def test_rounding_is_that_of_numcodecs_and_shrinks_era5(cube, firecube, corpus, era5, tmp_path):
    options = {"dtype": "float32", "keepbits": 10}
    plan = json.loads(firecube.ingest("netcdf", corpus / ERA5, tmp_path / "none", "--dry-run", **options).stdout)
    assert any(e.startswith("t2m as float32 with 10 bits") and e.endswith("is 0.125 K.") for e in plan["effects"])

    stored = cube(corpus / ERA5, **options)
    assert size_of(tmp_path / "cube.zarr") < size_of(corpus / ERA5)
    codec = numcodecs.BitRound(10)
    for name, source in era5.data_vars.items():
        np.testing.assert_array_equal(stored[name], codec.decode(codec.encode(source.values.astype("f4"))))
        assert stored[name].quantization_nsb == 10 and stored[stored[name].quantization].algorithm == "bitround"
    np.testing.assert_array_equal(stored.latitude, era5.latitude)


def test_a_recipe_has_the_same_steps_as_transforms_and_as_settings(firecube, corpus, era5, tmp_path):
    recipe = {
        "inputs": {"era5": {"format": "netcdf", "path": str(corpus / ERA5), "variables": ["t2m"]}},
        "transform": [
            {"type": "units", "params": {"units": {"t2m": "degC"}}},
            {"type": "where", "params": {"where": "t2m < 0 and tp > 0.0001"}},
        ],
        "outputs": {"snow": {"format": "zarr", "path": str(tmp_path / "snow.zarr"), "dtype": "float32"}},
    }
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    firecube("run", tmp_path / "recipe.yaml")
    stored = xr.open_zarr(tmp_path / "snow.zarr", chunks=None)
    assert "tp" not in stored and stored.t2m.dtype == "f4"
    same(stored.t2m, (era5.t2m - 273.15).where((era5.t2m < 273.15) & (era5.tp > 0.0001)), rtol=1e-6)


def test_arrays_that_become_a_table_lose_rows(firecube, corpus, era5, tmp_path):
    options = {"variables": "t2m", "where": "d2m > 275", "derive": {"gap": "t2m - d2m"}, "units": {"t2m": "degC"}}
    target = tmp_path / "table"
    firecube.ingest("netcdf", corpus / ERA5, target, "--output-format", "parquet", bbox="7,60,8,61", **options)
    rows = pd.read_parquet(target).set_index(["time", "latitude", "longitude"]).sort_index()
    expected = era5.to_dataframe(["time", "latitude", "longitude"]).sort_index()
    expected = expected.query("d2m > 275 and 7 <= longitude <= 8 and 60 <= latitude <= 61")
    assert sorted(rows.columns) == ["gap", "t2m"] and len(rows) > 1000
    np.testing.assert_allclose(rows.t2m, expected.t2m - 273.15, atol=1e-9)
    np.testing.assert_allclose(rows.gap, expected.t2m - expected.d2m, atol=1e-9)


def test_text_files_are_processed_by_column(firecube, tmp_path):
    lines = ["site,lon,lat,u,v", "a,350.5,50.123,3,4.5", "b,10,50,,1", "c,100,50,3,4", "d,5,51,0,0.1"]
    (tmp_path / "wind.csv").write_text("\n".join(lines) + "\n")
    derive = {"ws": {"expression": 'site == "a" ? hypot(u, v) : u', "units": "m/s"}}
    options = {"longitudes": -180, "bbox": "-20,40,20,60", "where": "hypot(u ?? 0, v) >= 1", "keepbits": 3}
    firecube.ingest("csv", tmp_path / "wind.csv", tmp_path / "table", derive=derive, units={"ws": "km/h"}, **options)
    rows = pq.read_table(tmp_path / "table")
    stored = {name: rows[name].to_pylist() for name in ("site", "lon", "lat", "ws")}
    assert stored == {"site": ["a", "b"], "lon": [-9.5, 10], "lat": [50.123, 50], "ws": [20, None]}
    assert rows.schema.field("ws").metadata[b"units"] == b"km/h"
    assert b"keepbits=3" in rows.schema.field("site").metadata[b"history"]


# These are exact in IEEE arithmetic, so that no rounding can tip a comparison that follows.
EXACT = {
    "({} + {})": np.add, "({} - {})": np.subtract, "({} * {})": np.multiply, "({} / {})": np.divide,
    "({} % {})": np.fmod, "mod({}, {})": np.mod, "min({}, {})": np.minimum, "max({}, {})": np.maximum,
    "({} ?? {})": lambda x, y: np.where(np.isnan(x), y, x), "(-{})": np.negative, "({} ** 2)": np.square,
    "abs({})": np.abs, "sqrt({})": np.sqrt, "floor({})": np.floor, "ceil({})": np.ceil, "int({})": np.trunc,
}  # fmt: skip
ROUNDED = {
    "hypot({}, {})": np.hypot, "atan2({}, {})": np.arctan2, "({} ** {})": np.power, "exp({})": np.exp,
    "log({})": np.log, "log2({})": np.log2, "log10({})": np.log10, "sin({})": np.sin, "cos({})": np.cos,
    "tan({})": np.tan, "asin({})": np.arcsin, "acos({})": np.arccos, "atan({})": np.arctan, "sinh({})": np.sinh,
    "cosh({})": np.cosh, "tanh({})": np.tanh, "degrees({})": np.degrees, "radians({})": np.radians,
}  # fmt: skip
COMPARISONS = {
    "({} < {})": np.less, "({} <= {})": np.less_equal, "({} == {})": np.equal, "({} != {})": np.not_equal,
    "({} >= {})": np.greater_equal, "({} > {})": np.greater, "({} == nil)": np.isnan,
    "({} in [0, 1, 2.5])": lambda x: np.isin(x, [0, 1, 2.5]), "({} not in 1..3)": lambda x: ~np.isin(x, [1, 2, 3]),
}  # fmt: skip
LOGIC = {"({} and {})": np.logical_and, "({} or {})": np.logical_or, "(not {})": np.logical_not}


class Drawing:
    """Draws an expression's text together with the values that NumPy gives it."""

    def __init__(self, rng, inputs):
        self.rng, self.inputs = rng, inputs

    def call(self, operations, argument, depth):
        pattern = self.rng.choice(list(operations))
        texts, values = zip(*(argument(depth - 1) for _ in range(pattern.count("{}"))), strict=True)
        return pattern.format(*texts), operations[pattern](*values)

    def number(self, depth):
        if depth <= 0 and self.rng.random() < 0.25:
            constant = self.rng.choice([0, 1, 2, 0.5, 2.5, 7])
            return f"{constant:g}", np.float64(constant)
        if depth <= 0:
            name = self.rng.choice(list(self.inputs))
            return name, self.inputs[name]
        if self.rng.random() < 0.15:
            texts, values = zip(self.condition(depth - 1), self.number(depth - 1), self.number(0), strict=True)
            return "({} ? {} : {})".format(*texts), np.where(*values)
        return self.call(EXACT, self.number, depth)

    def condition(self, depth):
        if depth > 1 and self.rng.random() < 0.5:
            return self.call(LOGIC, self.condition, depth)
        return self.call(COMPARISONS, self.number, depth)

    def expression(self):
        depth = self.rng.integers(1, 5)
        draw = self.rng.choice([self.number, self.condition, lambda depth: self.call(ROUNDED, self.number, depth)])
        return draw(depth)


@pytest.mark.parametrize("seed", [1, 2])
def test_drawn_expressions_agree_with_numpy(firecube, tmp_path, seed):
    rng = np.random.default_rng(seed)
    sizes = {"time": 3, "y": 17, "x": 41}

    def draw(*dims):
        values = np.round(rng.normal(0, 2, [sizes[dim] for dim in dims]) * 4) / 4 + 0.0  # packing has no -0
        return dims, np.where(rng.random(values.shape) < 0.1, np.nan, values)

    layouts = {"a": sizes, "single": sizes, "packed": sizes, "turned": ("x", "time", "y"), "row": ("x",), "one": ()}
    source = xr.Dataset({name: draw(*dims) for name, dims in layouts.items()})
    source = source.assign_coords(time=pd.date_range("2024-01-01", periods=3))
    packing = {"dtype": "i2", "scale_factor": 0.25, "add_offset": 3.0, "_FillValue": -99}
    encoding = {"packed": packing, "single": {"dtype": "f4", "_FillValue": -999.0, "chunksizes": (2, 5, 30)}}
    source.to_netcdf(tmp_path / "in.nc", encoding=encoding)
    inputs = {name: source[name].broadcast_like(source.a).transpose(*sizes).values for name in layouts}
    with np.errstate(all="ignore"):
        drawn = [Drawing(rng, inputs).expression() for _ in range(120)]
    drawn = {f"e{i}": pair for i, pair in enumerate(drawn) if pair[1].shape}
    derive = {name: text for name, (text, _) in drawn.items()}

    firecube.ingest("netcdf", tmp_path / "in.nc", tmp_path / "cube", derive=derive)
    stored = xr.open_zarr(tmp_path / "cube", chunks=None)
    source.to_dataframe(list(sizes)).to_csv(tmp_path / "in.csv")
    firecube.ingest("csv", tmp_path / "in.csv", tmp_path / "table", derive=derive)
    rows = pd.read_parquet(tmp_path / "table")
    for name, (text, expected) in drawn.items():
        values = stored[name].variable.set_dims(sizes).transpose(*sizes).values
        with np.errstate(over="ignore"):
            rounded = expected.astype(values.dtype)
        tolerance = 2e-7 if values.dtype == "f4" else 1e-11
        np.testing.assert_allclose(values * 1.0, rounded * 1.0, rtol=tolerance, atol=1e-14, err_msg=text)
        np.testing.assert_allclose(rows[name] * 1.0, expected.ravel() * 1.0, rtol=1e-11, atol=1e-14, err_msg=text)


PLUGIN = """
import dataclasses
import xarray as xr
from firecube_sdk import option

@dataclasses.dataclass
class Plugin:
    units: str = option("K", help="An option of its own comes before the built-in one.")
    extensions = (".nc",)

    def dataset(self, ctx, item):
        source = xr.open_dataset(ctx.materialize(item))
        return xr.Dataset({"t": (source.t2m + 1).assign_attrs(units=self.units)})
"""


def test_a_python_plugin_is_processed_too(firecube, corpus, era5, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text("[firecube.plugins]\nmine = mine:Plugin\n")
    env = {"PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    options = {"units": "degK", "derive": {"twice": "2 * t"}, "where": "t > 270", "bbox": "7,60,8,61"}
    firecube.ingest("mine", corpus / ERA5, tmp_path / "cube", env=env, **options)
    stored = xr.open_zarr(tmp_path / "cube", chunks=None)
    t = era5.t2m.sel(longitude=slice(7, 8), latitude=slice(61, 60)) + 1
    assert stored.t.units == "degK"
    same(stored.twice, 2 * t.where(t > 270))


def test_images_that_gain_a_time_are_rounded_across_runs(cube, corpus):
    first, *others = sorted((corpus / "series/mswep_geotiff").glob("*.tif"))
    cube(first, "geotiff", name="rain", keepbits=7, time_from="filename:%Y.%m.%d")
    stored = cube(others, "geotiff")
    assert stored.sizes["time"] == 6 and stored.rain.quantization_nsb == 7 and stored.quantization_info.dims == ()
