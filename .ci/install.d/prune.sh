# shellcheck shell=bash disable=SC2154
# Dependencies of `gpuarch prune` and its tests: libcrypto (SHA-256), nvprune
# (reference output) and static cuBLAS.
install_conda nvprune cuda-nvprune=12.9
install_conda cublas-static --no-deps libcublas-static=12.8

# Adds libcrypto.a and its licence to the prefix for -DGPUARCH_STATIC_LIBS=ON.
make_static_libcrypto() {
  local prefix=$tools/static-libcrypto record
  micromamba create -q -y -p "$prefix" -c conda-forge --no-deps 'libopenssl-static=3'
  record=$(echo "$prefix"/conda-meta/libopenssl-static-*.json)
  mkdir -p "$tools/static-libs/share/licenses/libopenssl"
  find "$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$record")/info/licenses" -type f \
    -exec cp {} "$tools/static-libs/share/licenses/libopenssl" \;
  cp "$prefix/lib/libcrypto.a" "$tools/static-libs/lib"
}
[ -e "$tools/static-libs/lib/libcrypto.a" ] || rm -f "$tools/static-libcrypto/.installed"
install_once static-libcrypto make_static_libcrypto
