/* Memory and string utilities. They perform no I/O and are locale-independent. */
#ifndef GA_UTIL_H
#define GA_UTIL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define GA_PRINTF_FORMAT(index) __attribute__((format(gnu_printf, index, (index) + 1)))
#elif defined(__GNUC__)
#define GA_PRINTF_FORMAT(index) __attribute__((format(printf, index, (index) + 1)))
#else
#define GA_PRINTF_FORMAT(index)
#endif

#ifdef _MSC_VER
#define GA_THREAD_LOCAL __declspec(thread)
#else
#define GA_THREAD_LOCAL __thread
#endif

#define GA_ARRAY_LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* memory_pool.c: every allocation belongs to the thread's ga_pool_run call, which frees it on
 * return. Callers need not free memory or check for NULL: if an allocation fails, ga_pool_run
 * returns false immediately. */
bool ga_pool_run(void (*callback)(void *), void *argument);
/* Like ga_pool_run, but does not free the allocations. */
bool ga_pool_run_without_cleanup(void (*callback)(void *), void *argument);
/* Unwinds to ga_pool_run or ga_pool_run_without_cleanup, as a failed allocation does. */
void ga_pool_abort(void);
/* Transfer a thread's allocations: the exiting thread detaches them, and another thread attaches
 * the returned handle. Only the owning thread may free or reallocate a block. */
void *ga_pool_detach(void);
void ga_pool_attach(void *memory);
void *ga_pool_alloc(size_t size); /* Returns zero-initialized memory. */
void *ga_pool_realloc(void *block, size_t size);
/* Freeing `block` is optional, but limits peak memory use in loops. */
void ga_pool_free(void *block);
void ga_array_grow(void *array_address, int count, size_t item_size);
#define GA_ARRAY_APPEND(array, count, item)                                                        \
  (ga_array_grow((void *)&(array), count, sizeof *(array)), (array)[count] = (item), (count)++)

/* string.c */
typedef struct {
  char *bytes;
  size_t size, capacity;
} ga_string_buffer;

typedef struct {
  const char **items;
  int count;
} ga_string_list;

void ga_buffer_append_bytes(ga_string_buffer *buffer, const char *bytes, size_t size);
void ga_buffer_append_vformat(ga_string_buffer *buffer, const char *format, va_list arguments);
void ga_buffer_append(ga_string_buffer *buffer, const char *format, ...) GA_PRINTF_FORMAT(2);
/* Appends the formatted item, preceded by `separator` unless `buffer` is empty. */
void ga_buffer_append_item(ga_string_buffer *buffer, const char *separator, const char *format, ...)
    GA_PRINTF_FORMAT(3);
const char *ga_buffer_get_string(const ga_string_buffer *buffer);
char *ga_format_string(const char *format, ...) GA_PRINTF_FORMAT(1);
char *ga_copy_substring(const char *bytes, size_t size);
char *ga_string_to_lower(const char *text);
char *ga_string_to_upper(const char *text);
char *ga_trim_string(const char *text, const char *characters);
const char *ga_convert_blank_to_null(const char *text);

void ga_string_list_append(ga_string_list *list, const char *item);
void ga_string_list_extend(ga_string_list *list, ga_string_list source);
void ga_string_list_sort(ga_string_list *list);
/* Returns the index of `item`, or -1 if `list` does not contain it. */
int ga_string_list_find(const ga_string_list *list, const char *item);
/* Appends `item`, or returns false if `list` already contains it. */
bool ga_string_list_append_unique(ga_string_list *list, const char *item);
/* Splits `text` at any character of `separators`, trims spaces and tabs, and drops empty tokens. */
ga_string_list ga_split_string(const char *text, const char *separators);
/* Like ga_split_string, but does not split a bracketed range such as "n[1,3]". */
ga_string_list ga_split_outside_brackets(const char *text, const char *separators);
ga_string_list ga_split_lines(const char *text);
const char *ga_string_list_join(const ga_string_list *list, const char *separator);

/* Returns false if `left` or `right` is NULL. */
bool ga_string_equals(const char *left, const char *right);
bool ga_is_digit(char character);
bool ga_is_letter(char character);
/* Returns true if the space-separated list `tokens` contains `token`, which may be NULL. */
bool ga_has_token(const char *tokens, const char *token);
/* Return the remainder of `text` after `prefix`, or after the first occurrence of `needle`. Return
 * NULL if there is no match or `text` is NULL. */
const char *ga_strip_prefix(const char *text, const char *prefix);
const char *ga_find_after(const char *text, const char *needle);
int ga_parse_hex_digit(char character); /* Returns -1 if `character` is not a hexadecimal digit. */
/* Parses 1 to 9 decimal digits and advances `*text`. Returns -1 for any other digit count. */
int ga_consume_integer(const char **text);
int ga_parse_integer(const char *text); /* -1 unless `text` contains only digits */

#define GA_INITIAL_HASH 0xcbf29ce484222325U
uint64_t ga_update_hash(uint64_t hash, const char *bytes, size_t size);
uint64_t ga_hash_string(const char *text);

/* string_map.c */
typedef struct {
  ga_string_list keys, values;
} ga_string_map;

void ga_string_map_set(ga_string_map *map, const char *key, const char *value);
const char *ga_string_map_get(const ga_string_map *map, const char *key);

/* escape.c: escaping of untrusted text, with one function per output format. */
/* Escapes control characters, including newlines, and invalid UTF-8 as \xNN. */
const char *ga_escape_unprintable(const char *text);
/* Escapes `text`, truncates it after 160 bytes and encloses it in double quotes. */
const char *ga_quote_string(const char *text);
/* Escapes each line of `text`, and prefixes every line but the first with `indent`. */
const char *ga_indent_lines(const char *text, const char *indent);
const char *ga_encode_json_string(const char *text);
const char *ga_encode_json_array(const ga_string_list *list);
const char *ga_quote_cmake_string(const char *text);
const char *ga_encode_hex(const char *text);
const char *ga_decode_hex(const char *hex);

/* spelling.c: returns the `candidates` with the lowest edit distance to `name`, formatted as "A, B
 * or C", or NULL if none is similar. */
const char *ga_suggest_spelling(const char *name, const ga_string_list *candidates);

#endif
