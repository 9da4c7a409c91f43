# Each kernel is compiled only for the build's architectures that support it.
cmake_minimum_required(VERSION 4.4)
project(per-kernel CXX)

# The directory of the vendored module. Omit this line if GPUArch is installed.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../cmake")
find_package(GPUArch REQUIRED)
enable_language(CUDA)

function(add_kernel name)
  gpuarch_intersect(architectures SUPPORTED ${ARGN})
  message(STATUS "${name}: [${architectures}]")
  if(architectures)
    add_library(${name} STATIC ${name}.cu)
    set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
  endif()
endfunction()

add_kernel(warp_sum 80) # 8.0 and newer
add_kernel(warpgroup 90a) # 9.0 only
