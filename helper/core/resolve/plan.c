#include "resolve.h"

static bool detect_local_gpus(ga_plan *plan) {
  ga_probe_context prober = {.context = plan->context, .known_toolkit_root = plan->toolkit.root};
  plan->target_machine.is_native = plan->request.keywords & GA_KEYWORD_NATIVE;
  if (plan->known_machine)
    plan->machine = *plan->known_machine;
  return ga_get_nonlocal_reason(plan) || plan->known_machine ||
         ga_detect_gpus(&prober, &plan->machine);
}

static bool resolve_cluster_gpus(ga_plan *plan) {
  if (!plan->request.clusters.count)
    return true;
  if (!plan->fallback) {
    plan->source = ga_strip_prefix(plan->request.clusters.items[0], "slurm") ? "slurm" : "condor";
    plan->source_description =
        ga_escape_unprintable(ga_string_list_join(&plan->request.clusters, ", "));
  }
  return ga_query_clusters(plan->context, &plan->grammar, &plan->request);
}

/* Returns the request without the local GPUs for which the cached fallback has machine code. */
static ga_request remove_covered_requirements(const ga_plan *plan) {
  ga_request reduced_request = plan->request;
  reduced_request.requirements = NULL;
  reduced_request.requirement_count = 0;
  for (int local = 0; local <= 1; local++) {
    ga_arch_list list = ga_select_archs(&plan->rules, &reduced_request);
    for (int i = 0; i < plan->request.requirement_count; i++) {
      ga_gpu_requirement requirement = plan->request.requirements[i];
      if (requirement.is_local == local &&
          (!local || ga_arch_list_get_compatibility(&list, requirement.cc) != GA_NATIVE))
        ga_request_add_requirement(&reduced_request, requirement);
    }
  }
  return reduced_request;
}

static bool select_plan_archs(ga_plan *plan) {
  if (plan->request.keywords & GA_KEYWORD_OFF) {
    plan->text = "OFF";
    return true;
  }
  ga_request request = plan->fallback ? remove_covered_requirements(plan) : plan->request;
  plan->list = ga_select_archs(&plan->rules, &request);
  plan->text = ga_arch_list_format(&plan->list);
  const char *request_text = plan->selected_candidate.value.text;
  ga_arch_list parsed_archs = ga_arch_list_parse(request_text);
  if (ga_is_cmake_list(request_text) && !plan->selected_candidate.is_from_flags &&
      ga_string_equals(ga_arch_list_format(&parsed_archs), plan->text))
    plan->text = request_text;
  if (plan->list.count)
    return true;
  int min_cc = plan->rules.min_cc;
  ga_report_error(
      plan->context, GA_EXIT_FAILURE, "No entry of %s remains for CUDA %s%s.",
      ga_quote_string(request_text), ga_format_cuda_version(plan->toolkit.version),
      min_cc ? ga_format_string(" and GPUARCH_MIN_ARCH %s", ga_format_capability(min_cc)) : "");
  return ga_add_hint(plan->context, "Change the request, or the toolkit.");
}

/* Waits for the driver version query. Must be called after ga_plan_begin on every code path, to
 * reap `plan->driver_process`. */
static ga_probe_result finish_driver_query(ga_plan *plan) {
  ga_probe_result driver_result = {0};
  if (plan->known_driver_cuda)
    plan->driver_cuda = plan->known_driver_cuda;
  else if (plan->driver_process || !ga_get_nonlocal_reason(plan))
    plan->driver_cuda =
        ga_finish_driver_version_query(plan->context, plan->driver_process, &driver_result);
  return driver_result;
}

bool ga_plan_begin(ga_context *context, ga_plan *plan) {
  plan->context = context;
  ga_detect_target_machine(plan);
  /* Load the driver library concurrently with the compiler query. */
  if (!ga_get_nonlocal_reason(plan) && !plan->known_machine)
    plan->driver_process = ga_start_driver_version_query(context);
  if (ga_resolve_toolkit(plan))
    return true;
  finish_driver_query(plan);
  return false;
}

bool ga_plan_detect_machine(ga_plan *plan) {
  bool detected = detect_local_gpus(plan);
  finish_driver_query(plan);
  return detected;
}

