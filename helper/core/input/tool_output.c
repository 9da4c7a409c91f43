/* Dispatches each line of saved output to its parser, and adds the GPUs to the request. */
#include "output_parser.h"

/* Returns true for an empty row, a separator line or a spreadsheet's totals. */
static bool is_separator_or_totals_line(const char *line) {
  line += strspn(line, ",;\t|\" `-+=:");
  const char *rest = strchr("TtSs", *line)
                         ? ga_strip_pattern(ga_string_to_lower(line), "total totals subtotal sum")
                         : NULL;
  return !*line || (rest && strchr(",;\t|\" :*", *rest));
}

static bool is_request_line(const ga_output_parser *parser, const char *line) {
  ga_request_grammar grammar = *parser->grammar;
  grammar.include = NULL;
  grammar.is_speculative = true;
  return *line == '@' ||
         (strlen(line) < 200 && !ga_parse_request(line, &grammar, &(ga_request){0}));
}

static void parse_output_line(const char *text, const ga_pattern_match_list *matches,
                              bool is_between_separators, ga_output_parser *parser) {
  if (ga_parse_unresponsive_gpu(text)) {
    parser->is_tool_output = true;
    parser->no_gpu_error = ga_format_string("it reports %s.", ga_quote_string(text));
    ga_warn_missing_gpus(parser, ga_escape_unprintable(ga_parse_unresponsive_gpu(text)));
    return;
  }
  bool is_unrelated_field = parser->is_report && (strchr(text, '|') || strstr(text, ": "));
  if (ga_apply_pattern_matches(text, matches, parser) || is_separator_or_totals_line(text) ||
      is_unrelated_field)
    return;
  if ((!parser->is_report && ga_parse_saved_sinfo_line(text, parser)) ||
      ga_parse_csv_line(text, parser))
    return;
  /* Skip only verbose tool output, a title, or a node name between dshbak's separator lines; never
   * skip a valid request entry. */
  bool may_be_title =
      !parser->csv.column_count && !parser->sinfo.column_count && !parser->gpu_count;
  bool can_skip = (parser->is_report || is_between_separators || may_be_title) &&
                  !is_request_line(parser, text);
  if (!can_skip)
    parser->error = ga_format_string("the line %s is not a GPU's row.", ga_quote_string(text));
  else if (!parser->is_report && !is_between_separators)
    ga_string_list_append(&parser->titles, text);
}

/* Joins the lines of each JSON object into one, and updates `*line_count`. */
static void join_json_lines(ga_input_line *lines, int *line_count) {
  int output_count = 0;
  for (int i = 0; i < *line_count; output_count++) {
    lines[output_count] = lines[i];
    ga_string_list parts = {0};
    for (int depth = 0; i < *line_count && (depth > 0 || (!parts.count && *lines[i].text == '{'));
         i++) {
      bool is_quoted = false;
      for (const char *character = lines[i].text; *character;
           character += 1 + (*character == '\\' && character[1])) {
        is_quoted ^= *character == '"';
        depth += is_quoted ? 0 : (*character == '{') - (*character == '}');
      }
      ga_string_list_append(&parts, lines[i].text);
    }
    if (parts.count)
      lines[output_count].text = ga_string_list_join(&parts, " ");
    else
      i++;
  }
  *line_count = output_count;
}

/* Returns the pattern matches of each line. Runs before parsing, because any line can set
 * `*is_report`. */
static const ga_pattern_match_list *match_all_lines(const ga_input_line *lines, int line_count,
                                                    bool *is_report) {
  ga_pattern_match_list *matches = ga_pool_alloc((size_t)line_count * sizeof *matches);
  ga_line_cache seen_lines = {0};
  for (int i = 0; i < line_count; i++) {
    /* Line numbers are 1-based, because 0 denotes a cache miss. */
    int *previous_line_number = ga_line_cache_lookup(&seen_lines, lines[i].text);
    matches[i] = *previous_line_number ? matches[*previous_line_number - 1]
                                       : ga_match_line_patterns(lines[i].text);
    *previous_line_number = i + 1;
    for (int j = 0; j < matches[i].count; j++)
      *is_report |= matches[i].items[j].indicates_report;
  }
  return matches;
}

static void parse_output_lines(const ga_input_line *lines, int line_count,
                               ga_output_parser *parser) {
  const ga_pattern_match_list *matches = match_all_lines(lines, line_count, &parser->is_report);
  ga_line_cache gpu_row_cache = {0};
  ga_line_cache other_line_cache = {0};
  parser->lines = lines;
  for (int i = 0; i < line_count; parser->line_index = ++i) {
    if (lines[i].follows_prompt || (i && !ga_string_equals(lines[i].node, lines[i - 1].node)))
      ga_begin_tool_run(parser);
    /* Skip a duplicate line that has the same table header and no pattern match. A duplicate GPU
     * row is parsed again if `parser->run.driver_cuda` is set. */
    int *gpu_row_header = ga_line_cache_lookup(&gpu_row_cache, lines[i].text);
    int *other_line_header = ga_line_cache_lookup(&other_line_cache, lines[i].text);
    int header_number = 1 + parser->header_count;
    if (*other_line_header == header_number ||
        (*gpu_row_header == header_number && !parser->run.driver_cuda))
      continue;
    bool is_between_separators = i && i + 1 < line_count &&
                                 ga_strip_prefix(lines[i - 1].text, "----") &&
                                 ga_strip_prefix(lines[i + 1].text, "----");
    const char *first_error = parser->error;
    int previous_gpu_count = parser->gpu_count;
    size_t previous_sinfo_size = parser->sinfo_rows.size;
    parse_output_line(lines[i].text, &matches[i], is_between_separators, parser);
    parser->error = first_error ? first_error : parser->error;
    parser->is_tool_output |= *lines[i].node && parser->gpu_count > previous_gpu_count;
    if (parser->gpu_count == previous_gpu_count && parser->sinfo_rows.size == previous_sinfo_size &&
        !parser->has_json_list)
      ga_string_list_append(&parser->skipped_lines, lines[i].text);
    if (!matches[i].count)
      *(parser->gpu_count > previous_gpu_count ? gpu_row_header : other_line_header) =
          header_number;
  }
  ga_begin_tool_run(parser);
}

