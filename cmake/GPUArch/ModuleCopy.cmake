# Copies the module and the helper into a build directory that `gpuarch run` configured, so that it
# can reconfigure after GPUArch is uninstalled, as with a temporary virtual environment. The cache
# names a generated script, which loads the installed module if it exists, and otherwise the copy.
cmake_policy(VERSION 3.18...4.4)
function(_gpuarch_copy_module)
  get_filename_component(module "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" DIRECTORY)
  get_property(_gpuarch_helper GLOBAL PROPERTY GPUArch_HELPER)
  if(NOT _gpuarch_helper)
    return()
  endif()
  set(directory "${CMAKE_BINARY_DIR}/.gpuarch-module")
  # ModuleCopy.cmake is excluded, so that loading the copy does not copy it again. file(COPY) skips
  # unchanged files.
  file(
    COPY "${module}/GPUArch" "${module}/FindGPUArch.cmake" "${module}/GPUArchAuto.cmake"
    DESTINATION "${directory}/copy"
    NO_SOURCE_PERMISSIONS
    PATTERN ModuleCopy.cmake
    EXCLUDE
  )
  file(COPY "${_gpuarch_helper}" DESTINATION "${directory}/copy" FOLLOW_SYMLINK_CHAIN)
  file(WRITE "${directory}/.gitignore" "*\n")

  get_filename_component(helper_name "${_gpuarch_helper}" NAME)
  _gpuarch_quote_argument(installed "${module}/GPUArchAuto.cmake")
  set(script "${directory}/GPUArchAuto.cmake")
  set(
    text
    "if(EXISTS ${installed})
  include(${installed})
elseif(NOT COMMAND _gpuarch_configure)
  set_property(GLOBAL PROPERTY GPUArch_HELPER \"\${CMAKE_CURRENT_LIST_DIR}/copy/${helper_name}\")
  include(\"\${CMAKE_CURRENT_LIST_DIR}/copy/GPUArchAuto.cmake\")
endif()\n"
  )
  set(old_text "")
  if(EXISTS "${script}")
    file(READ "${script}" old_text)
  endif()
  if(NOT old_text STREQUAL text)
    # Skip an unchanged script, because a newer timestamp would reconfigure external projects.
    file(WRITE "${script}" "${text}")
  endif()

  foreach(name CMAKE_PROJECT_INCLUDE_BEFORE CMAKE_PROJECT_TOP_LEVEL_INCLUDES)
    string(REPLACE "${module}/GPUArchAuto.cmake" "${script}" value "$CACHE{${name}}")
    if(NOT value STREQUAL "$CACHE{${name}}")
      set_property(CACHE ${name} PROPERTY VALUE "${value}")
    endif()
  endforeach()
endfunction()
_gpuarch_copy_module()
