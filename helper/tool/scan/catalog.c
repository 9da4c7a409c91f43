/* Converts the records of an input's traversal to scan results, and indexes the binaries by path
 * and by file name. */
#include "walk.h"

typedef struct {
  int binary_index, next_index; /* next_index: next entry with the same file name, or -1 */
} catalog_name_entry;

typedef struct ga_catalog {
  ga_record_list *records_by_input;
  ga_hash_table binary_by_real_path; /* index in scan->binaries */
  ga_hash_table tree_record_by_path; /* keyed by input index and display path */
  ga_hash_table first_entry_by_name; /* index in `names` */
  catalog_name_entry *names;
  int name_count;
} ga_catalog;

static char *format_display_path(const char *path) {
  char *display_path = ga_copy_substring(path, strlen(path));
  for (char *separator = display_path; (separator = strchr(separator, GA_MEMBER_SEPARATOR[0]));)
    *separator = '!';
  return display_path;
}

static uint64_t hash_package_path(int input_index, const char *display_path, size_t size) {
  return ga_update_hash(
      ga_update_hash(GA_INITIAL_HASH, (const char *)&input_index, sizeof input_index), display_path,
      size);
}

static const ga_file_tree *find_enclosing_tree(const ga_record_list *records, const char *path) {
  char *prefix = ga_copy_substring(path, ga_get_package_prefix_length(path));
  const ga_record *record = ga_find_record(records, prefix, GA_RECORD_TREE);
  ga_pool_free(prefix);
  return record ? record->payload : nullptr;
}

static void add_catalog_name(ga_catalog *catalog, const char *path, int binary_index) {
  uint64_t key = ga_hash_string(ga_get_base_name(path + ga_get_package_prefix_length(path)));
  GA_ARRAY_APPEND(
      catalog->names, catalog->name_count,
      ((catalog_name_entry){binary_index, ga_hash_table_get(&catalog->first_entry_by_name, key)}));
  ga_hash_table_set(&catalog->first_entry_by_name, key, catalog->name_count - 1);
}

static void add_binary_to_catalog(ga_scan *scan, const ga_record_list *records, ga_record *record) {
  ga_binary binary = *(const ga_binary *)record->payload;
  const ga_file_tree *tree = find_enclosing_tree(records, record->path);
  binary.path = format_display_path(record->path);
  binary.package_prefix_length = ga_get_package_prefix_length(record->path);
  binary.real_path = binary.package_prefix_length
                         ? ga_format_string("/%s", binary.path + binary.package_prefix_length)
                     : record->text ? record->text
                                    : binary.path;
  binary.input_index = scan->input_count - 1;
  binary.is_in_oci_image = tree && tree->is_oci_image;
  record->index_or_depth = scan->binary_count;
  GA_ARRAY_APPEND(scan->binaries, scan->binary_count, binary);
  if (!binary.package_prefix_length && !ga_hash_table_contains(&scan->catalog->binary_by_real_path,
                                                               ga_hash_string(binary.real_path)))
    ga_hash_table_set(&scan->catalog->binary_by_real_path, ga_hash_string(binary.real_path),
                      record->index_or_depth);
  add_catalog_name(scan->catalog, record->path, record->index_or_depth);
}

static void append_scan_diagnostic(ga_scan *scan, ga_record_kind kind, const char *path,
                                   const char *reason) {
  ga_string_list *messages = kind == GA_RECORD_ERROR     ? &scan->errors
                             : kind == GA_RECORD_WARNING ? &scan->warnings
                                                         : &scan->notices;
  const char *message =
      ga_format_string("%s%s %s", ga_escape_unprintable(format_display_path(path)),
                       kind == GA_RECORD_WARNING ? "" : ":", reason);
  if (!messages->count || !ga_string_equals(messages->items[messages->count - 1], message))
    ga_string_list_append(messages, message);
}

static int find_binary_index(const ga_record_list *records, const char *path) {
  const ga_record *record = path ? ga_find_record(records, path, GA_RECORD_BINARY) : nullptr;
  return record ? record->index_or_depth : -1;
}

/* In conda, deb and rpm packages, a symlink's target is commonly in another package. */
static bool can_link_outside_package(const char *path, const ga_file_tree *tree) {
  return !tree->is_oci_image &&
         (strstr(path, ".conda" GA_MEMBER_SEPARATOR) || strstr(path, ".deb" GA_MEMBER_SEPARATOR) ||
          strstr(path, ".rpm" GA_MEMBER_SEPARATOR) ||
          ga_file_tree_contains(tree, "info/index.json"));
}

