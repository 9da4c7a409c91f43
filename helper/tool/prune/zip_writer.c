/* Formats zip headers. Names, times and permissions are those of the original headers. */
#include "zip.h"

static constexpr uint64_t ZIP64_VERSION = 45;
static constexpr uint64_t DATA_DESCRIPTOR_FLAG = 8;
static constexpr size_t MAX_ZIP64_EXTRA_SIZE = 28;

static void append_zip_integer(ga_string_buffer *output, int size, uint64_t value) {
  uint8_t bytes[8];
  ga_write_le(bytes, size, value);
  ga_buffer_append_bytes(output, (const char *)bytes, (size_t)size);
}

static uint64_t clamp_value(uint64_t limit, uint64_t value) {
  return value < limit ? value : limit;
}

/* Returns the fields of `extra`, with a new Zip64 field for `zip64_values`. */
static ga_string_buffer rebuild_extra_fields(const uint8_t *extra, size_t size,
                                             const uint64_t *zip64_values, int value_count) {
  ga_string_buffer fields = {0};
  if (value_count) {
    append_zip_integer(&fields, 2, GA_ZIP64_EXTRA_ID);
    append_zip_integer(&fields, 2, 8 * (uint64_t)value_count);
  }
  for (int i = 0; i < value_count; i++)
    append_zip_integer(&fields, 8, zip64_values[i]);
  size = (size_t)clamp_value(UINT16_MAX - MAX_ZIP64_EXTRA_SIZE, size);
  while (size >= 4 && ga_read_le(extra + 2, 2) <= size - 4) {
    size_t field_size = 4 + (size_t)ga_read_le(extra + 2, 2);
    if (ga_read_le(extra, 2) != GA_ZIP64_EXTRA_ID)
      ga_buffer_append_bytes(&fields, (const char *)extra, field_size);
    extra += field_size;
    size -= field_size;
  }
  return fields;
}

static bool needs_zip64(const ga_zip_entry *entry) {
  return entry->content.size >= UINT32_MAX || entry->content.compressed_size >= UINT32_MAX ||
         entry->header_offset >= UINT32_MAX;
}

/* Appends the fields that the local and central headers share, from "version needed to extract" to
 * "extra field length". */
static void append_common_fields(const ga_zip_entry *entry, size_t extra_size,
                                 ga_string_buffer *output) {
  const uint8_t *original = entry->central_header;
  uint64_t version = ga_read_le(original + 6, 2);
  bool is_zip64 = needs_zip64(entry);
  append_zip_integer(output, 2, is_zip64 && version < ZIP64_VERSION ? ZIP64_VERSION : version);
  append_zip_integer(output, 2, ga_read_le(original + 8, 2) & ~DATA_DESCRIPTOR_FLAG);
  /* Copy the compression method, and the modification time and date. */
  ga_buffer_append_bytes(output, (const char *)original + 10, 6);
  append_zip_integer(output, 4, entry->content.crc);
  append_zip_integer(output, 4, is_zip64 ? UINT32_MAX : entry->content.compressed_size);
  append_zip_integer(output, 4, is_zip64 ? UINT32_MAX : entry->content.size);
  append_zip_integer(output, 2, ga_read_le(original + 28, 2));
  append_zip_integer(output, 2, extra_size);
}

/* Appends the name of `entry` and the fields in `extra` to `output`, and frees `extra`. */
static void append_file_name_and_extra_field(const ga_zip_entry *entry, ga_string_buffer extra,
                                             ga_string_buffer *output) {
  ga_buffer_append_bytes(output, (const char *)entry->central_header + GA_ZIP_CENTRAL_HEADER_SIZE,
                         (size_t)ga_read_le(entry->central_header + 28, 2));
  ga_buffer_append_bytes(output, ga_buffer_get_string(&extra), extra.size);
  ga_pool_free(extra.bytes);
}

void ga_format_local_header(const ga_zip_entry *entry, const uint8_t *extra, size_t extra_size,
                            ga_string_buffer *output) {
  ga_string_buffer fields = rebuild_extra_fields(
      extra, extra_size, (uint64_t[]){entry->content.size, entry->content.compressed_size},
      needs_zip64(entry) ? 2 : 0);
  ga_buffer_append_bytes(output, "PK\3\4", 4);
  append_common_fields(entry, fields.size, output);
  append_file_name_and_extra_field(entry, fields, output);
}

void ga_format_central_header(const ga_zip_entry *entry, ga_string_buffer *output) {
  const uint8_t *original = entry->central_header;
  const uint8_t *extra = original + GA_ZIP_CENTRAL_HEADER_SIZE + ga_read_le(original + 28, 2);
  size_t extra_size = (size_t)ga_read_le(original + 30, 2);
  ga_string_buffer fields = rebuild_extra_fields(
      extra, extra_size,
      (uint64_t[]){entry->content.size, entry->content.compressed_size, entry->header_offset},
      needs_zip64(entry) ? 3 : 0);
  /* Copy the signature and the "version made by" field. */
  ga_buffer_append_bytes(output, (const char *)original, 6);
  append_common_fields(entry, fields.size, output);
  /* Copy the comment length, the disk number, and the internal and external attributes. */
  ga_buffer_append_bytes(output, (const char *)original + 32, 10);
  append_zip_integer(output, 4, needs_zip64(entry) ? UINT32_MAX : entry->header_offset);
  append_file_name_and_extra_field(entry, fields, output);
  ga_buffer_append_bytes(output, (const char *)extra + extra_size,
                         (size_t)ga_read_le(original + 32, 2));
}

void ga_format_end_of_central_directory(const ga_zip_directory *directory,
                                        uint64_t directory_offset, uint64_t directory_size,
                                        ga_string_buffer *output) {
  uint64_t count = (uint64_t)directory->count;
  if (count >= UINT16_MAX || directory_offset + directory_size >= UINT32_MAX) {
    ga_buffer_append_bytes(output, "PK\6\6", 4);
    append_zip_integer(output, 8, 44); /* size of the rest of the Zip64 end record */
    append_zip_integer(output, 2, ZIP64_VERSION);
    append_zip_integer(output, 2, ZIP64_VERSION);
    const uint64_t fields[] = {0, count, count, directory_size, directory_offset};
    for (int i = 0; i < GA_ARRAY_LENGTH(fields); i++)
      append_zip_integer(output, 8, fields[i]);
    ga_buffer_append_bytes(output, "PK\6\7\0\0\0\0", 8);
    append_zip_integer(output, 8, directory_offset + directory_size);
    append_zip_integer(output, 4, 1); /* number of disks */
  }
  ga_buffer_append_bytes(output, "PK\5\6\0\0\0\0", 8);
  append_zip_integer(output, 2, clamp_value(UINT16_MAX, count));
  append_zip_integer(output, 2, clamp_value(UINT16_MAX, count));
  append_zip_integer(output, 4, clamp_value(UINT32_MAX, directory_size));
  append_zip_integer(output, 4, clamp_value(UINT32_MAX, directory_offset));
  append_zip_integer(output, 2, directory->comment.size);
  ga_buffer_append_bytes(output, ga_buffer_get_string(&directory->comment),
                         directory->comment.size);
}
