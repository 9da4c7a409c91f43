# A project that does not use GPUArch. From the repository's root:
#
#   cmake -S examples/autofill -B build/autofill \
#     -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=$PWD/cmake/GPUArchAuto.cmake
cmake_minimum_required(VERSION 4.4)
project(autofill CUDA)
add_executable(add ../add/add.cu)
