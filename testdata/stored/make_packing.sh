#!/usr/bin/env bash
# Writes the cube in packing1 with the release that wrote format 1: make_packing.sh FIRECUBE FOLDER
# It needs root, for namespaces that keep this host's name and paths out of the logs.
set -euo pipefail
[ -n "${INSIDE:-}" ] || INSIDE=1 exec unshare --uts --mount bash "$0" "$@"
hostname example
firecube=$(realpath "$1") out=$(realpath "$2") reference=$(realpath "$(dirname "$0")/../reference")
mount -t tmpfs none /srv
cd /srv
mkdir files "$out"
PYTHONPATH=$reference python -c 'from test_silent_faults import write_divided; write_divided("files/20240101.h5", 50)'
"$firecube" ingest hdf5 -i files -t cube.zarr --option time_from=filename:%Y%m%d
cp -r files cube.zarr "$out"
