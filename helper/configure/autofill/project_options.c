/* Reads and sets project-specific architecture options under autofill. */
#include "../configure.h"

typedef enum { AS_NUMBERS, AS_SPECIFIC_TARGETS, AS_LOWEST_SM, AS_KOKKOS_OPTION } option_format;

/* An option needs a row only if configure fails without it, or if the project derives macros or its
 * choice of source files from it. `project` is the name in project(), and `needs` is a variable
 * that must be true. */
static const struct {
  const char *project, *option, *needs;
  option_format syntax;
} project_options[] = {
    {"CUTLASS", "CUTLASS_NVCC_ARCHS", NULL, AS_SPECIFIC_TARGETS},
    {"CUTLASS", "CUTLASS_NVCC_ARCHS_ENABLED", NULL, AS_SPECIFIC_TARGETS},
    {"tiny-cuda-nn", "TCNN_CUDA_ARCHITECTURES", NULL, AS_NUMBERS},
    {"bitsandbytes", "COMPUTE_CAPABILITY", NULL, AS_NUMBERS},
    {"QUDA", "QUDA_GPU_ARCH", NULL, AS_LOWEST_SM},
    {"BabelStream", "CUDA_ARCH", "CMAKE_CUDA_COMPILER", AS_LOWEST_SM},
    {"Kokkos", "Kokkos_ARCH_", "Kokkos_ENABLE_CUDA", AS_KOKKOS_OPTION},
};

/* The architecture options that projects read from the environment. */
static const char *const environment_options[] = {"TCNN_CUDA_ARCHITECTURES", "AMREX_CUDA_ARCH",
                                                  "QUDA_GPU_ARCH"};

/* Returns the option's value as a request, "" if only the project can interpret it, or NULL if it
 * is not an architecture option. */
static const char *parse_option_request(const char *name, const char *value) {
  const char *last_word = strrchr(name, '_') ? strrchr(name, '_') + 1 : "";
  const char *digits = last_word + strcspn(last_word, "0123456789");
  const ga_chip *chip = ga_find_chip(ga_parse_integer(digits));
  if (chip &&
      ga_string_equals(last_word,
                       ga_format_string("%s%d", ga_string_to_upper(chip->generation), chip->cc)))
    return ga_is_cmake_true(value) ? digits : NULL; /* for example, Kokkos_ARCH_HOPPER90=ON */
  if (ga_strip_prefix(name, "CMAKE_") || ga_strip_prefix(name, "GPUARCH_") ||
      !ga_is_cmake_true(value) || !ga_is_arch_option(name, value))
    return NULL;
  bool for_cuda =
      strstr(ga_string_to_upper(name), "CUDA") || strstr(ga_string_to_upper(name), "NVCC");
  ga_arch_flags flags = {0};
  ga_request request = {0};
  ga_parse_arch_flags(value, &flags);
  if (ga_has_token("1 on yes true", ga_string_to_lower(value)) || /* BUILD_COMMON_CUDA_ARCHS=ON */
      ga_parse_request(flags.request.size ? flags.request.bytes : value, &(ga_request_grammar){0},
                       &request))
    return for_cuda && strstr(ga_string_to_upper(name), "ARCH") ? "" : NULL;
  /* Unrelated options have similar values: native for a CPU, or 32 and 64 for a word size. */
  bool names_gpus = request.requirement_count ||
                    (request.literal_archs.count && request.literal_archs.items->cc >= 35 &&
                     ga_find_chip(request.literal_archs.items->cc));
  if (!names_gpus)
    return for_cuda && request.keywords && !(request.keywords & GA_KEYWORD_AUTO) ? "" : NULL;
  return flags.request.size ? flags.request.bytes : value;
}

static void add_user_option(ga_string_list *names, ga_string_list *requests, const char *name,
                            const char *value) {
  const char *request = value ? parse_option_request(name, value) : NULL;
  if (request) {
    ga_string_list_append(names, name);
    ga_string_list_append_unique(requests, request);
  }
}

const char *ga_add_project_option_candidate(ga_invocation *invocation,
                                            ga_request_candidate_list *candidates) {
  /* The project overwrites the option's help string, so the cache records that the user set it. */
  const char *previous = ga_cache_get(invocation->context, "OPTION");
  ga_string_list names = {0};
  ga_string_list requests = {0};
  for (int i = 0; i < invocation->cache_count; i++) {
    const ga_cache_entry *entry = &invocation->cache[i];
    bool edited =
        ga_string_equals(entry->help, GA_STORED_OPTION_HELP) &&
        !ga_string_equals(entry->value, ga_cache_get(invocation->context,
                                                     ga_format_string("OPTION_%s", entry->name)));
    if ((previous && ga_has_token(previous, entry->name)) || edited ||
        ga_is_command_line_entry(invocation, entry) ||
        /* A Boolean Kokkos_ARCH_* option cannot be fitted, so a preset's value is a request. */
        (ga_string_equals(entry->help, GA_STORED_PRESET_HELP) &&
         ga_strip_prefix(entry->name, "Kokkos_ARCH_")))
      add_user_option(&names, &requests, entry->name, entry->value);
  }
  ga_cache_set(invocation->context, "OPTION", ga_string_list_join(&names, " "));
  bool cached = names.count > 0;
  for (int i = 0; i < GA_ARRAY_LENGTH(environment_options) && !names.count; i++)
    add_user_option(&names, &requests, environment_options[i],
                    ga_get_env(invocation->context, environment_options[i]));
  if (names.count)
    invocation->context->build.option_removal_hint =
        ga_format_string(cached ? "-U%s " : "remove %s from the environment, and give ",
                         ga_escape_unprintable(ga_string_list_join(&names, " -U")));
  /* Several distinct option values add no request candidate, because their combination is
   * project-specific; for example, one option may list only PTX architectures. */
  if (requests.count == 1 && *requests.items[0])
    ga_add_request_candidate(candidates, requests.items[0], names.items[0], true);
  return names.count ? ga_string_list_join(&names, " and ") : NULL;
}

