/* The commands in the text of a CMake file. */
#ifndef GA_CMAKE_COMMANDS_H
#define GA_CMAKE_COMMANDS_H

#include "../configure.h"

typedef struct {
  const char *name; /* in lower case */
  /* Each list element and word is one item. Quotes, parentheses, empty arguments and bracket
   * arguments are omitted. */
  ga_string_list arguments;
} ga_cmake_command;

typedef struct {
  ga_cmake_command *items;
  int count;
} ga_cmake_command_list;

ga_cmake_command_list ga_parse_cmake_commands(const char *text);
const char *ga_get_cmake_argument(const ga_cmake_command *command, int index); /* or "" */
bool ga_has_cmake_argument(const ga_cmake_command *command, const char *argument);
/* Returns the index of the first command named in `end_names` that belongs to the same if() as the
 * command at `index`, or `commands->count`. */
int ga_find_cmake_branch_end(const ga_cmake_command_list *commands, int index,
                             const char *end_names);

#endif
