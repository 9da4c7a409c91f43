#!/usr/bin/env bash
# slurm.sh MEASURE GPUARCH: on a real controller with 10,000 nodes, times sinfo, gpuarch, and
# gpuarch with replayed sinfo output (gpuarch's overhead alone).
set -eu
find_host_program() { PATH=$PATH:/usr/sbin type -P "$1"; }
# shellcheck source=tests/support/slurm.sh
. "$(dirname "$0")/../support/slurm.sh"
trap stop_slurm EXIT

# Each rack has a unique feature list. Even-numbered racks have an untyped GRES.
types=(nvidia_h100_80gb_hbm3 a100 l40s t4 nvidia_h200)
for rack in $(seq 1000); do
  type=${types[rack % 5]}
  if ((rack % 2)); then gres=gpu:$type:4; else gres=gpu:4; fi
  print_slurm_nodes "r${rack}n" 10 "Gres=$gres Features=rack$rack,icelake,$type"
done >layout
echo "PartitionName=all Nodes=ALL" >>layout
start_slurm "$PWD/slurm" <layout
mkdir -p replay
sinfo --noheader '--format=%R|%N|%G|%f' >replay/output
printf '#!/bin/sh\nexec cat replay/output\n' >replay/sinfo
chmod +x replay/sinfo
for _ in $( # Interleave the runs, because controller latency drifts.
  seq 21
); do
  "$1" 1 sinfo --noheader '--format=%R|%N|%G|%f'
  "$1" 1 "$2" slurm --cuda-version 13.0 --probes none
  PATH=$PWD/replay:$PATH "$1" 1 "$2" slurm --cuda-version 13.0 --probes none
done
