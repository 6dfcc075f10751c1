"""Series of URLs, against servers on loopback: late files, GRIB indexes, logins and public buckets."""

import base64
import bz2
import functools
import json
import shlex
import subprocess
import time

import eccodes
import made_up
import numpy as np
import pytest
import xarray as xr
from webserver import serving

SHAPE = (90, 120)
# Each field has its keys, and its words in an index of NOAA's kind and of ECMWF's.
FIELDS = [
    ({"shortName": short, "level": level}, f"{noaa}:{level} mb", {"param": short, "levtype": "pl", "levelist": str(level)})
    for level in (250, 500, 700, 850, 1000)
    for short, noaa in (("gh", "HGT"), ("t", "TMP"), ("r", "RH"), ("u", "UGRD"), ("v", "VGRD"))
]
FIELDS.insert(7, ({"shortName": "2t"}, "TMP:2 m above ground", {"param": "2t", "levtype": "sfc"}))
T2M, T850 = 7, 17
SERIES = {"series_start": "2024-01-01T00", "series_end": "2024-01-01T06", "series_step": "6h", "steps": "0-6/3"}
MOMENTS = [(hour, step) for hour in (0, 6) for step in (0, 3, 6)]


@functools.cache
def forecast(hour, step):
    """The messages of one file, and the values that ecCodes reads from them."""
    messages, values = [], []
    grid = {"Ni": SHAPE[1], "Nj": SHAPE[0], "iDirectionIncrementInDegrees": 1, "jDirectionIncrementInDegrees": 1}
    grid |= {"latitudeOfFirstGridPointInDegrees": 89, "latitudeOfLastGridPointInDegrees": 0}
    grid |= {"longitudeOfFirstGridPointInDegrees": 0, "longitudeOfLastGridPointInDegrees": 119}
    for number, (keys, _, _) in enumerate(FIELDS):
        handle = eccodes.codes_grib_new_from_samples("regular_ll_pl_grib2")
        moment = {"dataDate": 20240101, "dataTime": 100 * hour, "step": step, "bitsPerValue": 16}
        for key, value in (grid | moment | keys).items():
            eccodes.codes_set(handle, key, value)
        eccodes.codes_set_values(handle, np.random.default_rng([hour, step, number]).random(SHAPE).ravel())
        messages.append(eccodes.codes_get_message(handle))
        values.append(eccodes.codes_get_values(handle).reshape(SHAPE))
        eccodes.codes_release(handle)
    return messages, values


def index_of(kind, hour, step):
    lines, offset = [], 0
    for number, ((_, words, keys), message) in enumerate(zip(FIELDS, forecast(hour, step)[0], strict=True)):
        if kind == "noaa":
            lines.append(f"{number + 1}:{offset}:d=20240101{hour:02}:{words}:{step} hour fcst:")
        else:
            moment = {"date": "20240101", "time": f"{hour:02}00", "step": str(step)}
            lines.append(json.dumps(moment | keys | {"_offset": offset, "_length": len(message)}))
        offset += len(message)
    return "\n".join(lines).encode()


def publish(site, moments, kind="noaa", root=""):
    for hour, step in moments:
        stem = f"{root}/gfs.20240101/{hour:02}/f{step:03}"
        if kind:
            site.files[stem + {"noaa": ".grib2.idx", "ecmwf": ".index"}[kind]] = index_of(kind, hour, step)
        site.files[stem + ".grib2"] = b"".join(forecast(hour, step)[0])


def pattern(root):
    return root + "/gfs.{time:%Y%m%d/%H}/f{step:03}.grib2"


def assert_field(cube, name, number, moments=MOMENTS):
    stored = xr.open_zarr(cube, chunks=None)[name].squeeze("isobaricInhPa") if name == "t" else xr.open_zarr(cube)[name]
    for hour, step in moments:
        got = stored.sel(time=f"2024-01-01T{hour:02}", step=np.timedelta64(step, "h"))
        np.testing.assert_allclose(got, forecast(hour, step)[1][number], rtol=1e-6)


