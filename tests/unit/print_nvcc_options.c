/* Prints the table of nvcc's options, one spelling per line: SPELLING NAME flag|value|forwarded. */
#include "../../helper/core/data/data.h"

#include <stdio.h>

static void print_options([[maybe_unused]] void *argument) {
  for (int i = 0; i < ga_nvcc_option_count; i++) {
    const ga_nvcc_option *option = &ga_nvcc_options[i];
    ga_string_list spellings = ga_split_string(option->aliases, " ");
    ga_string_list_append(&spellings, option->name);
    const char *kind = option->properties & GA_OPTION_FORWARDS_VALUE ? "forwarded"
                       : option->properties & GA_OPTION_TAKES_VALUE  ? "value"
                                                                     : "flag";
    for (int j = 0; j < spellings.count && !(option->properties & GA_OPTION_CLANG); j++)
      printf("%s %s %s%s\n", spellings.items[j], option->name, kind,
             option->properties & GA_OPTION_SINGLE_ARCH ? " single" : "");
  }
}

int main(void) {
  return !ga_pool_run(print_options, nullptr);
}
