/* Starts ga_run_library_task, and parses its response into a probe result. */
#include "probe.h"

typedef struct {
  int error_code;
  const char *cause, *fix;
} library_error_info;

static const library_error_info cuda_errors[] = {
    {2, "the driver is out of memory", "free some memory, or raise the limit of `ulimit -v`"},
    {3, "the driver did not initialise", "check `dmesg`"},
    {34, "the toolkit's stub was loaded as the driver",
     "remove its stubs directory from LD_LIBRARY_PATH"},
    {35, "the driver is too old for this CUDA Runtime", "upgrade the driver"},
    {46, "the GPUs are busy, or in prohibited compute mode", "check `nvidia-smi`"},
    {304, "the operating system refused the driver", "check the permissions of /dev/nvidia*"},
    {802, "the system is not ready", "start nvidia-fabricmanager"},
    {803, "the driver's library and kernel module are a mismatch",
     "reboot, or reinstall the driver"},
    {804, "a forward-compatibility package is loaded on a GPU that it does not support",
     "remove its compat directory from LD_LIBRARY_PATH"},
    {999, "the driver failed", "reload the nvidia_uvm module, or reboot"},
    {0, "the driver failed", "check `dmesg`"},
};

static const library_error_info nvml_errors[] = {
    {4, "this process may not use the driver", "check the permissions of /dev/nvidia*"},
    {15, "a GPU has fallen off the bus", "reboot"},
    {17, "the operating system blocks access to the GPU", "request a GPU in this job or container"},
    {18, "the driver's library and kernel module are a mismatch",
     "reboot, or reinstall the driver"},
    {0, "NVML failed", "check `nvidia-smi`"},
};

ga_subprocess *ga_start_library_task(const char *query, const ga_string_list *search_paths,
                                     double timeout_seconds) {
  ga_string_list arguments = {0};
  ga_string_list_append(&arguments, query);
  ga_string_list_extend(&arguments, *search_paths);
  /* A process that has initialized CUDA cannot use it in a forked child. */
  if (search_paths->count && ga_string_equals(query, "driver") &&
      ga_library_is_loaded(search_paths->items[0]))
    return ga_task_run_in_process(ga_run_library_task, &arguments);
  return ga_task_start(ga_run_library_task, &arguments, timeout_seconds);
}

static void set_outcome_from_error(ga_probe_result *result, bool is_nvml, int error_code) {
  enum { DRIVER_NOT_LOADED = 9, INSUFFICIENT_DRIVER = 35, NO_DEVICE = 100, BAD_DEVICE_LIST = 101 };
  const char *visible_devices = ga_os_get_env("CUDA_VISIBLE_DEVICES");
  const library_error_info *error_info = is_nvml ? nvml_errors : cuda_errors;
  while (error_info->error_code && error_info->error_code != error_code)
    error_info++;
  if (is_nvml ? error_code == DRIVER_NOT_LOADED
              : error_code == INSUFFICIENT_DRIVER && !result->driver_cuda)
    ga_set_probe_outcome(result, GA_PROBE_UNAVAILABLE, "no NVIDIA driver is loaded (error %d)",
                         error_code);
  else if (!is_nvml && (error_code == NO_DEVICE || error_code == BAD_DEVICE_LIST))
    ga_set_probe_outcome(result, GA_PROBE_NO_GPU, "%s (error %d)",
                         visible_devices ? ga_format_hidden_gpus_reason(visible_devices)
                                         : "the driver finds no GPU",
                         error_code);
  else
    ga_set_probe_outcome(result, GA_PROBE_FAILED, "%s (error %d); %s", error_info->cause,
                         error_code, error_info->fix);
  result->cause = ga_format_string("%s (error %d)", error_info->cause, error_code);
  result->hint = error_info->fix;
}

static void record_unresponsive_gpu(ga_probe_result *result, int index) {
  ga_string_list_append(&result->unresponsive_gpus, ga_format_string("GPU %d", index));
  if (index >= 0 && index < GPUARCH_MAX_GPUS)
    result->is_unresponsive[index] = true;
}

static void parse_library_response_line(const ga_string_list *tokens, bool is_nvml,
                                        ga_probe_result *result) {
  const char *key = tokens->items[0];
  const char *value = tokens->count > 1 ? tokens->items[1] : "x";
  if (ga_string_equals(key, "absent"))
    ga_set_probe_outcome(result, GA_PROBE_UNAVAILABLE, "its library is not installed");
  else if (ga_string_equals(key, "broken"))
    ga_set_probe_outcome(result, GA_PROBE_FAILED, "its library does not load: %s",
                         ga_decode_hex(value + 1));
  else if (ga_string_equals(key, "missing"))
    ga_set_probe_outcome(result, GA_PROBE_FAILED, "its library lacks %s", value);
  else if (ga_string_equals(key, "error"))
    set_outcome_from_error(result, is_nvml, ga_parse_integer(value));
  else if (ga_string_equals(key, "path"))
    result->library_path = ga_decode_hex(value + 1);
  else if (ga_string_equals(key, "version"))
    result->driver_cuda = ga_parse_integer(value) >= 1000 ? ga_parse_integer(value) : 0;
  else if (ga_string_equals(key, "lost"))
    record_unresponsive_gpu(result, ga_parse_integer(value));
  else if (ga_string_equals(key, "gpu") && tokens->count == 5 && ga_parse_capability(value))
    ga_add_gpu(&result->gpus, ga_parse_capability(value), ga_decode_hex(tokens->items[3] + 1),
               ga_decode_hex(tokens->items[4] + 1), ga_string_equals(tokens->items[2], "1"));
  else if (ga_string_equals(key, "gpu") &&
           /* 9999.9999 is the compute capability of CUDA's emulation device. */
           !ga_string_equals(value, "9999.9999"))
    ga_string_list_append(&result->unresponsive_gpus, "a GPU with an implausible capability");
}

void ga_read_library_response(ga_subprocess *subprocess, ga_probe_result *result) {
  const char *process_error = ga_subprocess_get_termination_error(subprocess);
  ga_string_list lines = ga_split_lines(ga_buffer_get_string(&subprocess->stdout_buffer));
  if (process_error || ga_string_list_find(&lines, "end") < 0) {
    ga_set_probe_outcome(result, GA_PROBE_FAILED, "its library %s",
                         process_error ? process_error : "ended the process");
    return;
  }
  for (int i = 0; i < lines.count; i++) {
    ga_string_list tokens = ga_split_string(lines.items[i], " ");
    parse_library_response_line(&tokens, ga_string_equals(lines.items[0], "question nvml"), result);
  }
  if (result->outcome != GA_PROBE_SKIPPED)
    return;
  if (result->gpus.count)
    ga_set_probe_outcome(result, GA_PROBE_FOUND, "%d visible", result->gpus.count);
  else if (result->unresponsive_gpus.count)
    ga_set_probe_outcome(result, GA_PROBE_FAILED, "no usable response from %s",
                         ga_string_list_join(&result->unresponsive_gpus, ", "));
  else
    ga_set_probe_outcome(result, GA_PROBE_NO_GPU, "the driver finds no GPU");
}
