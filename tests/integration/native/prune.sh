# Tests of the fatbin entries that gpuarch prune retains, for each input type.
# shellcheck source=tests/support/prune.sh
. "$SOURCE/tests/support/prune.sh"

run_property_test() {
  link_host_programs llvm-strip ld.gold "$1" "${1%gcc}strip" "${@:2:1}"
  ln -s "$(find_host_program ld.lld-22)" ld.lld # lld 14 does not support -z pack-relative-relocs.
  NVCC_CCBIN=$(find_host_program g++-12) expect_success "$PYTHON" "$SOURCE/tests/support/prune_properties.py" \
    "$PROGRAM" "$TOOLS/cuda-13.0/bin" "$@"
}

test_prunes_random_x86_64_files() { # needs: python toolkits ld.lld-22 llvm-strip
  run_property_test gcc
}

test_prunes_random_aarch64_files() { # needs: python toolkits ld.lld-22 llvm-strip aarch64-linux-gnu-gcc qemu-aarch64
  run_property_test aarch64-linux-gnu-gcc qemu-aarch64 -L /usr/aarch64-linux-gnu
}

test_retains_entries_selected_by_each_gpu() { # needs: cuda python
  build_prunable_files
  local gpus sass ptx option
  while IFS='|' read -r gpus sass ptx option; do
    expect_success gpuarch prune libkernels.so --gpus "$gpus" --output pruned.so ${option:+"$option"}
    expect_targets "$sass" "$ptx" pruned.so
    expect_smaller pruned.so libkernels.so
  done <<'END'
H100|90|
A100|80|
RTX 4090|86|
A100,RTX 5090|80|90
A100|80|90|--keep-ptx
END
}

test_retains_specific_targets_lto_and_unknown_entries() { # needs: cuda python
  echo '__global__ void k(int *p) { *p = 1; }' >k.cu
  compile_cuda all.fatbin "80-real;90-real;90a-real;100-real" -fatbin -gencode arch=compute_100,code=lto_100 k.cu
  expect_success gpuarch prune all.fatbin --gpus H100 --output pruned.fatbin
  expect_targets "90 90a" "" pruned.fatbin
  expect_json "j['files'][0]['lto'] == ['100']"
  printf '\100' | dd of=all.fatbin bs=1 seek=16 conv=notrunc status=none
  expect_success gpuarch prune all.fatbin --gpus H100 --in-place
  expect_success gpuarch inspect all.fatbin
  expect_contains "skipped 1 entries of a kind"
}

test_retains_entries_for_drivers_without_concat() { # needs: toolkits python
  NVCC=$TOOLS/cuda-newest/nvidia/cu13/bin/nvcc
  echo '__global__ void k(int *p) { *p = 1; }' >k.cu
  compile_cuda concat.fatbin "80-real;86-real;90-real" --concat -fatbin k.cu
  expect_success gpuarch prune concat.fatbin --gpus 86 --output pruned.fatbin
  expect_success gpuarch check pruned.fatbin --gpus 86
}

test_check_reports_missing_code_after_prune() { # needs: cuda python
  build_prunable_files
  echo '__global__ void stale(int *p) { *p = 1; }' >stale.cu
  compile_cuda stale.o "75-real;80-real" -c -Xcompiler -fPIC stale.cu
  run_checked g++ -shared kernels.o stale.o -o libmixed.so
  expect_success gpuarch prune libmixed.so --gpus H100 --in-place --json
  expect_json "j['gpus'] == [{'gpu': '9.0', 'verdict_before': 'partial', 'verdict_after': 'partial'}]"
  expect_error 1 stale check libmixed.so --gpus H100
}

