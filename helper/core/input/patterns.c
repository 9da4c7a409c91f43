/* Matches the patterns that identify each tool's lines. report.c interprets the matches. */
#include "output_parser.h"

/* A pattern matches at the start of a word or, with a leading '^', at the start of the line.
 * Patterns are lowercase; '_' matches a run of spaces and '#' any digits. Spaces before a colon are
 * ignored. */
static const struct line_pattern {
  const char *pattern;
  ga_pattern_type kind;
  bool in_report;
} line_patterns[] = {
    /* Command lines and other text that surrounds pasted output */
    {"^nvidia-smi_-", GA_PATTERN_IGNORED, false},
    {"^!nvidia-smi", GA_PATTERN_IGNORED, false},
    {"^==>_", GA_PATTERN_IGNORED, false},
    {"^cluster:_", GA_PATTERN_IGNORED, false},
    {"^srun:_job_#_", GA_PATTERN_IGNORED, false},
    /* Error messages of the tools */
    {"failed_to_", GA_PATTERN_ERROR_MESSAGE, false},
    {"has_failed", GA_PATTERN_ERROR_MESSAGE, false},
    {"no_devices_were", GA_PATTERN_ERROR_MESSAGE, false},
    {"command_not_found", GA_PATTERN_ERROR_MESSAGE, false},
    {"no_such_file", GA_PATTERN_ERROR_MESSAGE, false},
    {"permission_denied", GA_PATTERN_ERROR_MESSAGE, false},
    {"not_a_valid_field", GA_PATTERN_ERROR_MESSAGE, false},
    {"connection_", GA_PATTERN_ERROR_MESSAGE, false},
    {"ssh:", GA_PATTERN_ERROR_MESSAGE, false},
    {"ssh_exited", GA_PATTERN_ERROR_MESSAGE, false},
    {"srun:_error", GA_PATTERN_ERROR_MESSAGE, false},
    /* Output of `nvidia-smi -L`, `nvidia-smi` without options, and `nvidia-smi -q` */
    {"gpu_#:_", GA_PATTERN_GPU_NAME, false},
    {"^mig_#g.", GA_PATTERN_IGNORED, false},
    {"^mig_#c.", GA_PATTERN_IGNORED, false},
    {"^mig_device", GA_PATTERN_IGNORED, false},
    {"|_nvidia-smi_", GA_PATTERN_TOOL_START, true},
    {"|_#", GA_PATTERN_TABLE_ROW, false},
    {"driver_version:_", GA_PATTERN_DRIVER, false},
    {"kmd_version:_", GA_PATTERN_DRIVER, false},
    {"cuda_version:_", GA_PATTERN_DRIVER_CUDA, false},
    {"cuda_umd_version:_", GA_PATTERN_CUDA, false},
    {"nvsmi_log", GA_PATTERN_TOOL_START, true},
    {"^product_name:_", GA_PATTERN_GPU_NAME, true},
    {"licensed_product", GA_PATTERN_LICENCE, true},
    {"^device_id:_0x", GA_PATTERN_PCI_ID, true},
    /* Output of `lspci`, `lspci -n` and `lspci -nn` */
    {"vga_compatible_controller", GA_PATTERN_PCI_DEVICE, true},
    {"3d_controller", GA_PATTERN_PCI_DEVICE, true},
    {"display_controller", GA_PATTERN_PCI_DEVICE, true},
    {"0300:_", GA_PATTERN_PCI_DEVICE, true},
    {"0302:_", GA_PATTERN_PCI_DEVICE, true},
    /* Output of `python -m torch.utils.collect_env` */
    {"gpu_models_and_configuration", GA_PATTERN_TOOL_START, true},
    {"nvidia_driver_version:_", GA_PATTERN_TRAILING_DRIVER, true},
    /* Output of the CUDA sample deviceQuery */
    {"device_query", GA_PATTERN_DEVICE_QUERY, true},
    {"cuda_capability", GA_PATTERN_DEVICE_QUERY_LINE, true},
    {"cudagetdevicecount", GA_PATTERN_DEVICE_QUERY_LINE, true},
    {"cuda_driver_version:_", GA_PATTERN_CUDA, true},
    {"cuda_driver_version_/_runtime_version_", GA_PATTERN_CUDA, true},
    /* Output of gpuarch with --json */
    {"{", GA_PATTERN_JSON_NAME, false},
    {"\"name\":", GA_PATTERN_JSON_NAME, false},
    {"\"capability\":", GA_PATTERN_JSON_CAPABILITY, false},
    {"\"architectures\":", GA_PATTERN_JSON_LIST, false},
};

/* Writes `line` to `text` with whitespace collapsed, and to `match_key` also lowercased, with '_'
 * for each space. */
static void normalize_output_line(const char *line, char *text, char *match_key) {
  for (; *line; line++) {
    bool is_blank = *line == ' ' || *line == '\t';
    if (is_blank && (!line[1] || line[1] == ' ' || line[1] == '\t' || line[1] == ':'))
      continue;
    *text++ = (char)(is_blank ? ' ' : *line);
    *match_key++ = (char)(is_blank ? '_' : *line >= 'A' && *line <= 'Z' ? *line | 0x20 : *line);
  }
}

/* Returns the pattern that matches at `*cursor` and advances `*cursor`, or returns NULL. */
static const struct line_pattern *match_line_pattern(const char **cursor, bool starts_line) {
  static GA_THREAD_LOCAL char initials[GA_ARRAY_LENGTH(line_patterns) + 1];
  for (int i = initials[0] ? GA_ARRAY_LENGTH(line_patterns) : 0; i < GA_ARRAY_LENGTH(line_patterns);
       i++)
    initials[i] = line_patterns[i].pattern[*line_patterns[i].pattern == '^'];
  for (const char *initial = initials; (initial = strchr(initial, **cursor)); initial++) {
    const struct line_pattern *pattern_entry = &line_patterns[initial - initials];
    const char *rest = ga_strip_pattern(
        *cursor, pattern_entry->pattern + (*pattern_entry->pattern == '^' && starts_line));
    if (rest) {
      *cursor = rest;
      return pattern_entry;
    }
  }
  return NULL;
}

ga_pattern_match_list ga_match_line_patterns(const char *line) {
  size_t size = strlen(line) + 1;
  char *text = ga_pool_alloc(2 * size);
  char *match_key = text + size;
  normalize_output_line(line, text, match_key);
  ga_pattern_match_list matches = {0};
  for (const char *cursor = match_key; *cursor;) {
    const char *start = text + (cursor - match_key);
    const struct line_pattern *pattern_entry = match_line_pattern(&cursor, cursor == match_key);
    /* Only JSON patterns apply to a JSON line, so its string values are not parsed as tool
     * output. */
    if (pattern_entry && (pattern_entry->kind >= GA_PATTERN_JSON_NAME) == (*line == '{')) {
      if (matches.count)
        matches.items[matches.count - 1].value_size =
            (size_t)(start - matches.items[matches.count - 1].rest);
      ga_pattern_match match = {pattern_entry->kind, pattern_entry->in_report,
                                text + (cursor - match_key), size};
      GA_ARRAY_APPEND(matches.items, matches.count, match);
    }
    cursor += !pattern_entry;
    while (*cursor &&
           ((cursor[-1] >= 'a' && cursor[-1] <= 'z') || (cursor[-1] >= '0' && cursor[-1] <= '9')))
      cursor++;
  }
  if (matches.count)
    matches.items[matches.count - 1].value_size = strlen(matches.items[matches.count - 1].rest);
  else
    ga_pool_free(text);
  return matches;
}
