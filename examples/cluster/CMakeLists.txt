# On a login node, which has no GPU:
#
#   cmake -S examples/cluster -B build/cluster    # or -DGPUARCH_ARCHITECTURES=slurm:PARTITION
#   cmake --build build/cluster
#   sbatch build/cluster/job.sh
cmake_minimum_required(VERSION 4.4)
project(cluster CXX)

# The directory of the vendored module. Omit this line if GPUArch is installed.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../cmake")
set(GPUARCH_DEFAULT slurm)
find_package(GPUArch REQUIRED)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

add_executable(dot dot.cu)
target_link_libraries(dot PRIVATE CUDA::cublas)
# Jobs find this toolkit's cuBLAS with no module loaded. The RPATH must not name stubs/.
get_target_property(cublas CUDA::cublas IMPORTED_LOCATION)
cmake_path(GET cublas PARENT_PATH cublas_directory)
set_target_properties(
  dot
  PROPERTIES INSTALL_RPATH "${cublas_directory}" BUILD_WITH_INSTALL_RPATH ON
)
gpuarch_check(dot)

file(GENERATE OUTPUT job.sh INPUT "${CMAKE_CURRENT_SOURCE_DIR}/job.sh.in")
