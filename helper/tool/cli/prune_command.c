/* gpuarch prune: removes the GPU code that the named GPUs do not use. */
#include "prune_report.h"
#include "scan_inputs.h"

#ifdef _WIN32

void ga_handle_prune_command(ga_context *context, const ga_cli_arguments *arguments) {
  (void)arguments;
  ga_report_error(context, GA_EXIT_BAD_INPUT,
                  "prune does not run on Windows: it rewrites ELF files, and not PE files.");
  ga_add_hint(context, "To prune a Linux package, run it on Linux or in WSL.");
}

#else

static double next_prune_progress_time;
static bool is_prune_progress_visible;

static void print_prune_progress(uint64_t written_bytes) {
  if (ga_get_monotonic_time() < next_prune_progress_time)
    return;
  next_prune_progress_time = ga_get_monotonic_time() + 0.1;
  is_prune_progress_visible = true;
  fprintf(stderr, "\r\033[KPruning: %d MiB written", (int)(written_bytes >> 20));
}

static bool reject_prune_usage(ga_context *context, const char *message) {
  ga_report_error(context, GA_EXIT_BAD_INPUT, "%s", message);
  return ga_add_hint(context, "For example: gpuarch prune libmodel.so --gpus H100 --in-place");
}

static bool parse_prune_arguments(const ga_cli_arguments *arguments, ga_prune_run *run) {
  const ga_string_map *options = &arguments->options;
  const char *request = ga_string_map_get(options, "--gpus");
  bool is_in_place = ga_string_map_get(options, "--in-place");
  run->output_path = ga_string_map_get(options, "--output");
  run->is_dry_run = ga_string_map_get(options, "--dry-run");
  run->keep_ptx = ga_string_map_get(options, "--keep-ptx");
  run->include_nvidia_libraries = ga_string_map_get(options, "--include-nvidia-libraries");
  if (arguments->positional.count > 1)
    return reject_prune_usage(run->context,
                              ga_format_string("prune takes exactly one path, but got %d. To prune "
                                               "several files, name their directory.",
                                               arguments->positional.count));
  if (!arguments->positional.count || ga_string_equals(*arguments->positional.items, "-"))
    return reject_prune_usage(run->context, "prune needs one file, directory or wheel on disk.");
  if (!request)
    return reject_prune_usage(run->context, "prune needs --gpus: the GPUs that will run the code.");
  if (is_in_place + run->is_dry_run + (run->output_path != nullptr) != 1)
    return reject_prune_usage(
        run->context, "prune needs exactly one of --output PATH, --in-place and --dry-run.");
  run->input_path = *arguments->positional.items;
  run->gpus = ga_resolve_prune_gpus(run->context, request);
  return !run->context->exit_status;
}

/* Excludes GA_TEMP_FILE_PREFIX files, which a killed prune process may have left incomplete. */
static bool scan_prune_input(const ga_cli_arguments *arguments, const ga_prune_run *run) {
  const char *excludes = ga_string_map_get(&arguments->options, "--exclude");
  ga_cli_arguments scan_arguments = {.positional = arguments->positional};
  ga_string_map_set(&scan_arguments.options, "--exclude",
                    ga_format_string("%s\n" GA_TEMP_FILE_PREFIX "*", excludes ? excludes : ""));
  ga_scan_inputs(run->context, &scan_arguments, run->scan);
  return !run->context->exit_status || ga_add_hint(run->context, "Nothing was written.");
}

void ga_handle_prune_command(ga_context *context, const ga_cli_arguments *arguments) {
  ga_scan scan = {0};
  ga_prune_run run = {.context = context,
                      .scan = &scan,
                      .report_progress = ga_is_terminal(2) ? print_prune_progress : nullptr};
  next_prune_progress_time = ga_get_monotonic_time() + 0.5;
  bool has_succeeded = parse_prune_arguments(arguments, &run) &&
                       scan_prune_input(arguments, &run) && ga_prune_input(&run);
  if (is_prune_progress_visible)
    fputs("\r\033[K", stderr);
  if (!has_succeeded && ga_get_received_signal()) {
    ga_print_messages(context);
    ga_exit_with_signal(ga_get_received_signal());
  }
  if (!has_succeeded)
    return;
  ga_report_skipped_binaries(&run);
  (ga_string_map_get(&arguments->options, "--json") ? ga_print_prune_json
                                                    : ga_print_prune_text)(&run);
}

#endif
