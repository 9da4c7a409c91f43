/* Determines who wrote the cache entry CMAKE_CUDA_ARCHITECTURES: the user, the project, CMake or
 * GPUArch. Two internal entries record the value that GPUArch last read or wrote there, and the
 * user's request for it. */
#include "configure.h"

/* A project's set(... CACHE ...) replaces the help text of a -D, so _COMMAND_LINE is also
 * searched. */
bool ga_is_command_line_entry(const ga_invocation *invocation, const ga_cache_entry *entry) {
  const char *tokens = ga_get_variable(invocation, "_COMMAND_LINE");
  bool user_specified = ga_string_equals(entry->help, GA_COMMAND_LINE_HELP);
  for (ga_string_list items = ga_split_string(tokens ? tokens : "", ";"); items.count;
       items.count--, items.items++) {
    const char *after =
        ga_strip_prefix(*items.items + (ga_strip_prefix(*items.items, "-D") ? 2 : 0), entry->name);
    user_specified |= after && (*after == '=' || *after == ':') && !strstr(entry->help, "GPUArch");
  }
  return user_specified;
}

static bool is_compiler_default(const ga_invocation *invocation, const ga_plan *plan,
                                const char *value) {
  /* CMake defines the variable `marker` when it computes the default architecture during this
   * configure. */
  static const char marker[] = "_CUDA_CMP0104";
  if (ga_get_variable(invocation, GA_IDENTIFICATION_MARKER) &&
      !ga_string_map_get(&invocation->sections->fields, marker) &&
      strstr(ga_read_small_file(ga_format_string("%s/Modules/CMakeDetermineCUDACompiler.cmake",
                                                 ga_get_variable(invocation, "CMAKE_ROOT"))),
             marker))
    return false;
  if (plan->toolkit.clang_version)
    return ga_has_token(ga_clang_default_archs, value);
  return ga_parse_integer(value) ==
         ga_get_nvcc_default_cc(plan->toolkit.version, &plan->toolkit.archs);
}

/* Returns the architecture list that the project caches before its project() call, or "". A child
 * CMake runs the project with an empty cache, and stops at that call. */
static const char *query_project_default(const ga_invocation *invocation) {
  const ga_context *context = invocation->context;
  const char *directory = ga_format_string("%s/project-default", context->build.work_directory);
  const char *script = ga_format_string("%s.cmake", directory);
  ga_write_file(script,
                "file(WRITE \"${CMAKE_BINARY_DIR}/list\" \"$CACHE{" GA_CMAKE_ARCHITECTURES "}\")\n"
                "message(FATAL_ERROR \"The default is recorded\")\n");
  ga_subprocess_wait(ga_subprocess_start_program(
      context->timeout_seconds, ga_get_variable(invocation, "CMAKE_COMMAND"), "-S",
      context->build.source_directory, "-B", directory, "-G",
      ga_get_variable(invocation, "CMAKE_GENERATOR"),
      ga_format_string("-DCMAKE_PROJECT_INCLUDE_BEFORE=%s", script), NULL));
  return ga_read_small_file(ga_format_string("%s/list", directory));
}

/* Returns true if the cached `value` is the project's default. The caller has excluded -D, but a
 * preset, a -C script or a cache editor may also have set it. */
static bool is_project_default(const ga_invocation *invocation, const char *value) {
  const char *tokens = ga_get_variable(invocation, "_COMMAND_LINE");
  const char *script =
      ga_find_after(tokens, ";-C"); /* The -C script of `gpuarch run` sets no architectures. */
  bool has_user_script = script && (strstr(script, ";-C") || !strstr(script, "/GPUArchRun.cmake"));
  bool is_plain_command = tokens && !has_user_script && !strstr(tokens, ";--preset") &&
                          !strstr(tokens, "ccmake") && !strstr(tokens, "cmake-gui");
  if (is_plain_command && !ga_get_variable(invocation, "CMAKE_CACHEFILE_DIR"))
    return true;
  const char *project_default = query_project_default(invocation);
  if (*project_default)
    return ga_string_equals(project_default, value);
  /* A configure without GPUArch created the cache entry; the project may have cached it after
   * project(). */
  return is_plain_command && !ga_get_variable(invocation, GA_STORED_LIST_VALUE);
}

ga_cache_origin ga_classify_cached_arch_list(ga_invocation *invocation, const ga_plan *plan,
                                             bool flags_name_targets) {
  const ga_cache_entry *entry = ga_get_cache_entry(invocation, GA_CMAKE_ARCHITECTURES);
  const char *value = entry->value;
  const char *recorded = ga_get_variable(invocation, GA_STORED_LIST_VALUE);
  const char *request = ga_get_variable(invocation, GA_STORED_LIST_REQUEST);
  if (!value || ga_is_command_line_entry(invocation, entry))
    return (ga_cache_origin){value, NULL};
  /* Match only the prefix, because Fallback.cmake writes a different help string suffix. */
  bool by_gpuarch = ga_strip_prefix(entry->help, GA_CMAKE_LIST_HELP ", ");
  bool by_cmake = ga_string_equals(entry->help, GA_CMAKE_LIST_HELP) &&
                  ga_get_variable(invocation, "CMAKE_CUDA_COMPILER");
  bool may_be_project_default = !by_gpuarch && !by_cmake && invocation->state.autofill;
  if (ga_string_equals(entry->help, GA_STORED_PRESET_HELP))
    request = NULL;
  if (recorded ? ga_string_equals(value, recorded) : by_gpuarch)
    return (ga_cache_origin){request, may_be_project_default && !request ? value : NULL};
  if (may_be_project_default && (ga_string_equals(entry->help, GA_STORED_PRESET_HELP) ||
                                 is_project_default(invocation, value)))
    return (ga_cache_origin){NULL, value};
  /* CMake's default architecture list comes from CUDAARCHS, the flags or the compiler, and is not a
   * user request. */
  const char *previous = ga_cache_get(invocation->context, "ENV_CUDAARCHS");
  bool unedited = !recorded || ga_get_variable(invocation, GA_IDENTIFICATION_MARKER);
  if (by_cmake &&
      (ga_string_equals(value, ga_get_env(invocation->context, "CUDAARCHS")) ||
       (unedited && (flags_name_targets || is_compiler_default(invocation, plan, value) ||
                     (previous && ga_string_equals(value, ga_strip_arch_variants(previous))) ||
                     ga_string_equals(value, previous)))))
    value = NULL;
  return (ga_cache_origin){value, NULL};
}

