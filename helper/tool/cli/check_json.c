/* Prints the report of gpuarch check as JSON. */
#include "check_report.h"

static constexpr int MAX_JSON_KERNELS = 20;

static const char *format_cuda_version_json(int cuda) {
  return ga_encode_json_string(cuda ? ga_format_cuda_version(cuda) : nullptr);
}

const char *ga_format_required_driver_version_json(int cuda) {
  int branch = cuda ? ga_get_driver_branch(cuda) : 0;
  return ga_format_string("\"driver_cuda\": %s, \"driver\": %s", format_cuda_version_json(cuda),
                          branch ? ga_format_string("%d", branch) : "null");
}

static const char *format_json_bool(bool value) {
  return value ? "true" : "false";
}

static void print_result_json(const ga_gpu_summary *summary, const ga_binary_result *result) {
  const ga_verdict *verdict = result->verdict;
  const ga_package *package = result->checked_binary->package;
  ga_string_list kernels = ga_list_kernel_names(verdict, MAX_JSON_KERNELS);
  printf(
      "\n    {\"path\": %s, \"gpu\": \"%s\", \"name\": %s, \"verdict\": \"%s\", \"reason\": %s,\n"
      "     \"driver_cuda\": %s, \"add\": %s, \"advice\": %s, \"kernels\": %s, \"needed_by\": %s, "
      "\"package\": %s, \"passed\": %s}",
      ga_encode_json_string(result->checked_binary->binary.path),
      ga_format_capability(summary->gpu.cc), ga_encode_json_string(summary->gpu.name),
      ga_get_verdict_name(verdict->kind), ga_encode_json_string(verdict->reason),
      format_cuda_version_json(verdict->driver_cuda),
      ga_encode_json_string(verdict->suggested_arch), ga_encode_json_string(verdict->hint),
      ga_encode_json_array(&kernels), ga_encode_json_string(result->checked_binary->needed_by),
      ga_encode_json_string(package ? package->name : nullptr), format_json_bool(result->passed));
}

static void print_package_gpu_json(const ga_check_report *report, const ga_package_report *package,
                                   int index) {
  const ga_gpu_summary *summary = &report->summaries[index];
  const ga_package_result *total = &package->results[index];
  const ga_verdict *verdict = total->worst_result->verdict;
  ga_string_list paths = {0};
  for (int i = 0; i < package->item_count; i++) {
    const ga_binary_result *result = ga_find_binary_result(summary, package->items[i]);
    if (result && (!result->passed || result->verdict->kind > GA_VERDICT_JIT))
      ga_string_list_append(&paths, package->items[i]->binary.path);
  }
  printf("\n      {\"gpu\": \"%s\", \"name\": %s, \"verdict\": \"%s\", \"passed\": %s, %s,\n"
         "       \"reason\": %s, \"advice\": %s, \"files\": %s}",
         ga_format_capability(summary->gpu.cc), ga_encode_json_string(summary->gpu.name),
         ga_get_verdict_name(verdict->kind),
         format_json_bool(!total->has_failure && !report->has_unread_input),
         ga_format_required_driver_version_json(total->driver_cuda),
         ga_encode_json_string(verdict->reason), ga_encode_json_string(verdict->hint),
         ga_encode_json_array(&paths));
}

static void print_package_json(const ga_check_report *report, const ga_package_report *package) {
  ga_verdict_kind worst_kind = GA_VERDICT_NATIVE;
  bool passed = !report->has_unread_input;
  for (int i = 0; i < report->summary_count; i++) {
    const ga_binary_result *worst = package->results[i].worst_result;
    worst_kind = worst && worst->verdict->kind > worst_kind ? worst->verdict->kind : worst_kind;
    passed &= !package->results[i].has_failure;
  }
  printf("\n    {\"name\": %s, \"version\": %s, \"location\": %s, \"verdict\": \"%s\", "
         "\"passed\": %s, \"gpus\": [",
         ga_encode_json_string(package->package->name),
         ga_encode_json_string(package->package->version),
         ga_encode_json_string(package->package->location), ga_get_verdict_name(worst_kind),
         format_json_bool(passed));
  for (int i = 0, printed_count = 0; i < report->summary_count; i++)
    if (package->results[i].worst_result) {
      fputs(printed_count++ ? "," : "", stdout);
      print_package_gpu_json(report, package, i);
    }
  fputs("]}", stdout);
}

/* Returns "fails" if ga_has_gpu_verdict is false for `summary`. */
static const char *format_verdict_json(const ga_check_report *report,
                                       const ga_gpu_summary *summary) {
  return ga_encode_json_string(
      ga_get_verdict_name(ga_has_gpu_verdict(report, summary) ? summary->kind : GA_VERDICT_FAILS));
}

static void print_gpu_summary_json(const ga_check_report *report, int index) {
  const ga_gpu_summary *summary = &report->summaries[index];
  const ga_gpu_summary *baseline =
      report->baseline_summaries ? &report->baseline_summaries[index] : nullptr;
  ga_string_list failing_paths = {0};
  for (int i = 0; i < summary->result_count; i++)
    if (ga_find_failing_result(report, index, summary->results[i].checked_binary))
      ga_string_list_append(&failing_paths, summary->results[i].checked_binary->binary.path);
  printf("%s\n    {\"gpu\": \"%s\", \"name\": %s, \"verdict\": %s, \"passed\": %s, %s,\n"
         "     \"files_at_fault\": %s, \"baseline\": %s}",
         index ? "," : "", ga_format_capability(summary->gpu.cc),
         ga_encode_json_string(summary->gpu.name), format_verdict_json(report, summary),
         format_json_bool((summary->baseline_only || (summary->passed && summary->result_count)) &&
                          !report->has_unread_input && !ga_is_regression(report, index)),
         ga_format_required_driver_version_json(summary->driver_cuda),
         ga_encode_json_array(&failing_paths),
         baseline ? ga_format_string("{\"verdict\": %s, \"driver_cuda\": %s, \"worse\": %s}",
                                     format_verdict_json(report, baseline),
                                     format_cuda_version_json(baseline->driver_cuda),
                                     format_json_bool(ga_is_regression(report, index)))
                  : "null");
}

void ga_print_check_json(const ga_check_report *report) {
  const char *separator = "";
  printf("{\n  \"results\": [");
  for (int binary_index = 0; binary_index < report->inventory.count; binary_index++)
    for (int i = 0; i < report->summary_count; i++) {
      const ga_binary_result *result =
          ga_find_binary_result(&report->summaries[i], &report->inventory.items[binary_index]);
      if (!result)
        continue;
      fputs(separator, stdout);
      print_result_json(&report->summaries[i], result);
      separator = ",";
    }
  printf("\n  ],\n  \"packages\": [");
  for (int i = 0; i < report->package_count; i++) {
    fputs(i ? "," : "", stdout);
    print_package_json(report, &report->packages[i]);
  }
  printf("\n  ],\n  \"messages\": %s,", ga_encode_json_array(&report->messages));
  printf("\n  \"summary\": {\"passed\": %s, \"files\": %d, \"missing_libraries\": %s, "
         "\"gpus\": [",
         format_json_bool(report->passed), ga_count_files_with_code(&report->inventory),
         ga_encode_json_array(&report->missing_libraries));
  for (int i = 0; i < report->summary_count; i++)
    print_gpu_summary_json(report, i);
  printf("\n  ]}\n}\n");
}
