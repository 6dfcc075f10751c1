#!/usr/bin/env bash
# Has a real API server check the generated Job. No pod runs.
# Run as root, with iproute2, openssl and conda-forge's kubernetes-server, kubernetes-client and etcd on PATH.
. "$(dirname "$0")/sandbox.sh"

etcd --data-dir etcd --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 >etcd.log 2>&1 &
openssl genrsa -out accounts.key 2048 2>/dev/null
echo 'check,admin,admin,system:masters' >tokens.csv
kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir certs --token-auth-file tokens.csv \
  --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 127.1.0.0/24 \
  --service-account-key-file accounts.key --service-account-signing-key-file accounts.key --service-account-issuer check >apiserver.log 2>&1 &
kubectl=(kubectl --server https://127.0.0.1:6443 --token check --insecure-skip-tls-verify --cache-dir cache)
wait_for "${kubectl[@]}" get namespace default

"$firecube" zarr slots "${run[@]}" --option x_token=not-for-the-manifest --format kubernetes --image firecube --volume "data:$work" >job.yaml
if grep not-for-the-manifest job.yaml; then exit 1; fi
grep -q "runAsUser: $(stat -c %u 'my cube.zarr')" job.yaml
"${kubectl[@]}" apply --validate=strict --filename job.yaml

# A second manifest makes a second Job.
"$firecube" zarr slots "${run[@]}" --format kubernetes --image firecube --volume "data:$work" | "${kubectl[@]}" apply --filename -
[ "$("${kubectl[@]}" get jobs --output name | wc -l)" = 2 ]
echo "The API server took two Jobs"
