/* Declarations shared by preload.c and exec.c. */
#ifndef GA_PRELOAD_H
#define GA_PRELOAD_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "../../../configure/autofill/run_constants.h"
#include "../tool_kind.h"

#include <limits.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

/* Returns the value of `name` in `environment`, or NULL. */
static inline const char *ga_preload_find_variable(char *const *environment, const char *name) {
  size_t length = strlen(name);
  for (; environment && *environment; environment++)
    if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
      return *environment + length + 1;
  return nullptr;
}

/* Fills `command`, which needs four more elements than there are `arguments`, with the command
 * that makes `program` (gpuarch) launch `tool`. */
static inline void ga_preload_format_command(const char **command, const char *program,
                                             const char *tool, char *const *arguments) {
  *command++ = program;
  *command++ = GA_STORED_LAUNCH_COMMAND;
  *command++ = tool;
  while (*arguments)
    *command++ = *arguments++;
  *command = nullptr;
}

/* Initializes the exec wrappers of exec.c. If `run_directory` is NULL, they only forward their
 * arguments to libc. */
void ga_preload_initialize_exec(const char *run_directory);

#pragma GCC visibility pop

#endif
