#include "util.h"

#include <stdio.h>
#include <stdlib.h>

static char *extend_string_buffer(ga_string_buffer *buffer, size_t size) {
  if (!buffer->bytes || buffer->size + size >= buffer->capacity) {
    buffer->capacity = buffer->size + buffer->size / 2 + size + 1;
    buffer->bytes = (char *)ga_pool_realloc(buffer->bytes, buffer->capacity);
  }
  buffer->size += size;
  buffer->bytes[buffer->size] = '\0';
  return buffer->bytes + buffer->size - size;
}

void ga_buffer_append_bytes(ga_string_buffer *buffer, const char *bytes, size_t size) {
  memcpy(extend_string_buffer(buffer, size), bytes, size);
}

void ga_buffer_append_vformat(ga_string_buffer *buffer, const char *format, va_list arguments) {
  va_list arguments_copy;
  va_copy(arguments_copy, arguments);
  int length = vsnprintf(NULL, 0, format, arguments_copy);
  va_end(arguments_copy);
  size_t size = length > 0 ? (size_t)length : 0;
  vsnprintf(extend_string_buffer(buffer, size), size + 1, format, arguments);
}

#define APPEND_FORMATTED(text, format)                                                             \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  ga_buffer_append_vformat(text, format, arguments);                                               \
  va_end(arguments)

void ga_buffer_append(ga_string_buffer *buffer, const char *format, ...) {
  APPEND_FORMATTED(buffer, format);
}

void ga_buffer_append_item(ga_string_buffer *buffer, const char *separator, const char *format,
                           ...) {
  if (buffer->size)
    ga_buffer_append_bytes(buffer, separator, strlen(separator));
  APPEND_FORMATTED(buffer, format);
}

char *ga_format_string(const char *format, ...) {
  ga_string_buffer buffer = {0};
  APPEND_FORMATTED(&buffer, format);
  return buffer.bytes;
}

const char *ga_buffer_get_string(const ga_string_buffer *buffer) {
  return buffer->bytes ? buffer->bytes : "";
}

char *ga_copy_substring(const char *bytes, size_t size) {
  return (char *)memcpy(ga_pool_alloc(size + 1), bytes, size);
}

static char *convert_ascii_case(const char *text, char from, char to) {
  char *copy = ga_copy_substring(text, strlen(text));
  for (char *cursor = copy; *cursor; cursor++)
    if (*cursor >= from && *cursor < from + 26)
      *cursor = (char)(*cursor - from + to);
  return copy;
}

char *ga_string_to_lower(const char *text) {
  return convert_ascii_case(text, 'A', 'a');
}

char *ga_string_to_upper(const char *text) {
  return convert_ascii_case(text, 'a', 'A');
}

char *ga_trim_string(const char *text, const char *characters) {
  text += strspn(text, characters);
  size_t size = strlen(text);
  while (size && strchr(characters, text[size - 1]))
    size--;
  return ga_copy_substring(text, size);
}

const char *ga_convert_blank_to_null(const char *text) {
  return text && text[strspn(text, " \t\r\n")] ? text : NULL;
}

void ga_string_list_append(ga_string_list *list, const char *item) {
  GA_ARRAY_APPEND(list->items, list->count, item);
}

void ga_string_list_extend(ga_string_list *list, ga_string_list source) {
  for (int i = 0; i < source.count; i++)
    ga_string_list_append(list, source.items[i]);
}

int ga_string_list_find(const ga_string_list *list, const char *item) {
  for (int i = 0; i < list->count; i++)
    if (ga_string_equals(list->items[i], item))
      return i;
  return -1;
}

bool ga_string_list_append_unique(ga_string_list *list, const char *item) {
  if (ga_string_list_find(list, item) >= 0)
    return false;
  ga_string_list_append(list, item);
  return true;
}

static int compare_string_pointers(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void ga_string_list_sort(ga_string_list *list) {
  if (list->count)
    qsort((void *)list->items, (size_t)list->count, sizeof *list->items, compare_string_pointers);
}

ga_string_list ga_split_string(const char *text, const char *separators) {
  ga_string_list tokens = {0};
  for (char *next = ga_copy_substring(text, strlen(text)); *next;) {
    char *start = next + strspn(next, " \t");
    char *end = start + strcspn(start, separators);
    next = *end ? end + 1 : end;
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
      end--;
    *end = '\0';
    if (*start)
      ga_string_list_append(&tokens, start);
  }
  return tokens;
}

ga_string_list ga_split_outside_brackets(const char *text, const char *separators) {
  char *masked = ga_copy_substring(text, strlen(text));
  bool is_in_brackets = false;
  for (char *cursor = masked; *cursor; cursor++) {
    is_in_brackets = *cursor == '[' ||
                     (is_in_brackets && (*cursor == ',' || *cursor == '-' || ga_is_digit(*cursor)));
    if (is_in_brackets && *cursor == ',')
      *cursor = '\1';
  }
  ga_string_list tokens = ga_split_string(masked, separators);
  for (int i = 0; i < tokens.count; i++)
    for (char *cursor = (char *)tokens.items[i]; (cursor = strchr(cursor, '\1'));)
      *cursor = ',';
  return tokens;
}

ga_string_list ga_split_lines(const char *text) {
  return ga_split_string(text, "\r\n");
}

const char *ga_string_list_join(const ga_string_list *list, const char *separator) {
  ga_string_buffer text = {0};
  for (int i = 0; i < list->count; i++) {
    ga_buffer_append_bytes(&text, separator, i ? strlen(separator) : 0);
    ga_buffer_append_bytes(&text, list->items[i], strlen(list->items[i]));
  }
  return ga_buffer_get_string(&text);
}

bool ga_string_equals(const char *left, const char *right) {
  return left && right && strcmp(left, right) == 0;
}

bool ga_is_digit(char character) {
  return character >= '0' && character <= '9';
}

bool ga_is_letter(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

bool ga_has_token(const char *tokens, const char *token) {
  size_t size = token ? strlen(token) : 0;
  if (!size || strchr(token, ' '))
    return false;
  for (const char *match = strstr(tokens, token); match; match = strstr(match + 1, token))
    if ((match == tokens || match[-1] == ' ') && (match[size] == ' ' || !match[size]))
      return true;
  return false;
}

const char *ga_strip_prefix(const char *text, const char *prefix) {
  size_t size = strlen(prefix);
  return text && strncmp(text, prefix, size) == 0 ? text + size : NULL;
}

const char *ga_find_after(const char *text, const char *needle) {
  const char *match = text ? strstr(text, needle) : NULL;
  return match ? match + strlen(needle) : NULL;
}

int ga_parse_hex_digit(char character) {
  int lower = character | 0x20;
  if (ga_is_digit(character))
    return character - '0';
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

int ga_consume_integer(const char **text) {
  size_t digit_count = *text ? strspn(*text, "0123456789") : 0;
  if (digit_count == 0 || digit_count > 9)
    return -1;
  int number = 0;
  while (digit_count--)
    number = 10 * number + (*(*text)++ - '0');
  return number;
}

int ga_parse_integer(const char *text) {
  int number = ga_consume_integer(&text);
  return number < 0 || *text ? -1 : number;
}

/* Computes FNV-1a. `hash` is GA_INITIAL_HASH or the hash of the preceding bytes. */
uint64_t ga_update_hash(uint64_t hash, const char *bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ (uint8_t)bytes[i]) * 0x100000001b3U;
  return hash;
}

uint64_t ga_hash_string(const char *text) {
  return ga_update_hash(GA_INITIAL_HASH, text, strlen(text));
}
