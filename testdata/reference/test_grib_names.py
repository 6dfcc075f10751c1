"""Every parameter rule of the grib product against the name and units that ecCodes gives a message that meets it."""

import json
import re
import sys
from decimal import Decimal
from pathlib import Path

import eccodes
import numpy as np
import pytest

sys.path.append(str(Path(__file__).parents[1] / "samples"))
from make_grib import code, message  # noqa: E402

TABLE = Path(__file__).parents[2] / "products/formats/grib/names.tsv"
ECMWF = 98
CANADA = 54  # a centre with no tables of its own
# WMO's table 2 gives these in kg m-2, and ecCodes in the units of ECMWF's own parameters.
WMO_UNITS = {(1, 57), (1, 86), (1, 90)}
# ecCodes knows the levels of these codes and processes only with one scale factor each.
DWD_FACTORS = {(2, 3, 20, None): 2, (2, 3, 18, 197): 2, (0, 6, 22, 197): -2}
SIDE, BATCH = 15, 225


def rules():
    """Yield each rule's centre, code and conditions, with the title and units of a row from WMO's table."""
    for line in TABLE.read_text().splitlines()[1:]:
        key, conditions, *columns = line.split("\t")
        *source, numbers = key.split(":")
        if not numbers.startswith("level."):
            centre = int(source[-1]) if source and source[-1].isdigit() else ECMWF if "early" in source else CANADA
            terms = {key: float(value) for key, value in (term.split("=") for term in conditions.split())}
            terms["version"] = 33 if "early" in source else 34
            yield centre, tuple(map(int, numbers.split("."))), terms, columns if source == ["wmo"] else None


def edition1_keys(numbers, terms):
    level = {"indicatorOfTypeOfLevel": terms.get("first", 100), "level": terms.get("at", 0)}
    return {"table2Version": numbers[0], "indicatorOfParameter": numbers[1], **level}


def edition2_keys(numbers, terms):
    keys = code(*numbers) | {"typeOfGeneratingProcess": terms.get("process", 2), "localTablesVersion": terms.get("local", 1)}
    keys["tablesVersion"] = terms["version"]
    for surface, kind, value in (
        ("First", terms.get("first", 100), terms.get("at")),
        ("Second", terms.get("second", 255), terms.get("to")),
    ):
        keys[f"typeOf{surface}FixedSurface"] = kind
        factor = scaled = eccodes.CODES_MISSING_LONG
        if value is not None:
            factor = -min(0, Decimal(str(value)).normalize().as_tuple().exponent)
            factor = DWD_FACTORS.get((*numbers, terms.get("process")), factor)
            scaled = round(value * 10**factor)
        keys |= {f"scaleFactorOf{surface}FixedSurface": factor, f"scaledValueOf{surface}FixedSurface": scaled}
    return keys


@pytest.fixture(scope="module")
def blanks():
    """A constant field of each kind, which is quicker to copy than to make."""
    flat = np.ones((9, 13))
    period = {"productDefinitionTemplateNumber": 8}
    kinds = {
        "edition1": message(flat, "GRIB1"),
        "instant": message(flat, tablesVersion=33),
        "statistic": message(flat, tablesVersion=33, **period),
        "inner": message(flat, tablesVersion=33, **period, numberOfTimeRanges=2),
    }
    return {kind: eccodes.codes_new_from_message(data) for kind, data in kinds.items()}


def meeting(blanks, number, centre, numbers, terms):
    """A message that meets a rule. The size of its grid tells its number, and gives it a group of its own."""
    kind = "edition1" if len(numbers) == 2 else next((k for k in ("inner", "statistic") if k in terms), "instant")
    handle = eccodes.codes_clone(blanks[kind])
    keys = {"centre": centre, "Ni": 2 + number % SIDE, "Nj": 2 + number // SIDE}
    if kind == "edition1":
        keys |= edition1_keys(numbers, terms)
    else:
        keys |= edition2_keys(numbers, terms) | dict.fromkeys(("numberOfDataPoints", "numberOfValues"), keys["Ni"] * keys["Nj"])
    for key, value in keys.items():
        eccodes.codes_set(handle, key, int(value))
    if statistics := [int(terms[key]) for key in ("statistic", "inner") if key in terms]:
        eccodes.codes_set_array(handle, "typeOfStatisticalProcessing", statistics)
    return handle


def differences(firecube, blanks, source, some_rules):
    wanted = {}
    with source.open("wb") as file:
        for number, (centre, numbers, terms, wmo) in enumerate(some_rules):
            handle = meeting(blanks, number, centre, numbers, terms)
            eccodes.codes_write(handle, file)
            name, short, units = (eccodes.codes_get(handle, key) for key in ("cfVarName", "shortName", "units"))
            eccodes.codes_release(handle)
            if numbers in WMO_UNITS:
                units = "kg m**-2"
            if short == "unknown" and numbers == (0, 1, 8):  # ecCodes names it only for some centres
                name, units = "tp", "kg m**-2"
            elif short == "unknown" and wmo:
                name, units = wmo[1:3]
            wanted[number] = ((centre, numbers, terms), None if short == "~" else name, units.strip("~"))

    report = json.loads(firecube("inspect", "-f", "json", "--as", "grib", source).stdout)
    got = {}
    for variable in report["variables"]:
        if "GRIB_shortName" in variable.get("attributes", {}):
            rows, columns = variable["shape"][-2:]
            kind, statistic = (variable["attributes"][f"GRIB_{key}"] for key in ("typeOfLevel", "stepType"))
            level = "" if kind == "isobaricInhPa" else rf"(_{kind})?(_[-+\d.e]+m?)*"
            suffixes = rf"(_field)?(_of_(avg|accum|max|min))?(_error)?{level}(_{statistic})?"
            got[(rows - 2) * SIDE + columns - 2] = (variable["name"].split("/")[1], variable.get("units", ""), suffixes)
    assert got.keys() == wanted.keys()

    wrong = []
    for number, (rule, name, units) in wanted.items():
        variable, stored_units, suffixes = got[number]
        if name is not None and not re.fullmatch(re.escape(name) + suffixes, variable) or units != stored_units:
            wrong.append((rule, name, units, variable, stored_units))
    return wrong


def test_every_rule_gives_the_name_and_units_of_eccodes(firecube, blanks, tmp_path):
    every, wrong = list(rules()), []
    assert len(every) > 6000
    for start in range(0, len(every), BATCH):
        wrong += differences(firecube, blanks, tmp_path / "rules.grib", every[start : start + BATCH])
    assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(map(str, wrong[:80]))
