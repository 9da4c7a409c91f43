/* Platform abstraction layer. Paths and environment variables are UTF-8, also on Windows. */
#ifndef GA_PLATFORM_H
#define GA_PLATFORM_H

#include "../util/util.h"

#ifdef _WIN32
#define GA_EXECUTABLE_SUFFIX ".exe"
#define GA_PATH_SEPARATOR ";"
#else
#define GA_EXECUTABLE_SUFFIX ""
#define GA_PATH_SEPARATOR ":"
#endif

/* Process state. Only executables call ga_init_process: the C library must not change the signal
 * handlers of its host process. */
ga_string_list ga_init_process(int argc, char **argv);
const char *ga_os_get_env(const char *name);             /* Returns NULL if `name` is unset. */
void ga_os_set_env(const char *name, const char *value); /* a NULL `value` unsets `name` */
ga_string_list ga_os_list_env_names(const char *prefix);
/* Returns the operating system name as in CMAKE_SYSTEM_NAME. */
const char *ga_get_host_system(void);
const char *ga_get_host_cpu(void);
double ga_get_monotonic_time(void);
void ga_set_global_lock(bool is_locked); /* locks or unlocks a process-wide mutex */

/* File system. Functions that list, open, read or write return an error message, or NULL on
 * success. */
typedef enum { GA_FILE_MISSING, GA_FILE_REGULAR, GA_FILE_DIRECTORY, GA_FILE_SPECIAL } ga_file_type;
typedef struct ga_file ga_file;

ga_file_type ga_get_file_type(const char *path);
bool ga_is_symlink(const char *path);
bool ga_is_executable(const char *path);
bool ga_can_read_and_write(const char *path);
const char *ga_list_directory(const char *path, ga_string_list *names);
const char *ga_file_open(const char *path, ga_file **file, uint64_t *size);
/* Returns the number of bytes read. Returns 0 at end of file, or after setting `*error`. */
size_t ga_file_read(ga_file *file, uint64_t offset, void *buffer, size_t size, const char **error);
void ga_file_close(ga_file *file);
/* Reads a file or pipe into `contents`. Fails beyond `max_size` bytes or `timeout_seconds`. */
const char *ga_read_file(const char *path, size_t max_size, double timeout_seconds,
                         ga_string_buffer *contents);
/* Converts UTF-16 with a byte-order mark to UTF-8. Returns `bytes` unchanged on error. */
ga_string_buffer ga_decode_utf16(ga_string_buffer bytes);
const char *ga_write_file(const char *path, const char *text);
const char *ga_append_to_file(const char *path, const char *text);
void ga_remove_path(const char *path); /* `path` is a file or an empty directory */
/* Creates a private directory in `parent`, or in the system's temporary directory if `parent` is
 * NULL. Returns its path, or NULL on error. */
const char *ga_create_temp_directory(const char *parent);
/* Resolves symlinks. Returns `path` unchanged if it does not exist. */
const char *ga_get_real_path(const char *path);
const char *ga_get_absolute_path(const char *path);

/* path.c and file_search.c */
const char *ga_get_parent_directory(const char *path);
const char *ga_get_base_name(const char *path);
/* Resolves `name`, a path or a file name on PATH, to an absolute path; NULL if not found. */
const char *ga_find_program(const char *name);
/* Like ga_find_program, but searches `search_path` instead of PATH. */
const char *ga_find_program_in_path(const char *search_path, const char *name);
ga_string_list ga_list_directory_sorted(const char *path, const char **error);
/* Appends the paths under `directory` that match `pattern`, whose components may end in '*'. */
void ga_expand_glob(const char *directory, const char *pattern, ga_string_list *paths);
const char *ga_read_small_file(const char *path); /* Returns the file's contents, or "" on error. */

size_t ga_read_standard_input(void *buffer, size_t size); /* returns 0 at end of file */

/* Shared libraries. On Windows, a `name` without a directory is searched for only in System32. */
typedef enum { GA_DRIVER_LIBRARY, GA_NVML_LIBRARY, GA_RUNTIME_LIBRARY } ga_library_type;
typedef void (*ga_function_pointer)(void);

ga_string_list ga_get_library_search_paths(ga_library_type library, const char *toolkit_root);
void *ga_library_open(const char *name, const char **error);
bool ga_library_is_loaded(const char *name);
ga_function_pointer ga_library_find_function(void *library, const char *name);
const char *ga_library_get_path(ga_function_pointer function);

/* Subprocesses run without a shell or standard input, and with a timeout. Their descendants are
 * killed when they exit. */
typedef enum {
  GA_SUBPROCESS_EXITED,
  GA_SUBPROCESS_NOT_STARTED,
  GA_SUBPROCESS_CRASHED,
  GA_SUBPROCESS_TIMED_OUT,
  GA_SUBPROCESS_OUTPUT_OVERFLOW
} ga_subprocess_outcome;

typedef struct {
  ga_subprocess_outcome outcome;
  int exit_code; /* exit status or signal number */
  ga_string_buffer stdout_buffer, stderr_buffer;
  /* Maximum bytes captured per output stream; the caller may raise it before waiting. */
  size_t output_limit;
  double timeout_seconds, deadline;
  struct ga_child *child;
} ga_subprocess;

/* A task is a function that calls a third-party library, which may hang, crash or print. It
 * normally runs in a subprocess. */
typedef void ga_task(const ga_string_list *arguments, ga_string_buffer *response);
#define GA_TASK_COMMAND "internal-task"

ga_subprocess *ga_subprocess_start(const ga_string_list *command, double timeout_seconds);
/* Runs `task` in a forked child. On Windows the child is `gpuarch internal-task ARGUMENTS`, which
 * calls ga_task_run_and_exit. */
ga_subprocess *ga_task_start(ga_task *task, const ga_string_list *arguments,
                             double timeout_seconds);
void ga_task_run_and_exit(ga_task *task, const ga_string_list *arguments);
void ga_subprocess_wait(ga_subprocess *subprocess);

/* subprocess.c and subprocess_state.c */
ga_subprocess *ga_subprocess_create(double timeout_seconds);
/* Starts `program` with a NULL-terminated argument list, and does not wait. */
ga_subprocess *ga_subprocess_start_program(double timeout_seconds, const char *program, ...);
/* Runs `task` in the calling process, without isolation or a timeout. */
ga_subprocess *ga_task_run_in_process(ga_task *task, const ga_string_list *arguments);
/* Waits for `subprocess`. Returns an error message for a failed start, crash, timeout or output
 * overflow; otherwise NULL. */
const char *ga_subprocess_get_termination_error(ga_subprocess *subprocess);
/* Waits for `subprocess`, and returns its standard output followed by its standard error. */
const char *ga_subprocess_get_output(ga_subprocess *subprocess);
/* Waits for `subprocess`, and returns an error message, or NULL if its exit status is 0. */
const char *ga_subprocess_get_error(ga_subprocess *subprocess);

/* Commands that inherit the terminal and have no timeout. */
typedef struct {
  const char *error; /* reason that the command did not start, or NULL */
  int exit_status;
  int signal; /* terminating signal, or 0 */
} ga_command_result;

const char *ga_exec_command(const ga_string_list *command); /* returns only on error */
const char *ga_get_executable_path(void);
/* Blocks termination signals, so that this process can clean up; ga_run_foreground_command forwards
 * the signals. On POSIX systems, only the gpuarch executable defines these two functions. */
void ga_block_signals(void);
ga_command_result ga_run_foreground_command(const ga_string_list *command);

#endif
