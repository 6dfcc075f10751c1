"""The zarr product, `zarr validate` and `zarr adopt`, beside zarr-python and xarray."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tensorstore
import xarray as xr
import zarr
from conftest import CORPUS, ROOT, without_placement
from seaweed import s3  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore")
STORES = sorted(path.name for path in (CORPUS / "zarr").glob("*")) or ["none"]


def arrays(store):
    node = zarr.open(store, mode="r")
    if isinstance(node, zarr.Array):
        return {"data": node}
    return {name: member for name, member in node.members(max_depth=None) if isinstance(member, zarr.Array)}


def assert_same_arrays(source, cube):
    want, got = arrays(source), arrays(cube)
    assert sorted(got) == sorted(want)
    for name, array in want.items():
        values, (group, _, own) = array[...], name.rpartition("/")
        if values.dtype.kind in "Mm":
            np.testing.assert_array_equal(xr.open_zarr(cube, group=group, chunks=None)[own].values, values, name)
        else:
            text = np.char.decode(values, "utf-8") if values.dtype.kind == "S" else values
            assert got[name][...].tolist() == text.tolist(), name


@pytest.mark.parametrize("name", STORES)
def test_corpus_agrees_with_zarr_python(firecube, corpus, tmp_path, name):
    firecube.ingest("zarr", corpus / "zarr" / name, tmp_path / "cube")
    assert_same_arrays(corpus / "zarr" / name, tmp_path / "cube")


@pytest.mark.parametrize("version", [2, 3])
def test_every_codec_and_type_is_read_from_a_zip(firecube, tmp_path, version):
    sample = ROOT / "testdata" / "zarr" / f"v{version}.zip"
    zipfile.ZipFile(sample).extractall(tmp_path / "source")
    firecube.ingest("zarr", sample, tmp_path / "cube", zarr_format=5 - version)
    assert_same_arrays(tmp_path / "source", tmp_path / "cube")


def weather(times):
    """A dataset whose values follow from its times."""
    times = np.array(times, "M8[s]")
    hours = (times - np.datetime64("2024-01-01")) / np.timedelta64(1, "h")
    field = hours[:, None, None] + np.arange(12).reshape(3, 4)
    data = xr.Dataset(
        {
            "t2m": (("time", "lat", "lon"), np.where(field % 5 == 0, np.nan, field).astype("f4"), {"units": "K"}),
            "packed": (("time", "lat", "lon"), np.where(field % 7 == 0, np.nan, field.round() / 2)),
            "count": (("lat", "time"), (field[:, :, 0].T // 24).astype("i4")),
            "label": ("time", np.array([f"at {hour:g}" for hour in hours], object)),
            "mask": (("lat", "lon"), np.eye(3, 4, dtype="i1")),
            "time_bnds": (("time", "nv"), np.stack([times, times + np.timedelta64(1, "D")], 1)),
        },
        {"time": ("time", times, {"bounds": "time_bnds"}), "lat": [10.0, 20.0, 30.0], "lon": [0.0, 1.0, 2.0, 3.0]},
        {"title": "weather"},
    )
    data.packed.encoding.update(dtype="i2", scale_factor=0.5, _FillValue=-99)
    whole_days = (hours % 24 == 0).all()
    data.time.encoding["units"] = f"{'days' if whole_days else 'seconds'} since 2024-01-01"
    return data


def days(*numbers):
    return [f"2024-01-{number:02d}" for number in numbers]


def opened(cube, **where):
    return xr.open_zarr(cube, chunks=None, consolidated=True, **where).load()


def assert_weather(cube, times):
    xr.testing.assert_identical(without_placement(cube), weather(times))


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(("source", "options"), [(2, {"zarr_sharding": True}), (3, {"zarr_format": 2})])
def test_xarray_stores_are_merged_and_rechunked(firecube, tmp_path, source, options):
    for name, part in (("late", days(4, 5)), ("early", days(1, 2, 3))):
        weather(part).to_zarr(tmp_path / "in" / name, zarr_format=source)
    firecube.ingest("zarr", tmp_path / "in", tmp_path / "cube", zarr_chunk_shape={"time": 4, "lon": 2}, **options)
    cube = opened(tmp_path / "cube")
    assert_weather(cube, days(1, 2, 3, 4, 5))
    assert cube.t2m.encoding["chunks"] == (4, 3, 2)
    assert cube.packed.encoding["dtype"] == "i2"


@pytest.mark.parametrize("codecs", ["zstd", "gzip,crc32c", "shuffle,zlib", "lz4", '{"name": "blosc", "cname": "lz4", "shuffle": 2}'])
@pytest.mark.parametrize("version", [2, 3])
def test_chosen_codecs_are_read_by_xarray(firecube, tmp_path, codecs, version):
    weather(days(1, 2)).to_zarr(tmp_path / "in")
    firecube.ingest("zarr", tmp_path / "in", tmp_path / "cube", zarr_codecs=codecs, zarr_format=version)
    assert_weather(opened(tmp_path / "cube"), days(1, 2))


@pytest.mark.parametrize("size", [1, 3, 31, 33, 5000, 300_000])
def test_other_readers_verify_the_checksums_of_version_2(firecube, tmp_path, size):
    noise = np.random.default_rng(size).integers(1, 2**32, size, dtype="u4")
    xr.Dataset({"noise": ("x", noise), "low": ("x", noise % 5 + 1), "byte": ("x", noise.astype("u1") | 1)}).to_zarr(tmp_path / "in")
    firecube.ingest("zarr", tmp_path / "in", tmp_path / "cube", zarr_format=2)
    for name, want in opened(tmp_path / "in").items():
        folder = tmp_path / "cube" / name
        spec = {"driver": "zarr", "kvstore": f"file://{folder}/"}
        readers = (lambda path=folder: zarr.open_array(path)[:]), (lambda spec=spec: tensorstore.open(spec).result().read().result())
        for read in readers:
            np.testing.assert_array_equal(read(), want)
        chunk = bytearray((folder / "0").read_bytes())
        chunk[-5] ^= 1
        (folder / "0").write_bytes(chunk)
        for read in readers if name != "low" else ():
            with pytest.raises((RuntimeError, ValueError), match="(?i)blosc"):
                read()


@pytest.mark.parametrize("version", [2, 3])
def test_an_unnamed_text_array_keeps_its_missing_values(firecube, tmp_path, version):
    words = xr.DataArray(np.array(["a", "none"], object), dims="x", attrs={"_FillValue": "none"})
    words.to_netcdf(tmp_path / "words.nc")
    firecube.ingest("netcdf", tmp_path / "words.nc", tmp_path / "cube", zarr_format=version)
    assert xr.open_dataarray(tmp_path / "cube", engine="zarr").isnull().values.tolist() == [False, True]


def ingest_steps(firecube, folder, cube, times, *flags, **options):
    folder.mkdir(exist_ok=True)
    for time in times:
        weather([time]).to_netcdf(folder / f"{time.replace(':', '')}.nc")
    firecube.ingest("netcdf", folder, cube, *flags, **options)


def validate(firecube, cube, expect=0):
    return json.loads(firecube("zarr", "validate", "-p", cube, "-f", "json", expect=expect).stdout)


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0x10
    path.write_bytes(data)


@pytest.mark.parametrize("options", [{}, {"zarr_format": 2}, {"zarr_shard_shape": {"time": 4}}], ids=["v3", "v2", "sharded"])
def test_damage_is_found_and_the_named_items_mend_it(firecube, tmp_path, options):
    cube = tmp_path / "cube"
    ingest_steps(firecube, tmp_path / "in", cube, days(1, 2, 3, 4, 5), zarr_chunk_shape={"time": 2}, validate_zarr=True, **options)
    stored = sorted(contents(cube))
    keys = [
        next(key for key in reversed(stored) if key.startswith(f"{name}/") and key[-1].isdigit())
        for name in ("t2m", "label", "lat", "time")
    ]
    for key, damage in zip(keys, (flip, lambda path: os.truncate(path, 1), os.remove, flip), strict=True):
        damage(cube / key)
    report = validate(firecube, cube, expect=1)
    assert [problem["key"] for problem in report["problems"]] == sorted(keys)
    firecube.ingest("netcdf", report["items"], cube, "--force-reingest")
    assert validate(firecube, cube)["valid"]
    assert_weather(opened(cube), days(1, 2, 3, 4, 5))


def test_validate_accepts_metadata_that_zarr_python_consolidated_again(firecube, tmp_path):
    ingest_steps(firecube, tmp_path / "in", tmp_path / "cube", days(1))
    zarr.consolidate_metadata(tmp_path / "cube")
    assert validate(firecube, tmp_path / "cube")["valid"]


@pytest.mark.parametrize(("version", "encoding"), [(2, {}), (3, {}), (3, {"t2m": {"chunks": (2, 3, 2), "shards": (4, 3, 4)}})])
def test_an_adopted_xarray_cube_grows(firecube, tmp_path, version, encoding):
    cube = tmp_path / "cube"
    weather(days(1, 2)).to_zarr(cube, zarr_format=version, encoding=encoding)
    weather(days(4)).drop_vars("mask").to_zarr(cube, append_dim="time")
    weather(days(5)).to_netcdf(tmp_path / "next.nc")
    assert "zarr adopt" in firecube.ingest("netcdf", tmp_path / "next.nc", cube, expect=1).stderr
    before = contents(cube)
    firecube("zarr", "adopt", "-p", cube)
    after = contents(cube)
    changed = [key for key in before if before[key] != after.get(key) and not key.endswith(("zarr.json", ".zattrs", ".zarray", ".zgroup"))]
    assert all(key.startswith(("time/", ".zmetadata")) for key in changed), changed
    xr.testing.assert_identical(opened(cube), weather(days(1, 2, 4)))

    ingest_steps(firecube, tmp_path / "in", cube, [*days(2, 3), "2024-01-05T06:35:10"], validate_zarr=True, on_late="insert")
    grown = opened(cube)
    xr.testing.assert_identical(grown, weather([*days(1, 2, 3, 4), "2024-01-05T06:35:10"]))
    assert [grown[name].encoding["dtype"] for name in ("t2m", "packed", "count")] == ["f4", "i2", "i4"]


def test_a_cube_on_s3_is_adopted_validated_and_copied(firecube, s3, tmp_path):  # noqa: F811
    cube = s3.new_uri("cube")
    weather(days(1, 2)).to_zarr(tmp_path / "cube", encoding={"t2m": {"chunks": (1, 3, 2), "shards": (4, 3, 4)}})
    s3.upload(tmp_path / "cube", cube)
    firecube("zarr", "adopt", "-p", cube, env=s3.env)
    ingest_steps(firecube, tmp_path / "in", cube, days(3), env=s3.env, validate_zarr=True)
    xr.testing.assert_identical(opened(s3.download(cube, tmp_path / "fetched")), weather(days(1, 2, 3)))
    firecube.ingest("zarr", cube, tmp_path / "copy", env=s3.env)
    assert_weather(opened(tmp_path / "copy"), days(1, 2, 3))


def python_firecube_cube(cube, times, states):
    """The layout of Python Firecube 0.1: unconsolidated, in the group `default`, beside its own log."""
    data = weather(times)[["t2m"]].rename(time="timestamp")
    del data.timestamp.attrs["bounds"]
    data["t2m"] = data.t2m.where(xr.DataArray(states, dims="timestamp") == 1)
    data["firecube_timestamp_state"] = (
        "timestamp",
        np.array(states, "u1"),
        {"firecube_meaning": {"1": "present", "2": "deleted_by_firecube"}},
    )
    data.to_zarr(cube, group="default", consolidated=False, encoding={"t2m": {"chunks": (1, 3, 4)}})
    for name in (
        "schema.json",
        "LATEST.json",
        "runs/demo-host-1/run.json",
        "runs/demo-host-1/events-00000.jsonl",
        "snapshots/snapshot-1.jsonl",
    ):
        (cube / ".firecube" / name).parent.mkdir(parents=True, exist_ok=True)
        (cube / ".firecube" / name).write_text('{"schema_version": "v2", "layout": "chunkmanager-v2"}')


def test_an_adopted_python_firecube_cube_grows_in_its_group(firecube, tmp_path):
    cube = tmp_path / "cube"
    python_firecube_cube(cube, days(1, 2, 3), [1, 2, 1])
    log = contents(cube / ".firecube")
    firecube("zarr", "adopt", "-p", cube)

    def check(times, states):
        grown = opened(cube, group="default")
        assert grown.firecube_timestamp_state.dtype == "u1"
        assert grown.firecube_timestamp_state.values.tolist() == states
        want = weather(times).t2m.rename(time="timestamp").where(grown.firecube_timestamp_state == 1)
        xr.testing.assert_equal(grown.t2m, want)
        assert validate(firecube, cube)["valid"]

    ingest_steps(firecube, tmp_path / "new", cube, days(4), variables="t2m", drop_variables="time_bnds")
    check(days(1, 2, 3, 4), [1, 2, 1, 1])
    ingest_steps(firecube, tmp_path / "again", cube, days(2), variables="t2m", drop_variables="time_bnds")
    check(days(1, 2, 3, 4), [1, 1, 1, 1])
    firecube("chunks", "delete-span", "-p", cube, "--time-range", "2024-01-03:2024-01-03", "-y")
    check(days(1, 2, 3, 4), [1, 1, 2, 1])
    assert not opened(cube).variables
    assert log.items() <= contents(cube / ".firecube").items()


def shortened(cube):
    weather(days(1, 2, 3)).to_zarr(cube)
    for array in arrays(cube).values():
        shape = [2 if dim == "time" else size for dim, size in zip(array.metadata.dimension_names, array.shape, strict=True)]
        zarr.open_array(cube / array.path).resize(shape)


def half_appended(cube):
    weather(days(1, 2)).to_zarr(cube)
    zarr.open_array(cube / "t2m").resize((3, 3, 4))


def corrupt(cube):
    weather(days(1, 2)).to_zarr(cube)
    os.truncate(cube / "t2m/c/0/0/0", 20)


def claimed(cube):
    python_firecube_cube(cube, days(1), [1])
    shutil.copytree(cube / ".firecube/snapshots", cube / ".firecube/claims")


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda cube: weather(days(2, 1)).to_zarr(cube), "do not ascend"),
        (lambda cube: weather(days(1, 1)).to_zarr(cube), "do not ascend"),
        (lambda cube: weather(days(1)).isel(time=0).to_zarr(cube), "no time dimension"),
        (lambda cube: weather(days(1))[["mask"]].to_zarr(cube), "no time axis"),
        (lambda cube: zarr.create_group(cube).create_array("a", shape=(2,), dtype="i1"), "does not name its dimensions"),
        (lambda cube: weather(days(1, 2))[["t2m"]].assign_coords(time=np.array([1, "NaT"], "M8[D]")).to_zarr(cube), "have no time"),
        (lambda cube: cube.mkdir(), "no Zarr metadata"),
        (shortened, "past its end"),
        (half_appended, "t2m has 3 values along time"),
        (corrupt, "t2m/c/0/0/0"),
        (claimed, "holds a claim"),
    ],
)
def test_a_cube_that_cannot_be_kept_right_is_refused_unchanged(firecube, tmp_path, write, cause):
    write(tmp_path / "cube")
    before = contents(tmp_path / "cube")
    assert cause in firecube("zarr", "adopt", "-p", tmp_path / "cube", expect=1).stderr
    assert contents(tmp_path / "cube") == before
