/* Loads and validates the section and program headers that a rewrite changes. */
#include "elf_file.h"

#include <stdlib.h>

static constexpr int MAX_REWRITTEN_SEGMENTS = 1024;
static constexpr int MAX_CONTAINER_SECTIONS = 1024;
static constexpr int FIRST_RESERVED_SECTION_INDEX = 0xff00;

static bool is_range_in_file(const ga_elf_file *elf, uint64_t offset, uint64_t size) {
  return offset <= elf->view.size && size <= elf->view.size - offset;
}

bool ga_visit_section_entries(const ga_elf_file *elf, const ga_elf_section *section,
                              size_t row_size, ga_entry_visitor *visit, void *argument) {
  uint8_t rows[48 << 10];
  size_t capacity = sizeof rows / row_size * row_size;
  uint64_t end_offset = section->offset + section->size / row_size * row_size;
  for (uint64_t offset = section->offset; offset < end_offset; offset += capacity) {
    size_t size = end_offset - offset < capacity ? (size_t)(end_offset - offset) : capacity;
    if (!ga_view_read(elf->view, offset, rows, size))
      return false;
    for (size_t position = 0; position < size; position += row_size)
      visit(argument, rows + position, offset + position);
  }
  return true;
}

static void append_elf_section(void *argument, const uint8_t *row, uint64_t row_offset) {
  (void)row_offset;
  ga_elf_file *elf = argument;
  ga_elf_section section = {.name_offset = (uint32_t)ga_read_le(row, 4),
                            .type = (uint32_t)ga_read_le(row + 4, 4),
                            .flags = ga_read_le(row + 8, 8),
                            .address = ga_read_le(row + 16, 8),
                            .offset = ga_read_le(row + 24, 8),
                            .size = ga_read_le(row + 32, 8),
                            .link = (uint32_t)ga_read_le(row + 40, 4),
                            .info = (uint32_t)ga_read_le(row + 44, 4),
                            .alignment = ga_read_le(row + 48, 8)};
  section.new_address = section.address;
  section.new_offset = section.offset;
  section.new_size = section.size;
  GA_ARRAY_APPEND(elf->sections, elf->section_count, section);
}

static void append_elf_segment(void *argument, const uint8_t *row, uint64_t row_offset) {
  (void)row_offset;
  ga_elf_file *elf = argument;
  ga_elf_segment segment = {.type = (uint32_t)ga_read_le(row, 4),
                            .flags = (uint32_t)ga_read_le(row + 4, 4),
                            .offset = ga_read_le(row + 8, 8),
                            .address = ga_read_le(row + 16, 8),
                            .physical_address = ga_read_le(row + 24, 8),
                            .file_size = ga_read_le(row + 32, 8),
                            .memory_size = ga_read_le(row + 40, 8),
                            .alignment = ga_read_le(row + 48, 8)};
  GA_ARRAY_APPEND(elf->segments, elf->segment_count, segment);
}

static bool load_header_tables(ga_elf_file *elf) {
  uint8_t header[GA_ELF_HEADER_SIZE];
  if (!ga_view_read(elf->view, 0, header, sizeof header) || memcmp(header + 4, "\2\1", 2) != 0)
    return false;
  elf->type = (int)ga_read_le(header + 16, 2);
  elf->machine = (int)ga_read_le(header + 18, 2);
  elf->segment_table_offset = ga_read_le(header + 32, 8);
  elf->section_table_offset = ga_read_le(header + 40, 8);
  elf->name_table_index = (int)ga_read_le(header + 62, 2);
  uint64_t segment_count = ga_read_le(header + 56, 2);
  uint64_t section_count = ga_read_le(header + 60, 2);
  ga_elf_section segment_table = {.offset = elf->segment_table_offset,
                                  .size = segment_count * GA_ELF_SEGMENT_ROW_SIZE};
  ga_elf_section section_table = {.offset = elf->section_table_offset,
                                  .size = section_count * GA_ELF_SECTION_ROW_SIZE};
  return elf->type >= GA_ET_REL && elf->type <= GA_ET_DYN &&
         (elf->machine == GA_EM_X86_64 || elf->machine == GA_EM_AARCH64) &&
         (segment_count == 0) == (elf->type == GA_ET_REL) &&
         segment_count <= MAX_REWRITTEN_SEGMENTS &&
         (!segment_count || ga_read_le(header + 54, 2) == GA_ELF_SEGMENT_ROW_SIZE) &&
         section_table.offset && section_count < FIRST_RESERVED_SECTION_INDEX &&
         (uint64_t)elf->name_table_index < section_count &&
         is_range_in_file(elf, segment_table.offset, segment_table.size) &&
         is_range_in_file(elf, section_table.offset, section_table.size) &&
         ga_visit_section_entries(elf, &segment_table, GA_ELF_SEGMENT_ROW_SIZE, append_elf_segment,
                                  elf) &&
         ga_visit_section_entries(elf, &section_table, GA_ELF_SECTION_ROW_SIZE, append_elf_section,
                                  elf);
}

