/* Checks that CUDA initializes on this machine. Shared by the C library and `gpuarch usable`. */
#include "probe.h"

gpuarch_status ga_check_cuda_usable(const gpuarch_needs *requirements, ga_probe_result *result) {
  ga_string_list search_paths = ga_get_library_search_paths(GA_DRIVER_LIBRARY, NULL);
  double timeout_seconds = requirements->timeout_seconds > 0 ? requirements->timeout_seconds : 10;
  ga_read_library_response(ga_start_library_task("driver", &search_paths, timeout_seconds), result);
  if (result->outcome == GA_PROBE_UNAVAILABLE) {
    result->detail =
        ga_format_string("no NVIDIA driver is installed (%s was not found)", search_paths.items[0]);
    return GPUARCH_NO_DRIVER;
  }
  if (result->outcome == GA_PROBE_NO_GPU)
    return GPUARCH_NO_GPU;
  if (result->outcome != GA_PROBE_FOUND) {
    result->detail = ga_format_string("the NVIDIA driver does not start: %s", result->detail);
    return GPUARCH_DRIVER_FAILED;
  }
  if (!ga_can_driver_run_runtime(result->driver_cuda, requirements->runtime_version)) {
    result->detail = ga_format_string(
        "the driver is for CUDA %s, but CUDA %s needs %s or newer",
        ga_format_cuda_version(result->driver_cuda),
        ga_format_cuda_version(requirements->runtime_version),
        ga_format_driver_version(ga_get_min_driver_cuda_version(requirements->runtime_version)));
    return GPUARCH_DRIVER_TOO_OLD;
  }
  const ga_gpu *best_gpu = &result->gpus.items[ga_find_best_gpu(&result->gpus)];
  if (best_gpu->cc < requirements->min_capability) {
    result->detail = ga_format_string(
        "the best GPU, %s (%s), is below capability %s", ga_escape_unprintable(best_gpu->name),
        ga_format_capability(best_gpu->cc), ga_format_capability(requirements->min_capability));
    return GPUARCH_GPU_TOO_OLD;
  }
  int last_cuda_version = ga_get_last_cuda_version(best_gpu->cc);
  if (last_cuda_version && requirements->runtime_version > last_cuda_version) {
    result->detail =
        ga_format_string("the best GPU, %s (%s), is too old for CUDA %s: it needs CUDA %s or older",
                         ga_escape_unprintable(best_gpu->name), ga_format_capability(best_gpu->cc),
                         ga_format_cuda_version(requirements->runtime_version),
                         ga_format_cuda_version(last_cuda_version));
    return GPUARCH_GPU_TOO_OLD;
  }
  result->detail = "";
  return GPUARCH_USABLE;
}
