"""The grib product against ecCodes, on real files and on files that ecCodes writes."""

import os
import re
import sys
from datetime import datetime
from pathlib import Path

import eccodes
import numpy as np
import pytest
import rasterio
import rasterio.warp
import xarray as xr
import zarr

sys.path.append(str(Path(__file__).parents[1] / "samples"))
from make_grib import (  # noqa: E402
    COLUMNS,
    MISSING,
    PACKINGS,
    ROWS,
    code,
    degrees,
    lambert,
    mended,
    mercator,
    message,
    pattern,
    scanned,
    statistic,
)

CODES = {1: ("table2Version", "indicatorOfParameter"), 2: ("discipline", "parameterCategory", "parameterNumber")}


class Field:
    def __init__(self, handle):
        self.handle = handle
        eccodes.codes_set(handle, "missingValue", MISSING)

    def __getitem__(self, key):
        text = key in ("gridType", "typeOfLevel", "cfVarName", "units")
        return eccodes.codes_get(self.handle, key, str if text else float) if eccodes.codes_is_defined(self.handle, key) else None

    def values(self, shape):
        """Row by row from the first point."""
        values = eccodes.codes_get_values(self.handle)
        values[values == MISSING] = np.nan
        if len(shape) == 1:
            return values
        mode = int(self["scanningMode"])
        values = values.reshape(shape[::-1] if mode & 32 else shape)
        values = scanned(values, 16) if mode & 16 else values
        return values.T if mode & 32 else values

    def time(self, date_key, time_key):
        return np.datetime64(datetime.strptime(f"{self[date_key]:08.0f}{self[time_key]:04.0f}", "%Y%m%d%H%M"))

    def is_screen_temperature(self):
        """Edition 1 states the surface for it, and the cube the 2 m of edition 2."""
        return self["edition"] == 1 and self["cfVarName"] == "t2m"

    def kind(self):
        return "heightAboveGround" if self.is_screen_temperature() else self["typeOfLevel"]

    def level(self, surface="First"):
        if self["edition"] == 1:
            return 2 if self.is_screen_temperature() else self["level"]
        if eccodes.codes_is_missing(self.handle, f"scaledValueOf{surface}FixedSurface"):
            return 0
        level = self[f"scaledValueOf{surface}FixedSurface"] / 10 ** self[f"scaleFactorOf{surface}FixedSurface"]
        return level / 100 if self["typeOfLevel"].startswith("isobaric") else level


def fields(source):
    eccodes.codes_grib_multi_support_on()
    for path in sorted(source.iterdir()) if source.is_dir() else [source]:
        with open(path, "rb") as file:
            while handle := eccodes.codes_grib_new_from_file(file):
                yield Field(handle)
                eccodes.codes_release(handle)
            eccodes.codes_grib_multi_support_reset_file(file)


def variables(cube):
    for name in (None, *zarr.open_group(cube).group_keys()):
        group = xr.open_zarr(cube, group=name, chunks=None).load()
        for variable in group.data_vars.values():
            bounds = group.get(variable.attrs["GRIB_typeOfLevel"] + "_bounds")
            yield variable if bounds is None or "GRIB_level" in variable.attrs else variable.assign_attrs(second=bounds.values[..., 1])


def is_at_level(variable, field):
    """False for a variable of a single level that is not the field's."""
    stated = {"First": variable.attrs.get("GRIB_level"), "Second": variable.attrs.get("GRIB_secondLevel")}
    return all(level is None or np.isclose(level, field.level(surface)) for surface, level in stated.items())


