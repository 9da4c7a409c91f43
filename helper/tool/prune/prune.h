/* gpuarch prune: rewrites every binary to a staged file, compares the verdicts, and only then
 * publishes the files. POSIX only. A returned string is an error message; NULL means success. */
#ifndef GA_PRUNE_H
#define GA_PRUNE_H

#include "../platform/staged_file.h"
#include "zip.h"

enum { GA_DIGEST_SIZE = 32 };

/* A file on disk that may be replaced: a binary, a wheel, or the RECORD of an installed wheel. */
typedef struct {
  const char *path, *real_path;
  ga_file_status status;
  ga_zip_directory *zip;       /* NULL unless the file is a wheel */
  ga_staged_file *replacement; /* NULL if the file is unchanged, or in a dry run */
  uint64_t new_size;
} ga_disk_file;

typedef struct {
  const char *path;
  ga_prune_rules rules;
  const char *skip_reason; /* NULL if the binary is rewritten */
  bool is_nvidia_library;
  int binary_index; /* index in scan->binaries */
  ga_disk_file *file;
  const ga_zip_entry *zip_entry; /* NULL unless `file` is a wheel */
  bool needs_digest;
  /* Results of the rewrite. The fields after removed_bytes are set only if removed_bytes is
   * nonzero. */
  uint64_t removed_bytes, size, new_size;
  ga_binary result; /* the rewritten binary, parsed again */
  ga_zip_content zip_content;
  ga_staged_file *zip_data;
  uint8_t digest[GA_DIGEST_SIZE];
} ga_pruned_binary;

typedef struct {
  int cc;
  ga_verdict_kind before, after;
} ga_pruned_gpu;

typedef struct {
  ga_context *context;
  ga_scan *scan; /* completed scan of input_path */
  const char *input_path;
  const char *output_path; /* NULL for --in-place and --dry-run */
  bool is_dry_run, keep_ptx, include_nvidia_libraries;
  ga_arch_list gpus;
  void (*report_progress)(uint64_t written_bytes); /* may be NULL; calls are serialized */
  /* ga_prune_input sets the following fields. */
  const char *real_input_path;
  bool is_directory;
  const char *new_output_directory; /* the parent of output_path if prune must create it, or NULL */
  ga_pruned_gpu *verdicts;          /* one element per GPU in `gpus` */
  ga_pruned_binary *binaries;
  int binary_count;
  ga_disk_file **files;
  int file_count;
  uint64_t size, new_size; /* total input size in bytes, before and after pruning */
  uint64_t written_bytes;
  int published_count; /* number of staged files that were renamed to their final paths */
} ga_prune_run;

/* prune.c: reports errors to run->context, and returns true if there is none. */
bool ga_prune_input(ga_prune_run *run);

/* targets.c */
/* Fills in run->binaries and run->files. */
[[nodiscard]] bool ga_list_prune_targets(ga_prune_run *run, const ga_binary_inventory *inventory);
ga_disk_file *ga_add_disk_file(ga_prune_run *run, const char *path);
/* Returns `real_path` relative to run->real_input_path, or NULL if it is outside that path. */
const char *ga_get_input_relative_path(const ga_prune_run *run, const char *real_path);

/* verdicts.c */
/* Returns the first result for which prune refuses summary->gpu, or NULL. */
const ga_binary_result *ga_find_prune_blocking_result(const ga_gpu_summary *summary);
/* Evaluate the input before and after the rewrite. Both functions return false, with an error in
 * run->context, if no output may be written. */
[[nodiscard]] bool ga_evaluate_original_binaries(ga_prune_run *run,
                                                 const ga_binary_inventory *inventory);
[[nodiscard]] bool ga_evaluate_pruned_binaries(ga_prune_run *run,
                                               const ga_binary_inventory *original);

/* parallel.c: calls `task` for each index below `count` on a thread pool, and stops at the first
 * error, which it reports to run->context. Each thread has a separate `scan`. */
