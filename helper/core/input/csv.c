/* Parses nvidia-smi's CSV, with or without a header, including copies exported from a
 * spreadsheet. */
#include "output_parser.h"

/* Splits `line` at `separator`. Only trailing empty cells are dropped. */
static ga_string_list split_csv_cells(const char *line, char separator) {
  static const char trimmed_characters[] = " \t\"'=`*";
  ga_string_list cells = {0};
  int used_count = 0;
  for (char *rest = ga_copy_substring(line, strlen(line)); rest;) {
    char *cell = rest + strspn(rest, " ");
    char *closing_quote = *cell == '"' ? strchr(cell + 1, '"') : NULL;
    char *end = strchr(closing_quote ? closing_quote : cell, separator);
    rest = end ? end + 1 : NULL;
    end = end ? end : cell + strlen(cell);
    while (end > cell && strchr(trimmed_characters, end[-1]))
      end--;
    *end = '\0';
    ga_string_list_append(&cells, cell + strspn(cell, trimmed_characters));
    used_count = *cells.items[cells.count - 1] ? cells.count : used_count;
  }
  cells.count = used_count;
  return cells;
}

/* Returns the cell separator of `line`. The comma has the lowest priority, because it is a decimal
 * separator if another cell separator is present. */
static char detect_csv_separator(const char *line) {
  const char *separator = strpbrk(line, ";\t|");
  return (char)(separator ? *separator : ',');
}

/* Parses the compute capability in `cell`. Spreadsheets save 9.0 as 9 or 9.00, and 8.6 as 8,6. */
static int parse_capability_cell(const char *cell) {
  int major = ga_consume_integer(&cell);
  int minor =
      major > 0 && *cell && strchr(".,", *cell) && ga_is_digit(cell[1]) ? cell[1] - '0' : -1;
  if (minor >= 0)
    cell += 2 + strspn(cell + 2, "0");
  return major < 1 || major > 29 || *cell ? 0 : 10 * major + (minor < 0 ? 0 : minor);
}

/* Returns the compute capability in `cell` of a table without a header, or 0. A number that is
 * neither a known nor a future compute capability is probably a software version. */
static int infer_cell_capability(const char *cell) {
  int cc =
      ga_string_equals(ga_strip_pattern(cell, "#.# #,#"), "") && strlen(strpbrk(cell, ".,")) == 2
          ? parse_capability_cell(cell)
          : 0;
  return ga_find_chip(cc) || cc / 10 > ga_chips[ga_chip_count - 1].cc / 10 ? cc : 0;
}

/* Returns the CUDA version that corresponds to the driver version in `cell`, or 0. A value such as
 * 450.00 is a power limit without its unit. */
static int parse_driver_cell(const char *cell) {
  int cuda_version = strchr(cell, '.') && !ga_string_equals(strchr(cell, '.'), ".00")
                         ? ga_get_driver_cuda_version(cell)
                         : 0;
  return cuda_version > 0 ? cuda_version : 0;
}

static const char *get_csv_cell(const ga_string_list *cells, int index) {
  return index >= 0 && index < cells->count ? cells->items[index] : "";
}

/* Returns the compute capabilities of the GPU `name`. In a table, a bare number or a UUID is not a
 * GPU model. */
static ga_arch_list lookup_cell_gpus(ga_output_parser *parser, const char *name) {
  bool is_uuid = ga_strip_prefix(name, "GPU-") && strspn(name + 4, "0123456789abcdef") == 8;
  return ga_parse_integer(name) < 0 && !is_uuid ? *ga_cluster_lookup_gpus(&parser->name_cache, name)
                                                : (ga_arch_list){0};
}

/* Returns true if `cells` is a header row, not a data row with a partition named "gpu" or a node
 * named "gpu01". */
static bool is_inventory_header(const ga_string_list *cells, const ga_csv_layout *layout,
                                ga_output_parser *parser) {
  int gpu_column_count = 0;
  for (int i = 0; i < cells->count; i++) {
    if (lookup_cell_gpus(parser, cells->items[i]).count ||
        (cells->count == parser->csv.column_count &&
         layout->is_gpu_column[i] != parser->csv.is_gpu_column[i]))
      return false;
    gpu_column_count += layout->is_gpu_column[i];
  }
  return gpu_column_count > 1 || ga_find_column(cells, "gpu gpus gpu_model gpu_type model") >= 0;
}