def find(stored, field):
    """The variable that holds a field, and the field's index in it."""
    kind, name = field.kind().replace("InPa", "InhPa"), field["cfVarName"]
    wanted = {key: field[key] for key in (*CODES[field["edition"]], "gridType")} | {"typeOfLevel": kind}
    found = [v for v in stored if all(v.attrs.get(f"GRIB_{key}") == value for key, value in wanted.items())]
    found = [v for v in found if is_at_level(v, field)]
    (variable,) = [v for v in found if len(found) == 1 or v.name == name]
    if name != "unknown":
        assert re.fullmatch(rf"{name}(_{kind})?(_[\d.]+m?)*(_avg|_accum|_stat255)?", variable.name)
        assert variable.attrs["units"] == field["units"]
        assert kind != "isobaricInhPa" or variable.name == name

    coords = variable.coords.variables
    time = field.time("dataDate", "dataTime")
    matches = {
        "time": coords["time"].values == time,
        "step": coords["step"].values == field.time("validityDate", "validityTime") - time,
    }
    if "GRIB_level" not in variable.attrs:
        matches[kind] = np.isclose(coords[kind].values, field.level())
    if "second" in variable.attrs:  # layers may share their first surface
        matches[kind] &= np.isclose(variable.attrs["second"], field.level("Second"))
    if "number" in coords:
        matches["number"] = coords["number"].values == field["number"]
    assert all(np.sum(match) == 1 for match in matches.values()), f"{variable.name}: {matches}"
    return variable, tuple(np.argmax(matches[dim]) for dim in variable.dims if dim in matches)


def same_angles(got, want):
    np.testing.assert_allclose((np.asarray(got) - want + 180) % 360, 180, rtol=0, atol=2e-3)


def oriented(got, field):
    """Turn a map to start at the field's first point, and check its coordinates."""
    mode, kind = int(field["scanningMode"]), field["gridType"]
    if got.ndim == 2:
        for dim, rising in zip(got.dims, (bool(mode & 64), not mode & 128), strict=True):
            got = got if (got[dim][1] > got[dim][0]) == rising else got.isel({dim: slice(None, None, -1)})
    ends = ("First", "Last") if kind.startswith("regular") else () if kind.startswith(("rotated", "reduced")) else ("First",)
    for i, end in enumerate(ends):
        for name in ("latitude", "longitude"):
            same_angles(got[name].values.flat[-i], field[f"{name}Of{end}GridPointInDegrees"])
    # ecCodes places the points of a projection as if they were scanned from the south-west.
    if got.size < 2e6 and (mode in (0, 64) if kind.endswith(("_ll", "_gg")) else mode & 0xE0 == 64):
        eccodes.codes_set(field.handle, "scanningMode", mode & ~16)
        for name in ("latitude", "longitude"):
            same_angles(got[name].broadcast_like(got).values.ravel(), eccodes.codes_get_array(field.handle, name + "s"))
        eccodes.codes_set(field.handle, "scanningMode", mode)
    return got


def check(source, cube):
    stored, placed = list(variables(cube)), {}
    for field in fields(source):
        variable, index = find(stored, field)
        grid = (variable.attrs["GRIB_typeOfLevel"], eccodes.codes_get(field.handle, "md5GridSection"))
        if grid not in placed:
            got, turned = variable[index], oriented(variable[index], field)
            placed[grid] = tuple(slice(None, None, 1 if turned[d].values[0] == got[d].values[0] else -1) for d in got.dims)
        when = variable[index]
        assert when.valid_time == when.time + when.step
        got = variable.values[index + placed[grid]]
        assert np.array_equal(got, field.values(got.shape).astype(got.dtype), equal_nan=True), f"{variable.name}{index}"
    assert placed
    return stored


@pytest.fixture
def convert(firecube, tmp_path):
    def run(messages, **options):
        source, cube = tmp_path / "fields", tmp_path / f"{len(list(tmp_path.iterdir()))}.zarr"  # GDAL caches by path
        source.write_bytes(b"".join(messages))
        firecube.ingest("grib", source, cube, **options)
        return source, cube

    return run


def test_corpus(firecube, corpus, tmp_path):
    sources = [*(corpus / "grib").iterdir(), *(corpus / "jpeg2000").glob("*.grib2"), corpus / "series" / "mrms_grib2"]
    for source in sorted(sources):
        cube = tmp_path / f"{source.name}.zarr"
        firecube.ingest("grib", source, cube)
        check(source, cube)


