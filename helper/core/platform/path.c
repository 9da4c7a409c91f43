#include "internal.h"

const char *ga_get_base_name(const char *path) {
  const char *name = path;
  for (; *path; path++)
    if (*path == '/' || (*GA_EXECUTABLE_SUFFIX && *path == '\\'))
      name = path + 1;
  return name;
}

const char *ga_get_parent_directory(const char *path) {
  size_t size = (size_t)(ga_get_base_name(path) - path);
  return size ? ga_copy_substring(path, size > 1 ? size - 1 : 1) : ".";
}
