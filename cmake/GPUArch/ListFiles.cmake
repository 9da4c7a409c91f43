# Under autofill, records the project's CMake files for helper/configure/autofill/list_files.c.

# Records the file at `path` if the helper's scan can find anything in it. If it names the
# architecture list, sets the property GPUArch_FILE_`path` to the variables that it uses with it.
function(_gpuarch_record_list_file path)
  set_property(GLOBAL PROPERTY "GPUArch_FILE_${path}" "")
  # On CMake 3.18 the calling hook also runs without autofill.
  get_property(_gpuarch_is_autofill GLOBAL PROPERTY GPUArch_AUTOFILL)
  string(FIND "${path}" "${CMAKE_ROOT}/" position)
  if(
    NOT _gpuarch_is_autofill
    OR position EQUAL 0
    OR NOT EXISTS "${path}"
    OR path MATCHES "/CMakeFiles/|GPUArch[^/]*$"
  )
    return()
  endif()
  file(READ "${path}" text)
  if(NOT text MATCHES "CUDA_ARCHITECTURES|TARGETS|-dlink|-device-link|(sm|compute)_[0-9]")
    return()
  endif()
  set_property(GLOBAL APPEND_STRING PROPERTY GPUArch_LIST_FILES "listfile=${path}\n")
  string(REGEX MATCHALL "CMAKE_CUDA_ARCHITECTURES[^()]*" arguments "${text}")
  string(REGEX MATCHALL "CMAKE_CUDA_ARCHITECTURES|\\$[{][A-Za-z0-9_]+" names "${arguments}")
  string(REGEX REPLACE "[$][{]" "" names "${names}")
  set_property(GLOBAL PROPERTY "GPUArch_FILE_${path}" "${names}")
endfunction()

# Runs before the first command of the file at `path`, and after each file that it includes.
function(_gpuarch_enter_list_file _gpuarch_path)
  get_property(_gpuarch_is_recorded GLOBAL PROPERTY "GPUArch_FILE_${_gpuarch_path}" SET)
  if(NOT _gpuarch_is_recorded)
    _gpuarch_record_list_file("${_gpuarch_path}")
  endif()
  if(CMAKE_CUDA_COMPILER_LOADED)
    return()
  endif()
  get_property(_gpuarch_names GLOBAL PROPERTY "GPUArch_FILE_${_gpuarch_path}")
  set(_gpuarch_message "")
  foreach(_gpuarch_name IN LISTS _gpuarch_names)
    if("${${_gpuarch_name}}" MATCHES "[0-9][af]")
      _gpuarch_add_field("VALUE\${${_gpuarch_name}}" "${${_gpuarch_name}}")
    endif()
  endforeach()
  if(_gpuarch_names AND (_gpuarch_message OR NOT _gpuarch_is_recorded))
    get_property(_gpuarch_files GLOBAL PROPERTY GPUArch_LIST_FILES)
    _gpuarch_run_step(listfile "${_gpuarch_message}${_gpuarch_files}")
  endif()
endfunction()

# Enters the files that `path` has included before the first project(), when no hook existed. The
# project may call their functions later.
function(_gpuarch_enter_earlier_includes path)
  if(NOT EXISTS "${path}") # --project-file replaces CMakeLists.txt.
    return()
  endif()
  get_filename_component(directory "${path}" DIRECTORY)
  file(READ "${path}" text)
  string(REGEX REPLACE "\n[ \t]*(project|PROJECT) *\\(.*" "" text "${text}")
  string(REGEX MATCHALL "\n[ \t]*(include|INCLUDE) *\\( *(\"[^\"]+|[^\") \n]+)" names "\n${text}")
  foreach(name IN LISTS names)
    string(REGEX REPLACE "^[^(]*[( \"]+" "" name "${name}")
    if(NOT name MATCHES "^([^$\\;]|\\$[{][A-Za-z0-9_]+[}])+$") # Other syntax may be invalid.
      continue()
    endif()
    string(REPLACE "\${CMAKE_CURRENT_LIST_DIR}" "\${directory}" name "${name}")
    string(CONFIGURE "${name}" name)
    get_filename_component(file "${name}" ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
    list(TRANSFORM CMAKE_MODULE_PATH APPEND "/${name}.cmake" OUTPUT_VARIABLE modules)
    foreach(candidate IN LISTS modules file)
      get_property(_gpuarch_is_recorded GLOBAL PROPERTY "GPUArch_FILE_${candidate}" SET)
      if(EXISTS "${candidate}" AND NOT IS_DIRECTORY "${candidate}" AND NOT _gpuarch_is_recorded)
        _gpuarch_enter_list_file("${candidate}")
        _gpuarch_enter_earlier_includes("${candidate}")
      endif()
    endforeach()
  endforeach()
endfunction()