@pytest.mark.parametrize("name", ["ds.maxt.bin", "mercator.grib", "forecast_monthly_ukmo.grib"])
def test_awkward_files(firecube, corpus, tmp_path, name):
    firecube.ingest("grib", corpus / "awkward" / name, tmp_path / "cube.zarr")
    check(corpus / "awkward" / name, tmp_path / "cube.zarr")


def test_anomalies_are_apart_from_their_parameter(firecube, corpus, tmp_path):
    source = corpus / "awkward" / "s2s-pdt12-pdt107-anomaly.grib2"
    firecube.ingest("grib", source, tmp_path / "cube.zarr")
    stored = {variable.name: variable for variable in variables(tmp_path / "cube.zarr")}
    for field in fields(source):
        suffix = "_mean_anomaly" if field["productDefinitionTemplateNumber"] == 107 else "_mean"
        variable = stored.pop(field["cfVarName"] + suffix)
        assert (variable.attrs["units"], variable.step) == ("K", np.timedelta64(24, "h"))
        np.testing.assert_array_equal(variable.values.ravel(), field.values((1,)).astype("f4"))
    assert not stored


@pytest.mark.parametrize("name", ["member", "mercator", "rate", "stated_end", "thousandths"])
def test_fields_that_the_first_release_misread(convert, name):
    (variable,) = check(*convert([mended()[name]]))
    assert variable.latitude.size > 1 and ("number" in variable.coords) == (name == "member")


@pytest.mark.parametrize(("basic", "parts"), [(0, 1000), (2**32 - 1, 120), (2, 240), (1, 0)])
def test_the_unit_of_angles(convert, basic, parts):
    corners = {"latitudeOfFirstGridPoint": 60, "longitudeOfFirstGridPoint": 10, "iDirectionIncrement": 0.5}
    corners |= {"latitudeOfLastGridPoint": 56, "longitudeOfLastGridPoint": 16, "jDirectionIncrement": 0.5}
    per_degree = (parts or 1e6) / (2 if basic == 2 else 1)
    unit = {"basicAngleOfTheInitialProductionDomain": basic, "subdivisionsOfBasicAngle": parts}
    _, cube = convert([message(grid=degrees() | unit | {key: int(v * per_degree) for key, v in corners.items()})])
    stored = xr.open_zarr(cube)
    assert [*stored.latitude[[0, -1]].values, *stored.longitude[[0, -1]].values] == [60, 56, 10, 16]


def test_a_mercator_grid_that_is_really_turned_has_no_coordinates(convert):
    turned = mercator(orientationOfTheGridInDegrees=30, latitudeOfLastGridPointInDegrees=45)
    assert "latitude" not in xr.open_zarr(convert([message(grid=turned)])[1]).coords


def test_variants_are_spelled_in_words(convert):
    band = {"productDefinitionTemplateNumber": 32, "NB": 1, "satelliteSeries": 333, "satelliteNumber": 72}
    band |= {"instrumentType": 207, "scaleFactorOfCentralWaveNumber": 0, "scaledValueOfCentralWaveNumber": 80000}
    waves = {"productDefinitionTemplateNumber": 103, "typeOfWavePeriodInterval": 7}
    waves |= {"scaleFactorOfLowerWavePeriodLimit": 0, "scaleFactorOfUpperWavePeriodLimit": 0}
    waves |= {"scaledValueOfLowerWavePeriodLimit": 3, "scaledValueOfUpperWavePeriodLimit": 5}
    climate = statistic(0, "0-24") | {"productDefinitionTemplateNumber": 106, "typeOfRelationToReferenceDataset": 1}
    wanted = {
        "mass_density_concentration_aerosol62001_below_2.5um": mended()["dust"],
        "t_satellite333_72_instrument207_12.5um": message(**band),
        "t_waves_3s_to_5s": message(tablesVersion=34, **waves),
        "avg_t_standardized_anomaly": message(tablesVersion=34, **climate, number=4),
        "total_cloud_cover": mended()["cloud"],
        "CLCT": message(centre="edzw", **code(0, 6, 1)),
    }
    for name, data in wanted.items():
        assert [variable.name for variable in variables(convert([data])[1])] == [name]


