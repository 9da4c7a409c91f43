include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The CMake package is installed in share/cmake, because before project() CMake searches neither
# lib64 nor multiarch directories.
set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/GPUArch")
set(program_dir "${CMAKE_INSTALL_BINDIR}")

function(get_relative_install_path out from to)
  get_filename_component(from "${from}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
  get_filename_component(to "${to}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
  file(RELATIVE_PATH path "${from}" "${to}")
  set(${out} "${path}" PARENT_SCOPE)
endfunction()
get_relative_install_path(package_to_program "${package_dir}" "${program_dir}")
get_relative_install_path(
  pkgconfig_to_include
  "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
  "${CMAKE_INSTALL_INCLUDEDIR}"
)
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE dl_flags)

configure_file(GPUArchConfig.cmake.in GPUArchConfig.cmake @ONLY)
configure_file(gpuarch.pc.in gpuarch.pc @ONLY)
configure_file(gpuarch.1.in gpuarch.1 @ONLY)
write_basic_package_version_file(
  GPUArchConfigVersion.cmake
  COMPATIBILITY SameMajorVersion
  ARCH_INDEPENDENT
)

# The installed library also has internal linkage for its private symbols. See
# helper/runtime/begin_private.h.
target_compile_options(gpuarch_library PRIVATE "$<$<C_COMPILER_ID:GNU>:-fwhole-program;-fno-lto>")

set(made "${CMAKE_CURRENT_BINARY_DIR}")
install(TARGETS gpuarch gpuarch_library)
install(FILES ../helper/include/gpuarch.h TYPE INCLUDE)
install(FILES "${made}/gpuarch.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${made}/gpuarch.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(
  FILES gpuarch.bash
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions"
  RENAME gpuarch
)
install(FILES ../LICENSE TYPE DOC)
install(
  FILES "${made}/GPUArchConfig.cmake" "${made}/GPUArchConfigVersion.cmake"
  DESTINATION "${package_dir}"
)
# The sources are installed to build GPUArch::gpuarch, and to build the helper if the installed
# program cannot run.
install(DIRECTORY ../cmake/ ../helper DESTINATION "${package_dir}" PATTERN LICENSE EXCLUDE)

if(SKBUILD)
  # Install a second copy in the scripts directory, so that gpuarch runs without starting Python.
  install(TARGETS gpuarch DESTINATION "${SKBUILD_SCRIPTS_DIR}")
  # CMake searches the prefix of each directory on PATH, but not its site-packages.
  install(
    FILES PythonPackageConfig.cmake
    DESTINATION "${SKBUILD_DATA_DIR}/share/cmake/GPUArch"
    RENAME GPUArchConfig.cmake
  )
  install(
    FILES "${made}/GPUArchConfigVersion.cmake"
    DESTINATION "${SKBUILD_DATA_DIR}/share/cmake/GPUArch"
  )
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME gpuarch)
set(
  CPACK_PACKAGE_FILE_NAME
  "gpuarch-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}"
)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake (>= 3.18)")
set(
  CPACK_PACKAGE_CONTACT
  "The GPUArch authors <gpuarch@example.org>"
  CACHE STRING
  "The maintainer of the .deb. Set your own name and address before you publish it"
)
set(
  CPACK_PACKAGE_DESCRIPTION
  "GPUArch is a CMake module and a program. It detects NVIDIA GPUs, chooses the
CUDA architectures to compile for, and tells whether a program or a package
will run on a GPU."
)
set(CPACK_GPUARCH_MULTIARCH "${CMAKE_LIBRARY_ARCHITECTURE}")
set(
  CPACK_PRE_BUILD_SCRIPTS
  "${CMAKE_CURRENT_SOURCE_DIR}/debian.cmake"
  "${CMAKE_CURRENT_SOURCE_DIR}/tarball.cmake"
)
set(
  CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "libarchive13 | libarchive13t64, zlib1g, libzstd1, liblz4-1, libisal2, libssl3 | libssl3t64"
)
include(CPack)
