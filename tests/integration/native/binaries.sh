# shellcheck source=tests/support/binaries.sh
. "$SOURCE/tests/support/binaries.sh"

write_second_kernel() { echo '__global__ void other(int *p) { *p = 2; }' >other.cu; }

check_launch_row() {
  local NVCC=$TOOLS/cuda-13.0/bin/nvcc
  [ "$1" != newer ] || NVCC=$TOOLS/cuda-newest/nvidia/cu13/bin/nvcc
  [ "$1" != older ] || NVCC=$TOOLS/cuda-12.0/bin/nvcc
  compile_cuda k.fatbin "$2" -fatbin "$KERNEL_SOURCE"
  expect_verdict_for_launch_error k.fatbin "$3" --driver-cuda 13.0
}
test_verdicts_match_measured_launches() { # needs: toolkits
  for_each_row launches check_launch_row
}

test_inspect_reports_suffixes_and_sizes() { # needs: toolkits python
  NVCC=$TOOLS/cuda-12.9/bin/nvcc
  compile_cuda k.o "80-real;90a;100f-real;120-virtual" -c "$KERNEL_SOURCE"
  expect_gpu_code k.o "sass=[80,90a,100f] ptx=[90a,120]"
  expect_json 'all(n > 100 for kind in j["files"][0]["bytes"].values() for n in kind.values())'
  expect_success gpuarch inspect k.o
  expect_contains "machine code  80" "KiB"
  expect_success gpuarch check k.o --gpus "A100,10.3"
  expect_contains "A100 (8.0)" native "machine code for 100f" "575 (CUDA 12.9)"
  expect_error 1 "75-real" check k.o --gpus T4
  expect_error 1 "error 209" check k.o --gpus 80 --gpus 75
  expect_verdict fails k.o 80 --driver-cuda 11.8
  expect_contains "built with CUDA 12"
  expect_verdict jit k.o 121 --driver-cuda 12.9
  expect_error 1 "On 7.5:" check k.o --gpus portable --cuda-version 13.0
}

test_ignores_empty_device_link_container() { # needs: toolkits
  for NVCC in "$TOOLS"/cuda-{12.0,13.0}/bin/nvcc; do
    compile_cuda k.o 80-real -c "$KERNEL_SOURCE"
    for compression in -compress=false -compress-all; do
      compile_cuda k 90-real -Xfatbin $compression k.o
      expect_gpu_code k "sass=[80] ptx=[]"
      expect_contains '"without_kernels": ["90"]'
      expect_verdict fails k 90
      expect_verdict native k 80
    done
  done
}

test_each_container_requires_compatible_image() { # needs: cuda
  write_second_kernel
  echo 'int host_only() { return 1; }' >host.cu
  compile_cuda k.o 80-real -c "$KERNEL_SOURCE"
  compile_cuda other.o 90-real -c other.cu
  compile_cuda host.o 75-virtual -c host.cu
  expect_gpu_code host.o "sass=[] ptx=[]"
  expect_contains '"without_kernels": ["75"]'
  expect_error 1 "contains no GPU code" check host.o --gpus 90
  ar rc both.a k.o other.o host.o
  expect_verdict partial both.a 90
  expect_contains "1 of 2 containers"
  expect_success gpuarch check both.a --gpus 90 --allow-partial
  expect_error 1 fails check both.a --gpus 75 --allow-partial
}

test_finds_ptx_in_rdc_programs() { # needs: cuda libarchive
  write_second_kernel
  compile_cuda k.o 80 -dc "$KERNEL_SOURCE"
  compile_cuda k 80 k.o
  tar czf k.tgz k
  for file in k k.tgz k.o; do
    expect_verdict jit $file 90
    expect_verdict native $file 80
    expect_verdict fails $file 75
  done
  compile_cuda other.o 80-real -c other.cu # other.o is not relocatable, so the PTX of k.o does not apply to its kernels.
  compile_cuda mixed 80 k.o other.o
  expect_verdict partial mixed 90
}

