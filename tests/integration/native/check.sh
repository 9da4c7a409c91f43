# Verdict rules of check and inspect for third-party binaries.
# shellcheck source=tests/support/packages.sh
. "$SOURCE/tests/support/packages.sh"

use_newest_nvcc() { NVCC=$TOOLS/cuda-newest/nvidia/cu13/bin/nvcc; }

test_incompatible_dependency_fails_program() { # needs: cuda python
  build_program_with_library 80-real
  expect_verdict_for_launch_error program 209
  expect_contains "9.0  fails" "libkernels.so (needed by program)" "Add 90-real"
  run_command gpuarch check program --gpus 90 --json
  expect_json 'j["summary"]["gpus"][0]["files_at_fault"][0].endswith("/libkernels.so") and not j["summary"]["passed"]'
  expect_json '[(r["verdict"], r["needed_by"]) for r in j["results"]] == [("native", None), ("fails", "program")]'
  expect_success gpuarch check program --gpus 90 --exclude 'libkernels*'
  rm libkernels.so
  expect_success gpuarch check program --gpus 90
  expect_contains "not checked: libkernels.so"
  set_mock_gpus "9.0 H100"
  FAKE_DRIVER_CUDA=19000 expect_error 1 "it needs libkernels.so, which was not found" check program
}

test_lto_data_is_not_missing_kernel() { # needs: cuda
  build_program_with_lto_data
  expect_verdict native program 90
  expect_success gpuarch inspect program --json
  expect_contains '"lto": ["75"]'
  expect_error 1 "contains no GPU code" check blob.o --gpus 90
  expect_verdict jit blob.fatbin 90
}

test_concat_requires_newer_driver() { # needs: toolkits
  use_newest_nvcc
  build_program_with_concat "80-real;90-real"
  expect_verdict_for_launch_error program 209 --driver-cuda 13.0
  expect_contains "--concat" "CUDA 13.4"
  expect_verdict native program 90 --driver-cuda 13.4
  expect_gpu_code program "sass=[80,90] ptx=[]"
  compile_cuda both.fatbin "80-real;90-real" --concat -fatbin "$KERNEL_SOURCE"
  compile_kernels plain.fatbin 75-real
  link_library mixed.so "both.fatbin plain.fatbin"
  expect_verdict partial mixed.so T4
  expect_contains '"kernels": ["mark"]'
}

test_tile_ir_requires_newer_driver() { # needs: toolkits
  use_newest_nvcc
  build_program_with_tile_kernel
  expect_verdict_for_launch_error program 209 --driver-cuda 13.0
  expect_contains "Tile IR for 80"
  expect_verdict jit program 90
  expect_verdict fails program 75
  expect_success gpuarch inspect program --json
  expect_contains '"tile": ["80"]'
}

test_library_search_matches_dynamic_loader() { # needs: cuda
  compile_kernels good.fatbin 90-real
  compile_kernels bad.fatbin 80-real
  link_library good/libk.so good.fatbin -Wl,-soname,libk.so
  link_library bad/libk.so bad.fatbin -Wl,-soname,libk.so
  link_library runpath.so "" good/libk.so "-Wl,--enable-new-dtags,-rpath,$ORIGIN/good"
  link_library rpath.so "" good/libk.so "-Wl,--disable-new-dtags,-rpath,$ORIGIN/good"
  expect_verdict native runpath.so 90
  LD_LIBRARY_PATH=$TEST_DIR/bad expect_verdict fails runpath.so 90
  LD_LIBRARY_PATH=$TEST_DIR/bad expect_verdict native rpath.so 90
  # RPATH applies to transitive dependencies; RUNPATH does not.
  link_library bad/libmiddle.so "" bad/libk.so -Wl,-soname,libmiddle.so
  link_library deep.so good.fatbin bad/libmiddle.so "-Wl,--disable-new-dtags,-rpath,$ORIGIN/bad"
  expect_error 1 "libk.so (needed by libmiddle.so)" check deep.so --gpus 90
  link_library deep.so good.fatbin bad/libmiddle.so "-Wl,--enable-new-dtags,-rpath,$ORIGIN/bad"
  expect_success gpuarch check deep.so --gpus 90
  expect_contains "not checked: libk.so"
  # The search skips a library with a different e_machine.
  printf '\267' | dd of=bad/libk.so bs=1 seek=18 conv=notrunc status=none
  LD_LIBRARY_PATH=$TEST_DIR/bad expect_verdict native runpath.so 90
  truncate -s 500 good/libk.so
  expect_error 2 "A needed library cannot be read" check runpath.so --gpus 90
}

