#!/usr/bin/env bash
# Writes format1-swath with the release of format 1: make_swath.sh FIRECUBE FOLDER
# It needs root, for namespaces that keep this host's name and paths out of the logs.
set -euo pipefail
[ -n "${INSIDE:-}" ] || INSIDE=1 exec unshare --uts --mount bash "$0" "$@"
hostname example
firecube=$(realpath "$1") out=$(realpath "$2") samples=$(realpath "$(dirname "$0")/../samples")
mount -t tmpfs none /srv
cd /srv
PYTHONPATH=$samples python -c 'import make_hdf4; make_hdf4.swath_in_hdf5("20240101.he5")'
"$firecube" ingest hdf5 -i 20240101.he5 -t cube.zarr --option datasets=pressure --option time_from=filename:%Y%m%d
cp -r cube.zarr "$out"
