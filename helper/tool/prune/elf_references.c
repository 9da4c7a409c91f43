/* Finds the references to fatbin containers in symbol tables, relocations and data. The pointer in
 * a registration wrapper (an entry of .nvFatBinSegment) becomes a ga_elf_fixup. Any other reference
 * marks its container as immovable, because the referencing code may also depend on the container's
 * size. */
#include "elf_file.h"

#include <stdlib.h>

static constexpr int RELOCATION_SIZE = 24;
static constexpr int ADDEND_OFFSET = 16;
static constexpr int WRAPPER_POINTER_OFFSET = 8;
static const char WRAPPER_MAGIC[] = "\xb1\x43\x62\x46";

/* A symbol that is defined in a section with containers. */
typedef struct {
  uint64_t index, section_index, section_offset;
  bool is_section_symbol;
} container_symbol;

typedef struct {
  ga_elf_file *elf;
  const ga_elf_section *table;    /* the section that is being visited */
  const ga_elf_section *wrappers; /* the .nvFatBinSegment section, or NULL */
  container_symbol *symbols;      /* sorted by symbol table index */
  int symbol_count;
  uint64_t relr_address; /* address of the first word that the next RELR bitmap describes */
  bool has_read_error;
} reference_search;

static void visit_symbol(void *argument, const uint8_t *row, uint64_t row_offset) {
  constexpr int STT_SECTION_TYPE = 3;
  reference_search *search = argument;
  const ga_elf_file *elf = search->elf;
  uint64_t section_index = ga_read_le(row + 6, 2);
  if (section_index >= (uint64_t)elf->section_count ||
      !elf->sections[section_index].container_count)
    return;
  container_symbol symbol = {.index = (row_offset - search->table->offset) / GA_ELF_SYMBOL_SIZE,
                             .section_index = section_index,
                             .section_offset =
                                 ga_read_le(row + 8, 8) - elf->sections[section_index].address,
                             .is_section_symbol = (row[4] & 0xf) == STT_SECTION_TYPE};
  GA_ARRAY_APPEND(search->symbols, search->symbol_count, symbol);
  uint64_t position;
  ga_pruned_container *container =
      ga_find_container_in_section(elf, section_index, symbol.section_offset, &position);
  bool is_local = row[4] >> 4 == 0;
  if (!is_local) /* other files can reference a global or weak symbol */
    ga_pin_container(container, position);
  else if (container && position)
    container->is_pinned = true;
}

static int compare_symbol_indices(const void *left, const void *right) {
  uint64_t first = ((const container_symbol *)left)->index;
  uint64_t second = ((const container_symbol *)right)->index;
  return (first > second) - (first < second);
}

static const container_symbol *find_container_symbol(const reference_search *search,
                                                     uint64_t index) {
  return search->symbol_count ? bsearch(&(container_symbol){.index = index}, search->symbols,
                                        (size_t)search->symbol_count, sizeof *search->symbols,
                                        compare_symbol_indices)
                              : nullptr;
}

/* `section_offset` is relative to the .nvFatBinSegment section. */
static bool is_wrapper_pointer(const reference_search *search, uint64_t section_offset) {
  const ga_elf_section *wrappers = search->wrappers;
  return wrappers && section_offset >= WRAPPER_POINTER_OFFSET && section_offset < wrappers->size &&
         wrappers->size - section_offset >= 8 &&
         ga_view_has_bytes(search->elf->view,
                           wrappers->offset + section_offset - WRAPPER_POINTER_OFFSET,
                           WRAPPER_MAGIC, 4);
}

static void add_container_fixup(ga_elf_file *elf, const ga_pruned_container *container,
                                uint64_t offset, uint64_t value) {
  GA_ARRAY_APPEND(elf->fixups, elf->fixup_count, ((ga_elf_fixup){container, offset, value}));
}

/* Handles a pointer to `target` that a linked file stores at the address `location`. addend_offset
 * is the offset of the relocation's addend, or 0 if only the pointer itself has the value. */
