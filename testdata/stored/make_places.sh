#!/usr/bin/env bash
# Writes format1-places with the release of format 1: make_places.sh FIRECUBE FOLDER
# It needs root, for namespaces that keep this host's name and paths out of the logs.
set -euo pipefail
[ -n "${INSIDE:-}" ] || INSIDE=1 exec unshare --uts --mount bash "$0" "$@"
hostname example
firecube=$(realpath "$1") out=$(realpath "$2") reference=$(realpath "$(dirname "$0")/../reference")
mount -t tmpfs none /srv
cd /srv
PYTHONPATH=$reference python - "$firecube" <<'PYTHON'
import sys
from pathlib import Path

import conftest
import test_places

for case in test_places.STORED:
    test_places.ingest_day(conftest.Firecube(sys.argv[1]), case, Path(), day=1)
PYTHON
mkdir "$out"
cp -r ./*.zarr "$out"
