/* Files through which the processes of a build communicate with `gpuarch run`. */
#include "launcher.h"

const char *ga_get_nonempty_env(const char *name) {
  const char *value = ga_os_get_env(name);
  return value && *value ? value : nullptr;
}

bool ga_create_directories(const char *path) {
  const char *parent = ga_get_parent_directory(path);
  if (ga_get_file_type(parent) == GA_FILE_MISSING && strlen(parent) < strlen(path))
    ga_create_directories(parent);
  ga_create_directory(path);
  return ga_get_file_type(path) == GA_FILE_DIRECTORY;
}

/* Each distinct `text` is a separate file, so that parallel compilers need no lock. */
void ga_write_run_entry_file(const char *kind, const char *text) {
  const char *run_directory = ga_get_nonempty_env(GA_RUN_DIRECTORY);
  if (run_directory)
    ga_write_file(ga_format_string("%s/%s-%016llx", run_directory, kind,
                                   (unsigned long long)ga_hash_string(text)),
                  text);
}

ga_string_list ga_read_run_entry_files(const char *run_directory, const char *kind) {
  ga_string_list names = ga_list_directory_sorted(run_directory, nullptr);
  const char *prefix = ga_format_string("%s-", kind);
  ga_string_list items = {0};
  for (int i = 0; i < names.count; i++)
    if (ga_strip_prefix(names.items[i], prefix))
      ga_string_list_append(
          &items, ga_read_small_file(ga_format_string("%s/%s", run_directory, names.items[i])));
  ga_string_list_sort(&items);
  return items;
}

void ga_remove_run_directory(const char *run_directory) {
  ga_string_list names = ga_list_directory_sorted(run_directory, nullptr);
  for (int i = 0; i < names.count; i++) {
    const char *path = ga_format_string("%s/%s", run_directory, names.items[i]);
    if (!ga_is_symlink(path) && ga_get_file_type(path) == GA_FILE_DIRECTORY)
      ga_remove_run_directory(path);
    else
      ga_remove_path(path);
  }
  ga_remove_path(run_directory);
}