static void add_linked_pointer(reference_search *search, uint64_t location, uint64_t target,
                               uint64_t addend_offset) {
  ga_elf_file *elf = search->elf;
  uint64_t position;
  ga_pruned_container *container = ga_find_container_at_address(elf, target, &position);
  if (!container || position || !search->wrappers ||
      !is_wrapper_pointer(search, location - search->wrappers->address)) {
    ga_pin_address(elf, target);
    return;
  }
  container->has_wrapper = true;
  if (addend_offset)
    add_container_fixup(elf, container, addend_offset, target);
  uint64_t offset = search->wrappers->offset + (location - search->wrappers->address);
  const uint8_t *pointer = ga_view_peek(elf->view, offset, 8);
  if (pointer && ga_read_le(pointer, 8) == target) /* lld stores the value only in the addend */
    add_container_fixup(elf, container, offset, target);
}

/* A relocation writes to its location, so a container that includes the location cannot change. */
static void protect_relocated_container(ga_pruned_container *container) {
  ga_pin_container(container, 1);
}

static void visit_dynamic_relocation(void *argument, const uint8_t *row, uint64_t row_offset) {
  reference_search *search = argument;
  ga_elf_file *elf = search->elf;
  uint64_t relative_type = elf->machine == GA_EM_X86_64 ? 8 : 1027;
  uint64_t location = ga_read_le(row, 8);
  uint64_t addend = ga_read_le(row + ADDEND_OFFSET, 8);
  uint64_t position;
  protect_relocated_container(ga_find_container_at_address(elf, location, &position));
  const container_symbol *symbol = find_container_symbol(search, ga_read_le(row + 12, 4));
  if (ga_read_le(row + 8, 4) == relative_type)
    add_linked_pointer(search, location, addend, row_offset + ADDEND_OFFSET);
  else if (symbol)
    ga_pin_address(elf,
                   elf->sections[symbol->section_index].address + symbol->section_offset + addend);
}

static void add_packed_relocation(reference_search *search, uint64_t location) {
  const ga_elf_file *elf = search->elf;
  uint64_t position;
  protect_relocated_container(ga_find_container_at_address(elf, location, &position));
  for (int i = 0; i < elf->segment_count; i++) {
    const ga_elf_segment *segment = &elf->segments[i];
    if (segment->type != GA_PT_LOAD || location - segment->address >= segment->file_size)
      continue;
    const uint8_t *pointer =
        ga_view_peek(elf->view, segment->offset + (location - segment->address), 8);
    search->has_read_error |= !pointer;
    if (pointer)
      add_linked_pointer(search, location, ga_read_le(pointer, 8), 0);
    return;
  }
}

/* An even RELR word is an address. An odd one is a bitmap for the next 63 words. */
static void visit_packed_relocations(void *argument, const uint8_t *row, uint64_t row_offset) {
  (void)row_offset;
  reference_search *search = argument;
  uint64_t word = ga_read_le(row, 8);
  if (word % 2 == 0) {
    add_packed_relocation(search, word);
    search->relr_address = word + 8;
    return;
  }
  for (int bit = 1; bit < 64; bit++, search->relr_address += 8)
    if (word >> bit & 1)
      add_packed_relocation(search, search->relr_address);
}

static bool is_inside_container(const ga_elf_file *elf, uint64_t offset) {
  const ga_pruned_container *container = ga_find_container(elf->containers, offset);
  return container && offset - container->offset < container->size;
}

/* A non-PIE program has no relocations for its own addresses, so each word may be a pointer. An
 * unaligned value cannot point to a container or an entry, and neither does GPU code. */
static void visit_pointer_candidate(void *argument, const uint8_t *row, uint64_t row_offset) {
  reference_search *search = argument;
  uint64_t target = ga_read_le(row, 8);
  uint64_t position;
  if (ga_find_container_at_address(search->elf, target, &position) && position % 8 == 0 &&
      !is_inside_container(search->elf, row_offset))
    add_linked_pointer(search, search->table->address + (row_offset - search->table->offset),
                       target, 0);
}

