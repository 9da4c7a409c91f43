/* Writes the pruned copy of a directory under a temporary name, and renames it when it is
 * complete. */
#include "../scan/walk.h"
#include "prune.h"
#ifndef _WIN32

typedef struct {
  const ga_directory_tree *tree;
  const char *temp_root;
  ga_hash_table file_by_path; /* maps a replaced file's path to its index in run->files */
} tree_copy;

static void record_tree_error(ga_directory_tree *tree, const char *path, const char *error) {
  tree->error = tree->error ? tree->error : ga_format_file_error(path, error);
}

ga_directory_tree ga_list_directory_tree(const ga_prune_run *run) {
  ga_directory_tree tree = {0};
  GA_ARRAY_APPEND(tree.items, tree.count, ((ga_tree_entry){"", {.type = GA_FILE_DIRECTORY}}));
  for (int i = 0; i < tree.count; i++) {
    if (tree.items[i].status.type != GA_FILE_DIRECTORY)
      continue;
    const char *parent = tree.items[i].path;
    const char *directory = ga_format_string("%s/%s", run->real_input_path, parent);
    ga_string_list names = {0};
    record_tree_error(&tree, directory, ga_list_directory(directory, &names));
    for (int j = 0; j < names.count; j++) {
      ga_tree_entry entry = {
          .path = ga_format_string("%s%s%s", parent, *parent ? "/" : "", names.items[j])};
      char *path = ga_format_string("%s/%s", run->real_input_path, entry.path);
      record_tree_error(&tree, path, ga_get_file_status(path, &entry.status));
      if (entry.status.type == GA_FILE_SPECIAL && !entry.status.is_symlink)
        record_tree_error(&tree, path, "it is a device, a socket or a pipe, which is not copied");
      if (!ga_strip_prefix(names.items[j], GA_TEMP_FILE_PREFIX))
        GA_ARRAY_APPEND(tree.items, tree.count, entry);
      ga_pool_free(path);
      ga_pool_free((void *)names.items[j]);
    }
    ga_pool_free((void *)names.items);
  }
  return tree;
}

static const char *copy_tree_file(ga_prune_run *run, ga_scan *scan, void *argument, int index) {
  (void)scan;
  const tree_copy *copy = argument;
  const ga_tree_entry *entry = &copy->tree->items[index];
  if (entry->status.type == GA_FILE_DIRECTORY)
    return nullptr;
  char *source = ga_format_string("%s/%s", run->real_input_path, entry->path);
  char *destination = ga_format_string("%s/%s", copy->temp_root, entry->path);
  int file_index = ga_hash_table_get(&copy->file_by_path, ga_hash_string(entry->path));
  const char *error =
      file_index < 0 ? ga_copy_file(source, destination)
                     : ga_staged_file_publish(run->files[file_index]->replacement, destination);
  error = error ? ga_format_file_error(source, ga_format_string("it cannot be copied: %s", error))
                : nullptr;
  ga_pool_free(source);
  ga_pool_free(destination);
  return error;
}

static bool report_tree_error(const ga_prune_run *run, const char *error) {
  return !error || ga_report_error(run->context, GA_EXIT_BAD_INPUT, "%s cannot be written: %s.",
                                   ga_escape_unprintable(run->output_path), error);
}

static bool populate_tree_copy(ga_prune_run *run, tree_copy *copy) {
  const ga_directory_tree *tree = copy->tree;
  const char *error = nullptr;
  for (int i = 1; !error && i < tree->count; i++)
    if (tree->items[i].status.type == GA_FILE_DIRECTORY)
      error = ga_create_directory(ga_format_string("%s/%s", copy->temp_root, tree->items[i].path));
  if (!report_tree_error(run, error) || !ga_run_prune_tasks(run, copy_tree_file, copy, tree->count))
    return false;
  /* Copy the directory attributes last, because a mode may be read-only. */
  for (int i = tree->count - 1; !error && i >= 0; i--)
    if (tree->items[i].status.type == GA_FILE_DIRECTORY)
      error = ga_copy_directory_attributes(
          ga_format_string("%s/%s", run->real_input_path, tree->items[i].path),
          ga_format_string("%s/%s", copy->temp_root, tree->items[i].path));
  return report_tree_error(run, error ? error : ga_rename_path(copy->temp_root, run->output_path));
}

bool ga_copy_directory_tree(ga_prune_run *run, const ga_directory_tree *tree) {
  if (tree->error)
    return ga_report_error(run->context, GA_EXIT_BAD_INPUT, "%s.", tree->error);
  tree_copy copy = {.tree = tree,
                    .temp_root =
                        ga_create_temp_directory(ga_get_parent_directory(run->output_path))};
  if (!copy.temp_root)
    return report_tree_error(run, "no directory can be created beside it");
  for (int i = 0; i < run->file_count; i++)
    if (run->files[i]->replacement)
      ga_hash_table_set(&copy.file_by_path,
                        ga_hash_string(ga_get_input_relative_path(run, run->files[i]->real_path)),
                        i);
  if (populate_tree_copy(run, &copy))
    return true;
  for (int i = tree->count - 1; i >= 0; i--)
    ga_remove_path(ga_format_string("%s/%s", copy.temp_root, tree->items[i].path));
  return false;
}

#endif
