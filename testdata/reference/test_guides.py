"""The tutorial, the guides and the sessions that the reference shows work as they are written."""

import itertools
import shutil

import made_up
import numpy as np
import pytest
import test_series
import test_stac
from conftest import ROOT
from pages import Visit
from webserver import serving

pytestmark = pytest.mark.filterwarnings("ignore")

DOCS = ROOT / "docs"
PAGES = [DOCS / "tutorial.md", *sorted(page for page in DOCS.glob("guides/*.md") if page.name != "README.md")]
REFERENCE = sorted(page for page in DOCS.glob("reference/*.md") if "```console" in page.read_text())


def tutorial(visit, request):
    shutil.copytree(DOCS / "samples", visit.folder / "samples")


def daily_files(visit, request):
    shutil.copytree(DOCS / "samples", visit.folder / "incoming")


def era5(visit, request):
    (visit.folder / "era5").symlink_to(request.getfixturevalue("corpus") / "series" / "era5_monthly_files")


def cmip6(visit, request):
    grid = {
        "lat": ("lat", np.arange(-75.0, 90, 30), {"units": "degrees_north"}),
        "lon": ("lon", np.arange(0.0, 360, 30), {"units": "degrees_east"}),
    }
    for member, (name, units), year in itertools.product((1, 2), [("tas", "K"), ("pr", "kg m-2 s-1")], (2015, 2016)):
        label = f"r{member}i1p1f1"
        folder = visit.folder / "CMIP6/ScenarioMIP/MOHC/UKESM1-0-LL/ssp245" / label / "Amon" / name / "gn/v20190507"
        months = (year - 1850) * 360.0 + np.arange(15, 360, 30)
        time = ("time", months, {"units": "days since 1850-01-01", "calendar": "360_day"})
        values = np.full((12, 6, 12), 287 + member if name == "tas" else 3e-5, "f4")
        path = folder / f"{name}_Amon_UKESM1-0-LL_ssp245_{label}_gn_{year}01-{year}12.nc"
        made_up.write(path, None, time=time, **grid, **{name: ("time lat lon", values, {"units": units})})


def forecast(visit, request):
    site = request.getfixturevalue("site")
    visit.servers["https://noaa-gfs-bdp-pds.s3.amazonaws.com"] = site.url
    for hour, step in test_series.MOMENTS[:-1]:
        path = f"/gfs.20240101/{hour:02}/atmos/gfs.t{hour:02}z.pgrb2.0p25.f{step:03}"
        site.files[path] = b"".join(test_series.forecast(hour, step)[0])
        site.files[path + ".idx"] = test_series.index_of("noaa", hour, step)


def scenes(visit, request):
    site = request.getfixturevalue("site")
    visit.servers["https://earth-search.aws.element84.com/v1"] = site.url + "/api/"
    items = [test_stac.make_item(site, day, cloud) for day, cloud in [(3, 5), (8, 90), (13, 10)]]
    test_stac.start_api(site, [item | {"collection": "sentinel-2-c1-l2a"} for item in items])
    (visit.folder / "landsat").symlink_to(request.getfixturevalue("corpus") / "series" / "landsat8_b4_geotiff")


def swaths(visit, request):
    (visit.folder / "orbits").mkdir()
    for orbit in request.getfixturevalue("corpus").glob("swaths/ascat_*"):
        (visit.folder / "orbits" / orbit.name).symlink_to(orbit)


def stations(visit, request):
    shutil.copytree(ROOT / "testdata" / "samples" / "csv", visit.folder / "stations")


INPUTS = {lay_out.__name__: lay_out for lay_out in (tutorial, era5, cmip6, forecast, scenes, swaths, stations)}


@pytest.fixture
def site():
    with serving() as site:
        yield site


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_shows_what_happens(firecube, page, tmp_path, request):
    visit = Visit(tmp_path / "data", firecube.binary)
    visit.folder.mkdir()
    INPUTS.get(page.stem, daily_files)(visit, request)
    visit.follow(page)


@pytest.mark.parametrize("page", REFERENCE, ids=lambda page: page.stem)
def test_the_reference_shows_what_happens(firecube, page, tmp_path, request):
    visit = Visit(tmp_path / "data", firecube.binary)
    visit.folder.mkdir()
    daily_files(visit, request)
    stations(visit, request)
    visit.follow(page)
