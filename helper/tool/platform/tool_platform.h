/* Platform functions that only the command-line tool uses. Functions that return an error message
 * return NULL on success. */
#ifndef GA_TOOL_PLATFORM_H
#define GA_TOOL_PLATFORM_H

#include "../../core/platform/platform.h"

void ga_exit_with_signal(int signal_number);

long ga_get_process_id(void);
/* Returns "" if the name of the parent process is unknown. */
const char *ga_get_parent_process_name(void);
const char *ga_create_directory(const char *path);
/* Creates `link` as a link to `program`, or on Windows as a copy of it. */
const char *ga_link_executable(const char *program, const char *link);
/* Returns the path of a pipe from which the program started by ga_exec_command can read `text`.
 * Returns NULL on error and on Windows. */
const char *ga_create_input_pipe(const char *text);

/* directory.c. For a symlink, `type` is the type of its target. */
typedef void ga_directory_visitor(void *argument, const char *name, ga_file_type type,
                                  bool is_symlink);
const char *ga_visit_directory(const char *path, ga_directory_visitor *visit, void *argument);

/* thread.c. All threads share one mutex and one condition variable. */
typedef struct ga_thread ga_thread;

int ga_get_core_count(void); /* number of CPU cores available to this process */
/* Starts a thread that calls `callback` with `argument`. Returns NULL on error. */
ga_thread *ga_thread_start(void (*callback)(void *), void *argument);
void ga_thread_join(ga_thread *thread);
void ga_lock_global_mutex(void);
void ga_unlock_global_mutex(void);
void ga_wait_global_condition(void);
void ga_signal_global_condition(bool wake_all);

bool ga_is_terminal(int descriptor);
/* Loads a library such as "archive" by its soname, or on Windows from the executable's directory or
 * System32. Returns NULL if it is unavailable. */
void *ga_library_open_optional(const char *name, int version);

#endif
