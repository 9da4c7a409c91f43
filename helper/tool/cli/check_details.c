/* gpuarch check: formats the details of failing and conditional verdicts, grouped by package. A
 * file outside any package is listed separately. */
#include "check_report.h"

static constexpr int MAX_DETAILED_OWNERS = 4;
static constexpr int MAX_LISTED_OWNERS = 20;
static constexpr int MAX_DETAILED_FILES_PER_PACKAGE = 3;
static constexpr int MAX_LISTED_FILES_PER_PACKAGE = 6;
static constexpr int MAX_LISTED_KERNELS = 3;

/* Returns the result for `item` if it fails the check, or makes the GPU's verdict conditional. */
static const ga_binary_result *find_reported_result(const ga_check_report *report, int index,
                                                    const ga_checked_binary *item) {
  const ga_gpu_summary *summary = &report->summaries[index];
  if (summary->kind != GA_VERDICT_CONDITIONAL || !summary->passed || summary->baseline_only)
    return ga_find_failing_result(report, index, item);
  const ga_binary_result *result = ga_find_binary_result(summary, item);
  return result && ga_is_deciding_result(summary, result) ? result : nullptr;
}

/* Appends the details of `checked_binary` to `lines`, one line per distinct reason. */
static void add_file_lines(const ga_check_report *report, const ga_checked_binary *checked_binary,
                           ga_string_list *lines) {
  ga_string_list_append(lines, ga_format_checked_binary(checked_binary));
  ga_string_map gpus_by_reason = {0};
  ga_string_list suggested_archs = {0};
  ga_string_map gpus_by_hint = {0};
  ga_string_buffer all_gpus = {0};
  const ga_verdict **verdicts =
      ga_pool_alloc((size_t)report->summary_count * sizeof(const ga_verdict *));
  for (int i = 0; i < report->summary_count; i++) {
    const ga_binary_result *result = find_reported_result(report, i, checked_binary);
    if (!result)
      continue;
    if (!ga_string_map_get(&gpus_by_reason, result->verdict->reason))
      verdicts[gpus_by_reason.keys.count] = result->verdict;
    ga_group_gpu_by_text(&gpus_by_reason, result->verdict->reason, &report->summaries[i]);
    ga_buffer_append_item(&all_gpus, ", ", "%s", ga_format_capability(report->summaries[i].gpu.cc));
    if (result->verdict->suggested_arch)
      ga_string_list_append_unique(&suggested_archs, result->verdict->suggested_arch);
    if (result->verdict->hint)
      ga_group_gpu_by_text(&gpus_by_hint, result->verdict->hint, &report->summaries[i]);
  }
  for (int i = 0; i < gpus_by_reason.keys.count; i++) {
    bool is_brief = verdicts[i]->kind == GA_VERDICT_CONDITIONAL && gpus_by_reason.keys.count > 1;
    ga_string_list kernels = ga_list_kernel_names(verdicts[i], is_brief ? 1 : MAX_LISTED_KERNELS);
    ga_string_list_append(lines, ga_format_string("  On %s: %s.", gpus_by_reason.values.items[i],
                                                  verdicts[i]->reason));
    for (int k = 0; k < kernels.count; k++)
      ga_string_list_append(lines, ga_format_string("    %s %s", k ? "       " : "such as",
                                                    ga_quote_string(kernels.items[k])));
  }
  if (suggested_archs.count && !(checked_binary->package && checked_binary->package->is_installed))
    ga_string_list_append(lines,
                          ga_format_string("  %s %s to its architectures.",
                                           checked_binary->package ? "If you build it, add" : "Add",
                                           ga_string_list_join(&suggested_archs, ";")));
  for (int i = 0; i < gpus_by_hint.keys.count; i++)
    ga_string_list_append(
        lines, ga_string_equals(gpus_by_hint.values.items[i], ga_buffer_get_string(&all_gpus))
                   ? ga_format_string("  %s", gpus_by_hint.keys.items[i])
                   : ga_format_string("  For %s: %s", gpus_by_hint.values.items[i],
                                      gpus_by_hint.keys.items[i]));
}

