/* Writes CMAKE_CUDA_ARCHITECTURES and the CMAKE_CUDA_FLAGS* variables in the calling scope. */
#include "configure.h"

/* Under autofill, a normal variable would shadow an architecture list that the project later forces
 * into the cache. */
void ga_emit_architectures(ga_invocation *invocation, const char *list) {
  bool in_cache =
      invocation->state.autofill &&
      ga_string_equals(list, ga_get_cache_entry(invocation, GA_CMAKE_ARCHITECTURES)->value);
  ga_emit_set_variable(invocation, GA_CMAKE_ARCHITECTURES, in_cache ? NULL : list);
}

/* Returns `text` with the flags that an earlier step fitted in their original form. The project may
 * have extended or replaced the variable `name` since that step. */
static const char *restore_original_flags(const ga_invocation *invocation, const char *name,
                                          const char *text) {
  const char *original =
      ga_get_variable(invocation, ga_format_string(GA_ORIGINAL_PREFIX "%s", name));
  if (!original)
    return text;
  const char *fitted = ga_fit_flag_text(&invocation->state, original, GA_FLAGS_IN_LINE).text;
  const char *position = strstr(text, fitted);
  if (!position)
    return text;
  const char *suffix = position + strlen(fitted);
  const char *separator = *fitted || !*suffix ? "" : " ";
  return ga_format_string("%.*s%s%s%s", (int)(position - text), text, original, separator, suffix);
}

static const char *fit_flag_variable(ga_invocation *invocation, const char *name,
                                     const char *text) {
  const char *original_name = ga_format_string(GA_ORIGINAL_PREFIX "%s", name);
  const char *original = restore_original_flags(invocation, name, text);
  ga_fitted_text fitted = ga_fit_flag_text(&invocation->state, original, GA_FLAGS_IN_LINE);
  /* Each whole command is later fitted from its original flags. */
  if (fitted.changed || ga_get_variable(invocation, original_name))
    ga_emit_set_variable(invocation, original_name, fitted.changed ? original : NULL);
  return fitted.text;
}

static bool has_unsupported_flags(const ga_directory_state *state, const char *text) {
  ga_fitted_text flags = ga_read_flag_text(state, text);
  return flags.unknown ||
         (flags.codes.count &&
          ga_filter_supported_codes(ga_get_fit_parameters(state).rules, &flags.codes).count <
              flags.codes.count);
}

static const char *get_flag_variable_text(const ga_invocation *invocation, const char *name) {
  const char *text = ga_get_variable(invocation, name);
  return text ? text : "";
}

static void update_flag_variable(ga_invocation *invocation, const char *name, const char *text) {
  if (!ga_string_equals(text, get_flag_variable_text(invocation, name)))
    ga_emit_set_variable(invocation, name, text);
}

static ga_string_list list_flag_variables(const ga_invocation *invocation) {
  ga_string_list candidates = {0};
  ga_string_list_extend(&candidates, invocation->sections->fields.keys);
  for (ga_string_list lines =
           ga_split_lines(invocation->state.extra_flags ? invocation->state.extra_flags : "");
       lines.count; lines.count--, lines.items++)
    ga_string_list_append_unique(&candidates,
                                 ga_copy_substring(*lines.items, strcspn(*lines.items, "=")));
  ga_string_list names = {0};
  for (int i = 0; i < candidates.count; i++)
    if (ga_strip_prefix(candidates.items[i], GA_CMAKE_FLAGS) &&
        !strstr(candidates.items[i], "_INIT"))
      ga_string_list_append(&names, candidates.items[i]);
  return names;
}

void ga_prepare_flag_variable(ga_invocation *invocation, const char *name) {
  const ga_directory_state *state = &invocation->state;
  const char *extra = ga_get_extra_flags(state, name);
  const char *flags =
      ga_remove_arch_flags(get_flag_variable_text(invocation, name), state->migrated_flags);
  if (has_unsupported_flags(state, flags))
    flags = fit_flag_variable(invocation, name, flags);
  if (*extra && !strstr(ga_format_string(" %s ", flags), ga_format_string(" %s ", extra)))
    flags = ga_trim_string(ga_format_string("%s %s", flags, extra), " ");
  update_flag_variable(invocation, name, flags);
}

void ga_prepare_flag_variables(ga_invocation *invocation) {
  ga_string_list names = list_flag_variables(invocation);
  for (int i = 0; i < names.count; i++)
    ga_prepare_flag_variable(invocation, names.items[i]);
}

void ga_fit_flag_variables(ga_invocation *invocation) {
  ga_string_list names = list_flag_variables(invocation);
  for (int i = 0; i < names.count; i++) {
    const char *name = names.items[i];
    update_flag_variable(
        invocation, name,
        fit_flag_variable(invocation, name, get_flag_variable_text(invocation, name)));
  }
}
