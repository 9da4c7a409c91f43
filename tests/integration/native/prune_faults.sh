# gpuarch prune must not corrupt any file after invalid input, a write failure or a signal.
# shellcheck source=tests/support/prune.sh
. "$SOURCE/tests/support/prune.sh"

# expect_prune_error STATUS TEXT ARGUMENT...: asserts that prune exits with STATUS, prints TEXT and
# does not modify site/.
expect_prune_error() {
  local before
  before=$(describe_tree site)
  expect_error "$1" "$2" prune "${@:3}"
  assert_true "site changed" test "$(describe_tree site)" = "$before"
}

test_reports_usage_errors() { # needs: cuda python
  create_site_directory
  expect_prune_error 2 "needs --gpus" site --in-place
  expect_prune_error 2 "exactly one of" site --gpus 80
  expect_prune_error 2 "exactly one of" site --gpus 80 --in-place --dry-run
  expect_prune_error 2 "takes exactly one path, but got 2" site site --gpus 80 --in-place
  expect_prune_error 2 "needs one file" - --gpus 80 --in-place
  expect_prune_error 2 "does not name particular GPUs" site --gpus portable --in-place
  expect_prune_error 2 "is the input" site --gpus 80 --output site/demo/copy
  expect_prune_error 2 "is the input" site/demo/libkernels.so --gpus 80 --output site/demo
  expect_prune_error 2 "not an empty directory" site/demo --gpus 80 --output site
  expect_prune_error 2 "not a regular file" libkernels.so --gpus 80 --output /dev/null
  expect_prune_error 2 "does not exist" site --gpus 80 --output missing/copy
  expect_prune_error 2 "does not exist" libkernels.so --gpus 80 --output site/missing/copy/
  expect_prune_error 2 "gpuarch prune PATH --gpus" site --gpus 80 --gpu A100 --in-place
  expect_prune_error 2 '--gpus "RTX 4090"' site --gpus RTX 4090 --in-place
}

test_failing_gpu_writes_nothing() { # needs: cuda python
  create_site_directory
  expect_prune_error 1 "The GPU 7.5 fails even before pruning" site --gpus T4,A100 --in-place
  expect_contains "gpuarch check site --gpus 7.5" --exclude
  expect_prune_error 1 "gpuarch check libkernels.so --gpus 7.5" libkernels.so --gpus T4 --output site/new/
  expect_not_contains --exclude
  expect_success gpuarch inspect libkernels.so --gpus T4,A100
  expect_contains "will not run on 7.5."
  expect_not_contains "gpuarch prune"
  expect_prune_error 1 "Nothing was written" site --gpus T4 --output copy
  assert_true "the output exists" test ! -e copy
}

test_handles_corrupt_and_unrecognized_inputs() { # needs: cuda python zip libarchive x86_64-w64-mingw32-as
  create_site_directory
  create_wheel
  expect_prune_error 2 "not an ELF" site/demo/__init__.py --gpus 80 --in-place
  expect_prune_error 2 "No such file" site/missing --gpus 80 --in-place
  head -c 30000 libkernels.so >site/libtruncated.so
  expect_prune_error 2 "libtruncated.so: it is truncated" site --gpus 80 --in-place
  rm site/libtruncated.so
  head -c -30 $WHEEL >site/$WHEEL
  expect_prune_error 2 "truncated or corrupt" site/$WHEEL --gpus 80 --in-place
  ar rc site/libindex.a kernels.o
  printf '\1' | dd of=site/libindex.a bs=1 seek=75 conv=notrunc status=none
  expect_prune_error 2 "Run ranlib" site/libindex.a --gpus 80 --in-place
  tar cf site/files.tar libkernels.so
  expect_prune_error 2 "not a wheel" site/files.tar --gpus 80 --in-place
  objcopy -O binary -j .nv_fatbin kernels.o kernels.fatbin
  printf '.section .nv_fatb\n.incbin "kernels.fatbin"\n' | "$(find_host_program x86_64-w64-mingw32-as)" -o site/kernels.obj
  expect_prune_error 2 "Windows (PE or COFF)" site/kernels.obj --gpus 80 --in-place
}

test_rejects_signed_wheel() { # needs: cuda python zip libarchive
  create_site_directory
  echo signature >site/demo-1.0.dist-info/RECORD.jws
  create_wheel
  mv $WHEEL site
  expect_prune_error 2 "it is signed" site/$WHEEL --gpus 80 --in-place
}