test_driver_links_only_sass_of_supported_version() { # needs: toolkits
  NVCC=$TOOLS/cuda-newest/nvidia/cu13/bin/nvcc
  compile_cuda k.o 90-real -dc "$KERNEL_SOURCE"
  compile_cuda k 89-real k.o
  expect_verdict jit k 90
  expect_verdict fails k 90 --driver-cuda 13.0
  expect_verdict fails k 89 # The device link had no input for sm_89.
  NVCC=$TOOLS/cuda-12.8/bin/nvcc
  compile_cuda old.o 80-real -c "$KERNEL_SOURCE"
  expect_verdict fails old.o 80 --driver-cuda 11.8
}

test_lto_code_is_usable_only_before_linking() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  compile_cuda k.o "" -gencode arch=compute_80,code=lto_80 -dc "$KERNEL_SOURCE"
  expect_verdict jit k.o 90
  expect_contains "LTO code for 80"
  compile_cuda k "" -arch=sm_80 -dlto k.o
  expect_verdict native k 80
  expect_verdict fails k 90
}

test_rdc_code_requires_device_link() { # needs: cuda
  write_second_kernel
  compile_cuda k.o 80-real -dc -Xcompiler -fPIC "$KERNEL_SOURCE"
  expect_success c++ -shared k.o -o unlinked.so
  expect_verdict fails unlinked.so 80
  expect_contains "never device-linked"
  compile_cuda linked.so 80-real -shared -Xcompiler -fPIC k.o
  expect_verdict native linked.so 80
  compile_cuda link.o 80-real -dlink k.o
  compile_cuda other.o 90-real -dc other.cu
  ar rc k.a k.o link.o other.o
  expect_verdict partial k.a 80
}

test_reads_toolkit_and_driver_versions_of_compressed_code() { # needs: toolkits
  for i in $(seq 4); do echo "__global__ void k$i(float *p) { *p = sinf(*p); }"; done >large.cu
  NVCC=$TOOLS/cuda-12.8/bin/nvcc
  compile_cuda lz4.o 80-real -c large.cu -Xfatbin -compress-all
  expect_verdict native lz4.o 80 --driver-cuda 12.0
  expect_verdict fails lz4.o 80 --driver-cuda 11.8
  compile_cuda zstd.o 80-real -c large.cu --compress-mode=size
  expect_verdict native zstd.o 80 --driver-cuda 12.4
  expect_verdict fails zstd.o 80 --driver-cuda 12.2
  expect_contains --compress-mode=speed '"driver_cuda": "12.4"'
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  compile_cuda new.o 120-real -c large.cu -Xfatbin -compress-all
  expect_verdict fails new.o 120 --driver-cuda 12.8
  expect_contains "built with CUDA 13"
}

test_detects_kernel_in_only_some_images() { # needs: cuda
  printf '%s\n' '#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900' '__global__ void k() {}' '#endif' >k.cu
  compile_cuda k.o "80-real;90-real" -c k.cu
  expect_verdict native k.o 90
  expect_verdict fails k.o 100
}

test_unreadable_gpu_code_is_error() { # needs: cuda libarchive
  write_second_kernel
  mkdir pkg
  compile_cuda pkg/k.o 80-real -c "$KERNEL_SOURCE"
  compile_cuda lto.o 75-real -c other.cu -Xcompiler -flto
  compile_cuda wiped.o 75-real -c other.cu
  head -c 512 /dev/zero | dd of=wiped.o conv=notrunc status=none
  for unreadable in lto.o wiped.o; do
    ar rc $unreadable.a pkg/k.o $unreadable
    tar czf $unreadable.tgz pkg $unreadable
    for file in $unreadable.a $unreadable.tgz; do expect_error 2 "GPU code that cannot be read" check "$file" --gpus 80; done
  done
  # These files have no unreadable GPU code, and must not cause an error.
  echo 'int host(void) { return 1; }' | cc -flto -x c -c - -o pkg/host.o
  echo "INPUT(-lk)" >pkg/libscript.so
  compile_cuda pkg/k 80-real -g "$KERNEL_SOURCE"
  objcopy --only-keep-debug pkg/k pkg/k.debug
  { printf '\0\0\377\377\0\0\144\206' && head -c 12 /dev/zero && printf '__cudaRegisterFatBinary\0cudart.dll\0'; } >import
  ar rc pkg/cudart.lib import
  ln -s k.o pkg/soft.o
  ln pkg/k.o pkg/hard.o
  tar czf pkg.tgz pkg
  expect_success gpuarch check pkg.tgz --gpus 80
  expect_empty_stderr
  : >pkg/libk.so.1
  expect_success gpuarch check pkg --gpus 80
  expect_contains "pkg/libk.so.1 is empty"
}