static bool parse_csv_header(const char *line, ga_output_parser *parser) {
  ga_string_list header = split_csv_cells(ga_string_to_lower(line), detect_csv_separator(line));
  bool *is_gpu = ga_pool_alloc((size_t)header.count * sizeof *is_gpu);
  bool has_gpu = false;
  for (int i = 0; i < header.count; i++) {
    for (char *character = (char *)header.items[i]; (character = strpbrk(character, " -."));)
      *character = '_';
    is_gpu[i] = ga_string_equals(
        ga_strip_pattern(header.items[i], "gpu# gpus gpu_# gpu_model# gpu_type#"), "");
    has_gpu |= is_gpu[i];
  }
  ga_csv_layout layout = {detect_csv_separator(line),
                          header.count,
                          ga_find_column(&header, "compute_cap compute_capability"),
                          ga_find_column(&header, "name gpu_name"),
                          ga_find_column(&header, "model"),
                          ga_find_column(&header, "driver_version"),
                          is_gpu};
  bool may_be_inventory = !parser->is_report && (has_gpu || layout.model_column >= 0);
  if (layout.capability_column < 0 && layout.name_column < 0 &&
      !(may_be_inventory && is_inventory_header(&header, &layout, parser)))
    return false;
  parser->csv = layout;
  parser->header_count++;
  parser->is_tool_output = true;
  return true;
}

static bool is_driver_reported_name(const char *cell) {
  return ga_strip_prefix(cell, "NVIDIA ") || ga_strip_prefix(cell, "Tesla ");
}

/* Returns the candidate GPU names in `cells`. In a hardware inventory table, the "name" and "model"
 * columns may describe the machine, and the "gpu" column may be a device index. */
static ga_string_list get_row_gpu_names(const ga_string_list *cells, const ga_csv_layout *layout) {
  ga_string_list names = {0};
  for (int i = 0; i < cells->count; i++)
    if (layout->is_gpu_column[i] && *cells->items[i] && ga_parse_integer(cells->items[i]) < 0)
      ga_string_list_append(&names, cells->items[i]);
  const char *name = get_csv_cell(cells, layout->name_column);
  const char *model = get_csv_cell(cells, layout->model_column);
  bool has_model = *model && ga_parse_integer(model) < 0;
  if (!names.count)
    ga_string_list_append(&names, has_model && !is_driver_reported_name(name) ? model : name);
  return names;
}

static bool parse_csv_row_with_header(const char *line, ga_output_parser *parser) {
  const ga_csv_layout *layout = &parser->csv;
  ga_string_list cells = split_csv_cells(line, layout->separator);
  if (layout->column_count == 1 &&
      infer_cell_capability(line)) /* The comma in `line` is a decimal separator. */
    cells = (ga_string_list){&line, 1};
  int cc = cells.count > 1 || layout->column_count == 1
               ? parse_capability_cell(get_csv_cell(&cells, layout->capability_column))
               : 0;
  if (cells.count > layout->column_count)
    return false;
  ga_string_list names = get_row_gpu_names(&cells, layout);
  int driver = parse_driver_cell(get_csv_cell(&cells, layout->driver_column));
  int previous_gpu_count = parser->gpu_count;
  if (cc)
    ga_output_parser_add_gpu(parser, cc, names.items[0], driver);
  for (int i = cc ? 1 : 0; i < names.count; i++) {
    /* Record an unknown but probable GPU name, so that it is reported as an error. */
    const char *name = names.items[i];
    bool is_probable_gpu =
        is_driver_reported_name(name) || (names.count > 1 && strpbrk(name, "0123456789"));
    if (lookup_cell_gpus(parser, name).count ||
        (is_probable_gpu && cells.count == layout->column_count))
      ga_output_parser_add_gpu(parser, 0, name, driver);
  }
  return parser->gpu_count > previous_gpu_count;
}

/* Returns true if `cell` is an nvidia-smi value, such as "40960 MiB", that is never an entry of an
 * architecture request. */
static bool is_measurement_cell(const char *cell, int column) {
  const char *lowercase_cell = ga_string_to_lower(cell);
  return (!column && strlen(cell) == 1 && ga_is_digit(*cell)) ||
         ga_strip_prefix(lowercase_cell, "gpu-") ||
         ga_has_token("[n/a] n/a enabled disabled p0 p2 p8", lowercase_cell) ||
         ga_strip_prefix(lowercase_cell, "[not ") || ga_get_driver_cuda_version(cell) > 0 ||
         ga_strip_pattern(lowercase_cell, "#.#.# #:#*#:#*#.") ||
         (ga_is_digit(*cell) && ga_has_token("mib w % mhz", ga_find_after(lowercase_cell, " ")
                                                                ? ga_find_after(lowercase_cell, " ")
                                                                : ""));
}

static bool has_driver_reported_name(const char *line) {
  return strstr(line, "NVIDIA ") || strstr(line, "Tesla ");
}

bool ga_is_name_and_capability(const char *line) {
  if (!has_driver_reported_name(line))
    return false;
  ga_string_list cells = split_csv_cells(line, detect_csv_separator(line));
  return cells.count == 2 && is_driver_reported_name(cells.items[0]) &&
         infer_cell_capability(cells.items[1]);
}

