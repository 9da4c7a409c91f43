/* Identifies NVIDIA's libraries by file name. */
#include "../scan/scan.h"

#include <stdio.h>

/* A name that ends in '_' or '-' matches as a prefix. The first matching row applies. */
static const struct {
  const char *names;
  ga_vendor_kind kind;
  /* has_cuda_version is true if the library version equals the CUDA version. */
  bool in_toolkit, has_cuda_version;
} vendor_libraries[] = {
    {"cublas cublaslt", GA_VENDOR_KERNELS, true, true},
    {"cufft cufftmp curand cusolver cusolvermg cusparse nvjpeg nvgraph nppc nppial nppicc nppicom "
     "nppidei nppif nppig nppim nppist nppisu nppitc npps",
     GA_VENDOR_KERNELS, true, false},
    {"cudart", GA_VENDOR_TOOL, true, true},
    {"cudadevrt cufftw nvblas cufile cufile_rdma nvrtc nvrtc-builtins nvjitlink nvfatbin nvvm "
     "cupti "
     "nvperf_host nvperf_target checkpoint pcsamplingutil sanitizer-public",
     GA_VENDOR_TOOL, true, false},
    {"cusparselt nvinfer_builder_resource_ cudnn_engines_tensor_ir cudnn_ext nvshmem_host nvshmem "
     "nvshmem_device",
     GA_VENDOR_NEW_GPUS, false, false},
    {"cudnn cudnn_graph cudnn_heuristic nvonnxparser", GA_VENDOR_TOOL, false, false},
    {"cudnn_ nccl cutensor cutensormg cutensormp cutensornet custatevec cudensitymat cudss "
     "cublasmp cusolvermp nvcomp nvjpeg2k nvtiff nvimgcodec nvinfer nvinfer_",
     GA_VENDOR_KERNELS, false, false},
    {"cuda nvcuda cudadebugger nvcuvid nvoptix nvml nvidia-", GA_VENDOR_DRIVER, false, false},
};

/* Removes the hash that wheel repair tools append, as in libcudart-d0da41ae.so.12. */
static void strip_library_hash(char *stem) {
  char *end = stem + strlen(stem);
  char *hash = end;
  while (hash > stem && ga_parse_hex_digit(hash[-1]) >= 0)
    hash--;
  if (end - hash >= 8 && hash > stem && hash[-1] == '-')
    hash[-1] = '\0';
}

/* Removes the version suffix from `stem` and returns it as a CUDA version, or 0. cudart64_12.dll is
 * CUDA 12, and cudart64_102.dll is CUDA 10.2. */
static int strip_dll_version(char *stem) {
  char *bitness_suffix = strstr(stem, "64_");
  char *version = bitness_suffix ? bitness_suffix + 2 : strrchr(stem, '_');
  if (ga_strip_prefix(stem, "nvjitlink_")) /* nvJitLink_120_0.dll */
    version = strchr(stem, '_');
  if (!version || !ga_is_digit(version[1]))
    return 0;
  const char *digits = version + 1;
  int number = ga_consume_integer(&digits);
  *(bitness_suffix ? bitness_suffix : version) = '\0';
  return number > 999 ? 0 : number > 50 ? number / 10 * 1000 + number % 10 * 10 : 1000 * number;
}

static bool is_vendor_name_listed(const char *names, const char *stem) {
  for (size_t size; *names; names += size + (names[size] == ' ')) {
    size = strcspn(names, " ");
    bool is_prefix = names[size - 1] == '_' || names[size - 1] == '-';
    if (strncmp(names, stem, size) == 0 && (is_prefix || !stem[size]))
      return true;
  }
  return false;
}