static const char *add_parsed_gpus_to_request(ga_output_parser *parser) {
  for (int i = 0; i < parser->gpu_count; i++) {
    ga_gpu_requirement gpu = parser->gpus[i];
    const char *name = gpu.name ? gpu.name : "";
    ga_arch_list capabilities = gpu.cc
                                    ? (ga_arch_list){&(ga_arch){gpu.cc, 0, GA_REAL_AND_VIRTUAL}, 1}
                                    : *ga_cluster_lookup_gpus(&parser->name_cache, name);
    if (!gpu.cc && strstr(name, "..."))
      return ga_format_string("nvidia-smi has truncated the name %s.", ga_quote_string(name));
    if (!capabilities.count)
      return ga_format_string("the GPU %s is not one that GPUArch knows by name.",
                              ga_quote_string(name));
    for (int j = 0; j < capabilities.count; j++) {
      ga_gpu_requirement requirement = gpu;
      requirement.cc = capabilities.items[j].cc;
      /* Ignore the driver version of a Jetson, which is numbered differently, and of a driver that
       * does not support this GPU. */
      if (ga_is_tegra(requirement.cc) ||
          (requirement.driver_cuda &&
           ga_check_driver_gpu_support(requirement.driver_cuda, requirement.cc)))
        requirement.driver_cuda = 0;
      ga_request_add_requirement(parser->request, requirement);
    }
  }
  return NULL;
}

/* Returns the longest GPU name that begins at `start`, or NULL. */
static const char *find_gpu_name_prefix(ga_output_parser *parser, const char *start) {
  enum { MAX_SCANNED_LENGTH = 64 };
  const char *text = ga_format_string("%.*s", MAX_SCANNED_LENGTH, start);
  ga_string_list tokens =
      ga_split_string(ga_copy_substring(text, strcspn(text, ",;|()[]<\"'")), " \t");
  for (; tokens.count; tokens.count--)
    if (ga_cluster_lookup_gpus(&parser->name_cache, ga_string_list_join(&tokens, " "))->count)
      return ga_string_list_join(&tokens, " ");
  return NULL;
}

static bool is_any_gpu_requested(const ga_request *request, const ga_arch_list *gpus) {
  for (int i = 0; i < request->requirement_count; i++)
    if (ga_arch_list_get_kinds(gpus, ga_get_canonical_cc(request->requirements[i].cc), 0))
      return true;
  return false;
}

/* The pattern table cannot cover every input, so warn about a GPU name in any skipped line. */
static void warn_about_unparsed_gpus(ga_output_parser *parser) {
  static const char *const brands[] = {"NVIDIA ", "Tesla ", "GeForce ", "Quadro ",
                                       "RTX ",    "GTX ",   "gpu:"};
  for (int i = 0; i < parser->skipped_lines.count; i++) {
    const char *name = NULL;
    for (int j = 0; j < GA_ARRAY_LENGTH(brands) && !name; j++)
      if (strstr(parser->skipped_lines.items[i], brands[j]))
        name = find_gpu_name_prefix(parser, strstr(parser->skipped_lines.items[i], brands[j]));
    if (name &&
        !is_any_gpu_requested(parser->request, ga_cluster_lookup_gpus(&parser->name_cache, name))) {
      const char *description =
          ga_format_string("names %s in a line that GPUArch cannot read", ga_quote_string(name));
      parser->no_gpu_error = ga_format_string("it %s.", description);
      ga_output_parser_add_warning(parser,
                                   ga_format_string("%s, so that GPU is not served", description));
    }
  }
}

void ga_parse_tool_output(const char *text, ga_output_parser *parser) {
  int line_count = 0;
  ga_input_line *lines = ga_split_content_lines(text, &line_count, &parser->skipped_lines);
  join_json_lines(lines, &line_count);
  parser->no_gpu_error = "it lists no NVIDIA GPU.";
  parser->grammar->hint = GA_INPUT_FORMAT_HINT;
  parse_output_lines(lines, line_count, parser);
  if (!parser->error && parser->titles.count && !parser->csv.column_count &&
      !parser->sinfo.column_count)
    parser->error = ga_format_string("the line %s is not a GPU's row.",
                                     ga_quote_string(parser->titles.items[0]));
  if (!parser->error)
    parser->error = add_parsed_gpus_to_request(parser);
  if (!parser->error && parser->sinfo_rows.size)
    parser->error =
        ga_import_sinfo_output(parser->sinfo_rows.bytes, parser->grammar, &parser->name_cache);
  if (parser->name_cache.nodes_without_gres)
    ga_output_parser_add_warning(
        parser,
        ga_format_string("has no GRES for the GPU among the features of %s, so it is not served",
                         ga_escape_unprintable(parser->name_cache.nodes_without_gres)));
  if (!parser->error)
    warn_about_unparsed_gpus(parser);
  if (!parser->error && ga_request_is_empty(parser->request))
    parser->error = parser->no_gpu_error;
}
