# Verdicts for packages: file ownership, optional code, library variants and hints.
# shellcheck source=tests/support/packages.sh
. "$SOURCE/tests/support/packages.sh"

MAIN_LIST="75-real;80-real;90-real"

# compile_template FILE LIST INSTANCE [OTHER SOURCE]
compile_template() {
  echo "namespace fast { template <int> __global__ void gemm() {} template __global__ void gemm<$3>(); } ${4:-}" >template.cu
  compile_cuda "$1" "$2" -fatbin template.cu
}

test_names_wheel_and_conda_owners() { # needs: cuda libarchive zip zstd python
  link_host_programs zip zstd
  compile_kernels old.fatbin 80-real
  compile_kernels new.fatbin 90-real
  local site=env/lib/python3.12/site-packages
  link_library $site/good/_C.so new.fatbin
  link_library $site/broken/_C.so old.fatbin
  link_library $site/broken/_D.so old.fatbin
  link_library env/lib/libsolver.so old.fatbin
  install_package $site good 1.0
  install_package $site broken 2.0+cu130
  link_library $site/broken/stray.so old.fatbin
  mkdir env/conda-meta
  echo '{"depends": [], "files": ["lib/libsolver.so"], "name": "libsolver", "version": "3.1"}' >env/conda-meta/libsolver-3.1-0.json
  tar czf env.tgz env
  for input in env env.tgz env/lib; do
    expect_error 1 "libsolver 3.1, broken 2.0+cu130 and 1 more" check $input --gpus H100
    expect_contains "Also _D.so." "Install a build that supports this GPU"
    expect_contains_once "Add 90-real" # The hint is printed only for the file that belongs to no package.
    run_command gpuarch check $input --gpus 80,90 --json
    expect_json '[(p["name"], p["version"], [g["verdict"] for g in p["gpus"]]) for p in j["packages"]] == [
      ("libsolver", "3.1", ["native", "fails"]), ("broken", "2.0+cu130", ["native", "fails"]), ("good", "1.0", ["fails", "native"])]'
    expect_json 'j["messages"] == ["GPU code will not run on 8.0, 9.0."] and len(j["packages"][1]["gpus"][1]["files"]) == 2'
  done
  expect_success gpuarch check $site/good/_C.so --gpus 90
  expect_contains "(good 1.0)"
  expect_error 1 "Install a build made with CUDA 12.9 or older." check $site/good --gpus V100
  expect_error 1 "or install a build made with CUDA 12.6 or older." check $site/good --gpus H100 --driver-cuda 12.6
  expect_error 1 '| 9.0 | fails | - | `broken 2.0+cu130`' check $site/broken --gpus 90 --markdown
  expect_contains $'Messages:\n\n    GPU code will not run'
  mkdir info
  echo '{"name": "libsolver", "version": "3.1"}' >info/index.json
  tar caf info-x.tar.zst info
  tar caf pkg-x.tar.zst -C env lib/libsolver.so
  zip -q0 x.conda info-x.tar.zst pkg-x.tar.zst
  expect_error 1 "libsolver 3.1" check x.conda --gpus 90
  expect_error 1 "libsolver 3.1" check - --gpus 90 <x.conda
}

test_classifies_optional_code_per_container() { # needs: cuda
  compile_kernels main.fatbin "$MAIN_LIST" common
  compile_kernels 90a.fatbin 90a-real hopper
  compile_kernels 100.fatbin 100-real blackwell
  compile_kernels stale.fatbin 75-real stale
  compile_template turing.fatbin 75-real 1
  compile_template ampere.fatbin 80-real 2
  compile_template mixed.fatbin 75-real 3 '__global__ void stale() {}'
  # expect_library_verdict VERDICT GPU FATBIN...
  expect_library_verdict() { link_library libk.so "${*:3}" && expect_verdict "$1" libk.so "$2"; }
  expect_library_verdict conditional 80 main.fatbin 90a.fatbin
  expect_contains '"kernels": ["hopper"]' "(90a)"
  expect_library_verdict conditional 90 main.fatbin 100.fatbin
  expect_library_verdict conditional 80 main.fatbin turing.fatbin ampere.fatbin
  expect_library_verdict partial 80 main.fatbin turing.fatbin              # No other template instance runs on sm_80.
  expect_library_verdict partial 80 main.fatbin mixed.fatbin ampere.fatbin # The kernel stale() has no instance for sm_80.
  expect_library_verdict partial 80 main.fatbin stale.fatbin 90a.fatbin    # Each container must qualify as optional; stale.fatbin does not.
  expect_contains '"kernels": ["stale"]'
  expect_library_verdict partial 100 main.fatbin 100.fatbin 90a.fatbin # main.fatbin has no code for sm_100.
  expect_library_verdict partial 80 ampere.fatbin 90a.fatbin           # Without main.fatbin, 90a.fatbin is not optional.
}

