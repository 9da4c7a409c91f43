/* Traverses an input on disk: directories, files and symlinks. */
#include "walk.h"

#include <stdlib.h>

static constexpr int MAX_DIRECTORY_DEPTH = 128;
static constexpr int FILES_PER_BATCH = 32;
static constexpr size_t MAX_BATCHED_FILE_SIZE = 4 << 20;

/* State shared by all byte sources that read one open file. */
typedef struct {
  ga_scan *scan;
  ga_file *file;
  const char *error;
} disk_reader;

static size_t read_disk_bytes(ga_byte_source *source, uint64_t offset, void *buffer, size_t size) {
  disk_reader *reader = source->handle;
  size_t bytes_read = ga_file_read(reader->file, offset, buffer, size, &reader->error);
  source->error = reader->error;
  ga_report_progress(reader->scan, bytes_read);
  return bytes_read;
}

static size_t read_stdin_bytes(ga_byte_source *source, uint64_t offset, void *buffer, size_t size) {
  ga_scan *scan = source->handle;
  size_t bytes_read = ga_read_standard_input(buffer, size);
  scan->worker->current_task.usage->compressed_bytes = offset + bytes_read;
  ga_report_progress(scan, bytes_read);
  return bytes_read;
}

static void scan_standard_input(ga_scan *scan, const ga_scan_task *task) {
  ga_byte_source source = {.read = read_stdin_bytes, .handle = scan};
  scan->worker->current_task = (ga_scan_task){.usage = ga_pool_alloc(sizeof *task->usage)};
  ga_scan_view(scan, (ga_byte_view){&source, 0, GA_UNKNOWN_SIZE}, task->path, 0, true);
  ga_pool_free(source.window);
}

static void scan_whole_file(ga_scan *scan, const ga_scan_task *task);

/* task->run is NULL for a file in a batch. A file of at least MAX_BATCHED_FILE_SIZE bytes is queued
 * as a separate task, so that it does not delay the batch. */
static void scan_disk_file(ga_scan *scan, const ga_scan_task *task, bool is_whole_file) {
  ga_file *file = nullptr;
  uint64_t size = 0;
  const char *error = ga_file_open(task->disk_path, &file, &size);
  if (error) {
    ga_emit_record(scan, GA_RECORD_ERROR, task->path, ga_format_string("%s", error));
    return;
  }
  disk_reader reader = {.scan = scan, .file = file};
  ga_byte_source source = {.read = read_disk_bytes, .handle = &reader, .is_seekable = true};
  ga_byte_view view = {&source, task->offset, is_whole_file ? size : task->size};
  scan->worker->current_task = *task;
  if (!task->run && size >= MAX_BATCHED_FILE_SIZE) {
    const char *path = ga_format_string("%s", task->path);
    ga_enqueue_task(scan, (ga_scan_task){scan_whole_file, path, path,
                                         .real_path = ga_format_string("%s", task->real_path)});
  } else if (task->end_member) {
    ga_read_package(scan, view, *task);
  } else {
    ga_scan_view(scan, view, task->path, task->depth, task->is_user_specified);
  }
  if (reader.error)
    ga_emit_record(scan, GA_RECORD_ERROR, task->disk_path,
                   ga_format_string("it cannot be read: %s", reader.error));
  ga_pool_free(source.window);
  ga_file_close(file);
}

static void scan_whole_file(ga_scan *scan, const ga_scan_task *task) {
  scan_disk_file(scan, task, true);
}

static void scan_disk_file_range(ga_scan *scan, const ga_scan_task *task) {
  scan_disk_file(scan, task, false);
}

static char *join_walk_path(const char *directory, const char *name) {
  size_t size = strlen(directory);
  size_t separator_length = *ga_get_base_name(directory) != '\0';
  char *path = ga_pool_alloc(size + separator_length + strlen(name) + 1);
  memcpy(path, directory, size + 1);
  path[size] = '/';
  memcpy(path + size + separator_length, name, strlen(name) + 1);
  return path;
}

/* Returns false if `path` is excluded, or if `real_path` was already visited through a symlink.
 * Emits GA_RECORD_EXCLUDED for an excluded path. */
