/* Glob matching for --exclude and --allow-partial. */
#include "walk.h"

static bool is_glob_separator(char character) {
  return character == '/' || character == '!' || character == GA_MEMBER_SEPARATOR[0] ||
         (*GA_EXECUTABLE_SUFFIX && character == '\\');
}

/* Returns the remainder of `glob` if its first element matches `character`, else NULL. */
static const char *match_glob_element(const char *glob, char character) {
  bool is_negated = *glob == '[' && (glob[1] == '!' || glob[1] == '^');
  const char *item = glob + 1 + is_negated;
  const char *end = *glob == '[' && *item ? strchr(item + 1, ']') : nullptr;
  if (is_glob_separator(character))
    return is_glob_separator(*glob) ? glob + 1 : nullptr;
  if (!end)
    return *glob == character || *glob == '?' ? glob + 1 : nullptr;
  bool found = false;
  for (; item < end; item++) {
    bool is_range = item[1] == '-' && item + 2 < end;
    found |= character >= *item && character <= item[is_range ? 2 : 0];
    item += is_range ? 2 : 0;
  }
  return found != is_negated ? end + 1 : nullptr;
}

/* Simulates an NFA with one state per glob index, so the time is O(glob length * path length). */
bool ga_path_matches_glob(const char *glob, const char *path) {
  while (ga_strip_prefix(glob, "./"))
    glob += 2;
  size_t glob_length = strlen(glob);
  while (glob_length && glob[glob_length - 1] == '/')
    glob_length--;
  bool *active_states = ga_pool_alloc(glob_length + 1);
  bool matched = false;
  for (const char *cursor = path; glob_length; cursor++) {
    active_states[0] |= cursor == path || is_glob_separator(cursor[-1]);
    for (size_t state = 0; state < glob_length; state++) {
      active_states[state + 1] |= active_states[state] && glob[state] == '*';
      if (active_states[state] && state + 3 <= glob_length &&
          ga_strip_prefix(glob + state, "**/") && (cursor == path || is_glob_separator(cursor[-1])))
        /* "**" followed by a slash also matches zero directories. */
        active_states[state + 3] = true;
    }
    matched = active_states[glob_length] && (!*cursor || is_glob_separator(*cursor));
    if (matched || !*cursor)
      break;
    active_states[glob_length] = false;
    for (size_t state = glob_length; state--;) {
      const char *next = active_states[state] && glob[state] != '*'
                             ? match_glob_element(glob + state, *cursor)
                             : nullptr;
      if (next)
        active_states[next - glob] = true;
      active_states[state] &=
          glob[state] == '*' && (glob[state + 1] == '*' || !is_glob_separator(*cursor));
    }
  }
  ga_pool_free(active_states);
  return matched;
}

bool ga_is_path_excluded(const ga_scan *scan, const char *path) {
  for (int i = 0; i < scan->exclude_globs.count; i++)
    if (ga_path_matches_glob(scan->exclude_globs.items[i], path))
      return true;
  return false;
}

/* Matches each glob against `path` without its first root_length bytes, or against the whole `path`
 * if the glob is itself a path. */
bool ga_is_excluded_from_walk(const ga_scan *scan, const char *path) {
  size_t root_length = scan->worker->walk->root_length;
  for (int i = 0; i < scan->exclude_globs.count; i++) {
    const char *glob = scan->exclude_globs.items[i];
    const char *slash = strchr(glob, '/');
    bool is_path = slash && slash[1] && *glob != '*';
    if (ga_path_matches_glob(glob,
                             is_path || root_length > strlen(path) ? path : path + root_length))
      return true;
  }
  return false;
}
