/* Writes the response. It has only set() commands, so no text in it can run as code. */
#include "configure.h"

#include <stdio.h>

static void append_set_command(ga_invocation *invocation, const char *name, const char *value) {
  ga_buffer_append(&invocation->response, "set(_gpuarch_%s %s)\n", name,
                   ga_quote_cmake_string(value ? value : ""));
}

void ga_emit_action(ga_invocation *invocation, const char *kind, const char *name,
                    const char *value, const char *extra) {
  int number = ++invocation->action_count;
  ga_buffer_append(&invocation->response, "set(_gpuarch_%d %s %s)\n", number, kind,
                   ga_quote_cmake_string(name));
  append_set_command(invocation, ga_format_string("%d_value", number), value);
  if (extra)
    append_set_command(invocation, ga_format_string("%d_extra", number), extra);
}

void ga_emit_set_variable(ga_invocation *invocation, const char *name, const char *value) {
  ga_emit_action(invocation, value ? "set" : "unset", name, value, NULL);
}

void ga_emit_status(ga_invocation *invocation, const char *format, ...) {
  ga_string_buffer text = {0};
  va_list arguments;
  va_start(arguments, format);
  ga_buffer_append_vformat(&text, format, arguments);
  va_end(arguments);
  if (!invocation->state.quiet)
    ga_emit_action(invocation, "log", "STATUS", ga_buffer_get_string(&text), NULL);
}

const char *ga_format_cmake_list(const ga_string_list *items) {
  ga_string_buffer list = {0};
  for (int i = 0; i < items->count; i++) {
    ga_buffer_append(&list, "%s", i ? ";" : "");
    for (const char *c = ga_escape_unprintable(items->items[i]); *c; c++) {
      if (*c == ';')
        ga_buffer_append(&list, "\\");
      /* In a CMake list, brackets or a trailing backslash would escape the next separator. */
      ga_buffer_append_bytes(&list,
                             *c == '['             ? "("
                             : *c == ']'           ? ")"
                             : *c == '\\' && !c[1] ? "/"
                                                   : c,
                             1);
    }
  }
  return ga_buffer_get_string(&list);
}

/* The directory state has the format of a protocol message, so CMake can forward it without
 * parsing. */
void ga_emit_state(ga_invocation *invocation, const char *steps) {
  const ga_directory_state *state = &invocation->state;
  ga_string_list names = ga_split_string(steps, " ");
  ga_string_buffer text = {0};
  ga_string_buffer flag_names = {0};
  ga_append_field(&text, "_STEPS",
                  ga_format_string(";intersect;check;%s", ga_string_list_join(&names, ";")));
#define GA_WRITE_TEXT(name) ga_append_field(&text, "_" #name, state->name);
#define GA_WRITE_FLAG(name) ga_buffer_append(&flag_names, "%s", state->name ? " " #name : "");
  GA_STATE_FIELDS(GA_WRITE_TEXT)
  GA_STATE_FLAGS(GA_WRITE_FLAG)
  ga_append_field(&text, "_flags", ga_buffer_get_string(&flag_names));
  ga_emit_action(invocation, "state", ga_format_cmake_list(&invocation->context->env_dependencies),
                 ga_buffer_get_string(&text), NULL);
}

void ga_print_response(ga_invocation *invocation) {
  static const char *const levels[] = {"VERBOSE", "NOTICE", "WARNING", "WARNING", "FATAL_ERROR"};
  ga_context *context = invocation->context;
  for (int i = 0; i < context->cache_updates.keys.count; i++)
    if (!ga_string_equals(context->cache_updates.values.items[i],
                          ga_cache_get(context, context->cache_updates.keys.items[i])))
      ga_emit_action(
          invocation, "cache_internal",
          ga_format_string(GA_STORED_CACHE_PREFIX "%s", context->cache_updates.keys.items[i]),
          context->cache_updates.values.items[i], NULL);
  if (context->file_dependencies.count)
    ga_emit_action(invocation, "depend", "files", ga_format_cmake_list(&context->file_dependencies),
                   NULL);
  /* Log actions come first, so that an error stops CMake before any other action is applied. */
  ga_string_buffer order = {0};
  int other_action_count = invocation->action_count;
  ga_string_buffer text = {0};
  for (int i = 0; i < context->diagnostic_count; i++) {
    const ga_diagnostic *message = &context->diagnostics[i];
    /* CMake wraps a line unless it starts with a space, and wrapped messages cannot be searched
     * for. */
    ga_buffer_append_item(&text, "\n", "%sGPUArch: %s", message->level >= GA_LOG_WARNING ? " " : "",
                          ga_indent_lines(ga_format_diagnostic(message), "  "));
    if (message->level == GA_LOG_DETAIL && i + 1 < context->diagnostic_count &&
        message[1].level == GA_LOG_DETAIL)
      continue; /* Consecutive detail messages share one action. */
    ga_emit_action(invocation, "log", levels[message->level], ga_buffer_get_string(&text), NULL);
    text = (ga_string_buffer){0};
    ga_buffer_append(&order, " %d", invocation->action_count);
  }
  for (int number = 1; number <= other_action_count; number++)
    ga_buffer_append(&order, " %d", number);
  printf("%sset(_gpuarch_actions%s)\n", ga_buffer_get_string(&invocation->response),
         ga_buffer_get_string(&order));
  context->diagnostic_count = 0;
}
