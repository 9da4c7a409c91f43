/* Computes the edits that remove unused GPU code from one binary. Nothing here writes a file. A
 * returned string is an error message; NULL means success. */
#ifndef GA_REWRITE_H
#define GA_REWRITE_H

#include "../compatibility/compatibility.h"

/* entry_filter.c */
typedef struct {
  const ga_checked_binary *checked_binary;
  ga_arch_list gpus;
  bool keep_ptx;
  /* If false, an unused container retains one entry, from which `check` reads the target and the
   * kernel names. */
  bool can_empty_containers;
} ga_prune_rules;

/* True if a driver may select group->entries[index] for one of rules->gpus. */
bool ga_is_entry_used(const ga_prune_rules *rules, const ga_container_group *group, int index);
/* Returns the size of the entries in rules->checked_binary that ga_is_entry_used rejects. */
uint64_t ga_sum_unused_bytes(const ga_prune_rules *rules);

/* edit_list.c. An edit replaces or deletes a range of the input. Offsets are relative to the byte
 * source, also for a member of a static library. */
typedef enum : uint8_t {
  GA_EDIT_COPY,  /* `value` is the input offset of the new content */
  GA_EDIT_WORD,  /* `value` is the new content, a 64-bit integer */
  GA_EDIT_BYTES, /* `value` is the offset of the new content in ga_edit_list.literals */
  GA_EDIT_CLEAR,
  GA_EDIT_DELETE
} ga_edit_kind;

typedef struct {
  uint64_t offset, size, value;
  uint64_t output_offset; /* set by ga_open_edited_view */
  ga_edit_kind kind;
} ga_edit;

typedef struct {
  ga_edit *items;
  int count;
  ga_string_buffer literals;
  uint64_t removed_bytes; /* total size of the removed fatbin entries */
  uint64_t deleted_bytes; /* decrease of the file size */
  ga_byte_view input;
  ga_byte_source output;
} ga_edit_list;

/* In these three functions `offset`, and `value` for GA_EDIT_COPY, are relative to `view`. */
void ga_add_edit(ga_edit_list *edits, ga_byte_view view, ga_edit_kind kind, uint64_t offset,
                 uint64_t size, uint64_t value);
void ga_replace_uint64(ga_edit_list *edits, ga_byte_view view, uint64_t offset, uint64_t value);
void ga_replace_bytes(ga_edit_list *edits, ga_byte_view view, uint64_t offset, const void *bytes,
                      size_t size);
/* Sets *output to a view of `input` with the edits applied. Fails if two edits overlap. */
[[nodiscard]] const char *ga_open_edited_view(ga_edit_list *edits, ga_byte_view input,
                                              ga_byte_view *output);
void ga_free_edit_list(ga_edit_list *edits);

/* view_io.c */
#define GA_READ_ERROR "it cannot be read, or it changed while it was read"
/* Reads exactly `size` bytes of a seekable `view`, bypassing its read buffer. */
[[nodiscard]] bool ga_view_read(ga_byte_view view, uint64_t offset, void *buffer, size_t size);
bool ga_is_zero_range(ga_byte_view view, uint64_t start_offset, uint64_t end_offset);
void ga_write_le(uint8_t *bytes, int size, uint64_t value);

/* containers.c */
typedef struct {
  uint64_t offset, size;
} ga_byte_range;

typedef struct {
  uint64_t offset, size; /* byte range of the container, including its header */
  uint64_t extent_end;   /* offset of the section's next container, or of the section's end */
  uint64_t new_offset, new_size;
  int first_range, range_count; /* the retained entries, in ga_container_list.kept_ranges */
  bool is_in_fatbin_section;
  /* True if a registration wrapper in .nvFatBinSegment references the container. */
  bool has_wrapper;
  /* True if the container cannot move, because a reference to it cannot be updated. */
  bool is_pinned;
  /* True if the container is copied verbatim, for example because code references its interior. */
  bool is_unchanged;
} ga_pruned_container;

typedef struct {
  ga_byte_view view;
  ga_pruned_container *items; /* containers, sorted by offset */
  int count;
  ga_byte_range *kept_ranges;
  int kept_range_count;
  bool has_unused_entries;
  /* True to set sh_entsize of the container sections to GA_PRUNED_ENTRY_SIZE. */
  bool should_mark_sections;
} ga_container_list;

/* Finds the containers in containers->view, and selects the entries to retain by `rules`. */
[[nodiscard]] const char *ga_list_containers(ga_scan *scan, const ga_prune_rules *rules,
                                             ga_container_list *containers);
/* Returns the container whose extent includes `offset`, or NULL. */
ga_pruned_container *ga_find_container(const ga_container_list *containers, uint64_t offset);
/* True if `offset` is in an entry's payload, and is not near its start or its end. */
bool ga_is_inside_payload(const ga_container_list *containers, const ga_pruned_container *container,
                          uint64_t offset);
void ga_mark_container_unchanged(ga_pruned_container *container);
/* Adds the edits that write `container` at its new_offset. */
void ga_write_container(const ga_container_list *containers, const ga_pruned_container *container,
                        ga_edit_list *edits);
/* Like ga_write_container for a container that does not move. Also clears the freed bytes. */
void ga_compact_container(const ga_container_list *containers, const ga_pruned_container *container,
                          ga_edit_list *edits);

/* elf_rewrite.c. If `can_shrink` is false, the file size is preserved. */
[[nodiscard]] const char *ga_rewrite_elf(ga_container_list *containers, bool can_shrink,
                                         ga_edit_list *edits);

/* rewrite.c: `input` is an ELF file, a fatbin or a static library. */
[[nodiscard]] const char *ga_rewrite_binary(ga_scan *scan, const ga_prune_rules *rules,
                                            ga_byte_view input, ga_edit_list *edits);
/* Replaces the GPU code in `binary` with the code that the parsers find in `view`. */
[[nodiscard]] const char *ga_reread_binary(ga_scan *scan, ga_byte_view view, ga_binary *binary);

#endif
