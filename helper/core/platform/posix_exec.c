/* Replaces this process by another program, on POSIX systems. */
#include "internal.h"
#ifndef _WIN32

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

const char *ga_exec_command(const ga_string_list *command) {
  size_t size = (size_t)command->count * sizeof(char *);
  char **argv = (char **)ga_pool_alloc(size + sizeof(char *));
  memcpy((void *)argv, (const void *)command->items, size);
  execvp(argv[0], argv); /* Unlike execv, execvp also runs a script without a #! line. */
  return strerror(errno);
}

const char *ga_get_executable_path(void) {
  char path[4096] = "/proc/self/exe";
#ifdef __APPLE__
  uint32_t size = sizeof path;
  _NSGetExecutablePath(path, &size);
#endif
  const char *found = ga_get_file_type(path) == GA_FILE_REGULAR ? ga_format_string("%s", path)
                                                                : ga_find_program("gpuarch");
  return found ? ga_get_real_path(found) : "gpuarch";
}

#endif
