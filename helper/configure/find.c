/* find_package(GPUArch): resolves the plan, and converts it to variables and directory state. */
#include "configure.h"

#include "autofill/run_constants.h"

void ga_report_deferred_messages(ga_invocation *invocation) {
  if (invocation->state.deferred_notice)
    ga_log_message(invocation->context, GA_LOG_NOTICE, "%s", invocation->state.deferred_notice);
  if (invocation->state.deferred_warning)
    ga_log_message(invocation->context, GA_LOG_WARNING, "%s", invocation->state.deferred_warning);
  if (invocation->state.deferred_error)
    ga_report_error(invocation->context, GA_EXIT_FAILURE, "%s", invocation->state.deferred_error);
}

/* Under autofill, messages are deferred until the project uses CUDA, which it may never do. */
static void defer_messages(ga_invocation *invocation) {
  ga_context *context = invocation->context;
  ga_string_buffer deferred[GA_LOG_ERROR + 1] = {{0}};
  int retained_count = 0;
  for (int i = 0; i < context->diagnostic_count; i++) {
    ga_diagnostic *message = &context->diagnostics[i];
    if (message->level == GA_LOG_DETAIL)
      context->diagnostics[retained_count++] = *message;
    else
      ga_buffer_append_item(
          &deferred[message->level == GA_LOG_LAUNCH_WARNING ? GA_LOG_WARNING : message->level],
          "\n", "%s", ga_format_diagnostic(message));
  }
  context->diagnostic_count = retained_count;
  invocation->state.deferred_notice = deferred[GA_LOG_NOTICE].bytes;
  invocation->state.deferred_warning = deferred[GA_LOG_WARNING].bytes;
  invocation->state.deferred_error = deferred[GA_LOG_ERROR].bytes;
}

static void report_not_found(ga_invocation *invocation, const char *reason) {
  invocation->state = (ga_directory_state){.autofill = invocation->state.autofill,
                                           .quiet = invocation->state.quiet};
  ga_emit_set_variable(invocation, "GPUArch_FOUND", "FALSE");
  ga_emit_set_variable(invocation, "GPUArch_CUDA_HOST_COMPILER", "");
  ga_emit_set_variable(invocation, "GPUArch_NOT_FOUND_MESSAGE", reason);
  if (ga_is_cmake_true(ga_get_variable(invocation, "GPUArch_FIND_REQUIRED")))
    ga_report_error(invocation->context, GA_EXIT_FAILURE, "GPUArch is required, but %s.", reason);
  ga_emit_status(invocation, "Could NOT find GPUArch: %s", ga_indent_lines(reason, "   "));
}

typedef struct {
  ga_request_candidate_list candidates;
  const char *variable; /* the normal variable, set by the project or a toolchain file */
  const char
      *project_value; /* under autofill, the project's architectures; fitted, not a request */
  ga_cache_origin cached;
  bool project_option;
} list_sources;

static list_sources collect_request_candidates(ga_invocation *invocation, const ga_plan *plan,
                                               const ga_build_flags *flags,
                                               ga_request_candidate_list project_option) {
  const char *toolchain_list = ga_get_variable(invocation, "_TOOLCHAIN_LIST");
  list_sources found = {project_option, ga_get_variable(invocation, "_LIST_VARIABLE"),
                        .project_option = project_option.count > 0};
  if (toolchain_list) /* project() will set this architecture list from the toolchain file. */
    found.variable = toolchain_list;
  else if (ga_string_equals(found.variable, invocation->state.cmake_value))
    found.variable = invocation->state.project_list;
  found.cached = ga_classify_cached_arch_list(invocation, plan, flags->arch_origin);
  bool is_from_toolchain_file =
      toolchain_list ||
      ga_string_equals(found.variable, ga_get_variable(invocation, "_TOOLCHAIN_DEFAULT"));
  if (invocation->state.autofill && !is_from_toolchain_file)
    found.project_value = found.variable;
  /* A superbuild that forwards its own list makes no request. */
  const char *parent_list = ga_cache_get(invocation->context, GA_PARENT_LIST_KEY);
  if (ga_string_equals(ga_get_cache_entry(invocation, GA_CMAKE_ARCHITECTURES)->value,
                       parent_list)) {
    found.project_value = found.project_value ? found.project_value : parent_list;
    found.cached = (ga_cache_origin){0};
  }

  ga_add_setting_candidate(invocation->context, &found.candidates);
  ga_add_request_candidate(&found.candidates, found.project_value ? NULL : found.variable,
                           GA_CMAKE_ARCHITECTURES, false);
  ga_add_request_candidate(&found.candidates, found.cached.by_user,
                           found.variable && !found.project_value
                               ? "the cache's " GA_CMAKE_ARCHITECTURES
                               : GA_CMAKE_ARCHITECTURES,
                           true);
  ga_add_request_candidate(&found.candidates, flags->arch.request.bytes, flags->arch_origin, true);
  if (flags->arch_origin)
    found.candidates.items[found.candidates.count - 1].is_from_flags = true;
  /* An overridden environment variable is not reported, but an argument of `gpuarch run` is. */
  const char *from_run =
      ga_os_get_env(GA_RUN_DIRECTORY) ? ga_os_get_env("GPUARCH_ARCHITECTURES") : NULL;
  if (found.candidates.count && !ga_string_equals(from_run, "auto"))
    ga_add_request_candidate(&found.candidates, from_run, "gpuarch run", true);
  return found;
}

