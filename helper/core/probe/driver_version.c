/* Queries the CUDA version of the driver without initializing a GPU. */
#include "probe.h"

ga_subprocess *ga_start_driver_version_query(ga_context *context) {
  return ga_is_probe_enabled(context, "driver")
             ? ga_start_library_query(context, "version", GA_DRIVER_LIBRARY, NULL)
             : NULL;
}

/* Prefers the CUDA version that the driver library reports: a forward-compatibility package can
 * support a newer CUDA version than the kernel module. */
int ga_finish_driver_version_query(ga_context *context, ga_subprocess *subprocess,
                                   ga_probe_result *result) {
  if (subprocess)
    ga_read_library_response(subprocess, result);
  if (result->driver_cuda || !ga_is_probe_enabled(context, "kernel"))
    return result->driver_cuda;
  const char *version = ga_read_kernel_driver_version(context);
  return ga_get_branch_cuda_version(ga_consume_integer(&version));
}