/* Returns the lowest ga_get_result_rank of the results reported for `item`, or GA_RESULT_RANK_COUNT
 * if there is none. */
static int get_checked_binary_rank(const ga_check_report *report, const ga_checked_binary *item) {
  int rank = GA_RESULT_RANK_COUNT;
  for (int i = 0; i < report->summary_count; i++) {
    const ga_binary_result *result = find_reported_result(report, i, item);
    rank = result && ga_get_result_rank(result) < rank ? ga_get_result_rank(result) : rank;
  }
  return rank;
}

/* The files of `package` usually fail for the same reason, so without --verbose only its first
 * binary and its run-time compilers are listed in detail. */
static void add_package_lines(const ga_check_report *report, const ga_package_report *package,
                              ga_string_list *lines) {
  ga_string_list file_lines = {0};
  ga_string_buffer other_names = {0};
  int detailed_count = 0;
  int other_count = 0;
  bool has_detailed_code = false;
  for (int rank = 0; rank < GA_RESULT_RANK_COUNT; rank++)
    for (int i = 0; i < package->item_count; i++) {
      const ga_checked_binary *item = package->items[i];
      if (get_checked_binary_rank(report, item) != rank)
        continue;
      if (report->verbose || (detailed_count < MAX_DETAILED_FILES_PER_PACKAGE &&
                              (item->compiler || !has_detailed_code))) {
        add_file_lines(report, item, &file_lines);
        has_detailed_code |= !item->compiler;
        detailed_count++;
      } else if (other_count++ < MAX_LISTED_FILES_PER_PACKAGE) {
        ga_buffer_append_item(&other_names, ", ", "%s",
                              ga_escape_unprintable(ga_get_file_name(item->binary.path)));
      }
    }
  if (other_count > MAX_LISTED_FILES_PER_PACKAGE)
    ga_buffer_append(&other_names, " and %d more", other_count - MAX_LISTED_FILES_PER_PACKAGE);
  ga_string_list_append(lines, ga_format_package(package->package));
  for (int i = 0; i < file_lines.count; i++)
    ga_string_list_append(lines, ga_format_string("  %s", file_lines.items[i]));
  if (other_count)
    ga_string_list_append(lines,
                          ga_format_string("  Also %s.", ga_buffer_get_string(&other_names)));
}

static const ga_package_report *find_package_report(const ga_check_report *report,
                                                    const ga_package *package) {
  for (int i = 0; i < report->package_count; i++)
    if (report->packages[i].package == package)
      return &report->packages[i];
  return nullptr;
}

ga_string_list ga_build_detail_lines(const ga_check_report *report) {
  ga_string_list lines = {0};
  ga_hash_table listed_packages = {0};
  int owner_count = 0;
  for (int rank = 0; rank < GA_RESULT_RANK_COUNT; rank++)
    for (int i = 0; i < report->inventory.count; i++) {
      const ga_checked_binary *item = &report->inventory.items[i];
      uintptr_t package_key = (uintptr_t)item->package;
      if (get_checked_binary_rank(report, item) != rank ||
          (package_key && ga_hash_table_contains(&listed_packages, package_key)))
        continue;
      if (package_key)
        ga_hash_table_add(&listed_packages, package_key);
      bool is_detailed = ++owner_count <= MAX_DETAILED_OWNERS || report->verbose;
      if (is_detailed && item->package) {
        add_package_lines(report, find_package_report(report, item->package), &lines);
      } else if (is_detailed) {
        add_file_lines(report, item, &lines);
      } else if (owner_count <= MAX_LISTED_OWNERS) {
        if (owner_count == MAX_DETAILED_OWNERS + 1)
          ga_string_list_append(&lines, "Also affected (--verbose shows the reasons):");
        ga_string_list_append(
            &lines, ga_format_string("  %s", item->package ? ga_format_package(item->package)
                                                           : ga_format_checked_binary(item)));
      }
    }
  if (owner_count > MAX_LISTED_OWNERS && !report->verbose)
    ga_string_list_append(&lines,
                          ga_format_string("  and %d more", owner_count - MAX_LISTED_OWNERS));
  return lines;
}