static void populate_directory_state(ga_invocation *invocation, ga_plan *plan,
                                     const ga_build_flags *flags, const list_sources *sources) {
  ga_directory_state *state = &invocation->state;
  /* The selected architecture list replaces architecture flags, unless CMake's syntax cannot
   * express them. */
  bool preserves_flags =
      plan->selected_candidate.is_from_flags && flags->arch.is_unsupported_by_cmake;
  /* Projects do arithmetic on CMAKE_CUDA_ARCHITECTURES, so autofill omits -real and -virtual unless
   * the user specified a literal architecture list. */
  if (state->autofill && plan->list.count && !plan->request.literal_archs.count) {
    plan->text = ga_format_archs_without_code_kinds(&plan->list);
    plan->list = ga_arch_list_parse(plan->text);
  }
  ga_fit_parameters fitting = ga_plan_get_fit_parameters(plan);
  ga_arch_list served = ga_plan_get_target_gpus(plan);
  const char *toolchain_list = ga_get_variable(invocation, "_TOOLCHAIN_LIST");
  if (!state->cmake_value)
    state->previous_list = ga_get_variable(invocation, GA_CMAKE_ARCHITECTURES);
  state->cmake_value = preserves_flags ? "OFF" : plan->text;
  state->archs = ga_arch_list_format(&plan->list);
  state->served_gpus = ga_arch_list_format(&served);
  state->fitting_gpus = ga_arch_list_format(&fitting.gpus);
  state->requested_archs = ga_arch_list_format(&fitting.requested_archs);
  state->toolkit_archs = ga_arch_list_format(&plan->rules.supported_archs);
  ga_store_toolchain(invocation, plan);
  state->project_list = sources->variable;
  state->restored_list =
      toolchain_list ? toolchain_list : ga_get_env(invocation->context, "CUDAARCHS");
  state->migrated_flags = preserves_flags || !flags->arch_origin
                              ? NULL
                              : ga_string_list_join(&flags->arch.raw_flags, " ");
  state->extra_flags = ga_format_extra_flags(invocation, plan, flags->extra);
  state->narrow = fitting.should_narrow;
  state->tegra = plan->rules.has_tegra;
  state->detected = plan->has_local_gpus;
  state->user_specified = plan->selected_candidate.is_user_specified && !sources->project_option;
  state->fits_project_lists =
      state->autofill && !sources->project_option && ga_is_cmake_true(state->cmake_value);
  state->precedes_check_language = !ga_get_variable(invocation, "CMAKE_CUDA_COMPILER");
}

static void set_cmake_architectures(ga_invocation *invocation, const list_sources *sources) {
  ga_directory_state *state = &invocation->state;
  const char *list = state->cmake_value;
  const char *project_value = sources->project_value;
  /* A project's cached default is replaced, unless the selected architectures come from the
   * fallback request or the default has a or f variants. */
  const char *project_default = sources->cached.by_project;
  bool withholds_list = ga_is_list_withheld(invocation) && !sources->cached.by_user &&
                        !sources->variable && !state->restored_list;
  if (!project_value && project_default &&
      (!state->narrow || withholds_list ||
       !ga_string_equals(ga_strip_arch_variants(project_default), project_default)))
    project_value = project_default;
  /* Later configures find GPUArch's list in the cache entry, so the default is stored. */
  if (project_default)
    ga_cache_set(invocation->context, GA_PROJECT_DEFAULT_KEY, project_default);
  else if (state->autofill)
    project_default = ga_cache_get(invocation->context, GA_PROJECT_DEFAULT_KEY);
  bool retains_project_list = (project_value && state->fits_project_lists) || withholds_list;
  ga_arch_list before = ga_arch_list_parse(project_value ? project_value : project_default);
  if (before.count && !retains_project_list)
    ga_emit_original_arch_list(invocation, &before);

  /* The architecture list is cached only at the top level and if the project sets none, so that the
   * project's if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES) has the same result in later configures. */
  state->owns_cache = ga_get_variable(invocation, "_TOP_LEVEL") && !sources->variable &&
                      !project_value && !withholds_list;
  if (withholds_list)
    ga_uncache_supplied_list(invocation);
  /* Older CMake rejects the suffixes a and f if it identifies the compiler again. */
  if (state->owns_cache)
    ga_write_cached_arch_list(invocation,
                              state->is_before_enable ? list : ga_strip_arch_variants(list),
                              sources->cached.by_user);
  else
    ga_record_cached_arch_list(invocation, sources->cached.by_user);
  state->uncached = !ga_get_cache_entry(invocation, GA_CMAKE_ARCHITECTURES)->value;
  if (!retains_project_list)
    ga_emit_architectures(invocation, list);
  ga_emit_action(invocation, "record", "selected", state->cmake_value, NULL);
}

