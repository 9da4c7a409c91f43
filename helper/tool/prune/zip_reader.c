/* Parses the central directory of a zip file. */
#include "zip.h"

static constexpr size_t ZIP_END_SIZE = 22;
static constexpr size_t ZIP64_LOCATOR_SIZE = 20;
static constexpr size_t ZIP64_END_SIZE = 56;
static constexpr uint64_t MAX_ZIP_DIRECTORY_SIZE = 32 << 20;
static constexpr char ZIP_DIRECTORY_ERROR[] =
    "it is truncated or corrupt: its zip directory is invalid";

typedef struct {
  uint64_t entry_count, size, offset;
} directory_location;

static bool locate_zip_directory(ga_byte_view zip, directory_location *location,
                                 ga_string_buffer *comment) {
  size_t tail_size =
      zip.size < ZIP_END_SIZE + UINT16_MAX ? (size_t)zip.size : ZIP_END_SIZE + UINT16_MAX;
  const uint8_t *tail = ga_view_peek(zip, zip.size - tail_size, tail_size);
  for (size_t size = ZIP_END_SIZE; tail && size <= tail_size; size++) {
    const uint8_t *end = tail + tail_size - size;
    if (memcmp(end, "PK\5\6", 4) != 0 || ga_read_le(end + 20, 2) != size - ZIP_END_SIZE)
      continue;
    ga_buffer_append_bytes(comment, (const char *)end + ZIP_END_SIZE, size - ZIP_END_SIZE);
    *location = (directory_location){ga_read_le(end + 10, 2), ga_read_le(end + 12, 4),
                                     ga_read_le(end + 16, 4)};
    const uint8_t *locator =
        ga_view_peek(zip, zip.size - size - ZIP64_LOCATOR_SIZE, ZIP64_LOCATOR_SIZE);
    if (!locator || memcmp(locator, "PK\6\7", 4) != 0)
      return true;
    end = ga_view_peek(zip, ga_read_le(locator + 8, 8), ZIP64_END_SIZE);
    if (!end || memcmp(end, "PK\6\6", 4) != 0)
      return false;
    *location = (directory_location){ga_read_le(end + 32, 8), ga_read_le(end + 40, 8),
                                     ga_read_le(end + 48, 8)};
    return true;
  }
  return false;
}

/* The Zip64 extra field has a value for each header field that is 0xffffffff. */
static bool read_zip64_fields(const uint8_t *extra, size_t size, ga_zip_entry *entry) {
  while (size >= 4 && ga_read_le(extra + 2, 2) <= size - 4) {
    size_t field_size = (size_t)ga_read_le(extra + 2, 2);
    uint64_t *values[] = {&entry->content.size, &entry->content.compressed_size,
                          &entry->header_offset};
    size_t position = 0;
    for (int i = 0; ga_read_le(extra, 2) == GA_ZIP64_EXTRA_ID && i < GA_ARRAY_LENGTH(values); i++) {
      if (*values[i] != UINT32_MAX)
        continue;
      if (position + 8 > field_size)
        return false;
      *values[i] = ga_read_le(extra + 4 + position, 8);
      position += 8;
    }
    extra += 4 + field_size;
    size -= 4 + field_size;
  }
  return true;
}

const char *ga_read_zip_directory(ga_byte_view zip, ga_zip_directory *directory) {
  directory_location location;
  if (!locate_zip_directory(zip, &location, &directory->comment) || location.size > zip.size)
    return ZIP_DIRECTORY_ERROR;
  if (location.size > MAX_ZIP_DIRECTORY_SIZE)
    return ga_format_string("its zip directory is larger than the limit of %d MiB",
                            (int)(MAX_ZIP_DIRECTORY_SIZE >> 20));
  uint8_t *headers = ga_pool_realloc(nullptr, (size_t)location.size);
  if (!ga_view_read(zip, location.offset, headers, (size_t)location.size))
    return ZIP_DIRECTORY_ERROR;
  /* The compressed sizes must not sum to more than zip.size, because overlapping members would
   * multiply the output's size. */
  uint64_t unassigned_size = zip.size;
  for (size_t position = 0; position < location.size;) {
    const uint8_t *header = headers + position;
    if (location.size - position < GA_ZIP_CENTRAL_HEADER_SIZE || memcmp(header, "PK\1\2", 4) != 0)
      return ZIP_DIRECTORY_ERROR;
    const uint8_t *name = header + GA_ZIP_CENTRAL_HEADER_SIZE;
    size_t name_size = (size_t)ga_read_le(header + 28, 2);
    size_t extra_size = (size_t)ga_read_le(header + 30, 2);
    position +=
        GA_ZIP_CENTRAL_HEADER_SIZE + name_size + extra_size + (size_t)ga_read_le(header + 32, 2);
    ga_zip_entry entry = {.central_header = header,
                          .method = (int)ga_read_le(header + 10, 2),
                          .content = {.size = ga_read_le(header + 24, 4),
                                      .compressed_size = ga_read_le(header + 20, 4),
                                      .crc = (uint32_t)ga_read_le(header + 16, 4)},
                          .header_offset = ga_read_le(header + 42, 4)};
    if (position > location.size || !read_zip64_fields(name + name_size, extra_size, &entry) ||
        entry.content.compressed_size > unassigned_size)
      return ZIP_DIRECTORY_ERROR;
    unassigned_size -= entry.content.compressed_size;
    entry.name = ga_copy_substring((const char *)name, name_size);
    GA_ARRAY_APPEND(directory->entries, directory->count, entry);
  }
  return (uint64_t)directory->count == location.entry_count ? nullptr : ZIP_DIRECTORY_ERROR;
}

const char *ga_locate_zip_data(ga_byte_view zip, const ga_zip_entry *entry, ga_byte_view *data,
                               ga_byte_view *extra) {
  uint8_t header[GA_ZIP_LOCAL_HEADER_SIZE];
  if (!ga_view_read(zip, entry->header_offset, header, sizeof header) ||
      memcmp(header, "PK\3\4", 4) != 0)
    return ZIP_DIRECTORY_ERROR;
  uint64_t extra_offset = entry->header_offset + sizeof header + ga_read_le(header + 26, 2);
  uint64_t data_offset = extra_offset + ga_read_le(header + 28, 2);
  *extra = (ga_byte_view){zip.source, zip.base_offset + extra_offset, data_offset - extra_offset};
  *data = (ga_byte_view){zip.source, zip.base_offset + data_offset, entry->content.compressed_size};
  return data_offset > zip.size || data->size > zip.size - data_offset ? ZIP_DIRECTORY_ERROR
                                                                       : nullptr;
}
