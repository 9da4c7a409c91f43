# The project sets its minimums and its default request. The user overrides the rest:
#
#   cmake -S examples/overrides -B build/overrides -DCMAKE_BUILD_TYPE=Debug \
#     -DGPUARCH_CUDA_TOOLKIT_ROOT_DIR=/usr/local/cuda-12.8 \
#     -DGPUARCH_CUDA_FLAGS="-arch=sm_80 --use_fast_math" -DGPUARCH_CUDA_FLAGS_DEBUG=-G
cmake_minimum_required(VERSION 4.4)
project(overrides CXX)

# The directory of the vendored module. Omit this line if GPUArch is installed.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../cmake")
set(GPUARCH_MIN_ARCH 80)
set(GPUARCH_MIN_CUDA 11.4)
set(GPUARCH_DEFAULT portable)
find_package(GPUArch REQUIRED)

set(CMAKE_CUDA_STANDARD 17)
if(GPUArch_MAX_CXX_STANDARD GREATER_EQUAL 20)
  set(CMAKE_CUDA_STANDARD 20)
endif()
enable_language(CUDA)
add_executable(add ../add/add.cu)