static bool resolve_build_plan(ga_invocation *invocation, ga_plan *plan,
                               ga_request_candidate_list project_option) {
  ga_context *context = invocation->context;
  ga_build_flags flags = ga_collect_flags(invocation);
  plan->flags = flags.common;
  if (!ga_plan_begin(context, plan))
    return false;
  if (!plan->toolkit.version) /* Without a toolkit the request is not validated, because CUDA may be
                                 optional. */
    return ga_plan_detect_machine(plan);
  list_sources sources = collect_request_candidates(invocation, plan, &flags, project_option);
  if (!ga_plan_finish(plan, sources.candidates) ||
      (plan->toolkit.compiler && (!ga_toolkit_save_to_cache(context, &plan->toolkit) ||
                                  !ga_check_cudatoolkit_version(invocation, &plan->toolkit))))
    return false;
  populate_directory_state(invocation, plan, &flags, &sources);
  ga_check_flags(invocation, plan, &flags);
  set_cmake_architectures(invocation, &sources);
  ga_arch_list targets = ga_arch_list_parse(invocation->state.cmake_value);
  return !context->settings[GA_SET_VERIFY].number ||
         ga_plan_verify_flags(plan, &targets,
                              ga_remove_arch_flags(flags.passed, invocation->state.migrated_flags));
}

static void report_ignored_torch_list(ga_invocation *invocation, const ga_plan *plan) {
  const char *list = ga_get_env(invocation->context, "TORCH_CUDA_ARCH_LIST");
  if (!list || !plan->has_local_gpus || plan->selected_candidate.is_user_specified)
    return;
  ga_log_message(invocation->context, GA_LOG_NOTICE,
                 "The environment's TORCH_CUDA_ARCH_LIST (%s) is not used here.",
                 ga_escape_unprintable(list));
  ga_add_hint(invocation->context, "To build for it: %s",
              ga_format_setting_usage(invocation->context, GA_SET_ARCHITECTURES, list));
}

static const char *get_enabled_steps(const ga_invocation *invocation) {
  const ga_directory_state *state = &invocation->state;
  bool untested = !invocation->context->build.is_compiler_locked;
  bool edits = state->migrated_flags || state->extra_flags || state->restored_list ||
               state->fits_project_lists;
  if (!state->cmake_value && state->compiler) /* The project selects the architectures. */
    return "check_language identify enabled tested flags findcuda";
  if (!state->cmake_value)
    return state->deferred_error ? "identify findcuda" : "";
  return ga_format_string(
      "findcuda findcuda_link%s%s%s%s", state->host_compiler ? " flags" : "",
      untested ? " check_language identify tested" : "", untested || edits ? " enabled" : "",
      state->fits_project_lists
          ? ga_format_string(" flags listfile select probe-CUDA%s", ga_get_project_steps())
          : "");
}

/* Many projects ignore their architecture `option` if CMAKE_CUDA_ARCHITECTURES is set, so autofill
 * does not set that variable. */
static void delegate_selection_to_project(ga_invocation *invocation, const char *option) {
  const ga_cache_entry *entry = ga_get_cache_entry(invocation, GA_CMAKE_ARCHITECTURES);
  invocation->state = (ga_directory_state){.autofill = true};
  ga_emit_status(invocation, "GPUArch: The project chooses the targets, because you specified %s",
                 ga_escape_unprintable(option));
  if (entry->value && strstr(entry->help, "GPUArch")) {
    ga_log_message(
        invocation->context, GA_LOG_WARNING,
        "The cache still has the list %s from an earlier configure, which may override %s.",
        ga_escape_unprintable(entry->value), ga_escape_unprintable(option));
    ga_add_hint(invocation->context, "To remove it, " GA_FRESH_CONFIGURE_HINT ".");
  }
  ga_resolve_toolchain_only(invocation);
  ga_emit_state(invocation, get_enabled_steps(invocation));
}