void ga_record_cached_arch_list(ga_invocation *invocation, const char *request) {
  const char *values[] = {ga_get_cache_entry(invocation, GA_CMAKE_ARCHITECTURES)->value, request};
  const char *names[] = {GA_STORED_LIST_VALUE, GA_STORED_LIST_REQUEST};
  for (int i = 0; i < GA_ARRAY_LENGTH(names); i++) {
    ga_emit_action(invocation, "cache_internal", names[i], values[i], NULL);
    ga_string_map_set(&invocation->sections->fields, names[i], values[i]);
  }
}

static void set_cached_arch_list(ga_invocation *invocation, const char *value, const char *help) {
  *ga_get_cache_entry(invocation, GA_CMAKE_ARCHITECTURES) =
      (ga_cache_entry){GA_CMAKE_ARCHITECTURES, value, help};
  ga_emit_action(invocation, value ? "cache" : "unset_cache", GA_CMAKE_ARCHITECTURES, value, help);
}

void ga_write_cached_arch_list(ga_invocation *invocation, const char *value, const char *request) {
  set_cached_arch_list(invocation, value, GA_STORED_LIST_HELP);
  ga_record_cached_arch_list(invocation, request);
}

void ga_reset_cached_arch_list(ga_invocation *invocation, const char *value) {
  set_cached_arch_list(invocation, value, GA_CMAKE_LIST_HELP);
  ga_record_cached_arch_list(invocation, NULL);
}

bool ga_has_default_list_policy(const ga_section *scope) {
  /* GPUArchAuto.cmake reads the policy at the first project(); a subproject may set it later. */
  return ga_string_equals(ga_get_field(scope, "_gpuarch_cmp0104"), "NEW") ||
         ga_is_cmake_version_at_least(scope, "CMAKE_MINIMUM_REQUIRED_VERSION", "3.18");
}

/* Records the CMAKE_CUDA_ARCHITECTURES cache entry that enable_language has created, and replaces
 * an invalid list, because directories that do not use GPUArch read the entry. */
void ga_adopt_cmake_cache_entry(ga_invocation *invocation) {
  const ga_cache_entry *entry = ga_get_cache_entry(invocation, GA_CMAKE_ARCHITECTURES);
  if (!entry->value || !ga_string_equals(entry->help, GA_CMAKE_LIST_HELP))
    return;
  if (!ga_is_cmake_list(entry->value) &&
      ga_is_cmake_true(entry->value)) /* CUDAARCHS=auto, for example */
    set_cached_arch_list(invocation, invocation->state.cmake_value, GA_CMAKE_LIST_HELP);
  ga_record_cached_arch_list(invocation, NULL);
}

/* Prevents a later find_package or configure from classifying an architecture list that the project
 * forced into the cache as a user request. */
void ga_reconcile_cached_arch_list(ga_invocation *invocation) {
  const char *current = ga_get_cache_entry(invocation, GA_CMAKE_ARCHITECTURES)->value;
  const char *by_gpuarch = ga_get_variable(invocation, GA_STORED_LIST_VALUE);
  const char *request = ga_get_variable(invocation, GA_STORED_LIST_REQUEST);
  if (invocation->state.autofill || !invocation->state.owns_cache) {
    if (ga_string_equals(current, invocation->state.project_list) &&
        ga_string_equals(current, invocation->state.restored_list))
      request = current; /* A toolchain file has cached its architecture list. */
    if (!ga_string_equals(current, by_gpuarch) &&
        (invocation->state.cmake_value || ga_string_equals(invocation->sections->name, "audit")))
      ga_record_cached_arch_list(invocation, request);
  } else if (by_gpuarch) {
    if (!ga_string_equals(current, by_gpuarch)) {
      ga_log_message(invocation->context, GA_LOG_WARNING,
                     GA_CMAKE_ARCHITECTURES
                     " was forced to %s in the cache after GPUArch chose %s.",
                     ga_quote_string(current ? current : ""), by_gpuarch);
      ga_add_hint(invocation->context,
                  "To choose the list, set GPUARCH_ARCHITECTURES or GPUARCH_DEFAULT "
                  "before find_package(GPUArch).");
    }
    set_cached_arch_list(invocation, by_gpuarch, GA_STORED_LIST_HELP);
  }
}
