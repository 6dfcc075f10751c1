"""Write ../epsg.tsv from the EPSG dataset that PROJ ships: python testdata/epsg.py > epsg.tsv

A row begins with a letter for its kind and its code. An empty cell is 0.

E  ellipsoid          name, radius, inverse flattening
G  geographic system  name, datum, ellipsoid, prime meridian and its name
H  shifts to WGS 84   of a geographic system: for each, its west, south, east and north and Helmert's terms, best first
M  method             name
P  projected system   name, geographic system, method, metres in a unit, and the quantities in the order of methods.go
U  unit of length     metres

A projected system that package geo cannot state has no method and no quantities.
Angles are converted to degrees, and a false origin to the unit of the coordinates.
"""

import math
import re
import sqlite3
from pathlib import Path

from pyproj import CRS
from pyproj.database import get_codes, get_database_metadata, get_units_map
from pyproj.datadir import get_data_dir
from pyproj.enums import PJType

# The methods that package geo can state. It has the spherical variants only on spheres, where they are the same.
METHODS = {9801, 9802, 9804, 9805, 9806, 9807, 9809, 9810, 9812, 9815, 9818, 9820, 9822, 9829, 9835, 1024, 1028, 1125}
SPHERICAL = {1027: 9820, 9834: 9835}
MERCATOR_VARIANT_A, POLAR_VARIANT_A = 9804, 9810
# The parameters that give each quantity.
QUANTITIES = [
    {8801, 8811, 8821},
    {8802, 8812, 8822, 8833},
    {8823, 8832},
    {8824},
    {8813},
    {8814},
    {8805, 8815},
    {8806, 8816, 8826},
    {8807, 8817, 8827},
]
ORIGIN_LATITUDE, FIRST_PARALLEL = 0, 2


def cell(value):
    return value if isinstance(value, str) else f"{value:.15g}" if value else ""


def metres(factor):
    """Keep all digits, and the US survey foot exact."""
    survey_foot = 1200 / 3937
    return repr(survey_foot if math.isclose(factor, survey_foot) else factor).removesuffix(".0")


def systems(kind):
    codes = sorted(map(int, get_codes("EPSG", kind, allow_deprecated=True)))
    return [(code, CRS.from_epsg(code)) for code in codes]


def quantities(system, method):
    values = [0.0] * len(QUANTITIES)
    for parameter in system.coordinate_operation.params:
        unit = {"angular": math.radians(1), "linear": system.axis_info[0].unit_conversion_factor}
        index = next(i for i, codes in enumerate(QUANTITIES) if int(parameter.code) in codes)
        values[index] = parameter.value * (parameter.unit_conversion_factor / unit.get(parameter.unit_category, 1))
    if method == POLAR_VARIANT_A:
        values[ORIGIN_LATITUDE], values[FIRST_PARALLEL] = 0, values[ORIGIN_LATITUDE]
    return values


def shifts():
    """Yield each Helmert shift to WGS 84 with its system: in metres, arc seconds of a position vector, and ppm."""
    position_vector, coordinate_frame, translation = 9606, 9607, 9603
    found = sqlite3.connect(Path(get_data_dir()) / "proj.db").execute(f"""
        SELECT source_crs_code, method_code, west_lon, south_lat, east_lon, north_lat,
            tx * length.conv_factor, ty * length.conv_factor, tz * length.conv_factor,
            rx * angle.conv_factor, ry * angle.conv_factor, rz * angle.conv_factor, scale_difference * scale.conv_factor
        FROM helmert_transformation AS shift
        JOIN usage ON object_table_name = 'helmert_transformation'
            AND object_auth_name = shift.auth_name AND object_code = shift.code
        JOIN extent ON extent.auth_name = extent_auth_name AND extent.code = extent_code
        JOIN unit_of_measure AS length ON length.auth_name = 'EPSG' AND length.code = translation_uom_code
        LEFT JOIN unit_of_measure AS angle ON angle.auth_name = 'EPSG' AND angle.code = rotation_uom_code
        LEFT JOIN unit_of_measure AS scale ON scale.auth_name = 'EPSG' AND scale.code = scale_difference_uom_code
        WHERE shift.auth_name = 'EPSG' AND target_crs_code = 4326 AND NOT shift.deprecated
            AND method_code IN ({position_vector}, {coordinate_frame}, {translation})
            AND NOT EXISTS (SELECT 1 FROM supersession JOIN helmert_transformation AS newer ON newer.code = replacement_code
                WHERE superseded_table_name = 'helmert_transformation' AND superseded_code = shift.code
                AND same_source_target_crs)
        ORDER BY extent.name LIKE '%- offshore%', coalesce(accuracy, 999),
            (north_lat - south_lat) * (east_lon - west_lon + 360 * (east_lon < west_lon)), shift.code DESC
    """)
    for code, method, *numbers in found:
        turn = (-1 if method == coordinate_frame else 1) / math.radians(1 / 3600)
        factors = [1] * 7 + [turn] * 3 + [1e6]
        terms = [f"{number * factor + 0:.9g}" for number, factor in zip(numbers, factors, strict=True) if number is not None]
        yield int(code), " ".join(terms)


def main():
    rows = {("U", int(unit.code)): [metres(unit.conv_factor)] for unit in get_units_map("EPSG", "linear").values()}
    for code, system in systems(PJType.GEOGRAPHIC_2D_CRS):
        if not all(axis.unit_name.startswith("degree") for axis in system.axis_info):
            continue
        # Version 1 of well-known text has the names that GDAL knows the datums by.
        pattern = r'DATUM\["(.*?)",SPHEROID\["(.*?)",(.*?),(.*?),AUTHORITY\["EPSG","(\d+)".*PRIMEM\[".*?",(.*?),'
        found = re.search(pattern, system.to_wkt("WKT1_GDAL"))
        assert found, code
        datum, name, radius, inverse, ellipsoid, meridian = found.groups()
        rows["E", int(ellipsoid)] = [name, radius, inverse]
        rows["G", code] = [system.name, datum, ellipsoid, float(meridian), system.prime_meridian.name if float(meridian) else ""]
    for code, system in systems(PJType.PROJECTED_CRS):
        method = int(system.coordinate_operation.method_code)
        base = int(system.geodetic_crs.to_json_dict()["id"]["code"])
        if method in SPHERICAL and not system.ellipsoid.inverse_flattening:
            method = SPHERICAL[method]
        directions = {axis.direction for axis in system.axis_info}
        has_usual_axes = len(system.axis_info) == 2 and (directions == {"east", "north"} or len(directions) == 1)
        unit = metres(system.axis_info[0].unit_conversion_factor)
        is_misstated = method == MERCATOR_VARIANT_A and quantities(system, method)[ORIGIN_LATITUDE] != 0
        if method not in METHODS or is_misstated or ("G", base) not in rows or not has_usual_axes:
            rows["P", code] = [system.name, base, 0, unit]
            continue
        if method == int(system.coordinate_operation.method_code):
            rows["M", method] = [system.coordinate_operation.method_name]
        rows["P", code] = [system.name, base, method, unit, *quantities(system, method)]
    for code, shift in shifts():
        if ("G", code) in rows:
            rows.setdefault(("H", code), []).append(shift)
    version = get_database_metadata("EPSG.VERSION")
    print(f"# Generated by testdata/epsg.py from the EPSG Geodetic Parameter Dataset {version}, which IOGP owns.")
    print("# Its terms of use apply: https://epsg.org/terms-of-use.html")
    for (kind, code), row in sorted(rows.items()):
        print("\t".join([f"{kind}{code:06}", *map(cell, row)]))


main()
