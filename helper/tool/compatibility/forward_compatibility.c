/* Detects the forward-compatibility driver library in an OCI image's "compat" directory. NVIDIA's
 * container runtime uses that library on data-center GPUs if it is newer than the host's. */
#include "compatibility.h"

static int get_compat_library_cuda_version(const ga_binary *binary) {
  const char *version =
      binary->is_in_oci_image ? ga_find_after(binary->real_path, "/compat/") : nullptr;
  version = version ? ga_strip_prefix(ga_get_base_name(version), "libcuda.so.") : nullptr;
  return version ? ga_get_driver_cuda_version(version) : 0;
}

void ga_find_compat_drivers(const ga_scan *scan, ga_binary_inventory *inventory) {
  for (int i = 0; i < scan->binary_count; i++) {
    const ga_binary *library = &scan->binaries[i];
    int cuda = get_compat_library_cuda_version(library);
    for (int j = 0; cuda > 0 && j < inventory->count; j++) {
      ga_checked_binary *item = &inventory->items[j];
      if (item->binary.input_index == library->input_index && cuda > item->compat_driver_cuda &&
          strncmp(item->binary.path, library->path, library->package_prefix_length - 1) == 0 &&
          strchr("!", item->binary.path[library->package_prefix_length - 1]))
        item->compat_driver_cuda = cuda;
    }
  }
}

/* Classifies by gpu->name, because most compute capabilities have both consumer and data-center
 * products. */
static bool is_data_center_gpu(const ga_gpu_requirement *gpu) {
  ga_string_list tokens = ga_split_string(ga_string_to_lower(gpu->name ? gpu->name : ""), " _-");
  bool has_data_center_name = false;
  for (int i = 0; i < tokens.count; i++)
    has_data_center_name |= ga_has_token(
        "tesla server p4 p40 p100 v100 v100s t4 t4g a2 a10 a10g a16 a40 l2 l4 l20 l40 l40s",
        tokens.items[i]);
  return has_data_center_name || gpu->cc == 80 || gpu->cc == 90 ||
         (gpu->cc / 10 == 10 && !ga_is_tegra(gpu->cc));
}

/* Returns the CUDA version of the oldest kernel driver that the compatibility package supports. */
static int get_min_kernel_driver_cuda_version(int compat_cuda) {
  return compat_cuda >= 13000   ? 12020  /* driver 535 */
         : compat_cuda >= 12030 ? 11040  /* driver 470 */
         : compat_cuda >= 12000 ? 11000  /* driver 450 */
                                : 10010; /* driver 418 */
}

int ga_get_effective_driver_cuda_version(const ga_checked_binary *checked_binary,
                                         const ga_gpu_requirement *gpu) {
  int compat_cuda = checked_binary->compat_driver_cuda;
  bool uses_compat = compat_cuda > gpu->driver_cuda &&
                     gpu->driver_cuda >= get_min_kernel_driver_cuda_version(compat_cuda) &&
                     !ga_check_driver_gpu_support(gpu->driver_cuda, gpu->cc) &&
                     is_data_center_gpu(gpu);
  return uses_compat ? compat_cuda : gpu->driver_cuda;
}