test_rejects_clang_offload_objects() { # needs: cuda clang++-19 clang-offload-packager-19
  compile_cuda k.o 80-real -c "$KERNEL_SOURCE"
  echo '__attribute__((global)) void other() {}' >other.cu
  printf '%s\n' 'struct dim3 {};' 'extern "C" int cudaConfigureCall(dim3, dim3, unsigned long, void *);' >declarations.h
  expect_success "$(find_host_program clang++-19)" -include declarations.h -nocudainc -nocudalib --cuda-path=/nowhere --offload-arch=sm_75 \
    -fgpu-rdc --offload-new-driver -foffload-lto -c other.cu
  ar rc k.a k.o other.o
  expect_error 1 "cannot be evaluated: it has -fgpu-rdc code from Clang" check k.a --gpus 80
  expect_error 1 "its CUDA version is unknown" check other.o --gpus portable
}

test_finds_containers_in_nonstandard_sections() { # needs: cuda
  compile_cuda k.fatbin 80-real -fatbin "$KERNEL_SOURCE"
  { printf x && cat k.fatbin; } >odd
  ld -r -b binary odd -o data.o
  expect_gpu_code data.o "sass=[80] ptx=[]"
}

test_reads_pe_and_coff() { # needs: cuda x86_64-w64-mingw32-gcc
  compile_cuda k.fatbin 86 -fatbin "$KERNEL_SOURCE"
  printf '%s\n' '__asm__(".section .nv_fatb,\"dr\"\n.incbin \"k.fatbin\"\n.text");' 'int main(void) { return 0; }' >pe.c
  PATH=$HOST_PATH expect_success x86_64-w64-mingw32-gcc -c pe.c -o k.obj
  PATH=$HOST_PATH expect_success x86_64-w64-mingw32-gcc -s pe.c -o k.exe
  PATH=$HOST_PATH expect_success x86_64-w64-mingw32-gcc -c -Wa,-mbig-obj pe.c -o big.obj
  expect_gpu_code k.obj "sass=[86] ptx=[86]"
  expect_gpu_code big.obj "sass=[86] ptx=[86]"
  expect_gpu_code k.exe "sass=[86] ptx=[86]"
  head -c 3000 k.exe >cut.exe
  expect_error 2 "cut.exe: it is truncated" inspect cut.exe
}

