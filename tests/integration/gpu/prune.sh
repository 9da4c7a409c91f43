# Pruned programs and Python packages must produce the same output as the originals on a real GPU.
# shellcheck source=tests/support/binaries.sh
. "$SOURCE/tests/support/binaries.sh"

# Writes main.cu, which prints 0 if a kernel that calls the function in value.cu ran.
write_two_file_program() {
  echo '__device__ int get_value() { return 42; } __global__ void store(int *out) { *out = get_value(); }' >value.cu
  sed 's/\*out = 42/*out = get_value()/; s/^__global__/__device__ int get_value();\n&/' "$KERNEL_SOURCE" >main.cu
  echo '__global__ void clear(int *out) { *out = 0; }' >first.cu
}

expect_pruned_program_runs() {
  expect_success gpuarch prune program --gpus native --output pruned --json
  expect_contains '"removed_bytes"'
  assert_true "expected a smaller program" test "$(stat -c %s pruned)" -lt "$(stat -c %s program)"
  strip pruned -o stripped
  for loading in LAZY EAGER; do
    for program in pruned stripped; do
      expect_success env CUDA_MODULE_LOADING=$loading CUDA_CACHE_DISABLE=1 ./$program
      expect_last_stdout 0
    done
  done
}

PRUNED_LIST="75;80;86;89;90;100;120"

test_pruned_pie_and_non_pie_programs_run() { # needs: gpu cuda
  write_two_file_program
  compile_cuda first.o "$PRUNED_LIST" -c first.cu
  compile_cuda launch.o "$PRUNED_LIST" -c "$KERNEL_SOURCE"
  for flags in -pie -no-pie -Wl\\,-z\\,pack-relative-relocs; do
    compile_cuda program 75 first.o launch.o -Xcompiler "$flags"
    expect_pruned_program_runs
  done
}

test_pruned_ptx_only_program_runs() { # needs: gpu cuda
  write_two_file_program
  compile_cuda program "75;120-real;121-real" first.cu "$KERNEL_SOURCE" --no-compress
  expect_pruned_program_runs
}

test_pruned_rdc_programs_run() { # needs: gpu cuda
  write_two_file_program
  compile_cuda program "$PRUNED_LIST" -rdc=true first.cu main.cu value.cu
  expect_pruned_program_runs
  # The device link has no code for a GPU above 7.5, so the driver links the PTX.
  compile_cuda program "75;120-real;121-real" -rdc=true --no-compress first.cu main.cu value.cu
  expect_pruned_program_runs
}

test_pruned_lto_program_runs() { # needs: gpu cuda
  write_two_file_program
  local cc flags=()
  for cc in ${PRUNED_LIST//;/ }; do flags+=("-gencode=arch=compute_$cc,code=lto_$cc"); done
  run_checked "$NVCC" "${flags[@]}" -dc main.cu value.cu
  compile_cuda program "${PRUNED_LIST//;/-real;}-real" -dlto main.o value.o
  expect_pruned_program_runs
}

test_static_library_links_and_runs() { # needs: gpu cuda
  write_two_file_program
  compile_cuda kernels.a "$PRUNED_LIST" -rdc=true -lib first.cu value.cu main.cu
  expect_success gpuarch prune kernels.a --gpus native --in-place
  expect_contains Pruned
  run_checked "$NVCC" -arch=native kernels.a -o program
  expect_success ./program
  expect_last_stdout 0
}

test_pruned_python_packages_give_equal_results() { # needs: gpu
  local site library loading variant process_id process_ids=()
  site=$(python3 -c 'import cupy, jax, os, torch; print(os.path.dirname(torch.__path__[0]))' 2>/dev/null) ||
    skip_test "PyTorch, JAX and CuPy are not installed for this GPU"
  mkdir pruned
  for package in "$site"/{torch,nvidia,cupy,cupy_backends,jax_plugins,jax_cuda*_plugin}; do
    expect_success gpuarch prune "$package" --gpus native --include-nvidia-libraries --output "pruned/${package##*/}"
    echo "$STDOUT"
  done
  for library in torch jax cupy; do
    for variant in original.LAZY pruned.LAZY pruned.EAGER; do
      PYTHONPATH=$PWD/${variant%.*} CUDA_MODULE_LOADING=${variant#*.} CUDA_CACHE_DISABLE=1 \
        python3 "$SOURCE/tests/support/gpu_operations.py" $library >"$library.$variant" 2>"$library.$variant.log" &
      process_ids+=($!)
    done
  done
  for process_id in "${process_ids[@]}"; do wait "$process_id" || fail "an operation failed: $(tail -n 12 ./*.log)"; done
  for library in torch jax cupy; do
    for loading in LAZY EAGER; do
      expect_success diff $library.original.LAZY $library.pruned.$loading
      assert_true "expected pruned files to be loaded" grep -q "^loaded $PWD/pruned/.*$library" $library.pruned.$loading.log
    done
    expect_success sed -n "\|^loaded $site/nvidia/|p" $library.pruned.EAGER.log
    expect_last_stdout ""
  done
  wc -l ./*.original.LAZY
  assert_true "expected 50 operations" test "$(cat ./*.original.LAZY | wc -l)" -ge 50
}
