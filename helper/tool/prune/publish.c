/* Moves the staged files to their paths. Every step that can run out of disk space precedes the
 * first rename. */
#include "prune.h"
#ifndef _WIN32

static bool reject_output_path(const ga_prune_run *run, const char *reason) {
  return ga_report_error(run->context, GA_EXIT_BAD_INPUT, "--output %s %s.",
                         ga_quote_string(run->output_path), reason);
}

bool ga_validate_output_path(ga_prune_run *run) {
  char *path = ga_format_string("%s", run->output_path);
  size_t length = strlen(path);
  bool has_trailing_slash = length && path[length - 1] == '/';
  while (length > 1 && path[length - 1] == '/')
    path[--length] = '\0';
  const char *resolved = ga_get_real_path(ga_get_absolute_path(path));
  if (!run->is_directory && has_trailing_slash && ga_get_file_type(resolved) == GA_FILE_MISSING)
    run->new_output_directory = resolved;
  if (!run->is_directory && (has_trailing_slash || ga_get_file_type(resolved) == GA_FILE_DIRECTORY))
    resolved =
        ga_get_real_path(ga_format_string("%s/%s", resolved, ga_get_base_name(run->input_path)));
  ga_file_type type = ga_get_file_type(resolved);
  ga_string_list names = {0};
  const char *parent =
      ga_get_parent_directory(run->new_output_directory ? run->new_output_directory : resolved);
  if (!length || ga_get_file_type(parent) != GA_FILE_DIRECTORY)
    return reject_output_path(run, "is in a directory that does not exist. Create that first");
  if (ga_get_input_relative_path(run, resolved))
    return reject_output_path(run, "is the input, or is inside it. To replace the input, use "
                                   "--in-place");
  if (type != GA_FILE_MISSING &&
      (run->is_directory ? ga_list_directory(resolved, &names) || names.count
                         : type != GA_FILE_REGULAR))
    return reject_output_path(run, run->is_directory
                                       ? "exists, and is not an empty directory. Name a new one"
                                       : "exists, and is not a regular file. Name a new file");
  run->output_path = resolved;
  return true;
}

static bool report_publish_error(const ga_prune_run *run, const char *path, const char *error) {
  return !error || ga_report_error(run->context, GA_EXIT_BAD_INPUT, "%s cannot be written: %s.",
                                   ga_escape_unprintable(path), error);
}

static const char *stage_unchanged_input(ga_prune_run *run, ga_scan *scan, void *argument,
                                         int index) {
  (void)index;
  ga_disk_file *file = argument;
  ga_input input;
  const char *error = ga_open_disk_input(file->real_path, &input);
  error = error ? error : ga_create_staged_output(run, file, &file->replacement);
  if (!error)
    error = ga_write_view((ga_output_stream){.run = run, .scan = scan, .file = file->replacement},
                          input.view);
  ga_close_input(&input);
  return ga_format_file_error(file->path, error ? error : ga_finish_replacement(run, file));
}

static bool link_replacements(const ga_prune_run *run) {
  for (int i = 0; i < run->file_count; i++) {
    const ga_disk_file *file = run->files[i];
    ga_file_status status;
    if (!file->replacement)
      continue;
    if (ga_get_file_status(file->real_path, &status) || status.version != file->status.version)
      return ga_report_error(run->context, GA_EXIT_BAD_INPUT,
                             "%s changed while it was pruned. Run the command again.",
                             ga_escape_unprintable(file->path));
    if (!report_publish_error(run, file->path, ga_staged_file_link(file->replacement)))
      return false;
  }
  return true;
}

static bool rename_replacements(ga_prune_run *run) {
  for (int i = 0; i < run->file_count; i++) {
    const ga_disk_file *file = run->files[i];
    const char *path = run->output_path ? run->output_path : file->real_path;
    if (!file->replacement)
      continue;
    if (!report_publish_error(run, path, ga_staged_file_publish(file->replacement, path)))
      return false;
    run->published_count++;
  }
  return true;
}

bool ga_publish_files(ga_prune_run *run) {
  ga_directory_tree tree = {0};
  if (run->is_directory)
    tree = ga_list_directory_tree(run);
  else if (!run->file_count)
    ga_add_disk_file(run, run->input_path);
  run->size = run->is_directory ? 0 : run->files[0]->status.size;
  for (int i = 0; i < tree.count; i++)
    run->size += tree.items[i].status.type == GA_FILE_REGULAR ? tree.items[i].status.size : 0;
  run->new_size = run->size;
  for (int i = 0; i < run->file_count; i++)
    if (ga_get_input_relative_path(run, run->files[i]->real_path))
      run->new_size += run->files[i]->new_size - run->files[i]->status.size;
  if (run->is_dry_run)
    return true;
  if (run->output_path && !run->is_directory && !run->files[0]->replacement &&
      !ga_run_prune_tasks(run, stage_unchanged_input, run->files[0], 1))
    return false;
  return link_replacements(run) &&
         (run->output_path && run->is_directory ? ga_copy_directory_tree(run, &tree)
                                                : rename_replacements(run));
}

#endif
