/* Collects the CUDA flags of a CMake build from variables, settings and the environment. */
#include "configure.h"

static ga_string_list list_configuration_names(const ga_invocation *invocation) {
  ga_string_list names = ga_os_list_env_names("GPUARCH_CUDA_FLAGS_");
  ga_string_list_extend(&names, invocation->sections->fields.keys);
  ga_string_list found = {0};
  for (int i = 0; i < names.count; i++) {
    const char *name = ga_find_after(names.items[i], "_CUDA_FLAGS_");
    const char *init = name ? strstr(name, "_INIT") : NULL;
    if (name && !ga_string_equals(name, "INIT") && !strchr(name, '}'))
      ga_string_list_append_unique(&found, ga_string_equals(init, "_INIT")
                                               ? ga_copy_substring(name, (size_t)(init - name))
                                               : name);
  }
  return found;
}

static bool is_active_configuration(const ga_invocation *invocation, const char *configuration) {
  const char *type = ga_get_variable(invocation, "CMAKE_BUILD_TYPE");
  if (!type)
    type = ga_get_env(invocation->context, "CMAKE_BUILD_TYPE");
  return ga_is_cmake_true(ga_get_variable(invocation, "_MULTI_CONFIG")) ||
         (type && ga_string_equals(ga_string_to_upper(type), ga_string_to_upper(configuration)));
}

/* Under autofill the project's flags are fitted, and only the user's flags count as an architecture
 * request. */
static bool are_user_flags(ga_invocation *invocation, const char *origin, const char *text) {
  if (!invocation->state.autofill || !ga_strip_prefix(origin, GA_CMAKE_FLAGS) ||
      strstr(origin, "_INIT"))
    return true;
  const ga_cache_entry *entry = ga_get_cache_entry(invocation, origin);
  const char *accepted = ga_cache_get(invocation->context, "FLAG_TARGETS");
  ga_arch_flags found = {0};
  ga_parse_arch_flags(text, &found);
  return ga_string_equals(entry->value, text) &&
         (ga_is_command_line_entry(invocation, entry) ||
          (ga_get_variable(invocation, "CMAKE_CACHEFILE_DIR") &&
           (!accepted || strstr(accepted, ga_buffer_get_string(&found.request)))));
}

static void add_build_flags(ga_invocation *invocation, ga_build_flags *flags, const char *origin,
                            const char *text) {
  if (!text)
    return;
  ga_string_map_set(&flags->active, origin, text);
  size_t before = flags->arch.request.size;
  if (are_user_flags(invocation, origin, text))
    ga_parse_arch_flags(text, &flags->arch);
  if (flags->arch.request.size == before)
    return;
  if (!flags->arch_origin)
    flags->arch_origin = origin;
  /* nvcc reads NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS directly, so CMAKE_CUDA_ARCHITECTURES
   * cannot replace their flags. */
  flags->arch.is_unsupported_by_cmake |= strstr(origin, "NVCC_") != NULL;
  flags->by_configuration |= flags->common != NULL;
}

static void add_extra_flags(ga_invocation *invocation, ga_build_flags *flags, const char *variable,
                            ga_setting_value value, bool built) {
  if (!value.text)
    return;
  ga_string_list tokens = {0}; /* Converts a CMake list of flags to a command line. */
  ga_split_flags(value.text, &tokens);
  const char *text = ga_string_list_join(&tokens, " ");
  ga_string_map_set(&flags->extra, variable, text);
  if (built)
    add_build_flags(invocation, flags, value.origin, text);
}

ga_build_flags ga_collect_flags(ga_invocation *invocation) {
  ga_context *context = invocation->context;
  ga_build_flags flags = {0};
  add_build_flags(invocation, &flags, "NVCC_PREPEND_FLAGS",
                  ga_get_env(context, "NVCC_PREPEND_FLAGS"));
  add_build_flags(invocation, &flags, "NVCC_APPEND_FLAGS",
                  ga_get_env(context, "NVCC_APPEND_FLAGS"));
  size_t from_environment = strlen(ga_string_list_join(&flags.active.values, " "));
  add_extra_flags(invocation, &flags, GA_CMAKE_FLAGS, context->settings[GA_SET_CUDA_FLAGS], true);
  const char *original = ga_string_map_get(&invocation->sections->fields, GA_CMAKE_FLAGS);
  add_build_flags(invocation, &flags, GA_CMAKE_FLAGS, original);
  add_build_flags(invocation, &flags, "CUDAFLAGS",
                  original ? NULL : ga_get_env(context, "CUDAFLAGS"));
  add_build_flags(invocation, &flags, GA_CMAKE_FLAGS "_INIT",
                  original ? NULL : ga_get_variable(invocation, GA_CMAKE_FLAGS "_INIT"));
  add_build_flags(invocation, &flags, "the CUDA flags", invocation->state.migrated_flags);
  flags.common = ga_string_list_join(&flags.active.values, " ") + from_environment;

  for (ga_string_list names = list_configuration_names(invocation); names.count; names.count--) {
    const char *configuration = *names.items++;
    const char *variable =
        ga_format_string(GA_CMAKE_FLAGS "_%s", ga_string_to_upper(configuration));
    const char *setting = ga_format_string("GPUARCH_CUDA_FLAGS_%s", configuration);
    ga_setting_value value = {ga_get_explicit_setting(context, setting), setting, 0};
    bool built = is_active_configuration(invocation, configuration);
    add_extra_flags(invocation, &flags, variable,
                    value.text ? value : ga_get_persistent_env(context, setting), built);
    if (!ga_string_map_get(&invocation->sections->fields,
                           variable)) /* CMake has not created the variable yet. */
      variable = ga_format_string("%s_INIT", variable);
    if (built)
      add_build_flags(invocation, &flags, variable, ga_get_variable(invocation, variable));
  }
  flags.passed = ga_is_cmake_true(ga_get_variable(invocation, "_MULTI_CONFIG"))
                     ? flags.common
                     : ga_string_list_join(&flags.active.values, " ") + from_environment;
  if (invocation->state.autofill)
    ga_cache_set(context, "FLAG_TARGETS",
                 ga_format_string("=%s", ga_buffer_get_string(&flags.arch.request)));
  return flags;
}

