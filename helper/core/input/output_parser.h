/* Internal interface of the parsers for saved tool output. */
#ifndef GA_OUTPUT_PARSER_H
#define GA_OUTPUT_PARSER_H

#include "../probe/probe.h"
#include "input.h"

#define GA_INPUT_FORMAT_HINT                                                                       \
  "To describe a machine, save this: nvidia-smi --query-gpu=name,compute_cap,driver_version "      \
  "--format=csv\n"                                                                                 \
  "To describe a Slurm cluster, save this: " GA_SINFO_COMMAND

/* lines.c */
typedef struct {
  const char *text; /* line text without the node prefix */
  const char *node; /* node name; "" if the line has no node prefix */
  int number;
  bool follows_prompt;
} ga_input_line;

size_t ga_find_comment_offset(const char *line);
size_t ga_get_node_prefix_size(const char *line); /* 0 if `line` has no node prefix */
bool ga_is_shell_prompt(const char *line);        /* also true for a Markdown code fence */
void ga_strip_ansi_escapes(char *text);
/* Returns the lines of `text` grouped by node, without comments and shell prompts. Appends the
 * prompts to `prompts`. */
ga_input_line *ga_split_content_lines(const char *text, int *count, ga_string_list *prompts);
/* Returns the index of the first cell that equals a token of `titles`, or -1. */
int ga_find_column(const ga_string_list *cells, const char *titles);

/* Direct-mapped cache from a line to an integer, because long files repeat a few lines. */
typedef struct {
  struct ga_line_cache_slot *items;
} ga_line_cache;

/* Returns a pointer to the value for `line`. The value is 0 on a cache miss. */
int *ga_line_cache_lookup(ga_line_cache *cache, const char *line);

/* patterns.c: the line patterns of each tool. */
typedef enum {
  GA_PATTERN_IGNORED,
  GA_PATTERN_TOOL_START,      /* start of a tool's output */
  GA_PATTERN_ERROR_MESSAGE,   /* an error message, so GPUs may be missing */
  GA_PATTERN_GPU_NAME,        /* the rest of the line names a GPU */
  GA_PATTERN_LICENCE,         /* the next name is a licensed product, not a GPU */
  GA_PATTERN_TABLE_ROW,       /* GPU row of nvidia-smi's default table */
  GA_PATTERN_PCI_DEVICE,      /* lspci line for a GPU of any vendor */
  GA_PATTERN_PCI_ID,          /* PCI ID of the previous GPU */
  GA_PATTERN_DRIVER,          /* driver version of the following GPUs */
  GA_PATTERN_TRAILING_DRIVER, /* driver version of the preceding GPUs */
  GA_PATTERN_DRIVER_CUDA,     /* driver's CUDA version, if it directly follows the driver version */
  GA_PATTERN_CUDA,            /* driver's CUDA version, at any position */
  GA_PATTERN_DEVICE_QUERY,    /* start of deviceQuery's output */
  GA_PATTERN_DEVICE_QUERY_LINE,
  GA_PATTERN_JSON_NAME,
  GA_PATTERN_JSON_CAPABILITY,
  GA_PATTERN_JSON_LIST
} ga_pattern_type;

typedef struct {
  ga_pattern_type type;
  bool indicates_report; /* true if the pattern identifies the file as verbose tool output */
  const char *rest;      /* rest of the line, with whitespace collapsed */
  size_t value_size;     /* length in bytes of `rest` up to the next pattern match */
} ga_pattern_match;

typedef struct {
  ga_pattern_match *items;
  int count;
} ga_pattern_match_list;

ga_pattern_match_list ga_match_line_patterns(const char *line);

typedef struct {
  char separator;
  /* Each *_column field is a column index, or -1 if the column is absent. */
  int column_count, capability_column, name_column, model_column, driver_column;
  /* For each column, true if its title is a GPU title such as "gpu", "gpu2" or "gpu_type". */
  bool *is_gpu_column;
} ga_csv_layout;

typedef struct {
  int column_count, partition_column, nodes_column, gres_column, features_column;
  /* Widths at which sinfo truncates the GRES and features columns; 0 if unknown. */
  int gres_width, features_width;
} ga_sinfo_layout;

/* One execution of a tool. `driver_cuda` applies only to the GPUs that this execution lists. */
typedef struct {
  int first_line, first_gpu;
  int driver_cuda;
  const ga_input_line *driver_line, *licence_line;
  bool is_device_query;
} ga_tool_run;

typedef struct {
  ga_request_grammar *grammar;
  ga_request *request;
  const ga_input_line *lines;
  int line_index; /* index of the current line */
  ga_tool_run run;
  ga_cluster_inventory name_cache; /* cache of GPU name lookups */
  /* Parsed GPUs; each `cc` is 0 until the GPU's name has been looked up. */
  ga_gpu_requirement *gpus;
  int gpu_count;
  bool is_report;      /* true for verbose output, whose unrecognized lines are skipped */
  bool is_tool_output; /* true if the text is tool output, not a list of request entries */
  int header_count;    /* number of table headers parsed */
  ga_csv_layout csv;
  ga_sinfo_layout sinfo;
  ga_string_buffer sinfo_rows; /* sinfo rows, converted to the format of GA_SINFO_COMMAND */
  const char *json_name;
  bool has_json_list; /* true if the current line has an "architectures" array */
  ga_string_list warnings, titles;
  ga_string_list skipped_lines; /* lines from which no GPU was parsed */
  const char *no_gpu_error;     /* error message to use if no GPU is found */
  const char *error;
} ga_output_parser;

/* tool_output.c: adds the GPUs in `text` to `parser->request`, or sets `parser->error`. */
void ga_parse_tool_output(const char *text, ga_output_parser *parser);

/* parser_state.c */
void ga_output_parser_add_gpu(ga_output_parser *parser, int cc, const char *name, int driver_cuda);
/* Records `warning`, which is printed after the input file's name. */
void ga_output_parser_add_warning(ga_output_parser *parser, const char *warning);
/* Warns that the GPUs of `description` may be missing. */
void ga_warn_missing_gpus(ga_output_parser *parser, const char *description);

/* Each parser returns false if `line` is not in its format. */
bool ga_apply_pattern_matches(const char *line, const ga_pattern_match_list *matches,
                              ga_output_parser *parser); /* report.c */
bool ga_parse_csv_line(const char *line, ga_output_parser *parser);
bool ga_parse_saved_sinfo_line(const char *line, ga_output_parser *parser);
bool ga_is_name_and_capability(const char *line); /* csv.c */

/* report.c: ends the current ga_tool_run and starts a new one at the current line. */
void ga_begin_tool_run(ga_output_parser *parser);

#endif
