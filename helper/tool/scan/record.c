/* Stores the records of a traversal in a list that is sorted by path. */
#include "walk.h"

#include <stdlib.h>

static constexpr int MAX_SYMLINK_DEPTH = 40;
static constexpr int MAX_COPIED_RECORDS = 1000000;

ga_record *ga_add_record(ga_record_list *records, ga_record_kind kind, const char *path,
                         const char *text) {
  ga_record record = {.kind = kind, .path = ga_copy_substring(path, strlen(path)), .text = text};
  GA_ARRAY_APPEND(records->items, records->count, record);
  return &records->items[records->count - 1];
}

ga_record *ga_emit_record(ga_scan *scan, ga_record_kind kind, const char *path, const char *text) {
  return ga_add_record(&scan->worker->records, kind, path, text);
}

static int compare_record_paths(const void *left, const void *right) {
  const ga_record *first = left;
  const ga_record *second = right;
  int order = strcmp(first->path, second->path);
  if (!order)
    order = (int)first->kind - (int)second->kind;
  return order || !first->text || !second->text ? order : strcmp(first->text, second->text);
}

void ga_sort_records(ga_record_list *records) {
  int retained_count = 0;
  for (int i = 0; i < records->count; i++)
    if (!records->items[i].is_deleted)
      records->items[retained_count++] = records->items[i];
  if (retained_count &&
      (retained_count != records->count || retained_count != records->sorted_count))
    qsort(records->items, (size_t)retained_count, sizeof *records->items, compare_record_paths);
  records->count = records->sorted_count = retained_count;
}

static int find_record_lower_bound(const ga_record_list *records, const char *path,
                                   ga_record_kind kind) {
  ga_record key = {.kind = kind, .path = path};
  int low = 0;
  for (int high = records->sorted_count; low < high;) {
    int middle = low + (high - low) / 2;
    if (compare_record_paths(&records->items[middle], &key) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

int ga_find_record_lower_bound(const ga_record_list *records, const char *path) {
  return find_record_lower_bound(records, path, GA_RECORD_TREE);
}

ga_record *ga_find_record(const ga_record_list *records, const char *path, ga_record_kind kind) {
  int i = find_record_lower_bound(records, path, kind);
  bool found = i < records->sorted_count && records->items[i].kind == kind &&
               ga_string_equals(records->items[i].path, path);
  return found ? &records->items[i] : nullptr;
}

bool ga_record_has_prefix(const ga_record_list *records, int index, const char *prefix) {
  return index < records->sorted_count && ga_strip_prefix(records->items[index].path, prefix);
}

bool ga_copy_record(ga_record_list *records, int index, const char *prefix, const char *suffix) {
  ga_record copy = records->items[index];
  if (records->count - records->sorted_count == MAX_COPIED_RECORDS)
    ga_add_record(records, GA_RECORD_ERROR, prefix,
                  ga_format_string("it has more than the limit of %d binaries and links",
                                   MAX_COPIED_RECORDS));
  if (records->count - records->sorted_count > MAX_COPIED_RECORDS)
    return false;
  copy.path = ga_format_string("%s%s", prefix, suffix);
  copy.is_deleted = false;
  GA_ARRAY_APPEND(records->items, records->count, copy);
  return true;
}

size_t ga_get_package_prefix_length(const char *path) {
  const char *last_separator = strrchr(path, GA_MEMBER_SEPARATOR[0]);
  return last_separator ? (size_t)(last_separator + 1 - path) : 0;
}

char *ga_resolve_member_symlinks(const ga_record_list *records, const char *path,
                                 size_t root_length) {
  ga_string_buffer resolved = {0};
  ga_buffer_append_bytes(&resolved, path, root_length);
  char *pending_path = ga_copy_substring(path + root_length, strlen(path + root_length));
  int symlink_count = 0;
  for (const char *remainder = pending_path; *remainder && symlink_count <= MAX_SYMLINK_DEPTH;) {
    const char *component = remainder;
    size_t size = strcspn(component, "/");
    size_t parent_length = resolved.size;
    remainder += size + (component[size] == '/');
    if (size == 2 && ga_strip_prefix(component, "..")) {
      const char *slash = strrchr(resolved.bytes + root_length, '/');
      resolved.size = slash ? (size_t)(slash - resolved.bytes) : root_length;
    } else if (size > 1 || (size && *component != '.')) {
      ga_buffer_append_bytes(&resolved, "/", resolved.size > root_length);
      ga_buffer_append_bytes(&resolved, component, size);
      const ga_record *link = ga_find_record(records, resolved.bytes, GA_RECORD_SYMLINK);
      if (link && ga_get_package_prefix_length(link->path)) {
        char *expanded_path = ga_format_string("%s/%s", link->text, remainder);
        ga_pool_free(pending_path);
        remainder = pending_path = expanded_path;
        resolved.size = *link->text == '/' ? root_length : parent_length;
        symlink_count++;
      }
    }
    resolved.bytes[resolved.size] = '\0';
  }
  ga_pool_free(pending_path);
  if (symlink_count <= MAX_SYMLINK_DEPTH)
    return resolved.bytes;
  ga_pool_free(resolved.bytes);
  return nullptr;
}

/* Copies the records of a hard link's target file to the link's path, because the link remains when
 * the target file is deleted or excluded. */
void ga_expand_hard_links(ga_record_list *records) {
  for (int i = 0; i < records->sorted_count; i++) {
    ga_record link = records->items[i];
    if (link.kind != GA_RECORD_HARD_LINK)
      continue;
    char *package_prefix = ga_copy_substring(link.path, ga_get_package_prefix_length(link.path));
    char *target = ga_format_string("%s%s", package_prefix, link.text);
    size_t size = strlen(target);
    for (int j = ga_find_record_lower_bound(records, target);
         ga_record_has_prefix(records, j, target); j++) {
      const char *remainder = records->items[j].path + size;
      if ((*remainder && *remainder != GA_MEMBER_SEPARATOR[0]) ||
          !ga_copy_record(records, j, link.path, remainder))
        break;
    }
    ga_pool_free(package_prefix);
    ga_pool_free(target);
  }
  for (int i = 0; i < records->count; i++)
    records->items[i].is_deleted |= records->items[i].kind == GA_RECORD_HARD_LINK;
  ga_sort_records(records);
}
