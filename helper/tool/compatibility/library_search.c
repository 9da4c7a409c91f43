/* Finds a library in the search order of the dynamic loader. */
#include "library_search.h"

#include <stdlib.h>

static constexpr int MAX_EXTERNAL_LIBRARIES = 4096;
static constexpr int MAX_RPATH_DEPTH = 32;
static const ga_library_match no_library_match = {.index = GA_LIBRARY_NOT_FOUND};

bool ga_can_run_on_host(const ga_binary *binary) {
  const char *cpu = ga_string_to_lower(ga_get_host_cpu());
  ga_cpu host_cpu = ga_has_token("x86_64 amd64", cpu)    ? GA_CPU_X86_64
                    : ga_has_token("aarch64 arm64", cpu) ? GA_CPU_AARCH64
                                                         : GA_CPU_OTHER;
  ga_pool_free((void *)cpu);
  return binary->cpu == host_cpu &&
         ga_string_equals(ga_get_host_system(), binary->is_windows ? "Windows" : "Linux");
}

void ga_add_dependency_nodes(ga_library_resolver *resolver) {
  while (resolver->node_count < resolver->scan->binary_count)
    GA_ARRAY_APPEND(resolver->nodes, resolver->node_count,
                    ((ga_dependency_node){.parent_index = -1, .opened_compiler_index = -1}));
}

/* Returns `library_index`, or GA_LIBRARY_NOT_FOUND if the library targets another CPU than the
 * dependent binary, because the loader skips such a library. */
static int filter_library_by_cpu(const ga_library_resolver *resolver, int dependent_index,
                                 int library_index) {
  const ga_binary *binaries = resolver->scan->binaries;
  return library_index >= 0 && binaries[library_index].cpu == binaries[dependent_index].cpu
             ? library_index
             : GA_LIBRARY_NOT_FOUND;
}

int ga_load_library_from_disk(ga_library_resolver *resolver, int dependent_index,
                              const char *path) {
  const ga_binary filesystem_root = {.path = "", .real_path = "/"};
  if (ga_get_file_type(path) != GA_FILE_REGULAR)
    return GA_LIBRARY_NOT_FOUND;
  const char *real_path = ga_get_real_path(path);
  int library_index = ga_find_binary(resolver->scan, &filesystem_root, real_path);
  if (library_index < 0 &&
      (ga_is_path_excluded(resolver->scan, path) || ga_is_path_excluded(resolver->scan, real_path)))
    return GA_LIBRARY_SKIPPED;
  if (library_index < 0 && resolver->scanned_paths.count <= MAX_EXTERNAL_LIBRARIES &&
      ga_string_list_append_unique(&resolver->scanned_paths, real_path)) {
    ga_scan_path(resolver->scan, real_path);
    ga_add_dependency_nodes(resolver);
    library_index = ga_find_binary(resolver->scan, &filesystem_root, real_path);
    if (resolver->scanned_paths.count > MAX_EXTERNAL_LIBRARIES)
      ga_string_list_append(
          &resolver->scan->errors,
          ga_format_string("%s: the input needs more than the limit of %d libraries",
                           ga_escape_unprintable(real_path), MAX_EXTERNAL_LIBRARIES));
  }
  return library_index < 0 ? GA_LIBRARY_SKIPPED
                           : filter_library_by_cpu(resolver, dependent_index, library_index);
}

/* The kernel resolves a program's symlinks. For a library, the loader uses the path that it opened,
 * which may be a symlink. */
static const char *get_binary_origin(const ga_library_resolver *resolver, int index) {
  const ga_binary *binary = &resolver->scan->binaries[index];
  const char *load_path = resolver->nodes[index].load_path;
  bool is_on_disk = !binary->package_prefix_length && !ga_string_equals(binary->path, "-");
  return ga_get_parent_directory(load_path                              ? load_path
                                 : is_on_disk && !binary->is_executable ? binary->path
                                                                        : binary->real_path);
}

static ga_library_match find_library_in_directories(ga_library_resolver *resolver,
                                                    int dependent_index, bool is_on_disk,
                                                    ga_string_list directories, const char *name,
                                                    const char *found_by) {
  for (int i = 0; i < directories.count; i++) {
    char *path = ga_format_string("%s/%s", directories.items[i], name);
    int index = GA_LIBRARY_NOT_FOUND;
    if (is_on_disk)
      index = ga_load_library_from_disk(resolver, dependent_index, path);
    else if (*path == '/')
      index = filter_library_by_cpu(
          resolver, dependent_index,
          ga_find_binary(resolver->scan, &resolver->scan->binaries[dependent_index], path));
    if (index != GA_LIBRARY_NOT_FOUND)
      return (ga_library_match){index, path, found_by};
    ga_pool_free(path);
  }
  return no_library_match;
}

