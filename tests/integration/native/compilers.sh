# Verdicts for packages that compile GPU code at run time.
# shellcheck source=tests/support/packages.sh
. "$SOURCE/tests/support/packages.sh"

find_compiler_library() {
  LIBRARY=$(find "$TOOLS/runtime-compilers-$1" -name "lib$2.so.1?" 2>/dev/null) || skip_test "NVRTC $1 is not installed"
}

# link_compiler_user FILE FUNCTION...: FILE imports each FUNCTION from $LIBRARY.
link_compiler_user() {
  link_c_library "$1" "$(printf 'void %s(void);' "${@:2}") void f(void) { $(printf '%s();' "${@:2}") }" \
    "$LIBRARY" "-Wl,-rpath,${LIBRARY%/*}"
}

# expect_limits_match INPUT COMPILER: compares the verdicts with the targets that COMPILER accepts.
expect_limits_match() {
  local accepted
  run_checked "$PYTHON" "$SOURCE/tests/support/list_accepted_gpus.py" "$2" "${ALL_GPUS[@]}"
  accepted=$STDOUT
  assert_true "expected some accepted targets" test -n "$accepted"
  run_command gpuarch check "$1" --gpus "${ALL_GPUS[*]}" --json
  expect_json "' '.join(g['gpu'] for g in j['summary']['gpus'] if g['verdict'] == 'jit') == '$accepted'"
  expect_json "all(g['verdict'] in ('jit', 'fails') for g in j['summary']['gpus'])"
}
ALL_GPUS=(3.5 3.7 5.0 5.2 5.3 6.0 6.1 6.2 7.0 7.2 7.5 8.0 8.6 8.7 8.8 8.9 9.0 10.0 10.3 10.7 11.0 12.0 12.1)

test_library_limits_match_real_compilers() { # needs: python
  for version in 12.1 12.8 13.0; do
    for pair in nvrtc=nvrtcGetCUBIN nvJitLink=__nvJitLinkComplete_${version/./_}; do
      find_compiler_library $version "${pair%=*}"
      link_compiler_user user.so "${pair#*=}"
      expect_limits_match user.so "$LIBRARY"
    done
  done
}

test_ptxas_limits_match_real_compilers() { # needs: toolkits python
  mkdir -p env/triton/bin
  for ptxas in "$TOOLS"/cuda-{12.0,12.8,12.9,13.0,newest/nvidia/cu13}/bin/ptxas; do
    ln -sf "$ptxas" env/triton/bin/ptxas
    expect_limits_match env "$ptxas"
  done
}

test_old_compilers_make_pytorch_conditional() { # needs: toolkits libarchive
  NVCC=$TOOLS/cuda-12.8/bin/nvcc
  find_compiler_library 12.8 nvrtc
  compile_kernels main.fatbin "80-real;90-real;120-real"
  link_library env/torch/libtorch_cuda.so main.fatbin
  link_compiler_user env/torch/libcaffe2_nvrtc.so nvrtcGetPTX nvrtcGetCUBIN
  mkdir -p env/triton/bin
  ln -s "$TOOLS/cuda-12.8/bin/ptxas" env/triton/bin
  install_package env torch 2.9.1 triton==3.5.1
  install_package env triton 3.5.1
  expect_gpu_verdict native H100 env --require native --driver 550
  expect_gpu_verdict conditional GB10 env
  expect_contains "torch 2.9.1" "NVRTC 12.8 cannot compile" "pip install 'nvidia-cuda-nvrtc-cu12>=12.9'" \
    "triton 3.5.1" "ptxas 12.8 cannot compile" "Set TRITON_PTXAS_PATH"
  expect_not_contains "will not run"
  TRITON_PTXAS_PATH=$TOOLS/cuda-12.9/bin/ptxas expect_gpu_verdict jit GB10 env/triton
  expect_contains "compiles its GPU code at run time"
  expect_gpu_verdict fails GB10 env/triton
  ln -s "$TOOLS/cuda-13.0/bin/ptxas" env/triton/bin/ptxas-blackwell
  install_package env triton 3.5.1
  expect_success gpuarch check env/triton --gpus V100,GB10
  expect_success gpuarch inspect env/triton
  expect_contains "compiles its GPU code at run time"
  # For an uninstalled wheel, the NVRTC version is read from the requirements in its metadata.
  mkdir wheel
  mv env/torch wheel
  write_wheel_metadata wheel torch 2.9.1 'nvidia-cuda-nvrtc-cu12==12.8.93; platform_system == "Linux"'
  tar czf torch.tgz -C wheel .
  expect_gpu_verdict conditional GB10 torch.tgz
}

test_ptx_from_nvrtc_needs_matching_driver() {
  find_compiler_library 12.8 nvrtc
  link_compiler_user ptx.so nvrtcGetPTX
  expect_gpu_verdict fails A100 ptx.so --driver 535
  expect_contains "needs driver 570" "error 222" "Install NVRTC 12.2 or older"
  expect_gpu_verdict jit A100 ptx.so --driver 570
  link_compiler_user cubin.so nvrtcGetPTX nvrtcGetCUBIN
  expect_gpu_verdict jit A100 cubin.so --driver 535
  expect_gpu_verdict fails GB10 ptx.so
  link_compiler_user adaptive.so nvrtcGetPTX nvrtcGetSupportedArchs
  expect_gpu_verdict jit GB10 adaptive.so
  link_c_library opener.so 'const char *names[] = {"libnvrtc.so.12", "nvrtcGetPTX"};' "-Wl,-rpath,${LIBRARY%/*}"
  expect_gpu_verdict fails A100 opener.so --driver 535
}

test_built_in_ptx_generator_is_conditional() {
  link_c_library taichi/core.so 'const char *names[] = {"nvptx64-nvidia-cuda", "libcuda.so"};'
  expect_gpu_verdict conditional H100 taichi
  expect_contains "compiles its GPU code at run time"
  link_c_library llvm/core.so 'const char *name = "nvptx64-nvidia-cuda";'
  expect_error 1 "contains no GPU code" check llvm --gpus H100
}
