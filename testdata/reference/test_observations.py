"""Stations, folders of files and matching groups as tables, against what netCDF4 and h5py wrote or read."""

import json
import shlex
import shutil

import h5py
import netCDF4
import numpy as np
import pyarrow.parquet as pq
import pytest
import xarray as xr
from conftest import ROOT

HOURS = {"units": "hours since 2024-01-01"}
NORTH, EAST, DOWN = {"units": "degrees_north"}, {"units": "degrees_east"}, {"positive": "down", "units": "m"}
NAN = np.nan


def write(path, attrs=None, **variables):
    """Each variable is its dimensions with blanks between them, its values and perhaps its attributes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    content = {name: (dims.split(), *rest) for name, (dims, *rest) in variables.items()}
    xr.Dataset(content, attrs=attrs).to_netcdf(path)
    return path


def rows_of(table, *columns):
    frame = pq.read_table(table).to_pandas()
    if "time" in frame:
        frame["time"] = frame.time.dt.hour
    frame = frame.astype(object).where(frame.notna(), None)
    return list(frame[list(columns)].itertuples(index=False, name=None))


def follow_inspect(firecube, source, folder):
    """Run the command that inspect prints, and return its words and its target."""
    words = shlex.split(json.loads(firecube("inspect", source, "--format", "json").stdout)["command"])
    firecube(*words[1:], cwd=folder)
    return words, folder / words[words.index("-t") + 1]


def stations(dim="station"):
    return {"name": (dim, ["a", "b"], {"cf_role": "timeseries_id"}), "lat": (dim, [10.0, 20.0], NORTH)}


A1, A2, B1 = ("a", 10, 1, 5), ("a", 10, 2, 6), ("b", 20, 1, 7)
PLACED = {"coordinates": "time lat"}
ONE = {"name": ("", "a", {"cf_role": "timeseries_id"}), "lat": ("", 10.0, NORTH)}
COUNTS, INDEX = {"sample_dimension": "obs"}, {"instance_dimension": "station"}
LAYOUTS = {
    "point": (
        "point",
        {"name": ("obs", list("aab")), "lat": ("obs", [10.0, 10, 20], NORTH), "time": ("obs", [1, 2, 1], HOURS)},
        ("obs", [5.0, 6, 7]),
        [A1, A2, B1],
    ),
    "orthogonal": (
        "timeSeries",
        {**stations(), "time": ("time", [1, 2], HOURS)},
        ("time station", [[5, 7], [6, NAN]]),
        [A1, B1, A2, ("b", 20, 2, None)],
    ),
    "incomplete": (
        "timeSeries",
        {**stations(), "time": ("station obs", [[1, 2], [1, NAN]], HOURS), "flag": ("station obs", [[1, 1], [1, 9]])},
        ("station obs", [[5, 6], [7, NAN]]),
        [A1, A2, B1],
    ),
    "a value with no time": (
        "timeSeries",
        {**stations(), "time": ("station obs", [[1, NAN], [NAN, NAN]], HOURS)},
        ("station obs", [[5, NAN], [7, NAN]]),
        [A1, ("b", 20, None, 7)],
    ),
    "single": ("timeSeries", {**ONE, "time": ("time", [1, 2], HOURS)}, ("time", [5.0, 6]), [A1, A2]),
    "single with a dimension": (
        "timeSeries",
        {**ONE, "lat": ("lat", [10.0], NORTH), "time": ("time", [1, 2], HOURS)},
        ("time", [5.0, 6]),
        [A1, A2],
    ),
    "contiguous": (
        "timeSeries",
        {**stations(), "count": ("station", [2, 1], COUNTS), "time": ("obs", [1, 2, 1, NAN], HOURS)},
        ("obs", [5, 6, 7, NAN]),
        [A1, A2, B1],
    ),
    "empty": (
        "timeSeries",
        {**stations(), "count": ("station", [0, 0], COUNTS), "time": ("obs", np.zeros(0), HOURS)},
        ("obs", np.zeros(0)),
        [],
    ),
    "indexed": (
        "trajectory",
        {
            "name": stations()["name"],
            "of": ("obs", [0, 1, 0], INDEX),
            "lat": ("obs", [10.0, 20, 10], NORTH),
            "time": ("obs", [1, 1, 2], HOURS),
        },
        ("obs", [5.0, 7, 6]),
        [A1, B1, A2],
    ),
    "profiles": (
        "profile",
        {**stations(), "time": ("station", [1, 1], HOURS), "z": ("station level", [[1, 2], [1, NAN]], DOWN)},
        ("station level", [[5, NAN], [7, NAN]]),
        [A1, ("a", 10, 1, None), B1],
    ),
    "profiles of stations": (
        "timeSeriesProfile",
        {**stations(), "time": ("station profile", [[1, 2], [1, NAN]], HOURS), "z": ("z", [3.0], DOWN)},
        ("station profile z", [[[5], [6]], [[7], [NAN]]]),
        [A1, A2, B1],
    ),
    "two levels": (
        "trajectoryProfile",
        {
            "name": stations()["name"],
            "of": ("profile", [1, 0], INDEX),
            "count": ("profile", [1, 2], COUNTS),
            "lat": ("profile", [20.0, 10], NORTH),
            "time": ("profile", [1, 2], HOURS),
            "z": ("obs", [1.0, 1, 2], DOWN),
        },
        ("obs", [7.0, 6, 8]),
        [B1, A2, ("a", 10, 2, 8)],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_a_row_for_each_observation(firecube, tmp_path, layout):
    kind, places, heat, expected = LAYOUTS[layout]
    placed = {"coordinates": "time lat name" if kind == "point" else "time lat"}
    gains = ("sensor", [1.0, 2, 3])
    file = write(tmp_path / "in.nc", {"featureType": kind}, **places, heat=(*heat, placed), gain=gains)
    words, table = follow_inspect(firecube, file, tmp_path)
    assert words[-2:] == ["-t", "table.parquet"]
    assert rows_of(table, "name", "lat", "time", "heat") == expected
    if layout in ("contiguous", "indexed", "two levels", "orthogonal"):
        firecube.ingest("netcdf", file, tmp_path / "heat.parquet", variables="heat")
        assert rows_of(tmp_path / "heat.parquet", "name", "lat", "time", "heat") == expected


def test_a_table_of_the_first_release_keeps_its_columns(firecube, tmp_path):
    stored = ROOT / "testdata" / "stored" / "ragged1"
    table = shutil.copytree(stored / "obs.parquet", tmp_path / "obs.parquet")
    kind, places, heat, _ = LAYOUTS["contiguous"]
    file = write(tmp_path / "next.nc", {"featureType": kind}, **places, heat=(*heat, PLACED))
    firecube.ingest("netcdf", file, table, "--output-format", "parquet", "--resume", row_dims="obs")
    grown = pq.read_table(table)
    assert grown.column_names == pq.read_table(stored / "obs.parquet").column_names
    assert grown["heat"].drop_null().to_pylist() == [1, 2, 3, 5, 6, 7]


@pytest.mark.parametrize("name", ["netcdf/5900865_prof.nc", "series/argo_profiles"])
def test_argo_profiles_need_no_option(firecube, corpus, tmp_path, name):
    _, table = follow_inspect(firecube, corpus / name, tmp_path)
    expected = []
    for path in sorted((corpus / name).glob("*.nc")) or [corpus / name]:
        with netCDF4.Dataset(path) as file:
            pressure, heat, lat = file["PRES"][:], file["TEMP"][:], file["LATITUDE"][:]
            platform = np.char.strip(netCDF4.chartostring(file["PLATFORM_NUMBER"][:]))
            for at in zip(*np.nonzero(~np.ma.getmaskarray(pressure)), strict=True):
                expected.append((platform[at[0]], lat[at[0]], pressure[at], heat[at]))
    assert rows_of(table, "PLATFORM_NUMBER", "LATITUDE", "PRES", "TEMP") == expected


def write_beams(path, lengths):
    with h5py.File(path, "w") as file:
        file["METADATA/version"] = [2]
        for number, (beam, length) in enumerate(lengths.items()):
            shots = np.arange(length) + 10 * number
            file[f"{beam}/shot"], file[f"{beam}/quality"] = shots.astype("u8"), np.ones(length, "u1")
            file[f"{beam}/geolocation/lat_lowestmode"] = shots / 2
            file[f"{beam}/rh"], file[f"{beam}/ancillary/limits"] = np.zeros((length, 7)), np.arange(5)
    return path


def test_matching_groups_are_a_column(firecube, tmp_path):
    (tmp_path / "in").mkdir()
    write_beams(tmp_path / "in" / "1.h5", {"BEAM0000": 2, "BEAM0001": 0, "BEAM0010": 3})
    write_beams(tmp_path / "in" / "2.h5", {"BEAM0001": 1, "BEAM1011": 1})
    words, table = follow_inspect(firecube, tmp_path / "in", tmp_path)
    assert "BEAM*" in words
    shots = {"BEAM0000": [0, 1], "BEAM0010": [20, 21, 22], "BEAM0001": [0], "BEAM1011": [10]}
    expected = [(beam, shot, shot / 2) for beam in shots for shot in shots[beam]]
    assert rows_of(table, "group", "shot", "geolocation/lat_lowestmode") == expected
    done = firecube.ingest("hdf5", tmp_path / "in" / "1.h5", tmp_path / "c.zarr", group="BEAM*", expect=1)
    assert "--output-format parquet" in done.stderr


def test_subgroups_have_dimensions_of_their_own(firecube, tmp_path):
    path = write(tmp_path / "in.nc")
    for beam in ("gt1l", "gt1r"):
        for group, name in (("heights", "h"), ("geolocation", "segment")):
            xr.Dataset({name: ("t", [1.0, 2])}, {"t": [3, 4]}).to_netcdf(path, mode="a", group=f"{beam}/{group}")
    firecube.ingest("netcdf", path, tmp_path / "t.parquet", group="gt*", row_dims="heights/t")
    table = pq.read_table(tmp_path / "t.parquet").to_pydict()
    assert table == {"group": ["gt1l", "gt1l", "gt1r", "gt1r"], "heights/h": [1, 2] * 2, "heights/t": [3, 4] * 2}


def test_real_flights_are_one_table(firecube, corpus, tmp_path):
    path = corpus / "netcdf" / "test_hgroups.nc"
    _, table = follow_inspect(firecube, path, tmp_path)
    with netCDF4.Dataset(path) as file:
        expected = [(name, value) for name in sorted(file.groups) for value in file[name]["CO"][:].tolist()]
    assert rows_of(table, "group", "CO") == expected


def test_matching_groups_are_a_dimension_that_grows(firecube, tmp_path):
    for day, names in enumerate([["run_a", "run_b"], ["run_b", "run_c"]]):
        path = write(tmp_path / "in" / f"{day}.nc", time=("time", [24 * day], HOURS), x=("x", [1.0, 2]))
        for name in names:
            values = [[ord(name[-1]), day]]
            xr.Dataset({"v": (("time", "x"), np.array(values, "f4"))}).to_netcdf(path, mode="a", group=name)
        firecube.ingest("netcdf", path, tmp_path / "c.zarr", "--resume", group="run_*")
    cube = xr.open_zarr(tmp_path / "c.zarr").v.transpose("group", "time", "x")
    assert cube.group.values.tolist() == ["run_a", "run_b", "run_c"]
    np.testing.assert_equal(cube.values[:, :, 0], [[97, NAN], [98, 98], [NAN, 99]])


def write_scene(folder, day):
    scene = folder / f"S3A_OL_2_WFR____2024010{day}T101500_0179.SEN3"
    grid, attrs = np.arange(6.0).reshape(2, 3), {"start_time": f"2024-01-0{day}T10:15:00Z"}
    write(scene / "chl.nc", attrs, chl=("rows columns", grid + day, {"coordinates": "latitude"}))
    write(scene / "geo_coordinates.nc", attrs, latitude=("rows columns", grid + 40, NORTH))
    write(scene / "tie_geo.nc", attrs, latitude=("rows columns", grid[:, :2], NORTH))
    write(scene / "tie_meteo.nc", attrs, wind=("rows columns", grid[:, :2] + 9))
    (scene / "xfdumanifest.xml").write_text("<xfdu/>")
    return scene


def test_the_files_of_a_folder_are_merged(firecube, tmp_path):
    write_scene(tmp_path / "in", 1)
    zipped = write_scene(tmp_path, 2)
    shutil.make_archive(tmp_path / "in" / zipped.name, "zip", tmp_path, zipped.name)
    words, target = follow_inspect(firecube, tmp_path / "in", tmp_path)
    assert words[2] == "netcdf_folders"
    cube = xr.open_datatree(target, engine="zarr")
    assert cube["chl"].values[:, 1, 2].tolist() == [6, 7] and cube["chl"].latitude.values.max() == 45
    assert cube["tie_geo/wind"].dims[-1] == "columns_tie_geo" and cube["tie_geo/latitude"].values.max() == 4

    table = tmp_path / "chl.parquet"
    firecube.ingest("netcdf_folders", tmp_path / "in", table, "--output-format", "parquet", variables="chl")
    write_scene(tmp_path / "in", 3)
    firecube.ingest("netcdf_folders", tmp_path / "in", table, "--resume")
    assert rows_of(table, "chl", "latitude") == [(cell + day, cell + 40) for day in (1, 2, 3) for cell in range(6)]


@pytest.mark.parametrize("names", ["abc", "acb"])
@pytest.mark.parametrize("joins", ["root", "group"])
def test_a_later_file_may_dispute_a_dimension(firecube, tmp_path, names, joins):
    first, second, third = (tmp_path / "in" / f"{name}.nc" for name in names)
    if joins == "root":
        write(first, x=("x", [1, 2]))
        write(second, x=("x", [1, 2, 3]), z=("z", [30, 40]), inner=("z", [5, 6]))
        write(third, x=("x", [1, 2]), z=("z", [10, 20]))
    else:
        write(first, x=("x", [1, 2]), z=("z", [10, 20]))
        write(second, x=("x", [1, 2, 3]))
        write(third, x=("x", [1, 2, 3]), z=("z", [30, 40]), inner=("z", [5, 6]))
    firecube.ingest("netcdf_folders", tmp_path / "in", tmp_path / "cube.zarr")
    cube = xr.open_datatree(tmp_path / "cube.zarr", engine="zarr")
    ((name, group),) = cube.children.items()
    assert cube["z"].values.tolist() == [10, 20]
    assert group["inner"][f"z_{name}"].values.tolist() == [30, 40]


@pytest.mark.parametrize(("flat", "nested"), ["ab", "ba"])
def test_a_dimension_within_a_group_may_be_disputed(firecube, tmp_path, flat, nested):
    write(tmp_path / "in" / f"{flat}.nc", z=("z", [10, 20]))
    xr.Dataset({"v": ("z", [1, 2, 3])}).to_netcdf(tmp_path / "in" / f"{nested}.nc", group="inner")
    firecube.ingest("netcdf_folders", tmp_path / "in", tmp_path / "cube.zarr")
    cube = xr.open_datatree(tmp_path / "cube.zarr", engine="zarr")
    labels, values = ("z", "b/inner/v") if flat == "a" else ("b/z_b", "inner/v")
    assert (cube[labels].values.tolist(), cube[values].values.tolist()) == ([10, 20], [1, 2, 3])


def test_lists_that_are_equally_long_by_chance_are_not_paired(firecube, tmp_path):
    for name, values in {"FRP_an": [1.0, 2], "FRP_in": [3.0, 4]}.items():
        write(tmp_path / "S3A.SEN3" / f"{name}.nc", latitude=("fires", values, NORTH), **{name: ("fires", values)})
    _, table = follow_inspect(firecube, tmp_path / "S3A.SEN3", tmp_path)
    assert pq.read_table(table).to_pydict() == {"latitude": [1, 2], "FRP_an": [1, 2]}


@pytest.mark.parametrize("layout", ["contiguous", "indexed"])
def test_a_cut_or_an_expression_keeps_samples_with_their_stations(firecube, tmp_path, layout):
    kind, variables, values, _ = LAYOUTS[layout]
    variables = {**variables, "lon": ("station", [1.0, 2.0], EAST), "temp": values}
    source = write(tmp_path / "a.nc", {"featureType": kind}, **variables)
    firecube.ingest("netcdf", source, tmp_path / "box.parquet", bbox="0,15,5,25")
    assert rows_of(tmp_path / "box.parquet", "name", "temp") == [("b", 7)]
    firecube.ingest("netcdf", source, tmp_path / "sum.parquet", derive={"sum": "temp + lat"})
    assert sorted(rows_of(tmp_path / "sum.parquet", "name", "sum")) == [("a", 15), ("a", 16), ("b", 27)]
