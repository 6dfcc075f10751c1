"""Write ../names.tsv from the definition files of ecCodes, whose names cfgrib users know.

A parameter's row: [SOURCE:]CODE, conditions, paramId, shortName, units, standard_name, long name.
A row that gives a variable another name than its shortName: name:[CENTRE:]CODE, conditions, name.
A level's row: [CENTRE:]level.TYPES, name.

SOURCE may be a centre's number, after one of these:
  early   rules for ECMWF's messages with WMO's tables up to version 33, for the codes where they differ
  legacy  rules that hold where no other does
  wmo     WMO's code table 4.2, for what ecCodes does not know

Of the rules that fit, the one with the most conditions wins. `keys` gives ecCodes' count where it is not ours.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import eccodes

DEFINITIONS = Path(eccodes.codes_definition_path())
CENTRES = {7: "kwbc", 78: "edzw", 98: "ecmf"}
CODE_KEYS = ("discipline", "parameterCategory", "parameterNumber", "table2Version", "indicatorOfParameter")
CLUES = {
    "typeOfFirstFixedSurface": "first",
    "indicatorOfTypeOfLevel": "first",
    "level": "at",
    "typeOfSecondFixedSurface": "second",
    "typeOfStatisticalProcessing": "statistic",
    "innerStatistic": "inner",
    "typeOfGeneratingProcess": "process",
    "localTablesVersion": "local",
}
# Discipline 192 only repeats ECMWF's tables of edition 1, and the reader looks there.
EDITION_2 = r"(?!192\.).*"
WMO_TABLE_2 = r"1\..*"
ECMWF_TABLES = r"(128|140|162|228|235)\..*"
# ecCodes gives these the units of ECMWF's own parameters, but WMO's table 2 has all three in kg m-2.
WRONG_UNITS = ("1.57", "1.86", "1.90")
Keys = dict[str, str]


def concept(path: Path) -> Iterator[tuple[str, Keys]]:
    text = re.sub(r"(?m)^\s*#.*$", "", path.read_text()) if path.exists() else ""
    for value, body in re.findall(r"'([^\n]*?)'\s*=\s*\{(.*?)\}", text, re.S):
        yield value, dict(re.findall(r"(\w+)\s*=\s*([^;\s]+)", body))


def column(folder: str, name: str, version: str) -> dict[frozenset[tuple[str, str]], str]:
    path = DEFINITIONS / folder / f"{name}.{version}.def"
    if version != "legacy" and not path.exists():
        path = DEFINITIONS / folder / f"{name}.def"
    values: dict[frozenset[tuple[str, str]], str] = {}
    for value, keys in concept(path):
        values.pop(frozenset(keys.items()), None)  # the last of two rules wins, so it also takes the later place
        values[frozenset(keys.items())] = value
    return values


def code_and_conditions(keys: Keys) -> tuple[str, str | None]:
    """The conditions are None for a rule that depends on a key which the reader does not pass."""
    code = ".".join(keys.pop(key) for key in CODE_KEYS if key in keys)
    terms, count = [], len(keys)
    keys = {key: text for key, text in keys.items() if text != "missing()"}
    for surface, clue in (("First", "at"), ("Second", "to")):
        factor = int(keys.pop(f"scaleFactorOf{surface}FixedSurface", 0))
        if value := keys.pop(f"scaledValueOf{surface}FixedSurface", None):
            terms.append(f"{clue}={int(value) / 10**factor:g}")
    if nested := re.fullmatch(r"\[(\d+),(\d+)\]", keys.get("typeOfStatisticalProcessing", "")):
        keys["typeOfStatisticalProcessing"], keys["innerStatistic"] = nested.groups()
    if is_local(code) and keys.get("localTablesVersion") == "1":  # not every message states it
        del keys["localTablesVersion"]
    if not keys.keys() <= CLUES.keys():
        return code, None
    terms = sorted(terms + [f"{CLUES[key]}={int(value)}" for key, value in keys.items()])
    return code, " ".join(terms if len(terms) == count else [*terms, f"keys={count}"])


def is_local(code: str) -> bool:
    return any(int(part) >= 192 for part in code.split("."))


def identifier(title: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", title.lower()))


def parameters(folder: str, prefix: str, wanted: str, version: str = "newest") -> Iterator[str]:
    names = ("paramId", "shortName", "units", "cfName", "name")
    columns = [column(folder, name, version) for name in names]
    for rule in columns[0]:
        number, short, units, standard, long = (values.get(rule, "") for values in columns)
        code, conditions = code_and_conditions(dict(rule))
        if conditions is None or not re.fullmatch(wanted, code) or re.match(r"(?i)experimental|reserved|dummy", long):
            continue
        if short in ("", "~"):
            short = identifier(long)
        if code in WRONG_UNITS:
            number, units, standard = "0", "kg m**-2", ""
        if short:
            yield "\t".join([prefix + code, conditions, number, short, units.strip("~"), standard, long])


def variable_names(folder: str, prefix: str, wanted: str) -> Iterator[str]:
    for rule, name in column(folder, "cfVarName", "newest").items():
        code, conditions = code_and_conditions(dict(rule))
        if conditions is not None and re.fullmatch(wanted, code):
            yield "\t".join([f"name:{prefix}{code}", conditions, name])


def wmo_parameters() -> Iterator[str]:
    newest = max(int(path.name) for path in (DEFINITIONS / "grib2/tables").iterdir() if path.name.isdigit())
    for path in sorted((DEFINITIONS / f"grib2/tables/{newest}").glob("4.2.*.table")):
        for number, text in re.findall(r"(?m)^(\d+) \S+ (.*?) *$", path.read_text()):
            code = path.stem.removeprefix("4.2.") + "." + number
            if text.startswith(("Reserved", "Missing")) or is_local(code):
                continue
            parts = re.fullmatch(r"(.*?) *\(((?:[^()]|\([^()]*\))*)\)", text)
            title, units = parts.groups() if parts else (text, "")
            if re.match(r"(?i)code table|-$|ccitt", units):
                units = ""
            yield "\t".join([f"wmo:{code}", "", "0", identifier(title), re.sub("^/", "1/", units), "", title])


def levels(path: str, prefix: str) -> Iterator[str]:
    found = {}
    for name, keys in concept(DEFINITIONS / path):
        if any(key.startswith("scale") for key in keys) or name in ("isobaricInPa", "unknown"):
            continue
        if "indicatorOfTypeOfLevel" in keys:
            found[f"{prefix}level.{keys['indicatorOfTypeOfLevel']}"] = name
        elif "typeOfFirstFixedSurface" in keys:
            types = keys["typeOfFirstFixedSurface"] + "." + keys.get("typeOfSecondFixedSurface", "255")
            found[f"{prefix}level.{types}"] = name
    return (f"{key}\t{name}" for key, name in found.items())


def early_parameters() -> Iterator[str]:
    def by_code(version: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for folder, prefix in (("grib2/localConcepts/ecmf", "early:98:"), ("grib2", "early:")):
            for row in parameters(folder, prefix, EDITION_2, version):
                found.setdefault(row.split("\t")[0].split(":")[-1], []).append(row)
        return found

    newest = by_code("newest")
    for code, rules in by_code("lte33").items():
        if sorted(rules) != sorted(newest.get(code, [])):
            yield from rules


def rows() -> Iterator[str]:
    yield f"# Generated by testdata/names.py from ecCodes {eccodes.codes_get_api_version()} (ECMWF, Apache License 2.0)."
    sources = [
        ("grib2", "", EDITION_2),
        *((f"grib2/localConcepts/{name}", f"{centre}:", EDITION_2) for centre, name in CENTRES.items()),
        ("grib1", "", WMO_TABLE_2),
        ("grib1/localConcepts/ecmf", "98:", ECMWF_TABLES),
    ]
    for source in sources:
        yield from parameters(*source)
        yield from variable_names(*source)
    yield from early_parameters()
    yield from parameters("grib2/localConcepts/ecmf", "legacy:98:", EDITION_2, "legacy")
    yield from parameters("grib2", "legacy:", EDITION_2, "legacy")
    yield from parameters("grib2/localConcepts/ecmf", "legacy:", r"0\.3\.25")  # ECMWF's only rules for a code of WMO's
    # WMO has deprecated this code, and it is still what most centres call rain.
    yield from parameters("grib2/localConcepts/kwbc", "legacy:", r"0\.1\.8")
    yield from wmo_parameters()
    yield from levels("grib2/typeOfLevelConcept.def", "")
    yield from levels("grib2/localConcepts/kwbc/typeOfLevelConcept.def", "7:")
    yield from levels("grib1/typeOfLevel.def", "")


if __name__ == "__main__":
    (Path(__file__).parent.parent / "names.tsv").write_text("\n".join(rows()) + "\n")