test_streams_packages_without_extraction() { # needs: cuda libarchive zip zstd xz bzip2
  link_host_programs zip zstd xz bzip2
  mkdir pkg
  compile_cuda pkg/k.so 80-real -shared -Xcompiler -fPIC "$KERNEL_SOURCE"
  echo notes >pkg/README
  : >pkg/empty
  zip -qr k.whl pkg
  for suffix in tar tar.gz tar.xz tar.bz2 tar.zst; do tar caf k.$suffix pkg; done
  zip -q0 k.conda k.tar.zst
  ar rc k.deb k.tar.xz
  tar cf wheels.tar k.whl
  gzip -k pkg/k.so
  for file in k.whl k.tar* k.conda k.deb wheels.tar pkg/k.so.gz; do
    TMPDIR=/nowhere expect_verdict native "$file" 80
    head -c $(($(stat -c %s "$file") / 2)) "$file" >"cut-${file#*/}"
    expect_error 2 "cut-${file#*/}" check "cut-${file#*/}" --gpus 80
  done
  expect_verdict fails k.conda 90
  expect_contains 'k.conda!k.tar.zst!pkg/k.so'
  zip -q0 stored.whl pkg/k.so
  printf XXXX | dd of=stored.whl bs=1 seek=20000 conv=notrunc status=none
  expect_error 2 "CRC" check stored.whl --gpus 80
  zip -q0 wiped.whl pkg/k.so
  head -c 64 /dev/zero | dd of=wiped.whl bs=1 seek="$(LC_ALL=C grep -obUaP '\x7fELF' wiped.whl | head -1 | cut -d: -f1)" conv=notrunc status=none
  expect_error 2 "CRC" check wiped.whl --gpus 80
  tar cf - pkg/k.so | head -c $((($(stat -c %s pkg/k.so) + 1023) / 512 * 512)) >short.tar
  expect_error 2 "end marker" check short.tar --gpus 80
  : >lib/libarchive.so.13
  expect_error 2 "requires libarchive. Install that" inspect k.whl
}

test_detects_corrupted_byte_in_package() { # needs: cuda libarchive zip zstd xz bzip2
  link_host_programs zip zstd xz bzip2
  compile_cuda k.o 80-real -c "$KERNEL_SOURCE"
  seq 200000 | bzip2 >noise # Corruption in this data is detectable only by checksum.
  objcopy --add-section .noise=noise k.o
  zip -q k.whl k.o
  gzip -k k.o
  for suffix in gz xz bz2 zst; do tar caf k.tar.$suffix k.o; done
  for file in k.whl k.o.gz k.tar.*; do
    for tenth in 2 4 6 8; do
      offset=$(($(stat -c %s "$file") * tenth / 10))
      cp "$file" bad
      tail -c +$((offset + 1)) "$file" | head -c 1 | LC_ALL=C tr '\0-\377' '\1-\377\0' |
        dd of=bad bs=1 seek=$offset conv=notrunc status=none
      expect_error 2 "corrupt" check bad --gpus 80
    done
  done
}

test_isal_and_libarchive_results_match() { # needs: cuda libarchive isal zip
  link_host_programs zip
  compile_cuda k.o 80-real -c "$KERNEL_SOURCE"
  seq 900000 >numbers
  objcopy --add-section .numbers=numbers k.o
  zip -q k.whl k.o numbers
  zip -q -fz wide.whl k.o numbers
  zip -q - k.o numbers | cat >piped.whl # Streamed zip: CRCs are in data descriptors.
  cp k.whl crc.whl
  printf XXXX | dd of=crc.whl bs=1 seek=14 conv=notrunc status=none
  cp k.whl long.whl
  printf '\1' | dd of=long.whl bs=1 seek=25 conv=notrunc status=none # Overstates the uncompressed size by 16 MiB.
  for message in "a member has the wrong CRC" "ZIP bad CRC"; do
    for file in k.whl wide.whl piped.whl; do expect_verdict native $file 80; done
    expect_error 2 "$message" check crc.whl --gpus 80
    expect_error 2 "truncated or corrupt" check long.whl --gpus 80
    : >lib/libisal.so.2
  done
}

test_verifies_gzip_checksum() { # needs: cuda libarchive
  compile_cuda k.o 80-real -c "$KERNEL_SOURCE"
  tar cf k.tar -b 2048 k.o # Pads the archive to 1 MiB after the end-of-archive marker.
  { head -c 5000 k.tar | gzip && tail -c +5001 k.tar | gzip; } >k.tgz
  expect_verdict native k.tgz 80
  { cat k.tgz && head -c 512 /dev/zero; } >padded.tgz
  expect_verdict native padded.tgz 80
  head -c -4 k.tgz >cut.tgz
  expect_error 2 "cut.tgz: it is truncated or corrupt: gzip: it ends early" check cut.tgz --gpus 80
  printf XXXX | dd of=k.tgz bs=1 seek=$(($(stat -c %s k.tgz) - 8)) conv=notrunc status=none
  expect_error 2 "k.tgz: it is truncated or corrupt: gzip" check k.tgz --gpus 80
}

