/* Expands Slurm hostlist expressions such as g[01-04,07],r[1-2]n[1-8]. */
#include "scheduler.h"

enum { MAX_HOSTLIST_NODES = 1 << 18, MAX_NODE_NAME_LENGTH = 255 };

static bool expand_hostlist_ranges(const char *prefix, const char *rest, ga_string_list *nodes) {
  size_t literal_length = strcspn(rest, "[,");
  if (nodes->count == MAX_HOSTLIST_NODES || strlen(prefix) + literal_length > MAX_NODE_NAME_LENGTH)
    return false;
  const char *stem = ga_format_string("%s%.*s", prefix, (int)literal_length, rest);
  const char *suffix = ga_find_after(rest + literal_length, "]");
  if (rest[literal_length] != '[') {
    ga_string_list_append(nodes, stem);
    return true;
  }
  for (rest += literal_length; suffix && *rest != ']';) {
    const char *digits = ++rest;
    int first = ga_consume_integer(&rest);
    int width = (int)(rest - digits);
    int last = first;
    if (*rest == '-') {
      rest++;
      last = ga_consume_integer(&rest);
    }
    if (first < 0 || last < first || (*rest != ',' && *rest != ']'))
      return false;
    for (int number = first; number <= last; number++)
      if (!expand_hostlist_ranges(ga_format_string("%s%0*d", stem, width, number), suffix, nodes))
        return false;
  }
  return suffix != NULL;
}

bool ga_expand_hostlist(const char *hostlist, ga_string_list *nodes) {
  for (ga_string_list parts = ga_split_outside_brackets(hostlist, ","); parts.count; parts.count--)
    if (!expand_hostlist_ranges("", *parts.items++, nodes))
      return false;
  return true;
}
