/* `gpuarch run` adds this library to LD_PRELOAD. When a tool listed in tool_kind.h starts, the
 * constructor re-executes the process through gpuarch. Unlike a link directory on PATH, this method
 * exposes no temporary path that a build could cache or derive the toolkit root from. The library
 * reads `environ` directly, because a shell may replace getenv and setenv. */
#include "preload.h"

#include "../../../core/resolve/packaging_variables.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

static bool has_packaging_variable(void) {
  static const char *const names[] = {GA_PACKAGING_VARIABLES};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    const char *value = ga_preload_find_variable(environ, names[i]);
    if (value && value[strspn(value, " \t")])
      return true;
  }
  return false;
}

/* Replaces the environment entries that `gpuarch run` set for this machine's GPUs. See
 * packaging.c. */
static void apply_packaging_file(const char *run_directory) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/" GA_PACKAGING_FILE, run_directory);
  static char text[1 << 16];
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return;
  char *remaining = read(descriptor, text, sizeof text - 1) > 0 ? text : nullptr;
  close(descriptor);
  while (remaining) {
    const char *old_entry = strsep(&remaining, "\n");
    char *new_entry = strsep(&remaining, "\n");
    for (char **entry = environ; new_entry && *entry; entry++)
      if (strcmp(*entry, old_entry) == 0)
        *entry = new_entry;
  }
}

static void reexec_through_gpuarch(const char *program, const char *path, int argc, char **argv) {
  /* For a script, argv begins with the interpreter and its option. */
  int tool_index = 0;
  while (tool_index < argc &&
         strcmp(ga_strip_directory_prefix(argv[tool_index]), ga_strip_directory_prefix(path)) != 0)
    tool_index++;
  if (tool_index == argc)
    return;
  char **arguments = argv + tool_index + 1;
  ga_tool_kind kind = ga_classify_tool(path, (const char *const *)arguments, argc - tool_index - 1);
  if (kind == GA_TOOL_OTHER)
    return;
  char marker[48];
  snprintf(marker, sizeof marker, "%ld %d", (long)getpid(), (int)kind);
  const char *launched = ga_preload_find_variable(environ, GA_RUN_LAUNCHED);
  if (launched && strcmp(launched, marker) == 0)
    return;
  const char **command = (const char **)calloc((size_t)argc + 3, sizeof *command);
  if (!command)
    return;
  ga_preload_format_command(command, program, path, arguments);
  execv(program, (char *const *)command); // NOLINT(clang-analyzer-optin.taint.GenericTaint)
  free((void *)command);
}

__attribute__((constructor)) static void initialize_preload(int argc, char **argv) {
  const char *path = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
  const char *program = ga_preload_find_variable(environ, GA_RUN_PROGRAM);
  const char *run_directory = ga_preload_find_variable(environ, GA_RUN_DIRECTORY);
  bool is_active =
      path && program && run_directory && !ga_preload_find_variable(environ, GA_RUN_SUSPENDED);
  /* Do not wrap exec in sccache: its server outlives `gpuarch run`, and compiles for other
   * clients. */
  ga_preload_initialize_exec(is_active && !ga_has_program_name(path, "sccache") ? run_directory
                                                                                : nullptr);
  if (!is_active)
    return;
  if (has_packaging_variable())
    apply_packaging_file(run_directory);
  reexec_through_gpuarch(program, path, argc, argv);
}
