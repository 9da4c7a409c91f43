# gpuarch_check(<target> [GPUS <entry>...] [ALLOW_PARTIAL])
#
# Fails the build if the output of `target` cannot run on GPUS, which defaults to the build's GPUs.
# The check uses --strict, so the verdict `conditional` also fails.
function(gpuarch_check target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ALLOW_PARTIAL" "" "GPUS")
  set(usage "gpuarch_check(<target> [GPUS <entry>...] [ALLOW_PARTIAL])")
  if(NOT TARGET "${target}" OR DEFINED arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "Usage: ${usage}, after the target is added")
  endif()
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|(SHARED|MODULE|STATIC)_LIBRARY)$")
    message(
      FATAL_ERROR
      "gpuarch_check: ${target} has no output file. Check the target that links it."
    )
  endif()

  set(_gpuarch_message "")
  _gpuarch_add_field(GPUS "${arg_GPUS}")
  _gpuarch_run_step(check "${_gpuarch_message}")
  if(arg_ALLOW_PARTIAL)
    list(APPEND _gpuarch_result --allow-partial)
  endif()
  get_cmake_property(program GPUArch_HELPER)
  # A vendored helper compiles the command-line tool on first use. Run the helper now, so that this
  # compilation does not happen during a parallel build.
  execute_process(
    COMMAND "${program}" --version
    OUTPUT_QUIET
    ERROR_VARIABLE errors
    RESULT_VARIABLE failed
  )
  if(failed)
    message(FATAL_ERROR " gpuarch_check needs the gpuarch tool.\n ${errors}")
  endif()

  # Also check the shared libraries that `target` links, directly or transitively.
  set(files "$<TARGET_FILE:${target}>")
  set(visited "")
  get_target_property(pending ${target} LINK_LIBRARIES)
  while(NOT pending STREQUAL "")
    list(POP_FRONT pending library)
    string(REGEX REPLACE "^\\$<(LINK_ONLY|BUILD_INTERFACE):(.*)>$" "\\2" library "${library}")
    if(TARGET "${library}" AND NOT library IN_LIST visited)
      list(APPEND visited ${library})
      get_target_property(type ${library} TYPE)
      get_target_property(extra ${library} INTERFACE_LINK_LIBRARIES)
      list(APPEND pending ${extra})
      if(type MATCHES "SHARED" AND NOT library MATCHES "^CUDA::")
        list(APPEND files "$<TARGET_FILE:${library}>")
        get_target_property(extra ${library} LINK_LIBRARIES)
        list(APPEND pending ${extra})
      endif()
    endif()
  endwhile()
  set(arguments "check;--strict;${_gpuarch_result};--;${files}")
  add_custom_command(TARGET ${target} POST_BUILD COMMAND "${program}" ${arguments} VERBATIM)
endfunction()
