"""The jpeg2000 product against GDAL and OpenJPEG, on real files and on files that they write."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio
import xarray as xr
from gdal312 import translate
from rasterio.transform import Affine
from test_geotiff import check

sys.path.append(str(Path(__file__).parents[1] / "samples"))
from make_jpeg2000 import ORDERS, decode, encode, scene  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def check_against_gdal(firecube, source, tmp_path):
    cube = tmp_path / f"{source.name}.zarr"
    firecube.ingest("jpeg2000", source, cube)
    check(translate(source, tmp_path / f"{source.name}.tif"), cube)
    return xr.open_zarr(cube, chunks=None)


def write(path, crs, *options, bands=1, dtype="uint16", transform=None):
    """Has GDAL write a JP2 file with those creation options."""
    values = scene((bands, 70, 90), 8 if dtype == "uint8" else 15).astype(dtype)
    transform = transform or Affine(0.25, 0, 11, 0, -0.5, 48)
    plain = path.with_suffix(".tif")
    with rasterio.open(plain, "w", "GTiff", 90, 70, bands, crs, transform, dtype) as file:
        file.write(values)
        file.update_tags(MISSION="made up")
    return translate(plain, path, *(word for option in options for word in ("-co", option)))


def test_sentinel_2(firecube, corpus, tmp_path):
    for source in sorted((corpus / "jpeg2000").glob("*.jp2")):
        cube = check_against_gdal(firecube, source, tmp_path)
        assert cube.time.values[0] == np.datetime64("2022-10-05T11:54:11")


def test_the_command_that_inspect_prints_keeps_both_bands(firecube, corpus, tmp_path):
    (tmp_path / "scene").mkdir()
    for source in (corpus / "jpeg2000").glob("*.jp2"):
        (tmp_path / "scene" / source.name).write_bytes(source.read_bytes())
    (command,) = re.findall(r"firecube (ingest jpeg2000 .*)", firecube("inspect", "scene", cwd=tmp_path).stdout)
    firecube(*shlex.split(command), cwd=tmp_path)
    (cube,) = tmp_path.glob("*.zarr")
    assert sum(v.size for v in xr.open_zarr(cube).data_vars.values()) == 2 * 1830 * 1830


@pytest.mark.parametrize(
    ("crs", "options"),
    [
        ("EPSG:32633", ["GMLJP2=NO", "BLOCKXSIZE=32", "BLOCKYSIZE=32"]),
        ("EPSG:32633", ["GeoJP2=NO", "REVERSIBLE=YES", "QUALITY=100"]),
        ("EPSG:4326", ["GeoJP2=NO"]),
        ("EPSG:3035", ["GeoJP2=NO", "GMLJP2V2_DEF=YES"]),
        ("EPSG:4326", ["CODEC=J2K"]),  # a bare code stream, with a .aux.xml file
    ],
)
def test_files_lie_where_gdal_puts_them(firecube, tmp_path, crs, options):
    sheared = Affine(0.25, 0.0625, 11, 0.125, -0.5, 48)
    for name, transform in (("upright", None), ("sheared", sheared)):
        source = write(tmp_path / f"{name}.jp2", crs, *options, bands=3, dtype="uint8", transform=transform)
        cube = tmp_path / f"{name}.zarr"
        if transform is None:
            check_against_gdal(firecube, source, tmp_path)
            continue
        firecube.ingest("jpeg2000", source, cube)
        corner = xr.open_zarr(cube, chunks=None).isel(x=-1, y=1)
        with rasterio.open(translate(source, tmp_path / "read.tif")) as read:
            assert (corner.xc.item(), corner.yc.item()) == pytest.approx(read.transform * (89.5, 1.5))


def test_world_files_and_metadata(firecube, tmp_path):
    source = write(tmp_path / "a.jp2", "EPSG:32633", "GeoJP2=NO", "GMLJP2=NO", "WRITE_METADATA=YES", dtype="int16")
    Path(f"{source}.aux.xml").unlink(missing_ok=True)
    source.with_suffix(".j2w").write_text("10\n0\n0\n-10\n5005\n9995\n")
    firecube.ingest("jpeg2000", source, tmp_path / "cube.zarr")
    cube = xr.open_zarr(tmp_path / "cube.zarr")
    assert (cube.x[0], cube.y[1], cube.attrs["MISSION"], cube.band_data.dtype) == (5005, 9985, "made up", "int16")


def random_flags(rng, order):
    def power(low, high):
        return 2 ** rng.integers(low, high + 1)

    precincts = ",".join(f"[{power(4, 6)},{power(4, 6)}]" for _ in range(4))
    flags = f"-p {order} -n {rng.integers(1, 5)} -b {power(2, 6)},{power(2, 6)} -c {precincts} -M {rng.integers(64)}"
    flags += f" -t {rng.integers(40, 90)},{rng.integers(40, 90)} -d {rng.integers(3, 20)},{rng.integers(3, 20)} -T 1,2"
    return flags + rng.choice(["", " -r 20,8,1", " -r 30,9"]) + rng.choice(["", " -SOP -EPH"])


@pytest.mark.parametrize("wavelet", ["", "-I"])
def test_generated_code_streams_equal_openjpeg(firecube, tmp_path, wavelet):
    rng, folder, wanted = np.random.default_rng(len(wavelet)), tmp_path / "in", []
    folder.mkdir()
    for day, order in enumerate(ORDERS * 4):
        values = scene((3, 101, 117), 14, seed=day)
        try:
            stream = encode(values, 14, f"{random_flags(rng, order)} -mct {day % 2} {wavelet}")
        except subprocess.CalledProcessError:  # OpenJPEG cannot write every combination
            continue
        (folder / f"202401{day + 1:02}.j2k").write_bytes(stream)
        wanted.append(decode(stream, values))
    assert len(wanted) > 15
    firecube.ingest("jpeg2000", folder, tmp_path / "cube.zarr")
    np.testing.assert_array_equal(xr.open_zarr(tmp_path / "cube.zarr").band_data, wanted)


def test_a_truncated_file_is_refused(firecube, tmp_path):
    source = write(tmp_path / "a.jp2", "EPSG:32633")
    source.write_bytes(source.read_bytes()[:-100])
    assert "a.jp2" in (message := firecube.ingest("jpeg2000", source, tmp_path / "cube.zarr", expect=1).stderr)
    assert "truncated" in message
