# A configure uses only the first copy of GPUArch that it loads. _gpuarch_check_version sets
# GPUArch_FOUND to whether that copy has the version that find_package requests.
function(_gpuarch_check_version)
  get_property(_gpuarch_copy GLOBAL PROPERTY GPUArch_MODULE)
  list(POP_FRONT _gpuarch_copy loaded_version)
  set(minimum "${GPUArch_FIND_VERSION}")
  string(REGEX MATCH "^[0-9]+" major "${loaded_version}")
  math(EXPR maximum "${major} + 1")
  set(expected "${minimum}")
  if(GPUArch_FIND_VERSION_RANGE)
    set(expected "${GPUArch_FIND_VERSION_RANGE}")
    set(maximum "${GPUArch_FIND_VERSION_MAX}")
  elseif(minimum VERSION_LESS major)
    set(maximum 0)
  endif()
  set(GPUArch_FOUND TRUE PARENT_SCOPE)
  if(
    expected STREQUAL ""
    OR loaded_version VERSION_EQUAL minimum
    OR
      (
        loaded_version VERSION_GREATER minimum
        AND loaded_version VERSION_LESS maximum
        AND NOT GPUArch_FIND_VERSION_EXACT
      )
    OR (loaded_version VERSION_EQUAL maximum AND GPUArch_FIND_VERSION_RANGE_MAX STREQUAL "INCLUDE")
  )
    return()
  endif()
  set(reason "version ${expected} is requested, and ${_gpuarch_copy} is ${loaded_version}")
  if(NOT _gpuarch_copy STREQUAL CMAKE_CURRENT_LIST_FILE)
    string(APPEND reason ". That copy was loaded before ${CMAKE_CURRENT_LIST_FILE}: update it")
  endif()
  set(GPUArch_FOUND FALSE PARENT_SCOPE)
  set(GPUArch_NOT_FOUND_MESSAGE "${reason}" PARENT_SCOPE)
  if(GPUArch_FIND_REQUIRED)
    message(FATAL_ERROR " GPUArch is required, but ${reason}.")
  elseif(NOT GPUArch_FIND_QUIETLY)
    message(STATUS "Could NOT find GPUArch: ${reason}")
  endif()
endfunction()