bool ga_plan_finish(ga_plan *plan, ga_request_candidate_list candidates) {
  ga_select_request_candidate(plan, &candidates);
  const ga_setting_value *selected_request = &plan->selected_candidate.value;
  plan->source = "user";
  plan->source_description = ga_format_string("from %s", selected_request->origin);
  bool resolved = ga_plan_parse_request(plan, selected_request->text, selected_request->origin) &&
                  detect_local_gpus(plan) && ga_resolve_local_gpus(plan) &&
                  resolve_cluster_gpus(plan);
  ga_probe_result driver_result = finish_driver_query(plan);
  if (!resolved)
    return false;
  if (driver_result.outcome == GA_PROBE_FAILED && plan->machine.is_conclusive &&
      !plan->machine.has_failed_probe)
    ga_log_message(plan->context, GA_LOG_WARNING,
                   "CUDA programs will not start here. The driver failed: %s.",
                   driver_result.detail);
  ga_plan_set_rules(plan);
  if (!ga_check_support(plan) || !select_plan_archs(plan))
    return false;
  ga_report_overridden_candidates(plan, &candidates);
  ga_cache_local_gpus(plan);
  ga_check_nvcc_flags(plan, "NVCC_PREPEND_FLAGS", ga_get_env(plan->context, "NVCC_PREPEND_FLAGS"));
  ga_check_nvcc_flags(plan, "NVCC_APPEND_FLAGS", ga_get_env(plan->context, "NVCC_APPEND_FLAGS"));
  ga_warn_launch_failures(plan);
  return true;
}

bool ga_plan_resolve(ga_context *context, ga_plan *plan) {
  ga_request_candidate_list candidates = {0};
  ga_add_setting_candidate(context, &candidates);
  return ga_plan_begin(context, plan) && ga_plan_finish(plan, candidates) &&
         (!context->settings[GA_SET_VERIFY].number || ga_plan_verify_archs(plan));
}

ga_fit_parameters ga_plan_get_fit_parameters(const ga_plan *plan) {
  bool is_generic =
      plan->fallback ||
      plan->request.keywords & (GA_KEYWORD_PORTABLE | GA_KEYWORD_ALL | GA_KEYWORD_ALL_MAJOR);
  /* Each entry of `fitting.gpus` denotes one exact compute capability, not every GPU that can run
   * code for that capability. */
  ga_fit_parameters fitting = {
      .rules = &plan->rules,
      .gpus =
          ga_arch_list_get_capabilities(is_generic ? &plan->list : &plan->request.literal_archs),
      .selected_archs = plan->list,
      .should_narrow = !is_generic,
      .requested_archs = is_generic ? (ga_arch_list){0} : plan->request.literal_archs};
  for (int i = 0; i < plan->request.requirement_count; i++)
    ga_arch_list_add(&fitting.gpus, plan->request.requirements[i].cc, 0, GA_REAL_AND_VIRTUAL);
  ga_arch_list_sort(&fitting.gpus);
  return fitting;
}

ga_arch_list ga_plan_get_target_gpus(const ga_plan *plan) {
  ga_request request_without_gpus = plan->request;
  request_without_gpus.requirement_count = 0;
  ga_arch_list list = ga_select_archs(&plan->rules, &request_without_gpus);
  ga_arch_list gpus = ga_arch_list_get_native_gpus(&list);
  for (int i = 0; i < plan->request.requirement_count; i++)
    ga_arch_list_add(&gpus, plan->request.requirements[i].cc, 0, GA_REAL_AND_VIRTUAL);
  ga_arch_list_sort(&gpus);
  return gpus;
}

bool ga_plan_resolve_gpus(ga_context *context, const char *request, ga_plan *plan) {
  plan->context = context;
  ga_detect_target_machine(plan);
  plan->gpus_option = context->is_module ? "GPUS" : "--gpus";
  if (!ga_plan_parse_request(plan, request, plan->gpus_option))
    return false;
  if (plan->request.keywords & (GA_KEYWORD_AUTO | GA_KEYWORD_NATIVE) &&
      (!detect_local_gpus(plan) || !ga_resolve_local_gpus(plan)))
    return false;
  if (!resolve_cluster_gpus(plan))
    return false;
  /* In a request for GPUs, a number denotes a GPU's compute capability, not an architecture. */
  ga_arch_list gpus = plan->request.literal_archs;
  plan->request.literal_archs = (ga_arch_list){0};
  for (int i = 0; i < gpus.count; i++)
    ga_request_add_gpu(&plan->request, gpus.items[i].cc, NULL, false);
  /* The caller expands the keywords `portable`, `all` and `all-major`, because they depend on the
   * toolkit that built each binary. */
  return plan->request.requirement_count ||
         plan->request.keywords & (GA_KEYWORD_PORTABLE | GA_KEYWORD_ALL | GA_KEYWORD_ALL_MAJOR) ||
         ga_report_error(context, GA_EXIT_BAD_INPUT, "%s names no GPU.", ga_quote_string(request));
}
