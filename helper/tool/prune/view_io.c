/* Unbuffered reads from a seekable view, and little-endian output. */
#include "rewrite.h"

bool ga_view_read(ga_byte_view view, uint64_t offset, void *buffer, size_t size) {
  if (offset > view.size || size > view.size - offset)
    return false;
  for (size_t position = 0, bytes_read; position < size; position += bytes_read) {
    bytes_read = view.source->read(view.source, view.base_offset + offset + position,
                                   (uint8_t *)buffer + position, size - position);
    if (!bytes_read)
      return false;
  }
  return true;
}

bool ga_is_zero_range(ga_byte_view view, uint64_t start_offset, uint64_t end_offset) {
  while (start_offset < end_offset) {
    uint64_t remaining_size = end_offset - start_offset;
    size_t size = remaining_size < GA_MAX_PEEK_SIZE ? (size_t)remaining_size : GA_MAX_PEEK_SIZE;
    const uint8_t *bytes = ga_view_peek(view, start_offset, size);
    if (!bytes || bytes[0] || memcmp(bytes, bytes + 1, size - 1) != 0)
      return false;
    start_offset += size;
  }
  return true;
}

void ga_write_le(uint8_t *bytes, int size, uint64_t value) {
  for (int i = 0; i < size; i++)
    bytes[i] = (uint8_t)(value >> 8 * i);
}
