/* Queries nvidia-smi, whose output mixes error messages with CSV rows. */
#include "probe.h"

const char *ga_parse_unresponsive_gpu(const char *line) {
  if (ga_strip_prefix(line, "Unable to determine the device handle"))
    return ga_find_after(line, " for ") ? ga_find_after(line, " for ") : line;
  return strstr(line, "GPU is lost") || strstr(line, "[Unknown Error]") ? line : NULL;
}

/* The CSV columns are compute capability, UUID, MIG mode and GPU name. The name may contain
 * commas. */
void ga_parse_smi_output(const char *text, ga_probe_result *result) {
  for (ga_string_list lines = ga_split_lines(text); lines.count; lines.count--, lines.items++) {
    const char *line = *lines.items;
    ga_string_list cells = ga_split_string(line, ",");
    if (ga_parse_unresponsive_gpu(line))
      ga_string_list_append(&result->unresponsive_gpus,
                            ga_escape_unprintable(ga_parse_unresponsive_gpu(line)));
    else if (cells.count >= 4 &&
             (ga_parse_capability(cells.items[0]) || ga_strip_prefix(cells.items[1], "GPU-")))
      ga_add_gpu(
          &result->gpus, ga_parse_capability(cells.items[0]),
          ga_trim_string(ga_find_after(ga_find_after(ga_find_after(line, ","), ","), ","), " "),
          cells.items[1], ga_string_equals(cells.items[2], "Enabled"));
  }
}

void ga_probe_smi(ga_probe_context *prober, ga_probe_result *result) {
  const char *program = ga_find_program("nvidia-smi");
  ga_string_list search_paths = ga_get_library_search_paths(GA_NVML_LIBRARY, NULL);
  /* If nvidia-smi is not on PATH, search the directories of the NVML library. */
  for (int i = 1; i < search_paths.count && !program; i++)
    program = ga_find_program(
        ga_format_string("%s/nvidia-smi", ga_get_parent_directory(search_paths.items[i])));
  if (!program) {
    ga_set_probe_outcome(result, GA_PROBE_UNAVAILABLE, "nvidia-smi is not on PATH");
    return;
  }
  ga_subprocess *subprocess = ga_subprocess_start_program(
      prober->context->timeout_seconds, program,
      "--query-gpu=compute_cap,uuid,mig.mode.current,name", "--format=csv", NULL);
  const char *failure = ga_subprocess_get_termination_error(subprocess);
  const char *output = failure ? "" : ga_subprocess_get_output(subprocess);
  if (!failure)
    ga_parse_smi_output(ga_buffer_get_string(&subprocess->stdout_buffer), result);
  if (!failure && (!result->gpus.count || !result->unresponsive_gpus.count))
    failure = ga_subprocess_get_error(subprocess);
  if (failure && strstr(output, "\"compute_cap\""))
    ga_set_probe_outcome(result, GA_PROBE_UNAVAILABLE,
                         "this nvidia-smi is too old to support compute_cap");
  else if (failure && strstr(output, "No devices were found"))
    ga_set_probe_outcome(result, GA_PROBE_UNSURE, "it lists no GPU");
  else if (failure)
    ga_set_probe_outcome(result, GA_PROBE_FAILED, "it %s", failure);
  else if (!result->gpus.count)
    ga_set_probe_outcome(result, GA_PROBE_FAILED, "it lists no GPU, but reports %s",
                         ga_quote_string(output));
  else
    ga_apply_visibility(prober->context, result);
}
