#include "walk.h"

/* ELF section names precede the section header table, which is at the end of the file, so a stream
 * must retain the bytes before its position. */
static constexpr size_t STREAM_LOOK_BACK_SIZE = 1 << 20;
static constexpr size_t STREAM_WINDOW_SIZE = 4 << 20;
static constexpr size_t MIN_SOURCE_READ_SIZE = 512;

static void fill_source_window(ga_byte_source *source, size_t target_length) {
  for (size_t bytes_read = 1; bytes_read && source->window_length < target_length && !source->error;
       source->window_length += bytes_read)
    bytes_read =
        source->read(source, source->window_offset + source->window_length,
                     source->window + source->window_length, target_length - source->window_length);
}

static void copy_window_to_retained_ranges(const ga_byte_source *source) {
  for (int i = 0; i < source->retained_count; i++) {
    ga_retained_range *range = &source->retained_ranges[i];
    uint64_t offset = range->offset + range->copied_size;
    if (range->copied_size == range->size || offset < source->window_offset ||
        offset - source->window_offset >= source->window_length)
      continue;
    size_t index = (size_t)(offset - source->window_offset);
    size_t size = range->size - range->copied_size;
    size = size < source->window_length - index ? size : source->window_length - index;
    if (!range->bytes)
      range->bytes = ga_pool_realloc(nullptr, range->size);
    memcpy(range->bytes + range->copied_size, source->window + index, size);
    range->copied_size += size;
  }
}

static const uint8_t *peek_retained_range(const ga_byte_source *source, uint64_t offset,
                                          size_t max_size, size_t *bytes_read) {
  const uint8_t *bytes = nullptr;
  for (int i = 0; i < source->retained_count; i++) {
    const ga_retained_range *range = &source->retained_ranges[i];
    if (offset < range->offset || offset - range->offset >= range->copied_size)
      continue;
    size_t index = (size_t)(offset - range->offset);
    size_t size = max_size < range->copied_size - index ? max_size : range->copied_size - index;
    if (size > *bytes_read) {
      *bytes_read = size;
      bytes = range->bytes + index;
    }
  }
  return bytes;
}

static void advance_stream_window(ga_byte_source *source, uint64_t end_offset) {
  while (end_offset > source->window_offset + source->window_length) {
    if (source->window_length == STREAM_WINDOW_SIZE) {
      constexpr size_t RETAINED_SIZE = STREAM_LOOK_BACK_SIZE + GA_MAX_PEEK_SIZE;
      copy_window_to_retained_ranges(source);
      memmove(source->window, source->window + STREAM_WINDOW_SIZE - RETAINED_SIZE, RETAINED_SIZE);
      source->window_offset += STREAM_WINDOW_SIZE - RETAINED_SIZE;
      source->window_length = RETAINED_SIZE;
    }
    size_t previous_length = source->window_length;
    uint64_t required_length = end_offset - source->window_offset;
    fill_source_window(source, required_length < STREAM_WINDOW_SIZE ? (size_t)required_length
                                                                    : STREAM_WINDOW_SIZE);
    if (source->window_length == previous_length)
      return;
  }
}

void ga_drain_stream(ga_byte_source *source) {
  while (source->window && source->window_length) {
    source->window_offset += source->window_length;
    source->window_length = 0;
    fill_source_window(source, GA_MAX_PEEK_SIZE);
  }
}

/* Doubles the readahead size while reads are nearly sequential, as in a section table. */
static size_t get_readahead_size(const ga_byte_source *source, uint64_t offset) {
  constexpr size_t MAX_READAHEAD_SIZE = 16 << 10;
  constexpr size_t MAX_SEQUENTIAL_GAP = 2048;
  bool is_sequential = offset - source->window_offset <= source->window_length + MAX_SEQUENTIAL_GAP;
  size_t size = is_sequential ? 2 * source->window_length : 0;
  return size < MIN_SOURCE_READ_SIZE ? MIN_SOURCE_READ_SIZE
         : size > MAX_READAHEAD_SIZE ? MAX_READAHEAD_SIZE
                                     : size;
}

const uint8_t *ga_view_peek_partial(ga_byte_view view, uint64_t offset, size_t max_size,
                                    size_t *bytes_read) {
  ga_byte_source *source = view.source;
  *bytes_read = 0;
  if (offset >= view.size)
    return nullptr;
  if (max_size > view.size - offset)
    max_size = (size_t)(view.size - offset);
  offset += view.base_offset;
  if (!source->window)
    source->window =
        ga_pool_realloc(nullptr, source->is_seekable ? GA_MAX_PEEK_SIZE : STREAM_WINDOW_SIZE);
  if (!source->is_seekable) {
    advance_stream_window(source, offset + max_size);
  } else if (offset < source->window_offset ||
             offset + max_size > source->window_offset + source->window_length) {
    size_t read_size = get_readahead_size(source, offset);
    source->window_offset = offset;
    source->window_length = 0;
    fill_source_window(source, max_size > read_size ? max_size : read_size);
  }
  if (offset < source->window_offset)
    return peek_retained_range(source, offset, max_size, bytes_read);
  if (offset >= source->window_offset + source->window_length)
    return nullptr;
  size_t index = (size_t)(offset - source->window_offset);
  *bytes_read = max_size < source->window_length - index ? max_size : source->window_length - index;
  return source->window + index;
}

const uint8_t *ga_view_peek(ga_byte_view view, uint64_t offset, size_t size) {
  size_t bytes_read;
  const uint8_t *bytes = ga_view_peek_partial(view, offset, size, &bytes_read);
  return bytes_read == size ? bytes : nullptr;
}

bool ga_view_has_bytes(ga_byte_view view, uint64_t offset, const char *bytes, size_t size) {
  const uint8_t *found = ga_view_peek(view, offset, size);
  return found && memcmp(found, bytes, size) == 0;
}

uint64_t ga_read_le(const uint8_t *bytes, int size) {
  uint64_t value = 0;
  while (size--)
    value = value << 8 | bytes[size];
  return value;
}

static constexpr size_t SEARCH_BLOCK_SIZE = 128;

/* Branch-free, so that compilers vectorize it and most blocks are rejected at memory bandwidth. */
static bool block_has_byte_pair(const uint8_t *bytes, uint8_t first, uint8_t second) {
  uint8_t has_match = 0;
  for (size_t i = 0; i < SEARCH_BLOCK_SIZE; i++)
    has_match |= (uint8_t)((bytes[i] == first) & (bytes[i + 1] == second));
  return has_match;
}

const uint8_t *ga_find_bytes(const uint8_t *bytes, size_t size, const char *needle,
                             size_t needle_length) {
  for (size_t index = 0; index + needle_length <= size; index += SEARCH_BLOCK_SIZE) {
    if (index + SEARCH_BLOCK_SIZE < size &&
        !block_has_byte_pair(bytes + index, (uint8_t)needle[0], (uint8_t)needle[1]))
      continue;
    for (size_t i = index; i < index + SEARCH_BLOCK_SIZE && i + needle_length <= size; i++)
      if (bytes[i] == (uint8_t)needle[0] && memcmp(bytes + i, needle, needle_length) == 0)
        return bytes + i;
  }
  return nullptr;
}
