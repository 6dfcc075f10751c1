#!/usr/bin/env bash
# Writes tables whose items format 1 identified by other rules than today's: make_identities.sh FIRECUBE FOLDER
# FIRECUBE is a binary of format 1. It needs root, for namespaces that keep this host out of the logs.
set -euo pipefail
[ -n "${INSIDE:-}" ] || INSIDE=1 exec unshare --uts --mount --net bash "$0" "$@"
hostname example
ip link set lo up
firecube=$(realpath "$1") out=$(realpath "$2") samples=$(realpath "$(dirname "$0")/../samples")
mount -t tmpfs none /srv
cd /srv

mkdir monday tuesday scenes
printf 'lon,lat,n\n8.5,47.5,1\n' | tee monday/counts.csv > tuesday/counts.csv
"$firecube" ingest csv -i monday -i tuesday -t copies.parquet --option geometry=lon,lat

python3 -m http.server --bind 127.0.0.1 8000 &
trap 'kill $!' EXIT
printf 'station,n\nx,1\n' > obs.csv
sleep 3
"$firecube" ingest csv -i 'http://127.0.0.1:8000/obs.csv?st=NY' -t pages.parquet

cp "$samples/geotiff/layouts/plain.tif" scenes/20240131.tif
echo '<PAMDataset/>' > scenes/20240131.tif.aux.xml
"$firecube" ingest geotiff -i scenes -t scenes.parquet --output-format parquet

mkdir "$out"
cp -r copies.parquet pages.parquet scenes.parquet "$out"
