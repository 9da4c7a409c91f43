/* Resolves the keywords `auto` and `native` to the local GPUs, the cached GPUs, or the fallback
 * request. */
#include "packaging_variables.h"
#include "resolve.h"

static const char *normalize_cpu_name(const char *name) {
  const char *lowercase_name = ga_string_to_lower(name);
  if (ga_has_token("x86_64 x86-64 amd64 x64", lowercase_name))
    return "x86_64";
  return ga_has_token("aarch64 arm64 sbsa", lowercase_name) ||
                 ga_strip_prefix(lowercase_name, "armv8") ||
                 ga_strip_prefix(lowercase_name, "armv9")
             ? "aarch64"
             : lowercase_name;
}

void ga_detect_target_machine(ga_plan *plan) {
  static const char *const packaging_variables[] = {GA_PACKAGING_VARIABLES};
  ga_context *context = plan->context;
  const char *system = context->build.target_system;
  const char *cpu = context->settings[GA_SET_TARGET_CPU].text;
  if (!cpu)
    cpu = context->build.target_cpu;
  cpu = normalize_cpu_name(cpu ? cpu : ga_get_host_cpu());
  plan->rules.has_tegra = ga_string_equals(cpu, "aarch64") || ga_strip_prefix(cpu, "arm");
  /* A toolchain file may specify the host system, so cross-compiling requires a different CPU or
   * system. */
  if (!ga_string_equals(cpu, normalize_cpu_name(ga_get_host_cpu())) ||
      (system &&
       !ga_string_equals(ga_string_to_lower(system), ga_string_to_lower(ga_get_host_system()))))
    plan->target_machine.cross_compile_reason = ga_format_string(
        "cross-compiling for %s %s", ga_escape_unprintable(system ? system : ga_get_host_system()),
        ga_escape_unprintable(cpu));
  for (int i = 0;
       i < GA_ARRAY_LENGTH(packaging_variables) && !plan->target_machine.packaging_reason; i++)
    if (ga_get_env(context, packaging_variables[i]))
      plan->target_machine.packaging_reason =
          ga_format_string("packaging, as %s is set", packaging_variables[i]);
}

const char *ga_get_nonlocal_reason(const ga_plan *plan) {
  const ga_target_machine *destination = &plan->target_machine;
  return destination->cross_compile_reason ? destination->cross_compile_reason
         : destination->is_native          ? NULL
                                           : destination->packaging_reason;
}

bool ga_filter_gpus_by_setting(ga_plan *plan, ga_gpu_list *gpus) {
  const ga_setting_value *setting = &plan->context->settings[GA_SET_GPU];
  ga_string_list tokens = ga_split_string(ga_string_to_lower(setting->text), ";, \"'");
  bool selects_all = tokens.count == 1 && ga_string_equals(tokens.items[0], "all");
  bool selects_best = tokens.count == 1 && ga_string_equals(tokens.items[0], "best");
  ga_gpu_list selected = {0};
  if (selects_best && gpus->count)
    GA_ARRAY_APPEND(selected.items, selected.count, gpus->items[ga_find_best_gpu(gpus)]);
  for (int i = 0; i < tokens.count && !selects_all && !selects_best; i++) {
    int index = ga_parse_integer(tokens.items[i]);
    if (index < 0)
      return ga_report_error(
          plan->context, GA_EXIT_BAD_INPUT,
          "%s is %s, but must be all, best or indices such as 0,1.\nA GPU's name goes in %s.",
          setting->origin, ga_quote_string(setting->text),
          plan->context->is_module ? "GPUARCH_ARCHITECTURES"
                                   : "the request, or for check in --gpus");
    if (gpus->count && index >= gpus->count) {
      ga_report_error(plan->context, GA_EXIT_FAILURE,
                      "%s names GPU %d, but the visible GPUs are 0 to %d.", setting->origin, index,
                      gpus->count - 1);
      return ga_add_hint(plan->context, "`gpuarch detect` lists them.");
    }
    if (gpus->count)
      GA_ARRAY_APPEND(selected.items, selected.count, gpus->items[index]);
  }
  /* An inconclusive probe may list hidden GPUs, so GPUARCH_GPU could exclude the visible GPU. */
  bool is_visibility_unknown = !plan->machine.is_conclusive &&
                               ga_os_get_env("CUDA_VISIBLE_DEVICES") &&
                               gpus->items == plan->machine.gpus.items;
  if (selected.count && !is_visibility_unknown)
    *gpus = selected;
  return true;
}

