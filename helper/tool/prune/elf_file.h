/* The state of rewriting one 64-bit little-endian ELF file. The constants have the names of the ELF
 * specification with a prefix, because <elf.h> is not available on every host. */
#ifndef GA_ELF_FILE_H
#define GA_ELF_FILE_H

#include "rewrite.h"

enum { GA_ET_REL = 1, GA_ET_EXEC, GA_ET_DYN };
enum { GA_EM_X86_64 = 62, GA_EM_AARCH64 = 183 };
enum { GA_PT_LOAD = 1 };
enum { GA_SHF_ALLOC = 2, GA_SHF_EXECINSTR = 4 };
enum {
  GA_SHT_PROGBITS = 1,
  GA_SHT_SYMTAB = 2,
  GA_SHT_STRTAB = 3,
  GA_SHT_RELA = 4,
  GA_SHT_HASH = 5,
  GA_SHT_DYNAMIC = 6,
  GA_SHT_NOTE = 7,
  GA_SHT_NOBITS = 8,
  GA_SHT_REL = 9,
  GA_SHT_DYNSYM = 11,
  GA_SHT_RELR = 19,
  GA_SHT_GNU_HASH = 0x6ffffff6,
  GA_SHT_GNU_VERDEF = 0x6ffffffd,
  GA_SHT_GNU_VERNEED = 0x6ffffffe,
  GA_SHT_GNU_VERSYM = 0x6fffffff
};
enum {
  GA_ELF_HEADER_SIZE = 64,
  GA_ELF_SECTION_ROW_SIZE = 64,
  GA_ELF_SEGMENT_ROW_SIZE = 56,
  GA_ELF_SYMBOL_SIZE = 24
};

typedef struct {
  uint32_t name_offset, type, link, info;
  uint64_t flags, address, offset, size, alignment;
  /* The layout after the rewrite. new_offset does not yet account for the deleted ranges. */
  uint64_t new_address, new_offset, new_size;
  int first_container, container_count;
  uint64_t deleted_size; /* bytes that are deleted from the file at the section's old end */
} ga_elf_section;

typedef struct {
  uint32_t type, flags;
  uint64_t offset, address, physical_address, file_size, memory_size, alignment;
} ga_elf_segment;

/* A 64-bit field of the ELF file that must be adjusted by the distance that `container` moves. */
typedef struct {
  const ga_pruned_container *container;
  uint64_t offset, value;
} ga_elf_fixup;

typedef struct {
  ga_byte_view view;
  ga_container_list *containers;
  int type, machine;
  uint64_t segment_table_offset, section_table_offset;
  int name_table_index;
  ga_elf_section *sections;
  int section_count;
  ga_elf_section **sorted_sections; /* Sections with content in the file, sorted by file offset. */
  int sorted_count;
  ga_elf_section **container_sections; /* Sections with fatbin containers, sorted by file offset. */
  int container_section_count;
  ga_elf_segment *segments;
  int segment_count;
  /* True if data is appended to the ELF content; the program may locate it by its file offset. */
  bool has_trailing_data;
  /* Results of the search for references to fatbin containers. */
  ga_elf_fixup *fixups;
  int fixup_count;
  bool has_unknown_references;
  uint64_t header_end_address; /* end address of the program header table */
  uint64_t lowest_reference;   /* lowest referenced address from header_end_address on */
} ga_elf_file;

/* elf_file.c */
/* Returns false unless the file has a consistent section table that describes every container. */
[[nodiscard]] bool ga_load_elf_file(ga_elf_file *elf);
void ga_free_elf_file(ga_elf_file *elf);
/* True if the name of `section` is one of the space-separated `names`. */
bool ga_is_section_named(const ga_elf_file *elf, const ga_elf_section *section, const char *names);
/* Returns the PT_LOAD segment whose file content includes the range, or NULL. */
const ga_elf_segment *ga_find_load_segment(const ga_elf_file *elf, uint64_t offset, uint64_t size);
/* Converts an offset in the input to the offset after the deletions. */
uint64_t ga_get_output_offset(const ga_elf_file *elf, uint64_t offset);

/* Calls `visit` for each `row_size`-byte row of `section`. Returns false on a read error. */
typedef void ga_entry_visitor(void *argument, const uint8_t *row, uint64_t row_offset);
[[nodiscard]] bool ga_visit_section_entries(const ga_elf_file *elf, const ga_elf_section *section,
                                            size_t row_size, ga_entry_visitor *visit,
                                            void *argument);

/* Returns the container whose extent includes `address` in a linked file, or NULL. *position is the
 * distance from the container's start. */
ga_pruned_container *ga_find_container_at_address(const ga_elf_file *elf, uint64_t address,
                                                  uint64_t *position);
/* Returns the container at `section_offset` in the section with the index `section_index`. */
ga_pruned_container *ga_find_container_in_section(const ga_elf_file *elf, uint64_t section_index,
                                                  uint64_t section_offset, uint64_t *position);
/* Marks `container` as immovable, because a reference to byte `position` of it cannot be updated.
 * `container` may be NULL. */
void ga_pin_container(ga_pruned_container *container, uint64_t position);
/* Like ga_pin_container, for any address in a linked file. */
void ga_pin_address(ga_elf_file *elf, uint64_t address);

/* elf_references.c and code_references.c. Both return false if the file cannot be read. */
[[nodiscard]] bool ga_find_table_references(ga_elf_file *elf);
[[nodiscard]] bool ga_find_code_references(ga_elf_file *elf);

/* elf_header_table.c: enlarges the program header table by `added_count` entries. Overlapped
 * sections are shifted, or appended to the new content of `host`. Returns the end offset of the
 * used bytes in `host`, or 0 if the table cannot grow. */
[[nodiscard]] uint64_t ga_grow_segment_table(ga_elf_file *elf, int added_count,
                                             const ga_elf_section *host);
/* Adds the edits that copy the sections moved by ga_grow_segment_table and update .dynamic. */
[[nodiscard]] bool ga_write_moved_sections(const ga_elf_file *elf, ga_edit_list *edits);

/* elf_segments.c */
/* Sets deleted_size of the sections of a linked file that have free space at their end. */
void ga_plan_segment_splits(ga_elf_file *elf);
/* Returns the end of the used bytes in the old range of `section`, including appended sections. */
uint64_t ga_get_used_end_offset(const ga_elf_file *elf, const ga_elf_section *section);
void ga_write_segment_table(const ga_elf_file *elf, ga_edit_list *edits);

#endif
