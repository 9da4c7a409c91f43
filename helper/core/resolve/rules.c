/* Resolves the toolkit, and derives the architecture selection rules from the toolkit and the
 * settings. */
#include "resolve.h"

static bool query_selected_toolkit(ga_context *context, ga_toolkit *toolkit) {
  const char *failure = ga_toolkit_query(context, toolkit);
  if (!failure)
    return true;
  if (toolkit->is_user_specified || !context->is_module) {
    ga_report_error(context, GA_EXIT_FAILURE, "%s %s.", ga_toolkit_describe(toolkit), failure);
    return ga_add_hint(context, "Repair it, or name another: %s",
                       ga_format_setting_usage(context, GA_SET_CUDA_COMPILER, "PATH"));
  }
  /* The user did not specify this toolkit, so its failure must not stop a project for which CUDA
   * is optional. */
  *toolkit = (ga_toolkit){.missing_reason =
                              ga_format_string("%s %s", ga_toolkit_describe(toolkit), failure)};
  return true;
}

bool ga_resolve_toolkit(ga_plan *plan) {
  ga_context *context = plan->context;
  ga_toolkit *toolkit = &plan->toolkit;
  const ga_setting_value *assumed_version = &context->settings[GA_SET_CUDA_VERSION];
  if ((context->is_module || !assumed_version->text) &&
      (!ga_toolkit_find(context, ga_plan_get_flags(plan), toolkit) ||
       (toolkit->compiler && !query_selected_toolkit(context, toolkit))))
    return false;
  plan->installed_toolkit = *toolkit;
  if (!assumed_version->text || assumed_version->number == toolkit->version)
    return true;
  if (toolkit->compiler)
    ga_log_message(context, GA_LOG_WARNING, "The list is for CUDA %s (%s), but %s is %s.",
                   ga_format_cuda_version(assumed_version->number), assumed_version->origin,
                   ga_toolkit_describe(toolkit), ga_format_cuda_version(toolkit->version));
  *toolkit = (ga_toolkit){.origin = assumed_version->origin};
  ga_toolkit_init_from_version(assumed_version->number, toolkit);
  return true;
}

/* With no toolkit to query, assumes that every requested architecture is supported. */
static ga_arch_list get_assumed_archs(ga_plan *plan) {
  const ga_request *request = &plan->request;
  bool needs_arch_table =
      request->keywords & (GA_KEYWORD_PORTABLE | GA_KEYWORD_ALL | GA_KEYWORD_ALL_MAJOR);
  ga_arch_list archs =
      needs_arch_table ? ga_get_cuda_archs(ga_get_default_cuda_version()) : (ga_arch_list){0};
  for (int i = 0; i < request->literal_archs.count; i++)
    ga_arch_list_add(&archs, request->literal_archs.items[i].cc,
                     request->literal_archs.items[i].variant, GA_REAL_AND_VIRTUAL);
  for (int i = 0; i < request->requirement_count; i++) {
    const ga_chip *chip = ga_find_chip(request->requirements[i].cc);
    ga_arch_list_add(&archs, request->requirements[i].cc, 0, GA_REAL_AND_VIRTUAL);
    ga_arch_list_add(&archs, request->requirements[i].cc,
                     chip && chip->first_specific_cuda ? 'a' : 0, GA_REAL_AND_VIRTUAL);
    ga_arch_list_add(&archs, request->requirements[i].cc, chip && chip->first_family_cuda ? 'f' : 0,
                     GA_REAL_AND_VIRTUAL);
  }
  ga_log_message(plan->context, GA_LOG_NOTICE, "The list is unchecked%s, as %s.",
                 needs_arch_table
                     ? ga_format_string(" and assumes CUDA %s",
                                        ga_format_cuda_version(ga_get_default_cuda_version()))
                     : "",
                 plan->toolkit.missing_reason);
  ga_add_hint(plan->context, "To select for a toolkit that is elsewhere: %s",
              ga_format_setting_usage(plan->context, GA_SET_CUDA_VERSION, "12.8"));
  return archs;
}

void ga_plan_set_rules(ga_plan *plan) {
  ga_context *context = plan->context;
  ga_plan_resolve_toolchain_pair(plan);
  plan->rules.supported_archs =
      plan->toolkit.version ? plan->toolkit.archs : get_assumed_archs(plan);
  plan->rules.features = (ga_feature_level)context->settings[GA_SET_FEATURES].number;
  plan->rules.ptx = (ga_ptx_policy)context->settings[GA_SET_PTX].number;
  plan->rules.min_cc = context->settings[GA_SET_MIN_ARCH].number;
  plan->rules.is_clang = plan->toolkit.clang_version;
}
