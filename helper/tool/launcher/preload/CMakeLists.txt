# The CMake script and preload library for `gpuarch run`, built next to the executable.
file(
  WRITE "${PROJECT_BINARY_DIR}/GPUArchRun.cmake"
  "include([==[${PROJECT_SOURCE_DIR}/cmake/GPUArchRun.cmake]==])\n"
)

# Only glibc passes argc and argv to a library's constructor.
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h GPUArch_HAS_GLIBC)
if(NOT GPUArch_HAS_GLIBC)
  return()
endif()

# Every build process loads this library, so it must not depend on a sanitizer or coverage runtime.
string(REGEX REPLACE "-fsanitize[^ ]*|--coverage|-static" "" CMAKE_C_FLAGS "${CMAKE_C_FLAGS}")
add_library(gpuarch_preload MODULE preload.c exec.c)
target_link_libraries(gpuarch_preload PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(
  gpuarch_preload
  PROPERTIES PREFIX "" OUTPUT_NAME gpuarch-preload LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
)
add_dependencies(gpuarch gpuarch_preload)
include(GNUInstallDirs)
install(TARGETS gpuarch_preload DESTINATION "${CMAKE_INSTALL_LIBDIR}/gpuarch")
