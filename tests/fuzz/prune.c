/* libFuzzer harness for the parts of gpuarch prune that parse and rewrite untrusted bytes:
 * binaries, zip directories and RECORD files. */
#include "../../helper/tool/prune/prune.h"

#include <stdlib.h>

static void assert_true(bool condition) {
  if (!condition)
    abort();
}

static ga_string_buffer read_whole_view(ga_byte_view view) {
  ga_string_buffer content = {.bytes = ga_pool_alloc(view.size), .size = view.size};
  assert_true(ga_view_read(view, 0, content.bytes, content.size));
  return content;
}

/* Returns the pruned binary, or an empty buffer if `content` is invalid or has nothing to remove.
 */
static ga_string_buffer prune_buffer(ga_scan *scan, ga_string_buffer content,
                                     ga_prune_rules rules) {
  ga_input input;
  ga_open_memory_input(&content, &input);
  ga_checked_binary checked = {.binary = {.path = "input"}};
  rules.checked_binary = &checked;
  ga_edit_list edits = {0};
  ga_byte_view output;
  if (ga_reread_binary(scan, input.view, &checked.binary) ||
      ga_rewrite_binary(scan, &rules, input.view, &edits) || !edits.removed_bytes ||
      ga_open_edited_view(&edits, input.view, &output))
    return (ga_string_buffer){0};
  assert_true(output.size <= content.size && edits.removed_bytes < content.size);
  return read_whole_view(output);
}

/* Prunes `content` twice, so that the second pass parses the rewriter's output. */
static void fuzz_binary(ga_string_buffer content) {
  static const int gpus[] = {80, 86, 87, 90, 120};
  ga_scan scan = {0};
  ga_prune_rules rules = {.keep_ptx = content.size % 7 == 6,
                          .can_empty_containers = content.size % 3 == 0};
  ga_arch_list_add(&rules.gpus, gpus[content.size % GA_ARRAY_LENGTH(gpus)], 0, GA_REAL_AND_VIRTUAL);
  ga_string_buffer pruned = prune_buffer(&scan, content, rules);
  rules.gpus.items[0].cc = 75;
  rules.can_empty_containers = true;
  if (pruned.size)
    prune_buffer(&scan, pruned, rules);
}

/* Copies the zip archive `content` with regenerated headers, and asserts that the copy lists the
 * same members. */
static void fuzz_zip(ga_string_buffer content) {
  ga_input input;
  ga_open_memory_input(&content, &input);
  ga_zip_directory directory = {0};
  ga_string_buffer copy = {0};
  ga_string_buffer headers = {0};
  if (ga_read_zip_directory(input.view, &directory) || directory.comment.size)
    return;
  for (int i = 0; i < directory.count; i++) {
    ga_zip_entry entry = directory.entries[i];
    ga_byte_view data;
    ga_byte_view extra;
    if (ga_locate_zip_data(input.view, &entry, &data, &extra))
      return;
    entry.header_offset = copy.size;
    ga_format_local_header(&entry, (uint8_t *)read_whole_view(extra).bytes, extra.size, &copy);
    ga_buffer_append_bytes(&copy, read_whole_view(data).bytes, data.size);
    ga_format_central_header(&entry, &headers);
  }
  ga_format_end_of_central_directory(&directory, copy.size, headers.size, &headers);
  ga_buffer_append_bytes(&copy, headers.bytes, headers.size);
  ga_open_memory_input(&copy, &input);
  ga_zip_directory copied = {0};
  if (ga_find_bytes((uint8_t *)headers.bytes, headers.size, "PK\6\7", 4))
    return; /* A member name can contain the Zip64 locator's signature. */
  assert_true(!ga_read_zip_directory(input.view, &copied) && copied.count == directory.count);
  for (int i = 0; i < copied.count; i++)
    assert_true(ga_string_equals(copied.entries[i].name, directory.entries[i].name) &&
                copied.entries[i].content.size == directory.entries[i].content.size);
}

static ga_pruned_binary *find_library_row(void *argument, const char *name) {
  return strstr(name, ".so") ? argument : nullptr;
}

/* ga_update_record_file must be idempotent. */
static void fuzz_record(ga_string_buffer content) {
  ga_pruned_binary binary = {.removed_bytes = 1, .new_size = content.size};
  ga_string_buffer first = {0};
  ga_string_buffer second = {0};
  if (ga_update_record_file(content, find_library_row, &binary, &first))
    assert_true(ga_update_record_file(first, find_library_row, &binary, &second) &&
                first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0);
}

static void dispatch_input(void *argument) {
  ga_string_buffer content = *(ga_string_buffer *)argument;
  if (content.size >= 2 && memcmp(content.bytes, "PK", 2) == 0)
    fuzz_zip(content);
  else if (content.size && ga_is_letter(*content.bytes) && *content.bytes != 'P')
    fuzz_record(content);
  else
    fuzz_binary(content);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  assert_true(ga_pool_run(dispatch_input, &(ga_string_buffer){(char *)bytes, size, size}));
  return 0;
}
