cmake_minimum_required(VERSION 4.4)
project(add NONE)

# The directory of the vendored module. Omit this line if GPUArch is installed.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../cmake")
find_package(GPUArch)
if(NOT GPUArch_FOUND)
  message(STATUS "There is no CUDA toolkit here, so add will not be built.")
  return()
endif()

enable_language(CUDA)
add_executable(add add.cu)
