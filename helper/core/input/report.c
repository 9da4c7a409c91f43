/* Extracts GPUs and driver versions from the pattern matches of a line. */
#include "output_parser.h"

#include <stdlib.h>

static void parse_device_query_run(ga_output_parser *parser) {
  ga_string_list lines = {0};
  for (int i = parser->run.first_line; i < parser->line_index; i++)
    ga_string_list_append(&lines, parser->lines[i].text);
  ga_probe_result probe_result = {0};
  const char *failure = ga_parse_device_query(ga_string_list_join(&lines, "\n"), &probe_result);
  if (failure) {
    parser->no_gpu_error = ga_format_string("as deviceQuery output, %s.", failure);
    ga_warn_missing_gpus(parser, "a machine where deviceQuery failed");
  }
  for (int i = 0; i < probe_result.gpus.count; i++)
    ga_output_parser_add_gpu(parser, probe_result.gpus.items[i].cc, probe_result.gpus.items[i].name,
                             0);
  for (int i = 0; i < probe_result.unresponsive_gpus.count; i++)
    ga_warn_missing_gpus(parser, probe_result.unresponsive_gpus.items[i]);
}

void ga_begin_tool_run(ga_output_parser *parser) {
  if (parser->run.is_device_query)
    parse_device_query_run(parser);
  parser->run = (ga_tool_run){.first_line = parser->line_index, .first_gpu = parser->gpu_count};
}

/* Parses an nvidia-smi table row such as "| 0 Tesla K80 Off | 0000:00:1E.0 Off |"; `rest` is the
 * text after the GPU index. Returns false for a row without a PCI bus ID. */
static bool parse_smi_table_row(const char *rest, ga_output_parser *parser) {
  /* True if the row belongs to a Markdown table, not to nvidia-smi's table. */
  bool is_in_csv_table = parser->csv.column_count && !parser->is_report;
  if (is_in_csv_table || (*rest != ' ' && *rest != '.'))
    return false;
  rest += strspn(rest, ". ");
  const char *bus_id = ga_find_after(rest, "|");
  if (!bus_id || !ga_is_letter(*rest) ||
      !ga_strip_pattern(ga_string_to_lower(ga_copy_substring(
                            bus_id + (*bus_id == ' '), strcspn(bus_id + (*bus_id == ' '), "|"))),
                        "#*#: n/a err!"))
    return false;
  ga_string_list tokens =
      ga_split_string(ga_copy_substring(rest, (size_t)(bus_id - 1 - rest)), " ");
  tokens.count -= tokens.count > 1 &&
                  ga_has_token("On Off N/A TCC WDDM MCDM ERR!", tokens.items[tokens.count - 1]);
  ga_output_parser_add_gpu(parser, 0, ga_string_list_join(&tokens, " "), 0);
  return true;
}

static int get_hex_id_capability(const char *digits) {
  return ga_get_pci_capability((int)strtol(ga_format_string("%.4s", digits), NULL, 16));
}

/* Parses an lspci device such as "[0302]: NVIDIA Corporation AD102GL [L40S] [10de:26b9] (rev a1)".
 * The bracketed fields and the revision are optional. */
static void parse_lspci_device(const char *rest, ga_output_parser *parser) {
  const char *after_vendor =
      ga_find_after(rest, strstr(rest, "nVidia") ? "nVidia Corporation" : "NVIDIA Corporation");
  /* `lspci -mm` encloses each field in double quotes. */
  const char *chip = after_vendor ? after_vendor + strspn(after_vendor, "\" ") : NULL;
  const char *device_id = ga_find_after(rest, "10de:") ? ga_find_after(rest, "10de:")
                                                       : ga_strip_prefix(chip, "Device ");
  const char *product = ga_find_after(chip, "[");
  int cc = device_id ? get_hex_id_capability(device_id) : 0;
  if (cc && product && !ga_strip_prefix(product, "10de:"))
    ga_output_parser_add_gpu(parser, cc, ga_copy_substring(product, strcspn(product, "]")), 0);
  else if (device_id && (!chip || ga_strip_prefix(chip, "Device ")))
    ga_output_parser_add_gpu(parser, cc, ga_format_string("NVIDIA GPU 10de:%.4s", device_id), 0);
  else if (chip)
    ga_output_parser_add_gpu(parser, cc, ga_copy_substring(chip, strcspn(chip, " ")), 0);
}

static const char *parse_json_string_value(const char *value) {
  value = ga_strip_prefix(value + (*value == ' '), "\"");
  return value ? ga_copy_substring(value, strcspn(value, "\"")) : "";
}