test_removing_optional_code_preserves_conditional_verdict() { # needs: cuda python
  echo '__global__ void k(int *p) { *p = 1; }' >k.cu
  echo '__global__ void hopper(int *p) { *p = 2; }' >hopper.cu
  create_site_directory
  compile_cuda k.o "75-real;80-real;90-real" -c -Xcompiler -fPIC k.cu
  compile_cuda hopper.o 90a-real -c -Xcompiler -fPIC hopper.cu
  rm site/demo/*.so
  run_checked g++ -shared k.o hopper.o -o site/demo/libmain.so
  run_checked g++ -shared hopper.o -o site/demo/libhopper.so
  run_checked run_record_tool write site
  expect_success gpuarch prune site --gpus A100 --in-place
  expect_targets 80 "" site
  expect_success gpuarch check site --gpus A100
  expect_contains conditional
  expect_error 1 fails check site --gpus H100

  # prune never removes a standalone cubin, so check needs the marker in the pruned section to
  # classify hopper.cubin as optional.
  compile_cuda hopper.cubin 90a-real -cubin hopper.cu
  printf '.section .rodata\n.incbin "hopper.cubin"\n.section .note.GNU-stack\n' | as -o cubin.o
  run_checked g++ -shared k.o cubin.o -o libcubin.so
  expect_success gpuarch prune libcubin.so --gpus A100 --in-place
  run_checked strip libcubin.so
  expect_success gpuarch check libcubin.so --gpus A100
  expect_contains conditional
}

test_object_and_static_library_still_link() { # needs: cuda python ld.lld llvm-ar
  build_prunable_files
  link_host_programs ld.lld
  echo 'int get_one(void) { return 1; }' >one.c
  echo 'int get_one(void); void launch(int *); int main(int n) { if (n > 1) launch(0); return get_one() - 1; }' >main.c
  run_checked cc -c one.c main.c
  mv kernels.o kernels-with-a-long-member-name.o
  for format in gnu bsd; do
    run_checked "$(find_host_program llvm-ar)" rc --format=$format $format.a kernels-*.o one.o
    expect_success gpuarch prune $format.a --gpus A100 --output pruned.a
    expect_targets 80 "" pruned.a
    [ $format = bsd ] || expect_smaller pruned.a gnu.a
    # Only lld reads a BSD index.
    expect_success "$NVCC" -arch=sm_80 --no-device-link -Xcompiler -fuse-ld=lld main.o pruned.a -o program
    expect_success ./program
    expect_targets 80 "" program
  done
  SYM64_THRESHOLD=1 run_checked "$(find_host_program llvm-ar)" rc large.a kernels-*.o one.o
  expect_success gpuarch prune large.a --gpus A100 --in-place
  expect_success "$NVCC" -arch=sm_80 main.o large.a -o program
}

test_rdc_program_shrinks_in_both_sections() { # needs: cuda python
  build_prunable_files
  echo "__device__ int table[] = {$(seq -s, 4000)}; __global__ void k(int *p) { *p = table[*p]; } int main() {}" >main.cu
  compile_cuda program "80-real;90" -rdc=true --no-compress main.cu
  expect_success gpuarch prune program --gpus A100 --output pruned --json
  expect_json "j['bytes_before'] - j['bytes_after'] > j['files'][0]['removed_bytes'] - 4 * 4096"
  expect_success ./pruned
  expect_verdict native pruned A100
}

test_false_instruction_match_does_not_prevent_shrinking() { # needs: cuda
  build_prunable_files
  objcopy --globalize-symbol fatbinData kernels.o
  for distance in 5003 16; do
    printf '.hidden fatbinData\nlea fatbinData+%d(%%rip), %%rax\n.section .note.GNU-stack\n' $distance | as -o reference.o
    run_checked g++ -shared kernels.o reference.o -o lib$distance.so
  done
  expect_success gpuarch prune lib5003.so --gpus A100 --output pruned.so
  expect_smaller pruned.so lib5003.so
  expect_success gpuarch prune lib16.so --gpus A100 --output pruned.so
  expect_identical pruned.so lib16.so
}

test_preserves_offset_of_appended_data() { # needs: cuda python
  build_prunable_files
  echo payload >>libkernels.so
  expect_success gpuarch prune libkernels.so --gpus A100 --output pruned.so --json
  expect_json "j['bytes_before'] == j['bytes_after']"
  expect_targets 80 "" pruned.so
}

test_library_is_pruned_before_and_after_patchelf() { # needs: cuda python wheels
  build_prunable_files
  local patchelf=$TOOLS/wheel-tools/bin/patchelf
  echo "int main(void) { return 0; } $(nm -Du libkernels.so | sed -nE 's/.* (__cuda\w+|cuda\w+)$/void \1(void) {}/p')" >main.c
  run_checked "$patchelf" --set-rpath "/$(seq -s/ 40)" --output patched.so libkernels.so
  expect_success gpuarch prune patched.so --gpus A100 --output first.so
  expect_smaller first.so patched.so
  expect_success gpuarch prune libkernels.so --gpus A100 --output second.so
  expect_success "$patchelf" --set-rpath "/$(seq -s/ 40)" second.so
  for library in first.so second.so; do
    run_checked cc -rdynamic main.c -Wl,--no-as-needed ./$library -o program
    expect_success ./program
    expect_targets 80 "" $library
  done
}

test_pruned_wheel_is_valid_and_reproducible() { # needs: cuda python zip unzip libarchive
  create_site_directory
  chmod 751 site/demo/libkernels.so
  mkdir second
  for options in -6 -0 -fz -fd; do # deflate, stored, Zip64 and data descriptors
    create_wheel $options
    expect_success gpuarch prune $WHEEL --gpus A100 --output first/
    expect_success run_record_tool verify first/$WHEEL
    expect_success unzip -t first/$WHEEL
    expect_smaller first/$WHEEL $WHEEL
    expect_targets 80 "" first/$WHEEL
  done
  cp $WHEEL second
  expect_success gpuarch prune second --gpus A100 --in-place
  expect_identical first/$WHEEL second/$WHEEL
  expect_success unzip -Z first/$WHEEL demo/libkernels.so
  expect_contains -rwxr-x--x
  expect_success gpuarch prune $WHEEL --gpus A100 --dry-run --json
  expect_json "j['output'] is None and j['bytes_after'] == $(stat -c %s first/$WHEEL)"
}

test_prunes_wheel_with_more_than_65535_members() { # needs: cuda python zip unzip libarchive
  create_site_directory
  create_wheel
  run_checked "$PYTHON" -c "import zipfile
with zipfile.ZipFile('$WHEEL', 'a') as wheel: [wheel.writestr(str(i), '') for i in range(66000)]"
  expect_success gpuarch prune $WHEEL --gpus A100 --in-place
  expect_success unzip -tq $WHEEL
  expect_success "$PYTHON" -c "import zipfile; assert len(zipfile.ZipFile('$WHEEL').namelist()) > 66000"
}

test_directory_copy_and_in_place_agree() { # needs: cuda python
  create_site_directory
  ln -s libkernels.so site/demo/libkernels.so.1
  ln -s "$TEST_DIR/libkernels.so" site/demo/liboutside.so
  chmod 750 site/demo site/demo/libkernels.so
  touch -d 2020-01-01 site/demo/__init__.py
  cp libkernels.so original.so
  before=$(describe_tree site)
  expect_success gpuarch prune site --gpus A100 --dry-run
  expect_contains "Would prune site for 8.0"
  expect_success gpuarch prune site/ --gpus A100 --output copy/
  expect_contains "liboutside.so: it is a link to a file outside"
  assert_true "the input changed" test "$(describe_tree site)" = "$before"
  assert_true "the copy has a new time" test "$(stat -c %Y copy/demo/__init__.py)" = "$(stat -c %Y site/demo/__init__.py)"
  expect_success run_record_tool verify copy
  expect_success gpuarch prune site --gpus A100 --in-place
  assert_true "the results differ" test "$(describe_tree site)" = "$(describe_tree copy)"
  assert_true "the mode changed" test "$(stat -c %a site/demo/libkernels.so)" = 750
  expect_identical libkernels.so original.so
  expect_success gpuarch prune site --gpus A100 --in-place
  expect_contains "Nothing to remove"
}

test_updates_record_in_parent_directory() { # needs: cuda python
  create_site_directory
  expect_success gpuarch prune site/demo --gpus A100 --output copy
  expect_success run_record_tool verify site
  expect_success gpuarch prune site/demo --gpus A100 --in-place --exclude 'lib"*'
  expect_success run_record_tool verify site
  expect_smaller site/demo/libkernels.so libkernels.so
  expect_identical 'site/demo/lib"a,b".so' libkernels.so
}

test_nvidia_libraries_need_an_option() { # needs: cuda python
  build_prunable_files
  mkdir nvidia
  cp libkernels.so nvidia/libcublas.so.13
  cp libkernels.so nvidia/libnvrtc.so.13
  expect_success gpuarch prune nvidia --gpus A100 --in-place
  expect_contains "Skipped 1 of NVIDIA's libraries" "--include-nvidia-libraries would remove"
  expect_identical nvidia/libcublas.so.13 libkernels.so
  expect_success gpuarch prune nvidia --gpus A100 --in-place --include-nvidia-libraries
  expect_smaller nvidia/libcublas.so.13 libkernels.so
  expect_identical nvidia/libnvrtc.so.13 libkernels.so
}

test_inspect_predicts_the_savings() { # needs: cuda python
  build_prunable_files
  expect_success gpuarch prune libkernels.so --gpus H100 --dry-run --json
  removed_bytes=$(sed -n 's/.*"removed_bytes": \([0-9]*\).*/\1/p' <<<"$STDOUT")
  expect_success gpuarch inspect libkernels.so --gpus H100 --json
  expect_json "j['savings']['unused_bytes'] == $removed_bytes"
  expect_json "j['savings']['covered'] == [{'target': '86', 'covered_by': '80', 'bytes': j['files'][0]['bytes']['sass']['86']}]"
  expect_success gpuarch inspect libkernels.so --gpus H100
  expect_contains "Unused on 9.0: " "covered target"

  # nvcc's link step adds a container without kernels.
  run_checked "$NVCC" -shared -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 kernels.o -o liblinked.so
  expect_success gpuarch prune liblinked.so --gpus H100 --dry-run --json
  linked_removed_bytes=$(sed -n 's/.*"removed_bytes": \([0-9]*\).*/\1/p' <<<"$STDOUT")
  expect_success gpuarch inspect liblinked.so --gpus H100 --json
  expect_json "j['savings']['unused_bytes'] == $linked_removed_bytes > $removed_bytes"
}

test_memory_does_not_depend_on_the_file_size() { # needs: cuda python
  build_prunable_files
  printf '.section .rodata\n.zero 160000000\n.section .note.GNU-stack\n' | as -o large.o
  run_checked g++ -shared kernels.o large.o -o liblarge.so
  expect_success run_with_memory_limit 64 "$PROGRAM" prune liblarge.so --gpus A100 --in-place
  expect_targets 80 "" liblarge.so
}