test_rejects_read_only_file() { # needs: cuda python
  create_site_directory
  for file in site/demo/libkernels.so site/demo-1.0.dist-info/RECORD; do
    chmod 444 $file
    expect_prune_error 2 "${file##*/}: it is read-only" site --gpus 80 --in-place
    chmod 644 $file
  done
  chmod 555 libkernels.so
  expect_success gpuarch prune libkernels.so --gpus 80 --output pruned.so
  assert_true "the mode changed" test "$(stat -c %a pruned.so)" = 555
}

test_hard_link_retains_original_content() { # needs: cuda
  build_prunable_files
  cp libkernels.so original.so
  ln libkernels.so cached.so
  expect_success gpuarch prune libkernels.so --gpus 80 --in-place
  expect_contains "other hard links"
  expect_identical cached.so original.so
  expect_smaller libkernels.so original.so
}

test_handles_full_and_read_only_file_systems() { # needs: mounts cuda python
  create_site_directory
  mv site source
  mkdir site
  run_checked mount -t tmpfs -o size=1m tmpfs site
  cp -r source/* site
  cat /dev/zero >site/filler 2>/dev/null || true
  expect_prune_error 2 "No space left on device" site/demo --gpus 80 --in-place
  expect_prune_error 2 "No space left on device" source --gpus 80 --output site/copy
  run_checked mount -o remount,ro site
  expect_prune_error 2 "Read-only file system" site --gpus 80 --in-place
  umount site
}

test_handles_file_size_and_descriptor_limits() { # needs: cuda python
  create_site_directory
  (ulimit -f 8 && expect_prune_error 2 "File too large" site --gpus 80 --in-place)
  (ulimit -f 8 && expect_prune_error 2 "File too large" libkernels.so --gpus 80 --output site/new/)
  for index in $(seq 40); do cp kernels.o "site/$index.o"; done
  run_checked cc -shared -fPIC "$SOURCE/tests/mocks/many_cores.c" -o many_cores.so
  (ulimit -n 32 && ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$TEST_DIR/many_cores.so expect_success gpuarch prune site --gpus 80 --in-place)
  expect_targets 80 "" site
}

# inject_each_fault SIGNAL: runs prune once per call that write_fault.c intercepts, and injects a
# fault at that call index (FAULT_CALL).
inject_each_fault() {
  local call file
  for ((call = 1; ; call++)); do
    rm -rf site && cp -r original site
    FAULT_CALL=$call FAULT_SIGNAL=$1 ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$TEST_DIR/fault.so \
      run_command "$PROGRAM" prune site --gpus 80 --in-place 2>/dev/null
    [[ $STDERR == *"fault injected"* ]] || break
    while read -r file; do
      cmp -s "site/$file" "original/$file" || expect_identical "site/$file" "expected/$file"
    done <files
    [ "$1" != 9 ] || continue
    assert_true "a temporary file remains" test -z "$(find site -name '.gpuarch*')"
    if [ "$STATUS" = 0 ]; then
      assert_true "the result is incomplete" test "$1" = 15 -a "$(describe_tree site)" = "$(describe_tree expected)"
    elif [[ $STDERR != *"were pruned before that"* ]]; then
      expect_contains "Nothing was written"
      assert_true "site changed" test "$(describe_tree site)" = "$(describe_tree original)"
    fi
  done
  assert_true "expected more than $call calls" test $call -gt 20
}

test_fault_in_each_write_preserves_originals() { # needs: cuda python zip libarchive
  create_site_directory
  create_wheel -D
  mv $WHEEL site
  mv site original
  (cd original && find . -type f) >files
  expect_success gpuarch prune original --gpus 80 --output expected
  run_checked cc -shared -fPIC "$SOURCE/tests/mocks/write_fault.c" -o fault.so
  for signal_number in 0 9 15; do inject_each_fault $signal_number; done
  FAULT_NO_TMPFILE=1 inject_each_fault 15
}

test_run_after_kill_ignores_temporary_files() { # needs: cuda python
  create_site_directory
  head -c 30000 libkernels.so >site/demo/.gpuarch-tmp-abcdef
  expect_success gpuarch prune site --gpus 80 --output copy
  assert_true "the temporary file was copied" test ! -e copy/demo/.gpuarch-tmp-abcdef
}