typedef const char *ga_prune_task(ga_prune_run *run, ga_scan *scan, void *argument, int index);
[[nodiscard]] bool ga_run_prune_tasks(ga_prune_run *run, ga_prune_task *task, void *argument,
                                      int count);
/* Prefixes `error` with `path`. Returns NULL if `error` is NULL. */
const char *ga_format_file_error(const char *path, const char *error);

/* output_stream.c */
typedef struct {
  ga_prune_run *run;
  ga_scan *scan;
  ga_staged_file *file;
  bool should_deflate;
  ga_zip_content *zip_content; /* receives the sizes and the CRC-32 of the data; may be NULL */
  uint8_t *digest;             /* receives the SHA-256 digest of the data; may be NULL */
} ga_output_stream;

/* Creates a staged file on the file system to which `file` will be published. */
[[nodiscard]] const char *ga_create_staged_output(const ga_prune_run *run, const ga_disk_file *file,
                                                  ga_staged_file **staged);
[[nodiscard]] const char *ga_finish_replacement(const ga_prune_run *run, ga_disk_file *file);
[[nodiscard]] const char *ga_write_view(ga_output_stream stream, ga_byte_view view);
[[nodiscard]] const char *ga_write_buffer(ga_output_stream stream, ga_string_buffer buffer);
/* Decompresses a member of `zip` to stream.file, and verifies its CRC. */
[[nodiscard]] const char *ga_extract_zip_entry(ga_output_stream stream, ga_byte_view zip,
                                               const ga_zip_entry *entry);

/* input_view.c. ga_input.view is valid until ga_close_input. */
typedef struct {
  ga_file *file;
  ga_byte_source source;
  ga_byte_view view;
} ga_input;

[[nodiscard]] const char *ga_open_disk_input(const char *path, ga_input *input);
void ga_open_staged_input(ga_staged_file *file, ga_input *input);
void ga_open_memory_input(const ga_string_buffer *buffer, ga_input *input);
void ga_close_input(ga_input *input);

/* binary_task.c: `argument` is an array of pointers to ga_pruned_binary. */
ga_prune_task ga_prune_binary;

/* wheel.c: writes run->files[index] if it is a wheel with a changed member. */
ga_prune_task ga_write_wheel;

/* wheel_record.c */
enum { GA_MAX_RECORD_SIZE = 32 << 20 };
/* Returns the binary that has the path `name` in a RECORD, or NULL. */
typedef ga_pruned_binary *ga_record_lookup(void *argument, const char *name);
/* Sets needs_digest of each listed binary, and appends `record` to `output` with the hashes and
 * sizes of the changed ones. Returns true if a row changed. */
bool ga_update_record_file(ga_string_buffer record, ga_record_lookup *lookup, void *argument,
                           ga_string_buffer *output);

/* installed_records.c: the RECORD files of installed wheels. */
/* Returns the paths of the RECORD files that list an element of run->binaries. */
ga_string_list ga_find_installed_records(ga_prune_run *run);
/* `argument` is the result of ga_find_installed_records. The task appends to run->files without
 * locking, so `count` must be 1. */
ga_prune_task ga_write_installed_records;

/* publish.c */
/* Resolves run->output_path. Fails if it would overwrite the input or a non-empty directory. */
[[nodiscard]] bool ga_validate_output_path(ga_prune_run *run);
/* Sets run->size and run->new_size and, except in a dry run, renames the staged files to their
 * final paths. */
[[nodiscard]] bool ga_publish_files(ga_prune_run *run);

/* directory_copy.c */
typedef struct {
  const char *path; /* relative to the input directory; "" for that directory */
  ga_file_status status;
} ga_tree_entry;

typedef struct {
  ga_tree_entry *items; /* each directory precedes its contents */
  int count;
  const char *error; /* error for the first entry that cannot be listed or copied, or NULL */
} ga_directory_tree;

ga_directory_tree ga_list_directory_tree(const ga_prune_run *run);
/* Copies the tree to run->output_path, with the staged files in place of their originals. */
[[nodiscard]] bool ga_copy_directory_tree(ga_prune_run *run, const ga_directory_tree *tree);

#endif
