/* gpuarch check: reports the final notices and warnings, and the errors that set the exit
 * status. */
#include "check.h"

static constexpr int MAX_LISTED_NAMES = 6;

static const char *format_truncated_names(const ga_string_list *names) {
  ga_string_list shown = {names->items,
                          names->count < MAX_LISTED_NAMES ? names->count : MAX_LISTED_NAMES};
  const char *text = ga_escape_unprintable(ga_string_list_join(&shown, ", "));
  return shown.count < names->count
             ? ga_format_string("%s and %d more", text, names->count - shown.count)
             : text;
}

static void report_unevaluated_files(const ga_check_run *run, ga_check_report *report) {
  ga_string_list not_found = {0};
  ga_string_list unknown_entry_paths = {0};
  ga_string_list foreign_binaries = {0};
  for (int i = 0; i < report->inventory.count; i++) {
    const ga_checked_binary *checked_binary = &report->inventory.items[i];
    if (checked_binary->is_unused_variant)
      continue;
    bool is_native = ga_can_run_on_host(&checked_binary->binary);
    for (int j = 0; j < checked_binary->missing_libraries.count; j++) {
      ga_string_list_append_unique(&report->missing_libraries,
                                   checked_binary->missing_libraries.items[j]);
      if (!ga_has_local_check_gpu(run) || !is_native || checked_binary->vendor >= GA_VENDOR_TOOL)
        ga_string_list_append_unique(&not_found, checked_binary->missing_libraries.items[j]);
    }
    for (int j = 0; j < checked_binary->unchecked_libraries.count; j++)
      if ((checked_binary->is_user_specified && is_native) ||
          ga_classify_vendor_library(checked_binary->unchecked_libraries.items[j]).kind)
        ga_string_list_append_unique(&not_found, checked_binary->unchecked_libraries.items[j]);
    if (!is_native && checked_binary->has_code && ga_get_cpu_name(checked_binary->binary.cpu) &&
        checked_binary->vendor < GA_VENDOR_TOOL)
      ga_string_list_append(&foreign_binaries, ga_get_base_name(checked_binary->binary.path));
    if (checked_binary->binary.unknown_entry_count && checked_binary->vendor < GA_VENDOR_TOOL)
      ga_string_list_append(&unknown_entry_paths, checked_binary->binary.path);
  }
  if (foreign_binaries.count && ga_has_local_check_gpu(run))
    ga_log_message(
        run->context, GA_LOG_WARNING,
        "These files are for another CPU or system, and only their GPU code was checked: %s.",
        format_truncated_names(&foreign_binaries));
  if (not_found.count)
    ga_log_message(run->context, GA_LOG_NOTICE,
                   "These libraries were not found, so they were not checked: %s.",
                   format_truncated_names(&not_found));
  if (unknown_entry_paths.count)
    ga_log_message(run->context, GA_LOG_NOTICE,
                   "Entries of a kind that GPUArch does not know were not evaluated in %s.",
                   format_truncated_names(&unknown_entry_paths));
}

/* True if `item` has GPU code or its package was evaluated. Other files reference NVIDIA's
 * libraries only to detect whether they are installed. */
static bool has_code_or_evaluated_package(const ga_check_report *report,
                                          const ga_checked_binary *item) {
  for (int i = 0; i < report->package_count; i++)
    if (report->packages[i].package == item->package)
      return true;
  return item->has_code;
}

static void report_absent_libraries(const ga_check_run *run, const ga_check_report *report) {
  ga_string_list supplied = {0};
  ga_string_list opened = {0};
  for (int i = 0; i < report->inventory.count; i++) {
    const ga_checked_binary *item = &report->inventory.items[i];
    for (int j = 0; j < item->supplied_libraries.count; j++)
      ga_string_list_append_unique(&supplied, item->supplied_libraries.items[j]);
    ga_string_list absent = item->node && item->node->absent_libraries.count &&
                                    !item->is_unused_variant &&
                                    has_code_or_evaluated_package(report, item)
                                ? item->node->absent_libraries
                                : (ga_string_list){0};
    for (int j = 0; j < absent.count; j++)
      if (item->package && !item->package->is_installed &&
          ga_find_supplying_requirement(item->package, absent.items[j], &(bool){false}))
        ga_string_list_append_unique(&supplied, absent.items[j]);
      else
        ga_string_list_append_unique(
            &opened, ga_format_string("%s (for %s)", absent.items[j],
                                      item->package ? item->package->name
                                                    : ga_get_file_name(item->binary.path)));
  }
  if (supplied.count)
    ga_log_message(
        run->context, GA_LOG_NOTICE,
        "These libraries come from the package's requirements, and were not checked: %s.",
        format_truncated_names(&supplied));
  if (opened.count)
    ga_log_message(run->context, GA_LOG_NOTICE,
                   "These libraries may be opened at run time, and were not found: %s.",
                   format_truncated_names(&opened));
}

/* Logs the assumptions that affect the verdicts: selected CUDA variants, forward-compatibility
 * drivers and unused libraries. */
