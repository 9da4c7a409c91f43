/* Serializes the part of a plan that each compiler invocation needs, as one line of text. */
#include "launcher.h"

ga_run_state ga_create_run_state(const ga_plan *plan) {
  ga_fit_parameters fitting = ga_plan_get_fit_parameters(plan);
  ga_run_state state = {.rules = plan->rules,
                        .gpus = fitting.gpus,
                        .selected_archs = fitting.selected_archs,
                        .requested_archs = fitting.requested_archs,
                        .should_narrow = fitting.should_narrow,
                        .is_local = plan->has_local_gpus,
                        .nvcc = plan->toolkit.nvcc ? plan->toolkit.nvcc : ""};
  state.rules.is_clang = false;
  return state;
}

ga_fit_parameters ga_run_state_get_fit_parameters(const ga_run_state *state) {
  return (ga_fit_parameters){.rules = &state->rules,
                             .gpus = state->gpus,
                             .selected_archs = state->selected_archs,
                             .requested_archs = state->requested_archs,
                             .should_narrow = state->should_narrow};
}

/* Meson's build directories store the serialized state, so its format must remain backward
 * compatible: the positional fields are fixed, and a new field is an optional NAME=VALUE before
 * them. */
const char *ga_run_state_serialize(const ga_run_state *state) {
  return ga_format_string("requested=%s,local=%d,packaging=%d,%d,%d,%d,%d,%d,%s,%s,%s,%s,%s",
                          ga_arch_list_format(&state->requested_archs), state->is_local,
                          state->is_packaging, state->should_narrow, (int)state->rules.features,
                          (int)state->rules.ptx, state->rules.min_cc, state->rules.has_tegra,
                          ga_arch_list_format(&state->gpus),
                          ga_arch_list_format(&state->selected_archs),
                          ga_arch_list_format(&state->user_specified_archs),
                          ga_arch_list_format(&state->rules.supported_archs), state->nvcc);
}

bool ga_run_state_parse(const char *text, ga_run_state *state) {
  ga_string_map named_fields = {0};
  for (; text && ga_is_letter(*text); text = ga_find_after(text, ",")) {
    const char *field = ga_copy_substring(text, strcspn(text, ","));
    ga_string_map_set(&named_fields, ga_copy_substring(field, strcspn(field, "=")),
                      ga_find_after(field, "="));
  }
  const char *fields[9];
  for (int i = 0; i < GA_ARRAY_LENGTH(fields) && text; i++, text = ga_find_after(text, ","))
    fields[i] = ga_copy_substring(text, strcspn(text, ","));
  if (!text)
    return false;
  *state = (ga_run_state){
      .requested_archs = ga_arch_list_parse(ga_string_map_get(&named_fields, "requested")),
      .is_local = ga_string_equals(ga_string_map_get(&named_fields, "local"), "1"),
      .is_packaging = ga_string_equals(ga_string_map_get(&named_fields, "packaging"), "1"),
      .should_narrow = ga_string_equals(fields[0], "1"),
      .nvcc = text};
  state->rules.features = (ga_feature_level)ga_parse_integer(fields[1]);
  state->rules.ptx = (ga_ptx_policy)ga_parse_integer(fields[2]);
  state->rules.min_cc = ga_parse_integer(fields[3]);
  state->rules.has_tegra = ga_string_equals(fields[4], "1");
  state->gpus = ga_arch_list_parse(fields[5]);
  state->selected_archs = ga_arch_list_parse(fields[6]);
  state->user_specified_archs = ga_arch_list_parse(fields[7]);
  state->rules.supported_archs = ga_arch_list_parse(fields[8]);
  return state->selected_archs.count > 0;
}

const char *ga_run_state_get_key(const ga_run_state *state) {
  ga_run_state normalized = *state;
  normalized.nvcc = "";
  normalized.is_local = normalized.is_packaging = false;
  ga_string_list gpus = ga_split_string(ga_arch_list_format(&state->gpus), ";");
  return ga_format_string("%s-%08x",
                          state->should_narrow ? ga_string_list_join(&gpus, "-") : "portable",
                          (unsigned)ga_hash_string(ga_run_state_serialize(&normalized)));
}
