/* Presents an input and its edits as one byte source. The result can thus be parsed and written
 * without holding it in memory. */
#include "rewrite.h"

#include <stdlib.h>

void ga_add_edit(ga_edit_list *edits, ga_byte_view view, ga_edit_kind kind, uint64_t offset,
                 uint64_t size, uint64_t value) {
  if (!size || (kind == GA_EDIT_COPY && value == offset))
    return;
  ga_edit edit = {.offset = view.base_offset + offset,
                  .size = size,
                  .value = kind == GA_EDIT_COPY ? view.base_offset + value : value,
                  .kind = kind};
  GA_ARRAY_APPEND(edits->items, edits->count, edit);
  edits->deleted_bytes += kind == GA_EDIT_DELETE ? size : 0;
}

void ga_replace_uint64(ga_edit_list *edits, ga_byte_view view, uint64_t offset, uint64_t value) {
  ga_add_edit(edits, view, GA_EDIT_WORD, offset, 8, value);
}

void ga_replace_bytes(ga_edit_list *edits, ga_byte_view view, uint64_t offset, const void *bytes,
                      size_t size) {
  ga_add_edit(edits, view, GA_EDIT_BYTES, offset, size, edits->literals.size);
  ga_buffer_append_bytes(&edits->literals, bytes, size);
}

static uint64_t get_edit_output_end(const ga_edit *edit) {
  return edit->output_offset + (edit->kind == GA_EDIT_DELETE ? 0 : edit->size);
}

/* Returns the index of the first edit whose output ends after `output_offset`. */
static int find_next_edit(const ga_edit_list *edits, uint64_t output_offset) {
  int low = 0;
  for (int high = edits->count; low < high;) {
    int middle = low + (high - low) / 2;
    if (get_edit_output_end(&edits->items[middle]) > output_offset)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

/* Reads short ranges through the buffer of `input`, because the edits of a table are separated by
 * many short ranges, each of which would otherwise require a system call. */
static size_t read_input_range(ga_byte_view input, uint64_t offset, void *buffer, size_t size) {
  constexpr size_t MAX_BUFFERED_READ_SIZE = 4096;
  if (size > MAX_BUFFERED_READ_SIZE)
    return ga_view_read(input, offset, buffer, size) ? size : 0;
  const uint8_t *bytes = ga_view_peek(input, offset, size);
  if (bytes)
    memcpy(buffer, bytes, size);
  return bytes ? size : 0;
}

static size_t read_edited_bytes(ga_byte_source *source, uint64_t offset, void *buffer,
                                size_t size) {
  const ga_edit_list *edits = source->handle;
  int index = find_next_edit(edits, offset);
  ga_edit edit = index < edits->count
                     ? edits->items[index]
                     : (ga_edit){.offset = edits->input.size,
                                 .output_offset = edits->input.size - edits->deleted_bytes,
                                 .kind = GA_EDIT_DELETE};
  if (offset < edit.output_offset) {
    uint64_t distance = edit.output_offset - offset;
    size = size < distance ? size : (size_t)distance;
    return read_input_range(edits->input, edit.offset - distance, buffer, size);
  }
  /* A deletion has no content to read, so this is the end of the output. */
  if (edit.kind == GA_EDIT_DELETE)
    return 0;
  uint64_t position = offset - edit.output_offset;
  size = size < edit.size - position ? size : (size_t)(edit.size - position);
  if (edit.kind == GA_EDIT_COPY)
    return read_input_range(edits->input, edit.value + position, buffer, size);
  if (edit.kind == GA_EDIT_WORD)
    ga_write_le(buffer, (int)size, edit.value >> 8 * position);
  else if (edit.kind == GA_EDIT_BYTES)
    memcpy(buffer, edits->literals.bytes + edit.value + position, size);
  else
    memset(buffer, 0, size);
  return size;
}

static int compare_edit_offsets(const void *left, const void *right) {
  uint64_t first = ((const ga_edit *)left)->offset;
  uint64_t second = ((const ga_edit *)right)->offset;
  return (first > second) - (first < second);
}

const char *ga_open_edited_view(ga_edit_list *edits, ga_byte_view input, ga_byte_view *output) {
  if (edits->count)
    qsort(edits->items, (size_t)edits->count, sizeof *edits->items, compare_edit_offsets);
  uint64_t previous_end = 0;
  uint64_t deleted_bytes = 0;
  for (int i = 0; i < edits->count; i++) {
    ga_edit *edit = &edits->items[i];
    if (edit->offset < previous_end || edit->offset > input.size ||
        edit->size > input.size - edit->offset)
      return ga_format_string("it is corrupt: two of its structures overlap at byte %llu",
                              (unsigned long long)edit->offset);
    edit->output_offset = edit->offset - deleted_bytes;
    deleted_bytes += edit->kind == GA_EDIT_DELETE ? edit->size : 0;
    previous_end = edit->offset + edit->size;
  }
  edits->input = input;
  edits->output = (ga_byte_source){.read = read_edited_bytes, .handle = edits, .is_seekable = true};
  *output = (ga_byte_view){&edits->output, 0, input.size - deleted_bytes};
  return nullptr;
}

void ga_free_edit_list(ga_edit_list *edits) {
  ga_pool_free(edits->items);
  ga_pool_free(edits->literals.bytes);
  ga_pool_free(edits->output.window);
}
