/* Queries and formatting shared by the output formats of the check report. */
#include "check_report.h"

const char *ga_format_required_driver_version(int cuda) {
  int branch = ga_get_driver_branch(cuda);
  return !cuda    ? "-"
         : branch ? ga_format_string("%d (CUDA %s)", branch, ga_format_cuda_version(cuda))
                  : ga_format_string("CUDA %s", ga_format_cuda_version(cuda));
}

const char *ga_format_colored_verdict(ga_verdict_kind kind) {
  const ga_color colors[] = {GA_COLOR_GREEN, GA_COLOR_YELLOW, GA_COLOR_YELLOW, GA_COLOR_RED,
                             GA_COLOR_RED};
  return ga_colorize_text(ga_get_verdict_name(kind), colors[kind]);
}

const char *ga_format_checked_binary(const ga_checked_binary *checked_binary) {
  const char *path = ga_escape_unprintable(checked_binary->binary.path);
  if (checked_binary->file_count > 1)
    return ga_format_string("%s (%d cubin and PTX files)", path, checked_binary->file_count);
  return checked_binary->needed_by
             ? ga_format_string("%s (needed by %s)", path,
                                ga_escape_unprintable(ga_get_file_name(checked_binary->needed_by)))
             : path;
}

int ga_count_files_with_code(const ga_binary_inventory *inventory) {
  int count = 0;
  for (int i = 0; i < inventory->count; i++)
    count += inventory->items[i].has_code ? inventory->items[i].file_count : 0;
  return count;
}

bool ga_is_regression(const ga_check_report *report, int index) {
  return report->baseline_summaries &&
         ga_is_worse_than_baseline(&report->summaries[index], &report->baseline_summaries[index]);
}

/* NVIDIA's libraries rank after other binaries, because the user can only change the dependent
 * package. Compilers rank before optional code, because the user can replace a compiler. */
int ga_get_result_rank(const ga_binary_result *result) {
  const ga_checked_binary *item = result->checked_binary;
  if (result->verdict->kind == GA_VERDICT_CONDITIONAL)
    return item->compiler ? 4 : 5;
  return 2 * (result->verdict->kind != GA_VERDICT_FAILS) + (item->vendor != GA_VENDOR_NONE);
}

bool ga_has_gpu_verdict(const ga_check_report *report, const ga_gpu_summary *summary) {
  return summary->result_count && !(report->has_unread_input && summary->passed);
}

/* True if `result` made `summary` fail or, for a passing summary, set its non-native verdict. */
bool ga_is_deciding_result(const ga_gpu_summary *summary, const ga_binary_result *result) {
  return summary->passed
             ? summary->kind && result->verdict->kind == summary->kind && !result->is_informational
             : !result->passed;
}

/* Binary search: summary->results is in inventory order. */
const ga_binary_result *ga_find_binary_result(const ga_gpu_summary *summary,
                                              const ga_checked_binary *checked_binary) {
  int low = 0;
  for (int high = summary->result_count; low < high;) {
    int middle = low + (high - low) / 2;
    if (summary->results[middle].checked_binary < checked_binary)
      low = middle + 1;
    else
      high = middle;
  }
  return low < summary->result_count && summary->results[low].checked_binary == checked_binary
             ? &summary->results[low]
             : nullptr;
}

const ga_binary_result *ga_find_failing_result(const ga_check_report *report, int index,
                                               const ga_checked_binary *checked_binary) {
  const ga_gpu_summary *summary = &report->summaries[index];
  const ga_binary_result *result = ga_find_binary_result(summary, checked_binary);
  bool fails_check =
      ga_is_regression(report, index) || (!summary->passed && !summary->baseline_only);
  return result && fails_check && ga_is_deciding_result(summary, result) ? result : nullptr;
}

void ga_group_gpu_by_text(ga_string_map *gpus_by_text, const char *text,
                          const ga_gpu_summary *summary) {
  const char *previous_gpus = ga_string_map_get(gpus_by_text, text);
  const char *gpu = ga_format_capability(summary->gpu.cc);
  ga_string_map_set(gpus_by_text, text,
                    previous_gpus ? ga_format_string("%s, %s", previous_gpus, gpu) : gpu);
}

/* Returns up to `max_count` distinct short names of the verdict's failing kernels. */
ga_string_list ga_list_kernel_names(const ga_verdict *verdict, int max_count) {
  ga_string_list names = {0};
  for (int i = 0; i < verdict->failing_kernels.count && names.count < max_count; i++)
    ga_string_list_append_unique(&names, ga_shorten_kernel_name(verdict->failing_kernels.items[i]));
  return names;
}
