/* Parses the output of the deviceQuery sample of CUDA 2 and later. deviceQuery uses the CUDA
 * Runtime, so its output is already filtered by CUDA_VISIBLE_DEVICES. */
#include "probe.h"

static int parse_number_after(const char *line, const char *label) {
  const char *rest = ga_find_after(line, label);
  return rest ? ga_parse_integer(ga_trim_string(rest, " \t")) : -1;
}

const char *ga_parse_device_query(const char *text, ga_probe_result *result) {
  enum { EMULATION_MAJOR = 9999 };
  ga_string_list lines = ga_split_lines(text);
  const char *name = NULL;
  const char *failure = "it lists no GPU";
  bool has_failed = false;
  int major = -1;
  long long declared_count = 0;
  for (int i = 0; i < lines.count; i++) {
    ga_string_list tokens = ga_split_string(ga_string_to_lower(lines.items[i]), " \t");
    const char *line = ga_string_list_join(&tokens, " ");
    const char *capability_text = ga_find_after(line, "major/minor version number:");
    const char *count_text = ga_strip_prefix(line, *line == 'd' ? "detected " : "there are ");
    int minor = parse_number_after(line, "minor revision number:");
    int cc = capability_text ? ga_parse_capability(ga_trim_string(capability_text, " ")) : 0;
    if (count_text)
      declared_count += ga_is_digit(*count_text) ? ga_consume_integer(&count_text) : 0;
    else if (ga_strip_prefix(line, "device ") && ga_find_after(lines.items[i], ": \""))
      name = ga_trim_string(ga_find_after(lines.items[i], ": "), "\"");
    else if (strstr(line, "major revision number:"))
      major = parse_number_after(line, "major revision number:");
    else if (minor >= 0 && major != EMULATION_MAJOR)
      cc = ga_parse_capability(ga_format_string("%d.%d", major, minor));
    else if (ga_strip_prefix(line, "cudagetdevicecount"))
      failure = ga_format_string("it reports %s", ga_quote_string(lines.items[i]));
    else if (ga_strip_prefix(line, "-> "))
      failure = ga_format_string("%s, %s", failure, ga_quote_string(lines.items[i] + 3));
    has_failed |= ga_strip_prefix(line, "cudagetdevicecount") != NULL;
    if (cc)
      ga_add_gpu(&result->gpus, cc, name, NULL, false);
  }
  if (result->gpus.count && has_failed)
    ga_string_list_append(&result->unresponsive_gpus, "a machine where deviceQuery failed");
  if (result->gpus.count && result->gpus.count < declared_count)
    ga_string_list_append(&result->unresponsive_gpus,
                          ga_format_string("%lld of the %lld GPUs that deviceQuery announced",
                                           declared_count - result->gpus.count, declared_count));
  return result->gpus.count ? NULL : failure;
}

void ga_probe_device_query(ga_probe_context *prober, ga_probe_result *result) {
  const ga_setting_value *program_setting = &prober->context->settings[GA_SET_DEVICE_QUERY];
  const char *program = program_setting->text ? ga_find_program(program_setting->text) : NULL;
  if (program_setting->text && !program) {
    ga_set_probe_outcome(result, GA_PROBE_FAILED, "%s is %s, which is not a program",
                         program_setting->origin, ga_quote_string(program_setting->text));
    return;
  }
  const char *toolkit_root = !program && prober->find_toolkit_root
                                 ? prober->find_toolkit_root(prober)
                                 : prober->known_toolkit_root;
  if (!program && toolkit_root)
    program = ga_find_program(ga_format_string("%s/extras/demo_suite/deviceQuery", toolkit_root));
  if (!program)
    program = ga_find_program("deviceQuery");
  if (!program) {
    ga_set_probe_outcome(result, GA_PROBE_UNAVAILABLE,
                         "deviceQuery is neither in the toolkit nor on PATH");
    return;
  }
  /* Old deviceQuery versions wait for Enter without -noprompt; new versions ignore the flag. */
  ga_subprocess *subprocess =
      ga_subprocess_start_program(prober->context->timeout_seconds, program, "-noprompt", NULL);
  const char *process_error = ga_subprocess_get_termination_error(subprocess);
  const char *error =
      process_error
          ? ga_format_string("it %s", process_error)
          : ga_parse_device_query(ga_buffer_get_string(&subprocess->stdout_buffer), result);
  if (!error)
    ga_set_probe_outcome(result, GA_PROBE_FOUND, "%d visible", result->gpus.count);
  else if (strstr(ga_buffer_get_string(&subprocess->stdout_buffer), "There is no device") ||
           strstr(ga_buffer_get_string(&subprocess->stdout_buffer), "no CUDA-capable"))
    ga_set_probe_outcome(result, GA_PROBE_UNSURE, "it lists no GPU");
  else
    ga_set_probe_outcome(result, GA_PROBE_FAILED, "%s", error);
}
