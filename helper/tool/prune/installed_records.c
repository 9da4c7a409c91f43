/* Finds and updates the RECORD files that list the pruned files of an installed wheel. With
 * --in-place, they may be outside the input, as in `gpuarch prune site-packages/torch`. */
#include "../scan/walk.h"
#include "prune.h"
#ifndef _WIN32

static constexpr double RECORD_TIMEOUT_SECONDS = 60;

typedef struct {
  ga_prune_run *run;
  /* Base names of the binaries, to avoid resolving the path of every RECORD row. */
  ga_hash_table file_names;
  ga_hash_table binary_by_real_path;
  const char *site_directory; /* the directory that the RECORD's paths are relative to */
  int match_count;
} record_search;

static bool is_rewritten_on_disk(const ga_pruned_binary *binary) {
  return !binary->skip_reason && !binary->zip_entry;
}

static record_search create_record_search(ga_prune_run *run) {
  record_search search = {.run = run};
  for (int i = 0; i < run->binary_count; i++) {
    if (!is_rewritten_on_disk(&run->binaries[i]))
      continue;
    const char *real_path = run->binaries[i].file->real_path;
    ga_hash_table_add(&search.file_names, ga_hash_string(ga_get_base_name(real_path)));
    ga_hash_table_set(&search.binary_by_real_path, ga_hash_string(real_path), i);
  }
  return search;
}

static ga_pruned_binary *find_installed_binary(void *argument, const char *name) {
  record_search *search = argument;
  if (!ga_hash_table_contains(&search->file_names, ga_hash_string(ga_get_base_name(name))))
    return nullptr;
  const char *path = *name == '/' ? name : ga_format_string("%s/%s", search->site_directory, name);
  int index =
      ga_hash_table_get(&search->binary_by_real_path, ga_hash_string(ga_get_real_path(path)));
  search->match_count += index >= 0;
  return index < 0 ? nullptr : &search->run->binaries[index];
}

static const char *update_installed_record(record_search *search, const char *path,
                                           ga_string_buffer *updated) {
  ga_string_buffer record = {0};
  const char *error = ga_read_file(path, GA_MAX_RECORD_SIZE, RECORD_TIMEOUT_SECONDS, &record);
  search->site_directory = ga_get_parent_directory(ga_get_parent_directory(path));
  search->match_count = 0;
  if (!error)
    ga_update_record_file(record, find_installed_binary, search, updated);
  ga_pool_free(record.bytes);
  return error;
}

static void add_site_packages_record_files(record_search *search, const char *site_directory,
                                           ga_string_list *records) {
  const char *ignored_error = nullptr;
  ga_string_list names = ga_list_directory_sorted(site_directory, &ignored_error);
  for (int i = 0; i < names.count; i++) {
    if (!ga_has_any_suffix(names.items[i], ".dist-info"))
      continue;
    const char *path =
        ga_format_string("%s/%s/RECORD", ga_get_real_path(site_directory), names.items[i]);
    if (ga_get_file_type(path) != GA_FILE_REGULAR ||
        (search->run->output_path && !ga_get_input_relative_path(search->run, path)))
      continue;
    if (!update_installed_record(search, path, &(ga_string_buffer){0}) && search->match_count)
      ga_string_list_append_unique(records, path);
  }
}

ga_string_list ga_find_installed_records(ga_prune_run *run) {
  record_search search = create_record_search(run);
  ga_hash_table visited = {0};
  ga_string_list records = {0};
  for (int i = 0; i < run->binary_count; i++) {
    if (!is_rewritten_on_disk(&run->binaries[i]))
      continue;
    for (const char *directory = ga_get_parent_directory(run->binaries[i].file->real_path);
         !ga_hash_table_contains(&visited, ga_hash_string(directory));
         directory = ga_get_parent_directory(directory)) {
      ga_hash_table_add(&visited, ga_hash_string(directory));
      /* Site directories to search for RECORD files. A wheel can also install files to the prefix's
       * bin and lib directories. */
      ga_string_list sites = {0};
      ga_expand_glob(directory, "lib/python*/site-packages", &sites);
      ga_string_list_append(&sites, directory);
      for (int j = 0; j < sites.count; j++)
        add_site_packages_record_files(&search, sites.items[j], &records);
    }
  }
  return records;
}

const char *ga_write_installed_records(ga_prune_run *run, ga_scan *scan, void *argument,
                                       int index) {
  (void)index;
  const ga_string_list *paths = argument;
  record_search search = create_record_search(run);
  for (int i = 0; i < paths->count; i++) {
    ga_string_buffer updated = {0};
    ga_disk_file *file = ga_add_disk_file(run, paths->items[i]);
    const char *error = update_installed_record(&search, file->path, &updated);
    if (!error && updated.size &&
        !(error = ga_create_staged_output(run, file, &file->replacement))) {
      error = ga_write_buffer(
          (ga_output_stream){.run = run, .scan = scan, .file = file->replacement}, updated);
      error = error ? error : ga_finish_replacement(run, file);
    }
    ga_pool_free(updated.bytes);
    if (error)
      return ga_format_file_error(file->path, error);
  }
  return nullptr;
}

#endif
