/* Parses the section tables of ELF, PE and COFF files. */
#include "object.h"

static constexpr int MAX_SECTIONS = 1 << 20;
static constexpr int COFF_HEADER_SIZE = 20;
static constexpr int BIGOBJ_HEADER_SIZE = 56;

static constexpr char TRUNCATED_SECTION_TABLE_ERROR[] =
    "it is truncated or corrupt: its section table is incomplete";

/* True for the COFF variant that MSVC's /bigobj produces. */
static bool is_bigobj_coff(ga_byte_view view) {
  return ga_view_has_bytes(view, 0, "\0\0\xff\xff", 4) &&
         ga_view_has_bytes(view, 12, "\xc7\xa1\xba\xd1", 4);
}

bool ga_is_elf(ga_byte_view view) {
  return ga_view_has_bytes(view, 0, "\177ELF", 4);
}

bool ga_is_coff(ga_byte_view view) {
  if (is_bigobj_coff(view))
    return true;
  const uint8_t *start = ga_view_peek(view, 0, 64);
  if (start && memcmp(start, "MZ", 2) == 0) /* text can start with MZ too, so bound e_lfanew */
    return ga_read_le(start + 60, 4) < 65536;
  return start && (ga_read_le(start, 2) == 0x8664 || ga_read_le(start, 2) == 0xaa64) &&
         !ga_read_le(start + 16, 2);
}

bool ga_is_container_section(const ga_object_section *section) {
  return section->kind == GA_FATBIN_SECTION || section->kind == GA_RELOCATABLE_SECTION;
}

static void extend_min_file_size(ga_section_table *sections, uint64_t offset, uint64_t size) {
  uint64_t end =
      offset > GA_UNKNOWN_SIZE || size > GA_UNKNOWN_SIZE ? GA_UNKNOWN_SIZE : offset + size;
  if (size && end > sections->min_file_size)
    sections->min_file_size = end;
}

/* PE truncates section names to eight bytes, so only the first eight bytes are compared. */
static void classify_section_by_name(ga_object_section *section, const uint8_t *name) {
  if (name && memcmp(name, ".nv_fatb", 8) == 0)
    section->kind = GA_FATBIN_SECTION;
  else if (name && memcmp(name, "__nv_rel", 8) == 0)
    section->kind = GA_RELOCATABLE_SECTION;
  else if (name && memcmp(name, ".nvFatBi", 8) == 0)
    section->kind = GA_WRAPPER_SECTION;
}

static int get_elf_word_size(const uint8_t *header) {
  return header[4] == 2 ? 8 : 4;
}

/* Returns element `index` of the array of `word_size`-byte integers at `bytes`. */
static uint64_t read_elf_word(const uint8_t *bytes, int index, int word_size) {
  return ga_read_le(bytes + (size_t)index * (size_t)word_size, word_size);
}

uint64_t ga_get_elf_section_table_offset(const uint8_t *header) {
  return read_elf_word(header + 24, 2, get_elf_word_size(header));
}

uint64_t ga_convert_address_to_offset(const ga_section_table *sections, uint64_t address) {
  for (int i = 0; i < sections->mapped_count; i++) {
    const ga_object_section *section = &sections->mapped[i];
    if (address >= section->address && address - section->address < section->size &&
        section->offset < GA_UNKNOWN_SIZE && section->size < GA_UNKNOWN_SIZE)
      return section->offset + (address - section->address);
  }
  return 0;
}

static uint64_t get_elf_segment_table_offset(const uint8_t *header) {
  return read_elf_word(header + 24, 1, get_elf_word_size(header));
}

