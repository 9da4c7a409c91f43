# Lists the source files of helper/, for GPUArch's own build, the bundle and vendored copies.

# Sets `out` to the files that match `pattern` in the subdirectories ARGN of `root`, as paths
# relative to `root`.
function(_gpuarch_list_sources out root pattern)
  string(REGEX REPLACE "([][*?])" "[\\1]" escaped_root "${root}")
  set(options "")
  if(PROJECT_NAME STREQUAL "GPUArch")
    set(options CONFIGURE_DEPENDS)
  endif()
  set(files "")
  foreach(directory IN LISTS ARGN)
    file(GLOB_RECURSE found RELATIVE "${root}" ${options} "${escaped_root}/${directory}/${pattern}")
    list(APPEND files ${found})
  endforeach()
  list(FILTER files EXCLUDE REGEX "/preload/") # preload/ is a separate shared library.
  set(${out} "${files}" PARENT_SCOPE)
endfunction()

# Sets `out` to #include lines for the files in ARGN. With -DGA_UNIT_COUNT=N, each file is active for
# one value of GA_UNIT in 0..N-1, so that N compilers can share the work.
function(_gpuarch_format_includes out)
  set(text "")
  set(index 0)
  foreach(file IN LISTS ARGN)
    string(APPEND text "#if !defined(GA_UNIT) || ${index} % GA_UNIT_COUNT == GA_UNIT\n")
    string(APPEND text "#include \"${file}\"\n#endif\n")
    math(EXPR index "${index} + 1")
  endforeach()
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

# Sets `out` to a translation unit that includes the sources in the subdirectories ARGN of `root`.
# The last subdirectory provides main(). Compiling it requires `root` on the include path.
function(_gpuarch_format_program out root)
  _gpuarch_list_sources(files "${root}" *.c ${ARGN})
  if("tool" IN_LIST ARGN)
    list(REMOVE_ITEM files configure/main.c)
  endif()
  _gpuarch_format_includes(includes ${files})
  set(${out} "#include \"core/platform/system_headers.h\"\n${includes}" PARENT_SCOPE)
endfunction()
