/* The probes that load a library: NVML, the driver and the CUDA Runtime. */
#include "probe.h"

ga_subprocess *ga_start_library_query(ga_context *context, const char *query,
                                      ga_library_type library, const char *toolkit_root) {
  ga_string_list search_paths = ga_get_library_search_paths(library, toolkit_root);
  /* On WSL2 only the library that Windows provides works, and a distribution's copy can shadow
   * it. */
  for (int i = 1; i < search_paths.count; i++)
    if (strstr(search_paths.items[i], "/wsl/") &&
        ga_get_file_type(ga_get_system_path(context, "/dev/dxg")) != GA_FILE_MISSING)
      search_paths.items[0] = search_paths.items[i];
  return ga_start_library_task(query, &search_paths, context->timeout_seconds);
}

void ga_probe_nvml(ga_probe_context *prober, ga_probe_result *result) {
  ga_read_library_response(ga_start_library_query(prober->context, "nvml", GA_NVML_LIBRARY, NULL),
                           result);
  if (result->outcome == GA_PROBE_FOUND || result->outcome == GA_PROBE_NO_GPU)
    ga_apply_visibility(prober->context, result);
}

void ga_probe_driver(ga_probe_context *prober, ga_probe_result *result) {
  ga_read_library_response(
      ga_start_library_query(prober->context, "driver", GA_DRIVER_LIBRARY, NULL), result);
}

void ga_probe_runtime(ga_probe_context *prober, ga_probe_result *result) {
  const char *toolkit_root =
      prober->find_toolkit_root ? prober->find_toolkit_root(prober) : prober->known_toolkit_root;
  ga_read_library_response(
      ga_start_library_query(prober->context, "runtime", GA_RUNTIME_LIBRARY, toolkit_root), result);
}
