# At the end of configure, describes every directory, CMake target and source file to the helper
# program, in one protocol message. helper/configure/audit/project.c parses the message.
#
# Each field ends in `end_of_field`, so that the newlines inside values can be escaped in one step.
# The text accumulates in a global property, because appending to a variable copies it.

# Sets `group`_template to one message field for each property name in `group`_properties. Expanding
# the template takes one CMake command, whereas appending fields takes one command per property.
function(_gpuarch_create_template group)
  list(
    TRANSFORM ${group}_properties
    REPLACE ".+" "\\0=@_gpuarch_\\0@${end_of_field}"
    OUTPUT_VARIABLE fields
  )
  list(JOIN fields "" template)
  set(${group}_template "${template}" PARENT_SCOPE)
endfunction()

# Appends a `kind` section with the `group`_properties of `target` to GPUArch_PROJECT.
function(_gpuarch_describe_target kind target group)
  foreach(name IN LISTS ${group}_properties)
    get_property(_gpuarch_${name} TARGET "${target}" PROPERTY ${name})
  endforeach()
  string(CONFIGURE "${${group}_template}" fields @ONLY)
  set_property(
    GLOBAL
    APPEND_STRING
    PROPERTY GPUArch_PROJECT "${kind}=${target}${end_of_field}${fields}"
  )
endfunction()

# Describes the ExternalProject `target`. An empty command disables an ExternalProject step, so an
# unset property is sent as *-NOTFOUND to distinguish it from an empty one.
function(_gpuarch_describe_external_project target)
  foreach(
    name
    BINARY_DIR
    TMP_DIR
    CONFIGURE_COMMAND
    BUILD_COMMAND
    BUILD_IN_SOURCE
  )
    get_target_property(value "${target}" _EP_${name})
    set_property(
      GLOBAL
      APPEND_STRING
      PROPERTY GPUArch_PROJECT "_EP_${name}=${value}${end_of_field}"
    )
  endforeach()
endfunction()

# Describes the source files of `target`. The caller must set `source_directory` and
# `binary_directory` to the directories of `target`.
function(_gpuarch_describe_sources target)
  get_property(_gpuarch_sources TARGET "${target}" PROPERTY SOURCES)
  # Strip generator expressions from the file names; the helper evaluates them.
  if(_gpuarch_sources MATCHES "\\$<")
    list(TRANSFORM _gpuarch_sources REPLACE "^(.*>:|\\$<[A-Z_01]+:)?([^<>]*)>*$" "\\2")
    list(FILTER _gpuarch_sources EXCLUDE REGEX "[<>]")
  endif()
  list(FILTER _gpuarch_sources INCLUDE REGEX "\\.[^./]+$")
  foreach(name IN LISTS _gpuarch_sources)
    # Reading a source property resolves the file's path permanently, so `path` must follow CMake's
    # search order.
    if(IS_ABSOLUTE "${name}")
      set(path "${name}")
    elseif(EXISTS "${source_directory}/${name}")
      set(path "${source_directory}/${name}")
    else()
      set(path "${binary_directory}/${name}")
    endif()
    set(text "source=${name}${end_of_field}PATH=${path}${end_of_field}")
    foreach(property LANGUAGE COMPILE_FLAGS COMPILE_OPTIONS)
      get_property(
        _gpuarch_value
        SOURCE "${path}"
        TARGET_DIRECTORY "${target}"
        PROPERTY ${property}
      )
      string(APPEND text "${property}=${_gpuarch_value}${end_of_field}")
    endforeach()
    set_property(GLOBAL APPEND_STRING PROPERTY GPUArch_PROJECT "${text}")
  endforeach()
endfunction()

# Creating `marker` after the CONFIGURE_DEPENDS glob makes the next build reconfigure.
function(_gpuarch_schedule_configure)
  if(CMAKE_SUPPRESS_REGENERATION)
    message(
      FATAL_ERROR
      " GPUArch: CMAKE_SUPPRESS_REGENERATION prevents the build from configuring once more.\n"
      "   Run: cmake \"${CMAKE_BINARY_DIR}\""
    )
  endif()
  set(marker "${CMAKE_BINARY_DIR}/CMakeFiles/GPUArch/steps/configure-again")
  file(GLOB matches CONFIGURE_DEPENDS "${marker}")
  file(TOUCH "${marker}")
