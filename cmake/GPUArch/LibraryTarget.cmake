# Builds GPUArch::gpuarch for a project that links it. As a target of its own, it is compiled once,
# and other targets' options do not reach it. If the top directory has no language, each target
# that links it still compiles its source, as Library.cmake arranged.
function(_gpuarch_build_library directories)
  _gpuarch_sources(sources)
  set(source "${sources}/library/gpuarch")
  set(files SOURCE "${source}.c;${source}.cpp;${source}.cu" DIRECTORY ${directories})
  foreach(feature AUTOGEN LINTING PRECOMPILE_HEADERS UNITY_BUILD_INCLUSION)
    set_property(${files} PROPERTY SKIP_${feature} ON)
  endforeach()
  set(private "-fwhole-program;-fno-lto") # See library/begin_private.h.
  set_property(${files} PROPERTY COMPILE_OPTIONS "$<$<COMPILE_LANG_AND_ID:C,GNU>:${private}>")
  if(CMAKE_C_COMPILER_LOADED)
    string(APPEND source .c)
  elseif(CMAKE_CXX_COMPILER_LOADED)
    string(APPEND source .cpp)
  elseif(CMAKE_CUDA_COMPILER_LOADED)
    string(APPEND source .cu)
  else()
    return()
  endif()

  add_library(GPUArch_library STATIC EXCLUDE_FROM_ALL "${source}")
  set(own TARGET GPUArch_library PROPERTY)
  set(inherited "COMPILE_OPTIONS;INCLUDE_DIRECTORIES;LINK_LIBRARIES;C_CLANG_TIDY;CXX_CLANG_TIDY")
  foreach(name ${inherited} CUDA_SEPARABLE_COMPILATION INTERPROCEDURAL_OPTIMIZATION)
    set_property(${own} ${name} "")
  endforeach()
  set_property(${own} ARCHIVE_OUTPUT_DIRECTORY CMakeFiles/GPUArch_library.dir)
  set_property(${own} C_STANDARD 11)
  set_property(${own} POSITION_INDEPENDENT_CODE ON)
  set_property(${own} INTERFACE_LINK_LIBRARIES "$<$<PLATFORM_ID:Linux>:dl>")
  target_link_libraries(GPUArch::gpuarch INTERFACE GPUArch_library)
  # A static library gets a copy of the object, so that it can be installed without GPUArch.
  set(
    copy
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,STATIC_LIBRARY>:$<TARGET_OBJECTS:GPUArch_library>>"
  )
  set_property(TARGET GPUArch::gpuarch PROPERTY INTERFACE_SOURCES "${copy}")
endfunction()
