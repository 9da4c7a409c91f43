#include "scan_inputs.h"
#include "../launcher/launcher.h"

#include <locale.h>

/* Earliest time of the next progress update. The scan serializes calls to the progress callback. */
static double next_progress_time;
static bool is_progress_visible;

static void print_scan_progress(uint64_t bytes_read, int files_with_code, const char *path) {
  if (ga_get_monotonic_time() < next_progress_time)
    return;
  next_progress_time = ga_get_monotonic_time() + 0.1;
  is_progress_visible = true;
  fprintf(stderr, "\r\033[K%d MiB read, %d files with GPU code: %.36s", (int)(bytes_read >> 20),
          files_with_code, ga_escape_unprintable(ga_get_base_name(path)));
}

static void report_scan_diagnostics(ga_context *context, const ga_scan *scan) {
  constexpr int MAX_REPORTED_ERRORS = 50;
  constexpr int MAX_REPORTED_WARNINGS = 10;
  constexpr int MAX_REPORTED_NOTICES = 2;
  for (int i = 0; i < scan->errors.count && i < MAX_REPORTED_ERRORS; i++)
    ga_report_error(context, GA_EXIT_BAD_INPUT, "%s.", scan->errors.items[i]);
  if (scan->errors.count > MAX_REPORTED_ERRORS)
    ga_report_error(context, GA_EXIT_BAD_INPUT, "%d more files are unreadable.",
                    scan->errors.count - MAX_REPORTED_ERRORS);
  for (int i = 0; i < scan->warnings.count && i < MAX_REPORTED_WARNINGS; i++)
    ga_log_message(context, GA_LOG_WARNING, "%s.", scan->warnings.items[i]);
  if (scan->warnings.count > MAX_REPORTED_WARNINGS)
    ga_log_message(context, GA_LOG_WARNING, "%d more warnings like these are not shown.",
                   scan->warnings.count - MAX_REPORTED_WARNINGS);
  for (int i = 0; i < scan->notices.count && i < MAX_REPORTED_NOTICES; i++)
    ga_log_message(context, GA_LOG_NOTICE, "Skipped %s.", scan->notices.items[i]);
  if (scan->notices.count > MAX_REPORTED_NOTICES)
    ga_log_message(context, GA_LOG_NOTICE,
                   "Skipped %d more unreadable archives that are not packages.",
                   scan->notices.count - MAX_REPORTED_NOTICES);
}

void ga_scan_inputs(ga_context *context, const ga_cli_arguments *arguments, ga_scan *scan) {
  const char *excludes = ga_string_map_get(&arguments->options, "--exclude");
  scan->exclude_globs = ga_split_lines(excludes ? excludes : "");
  scan->report_progress = ga_is_terminal(2) ? print_scan_progress : nullptr;
  scan->find_bundled_library = ga_find_installed_library;
  next_progress_time = ga_get_monotonic_time() + 0.5;
  setlocale(LC_CTYPE, "C.UTF-8"); /* libarchive converts member names to the locale's encoding */
  ga_os_set_env("TZ", "UTC0");    /* avoids a stat of /etc/localtime for each zip member */
  int excluded_input_count = 0;
  if (!arguments->positional.count)
    ga_report_error(context, GA_EXIT_BAD_INPUT,
                    "Name a file, a directory or a package. See gpuarch --help.");
  for (int i = 0; i < arguments->positional.count; i++) {
    int previous_error_count = scan->errors.count;
    int previous_excluded_count = scan->excluded_paths.count;
    ga_scan_path(scan, arguments->positional.items[i]);
    bool is_excluded = scan->excluded_paths.count == previous_excluded_count + 1 &&
                       ga_string_equals(scan->excluded_paths.items[previous_excluded_count],
                                        arguments->positional.items[i]);
    if (scan->errors.count > previous_error_count || is_excluded)
      ga_string_list_append(&scan->unread_inputs, arguments->positional.items[i]);
    excluded_input_count += is_excluded;
  }
  if (excluded_input_count && excluded_input_count == arguments->positional.count)
    ga_report_error(context, GA_EXIT_BAD_INPUT,
                    "--exclude matches every input, so nothing is left to read.");
  if (is_progress_visible)
    fputs("\r\033[K", stderr);
  scan->report_progress = nullptr;
  report_scan_diagnostics(context, scan);
}