static bool should_visit_path(ga_scan *scan, const char *path, const char *real_path) {
  if (!ga_is_excluded_from_walk(scan, path))
    return !ga_hash_table_contains(&scan->worker->walk->visited_paths, ga_hash_string(real_path));
  ga_emit_record(scan, GA_RECORD_EXCLUDED, path, nullptr);
  return false;
}

static void scan_file_batch(ga_scan *scan, const ga_scan_task *batch) {
  for (const char *name = batch->file_names; *name; name += strlen(name) + 1) {
    char *path = join_walk_path(batch->path, name);
    char *real_path = join_walk_path(batch->real_path, name);
    if (should_visit_path(scan, path, real_path))
      scan_disk_file(scan, &(ga_scan_task){.path = path, .disk_path = path, .real_path = real_path},
                     true);
    ga_pool_free(path);
    ga_pool_free(real_path);
  }
}

static bool directory_contains_path(const char *directory, const char *path) {
  const char *suffix = ga_strip_prefix(path, directory);
  return suffix && (!*suffix || *suffix == '/' || suffix[-1] == '/');
}

static void record_disk_symlink(ga_scan *scan, const ga_scan_task *directory, const char *path,
                                ga_file_type kind) {
  const char *real_path =
      kind == GA_FILE_REGULAR || kind == GA_FILE_DIRECTORY ? ga_get_real_path(path) : nullptr;
  if (real_path && real_path != path && !directory_contains_path(real_path, directory->real_path))
    ga_emit_record(scan, GA_RECORD_SYMLINK, path, real_path)->index_or_depth =
        kind == GA_FILE_DIRECTORY ? directory->depth + 1 : 0;
  else if (kind == GA_FILE_MISSING && ga_is_link_target_required(scan, path))
    ga_emit_record(scan, GA_RECORD_ERROR, path, GA_DANGLING_LINK_MESSAGE);
}

typedef struct {
  ga_scan *scan;
  const ga_scan_task *directory;
  ga_string_buffer batch;
  int batch_count;
} directory_listing;

static void scan_directory(ga_scan *scan, const ga_scan_task *directory);

static void visit_scanned_directory_entry(void *argument, const char *name, ga_file_type kind,
                                          bool is_link) {
  directory_listing *listing = argument;
  const ga_scan_task *directory = listing->directory;
  if (is_link || kind == GA_FILE_DIRECTORY) {
    char *path = join_walk_path(directory->path, name);
    char *real_path = join_walk_path(directory->real_path, name);
    bool should_visit = should_visit_path(listing->scan, path, real_path);
    if (should_visit && !is_link) {
      ga_enqueue_task(listing->scan, (ga_scan_task){scan_directory, path, path, real_path,
                                                    .depth = directory->depth + 1});
      return;
    }
    if (should_visit)
      record_disk_symlink(listing->scan, directory, path, kind);
    ga_pool_free(path);
    ga_pool_free(real_path);
  } else if (kind != GA_FILE_SPECIAL) {
    ga_buffer_append_bytes(&listing->batch, name, strlen(name) + 1);
    if (++listing->batch_count % FILES_PER_BATCH)
      return;
    ga_enqueue_task(listing->scan, (ga_scan_task){scan_file_batch, directory->path,
                                                  .real_path = directory->real_path,
                                                  .file_names = listing->batch.bytes});
    listing->batch = (ga_string_buffer){0};
  }
}

static void scan_directory(ga_scan *scan, const ga_scan_task *directory) {
  directory_listing listing = {.scan = scan, .directory = directory};
  const char *error =
      directory->depth > MAX_DIRECTORY_DEPTH
          ? ga_format_string("directories are nested deeper than the limit of %d",
                             MAX_DIRECTORY_DEPTH)
          : ga_visit_directory(directory->path, visit_scanned_directory_entry, &listing);
  if (error)
    ga_emit_record(scan, GA_RECORD_ERROR, directory->path, ga_format_string("%s", error));
  scan_file_batch(scan, &(ga_scan_task){.path = directory->path,
                                        .real_path = directory->real_path,
                                        .file_names = ga_buffer_get_string(&listing.batch)});
  ga_pool_free(listing.batch.bytes);
}

