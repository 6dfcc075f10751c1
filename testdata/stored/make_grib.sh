#!/usr/bin/env bash
# Writes the cubes in grib1 with the release that wrote format 1: make_grib.sh FIRECUBE FOLDER
# It needs root, for namespaces that keep this host's name and paths out of the logs.
set -euo pipefail
[ -n "${INSIDE:-}" ] || INSIDE=1 exec unshare --uts --mount bash "$0" "$@"
hostname example
firecube=$(realpath "$1") out=$(realpath "$2") reference=$(realpath "$(dirname "$0")/../reference")
mount -t tmpfs none /srv
cd /srv
python "$reference/test_grib_stored.py" in
"$firecube" ingest grib -i in -t cube.zarr --option steps=0,6,12
mkdir "$out"
cp -r cube.zarr "$out"
