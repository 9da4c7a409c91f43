/* Directory iteration with a callback, for directories too large to list in memory. */
#include "../../core/platform/internal.h"

#include "tool_platform.h"

static void stat_and_visit_entry(const char *directory, const char *name,
                                 ga_directory_visitor *visit, void *argument) {
  char *path = ga_format_string("%s/%s", directory, name);
  visit(argument, name, ga_get_file_type(path), ga_is_symlink(path));
  ga_pool_free(path);
}

#ifdef _WIN32

const char *ga_visit_directory(const char *path, ga_directory_visitor *visit, void *argument) {
  ga_string_list names = {0};
  const char *error = ga_list_directory(path, &names);
  for (int i = 0; i < names.count; i++)
    stat_and_visit_entry(path, names.items[i], visit, argument);
  return error;
}

#else

const char *ga_visit_directory(const char *path, ga_directory_visitor *visit, void *argument) {
  DIR *directory = opendir(path);
  if (!directory)
    return strerror(errno);
  for (struct dirent *entry; (errno = 0, entry = readdir(directory));) {
    if (ga_string_equals(entry->d_name, ".") || ga_string_equals(entry->d_name, ".."))
      continue;
    /* Most file systems set d_type, which saves two system calls per entry. */
    if (entry->d_type == DT_REG || entry->d_type == DT_DIR)
      visit(argument, entry->d_name, entry->d_type == DT_REG ? GA_FILE_REGULAR : GA_FILE_DIRECTORY,
            false);
    else
      stat_and_visit_entry(path, entry->d_name, visit, argument);
  }
  const char *error = errno ? strerror(errno) : nullptr;
  closedir(directory);
  return error;
}

#endif