endfunction()

function(_gpuarch_describe_directory source_directory parent_state_file)
  set(text "")
  get_directory_property(state_file DIRECTORY "${source_directory}" GPUArch_STATE_FILE)
  if(NOT state_file STREQUAL parent_state_file)
    file(READ "${state_file}" state)
    string(REPLACE "\n" "${end_of_field}" text "state=${state_file}\n${state}")
  endif()
  string(APPEND text "directory=${source_directory}${end_of_field}")
  string(APPEND text "STATE_FILE=${state_file}${end_of_field}")
  foreach(name IN LISTS directory_variables)
    get_directory_property(value DIRECTORY "${source_directory}" DEFINITION ${name})
    string(APPEND text "${name}=${value}${end_of_field}")
  endforeach()
  get_directory_property(value DIRECTORY "${source_directory}" COMPILE_DEFINITIONS)
  string(APPEND text "COMPILE_DEFINITIONS=${value}${end_of_field}")
  set_property(GLOBAL APPEND_STRING PROPERTY GPUArch_PROJECT "${text}")
  set_property(GLOBAL APPEND PROPERTY GPUArch_DIRECTORIES "${source_directory}")

  get_directory_property(binary_directory DIRECTORY "${source_directory}" BINARY_DIR)
  get_directory_property(targets DIRECTORY "${source_directory}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type "${target}" TYPE)
    if(type STREQUAL "INTERFACE_LIBRARY")
      # CMake 3.18 rejects queries for most properties of an interface library.
      _gpuarch_describe_target(target "${target}" interface)
    elseif(type STREQUAL "UTILITY")
      _gpuarch_describe_target(target "${target}" utility)
      _gpuarch_describe_external_project("${target}")
    else()
      _gpuarch_describe_target(target "${target}" compile)
      if("CUDA" IN_LIST languages)
        _gpuarch_describe_sources("${target}")
      endif()
    endif()
  endforeach()

  get_directory_property(children DIRECTORY "${source_directory}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _gpuarch_describe_directory("${child}" "${state_file}")
  endforeach()
endfunction()

# BUILDSYSTEM_TARGETS omits imported and alias targets, so this function finds them in the link
# properties of other CMake targets.
function(_gpuarch_describe_imported_targets)
  set(offset 0)
  while(TRUE)
    get_property(text GLOBAL PROPERTY GPUArch_PROJECT)
    string(SUBSTRING "${text}" ${offset} -1 new_text)
    string(LENGTH "${text}" offset)
    string(REGEX MATCHALL "LINK_LIBRARIES=[^${end_of_field}]+" links "${new_text}")
    string(REGEX MATCHALL "[A-Za-z0-9_.+-]+(::[A-Za-z0-9_.+-]+)*" names "${links}")
    if(names STREQUAL "")
      return()
    endif()
    list(REMOVE_DUPLICATES names)
    foreach(name IN LISTS names)
      if(TARGET "${name}" AND NOT DEFINED _gpuarch_visited_${name})
        set(_gpuarch_visited_${name} TRUE)
        get_target_property(is_imported "${name}" IMPORTED)
        get_target_property(aliased "${name}" ALIASED_TARGET)
        if(is_imported OR aliased)
          _gpuarch_describe_target(imported "${name}" imported)
        endif()
      endif()
    endforeach()
  endwhile()
endfunction()

function(_gpuarch_run_audit)
  # If CMAKE_MAXIMUM_RECURSION_DEPTH is unset, CMake reads the environment for every command, which
  # is slow.
  set(CMAKE_MAXIMUM_RECURSION_DEPTH 1000)
  _gpuarch_restore_env()
  get_cmake_property(languages ENABLED_LANGUAGES)
  get_cmake_property(is_multi_config GENERATOR_IS_MULTI_CONFIG)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" configurations)
  if(is_multi_config)
    string(TOUPPER "${CMAKE_CONFIGURATION_TYPES}" configurations)
  endif()

  set(directory_variables ARCHITECTURES FLAGS COMPILER_LOADED COMPILER_ID_FLAGS_ALWAYS)
  list(TRANSFORM directory_variables PREPEND CMAKE_CUDA_)
  list(APPEND directory_variables GPUArch_ARCHITECTURES _gpuarch_fitted_from PROJECT_NAME _desc)
  list(APPEND directory_variables _gpuarch_original_CMAKE_CUDA_FLAGS CMAKE_MINIMUM_REQUIRED_VERSION)
  list(APPEND directory_variables _gpuarch_cmp0104)
  set(
    interface_properties
    TYPE INTERFACE_COMPILE_OPTIONS
    INTERFACE_LINK_LIBRARIES
    INTERFACE_SOURCES
  )
  set(
    compile_properties
    SOURCES
    LINK_LIBRARIES
    COMPILE_FLAGS
    COMPILE_OPTIONS
    CUDA_ARCHITECTURES
  )
  list(APPEND compile_properties CUDA_PTX_COMPILATION CUDA_OPTIX_COMPILATION CUDA_CUBIN_COMPILATION)
  list(APPEND compile_properties INTERPROCEDURAL_OPTIMIZATION CUDA_STANDARD CUDA_STANDARD_REQUIRED)
  get_property(_gpuarch_is_autofill GLOBAL PROPERTY GPUArch_AUTOFILL)
  if(_gpuarch_is_autofill) # Only fitting uses these properties.
    list(APPEND interface_properties INTERFACE_LINK_OPTIONS)
    list(APPEND compile_properties LINK_OPTIONS COMPILE_DEFINITIONS COMPILE_WARNING_AS_ERROR)
    list(APPEND compile_properties CUDA_SEPARABLE_COMPILATION CUDA_RESOLVE_DEVICE_SYMBOLS)
  endif()
  list(APPEND compile_properties ${interface_properties})
  foreach(configuration IN LISTS configurations)
    list(APPEND directory_variables CMAKE_CUDA_FLAGS_${configuration})
    list(APPEND directory_variables _gpuarch_original_CMAKE_CUDA_FLAGS_${configuration})
    list(APPEND compile_properties INTERPROCEDURAL_OPTIMIZATION_${configuration})
  endforeach()

  set(utility_properties TYPE SOURCES)
  set(imported_properties ALIASED_TARGET ${interface_properties})
  string(ASCII 30 end_of_field)
  foreach(group interface compile utility imported)
    _gpuarch_create_template(${group})
  endforeach()
  # The empty element marks the CMake targets that inherit the list. See SuppliedList.cmake.
  get_property(_gpuarch_supplied GLOBAL PROPERTY CUDA_ARCHITECTURES)
  if(_gpuarch_supplied)
    set_property(GLOBAL PROPERTY CUDA_ARCHITECTURES "${_gpuarch_supplied};")
  endif()
  _gpuarch_describe_directory("${CMAKE_SOURCE_DIR}" "")
  set_property(GLOBAL PROPERTY CUDA_ARCHITECTURES ${_gpuarch_supplied})
  _gpuarch_describe_imported_targets()
  get_property(project GLOBAL PROPERTY GPUArch_PROJECT)
  string(REPLACE "\n" "\n " project "${project}")
  string(REPLACE "${end_of_field}" "\n" project "${project}")

  get_cmake_property(module GPUArch_MODULE)
  set(fields "_MODULE=${module}\n_CONFIGURATIONS=${configurations}\n")
  if(COMMAND cmake_check_source_compiles)
    string(APPEND fields "_USES_CHECK_SOURCE_COMPILES=TRUE\n")
  endif()
  get_property(_gpuarch_hooks GLOBAL PROPERTY GPUArch_FIRED_HOOKS)
  list(REMOVE_DUPLICATES _gpuarch_hooks)
  foreach(hook IN LISTS _gpuarch_hooks)
    string(APPEND fields "hook=${hook}\n")
  endforeach()
  get_property(_gpuarch_records GLOBAL PROPERTY GPUArch_RECORDS)
  get_property(_gpuarch_files GLOBAL PROPERTY GPUArch_LIST_FILES)
  _gpuarch_run_step(audit "${fields}${_gpuarch_files}${_gpuarch_records}${project}")
  if(_gpuarch_reconfigures)
    _gpuarch_schedule_configure()
  endif()

  string(FIND "${project}" "\nimported=GPUArch::gpuarch\n" position)
  if(position GREATER -1)
    get_cmake_property(directories GPUArch_DIRECTORIES)
    include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/LibraryTarget.cmake")
    _gpuarch_build_library("${directories}")
  endif()
endfunction()
