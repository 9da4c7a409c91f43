/* Platform functions for `gpuarch run`. Those that return a bool return true on success. */
#ifndef GA_LAUNCHER_PLATFORM_H
#define GA_LAUNCHER_PLATFORM_H

#include "tool_platform.h"

/* Returns the modification time in nanoseconds since 1970, or -1 unless `path` is a regular
 * file. */
int64_t ga_get_modification_time(const char *path);
bool ga_set_modification_time(const char *path, int64_t nanoseconds);
bool ga_move_directory(const char *path, const char *new_path);
bool ga_link_directory(const char *directory, const char *link);
bool ga_copy_executable(const char *program, const char *copy_path); /* replaces `copy_path` */
/* Registers `callback`, which ga_run_foreground_command calls periodically. No effect on
 * Windows. */
void ga_set_wait_callback(void (*callback)(void *), void *argument);

#endif
