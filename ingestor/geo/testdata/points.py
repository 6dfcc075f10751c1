"""Write points.tsv with pyproj: python testdata/points.py > testdata/points.tsv

A row has a system, a longitude and latitude on its datum, and their x and y. Each system is given in every
notation that can state it, for a few EPSG codes of each method and for projections that have no code.
"""

import collections
import random

from pyproj import CRS, Proj
from pyproj.database import get_codes
from pyproj.exceptions import CRSError

METHODS = {9801, 9802, 9804, 9805, 9807, 9809, 9810, 9820, 9822, 9829, 9835, 1024, 1028, 1125}
CODES_PER_METHOD = 2
OTHERS = {
    "+proj=geos +h=35786023 +lon_0=-75 +sweep=x +ellps=GRS80": (-110, 45),
    "+proj=geos +h=35785831 +lon_0=9.5 +a=6378169 +b=6356583.8": (50, -40),
    "+proj=sinu +R=6371007.181": (140, -35),
    "+proj=sinu +lon_0=20 +ellps=WGS84 +units=km": (-40, 61),
    "+proj=stere +lat_0=56 +lon_0=10.5 +k=0.99 +ellps=WGS84": (-20, 75),
    "+proj=aea +lat_0=-37 +lon_0=144 +lat_1=-18 +lat_2=-36 +x_0=500 +ellps=GRS80 +units=us-ft": (120, -12),
    "+proj=somerc +lat_0=46.95 +lon_0=7.44 +x_0=2600000 +y_0=1200000 +ellps=bessel": (12.4, 49.3),
}


def samples():
    random.seed(1)
    by_method = collections.defaultdict(list)
    for code in sorted(map(int, get_codes("EPSG", "PROJECTED_CRS"))):
        system = CRS.from_epsg(code)
        is_plain = system.prime_meridian.longitude == 0 and len(system.axis_info) == 2
        if int(system.coordinate_operation.method_code) in METHODS and is_plain:
            by_method[system.coordinate_operation.method_code].append(code)
    for codes in by_method.values():
        for code in random.sample(codes, min(len(codes), CODES_PER_METHOD)):
            west, south, _, north = CRS.from_epsg(code).area_of_use.bounds
            yield f"EPSG:{code}", (west + 0.1, round(0.7 * south + 0.3 * north, 3))
    yield from OTHERS.items()


def notations(text):
    yield text
    description = CRS(text).to_json_dict()
    for key in ("id", "usages", "scope", "area", "bbox", "remarks"):
        description.pop(key, None)
    for version in ("WKT1_GDAL", "WKT1_ESRI", "WKT2_2019_SIMPLIFIED"):
        try:
            written = CRS.from_json_dict(description).to_wkt(version)
        except CRSError:
            continue
        if version != "WKT1_ESRI" or "proj=" not in text:
            yield written


for text, (lon, lat) in samples():
    x, y = Proj(text)(lon, lat)
    for notation in notations(text):
        print(notation, f"{lon:.3f}", f"{lat:.3f}", f"{x:.6f}", f"{y:.6f}", sep="\t")
