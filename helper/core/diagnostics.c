#include "context.h"

static void append_diagnostic(ga_context *context, ga_log_level level, const char *format,
                              va_list arguments) {
  ga_string_buffer text = {0};
  ga_buffer_append_vformat(&text, format, arguments);
  ga_diagnostic diagnostic = {level, ga_buffer_get_string(&text), NULL};
  /* Remove earlier duplicates of a non-error diagnostic before appending the new one, because
   * ga_add_hint modifies the last element of the array. */
  int retained_count = 0;
  for (int i = 0; i < context->diagnostic_count; i++)
    if (level == GA_LOG_ERROR || !ga_string_equals(context->diagnostics[i].text, diagnostic.text))
      context->diagnostics[retained_count++] = context->diagnostics[i];
  context->diagnostic_count = retained_count;
  GA_ARRAY_APPEND(context->diagnostics, context->diagnostic_count, diagnostic);
}

bool ga_add_hint(ga_context *context, const char *format, ...) {
  ga_diagnostic *last = &context->diagnostics[context->diagnostic_count - 1];
  ga_string_buffer line = {0};
  va_list arguments;
  va_start(arguments, format);
  ga_buffer_append_vformat(&line, format, arguments);
  va_end(arguments);
  if (line.size)
    last->hint = last->hint ? ga_format_string("%s\n%s", last->hint, line.bytes) : line.bytes;
  return false;
}

const char *ga_format_diagnostic(const ga_diagnostic *diagnostic) {
  return diagnostic->hint ? ga_format_string("%s\n%s", diagnostic->text, diagnostic->hint)
                          : diagnostic->text;
}

void ga_log_message(ga_context *context, ga_log_level level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_diagnostic(context, level, format, arguments);
  va_end(arguments);
}

bool ga_report_error(ga_context *context, int exit_status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_diagnostic(context, GA_LOG_ERROR, format, arguments);
  va_end(arguments);
  if (exit_status > context->exit_status)
    context->exit_status = exit_status;
  return false;
}
