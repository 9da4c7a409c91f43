/* Builds the graph of the libraries that each binary needs or opens. */
#include "library_search.h"

/* True for the C and C++ runtime libraries, which contain no GPU code. */
static bool is_system_library(const char *name) {
  static const char *const prefixes[] = {"libc.so",      "libm.so",       "libdl.so",
                                         "librt.so",     "libpthread.so", "libutil.so",
                                         "libstdc++.so", "libgcc_s.so",   "ld-linux"};
  for (int i = 0; i < GA_ARRAY_LENGTH(prefixes); i++)
    if (ga_strip_prefix(name, prefixes[i]))
      return true;
  return false;
}

typedef struct {
  int *queue;
  int queue_length;
  ga_dependency *loaded; /* libraries loaded so far for the traversal's root binary */
  int loaded_count;
  ga_hash_table loaded_by_name; /* index in `loaded` */
} dependency_traversal;

/* The loader reuses a library that is already loaded under `name`, without a search. */
static ga_library_match resolve_library_once(ga_library_resolver *resolver,
                                             dependency_traversal *traversal, int dependent_index,
                                             const char *name) {
  int loaded_index = ga_hash_table_get(&traversal->loaded_by_name, ga_hash_string(name));
  if (traversal->loaded && loaded_index >= 0)
    return (ga_library_match){.index = traversal->loaded[loaded_index].index,
                              .found_by = traversal->loaded[loaded_index].found_by};
  ga_library_match match = ga_resolve_library(resolver, dependent_index, name);
  if (match.index >= 0) {
    ga_hash_table_set(&traversal->loaded_by_name, ga_hash_string(name), traversal->loaded_count);
    GA_ARRAY_APPEND(traversal->loaded, traversal->loaded_count,
                    ((ga_dependency){match.index, name, match.found_by}));
  }
  return match;
}

static void add_needed_libraries(ga_library_resolver *resolver, dependency_traversal *traversal,
                                 int dependent_index) {
  ga_string_list needed = resolver->scan->binaries[dependent_index].needed_libraries;
  int required_count = needed.count - resolver->scan->binaries[dependent_index].delay_loaded_count;
  for (int i = 0; i < needed.count; i++) {
    const char *name = needed.items[i];
    if (is_system_library(name) || ga_classify_vendor_library(name).kind == GA_VENDOR_DRIVER)
      continue;
    ga_library_match match = resolve_library_once(resolver, traversal, dependent_index, name);
    ga_dependency_node *dependent = &resolver->nodes[dependent_index];
    if (match.index == GA_LIBRARY_NOT_FOUND && i < required_count)
      ga_string_list_append(&dependent->missing_libraries, name);
    else if (match.index == GA_LIBRARY_NOT_FOUND && ga_classify_vendor_library(name).kind)
      ga_string_list_append(&dependent->absent_libraries, name);
    if (match.index < 0)
      continue;
    GA_ARRAY_APPEND(dependent->dependencies, dependent->dependency_count,
                    ((ga_dependency){match.index, name, match.found_by}));
    ga_dependency_node *library = &resolver->nodes[match.index];
    if (library->is_visited)
      continue;
    library->is_visited = true;
    library->parent_index = dependent_index;
    library->load_path = match.path;
    library->is_external = match.index >= resolver->input_binary_count;
    library->is_user_specified |= dependent->is_user_specified;
    library->is_loaded_by_program |= dependent->is_loaded_by_program;
    GA_ARRAY_APPEND(traversal->queue, traversal->queue_length, match.index);
  }
}

/* Breadth-first traversal from `root_index`. Each node is visited once, so cycles terminate. */
static void traverse_dependencies(ga_library_resolver *resolver, int root_index) {
  dependency_traversal traversal = {0};
  GA_ARRAY_APPEND(traversal.queue, traversal.queue_length, root_index);
  resolver->nodes[root_index].is_visited = true;
  for (int next = 0; next < traversal.queue_length; next++)
    add_needed_libraries(resolver, &traversal, traversal.queue[next]);
  void *allocations[] = {traversal.queue, traversal.loaded, traversal.loaded_by_name.keys,
                         traversal.loaded_by_name.values};
  for (int i = 0; i < GA_ARRAY_LENGTH(allocations); i++)
    ga_pool_free(allocations[i]);
}

