/* The stages of gpuarch prune. */
#include "prune.h"
#ifndef _WIN32

#include <stdlib.h>

static uint64_t get_input_size(const ga_pruned_binary *binary) {
  return binary->zip_entry ? binary->zip_entry->content.size : binary->file->status.size;
}

static int compare_descending_sizes(const void *left, const void *right) {
  uint64_t first = get_input_size(*(ga_pruned_binary *const *)left);
  uint64_t second = get_input_size(*(ga_pruned_binary *const *)right);
  return (first < second) - (first > second);
}

/* The largest binary starts first, so that the threads finish at about the same time. */
static bool rewrite_binaries(ga_prune_run *run) {
  ga_pruned_binary **queue = nullptr;
  int count = 0;
  for (int i = 0; i < run->binary_count; i++)
    if (!run->binaries[i].skip_reason)
      GA_ARRAY_APPEND(queue, count, &run->binaries[i]);
  if (count)
    qsort((void *)queue, (size_t)count, sizeof *queue, compare_descending_sizes);
  return ga_run_prune_tasks(run, ga_prune_binary, (void *)queue, count);
}

static bool create_output_directory(const ga_prune_run *run, bool *has_created_directory) {
  if (!run->new_output_directory)
    return true;
  const char *error = ga_create_directory(run->new_output_directory);
  *has_created_directory = !error;
  /* A concurrent prune process may have created the directory. */
  return !error || ga_get_file_type(run->new_output_directory) == GA_FILE_DIRECTORY ||
         ga_report_error(run->context, GA_EXIT_BAD_INPUT, "%s cannot be created: %s.",
                         ga_escape_unprintable(run->new_output_directory), error);
}

static bool run_prune_stages(ga_prune_run *run, bool *has_created_directory) {
  ga_binary_inventory inventory = ga_build_binary_inventory(run->scan, nullptr);
  if (!ga_list_prune_targets(run, &inventory) || !ga_evaluate_original_binaries(run, &inventory))
    return false;
  ga_string_list records = run->is_dry_run ? (ga_string_list){0} : ga_find_installed_records(run);
  ga_prepare_staging();
  return create_output_directory(run, has_created_directory) && rewrite_binaries(run) &&
         ga_evaluate_pruned_binaries(run, &inventory) &&
         ga_run_prune_tasks(run, ga_write_wheel, nullptr, run->file_count) &&
         ga_run_prune_tasks(run, ga_write_installed_records, &records, 1) && ga_publish_files(run);
}

bool ga_prune_input(ga_prune_run *run) {
  run->real_input_path = ga_get_real_path(run->input_path);
  run->is_directory = ga_get_file_type(run->real_input_path) == GA_FILE_DIRECTORY;
  if (run->output_path && !ga_validate_output_path(run))
    return false;
  bool has_created_directory = false;
  bool has_succeeded = run_prune_stages(run, &has_created_directory);
  for (int i = 0; i < run->binary_count; i++)
    ga_staged_file_close(run->binaries[i].zip_data);
  for (int i = 0; i < run->file_count; i++)
    ga_staged_file_close(run->files[i]->replacement);
  if (!has_succeeded && has_created_directory)
    ga_remove_path(run->new_output_directory);
  if (!has_succeeded && run->published_count)
    ga_add_hint(run->context, "%d files were pruned before that, and all others are unchanged.",
                run->published_count);
  else if (!has_succeeded)
    ga_add_hint(run->context, "Nothing was written.");
  return has_succeeded;
}

#endif
