/* Input files that an architecture request names with @FILE: lists of request entries, or saved
 * output of other tools. */
#ifndef GA_INPUT_H
#define GA_INPUT_H

#include "../scheduler/scheduler.h"

/* The `include_state` of a ga_request_grammar. */
typedef struct {
  ga_context *context;
  ga_string_list include_stack; /* the files being read, outermost first */
  int file_count;
  size_t total_bytes;
} ga_request_files;

/* The `include` callback of a ga_request_grammar. Returns an error message and sets
 * `grammar->hint`, or returns NULL. */
const char *ga_include_file(ga_request_grammar *grammar, const char **cursor, ga_request *request);

#endif