const char *ga_remove_arch_flags(const char *text, const char *removed_flags) {
  ga_arch_flags removed = {0};
  ga_string_list tokens = {0};
  ga_string_list retained = {0};
  ga_parse_arch_flags(removed_flags ? removed_flags : "", &removed);
  ga_split_flags(text, &tokens);
  for (int i = 0; i < tokens.count; i++)
    if (i + 1 < tokens.count &&
        ga_string_list_find(&removed.raw_flags,
                            ga_format_string("%s %s", tokens.items[i], tokens.items[i + 1])) >= 0)
      i++;
    else if (ga_string_list_find(&removed.raw_flags, tokens.items[i]) < 0)
      ga_string_list_append(&retained, tokens.items[i]);
  return retained.count == tokens.count ? text : ga_string_list_join(&retained, " ");
}

const char *ga_get_extra_flags(const ga_directory_state *state, const char *variable) {
  const char *flags = ga_find_after(state->extra_flags, ga_format_string("%s=", variable));
  return flags ? ga_copy_substring(flags, strcspn(flags, "\n")) : "";
}

void ga_check_cmake_cuda_standard(ga_invocation *invocation, const ga_section *section,
                                  const char *prefix) {
  const char *standard = ga_get_field(section, ga_format_string("%sCUDA_STANDARD", prefix));
  const char *version = ga_get_variable(invocation, "CMAKE_VERSION");
  if (!standard || !ga_has_token("20 23", standard) || invocation->state.clang || !version ||
      (ga_is_cmake_version_at_least(invocation->sections, "CMAKE_VERSION", "3.25") &&
       !ga_has_token("3.25.0 3.25.1", version)))
    return;
  /* If the compiler lacks the language standard, CMake fails under CUDA_STANDARD_REQUIRED, and
   * otherwise uses an older standard. */
  bool is_required =
      ga_is_cmake_true(ga_get_field(section, ga_format_string("%sCUDA_STANDARD_REQUIRED", prefix)));
  ga_log_message(invocation->context, is_required ? GA_LOG_WARNING : GA_LOG_NOTICE,
                 "CUDA standard %s needs CMake 3.25.2 or newer for nvcc, but this is CMake %s.",
                 standard, version);
  ga_add_hint(invocation->context, "Install a newer one, for example: pip install cmake");
}

void ga_check_flags(ga_invocation *invocation, const ga_plan *plan, const ga_build_flags *flags) {
  ga_context *context = invocation->context;
  if (plan->selected_candidate.is_from_flags && flags->by_configuration &&
      ga_is_cmake_true(ga_get_variable(invocation, "_MULTI_CONFIG"))) {
    ga_log_message(
        context, GA_LOG_WARNING,
        "The flags of some configurations name targets, but CMake has one list for all: %s.",
        plan->text);
    ga_add_hint(context, "For different lists, use a build directory for each configuration.");
  }
  for (int i = 0; i < flags->active.keys.count; i++)
    ga_check_nvcc_flags(plan, flags->active.keys.items[i], flags->active.values.items[i]);
  const char *options = ga_get_variable(invocation, "_COMPILE_OPTIONS");
  for (ga_string_list items = ga_split_string(options ? options : "", ";"); items.count;
       items.count--, items.items++)
    if (!strpbrk(*items.items, "<>") &&
        ga_check_march_native(plan, "add_compile_options", *items.items))
      ga_add_hint(context, "Write $<$<COMPILE_LANGUAGE:CXX>:-march=native>.");
  /* CMAKE_CXX_STANDARD applies to CUDA unless CMAKE_CUDA_STANDARD is set. */
  const char *variable = ga_get_variable(invocation, "CMAKE_CUDA_STANDARD") ? "CMAKE_CUDA_STANDARD"
                                                                            : "CMAKE_CXX_STANDARD";
  if (ga_check_cxx_standard(plan, variable, ga_get_variable(invocation, variable)))
    ga_add_hint(context,
                "Set CMAKE_CUDA_STANDARD to GPUArch_MAX_CXX_STANDARD, or use a newer toolkit.");
}
