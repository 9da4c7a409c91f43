/* Dispatches a binary to its rewriter, and rewrites the members and the index of a static
 * library. */
#include "../object/object.h"
#include "rewrite.h"

#include <stdio.h>
#include <stdlib.h>

static constexpr int AR_MAGIC_SIZE = 8;
static constexpr int AR_SIZE_FIELD_OFFSET = 48;
static constexpr int AR_SIZE_FIELD_LENGTH = 10;
static constexpr char AR_INDEX_ERROR[] =
    "it is corrupt: its symbol index does not match its members. Run ranlib on it";

static bool is_static_library(ga_byte_view view) {
  return ga_view_has_bytes(view, 0, "!<arch>\n", AR_MAGIC_SIZE);
}

/* A program may locate the containers of a fatbin file by their offsets, so only the end of the
 * file is deleted. */
static void rewrite_fatbin_file(const ga_container_list *containers, ga_edit_list *edits) {
  for (int i = 0; i < containers->count; i++) {
    const ga_pruned_container *container = &containers->items[i];
    bool is_at_end = container->offset + container->size == containers->view.size;
    ga_write_container(containers, container, edits);
    ga_add_edit(edits, containers->view, is_at_end ? GA_EDIT_DELETE : GA_EDIT_CLEAR,
                container->offset + container->new_size, container->size - container->new_size, 0);
  }
}

static const char *rewrite_object(ga_scan *scan, const ga_prune_rules *rules, ga_byte_view view,
                                  bool can_shrink, ga_edit_list *edits) {
  const uint8_t *machine = ga_is_elf(view) ? ga_view_peek(view, 18, 2) : nullptr;
  bool is_host_elf = machine && ga_read_le(machine, 2) != GA_ELF_MACHINE_CUDA && ga_is_object(view);
  if (!is_host_elf && !(can_shrink && ga_view_has_bytes(view, 0, GA_FATBIN_MAGIC, 8)))
    return nullptr;
  ga_container_list containers = {
      .view = view, .should_mark_sections = rules->checked_binary->main_code != nullptr};
  const char *error = ga_list_containers(scan, rules, &containers);
  if (!error && containers.has_unused_entries && is_host_elf)
    error = ga_rewrite_elf(&containers, can_shrink, edits);
  else if (!error && containers.has_unused_entries)
    rewrite_fatbin_file(&containers, edits);
  ga_pool_free(containers.items);
  ga_pool_free(containers.kept_ranges);
  return error;
}

typedef struct {
  uint64_t offset, new_offset;
} member_position;

static int compare_member_offsets(const void *left, const void *right) {
  uint64_t first = ((const member_position *)left)->offset;
  uint64_t second = ((const member_position *)right)->offset;
  return (first > second) - (first < second);
}

static void reverse_bytes(uint8_t *bytes, size_t size) {
  for (size_t i = 0; i < size / 2; i++) {
    uint8_t byte = bytes[i];
    bytes[i] = bytes[size - 1 - i];
    bytes[size - 1 - i] = byte;
  }
}

/* An archive's symbol index is a count and that many member offsets, as big-endian integers of
 * `word_size` bytes. */
static const char *rewrite_symbol_index(ga_byte_view index, size_t word_size,
                                        const member_position *members, int member_count,
                                        ga_edit_list *edits) {
  uint8_t count_bytes[8];
  if (!ga_view_read(index, 0, count_bytes, word_size))
    return AR_INDEX_ERROR;
  reverse_bytes(count_bytes, word_size);
  uint64_t count = ga_read_le(count_bytes, (int)word_size);
  if (count >= index.size / word_size)
    return AR_INDEX_ERROR;
  size_t size = (size_t)count * word_size;
  uint8_t *offsets = ga_pool_realloc(nullptr, size);
  const char *error = ga_view_read(index, word_size, offsets, size) ? nullptr : GA_READ_ERROR;
  for (uint8_t *word = offsets; !error && word < offsets + size; word += word_size) {
    reverse_bytes(word, word_size);
    const member_position *member =
        bsearch(&(member_position){.offset = ga_read_le(word, (int)word_size)}, members,
                (size_t)member_count, sizeof *members, compare_member_offsets);
    error = member ? nullptr : AR_INDEX_ERROR;
    ga_write_le(word, (int)word_size, member ? member->new_offset : 0);
    reverse_bytes(word, word_size);
  }
  if (!error)
    ga_replace_bytes(edits, index, word_size, offsets, size);
  ga_pool_free(offsets);
  return error;
}

