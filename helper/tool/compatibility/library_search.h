/* Finds one library as the dynamic loader does. dependencies.c builds the graph. */
#ifndef GA_LIBRARY_SEARCH_H
#define GA_LIBRARY_SEARCH_H

#include "compatibility.h"

enum {
  GA_LIBRARY_NOT_FOUND = -1,
  GA_LIBRARY_SKIPPED = -2 /* the library exists, but is excluded or unreadable */
};

typedef struct {
  const char *name; /* the soname; on Windows, the lowercase file name */
  int index;
} ga_soname_entry;

typedef struct {
  ga_scan *scan;
  bool has_local_gpu;
  ga_dependency_node *nodes;
  int node_count;
  int input_binary_count;        /* number of binaries found in the command-line inputs */
  ga_string_list scanned_paths;  /* external files that were added to the scan */
  ga_string_buffer loader_cache; /* /etc/ld.so.cache, read lazily */
  bool has_loader_cache;
  ga_soname_entry *names; /* sorted by name */
  int name_count;
} ga_library_resolver;

typedef struct {
  int index;            /* index in scan->binaries, GA_LIBRARY_NOT_FOUND or GA_LIBRARY_SKIPPED */
  const char *path;     /* the path that the loader opens, or NULL */
  const char *found_by; /* see ga_dependency.found_by */
} ga_library_match;

/* library_search.c. A search may reallocate scan->binaries and resolver->nodes. */
void ga_add_dependency_nodes(ga_library_resolver *resolver);
void ga_build_soname_index(ga_library_resolver *resolver);
int ga_load_library_from_disk(ga_library_resolver *resolver, int dependent_index, const char *path);
int ga_find_library_in_input(ga_library_resolver *resolver, int dependent_index, const char *name);
ga_library_match ga_resolve_library(ga_library_resolver *resolver, int dependent_index,
                                    const char *name);

/* search_path.c: returns the directories that the loader tries for `search_path`, in order.
 * `origin` is the value of $ORIGIN. */
ga_string_list ga_expand_search_path(const char *search_path, const char *separators,
                                     const char *origin, ga_cpu cpu);
const char *ga_expand_path_variables(const char *path, const char *origin, ga_cpu cpu);

/* library_symbols.c: returns a symbol that the binary imports from one of NVIDIA's libraries, and
 * that the library lacks; or NULL. */
const ga_missing_symbol *ga_find_missing_symbol(const ga_library_resolver *resolver,
                                                int dependent_index);

#endif
