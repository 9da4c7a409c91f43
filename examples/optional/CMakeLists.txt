# Builds with or without a toolkit, and runs with or without a GPU.
cmake_minimum_required(VERSION 4.4)
project(optional CXX)

# The directory of the vendored module. Omit this line if GPUArch is installed.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../cmake")
find_package(GPUArch)

add_executable(optional main.cpp)
include(CheckLanguage)
if(GPUArch_FOUND)
  check_language(CUDA) # An installed toolkit may still fail to compile.
endif()
if(GPUArch_FOUND AND CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  target_sources(optional PRIVATE square.cu)
  target_compile_definitions(optional PRIVATE WITH_CUDA)
endif()