/* `owner_index` identifies the binary that declares `search_path`, which defines $ORIGIN. */
static ga_library_match find_library_in_search_path(ga_library_resolver *resolver,
                                                    int dependent_index, int owner_index,
                                                    const char *search_path, const char *name,
                                                    const char *found_by) {
  const ga_binary *owner = &resolver->scan->binaries[owner_index];
  if (!search_path || owner->package_prefix_length !=
                          resolver->scan->binaries[dependent_index].package_prefix_length)
    return no_library_match;
  return find_library_in_directories(
      resolver, dependent_index, !owner->package_prefix_length,
      ga_expand_search_path(search_path, ":", get_binary_origin(resolver, owner_index),
                            owner->is_windows ? GA_CPU_ANY : owner->cpu),
      name, found_by);
}

/* An RPATH also applies to transitive dependencies, unless the dependent binary has a RUNPATH. */
static ga_library_match find_library_in_rpaths(ga_library_resolver *resolver, int dependent_index,
                                               const char *name) {
  ga_library_match match = no_library_match;
  int owner_index = resolver->scan->binaries[dependent_index].runpath ? -1 : dependent_index;
  for (int depth = 0;
       owner_index >= 0 && depth < MAX_RPATH_DEPTH && match.index == GA_LIBRARY_NOT_FOUND;
       depth++) {
    if (!resolver->scan->binaries[owner_index].runpath)
      match =
          find_library_in_search_path(resolver, dependent_index, owner_index,
                                      resolver->scan->binaries[owner_index].rpath, name, "RPATH");
    owner_index = resolver->nodes[owner_index].parent_index;
  }
  return match;
}

static ga_library_match find_library_in_env_path(ga_library_resolver *resolver, int dependent_index,
                                                 const char *name) {
  const ga_binary *binary = &resolver->scan->binaries[dependent_index];
  const char *variable = binary->is_windows ? "PATH" : "LD_LIBRARY_PATH";
  const char *value = ga_os_get_env(variable);
  if (!value)
    return no_library_match;
  int root_index = dependent_index;
  while (resolver->nodes[root_index].parent_index >= 0)
    root_index = resolver->nodes[root_index].parent_index;
  return find_library_in_directories(
      resolver, dependent_index, true,
      binary->is_windows ? ga_split_string(value, ";")
                         : ga_expand_search_path(
                               value, ":;", get_binary_origin(resolver, root_index), binary->cpu),
      name, variable);
}

/* ld.so.cache stores the absolute path of each library as a NUL-terminated string. */
static ga_library_match find_library_in_system_directories(ga_library_resolver *resolver,
                                                           int dependent_index, const char *name) {
  if (!resolver->has_loader_cache)
    ga_read_file("/etc/ld.so.cache", 16 << 20, 1, &resolver->loader_cache);
  resolver->has_loader_cache = true;
  ga_string_buffer search_path = {0};
  const char *cache = ga_buffer_get_string(&resolver->loader_cache);
  for (size_t offset = 0; offset < resolver->loader_cache.size;
       offset += strlen(cache + offset) + 1)
    if (cache[offset] == '/' && ga_string_equals(strrchr(cache + offset, '/') + 1, name) &&
        !strstr(cache + offset, "/glibc-hwcaps/"))
      ga_buffer_append(&search_path, "%s:", ga_get_parent_directory(cache + offset));
  ga_buffer_append(&search_path,
                   "/lib/x86_64-linux-gnu:/lib/aarch64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib");
  return find_library_in_directories(
      resolver, dependent_index, true,
      ga_expand_search_path(ga_buffer_get_string(&search_path), ":", "",
                            resolver->scan->binaries[dependent_index].cpu),
      name, "the system's library path");
}

static int compare_soname_entries(const void *left, const void *right) {
  const ga_soname_entry *first = left;
  const ga_soname_entry *second = right;
  int order = strcmp(first->name, second->name);
  return order ? order : first->index - second->index;
}

