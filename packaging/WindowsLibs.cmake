# Installs libarchive and the DLLs that it imports, with their licences, from the conda environment
# for Windows that GPUARCH_DLL_PREFIX names. The tool loads them from lib/gpuarch on demand.
include(GNUInstallDirs)

# Installs the DLLs that match the glob patterns in ARGN, and the licences in
# share/licenses/`package`.
function(install_dlls package)
  file(GLOB licences "${GPUARCH_DLL_PREFIX}/share/licenses/${package}/*")
  list(TRANSFORM ARGN PREPEND "${GPUARCH_DLL_PREFIX}/Library/bin/")
  file(GLOB dlls ${ARGN})
  if(NOT dlls OR NOT licences)
    message(FATAL_ERROR "GPUARCH_DLL_PREFIX lacks ${ARGN} or share/licenses/${package}.")
  endif()
  install(FILES ${dlls} DESTINATION "${CMAKE_INSTALL_LIBDIR}/gpuarch")
  install(FILES ${licences} DESTINATION "${CMAKE_INSTALL_DOCDIR}/third-party/${package}")
endfunction()

install_dlls(libarchive archive.dll)
install_dlls(libzlib zlib.dll)
install_dlls(zstd zstd.dll)
install_dlls(lz4-c lz4.dll)
install_dlls(liblzma liblzma.dll)
install_dlls(bzip2 libbz2.dll)
install_dlls(openssl libcrypto-*.dll)
install_dlls(libiconv iconv.dll charset.dll)
install_dlls(libxml2-16 libxml2.dll)
install_dlls(icu icuuc[0-9]*.dll icudt[0-9]*.dll)
install_dlls(vc14_runtime vcruntime140.dll vcruntime140_1.dll msvcp140.dll)
