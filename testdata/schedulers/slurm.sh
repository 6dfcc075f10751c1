#!/usr/bin/env bash
# Fills a cube with the generated job array under a one-node Slurm.
# Run as root, with Debian's slurm-wlm, munge and iproute2.
. "$(dirname "$0")/sandbox.sh"

mungekey --create --keyfile munge.key
munged --foreground --force --key-file munge.key --socket "$work/munge.sock" --pid-file munge.pid --seed-file munge.seed >munge.log 2>&1 &
wait_for test -S munge.sock

export SLURM_CONF=$work/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.sock
SlurmUser=root
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=3
PartitionName=all Nodes=localhost Default=YES State=UP
CONF
mkdir state spool
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D -N localhost >slurmd.log 2>&1 &
wait_for bash -c 'sinfo --noheader --format %T | grep -x idle'

"$firecube" zarr slots "${run[@]}" --format slurm >fill.sbatch
sbatch --wait --chdir / --output "$work/task-%a.log" fill.sbatch
[ "$(grep -l '"files_processed": 1' task-*.log | wc -l)" = 3 ]
"$firecube" zarr slots "${run[@]}" --format json | grep -q '"ranges": \[\]'
"$firecube" zarr validate -p 'my cube.zarr' >/dev/null
echo "Slurm filled the cube with three tasks"
