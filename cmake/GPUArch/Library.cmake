# Defines GPUArch::gpuarch, the C library that implements gpuarch.h. It is built only if the project
# links it; the audit then includes LibraryTarget.cmake.
function(_gpuarch_add_library)
  get_property(role GLOBAL PROPERTY CMAKE_ROLE)
  if(TARGET GPUArch::gpuarch OR NOT role STREQUAL "PROJECT")
    return()
  endif()
  _gpuarch_get_helper_directory(sources)
  set(suffix "$<IF:$<BOOL:$<C_COMPILER_ID>>,c,$<IF:$<BOOL:$<CXX_COMPILER_ID>>,cpp,cu>>")
  add_library(GPUArch::gpuarch INTERFACE IMPORTED GLOBAL)
  target_sources(GPUArch::gpuarch INTERFACE "${sources}/runtime/gpuarch.${suffix}")
  target_include_directories(GPUArch::gpuarch INTERFACE "${sources}/include")
  target_link_libraries(GPUArch::gpuarch INTERFACE "$<$<PLATFORM_ID:Linux>:dl>")
endfunction()
