"""Write areas.tsv with pyproj: python testdata/areas.py [CODES_PER_METHOD] > testdata/areas.tsv

A row has two systems and seeded points in both. The points cover the second system's area of use. The first is
its own geographic system, for a sample of the EPSG codes of each method, or WGS 84, for some common datums.
"""

import collections
import random
import sys

from pyproj import CRS, Transformer
from pyproj.database import get_codes

METHODS = {9801, 9802, 9804, 9805, 9807, 9809, 9810, 9820, 9822, 9829, 9835, 1024, 1028, 1125}
POINTS = 4
WORLD = (-180, -85, 180, 85)
WITH_NO_CODE = {
    "+proj=geos +h=35786023 +lon_0=-75 +sweep=x +ellps=GRS80": (-130, -55, -20, 55),
    "+proj=geos +h=35785831 +lon_0=9.5 +a=6378169 +b=6356583.8": (-45, -55, 65, 55),
    "+proj=sinu +R=6371007.181": WORLD,
    "+proj=ob_tran +o_proj=longlat +o_lat_p=39.25 +o_lon_p=0 +lon_0=18 +R=6371229": (-40, 20, 60, 75),
}
# Areas in which one Helmert shift is the best that PROJ has without its grids.
SHIFTED = {27700: (-5, 51, 1, 58), 2056: (7, 46, 9, 47.5), 28992: (4, 51.5, 6.5, 53), 2100: (21, 37, 25, 41),
           31370: (3, 50, 6, 51), 29903: (-9, 52, -7, 54), 3035: (0, 40, 25, 60)}  # fmt: skip


def row(source, target, area):
    west, south, east, north = area
    east += 360 * (east < west)
    convert = Transformer.from_crs(source, target, always_xy=True).transform
    places = [(round(random.uniform(west, east), 4), round(random.uniform(south, north), 4)) for _ in range(POINTS)]
    digits = 9 if CRS(target).is_geographic else 4
    points = [" ".join(str(round(number, digits)) for number in (*place, *convert(*place))) for place in places]
    print(source, target, *points, sep="\t")


random.seed(1)
by_method = collections.defaultdict(list)
for code in sorted(map(int, get_codes("EPSG", "PROJECTED_CRS"))):
    system = CRS.from_epsg(code)
    in_degrees = system.geodetic_crs.axis_info[0].unit_name == "degree"
    directions = {axis.direction for axis in system.axis_info}
    has_usual_axes = len(system.axis_info) == 2 and (directions == {"east", "north"} or len(directions) == 1)
    if int(system.coordinate_operation.method_code) in METHODS and in_degrees and has_usual_axes:
        by_method[system.coordinate_operation.method_code].append(system)
for systems in by_method.values():
    for system in random.sample(systems, min(len(systems), int(sys.argv[1]) if sys.argv[1:] else 12)):
        row(f"EPSG:{system.geodetic_crs.to_json_dict()['id']['code']}", system.srs, system.area_of_use.bounds)
for text, area in WITH_NO_CODE.items():
    for _ in range(4):
        row("EPSG:4326", text, area)
for code, area in SHIFTED.items():
    row("EPSG:4326", f"EPSG:{code}", area)
