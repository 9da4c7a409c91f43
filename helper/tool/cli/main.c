#include "../../configure/configure.h"
#include "../platform/shell_quote.h"
#include "cli.h"

static const struct command_descriptor {
  const char *name;
  ga_command_handler *run;
  /* Options that the subcommand accepts in addition to the global settings. */
  const char *switches, *options;
  const char *usage, *help;
} commands[] = {
    {"select", ga_handle_select_command, "--json", "--format", "[select] [REQUEST...] [--format F]",
     "Print the list, as cmake, numbers, capabilities, lowest, nvcc, clang, nvhpc, torch,\n"
     "      bazel, rules-cuda, spack, kokkos, env or json."},
    {"run", ga_handle_run_command, "--no-preload", "",
     "run [REQUEST...] [--no-preload] -- COMMAND...",
     "Run a build (cmake, make, meson, pip) so that it compiles for these GPUs."},
    {"nvcc", ga_handle_nvcc_command, "", "", "nvcc ARG...",
     "Run nvcc with its targets fitted to these GPUs."},
    {"detect", ga_handle_detect_command, "--json", "", "detect [--json]",
     "Print the GPUs, and what each probe found."},
    {"usable", ga_handle_usable_command, "", "", "usable [--min-arch A] [--cuda-version X.Y]",
     "Exit 0 if CUDA really starts here."},
    {"doctor", ga_handle_doctor_command, "--json", "", "doctor [--json]",
     "Examine hardware, driver, toolkits, host compiler and MPI."},
    {"inspect", ga_handle_inspect_command, "--json", "--exclude --gpus",
     "inspect PATH... [--gpus REQUEST] [--exclude GLOB] [--json]",
     "List the GPU code in binaries, directories, packages and images, and what is unused."},
    {"check", ga_handle_check_command, "--json --markdown --verbose --allow-partial --strict",
     "--gpus --driver --driver-cuda --exclude --require --baseline",
     "check PATH... [--gpus REQUEST] [--driver VERSION | --driver-cuda X.Y] [--require native]\n"
     "          [--strict] [--baseline OLD] [--allow-partial[=GLOB]] [--exclude GLOB] [--verbose]\n"
     "          [--json | --markdown]",
     "Report whether they will run on these GPUs (default: this machine's)."},
    {"prune", ga_handle_prune_command,
     "--in-place --dry-run --keep-ptx --include-nvidia-libraries --json",
     "--gpus --output --exclude",
     "prune PATH --gpus REQUEST (--output PATH | --in-place | --dry-run)\n"
     "          [--keep-ptx] [--include-nvidia-libraries] [--exclude GLOB] [--json]",
     "Remove the GPU code that these GPUs do not use from a binary, a directory or a wheel."},
};

static void print_help(void) {
  puts("gpuarch: which NVIDIA GPUs a build must serve, and whether it does\n");
  for (int i = 0; i < GA_ARRAY_LENGTH(commands); i++)
    printf("  gpuarch %s\n      %s\n", commands[i].usage, commands[i].help);
  puts("  gpuarch --help | --version\n\n"
       "A REQUEST is a list of 86, 90a-real, 8.6+PTX, sm_86, A100, \"RTX 4090\", Ampere, @FILE,\n"
       "auto (the default), native, portable, all, all-major, slurm[:PARTITION] or condor.\n\n"
       "Settings, also read from the environment (--min-arch is GPUARCH_MIN_ARCH):");
  for (int id = GA_SET_ARCHITECTURES + 1; id < GA_SETTING_COUNT; id++) {
    const ga_setting_definition *row = &ga_setting_definitions[id];
    ga_string_list choices =
        ga_split_string(ga_string_equals(row->type, "SWITCH") ? "" : row->type, " ");
    if (row->help)
      printf("  %-36s %s%s\n",
             ga_format_string("%s %s", ga_get_setting_flag((ga_setting_id)id),
                              ga_string_list_join(&choices, "|")),
             row->help, row->default_value ? ga_format_string(" [%s]", row->default_value) : "");
  }
  puts(
      "\nExit status: 0 yes; 1 no, or the request cannot be met; 2 bad usage or unreadable input.");
}

static const ga_setting_definition *find_setting_by_flag(const char *flag,
                                                         ga_string_list *known_flags) {
  for (int id = 0; id < GA_SETTING_COUNT; id++) {
    if (!ga_setting_definitions[id].help)
      continue;
    ga_string_list_append(known_flags, ga_get_setting_flag((ga_setting_id)id));
    if (ga_string_equals(flag, known_flags->items[known_flags->count - 1]))
      return &ga_setting_definitions[id];
  }
  return nullptr;
}

