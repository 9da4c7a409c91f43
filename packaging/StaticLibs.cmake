# Statically links libarchive and the decompression libraries, so that the program needs only libc,
# and installs their licences. Each is found through CMAKE_PREFIX_PATH, with its licence in the same
# prefix.
include(GNUInstallDirs)

# Installs the licence of the library at `path`. `name` is the library's directory in
# share/licenses, and `package` is its Debian package name.
function(install_licence path name package)
  string(REGEX REPLACE "/lib(64)?/([^/]+/)?[^/]+$" "/share" share "${path}")
  file(GLOB licences "${share}/licenses/${name}/*" "${share}/doc/${package}/copyright")
  if(NOT licences)
    message(
      FATAL_ERROR
      "The licence of ${path} must ship with it. Put it in ${share}/licenses/${name}."
    )
  endif()
  install(FILES ${licences} DESTINATION "${CMAKE_INSTALL_DOCDIR}/third-party/${name}")
endfunction()

function(link_static_library library name package)
  set(file ${CMAKE_STATIC_LIBRARY_PREFIX}${library}${CMAKE_STATIC_LIBRARY_SUFFIX})
  find_library(GPUArch_STATIC_${library} ${file})
  set(path "${GPUArch_STATIC_${library}}")
  if(NOT path)
    message(
      FATAL_ERROR
      "GPUARCH_STATIC_LIBS needs ${file}. Install ${package}, or add its prefix to "
      "CMAKE_PREFIX_PATH."
    )
  endif()
  target_link_libraries(gpuarch_tool PUBLIC "${path}")
  install_licence("${path}" ${name} ${package})
endfunction()

# libarchive is linked first, because it depends on the other libraries.
link_static_library(archive libarchive libarchive-dev)
link_static_library(z zlib zlib1g-dev)
link_static_library(zstd zstd libzstd-dev)
link_static_library(lz4 lz4-c liblz4-dev)
link_static_library(lzma liblzma liblzma-dev)
link_static_library(bz2 bzip2 libbz2-dev)
if(NOT WIN32)
  # libcrypto provides SHA-256 for `gpuarch prune`.
  link_static_library(crypto libopenssl libssl-dev)
endif()
set_property(
  SOURCE helper/tool/archive/optional_libraries.c
  PROPERTY COMPILE_DEFINITIONS GA_STATIC_LIBS
)

# ISA-L is optional and speeds up wheel decompression. It is a shared library, loaded on demand.
find_library(GPUArch_ISAL libisal.so.2)
if(GPUArch_ISAL)
  get_filename_component(file "${GPUArch_ISAL}" REALPATH)
  install(FILES "${file}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/gpuarch" RENAME libisal.so.2)
  install_licence("${GPUArch_ISAL}" isa-l libisal2)
endif()
