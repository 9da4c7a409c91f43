# Builds one binary that uses cuFFT if CUDA is usable at run time, and FFTW otherwise.
cmake_minimum_required(VERSION 4.4)
project(fft C)

# The directory of the vendored module. Omit this line if GPUArch is installed.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../cmake")
find_package(GPUArch REQUIRED)
find_package(CUDAToolkit REQUIRED)
find_path(FFTW_INCLUDE_DIR fftw3.h REQUIRED)
find_library(FFTW_LIBRARY NAMES libfftw3.a fftw3 REQUIRED)

# The runtime is linked statically and cuFFT is loaded on demand, so fft starts without either.
add_executable(fft fft.c)
target_compile_features(fft PRIVATE c_std_23)
target_include_directories(fft PRIVATE "${FFTW_INCLUDE_DIR}")
target_compile_definitions(fft PRIVATE "TOOLKIT_CUFFT=\"$<TARGET_FILE:CUDA::cufft>\"")
target_link_libraries(fft PRIVATE GPUArch::gpuarch CUDA::cudart_static "${FFTW_LIBRARY}" m)
