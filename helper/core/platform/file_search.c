#include "internal.h"

static const char *resolve_executable(const char *path) {
  if (*GA_EXECUTABLE_SUFFIX &&
      !strstr(ga_string_to_lower(ga_get_base_name(path)), GA_EXECUTABLE_SUFFIX))
    path = ga_format_string("%s%s", path, GA_EXECUTABLE_SUFFIX);
  return ga_is_executable(path) ? ga_get_absolute_path(path) : NULL;
}

const char *ga_find_program_in_path(const char *search_path, const char *name) {
  if (ga_get_base_name(name) != name)
    return resolve_executable(name);
  ga_string_list directories = ga_split_string(search_path ? search_path : "", GA_PATH_SEPARATOR);
  for (int i = 0; i < directories.count; i++) {
    const char *program = resolve_executable(
        ga_format_string("%s/%s", ga_trim_string(directories.items[i], "\""), name));
    if (program)
      return program;
  }
  return NULL;
}

const char *ga_find_program(const char *name) {
  return ga_find_program_in_path(ga_os_get_env("PATH"), name);
}

ga_string_list ga_list_directory_sorted(const char *path, const char **error) {
  ga_string_list names = {0};
  const char *reason = ga_list_directory(path, &names);
  if (error)
    *error = reason;
  ga_string_list_sort(&names);
  return names;
}

void ga_expand_glob(const char *directory, const char *pattern, ga_string_list *paths) {
  if (!directory)
    return;
  const char *wildcard = strchr(pattern, '*');
  const char *prefix = ga_format_string(
      "%s/%s", directory,
      wildcard ? ga_copy_substring(pattern, (size_t)(wildcard - pattern)) : pattern);
  if (!wildcard) {
    if (ga_get_file_type(prefix) != GA_FILE_MISSING)
      ga_string_list_append_unique(paths, prefix);
    return;
  }
  const char *parent = ga_get_parent_directory(prefix);
  ga_string_list names = ga_list_directory_sorted(parent, NULL);
  for (int i = 0; i < names.count; i++)
    if (ga_strip_prefix(names.items[i], ga_get_base_name(prefix)))
      ga_expand_glob(parent, ga_format_string("%s%s", names.items[i], wildcard + 1), paths);
}

const char *ga_read_small_file(const char *path) {
  ga_string_buffer contents = {0};
  return ga_read_file(path, 1 << 20, 1, &contents) ? "" : ga_buffer_get_string(&contents);
}