test_shows_progress_only_on_terminal() { # needs: libarchive script
  head -c 64M /dev/zero | gzip -1 >part.gz
  for _ in $(seq 60); do cat part.gz; done >long.gz
  run_command "$(find_host_program script)" -qec "'$PROGRAM' inspect long.gz" /dev/null
  expect_contains "MiB read"
  run_command gpuarch inspect long.gz
  expect_not_contains "MiB read"
}

test_streams_large_member_in_bounded_memory() { # needs: cuda libarchive
  compile_cuda k.o 80-real -c "$KERNEL_SOURCE"
  truncate -s 300M padding
  objcopy --add-section .padding=padding k.o
  rm padding
  tar cf - k.o | gzip -1 >k.tgz
  expect_verdict native k.tgz 80
  run_with_memory_limit 200 expect_verdict native k.tgz 80
}

test_nested_archives_and_symlink_loops_terminate() { # needs: cuda libarchive
  mkdir -p dir/sub outside
  compile_cuda outside/k.o 80-real -c "$KERNEL_SOURCE"
  ln -s .. dir/sub/up
  ln -s self dir/self
  ln -s ../outside dir/one
  ln -s ../outside dir/two
  ln -s ../dir outside/back
  mkfifo dir/pipe
  expect_verdict native dir 80
  expect_error 2 "dir/self: Too many levels" inspect dir/self
  expect_error 2 "a device or a pipe" inspect dir/pipe
  cp outside/k.o n0
  for i in $(seq 9); do tar cf "n$i" "n$((i - 1))"; done
  expect_verdict native n8 80
  expect_error 2 "nested deeper than the limit of 8" inspect n9
  mkdir -p "$(printf 'd/%.0s' $(seq 130))"
  expect_error 2 "limit of 128" inspect d
  truncate -s 65G huge
  tar cSf huge.tar huge --format=pax
  expect_error 2 "limit of 64 GiB" inspect huge.tar
}

