#include "scheduler.h"

enum { MAX_SCHEDULER_OUTPUT_SIZE = 64 << 20 };

const char *ga_run_scheduler_client(ga_context *context, const char *entry,
                                    ga_string_list *command) {
  const char *client = command->items[0];
  command->items[0] = ga_find_program(client);
  if (!command->items[0]) {
    ga_report_error(context, GA_EXIT_FAILURE, "The request %s needs %s, which is not on PATH.",
                    entry, client);
    ga_add_hint(context, "Run this on a login node, or name the GPUs: %s",
                ga_format_setting_usage(context, GA_SET_ARCHITECTURES, "A100;H100"));
    return NULL;
  }
  ga_subprocess *subprocess = ga_subprocess_start(command, context->timeout_seconds);
  subprocess->output_limit = MAX_SCHEDULER_OUTPUT_SIZE;
  const char *error = ga_subprocess_get_error(subprocess);
  if (!error)
    return ga_buffer_get_string(&subprocess->stdout_buffer);
  ga_report_error(context, GA_EXIT_FAILURE, "%s %s.", client, error);
  ga_add_hint(context,
              "Check that the cluster's controller is running. Raise the timeout with %s, or name "
              "the GPUs: %s",
              ga_format_setting_usage(context, GA_SET_TIMEOUT, "60"),
              ga_format_setting_usage(context, GA_SET_ARCHITECTURES, "A100;H100"));
  return NULL;
}
