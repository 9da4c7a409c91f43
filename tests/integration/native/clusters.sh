# shellcheck source=tests/support/slurm.sh
. "$SOURCE/tests/support/slurm.sh"

tear_down() { stop_slurm; }

start_cluster() {
  link_host_programs sinfo sbatch scontrol
  start_slurm "$TEST_DIR/slurm" <<END
$(print_slurm_nodes cpu 2 "Features=v100")
$(print_slurm_nodes big 3 "Gres=gpu:nvidia_h100_80gb_hbm3:8")
$(print_slurm_nodes mig 1 "Gres=gpu:nvidia_a100_3g.40gb:2")
$(print_slurm_nodes plain 2 "Gres=gpu:4 Features=icelake,l40s")
$(print_slurm_nodes odd 2 "Gres=gpu:q6k:2")
PartitionName=main Nodes=cpu[1-2],big[1-3],mig1 Default=YES
PartitionName=Viz Nodes=plain[1-2]
PartitionName=old Nodes=odd[1-2]
END
}

test_queries_real_slurm_controller() { # needs: slurmctld munged sinfo
  export GPUARCH_CUDA_VERSION=13.0
  start_cluster
  expect_stdout "80-real;90" slurm:main
  expect_stdout 89 slurm:Viz
  expect_stdout "80-real;89-real;90" slurm:Viz slurm:main
  expect_error 1 "odd[1-2] (partition old)" slurm
  expect_stdout "75-real;80-real;89-real;90" slurm --aliases q6k=7.5
  expect_error 1 'no partition "nowhere"' slurm:nowhere
  SINFO_PARTITION=Viz expect_stdout 89 slurm
  expect_contains SINFO_PARTITION
  expect_stdout "80-real;89-real;90" @- < <(sinfo -p main,Viz -o '%R|%N|%G|%f')
  expect_stdout "80-real;90" @- < <(sinfo -p main -N -o '%20N %.6D %40G')
  expect_error 2 "sinfo has truncated the GRES" @- < <(sinfo -p main -O NodeList,Gres)
  stop_slurm
  expect_error 1 "Check that the cluster's controller is running" slurm --timeout 1
}

test_cluster_example_builds_and_submits() { # needs: slurmctld munged sinfo cuda-libraries
  start_cluster
  CUDACXX=$NVCC build_example cluster -DGPUARCH_ARCHITECTURES=slurm:main
  expect_contains "80-real;90 for" "(slurm:main)"
  expect_gpu_code tree/dot "sass=[80,90] ptx=[90]"
  expect_success readelf -d tree/dot
  expect_contains libcublas "path: [$CUDA_ROOT"
  expect_not_contains stubs
  expect_success sbatch --hold tree/job.sh
  expect_success scontrol show job 1
  expect_contains "gres:gpu:1" "$TEST_DIR/tree/job.sh"
}

# mock_condor_pool MACHINE:ATTRIBUTES...: makes the real condor_status read these ClassAds from a
# file.
mock_condor_pool() {
  printf '#!/bin/sh\nCONDOR_CONFIG=ONLY_ENV exec %s -ads %s "$@"\n' "$TOOLS/condor/bin/condor_status" "$TEST_DIR/ads" >bin/condor_status
  chmod +x bin/condor_status
  local ad slot=0
  for ad; do
    slot=$((slot + 1))
    printf 'MyType = "Machine"\nName = "slot%s@%s"\nMachine = "%s"\n%b\n\n' $slot "${ad%%:*}" "${ad%%:*}" "${ad#*:}"
  done >ads
}

test_parses_real_condor_status() { # needs: condor
  export GPUARCH_CUDA_VERSION=12.4
  mock_condor_pool 'cpu:TotalGPUs = 0' 'new:TotalGPUs = 2\nGPUs_Capability = 9.0\nGPUs_DriverVersion = 13.0' \
    'old:GPUs = 1\nCUDACapability = 6.1\nCUDADriverVersion = 11.40' \
    'mixed:TotalGPUs = 2\nCUDA0Capability = 7.0\nCUDA1Capability = 7.5' \
    'nested:TotalGPUs = 2\nAvailableGPUs = { }' \
    'nested:TotalGPUs = 2\nAvailableGPUs = { GPUs_a, GPUs_b }\nGPUs_a = [ Capability = 8.6 ]\nGPUs_b = [ Capability = 8.9 ]' \
    'sliced:TotalGPUs = 7\nGPUs_DeviceName = "NVIDIA A100-SXM4-40GB MIG 1g.5gb"'
  expect_stdout "61-real;70-real;75-real;80-real;86-real;89-real;90" condor
  mock_condor_pool 'both:TotalGPUs = 2\nAvailableGPUs = { a, b }\na = [ Capability = 8.0 ]\nb = [ DeviceName = "H100 MIG 1g.10gb" ]'
  expect_stdout "80-real;90" condor
  mock_condor_pool 'mig:TotalGPUs = 2\nAvailableGPUs = { a, b }\na = [ Capability = 8.0 ]\nb = [ Id = "MIG-1" ]'
  expect_stdout 80 condor
  mock_condor_pool 'amd:TotalGPUs = 1\nGPUs_Capability = 9.0\nGPUs_DeviceName = "AMD Instinct MI210"' \
    'two:TotalGPUs = 2\nAvailableGPUs = { a, b }\na = [ Capability = 7.5 ]\nb = [ Capability = 9.0; DeviceName = "AMD Instinct MI210" ]'
  expect_stdout 75 condor
  mock_condor_pool 'half:TotalGPUs = 2\nAvailableGPUs = { a, b }\na = [ Capability = 7.5 ]\nb = [ Id = "MIG-1" ]'
  expect_error 1 "  half" condor
  expect_stdout "75-real;80" condor --aliases half=A100
  mock_condor_pool 'new:TotalGPUs = 2\nGPUs_Capability = 9.0' 'mute:TotalGPUs = 7'
  expect_error 1 "  mute" condor
  expect_stdout "80-real;90" condor --aliases mute=A100
}