test_rejects_corrupt_and_unrecognized_files() { # needs: cuda
  write_second_kernel
  compile_cuda k.o 80-real -c "$KERNEL_SOURCE"
  compile_cuda other.o 80-real -c other.cu
  ld -r k.o other.o -o both.o
  ar rc k.a k.o
  compile_cuda k.fatbin 80-real -fatbin "$KERNEL_SOURCE"
  for file in both.o k.a k.fatbin; do
    size=$(stat -c %s $file)
    for length in 20 100 $((size / 2)) $((size - 2)); do
      head -c "$length" $file >"cut"
      expect_error 2 "cut: it is truncated" check cut --gpus 80
    done
  done
  mapfile -t offsets < <(LC_ALL=C grep -obUaP '\x50\xed\x55\xba' both.o | cut -d: -f1)
  assert_true "expected two containers" test ${#offsets[@]} = 2
  for container_offset in "${offsets[@]}"; do
    for field in 0 10 22 26; do
      cp both.o bad.o
      printf '\377\377' | dd of=bad.o bs=1 seek=$((container_offset + field)) conv=notrunc status=none
      expect_error 2 "bad.o: it is truncated or corrupt" check bad.o --gpus 80
    done
  done
  ar rc two.a k.o other.o
  head -c $(($(stat -c %s two.a) - $(stat -c %s other.o) - 60)) two.a >short.a
  expect_error 2 "its index names members" check short.a --gpus 80
  head -c 100 /dev/zero | dd of=k.fatbin bs=1 seek=80 conv=notrunc status=none
  expect_error 2 "corrupt" check k.fatbin --gpus 80
  ar rcT thin.a k.o
  : >empty
  for pair in "other.cu=not an ELF or PE" "thin.a=thin archive" "empty=it is empty" "missing=No such file"; do
    expect_error 2 "${pair#*=}" check k.o "${pair%=*}" --gpus 80
  done
  mkdir dir
  mv k.o thin.a dir
  expect_success gpuarch check dir --gpus 80
  expect_contains "dir/thin.a is a thin archive"
}

test_reports_skipped_unknown_entry_kinds() { # needs: cuda
  compile_cuda k.fatbin "80-real;90-real" -fatbin "$KERNEL_SOURCE"
  printf '\100' | dd of=k.fatbin bs=1 seek=16 conv=notrunc status=none
  expect_gpu_code k.fatbin "sass=[90] ptx=[]"
  expect_contains "skipped 1 entries"
}

test_path_without_gpu_code_fails() {
  expect_error 1 "contains no GPU code" check "$PROGRAM" --gpus 80
  mkdir empty
  expect_error 1 "empty contains no GPU code" check empty --gpus 80
  expect_error 2 "Name a file" inspect
  expect_error 2 "--driver-cuda" check empty --gpus 80 --driver-cuda 580
  expect_error 2 "names no GPU" check empty --gpus OFF
}

test_check_defaults_to_local_gpus_and_driver() { # needs: cuda
  compile_cuda k.o 75-virtual -c "$KERNEL_SOURCE"
  expect_error 1 "no GPU here to check against" check k.o
  set_mock_gpus "9.0 H100"
  FAKE_DRIVER_CUDA=19000 expect_success gpuarch check k.o
  expect_contains "H100 (9.0)" jit
  FAKE_DRIVER_CUDA=11000 expect_error 1 "error 222" check k.o
  FAKE_DRIVER_CUDA=11000 expect_error 1 "error 222" check k.o --gpus native
  FAKE_DRIVER_CUDA=11000 expect_error 1 "will not run on 9.0." check k.o --gpus native,H100,A100
  set_mock_gpus "6.1 P4" "9.0 H100"
  FAKE_DRIVER_CUDA=19000 expect_error 1 "P4 (6.1)" check k.o
  FAKE_DRIVER_CUDA=19000 expect_success gpuarch check k.o --gpu best
}

test_driver_must_support_gpu() { # needs: toolkits
  NVCC=$TOOLS/cuda-12.0/bin/nvcc
  compile_cuda k.o 50-virtual -c "$KERNEL_SOURCE"
  expect_verdict fails k.o "RTX 5090" --driver-cuda 12.4
  expect_contains "needs driver 570"
  expect_verdict jit k.o "GTX 1080" --driver-cuda 13.0
  expect_verdict fails k.o "GTX 1080" --driver-cuda 13.2
}

test_reads_elf_without_section_table() { # needs: cuda
  compile_cuda k 80-real "$KERNEL_SOURCE"
  head -c 8 /dev/zero | dd of=k bs=1 seek=40 conv=notrunc status=none
  expect_verdict native k 80
  head -c 100000 k >"cut"
  expect_error 2 truncated inspect cut
}

test_inspect_matches_cuobjdump() { # needs: toolkits cuda-libraries
  for file in "$CUDA_ROOT"/lib*/lib{curand.so,cufft.so,cudadevrt.a}; do
    [[ $file == */lib/* || ! -d $CUDA_ROOT/lib ]] || continue
    listed=$("$TOOLS/cuda-13.0/bin/cuobjdump" -lelf -lptx "$file" | grep -oE 'sm_[0-9]+a?\.(cubin|ptx)' | sort -u)
    expect_success gpuarch inspect "$file" --json
    for target in $listed; do
      key=sass name=${target%.*}
      [[ $target == *.cubin ]] || key=ptx
      assert_true "$target is missing" grep -qE "\"($key|without_kernels)\": \[[^]]*\"${name#sm_}f?\"" <<<"$STDOUT"
    done
  done
}