static bool is_path_visited(const ga_walk *walk, const char *real_path) {
  uint64_t hash = GA_INITIAL_HASH;
  for (const char *cursor = real_path; *cursor; cursor++) {
    hash = ga_update_hash(hash, cursor, 1);
    if ((cursor == real_path || cursor[1] == '/' || !cursor[1]) &&
        ga_hash_table_contains(&walk->visited_paths, hash))
      return true;
  }
  return false;
}

static int compare_symlink_targets(const void *left, const void *right) {
  const ga_record *first = left;
  const ga_record *second = right;
  int order = (first->kind == GA_RECORD_SYMLINK) - (second->kind == GA_RECORD_SYMLINK);
  if (!order && first->kind == GA_RECORD_SYMLINK)
    order = strcmp(first->text, second->text);
  return order ? order : strcmp(first->path, second->path);
}

/* Queues only symlink targets that the traversal does not otherwise visit, so that symlink loops
 * terminate and libx.so does not duplicate libx.so.1. This function runs in sorted path order while
 * no task is running, so the result is deterministic. */
static bool enqueue_symlink_targets(ga_scan *scan, int first_index) {
  ga_record_list *records = &scan->worker->records;
  ga_walk *walk = scan->worker->walk;
  bool has_queued = false;
  if (first_index < records->count)
    qsort(records->items + first_index, (size_t)(records->count - first_index),
          sizeof *records->items, compare_symlink_targets);
  for (int i = first_index; i < records->count; i++) {
    const ga_record *link = &records->items[i];
    if (link->kind != GA_RECORD_SYMLINK || ga_get_package_prefix_length(link->path) ||
        is_path_visited(walk, link->text))
      continue;
    ga_hash_table_add(&walk->visited_paths, ga_hash_string(link->text));
    ga_enqueue_task(scan, (ga_scan_task){link->index_or_depth ? scan_directory : scan_whole_file,
                                         link->path, link->path, link->text,
                                         .depth = link->index_or_depth});
    has_queued = true;
  }
  return has_queued;
}

static void walk_input(ga_scan *scan, const char *path) {
  ga_walk *walk = scan->worker->walk;
  bool is_stream = ga_string_equals(path, "-");
  ga_file_type kind = is_stream ? GA_FILE_REGULAR : ga_get_file_type(path);
  const char *real_path = ga_get_real_path(path);
  walk->root_length =
      kind == GA_FILE_DIRECTORY ? strlen(path) : (size_t)(ga_get_base_name(path) - path);
  ga_hash_table_add(&walk->visited_paths, ga_hash_string(real_path));
  if (kind == GA_FILE_SPECIAL) {
    ga_emit_record(scan, GA_RECORD_ERROR, path,
                   "it is a device or a pipe, not a file. To read standard input, name -");
  } else if (is_stream && ga_is_terminal(0)) {
    ga_emit_record(
        scan, GA_RECORD_ERROR, path,
        "standard input is a terminal. Pipe a file in: docker save IMAGE | gpuarch check -");
  } else if (kind == GA_FILE_REGULAR && !is_stream && ga_is_excluded_from_walk(scan, path)) {
    ga_emit_record(scan, GA_RECORD_EXCLUDED, path, nullptr);
  } else {
    ga_enqueue_task(scan, (ga_scan_task){is_stream                   ? scan_standard_input
                                         : kind == GA_FILE_DIRECTORY ? scan_directory
                                                                     : scan_whole_file,
                                         path, path, real_path, .is_user_specified = true});
    for (int first_index = 0, has_more_tasks = true; has_more_tasks;) {
      ga_run_queued_tasks(scan);
      has_more_tasks = enqueue_symlink_targets(scan, first_index);
      first_index = scan->worker->records.count;
    }
  }
}

void ga_scan_path(ga_scan *scan, const char *path) {
  ga_walk walk = {.scan_member = ga_scan_view, .read_file_range = scan_disk_file_range};
  ga_scan_worker reader = {.walk = &walk};
  scan->worker = &reader;
  walk_input(scan, path);
  ga_merge_records_into_scan(scan, path);
  scan->worker = nullptr;
  ga_pool_free(walk.thread_pool);
}
