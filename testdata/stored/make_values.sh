#!/usr/bin/env bash
# Writes the products in values1 with the release that wrote format 1: make_values.sh FIRECUBE FOLDER
# It needs root, for namespaces that keep this host's name and paths out of the logs.
set -euo pipefail
[ -n "${INSIDE:-}" ] || INSIDE=1 exec unshare --uts --mount bash "$0" "$@"
hostname example
firecube=$(realpath "$1") out=$(realpath "$2") reference=$(realpath "$(dirname "$0")/../reference")
mount -t tmpfs none /srv
cd /srv
python "$reference/test_released_values.py" .
mkdir "$out"
for name in cube expver; do
  "$firecube" ingest netcdf -i "$name" -t "$name.zarr"
  cp -r "$name.zarr" "$out"
done
"$firecube" ingest netcdf -i cube -t table.parquet --output-format parquet --option variables=text,packed
cp -r table.parquet "$out"