static const char *read_elf_segments(ga_byte_view view, const uint8_t *header,
                                     ga_section_table *sections) {
  constexpr int LOAD_SEGMENT = 1;
  constexpr int DYNAMIC_SEGMENT = 2;
  int word_size = get_elf_word_size(header);
  const uint8_t *table_fields = header + (word_size == 8 ? 54 : 42);
  uint64_t table_offset = get_elf_segment_table_offset(header);
  uint64_t count = ga_read_le(table_fields + 2, 2);
  for (uint64_t i = 0; i < count && table_offset < GA_UNKNOWN_SIZE; i++) {
    const uint8_t *row =
        ga_view_peek(view, table_offset + i * ga_read_le(table_fields, 2), 5 * (size_t)word_size);
    if (!row)
      return TRUNCATED_SECTION_TABLE_ERROR;
    ga_object_section segment = {read_elf_word(row, 1, word_size), read_elf_word(row, 4, word_size),
                                 read_elf_word(row, 2, word_size), GA_DATA_SECTION};
    extend_min_file_size(sections, segment.offset, segment.size);
    if (ga_read_le(row, 4) == LOAD_SEGMENT)
      GA_ARRAY_APPEND(sections->mapped, sections->mapped_count, segment);
    if (ga_read_le(row, 4) == DYNAMIC_SEGMENT)
      sections->imports = segment;
  }
  return count ? nullptr : "it is corrupt: it has neither sections nor segments";
}

uint64_t ga_find_elf_dynamic_segment(ga_byte_view view, const uint8_t *header,
                                     ga_section_table *sections) {
  ga_section_table segments = {0};
  if (get_elf_segment_table_offset(header) < 4096 && ga_read_le(header + 54, 2) <= 64)
    read_elf_segments(view, header, &segments);
  sections->imports = segments.imports;
  ga_pool_free(segments.mapped);
  return segments.min_file_size;
}

/* `machine` is ELF's e_machine or COFF's Machine field. */
static ga_cpu convert_machine_to_cpu(uint64_t machine) {
  return machine == 62 || machine == 0x8664    ? GA_CPU_X86_64
         : machine == 183 || machine == 0xaa64 ? GA_CPU_AARCH64
                                               : GA_CPU_OTHER;
}

/* In a stream, the section name table may no longer be buffered: lld writes .strtab between it and
 * the section table. parser->markers has the offsets of the relevant section names. */
static void classify_elf_section(const ga_object_parser *parser, ga_object_section *section,
                                 uint64_t name_offset) {
  const uint8_t *name = ga_view_peek(parser->view, name_offset, 8);
  if (name)
    classify_section_by_name(section, name);
  else if (ga_get_marker_kind(parser, name_offset + 1) == GA_MARKER_FATBIN_SECTION)
    section->kind = GA_FATBIN_SECTION;
  else if (ga_get_marker_kind(parser, name_offset + 2) == GA_MARKER_RELOCATABLE_SECTION)
    section->kind = GA_RELOCATABLE_SECTION;
  else if (ga_get_marker_kind(parser, name_offset + 1) == GA_MARKER_WRAPPER_SECTION)
    section->kind = GA_WRAPPER_SECTION;
}

typedef struct {
  uint64_t name_offset, entry_size;
} data_section_header;

