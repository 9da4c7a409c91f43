/* Runs the GPU detection methods (probes) in order until one gives a conclusive result. */
#include "probe.h"

static const struct {
  const char *name;
  ga_probe_function *run;
} probe_table[GA_PROBE_COUNT] = {
    {"kernel", ga_probe_kernel},  {"nvml", ga_probe_nvml},
    {"driver", ga_probe_driver},  {"runtime", ga_probe_runtime},
    {"nvidia-smi", ga_probe_smi}, {"devicequery", ga_probe_device_query},
};

const char *ga_get_outcome_name(ga_probe_outcome outcome) {
  static const char *const names[] = {"skipped", "found",       "none",
                                      "unsure",  "unavailable", "failed"};
  return names[outcome];
}

static ga_string_list get_all_probe_names(void) {
  ga_string_list names = {0};
  for (int i = 0; i < GA_PROBE_COUNT; i++)
    ga_string_list_append(&names, probe_table[i].name);
  return names;
}

static ga_string_list get_enabled_probe_names(const ga_context *context) {
  const char *setting = context->settings[GA_SET_PROBES].text;
  if (!setting)
    return get_all_probe_names();
  ga_string_list tokens = ga_split_string(ga_string_to_lower(setting), ";, \"'");
  ga_string_list names = {0};
  for (int i = 0; i < tokens.count && names.count <= GA_PROBE_COUNT; i++)
    if (tokens.count > 1 || !ga_string_equals(tokens.items[i], "none"))
      ga_string_list_append_unique(&names, tokens.items[i]);
  return names;
}

bool ga_is_probe_enabled(const ga_context *context, const char *name) {
  ga_string_list names = get_enabled_probe_names(context);
  return ga_string_list_find(&names, name) >= 0;
}

static bool has_capability(const ga_gpu_list *gpus, int count, int cc) {
  for (int i = 0; i < count; i++)
    if (ga_get_canonical_cc(gpus->items[i].cc) == ga_get_canonical_cc(cc))
      return true;
  return false;
}

/* Fallback if no probe was conclusive: sets `machine->gpus` to the first non-empty probe result,
 * plus the GPUs with other capabilities from later results. */
static void merge_probe_candidates(ga_context *context, ga_detection_result *machine) {
  int max_gpu_count = 0;
  const char *unknown_gpu_name = NULL;
  for (const ga_probe_result *result = machine->probe_results;
       result < machine->probe_results + machine->probe_result_count; result++) {
    int previous_count = machine->gpus.count;
    max_gpu_count = result->gpus.count > max_gpu_count ? result->gpus.count : max_gpu_count;
    for (const ga_gpu *gpu = result->gpus.items;
         gpu && gpu < result->gpus.items + result->gpus.count; gpu++)
      if (!gpu->cc)
        unknown_gpu_name = gpu->name;
      else if (!has_capability(&machine->gpus, previous_count, gpu->cc))
        GA_ARRAY_APPEND(machine->gpus.items, machine->gpus.count, *gpu);
    if (!previous_count && machine->gpus.count) {
      machine->source = result->name;
      ga_log_message(context, GA_LOG_NOTICE,
                     "No probe was conclusive, so every candidate is served: %s.", result->detail);
    }
  }
  if (unknown_gpu_name && machine->gpus.count && machine->gpus.count < max_gpu_count) {
    ga_log_message(context, GA_LOG_WARNING, "No probe could identify %s, so it may not be served.",
                   ga_escape_unprintable(unknown_gpu_name));
    ga_add_hint(context, "Add its capability: %s",
                ga_format_setting_usage(context, GA_SET_ARCHITECTURES, "auto;N"));
  }
}

/* Returns the most informative reason that no GPU was found. In order of priority, the reason comes
 * from a conclusive probe, a failed probe or an inconclusive probe. */
