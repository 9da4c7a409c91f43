#include "internal.h"

#ifdef _WIN32

ga_string_buffer ga_decode_utf16(ga_string_buffer bytes) {
  char *copy = ga_copy_substring(bytes.bytes + 2, bytes.size - 2);
  if (*bytes.bytes == '\xfe')
    _swab(bytes.bytes + 2, copy, (int)bytes.size - 2);
  int capacity = 2 * (int)bytes.size;
  char *text = ga_pool_alloc((size_t)capacity);
  int size = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, (wchar_t *)copy,
                                 (int)bytes.size / 2 - 1, text, capacity, NULL, NULL);
  return size && bytes.size % 2 == 0 ? (ga_string_buffer){text, (size_t)size, (size_t)capacity}
                                     : bytes;
}

#elif defined(__APPLE__) /* iconv is not part of libc on macOS */

ga_string_buffer ga_decode_utf16(ga_string_buffer bytes) {
  return bytes;
}

#else
#include <iconv.h>

ga_string_buffer ga_decode_utf16(ga_string_buffer bytes) {
  /* glibc has built-in UCS-2 converters, whereas UTF-16 needs a gconv module, which a static
   * executable cannot rely on. */
  iconv_t converter = iconv_open("UTF-8", *bytes.bytes == '\xfe' ? "UCS-2BE" : "UCS-2LE");
  if ((intptr_t)converter == -1)
    return bytes;
  ga_string_buffer text = {ga_pool_alloc(2 * bytes.size), 0, 2 * bytes.size};
  char *input = bytes.bytes + 2;
  char *output = text.bytes;
  size_t input_remaining = bytes.size - 2;
  size_t capacity = text.capacity;
  iconv(converter, &input, &input_remaining, &output, &capacity);
  iconv_close(converter);
  text.size = text.capacity - capacity;
  return input_remaining ? bytes : text;
}

#endif