test_dependency_cycle_terminates() { # needs: cuda
  compile_kernels k.fatbin 80-real
  link_with_missing_dependency lib0.so k.fatbin lib40.so "-Wl,-soname,lib0.so,-rpath,$ORIGIN"
  for i in $(seq 40); do link_library "lib$i.so" "" "lib$((i - 1)).so" "-Wl,-soname,lib$i.so,-rpath,$ORIGIN"; done
  expect_verdict native lib20.so 80
  expect_verdict fails lib20.so 90
}

test_allows_host_only_files_among_gpu_files() { # needs: cuda
  compile_kernels k.fatbin 90-real
  link_library libk.so k.fatbin
  link_library host.so ""
  ar rc host.a data.o
  expect_success gpuarch check host.so host.a libk.so --gpus 90
  expect_empty_stderr
  expect_error 1 "host.so contains no GPU code" check host.so host.a --gpus 90
  mkdir dir
  cp host.so dir
  expect_error 1 "dir contains no GPU code" check dir libk.so --gpus 90
  _GPUARCH_PYTHON_PATHS=$'dir\nlibk.so' expect_success gpuarch check --gpus 90
  _GPUARCH_PYTHON_PATHS=dir expect_error 1 "This Python environment contains no GPU code" check --gpus 90
}

test_missing_cuda_library_fails_only_local_check() { # needs: cuda libarchive
  compile_kernels k.fatbin 90-real
  link_with_missing_dependency pkg/k.so k.fatbin libcusparse.so.7
  link_with_missing_dependency pkg/wrapper.so "" libcutensor.so.7
  tar czf pkg.tgz pkg
  set_mock_gpus "9.0 H100"
  export FAKE_DRIVER_CUDA=19000
  for input in pkg pkg.tgz; do
    expect_error 1 "it needs libcusparse.so.7, which was not found" check $input
    expect_not_contains "wrapper.so"
    expect_success gpuarch check $input --gpus H100
    expect_contains "not checked: libcusparse.so.7, libcutensor.so.7"
  done
  link_library elsewhere/libcusparse.so.7.1 k.fatbin -Wl,-soname,libcusparse.so.7
  expect_success gpuarch check pkg.tgz elsewhere
  mv elsewhere pkg
  expect_success gpuarch check pkg --exclude 'libcusparse*'
  expect_error 1 "it needs libcutensor.so.7" check pkg/wrapper.so k.fatbin
}

test_cudart_dependency_sets_minimum_driver() { # needs: toolkits libarchive x86_64-w64-mingw32-gcc
  NVCC=$TOOLS/cuda-12.0/bin/nvcc
  mkdir pkg
  compile_kernels pkg/k.fatbin 90-real
  # The padding puts the string table 6 MiB before the dynamic section, which a stream cannot seek
  # back to.
  head -c 6M /dev/zero >padding
  assemble_data_object padding.o .rodata padding
  link_with_missing_dependency pkg/host.so "" libcudart-0123abcd.so.13 padding.o
  tar czf pkg.tgz pkg
  for input in pkg pkg.tgz; do
    expect_error 1 "it needs libcudart-0123abcd.so.13, which does not start" check $input --gpus 90 --driver-cuda 12.4
    expect_success gpuarch check $input --gpus 90
    expect_contains "580 (CUDA 13.0)"
  done
  rm pkg/host.so
  printf '%s\n' 'LIBRARY cudart64_13.dll' 'EXPORTS' cudaFree >cudart.def
  echo 'int cudaFree(void *); int f(void) { return cudaFree(0); }' >host.c
  PATH=$HOST_PATH expect_success x86_64-w64-mingw32-dlltool -d cudart.def -l cudart.a
  PATH=$HOST_PATH expect_success x86_64-w64-mingw32-gcc -shared host.c cudart.a -o pkg/host.pyd
  tar czf pkg.tgz pkg
  for input in pkg pkg.tgz; do expect_error 1 "it needs cudart64_13.dll" check $input --gpus 90 --driver 550.54.14; done
}

