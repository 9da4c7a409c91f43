/* Strips shell prompts, comments, ANSI escape sequences and node prefixes from tool output. */
#include "output_parser.h"

#include <stdlib.h>

size_t ga_find_comment_offset(const char *line) {
  static const char spreadsheet_errors[] = "N/A NAME? VALUE! REF! DIV/0! NUM! NULL! NV";
  const char *hash_sign = strchr(line, '#');
  while (hash_sign &&
         ga_has_token(spreadsheet_errors,
                      ga_copy_substring(hash_sign + 1, strcspn(hash_sign + 1, "#,;\t|\" "))))
    hash_sign = strchr(hash_sign + 1, '#');
  return hash_sign ? (size_t)(hash_sign - line) : strlen(line);
}

bool ga_is_shell_prompt(const char *line) {
  line += strspn(line, " \t");
  if (ga_strip_prefix(line, "```"))
    return true;
  /* Skip a conda environment prefix such as "(base)". */
  while (*line == '(' && line[strcspn(line, ") ")] == ')') {
    line += strcspn(line, ")") + 1;
    line += *line == ' ';
  }
  const char *windows_path = ga_strip_prefix(line, "PS ") ? line + 3 : line;
  if (ga_is_letter(*windows_path) && ga_strip_prefix(windows_path + 1, ":\\") &&
      strchr(windows_path, '>'))
    return true;
  /* Match shell prompts such as "$ ", "user@host:~$ ", "[root@host tmp]# ", "me@mac ~ % " and
   * "bash-5.1$". */
  size_t size = strcspn(line, "$#%,;\t|");
  if (!line[size] || !strchr("$#%", line[size]) || !strchr(" ", line[size + 1]))
    return false;
  if (!size)
    return *line != '#';
  size_t at_sign_index = strcspn(line, "@ ");
  bool has_host = at_sign_index && at_sign_index < size && line[at_sign_index] == '@';
  return (has_host || ga_strip_prefix(line, "bash-") || ga_strip_prefix(line, "sh-") ||
          strchr("~/", *line)) &&
         (line[size] != '#' || line[size - 1] != ' ');
}

/* Returns the length of the node prefix that pdsh and clush ("node01: ") or `srun --label` ("0: ")
 * add to `line`. */
size_t ga_get_node_prefix_size(const char *line) {
  size_t size = strcspn(line, " \t,;|\"");
  return size > 1 && line[size - 1] == ':' && strchr(" \t", line[size]) ? size : 0;
}

static int compare_lines_by_node(const void *first, const void *second) {
  const ga_input_line *left = first;
  const ga_input_line *right = second;
  int order = strcmp(left->node, right->node);
  return order ? order : left->number - right->number;
}

void ga_strip_ansi_escapes(char *text) {
  text += strcspn(text, "\033");
  char *output = text;
  while (*text) {
    size_t size = ga_strip_prefix(text, "\033[") ? 2 + strspn(text + 2, "0123456789;?") : 0;
    if (size && ga_is_letter(text[size]))
      text += size + 1;
    else
      *output++ = *text++;
  }
  *output = '\0';
}

ga_input_line *ga_split_content_lines(const char *text, int *count, ga_string_list *prompts) {
  ga_string_list all_lines = ga_split_lines(ga_normalize_typography(text));
  ga_input_line *lines = ga_pool_alloc(((size_t)all_lines.count + 1) * sizeof *lines);
  int prefixed_count = 0;
  *count = 0;
  for (int i = 0; i < all_lines.count; i++) {
    /* "> " starts an email or Markdown quotation. */
    all_lines.items[i] += ga_strip_prefix(all_lines.items[i], "> ") ? 2 : 0;
    /* In a table with numbered rows, "#," starts the header and "#1," a row; neither is a
     * comment. */
    bool is_comment = !ga_find_comment_offset(all_lines.items[i]) &&
                      !ga_strip_pattern(all_lines.items[i] + 1, "#, #;");
    bool is_prompt = ga_is_shell_prompt(all_lines.items[i]);
    lines[*count].follows_prompt |= is_prompt;
    if (is_prompt)
      ga_string_list_append(prompts, all_lines.items[i]);
    if (is_comment || is_prompt)
      continue;
    lines[*count] = (ga_input_line){all_lines.items[i], "", i, lines[*count].follows_prompt};
    ++*count;
    prefixed_count += ga_get_node_prefix_size(all_lines.items[i]) > 0;
  }
  /* Unless most lines have a prefix, "word:" is a label and not a node name. */
  if (2 * prefixed_count <= *count)
    return lines;
  for (ga_input_line *line = lines; line < lines + *count; line++) {
    size_t size = ga_get_node_prefix_size(line->text);
    line->node = ga_copy_substring(line->text, size);
    line->text += size + strspn(line->text + size, " \t");
  }
  /* Sort by node, because the output of parallel nodes is interleaved. */
  qsort(lines, (size_t)*count, sizeof *lines, compare_lines_by_node);
  return lines;
}

struct ga_line_cache_slot {
  const char *line;
  int value;
};

int *ga_line_cache_lookup(ga_line_cache *cache, const char *line) {
  enum { SLOT_COUNT = 4093 };
  if (!cache->items)
    cache->items = ga_pool_alloc(SLOT_COUNT * sizeof *cache->items);
  struct ga_line_cache_slot *slot = &cache->items[ga_hash_string(line) % SLOT_COUNT];
  if (!ga_string_equals(slot->line, line))
    *slot = (struct ga_line_cache_slot){line, 0};
  return &slot->value;
}

int ga_find_column(const ga_string_list *cells, const char *titles) {
  for (int i = 0; i < cells->count; i++)
    if (ga_has_token(titles, cells->items[i]))
      return i;
  return -1;
}
