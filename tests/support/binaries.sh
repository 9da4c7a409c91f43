# Compilation with a real nvcc, and assertions on check verdicts.

KERNEL_SOURCE=$SOURCE/tests/support/launch.cu

# compile_cuda OUTPUT LIST [NVCC OPTION...]: converts the architecture list LIST to -gencode flags
# independently of GPUArch, and runs nvcc. Tests with equal arguments and input files share the output.
compile_cuda() {
  local entry flags=()
  for entry in ${2//;/ }; do
    [[ $entry == *-virtual ]] || flags+=("-gencode=arch=compute_${entry%-*},code=sm_${entry%-*}")
    [[ $entry == *-real ]] || flags+=("-gencode=arch=compute_${entry%-*},code=compute_${entry%-*}")
  done
  local cached
  cached=$FIXTURE_CACHE/$(hash_compilation "$@")
  if [ -e "$cached" ]; then
    rm -f "$1" && cp "$cached" "$1"
  else
    run_checked "$NVCC" -Wno-deprecated-gpu-targets "${flags[@]}" "${@:3}" -o "$1"
    mkdir -p "$FIXTURE_CACHE"
    cp "$1" "$cached.$$" && mv "$cached.$$" "$cached"
  fi
}

# hash_compilation OUTPUT ARGUMENT...
hash_compilation() {
  local argument
  {
    printf '%s\n' "$NVCC" "$(stat -Lc %Y "$NVCC")" "${OLDER_GCC:-}" "$@"
    for argument in "${@:2}"; do [ ! -f "$argument" ] || cat -- "$argument"; done
  } | "$(find_host_program sha256sum)" | cut -d' ' -f1
}

# expect_verdict VERDICT FILE GPU [OPTION...]
expect_verdict() {
  run_command gpuarch check "$2" --gpus "$3" --json "${@:4}"
  expect_contains_once '"path"'
  expect_contains "\"verdict\": \"$1\", \"reason\""
  if [[ $1 == native || $1 == jit || $1 == conditional ]]; then expect_exit_status 0; else expect_exit_status 1; fi
}

# expect_verdict_for_launch_error FILE ERROR [OPTION...]: asserts that the verdict for a GPU of
# compute capability 9.0 predicts the CUDA error code ERROR.
expect_verdict_for_launch_error() {
  run_command gpuarch check "$1" --gpus 90 "${@:3}"
  expect_exit_status $(($2 != 0))
  [[ $2 != 209 && $2 != 222 ]] || expect_contains "error $2"
}