const char *ga_read_elf_sections(const ga_object_parser *parser, const uint8_t *header,
                                 ga_section_table *sections) {
  ga_byte_view view = parser->view;
  constexpr int FILE_TYPE_RELOCATABLE = 1;
  constexpr int TYPE_PROGBITS = 1;
  constexpr int TYPE_DYNAMIC = 6;
  constexpr int TYPE_NOBITS = 8;
  constexpr int TYPE_DYNSYM = 11;
  constexpr int TYPE_LLVM_OFFLOADING = 0x6fff4c0b;
  constexpr int FLAG_ALLOC = 2;
  constexpr int FLAG_EXECUTABLE = 4;
  constexpr int EXTENDED_INDEX = 0xffff;
  int word_size = get_elf_word_size(header);
  const uint8_t *table_fields = header + (word_size == 8 ? 58 : 46);
  size_t row_size = word_size == 8 ? 64 : 40;
  uint64_t table_offset = ga_get_elf_section_table_offset(header);
  uint64_t count = ga_read_le(table_fields + 2, 2);
  uint64_t name_table_index = ga_read_le(table_fields + 4, 2);
  sections->is_linked = ga_read_le(header + 16, 2) != FILE_TYPE_RELOCATABLE;
  sections->word_size = word_size;
  sections->cpu = convert_machine_to_cpu(ga_read_le(header + 18, 2));
  if (!table_offset) { /* no section table: use the segments to detect truncation */
    GA_ARRAY_APPEND(sections->items, sections->count,
                    ((ga_object_section){0, view.size, 0, GA_DATA_SECTION}));
    return read_elf_segments(view, header, sections);
  }
  const uint8_t *row =
      table_offset < GA_UNKNOWN_SIZE ? ga_view_peek(view, table_offset, row_size) : nullptr;
  if (!row || ga_read_le(table_fields, 2) != row_size)
    return TRUNCATED_SECTION_TABLE_ERROR;
  count = count ? count : read_elf_word(row + 8, 3, word_size);
  name_table_index = name_table_index == EXTENDED_INDEX
                         ? ga_read_le(row + 8 + 4 * (size_t)word_size, 4)
                         : name_table_index;
  if (count > MAX_SECTIONS || name_table_index >= count)
    return TRUNCATED_SECTION_TABLE_ERROR;

  uint64_t name_table_offset = 0;
  uint64_t symbol_names_index = 0;
  data_section_header *headers = nullptr; /* headers[i] describes sections->items[i] */
  int header_count = 0;
  for (uint64_t i = 0; i < count; i++) {
    if (!(row = ga_view_peek(view, table_offset + i * row_size, row_size)))
      return TRUNCATED_SECTION_TABLE_ERROR;
    uint64_t type = ga_read_le(row + 4, 4);
    ga_object_section section = {read_elf_word(row + 8, 2, word_size),
                                 read_elf_word(row + 8, 3, word_size),
                                 read_elf_word(row + 8, 1, word_size), GA_DATA_SECTION};
    if (i && type != TYPE_NOBITS)
      extend_min_file_size(sections, section.offset, section.size);
    sections->has_unlinked_clang_offload |= type == TYPE_LLVM_OFFLOADING && !sections->is_linked;
    if (type == TYPE_DYNAMIC)
      sections->imports = section;
    if (type == TYPE_DYNSYM) {
      sections->symbols = section;
      symbol_names_index = ga_read_le(row + 8 + 4 * (size_t)word_size, 4);
    }
    if (type != TYPE_NOBITS && sections->is_linked &&
        read_elf_word(row + 8, 0, word_size) & FLAG_ALLOC)
      GA_ARRAY_APPEND(sections->mapped, sections->mapped_count, section);
    if (i == name_table_index)
      name_table_offset = section.offset;
    if (type == TYPE_PROGBITS && section.size &&
        (read_elf_word(row + 8, 0, word_size) & (FLAG_ALLOC | FLAG_EXECUTABLE)) == FLAG_ALLOC) {
      GA_ARRAY_APPEND(sections->items, sections->count, section);
      GA_ARRAY_APPEND(
          headers, header_count,
          ((data_section_header){ga_read_le(row, 4),
                                 ga_read_le(row + row_size - (size_t)word_size, word_size)}));
    }
  }
  for (int i = 0; i < header_count && name_table_offset < GA_UNKNOWN_SIZE; i++) {
    classify_elf_section(parser, &sections->items[i], name_table_offset + headers[i].name_offset);
    sections->has_pruned_mark |= ga_is_container_section(&sections->items[i]) &&
                                 headers[i].entry_size == GA_PRUNED_ENTRY_SIZE;
  }
  ga_pool_free(headers);
  if (symbol_names_index && symbol_names_index < count &&
      (row = ga_view_peek(view, table_offset + symbol_names_index * row_size, row_size)))
    sections->symbol_names = (ga_object_section){.offset = read_elf_word(row + 8, 2, word_size),
                                                 .size = read_elf_word(row + 8, 3, word_size)};
  return nullptr;
}

