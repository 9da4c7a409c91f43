/* Maps the scanned binaries to files and wheel members, and decides which ones are skipped. */
#include "../scan/walk.h"
#include "prune.h"
#ifndef _WIN32

typedef struct {
  ga_prune_run *run;
  ga_hash_table binary_by_path; /* maps a path to its index in scan->binaries */
  ga_disk_file *wheel; /* The current wheel; the binaries of a wheel are consecutive in the scan. */
  ga_hash_table entry_by_name; /* maps a member name to its index in wheel->zip->entries */
} target_listing;

const char *ga_get_input_relative_path(const ga_prune_run *run, const char *real_path) {
  const char *suffix = ga_strip_prefix(real_path, run->real_input_path);
  if (!suffix || !*suffix || suffix[-1] == '/')
    return suffix;
  return *suffix == '/' ? suffix + 1 : nullptr;
}

ga_disk_file *ga_add_disk_file(ga_prune_run *run, const char *path) {
  ga_disk_file *file = ga_pool_alloc(sizeof *file);
  file->path = path;
  file->real_path = ga_get_real_path(path);
  /* A stat error is reported later, when the file is opened. */
  if (!ga_get_file_status(file->real_path, &file->status))
    file->new_size = file->status.size;
  GA_ARRAY_APPEND(run->files, run->file_count, file);
  return file;
}

static const char *open_listed_wheel(target_listing *listing, const char *path) {
  ga_disk_file *wheel = listing->wheel = ga_add_disk_file(listing->run, path);
  wheel->zip = ga_pool_alloc(sizeof *wheel->zip);
  ga_input input;
  const char *error = ga_open_disk_input(wheel->real_path, &input);
  error = error ? error : ga_read_zip_directory(input.view, wheel->zip);
  ga_close_input(&input);
  listing->entry_by_name = (ga_hash_table){0};
  for (int i = 0; i < wheel->zip->count; i++) {
    char *name = ga_normalize_member_name(wheel->zip->entries[i].name);
    ga_hash_table_set(&listing->entry_by_name, ga_hash_string(name), i);
    ga_pool_free(name);
  }
  return error;
}

static const char *find_wheel_member(target_listing *listing, const char *wheel_path,
                                     const char *name, ga_pruned_binary *target) {
  const char *error = listing->wheel && ga_string_equals(listing->wheel->path, wheel_path)
                          ? nullptr
                          : open_listed_wheel(listing, wheel_path);
  int index = ga_hash_table_get(&listing->entry_by_name, ga_hash_string(name));
  if (error || index < 0)
    return error ? error : "it is missing from the wheel's zip directory";
  target->file = listing->wheel;
  target->zip_entry = &listing->wheel->zip->entries[index];
  target->needs_digest = true;
  return nullptr;
}

/* Returns why prune cannot rewrite the binary, or NULL. */
static const char *find_unsupported_reason(const ga_binary *binary, const char *disk_path) {
  if (binary->is_windows)
    return "it is a Windows (PE or COFF) file, and only ELF files can be pruned";
  if (binary->cpu == GA_CPU_OTHER)
    return "it is not built for x86-64 or aarch64";
  if (binary->is_in_oci_image)
    return "it is in an image. Prune in the Dockerfile, in the RUN line that installs it";
  if (binary->package_prefix_length &&
      !(ga_has_any_suffix(disk_path, ".whl") && ga_get_file_type(disk_path) == GA_FILE_REGULAR))
    return "it is in an archive that is not a wheel. Unpack that, and name the directory";
  return nullptr;
}

static const char *add_prune_target(target_listing *listing, const ga_checked_binary *checked,
                                    const char **unsupported_reason) {
  ga_prune_run *run = listing->run;
  const ga_binary *binary = &checked->binary;
  ga_pruned_binary target = {
      .path = binary->path,
      .rules = {.checked_binary = checked, .gpus = run->gpus, .keep_ptx = run->keep_ptx},
      .binary_index = ga_hash_table_get(&listing->binary_by_path, ga_hash_string(binary->path))};
  size_t prefix_length = binary->package_prefix_length;
  const char *disk_path =
      prefix_length ? ga_copy_substring(binary->path, prefix_length - 1) : binary->path;
  const char *error = nullptr;
  if ((*unsupported_reason = find_unsupported_reason(binary, disk_path))) {
    target.skip_reason = *unsupported_reason;
  } else if (!ga_get_input_relative_path(run, ga_get_real_path(disk_path))) {
    target.skip_reason = "it is a link to a file outside the directory";
  } else if (checked->vendor && !run->include_nvidia_libraries) {
    target.skip_reason = "it is one of NVIDIA's libraries, whose licence restricts modification";
    target.is_nvidia_library = true;
  } else if (prefix_length) {
    error = find_wheel_member(listing, disk_path, binary->path + prefix_length, &target);
  } else {
    target.file = ga_add_disk_file(run, disk_path);
  }
  GA_ARRAY_APPEND(run->binaries, run->binary_count, target);
  return error;
}

/* Excludes NVIDIA's compilers and profilers, whose embedded GPU code is input data for the tool. */
static bool has_prunable_containers(const ga_checked_binary *checked) {
  for (int i = 0; checked->has_code && !checked->compiler && i < checked->binary.group_count; i++)
    if (!checked->binary.groups[i].is_standalone || checked->binary.cpu)
      return true;
  return false;
}

bool ga_list_prune_targets(ga_prune_run *run, const ga_binary_inventory *inventory) {
  target_listing listing = {.run = run};
  for (int i = 0; i < run->scan->binary_count; i++)
    ga_hash_table_set(&listing.binary_by_path, ga_hash_string(run->scan->binaries[i].path), i);
  int unsupported_count = 0;
  for (int i = 0; i < inventory->count; i++) {
    const ga_checked_binary *checked = &inventory->items[i];
    const char *unsupported_reason = nullptr;
    const char *error = has_prunable_containers(checked)
                            ? add_prune_target(&listing, checked, &unsupported_reason)
                            : nullptr;
    if (error)
      return ga_report_error(run->context, GA_EXIT_BAD_INPUT, "%s.",
                             ga_format_file_error(checked->binary.path, error));
    unsupported_count += unsupported_reason != nullptr;
  }
  return !unsupported_count || unsupported_count < run->binary_count ||
         ga_report_error(run->context, GA_EXIT_BAD_INPUT, "%s.",
                         ga_format_file_error(run->binaries->path, run->binaries->skip_reason));
}

#endif
