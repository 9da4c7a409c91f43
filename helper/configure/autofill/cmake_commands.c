/* Splits the text of a CMake file into commands, without evaluating it. */
#include "cmake_commands.h"

/* Returns the end of the bracket argument that starts at `text`, or NULL if none does. */
static const char *skip_bracket_argument(const char *text) {
  if (*text != '[')
    return NULL;
  int level = (int)strspn(text + 1, "=");
  if (text[level + 1] != '[')
    return NULL;
  const char *end = ga_find_after(text, ga_format_string("]%.*s]", level, text + 1));
  return end ? end : text + strlen(text);
}

static const char *skip_comment(const char *text) {
  const char *end = skip_bracket_argument(text + 1);
  return end ? end : text + strcspn(text, "\n");
}

/* Returns the end of the quoted or unquoted argument that starts at `text`. */
static const char *skip_argument(const char *text) {
  bool is_quoted = *text == '"';
  const char *end = text + is_quoted;
  while (*end && !strchr(is_quoted ? "\"" : " \t\r\n()#\"", *end))
    end += *end == '\\' && end[1] ? 2 : 1;
  return end + (is_quoted && *end);
}

ga_cmake_command_list ga_parse_cmake_commands(const char *text) {
  ga_cmake_command_list commands = {0};
  ga_cmake_command command = {0};
  int depth = 0;
  const char *position = text + strspn(text, "\xef\xbb\xbf"); /* CMake accepts a BOM. */
  while (*position) {
    const char *start = position;
    const char *bracket_end = skip_bracket_argument(start);
    if (*start == '#' || bracket_end) {
      position = bracket_end ? bracket_end : skip_comment(start);
    } else if (strchr(" \t\r\n()", *start)) {
      position++;
      depth += (*start == '(') - (*start == ')' && depth);
      if (*start == ')' && !depth && command.name) {
        GA_ARRAY_APPEND(commands.items, commands.count, command);
        command = (ga_cmake_command){0};
      }
    } else {
      position = skip_argument(start);
      const char *token = ga_copy_substring(start, (size_t)(position - start));
      if (depth)
        ga_string_list_extend(&command.arguments, ga_split_string(token, "; \t\r\n\""));
      else
        command.name = ga_string_to_lower(token);
    }
  }
  return commands;
}

const char *ga_get_cmake_argument(const ga_cmake_command *command, int index) {
  return index >= 0 && index < command->arguments.count ? command->arguments.items[index] : "";
}

bool ga_has_cmake_argument(const ga_cmake_command *command, const char *argument) {
  return ga_string_list_find(&command->arguments, argument) >= 0;
}

int ga_find_cmake_branch_end(const ga_cmake_command_list *commands, int index,
                             const char *end_names) {
  int depth = 0;
  for (index++; index < commands->count; index++) {
    const char *name = commands->items[index].name;
    if (!depth && ga_has_token(end_names, name))
      break;
    depth += ga_string_equals(name, "if") - ga_string_equals(name, "endif");
  }
  return index;
}