static void report_assumptions(const ga_check_run *run, const ga_check_report *report) {
  ga_string_map gpus_by_unused_library = {0};
  ga_string_map gpus_by_compat_driver = {0};
  ga_string_list variants = {0};
  for (int i = 0; i < report->summary_count; i++) {
    const ga_gpu_summary *summary = &report->summaries[i];
    for (int j = 0; j < summary->result_count; j++)
      if (summary->results[j].checked_binary->variant_set)
        ga_string_list_append_unique(
            &variants, ga_get_file_name(summary->results[j].checked_binary->binary.path));
    if (summary->unused_libraries.count && summary->kind != GA_VERDICT_FAILS)
      ga_group_gpu_by_text(&gpus_by_unused_library,
                           format_truncated_names(&summary->unused_libraries), summary);
    if (summary->compat_driver_cuda)
      ga_group_gpu_by_text(&gpus_by_compat_driver,
                           ga_format_driver_version(summary->compat_driver_cuda), summary);
  }
  if (variants.count)
    ga_log_message(run->context, GA_LOG_NOTICE,
                   "Among builds for several CUDA versions, the verdict is that of %s.",
                   format_truncated_names(&variants));
  for (int i = 0; i < gpus_by_compat_driver.keys.count; i++)
    ga_log_message(run->context, GA_LOG_NOTICE,
                   "On %s, the image's forward-compatibility package provides %s.",
                   gpus_by_compat_driver.values.items[i], gpus_by_compat_driver.keys.items[i]);
  for (int i = 0; i < gpus_by_unused_library.keys.count; i++)
    ga_log_message(
        run->context, GA_LOG_WARNING,
        "There is no code for %s in %s. Programs usually call such a library only on GPUs "
        "that it supports.",
        gpus_by_unused_library.values.items[i], gpus_by_unused_library.keys.items[i]);
}

static void compare_with_baseline(const ga_check_run *run, const ga_check_report *report) {
  ga_string_buffer regressed_gpus = {0};
  int baseline_driver_cuda = 0;
  int current_driver_cuda = 0;
  for (int i = 0; i < report->summary_count; i++) {
    const ga_gpu_summary *summary = &report->summaries[i];
    const ga_gpu_summary *baseline = &report->baseline_summaries[i];
    if (ga_is_worse_than_baseline(summary, baseline))
      ga_buffer_append_item(&regressed_gpus, ", ", "%s", ga_format_capability(summary->gpu.cc));
    bool both_run = summary->kind != GA_VERDICT_FAILS && baseline->kind != GA_VERDICT_FAILS &&
                    baseline->result_count;
    if (both_run && summary->driver_cuda > baseline->driver_cuda &&
        (!baseline_driver_cuda || baseline->driver_cuda < baseline_driver_cuda)) {
      baseline_driver_cuda = baseline->driver_cuda;
      current_driver_cuda = summary->driver_cuda;
    }
  }
  if (current_driver_cuda)
    ga_log_message(run->context, GA_LOG_WARNING, "It now needs %s, where the baseline needed %s.",
                   ga_format_driver_version(current_driver_cuda),
                   ga_format_driver_version(baseline_driver_cuda));
  if (regressed_gpus.size)
    ga_report_error(run->context, GA_EXIT_FAILURE,
                    "These GPUs are served worse than by the baseline: %s.",
                    ga_buffer_get_string(&regressed_gpus));
}

static void report_failing_verdicts(const ga_check_run *run, const ga_check_report *report) {
  ga_string_buffer gpus[GA_VERDICT_FAILS + 1] = {0};
  for (int i = 0; i < report->summary_count; i++) {
    const ga_gpu_summary *summary = &report->summaries[i];
    int worst = GA_VERDICT_JIT;
    for (int j = 0; j < summary->result_count; j++)
      if (!summary->results[j].passed && (int)summary->results[j].verdict->kind > worst)
        worst = (int)summary->results[j].verdict->kind;
    if (!summary->passed && !summary->baseline_only)
      ga_buffer_append_item(&gpus[worst], ", ", "%s", ga_format_capability(summary->gpu.cc));
  }
  if (gpus[GA_VERDICT_FAILS].size)
    ga_report_error(run->context, GA_EXIT_FAILURE, "GPU code will not run on %s.",
                    ga_buffer_get_string(&gpus[GA_VERDICT_FAILS]));
  if (gpus[GA_VERDICT_PARTIAL].size)
    ga_report_error(
        run->context, GA_EXIT_FAILURE,
        "Only part of the GPU code will run on %s.\nIf those kernels are meant for other GPUs, "
        "pass --allow-partial, or --allow-partial=GLOB for some files or kernels "
        "(ALLOW_PARTIAL in CMake).",
        ga_buffer_get_string(&gpus[GA_VERDICT_PARTIAL]));
  if (gpus[GA_VERDICT_CONDITIONAL].size)
    ga_report_error(
        run->context, GA_EXIT_FAILURE,
        "%s is not met: the verdict is conditional for %s.\nIf the named parts are not needed "
        "there, pass --allow-partial, or --allow-partial=GLOB for some files or kernels "
        "(ALLOW_PARTIAL in CMake).",
        run->policy.is_strict ? "--strict" : "--require native",
        ga_buffer_get_string(&gpus[GA_VERDICT_CONDITIONAL]));
  if (gpus[GA_VERDICT_JIT].size)
    ga_report_error(run->context, GA_EXIT_FAILURE,
                    "--require native is not met: machine code is missing for %s.",
                    ga_buffer_get_string(&gpus[GA_VERDICT_JIT]));
}

void ga_report_check_diagnostics(const ga_check_run *run, ga_check_report *report) {
  report_unevaluated_files(run, report);
  report_absent_libraries(run, report);
  report_assumptions(run, report);
  if (report->baseline_summaries)
    compare_with_baseline(run, report);
  report_failing_verdicts(run, report);
  report->passed = !run->context->exit_status;
  for (int i = 0; i < run->context->diagnostic_count; i++)
    if (run->context->diagnostics[i].level != GA_LOG_DETAIL)
      ga_string_list_append(&report->messages, ga_format_diagnostic(&run->context->diagnostics[i]));
}