static bool parse_cli_option(ga_context *context, ga_string_list *remaining,
                             ga_cli_arguments *arguments) {
  const char *argument = *remaining->items;
  const char *flag = ga_copy_substring(argument, strcspn(argument, "="));
  const char *value = ga_find_after(argument, "=");
  ga_string_list known_flags = {0};
  bool is_switch = false;
  for (int i = 0; i < GA_ARRAY_LENGTH(commands); i++) {
    ga_string_list_extend(
        &known_flags,
        ga_split_string(ga_format_string("%s %s", commands[i].switches, commands[i].options), " "));
    is_switch |= ga_has_token(commands[i].switches, flag);
  }
  bool is_command_option = ga_string_list_find(&known_flags, flag) >= 0;
  const ga_setting_definition *setting =
      is_command_option ? nullptr : find_setting_by_flag(flag, &known_flags);
  if (!is_command_option && !setting) {
    const char *nearest = ga_suggest_spelling(flag, &known_flags);
    return ga_report_error(context, GA_EXIT_BAD_INPUT, "%s is not an option.%s See gpuarch --help.",
                           ga_quote_string(flag),
                           nearest ? ga_format_string(" Did you mean %s?", nearest) : "");
  }
  if (ga_string_equals(flag, "--allow-partial"))
    value = value ? value : "*";
  else if (is_switch && value)
    return ga_report_error(context, GA_EXIT_BAD_INPUT, "%s takes no value.", flag);
  if (!value && (is_switch || (setting && ga_string_equals(setting->type, "SWITCH"))))
    value = "ON";
  if (!value && remaining->count == 1)
    return ga_report_error(context, GA_EXIT_BAD_INPUT, "%s needs a value. See gpuarch --help.",
                           flag);
  if (!value) {
    value = *++remaining->items;
    remaining->count--;
  }
  /* Values of a repeated option accumulate; discarding one could skip part of the check. */
  bool is_repeatable = ga_has_token("--gpus --exclude --allow-partial --baseline", flag);
  const char *previous_value =
      is_repeatable ? ga_string_map_get(&arguments->options, flag) : nullptr;
  ga_string_map_set(is_command_option ? &arguments->options : &context->explicit_settings,
                    is_command_option ? flag : setting->name,
                    previous_value
                        ? ga_format_string("%s%c%s", previous_value,
                                           ga_string_equals(flag, "--gpus") ? ';' : '\n', value)
                        : value);
  return true;
}

/* nvcc's architecture flags are parsed as an architecture request, not as gpuarch options. */
static bool is_nvcc_arch_flag(const char *argument) {
  return ga_has_token("-gencode --generate-code -arch --gpu-architecture -code --gpu-code",
                      ga_copy_substring(argument, strcspn(argument, "= ")));
}

static bool parse_cli_arguments(ga_context *context, ga_string_list remaining,
                                ga_cli_arguments *arguments) {
  for (bool accepts_options = true; remaining.count; remaining.count--, remaining.items++) {
    if (accepts_options && ga_string_equals(*remaining.items, "--"))
      accepts_options = false;
    else if (!accepts_options || **remaining.items != '-' || !(*remaining.items)[1] ||
             is_nvcc_arch_flag(*remaining.items))
      ga_string_list_append(&arguments->positional, *remaining.items);
    else if (!parse_cli_option(context, &remaining, arguments))
      return false;
  }
  return true;
}

static const struct command_descriptor *consume_subcommand(ga_context *context,
                                                           ga_string_list *tokens) {
  ga_string_list names = {0};
  for (int i = 0; i < GA_ARRAY_LENGTH(commands) && tokens->count; i++) {
    if (ga_string_equals(*tokens->items, commands[i].name)) {
      tokens->items++;
      tokens->count--;
      return &commands[i];
    }
    ga_string_list_append(&names, commands[i].name);
  }
  ga_request ignored = {0};
  const char *nearest = tokens->count ? ga_suggest_spelling(*tokens->items, &names) : nullptr;
  if (nearest &&
      ga_parse_request(ga_string_list_join(tokens, " "), &(ga_request_grammar){0}, &ignored) &&
      **tokens->items != '@' && !ga_get_explicit_setting(context, "GPUARCH_ALIASES") &&
      !ga_os_get_env("GPUARCH_ALIASES")) {
    ga_report_error(context, GA_EXIT_BAD_INPUT, "%s is not a command. Did you mean %s?",
                    ga_quote_string(*tokens->items), nearest);
    return nullptr;
  }
  return &commands[0];
}