void ga_build_soname_index(ga_library_resolver *resolver) {
  resolver->name_count = 0;
  for (int i = 0; i < resolver->scan->binary_count; i++) {
    const ga_binary *binary = &resolver->scan->binaries[i];
    ga_soname_entry name = {binary->is_windows
                                ? ga_string_to_lower(ga_get_base_name(binary->real_path))
                                : binary->soname,
                            i};
    if (name.name)
      GA_ARRAY_APPEND(resolver->names, resolver->name_count, name);
  }
  if (resolver->name_count)
    qsort(resolver->names, (size_t)resolver->name_count, sizeof *resolver->names,
          compare_soname_entries);
}

static int find_library_by_soname(const ga_library_resolver *resolver, int dependent_index,
                                  const char *name) {
  name = resolver->scan->binaries[dependent_index].is_windows ? ga_string_to_lower(name) : name;
  int low = 0;
  for (int high = resolver->name_count; low < high;) {
    int middle = low + (high - low) / 2;
    if (strcmp(resolver->names[middle].name, name) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  int library_index = GA_LIBRARY_NOT_FOUND;
  for (; library_index < 0 && low < resolver->name_count &&
         ga_string_equals(resolver->names[low].name, name);
       low++)
    library_index = filter_library_by_cpu(resolver, dependent_index, resolver->names[low].index);
  return library_index;
}

/* Python packages preload their libraries by absolute path, after which the loader resolves them by
 * soname. A library anywhere in the input therefore counts as found. */
int ga_find_library_in_input(ga_library_resolver *resolver, int dependent_index, const char *name) {
  int library_index = GA_LIBRARY_NOT_FOUND;
  for (int cursor = 0, next; library_index < 0 && (next = ga_find_next_binary_by_name(
                                                       resolver->scan, name, &cursor)) >= 0;)
    library_index = filter_library_by_cpu(resolver, dependent_index, next);
  if (library_index < 0)
    library_index = find_library_by_soname(resolver, dependent_index, name);
  for (int i = 0; i < resolver->scan->excluded_paths.count && library_index == GA_LIBRARY_NOT_FOUND;
       i++)
    if (ga_strip_prefix(ga_get_base_name(resolver->scan->excluded_paths.items[i]), name))
      library_index = GA_LIBRARY_SKIPPED;
  return library_index;
}

static ga_library_match match_library_in_input(ga_library_resolver *resolver, int dependent_index,
                                               const char *name) {
  return (ga_library_match){.index = ga_find_library_in_input(resolver, dependent_index, name)};
}

ga_library_match ga_resolve_library(ga_library_resolver *resolver, int dependent_index,
                                    const char *name) {
  const ga_binary file =
      resolver->scan->binaries[dependent_index]; /* a copy: scan->binaries may be reallocated */
  bool can_use_host_libraries = ga_can_run_on_host(&file) && !file.is_in_oci_image &&
                                (!file.package_prefix_length || resolver->has_local_gpu);
  if (strchr(name, '/') && file.package_prefix_length)
    return match_library_in_input(resolver, dependent_index, ga_get_base_name(name));
  if (strchr(name, '/')) {
    const char *path =
        ga_expand_path_variables(name, get_binary_origin(resolver, dependent_index), file.cpu);
    return (ga_library_match){ga_load_library_from_disk(resolver, dependent_index, path), path,
                              "its path"};
  }
  ga_library_match match =
      file.is_windows ? find_library_in_search_path(resolver, dependent_index, dependent_index,
                                                    "$ORIGIN", name, "its directory")
                      : find_library_in_rpaths(resolver, dependent_index, name);
  /* For a binary in a directory or package, libraries in the input take precedence over the host's
   * search path, unless the binary has a RUNPATH. */
  bool is_loaded_directly =
      resolver->nodes[dependent_index].is_user_specified && !file.package_prefix_length;
  if (match.index == GA_LIBRARY_NOT_FOUND && !is_loaded_directly && !file.runpath)
    match = match_library_in_input(resolver, dependent_index, name);
  if (match.index == GA_LIBRARY_NOT_FOUND && can_use_host_libraries)
    match = find_library_in_env_path(resolver, dependent_index, name);
  if (match.index == GA_LIBRARY_NOT_FOUND)
    match = find_library_in_search_path(resolver, dependent_index, dependent_index, file.runpath,
                                        name, "RUNPATH");
  if (match.index == GA_LIBRARY_NOT_FOUND && (is_loaded_directly || file.runpath))
    match = match_library_in_input(resolver, dependent_index, name);
  if (match.index == GA_LIBRARY_NOT_FOUND && can_use_host_libraries && !file.is_windows)
    match = find_library_in_system_directories(resolver, dependent_index, name);
  return match;
}
