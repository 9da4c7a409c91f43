# `gpuarch run` passes this file to each CMake configure with -C. It enables autofill in the cache,
# so the setting persists in the build directory. Existing project includes are preserved.
set(_gpuarch_autofill "${CMAKE_CURRENT_LIST_DIR}/GPUArchAuto.cmake")
if("${CMAKE_PROJECT_INCLUDE_BEFORE}" MATCHES "^$|^[^;]*/GPUArchAuto\\.cmake$")
  set(CMAKE_PROJECT_INCLUDE_BEFORE "${_gpuarch_autofill}" CACHE STRING "GPUArch's autofill" FORCE)
elseif(CMAKE_VERSION VERSION_LESS 3.24)
  message(
    WARNING
    " GPUArch: Autofill is off, because CMAKE_PROJECT_INCLUDE_BEFORE is in use.\n"
    "  Add this line to ${CMAKE_PROJECT_INCLUDE_BEFORE}: include(\"${_gpuarch_autofill}\")"
  )
else()
  set(_gpuarch_includes "${CMAKE_PROJECT_TOP_LEVEL_INCLUDES}")
  list(FILTER _gpuarch_includes EXCLUDE REGEX "GPUArchAuto\\.cmake$")
  list(APPEND _gpuarch_includes "${_gpuarch_autofill}")
  set(CMAKE_PROJECT_TOP_LEVEL_INCLUDES "${_gpuarch_includes}" CACHE STRING "With autofill" FORCE)
  unset(_gpuarch_includes)
endif()
set(_GPUArch_COPY_MODULE ON CACHE INTERNAL "See GPUArch/ModuleCopy.cmake")
unset(_gpuarch_autofill)
