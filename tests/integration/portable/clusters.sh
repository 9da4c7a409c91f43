export GPUARCH_CUDA_VERSION=12.4

# mock_sinfo_rows GRES FEATURES...: makes the mock sinfo print one row of partition p for each GRES
# and FEATURES pair.
mock_sinfo_rows() {
  install_mock_tool sinfo
  printf 'p|node[1-4]|%s|%s\n' "$@" >bin/sinfo.stdout
}

test_parses_gres_types() {
  mock_sinfo_rows "gpu:turing:1,gpu:ampere:3" "(null)"
  expect_stdout "75-real;80-real;86" slurm
  mock_sinfo_rows "cpu:amd:1,shard:k80:64(S:0-1),gpu:nvidia_a100-sxm4-40gb:4(S:0,2),gpu:k80:0" "(null)" "(null)" v100
  expect_stdout 80 slurm
  mock_sinfo_rows "gpu:nvidia_h200_nvl_4g.71gb:2,gpu:1080ti:no_consume:1,gpu:sm_70:2" "(null)"
  expect_stdout "61-real;70-real;90" slurm
}

test_identifies_model_from_features() {
  mock_sinfo_rows "gpu:2(S:0-1)" "icelake,ampere,a100,a100_80g,4000"
  expect_stdout 80 slurm
  mock_sinfo_rows "gpu:tesla:2" "GPU_CC:7.0" "gpu:a100:1,gpu:1g.10gb:7" a100
  expect_stdout "70-real;80" slurm
}

test_unidentified_node_is_error() {
  mock_sinfo_rows "gpu:a100:4" "(null)" "gpu:8(S:0-3)" "intel"
  expect_error 1 "node[1-4] (partition p): GRES gpu:8(S:0-3), features intel" slurm
  expect_contains GPUARCH_ALIASES
  expect_stdout "80-real;90" slurm --aliases p=H100
  mock_sinfo_rows "gpu:A30:4,gpu:Q6K:40" a30
  expect_error 1 "Q6K" slurm
  expect_stdout "75-real;80" slurm --aliases q6k=7.5
  mock_sinfo_rows "gpu:ampere:6,gpu:1g.10gb:28" "(null)"
  expect_error 1 "1g.10gb" slurm
  mock_sinfo_rows "gpu:t4:2,gpu:1g.10gb:7" t4 # T4 does not support MIG.
  expect_error 1 "1g.10gb" slurm
  for i in $(seq 30); do echo "p|n$i|gpu:1|x"; done >bin/sinfo.stdout
  expect_error 1 "and 10 more" slurm
}

test_partition_alias_does_not_override_identified_nodes() {
  mock_sinfo_rows gpu:4 "(null)" gpu:4 t4
  expect_stdout "75-real;80" slurm --aliases p=A100
}

test_aliases_match_hostlist_expressions() {
  install_mock_tool sinfo
  echo 'p|G[01-03,10],r[1-2]n[8-9]|gpu:4|(null)' >bin/sinfo.stdout
  expect_stdout 80 slurm --aliases 'G[01-03,10]=A100,r[1-2]n[8-9]=A100'
  expect_stdout "75-real;80-real;90" slurm --aliases 'g[01-20]=A100;r1n[1-9]=T4;r2n8=T4;r2n9=H100;r3n1=V100'
  expect_stdout "80-real;90" slurm --aliases 'g[01-20]=A100;g02=H100;r[1-2]n[8-9]=A100'
  expect_error 1 "G[01-03,10]" slurm --aliases 'g[1-20]=A100;r[1-2]n[8-9]=A100'
  echo 'p|n[1-999999999]|gpu:4|(null)' >bin/sinfo.stdout
  expect_error 1 "does not report which GPUs" slurm --aliases 'n[1-999999999]=A100'
}

test_rejects_ambiguous_features() {
  for features in k8s avx512,spark intel,m4 dell,750 compute-50 ampere,altra; do
    mock_sinfo_rows gpu:4 $features
    expect_error 1 "does not report which GPUs" slurm
  done
  mock_sinfo_rows gpu:4 t4
  expect_stdout 80 slurm --aliases "node[1-4]=A100"
  mock_sinfo_rows gpu:big:2,gpu:small:2 a100
  expect_error 1 "gpu:small:2" slurm
}

test_ignores_non_nvidia_gpus() {
  mock_sinfo_rows gpu:mi250:4,gpu:max1550:4,gpu:gaudi2:8,gpu:gfx90a:2 "(null)" gpu:8 mi300x gpu:a100:1 "(null)"
  expect_stdout 80 slurm
  mock_sinfo_rows gpu:a100:1 "(null)" gpu:big:2 pvc
  expect_error 1 "gpu:big:2" slurm
}

test_unsupported_cluster_gpu_is_error() {
  mock_sinfo_rows "gpu:v100:1,gpu:h100:1" "(null)"
  expect_error 1 "v100 (7.0) needs CUDA 12.9 or older" slurm --cuda-version 13.0
}

test_missing_scheduler_or_gpus_is_error() {
  expect_error 1 "needs sinfo" slurm
  expect_error 1 "needs condor_status" condor
  mock_sinfo_rows "(null)" "(null)"
  expect_error 1 "no node with NVIDIA GPUs" slurm
}

test_handles_gpu_feature_without_gres() {
  mock_sinfo_rows "(null)" gpu,a100 gpu:t4:1 "(null)"
  expect_stdout "75-real;80" slurm
  mock_sinfo_rows "(null)" gpu,icelake gpu:t4:1 "(null)"
  expect_error 1 "features gpu,icelake" slurm
  mock_sinfo_rows "(null)" a100 gpu:t4:1 "(null)"
  expect_stdout 75 slurm
  expect_contains "node[1-4] (a100) has a GPU among its features"
}

test_identifies_model_from_partition_name() {
  install_mock_tool sinfo
  printf '%s\n' 'all|g[1-4]|gpu:4|(null)' 'gpu_h100|g[1-2]|gpu:4|(null)' 'gpu-a100-long|g[3-4]|gpu:4|(null)' \
    'gpu_v100|g5|gpu:4|t4' 'mi250|g6|gpu:4|(null)' >bin/sinfo.stdout
  expect_stdout "75-real;80-real;90" slurm
  echo 'all|g[4,7]|gpu:2|(null)' >>bin/sinfo.stdout
  expect_error 1 "g[4,7] (partition all)" slurm
}

test_uses_highest_of_cumulative_capabilities() {
  mock_sinfo_rows gpu:4 sm_52,sm_70,sm_80
  expect_stdout 80 slurm --cuda-version 13.0
}
