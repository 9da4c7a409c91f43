/* Rewrites one ELF file. Containers are moved only in a section whose unused tail can then be
 * deleted from the file. All other containers are compacted in place. */
#include "../object/object.h"
#include "elf_file.h"

static constexpr uint64_t MIN_CONTAINER_ALIGNMENT = 8;
static constexpr uint64_t OBJECT_DELETION_GRANULARITY = 16;

static ga_pruned_container *get_section_containers(const ga_elf_file *elf,
                                                   const ga_elf_section *section) {
  return &elf->containers->items[section->first_container];
}

static bool has_only_containers(const ga_elf_file *elf, const ga_elf_section *section) {
  const ga_pruned_container *containers = get_section_containers(elf, section);
  bool has_only_padding = containers->is_in_fatbin_section;
  for (int i = 0; has_only_padding && i < section->container_count; i++)
    has_only_padding = ga_is_zero_range(elf->view, containers[i].offset + containers[i].size,
                                        containers[i].extent_end);
  return has_only_padding;
}

/* Sets the containers' new_offset and section->new_size. The whole extent of an immovable container
 * remains mapped, because code may copy the container using its original size. */
static void pack_section_containers(const ga_elf_file *elf, ga_elf_section *section) {
  ga_pruned_container *containers = get_section_containers(elf, section);
  uint64_t alignment =
      section->alignment > MIN_CONTAINER_ALIGNMENT ? section->alignment : MIN_CONTAINER_ALIGNMENT;
  uint64_t used_end = containers->offset;
  for (int i = 0; i < section->container_count; i++) {
    ga_pruned_container *container = &containers[i];
    if (container->has_wrapper && !container->is_pinned) {
      container->new_offset -= (container->offset - used_end) / alignment * alignment;
      used_end = container->new_offset + container->new_size;
    } else {
      used_end = container->extent_end;
    }
  }
  section->new_size = used_end - section->offset;
}

static void plan_section_layouts(ga_elf_file *elf) {
  for (int i = 0; i < elf->container_section_count; i++) {
    ga_elf_section *section = elf->container_sections[i];
    if (has_only_containers(elf, section))
      pack_section_containers(elf, section);
    if (elf->type == GA_ET_REL)
      section->deleted_size =
          (section->size - section->new_size) & ~(OBJECT_DELETION_GRANULARITY - 1);
  }
  if (elf->type != GA_ET_REL)
    ga_plan_segment_splits(elf);
  for (int i = 0; i < elf->container_section_count; i++) {
    ga_elf_section *section = elf->container_sections[i];
    if (section->deleted_size)
      continue;
    ga_pruned_container *containers = get_section_containers(elf, section);
    section->new_size = section->size;
    for (int j = 0; j < section->container_count; j++)
      containers[j].new_offset = containers[j].offset;
  }
}

static void write_packed_section(const ga_elf_file *elf, const ga_elf_section *section,
                                 ga_edit_list *edits) {
  const ga_pruned_container *containers = get_section_containers(elf, section);
  for (int i = 0; i < section->container_count; i++) {
    uint64_t end_offset = containers[i].new_offset + containers[i].new_size;
    uint64_t next_offset = i + 1 < section->container_count ? containers[i + 1].new_offset
                                                            : section->offset + section->new_size;
    ga_write_container(elf->containers, &containers[i], edits);
    ga_add_edit(edits, elf->view, GA_EDIT_CLEAR, end_offset, next_offset - end_offset, 0);
  }
  uint64_t used_end = ga_get_used_end_offset(elf, section);
  uint64_t deleted_offset = section->offset + section->size - section->deleted_size;
  ga_add_edit(edits, elf->view, GA_EDIT_CLEAR, used_end, deleted_offset - used_end, 0);
  ga_add_edit(edits, elf->view, GA_EDIT_DELETE, deleted_offset, section->deleted_size, 0);
}

typedef struct {
  const ga_elf_file *elf;
  ga_edit_list *edits;
} symbol_update;

static void update_symbol(void *argument, const uint8_t *row, uint64_t row_offset) {
  const symbol_update *update = argument;
  const ga_elf_file *elf = update->elf;
  uint64_t section_index = ga_read_le(row + 6, 2);
  if (section_index >= (uint64_t)elf->section_count)
    return;
  const ga_elf_section *section = &elf->sections[section_index];
  uint64_t value = ga_read_le(row + 8, 8);
  uint64_t new_value = value + (section->new_address - section->address);
  uint64_t position;
  const ga_pruned_container *container =
      ga_find_container_in_section(elf, section_index, value - section->address, &position);
  if (container && section->deleted_size && container->has_wrapper && !container->is_pinned) {
    new_value = value - container->offset + container->new_offset -
                (position < container->new_size ? 0 : position);
    if (ga_read_le(row + 16, 8) > container->new_size)
      ga_replace_uint64(update->edits, elf->view, row_offset + 16, container->new_size);
  }
  if (new_value != value)
    ga_replace_uint64(update->edits, elf->view, row_offset + 8, new_value);
}