@pytest.mark.parametrize("float64", [False, True])
def test_every_packing_width_and_bitmap(convert, float64):
    rng = np.random.default_rng(1)
    shape = (70, 130)
    smooth = pattern(*shape) + rng.normal(size=shape).round()
    smooth[3, 4] = 9999
    flat = np.where(rng.random(shape) < 0.02, 1.0, 0.0) * (np.arange(shape[0]) % 30 < 9)[:, None]
    holed = np.where(rng.random(shape) < 0.3, np.nan, -smooth)
    grid = {**degrees(), "Ni": shape[1], "Nj": shape[0]}
    grid.update(latitudeOfLastGridPointInDegrees=60 - 69 / 2, longitudeOfLastGridPointInDegrees=-10 + 129 / 2)
    cases = [
        (values, {"packingType": f"grid_{name}", "bitsPerValue": bits})
        for name in (*PACKINGS, "jpeg")
        for bits in ((32,) if name == "ieee" else (1, 7, 12, 16, 24) + (31,) * (float64 and name in ("simple", "ccsds")))
        # ecCodes cannot write a PNG of noise, or read its own of a constant.
        for values in (smooth, flat, holed, *(() if name == "png" else (rng.random(shape), np.full(shape, 3.5))))
    ]
    second_order = {"packingType": "grid_complex_spatial_differencing", "after": {"orderOfSpatialDifferencing": 2}}
    cases += [(smooth, second_order), (holed, second_order), (smooth, {"after": {"decimalScaleFactor": 2}})]
    cases += [(np.full(shape, np.nan), {})]
    check(*convert((message(values, grid=grid, level=i + 1, **keys) for i, (values, keys) in enumerate(cases)), float64=float64))


@pytest.mark.parametrize("packing", ["grid_second_order", *(f"grid_second_order_{kind}" for kind in ("no_SPD", "SPD1", "SPD2", "SPD3"))])
def test_second_order_packing(convert, packing):
    rng = np.random.default_rng(2)
    shape = (70, 130)
    grid = degrees(spacing=0.5) | {"Ni": shape[1], "Nj": shape[0]}
    grid.update(latitudeOfLastGridPointInDegrees=60 - 69 / 2, longitudeOfLastGridPointInDegrees=-10 + 129 / 2)
    noise = rng.normal(size=shape)
    maps = (pattern(*shape), noise, np.where(noise > 1, np.nan, noise), np.where(noise > 3.5, 1.0, 0))
    cases = [(values, bits) for values in maps for bits in (8, 16, 24)]
    fields = (message(values, grid=grid, level=i + 1, packingType=packing, bitsPerValue=bits) for i, (values, bits) in enumerate(cases))
    check(*convert(fields))


@pytest.mark.parametrize("precision", [1, 2])
def test_floats_in_edition_1(convert, precision):
    values = np.where(pattern() % 3 == 0, np.nan, pattern() / 7)
    check(*convert([message(values, "GRIB1", packingType="grid_ieee", after={"precision": precision})]))


