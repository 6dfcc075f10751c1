# Sourced by the scheduler checks. It moves the script into namespaces of its own, so that
# servers see only loopback and end with it, and preallocates a cube of the samples in $PWD.
set -euo pipefail
if [ -z "${IN_SANDBOX:-}" ]; then
  IN_SANDBOX=1 exec unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi
hostname localhost
ip link set lo up
ip addr add 127.0.0.2/8 dev lo # name look-up wants one address besides 127.0.0.1

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
firecube=${FIRECUBE_BINARY:-$work/firecube}
[ -x "$firecube" ] || (cd "$root" && go build -o "$firecube" ./cmd/firecube)
cd "$work"

input="it's a \"\$(folder)\""
cp -r "$root/testdata/samples/netcdf" "$input"
run=(netcdf -i "$input" -t 'my cube.zarr' --option 'zarr_chunk_shape={"time":1}')
"$firecube" zarr preallocate "${run[@]}" >/dev/null

wait_for() {
  for _ in $(seq 120); do
    "$@" >/dev/null 2>&1 && return
    sleep 1
  done
  tail -n 20 ./*.log >&2
  echo "gave up waiting for: $*" >&2
  return 1
}
