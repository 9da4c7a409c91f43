/* Reads a package's members: records their names, enforces limits, and distributes them to
 * threads. */
#include "walk.h"

#include <stdlib.h>

static constexpr int MAX_PACKAGE_DEPTH = 8;
static constexpr int MAX_PACKAGE_MEMBERS = 4000000;
static constexpr int MAX_DECOMPRESSED_GIB = 64;
static constexpr int MAX_COMPRESSION_RATIO = 20;
/* A cost is a processing time, expressed as the number of bytes that can be decompressed in that
 * time. */
static constexpr size_t MIN_PARALLEL_TASK_SIZE = 1 << 20;
static constexpr int ZIP_MEMBER_COST = 4096;
static constexpr int ZIP_TASKS_PER_THREAD = 4;

typedef struct {
  ga_archive archive;
  ga_scan_task task;
  ga_file_tree *tree;
  ga_byte_source stream, direct_source; /* sources for the current member */
  uint64_t counted_bytes; /* bytes of the current member already added to task.usage */
  uint64_t *member_costs; /* one cost per member; set only if is_split */
  int cost_count;
  bool is_zip; /* a seekable zip, whose members can be read in any order */
  bool is_split, exceeds_limit, is_raw_stream;
} package_reader;

/* Returns an error message if the new totals exceed a limit, else NULL. */
static const char *add_decompression_usage(package_reader *package, uint64_t byte_count,
                                           int member_count) {
  ga_decompression_usage *usage = package->task.usage;
  ga_lock_global_mutex();
  usage->decompressed_bytes += usage->decompressed_bytes < GA_UNKNOWN_SIZE ? byte_count : 0;
  usage->member_count += (uint64_t)member_count;
  bool too_many = usage->member_count > MAX_PACKAGE_MEMBERS;
  bool too_large = usage->decompressed_bytes >> 30 >= MAX_DECOMPRESSED_GIB &&
                   usage->decompressed_bytes / MAX_COMPRESSION_RATIO > usage->compressed_bytes;
  ga_unlock_global_mutex();
  package->exceeds_limit |= too_many || too_large;
  if (too_many)
    return ga_format_string("it has more than the limit of %d files", MAX_PACKAGE_MEMBERS);
  return too_large
             ? ga_format_string("it unpacks to more than the limit of %d GiB, and to more than %d "
                                "times its size",
                                MAX_DECOMPRESSED_GIB, MAX_COMPRESSION_RATIO)
             : nullptr;
}

static size_t read_member_bytes(ga_byte_source *source, uint64_t offset, void *buffer,
                                size_t size) {
  package_reader *package = source->handle;
  size_t bytes_read;
  source->error = ga_archive_read(&package->archive, buffer, size, &bytes_read);
  if (!source->error && offset + bytes_read > package->counted_bytes) {
    source->error =
        add_decompression_usage(package, offset + bytes_read - package->counted_bytes, 0);
    package->counted_bytes = offset + bytes_read;
  }
  return bytes_read;
}

static ga_scan_task create_file_range_task(const package_reader *package, const char *path,
                                           uint64_t offset, uint64_t size) {
  return (ga_scan_task){.run = package->archive.scan->worker->walk->read_file_range,
                        .path = ga_format_string("%s", path),
                        .disk_path = ga_format_string("%s", package->task.disk_path),
                        .depth = package->task.depth,
                        .offset = offset,
                        .size = size,
                        .usage = package->task.usage};
}

/* Returns true if the member produced records, or was queued and may produce some. */
static bool read_file_member(package_reader *package, const ga_archive_member *member,
                             const char *path) {
  ga_scan *scan = package->archive.scan;
  int initial_record_count = scan->worker->records.count;
  ga_byte_view view = {&package->stream, 0, member->size ? member->size : GA_UNKNOWN_SIZE};
  if (member->offset)
    view = (ga_byte_view){&package->direct_source, member->offset, member->size};
  if (member->offset && package->task.disk_path && member->size >= MIN_PARALLEL_TASK_SIZE) {
    ga_scan_task range_task = create_file_range_task(package, path, member->offset, member->size);
    range_task.depth++;
    package->task.contains_binaries |= ga_is_object(view);
    ga_enqueue_task(scan, range_task);
    return true;
  }
  package->stream.window_offset = package->stream.window_length = 0;
  scan->worker->walk->scan_member(scan, view, path, package->task.depth + 1,
                                  package->task.is_user_specified && member->is_raw_stream);
  return scan->worker->records.count > initial_record_count;
}

