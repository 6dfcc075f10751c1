#!/usr/bin/env bash
# Writes the products in format2, which every later release must resume: make_format2.sh FIRECUBE FOLDER
# Never run it once format 2 is released. It needs root, for namespaces that keep this host's name and paths out of the logs.
set -euo pipefail
[ -n "${INSIDE:-}" ] || INSIDE=1 exec unshare --uts --mount bash "$0" "$@"
hostname example
firecube=$(realpath "$1") out=$(realpath "$2") samples=$(realpath "$(dirname "$0")/../samples")
mount -t tmpfs none /srv
cd /srv
cp -r "$samples/netcdf" "$samples/csv" .

# Both cubes lack 2 January. One has a slot for it and remembers settings, and the other has to insert it.
days=(netcdf -i netcdf --input-filters '!*02.nc' --pipeline-batch-size 1 --variables sst)
"$firecube" ingest "${days[@]}" -t cube.zarr --time-step 1d --units sst=degC
"$firecube" chunks snapshots rebuild -p cube.zarr
"$firecube" ingest "${days[@]}" -t cube.icechunk --output-format icechunk --zarr-chunk-shape time=1
"$firecube" versions tag -p cube.icechunk stored
"$firecube" ingest csv -i csv/stations_202401.csv -t table.parquet --parquet-partition-by month
mkdir "$out"
cp -r cube.zarr cube.icechunk table.parquet "$out"
