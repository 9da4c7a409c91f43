/* setuptools reuses an extension module in build/ that is newer than its sources, without starting
 * a tool that could be intercepted. To force a rebuild, the modification time of modules compiled
 * for specific GPUs is set to GA_OUTDATED_TIME after the build. */
#include "launcher.h"

#define SETUPTOOLS_ITEM "setuptools"

void ga_register_setuptools_outputs(const ga_string_list *outputs) {
  for (int i = 0; i < outputs->count; i++) {
    const char *path = outputs->items[i];
    const char *suffix = strstr(path, "/build/temp.");
    if (suffix)
      ga_write_run_entry_file(SETUPTOOLS_ITEM, ga_copy_substring(path, (size_t)(suffix - path)));
  }
}

static void invalidate_extension_modules(const char *directory) {
  ga_string_list names = ga_list_directory_sorted(directory, nullptr);
  for (int i = 0; i < names.count; i++) {
    const char *path = ga_format_string("%s/%s", directory, names.items[i]);
    if (ga_is_symlink(path))
      continue;
    if (ga_get_file_type(path) == GA_FILE_DIRECTORY)
      invalidate_extension_modules(path);
    else if (ga_has_token(".so .pyd", strrchr(names.items[i], '.')))
      ga_set_modification_time(path, GA_OUTDATED_TIME);
  }
}

void ga_invalidate_setuptools_modules(const char *run_directory) {
  ga_string_list projects = ga_read_run_entry_files(run_directory, SETUPTOOLS_ITEM);
  ga_string_list directories = {0};
  for (int i = 0; i < projects.count; i++)
    ga_expand_glob(projects.items[i], "build/lib.*", &directories);
  for (int i = 0; i < directories.count; i++)
    invalidate_extension_modules(directories.items[i]);
}
