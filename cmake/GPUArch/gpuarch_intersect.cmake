# gpuarch_intersect(<out> SUPPORTED <entry>... [FROM <entry>...])
#
# The list for code that needs one of SUPPORTED, given the build's list. It may be empty.
function(gpuarch_intersect out)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SUPPORTED;FROM")
  if(NOT DEFINED arg_SUPPORTED OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: gpuarch_intersect(<out> SUPPORTED <entry>... [FROM <entry>...])")
  endif()
  get_directory_property(answer GPUArch_ANSWER)
  if(NOT answer AND CMAKE_CUDA_COMPILER AND NOT DEFINED GPUArch_FOUND)
    message(
      FATAL_ERROR
      "gpuarch_intersect: Call find_package(GPUArch) in this directory, or above it."
    )
  endif()
  set(_gpuarch_request "")
  set(
    settings
    "CMAKE_CUDA_ARCHITECTURES;CMAKE_CUDA_COMPILER_LOADED;GPUARCH_ALIASES;GPUARCH_MIN_ARCH"
  )
  foreach(name arg_SUPPORTED arg_FROM CMAKE_SOURCE_DIR ${settings})
    _gpuarch_add(${name} "${${name}}")
  endforeach()
  # Projects repeat the same question for hundreds of kernels.
  string(MD5 key "${answer};${arg_KEYWORDS_MISSING_VALUES};${_gpuarch_request}")
  get_property(_gpuarch_result GLOBAL PROPERTY GPUArch_INTERSECTION_${key})
  if(NOT _gpuarch_result AND NOT "FROM" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    _gpuarch_step(intersect "${_gpuarch_request}")
    set_property(GLOBAL PROPERTY GPUArch_INTERSECTION_${key} "${_gpuarch_result}")
  endif()
  set(${out} "${_gpuarch_result}" PARENT_SCOPE)
endfunction()
