/* Atomic file replacement and copying, for `gpuarch prune`. POSIX only. A returned string is an
 * error message; NULL means success. */
#ifndef GA_STAGED_FILE_H
#define GA_STAGED_FILE_H

#include "tool_platform.h"

#define GA_TEMP_FILE_PREFIX ".gpuarch-tmp-"

/* posix_file_status.c */
typedef struct {
  ga_file_type type; /* GA_FILE_SPECIAL for a symlink */
  bool is_symlink, is_read_only, has_hard_links;
  uint64_t size;
  uint64_t version; /* changes when the file is modified or replaced */
} ga_file_status;

[[nodiscard]] const char *ga_get_file_status(const char *path, ga_file_status *status);
/* Copies the mode of `source` to `destination` and, where permitted, the owner and the extended
 * attributes. */
[[nodiscard]] const char *ga_copy_attributes(const char *source, int destination,
                                             bool include_times);
[[nodiscard]] const char *ga_copy_directory_attributes(const char *source, const char *destination);
/* Copies a regular file or a symlink to the new path `destination`. */
[[nodiscard]] const char *ga_copy_file(const char *source, const char *destination);
[[nodiscard]] const char *ga_rename_path(const char *source, const char *destination);

/* posix_staged_file.c. A staged file is anonymous (O_TMPFILE) until it is linked, so SIGKILL leaves
 * no temporary file. Without O_TMPFILE support, its name starts with GA_TEMP_FILE_PREFIX. */
typedef struct ga_staged_file ga_staged_file;

/* Installs handlers that record SIGHUP, SIGINT and SIGTERM, ignores SIGXFSZ so that an oversized
 * write returns an error, and raises RLIMIT_NOFILE. */
void ga_prepare_staging(void);
int ga_limit_thread_count_by_descriptors(int thread_count); /* after ga_prepare_staging */
int ga_get_received_signal(void);                           /* 0 if no signal was received */

[[nodiscard]] const char *ga_staged_file_create(const char *directory, ga_staged_file **file);
[[nodiscard]] const char *ga_staged_file_append(ga_staged_file *file, const void *bytes,
                                                size_t size);
uint64_t ga_staged_file_get_size(const ga_staged_file *file);
size_t ga_staged_file_read(ga_staged_file *file, uint64_t offset, void *buffer, size_t size);
/* Copies the attributes of `original_path` to the complete `file`; calls fsync if `should_sync`. */
[[nodiscard]] const char *ga_staged_file_finish(ga_staged_file *file, const char *original_path,
                                                bool should_sync);
/* Links `file` to a temporary path, so that ga_staged_file_publish needs no disk space. */
[[nodiscard]] const char *ga_staged_file_link(ga_staged_file *file);
/* Renames a linked file to `path`. */
[[nodiscard]] const char *ga_staged_file_publish(ga_staged_file *file, const char *path);
/* Closes `file`, and deletes it unless ga_staged_file_publish has renamed it. `file` may be
 * NULL. */
void ga_staged_file_close(ga_staged_file *file);

#endif