@pytest.mark.parametrize("groups", [{}, {"groups": "grid"}])
@pytest.mark.parametrize("kind", ["western", "rotated", "reduced"])
def test_a_grid_is_the_same_in_either_edition(firecube, tmp_path, kind, groups):
    values = np.arange(6114 if kind == "reduced" else ROWS * COLUMNS, dtype=float)
    files = [tmp_path / f"{edition}.grib" for edition in (1, 2)]
    for edition, file in enumerate(files, 1):
        pole = {"latitudeOfSouthernPoleInDegrees": -40, "longitudeOfSouthernPoleInDegrees": -15 if edition == 1 else 345}
        grid = {"western": degrees(), "rotated": degrees(2, -3, gridType="rotated_ll") | pole, "reduced": {}}[kind]
        sample = "reduced_gg_pl_32_grib" if kind == "reduced" else "GRIB"
        file.write_bytes(message(values + edition, f"{sample}{edition}", grid, dataDate=20240100 + edition))
    firecube.ingest("grib", files, tmp_path / "whole.zarr", **groups)
    for file in files:
        firecube.ingest("grib", file, tmp_path / "grown.zarr", **groups)
    for cube in ("whole.zarr", "grown.zarr"):
        (t,) = variables(tmp_path / cube)
        np.testing.assert_array_equal(t.values.reshape(2, -1), [values + 1, values + 2])
    if groups:
        firecube.ingest("grib", files[1], tmp_path / "later.zarr", **groups)
        assert [*zarr.open_group(tmp_path / "later.zarr").group_keys()] == [*zarr.open_group(tmp_path / "whole.zarr").group_keys()]


SINGLE_LEVELS = {"u10": 165, "t2m": 167, "d2m": 168, "u100": 228246, "msl": 151, "tcc": 164, "tcwv": 137, "sp": 134}


def single_levels(edition, day):
    """ECMWF's fields, which edition 1 has all at the surface."""
    for number in SINGLE_LEVELS.values():
        old = message(pattern() + number % 1000 + day, "GRIB1", typeOfLevel="surface", level=0, paramId=number, dataDate=20240100 + day)
        handle = eccodes.codes_new_from_message(old)
        eccodes.codes_set(handle, "edition", edition)
        if day == 3:  # these tables have no paramId for the wind at 100 m
            eccodes.codes_set(handle, "tablesVersion", 34)
        yield eccodes.codes_get_message(handle)
        eccodes.codes_release(handle)


def test_a_single_level_of_ecmwf_is_one_variable_in_either_edition(firecube, tmp_path):
    files = [tmp_path / f"{day}.grib" for day in (1, 2, 3)]
    for day, file in enumerate(files, 1):
        file.write_bytes(b"".join(single_levels(min(day, 2), day)))
        firecube.ingest("grib", file, tmp_path / "grown.zarr")
    firecube.ingest("grib", files, tmp_path / "whole.zarr")
    for cube in ("whole.zarr", "grown.zarr"):
        stored = {variable.name: variable for variable in variables(tmp_path / cube)}
        assert stored.keys() == SINGLE_LEVELS.keys()
        for name, number in SINGLE_LEVELS.items():
            np.testing.assert_array_equal(stored[name][:, 0], [pattern() + number % 1000 + day for day in (1, 2, 3)])
        assert (stored["u100"].GRIB_typeOfLevel, stored["u100"].GRIB_level) == ("heightAboveGround", 100)


def test_a_filter_goes_by_the_level_that_a_message_states(convert):
    _, cube = convert(single_levels(1, 1), filter="typeOfLevel=surface,level=0")
    assert {variable.name for variable in variables(cube)} == SINGLE_LEVELS.keys()


def test_a_reduced_grid_from_the_south_is_another_grid(convert):
    values = np.arange(6114.0)
    northward = {"jScansPositively": 1, "latitudeOfFirstGridPointInDegrees": -87.863799, "latitudeOfLastGridPointInDegrees": 87.863799}
    _, cube = convert(message(values, "reduced_gg_pl_32_grib2", grid) for grid in ({}, northward))
    assert sorted(round(float(t.latitude[0])) for t in variables(cube)) == [-88, 88]


@pytest.mark.parametrize("edition", [1, 2])
def test_every_scanning_mode_lands_in_the_right_place(convert, edition):
    modes = range(0, 256, 16 if edition == 2 else 32)
    source, cube = convert(message(scanned(pattern(), m), f"GRIB{edition}", degrees(scanning=m), level=m + 1) for m in modes)
    (t,) = check(source, cube)
    np.testing.assert_array_equal(t[0, 0], np.broadcast_to(pattern(), (len(modes), ROWS, COLUMNS)))


