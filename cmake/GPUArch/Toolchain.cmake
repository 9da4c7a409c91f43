# Reads a toolchain file before project() does. include() would trigger the file's include guard, so
# a child project reads the file, with a copy of this scope's variables. The child project also
# reports the CUDA toolkit that a Visual Studio generator will choose.

# Adds the toolchain file's settings to the protocol message. `list_variable` is the value of the
# normal variable CMAKE_CUDA_ARCHITECTURES, if there is one.
function(_gpuarch_add_toolchain list_variable)
  if(NOT DEFINED CMAKE_CROSSCOMPILING) # project() has not read the toolchain file yet.
    _gpuarch_evaluate_toolchain(fields errors TRUE)
    if(CMAKE_TOOLCHAIN_FILE AND NOT errors STREQUAL "")
      message(
        FATAL_ERROR
        " GPUArch: The toolchain file ${CMAKE_TOOLCHAIN_FILE} could not be read:\n${errors}"
      )
    endif()
    string(APPEND _gpuarch_message "${fields}")
  endif()
  # Autofill adapts a project's architecture list to the selected GPUs, but not a toolchain file's.
  # _TOOLCHAIN_DEFAULT lets the helper determine the origin of `list_variable`.
  if(CMAKE_TOOLCHAIN_FILE AND _gpuarch_autofill AND NOT list_variable STREQUAL "")
    _gpuarch_evaluate_toolchain(fields errors FALSE)
    if("\n${fields}" MATCHES "\n_TOOLCHAIN_LIST=([^\n]*)")
      _gpuarch_add_field(_TOOLCHAIN_DEFAULT "${CMAKE_MATCH_1}")
    endif()
  endif()
  set(_gpuarch_message "${_gpuarch_message}" PARENT_SCOPE)
endfunction()

# Sets `out` to message fields for the variables that the toolchain file changes, and `out_errors`
# to the child CMake's error output if it fails.
function(_gpuarch_evaluate_toolchain out out_errors copies_normal_variables)
  set(file "${CMAKE_TOOLCHAIN_FILE}")
  get_cmake_property(names VARIABLES)
  list(REMOVE_DUPLICATES names)
  set(excluded "^(CMAKE_(PROJECT_|TOOLCHAIN_FILE$)|ARG[CNV][0-9]*$|_gpuarch)|_DEPRECATED$")
  list(FILTER names EXCLUDE REGEX "${excluded}|[^A-Za-z0-9_]")
  set(expected "CUDA_|CXX_|SYS|BUILD_TYPE|FIND_ROOT|[A-Z]+_PATH$|(CURRENT_)?(SOURCE|BINARY)_DIR$")
  set(_gpuarch_cache "")
  set(_gpuarch_normal "")
  foreach(name IN LISTS names)
    get_property(_gpuarch_type CACHE ${name} PROPERTY TYPE)
    if(_gpuarch_type AND NOT _gpuarch_type MATCHES "INTERNAL|STATIC")
      _gpuarch_quote_argument(value "$CACHE{${name}}")
      string(APPEND _gpuarch_cache "set(${name} ${value} CACHE STRING \"\")\n")
    endif()
    if(
      copies_normal_variables
      AND NOT "${${name}}" STREQUAL "$CACHE{${name}}"
      AND (NOT name MATCHES "^CMAKE_" OR name MATCHES "^CMAKE_(${expected})")
    )
      _gpuarch_quote_argument(value "${${name}}")
      string(APPEND _gpuarch_normal "set(${name} ${value})\n")
    endif()
  endforeach()

  if(file AND EXISTS "${CMAKE_BINARY_DIR}/${file}")
    set(file "${CMAKE_BINARY_DIR}/${file}")
  elseif(file)
    get_filename_component(file "${file}" ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
  endif()
  foreach(name INSTANCE PLATFORM TOOLSET)
    if(CMAKE_GENERATOR_${name})
      _gpuarch_quote_argument(value "${CMAKE_GENERATOR_${name}}")
      string(APPEND _gpuarch_cache "set(CMAKE_GENERATOR_${name} ${value} CACHE INTERNAL \"\")\n")
    endif()
  endforeach()
  get_cmake_property(module GPUArch_MODULE)
  list(POP_FRONT module)
  _gpuarch_quote_argument(module "${module}")
  set(directory "${CMAKE_BINARY_DIR}/CMakeFiles/GPUArch/toolchain")
  file(REMOVE_RECURSE "${directory}")
  file(WRITE "${directory}/cache.cmake" "${_gpuarch_cache}")
  set(text "cmake_minimum_required(VERSION 3.18...4.4)\nset(_gpuarch_definitions_only TRUE)\n")
  string(APPEND text "include(${module})\n${_gpuarch_normal}_gpuarch_record_toolchain(before)\n")
  string(APPEND text "project(GPUArchToolchain NONE)\n_gpuarch_record_toolchain(after)\n")
  file(WRITE "${directory}/CMakeLists.txt" "${text}")
  execute_process(
    COMMAND
      "${CMAKE_COMMAND}" -S "${directory}" -B "${directory}/build" -G "${CMAKE_GENERATOR}" -C
      "${directory}/cache.cmake" "-DCMAKE_TOOLCHAIN_FILE=${file}" -DVCPKG_MANIFEST_INSTALL=OFF
    OUTPUT_QUIET
    ERROR_VARIABLE errors
    RESULT_VARIABLE result
  )
  if(result EQUAL 0)
    file(READ "${directory}/build/request" fields)
    set(${out} "${fields}" PARENT_SCOPE)
    set(${out_errors} "" PARENT_SCOPE)
  else()
    set(${out} "" PARENT_SCOPE)
    set(${out_errors} "${errors}(status ${result})" PARENT_SCOPE)
  endif()
endfunction()

# Runs in the child project, before and after project(), to record the toolchain file's changes.
function(_gpuarch_record_toolchain when)
  set(_gpuarch_message "")
  execute_process(COMMAND "${CMAKE_COMMAND}" -E environment OUTPUT_VARIABLE text)
  string(REGEX MATCHALL "\n[A-Za-z0-9_]+=" names "\n${text}")
  string(REGEX REPLACE "[\n=]" "" names "${names}")
  foreach(name IN LISTS names)
    set(_gpuarch_before_${name} "$ENV{${name}}" PARENT_SCOPE)
    if(NOT "$ENV{${name}}" STREQUAL "${_gpuarch_before_${name}}")
      _gpuarch_add_field(ENV{${name}} "$ENV{${name}}")
    endif()
  endforeach()
  set(_gpuarch_list_before "${CMAKE_CUDA_ARCHITECTURES}" PARENT_SCOPE)
  if(when STREQUAL "after")
    if(NOT "${CMAKE_CUDA_ARCHITECTURES}" STREQUAL "${_gpuarch_list_before}")
      _gpuarch_add_field(_TOOLCHAIN_LIST "${CMAKE_CUDA_ARCHITECTURES}")
    endif()
    _gpuarch_add_variables(
      "GPUARCH_.*|CUDAToolkit_ROOT|CUDA_TOOLKIT_ROOT_DIR|CMAKE_CUDA_(FLAGS.*|(HOST_)?COMPILER)"
      "CMAKE_(CXX_COMPILER|SYSTEM_NAME|SYSTEM_PROCESSOR|CROSSCOMPILING|VS_PLATFORM_TOOLSET_CUDA.*)"
      "CMAKE_(PREFIX_PATH|PROGRAM_PATH|FIND_ROOT_PATH|SYSROOT)"
    )
    file(WRITE "${PROJECT_BINARY_DIR}/request" "${_gpuarch_message}")
  endif()
endfunction()
