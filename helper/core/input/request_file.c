/* Resolves and reads the file that an architecture request names with @FILE. */
#include "output_parser.h"

enum {
  MAX_REQUEST_BYTES = 1 << 20,
  MAX_REQUEST_DEPTH = 8,
  MAX_REQUEST_FILES = 256,
  MAX_REQUEST_PATH_LENGTH = 4096,
  MAX_REQUEST_LINE_LENGTH = 16384
};

static const char *resolve_request_path(const ga_request_files *files, const char *name) {
  bool is_absolute =
      *name == '/' || (*GA_EXECUTABLE_SUFFIX && (*name == '\\' || (*name && name[1] == ':')));
  if (is_absolute)
    return name;
  if (files->include_stack.count)
    return ga_format_string(
        "%s/%s",
        ga_get_parent_directory(files->include_stack.items[files->include_stack.count - 1]), name);
  /* Cache the absolute path, because CMake may be rerun from another working directory. */
  const char *cache_key = ga_format_string("FILE_%s", ga_encode_hex(name));
  const char *source_directory = files->context->build.source_directory;
  const char *candidate_paths[] = {
      ga_cache_get(files->context, cache_key), name,
      source_directory ? ga_format_string("%s/%s", source_directory, name) : NULL};
  for (int i = 0; i < GA_ARRAY_LENGTH(candidate_paths); i++)
    if (candidate_paths[i] && ga_get_file_type(candidate_paths[i]) != GA_FILE_MISSING) {
      ga_cache_set(files->context, cache_key, ga_get_absolute_path(candidate_paths[i]));
      return candidate_paths[i];
    }
  return name;
}

/* Parses the path at `*cursor`, and advances `*cursor`. A path may contain delimiters, so the
 * shortest delimited prefix that names an existing file is used. */
static const char *parse_request_path(const ga_request_files *files, const char **cursor) {
  *cursor += strspn(*cursor, "\"'");
  size_t line_length = strcspn(*cursor, "\r\n");
  size_t size = 1;
  for (; size <= line_length && size < MAX_REQUEST_PATH_LENGTH; size++) {
    bool is_delimiter = strchr(";, \t\"'\r\n", (*cursor)[size]);
    ga_file_type kind =
        is_delimiter
            ? ga_get_file_type(resolve_request_path(files, ga_copy_substring(*cursor, size)))
            : GA_FILE_MISSING;
    if (kind != GA_FILE_MISSING && kind != GA_FILE_DIRECTORY)
      break;
  }
  if (size > line_length || size == MAX_REQUEST_PATH_LENGTH)
    size = strcspn(*cursor, ";,\"'\r\n");
  *cursor += size;
  return resolve_request_path(files, ga_copy_substring(*cursor - size, size));
}

static const char *parse_request_line(ga_request_grammar *grammar, const char *line,
                                      int line_number, ga_request *request) {
  /* Reject nvidia-smi rows, so that the caller parses the file as tool output, where a capability
   * denotes a GPU instead of an architecture. */
  if (ga_is_name_and_capability(line))
    return "it is nvidia-smi's output.";
  /* Reject a node prefix, even one that resembles a GPU name, such as "v100-01:". */
  if (ga_get_node_prefix_size(line))
    return ga_format_string("line %d: %s is not an entry.", line_number, ga_quote_string(line));
  const char *error = ga_parse_request(line, grammar, request);
  return error ? ga_format_string("line %d: %s", line_number, error) : NULL;
}

static const char *parse_request_lines(ga_request_grammar *grammar, const char *text,
                                       ga_request *request) {
  ga_line_cache seen_lines = {0};
  for (int line_number = 1; *text; line_number++) {
    size_t size = strcspn(text, "\r\n");
    if (size > MAX_REQUEST_LINE_LENGTH)
      return ga_format_string("line %d is longer than the limit of %d KiB.", line_number,
                              MAX_REQUEST_LINE_LENGTH >> 10);
    char *line = ga_copy_substring(text, size);
    line[ga_is_shell_prompt(line) ? 0 : ga_find_comment_offset(line)] = '\0';
    bool is_duplicate = (*ga_line_cache_lookup(&seen_lines, line))++;
    const char *error =
        is_duplicate ? NULL : parse_request_line(grammar, line, line_number, request);
    if (error)
      return error;
    text += size + (text[size] == '\r');
    text += *text == '\n';
  }
  return NULL;
}

