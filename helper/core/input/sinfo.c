/* Converts saved sinfo output with any columns to the rows that the Slurm parser accepts. */
#include "output_parser.h"

enum { SINFO_DEFAULT_WIDTH = 20 }; /* truncation width of `sinfo -O Gres` */

static bool has_gpu_gres(const char *cell) {
  return ga_strip_prefix(cell, "gpu:") || ga_strip_prefix(cell, "gres/gpu:") ||
         strstr(cell, ",gpu:");
}

/* An untruncated Slurm generic resource (GRES) ends with a count or a parenthesized socket list. */
static bool is_complete_gres(const char *gres) {
  const char *open_parenthesis = strrchr(gres, '(');
  const char *last_colon = strrchr(gres, ':');
  if (open_parenthesis && (!strchr(open_parenthesis, ')') || !strchr(open_parenthesis, ')')[1]))
    return strchr(open_parenthesis, ')');
  return last_colon && ga_is_digit(last_colon[1]) &&
         ga_has_token("- K M G T", *ga_strip_pattern(last_colon + 1, "#")
                                       ? ga_strip_pattern(last_colon + 1, "#")
                                       : "-");
}

static const char *get_sinfo_cell(const ga_string_list *cells, int column) {
  return column >= 0 ? cells->items[column] : "(null)";
}

/* Returns the width of `column` from its padded title, or 0 if unknown. The cells of `header` point
 * into one copy of the line. */
static int get_sinfo_column_width(const ga_string_list *header, int column) {
  if (column < 0 || column + 1 == header->count)
    return 0;
  int width = (int)(header->items[column + 1] - header->items[column]) - 1;
  return width > (int)strlen(header->items[column]) ? width : 0;
}

static ga_sinfo_layout parse_sinfo_header(const ga_string_list *header) {
  int gres_column = ga_find_column(header, "GRES");
  int features_column = ga_find_column(header, "AVAIL_FEATURES ACTIVE_FEATURES FEATURES");
  return (ga_sinfo_layout){header->count,
                           ga_find_column(header, "PARTITION"),
                           ga_find_column(header, "NODELIST HOSTNAMES"),
                           gres_column,
                           features_column,
                           get_sinfo_column_width(header, gres_column),
                           get_sinfo_column_width(header, features_column)};
}

/* The returned column_count is 0 if `line` is not an sinfo row. */
static ga_sinfo_layout infer_sinfo_row_layout(const char *line, const ga_string_list *cells,
                                              ga_sinfo_layout header) {
  if (!header.column_count && ga_split_string(line, "|").count == 4 && cells->count == 4)
    header = (ga_sinfo_layout){4, 0, 1, 2, 3, 0, 0}; /* Use the column order of GA_SINFO_COMMAND. */
  int gres_column = 0;
  while (gres_column < cells->count && !has_gpu_gres(cells->items[gres_column]))
    gres_column++;
  /* There may be more cells than column titles, because the REASON column can contain spaces. */
  bool matches_header = header.column_count && cells->count >= header.column_count;
  if (matches_header && (gres_column < cells->count
                             ? has_gpu_gres(cells->items[header.gres_column])
                             : cells->count == header.column_count ||
                                   ga_string_equals(cells->items[header.gres_column], "(null)")))
    return header;
  if (gres_column < cells->count)
    return (ga_sinfo_layout){cells->count, -1, gres_column ? 0 : -1, gres_column, -1, 0, 0};
  /* A node without a GRES may list a GPU in its features column. */
  gres_column = ga_find_column(cells, "(null)");
  return (ga_sinfo_layout){gres_column < 0 ? 0 : cells->count,
                           -1,
                           gres_column ? 0 : -1,
                           gres_column,
                           cells->count - 1,
                           0,
                           0};
}

static void warn_if_cell_truncated(ga_output_parser *parser, const char *cell, int width) {
  if (!ga_string_equals(cell, "(null)") &&
      (int)strlen(cell) == (width ? width : SINFO_DEFAULT_WIDTH))
    ga_output_parser_add_warning(
        parser, ga_format_string("has %s in a column that sinfo may have truncated, so GPUs may be "
                                 "missing. %s truncates nothing",
                                 ga_quote_string(cell), GA_SINFO_COMMAND));
}

bool ga_parse_saved_sinfo_line(const char *line, ga_output_parser *parser) {
  if (!parser->sinfo.column_count && !strstr(line, "GRES") && !strstr(line, "gpu:") &&
      !strstr(line, "(null)"))
    return false;
  ga_string_list cells = ga_split_string(line, " \t|");
  if (ga_find_column(&cells, "GRES") >= 0) {
    parser->sinfo = parse_sinfo_header(&cells);
    parser->header_count++;
    return parser->is_tool_output = true;
  }
  ga_sinfo_layout layout = infer_sinfo_row_layout(line, &cells, parser->sinfo);
  if (!layout.column_count)
    return false;
  const char *gres = cells.items[layout.gres_column];
  const char *features = get_sinfo_cell(&cells, layout.features_column);
  parser->is_tool_output = true;
  if (!ga_string_equals(gres, "(null)") && !is_complete_gres(gres)) {
    parser->error = ga_format_string("sinfo has truncated the GRES %s.", ga_quote_string(gres));
    parser->grammar->hint = "Save this instead: " GA_SINFO_COMMAND;
  } else if (!strchr(line, '|')) {
    warn_if_cell_truncated(parser, gres, layout.gres_width);
    const char *after_untyped_gres = ga_strip_pattern(gres, "gpu:#");
    if (after_untyped_gres && strchr("(,", *after_untyped_gres))
      warn_if_cell_truncated(parser, features, layout.features_width);
  }
  ga_buffer_append(&parser->sinfo_rows, "%s|%s|%s|%s\n",
                   ga_trim_string(get_sinfo_cell(&cells, layout.partition_column), "*"),
                   get_sinfo_cell(&cells, layout.nodes_column), gres, features);
  return true;
}