def grids(edition):
    first = {"latitudeOfFirstGridPointInDegrees": 30, "longitudeOfFirstGridPointInDegrees": 170, "scanningMode": 64}
    size = {"Nx": COLUMNS, "Ny": ROWS, "DxInMetres": 200_000, "DyInMetres": 150_000}
    polar = {"gridType": "polar_stereographic", **first, **size, "orientationOfTheGridInDegrees": 250}
    pole = {"latitudeOfSouthernPoleInDegrees": -40, "longitudeOfSouthernPoleInDegrees": 10}
    yield "GRIB", {**degrees(2, -3, gridType="rotated_ll"), **pole}
    yield "GRIB", mercator()
    yield "regular_gg_pl_grib", {}
    yield "reduced_gg_pl_32_grib", {}
    yield "reduced_rotated_gg_pl_32_grib", pole
    if edition == 1:
        yield from (("GRIB", grid) for grid in (lambert(), polar))
        return
    south = {"latitudeOfFirstGridPointInDegrees": -50, "projectionCentreFlag": 128}
    centre = {"standardParallelInDegrees": 52, "centralLongitudeInDegrees": 160, "shapeOfTheEarth": 4}
    spacing = {"xDirectionGridLengthInMillimetres": 5_000_000, "yDirectionGridLengthInMillimetres": 5_000_000}
    yield "GRIB", lambert(LaDInDegrees=33)
    yield "GRIB", lambert(LaDInDegrees=39, shapeOfTheEarth=5)
    yield "GRIB", lambert(LaDInDegrees=-35, Latin1InDegrees=-35, Latin2InDegrees=-35, **south)
    yield "GRIB", {**polar, "LaDInDegrees": 70}
    yield "GRIB", {**polar, **south, "LaDInDegrees": -60}
    yield "GRIB", {"gridType": "lambert_azimuthal_equal_area", "Nx": COLUMNS, "Ny": ROWS, **first, **centre, **spacing}


@pytest.mark.parametrize("edition", [1, 2])
def test_every_grid_has_coordinates_and_a_system_that_gdal_reads(convert, edition):
    for sample, grid in grids(edition):
        points = 6114 if "reduced" in sample else 8192 if "gg" in sample else ROWS * COLUMNS
        source, cube = convert([message(np.arange(points, dtype=float), f"{sample}{edition}", grid)])
        (t,) = check(source, cube)
        if "x" in t.dims:
            with rasterio.open(f'ZARR:"{cube}":/t') as gdal:
                sphere = {key: value for key, value in gdal.crs.to_dict().items() if key in ("R", "a", "b", "rf", "ellps")}
                lons, lats = rasterio.warp.transform(gdal.crs, {"proj": "longlat", **sphere}, *zip(gdal.xy(5, 7), strict=True))
            same_angles([lons[0], lats[0]], np.array([t.longitude[5, 7], t.latitude[5, 7]]))
            assert t.spatial_ref.attrs["grid_mapping_name"]


def test_members_steps_and_levels_share_exact_axes(convert):
    member = {"productDefinitionTemplateNumber": 1, "numberOfForecastsInEnsemble": 3}
    minutes = {"indicatorOfUnitOfTimeRange": 0, "forecastTime": 90}
    messages = [message(pattern() + n, **member, number=n, step=1) for n in (0, 2)]
    messages += [message(pattern() + 5, **member, number=2, **minutes, shortName="u", level=500)]
    t, u = sorted(check(*convert(messages)), key=lambda v: v.name)
    assert t.dims == u.dims == ("time", "number", "step", "isobaricInhPa", "latitude", "longitude")
    assert list(t.step.values) == [np.timedelta64(60, "m"), np.timedelta64(90, "m")]
    assert (t.count(), u.count()) == (2 * ROWS * COLUMNS, ROWS * COLUMNS)