static ga_gpu_list get_identified_pci_gpus(ga_context *context) {
  ga_gpu_list pci_gpus =
      ga_is_probe_enabled(context, "kernel") ? ga_list_bus_gpus(context) : (ga_gpu_list){0};
  ga_gpu_list identified = {0};
  for (int i = 0; i < pci_gpus.count; i++)
    if (pci_gpus.items[i].cc)
      GA_ARRAY_APPEND(identified.items, identified.count, pci_gpus.items[i]);
    else
      ga_log_message(
          context, GA_LOG_WARNING,
          "%s is on the PCI bus, but only its driver reports its capability, so it may not be "
          "served.",
          ga_escape_unprintable(pci_gpus.items[i].name));
  return identified;
}

static bool apply_fallback_request(ga_plan *plan, const char *text, const char *reason) {
  ga_context *context = plan->context;
  const ga_setting_value *setting = &context->settings[GA_SET_FALLBACK];
  const char *example_option =
      plan->gpus_option ? ga_format_string("%s A100,H100", plan->gpus_option)
                        : ga_format_setting_usage(context, GA_SET_ARCHITECTURES, "A100;H100");
  if (ga_string_equals(ga_string_to_lower(text), "error")) {
    ga_report_error(context, GA_EXIT_FAILURE, "There is no GPU %s (%s).",
                    plan->gpus_option ? "here" : "to build for", reason);
    if (plan->gpus_option)
      return ga_add_hint(context, "Name the GPUs: %s", example_option);
    return ga_add_hint(context, "Name the GPUs (%s), or allow a fallback (%s).", example_option,
                       ga_format_setting_usage(context, GA_SET_FALLBACK, "portable"));
  }
  plan->request.keywords &= ~(GA_KEYWORD_AUTO | GA_KEYWORD_NATIVE);
  if (!ga_plan_parse_request(plan, text, setting->origin))
    return false;
  if (plan->request.keywords & (GA_KEYWORD_AUTO | GA_KEYWORD_NATIVE))
    return ga_report_error(context, GA_EXIT_BAD_INPUT,
                           "%s is for when no GPU is found, so it cannot be auto or native.",
                           setting->origin);
  plan->fallback = text;
  plan->source = "fallback";
  plan->source_description = ga_format_string("fallback to %s", ga_escape_unprintable(text));
  ga_log_message(context, GA_LOG_NOTICE, "Using the fallback, %s: %s.", ga_escape_unprintable(text),
                 reason);
  ga_add_hint(context, "%s fewer GPUs, name them: %s", plan->gpus_option ? "For" : "To build for",
              example_option);
  return true;
}

/* Checks for a Slurm configuration without running sinfo, which searches the network if there is no
 * local configuration. */
static bool is_slurm_configured(ga_context *context) {
  static const char *const paths[] = {"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf",
                                      "/run/slurm/conf/slurm.conf"};
  const char *sinfo = ga_find_program("sinfo");
  if (!sinfo)
    return false;
  if (ga_get_env(context, "SLURM_CONF") || ga_get_env(context, "SLURM_CONF_SERVER"))
    return true;
  for (int i = 0; i < GA_ARRAY_LENGTH(paths); i++)
    if (ga_get_file_type(ga_get_system_path(context, paths[i])) == GA_FILE_REGULAR)
      return true;
  const char *prefix = ga_get_parent_directory(ga_get_parent_directory(ga_get_real_path(sinfo)));
  return ga_get_file_type(ga_format_string("%s/etc/slurm.conf", prefix)) == GA_FILE_REGULAR;
}

static void log_additional_gpu_hints(ga_plan *plan) {
  ga_string_buffer hidden = {0};
  for (int i = 0; i < plan->machine.hidden_capabilities.count; i++)
    ga_buffer_append_item(&hidden, ", ", "%s",
                          ga_format_capability(plan->machine.hidden_capabilities.items[i].cc));
  if (hidden.size && plan->machine.gpus.count)
    ga_log_message(plan->context, GA_LOG_NOTICE,
                   "CUDA_VISIBLE_DEVICES hides GPUs of capability %s, which are not served.",
                   ga_buffer_get_string(&hidden));
  if (!plan->omits_hints && !ga_get_nonlocal_reason(plan) && !plan->request.clusters.count &&
      !ga_get_env(plan->context, "SLURM_JOB_ID") && is_slurm_configured(plan->context))
    ga_log_message(plan->context, GA_LOG_NOTICE,
                   "This machine has Slurm. To build for the cluster's GPUs: %s",
                   ga_format_setting_usage(plan->context, GA_SET_ARCHITECTURES, "slurm"));
}