static int parse_driver_field(const char *value) {
  int cuda_version = ga_get_driver_cuda_version(ga_copy_substring(value, strcspn(value, " ,")));
  return cuda_version > 0 ? cuda_version : 0;
}

/* Returns false if `line` does not have the format that `match` indicates. */
static bool apply_pattern_match(const ga_pattern_match *match, const char *line,
                                ga_output_parser *parser) {
  ga_tool_run *run = &parser->run;
  const ga_input_line *current_line = &parser->lines[parser->line_index];
  ga_gpu_requirement *last_gpu =
      parser->gpu_count > run->first_gpu ? &parser->gpus[parser->gpu_count - 1] : NULL;
  char *value = ga_copy_substring(match->rest, match->value_size);
  switch (match->type) {
  case GA_PATTERN_IGNORED:
    break;
  case GA_PATTERN_TOOL_START:
    ga_begin_tool_run(parser);
    break;
  case GA_PATTERN_ERROR_MESSAGE:
    parser->no_gpu_error = ga_format_string("it reports %s.", ga_quote_string(line));
    ga_warn_missing_gpus(parser,
                         ga_format_string("the machine that reports %s", ga_quote_string(line)));
    if (!parser->is_report)
      parser->error = ga_format_string("the line %s is an error message, so GPUs may be missing.",
                                       ga_quote_string(line));
    break;
  case GA_PATTERN_GPU_NAME:
    if (strstr(value, " (UUID"))
      *strstr(value, " (UUID") = '\0';
    if (!run->licence_line || run->licence_line + 1 < current_line)
      ga_output_parser_add_gpu(parser, 0, ga_trim_string(value, " "), 0);
    break;
  case GA_PATTERN_LICENCE:
    run->licence_line = current_line;
    break;
  case GA_PATTERN_TABLE_ROW:
    return parse_smi_table_row(match->rest, parser);
  case GA_PATTERN_PCI_DEVICE:
    parse_lspci_device(value, parser);
    break;
  case GA_PATTERN_PCI_ID:
    if (last_gpu && !last_gpu->cc && strlen(value) == 8 && ga_string_equals(value + 4, "10DE"))
      last_gpu->cc = get_hex_id_capability(value);
    break;
  case GA_PATTERN_DRIVER:
    run->driver_cuda = parse_driver_field(value);
    run->driver_line = current_line;
    break;
  case GA_PATTERN_TRAILING_DRIVER:
    for (ga_gpu_requirement *gpu; run->first_gpu < parser->gpu_count; run->first_gpu++)
      if (!(gpu = &parser->gpus[run->first_gpu])->driver_cuda)
        gpu->driver_cuda = parse_driver_field(value);
    break;
  case GA_PATTERN_DRIVER_CUDA:
    if (parser->is_report && run->driver_line && run->driver_line + 1 >= current_line &&
        ga_parse_cuda_version(value))
      run->driver_cuda = ga_parse_cuda_version(value);
    break;
  case GA_PATTERN_CUDA:
    if (ga_parse_cuda_version(value))
      run->driver_cuda = ga_parse_cuda_version(value);
    break;
  case GA_PATTERN_DEVICE_QUERY:
    ga_begin_tool_run(parser);
    run->is_device_query = true;
    break;
  case GA_PATTERN_DEVICE_QUERY_LINE:
    run->is_device_query = true;
    break;
  case GA_PATTERN_JSON_NAME:
    parser->json_name = parse_json_string_value(value);
    /* warn_about_unparsed_gpus searches `skipped_lines` for GPU names. */
    if (!parser->has_json_list)
      ga_string_list_append(&parser->skipped_lines, parser->json_name);
    break;
  case GA_PATTERN_JSON_CAPABILITY:
    if (!parser->has_json_list && ga_parse_capability(parse_json_string_value(value)))
      ga_output_parser_add_gpu(parser, ga_parse_capability(parse_json_string_value(value)),
                               parser->json_name, 0);
    break;
  case GA_PATTERN_JSON_LIST:
    parser->has_json_list = true;
    value[strcspn(value, "]@")] = '\0';
    return !ga_parse_request(value + strspn(value, " ["), parser->grammar, parser->request);
  }
  return true;
}

bool ga_apply_pattern_matches(const char *line, const ga_pattern_match_list *matches,
                              ga_output_parser *parser) {
  bool is_recognized = false;
  parser->has_json_list = false;
  for (int i = 0; i < matches->count; i++)
    is_recognized |= apply_pattern_match(&matches->items[i], line, parser);
  parser->is_tool_output |= is_recognized;
  return is_recognized;
}