ga_vendor_library ga_classify_vendor_library(const char *file_name) {
  char *name = ga_string_to_lower(file_name);
  const char *suffix = strrchr(name, '.');
  bool is_windows = ga_string_equals(suffix, ".dll") || ga_string_equals(suffix, ".lib");
  bool is_library = is_windows || (ga_strip_prefix(name, "lib") &&
                                   (ga_string_equals(suffix, ".a") || strstr(name, ".so")));
  const char *version = ga_find_after(name, ".so.");
  int cuda = version ? ga_parse_cuda_version(version) : 0;
  char *stem = ga_strip_prefix(name, "lib") ? name + 3 : name;
  stem[strcspn(stem, ".")] = '\0';
  strip_library_hash(stem);
  if (is_windows)
    cuda = strip_dll_version(stem);
  char *static_suffix = strstr(stem, "_static");
  if (static_suffix)
    *static_suffix = '\0';
  ga_vendor_library vendor = {0};
  for (int i = 0; i < GA_ARRAY_LENGTH(vendor_libraries) && is_library && !vendor.kind; i++)
    if (is_vendor_name_listed(vendor_libraries[i].names, stem))
      vendor = (ga_vendor_library){vendor_libraries[i].kind, vendor_libraries[i].in_toolkit,
                                   vendor_libraries[i].has_cuda_version && cuda > 0 ? cuda : 0, ""};
  if (vendor.kind)
    snprintf(vendor.stem, sizeof vendor.stem, "%s", stem);
  ga_pool_free(name);
  return vendor;
}

const char *ga_get_symbol_library_stem(const char *symbol) {
  /* Maps symbol prefixes to library stems; the first matching prefix applies. cuDNN's sublibraries
   * also import each other's C++ symbols. */
  static const char *const prefixes_and_stems[][2] = {
      {"nvJitLink", "nvjitlink"}, {"nvrtc", "nvrtc"},       {"nvFatbin", "nvfatbin"},
      {"cublasLt", "cublaslt"},   {"cublas", "cublas"},     {"cusparseLt", "cusparselt"},
      {"cusparse", "cusparse"},   {"cusolver", "cusolver"}, {"cufft", "cufft"},
      {"curand", "curand"},       {"cudnn", "cudnn"},       {"ZN5cudnn", "cudnn"},
      {"ZNK5cudnn", "cudnn"},     {"nccl", "nccl"},         {"cupti", "cupti"},
      {"cuFile", "cufile"},       {"cutensor", "cutensor"}, {"nvshmem", "nvshmem"},
      {"nvjpeg", "nvjpeg"},       {"npp", "npp"},           {"cudss", "cudss"},
      {"cuda", "cudart"}};
  symbol += strspn(symbol, "_");
  for (int i = 0; i < GA_ARRAY_LENGTH(prefixes_and_stems); i++)
    if (*symbol == *prefixes_and_stems[i][0] && ga_strip_prefix(symbol, prefixes_and_stems[i][0]))
      return prefixes_and_stems[i][1];
  return nullptr;
}

ga_compiler_kind ga_classify_compiler(const char *file_name) {
  const char *suffix = ga_strip_prefix(file_name, "ptxas");
  if (suffix && (!*suffix || *suffix == '-' || ga_string_equals(suffix, ".exe")))
    return GA_COMPILER_PTXAS;
  ga_vendor_library vendor = ga_classify_vendor_library(file_name);
  return ga_string_equals(vendor.stem, "nvrtc")       ? GA_COMPILER_NVRTC
         : ga_string_equals(vendor.stem, "nvjitlink") ? GA_COMPILER_NVJITLINK
                                                      : GA_COMPILER_NONE;
}

const char *ga_get_ptxas_variable(const char *path) {
  const char *name = ga_get_file_name(path);
  if (ga_classify_compiler(name) != GA_COMPILER_PTXAS ||
      !(strstr(path, "triton/") || strstr(path, "triton\\")))
    return nullptr;
  return strstr(name, "blackwell") ? "TRITON_PTXAS_BLACKWELL_PATH" : "TRITON_PTXAS_PATH";
}