void ga_run_find_step(ga_invocation *invocation) {
  ga_context *context = invocation->context;
  ga_directory_state *state = &invocation->state;
  ga_reconcile_cached_arch_list(invocation);
  ga_handle_compiler_change(invocation);
  state->autofill = ga_get_variable(invocation, "_gpuarch_autofill");
  state->quiet = ga_is_cmake_true(ga_get_variable(invocation, "GPUArch_FIND_QUIETLY"));
  state->deferred_notice = state->deferred_warning = state->deferred_error = NULL;
  ga_read_user_host_compiler(invocation);
  ga_request_candidate_list project_option = {0};
  const char *option =
      state->autofill ? ga_add_project_option_candidate(invocation, &project_option) : NULL;
  if (option && !project_option.count) {
    delegate_selection_to_project(invocation, option);
    return;
  }
  ga_plan plan = {.omits_hints = ga_os_get_env(GA_RUN_DIRECTORY) != NULL, .controls_build = true};
  const char *missing = ga_find_components(invocation);
  if (!missing && !resolve_build_plan(invocation, &plan, project_option)) {
    bool optional = plan.is_machine_unsupported &&
                    !ga_is_cmake_true(ga_get_variable(invocation, "GPUArch_FIND_REQUIRED"));
    if (!optional && (!state->autofill || context->exit_status == GA_EXIT_BAD_INPUT))
      return;
    missing = ga_format_diagnostic(&context->diagnostics[context->diagnostic_count - 1]);
    context->diagnostic_count -= !state->autofill;
    context->cache_updates =
        (ga_string_map){0}; /* Nothing is cached, so the next configure can use another toolkit. */
    plan.text = plan.source = NULL;
  }
  if (!missing && !plan.text)
    missing = plan.toolkit.missing_reason;
  ga_emit_result_variables(invocation, &plan);
  if (missing) {
    report_not_found(invocation, missing);
  } else {
    ga_emit_set_variable(invocation, "GPUArch_FOUND", "TRUE");
    ga_emit_status(invocation, "Found GPUArch: %s", ga_plan_format_summary(&plan));
    ga_emit_replacement_lines(invocation, &plan);
    report_ignored_torch_list(invocation, &plan);
    ga_emit_toolkit_hints(invocation, &plan);
    if (!state->is_before_enable)
      ga_prepare_flag_variables(invocation);
    if (state->fits_project_lists)
      ga_run_project_step(invocation);
  }
  if (state->autofill)
    defer_messages(invocation);
  ga_emit_state(invocation, get_enabled_steps(invocation));
}

static const char *query_version_banner(const ga_invocation *invocation, const char *compiler) {
  return ga_subprocess_get_output(ga_subprocess_start_program(invocation->context->timeout_seconds,
                                                              compiler, "--version", NULL));
}

/* The selected architecture list is valid only for the toolkit that it was selected for. */
bool ga_adopt_project_compiler(ga_invocation *invocation, const char *variable) {
  ga_context *context = invocation->context;
  const char *selected = invocation->state.compiler;
  const char *compiler = ga_get_variable(invocation, variable);
  if (!selected || !compiler ||
      ga_string_equals(ga_get_real_path(selected), ga_get_real_path(compiler)) ||
      ga_string_equals(query_version_banner(invocation, selected),
                       query_version_banner(invocation, compiler)))
    return true;
  if (!invocation->state.autofill && !ga_strip_prefix(variable, "CMAKE_")) {
    ga_report_error(context, GA_EXIT_FAILURE,
                    "FindCUDA compiles with %s, but GPUArch has chosen %s.",
                    ga_escape_unprintable(compiler), ga_escape_unprintable(selected));
    return ga_add_hint(context,
                       "Call find_package(GPUArch) before find_package(CUDA), or name the "
                       "toolkit in CUDA_TOOLKIT_ROOT_DIR; then " GA_FRESH_CONFIGURE_HINT ".");
  }
  if (!invocation->state.autofill) {
    ga_report_error(context, GA_EXIT_FAILURE, "The project sets %s after GPUArch has chosen %s.",
                    variable, ga_escape_unprintable(selected));
    return ga_add_hint(context, "Reconfigure with --fresh and -DCMAKE_CUDA_COMPILER=%s",
                       ga_escape_unprintable(compiler));
  }
  ga_string_map *variables = &invocation->sections->fields;
  bool had_selected_list = ga_string_equals(ga_get_variable(invocation, GA_CMAKE_ARCHITECTURES),
                                            invocation->state.cmake_value);
  ga_toolkit_clear_cache(context);
  context->build.toolkit_variables[GA_TOOLKIT_BY_COMPILER].text = compiler;
  ga_string_map_set(variables, "_gpuarch_autofill", "TRUE");
  ga_run_find_step(invocation);
  if (had_selected_list)
    ga_string_map_set(variables, GA_CMAKE_ARCHITECTURES, invocation->state.cmake_value);
  return !context->exit_status;
}
