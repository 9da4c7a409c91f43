/* Applies the result of find_package inside check_language and enable_language(CUDA). Hooks.cmake
 * defines when each step runs. */
#include "configure.h"

#define FULL_LIST_VARIABLE "_gpuarch_full_list"
#define PROJECT_RULES_VARIABLE "_gpuarch_project_rules"
#define TESTING_VARIABLE "_gpuarch_is_testing"
#define RULES_OVERRIDE "CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA"

void ga_run_flags_step(ga_invocation *invocation) {
  ga_recheck_host_compiler(invocation);
  ga_fit_flag_variables(invocation);
}

static void override_cudaflags(ga_invocation *invocation) {
  const char *extra = ga_get_extra_flags(&invocation->state, GA_CMAKE_FLAGS);
  const char *original = ga_os_get_env("CUDAFLAGS");
  if (*extra)
    ga_emit_action(invocation, "override_env", "CUDAFLAGS",
                   ga_format_string("%s %s", original ? original : "", extra), NULL);
}

/* check_language runs a child CMake, which inherits only the environment. */
void ga_run_check_language_step(ga_invocation *invocation) {
  if (invocation->state.cmake_value && ga_get_env(invocation->context, "CUDAARCHS"))
    ga_emit_action(invocation, "override_env", "CUDAARCHS",
                   ga_strip_arch_variants(invocation->state.cmake_value), NULL);
  const char *host = ga_get_host_compiler_for_check_language(invocation);
  if (host && !ga_get_env(invocation->context, "CUDAHOSTCXX"))
    ga_emit_action(invocation, "override_env", "CUDAHOSTCXX", host, NULL);
  override_cudaflags(invocation);
}

/* True if CMake supports `list` as a keyword for all of nvcc's architectures. */
static bool is_all_keyword(const ga_invocation *invocation, const char *list) {
  return ga_has_token("all all-major", list) && !invocation->state.clang &&
         ga_is_cmake_version_at_least(invocation->sections, "CMAKE_VERSION", "3.23");
}

/* Returns the list from which CMake's tests of the compiler take one entry. */
static const char *get_test_list(const ga_invocation *invocation, const char *list) {
  return is_all_keyword(invocation, list) ? invocation->state.cmake_value : list;
}

/* Returns the architecture list to apply when CUDA is enabled, or NULL to leave the project's list
 * unchanged. */
static const char *get_arch_list_for_enable_language(ga_invocation *invocation) {
  const ga_directory_state *state = &invocation->state;
  const char *current = ga_get_variable(invocation, GA_CMAKE_ARCHITECTURES);
  if (ga_string_equals(current, state->cmake_value) ||
      ga_string_equals(current, state->restored_list))
    return state->cmake_value;
  if (!state->fits_project_lists)
    return NULL;
  if (!current)
    return ga_cache_list_for_enable_language(invocation);
  if (is_all_keyword(invocation, current))
    return current;
  ga_fitted_text fitted = ga_make_arch_list_compilable(state, current);
  if (fitted.changed)
    ga_emit_original_arch_list(invocation, &fitted.before);
  return fitted.text;
}

/* A test compile fails on architectures that the toolkit lacks, which would be a false negative.
 * This step runs in the scope of the test's function, so the project's variables do not change. */
void ga_run_probe_step(ga_invocation *invocation) {
  const char *list = get_arch_list_for_enable_language(invocation);
  if (list)
    ga_emit_set_variable(invocation, GA_CMAKE_ARCHITECTURES, list);
  ga_fit_flag_variables(invocation);
}