test_nvidia_libraries_need_only_one_compatible_container() { # needs: cuda
  compile_kernels 80.fatbin 80-real
  compile_kernels 90.fatbin 90-real
  for name in libcublas.so.13 libcudnn_ops-0123abcd.so.9 libnvjpeg.0123abcd.so.13 libcusparse_static.a; do
    link_library file.so "80.fatbin 90.fatbin" "-Wl,-soname,$name"
    expect_verdict native file.so 90
    expect_verdict fails file.so 75
    expect_contains '"add": null' "Install a release"
  done
  for name in libcublas_wrapper.so cublas.cpython-312.so libmycudnn.so; do
    link_library file.so "80.fatbin 90.fatbin" "-Wl,-soname,$name"
    expect_verdict partial file.so 90
  done
  link_library pkg/libcusparseLt.so.0 90.fatbin
  link_library pkg/libcupti.so.13 90.fatbin
  expect_verdict fails pkg 80
  link_library pkg/libtorch.so 80.fatbin
  expect_verdict native pkg 80
  expect_contains "no code for 8.0 in libcusparseLt.so.0"
}

test_partial_verdict_lists_kernels() { # needs: cuda
  compile_kernels all.fatbin "80-real;90-real" common
  echo 'namespace fast { template <int> __global__ void gemm() {} template __global__ void gemm<1>(); }' >gemm.cu
  compile_cuda gemm.fatbin 90a-real -fatbin gemm.cu -Xfatbin -compress-all
  compile_kernels many.fatbin 90-virtual hopper_1 hopper_2 hopper_3 hopper_4 stray
  link_library pkg/one.so "all.fatbin gemm.fatbin"
  expect_error 1 '"fast::gemm"' check pkg --gpus 80
  expect_not_contains common "80-real"
  expect_success gpuarch check pkg --gpus 80 --allow-partial='fast::*'
  expect_contains "allowed: pkg/one.so"
  link_library pkg/two.so "all.fatbin many.fatbin"
  expect_error 1 "pkg/two.so" check pkg --gpus 80 --allow-partial=one.so
  expect_not_contains "pkg/one.so"
  expect_error 1 "pkg/two.so" check pkg --gpus 80 --allow-partial=one.so --allow-partial='hopper_*'
  expect_contains 'such as "stray"'
  expect_not_contains hopper_1
  expect_success gpuarch check pkg --gpus 80 --allow-partial=one.so --allow-partial='hopper_*' --allow-partial=stray
  expect_success gpuarch check pkg --gpus 80 --allow-partial
  cp gemm.fatbin unread.fatbin
  printf '\100' | dd of=unread.fatbin bs=1 seek=16 conv=notrunc status=none
  link_library three.so "all.fatbin gemm.fatbin unread.fatbin"
  expect_error 1 "some names could not be read" check three.so --gpus 80 --allow-partial='fast::*'
}

test_treats_unknown_entry_as_gpu_code() { # needs: cuda
  compile_kernels known.fatbin 90-real
  cp known.fatbin new.fatbin
  printf '\100' | dd of=new.fatbin bs=1 seek=16 conv=notrunc status=none
  link_library k.so "known.fatbin new.fatbin"
  expect_verdict partial k.so 90
  expect_contains "does not know"
  expect_verdict fails new.fatbin 90
  expect_not_contains "contains no GPU code"
}

