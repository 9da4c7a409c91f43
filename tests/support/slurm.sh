# A real Slurm controller on loopback, with synthetic nodes and no slurmd.

# start_slurm DIRECTORY < NodeName and PartitionName lines
start_slurm() {
  local directory=$1 port node_config
  node_config=$(cat)
  mkdir -p "$directory/state"
  chmod 755 "$directory"
  head -c 1024 /dev/urandom >"$directory/munge.key"
  chmod 400 "$directory/munge.key"
  "$(find_host_program munged)" --foreground --force --key-file="$directory/munge.key" --socket="$directory/munge.socket" \
    --pid-file="$directory/munge.pid" --log-file="$directory/munge.log" --seed-file="$directory/munge.seed" >"$directory/munge.out" 2>&1 &
  MUNGE_PID=$!
  port=$((20000 + $$ % 10000))
  export SLURM_CONF=$directory/slurm.conf
  cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmUser=$(id -un)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$directory/munge.socket
StateSaveLocation=$directory/state
SlurmctldPidFile=$directory/slurmctld.pid
SlurmdTimeout=0
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
MpiDefault=none
MailProg=/bin/true
GresTypes=gpu,shard
$node_config
END
  for _ in $(seq 100); do [ -S "$directory/munge.socket" ] || sleep 0.1; done
  "$(find_host_program slurmctld)" -D -c -f "$SLURM_CONF" >"$directory/slurmctld.out" 2>&1 &
  SLURM_PID=$!
  for _ in $(seq 600); do
    ! grep -q "Running as primary" "$directory/slurmctld.out" || return 0
    sleep 0.1
  done
  cat "$directory/slurmctld.out"
  return 1
}

stop_slurm() {
  for pid in ${SLURM_PID:-} ${MUNGE_PID:-}; do
    kill -KILL "$pid"
    wait "$pid" 2>/dev/null || true
  done
  SLURM_PID='' MUNGE_PID=''
}

# print_slurm_nodes NAME COUNT SETTINGS: prints a NodeName line. Every address is 127.0.0.1, which
# prevents DNS lookups and network traffic.
print_slurm_nodes() {
  echo "NodeName=$1[1-$2] NodeAddr=$(printf '127.0.0.1,%.0s' $(seq "$2") | sed 's/,$//') State=UNKNOWN $3"
}
