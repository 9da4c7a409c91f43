#include "data.h"

/* Compute capabilities of the Kokkos_ARCH_<GENERATION><cc> options in Kokkos's
 * cmake/kokkos_arch.cmake. */
const char ga_kokkos_archs[] =
    "30 32 35 37 50 52 53 60 61 70 72 75 80 86 87 89 90 100 103 107 120 121";

/* Architectures that torch.utils.cpp_extension accepts in TORCH_CUDA_ARCH_LIST. */
const char ga_torch_archs[] = "35 37 50 52 53 60 61 62 70 72 75 80 86 87 89 90 90a 100 100a "
                              "103 103a 110 110a 120 120a 121 121a";

/* Values of the cuda_arch variant of Spack's CudaPackage. */
const char ga_spack_archs[] =
    "10 11 12 13 20 21 30 32 35 37 50 52 53 60 61 62 70 72 75 80 86 87 89 90 90a 100 100a 100f "
    "101 101a 101f 103 103a 103f 107 110 110a 110f 120 120a 120f 121 121a 121f";

/* Default architectures that CMake may cache for Clang when none is specified. */
const char ga_clang_default_archs[] = "20 30 52 75";