static void add_symlink_to_catalog(ga_scan *scan, const ga_record_list *records,
                                   const ga_record *link) {
  size_t root_length = ga_get_package_prefix_length(link->path);
  char *target =
      root_length ? ga_resolve_member_symlinks(records, link->path, root_length) : nullptr;
  int binary_index = root_length ? find_binary_index(records, target)
                                 : ga_hash_table_get(&scan->catalog->binary_by_real_path,
                                                     ga_hash_string(link->text));
  const ga_file_tree *tree = root_length ? find_enclosing_tree(records, link->path) : nullptr;
  if (binary_index >= 0) {
    add_catalog_name(scan->catalog, link->path, binary_index);
  } else if (tree && ga_is_link_target_required(scan, link->path) &&
             !(target && ga_file_tree_contains(tree, target + root_length))) {
    if (can_link_outside_package(link->path, tree))
      append_scan_diagnostic(
          scan, GA_RECORD_WARNING, link->path,
          "is a link to a file outside this package, so check the package that has "
          "that file too");
    else
      append_scan_diagnostic(scan, GA_RECORD_ERROR, link->path, GA_DANGLING_LINK_MESSAGE);
  }
  ga_pool_free(target);
}

void ga_merge_records_into_scan(ga_scan *scan, const char *input_path) {
  ga_record_list *records = &scan->worker->records;
  ga_sort_records(records);
  ga_expand_hard_links(records);
  ga_merge_oci_images(records, input_path);
  if (!scan->catalog)
    scan->catalog = ga_pool_alloc(sizeof *scan->catalog);
  GA_ARRAY_APPEND(scan->catalog->records_by_input, scan->input_count, *records);
  int unopened_count = 0;
  for (int i = 0; i < records->count; i++) {
    ga_record *record = &records->items[i];
    record->index_or_depth = -1;
    if (record->kind == GA_RECORD_TREE) {
      char *display_path = format_display_path(record->path);
      ga_hash_table_set(
          &scan->catalog->tree_record_by_path,
          hash_package_path(scan->input_count - 1, display_path, strlen(display_path)), i);
      ga_pool_free(display_path);
    } else if (record->kind == GA_RECORD_EXCLUDED || ga_is_excluded_from_walk(scan, record->path)) {
      record->is_deleted = true;
      ga_string_list_append(&scan->excluded_paths, format_display_path(record->path));
    } else if (record->kind == GA_RECORD_BINARY) {
      add_binary_to_catalog(scan, records, record);
    } else if (record->kind == GA_RECORD_METADATA) {
      ga_package_metadata metadata = *(const ga_package_metadata *)record->payload;
      metadata.path = format_display_path(record->path);
      GA_ARRAY_APPEND(scan->metadata_files, scan->metadata_count, metadata);
    } else if (record->lacks_libarchive) {
      unopened_count++;
    } else if (record->kind >= GA_RECORD_ERROR) {
      append_scan_diagnostic(scan, record->kind, record->path, record->text);
    }
  }
  if (unopened_count)
    ga_string_list_append(
        &scan->notices,
        ga_format_string("%d archive%s of data, because libarchive is not installed",
                         unopened_count, unopened_count > 1 ? "s" : ""));
  for (int i = 0; i < records->count; i++)
    if (records->items[i].kind == GA_RECORD_SYMLINK && !records->items[i].is_deleted)
      add_symlink_to_catalog(scan, records, &records->items[i]);
}

int ga_find_binary(ga_scan *scan, const ga_binary *referrer, const char *path) {
  const ga_catalog *catalog = scan->catalog;
  if (!referrer->package_prefix_length)
    return ga_hash_table_get(&catalog->binary_by_real_path, ga_hash_string(ga_get_real_path(path)));
  int tree_index = ga_hash_table_get(
      &catalog->tree_record_by_path,
      hash_package_path(referrer->input_index, referrer->path, referrer->package_prefix_length));
  if (tree_index < 0)
    return -1;
  const ga_record_list *records = &catalog->records_by_input[referrer->input_index];
  char *full_path = ga_format_string("%s%s", records->items[tree_index].path, path);
  char *target = ga_resolve_member_symlinks(records, full_path, referrer->package_prefix_length);
  int binary_index = find_binary_index(records, target);
  ga_pool_free(full_path);
  ga_pool_free(target);
  return binary_index;
}

/* *cursor is one more than the catalog->names index of the previous result. */
int ga_find_next_binary_by_name(const ga_scan *scan, const char *name, int *cursor) {
  const ga_catalog *catalog = scan->catalog;
  int next_index = *cursor ? catalog->names[*cursor - 1].next_index
                           : ga_hash_table_get(&catalog->first_entry_by_name, ga_hash_string(name));
  if (next_index < 0)
    return -1;
  *cursor = next_index + 1;
  return catalog->names[next_index].binary_index;
}