/* The cells of a headerless row, classified by their syntax. */
typedef struct {
  ga_arch_list capabilities;
  ga_string_list names;
  const char *unknown_word;  /* unrecognized cell that starts with a letter */
  const char *unknown_model; /* unrecognized cell with a digit, probably a GPU name */
  /* True if a cell is an integer such as 86: an architecture or a temperature. */
  bool has_entry;
  bool has_measurement;
  /* True if a cell in nvidia-smi's name position starts with "NVIDIA " or "Tesla ". */
  bool has_driver_reported_name;
  int driver;
} csv_row;

static csv_row classify_csv_cells(const char *line, ga_output_parser *parser) {
  csv_row row = {0};
  if (infer_cell_capability(line)) {
    ga_arch_list_add(&row.capabilities, infer_cell_capability(line), 0, GA_REAL_AND_VIRTUAL);
    /* A comma in `line` is a spreadsheet's decimal separator. */
    row.has_measurement = strchr(line, ',');
    return row;
  }
  ga_string_list cells = split_csv_cells(line, detect_csv_separator(line));
  bool has_name = has_driver_reported_name(line);
  for (int i = 0; i < cells.count; i++) {
    const char *cell = cells.items[i];
    bool is_measurement = is_measurement_cell(cell, i);
    bool is_power_state = (row.names.count || has_name) &&
                          ga_string_equals(ga_strip_pattern(cell, "P#"), "") &&
                          ga_parse_integer(cell + 1) < 16;
    if (infer_cell_capability(cell)) {
      ga_arch_list_add(&row.capabilities, infer_cell_capability(cell), 0, GA_REAL_AND_VIRTUAL);
    } else if (!is_power_state && lookup_cell_gpus(parser, cell).count) {
      ga_string_list_append(&row.names, cell);
    } else if (ga_find_chip(ga_parse_integer(cell))) {
      row.has_entry = true;
    } else if (ga_is_letter(*cell) && !is_measurement && !is_power_state) {
      row.unknown_word =
          row.unknown_word && !is_driver_reported_name(cell) ? row.unknown_word : cell;
      row.unknown_model = strpbrk(cell, "0123456789") ? cell : row.unknown_model;
    }
    /* Prefer a three-part driver version such as 580.95.05: 470.45 may be a power limit in
     * watts. */
    if (parse_driver_cell(cell) && (!row.driver || ga_find_after(ga_find_after(cell, "."), ".")))
      row.driver = parse_driver_cell(cell);
    row.has_measurement |= cells.count > 1 && is_measurement;
    row.has_driver_reported_name |=
        cells.count > 1 && is_driver_reported_name(cell) && (cells.count == 2 || !i);
  }
  return row;
}

/* Records every GPU in `line`, because it may be a user-written list of several GPUs. */
static bool parse_headerless_csv_row(const char *line, ga_output_parser *parser) {
  csv_row row = classify_csv_cells(line, parser);
  const ga_arch_list *capabilities = &row.capabilities;
  bool is_from_smi = row.has_measurement || row.has_driver_reported_name;
  bool has_unknown_gpu = row.unknown_word && is_driver_reported_name(row.unknown_word);
  /* In verbose tool output (`is_report`), reject a line without a GPU name, because such output
   * contains unrelated version numbers. In other files, reject `row.unknown_word`, which may be a
   * typo, unless the row is from nvidia-smi. */
  if (parser->is_report ? !row.names.count && !has_unknown_gpu
                        : (row.unknown_word || row.has_entry) && !is_from_smi)
    return false;
  if (!row.names.count && !capabilities->count)
    return false;
  parser->is_tool_output |= is_from_smi;
  for (int i = 0; i < row.names.count; i++) {
    ga_arch_list gpus = lookup_cell_gpus(parser, row.names.items[i]);
    int cc = capabilities->count ? capabilities->items[0].cc : 0;
    bool is_consistent = cc && ga_arch_list_get_kinds(&gpus, ga_get_canonical_cc(cc), 0);
    ga_output_parser_add_gpu(parser, is_consistent ? cc : 0, row.names.items[i], row.driver);
  }
  for (int i = 0; i < capabilities->count; i++)
    ga_output_parser_add_gpu(parser, capabilities->items[i].cc,
                             row.names.count ? NULL : row.unknown_word, row.driver);
  /* Record an additional unknown GPU name, so that it is reported as an error. If
   * `row.has_measurement` is true, `row.unknown_model` is a node name instead. */
  if (row.names.count && !parser->is_report &&
      (has_unknown_gpu || (row.unknown_model && !row.has_measurement && !capabilities->count)))
    ga_output_parser_add_gpu(parser, 0, has_unknown_gpu ? row.unknown_word : row.unknown_model, 0);
  return true;
}

bool ga_parse_csv_line(const char *line, ga_output_parser *parser) {
  if (parser->csv.column_count && parse_csv_row_with_header(line, parser))
    return true;
  if (parse_csv_header(line, parser))
    return true;
  /* A row that does not match the header is an error, unless it is a single GPU name. */
  bool in_table = parser->csv.column_count && !parser->is_report;
  return (!in_table || lookup_cell_gpus(parser, line).count) &&
         parse_headerless_csv_row(line, parser);
}
