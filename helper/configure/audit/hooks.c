/* Detects that find_package's result did not take effect: it was set in a function's scope, or a
 * hook of cmake/GPUArch/Hooks.cmake did not fire although the code that it watches has run. */
#include "audit.h"

static void check_result_scope(ga_context *context, const ga_section *directory,
                               const ga_directory_state *state) {
  const char *flags = ga_get_field(directory, GA_CMAKE_FLAGS);
  bool has_lost_flags = flags ? !strstr(flags, ga_get_extra_flags(state, GA_CMAKE_FLAGS)) ||
                                    ga_remove_arch_flags(flags, state->migrated_flags) != flags
                              : state->extra_flags != NULL;
  if (state->autofill || ga_get_field(directory, "GPUArch_ARCHITECTURES"))
    return;
  if ((has_lost_flags && ga_get_field(directory, "CMAKE_CUDA_COMPILER_LOADED")) ||
      !ga_string_equals(ga_get_field(directory, GA_CMAKE_ARCHITECTURES), state->cmake_value)) {
    ga_log_message(
        context, GA_LOG_WARNING,
        "find_package was called in a function, so outside it %s and its flags have no effect.",
        state->cmake_value);
    ga_add_hint(context, "Call it from a macro, or from the directory itself.");
  }
}

static void require_hook(ga_invocation *invocation, const char *hook, const char *consequence) {
  if (ga_has_record(invocation, "hook", hook))
    return;
  ga_log_message(invocation->context, GA_LOG_WARNING,
                 "CMake %s is incompatible with GPUArch's hooks: the hook %s did not fire, so %s.",
                 ga_get_variable(invocation, "CMAKE_VERSION"), hook, consequence);
  ga_add_hint(invocation->context, "Set " GA_CMAKE_ARCHITECTURES
                                   " to plain numbers, or use an older CMake. Please report this.");
}

/* `directory` has called find_package before CUDA was enabled. */
static void check_language_hooks(ga_invocation *invocation, const ga_section *directory,
                                 const ga_directory_state *state) {
  static const char settings_missing[] =
      "its flags, host compiler and a or f targets may be missing";
  static const char environment_stale[] = "CUDAFLAGS and CUDAARCHS may still have temporary values";
  if (ga_get_field(directory, "CMAKE_CUDA_COMPILER_LOADED")) {
    require_hook(invocation, "enabled", settings_missing);
    if (ga_get_field(directory, GA_IDENTIFICATION_MARKER))
      require_hook(invocation, "identify", settings_missing);
  }
  if (ga_has_record(invocation, "hook", "identify"))
    require_hook(invocation, "identified", environment_stale);
  if (ga_has_record(invocation, "shortened", "test"))
    require_hook(invocation, "tested", "later test compiles may get only one target");
  if (state->precedes_check_language &&
      ga_string_equals(ga_get_field(directory, "_desc"), "Looking for a CUDA compiler"))
    require_hook(invocation, "check_language", "check_language(CUDA) may have the wrong result");
  if (ga_has_record(invocation, "hook", "check_language"))
    require_hook(invocation, "language_checked", environment_stale);
}

/* check_source_compiles sets no directory variable, so this searches the source of CMake's module
 * for the watched variable instead. */
static void check_test_compile_hook(ga_invocation *invocation) {
  const char *module = ga_read_small_file(ga_format_string(
      "%s/Modules/Internal/CheckSourceCompiles.cmake", ga_get_variable(invocation, "CMAKE_ROOT")));
  if (ga_get_variable(invocation, "_USES_CHECK_SOURCE_COMPILES") && *module &&
      !strstr(module, "_lang_textual"))
    require_hook(invocation, "probe", "test compiles may get a list that is not fitted");
}

static void check_autofill_hooks(ga_invocation *invocation, const ga_section *top,
                                 const ga_section *directory) {
  if (directory == top) {
    check_test_compile_hook(invocation);
    return;
  }
  require_hook(invocation, "directory_end", "the CUDA flags of subdirectories are not fitted");
  if (!ga_string_equals(ga_get_field(directory, "PROJECT_NAME"), ga_get_field(top, "PROJECT_NAME")))
    require_hook(invocation, "project", "the options of subprojects are not set");
}

/* FindCUDA names each of its outputs TARGET_generated_FILE. */
static bool has_findcuda_output(const ga_cmake_target *target) {
  const char *sources = ga_get_field(target->properties, "SOURCES");
  return target->state &&
         ga_find_after(ga_find_after(sources, ga_format_string("/%s_generated_", target->name)),
                       ".cu.");
}

void ga_check_hooks(const ga_project *project) {
  ga_invocation *invocation = project->invocation;
  const ga_section *top = NULL;
  for (int i = 1; i < invocation->section_count; i++) {
    const ga_section *directory = &invocation->sections[i];
    if (!ga_string_equals(directory->kind, "directory"))
      continue;
    top = top ? top : directory;
    if (invocation->state.fits_project_lists)
      check_autofill_hooks(invocation, top, directory);
    /* A state section precedes the directory that called find_package. */
    if (!ga_string_equals(directory[-1].kind, "state"))
      continue;
    ga_directory_state state = ga_parse_directory_state(&directory[-1]);
    if (state.cmake_value)
      check_result_scope(invocation->context, directory, &state);
    if (state.cmake_value && state.is_before_enable)
      check_language_hooks(invocation, directory, &state);
  }
  bool has_fitted_target = false;
  for (int i = 0; i < project->linkable_count; i++) {
    const ga_cmake_target *target = &project->targets[i];
    has_fitted_target |= ga_is_fitted_target(target) && target->group_count;
    if (has_findcuda_output(target))
      require_hook(invocation, "findcuda", "FindCUDA's flags are neither checked nor fitted");
    if (has_findcuda_output(target) && ga_is_fitted_target(target))
      require_hook(invocation, "findcuda_end", "the project reads fitted CUDA_NVCC_FLAGS");
    if (target->state && ga_find_after(ga_get_field(target->properties, "SOURCES"),
                                       ga_format_string("/%s_intermediate_link.", target->name)))
      require_hook(invocation, "findcuda_link", "FindCUDA's device links are not fitted");
  }
  if (has_fitted_target) {
    require_hook(invocation, "target_begin", "GPUArch's list may supersede the project's flags");
    require_hook(invocation, "target_end", GA_CMAKE_ARCHITECTURES " may be undefined");
  }
}