static int find_library_by_stem(const ga_library_resolver *resolver, const char *stem) {
  for (int i = 0; i < resolver->name_count; i++)
    if (ga_string_equals(ga_classify_vendor_library(resolver->names[i].name).stem, stem))
      return resolver->names[i].index;
  return GA_LIBRARY_NOT_FOUND;
}

/* A binary often tries several file names of one library, so one match per stem (the name without
 * prefix and version) suffices. A binary with only unversioned names appends the version at run
 * time, so any version matches. */
static void resolve_opened_libraries(ga_library_resolver *resolver, int dependent_index) {
  ga_string_list names = resolver->scan->binaries[dependent_index].references->opened_libraries;
  ga_string_list stems = {0};
  for (int first = 0; first < names.count; first++) {
    const char *stem = ga_format_string("%s", ga_classify_vendor_library(names.items[first]).stem);
    if (!ga_string_list_append_unique(&stems, stem))
      continue;
    const char *versioned_name = nullptr;
    int index = GA_LIBRARY_NOT_FOUND;
    for (int i = first; i < names.count && index == GA_LIBRARY_NOT_FOUND; i++)
      if (ga_string_equals(ga_classify_vendor_library(names.items[i]).stem, stem) &&
          !ga_string_equals(strrchr(names.items[i], '.'), ".so")) {
        versioned_name = names.items[i];
        index = ga_resolve_library(resolver, dependent_index, versioned_name).index;
      }
    if (!versioned_name && (index = find_library_by_stem(resolver, stem)) == GA_LIBRARY_NOT_FOUND)
      index = ga_resolve_library(resolver, dependent_index, names.items[first]).index;
    ga_dependency_node *dependent = &resolver->nodes[dependent_index];
    if (index == GA_LIBRARY_NOT_FOUND)
      ga_string_list_append(&dependent->absent_libraries,
                            versioned_name ? versioned_name : names.items[first]);
    else if (index >= 0 && ga_classify_compiler(names.items[first]) == GA_COMPILER_NVRTC)
      dependent->opened_compiler_index = index;
  }
}

static void resolve_ptxas_override(ga_library_resolver *resolver, int index) {
  const ga_binary *binary = &resolver->scan->binaries[index];
  const char *variable = ga_get_ptxas_variable(binary->path);
  const char *path = variable && !binary->is_in_oci_image ? ga_os_get_env(variable) : nullptr;
  int override_index = path ? ga_load_library_from_disk(resolver, index, path) : -1;
  if (override_index >= 0)
    resolver->nodes[index].opened_compiler_index = override_index;
}

ga_dependency_node *ga_resolve_dependencies(ga_scan *scan, const ga_string_list *inputs,
                                            bool has_local_gpu) {
  ga_library_resolver resolver = {
      .scan = scan, .has_local_gpu = has_local_gpu, .input_binary_count = scan->binary_count};
  ga_add_dependency_nodes(&resolver);
  ga_build_soname_index(&resolver);
  for (int i = 0; i < resolver.input_binary_count; i++) {
    const ga_binary *binary = &scan->binaries[i];
    resolver.nodes[i].is_user_specified =
        binary->input_index < inputs->count &&
        ga_string_equals(binary->path, inputs->items[binary->input_index]);
    resolver.nodes[i].is_loaded_by_program =
        resolver.nodes[i].is_user_specified && binary->is_executable;
  }
  /* Pass 0 starts from executables and modules, which have no soname and load the libraries. */
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0; i < resolver.input_binary_count; i++)
      if (!resolver.nodes[i].is_visited && (pass || !scan->binaries[i].soname))
        traverse_dependencies(&resolver, i);
  /* A library loaded for one binary also satisfies the other binaries by its soname. */
  ga_build_soname_index(&resolver);
  for (int i = 0; i < resolver.node_count && resolver.node_count > resolver.input_binary_count;
       i++) {
    ga_string_list *missing = &resolver.nodes[i].missing_libraries;
    int missing_count = 0;
    for (int j = 0; j < missing->count; j++)
      if (ga_find_library_in_input(&resolver, i, missing->items[j]) == GA_LIBRARY_NOT_FOUND)
        missing->items[missing_count++] = missing->items[j];
    missing->count = missing_count;
  }
  for (int i = 0; i < resolver.node_count; i++)
    if (resolver.nodes[i].is_visited && scan->binaries[i].references) {
      resolver.nodes[i].missing_symbol = ga_find_missing_symbol(&resolver, i);
      resolve_opened_libraries(&resolver, i);
      resolve_ptxas_override(&resolver, i);
    }
  return resolver.nodes;
}
