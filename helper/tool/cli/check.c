/* gpuarch check: scans the inputs, evaluates them, and prints the report. */
#include "check.h"
#include "scan_inputs.h"

/* Reports an error for each input without GPU code. If another input has GPU code, two kinds of
 * input are exempt: a single binary, which may be host-only or have its GPU code in its
 * dependencies, and a package of NVIDIA's runtimes or compilers. */
static void require_gpu_code(const ga_check_run *run, const ga_scan *scan,
                             const ga_binary_inventory *inventory, const ga_string_list *inputs) {
  bool *has_code = ga_pool_alloc((size_t)inputs->count);
  bool *is_exempt = ga_pool_alloc((size_t)inputs->count);
  bool has_any_code = false;
  for (int i = 0; i < inputs->count; i++) {
    has_code[i] =
        ga_input_has_code(scan, inventory->nodes, i) || ga_input_has_compiler(inventory, i);
    has_any_code |= has_code[i];
    const char *suffix = strrchr(inputs->items[i], '.');
    is_exempt[i] = suffix && ga_has_token(".a .lib .o .obj", suffix);
  }
  for (int i = 0; i < scan->binary_count; i++)
    if (scan->binaries[i].input_index < inputs->count)
      is_exempt[scan->binaries[i].input_index] |=
          ga_string_equals(scan->binaries[i].path, inputs->items[scan->binaries[i].input_index]) ||
          ga_classify_vendor_library(ga_get_file_name(scan->binaries[i].path)).kind ==
              GA_VENDOR_TOOL;
  if (run->is_python_environment && inputs == &run->arguments.positional) {
    if (!has_any_code)
      ga_report_error(run->context, GA_EXIT_FAILURE,
                      "This Python environment contains no GPU code.");
    return;
  }
  for (int i = 0; i < inputs->count; i++)
    if (!has_code[i] && !(has_any_code && is_exempt[i]) &&
        ga_string_list_find(&scan->unread_inputs, inputs->items[i]) < 0)
      ga_report_error(run->context, GA_EXIT_FAILURE, "%s contains no GPU code%s.",
                      ga_escape_unprintable(inputs->items[i]),
                      scan->excluded_paths.count ? " outside the excluded files" : "");
}

static ga_binary_inventory read_check_inputs(const ga_check_run *run,
                                             const ga_cli_arguments *arguments) {
  const ga_string_list *globs = &run->policy.allow_partial;
  ga_scan scan = {.list_all_kernels = globs->count && ga_string_list_find(globs, "*") < 0};
  ga_scan_inputs(run->context, arguments, &scan);
  int reported_error_count = scan.errors.count;
  ga_dependency_node *dependencies =
      ga_resolve_dependencies(&scan, &arguments->positional, ga_has_local_check_gpu(run));
  for (int i = reported_error_count; i < scan.errors.count; i++)
    ga_report_error(run->context, GA_EXIT_BAD_INPUT, "A needed library cannot be read: %s.",
                    scan.errors.items[i]);
  ga_binary_inventory inventory = ga_build_binary_inventory(&scan, dependencies);
  require_gpu_code(run, &scan, &inventory, &arguments->positional);
  return inventory;
}

void ga_handle_check_command(ga_context *context, const ga_cli_arguments *arguments) {
  ga_check_run run = {.context = context, .arguments = *arguments};
  if (!ga_parse_check_options(&run))
    return;
  ga_select_check_gpus(&run);
  if (context->exit_status == GA_EXIT_BAD_INPUT)
    return;
  ga_check_report report = {.inventory = read_check_inputs(&run, &run.arguments),
                            .verbose = ga_get_check_option(&run, "--verbose") != nullptr};
  ga_cli_arguments baseline_arguments = {.options = arguments->options};
  ga_binary_inventory baseline = {0};
  if (ga_get_check_option(&run, "--baseline")) {
    baseline_arguments.positional = ga_split_lines(ga_get_check_option(&run, "--baseline"));
    baseline = read_check_inputs(&run, &baseline_arguments);
  }
  bool has_baseline = baseline_arguments.positional.count;
  report.has_unread_input = context->exit_status == GA_EXIT_BAD_INPUT;
  /* A comparison with an unread file would report false regressions or hide real ones. */
  if (!has_baseline || !report.has_unread_input)
    ga_evaluate_check_gpus(&run, has_baseline ? &baseline : nullptr, &report);
  bool has_results = has_baseline;
  for (int i = 0; i < report.summary_count; i++)
    has_results |= report.summaries[i].result_count > 0;
  report.summary_count = has_results ? report.summary_count : 0;

  ga_list_check_packages(&report);
  ga_report_check_diagnostics(&run, &report);
  if (ga_get_check_option(&run, "--json"))
    ga_print_check_json(&report);
  else if (ga_get_check_option(&run, "--markdown"))
    ga_print_check_markdown(&report);
  else
    ga_print_check_text(&report);
}
