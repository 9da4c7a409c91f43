/* Parses request text, with its aliases and @FILE inputs, into plan->request. */
#include "../input/input.h"
#include "resolve.h"

static bool report_invalid_request(ga_context *context, const ga_request_grammar *grammar,
                                   const char *origin, const char *error) {
  ga_report_error(context, GA_EXIT_BAD_INPUT, "In %s: %s", origin, error);
  return ga_add_hint(context, "%s", grammar->hint ? grammar->hint : "");
}

bool ga_plan_parse_request(ga_plan *plan, const char *text, const char *origin) {
  ga_context *context = plan->context;
  const ga_setting_value *aliases = &context->settings[GA_SET_ALIASES];
  ga_request_grammar grammar = {0};
  const char *error = aliases->text ? ga_parse_aliases(aliases->text, &grammar) : NULL;
  if (error)
    return report_invalid_request(context, &grammar, aliases->origin, error);
  plan->grammar = grammar;
  ga_request_files files = {.context = context};
  grammar.include = ga_include_file;
  grammar.include_state = &files;
  ga_request parsed_request = {0};
  error = ga_parse_request(text, &grammar, &parsed_request);
  if (!error && ga_request_is_empty(&parsed_request))
    error = ga_format_string("%s has no entries. Write auto, or a list such as 80;90.",
                             ga_quote_string(text));
  ga_request_merge(&plan->request, &parsed_request);
  parsed_request = plan->request;
  parsed_request.keywords &= ~GA_KEYWORD_OFF;
  if (!error && plan->request.keywords & GA_KEYWORD_OFF && !ga_request_is_empty(&parsed_request))
    error = "OFF passes no targets at all, so it must be the only entry.";
  return !error || report_invalid_request(context, &grammar, origin, error);
}
