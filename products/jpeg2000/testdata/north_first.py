"""Prints the ranges of EPSG codes whose first axis is the latitude or the northing.

Usage: python north_first.py > ../north_first.txt
"""

from itertools import groupby

from pyproj import CRS
from pyproj.database import get_codes

KINDS = ("GEOGRAPHIC_2D_CRS", "GEOGRAPHIC_3D_CRS", "PROJECTED_CRS", "COMPOUND_CRS")


def is_north_first(code: int) -> bool:
    first, second = CRS.from_epsg(code).axis_info[:2]
    if first.direction == second.direction:  # at a pole only the names tell
        return first.name.lower().startswith("northing")
    return (first.direction, second.direction) == ("north", "east")


codes = sorted({int(code) for kind in KINDS for code in get_codes("EPSG", kind, allow_deprecated=True)})
for chosen, run in groupby(codes, is_north_first):
    if chosen:
        members = list(run)
        print(members[0], members[-1])
