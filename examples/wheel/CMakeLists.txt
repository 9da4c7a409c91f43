cmake_minimum_required(VERSION 4.4)
project(gpu_add NONE)

# A wheel runs on other machines, so ignore the GPUs of the build machine.
set(GPUARCH_DEFAULT portable)
find_package(GPUArch REQUIRED)
enable_language(CUDA)

add_library(add MODULE add.cu)
gpuarch_check(add)
install(TARGETS add DESTINATION gpu_add)