check_cubin_metadata() {
  NVCC=$TOOLS/cuda-$1/bin/nvcc
  compile_kernels k.cubin "$2-real"
  expect_gpu_code k.cubin "sass=[$2] ptx=[]"
  expect_contains "\"cuda\": \"$1\""
}
test_reads_cubin_architecture_and_toolkit() { # needs: toolkits
  check_cubin_metadata 12.0 90
  check_cubin_metadata 12.0 90a
  check_cubin_metadata 12.8 100a
  check_cubin_metadata 12.9 100f
  check_cubin_metadata 13.0 80
  check_cubin_metadata 13.0 100a
  expect_verdict native k.cubin 100
  expect_verdict fails k.cubin 103
  truncate -s -100 k.cubin
  expect_error 2 "truncated" check k.cubin --gpus 100
}

test_standalone_images_of_one_kernel_are_alternatives() { # needs: cuda libarchive
  mkdir -p pkg/a pkg/b
  compile_kernels pkg/a/attention.cubin 80-real attention_sm80
  compile_kernels pkg/b/attention.cubin 90a-real attention_sm90a
  compile_kernels copy.ptx 80-virtual copy
  compile_kernels hopper.ptx 90a-virtual hopper
  tar czf pkg.tgz pkg
  for input in pkg pkg.tgz; do
    expect_verdict native $input 80
    expect_verdict native $input 90
    expect_verdict fails $input 100
  done
  expect_verdict jit copy.ptx 90
  expect_verdict fails copy.ptx 90 --driver-cuda 12.0
  # PTX strings are concatenated without a separator, as in Rust binaries.
  cat copy.ptx hopper.ptx >texts
  assemble_data_object data.o .rodata pkg/?/attention.cubin texts
  expect_success cc -shared -nostdlib data.o -o embedded.so
  tar czf embedded.tgz embedded.so
  for input in embedded.so embedded.tgz; do
    expect_gpu_code $input "sass=[80,90a] ptx=[80,90a]"
    expect_verdict jit $input 90
    expect_verdict partial $input 80
    expect_contains '"kernels": ["hopper"]'
  done
  { printf '// A licence.\n%.0s' $(seq 100) && cat hopper.ptx; } >pkg/hopper.ptx
  expect_error 1 "pkg (3 cubin and PTX files)" check pkg --gpus 80
  expect_contains '"hopper.ptx"'
  expect_success gpuarch check pkg --gpus 80 --allow-partial='*.ptx'
  # If no registered kernel runs, embedded standalone images do not raise the verdict to partial.
  compile_kernels own.fatbin 100-real
  assemble_data_object own.o .nv_fatbin own.fatbin
  expect_success cc -shared -nostdlib data.o own.o -o both.so
  expect_verdict fails both.so 90
}

test_containers_in_data_sections_are_alternatives() { # needs: cuda libarchive
  compile_kernels own.fatbin "80-real;90-real;100-real" own
  compile_kernels 90.fatbin 90a-real topk
  compile_kernels 100.fatbin 100f-real topk
  assemble_data_object choices.o .rodata 90.fatbin 100.fatbin
  link_library libtorch.so own.fatbin choices.o
  tar czf torch.tgz libtorch.so
  for input in libtorch.so torch.tgz; do
    expect_verdict native $input 90
    expect_verdict native $input 100
    expect_verdict conditional $input 80
    expect_contains '"kernels": ["topk"]'
  done
  compile_kernels narrow.fatbin "80-real;90-real" own
  link_library libnarrow.so narrow.fatbin choices.o
  expect_verdict partial libnarrow.so 80
  expect_contains "loads such kernels by itself"
  # A registered kernel is bound to one container, so these are not alternatives.
  link_library registered.so "own.fatbin 90.fatbin 100.fatbin"
  expect_verdict conditional registered.so 90
  expect_contains "1 of 3 containers are for other GPUs (100f)"
}

test_sorts_files_by_severity_then_vendor() { # needs: cuda
  compile_kernels 80.fatbin 80-real
  compile_kernels 90.fatbin 90-real
  compile_kernels 100.fatbin 100f-real
  link_library env/a/libpart.so "80.fatbin 90.fatbin"
  link_library env/nvidia/libcublas.so.13 80.fatbin
  link_library env/z/libext.so 100.fatbin
  expect_error 1 "libext.so, libcublas.so.13 and 1 more" check env --gpus 90
  assert_true "expected files sorted by severity, then by vendor" test "$(grep ^env <<<"$STDOUT" | xargs)" = "env/z/libext.so env/nvidia/libcublas.so.13 env/a/libpart.so"
  expect_contains_once "skip it with --exclude"
  expect_error 1 "For 7.0: It needs a build with CUDA 12.9" check env/z --gpus 70,90
}

