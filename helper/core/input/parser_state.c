/* Records the GPUs and warnings that the format parsers find. */
#include "output_parser.h"

void ga_output_parser_add_gpu(ga_output_parser *parser, int cc, const char *name, int driver_cuda) {
  ga_gpu_requirement gpu = {cc, name && *name ? name : NULL, false,
                            driver_cuda ? driver_cuda : parser->run.driver_cuda};
  GA_ARRAY_APPEND(parser->gpus, parser->gpu_count, gpu);
}

void ga_output_parser_add_warning(ga_output_parser *parser, const char *warning) {
  enum { MAX_INPUT_WARNINGS = 8 };
  if (parser->warnings.count < MAX_INPUT_WARNINGS)
    ga_string_list_append_unique(&parser->warnings, warning);
}

void ga_warn_missing_gpus(ga_output_parser *parser, const char *description) {
  ga_output_parser_add_warning(
      parser, ga_format_string("has nothing on %s, which may not be served", description));
}
