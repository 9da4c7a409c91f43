/* Implements the `gpuarch run` and `gpuarch nvcc` commands. */
#include "cli.h"

#include "../launcher/launcher.h"
#include "../launcher/toolchain.h"

static void exec_command(ga_context *context, ga_string_list command) {
  if (!command.count)
    return;
  ga_print_messages(context);
  const char *failure = ga_exec_command(&command);
  ga_report_error(context, GA_EXIT_NOT_EXECUTABLE, "%s cannot be started: %s.",
                  ga_quote_string(command.items[0]), failure);
}

bool ga_exec_intercepted_tool(ga_context *context, const char *program_name,
                              ga_string_list arguments) {
  ga_string_list remaining = {arguments.items + (arguments.count > 0),
                              arguments.count - (arguments.count > 0)};
  ga_string_list command = {0};
  if (ga_is_linked_tool(program_name) && ga_os_get_env(GA_RUN_DIRECTORY)) {
    ga_string_list_append(&command, ga_get_base_name(program_name));
    ga_string_list_extend(&command, arguments);
    exec_command(context, ga_build_tool_command(context, command));
  } else if (arguments.count && ga_string_equals(arguments.items[0], GA_STORED_LAUNCH_COMMAND)) {
    exec_command(context, ga_build_tool_command(context, remaining));
  } else if (arguments.count && ga_string_equals(arguments.items[0], "nvcc")) {
    exec_command(context, ga_build_nvcc_command(context, remaining));
  } else {
    return false;
  }
  return true;
}

void ga_handle_nvcc_command(ga_context *context, const ga_cli_arguments *arguments) {
  (void)arguments;
  ga_report_error(context, GA_EXIT_BAD_INPUT,
                  "nvcc must be the first argument, as all options are for nvcc.");
  ga_add_hint(context,
              "Specify settings in the environment: GPUARCH_ARCHITECTURES=A100 gpuarch nvcc ...");
}

/* Returns the number of the signal that terminated the command, or 0. */
static int run_build(ga_context *context, const ga_string_list *user_command) {
  const char *program = ga_find_program(user_command->items[0]);
  if (!program) {
    bool exists = ga_get_base_name(user_command->items[0]) != user_command->items[0] &&
                  ga_get_file_type(user_command->items[0]) != GA_FILE_MISSING;
    ga_report_error(context, exists ? GA_EXIT_NOT_EXECUTABLE : GA_EXIT_NOT_FOUND, "%s %s.",
                    ga_quote_string(user_command->items[0]),
                    exists ? "is not a program" : "was not found");
    if (strchr(user_command->items[0], '='))
      ga_add_hint(context, "Put variables before gpuarch: NAME=VALUE gpuarch run -- COMMAND");
    return 0;
  }
  ga_string_list command = {0};
  /* Route a recognized tool through the launcher: executing `program` by its absolute path would
   * bypass the tool links on PATH. */
  if (ga_classify_tool(program, user_command->items + 1, user_command->count - 1)) {
    ga_string_list_append(&command, ga_get_executable_path());
    ga_string_list_append(&command, GA_STORED_LAUNCH_COMMAND);
  }
  ga_string_list_append(&command, strchr(user_command->items[0], '/') && !*GA_EXECUTABLE_SUFFIX
                                      ? user_command->items[0]
                                      : program);
  ga_string_list_extend(&command,
                        (ga_string_list){user_command->items + 1, user_command->count - 1});
  ga_print_messages(context);
  ga_os_set_env(GA_RUN_SUSPENDED, nullptr);
  ga_command_result result = ga_run_foreground_command(&command);
  ga_os_set_env(GA_RUN_SUSPENDED, "1");
  if (result.error)
    ga_report_error(context, GA_EXIT_NOT_EXECUTABLE, "%s cannot be started: %s.",
                    ga_quote_string(program), result.error);
  else
    context->exit_status = result.exit_status;
  return result.signal;
}

typedef struct {
  ga_context *context;
  const ga_run_state *state;
  const char *run_directory;
  bool has_warned;
} build_monitor;

/* Prints the first incompatible-file warning during the build. The parent process prints it because
 * pip captures the compiler's output. */
static void poll_build(void *argument) {
  build_monitor *monitor = argument;
  if (monitor->has_warned)
    return;
  monitor->has_warned =
      ga_warn_first_incompatible_file(monitor->context, monitor->state, monitor->run_directory);
  ga_print_messages(monitor->context);
}

static bool resolve_run_plan(ga_context *context, const ga_cli_arguments *arguments,
                             ga_plan *plan) {
  ga_string_list packaging_names = ga_set_command_packaging_variables(&arguments->command);
  ga_read_command_toolchain(context, &arguments->command, plan);
  bool is_resolved = ga_resolve_cli_request(context, &arguments->positional, plan);
  for (int i = 0; i < packaging_names.count; i++)
    ga_os_set_env(packaging_names.items[i], nullptr);
  return is_resolved;
}

void ga_handle_run_command(ga_context *context, const ga_cli_arguments *arguments) {
  ga_plan plan = {0};
  context->command = "run";
  ga_remove_tool_links_from_path();
  /* Prevent an enclosing `gpuarch run` from intercepting this process's toolchain queries. */
  ga_os_set_env(GA_RUN_SUSPENDED, "1");
  if (!resolve_run_plan(context, arguments, &plan))
    return;
  /* Notify an enclosing `gpuarch run` that this process handles the build. */
  ga_write_run_record(&(ga_run_record){.event = GA_BUILD_DELEGATED});
  if (!plan.fallback)
    ga_log_message(context, GA_LOG_NOTICE, "%s", ga_plan_format_summary(&plan));
  if (!ga_log_selected_toolchain(context, &plan))
    return;
  ga_run_state state = ga_create_run_state(&plan);
  state.user_specified_archs = ga_parse_user_specified_archs(&plan, &arguments->command);
  ga_block_signals();
  const char *run_directory = ga_create_temp_directory(nullptr);
  if (!run_directory) {
    ga_report_error(context, GA_EXIT_BAD_INPUT, "A temporary directory cannot be created.");
    ga_add_hint(context, "Set %s to a directory that you can write to.",
                *GA_EXECUTABLE_SUFFIX ? "TMP" : "TMPDIR");
    return;
  }
  run_directory = ga_get_real_path(run_directory);
  bool is_preloaded =
      ga_prepare_build_environment(context, &plan, &state, run_directory,
                                   !ga_string_map_get(&arguments->options, "--no-preload"));
  build_monitor monitor = {context, &state, run_directory, false};
  ga_set_wait_callback(poll_build, &monitor);
  int signal_number = context->exit_status ? 0 : run_build(context, &arguments->command);
  ga_set_wait_callback(nullptr, nullptr);
  ga_share_download_caches(run_directory);
  ga_invalidate_setuptools_modules(run_directory);
  ga_copy_launcher_to_meson_directories(run_directory);
  if (!signal_number) {
    ga_report_run_records(context, &state, run_directory, is_preloaded);
    ga_warn_outdated_outputs(context, run_directory);
    ga_warn_unmanaged_caches(context, &state, run_directory, arguments->command.items[0]);
  }
  if (!signal_number)
    ga_report_toolchain(context, &plan, &arguments->command, run_directory);
  ga_remove_run_directory(run_directory);
  if (signal_number)
    ga_exit_with_signal(signal_number);
}
