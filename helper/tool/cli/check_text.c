/* Prints the report of gpuarch check as text or Markdown: the summary, then the details. */
#include "check_report.h"

static constexpr int MAX_NAMES_PER_ROW = 2;

static const char *format_check_gpu_label(const ga_gpu_requirement *gpu) {
  return gpu->name ? ga_describe_gpu_requirement(gpu) : ga_format_capability(gpu->cc);
}

/* Quotes `text` as a code span, whose fence must be longer than any run of backticks in `text`. */
static const char *format_markdown_code_span(const char *text) {
  ga_string_buffer fence = {0};
  ga_string_buffer body = {0};
  do
    ga_buffer_append(&fence, "`");
  while (strstr(text, ga_buffer_get_string(&fence)));
  /* Escape '|' for Markdown tables, and separate it from a preceding backslash. */
  for (; *text; text++)
    ga_buffer_append(&body, "%s%c",
                     *text == '|' ? (body.size && text[-1] == '\\' ? " \\" : "\\") : "", *text);
  const char *padding = fence.size > 1 ? " " : "";
  return ga_format_string("%s%s%s%s%s", ga_buffer_get_string(&fence), padding,
                          ga_buffer_get_string(&body), padding, ga_buffer_get_string(&fence));
}

/* Returns the package label of `checked_binary`, or its file name if it has no package. The label
 * of an extension module includes its parent directory, because names such as _C.so are
 * ambiguous. */
static const char *format_owner_label(const ga_checked_binary *checked_binary, bool is_markdown) {
  const char *path = checked_binary->binary.path;
  const char *start = path + strlen(path);
  int slash_count =
      strncmp(ga_get_base_name(path), "lib", 3) == 0 || checked_binary->is_user_specified;
  while (start > path && start[-1] != '!' && (start[-1] != '/' || !slash_count++))
    start--;
  const char *label = checked_binary->package ? ga_format_package(checked_binary->package)
                                              : ga_escape_unprintable(start);
  return is_markdown ? format_markdown_code_span(label) : label;
}

/* Returns the packages and files that decide the verdict, or NULL if there are none. */
static const char *format_deciding_owners(const ga_gpu_summary *summary, bool is_markdown) {
  ga_string_buffer names = {0};
  ga_hash_table packages = {0};
  int owner_count = 0;
  for (int rank = 0; rank < GA_RESULT_RANK_COUNT; rank++)
    for (int i = 0; i < summary->result_count; i++) {
      const ga_binary_result *result = &summary->results[i];
      uintptr_t package_key = (uintptr_t)result->checked_binary->package;
      if (ga_get_result_rank(result) != rank || !ga_is_deciding_result(summary, result) ||
          (package_key && ga_hash_table_contains(&packages, package_key)))
        continue;
      if (package_key)
        ga_hash_table_add(&packages, package_key);
      if (owner_count++ < MAX_NAMES_PER_ROW)
        ga_buffer_append_item(&names, ", ", "%s",
                              format_owner_label(result->checked_binary, is_markdown));
    }
  if (owner_count > MAX_NAMES_PER_ROW)
    ga_buffer_append(&names, " and %d more", owner_count - MAX_NAMES_PER_ROW);
  return owner_count ? ga_buffer_get_string(&names) : nullptr;
}

/* Returns a suffix with the package name or package count for report->summaries[index], or "" if an
 * evaluated file has no package. */
static const char *format_evaluated_packages(const ga_check_report *report, int index,
                                             bool is_markdown) {
  const ga_gpu_summary *summary = &report->summaries[index];
  for (int i = 0; i < summary->result_count; i++)
    if (!summary->results[i].checked_binary->package)
      return "";
  int package_count = 0;
  for (int i = 0; i < report->package_count; i++)
    package_count += report->packages[i].results[index].worst_result != nullptr;
  return package_count > 1
             ? ga_format_string(" (%d packages)", package_count)
             : ga_format_string(" (%s)",
                                format_owner_label(summary->results->checked_binary, is_markdown));
}

static const char *format_summary_reason(const ga_check_report *report, int index,
                                         bool is_markdown) {
  const ga_gpu_summary *summary = &report->summaries[index];
  if (!ga_has_gpu_verdict(report, summary))
    return summary->result_count ? "not every file could be read" : "no file was evaluated";
  const char *owners = format_deciding_owners(summary, is_markdown);
  int file_count = 0;
  for (int i = 0; i < summary->result_count; i++)
    file_count += summary->results[i].checked_binary->file_count;
  ga_string_buffer reason = {0};
  if (summary->result_count == 1 && summary->kind <= GA_VERDICT_JIT && summary->passed)
    ga_buffer_append(&reason, "%s%s", summary->results[0].verdict->reason,
                     format_evaluated_packages(report, index, is_markdown));
  else if (!owners)
    ga_buffer_append(&reason, "machine code in all %d files%s", file_count,
                     format_evaluated_packages(report, index, is_markdown));
  else if (summary->kind == GA_VERDICT_JIT)
    ga_buffer_append(&reason, "no machine code in %s", owners);
  else if (summary->kind == GA_VERDICT_CONDITIONAL)
    ga_buffer_append(&reason, "%s %s",
                     file_count ? "runs, except for parts of" : "depends on the compiler of",
                     owners);
  else
    ga_buffer_append(&reason, "%s%s", summary->passed ? "allowed: " : "", owners);
  if (summary->skipped_count)
    ga_buffer_append(&reason, "; the toolkit of %d more lacks this GPU", summary->skipped_count);
  return ga_buffer_get_string(&reason);
}

