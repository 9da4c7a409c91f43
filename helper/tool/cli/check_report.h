/* The report of gpuarch check, shared by the text, Markdown and JSON output. */
#ifndef GA_CLI_CHECK_REPORT_H
#define GA_CLI_CHECK_REPORT_H

#include "../compatibility/compatibility.h"
#include "cli.h"

/* The verdict for one package on one GPU. */
typedef struct {
  const ga_binary_result *worst_result; /* NULL if no file of the package was evaluated */
  int driver_cuda;
  bool has_failure;
} ga_package_result;

typedef struct {
  const ga_package *package;
  const ga_checked_binary **items;
  int item_count;
  ga_package_result *results; /* one element per GPU summary of the report */
} ga_package_report;

typedef struct {
  ga_binary_inventory inventory;
  ga_gpu_summary *summaries;
  /* One element per element of `summaries`; NULL without --baseline. */
  ga_gpu_summary *baseline_summaries;
  int summary_count;
  ga_string_list missing_libraries; /* required libraries that were not found */
  ga_package_report *packages;      /* packages with a result for at least one GPU */
  int package_count;
  ga_string_list messages; /* notices, warnings and errors */
  /* True if an input was not read. No GPU can then pass, because the unread files may fail. */
  bool has_unread_input;
  bool verbose, passed;
} ga_check_report;

/* check_packages.c */
void ga_list_check_packages(ga_check_report *report);
/* Returns the name and version of `package`, such as "torch 2.9.1". */
const char *ga_format_package(const ga_package *package);

/* check_details.c: returns the lines that explain the failing and conditional verdicts. */
ga_string_list ga_build_detail_lines(const ga_check_report *report);

/* The report lists results by ascending ga_get_result_rank, so that truncation omits the least
 * important ones. */
enum { GA_RESULT_RANK_COUNT = 6 };
int ga_get_result_rank(const ga_binary_result *result);

void ga_print_check_text(const ga_check_report *report);
void ga_print_check_markdown(const ga_check_report *report);
void ga_print_check_json(const ga_check_report *report);

/* True if report->summaries[index] is worse than its baseline. */
bool ga_is_regression(const ga_check_report *report, int index);
/* False if nothing was evaluated, or if the GPU would pass although some input was not read. */
bool ga_has_gpu_verdict(const ga_check_report *report, const ga_gpu_summary *summary);
bool ga_is_deciding_result(const ga_gpu_summary *summary, const ga_binary_result *result);
/* Both functions return the result for `checked_binary`, or NULL if there is none.
 * ga_find_failing_result also returns NULL unless the result fails the check. */
const ga_binary_result *ga_find_binary_result(const ga_gpu_summary *summary,
                                              const ga_checked_binary *checked_binary);
const ga_binary_result *ga_find_failing_result(const ga_check_report *report, int index,
                                               const ga_checked_binary *checked_binary);
/* Appends summary->gpu to the comma-separated list that `gpus_by_text` stores under `text`. */
void ga_group_gpu_by_text(ga_string_map *gpus_by_text, const char *text,
                          const ga_gpu_summary *summary);
ga_string_list ga_list_kernel_names(const ga_verdict *verdict, int max_count);

/* The following functions are shared with `gpuarch inspect`. */
/* Formats the minimum driver for the CUDA version `cuda`, such as "580 (CUDA 13.0)". */
const char *ga_format_required_driver_version(int cuda);
/* Formats the JSON fields "driver_cuda" and "driver" for the CUDA version `cuda`. */
const char *ga_format_required_driver_version_json(int cuda);
const char *ga_format_colored_verdict(ga_verdict_kind kind);
/* Returns the path of `checked_binary`, followed by the number of merged files or the dependent
 * binary, if any. */
const char *ga_format_checked_binary(const ga_checked_binary *checked_binary);
int ga_count_files_with_code(const ga_binary_inventory *inventory);

#endif
