/* `gpuarch select`: prints the architecture list for a request. */
#include "../launcher/launcher.h"
#include "cli.h"

#define FORMAT_NAMES                                                                               \
  "cmake, numbers, capabilities, lowest, nvcc, clang, nvhpc, torch, bazel, rules-cuda, spack, "    \
  "kokkos, env or "                                                                                \
  "json"

const char *ga_format_plan_archs(ga_context *context, const ga_plan *plan, const char *format) {
  if (ga_string_equals(format, "cmake"))
    return plan->text;
  /* GA_SET_UNSUPPORTED is nonzero for GPUARCH_UNSUPPORTED=fit. */
  bool is_fitting_allowed = context->settings[GA_SET_UNSUPPORTED].number;
  ga_formatted_list formatted = ga_format_archs_for_tool(
      ga_find_cli_format(format), &plan->list,
      is_fitting_allowed ? &(ga_arch_list){0} : &plan->request.literal_archs);
  if (formatted.error)
    ga_report_error(context, GA_EXIT_FAILURE, "The %s format cannot express %s: %s.", format,
                    plan->text, formatted.error);
  for (int i = 0; i < formatted.changes.count && !formatted.error; i++)
    ga_log_message(context, GA_LOG_NOTICE, "The %s format %s.", format, formatted.changes.items[i]);
  return formatted.text;
}

static void print_plan_json(const ga_plan *plan) {
  ga_string_list entries = ga_split_string(plan->text, ";");
  ga_string_buffer gpus = {0};
  for (int i = 0; i < plan->request.requirement_count; i++)
    ga_buffer_append_item(&gpus, ", ", "{\"name\": %s, \"capability\": \"%s\"}",
                          ga_encode_json_string(plan->request.requirements[i].name),
                          ga_format_capability(plan->request.requirements[i].cc));
  ga_string_list messages = {0};
  for (int i = 0; i < plan->context->diagnostic_count; i++)
    if (plan->context->diagnostics[i].level != GA_LOG_DETAIL)
      ga_string_list_append(&messages, ga_format_diagnostic(&plan->context->diagnostics[i]));
  printf("{\n  \"architectures\": %s,\n  \"source\": %s,\n  \"gpus\": [%s],\n",
         ga_encode_json_array(&entries), ga_encode_json_string(plan->source),
         ga_buffer_get_string(&gpus));
  printf("  \"cuda_version\": %s,\n  \"cuda_compiler\": %s,\n  \"cuda_toolkit_root_dir\": %s,\n",
         ga_encode_json_string(plan->toolkit.version ? ga_format_cuda_version(plan->toolkit.version)
                                                     : nullptr),
         ga_encode_json_string(plan->toolkit.compiler), ga_encode_json_string(plan->toolkit.root));
  printf("  \"driver_cuda_version\": %s,\n  \"messages\": %s\n}\n",
         ga_encode_json_string(plan->driver_cuda ? ga_format_cuda_version(plan->driver_cuda)
                                                 : nullptr),
         ga_encode_json_array(&messages));
}

/* Joins unquoted arguments with spaces (RTX 4090 is one name). An argument that contains a space
 * is a complete name, so it is delimited with semicolons. */
static const char *join_request_arguments(const ga_string_list *tokens) {
  ga_string_buffer text = {0};
  for (int i = 0; i < tokens->count; i++) {
    bool needs_separator =
        strchr(tokens->items[i], ' ') || (i && strchr(tokens->items[i - 1], ' '));
    ga_buffer_append_item(&text, needs_separator ? ";" : " ", "%s", tokens->items[i]);
  }
  return ga_buffer_get_string(&text);
}

bool ga_resolve_cli_request(ga_context *context, const ga_string_list *tokens, ga_plan *plan) {
  if (tokens->count) {
    context->settings[GA_SET_ARCHITECTURES].text = join_request_arguments(tokens);
    ga_string_map_set(&context->explicit_settings, "GPUARCH_ARCHITECTURES",
                      join_request_arguments(tokens));
  }
  return ga_plan_resolve(context, plan);
}

void ga_handle_select_command(ga_context *context, const ga_cli_arguments *arguments) {
  const char *format = ga_string_map_get(&arguments->options, "--format");
  format = ga_string_map_get(&arguments->options, "--json")
               ? "json"
               : ga_string_to_lower(format ? format : "cmake");
  bool is_env_format = ga_string_equals(format, "env");
  if (!is_env_format && !ga_string_equals(format, "json") && !ga_find_cli_format(format)) {
    ga_report_error(context, GA_EXIT_BAD_INPUT, "%s is not a format. Choose " FORMAT_NAMES ".",
                    ga_quote_string(format));
    return;
  }
  ga_plan plan = {0};
  if (!ga_resolve_cli_request(context, &arguments->positional, &plan))
    return;
  /* Log plan.source, unless the request is from the command line or the fallback already logged
   * it. */
  if (!plan.fallback && (!ga_string_equals(plan.source, "user") || !arguments->positional.count))
    ga_log_message(context, GA_LOG_NOTICE, "%s", ga_plan_format_summary(&plan));
  const char *text = nullptr;
  if (ga_string_equals(format, "json"))
    print_plan_json(&plan);
  else if (is_env_format)
    text = ga_format_shell_exports(context, &plan);
  else
    text = ga_format_plan_archs(context, &plan, format);
  if (text)
    puts(text);
}
