/* Reads a binary's library dependencies from the ELF dynamic section or the PE import table. */
#include "object.h"

static constexpr int MAX_LIBRARY_NAME_LENGTH = 255;
static constexpr int MAX_RPATH_LENGTH = 8192;
static constexpr int MAX_BUFFERED_NAMES = 1 << 16;

/* In a stream the string table precedes the import table that references it, so all candidate
 * library names are buffered. A seekable file needs only the names of NVIDIA's libraries. */
void ga_buffer_library_name(ga_object_parser *parser, uint64_t offset) {
  uint64_t window_offset = offset > MAX_LIBRARY_NAME_LENGTH ? offset - MAX_LIBRARY_NAME_LENGTH : 0;
  size_t bytes_read;
  const uint8_t *bytes = ga_view_peek_partial(parser->view, window_offset,
                                              2 * (size_t)MAX_LIBRARY_NAME_LENGTH, &bytes_read);
  size_t start = (size_t)(offset - window_offset);
  const uint8_t *end = start < bytes_read ? memchr(bytes + start, 0, bytes_read - start) : nullptr;
  if (!end || parser->buffered_name_count == MAX_BUFFERED_NAMES)
    return;
  while (start && bytes[start - 1] >= ' ')
    start--;
  ga_buffered_name name = {window_offset + start, ga_copy_substring((const char *)bytes + start,
                                                                    (size_t)(end - bytes) - start)};
  if (parser->should_buffer_names || ga_classify_vendor_library(ga_get_base_name(name.text)).kind)
    GA_ARRAY_APPEND(parser->buffered_names, parser->buffered_name_count, name);
  else
    ga_pool_free((void *)name.text);
}

static const char *read_import_string(const ga_object_parser *parser, uint64_t offset,
                                      size_t max_length) {
  for (int i = 0; i < parser->buffered_name_count; i++) {
    const ga_buffered_name *name = &parser->buffered_names[i];
    if (offset >= name->offset && offset - name->offset <= MAX_LIBRARY_NAME_LENGTH &&
        offset - name->offset < strlen(name->text))
      return ga_format_string("%s", name->text + (offset - name->offset));
  }
  size_t bytes_read = 0;
  const uint8_t *bytes =
      offset ? ga_view_peek_partial(parser->view, offset, max_length + 1, &bytes_read) : nullptr;
  const uint8_t *end = bytes_read ? memchr(bytes, 0, bytes_read) : nullptr;
  return end && end > bytes ? ga_copy_substring((const char *)bytes, (size_t)(end - bytes))
                            : nullptr;
}

static void add_needed_library(ga_binary *binary, const char *name) {
  if (name)
    ga_string_list_append(&binary->needed_libraries, name);
}

static void read_dynamic_section(const ga_object_parser *parser, const ga_section_table *sections,
                                 const ga_string_buffer *table, ga_binary *binary) {
  constexpr int TAG_NEEDED = 1;
  constexpr int TAG_STRTAB = 5;
  constexpr int TAG_SONAME = 14;
  constexpr int TAG_RPATH = 15;
  constexpr int TAG_DEBUG = 21;
  constexpr int TAG_RUNPATH = 29;
  const uint8_t *rows = (const uint8_t *)table->bytes;
  int word_size = sections->word_size;
  size_t row_size = 2 * (size_t)word_size;
  size_t size = 0;
  uint64_t string_table_offset = 0;
  for (; size + row_size <= table->size && ga_read_le(rows + size, word_size); size += row_size)
    if (ga_read_le(rows + size, word_size) == TAG_STRTAB)
      string_table_offset =
          ga_convert_address_to_offset(sections, ga_read_le(rows + size + word_size, word_size));
  for (size_t row_offset = 0; row_offset < size && string_table_offset; row_offset += row_size) {
    uint64_t tag = ga_read_le(rows + row_offset, word_size);
    uint64_t offset = string_table_offset + ga_read_le(rows + row_offset + word_size, 4);
    binary->is_executable |= tag == TAG_DEBUG; /* only executables have DT_DEBUG */
    if (tag == TAG_NEEDED)
      add_needed_library(binary, read_import_string(parser, offset, MAX_LIBRARY_NAME_LENGTH));
    else if (tag == TAG_SONAME)
      binary->soname = read_import_string(parser, offset, MAX_LIBRARY_NAME_LENGTH);
    else if (tag == TAG_RPATH)
      binary->rpath = read_import_string(parser, offset, MAX_RPATH_LENGTH);
    else if (tag == TAG_RUNPATH)
      binary->runpath = read_import_string(parser, offset, MAX_RPATH_LENGTH);
  }
}

static void read_import_table(const ga_object_parser *parser, const ga_section_table *sections,
                              const ga_string_buffer *table, ga_binary *binary) {
  constexpr int DESCRIPTOR_SIZE = 20;
  constexpr int NAME_FIELD_OFFSET = 12;
  for (size_t row_offset = 0; row_offset + DESCRIPTOR_SIZE <= table->size;
       row_offset += DESCRIPTOR_SIZE) {
    uint64_t address =
        ga_read_le((const uint8_t *)table->bytes + row_offset + NAME_FIELD_OFFSET, 4);
    if (!address)
      break;
    add_needed_library(binary,
                       read_import_string(parser, ga_convert_address_to_offset(sections, address),
                                          MAX_LIBRARY_NAME_LENGTH));
  }
}

static void read_delay_import_table(const ga_object_parser *parser,
                                    const ga_section_table *sections, ga_binary *binary) {
  constexpr int DESCRIPTOR_SIZE = 32;
  constexpr int NAME_FIELD_OFFSET = 4;
  constexpr int MAX_TABLE_SIZE = 16 << 10;
  int previous_count = binary->needed_libraries.count;
  for (uint64_t row_offset = 0;
       row_offset < sections->delay_imports.size && row_offset < MAX_TABLE_SIZE;
       row_offset += DESCRIPTOR_SIZE) {
    const uint8_t *field = ga_view_peek(
        parser->view, sections->delay_imports.offset + row_offset + NAME_FIELD_OFFSET, 4);
    uint64_t address = field ? ga_read_le(field, 4) : 0;
    if (!address)
      break;
    add_needed_library(binary,
                       read_import_string(parser, ga_convert_address_to_offset(sections, address),
                                          MAX_LIBRARY_NAME_LENGTH));
  }
  binary->delay_loaded_count = binary->needed_libraries.count - previous_count;
}

void ga_read_imports(ga_object_parser *parser, const ga_section_table *sections,
                     const ga_string_buffer *table, ga_binary *binary) {
  binary->is_dynamic |= sections->is_linked && (table->size || !sections->word_size);
  if (table->size)
    (sections->word_size ? read_dynamic_section : read_import_table)(parser, sections, table,
                                                                     binary);
  read_delay_import_table(parser, sections, binary);
}
