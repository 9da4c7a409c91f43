/* Reads how a linked file refers to NVIDIA's libraries: its dynamic symbols, and the library and
 * function names in its data. */
#include "object.h"

/* A stream is searched in full. Filtering its matches by section gives the same results as for a
 * seekable file. */
static bool is_in_searched_section(const ga_section_table *sections, uint64_t offset) {
  int low = 0;
  for (int high = sections->count; low < high;) {
    int middle = low + (high - low) / 2;
    if (sections->items[middle].offset <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low && offset - sections->items[low - 1].offset < sections->items[low - 1].size;
}

static void apply_marker(ga_host_references *references, ga_marker_kind kind) {
  references->calls_nvrtc |= kind >= GA_MARKER_NVRTC_COMPILE && kind <= GA_MARKER_NVRTC_GET_ARCHS;
  references->gets_ptx |= kind == GA_MARKER_NVRTC_GET_PTX;
  references->gets_cubin |= kind == GA_MARKER_NVRTC_GET_CUBIN;
  references->queries_nvrtc_archs |= kind == GA_MARKER_NVRTC_GET_ARCHS;
  references->has_ptx_generator |= kind == GA_MARKER_PTX_TRIPLE;
}

/* A NULL `stem` matches any of NVIDIA's libraries. */
static bool needs_vendor_library(const ga_binary *binary, const char *stem) {
  for (int i = 0; i < binary->needed_libraries.count; i++) {
    ga_vendor_library vendor =
        ga_classify_vendor_library(ga_get_base_name(binary->needed_libraries.items[i]));
    if (vendor.kind && (!stem || ga_string_equals(vendor.stem, stem)))
      return true;
  }
  return false;
}

static void read_data_references(const ga_object_parser *parser, const ga_section_table *sections,
                                 const ga_binary *binary, ga_host_references *references) {
  constexpr int MAX_OPENED_LIBRARIES = 256;
  bool names_driver = false;
  for (int i = 0; i < parser->marker_count; i++)
    if (is_in_searched_section(sections, parser->markers[i].offset))
      apply_marker(references, parser->markers[i].kind);
  for (int i = 0; i < parser->buffered_name_count; i++) {
    const char *text = parser->buffered_names[i].text;
    const char *name = ga_get_base_name(text);
    if (strpbrk(text, " %{") ||
        !is_in_searched_section(sections, parser->buffered_names[i].offset + strlen(text)))
      continue; /* the string is a message or a format string, not a library name */
    ga_vendor_library vendor = ga_classify_vendor_library(name);
    ga_vendor_kind kind = vendor.kind;
    names_driver |= kind == GA_VENDOR_DRIVER;
    if (kind && kind != GA_VENDOR_DRIVER && name[strlen(name) - 1] != '.' &&
        references->opened_libraries.count < MAX_OPENED_LIBRARIES &&
        !needs_vendor_library(binary, vendor.stem) &&
        ga_string_list_find(&references->opened_libraries, name) < 0)
      ga_string_list_append(&references->opened_libraries, ga_format_string("%s", name));
  }
  references->has_ptx_generator &= names_driver;
}

/* Returns a NUL-terminated copy of `section`, or NULL if it is unreadable or too large. */
static uint8_t *copy_symbol_section(ga_byte_view view, ga_object_section section) {
  if (!section.size || section.size > GA_MAX_SYMBOL_TABLE_SIZE)
    return nullptr;
  uint8_t *copy = ga_pool_realloc(nullptr, (size_t)section.size + 1);
  for (size_t size = 0, bytes_read; size < section.size; size += bytes_read) {
    size_t remaining_size = (size_t)section.size - size;
    const uint8_t *bytes = ga_view_peek_partial(
        view, section.offset + size,
        remaining_size < GA_MAX_PEEK_SIZE ? remaining_size : GA_MAX_PEEK_SIZE, &bytes_read);
    if (!bytes_read) {
      ga_pool_free(copy);
      return nullptr;
    }
    memcpy(copy + size, bytes, bytes_read);
  }
  copy[section.size] = 0;
  return copy;
}

static void read_dynamic_symbols(ga_byte_view view, const ga_section_table *sections,
                                 ga_host_references *references) {
  constexpr size_t ROW_SIZE = 24;
  constexpr int BINDING_GLOBAL = 1;
  constexpr size_t MAX_SYMBOL_LENGTH = 1024;
  constexpr int MAX_IMPORTED_SYMBOLS = 1 << 14;
  uint8_t *rows = copy_symbol_section(view, sections->symbols);
  uint8_t *names = rows ? copy_symbol_section(view, sections->symbol_names) : nullptr;
  references->has_symbols = names != nullptr;
  for (size_t offset = 0; names && offset + ROW_SIZE <= sections->symbols.size;
       offset += ROW_SIZE) {
    uint64_t name_offset = ga_read_le(rows + offset, 4);
    const char *name = name_offset < sections->symbol_names.size ? (char *)names + name_offset : "";
    if (!ga_get_symbol_library_stem(name) || !memchr(name, 0, MAX_SYMBOL_LENGTH))
      continue;
    if (ga_read_le(rows + offset + 6, 2)) {
      ga_hash_table_add(&references->exported_symbols, ga_hash_string(name));
    } else if (rows[offset + 4] >> 4 == BINDING_GLOBAL &&
               references->imported_symbols.count < MAX_IMPORTED_SYMBOLS) {
      ga_string_list_append(&references->imported_symbols, ga_format_string("%s", name));
      apply_marker(references, ga_match_marker((const uint8_t *)name, strlen(name)));
    }
  }
  ga_pool_free(rows);
  ga_pool_free(names);
}

void ga_read_host_references(const ga_object_parser *parser, const ga_section_table *sections,
                             ga_binary *binary) {
  ga_host_references references = {.compiler_version = parser->compiler_version};
  bool is_vendor =
      parser->is_vendor || (binary->soname && ga_classify_vendor_library(binary->soname).kind);
  if (!is_vendor && !parser->is_compiler)
    read_data_references(parser, sections, binary, &references);
  if (sections->word_size == 8 && (is_vendor || needs_vendor_library(binary, nullptr)))
    read_dynamic_symbols(parser->view, sections, &references);
  if (references.has_symbols || references.opened_libraries.count || references.calls_nvrtc ||
      references.has_ptx_generator || references.compiler_version)
    binary->references = memcpy(ga_pool_alloc(sizeof references), &references, sizeof references);
}