static void record_link_member(package_reader *package, const ga_archive_member *member,
                               const char *path, const char *name) {
  ga_scan *scan = package->archive.scan;
  if (member->kind == GA_MEMBER_SYMLINK) {
    char *target = ga_format_string("%s", member->link_target);
    for (char *separator = target; (separator = strchr(separator, GA_MEMBER_SEPARATOR[0]));)
      *separator = '?'; /* same substitution as in ga_normalize_member_name */
    ga_emit_record(scan, GA_RECORD_SYMLINK, path, target);
    ga_hash_table_add(package->tree->layers, ga_hash_tree_name(name, GA_NAME_RECORDED));
    return;
  }
  char *target = ga_normalize_member_name(member->link_target);
  if (ga_hash_table_contains(package->tree->layers, ga_hash_tree_name(target, GA_NAME_RECORDED))) {
    ga_emit_record(scan, GA_RECORD_HARD_LINK, path, target);
    return;
  }
  if (!ga_file_tree_contains(package->tree, target)) /* the target may be in a lower layer */
    ga_emit_record(scan, GA_RECORD_SYMLINK, path, ga_format_string("/%s", target));
  ga_pool_free(target);
}

static void process_package_member(package_reader *package, const ga_archive_member *member) {
  ga_scan *scan = package->archive.scan;
  /* A task for a range of zip members only reads them: its parent task has already listed their
   * names. */
  bool is_listing = !package->task.end_member;
  if (is_listing && !package->tree)
    package->tree = ga_file_tree_create(scan, package->task.path);
  char *name = ga_normalize_member_name(member->name);
  char *path = ga_format_string("%s" GA_MEMBER_SEPARATOR "%s", package->task.path, name);
  bool exists = *name && (!is_listing ||
                          ga_file_tree_add(package->tree, name, member->kind == GA_MEMBER_DIRECTORY,
                                           !member->size));
  bool is_file = exists && member->kind == GA_MEMBER_FILE;
  /* Excluded tar members are still read: they may be hard link targets or image layers. */
  if (is_file && package->is_zip && ga_is_excluded_from_walk(scan, path)) {
    if (is_listing)
      ga_emit_record(scan, GA_RECORD_EXCLUDED, path, nullptr);
    is_file = false;
  }
  package->task.contains_binaries |= is_file && ga_has_binary_file_name(name);
  if (package->is_split)
    GA_ARRAY_APPEND(package->member_costs, package->cost_count,
                    is_file ? package->counted_bytes + ZIP_MEMBER_COST : 0);
  else if (is_file && read_file_member(package, member, path) && is_listing)
    ga_hash_table_add(package->tree->layers, ga_hash_tree_name(name, GA_NAME_RECORDED));
  if (exists && is_listing &&
      (member->kind == GA_MEMBER_SYMLINK || member->kind == GA_MEMBER_HARD_LINK))
    record_link_member(package, member, path, name);
  ga_pool_free(path);
  ga_pool_free(name);
}

static const char *read_package_members(package_reader *package) {
  const char *error = nullptr;
  for (int i = 0; !error && (!package->task.end_member || i < package->task.end_member); i++) {
    ga_archive_member member;
    if ((error = ga_archive_read_header(&package->archive, &member)) ||
        member.kind == GA_MEMBER_END)
      break;
    /* Skipped members count too, because skipping in a compressed stream decompresses the data. */
    package->counted_bytes = member.size == GA_UNKNOWN_SIZE ? 0 : member.size;
    if (i < package->task.first_member ||
        (!package->task.end_member &&
         (error = add_decompression_usage(package, package->counted_bytes, 1))))
      continue;
    if (strlen(member.name) > GA_MAX_NAME_LENGTH ||
        (member.link_target && strlen(member.link_target) > GA_MAX_NAME_LENGTH)) {
      package->exceeds_limit = true;
      return ga_format_string("a member's name is longer than the limit of %d bytes",
                              GA_MAX_NAME_LENGTH);
    }
    package->is_raw_stream = member.is_raw_stream;
    if (member.is_raw_stream)
      read_file_member(package, &member, package->task.path);
    else
      process_package_member(package, &member);
    error = package->stream.error;
  }
  for (size_t bytes_read = 1; bytes_read && !error;)
    if (!(error = ga_archive_read_trailer(&package->archive, &bytes_read)) && bytes_read)
      error = add_decompression_usage(package, bytes_read, 0);
  return error;
}

typedef struct {
  int first, end;
  uint64_t cost;
} zip_member_range;