test_orin_shares_sass_from_cuda_13_2() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  compile_kernels old.fatbin 80-real
  expect_verdict fails old.fatbin 87
  use_newest_nvcc
  compile_kernels new.fatbin 80-real
  expect_verdict native new.fatbin 87
  expect_contains '"driver_cuda": "13.2"'
  expect_verdict fails new.fatbin 87 --driver-cuda 13.0
  expect_verdict fails new.fatbin 88
}

test_portable_uses_toolkit_and_cpu_of_file() { # needs: toolkits
  NVCC=$TOOLS/cuda-12.0/bin/nvcc
  compile_kernels k.fatbin "75-real;80-real;90-real"
  link_library k.so k.fatbin
  export CUDACXX=$TOOLS/cuda-13.0/bin/nvcc
  expect_error 1 "will not run on 5.0, 5.2, 6.0, 6.1, 7.0." check k.so --gpus portable
  expect_success gpuarch check k.so --gpus portable --min-arch 75
  expect_error 1 "will not run on 10.0." check k.so --gpus portable,B200 --min-arch 75
  printf '\267' | dd of=k.so bs=1 seek=18 conv=notrunc status=none # Sets e_machine to AArch64.
  expect_error 1 "will not run on 8.7." check k.so --gpus portable --min-arch 75
  mock_machine "2330 H100"
  FAKE_DRIVER_CUDA=13000 expect_success gpuarch check k.so --cuda-version 12.2
  expect_contains "for another CPU or system" "--cuda-version counts only with --gpus portable"
  expect_error 2 "Separate GPUs with commas" check k.so --gpus A100 H100
}

test_hint_respects_toolkit_support() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  compile_kernels new.fatbin 80-real
  expect_verdict fails new.fatbin V100
  expect_contains '"add": null' "a build with CUDA 12.9 or older"
  NVCC=$TOOLS/cuda-12.0/bin/nvcc
  compile_kernels old.fatbin 80-real
  expect_verdict fails old.fatbin 120
  expect_contains '"add": null' "a build with CUDA 12.8 or newer"
  expect_verdict fails old.fatbin 70
  expect_contains '"add": "70-real"'
}

test_accepts_each_driver_option() { # needs: toolkits
  NVCC=$TOOLS/cuda-12.8/bin/nvcc
  compile_kernels k.fatbin 80-virtual
  expect_verdict fails k.fatbin 90 --driver 535.104.05
  expect_verdict jit k.fatbin 90 --driver 570.26
  expect_error 2 "use --driver-cuda" check k.fatbin --gpus 90 --driver 12.4
  expect_error 2 "not both" check k.fatbin --gpus 90 --driver 570 --driver-cuda 12.8
  printf '%s\n' "name, compute_cap, driver_version" "NVIDIA A100, 8.0, 570.26" "NVIDIA H100, 9.0, 535.104.05" >saved.csv
  expect_error 1 "will not run on 9.0." check k.fatbin --gpus @saved.csv
  expect_success gpuarch check k.fatbin --gpus @saved.csv --driver-cuda 12.8
  expect_error 2 "not both" check - --gpus @- </dev/null
  FAKE_DRIVER_CUDA=12020 expect_error 1 "error 222" check k.fatbin --gpus 90 --driver-cuda here
}

test_misplaced_gpu_name_is_usage_error() {
  touch k.so
  for subcommand in check inspect; do
    expect_error 2 "gpuarch $subcommand PATH --gpus" $subcommand k.so --gpu A100
    expect_error 2 "does not use them" $subcommand k.so --gpus H100 --gpu 80
    expect_error 2 'add --gpus: --gpus "H100"' $subcommand k.so H100
    expect_error 2 'contains spaces: --gpus "A100,RTX 4090"' $subcommand k.so --gpus A100,RTX 4090
  done
  expect_error 1 "Name the GPUs: --gpus A100,H100" prune k.so --gpus native --dry-run
  expect_error 2 "gpuarch run H100 -- ..." run --gpus H100 -- make
  expect_error 2 "gpuarch run 'RTX 4090' -- ..." run --gpus "RTX 4090" -- make
}

