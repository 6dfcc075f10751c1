#!/usr/bin/env bash
# Writes the table in ragged1 with the release that wrote format 1: make_ragged.sh FIRECUBE FOLDER
# It needs root, for namespaces that keep this host's name and paths out of the logs.
set -euo pipefail
[ -n "${INSIDE:-}" ] || INSIDE=1 exec unshare --uts --mount bash "$0" "$@"
hostname example
firecube=$(realpath "$1") out=$(realpath "$2")
mount -t tmpfs none /srv
cd /srv
python - <<'PYTHON'
import xarray as xr

variables = {
    "name": ("station", ["a", "b"], {"cf_role": "timeseries_id"}),
    "count": ("station", [2, 1], {"sample_dimension": "obs"}),
    "time": ("obs", [1.0, 2, 1], {"units": "hours since 2023-01-01"}),
    "heat": ("obs", [1.0, 2, 3]),
}
xr.Dataset(variables).to_netcdf("first.nc")
PYTHON
"$firecube" ingest netcdf -i first.nc -t obs.parquet --output-format parquet --option row_dims=obs
cp -r obs.parquet "$out"