test_conditional_passes_unless_strict() { # needs: cuda
  compile_kernels main.fatbin "$MAIN_LIST" common
  compile_kernels 90a.fatbin 90a-real hopper
  link_library env/attention/_C.so main.fatbin
  link_library env/attention/_hopper.so 90a.fatbin
  install_package env attention 0.3
  expect_gpu_verdict conditional A100 env
  expect_contains "attention 0.3" "_hopper.so" "this module is for other GPUs (90a)"
  expect_not_contains "will not run" "80-real"
  expect_error 1 "--strict is not met" check env --gpus 80 --strict
  expect_not_contains "will not run"
  expect_error 1 "--require native is not met" check env --gpus 80 --require native
  expect_success gpuarch check env --gpus 80 --strict --allow-partial=hopper
  expect_success gpuarch check env --gpus 90 --strict
  link_library old/attention/_C.so main.fatbin
  expect_error 1 "worse than by the baseline: 7.5, 8.0" check env --baseline old
  # Compatible code in another package does not make the sm_90a code of env/broken optional.
  link_library env/broken/_C.so 90a.fatbin
  install_package env broken 1.0
  expect_gpu_verdict fails A100 env
  expect_contains "broken 1.0"
  expect_not_contains attention
}

test_images_that_the_program_chooses_are_optional() { # needs: cuda
  compile_kernels main.fatbin "$MAIN_LIST" common
  compile_kernels 75.cubin 75-real topk
  compile_kernels 80.cubin 80-real topk
  compile_kernels named.cubin 80-real attention_sm80
  for pair in "conditional=75.cubin 80.cubin" conditional=named.cubin partial=80.cubin; do
    # shellcheck disable=SC2086 # A list of files.
    assemble_data_object extra.o .rodata ${pair#*=}
    link_library libk.so main.fatbin extra.o
    expect_verdict "${pair%=*}" libk.so 90
  done
}

test_classifies_static_cublas_as_nvidia_library() { # needs: toolkits ld.lld
  link_host_programs ld.lld
  NVCC=$TOOLS/cuda-12.8/bin/nvcc
  local libraries=$TOOLS/cublas-static/targets/x86_64-linux/lib
  [ -d "$libraries" ] || skip_test "static cuBLAS is not installed"
  compile_cuda own.o 90-real -c -Xcompiler -fPIC "$KERNEL_SOURCE"
  run_checked cc -shared -fuse-ld=lld own.o -Wl,-u,cublasSgemm_v2 "$libraries"/libcublas{,Lt}_static.a -o program.so
  expect_verdict native program.so 90 --strict
  expect_verdict partial program.so 80 # The sm_80 code of cuBLAS does not make the kernel in own.o optional.
  expect_contains '"kernels": ["mark"]'
}

test_environment_selects_variant() { # needs: toolkits
  NVCC=$TOOLS/cuda-12.0/bin/nvcc compile_kernels 12.fatbin "70-real;80-real"
  NVCC=$TOOLS/cuda-13.0/bin/nvcc compile_kernels 13.fatbin 80-real
  link_library host/libcublas.so.13 13.fatbin -Wl,-soname,libcublas.so.13
  link_library env/bnb/libbnb_cuda120.so 12.fatbin
  link_library env/bnb/libbnb_cuda130.so 13.fatbin host/libcublas.so.13 "-Wl,-rpath,$PWD/host"
  install_package env bnb 0.5
  expect_gpu_verdict native 70 env
  expect_contains "the verdict is that of libbnb_cuda120.so"
  expect_gpu_verdict native 80 env --driver 570
  expect_gpu_verdict fails 90 env
  expect_gpu_verdict fails 70 env/bnb/libbnb_cuda1{2,3}0.so # Variants passed as arguments are evaluated separately.
  link_library env/nvidia/libcudart.so.13 "" -Wl,-soname,libcudart.so.13
  expect_gpu_verdict fails 70 env
  expect_contains libbnb_cuda130.so
  link_library env/torch/libtorch_cuda.so 12.fatbin
  expect_gpu_verdict native 70 env
}

test_requirements_supply_libraries_of_uninstalled_package() { # needs: cuda libarchive zip
  link_host_programs zip
  compile_kernels k.fatbin 90-real
  link_with_missing_dependency root/mlx/libmlx.so k.fatbin libcublasLt.so.7
  set_mock_gpus "9.0 H100"
  export FAKE_DRIVER_CUDA=19000
  for pair in 0=nvidia-cublas-cu12==12.9.* 0=torch 1=numpy '1=nvidia-cublas-cu12; extra == "cuda"'; do
    write_wheel_metadata root mlx 0.3 "${pair#*=}"
    (cd root && zip -qr ../mlx.whl .)
    for input in mlx.whl root; do
      run_command gpuarch check $input
      expect_exit_status "${pair%%=*}"
      expect_contains libcublasLt.so.7
    done
  done
  install_package root mlx 0.3 nvidia-cublas-cu12
  expect_error 1 "it needs libcublasLt.so.7, which was not found" check root
}

test_ignores_ptx_in_optional_library() { # needs: cuda
  compile_kernels 75.fatbin 75-real
  compile_kernels ptx.fatbin 75-virtual
  compile_kernels 90.fatbin 90-real
  link_library env/libcusparseLt.so.0 "ptx.fatbin 90.fatbin"
  expect_gpu_verdict fails T4 env
  link_library env/libtorch.so 75.fatbin
  expect_gpu_verdict native T4 env
}

test_reports_kernels_that_device_link_omitted() { # needs: cuda
  build_program_with_incomplete_link 89-real 80-real
  expect_verdict partial program 89
  expect_contains "device-linked image for 80 lacks" '"kernels": ["mark"]'
  compile_cuda complete 80-real linked.o "$KERNEL_SOURCE" -rdc=true
  expect_verdict native complete 89
}

test_uses_linked_image_if_inputs_were_pruned() { # needs: cuda
  compile_cuda k.o "80-real;90-virtual" -dc -Xcompiler -fPIC "$KERNEL_SOURCE"
  compile_cuda link.o 80-real -dlink --cudadevrt none -Xcompiler -fPIC k.o
  compile_cuda k.o 90-virtual -dc -Xcompiler -fPIC "$KERNEL_SOURCE"
  run_checked c++ -shared k.o link.o -o libk.so
  expect_verdict native libk.so 80
  expect_verdict fails libk.so 75
}

test_link_step_without_entries_is_not_code() { # needs: cuda
  compile_cuda program 80-virtual "$KERNEL_SOURCE"
  expect_verdict jit program 90
}

test_magic_number_constant_is_not_code() {
  link_c_library libtool.so 'const char magic[32] = "\x50\xed\x55\xba\x01\x00\x10";'
  expect_error 1 "contains no GPU code" check libtool.so --gpus 90
}

test_gpuarch_check_is_strict() { # needs: cuda
  compile_kernels main.fatbin "$MAIN_LIST" common
  compile_kernels 90a.fatbin 90a-real hopper
  mkdir project
  assemble_data_object project/code.o .nv_fatbin main.fatbin 90a.fatbin
  touch project/host.c
  # shellcheck disable=SC2016 # CMake expands OPTION.
  printf '%s\n' 'cmake_minimum_required(VERSION 3.18)' 'project(p C)' 'find_package(GPUArch)' \
    'add_library(k SHARED host.c code.o)' 'gpuarch_check(k GPUS 80 ${OPTION})' >project/CMakeLists.txt
  run_checked "$CMAKE" --install "$BUILD" --prefix prefix
  run_checked "$CMAKE" -S project -B tree "-DCMAKE_PREFIX_PATH=$PWD/prefix" "-DGPUARCH_CUDA_COMPILER=$NVCC"
  run_command "$CMAKE" --build tree
  expect_contains "--strict is not met"
  assert_true "expected the build to fail" test "$STATUS" != 0
  run_checked "$CMAKE" -B tree -S project -DOPTION=ALLOW_PARTIAL
  expect_success "$CMAKE" --build tree
}