test_require_native_rejects_jit() { # needs: cuda
  compile_kernels k.fatbin 80
  expect_success gpuarch check k.fatbin --gpus 80,86 --require native
  expect_error 1 "machine code is missing for 9.0." check k.fatbin --gpus 80,90 --require native
  expect_contains "Add 90-real"
  expect_error 2 "only value is native" check k.fatbin --gpus 80 --require jit
}

test_baseline_reports_regressions() { # needs: toolkits python
  NVCC=$TOOLS/cuda-12.0/bin/nvcc
  compile_kernels old.fatbin "70-real;80-real;90"
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  compile_kernels new.fatbin "75-real;80"
  expect_error 1 "worse than by the baseline: 7.0, 9.0." check new.fatbin --baseline old.fatbin
  expect_contains "It now needs driver 580 (CUDA 13.0), where the baseline needed driver 525"
  expect_not_contains "5.0 "
  expect_error 1 "7.0" check new.fatbin --baseline old.fatbin --gpus portable
  expect_success gpuarch check new.fatbin --baseline old.fatbin --gpus 80 --json
  expect_json 'j["summary"]["gpus"][0]["baseline"] == {"verdict": "native", "driver_cuda": "12.0", "worse": False}'
  expect_success gpuarch check old.fatbin --baseline old.fatbin
  expect_error 1 "will not run on 6.0" check old.fatbin --baseline old.fatbin --gpus 60
  expect_error 2 "missing.whl" check new.fatbin --baseline missing.whl --gpus 80
  expect_not_contains native
  expect_error 2 "missing.whl" check missing.whl --baseline old.fatbin
  expect_not_contains worse
  # A partial verdict with much lower coverage than the baseline is a regression.
  compile_kernels 90.fatbin 90-real
  link_library before.so "new.fatbin new.fatbin new.fatbin 90.fatbin"
  link_library after.so "new.fatbin 90.fatbin 90.fatbin 90.fatbin"
  expect_error 1 "7.5   partial (worse)" check after.so --baseline before.so
}

test_summary_is_first_and_truncated() { # needs: cuda python
  compile_kernels k.fatbin "80-real;90-real"
  mkdir env
  for i in $(seq 30); do cp k.fatbin "env/$i.fatbin"; done
  expect_success gpuarch check env --gpus H100
  assert_true "expected two lines" test "$(wc -l <<<"$STDOUT")" = 2
  expect_contains "machine code in all 30 files"
  expect_success gpuarch check env --gpus H100 --verbose
  expect_contains env/30.fatbin
  expect_error 1 "and 10 more" check env --gpus T4
  expect_success gpuarch inspect env
  expect_contains "Summary: 30 files" "Ampere 8.0, 8.6" "Hopper 9.0"
  expect_success gpuarch inspect env --json
  expect_json 'j["summary"]["bytes"]["sass"]["90"] == 30 * j["files"][0]["bytes"]["sass"]["90"]'
  expect_json '[g["gpu"] for g in j["summary"]["gpus"] if g["verdict"] == "native"] == ["8.0", "8.6", "8.9", "9.0"]'
}

# shellcheck disable=SC2016 # The backticks are literal test data.
test_escapes_names_in_markdown() { # needs: cuda
  mkdir pkg
  compile_kernels pkg/k.fatbin 80-real
  mv pkg/k.fatbin $'pkg/a|b`<img src=x>\n# [c](d)'
  expect_error 1 "the check failed" check pkg --gpus 90 --markdown
  expect_contains '| 9.0 | fails | - | `` pkg/a\|b`<img src=x>\x0a# [c](d) `` |' $'\n    pkg/a|b`<img'
  expect_error 2 "not both" check pkg --gpus 90 --markdown --json
}
