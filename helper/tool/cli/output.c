#include "cli.h"

const char *ga_colorize_text(const char *text, ga_color color) {
  const char *no_color = ga_os_get_env("NO_COLOR");
  if ((no_color && *no_color) || !ga_is_terminal(1))
    return text;
  return ga_format_string("\033[%dm%s\033[0m", (int)color, text);
}

void ga_print_messages(ga_context *context) {
  static const char *const level_prefixes[] = {nullptr, "", "warning: ", "warning: ", "error: "};
  for (int i = 0; i < context->diagnostic_count; i++) {
    ga_log_level level = context->diagnostics[i].level;
    const char *text = ga_indent_lines(ga_format_diagnostic(&context->diagnostics[i]), "  ");
    if (level_prefixes[level])
      fprintf(stderr, "gpuarch: %s%s\n", level_prefixes[level], text);
  }
  context->diagnostic_count = 0;
}

/* Returns the number of UTF-8 code points in `text`, excluding ANSI color sequences. */
static size_t get_display_width(const char *text) {
  size_t width = 0;
  for (; *text; text++)
    if (*text == '\033')
      text += strcspn(text, "m");
    else
      width += (*text & 0xc0) != 0x80;
  return width;
}

void ga_print_table(const ga_string_list *cells, int column_count) {
  size_t *widths = ga_pool_alloc((size_t)column_count * sizeof *widths);
  for (int i = 0; i < cells->count; i++)
    if (get_display_width(cells->items[i]) > widths[i % column_count])
      widths[i % column_count] = get_display_width(cells->items[i]);
  for (int i = 0; i < cells->count; i++)
    if (i % column_count == column_count - 1)
      printf("%s\n", cells->items[i]);
    else
      printf("%s%*s", cells->items[i],
             (int)(widths[i % column_count] - get_display_width(cells->items[i]) + 2), "");
}