static int compare_zip_range_costs(const void *left, const void *right) {
  uint64_t first_cost = ((const zip_member_range *)left)->cost;
  uint64_t second_cost = ((const zip_member_range *)right)->cost;
  return (first_cost > second_cost) - (first_cost < second_cost);
}

/* Queues one task per range of zip members. Each task reopens the zip, so the range count is small.
 * The costliest range determines the total time, so it is queued last and starts first. */
static void enqueue_zip_ranges(package_reader *package) {
  uint64_t total_cost = 0;
  for (int i = 0; i < package->cost_count; i++)
    total_cost += package->member_costs[i];
  int max_range_count = ZIP_TASKS_PER_THREAD * package->archive.scan->worker->walk->max_threads;
  uint64_t open_cost = MIN_PARALLEL_TASK_SIZE + (uint64_t)package->cost_count * ZIP_MEMBER_COST / 4;
  uint64_t max_range_cost = total_cost / (uint64_t)max_range_count + open_cost;
  zip_member_range *ranges = nullptr;
  int range_count = 0;
  for (int i = 0; i < package->cost_count; i++) {
    if (!range_count || ranges[range_count - 1].cost + package->member_costs[i] > max_range_cost)
      GA_ARRAY_APPEND(ranges, range_count, ((zip_member_range){.first = i}));
    ranges[range_count - 1].end = i + 1;
    ranges[range_count - 1].cost += package->member_costs[i];
  }
  if (range_count)
    qsort(ranges, (size_t)range_count, sizeof *ranges, compare_zip_range_costs);
  for (int i = 0; i < range_count; i++) {
    ga_scan_task range_task = create_file_range_task(
        package, package->task.path, package->archive.view.base_offset, package->archive.view.size);
    range_task.first_member = ranges[i].first;
    range_task.end_member = ranges[i].end;
    range_task.contains_binaries =
        package->task.contains_binaries || package->task.is_user_specified;
    ga_enqueue_task(package->archive.scan, range_task);
  }
  ga_pool_free(ranges);
}

void ga_read_package(ga_scan *scan, ga_byte_view view, ga_scan_task task) {
  ga_scan_task *file_task = &scan->worker->current_task;
  if (!file_task->usage) {
    file_task->usage = ga_pool_alloc(sizeof *file_task->usage);
    file_task->usage->compressed_bytes = view.source->is_seekable ? view.size : 0;
  }
  task.usage = file_task->usage;
  task.disk_path = file_task->disk_path;
  package_reader package = {.archive = {.scan = scan,
                                        .view = view,
                                        .has_prefix = task.has_prefix,
                                        .is_image_layer = ga_is_layer_path(task.path)},
                            .task = task};
  package.is_zip = ga_is_seekable_zip(&package.archive);
  package.stream = (ga_byte_source){.read = read_member_bytes, .handle = &package};
  package.direct_source = (ga_byte_source){
      .read = view.source->read, .handle = view.source->handle, .is_seekable = true};
  package.is_split = package.is_zip && !task.end_member && task.disk_path &&
                     view.size >= MIN_PARALLEL_TASK_SIZE && scan->worker->walk->max_threads > 1;
  package.exceeds_limit = task.depth >= MAX_PACKAGE_DEPTH;
  int initial_binary_count = scan->worker->binary_count;
  const char *error =
      package.exceeds_limit
          ? ga_format_string("archives are nested deeper than the limit of %d", MAX_PACKAGE_DEPTH)
          : ga_archive_open(&package.archive);
  if (!error)
    error = read_package_members(&package);
  if (!error && package.is_split)
    enqueue_zip_ranges(&package);
  if (!error && !package.tree && !task.end_member && !package.is_raw_stream)
    ga_file_tree_create(scan, task.path); /* an image may have an empty layer */
  ga_archive_close(&package.archive);
  ga_pool_free(package.stream.window);
  ga_pool_free(package.direct_source.window);
  ga_pool_free(package.member_costs);
  scan->worker->binary_count += package.task.contains_binaries;
  if (!error || view.source->error)
    return; /* the enclosing package reports a source error */
  /* A corrupt archive that matches none of these conditions is probably test data, and is reported
   * as a notice. */
  bool is_error = task.is_user_specified || package.exceeds_limit ||
                  scan->worker->binary_count != initial_binary_count ||
                  ga_is_package_path(scan, task.path);
  ga_emit_record(scan, is_error ? GA_RECORD_ERROR : GA_RECORD_NOTICE, task.path, error)
      ->lacks_libarchive = !is_error && !package.archive.library->archive_read_new;
}
