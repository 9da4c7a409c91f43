/* Deletes the unused tail of a section from a linked file. The section's PT_LOAD segment is split
 * in two, which preserves the addresses of the content after the deleted range. */
#include "elf_file.h"

static constexpr uint64_t MIN_PAGE_SIZE = 4096;
static constexpr uint32_t HEADER_TABLE_SEGMENT = 6; /* PT_PHDR */

/* Returns the byte count of which a deletion must be a multiple, to keep each later segment's
 * offset congruent to its address. Returns 0 if an alignment is not a power of two. */
static uint64_t get_deletion_granularity(const ga_elf_file *elf) {
  uint64_t granularity = MIN_PAGE_SIZE;
  for (int i = 0; i < elf->segment_count; i++) {
    uint64_t alignment = elf->segments[i].alignment;
    if (alignment & (alignment - 1))
      return 0;
    granularity = alignment > granularity ? alignment : granularity;
  }
  return granularity;
}

/* Returns the PT_LOAD segment that maps `section`, or NULL if another segment overlaps
 * `section`. */
static const ga_elf_segment *find_splittable_segment(const ga_elf_file *elf,
                                                     const ga_elf_section *section) {
  const ga_elf_segment *segment = ga_find_load_segment(elf, section->offset, section->size);
  for (int i = 0; segment && i < elf->segment_count; i++) {
    const ga_elf_segment *other = &elf->segments[i];
    if (other != segment && other->file_size && other->offset < section->offset + section->size &&
        section->offset < other->offset + other->file_size)
      return nullptr;
  }
  return segment && segment->address - segment->offset == section->address - section->offset &&
                 segment->memory_size >= segment->file_size
             ? segment
             : nullptr;
}

static bool is_at_segment_end(const ga_elf_segment *segment, const ga_elf_section *section) {
  return section->offset + section->size == segment->offset + segment->memory_size;
}

void ga_plan_segment_splits(ga_elf_file *elf) {
  uint64_t granularity = get_deletion_granularity(elf);
  ga_elf_section *host = nullptr; /* the section with the most free space */
  int split_count = 0;
  for (int i = 0; granularity && i < elf->container_section_count; i++) {
    ga_elf_section *section = elf->container_sections[i];
    const ga_elf_segment *segment = find_splittable_segment(elf, section);
    if (!segment || section->size - section->new_size < granularity)
      continue;
    section->deleted_size = (section->size - section->new_size) & ~(granularity - 1);
    split_count += !is_at_segment_end(segment, section);
    host = !host || section->deleted_size > host->deleted_size ? section : host;
  }
  if (!host)
    return;
  uint64_t used_end = ga_grow_segment_table(elf, split_count, host);
  uint64_t section_end = host->offset + host->size;
  host->deleted_size =
      used_end && used_end < section_end ? (section_end - used_end) & ~(granularity - 1) : 0;
  if (host->deleted_size)
    return;
  for (int i = 0; i < elf->section_count; i++) {
    ga_elf_section *section = &elf->sections[i];
    section->deleted_size = 0;
    section->new_offset = section->offset;
    section->new_address = section->address;
  }
}

uint64_t ga_get_used_end_offset(const ga_elf_file *elf, const ga_elf_section *section) {
  uint64_t used_end = section->offset + section->new_size;
  for (int i = 0; elf->segment_count && i < elf->sorted_count; i++) {
    const ga_elf_section *other = elf->sorted_sections[i];
    if (other->new_offset - section->offset < section->size &&
        other->new_offset + other->new_size > used_end)
      used_end = other->new_offset + other->new_size;
  }
  return used_end;
}

static void append_program_header(const ga_elf_file *elf, ga_elf_segment segment,
                                  ga_string_buffer *table) {
  const uint64_t fields[] = {segment.type | (uint64_t)segment.flags << 32,
                             ga_get_output_offset(elf, segment.offset),
                             segment.address,
                             segment.physical_address,
                             segment.file_size,
                             segment.memory_size,
                             segment.alignment};
  for (int i = 0; i < GA_ARRAY_LENGTH(fields); i++) {
    uint8_t word[8];
    ga_write_le(word, 8, fields[i]);
    ga_buffer_append_bytes(table, (const char *)word, sizeof word);
  }
}

static void advance_segment(ga_elf_segment *segment, uint64_t distance) {
  segment->offset += distance;
  segment->address += distance;
  segment->physical_address += distance;
}

static void append_split_segment(const ga_elf_file *elf, const ga_elf_segment *original,
                                 ga_string_buffer *table) {
  ga_elf_segment remainder = *original;
  for (int i = 0; i < elf->container_section_count; i++) {
    const ga_elf_section *section = elf->container_sections[i];
    if (!section->deleted_size || find_splittable_segment(elf, section) != original)
      continue;
    ga_elf_segment part = remainder;
    part.file_size = part.memory_size = ga_get_used_end_offset(elf, section) - part.offset;
    append_program_header(elf, part, table);
    if (is_at_segment_end(original, section))
      return;
    uint64_t distance = section->offset + section->size - remainder.offset;
    advance_segment(&remainder, distance);
    remainder.file_size -= distance;
    remainder.memory_size -= distance;
  }
  append_program_header(elf, remainder, table);
}

void ga_write_segment_table(const ga_elf_file *elf, ga_edit_list *edits) {
  ga_string_buffer table = {0};
  size_t own_row_offset = SIZE_MAX;
  for (int i = 0; i < elf->segment_count; i++) {
    ga_elf_segment segment = elf->segments[i];
    if (segment.type == GA_PT_LOAD) {
      append_split_segment(elf, &elf->segments[i], &table);
      continue;
    }
    /* A segment such as PT_NOTE or PT_INTERP moves with the section at its offset. */
    for (int j = 0; segment.file_size && j < elf->sorted_count; j++) {
      const ga_elf_section *section = elf->sorted_sections[j];
      if (section->offset == elf->segments[i].offset)
        advance_segment(&segment, section->new_offset - section->offset);
    }
    own_row_offset = segment.type == HEADER_TABLE_SEGMENT ? table.size : own_row_offset;
    append_program_header(elf, segment, &table);
  }
  if (own_row_offset != SIZE_MAX) { /* Update p_filesz and p_memsz of the PT_PHDR segment. */
    ga_write_le((uint8_t *)table.bytes + own_row_offset + 32, 8, table.size);
    ga_write_le((uint8_t *)table.bytes + own_row_offset + 40, 8, table.size);
  }
  uint8_t row_count[2];
  ga_write_le(row_count, 2, table.size / GA_ELF_SEGMENT_ROW_SIZE);
  /* Update e_phnum in the ELF header. */
  ga_replace_bytes(edits, elf->view, 56, row_count, sizeof row_count);
  ga_replace_uint64(edits, elf->view, 32, ga_get_output_offset(elf, elf->segment_table_offset));
  ga_replace_bytes(edits, elf->view, elf->segment_table_offset, table.bytes, table.size);
  ga_pool_free(table.bytes);
}
