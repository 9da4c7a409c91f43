# Defines the variable_watch hooks that run each protocol step. Most watched variables are internal
# to CMake's modules, so each hook records that it ran, and helper/configure/audit/hooks.c reports
# any hook that did not.
#
# CMake parses a watched value again, so a watched name must be one that projects do not use.
# A hook runs in the project's scope, where MATCHES would overwrite the project's CMAKE_MATCH_1.
# Hooks are macros so that a step's variables are set in that scope.

macro(_gpuarch_configure)
  _gpuarch_restore_env()
  _gpuarch_run_step(find)
  _gpuarch_add_library()
  _gpuarch_install_hooks()
endmacro()

macro(_gpuarch_record_hook hook)
  set_property(GLOBAL APPEND PROPERTY GPUArch_FIRED_HOOKS ${hook})
endmacro()

# CMake copies a macro's body at each call, so this short macro filters out read accesses.
macro(_gpuarch_handle_access variable access)
  if("${access}" STREQUAL "MODIFIED_ACCESS")
    _gpuarch_handle_assignment(${variable})
  endif()
endmacro()

macro(_gpuarch_handle_assignment variable)
  if("${variable}" STREQUAL "_D_CMAKE_GENERATOR_INSTANCE")
    # check_language() is about to start its child CMake process.
    if(_desc STREQUAL "Looking for a CUDA compiler")
      _gpuarch_record_hook(check_language)
      _gpuarch_run_step(check_language)
    endif()
  elseif("${${variable}}" STREQUAL "") # The hooks below require a nonempty value.
  elseif("${variable}" STREQUAL "_CHECK_COMPILER_STATUS")
    _gpuarch_record_hook(language_checked)
    _gpuarch_restore_env(CUDAARCHS CUDAFLAGS CUDAHOSTCXX)
  elseif("${variable}" STREQUAL "CMAKE_CUDA_COMPILER_ID_RUN")
    # Skip the identify step if CMake has cached the CUDA compiler's identification.
    if(NOT CMAKE_CUDA_COMPILER_LOADED AND NOT CMAKE_CUDA_COMPILER_ID)
      _gpuarch_record_hook(identify)
      _gpuarch_run_step(identify)
    endif()
  elseif("${variable}" STREQUAL "CMAKE_CUDA_COMPILER_ENV_VAR")
    _gpuarch_record_hook(identified)
    _gpuarch_restore_env(CUDAARCHS CUDAFLAGS CUDAHOSTCXX)
  elseif("${variable}" STREQUAL "CMAKE_CUDA_INFORMATION_LOADED")
    _gpuarch_record_hook(enabled)
    _gpuarch_restore_env()
    _gpuarch_run_step(enabled)
  elseif("${variable}" STREQUAL "CMAKE_CUDA_COMPILER_WORKS")
    if(_gpuarch_is_testing)
      _gpuarch_record_hook(tested)
      _gpuarch_run_step(tested)
    endif()
  elseif("${variable}" STREQUAL "NVCC_generated_dependency_file")
    # FindCUDA is generating an nvcc command.
    _gpuarch_record_hook(findcuda)
    _gpuarch_run_step(findcuda)
  elseif("${variable}" STREQUAL "cuda_build_comment_string") # FindCUDA has written that command.
    _gpuarch_record_hook(findcuda_end)
    if(DEFINED _gpuarch_original_CUDA_NVCC_FLAGS)
      set(CUDA_NVCC_FLAGS "${_gpuarch_original_CUDA_NVCC_FLAGS}")
      unset(_gpuarch_original_CUDA_NVCC_FLAGS)
    endif()
  elseif("${variable}" STREQUAL "do_obj_build_rule") # FindCUDA is generating a device link.
    _gpuarch_record_hook(findcuda_link)
    _gpuarch_run_step(findcuda_link)
  elseif("${variable}" STREQUAL "CUDA_KNOWN_GPU_ARCHITECTURES")
    # FindCUDA's select_compute_arch.cmake is being loaded.
    # add_ptx is too common a name to watch in every project.
    variable_watch(add_ptx _gpuarch_handle_access)
    variable_watch(arch_bin _gpuarch_handle_access)
  elseif("${variable}" STREQUAL "add_ptx") # cuda_select_nvcc_arch_flags reads arch_name.
    _gpuarch_run_step(select "_ENTRY=${arch_name}\n")
  elseif("${variable}" STREQUAL "arch_bin") # cuda_select_nvcc_arch_flags accepted arch_name.
    if(DEFINED _gpuarch_select_entry)
      set(arch_bin "${_gpuarch_select_entry}")
      unset(_gpuarch_select_entry)
    endif()
  elseif("${variable}" STREQUAL "_lang_textual") # check_source_compiles or a similar test starts.
    _gpuarch_record_hook(probe)
    _gpuarch_run_step("probe-${_lang_textual}")
  elseif("${variable}" STREQUAL "PROJECT_NAME")
    _gpuarch_record_hook(project)
    _gpuarch_run_step("project-${PROJECT_NAME}")
  endif()
