/* Wraps libc's exec and spawn functions, for the two kinds of program that do not load the preload
 * library: statically linked tools (the usual builds of sccache and uv), and programs that start
 * with a cleared environment. A wrapper may run after vfork, so it must not allocate. */
#include "preload.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>

typedef int exec_function(const char *, char *const *, char *const *);
typedef int spawn_function(pid_t *, const char *, const posix_spawn_file_actions_t *,
                           const posix_spawnattr_t *, char *const *, char *const *);

static char saved_run_directory[PATH_MAX - NAME_MAX - 16];
static exec_function *next_execve, *next_execvpe;
static spawn_function *next_posix_spawn, *next_posix_spawnp;

/* Another library's constructor may start a program before this library is initialized. */
static void resolve_next_functions(void) {
  if (next_posix_spawnp)
    return;
  next_execve = (exec_function *)dlsym(RTLD_NEXT, "execve");
  next_execvpe = (exec_function *)dlsym(RTLD_NEXT, "execvpe");
  next_posix_spawn = (spawn_function *)dlsym(RTLD_NEXT, "posix_spawn");
  next_posix_spawnp = (spawn_function *)dlsym(RTLD_NEXT, "posix_spawnp");
}

void ga_preload_initialize_exec(const char *run_directory) {
  resolve_next_functions();
  if (run_directory)
    snprintf(saved_run_directory, sizeof saved_run_directory, "%s", run_directory);
}

static int count_arguments(char *const *argv) {
  int count = 0;
  while (argv && argv[count])
    count++;
  return count;
}

/* Records that `path` was started with a cleared environment. GPUArch's variables are not restored,
 * because such a build may cache its outputs under keys that omit the GPUs. */
static void record_cleared_environment(const char *path, char *const *argv, ga_tool_kind kind) {
  bool may_compile = kind != GA_TOOL_OTHER || ga_has_extension(path, ".sh") ||
                     ga_has_program_name(path, "sh bash dash python");
  for (; *argv && !may_compile; argv++)
    may_compile = ga_has_program_name(*argv, "nvcc");
  if (!may_compile)
    return;
  const char *name = ga_strip_directory_prefix(path);
  char item_path[PATH_MAX];
  snprintf(item_path, sizeof item_path, "%s/" GA_CLEARED_ENVIRONMENT_ITEM "-%.200s",
           saved_run_directory, name);
  int descriptor = open(item_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0)
    return;
  [[maybe_unused]] ssize_t bytes_written = write(descriptor, name, strlen(name));
  close(descriptor);
}

/* Returns the path of gpuarch if it must launch `path`; otherwise NULL. */
static const char *find_launcher(const char *path, bool searches_path, char *const *argv,
                                 char *const *environment) {
  resolve_next_functions();
  int argument_count = count_arguments(argv) - 1;
  if (!*saved_run_directory || argument_count < 0 ||
      ga_preload_find_variable(environment, GA_RUN_SUSPENDED))
    return nullptr;
  ga_tool_kind kind = ga_classify_tool(path, (const char *const *)argv + 1, argument_count);
  const char *program = ga_preload_find_variable(environment, GA_RUN_PROGRAM);
  const char *preloads = ga_preload_find_variable(environment, "LD_PRELOAD");
  bool is_cleared = !program || !preloads || !strstr(preloads, "preload.so");
  /* A caller that searches PATH itself needs the error for each directory that lacks the file. */
  if ((!is_cleared && kind != GA_TOOL_COMPILER_CACHE && kind != GA_TOOL_UV) ||
      ((!searches_path || strchr(path, '/')) && access(path, X_OK) != 0))
    return nullptr;
  if (is_cleared) {
    record_cleared_environment(path, argv, kind);
    return nullptr;
  }
  /* If GA_RUN_LAUNCHED equals `marker`, the caller is gpuarch, which is executing the real tool. */
  char marker[48];
  snprintf(marker, sizeof marker, "%ld %d", (long)getpid(), (int)kind);
  const char *launched = ga_preload_find_variable(environment, GA_RUN_LAUNCHED);
  return launched && strcmp(launched, marker) == 0 ? nullptr : program;
}

static int exec_program(const char *path, bool searches_path, char *const *argv,
                        char *const *environment) {
  const char *launcher = find_launcher(path, searches_path, argv, environment);
  if (launcher) {
    const char *command[count_arguments(argv) + 3];
    ga_preload_format_command(command, launcher, path, argv + 1);
    next_execve(launcher, (char *const *)command, environment);
  }
  return (searches_path ? next_execvpe : next_execve)(path, argv, environment);
}

static int spawn_program(pid_t *pid, const char *path, bool searches_path,
                         const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const *argv,
                         char *const *environment) {
  const char *launcher = find_launcher(path, searches_path, argv, environment);
  if (!launcher)
    return (searches_path ? next_posix_spawnp : next_posix_spawn)(pid, path, actions, attributes,
                                                                  argv, environment);
  const char *command[count_arguments(argv) + 3];
  ga_preload_format_command(command, launcher, path, argv + 1);
  return next_posix_spawn(pid, launcher, actions, attributes, (char *const *)command, environment);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
int execve(const char *path, char *const argv[], char *const environment[]) {
  return exec_program(path, false, argv, environment);
}

int execv(const char *path, char *const argv[]) {
  return exec_program(path, false, argv, environ);
}

int execvpe(const char *name, char *const argv[], char *const environment[]) {
  return exec_program(name, true, argv, environment);
}

int execvp(const char *name, char *const argv[]) {
  return exec_program(name, true, argv, environ);
}

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const argv[],
                char *const environment[]) {
  return spawn_program(pid, path, false, actions, attributes, argv, environment);
}

int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const argv[],
                 char *const environment[]) {
  return spawn_program(pid, name, true, actions, attributes, argv, environment);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
