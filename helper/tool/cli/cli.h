#ifndef GA_CLI_H
#define GA_CLI_H

#include "../platform/tool_platform.h"
#include "../../core/resolve/resolve.h"

#include <stdio.h>

typedef struct {
  ga_string_list positional;
  ga_string_map options;  /* Subcommand options, such as --json. */
  ga_string_list command; /* The arguments after -- in `gpuarch run`. */
} ga_cli_arguments;

/* A subcommand stores its exit status and messages in `context`. */
typedef void ga_command_handler(ga_context *context, const ga_cli_arguments *arguments);
ga_command_handler ga_handle_run_command, ga_handle_nvcc_command, ga_handle_select_command,
    ga_handle_detect_command, ga_handle_usable_command, ga_handle_doctor_command,
    ga_handle_inspect_command, ga_handle_check_command, ga_handle_prune_command;

/* run.c: executes the intercepted tool, such as nvcc, and returns true if the exec fails. Returns
 * false if this invocation does not name an intercepted tool. */
bool ga_exec_intercepted_tool(ga_context *context, const char *program_name, ga_string_list words);

/* select.c */
bool ga_resolve_cli_request(ga_context *context, const ga_string_list *words, ga_plan *plan);
const char *ga_format_plan_archs(ga_context *context, const ga_plan *plan, const char *format);

/* gpu_arguments.c: returns false, with an error in `context`, if --gpu is invalid or a path
 * argument is a GPU name. */
[[nodiscard]] bool ga_validate_gpu_arguments(ga_context *context, const char *command_name,
                                             const ga_cli_arguments *arguments);

/* detect.c */
bool ga_detect_machine(ga_context *context, ga_detection_result *machine);

/* output.c */
typedef enum { GA_COLOR_RED = 31, GA_COLOR_GREEN, GA_COLOR_YELLOW } ga_color;
/* Adds ANSI color codes to `text` if stdout is a terminal and NO_COLOR is unset or empty. */
const char *ga_colorize_text(const char *text, ga_color color);
void ga_print_messages(ga_context *context);
void ga_print_table(const ga_string_list *cells, int column_count);

#endif