static const char *get_no_gpu_reason(const ga_detection_result *machine) {
  static const ga_probe_outcome outcome_priority[] = {GA_PROBE_NO_GPU, GA_PROBE_FAILED,
                                                      GA_PROBE_UNSURE};
  for (int i = 0; i < GA_ARRAY_LENGTH(outcome_priority); i++)
    for (const ga_probe_result *result = machine->probe_results;
         result < machine->probe_results + machine->probe_result_count; result++)
      if (result->outcome == outcome_priority[i])
        return ga_format_string("%s probe: %s", result->name, result->detail);
  return machine->probe_result_count ? "no NVIDIA GPU or driver was found"
                                     : "GPUARCH_PROBES is none";
}

static void log_probe_results(ga_context *context, ga_detection_result *machine) {
  const char *last_failure = NULL;
  for (const ga_probe_result *result = machine->probe_results;
       result < machine->probe_results + machine->probe_result_count; result++) {
    ga_log_message(context, GA_LOG_DETAIL, "%s probe: %s: %s", result->name,
                   ga_get_outcome_name(result->outcome), result->detail);
    if (result->outcome == GA_PROBE_FAILED && !ga_string_equals(result->detail, last_failure))
      ga_log_message(context, GA_LOG_WARNING, "The %s probe failed: %s.", result->name,
                     last_failure = result->detail);
    machine->has_failed_probe |= result->outcome == GA_PROBE_FAILED;
    if (result->unresponsive_gpus.count && result->gpus.count)
      ga_log_message(context, GA_LOG_WARNING,
                     "The %s probe lost %s, and continues with the other GPUs. Check `nvidia-smi`.",
                     result->name, ga_string_list_join(&result->unresponsive_gpus, ", "));
    for (int i = 0; i < result->unfiltered_gpus.count && ga_os_get_env("CUDA_VISIBLE_DEVICES");
         i++) {
      int cc = result->unfiltered_gpus.items[i].cc;
      if (cc && !has_capability(&machine->gpus, machine->gpus.count, cc))
        ga_arch_list_add(&machine->hidden_capabilities, cc, 0, GA_REAL_AND_VIRTUAL);
    }
  }
}

bool ga_detect_gpus(ga_probe_context *prober, ga_detection_result *machine) {
  ga_context *context = prober->context;
  ga_string_list known_names = get_all_probe_names();
  ga_string_list names = get_enabled_probe_names(context);
  const ga_setting_value *filesystem_root = &context->settings[GA_SET_FSROOT];
  if (filesystem_root->text && ga_get_file_type(filesystem_root->text) != GA_FILE_DIRECTORY)
    return ga_report_error(context, GA_EXIT_BAD_INPUT, "%s is %s, which is not a directory.",
                           filesystem_root->origin, ga_quote_string(filesystem_root->text));
  for (int i = 0; i < names.count; i++)
    if (ga_string_list_find(&known_names, names.items[i]) < 0)
      return ga_report_error(
          context, GA_EXIT_BAD_INPUT, "%s: %s is not a probe. Choose among %s; or none alone.",
          context->settings[GA_SET_PROBES].origin, ga_quote_string(names.items[i]),
          ga_string_list_join(&known_names, ", "));

  /* Record CUDA_VISIBLE_DEVICES in `context->env_dependencies`. */
  ga_get_raw_env(context, "CUDA_VISIBLE_DEVICES");
  for (int i = 0; i < names.count; i++) {
    ga_probe_result *result = &machine->probe_results[machine->probe_result_count++];
    result->name = names.items[i];
    result->detail = "an earlier probe was conclusive";
    if (!machine->is_conclusive)
      probe_table[ga_string_list_find(&known_names, names.items[i])].run(prober, result);
    if (result->outcome == GA_PROBE_FOUND || result->outcome == GA_PROBE_NO_GPU) {
      machine->is_conclusive = true;
      machine->gpus = result->gpus;
      machine->source = result->name;
    }
  }
  if (!machine->is_conclusive)
    merge_probe_candidates(context, machine);
  if (!machine->gpus.count)
    machine->no_gpu_reason = get_no_gpu_reason(machine);
  log_probe_results(context, machine);
  return true;
}