def assert_few_bytes(site):
    assert site.sent() <= 1.2 * sum(len(forecast(*moment)[0][T2M]) for moment in MOMENTS)


def figures(done):
    return json.loads(done.stdout)["metrics"]["pipeline"]


@pytest.fixture
def site():
    with serving() as site:
        yield site


@pytest.mark.parametrize("kind", ["noaa", "ecmwf"])
@pytest.mark.parametrize(
    "choice, name, number", [({"variables": "t2m"}, "t2m", T2M), ({"filter": "shortName=t,level=850"}, "t", T850)]
)
def test_an_index_limits_what_is_fetched(firecube, site, tmp_path, kind, choice, name, number):
    publish(site, MOMENTS, kind)
    done = firecube.ingest("grib", pattern(site.url), tmp_path / "c.zarr", **SERIES, **choice)
    assert "stale" not in done.stderr
    assert_field(tmp_path / "c.zarr", name, number)
    indexes = sum(request.sent for request in site.requests if not request.path.endswith(".grib2"))
    assert site.sent() - indexes <= 1.07 * sum(len(forecast(*moment)[0][number]) for moment in MOMENTS)


def test_the_inputs_of_an_expression_are_fetched_too(firecube, site, tmp_path):
    publish(site, MOMENTS)
    firecube.ingest("grib", pattern(site.url), tmp_path / "c.zarr", **SERIES, variables="copy", derive={"copy": "t2m"})
    assert_field(tmp_path / "c.zarr", "copy", T2M)


def test_a_resume_asks_only_for_what_was_not_there(firecube, site, tmp_path):
    cube, options = tmp_path / "c.zarr", {**SERIES, "filter": "shortName=2t"}
    assert "none of the 6 files" in firecube.ingest("grib", pattern(site.url), cube, expect=1, **options).stderr
    early = [(0, 0), (0, 6)]
    publish(site, early)
    assert figures(firecube.ingest("grib", pattern(site.url), cube, **options))["files_absent"] == 4
    publish(site, MOMENTS)
    before = len(site.requests)
    del options["steps"], options["filter"]  # the cube remembers them
    second = figures(firecube.ingest("grib", pattern(site.url), cube, "--resume", **options))
    assert (second["files_processed"], second["files_skipped"], second["files_absent"]) == (4, 2, 0)
    assert not [request for request in site.requests[before:] if "00/f000" in request.path or "00/f006" in request.path]
    assert_field(cube, "t2m", T2M)
    assert_few_bytes(site)

    site.requests.clear()
    firecube.ingest("grib", pattern(site.url), cube, "--resume", **options)
    assert site.requests == []
    firecube.ingest("grib", pattern(site.url), cube, "--resume", filter="shortName=2t/u", **options)
    assert np.isfinite(xr.open_zarr(cube).u).all()