/* Replaces `member` with the next member of the archive `view`; a zeroed `member` precedes the
 * first. Returns false at the end of the archive, or if `*error` is or becomes non-NULL. */
static bool read_next_member(ga_byte_view view, ga_ar_member *member, const char **error) {
  uint64_t offset =
      member->end_offset ? member->end_offset + member->end_offset % 2 : AR_MAGIC_SIZE;
  if (*error || offset >= view.size)
    return false;
  *error = ga_read_ar_header(view, offset, member);
  return !*error;
}

static const char *rewrite_static_library(ga_scan *scan, const ga_prune_rules *rules,
                                          ga_byte_view view, ga_edit_list *edits) {
  member_position *members = nullptr;
  int member_count = 0;
  ga_byte_view index = {0};
  size_t index_word_size = 0;
  bool can_shrink = true;
  const char *error = nullptr;
  for (ga_ar_member member = {0}; read_next_member(view, &member, &error);) {
    uint64_t offset = member.header_offset;
    uint64_t previously_deleted = edits->deleted_bytes;
    GA_ARRAY_APPEND(members, member_count,
                    ((member_position){offset, offset - previously_deleted}));
    if (offset == AR_MAGIC_SIZE && member.is_index && !ga_string_equals(member.name, "//")) {
      index = member.data;
      index_word_size = ga_string_equals(member.name, "/SYM64/") ? 8 : 4;
    }
    /* The members of a BSD archive must not move, because its index format is not supported. */
    if (offset == AR_MAGIC_SIZE)
      can_shrink =
          !ga_strip_prefix(member.name, "#1/") && !ga_strip_prefix(member.name, "__.SYMDEF");
    if (!member.is_index && ga_is_elf(member.data))
      error = rewrite_object(scan, rules, member.data, can_shrink, edits);
    if (edits->deleted_bytes == previously_deleted)
      continue;
    char size_field[24];
    snprintf(size_field, sizeof size_field, "%-10llu",
             (unsigned long long)(member.end_offset - offset - GA_AR_HEADER_SIZE -
                                  (edits->deleted_bytes - previously_deleted)));
    ga_replace_bytes(edits, view, offset + AR_SIZE_FIELD_OFFSET, size_field, AR_SIZE_FIELD_LENGTH);
  }
  if (!error && index_word_size && edits->deleted_bytes)
    error = rewrite_symbol_index(index, index_word_size, members, member_count, edits);
  ga_pool_free(members);
  return error;
}

const char *ga_rewrite_binary(ga_scan *scan, const ga_prune_rules *rules, ga_byte_view input,
                              ga_edit_list *edits) {
  return is_static_library(input) ? rewrite_static_library(scan, rules, input, edits)
                                  : rewrite_object(scan, rules, input, true, edits);
}

const char *ga_reread_binary(ga_scan *scan, ga_byte_view view, ga_binary *binary) {
  binary->groups = nullptr;
  binary->group_count = binary->unknown_entry_count = binary->min_toolkit_version = 0;
  binary->needed_libraries = (ga_string_list){0};
  if (!is_static_library(view))
    return ga_read_object(scan, view, binary);
  const char *error = nullptr;
  for (ga_ar_member member = {0}; read_next_member(view, &member, &error);)
    if (!member.is_index && ga_is_object(member.data))
      error = ga_read_object(scan, member.data, binary);
  return error;
}
