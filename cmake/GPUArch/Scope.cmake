# Appends the calling scope's variables to the protocol message in the caller's `_gpuarch_message`.
# helper/configure/configure.h describes the message format.

function(_gpuarch_add_field name value)
  string(REPLACE "\n" "\n " value "${value}")
  set(_gpuarch_message "${_gpuarch_message}${name}=${value}\n" PARENT_SCOPE)
endfunction()

# Adds each variable whose whole name matches one of the regular expressions in ARGN.
function(_gpuarch_add_variables)
  list(JOIN ARGN "|" pattern)
  get_cmake_property(names VARIABLES)
  list(FILTER names INCLUDE REGEX "^(${pattern})$")
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    string(REPLACE "\n" "\n " _gpuarch_value "${${name}}")
    string(APPEND _gpuarch_message "${name}=${_gpuarch_value}\n")
  endforeach()
  set(_gpuarch_message "${_gpuarch_message}" PARENT_SCOPE)
endfunction()

# Sets `out` to TRUE if CMake will reuse an earlier identification of the CUDA compiler. CMake
# ignores CMakeCUDACompiler.cmake if the cache has been deleted.
function(_gpuarch_is_identified out)
  set(file "${CMAKE_BINARY_DIR}/CMakeFiles/${CMAKE_VERSION}/CMakeCUDACompiler.cmake")
  set(${out} "" PARENT_SCOPE)
  if(CMAKE_PLATFORM_INFO_INITIALIZED AND EXISTS "${file}")
    set(${out} TRUE PARENT_SCOPE)
  endif()
endfunction()

# Adds the cache entries that may select CUDA architectures to the message. An entry's help string
# identifies who set the entry.
function(_gpuarch_add_cache_entries step tokens)
  get_cmake_property(names CACHE_VARIABLES)
  # A tab marks each matching name. One regular expression for all `tokens` would take ten times as
  # long.
  list(TRANSFORM names APPEND "\t" REGEX "^(SM|CMAKE_CUDA_(FLAGS|COMPILER$)|[Gg][Pp][Uu][Aa]rch_)")
  foreach(token IN LISTS tokens ITEMS CUDA_HOST_COMPILER CUDA_NVCC_FLAGS)
    string(REPLACE ${token} "${token}\t" names "${names}")
  endforeach()
  list(FILTER names INCLUDE REGEX "\t")
  string(REPLACE "\t" "" names "${names}")
  list(FILTER names EXCLUDE REGEX "_KEPT_")
  if(step STREQUAL "find" AND _gpuarch_autofill AND EXISTS /proc/self/cmdline)
    file(STRINGS /proc/self/cmdline command_line)
    _gpuarch_label_preset_entries("${names}" "${command_line}")
  endif()
  foreach(name IN LISTS names)
    get_property(_gpuarch_help CACHE "${name}" PROPERTY HELPSTRING)
    string(REPLACE "\n" " " _gpuarch_help "${_gpuarch_help}")
    string(REPLACE "\n" "\n " value "$CACHE{${name}}")
    string(APPEND _gpuarch_message "CACHE{${name}}=${value}\nHELP{${name}}=${_gpuarch_help}\n")
    get_property(_gpuarch_type CACHE "${name}" PROPERTY TYPE)
    string(APPEND _gpuarch_message "TYPE{${name}}=${_gpuarch_type}\n")
    if(step STREQUAL "audit")
      get_property(_gpuarch_choices CACHE "${name}" PROPERTY STRINGS)
      _gpuarch_add_field("STRINGS{${name}}" "${_gpuarch_choices}")
    endif()
  endforeach()
  set(_gpuarch_message "${_gpuarch_message}" PARENT_SCOPE)
endfunction()

