/* Detects GPU names in the wrong argument of check, inspect and prune. */
#include "cli.h"

static bool is_valid_request(const char *text) {
  return !ga_parse_request(text, &(ga_request_grammar){0}, &(ga_request){0});
}

static bool is_gpu_name(const char *text) {
  return ga_parse_gpu_name(text, &(ga_arch_list){0});
}

/* The --gpu setting is otherwise parsed only for a request that names the local GPUs. */
static bool validate_gpu_setting(ga_context *context, const char *command_name,
                                 const char *request) {
  if (!ga_get_explicit_setting(context, "GPUARCH_GPU"))
    return true;
  ga_request parsed = {0};
  if (request && !ga_parse_request(request, &(ga_request_grammar){0}, &parsed) &&
      !(parsed.keywords & (GA_KEYWORD_AUTO | GA_KEYWORD_NATIVE)))
    ga_report_error(context, GA_EXIT_BAD_INPUT,
                    "--gpu selects among this machine's GPUs, but --gpus %s does not use them.",
                    ga_quote_string(request));
  else if (ga_filter_gpus_by_setting(&(ga_plan){.context = context}, &(ga_gpu_list){0}))
    return true;
  return ga_add_hint(context, "For example: gpuarch %s PATH --gpus A100,H100", command_name);
}

/* Without quotes, `--gpus RTX 4090` is parsed as the request RTX and the path 4090. */
static bool reject_unquoted_gpu_name(ga_context *context, const char *request,
                                     const ga_string_list *missing_paths) {
  ga_string_list items = ga_split_string(request, ",;");
  if (!items.count || !missing_paths->count || is_valid_request(items.items[items.count - 1]))
    return true;
  const char *suffix = ga_string_list_join(missing_paths, " ");
  const char *name = ga_format_string("%s %s", items.items[items.count - 1], suffix);
  if (!is_gpu_name(name))
    return true;
  ga_report_error(context, GA_EXIT_BAD_INPUT, "%s is not a file.",
                  ga_quote_string(*missing_paths->items));
  return ga_add_hint(context, "Quote a GPU name that contains spaces: --gpus %s",
                     ga_quote_string(ga_format_string("%s %s", request, suffix)));
}

bool ga_validate_gpu_arguments(ga_context *context, const char *command_name,
                               const ga_cli_arguments *arguments) {
  const char *request = ga_string_map_get(&arguments->options, "--gpus");
  ga_string_list missing_paths = {0};
  for (int i = 0; i < arguments->positional.count; i++)
    if (!ga_string_equals(arguments->positional.items[i], "-") &&
        ga_get_file_type(arguments->positional.items[i]) == GA_FILE_MISSING)
      ga_string_list_append(&missing_paths, arguments->positional.items[i]);
  if (!validate_gpu_setting(context, command_name, request) ||
      (request && !reject_unquoted_gpu_name(context, request, &missing_paths)))
    return false;
  for (int i = 0; i < missing_paths.count; i++) {
    const char *path = ga_quote_string(missing_paths.items[i]);
    if (!is_gpu_name(missing_paths.items[i]))
      continue;
    ga_report_error(context, GA_EXIT_BAD_INPUT, "%s is not a file.", path);
    return request ? ga_add_hint(context, "Separate GPUs with commas: --gpus A100,H100")
                   : ga_add_hint(context, "To name a GPU, add --gpus: --gpus %s", path);
  }
  return true;
}