static int compare_elf_section_offsets(const void *left, const void *right) {
  uint64_t first = (*(const ga_elf_section *const *)left)->offset;
  uint64_t second = (*(const ga_elf_section *const *)right)->offset;
  return (first > second) - (first < second);
}

static bool overlaps_header_table(const ga_elf_section *section, uint64_t table_offset,
                                  int row_count, uint64_t row_size) {
  return row_count && section->offset < table_offset + (uint64_t)row_count * row_size &&
         table_offset < section->offset + section->size;
}

/* Returns the offset at which the file's headers, sections and segments end, or 0 if one of them
 * exceeds the file or two sections overlap. */
static uint64_t sort_and_validate_sections(ga_elf_file *elf) {
  for (int i = 1; i < elf->section_count; i++)
    if (elf->sections[i].type != GA_SHT_NOBITS && elf->sections[i].size)
      GA_ARRAY_APPEND(elf->sorted_sections, elf->sorted_count, &elf->sections[i]);
  if (elf->sorted_count)
    qsort((void *)elf->sorted_sections, (size_t)elf->sorted_count, sizeof *elf->sorted_sections,
          compare_elf_section_offsets);
  uint64_t end_offset = GA_ELF_HEADER_SIZE;
  for (int i = 0; i < elf->sorted_count; i++) {
    const ga_elf_section *section = elf->sorted_sections[i];
    if (section->offset < end_offset || !is_range_in_file(elf, section->offset, section->size) ||
        overlaps_header_table(section, elf->segment_table_offset, elf->segment_count,
                              GA_ELF_SEGMENT_ROW_SIZE) ||
        overlaps_header_table(section, elf->section_table_offset, elf->section_count,
                              GA_ELF_SECTION_ROW_SIZE))
      return 0;
    end_offset = section->offset + section->size;
  }
  for (int i = 0; i < elf->segment_count; i++) {
    const ga_elf_segment *segment = &elf->segments[i];
    if (segment->file_size && !is_range_in_file(elf, segment->offset, segment->file_size))
      return 0;
    if (segment->file_size && segment->offset + segment->file_size > end_offset)
      end_offset = segment->offset + segment->file_size;
  }
  uint64_t table_end =
      elf->section_table_offset + (uint64_t)elf->section_count * GA_ELF_SECTION_ROW_SIZE;
  return table_end > end_offset ? table_end : end_offset;
}

static bool assign_containers_to_sections(ga_elf_file *elf) {
  const ga_container_list *containers = elf->containers;
  int index = 0;
  for (int i = 0; i < elf->sorted_count; i++) {
    ga_elf_section *section = elf->sorted_sections[i];
    section->first_container = index;
    while (index < containers->count && containers->items[index].offset >= section->offset &&
           containers->items[index].extent_end <= section->offset + section->size)
      index++;
    section->container_count = index - section->first_container;
    if (section->container_count)
      GA_ARRAY_APPEND(elf->container_sections, elf->container_section_count, section);
  }
  return index == containers->count && elf->container_section_count <= MAX_CONTAINER_SECTIONS;
}