function(_gpuarch_add_scope step)
  set(
    tokens
    "ARCH;_arch;COMPUTE_;GENCODE;_SM;_CC;CAPABILIT;CUDA_GENERATION;GPU_TARGET;_GPU;CUDA_TARGET"
  )
  _gpuarch_add_cache_entries(${step} "${tokens}")
  set(always "GPUARCH_.*|_?GPUArch_KEPT_.*|CMAKE_(SOURCE_DIR|VERSION|ROOT)")
  if(step STREQUAL "audit") # The audit describes each directory separately.
    _gpuarch_add_variables("${always}")
    set(_gpuarch_message "${_gpuarch_message}" PARENT_SCOPE)
    return()
  endif()
  _gpuarch_add_variables(
    "${always}|GPUArch_(FIND_.*|MPI_CUDA_AWARE)|_gpuarch_(autofill|full_list|project_rules|fitted_from)"
    "MPI(_[A-Za-z]+_COMPILER|_HOME|_EXECUTABLE_SUFFIX|EXEC_EXECUTABLE)"
    "CUDAToolkit_(ROOT|BIN_DIR)|CUDA_TOOLKIT_ROOT_DIR|_CUDA_CMP0104|Kokkos_ENABLE_CUDA|PROJECT_NAME"
    "CMAKE_CUDA_(ARCHITECTURES|FLAGS.*|COMPILER(_LOADED|_WORKS|_ID_FLAGS_ALWAYS)?|HOST_COMPILER)"
  )
  _gpuarch_add_variables( # Older CMake versions allow at most nine groups in a regular expression.
    "CMAKE_(PREFIX_PATH|PROGRAM_PATH|FIND_ROOT_PATH|SYSROOT|TOOLCHAIN_FILE|CROSSCOMPILING|COMMAND"
    "GENERATOR|GENERATOR_TOOLSET|VS_PLATFORM_TOOLSET_CUDA.*|USER_MAKE_RULES_OVERRIDE_CUDA|CXX_COMPILER"
    "CXX_STANDARD|CUDA_STANDARD(_REQUIRED)?|SYSTEM_NAME|SYSTEM_PROCESSOR|BUILD_TYPE|CACHEFILE_DIR)"
    "CMAKE_(C_COMPILER|CUDA_HOST_LINK_LAUNCHER|(CUDA_HOST|CXX)_IMPLICIT_LINK_DIRECTORIES)"
    "CUDA_HOST_COMPILER|CMAKE_MINIMUM_REQUIRED_VERSION|_gpuarch_cmp0104|_gpuarch_original_.*"
  )
  if(step MATCHES "^findcuda")
    _gpuarch_add_variables(
      "CUDA_(WRAP_OPTION_)?NVCC_FLAGS.*|CUDA_NVCC_EXECUTABLE|_cuda_nvcc_flags_config"
      "CUDA_LIBRARIES|CUDA_cudadevrt_LIBRARY"
      "format_flag|nvcc_flags|cuda_compile_intermediate_directory|_gpuarch_findcuda_.*"
    )
    _gpuarch_add_field(_STATE_FILE "${_gpuarch_state_file}")
  endif()
  if(EXISTS /proc/self/cmdline)
    string(REPLACE ";" "|" tokens "${tokens};^(-D)?SM;CUDA_;^-C;^--preset;cmake(-gui)?$")
    file(STRINGS /proc/self/cmdline tokens REGEX "${tokens}")
    _gpuarch_add_field(_COMMAND_LINE ";${tokens}")
  endif()

  # Clear the cache entry CMAKE_CUDA_ARCHITECTURES temporarily to detect a normal variable of that
  # name, even one with the same value.
  set(variable "${CMAKE_CUDA_ARCHITECTURES}")
  if(DEFINED CACHE{CMAKE_CUDA_ARCHITECTURES})
    set(cached "$CACHE{CMAKE_CUDA_ARCHITECTURES}")
    set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE "")
    set(variable "${CMAKE_CUDA_ARCHITECTURES}")
    set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE "${cached}")
  endif()
  _gpuarch_add_field(_LIST_VARIABLE "${variable}")

  get_cmake_property(multi_config GENERATOR_IS_MULTI_CONFIG)
  get_directory_property(options COMPILE_OPTIONS)
  _gpuarch_add_field(_MULTI_CONFIG "${multi_config}")
  _gpuarch_add_field(_COMPILE_OPTIONS "${options}")
  if(CMAKE_CURRENT_BINARY_DIR STREQUAL CMAKE_BINARY_DIR)
    _gpuarch_add_field(_TOP_LEVEL TRUE)
  endif()
  _gpuarch_is_identified(identified)
  _gpuarch_add_field(_IDENTIFIED "${identified}")
  if((CMAKE_TOOLCHAIN_FILE OR CMAKE_GENERATOR MATCHES "^Visual Studio") AND step STREQUAL "find")
    _gpuarch_add_toolchain("${variable}")
  endif()
  set(_gpuarch_message "${_gpuarch_message}" PARENT_SCOPE)
endfunction()

function(_gpuarch_quote_argument out text)
  string(REGEX REPLACE "([\\\"$])" "\\\\\\1" text "${text}")
  set(${out} "\"${text}\"" PARENT_SCOPE)
endfunction()