def test_a_watch_follows_a_forecast_to_its_end(firecube, site, tmp_path):
    cube = tmp_path / "c.zarr"
    options = [f"--option={key}={value}" for key, value in {**SERIES, "variables": "t2m"}.items()]
    arrivals = [[(0, 3)], [(0, 6), (0, 0)], [(6, 6)], [(6, 0), (6, 3)]]
    publish(site, arrivals[0])
    command = [firecube.binary, "ingest", "grib", "-i", pattern(site.url), "-t", cube, "--watch", "--watch-interval=50ms"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as watch:
        try:
            for moments in arrivals:
                publish(site, moments)
                stored = 0
                while stored < len(moments):
                    stored += next_result(watch.stdout)["metrics"]["pipeline"]["files_processed"]
        finally:
            watch.terminate()
    assert_field(cube, "t2m", T2M)
    assert_few_bytes(site)


def next_result(stream):
    text = ""
    while not text.endswith("\n}\n") and not (text.startswith("{\"") and text.endswith("\n")):
        line = stream.readline()
        assert line, "the watch has ended"
        text += line
    return json.loads(text)


STALE = {
    "of another run": lambda index: index.replace(b"d=2024010100", b"d=2023123118"),
    "with two names swapped": lambda index: index.replace(b"TMP:2 m above ground", b"?")
    .replace(b"HGT:250 mb", b"TMP:2 m above ground")
    .replace(b"?", b"HGT:250 mb"),
    "cut short": lambda index: b"\n".join(index.split(b"\n")[:T2M]),
    "lacking a line": lambda index: b"\n".join(line for line in index.split(b"\n") if b"2 m" not in line),
    "of a longer file": lambda index: index + b"\n27:99999999:d=2024010100:TMP:surface:anl:",
    "a web page": lambda index: b"<html>Not found</html>",
}


@pytest.mark.parametrize("fault", STALE)
def test_a_stale_index_is_noticed(firecube, site, tmp_path, fault):
    publish(site, [(0, 3)])
    path = "/gfs.20240101/00/f003.grib2"
    site.files[path + ".idx"] = STALE[fault](site.files[path + ".idx"])
    done = firecube.ingest("grib", site.url + path, tmp_path / "c.zarr", filter="shortName=2t")
    assert "stale" in done.stderr
    assert_field(tmp_path / "c.zarr", "t2m", T2M, [(0, 3)])
    assert site.sent() < len(site.files[path]) / 10


def test_lists_months_and_compressed_files(firecube, site, tmp_path):
    for month, day in (("01", 0), ("02", 31)):
        for name in "ab":
            path = made_up.write(tmp_path / "in.nc", days=[day], **{name: ("time x", [[day, 1.0]], {})})
            site.files[f"/{name}_2024{month}.nc.bz2"] = bz2.compress(path.read_bytes())
    address, options = site.url + "/{a,b}_{time:%Y%m}.nc.bz2", {"series_start": "2024-01", "series_end": "2024-03"}
    assert figures(firecube.ingest("netcdf", address, tmp_path / "c.zarr", **options))["files_absent"] == 2
    cube = xr.open_zarr(tmp_path / "c.zarr")
    assert cube.a.values.tolist() == cube.b.values.tolist() == [[0, 1], [31, 1]]
    site.requests.clear()
    firecube.ingest("netcdf", address, tmp_path / "c.zarr", "--resume", **options)
    assert site.paths() == {"/a_202403.nc.bz2", "/b_202403.nc.bz2"}


def test_a_public_bucket_that_may_not_be_listed(firecube, site, tmp_path):
    publish(site, MOMENTS[:-1], root="/open")
    site.answer = lambda request: None if request.path in site.files else (403, {}, b"<Error><Code>AccessDenied</Code></Error>")
    keys = {"FIRECUBE_ACCESS_KEY": "target-access", "FIRECUBE_SECRET_KEY": "target-secret", "FIRECUBE_ENDPOINT_URL": site.url}
    done = firecube.ingest(
        "grib", pattern("s3://open"), tmp_path / "c.zarr", "--input-anonymous", env=keys, variables="t2m", **SERIES
    )
    assert figures(done)["files_absent"] == 1
    assert_field(tmp_path / "c.zarr", "t2m", T2M, MOMENTS[:-1])
    assert not [request for request in site.requests if "list-type" in request.query or "Authorization" in request.headers]
    assert_few_bytes(site)


def test_no_secret_reaches_a_log_a_record_a_catalogue_or_another_host(firecube, site, tmp_path):
    token, password, cookie, signature, key = (f"{word}-0f3a9" for word in ("token", "word", "cookie", "signed", "key"))
    basic = base64.b64encode(f"ada:{password}".encode()).decode()
    cube = tmp_path / "c.zarr"
    with serving() as login, serving() as store:
        publish(store, MOMENTS[:-1])
        store.files["/gfs.20240101/06/f006.grib2"] = b"GRIB\0\0\0\2 damaged"

        def log_in(request):
            if request.headers.get("Authorization") != f"Basic {basic}":
                return 401, {}, b""
            return 302, {"Location": f"{site.url}{request.path}?welcome"}, b""

        def guard(request):
            if request.headers.get("Authorization") != f"Bearer {token}":
                return 401, {}, b""
            if request.query != "welcome" and request.headers.get("Cookie") != f"session={cookie}":
                return 302, {"Location": login.url + request.path}, b""
            onward = f"{store.url}{request.path}?X-Amz-Signature={signature}"
            return 302, {"Location": onward, "Set-Cookie": f"session={cookie}; Path=/"}, b""

        site.answer, login.answer = guard, log_in
        (tmp_path / "netrc").write_text(f"machine {login.host} login ada password {password}\n")
        env = {"NETRC": str(tmp_path / "netrc"), "FIRECUBE_BEARER_TOKENS": f"{site.host}={token}"}
        address, options = pattern(site.url) + f"?api_key={key}", {**SERIES, "variables": "t2m", "on_error": "skip"}
        flags = [f"--option={name}={value}" for name, value in SERIES.items()]
        runs = [
            firecube.ingest("grib", address, cube, expect=1, env={"NETRC": env["NETRC"]}, **options),
            firecube.ingest("grib", address, cube, expect=1, env=env | {"FIRECUBE_LOG_LEVEL": "debug"}, **options),
            firecube("inspect", address, *flags, env=env),
            firecube("inspect", cube, "--format", "json"),
            firecube("catalog", "stac", "-p", cube),
        ]
    assert f"FIRECUBE_BEARER_TOKENS={site.host}=TOKEN" in runs[0].stderr
    assert_field(cube, "t2m", T2M, MOMENTS[:-1])
    shown = "".join(done.stdout + done.stderr for done in runs).encode()
    shown += b"".join(path.read_bytes() for path in cube.rglob("*") if path.is_file())
    assert not [secret for secret in (token, password, basic, cookie, signature, key) if secret.encode() in shown]
    for server, foreign in ((site, [basic]), (login, [token, cookie, key]), (store, [token, basic, cookie, key])):
        assert not [secret for secret in foreign if secret in str(server.requests)]


def test_inspect_prints_a_command_that_works(firecube, site, tmp_path):
    today = time.strftime("%Y%m%d", time.gmtime())
    site.files[f"/{today}/f000"] = b"".join(forecast(0, 0)[0])
    report = json.loads(firecube("inspect", site.url + "/{time:%Y%m%d}/f{step:03}", "--format", "json").stdout)
    firecube(*shlex.split(report["command"])[1:], cwd=tmp_path)
    assert_field(tmp_path / "cube.zarr", "t2m", T2M, [(0, 0)])


def test_an_expired_signature_is_not_taken_for_an_absent_file(firecube, site, tmp_path):
    publish(site, MOMENTS[:3])
    source, cube = pattern(site.url) + "?sv=2022-11-02&sig=SECRET", tmp_path / "c.zarr"
    firecube.ingest("grib", source, cube, variables="t2m", **SERIES)
    site.answer = lambda request: (403, {}, b"")
    message = firecube.ingest("grib", source, cube, "--resume", expect=1, **SERIES).stderr
    assert "may have expired" in message and "SECRET" not in message


def test_the_advice_on_a_late_first_time_works(firecube, site, tmp_path):
    publish(site, MOMENTS[3:])
    source, cube, options = pattern(site.url), tmp_path / "c.zarr", {"variables": "t2m", **SERIES}
    assert "--time-step and --time-start" in firecube.ingest("grib", source, cube, "--dry-run", **options).stderr
    firecube.ingest("grib", source, cube, time_step="6h", time_start="2024-01-01", **options)
    publish(site, MOMENTS)
    firecube.ingest("grib", source, cube, "--resume", **SERIES)
    assert_field(cube, "t2m", T2M)
