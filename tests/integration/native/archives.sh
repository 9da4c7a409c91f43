# No file is skipped without a diagnostic, and a file's verdict is independent of the archive
# format.
# shellcheck source=tests/support/packages.sh
. "$SOURCE/tests/support/packages.sh"

# Creates test cases in cases/ whose sections are far apart or out of order, because an archive
# stream cannot seek backward.
create_stream_cases() {
  mkdir -p cases/{unlinked,linked,static,optional,symbols,patched}
  head -c 5M /dev/zero >padding
  assemble_data_object padding.o .rodata padding
  { printf '.data\nlong_' && tr '\0' x <padding && echo ': .byte 0'; } | as --noexecstack -o names.o
  compile_cuda k.o 80 -dc -Xcompiler -fPIC "$KERNEL_SOURCE"
  compile_cuda link.o 80-real -dlink -Xcompiler -fPIC k.o
  run_checked cc -shared -fuse-ld=lld k.o names.o -o cases/unlinked/libk.so
  run_checked cc -shared -fuse-ld=lld k.o link.o names.o -o cases/linked/libk.so
  ar rc cases/static/libk.a k.o link.o
  compile_kernels main.fatbin "75-real;80-real;90-real" common
  compile_kernels 90a.cubin 90a-real hopper
  assemble_data_object extra.o .rodata 90a.cubin
  link_library cases/optional/libk.so main.fatbin extra.o padding.o
  link_symbol_library new/libcublas.so.13 cublasNew
  link_symbol_library cases/symbols/libcublas.so.13 cublasOld
  link_c_library cases/symbols/libk.so 'void cublasNew(void); void f(void) { cublasNew(); }' \
    data.o padding.o new/libcublas.so.13 "-Wl,-rpath,$ORIGIN"
  cp cases/symbols/* cases/patched
  run_checked "$TOOLS/wheel-tools/bin/patchelf" --set-rpath "$ORIGIN:/a/longer/path" cases/patched/libk.so
}

test_verdict_is_the_same_in_every_input() { # needs: cuda wheels libarchive python zip zstd pzstd xz cpio ld.lld
  link_host_programs zip zstd pzstd xz cpio ld.lld
  create_stream_cases
  get_verdicts() { gpuarch check "$1" --gpus 75,80,90,100 --json 2>/dev/null | sed -n 's/^ *{"path".*"verdict": "\([a-z]*\)", "reason.*/\1/p' | xargs; }
  for pair in "unlinked=fails fails fails fails" "linked=fails native jit jit" "static=fails native jit jit" \
    "optional=conditional conditional native fails" "symbols=fails fails fails fails" "patched=fails fails fails fails"; do
    local name=${pair%=*}
    rm -rf archives && mkdir archives
    (
      cd "cases/$name" || exit
      zip -q1 ../../archives/k.whl ./*
      tar cf ../../archives/k.tar ./*
      find . -type f | cpio --quiet -o -H newc >../../archives/k.cpio
      cd ../../archives || exit
      gzip -1k k.tar && zstd -1q k.tar && xz -0k k.tar && pzstd -1q k.tar -o parallel.tar.zst
      zip -q0 k.conda k.tar.zst
      ar rc k.deb k.tar.gz
      { echo '#!/usr/bin/env python3' && cat k.whl; } >k.pex
      { printf '#!/bin/sh\nexit\n' && cat k.tar.gz; } >installer.run
      cp k.pex adjusted.pyz && zip -qA adjusted.pyz
    )
    for input in "cases/$name" archives/*; do
      assert_true "expected $pair for $input" test "$(get_verdicts "$input")" = "${pair#*=}"
      [ -d "$input" ] || assert_true "expected $pair for $input as a stream" test "$(get_verdicts - <"$input")" = "${pair#*=}"
    done
    [[ $name == symbols || $name == patched ]] ||
      assert_true "expected $pair from standard input" test "$(cat "cases/$name"/* | get_verdicts -)" = "${pair#*=}"
  done
  expect_success gpuarch inspect archives --json # A directory scan must also report every file.
  expect_json "len(j['files']) == $(find archives -type f | wc -l)"
}

test_unsupported_image_is_error_with_command() { # needs: cuda mksquashfs
  link_host_programs mksquashfs
  compile_kernels k.fatbin 90-real
  link_library dir/libk.so k.fatbin
  run_checked mksquashfs dir app.squashfs -quiet
  { printf '%-31s\nSIF_MAGIC\0' '#!/usr/bin/env run-singularity' && cat app.squashfs; } >app.sif
  cat dir/libk.so app.squashfs >app.AppImage
  printf 'AI\2' | dd of=app.AppImage bs=1 seek=8 conv=notrunc status=none
  for pair in app.squashfs=unsquashfs "app.sif=apptainer build --sandbox" app.AppImage=--appimage-extract; do
    mv "${pair%%=*}" dir
    expect_error 2 "${pair#*=}" check dir --gpus 90
    expect_success gpuarch check dir --gpus 90 --exclude 'app.*'
    rm dir/app.*
  done
}

test_read_error_leaves_no_passing_row() { # needs: cuda python
  compile_kernels k.fatbin 90-real
  link_library dir/libk.so k.fatbin
  link_library dir/libunreadable.so k.fatbin
  cat >fail_read.c <<'END'
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
ssize_t pread(int descriptor, void *buffer, size_t size, off_t offset) {
  char link[64], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, "libunreadable")) {
    errno = EIO;
    return -1;
  }
  return syscall(SYS_pread64, descriptor, buffer, size, offset);
}
ssize_t pread64(int, void *, size_t, off_t) __attribute__((alias("pread")));
END
  run_checked cc -shared -fPIC fail_read.c -o fail_read.so
  export ASAN_OPTIONS=verify_asan_link_order=0:${ASAN_OPTIONS:-}
  LD_PRELOAD=$PWD/fail_read.so expect_error 2 "libunreadable.so: it cannot be read: Input/output error" check dir --gpus 90
  expect_not_contains native
  LD_PRELOAD=$PWD/fail_read.so run_command gpuarch check dir --gpus 90 --json
  expect_json 'not j["summary"]["gpus"][0]["passed"] and "cannot be read" in j["messages"][0]'
}
