/* gpuarch_intersect and gpuarch_check. Each sets _gpuarch_result for its CMake function. */
#include "configure.h"

static bool parse_supported_archs(ga_invocation *invocation, ga_arch_list *supported) {
  ga_plan plan = {.context = invocation->context};
  if (!ga_plan_parse_request(
          &plan, ga_string_map_get(&invocation->sections->fields, "arg_SUPPORTED"), "SUPPORTED"))
    return false;
  *supported = plan.request.literal_archs;
  for (int i = 0; i < plan.request.requirement_count; i++)
    ga_arch_list_add(supported, plan.request.requirements[i].cc, 0, GA_REAL_AND_VIRTUAL);
  return (!plan.request.keywords && !plan.request.clusters.count) ||
         ga_report_error(invocation->context, GA_EXIT_BAD_INPUT,
                         "SUPPORTED takes targets such as 80, 90a or 100f, and GPU names.");
}

/* Returns the FROM argument, or an architecture list that the project has set since find_package,
 * or NULL. */
static const char *get_intersection_input(const ga_invocation *invocation) {
  const char *current = ga_get_variable(invocation, GA_CMAKE_ARCHITECTURES);
  if (ga_get_variable(invocation, "arg_FROM"))
    return ga_get_variable(invocation, "arg_FROM");
  bool is_overridden = ga_string_equals(current, invocation->state.restored_list) &&
                       !ga_get_variable(invocation, "CMAKE_CUDA_COMPILER_LOADED");
  return is_overridden || ga_string_equals(current, invocation->state.cmake_value) ? NULL : current;
}

void ga_run_intersect_step(ga_invocation *invocation) {
  ga_context *context = invocation->context;
  ga_fit_parameters fitting = ga_get_fit_parameters(&invocation->state);
  ga_plan plan = {.context = context, .rules = *fitting.rules};
  plan.rules.min_cc = context->settings[GA_SET_MIN_ARCH].number;
  ga_arch_list build = fitting.selected_archs;
  ga_arch_list gpus = ga_arch_list_parse(invocation->state.served_gpus);
  ga_arch_list supported = {0};
  const char *from = get_intersection_input(invocation);
  if (!invocation->state.cmake_value) {
    ga_emit_set_variable(invocation, "_gpuarch_result", ""); /* There is no CUDA. */
    return;
  }
  if (!parse_supported_archs(invocation, &supported) ||
      (from && !ga_plan_parse_request(&plan, from, "FROM")))
    return;
  if (plan.request.keywords & (GA_KEYWORD_AUTO | GA_KEYWORD_NATIVE) ||
      plan.request.clusters.count) {
    ga_report_error(context, GA_EXIT_BAD_INPUT,
                    "FROM takes targets, GPU names, portable, all or all-major. Omit it for the "
                    "build's GPUs.");
    return;
  }
  if (from) {
    build = ga_select_archs(&plan.rules, &plan.request);
    gpus = ga_plan_get_target_gpus(&plan);
  }
  if (!build.count) {
    ga_log_message(context, GA_LOG_WARNING,
                   "The list is OFF, so gpuarch_intersect cannot determine which GPUs have %s. It "
                   "returns OFF, which if() evaluates as false.",
                   ga_arch_list_format(&supported));
    ga_add_hint(context, "Name the GPUs: %s",
                ga_format_setting_usage(context, GA_SET_ARCHITECTURES, "A100;H100"));
  }
  ga_arch_list list = ga_intersect_archs(&plan.rules, &build, &gpus, &supported);
  const char *result = build.count ? ga_arch_list_format(&list) : "OFF";
  ga_emit_set_variable(invocation, "_gpuarch_result", result);
  ga_emit_action(invocation, "record", "selected", result, NULL);
}

/* Formats `request` with its files, aliases and clusters resolved, because they may be unavailable
 * at build time. */
static const char *format_resolved_request(const ga_request *request) {
  ga_string_buffer text = {0};
  for (int i = 0; i < request->requirement_count; i++) {
    const ga_gpu_requirement *need = &request->requirements[i];
    ga_arch_list named_gpus = {0};
    bool by_name = need->name && !strpbrk(need->name, "[]()") &&
                   ga_parse_gpu_name(need->name, &named_gpus) && named_gpus.count == 1 &&
                   named_gpus.items->cc == need->cc;
    ga_buffer_append_item(&text, ",", "%s",
                          by_name ? ga_escape_unprintable(need->name)
                                  : ga_format_capability(need->cc));
  }
  if (request->keywords & (GA_KEYWORD_PORTABLE | GA_KEYWORD_ALL | GA_KEYWORD_ALL_MAJOR))
    ga_buffer_append_item(&text, ",", "%s",
                          request->keywords & GA_KEYWORD_ALL        ? "all"
                          : request->keywords & GA_KEYWORD_PORTABLE ? "portable"
                                                                    : "all-major");
  return ga_buffer_get_string(&text);
}

void ga_run_check_step(ga_invocation *invocation) {
  ga_context *context = invocation->context;
  const ga_directory_state *state = &invocation->state;
  const char *named = ga_get_variable(invocation, "GPUS");
  const char *request = named ? named : state->served_gpus ? state->served_gpus : state->archs;
  ga_plan plan = {0};
  ga_string_buffer arguments = {0};
  if (request && !ga_plan_resolve_gpus(context, request, &plan))
    return;
  if (request)
    ga_buffer_append(&arguments, "--gpus=%s", format_resolved_request(&plan.request));
  if (context->settings[GA_SET_MIN_ARCH].number)
    ga_buffer_append_item(&arguments, ";", "--min-arch=%d",
                          context->settings[GA_SET_MIN_ARCH].number);
  if (named ? plan.has_local_gpus : state->detected)
    ga_buffer_append_item(&arguments, ";", "--driver-cuda=here");
  ga_emit_set_variable(invocation, "_gpuarch_result", ga_buffer_get_string(&arguments));
}
