# The GPUARCH_STATIC_LIBS build, on a system where no compression library can be loaded.
# shellcheck source=tests/support/inputs.sh
. "$SOURCE/tests/support/inputs.sh"

test_static_build_reads_all_archive_formats() { # needs: cuda toolkits zip zstd xz bzip2
  link_host_programs zip zstd xz bzip2
  CC=$(find_host_program gcc) expect_success "$CMAKE" -S "$SOURCE" -B tree -DCMAKE_BUILD_TYPE=Debug -DBUILD_TESTING=OFF \
    -DGPUARCH_STATIC_LIBS=ON -DCMAKE_PREFIX_PATH="$TOOLS/static-libs"
  expect_success "$CMAKE" --build tree --parallel 2
  expect_success "$CMAKE" --install tree --prefix prefix
  for name in libarchive zlib zstd lz4-c liblzma bzip2 isa-l; do
    assert_true "expected an installed license for $name" compgen -G "prefix/share/doc/*/third-party/$name/*" >/dev/null
  done

  build_test_libraries
  zip -q k.whl old.so
  zip -q -P password secret.zip old.so
  for suffix in gz bz2 xz zst; do tar caf k.tar.$suffix old.so; done
  zip -q0 k.conda k.tar.zst
  seq 9000 >numbers
  zip -q crc.zip numbers
  printf XXXX | dd of=crc.zip bs=1 seek=14 conv=notrunc status=none
  # These fatbins have no kernels, which is detectable only after decompression.
  echo 'int host_only() { return 1; }' >host.cu
  NVCC=$TOOLS/cuda-12.8/bin/nvcc
  compile_cuda lz4.fatbin 80-real -fatbin host.cu -Xfatbin -compress-all
  compile_cuda zstd.fatbin 80-real -fatbin host.cu -Xfatbin -compress-all --compress-mode=size

  # Empty files on LD_LIBRARY_PATH shadow the system libraries.
  for name in archive.so.13 z.so.1 zstd.so.1 lz4.so.1 lzma.so.5 bz2.so.1 bz2.so.1.0 isal.so.2; do : >lib/lib$name; done
  expect_error 2 "requires libarchive" inspect k.whl
  for file in *.fatbin; do expect_gpu_code "$file" "sass=[80] ptx=[]"; done

  PROGRAM=$TEST_DIR/prefix/bin/gpuarch
  for file in k.*; do expect_gpu_code "$file" "sass=[80] ptx=[]"; done
  for file in *.fatbin; do expect_gpu_code "$file" "sass=[] ptx=[]"; done
  expect_error 2 "secret.zip: it is encrypted" inspect secret.zip
  # Only the ISA-L code path prints the expected CRC error message.
  expect_error 2 "a member has the wrong CRC" inspect crc.zip
}