/* For `gpuarch run`, removes and returns the arguments after --, including any --help. */
static ga_string_list split_run_command(ga_string_list *tokens) {
  int separator = ga_string_list_find(tokens, "--");
  int run_index = ga_string_list_find(tokens, "run");
  if (separator < 0 || run_index < 0 || run_index > separator ||
      (run_index && **tokens->items != '-'))
    return (ga_string_list){0};
  ga_string_list command = {tokens->items + separator + 1, tokens->count - separator - 1};
  tokens->count = separator;
  return command;
}

static bool report_missing_run_command(ga_context *context) {
  ga_report_error(context, GA_EXIT_BAD_INPUT, "run needs a command, with -- before it.");
  return ga_add_hint(context, "For example: gpuarch run -- make -j8");
}

static void dispatch_subcommand(ga_context *context, ga_string_list tokens,
                                ga_string_list command_line) {
  ga_cli_arguments arguments = {.command = command_line};
  if (tokens.count && ga_string_equals(*tokens.items, "run") && !command_line.count) {
    report_missing_run_command(context);
    return;
  }
  const struct command_descriptor *command =
      parse_cli_arguments(context, tokens, &arguments)
          ? consume_subcommand(context, &arguments.positional)
          : nullptr;
  if (!command)
    return;
  for (int i = 0; i < arguments.options.keys.count; i++) {
    const char *flag = arguments.options.keys.items[i];
    if (ga_has_token(command->switches, flag) || ga_has_token(command->options, flag))
      continue;
    ga_report_error(context, GA_EXIT_BAD_INPUT, "%s has no option %s. See gpuarch --help.",
                    command->name, flag);
    if (ga_string_equals(flag, "--gpus") && ga_find_after(command->usage, "[REQUEST...]"))
      ga_add_hint(context, "Name the GPUs without --gpus: gpuarch %s %s%s", command->name,
                  ga_quote_shell_argument(arguments.options.values.items[i]),
                  command_line.count ? " -- ..." : "");
  }
  if (arguments.positional.count && !ga_find_after(command->usage, "...") &&
      !ga_find_after(command->usage, " PATH"))
    ga_report_error(context, GA_EXIT_BAD_INPUT, "%s takes no argument such as %s.", command->name,
                    ga_quote_string(*arguments.positional.items));
  if (ga_string_equals(command->name, "run") && !command_line.count)
    report_missing_run_command(context);
  if (!context->exit_status && ga_load_settings(context) &&
      (!ga_has_token(command->options, "--gpus") ||
       ga_validate_gpu_arguments(context, command->name, &arguments)))
    command->run(context, &arguments);
}

typedef struct {
  int argc;
  char **argv;
  int status;
} main_invocation;

static void run_main(void *argument) {
  main_invocation *invocation = argument;
  ga_string_list tokens = ga_init_process(invocation->argc, invocation->argv);
  ga_context context = {0};
  const char *first_argument = tokens.count ? tokens.items[0] : "";
  if (invocation->argc && ga_exec_intercepted_tool(&context, invocation->argv[0], tokens)) {
    ga_print_messages(&context);
    invocation->status = context.exit_status;
    return;
  }
  ga_string_list command_line = split_run_command(&tokens);
  if (ga_string_equals(first_argument, GA_TASK_COMMAND))
    ga_task_run_and_exit(ga_run_library_task,
                         &(ga_string_list){tokens.items + 1, tokens.count - 1});
  else if (ga_string_equals(first_argument, GA_PROTOCOL_COMMAND) && tokens.count == 2)
    ga_handle_protocol_message(&context, tokens.items[1]);
  else if (ga_string_equals(first_argument, "help") ||
           ga_string_list_find(&tokens, "--help") >= 0 || ga_string_list_find(&tokens, "-h") >= 0)
    print_help();
  else if (ga_string_list_find(&tokens, "--version") >= 0)
    puts("gpuarch " GPUARCH_VERSION);
  else
    dispatch_subcommand(&context, tokens, command_line);
  if (fflush(stdout) != 0)
    ga_report_error(&context, GA_EXIT_BAD_INPUT, "Writing to standard output failed.");
  ga_print_messages(&context);
  /* When the CMake module is the caller, errors are returned in the protocol response, so a nonzero
   * exit status means that the helper did not run. */
  invocation->status = context.is_module ? 0 : context.exit_status;
}

int main(int argc, char **argv) {
  main_invocation invocation = {argc, argv, GA_EXIT_BAD_INPUT};
  /* The memory pool is not freed, because process exit releases it faster. */
  if (!ga_pool_run_without_cleanup(run_main, &invocation))
    fputs("gpuarch: error: Out of memory.\n", stderr);
  return invocation.status;
}
