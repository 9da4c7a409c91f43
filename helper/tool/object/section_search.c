/* Searches the sections of an object in offset order, which also works for a non-seekable
 * stream. */
#include "object.h"

#include <stdlib.h>

static constexpr int ELF64_HEADER_SIZE = 64;
static constexpr int LTO_SYMBOL_SEARCH_SIZE = 512 << 10;
static constexpr int MAX_IMPORT_TABLE_SIZE = 16 << 10;

static bool has_symbol_name(ga_byte_view view, uint64_t start_offset, const char *symbol) {
  for (size_t bytes_read = GA_MAX_PEEK_SIZE; bytes_read == GA_MAX_PEEK_SIZE;
       start_offset += bytes_read - strlen(symbol)) {
    const uint8_t *bytes = ga_view_peek_partial(view, start_offset, GA_MAX_PEEK_SIZE, &bytes_read);
    if (ga_find_bytes(bytes, bytes_read, symbol, strlen(symbol)))
      return true;
  }
  return false;
}

const char *ga_detect_unparsed_gpu_code(ga_byte_view view, uint64_t start_offset) {
  /* An MSVC import library, such as cudart.lib, consists of COFF import objects. */
  bool is_import_object = ga_view_has_bytes(view, 0, "\0\0\xff\xff\0\0", 6);
  return is_import_object || !has_symbol_name(view, start_offset, "__cudaRegister")
             ? nullptr
             : "it has GPU code that cannot be read, as it is corrupt or was compiled with the "
               "host's -flto; for the latter, name the linked file";
}

static int compare_section_offsets(const void *left, const void *right) {
  uint64_t first = ((const ga_object_section *)left)->offset;
  uint64_t second = ((const ga_object_section *)right)->offset;
  return (first > second) - (first < second);
}

static void copy_import_table(ga_byte_view view, const ga_section_table *sections,
                              ga_string_buffer *imports) {
  uint64_t size = sections->imports.size < MAX_IMPORT_TABLE_SIZE ? sections->imports.size
                                                                 : MAX_IMPORT_TABLE_SIZE;
  const uint8_t *table =
      size && !imports->size ? ga_view_peek(view, sections->imports.offset, (size_t)size) : nullptr;
  if (table)
    ga_buffer_append_bytes(imports, (const char *)table, (size_t)size);
}

/* A stream cannot seek back to the import table, so the table is copied when the search reaches
 * it. */
static void search_range_and_copy_imports(ga_object_parser *parser,
                                          const ga_section_table *sections, uint64_t start_offset,
                                          uint64_t end_offset, bool include_links,
                                          ga_string_buffer *imports) {
  uint64_t table_offset = sections->imports.offset;
  if (parser->should_buffer_names && sections->imports.size && table_offset >= start_offset &&
      table_offset < end_offset) {
    ga_search_range(parser, start_offset, table_offset, include_links);
    copy_import_table(parser->view, sections, imports);
    start_offset = table_offset;
  }
  ga_search_range(parser, start_offset, end_offset, include_links);
}

/* A linker puts the dynamic symbols at the start of the file, and patchelf moves them to the last
 * segments. */
static void retain_symbol_tables(ga_object_parser *parser, uint64_t segments_end) {
  ga_retain_range(parser, GA_RETAINED_FILE_START, 0, segments_end);
  if (segments_end > GA_MAX_SYMBOL_TABLE_SIZE)
    ga_retain_range(parser, GA_RETAINED_TABLES, segments_end - GA_MAX_SYMBOL_TABLE_SIZE,
                    GA_MAX_SYMBOL_TABLE_SIZE);
}

/* In a seekable file only the data sections are searched. A stream is searched entirely, because
 * its section table may be at the end. */
const char *ga_search_sections(ga_object_parser *parser, ga_section_table *sections,
                               ga_string_buffer *imports) {
  ga_byte_view view = parser->view;
  bool is_stream = !view.source->is_seekable;
  uint64_t scanned_offset = 0;
  const char *error = nullptr;
  if (ga_is_elf(view)) {
    uint8_t header[ELF64_HEADER_SIZE];
    const uint8_t *start = ga_view_peek(view, 0, ELF64_HEADER_SIZE);
    if (!start)
      return "it is truncated: its ELF header is incomplete";
    memcpy(header, start, ELF64_HEADER_SIZE);
    scanned_offset = is_stream ? ga_get_elf_section_table_offset(header) : 0;
    bool is_linked = ga_read_le(header + 16, 2) != 1;
    parser->should_find_names = is_stream || (is_linked && !parser->is_vendor);
    parser->should_buffer_names = is_stream && is_linked;
    if (parser->should_buffer_names)
      retain_symbol_tables(parser, ga_find_elf_dynamic_segment(view, header, sections));
    search_range_and_copy_imports(parser, sections, 0,
                                  scanned_offset < view.size ? scanned_offset : view.size, true,
                                  imports);
    error = ga_read_elf_sections(parser, header, sections);
    /* A GCC -flto object has no data sections, and its symbol names precede the section table. */
    uint64_t table_offset = ga_get_elf_section_table_offset(header);
    uint64_t symbols_offset =
        table_offset > LTO_SYMBOL_SEARCH_SIZE ? table_offset - LTO_SYMBOL_SEARCH_SIZE : 0;
    if (!error && !sections->count && has_symbol_name(view, symbols_offset, "__gnu_lto_slim"))
      error = ga_detect_unparsed_gpu_code(view, symbols_offset);
  } else if (ga_is_coff(view)) {
    error = ga_read_coff_sections(view, sections);
    parser->should_find_names = sections->is_linked && (is_stream || !parser->is_vendor);
    parser->should_buffer_names = is_stream && sections->is_linked;
    ga_retain_range(parser, GA_RETAINED_TABLES, sections->delay_imports.offset,
                    sections->delay_imports.size);
  } else {
    GA_ARRAY_APPEND(sections->items, sections->count,
                    ((ga_object_section){0, view.size, 0, GA_FATBIN_SECTION}));
  }
  if (error)
    return error;
  if (sections->imports.offset < scanned_offset || !is_stream)
    copy_import_table(view, sections, imports);
  if (sections->count)
    qsort(sections->items, (size_t)sections->count, sizeof *sections->items,
          compare_section_offsets);
  for (int i = 0; i < sections->count && sections->min_file_size <= view.size; i++) {
    const ga_object_section *section = &sections->items[i];
    uint64_t end = section->offset + section->size;
    parser->is_data_section = !ga_is_container_section(section);
    bool can_skip_gap =
        section->offset > scanned_offset && !(parser->should_buffer_names && sections->word_size);
    search_range_and_copy_imports(parser, sections, can_skip_gap ? section->offset : scanned_offset,
                                  end, section->kind == GA_WRAPPER_SECTION, imports);
    scanned_offset = end > scanned_offset ? end : scanned_offset;
  }
  /* patchelf moves the dynamic section and its string table after all other sections. */
  if (parser->should_buffer_names && sections->word_size && sections->min_file_size <= view.size)
    search_range_and_copy_imports(parser, sections, scanned_offset, sections->min_file_size, false,
                                  imports);
  const ga_byte_source *source = view.source;
  bool has_read_to_end = is_stream && view.base_offset + sections->min_file_size <=
                                          source->window_offset + source->window_length;
  if (sections->min_file_size > view.size || (sections->min_file_size && !has_read_to_end &&
                                              !ga_view_peek(view, sections->min_file_size - 1, 1)))
    return "it is truncated or corrupt: a section runs past its end";
  return parser->error;
}
