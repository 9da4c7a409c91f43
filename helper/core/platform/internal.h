/* Internal declarations of the platform layer. Include this header before any other, because it
 * defines feature test macros. */
#ifndef GA_PLATFORM_INTERNAL_H
#define GA_PLATFORM_INTERNAL_H

#include "system_headers.h"

#include "platform.h"

/* ISO C does not allow casts between object pointers and function pointers. */
typedef union {
  void *object;
  ga_function_pointer function;
} ga_pointer_cast;

#define GA_FORMAT_SIZE_ERROR(limit)                                                                \
  ga_format_string("it is larger than the limit of %d KiB", (int)((limit) >> 10))

#ifdef _WIN32
wchar_t *ga_convert_to_wide_string(const char *text);
char *ga_convert_to_utf8(const wchar_t *text);
const char *ga_format_last_error(void);
const char *ga_format_windows_command_line(const ga_string_list *arguments);
#endif

#endif