/* Reads entry `index` of the data directory of a 64-bit PE file, as a file range. */
static ga_object_section read_pe_directory(ga_byte_view view, uint64_t header_offset,
                                           const ga_section_table *sections, unsigned index) {
  constexpr int DIRECTORY_COUNT_OFFSET = COFF_HEADER_SIZE + 108;
  const uint8_t *fields =
      ga_view_peek(view, header_offset + DIRECTORY_COUNT_OFFSET, 4 + 8 * (size_t)(index + 1));
  const uint8_t *entry =
      fields && index < ga_read_le(fields, 4) ? fields + 4 + 8 * (size_t)index : nullptr;
  uint64_t address = entry ? ga_read_le(entry, 4) : 0;
  uint64_t offset = address ? ga_convert_address_to_offset(sections, address) : 0;
  return (ga_object_section){.offset = offset, .size = offset ? ga_read_le(entry + 4, 4) : 0};
}

const char *ga_read_coff_sections(ga_byte_view view, ga_section_table *sections) {
  constexpr int ROW_SIZE = 40;
  constexpr int FLAG_EXECUTABLE = 0x20000000;
  constexpr int IMPORT_DIRECTORY = 1;
  constexpr int DELAY_IMPORT_DIRECTORY = 13;
  uint64_t header_offset = 0;
  bool is_bigobj = is_bigobj_coff(view);
  sections->is_linked = ga_view_has_bytes(view, 0, "MZ", 2);
  if (sections->is_linked) {
    const uint8_t *pointer = ga_view_peek(view, 60, 4);
    header_offset = pointer ? ga_read_le(pointer, 4) + 4 : 0;
    if (!header_offset || !ga_view_has_bytes(view, header_offset - 4, "PE\0\0", 4))
      return "it is truncated or corrupt: it has no PE header";
  }
  const uint8_t *header = ga_view_peek(view, header_offset, COFF_HEADER_SIZE + 32);
  if (!header)
    return TRUNCATED_SECTION_TABLE_ERROR;
  uint64_t count = is_bigobj ? ga_read_le(header + 44, 4) : ga_read_le(header + 2, 2);
  uint64_t image_base = header_offset ? ga_read_le(header + COFF_HEADER_SIZE + 24, 8) : 0;
  sections->cpu = convert_machine_to_cpu(ga_read_le(header + (is_bigobj ? 6 : 0), 2));
  uint64_t table_offset =
      header_offset +
      (is_bigobj ? BIGOBJ_HEADER_SIZE : COFF_HEADER_SIZE + ga_read_le(header + 16, 2));
  bool is_64_bit = header_offset && ga_read_le(header + COFF_HEADER_SIZE, 2) == 0x20b;
  if (count > MAX_SECTIONS)
    return TRUNCATED_SECTION_TABLE_ERROR;
  for (uint64_t i = 0; i < count; i++) {
    const uint8_t *row = ga_view_peek(view, table_offset + i * ROW_SIZE, ROW_SIZE);
    if (!row)
      return TRUNCATED_SECTION_TABLE_ERROR;
    ga_object_section section = {ga_read_le(row + 20, 4), ga_read_le(row + 16, 4),
                                 image_base + ga_read_le(row + 12, 4), GA_DATA_SECTION};
    classify_section_by_name(&section, row);
    if (section.offset)
      extend_min_file_size(sections, section.offset, section.size);
    if (section.offset && section.size && !(ga_read_le(row + 36, 4) & FLAG_EXECUTABLE))
      GA_ARRAY_APPEND(sections->items, sections->count, section);
    section.address -= image_base;
    if (section.offset && sections->is_linked)
      GA_ARRAY_APPEND(sections->mapped, sections->mapped_count, section);
  }
  if (is_64_bit) {
    sections->imports = read_pe_directory(view, header_offset, sections, IMPORT_DIRECTORY);
    sections->delay_imports =
        read_pe_directory(view, header_offset, sections, DELAY_IMPORT_DIRECTORY);
  }
  return nullptr;
}