bool ga_load_elf_file(ga_elf_file *elf) {
  uint64_t end_offset = load_header_tables(elf) ? sort_and_validate_sections(elf) : 0;
  if (!end_offset || !assign_containers_to_sections(elf))
    return false;
  elf->has_trailing_data = !ga_is_zero_range(elf->view, end_offset, elf->view.size);
  uint64_t table_size = (uint64_t)elf->segment_count * GA_ELF_SEGMENT_ROW_SIZE;
  const ga_elf_segment *segment = ga_find_load_segment(elf, elf->segment_table_offset, table_size);
  if (segment)
    elf->header_end_address =
        segment->address + (elf->segment_table_offset - segment->offset) + table_size;
  elf->lowest_reference = UINT64_MAX;
  return true;
}

void ga_free_elf_file(ga_elf_file *elf) {
  void *allocations[] = {elf->sections, (void *)elf->sorted_sections,
                         (void *)elf->container_sections, elf->segments, elf->fixups};
  for (int i = 0; i < GA_ARRAY_LENGTH(allocations); i++)
    ga_pool_free(allocations[i]);
}

bool ga_is_section_named(const ga_elf_file *elf, const ga_elf_section *section, const char *names) {
  char name[32] = "";
  size_t size;
  const uint8_t *bytes = ga_view_peek_partial(
      elf->view, elf->sections[elf->name_table_index].offset + section->name_offset,
      sizeof name - 1, &size);
  if (bytes)
    memcpy(name, bytes, size);
  return *name && !strchr(name, ' ') && ga_has_token(names, name);
}

const ga_elf_segment *ga_find_load_segment(const ga_elf_file *elf, uint64_t offset, uint64_t size) {
  for (int i = 0; i < elf->segment_count; i++) {
    const ga_elf_segment *segment = &elf->segments[i];
    if (segment->type == GA_PT_LOAD && segment->file_size && offset >= segment->offset &&
        offset + size <= segment->offset + segment->file_size)
      return segment;
  }
  return nullptr;
}

uint64_t ga_get_output_offset(const ga_elf_file *elf, uint64_t offset) {
  uint64_t output_offset = offset;
  for (int i = 0; i < elf->container_section_count; i++) {
    const ga_elf_section *section = elf->container_sections[i];
    if (offset >= section->offset + section->size)
      output_offset -= section->deleted_size;
  }
  return output_offset;
}

ga_pruned_container *ga_find_container_in_section(const ga_elf_file *elf, uint64_t section_index,
                                                  uint64_t section_offset, uint64_t *position) {
  *position = 0;
  if (section_index >= (uint64_t)elf->section_count)
    return nullptr;
  const ga_elf_section *section = &elf->sections[section_index];
  if (!section->container_count || section_offset >= section->size)
    return nullptr;
  uint64_t offset = section->offset + section_offset;
  ga_pruned_container *container = ga_find_container(elf->containers, offset);
  *position = container ? offset - container->offset : 0;
  return container;
}

ga_pruned_container *ga_find_container_at_address(const ga_elf_file *elf, uint64_t address,
                                                  uint64_t *position) {
  *position = 0;
  for (int i = 0; i < elf->container_section_count; i++) {
    const ga_elf_section *section = elf->container_sections[i];
    if (address - section->address < section->size)
      return ga_find_container_in_section(elf, (uint64_t)(section - elf->sections),
                                          address - section->address, position);
  }
  return nullptr;
}

/* A nonzero `position` may reference a single entry, so the entry offsets must also be
 * preserved. */
void ga_pin_container(ga_pruned_container *container, uint64_t position) {
  if (!container)
    return;
  container->is_pinned = true;
  if (position && position < container->size)
    ga_mark_container_unchanged(container);
}

void ga_pin_address(ga_elf_file *elf, uint64_t address) {
  uint64_t position;
  ga_pruned_container *container = ga_find_container_at_address(elf, address, &position);
  ga_pin_container(container, position);
  if (address >= elf->header_end_address && address < elf->lowest_reference)
    elf->lowest_reference = address;
}