static const char *format_summary_verdict(const ga_check_report *report,
                                          const ga_gpu_summary *summary, bool is_markdown) {
  return !ga_has_gpu_verdict(report, summary) ? "-"
         : !is_markdown                       ? ga_format_colored_verdict(summary->kind)
                                              : ga_get_verdict_name(summary->kind);
}

static const char *format_summary_driver_version(const ga_gpu_summary *summary) {
  /* Show no driver version if a file lacks code for the GPU, because no driver fixes that. */
  for (int i = 0; i < summary->result_count; i++)
    if (summary->results[i].verdict->kind == GA_VERDICT_FAILS &&
        summary->results[i].verdict->lacks_code)
      return "-";
  return ga_format_required_driver_version(summary->result_count ? summary->driver_cuda : 0);
}

static ga_string_list build_summary_cells(const ga_check_report *report, bool is_markdown,
                                          int *column_count) {
  ga_string_list cells =
      ga_split_string(report->baseline_summaries ? "GPU,verdict,before,needs driver,why"
                                                 : "GPU,verdict,needs driver,why",
                      ",");
  *column_count = cells.count;
  for (int i = 0; i < report->summary_count; i++) {
    const ga_gpu_summary *summary = &report->summaries[i];
    const char *gpu = format_check_gpu_label(&summary->gpu);
    ga_string_list_append(&cells,
                          is_markdown && summary->gpu.name ? format_markdown_code_span(gpu) : gpu);
    ga_string_list_append(
        &cells, ga_format_string("%s%s", format_summary_verdict(report, summary, is_markdown),
                                 ga_is_regression(report, i) ? " (worse)" : ""));
    if (report->baseline_summaries)
      ga_string_list_append(
          &cells, format_summary_verdict(report, &report->baseline_summaries[i], is_markdown));
    ga_string_list_append(&cells, format_summary_driver_version(summary));
    ga_string_list_append(&cells, format_summary_reason(report, i, is_markdown));
  }
  return cells;
}

static void print_package_table(const ga_check_report *report) {
  ga_string_list cells = {0};
  ga_string_list_append(&cells, "package");
  for (int i = 0; i < report->summary_count; i++)
    ga_string_list_append(&cells, ga_format_capability(report->summaries[i].gpu.cc));
  for (int row = 0; row < report->package_count; row++) {
    ga_string_list_append(&cells, ga_format_package(report->packages[row].package));
    for (int i = 0; i < report->summary_count; i++) {
      const ga_binary_result *worst = report->packages[row].results[i].worst_result;
      ga_string_list_append(&cells, worst ? ga_format_colored_verdict(worst->verdict->kind) : "-");
    }
  }
  puts("");
  ga_print_table(&cells, report->summary_count + 1);
}

static void print_per_file_tables(const ga_check_report *report) {
  for (int binary_index = 0; binary_index < report->inventory.count; binary_index++) {
    const ga_checked_binary *checked_binary = &report->inventory.items[binary_index];
    ga_string_list cells = ga_split_string("GPU,verdict,needs driver,add,why", ",");
    cells.items[0] = "  GPU";
    for (int i = 0; i < report->summary_count; i++) {
      const ga_binary_result *result = ga_find_binary_result(&report->summaries[i], checked_binary);
      if (!result)
        continue;
      ga_string_list_append(
          &cells, ga_format_string("  %s", format_check_gpu_label(&report->summaries[i].gpu)));
      ga_string_list_append(&cells, ga_format_colored_verdict(result->verdict->kind));
      ga_string_list_append(&cells,
                            ga_format_required_driver_version(result->verdict->driver_cuda));
      ga_string_list_append(
          &cells, result->verdict->suggested_arch ? result->verdict->suggested_arch : "-");
      ga_string_list_append(&cells, result->verdict->reason);
    }
    if (cells.count == 5)
      continue;
    printf("\n%s\n", ga_format_checked_binary(checked_binary));
    ga_print_table(&cells, 5);
  }
}

void ga_print_check_text(const ga_check_report *report) {
  int column_count;
  ga_string_list cells = build_summary_cells(report, false, &column_count);
  ga_string_list lines = ga_build_detail_lines(report);
  if (report->summary_count)
    ga_print_table(&cells, column_count);
  if (lines.count)
    printf("\n%s\n", ga_string_list_join(&lines, "\n"));
  if (report->verbose && report->package_count)
    print_package_table(report);
  if (report->verbose)
    print_per_file_tables(report);
}

/* The details and messages form indented code blocks, so they need no escaping. */
void ga_print_check_markdown(const ga_check_report *report) {
  int column_count;
  ga_string_list cells = build_summary_cells(report, true, &column_count);
  ga_string_list lines = ga_build_detail_lines(report);
  printf("**GPUArch: the check %s.**\n\n", report->passed ? "passed" : "failed");
  for (int i = 0; i < cells.count && report->summary_count; i++) {
    printf("| %s %s", cells.items[i], i % column_count == column_count - 1 ? "|\n" : "");
    for (int column = 0; i == column_count - 1 && column <= column_count; column++)
      fputs(column < column_count ? "|---" : "|\n", stdout);
  }
  if (lines.count)
    printf("\n    %s\n", ga_string_list_join(&lines, "\n    "));
  for (int i = 0; i < report->messages.count; i++)
    printf("%s    %s\n", i ? "" : "\nMessages:\n\n",
           ga_indent_lines(report->messages.items[i], "      "));
}
