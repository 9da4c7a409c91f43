# The library search of check, compared with the dynamic loader.
# shellcheck source=tests/support/packages.sh
. "$SOURCE/tests/support/packages.sh"

# LAYOUT_COUNT overrides the number of layouts.
test_search_matches_ldd_on_random_layouts() { # needs: cuda python ldd
  compile_kernels k.fatbin 90-real
  assemble_data_object code.o .nv_fatbin k.fatbin
  expect_success "$PYTHON" "$SOURCE/tests/support/compare_with_ldd.py" "$PROGRAM" "$(find_host_program ldd)" "${LAYOUT_COUNT:-60}"
}

test_shadowed_library_fails() { # needs: cuda libarchive python
  compile_kernels k.fatbin 90-real
  assemble_data_object code.o .nv_fatbin k.fatbin
  link_symbol_library env/nvjitlink/libnvJitLink.so.12 __nvJitLinkComplete_12_1 __nvJitLinkComplete_12_4
  link_symbol_library old/libnvJitLink.so.12 __nvJitLinkComplete_12_1
  link_c_library env/cusparse/libcusparse.so.12 \
    'void __nvJitLinkComplete_12_4(void); __attribute__((weak)) void nvJitLinkOptional(void);
     void f(void) { __nvJitLinkComplete_12_4(); nvJitLinkOptional(); }' \
    code.o env/nvjitlink/libnvJitLink.so.12 "-Wl,--enable-new-dtags,-rpath,$ORIGIN/../nvjitlink"
  install_package env cusparse 12.5
  local load=("$PYTHON" -c 'import ctypes; ctypes.CDLL("env/cusparse/libcusparse.so.12")')
  expect_success "${load[@]}"
  expect_gpu_verdict native H100 env
  LD_LIBRARY_PATH=$PWD/old run_command "${load[@]}"
  expect_contains "undefined symbol: __nvJitLinkComplete_12_4"
  LD_LIBRARY_PATH=$PWD/old expect_gpu_verdict fails H100 env
  expect_contains "cusparse 12.5" __nvJitLinkComplete_12_4 "$PWD/old/libnvJitLink.so.12 (found through LD_LIBRARY_PATH)"
}

test_absent_opened_library_is_notice() { # needs: cuda
  compile_kernels k.fatbin 90-real
  assemble_data_object code.o .nv_fatbin k.fatbin
  link_c_library env/libtranslate.so \
    'const char *names[] = {"libcublas.so.7", "libcurand.so.3", "libcurand.so.4", "cannot load libcufft.so.2"};' code.o
  link_library env/libcublas.so.13 k.fatbin -Wl,-soname,libcublas.so.13
  link_library env/libcurand.so.4 k.fatbin -Wl,-soname,libcurand.so.4
  expect_success gpuarch check env --gpus 90
  expect_contains "were not found: libcublas.so.7 (for libtranslate.so)."
}

test_follows_pe_delay_imports() { # needs: cuda libarchive x86_64-w64-mingw32-gcc lld-link
  compile_kernels k.fatbin 80-real
  mkdir pkg
  printf '%s\n' '__asm__(".section .nv_fatb,\"dr\"\n.incbin \"k.fatbin\"\n.text");' 'void launch(void) {}' >kernels.c
  echo 'void launch(void); void f(void) { launch(); } void __delayLoadHelper2(void) {}' >module.c
  PATH=$HOST_PATH run_checked x86_64-w64-mingw32-gcc -c kernels.c module.c
  PATH=$HOST_PATH run_checked lld-link -dll -noentry -export:launch kernels.o -out:pkg/kernels.dll
  PATH=$HOST_PATH run_checked lld-link -dll -noentry module.o pkg/kernels.lib -delayload:kernels.dll -out:pkg/module.pyd
  expect_error 1 "kernels.dll (needed by module.pyd)" check pkg/module.pyd --gpus 90
}