/* Parses `text` as a list of request entries and, if that fails, as saved tool output. */
static const char *parse_request_file(ga_request_grammar *grammar, const char *label,
                                      const char *text, ga_request *request) {
  ga_request_files *files = grammar->include_state;
  int previous_file_count = files->file_count;
  const char *error = parse_request_lines(grammar, text, request);
  if ((!error && !ga_request_is_empty(request)) || files->file_count > previous_file_count)
    return error;
  const char *entry_hint = grammar->hint;
  ga_output_parser parser = {.grammar = grammar,
                             .request = request,
                             .name_cache = {.grammar = grammar, .request = request}};
  *request = (ga_request){0};
  ga_parse_tool_output(text, &parser);
  if (!parser.is_tool_output && !error)
    return NULL;
  if (!parser.is_tool_output) {
    grammar->hint = entry_hint ? ga_format_string("%s\n%s", entry_hint, GA_INPUT_FORMAT_HINT)
                               : GA_INPUT_FORMAT_HINT;
    return error;
  }
  if (parser.error)
    return parser.error;
  if (parser.titles.count)
    ga_log_message(files->context, GA_LOG_NOTICE, "%s: skipped %s, as a title.", label,
                   ga_quote_string(ga_string_list_join(&parser.titles, " ")));
  for (int i = 0; i < parser.warnings.count; i++)
    ga_log_message(files->context, GA_LOG_WARNING, "%s %s.", label, parser.warnings.items[i]);
  grammar->hint = NULL;
  return NULL;
}

/* Caches standard input, because the request may be parsed more than once. */
static const char *read_request_from_stdin(const ga_context *context, ga_string_buffer *text) {
  static ga_string_buffer stdin_text;
  if (context->is_module)
    return "CMake has no standard input to read. Save the text in a file, and write @FILE";
  char buffer[4096];
  for (size_t bytes_read = !stdin_text.bytes; bytes_read && stdin_text.size <= MAX_REQUEST_BYTES;)
    ga_buffer_append_bytes(&stdin_text, buffer,
                           bytes_read = ga_read_standard_input(buffer, sizeof buffer));
  *text = stdin_text;
  return NULL;
}

/* Reads the file `path`, or standard input if `path` is NULL, into `*text`. */
static const char *read_request_text(ga_request_files *files, const char *path, const char **text) {
  ga_string_buffer bytes = {0};
  const char *failure =
      path ? ga_read_file(path, MAX_REQUEST_BYTES, files->context->timeout_seconds, &bytes)
           : read_request_from_stdin(files->context, &bytes);
  if (failure)
    return ga_format_string("%s.", failure);
  if ((files->total_bytes += bytes.size) > MAX_REQUEST_BYTES)
    return ga_format_string("the files together are larger than the limit of %d KiB.",
                            MAX_REQUEST_BYTES >> 10);
  if (path && ga_get_file_type(path) == GA_FILE_REGULAR)
    ga_string_list_append_unique(&files->context->file_dependencies, ga_get_absolute_path(path));
  /* Windows PowerShell writes redirected output as UTF-16 with a byte-order mark. */
  if (ga_strip_prefix(bytes.bytes, "\xff\xfe") || ga_strip_prefix(bytes.bytes, "\xfe\xff"))
    bytes = ga_decode_utf16(bytes);
  if (strlen(ga_buffer_get_string(&bytes)) != bytes.size ||
      ga_strip_prefix(bytes.bytes, "\xff\xfe") || ga_strip_prefix(bytes.bytes, "\xfe\xff"))
    return "it is not UTF-8 text, or UTF-16 text with a byte-order mark. Save it as UTF-8.";
  if (bytes.size)
    ga_strip_ansi_escapes(bytes.bytes);
  *text = ga_buffer_get_string(&bytes) + (ga_strip_prefix(bytes.bytes, "\xef\xbb\xbf") ? 3 : 0);
  return NULL;
}

static const char *read_request_file(ga_request_grammar *grammar, const char *path,
                                     ga_request *request) {
  ga_request_files *files = grammar->include_state;
  const char *name = path ? path : "-";
  for (int i = 0; i < files->include_stack.count; i++)
    if (ga_string_equals(ga_get_real_path(files->include_stack.items[i]), ga_get_real_path(name)))
      return "it includes itself.";
  if (++files->file_count > MAX_REQUEST_FILES || files->include_stack.count == MAX_REQUEST_DEPTH)
    return ga_format_string("that exceeds the limit of %d files, %d deep.", MAX_REQUEST_FILES,
                            MAX_REQUEST_DEPTH);
  const char *text = "";
  const char *error = read_request_text(files, path, &text);
  if (error)
    return error;
  ga_request file_request = {0};
  ga_string_list_append(&files->include_stack, name);
  error = parse_request_file(grammar, path ? ga_escape_unprintable(path) : "Standard input", text,
                             &file_request);
  files->include_stack.count--;
  ga_request_merge(request, &file_request);
  return !error && ga_request_is_empty(&file_request) ? "it has no entries." : error;
}

const char *ga_include_file(ga_request_grammar *grammar, const char **cursor, ga_request *request) {
  bool is_stdin = **cursor == '-' && strchr(";, \t\"'\r\n", (*cursor)[1]);
  *cursor += is_stdin;
  const char *path = is_stdin ? NULL : parse_request_path(grammar->include_state, cursor);
  const char *error = read_request_file(grammar, path, request);
  return error ? ga_format_string("@%s: %s", is_stdin ? "-" : ga_escape_unprintable(path), error)
               : NULL;
}
