/* Prints the report of `gpuarch prune` as text or JSON. */
#include "prune_report.h"

const char *ga_format_byte_size(uint64_t byte_count) {
  return !byte_count        ? "-"
         : byte_count >> 20 ? ga_format_string("%.1f MiB", (double)byte_count / (1 << 20))
                            : ga_format_string("%.1f KiB", (double)byte_count / 1024);
}

static uint64_t get_cleared_bytes(const ga_pruned_binary *binary) {
  uint64_t deleted_bytes = binary->size - binary->new_size;
  return binary->removed_bytes > deleted_bytes ? binary->removed_bytes - deleted_bytes : 0;
}

static void report_hard_links(const ga_prune_run *run) {
  int file_count = 0;
  for (int i = 0; !run->output_path && !run->is_dry_run && i < run->file_count; i++)
    file_count += run->files[i]->replacement && run->files[i]->status.has_hard_links;
  if (file_count)
    ga_log_message(run->context, GA_LOG_NOTICE,
                   "The originals of %d file%s still use disk space through other hard links, as "
                   "in a cache of uv or conda.",
                   file_count, file_count > 1 ? "s" : "");
}

void ga_report_skipped_binaries(const ga_prune_run *run) {
  constexpr int MAX_SKIP_NOTICES = 5;
  int notice_count = 0;
  for (int i = 0; i < run->binary_count; i++) {
    const ga_pruned_binary *binary = &run->binaries[i];
    if (binary->skip_reason && !binary->is_nvidia_library && notice_count++ < MAX_SKIP_NOTICES)
      ga_log_message(run->context, GA_LOG_NOTICE, "Skipped %s: %s.",
                     ga_escape_unprintable(binary->path), binary->skip_reason);
  }
  if (notice_count > MAX_SKIP_NOTICES)
    ga_log_message(run->context, GA_LOG_NOTICE, "Skipped %d more files, which --json lists.",
                   notice_count - MAX_SKIP_NOTICES);
  if (!run->binary_count)
    ga_log_message(run->context, GA_LOG_NOTICE, "%s contains no GPU code that can be pruned.",
                   ga_escape_unprintable(run->input_path));
  report_hard_links(run);
}

/* Strips run->input_path from `path`, because every table row would repeat that prefix. */
static const char *get_short_path(const ga_prune_run *run, const char *path) {
  const char *suffix = ga_strip_prefix(path, run->input_path);
  return ga_escape_unprintable(suffix && *suffix ? suffix + strspn(suffix, "/!") : path);
}

static void print_nvidia_library_savings(const ga_prune_run *run) {
  int file_count = 0;
  uint64_t unused_bytes = 0;
  for (int i = 0; i < run->binary_count; i++) {
    uint64_t byte_count =
        run->binaries[i].is_nvidia_library ? ga_sum_unused_bytes(&run->binaries[i].rules) : 0;
    file_count += byte_count != 0;
    unused_bytes += byte_count;
  }
  if (file_count)
    printf("Skipped %d of NVIDIA's libraries, because their licence restricts modification.\n"
           "--include-nvidia-libraries would remove %s more.\n",
           file_count, ga_format_byte_size(unused_bytes));
}

void ga_print_prune_text(const ga_prune_run *run) {
  constexpr int COLUMN_COUNT = 4;
  ga_string_list cells = ga_split_string("before,after,code removed,file", ",");
  uint64_t cleared_bytes = 0;
  for (int i = 0; i < run->binary_count; i++) {
    const ga_pruned_binary *binary = &run->binaries[i];
    if (!binary->removed_bytes)
      continue;
    cleared_bytes += binary->zip_entry ? 0 : get_cleared_bytes(binary);
    ga_string_list_append(&cells, ga_format_byte_size(binary->size));
    ga_string_list_append(&cells, ga_format_byte_size(binary->new_size));
    ga_string_list_append(&cells, ga_format_byte_size(binary->removed_bytes));
    ga_string_list_append(&cells, get_short_path(run, binary->path));
  }
  const char *input = ga_escape_unprintable(run->input_path);
  if (cells.count > COLUMN_COUNT) {
    ga_print_table(&cells, COLUMN_COUNT);
    printf("\n%s %s for %s: %s to %s (%.0f%%).\n", run->is_dry_run ? "Would prune" : "Pruned",
           input, ga_format_gpu_list(&run->gpus), ga_format_byte_size(run->size),
           ga_format_byte_size(run->new_size), 100.0 * (double)run->new_size / (double)run->size);
  } else {
    printf("Nothing to remove from %s for %s.\n", input, ga_format_gpu_list(&run->gpus));
  }
  if (cleared_bytes > run->size / 100)
    printf("%s of that are zeros, which take no space in a wheel or a compressed image layer.\n",
           ga_format_byte_size(cleared_bytes));
  print_nvidia_library_savings(run);
}

static void print_binaries_json(const ga_prune_run *run) {
  ga_string_buffer files = {0};
  ga_string_buffer skipped = {0};
  for (int i = 0; i < run->binary_count; i++) {
    const ga_pruned_binary *binary = &run->binaries[i];
    if (binary->removed_bytes)
      ga_buffer_append_item(&files, ",",
                            "\n    {\"path\": %s, \"bytes_before\": %llu, \"bytes_after\": %llu, "
                            "\"removed_bytes\": %llu}",
                            ga_encode_json_string(binary->path), (unsigned long long)binary->size,
                            (unsigned long long)binary->new_size,
                            (unsigned long long)binary->removed_bytes);
    if (binary->skip_reason)
      ga_buffer_append_item(
          &skipped, ",",
          "\n    {\"path\": %s, \"reason\": %s, \"nvidia_library\": %s, \"unused_bytes\": %llu}",
          ga_encode_json_string(binary->path), ga_encode_json_string(binary->skip_reason),
          binary->is_nvidia_library ? "true" : "false",
          (unsigned long long)ga_sum_unused_bytes(&binary->rules));
  }
  printf("  \"files\": [%s],\n  \"skipped\": [%s]\n", ga_buffer_get_string(&files),
         ga_buffer_get_string(&skipped));
}

void ga_print_prune_json(const ga_prune_run *run) {
  const char *output_path = run->is_dry_run    ? nullptr
                            : run->output_path ? run->output_path
                                               : run->input_path;
  printf("{\n  \"path\": %s,\n  \"output\": %s,\n  \"bytes_before\": %llu,\n"
         "  \"bytes_after\": %llu,\n  \"gpus\": [",
         ga_encode_json_string(run->input_path), ga_encode_json_string(output_path),
         (unsigned long long)run->size, (unsigned long long)run->new_size);
  for (int i = 0; i < run->gpus.count; i++)
    printf("%s\n    {\"gpu\": \"%s\", \"verdict_before\": \"%s\", \"verdict_after\": \"%s\"}",
           i ? "," : "", ga_format_capability(run->verdicts[i].cc),
           ga_get_verdict_name(run->verdicts[i].before),
           ga_get_verdict_name(run->verdicts[i].after));
  printf("],\n");
  print_binaries_json(run);
  printf("}\n");
}
