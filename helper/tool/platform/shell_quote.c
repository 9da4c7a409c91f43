#include "shell_quote.h"
#include "tool_platform.h"

const char *ga_quote_shell_argument(const char *text) {
  static const char unquoted_characters[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:@_";
  if (*text && !text[strspn(text, unquoted_characters)])
    return text;
  ga_string_buffer word = {0};
  for (const char *character = ga_escape_unprintable(text); *character; character++)
    if (*character == '\'')
      ga_buffer_append(&word, "'\\''");
    else
      ga_buffer_append_bytes(&word, character, 1);
  return ga_format_string("'%s'", ga_buffer_get_string(&word));
}
