/* Enlarges the program header table in place, because Linux before 5.18 and `strip` fail if it is
 * moved to the freed space. The note sections after the table are shifted, so that the build ID
 * remains in the first page, the only one in a core dump. The dynamic linker's tables move to the
 * freed space. */
#include "elf_file.h"

static constexpr int DYNAMIC_ENTRY_SIZE = 16;
static constexpr uint64_t MAX_MOVED_ALIGNMENT = 8;

/* Returns the tag of the dynamic entry that has the address of `section`, or 0. */
static uint64_t get_dynamic_tag(const ga_elf_section *section) {
  switch (section->type) {
  case GA_SHT_HASH:
    return 4;
  case GA_SHT_STRTAB:
    return 5;
  case GA_SHT_DYNSYM:
    return 6;
  case GA_SHT_GNU_HASH:
    return 0x6ffffef5;
  case GA_SHT_GNU_VERSYM:
    return 0x6ffffff0;
  case GA_SHT_GNU_VERDEF:
    return 0x6ffffffc;
  case GA_SHT_GNU_VERNEED:
    return 0x6ffffffe;
  default:
    return 0;
  }
}

/* Only the listed sections can be shifted; other notes may contain self-relative offsets. */
static bool is_position_independent_note(const ga_elf_file *elf, const ga_elf_section *section) {
  return ga_is_section_named(elf, section,
                             ".interp .note.gnu.property .note.gnu.build-id .note.ABI-tag "
                             ".note.gnu.gold-version .note.package");
}

uint64_t ga_grow_segment_table(ga_elf_file *elf, int added_count, const ga_elf_section *host) {
  uint64_t host_end = host->offset + host->new_size;
  uint64_t growth = (uint64_t)added_count * GA_ELF_SEGMENT_ROW_SIZE;
  uint64_t table_end =
      elf->segment_table_offset + (uint64_t)elf->segment_count * GA_ELF_SEGMENT_ROW_SIZE;
  uint64_t required_end = table_end + growth;
  for (int i = 0; added_count && i < elf->sorted_count; i++) {
    ga_elf_section *section = elf->sorted_sections[i];
    if (section->offset < table_end || section->offset >= required_end)
      continue;
    if (section->alignment > MAX_MOVED_ALIGNMENT || !(section->flags & GA_SHF_ALLOC) ||
        section->container_count)
      return 0;
    if (is_position_independent_note(elf, section)) {
      section->new_offset = section->offset + growth;
      section->new_address = section->address + growth;
      required_end = section->new_offset + section->size;
    } else if (get_dynamic_tag(section)) {
      section->new_offset = (host_end + MAX_MOVED_ALIGNMENT - 1) & ~(MAX_MOVED_ALIGNMENT - 1);
      section->new_address = host->address + (section->new_offset - host->offset);
      host_end = section->new_offset + section->size;
    } else {
      return 0;
    }
  }
  bool overwrites_section_table =
      elf->section_table_offset >= table_end && elf->section_table_offset < required_end;
  bool is_possible =
      !overwrites_section_table &&
      elf->lowest_reference >= elf->header_end_address + (required_end - table_end) &&
      ga_find_load_segment(elf, elf->segment_table_offset,
                           required_end - elf->segment_table_offset);
  return is_possible || !added_count ? host_end : 0;
}

typedef struct {
  const ga_elf_file *elf;
  const ga_elf_section *moved_section;
  ga_edit_list *edits;
} dynamic_update;

static void update_dynamic_entry(void *argument, const uint8_t *row, uint64_t row_offset) {
  const dynamic_update *update = argument;
  const ga_elf_section *section = update->moved_section;
  if (ga_read_le(row, 8) == get_dynamic_tag(section) && ga_read_le(row + 8, 8) == section->address)
    ga_replace_uint64(update->edits, update->elf->view, row_offset + 8, section->new_address);
}

bool ga_write_moved_sections(const ga_elf_file *elf, ga_edit_list *edits) {
  for (int i = 0; i < elf->sorted_count; i++) {
    const ga_elf_section *section = elf->sorted_sections[i];
    if (section->new_offset == section->offset)
      continue;
    ga_add_edit(edits, elf->view, GA_EDIT_COPY, section->new_offset, section->size,
                section->offset);
    for (int j = 0; get_dynamic_tag(section) && j < elf->sorted_count; j++)
      if (elf->sorted_sections[j]->type == GA_SHT_DYNAMIC &&
          !ga_visit_section_entries(elf, elf->sorted_sections[j], DYNAMIC_ENTRY_SIZE,
                                    update_dynamic_entry, &(dynamic_update){elf, section, edits}))
        return false;
  }
  return true;
}