const char *ga_get_project_steps(void) {
  ga_string_buffer steps = {0};
  for (int i = 0; i < GA_ARRAY_LENGTH(project_options); i++)
    ga_buffer_append(&steps, " project-%s", project_options[i].project);
  return ga_buffer_get_string(&steps);
}

void ga_set_project_option(ga_invocation *invocation, const char *name, const char *value) {
  ga_emit_action(invocation, "cache", name, value, GA_STORED_OPTION_HELP);
  ga_emit_set_variable(invocation, name, NULL);
  ga_cache_set(invocation->context, ga_format_string("OPTION_%s", name), value);
}

static void set_kokkos_option(ga_invocation *invocation, const ga_arch_list *list) {
  ga_string_buffer flag = {0};
  const char *refusal = ga_find_arch_format("kokkos")->write(list, &flag);
  if (refusal) {
    ga_log_message(invocation->context, GA_LOG_WARNING,
                   "Autofill cannot give Kokkos the list %s: %s.", ga_arch_list_format(list),
                   refusal);
    ga_add_hint(invocation->context, "Name one GPU: %s",
                ga_format_setting_usage(invocation->context, GA_SET_ARCHITECTURES, "H100"));
    return;
  }
  const char *name = ga_copy_substring(flag.bytes + 2, strcspn(flag.bytes + 2, "="));
  const char *previous = ga_cache_get(invocation->context, "KOKKOS");
  if (previous && !ga_string_equals(previous, name))
    ga_set_project_option(invocation, previous, "OFF");
  ga_set_project_option(invocation, name, "ON");
  ga_cache_set(invocation->context, "KOKKOS", name);
}

/* Torch and FindCUDA would detect this machine's GPUs, which may differ from the GPUs that the
 * build must support. */
static void override_gpu_detection(ga_invocation *invocation, const ga_fit_parameters *fitting) {
  ga_arch_list torch_archs = ga_select_archs_with_variants(
      fitting, ga_get_env(invocation->context, "TORCH_CUDA_ARCH_LIST"));
  ga_formatted_list torch =
      ga_format_archs_for_tool(ga_find_arch_format("torch"), &torch_archs, &(ga_arch_list){0});
  if (torch.text)
    ga_emit_set_variable(invocation, "TORCH_CUDA_ARCH_LIST", torch.text);
  ga_arch_list numbers = ga_arch_list_get_capabilities(&fitting->selected_archs);
  ga_string_buffer detected = {0};
  for (int i = 0; i < numbers.count; i++)
    ga_buffer_append_item(&detected, ";", "%s", ga_format_capability(numbers.items[i].cc));
  ga_emit_set_variable(invocation, "CUDA_GPU_DETECT_OUTPUT", ga_buffer_get_string(&detected));
}

/* Restores the default of each option that derived_values.c set for a different list of GPUs. */
static void restore_option_defaults(ga_invocation *invocation) {
  ga_context *context = invocation->context;
  for (int i = 0; i < invocation->cache_count; i++) {
    const ga_cache_entry *entry = &invocation->cache[i];
    const char *gpus_key = ga_format_string(GA_OPTION_GPUS_KEY, entry->name);
    const char *gpus = ga_cache_get(context, gpus_key);
    if (gpus && !ga_string_equals(gpus, invocation->state.fitting_gpus) &&
        ga_string_equals(entry->help, GA_STORED_OPTION_HELP)) {
      ga_set_project_option(
          invocation, entry->name,
          ga_cache_get(context, ga_format_string(GA_OPTION_DEFAULT_KEY, entry->name)));
      ga_cache_remove(context, gpus_key);
    }
  }
}

void ga_run_project_step(ga_invocation *invocation) {
  restore_option_defaults(invocation);
  ga_fit_parameters fitting = ga_get_fit_parameters(&invocation->state);
  ga_arch_list numbers = ga_arch_list_get_capabilities(&fitting.selected_archs);
  if (fitting.should_narrow)
    override_gpu_detection(invocation, &fitting);
  for (int i = 0; i < GA_ARRAY_LENGTH(project_options); i++) {
    if (!ga_string_equals(project_options[i].project,
                          ga_get_variable(invocation, "PROJECT_NAME")) ||
        (project_options[i].needs &&
         !ga_is_cmake_true(ga_get_variable(invocation, project_options[i].needs))))
      continue;
    ga_arch_list list = {0};
    for (int j = 0; j < numbers.count; j++) {
      bool specific =
          project_options[i].syntax == AS_SPECIFIC_TARGETS &&
          ga_arch_list_get_kinds(&fitting.rules->supported_archs, numbers.items[j].cc, 'a');
      ga_arch_list_add(&list, numbers.items[j].cc, specific ? 'a' : 0, GA_REAL_AND_VIRTUAL);
    }
    if (project_options[i].syntax == AS_KOKKOS_OPTION)
      set_kokkos_option(invocation, &list);
    else if (fitting.should_narrow && list.count)
      ga_set_project_option(invocation, project_options[i].option,
                            project_options[i].syntax == AS_LOWEST_SM
                                ? ga_format_string("sm_%d", list.items[0].cc)
                                : ga_arch_list_format(&list));
  }
}
