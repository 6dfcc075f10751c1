"""Print the environment's plugins as JSON, without importing any, and the paths whose change may change them."""

import sys

sys.path[:] = filter(None, sys.path)  # nothing comes from the working directory

import importlib.metadata  # noqa: E402
import json  # noqa: E402
import os  # noqa: E402
import site  # noqa: E402

plugins: dict[tuple[str, str], dict[str, str]] = {}
watched = [*sys.path, site.getusersitepackages(), os.path.join(sys.prefix, "pyvenv.cfg")]
for package in importlib.metadata.distributions():
    for point in package.entry_points:
        if point.group == "firecube.plugins":
            name = package.metadata["Name"]
            found = {
                "name": point.name,
                "program": sys.executable,
                "entry_point": point.value,
                "package": name,
                "version": package.version,
            }
            plugins.setdefault((name, point.name), found)  # the first on the path hides other versions
print()
print(json.dumps({"executable": sys.executable, "watched": watched, "plugins": list(plugins.values())}))