static uint64_t get_section_header_offset(const ga_elf_file *elf, const ga_elf_section *section) {
  return elf->section_table_offset + (uint64_t)(section - elf->sections) * GA_ELF_SECTION_ROW_SIZE;
}

static void write_section_table(const ga_elf_file *elf, ga_edit_list *edits) {
  ga_replace_uint64(edits, elf->view, 40, ga_get_output_offset(elf, elf->section_table_offset));
  for (int i = 1; i < elf->section_count; i++) {
    const ga_elf_section *section = &elf->sections[i];
    uint64_t row_offset = get_section_header_offset(elf, section);
    uint64_t output_offset = ga_get_output_offset(elf, section->new_offset);
    if (section->new_address != section->address)
      ga_replace_uint64(edits, elf->view, row_offset + 16, section->new_address);
    if (output_offset != section->offset)
      ga_replace_uint64(edits, elf->view, row_offset + 24, output_offset);
    if (section->new_size != section->size)
      ga_replace_uint64(edits, elf->view, row_offset + 32, section->new_size);
  }
}

/* Updates the fixups, symbols and header tables. Returns false if the file cannot be read. */
static bool write_elf_metadata(const ga_elf_file *elf, ga_edit_list *edits) {
  for (int i = 0; i < elf->fixup_count; i++) {
    const ga_elf_fixup *fixup = &elf->fixups[i];
    uint64_t displacement = fixup->container->offset - fixup->container->new_offset;
    if (displacement)
      ga_replace_uint64(edits, elf->view, fixup->offset, fixup->value - displacement);
  }
  for (int i = 0; i < elf->sorted_count; i++)
    if (elf->sorted_sections[i]->type == GA_SHT_SYMTAB &&
        !ga_visit_section_entries(elf, elf->sorted_sections[i], GA_ELF_SYMBOL_SIZE, update_symbol,
                                  &(symbol_update){elf, edits}))
      return false;
  write_section_table(elf, edits);
  if (elf->segment_count)
    ga_write_segment_table(elf, edits);
  return ga_write_moved_sections(elf, edits);
}

static void mark_pruned_section(const ga_elf_file *elf, const ga_elf_section *section,
                                ga_edit_list *edits) {
  const ga_pruned_container *containers = get_section_containers(elf, section);
  bool has_changed = false;
  for (int i = 0; i < section->container_count; i++)
    has_changed |= containers[i].is_in_fatbin_section && !containers[i].is_unchanged;
  if (has_changed && elf->containers->should_mark_sections)
    ga_replace_uint64(edits, elf->view, get_section_header_offset(elf, section) + 56,
                      GA_PRUNED_ENTRY_SIZE);
}

static bool rewrite_loaded_elf(ga_elf_file *elf, bool can_shrink, ga_edit_list *edits) {
  if (!ga_find_table_references(elf) || (elf->type != GA_ET_REL && !ga_find_code_references(elf)))
    return false;
  if (can_shrink && !elf->has_unknown_references && !elf->has_trailing_data)
    plan_section_layouts(elf);
  bool has_deletions = false;
  for (int i = 0; i < elf->container_section_count; i++) {
    const ga_elf_section *section = elf->container_sections[i];
    mark_pruned_section(elf, section, edits);
    has_deletions |= section->deleted_size != 0;
    if (section->deleted_size)
      write_packed_section(elf, section, edits);
    for (int j = 0; !section->deleted_size && j < section->container_count; j++)
      ga_compact_container(elf->containers, &get_section_containers(elf, section)[j], edits);
  }
  return !has_deletions || write_elf_metadata(elf, edits);
}

const char *ga_rewrite_elf(ga_container_list *containers, bool can_shrink, ga_edit_list *edits) {
  ga_elf_file elf = {.view = containers->view, .containers = containers};
  bool is_readable = true;
  if (ga_load_elf_file(&elf))
    is_readable = rewrite_loaded_elf(&elf, can_shrink, edits);
  else
    for (int i = 0; i < containers->count; i++)
      ga_compact_container(containers, &containers->items[i], edits);
  ga_free_elf_file(&elf);
  return is_readable ? nullptr : GA_READ_ERROR;
}
