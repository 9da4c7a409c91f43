/* Decompression dominates the time to scan a wheel, and one member is often most of the wheel.
 * Large members use ISA-L, which is much faster than libarchive's zlib. */
#include "../scan/walk.h"

static constexpr size_t ZIP_LOCAL_HEADER_SIZE = 30;
static constexpr size_t MAX_ZIP_HEADER_SIZE = 1024;
static constexpr size_t ZIP_INPUT_CHUNK_SIZE = 128 << 10;
static constexpr int ZIP_METHOD_DEFLATE = 8;
static constexpr int ZIP_FLAG_DATA_DESCRIPTOR = 8;

struct ga_zip_member {
  const ga_optional_functions *isal;
  /* A byte source separate from the zip's, because libarchive retains a pointer into the window of
   * the zip's source. */
  ga_byte_source source;
  ga_byte_view view;
  uint64_t position, remaining_bytes;
  uint32_t crc, expected_crc;
  ga_isal_state state;
};

/* libarchive reports only data_offset, so search backwards for a local file header whose name and
 * extra fields end at data_offset. */
static const uint8_t *find_zip_local_header(ga_byte_view view, uint64_t data_offset) {
  size_t search_size =
      data_offset < MAX_ZIP_HEADER_SIZE ? (size_t)data_offset : MAX_ZIP_HEADER_SIZE;
  const uint8_t *bytes = ga_view_peek(view, data_offset - search_size, search_size);
  for (size_t size = ZIP_LOCAL_HEADER_SIZE; bytes && size <= search_size; size++) {
    const uint8_t *header = bytes + search_size - size;
    if (memcmp(header, "PK\3\4", 4) == 0 &&
        ZIP_LOCAL_HEADER_SIZE + ga_read_le(header + 26, 2) + ga_read_le(header + 28, 2) == size)
      return header;
  }
  return nullptr;
}

ga_zip_member *ga_zip_member_open(ga_scan *scan, ga_byte_view zip, uint64_t data_offset,
                                  uint64_t size) {
  const ga_optional_functions *isal = ga_load_optional_library(scan, GA_LIBISAL);
  if (!isal->isal_inflate_init || !isal->isal_inflate || !isal->crc32_gzip_refl)
    return nullptr;
  ga_zip_member *member = ga_pool_realloc(nullptr, sizeof *member);
  member->source =
      (ga_byte_source){.read = zip.source->read, .handle = zip.source->handle, .is_seekable = true};
  member->view = (ga_byte_view){&member->source, zip.base_offset, zip.size};
  const uint8_t *header = find_zip_local_header(member->view, data_offset);
  if (!header || ga_read_le(header + 8, 2) != ZIP_METHOD_DEFLATE ||
      header[6] & ZIP_FLAG_DATA_DESCRIPTOR) {
    ga_zip_member_close(member);
    return nullptr;
  }
  member->isal = isal;
  member->position = data_offset;
  member->remaining_bytes = size;
  member->crc = 0;
  member->expected_crc = (uint32_t)ga_read_le(header + 14, 4);
  isal->isal_inflate_init(&member->state);
  return member;
}

const char *ga_zip_member_read(ga_zip_member *member, void *buffer, size_t size,
                               size_t *bytes_read) {
  ga_isal_state *state = &member->state;
  size = size < member->remaining_bytes ? size : (size_t)member->remaining_bytes;
  state->next_out = buffer;
  state->avail_out = (uint32_t)size;
  *bytes_read = 0;
  while (state->avail_out) {
    if (!state->avail_in) {
      size_t chunk_size;
      state->next_in =
          ga_view_peek_partial(member->view, member->position, ZIP_INPUT_CHUNK_SIZE, &chunk_size);
      state->avail_in = (uint32_t)chunk_size;
      member->position += chunk_size;
    }
    uint32_t previous_avail_in = state->avail_in;
    uint32_t previous_avail_out = state->avail_out;
    if (member->isal->isal_inflate(state) ||
        (state->avail_in >= previous_avail_in && state->avail_out == previous_avail_out))
      return "a member's compressed data is corrupt";
  }
  member->crc = member->isal->crc32_gzip_refl(member->crc, buffer, size);
  member->remaining_bytes -= size;
  if (!member->remaining_bytes && member->crc != member->expected_crc)
    return "a member has the wrong CRC";
  *bytes_read = size;
  return nullptr;
}

void ga_zip_member_close(ga_zip_member *member) {
  if (member)
    ga_pool_free(member->source.window);
  ga_pool_free(member);
}