endmacro()

macro(_gpuarch_fit_directory_flags)
  string(TOUPPER "CMAKE_CUDA_FLAGS_${CMAKE_BUILD_TYPE}" _gpuarch_name)
  if(
    CMAKE_CONFIGURATION_TYPES
    OR DEFINED _gpuarch_original_CMAKE_CUDA_FLAGS
    OR DEFINED _gpuarch_original_${_gpuarch_name}
    OR "${CMAKE_CUDA_FLAGS} ${${_gpuarch_name}}" MATCHES "arch|code|ccbin|bindir"
    OR
      (
        CMAKE_CUDA_HOST_COMPILER
        AND NOT CMAKE_CUDA_HOST_COMPILER STREQUAL GPUArch_CUDA_HOST_COMPILER
      )
  )
    _gpuarch_run_step(flags)
  endif()
endmacro()

# A directory's CUDA flags can be changed only from its scope, so autofill rewrites them for the
# selected GPUs when its CMakeLists.txt ends: the list file stack, ARGN, then has one entry, which
# differs from `file`. On CMake 3.18 the audit also runs from this hook.
macro(_gpuarch_handle_file_change variable access value file)
  if("${access}" STREQUAL "MODIFIED_ACCESS")
    _gpuarch_enter_list_file("${file}")
    string(FIND "${ARGN}" ";" _gpuarch_nested)
    if(_gpuarch_nested LESS 0 AND NOT "${ARGN}" STREQUAL "${file}")
      _gpuarch_record_hook(directory_end)
      _gpuarch_fit_directory_flags()
      if("${file}" STREQUAL "" AND CMAKE_VERSION VERSION_LESS 3.19)
        _gpuarch_run_audit()
      endif()
    endif()
  endif()
endmacro()

macro(_gpuarch_finish_configure)
  _gpuarch_fit_directory_flags()
  # Defer again, so that the audit runs after the project's deferred calls.
  cmake_language(DEFER CALL _gpuarch_run_audit)
endmacro()

function(_gpuarch_install_hooks)
  get_cmake_property(role CMAKE_ROLE)
  get_property(_gpuarch_is_installed DIRECTORY PROPERTY GPUArch_STATE_FILE DEFINED)
  if(_gpuarch_is_installed OR NOT role STREQUAL "PROJECT")
    return()
  endif()
  set(docs "BRIEF_DOCS;GPUArch's state;FULL_DOCS;The file with the result of find_package(GPUArch)")
  define_property(DIRECTORY PROPERTY GPUArch_STATE_FILE INHERITED ${docs})
  set(names CMAKE_CUDA_INFORMATION_LOADED NVCC_generated_dependency_file do_obj_build_rule)
  _gpuarch_is_identified(identified)
  # Each variable_watch slows all variable reads, so add these hooks only when needed.
  if(NOT identified OR NOT CMAKE_CUDA_COMPILER)
    list(APPEND names _D_CMAKE_GENERATOR_INSTANCE _CHECK_COMPILER_STATUS CMAKE_CUDA_COMPILER_ID_RUN)
    list(APPEND names CMAKE_CUDA_COMPILER_ENV_VAR CMAKE_CUDA_COMPILER_WORKS)
  endif()
  if(_gpuarch_autofill)
    list(APPEND names PROJECT_NAME _lang_textual CUDA_KNOWN_GPU_ARCHITECTURES)
    list(APPEND names cuda_build_comment_string)
    set_property(GLOBAL PROPERTY GPUArch_AUTOFILL TRUE)
    _gpuarch_watch_new_targets()
    _gpuarch_enter_earlier_includes("${CMAKE_SOURCE_DIR}/CMakeLists.txt")
  endif()
  foreach(name IN LISTS names)
    variable_watch(${name} _gpuarch_handle_access)
  endforeach()
  if(_gpuarch_autofill OR CMAKE_VERSION VERSION_LESS 3.19)
    variable_watch(CMAKE_CURRENT_LIST_DIR _gpuarch_handle_file_change)
  endif()
  if(CMAKE_VERSION VERSION_GREATER 3.18.99)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _gpuarch_finish_configure)
  endif()
endfunction()
