/* Finds the nvcc options, other than architecture flags, that constrain fitting. */
#include "../configure.h"

static int read_options_file_features(const char *path) {
  ga_string_list tokens = ga_split_string(path ? ga_read_small_file(path) : "", " \t\r\n");
  ga_nvcc_command command = ga_parse_nvcc_command(&tokens);
  return command.properties & GA_OPTION_NAMES_ARCHS ? GA_FEATURE_ARCHS_IN_FILE : 0;
}

/* ga_evaluate_expressions writes "$<?>" for a value that it cannot compute. The tokens were split
 * at '>'. */
static bool has_unknown_option(const ga_nvcc_command *command) {
  for (int i = 0; i < command->count; i++)
    if (!command->items[i].name && ga_string_equals(command->items[i].value, "$<?"))
      return true;
  return false;
}

int ga_read_flag_features(const char *text) {
  if (!text || !strpbrk(text, "-?"))
    return 0;
  /* The separators include the delimiters of generator expressions. */
  ga_string_list tokens = ga_split_string(text, "; \t\r\n:>\"");
  ga_nvcc_command command = ga_parse_nvcc_command(&tokens);
  return (command.properties & GA_OPTION_DEVICE_LINK ? GA_FEATURE_RELOCATABLE : 0) |
         (ga_find_nvcc_option(&command, "--dlink-time-opt") ? GA_FEATURE_DLTO : 0) |
         (ga_has_fatal_ptxas_warnings(&command) ? GA_FEATURE_FATAL_WARNINGS : 0) |
         (has_unknown_option(&command) ? GA_FEATURE_UNKNOWN_OPTION : 0) |
         read_options_file_features(ga_get_nvcc_option_value(&command, "--options-file"));
}
