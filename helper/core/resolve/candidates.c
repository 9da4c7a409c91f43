/* Selects the architecture request with the highest precedence, and reports the overridden ones. */
#include "resolve.h"

void ga_add_request_candidate(ga_request_candidate_list *candidates, const char *text,
                              const char *origin, bool is_user_specified) {
  ga_request_candidate candidate = {{text, origin, 0}, is_user_specified, false};
  if (text)
    GA_ARRAY_APPEND(candidates->items, candidates->count, candidate);
}

void ga_add_setting_candidate(const ga_context *context, ga_request_candidate_list *candidates) {
  ga_add_request_candidate(candidates, ga_get_explicit_setting(context, "GPUARCH_ARCHITECTURES"),
                           context->is_module ? "GPUARCH_ARCHITECTURES" : "the command line", true);
}

void ga_select_request_candidate(ga_plan *plan, ga_request_candidate_list *candidates) {
  ga_context *context = plan->context;
  const ga_setting_value *setting = &context->settings[GA_SET_ARCHITECTURES];
  ga_setting_value cudaarchs = ga_get_persistent_env(context, "CUDAARCHS");
  /* As in CMake, a CMake variable overrides an environment variable without a warning. */
  if (!candidates->count) {
    ga_add_request_candidate(candidates, setting->text, setting->origin, true);
    if (!candidates->count || ga_get_env(context, "CUDAARCHS"))
      ga_add_request_candidate(candidates, cudaarchs.text, cudaarchs.origin, true);
  }
  setting = &context->settings[GA_SET_DEFAULT];
  if (!candidates->count)
    ga_add_request_candidate(candidates, setting->text, setting->origin, false);
  plan->selected_candidate = *candidates->items++;
  candidates->count--;
}

static bool is_candidate_equivalent(const ga_plan *plan, const char *text) {
  ga_request other_request = {0};
  ga_arch_list numbers = ga_arch_list_get_capabilities(&plan->list);
  if (ga_string_equals(ga_string_to_lower(text),
                       ga_string_to_lower(plan->selected_candidate.value.text)))
    return true;
  if (ga_parse_request(text, &(ga_request_grammar){0}, &other_request) || other_request.keywords ||
      other_request.clusters.count)
    return false;
  ga_arch_list candidate_archs = other_request.literal_archs;
  if (other_request.requirement_count) {
    ga_arch_list selected = ga_select_archs(&plan->rules, &other_request);
    candidate_archs = ga_arch_list_get_capabilities(&selected);
  }
  return ga_arch_list_equals(&candidate_archs, &plan->list) ||
         ga_arch_list_equals(&candidate_archs, &numbers);
}

void ga_report_overridden_candidates(const ga_plan *plan,
                                     const ga_request_candidate_list *overridden) {
  for (int i = 0; i < overridden->count; i++) {
    if (is_candidate_equivalent(plan, overridden->items[i].value.text))
      continue;
    ga_log_message(
        plan->context, GA_LOG_WARNING, "%s requests %s, but %s takes precedence with %s.",
        overridden->items[i].value.origin, ga_quote_string(overridden->items[i].value.text),
        plan->selected_candidate.value.origin,
        ga_quote_string(plan->selected_candidate.value.text));
    ga_add_hint(plan->context, "Remove one of the two.%s",
                plan->context->is_module ? " -UNAME removes an entry from CMake's cache." : "");
  }
}
