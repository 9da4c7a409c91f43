export GPUARCH_CUDA_VERSION=13.0

test_rejects_partial_name_matches() {
  for name in k8s p40s l4t t4x "Jetson A100" "Jetson T1000" "Quadro T4000" "GeForce RTX 3000" "GTX 1000" \
    580.95.05 nvidia-580 470 4080M e1080 v100.2 a2-standard g4ad.xlarge Standard_NV4as_v4 nv12 \
    p5.48xlarge/g5.xlarge nvidia.com/gpu.memory=4090 "Rubin CPX" "Rubin Ultra" a100-v100 \
    "M4 Max" "Jetson Nano Super"; do
    expect_error 2 "is not an architecture or a GPU" "$name"
  done
}

test_name_does_not_consume_next_entry() {
  expect_stdout "75-real;80-real;86-real;87-real;88-real;89-real;90-real;100-real;103-real;110-real;120;121-real" "A100 all" --ptx none
  expect_stdout "80-real;86-real;89" "A6000 Ada A100"
  expect_stdout "80-real;90" "2x A100 8 x H100"
}

test_suggests_only_close_matches() {
  for request in none "8.6(8.0)" yes; do
    expect_error 2 "is not an architecture" "$request"
    expect_not_contains "Did you mean"
  done
  expect_error 2 "Did you mean 12.0?" 12
  expect_error 2 "Did you mean 9.0?" 9 --unsupported fit
}

test_accepts_compiler_flags_as_request() {
  expect_stdout "80-real;90" -gencode arch=compute_80,code=sm_80 "-gencode=arch=compute_90,code=[sm_90,compute_90]"
  expect_stdout "86;89" "-arch=sm_86 RTX 4090"
  GPUARCH_ARCHITECTURES="-gencode;arch=compute_75,code=sm_75" expect_stdout 75-real
  expect_error 2 '"-O3" is not' "-arch=sm_86 -O3"
}

test_identifies_blackwell_pci_ranges() {
  for pair in 2901=10.0 2941=10.0 3182=10.3 31c2=10.3 2b00=11.0 2b85=12.0 2bb5=12.0 2c02=12.0 2d04=12.0 \
    2d83=12.0 2f04=12.0 2e12=12.1; do
    mock_machine "${pair%=*} Unknown"
    expect_success gpuarch detect --probes kernel
    expect_contains "10de:${pair%=*} (${pair#*=})"
  done
  for unconfirmed in 2980 2e03 3000 3200; do
    mock_machine "$unconfirmed Unknown"
    expect_error 1 "No GPU" detect --probes kernel
  done
}

test_enforces_min_arch() {
  # With CUDA 12.4, only compute_90 PTX runs on 12.0, and --min-arch excludes it.
  expect_error 1 "needs CUDA 12.8 or newer" "RTX 5090" --cuda-version 12.4 --min-arch 100
  expect_error 1 "needs CUDA 11.8 or newer" L4 --cuda-version 11.7 --min-arch 89
}

test_warns_about_jetson_architecture_on_x86() {
  expect_stdout 72 72 --cuda-version 12.4 --target-cpu x86_64
  expect_contains "72 is for Jetson"
  expect_stdout 72 72 --cuda-version 12.4 --target-cpu aarch64
  expect_empty_stderr
}
