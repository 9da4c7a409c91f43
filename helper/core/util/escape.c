#include "util.h"

/* Returns the byte length of the first UTF-8 character of `text`, or 0 for a control character or
 * an invalid sequence. */
static size_t get_printable_char_size(const char *text) {
  static const uint32_t min_code_points[] = {0, 0, 0xa0, 0x800, 0x10000};
  const unsigned char *bytes = (const unsigned char *)text;
  if (*bytes < 0x80)
    return *bytes >= 0x20 && *bytes != 0x7f;
  if (*bytes < 0xc0 || *bytes >= 0xf8)
    return 0;
  size_t size = 2U + (*bytes >= 0xe0) + (*bytes >= 0xf0);
  uint32_t code_point = *bytes & (0xffU >> (size + 1));
  for (size_t i = 1; i < size; i++) {
    if ((bytes[i] & 0xc0) != 0x80)
      return 0;
    code_point = code_point << 6 | (bytes[i] & 0x3fU);
  }
  bool is_surrogate = code_point >= 0xd800 && code_point < 0xe000;
  return code_point >= min_code_points[size] && code_point <= 0x10ffff && !is_surrogate ? size : 0;
}

static const char *escape_with_limit(const char *text, size_t max_size) {
  ga_string_buffer output = {0};
  while (*text && output.size < max_size) {
    size_t size = get_printable_char_size(text);
    if (size)
      ga_buffer_append_bytes(&output, text, size);
    else
      ga_buffer_append(&output, "\\x%02x", (unsigned char)*text);
    text += size ? size : 1;
  }
  ga_buffer_append(&output, "%s", *text ? "..." : "");
  return output.bytes;
}

const char *ga_escape_unprintable(const char *text) {
  return escape_with_limit(text, SIZE_MAX);
}

const char *ga_indent_lines(const char *text, const char *indent) {
  ga_string_buffer output = {0};
  for (const char *line = text; line; line = ga_find_after(line, "\n"))
    ga_buffer_append_item(&output, ga_format_string("\n%s", indent), "%s",
                          ga_escape_unprintable(ga_copy_substring(line, strcspn(line, "\n"))));
  return ga_buffer_get_string(&output);
}

const char *ga_quote_string(const char *text) {
  return ga_format_string("\"%s\"", escape_with_limit(text, 160));
}

const char *ga_encode_json_string(const char *text) {
  if (!text)
    return "null";
  ga_string_buffer output = {0};
  ga_buffer_append(&output, "\"");
  while (*text) {
    size_t size = get_printable_char_size(text);
    unsigned char byte = (unsigned char)*text;
    if (byte == '"' || byte == '\\')
      ga_buffer_append(&output, "\\%c", byte);
    else if (size)
      ga_buffer_append_bytes(&output, text, size);
    else
      ga_buffer_append(&output, "\\u%04x", byte < 0x80 ? byte : 0xfffdU);
    text += size ? size : 1;
  }
  ga_buffer_append(&output, "\"");
  return output.bytes;
}

const char *ga_encode_json_array(const ga_string_list *list) {
  ga_string_buffer items = {0};
  for (int i = 0; i < list->count; i++)
    ga_buffer_append_item(&items, ", ", "%s", ga_encode_json_string(list->items[i]));
  return ga_format_string("[%s]", ga_buffer_get_string(&items));
}

const char *ga_quote_cmake_string(const char *text) {
  ga_string_buffer output = {0};
  for (; *text; text++) {
    if (strchr("\\\"$@\n", *text))
      ga_buffer_append_bytes(&output, "\\", 1);
    ga_buffer_append_bytes(&output, *text == '\n' ? "n" : text, 1);
  }
  return ga_format_string("\"%s\"", ga_buffer_get_string(&output));
}

const char *ga_encode_hex(const char *text) {
  ga_string_buffer output = {0};
  for (; *text; text++)
    ga_buffer_append(&output, "%02x", (unsigned char)*text);
  return ga_buffer_get_string(&output);
}

const char *ga_decode_hex(const char *hex) {
  char *text = (char *)ga_pool_alloc(strlen(hex) / 2 + 1);
  for (char *cursor = text; ga_parse_hex_digit(hex[0]) >= 0 && ga_parse_hex_digit(hex[1]) >= 0;
       hex += 2)
    *cursor++ = (char)(16 * ga_parse_hex_digit(hex[0]) + ga_parse_hex_digit(hex[1]));
  return text;
}
