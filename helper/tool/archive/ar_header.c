/* Parses the member headers of a static library. */
#include "../scan/scan.h"

static const char *copy_ar_header_field(const uint8_t *header, size_t offset, size_t size,
                                        char *output) {
  memcpy(output, header + offset, size);
  output[size] = '\0';
  output[strcspn(output, " ")] = '\0';
  return output;
}

const char *ga_read_ar_header(ga_byte_view view, uint64_t offset, ga_ar_member *member) {
  const uint8_t *header = ga_view_peek(view, offset, GA_AR_HEADER_SIZE);
  if (!header || memcmp(header + 58, "`\n", 2) != 0)
    return "it is truncated or corrupt: a member's header is invalid";
  char size_digits[11];
  uint64_t size = 0;
  for (const char *digit = copy_ar_header_field(header, 48, 10, size_digits); ga_is_digit(*digit);
       digit++)
    size = 10 * size + (uint64_t)(*digit - '0');
  const char *name = copy_ar_header_field(header, 0, 16, member->name);
  int long_name_length = ga_parse_integer(ga_strip_prefix(name, "#1/")); /* BSD extended name */
  uint64_t name_size =
      long_name_length > 0 && (uint64_t)long_name_length <= size ? (uint64_t)long_name_length : 0;
  member->header_offset = offset;
  offset += GA_AR_HEADER_SIZE;
  member->data =
      (ga_byte_view){view.source, view.base_offset + offset + name_size, size - name_size};
  member->end_offset = offset + size;
  member->is_index = *name == '/' && !ga_is_digit(name[1]);
  return size > view.size - offset ? "it is truncated: a member runs past its end" : nullptr;
}