void ga_run_identify_step(ga_invocation *invocation) {
  const ga_directory_state *state = &invocation->state;
  bool compiler_matches = ga_adopt_project_compiler(invocation, "CMAKE_CUDA_COMPILER");
  ga_report_deferred_messages(invocation);
  if (!compiler_matches || (!state->cmake_value && !state->compiler))
    return;
  const char *list = get_arch_list_for_enable_language(invocation);
  /* CMake caches the default architecture for the parent directories only during compiler
   * identification. */
  bool needs_default = !ga_get_cache_entry(invocation, GA_CMAKE_ARCHITECTURES)->value &&
                       !state->project_list && !ga_get_variable(invocation, "_TOP_LEVEL") &&
                       !state->autofill;
  /* Older CMake identifies the compiler with every architecture, and rejects the suffixes a and
   * f. */
  if (list) {
    const char *tested = get_test_list(invocation, list);
    const char *first = ga_strip_arch_variants(ga_copy_substring(tested, strcspn(tested, ";")));
    ga_emit_set_variable(invocation, GA_CMAKE_ARCHITECTURES, needs_default ? NULL : first);
    ga_emit_set_variable(invocation, FULL_LIST_VARIABLE, list);
  }
  ga_apply_host_compiler(invocation);
  ga_emit_set_variable(invocation, TESTING_VARIABLE, "TRUE");
  if (ga_string_map_get(&invocation->sections->fields, GA_CMAKE_FLAGS))
    ga_prepare_flag_variable(invocation, GA_CMAKE_FLAGS);
  else
    override_cudaflags(invocation);
}

/* CMake's compiler test builds every architecture in `text`, although one suffices. Only that test
 * reads the generated file, so the project's architecture list is unaffected. */
static void shorten_compiler_test(ga_invocation *invocation, const char *text) {
  ga_arch_list list = ga_arch_list_parse(text);
  ga_arch_list known = ga_arch_list_parse(invocation->state.toolkit_archs);
  for (int i = 0; i < list.count; i++)
    if (!ga_arch_list_get_kinds(&known, list.items[i].cc, list.items[i].variant))
      return;
  if (!list.count || ga_is_cmake_true(ga_get_variable(invocation, "CMAKE_CUDA_COMPILER_WORKS")))
    return;
  const char *original = ga_get_variable(invocation, RULES_OVERRIDE);
  const char *path =
      ga_format_string("%s/compiler-test.cmake", invocation->context->build.work_directory);
  ga_emit_action(
      invocation, "write", "file",
      ga_format_string("get_property(_gpuarch_in_test GLOBAL PROPERTY IN_TRY_COMPILE)\n"
                       "if(_gpuarch_in_test AND NOT CMAKE_CUDA_COMPILER_WORKS)\n"
                       "  set(" GA_CMAKE_ARCHITECTURES " %d-%s)\nendif()\n%s",
                       list.items[0].cc, invocation->state.clang ? "real" : "virtual",
                       original ? ga_format_string("include(%s)\n", ga_quote_cmake_string(original))
                                : ""),
      path);
  ga_emit_set_variable(invocation, PROJECT_RULES_VARIABLE, original ? original : "");
  ga_emit_set_variable(invocation, RULES_OVERRIDE, path);
  ga_emit_action(invocation, "record", "shortened", "test", NULL);
}

void ga_run_language_enabled_step(ga_invocation *invocation) {
  const char *list = ga_get_variable(invocation, FULL_LIST_VARIABLE);
  if (!list)
    list = get_arch_list_for_enable_language(invocation);
  ga_check_cmake_cuda_standard(invocation, invocation->sections, "CMAKE_");
  if (invocation->state.uncached)
    ga_adopt_cmake_cache_entry(invocation);
  ga_emit_set_variable(invocation, FULL_LIST_VARIABLE, NULL);
  /* The flags are edited only in this step, because CMake initializes its default flags only if the
   * variables are unset. */
  ga_prepare_flag_variables(invocation);
  if (list)
    ga_emit_architectures(invocation, list);
  /* CMake tests only a newly identified compiler, and only ga_run_compiler_tested_step restores the
   * RULES_OVERRIDE variable. */
  if (ga_get_variable(invocation, FULL_LIST_VARIABLE))
    shorten_compiler_test(invocation, get_test_list(invocation, list));
}

void ga_run_compiler_tested_step(ga_invocation *invocation) {
  ga_link_with_newer_compiler(invocation);
  ga_emit_set_variable(invocation, TESTING_VARIABLE, NULL);
  if (!ga_string_map_get(&invocation->sections->fields, PROJECT_RULES_VARIABLE))
    return;
  ga_emit_set_variable(invocation, RULES_OVERRIDE,
                       ga_get_variable(invocation, PROJECT_RULES_VARIABLE));
  ga_emit_set_variable(invocation, PROJECT_RULES_VARIABLE, NULL);
}