static void visit_object_relocation(void *argument, const uint8_t *row, uint64_t row_offset) {
  constexpr int X86_64_PC32 = 2;
  constexpr int X86_64_PLT32 = 4;
  reference_search *search = argument;
  ga_elf_file *elf = search->elf;
  uint64_t location = ga_read_le(row, 8);
  uint64_t type = ga_read_le(row + 8, 4);
  uint64_t addend = ga_read_le(row + ADDEND_OFFSET, 8);
  const ga_elf_section *relocated = &elf->sections[search->table->info];
  uint64_t position;
  protect_relocated_container(
      ga_find_container_in_section(elf, search->table->info, location, &position));
  const container_symbol *symbol = find_container_symbol(search, ga_read_le(row + 12, 4));
  if (!symbol || !(relocated->flags & GA_SHF_ALLOC))
    return;
  /* An x86-64 displacement is relative to the end of its 4-byte field. */
  bool is_displacement = elf->machine == GA_EM_X86_64 && relocated->flags & GA_SHF_EXECINSTR &&
                         (type == X86_64_PC32 || type == X86_64_PLT32);
  ga_pruned_container *container = ga_find_container_in_section(
      elf, symbol->section_index, symbol->section_offset + addend + (is_displacement ? 4 : 0),
      &position);
  uint64_t absolute_type = elf->machine == GA_EM_X86_64 ? 1 : 257;
  if (container && !position && type == absolute_type && relocated == search->wrappers &&
      (symbol->is_section_symbol || !addend) && is_wrapper_pointer(search, location)) {
    container->has_wrapper = true;
    /* Only a section symbol needs a new addend; any other symbol moves with the container. */
    if (symbol->is_section_symbol)
      add_container_fixup(elf, container, row_offset + ADDEND_OFFSET, addend);
    return;
  }
  ga_pin_container(container, position);
  if (!symbol->is_section_symbol)
    ga_pin_container(
        ga_find_container_in_section(elf, symbol->section_index, symbol->section_offset, &position),
        0);
}

static void visit_reference_table_entries(reference_search *search, const ga_elf_section *table,
                                          size_t row_size, ga_entry_visitor *visit) {
  search->table = table;
  search->has_read_error |= !ga_visit_section_entries(search->elf, table, row_size, visit, search);
}

/* True for the relocation section types SHT_REL, LLVM's SHT_CREL and Android's packed formats. */
static bool is_unsupported_relocation_type(uint32_t type) {
  return type == GA_SHT_REL || type == 0x40000014 || type == 0x60000001 || type == 0x60000002 ||
         type == 0x6fffff00;
}

static void search_section_references(reference_search *search, const ga_elf_section *section) {
  ga_elf_file *elf = search->elf;
  bool is_loaded = elf->type != GA_ET_REL && section->flags & GA_SHF_ALLOC;
  elf->has_unknown_references |= is_unsupported_relocation_type(section->type);
  if (section->type == GA_SHT_RELA && elf->type == GA_ET_REL &&
      section->info < (uint32_t)elf->section_count)
    visit_reference_table_entries(search, section, RELOCATION_SIZE, visit_object_relocation);
  else if (is_loaded && section->type == GA_SHT_RELA)
    visit_reference_table_entries(search, section, RELOCATION_SIZE, visit_dynamic_relocation);
  else if (is_loaded && section->type == GA_SHT_RELR)
    visit_reference_table_entries(search, section, 8, visit_packed_relocations);
  else if (is_loaded && elf->type == GA_ET_EXEC && section->type == GA_SHT_PROGBITS &&
           section->alignment >= 8 && !(section->flags & GA_SHF_EXECINSTR) &&
           !(section->container_count &&
             elf->containers->items[section->first_container].is_in_fatbin_section))
    visit_reference_table_entries(search, section, 8, visit_pointer_candidate);
}

bool ga_find_table_references(ga_elf_file *elf) {
  reference_search search = {.elf = elf};
  uint32_t symbol_table_type = elf->type == GA_ET_REL ? GA_SHT_SYMTAB : GA_SHT_DYNSYM;
  int symbol_table_count = 0;
  for (int i = 0; i < elf->sorted_count; i++) {
    const ga_elf_section *section = elf->sorted_sections[i];
    if (section->type == symbol_table_type && !symbol_table_count++)
      visit_reference_table_entries(&search, section, GA_ELF_SYMBOL_SIZE, visit_symbol);
    if (section->type == GA_SHT_PROGBITS && !search.wrappers &&
        !(section->flags & GA_SHF_EXECINSTR) &&
        ga_is_section_named(elf, section, ".nvFatBinSegment"))
      search.wrappers = section;
  }
  elf->has_unknown_references |= symbol_table_count > 1;
  for (int i = 0; i < elf->sorted_count; i++)
    search_section_references(&search, elf->sorted_sections[i]);
  ga_pool_free(search.symbols);
  return !search.has_read_error;
}
