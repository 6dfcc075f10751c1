#!/usr/bin/env bash
# Writes the products of a new format version, which every later release must resume: make.sh FIRECUBE FOLDER
# Never run it for a released version. It needs root, for namespaces that keep this host's name and paths out of the logs.
set -euo pipefail
[ -n "${INSIDE:-}" ] || INSIDE=1 exec unshare --uts --mount bash "$0" "$@"
hostname example
firecube=$(realpath "$1") out=$(realpath "$2") samples=$(realpath "$(dirname "$0")/../samples")
mount -t tmpfs none /srv
cd /srv
cp -r "$samples/netcdf" "$samples/csv" .

"$firecube" ingest netcdf -i netcdf --input-filters '!*02.nc' -t cube.zarr --option pipeline_batch_size=1
"$firecube" chunks snapshots rebuild -p cube.zarr
"$firecube" zarr preallocate netcdf -i netcdf -t slots.zarr --option 'zarr_chunk_shape={"time":1}' --option variables=sst
"$firecube" ingest netcdf -i netcdf -t slots.zarr --slot-start 0 --slot-end 2 --option variables=sst
"$firecube" ingest csv -i csv/stations_202401.csv -t table.parquet
mkdir "$out"
cp -r cube.zarr slots.zarr table.parquet "$out"