@pytest.mark.parametrize("template", [1, 11, 41, 45, 49, 59, 61, 71, 77, 81, 84, 104, 109, 111, 117, 118])
def test_a_product_template_gives_its_step_level_and_member(convert, template):
    keys = {"productDefinitionTemplateNumber": template, "forecastTime": 7, "perturbationNumber": 300 if template > 116 else 3}
    _, cube = convert([message(tablesVersion=34, **keys)])
    stored = xr.open_zarr(cube)
    assert (stored.step, stored.isobaricInhPa, stored.number) == (np.timedelta64(7, "h"), 850, keys["perturbationNumber"])


def test_fields_that_differ_only_in_their_statistic_are_all_kept(convert):
    rate = {"centre": "kwbc", "typeOfLevel": "surface", "parameterCategory": 1, "parameterNumber": 7}
    period = {"productDefinitionTemplateNumber": 8, "typeOfTimeIncrement": 2}
    rain = {**rate, "parameterNumber": 8, **period, "typeOfStatisticalProcessing": 1}
    kinds = {
        "prate": {**rate, "step": 12},
        "prate_avg": {**rate, **period, "typeOfStatisticalProcessing": 0, "stepRange": "6-12"},
        "prate_percentile90": {**rate, "productDefinitionTemplateNumber": 6, "percentileValue": 90, "step": 12},
        "tp": {**rain, "stepRange": "0-12"},
        "tp_6h": {**rain, "stepRange": "6-12"},
    }
    _, cube = convert(message(pattern() + i, **keys) for i, keys in enumerate(kinds.values()))
    stored = xr.open_zarr(cube)
    assert {name: float(v[0, 0, 0, 0]) for name, v in stored.data_vars.items()} == {name: 200 + i for i, name in enumerate(kinds)}
    assert stored.prate_avg_period == np.timedelta64(6, "h")


def blank(path):
    """Make a file unreadable as GRIB, with the same size and time."""
    before = path.stat()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def forecasts(folder, hours):
    folder.mkdir(exist_ok=True)
    for hour in hours:
        for step in (0, 6):
            (folder / f"t{hour:02}z.f{step:03}.grib2").write_bytes(message(pattern() + hour + step, dataTime=100 * hour, step=step))
    return folder


def test_stored_files_are_not_read_again(firecube, tmp_path):
    source, cube = forecasts(tmp_path / "in", (0, 6)), tmp_path / "cube.zarr"
    firecube.ingest("grib", source, cube)
    for path in source.iterdir():
        blank(path)
    firecube.ingest("grib", source, cube, "--resume")
    firecube.ingest("grib", forecasts(source, (12,)), cube, "--resume")
    check(forecasts(tmp_path / "all", (0, 6, 12)), cube)


def test_a_slot_worker_reads_only_its_own_files(firecube, tmp_path):
    source, cube = forecasts(tmp_path / "in", (0, 6)), tmp_path / "cube.zarr"
    firecube("zarr", "preallocate", "grib", "-i", source, "-t", cube, "--option", 'zarr_chunk_shape={"time":1}')
    for path in source.glob("t00z*"):
        blank(path)
    firecube.ingest("grib", source, cube, "--slot-start", "1", "--slot-end", "2")
    firecube.ingest("grib", forecasts(source, (0,)), cube, "--slot-start", "0", "--slot-end", "1")
    check(source, cube)


def test_the_advice_on_two_fields_with_one_identity_works(firecube, tmp_path):
    source, cube = tmp_path / "in", tmp_path / "cube.zarr"
    source.mkdir()
    for name, amount in (("first", 0), ("second", 1)):
        (source / name).write_bytes(message(pattern() + amount))
    assert "--on-overlap replace" in firecube.ingest("grib", source, cube, expect=1).stderr
    firecube.ingest("grib", source, cube, on_overlap="replace")
    check(source / "second", cube)