bool ga_resolve_local_gpus(ga_plan *plan) {
  ga_context *context = plan->context;
  bool is_native = plan->request.keywords & GA_KEYWORD_NATIVE;
  if (!is_native && !(plan->request.keywords & GA_KEYWORD_AUTO))
    return true;
  const char *nonlocal_reason = ga_get_nonlocal_reason(plan);
  if (is_native && nonlocal_reason) {
    ga_report_error(context, GA_EXIT_FAILURE, "native means this machine, but this build is %s.",
                    nonlocal_reason);
    return ga_add_hint(context, "Name the target's GPUs: %s",
                       ga_format_setting_usage(context, GA_SET_ARCHITECTURES, "Orin"));
  }
  ga_gpu_list gpus = nonlocal_reason ? (ga_gpu_list){0} : plan->machine.gpus;
  if (gpus.count) {
    plan->source = plan->machine.source;
    plan->source_description = ga_format_string("this machine, %s probe", plan->source);
  } else if (is_native) {
    gpus = get_identified_pci_gpus(context);
    plan->source = "kernel";
    plan->source_description = "this machine's PCI bus, though not usable now";
  }
  if (!ga_filter_gpus_by_setting(plan, &gpus))
    return false;
  for (int i = 0; i < gpus.count; i++)
    ga_request_add_gpu(&plan->request, gpus.items[i].cc, gpus.items[i].name, true);

  /* The build directory caches "SOURCE;CC;CC..." per keyword and GPUARCH_GPU value. The entry
   * describes the local machine, so a build for other machines neither reads nor writes it. */
  if (!nonlocal_reason)
    plan->gpu_cache_key =
        ga_format_string("%s_%s", is_native ? "NATIVE" : "AUTO",
                         ga_encode_hex(ga_string_to_lower(context->settings[GA_SET_GPU].text)));
  const char *cached_value = nonlocal_reason ? NULL : ga_cache_get(context, plan->gpu_cache_key);
  ga_arch_list cached_gpus = ga_arch_list_parse(cached_value);
  for (int i = 0; i < cached_gpus.count; i++)
    ga_request_add_gpu(&plan->request, cached_gpus.items[i].cc, "an earlier configure's GPU", true);
  if (cached_value && cached_gpus.count && !gpus.count) {
    plan->source = ga_copy_substring(cached_value, strcspn(cached_value, ";"));
    plan->source_description = "cached; no GPU is detected now";
  }

  const char *fallback = context->settings[GA_SET_FALLBACK].text;
  if (!fallback)
    fallback = is_native ? "error" : "portable";
  bool had_fallback = ga_strip_prefix(cached_value, "fallback") &&
                      !ga_string_equals(ga_string_to_lower(fallback), "error");
  const char *reason = nonlocal_reason ? nonlocal_reason : plan->machine.no_gpu_reason;
  if (gpus.count)
    reason = "this build directory was first configured without a GPU; cmake --fresh repeats the "
             "detection";
  plan->has_local_gpus = !had_fallback && (gpus.count || cached_gpus.count);
  bool resolved = plan->has_local_gpus || apply_fallback_request(plan, fallback, reason);
  log_additional_gpu_hints(plan);
  return resolved;
}

void ga_cache_local_gpus(ga_plan *plan) {
  if (!plan->gpu_cache_key)
    return;
  /* Merge with the cached GPUs: another source directory may support a GPU that the current
   * directory skips. */
  ga_arch_list gpus = ga_arch_list_parse(ga_cache_get(plan->context, plan->gpu_cache_key));
  for (int i = 0; i < plan->request.requirement_count; i++)
    if (plan->request.requirements[i].is_local)
      ga_arch_list_add(&gpus, plan->request.requirements[i].cc, 0, GA_REAL_AND_VIRTUAL);
  ga_cache_set(plan->context, plan->gpu_cache_key,
               ga_format_string("%s;%s", plan->source, ga_arch_list_format(&gpus)));
}
