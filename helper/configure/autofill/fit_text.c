/* Parses the architecture lists in CMake's variables and properties, and fits them under autofill.
 */
#include "../configure.h"

const char *ga_format_archs_without_code_kinds(const ga_arch_list *list) {
  ga_arch_list plain = {0};
  for (int i = 0; i < list->count; i++) /* nvcc rejects machine code for both N and Nf. */
    if (list->items[i].variant || list->items[i].code_kinds & GA_REAL ||
        !(ga_arch_list_get_kinds(list, list->items[i].cc, 'a') |
          ga_arch_list_get_kinds(list, list->items[i].cc, 'f')))
      ga_arch_list_add(&plain, list->items[i].cc, list->items[i].variant, GA_REAL_AND_VIRTUAL);
  return ga_arch_list_format(&plain);
}

const char *ga_strip_arch_variants(const char *text) {
  ga_arch_list list = ga_arch_list_parse(text);
  ga_arch_list plain = {0};
  for (int i = 0; i < list.count; i++)
    ga_arch_list_add(&plain, list.items[i].cc, 0, list.items[i].code_kinds);
  return ga_arch_list_equals(&list, &plain) ? text : ga_arch_list_format(&plain);
}

/* The audit reports GA_FITTED_FROM_VARIABLE as the directory's architecture list before fitting. */
void ga_emit_original_arch_list(ga_invocation *invocation, const ga_arch_list *before) {
  ga_emit_set_variable(invocation, GA_FITTED_FROM_VARIABLE, ga_arch_list_format(before));
}

ga_fitted_text ga_fit_arch_list_text(const ga_directory_state *state, const char *text) {
  ga_fitted_text result = {.text = text};
  if (!ga_is_cmake_true(text))
    return result;
  ga_fit_parameters fitting = ga_get_fit_parameters(state);
  ga_request request = {0};
  result.unknown = ga_parse_request(text, &(ga_request_grammar){0}, &request) ||
                   (request.keywords & GA_KEYWORD_NATIVE && !state->fits_project_lists);
  if (result.unknown)
    return result;
  result.before = request.keywords & (GA_KEYWORD_NATIVE | GA_KEYWORD_AUTO)
                      ? fitting.selected_archs
                      : ga_select_archs(fitting.rules, &request);
  result.after =
      state->fits_project_lists ? ga_fit_arch_list(&fitting, &result.before) : result.before;
  result.changed = state->fits_project_lists &&
                   (request.keywords || !ga_arch_list_equals(&result.before, &result.after));
  /* A project that wrote numbers without -real or -virtual may do arithmetic on them later. */
  if (result.changed) {
    bool plain = !strstr(text, "-real") && !strstr(text, "-virtual");
    result.text = plain ? ga_format_archs_without_code_kinds(&result.after)
                        : ga_arch_list_format(&result.after);
    result.after = ga_arch_list_parse(result.text);
  }
  return result;
}

ga_fitted_text ga_make_arch_list_compilable(const ga_directory_state *state, const char *text) {
  ga_fitted_text fitted = ga_fit_arch_list_text(state, text);
  if (!fitted.changed || !ga_is_cmake_list(text))
    return fitted;
  ga_code_list codes = ga_convert_archs_to_codes(&fitted.before);
  ga_code_list supported = ga_filter_supported_codes(ga_get_fit_parameters(state).rules, &codes);
  if (supported.count == codes.count)
    return (ga_fitted_text){.text = text, .before = fitted.before, .after = fitted.before};
  ga_arch_list remaining = ga_convert_codes_to_archs(&supported);
  /* If a GPU needs a new entry, the values that the project derives must follow that entry. */
  for (int i = 0; i < fitted.after.count; i++)
    if (!ga_arch_list_get_kinds(&remaining, fitted.after.items[i].cc,
                                fitted.after.items[i].variant))
      return fitted;
  fitted.after = remaining;
  fitted.text = ga_arch_list_format(&remaining);
  return fitted;
}
