/* Finds symbols that a binary imports from an NVIDIA library that does not export them. */
#include "library_search.h"

static bool exports_symbol(const ga_binary *binary, uint64_t symbol_hash) {
  return binary->references &&
         ga_hash_table_contains(&binary->references->exported_symbols, symbol_hash);
}

/* True if a loaded file exports `symbol_hash`. Other copies of `dependency` are ignored, because
 * the loader uses one file per soname. If dependency->found_by is NULL, the loaded copy is unknown,
 * so any copy with the same name is accepted. */
static bool is_exported_by_other_library(const ga_library_resolver *resolver,
                                         const ga_dependency *dependency, uint64_t symbol_hash) {
  for (int i = 0; i < resolver->node_count; i++) {
    const ga_binary *binary = &resolver->scan->binaries[i];
    if (!resolver->nodes[i].is_visited || !exports_symbol(binary, symbol_hash))
      continue;
    const char *name = binary->soname ? binary->soname : ga_get_file_name(binary->path);
    bool is_copy = ga_string_equals(ga_classify_vendor_library(name).stem,
                                    ga_classify_vendor_library(dependency->name).stem);
    if (!is_copy || (!dependency->found_by && ga_string_equals(name, dependency->name)))
      return true;
  }
  return false;
}

/* Returns the dependency that should export `symbol` and does not, or NULL. */
static const ga_dependency *find_incomplete_dependency(const ga_library_resolver *resolver,
                                                       int dependent_index, const char *symbol) {
  const ga_dependency_node *node = &resolver->nodes[dependent_index];
  uint64_t hash = ga_hash_string(symbol);
  for (int i = 0; i < node->dependency_count; i++)
    if (exports_symbol(&resolver->scan->binaries[node->dependencies[i].index], hash))
      return nullptr;
  const char *stem = ga_get_symbol_library_stem(symbol);
  ga_string_list needed = resolver->scan->binaries[dependent_index].needed_libraries;
  int unread_count = 0;
  for (int i = 0; i < needed.count; i++)
    unread_count +=
        ga_strip_prefix(ga_classify_vendor_library(needed.items[i]).stem, stem) != nullptr;
  const ga_dependency *match = nullptr;
  for (int i = 0; i < node->dependency_count; i++) {
    const ga_dependency *dependency = &node->dependencies[i];
    const ga_host_references *references = resolver->scan->binaries[dependency->index].references;
    ga_vendor_library vendor = ga_classify_vendor_library(dependency->name);
    if (!ga_strip_prefix(vendor.stem, stem) || !references || !references->has_symbols)
      continue;
    unread_count--;
    match = !match || ga_string_equals(vendor.stem, stem) ? dependency : match;
  }
  return match && !unread_count && !is_exported_by_other_library(resolver, match, hash) ? match
                                                                                        : nullptr;
}

const ga_missing_symbol *ga_find_missing_symbol(const ga_library_resolver *resolver,
                                                int dependent_index) {
  ga_string_list symbols = resolver->scan->binaries[dependent_index].references->imported_symbols;
  for (int i = 0; i < symbols.count; i++) {
    const ga_dependency *dependency =
        find_incomplete_dependency(resolver, dependent_index, symbols.items[i]);
    if (!dependency)
      continue;
    ga_missing_symbol *missing = ga_pool_alloc(sizeof *missing);
    *missing =
        (ga_missing_symbol){symbols.items[i], resolver->scan->binaries[dependency->index].path,
                            dependency->found_by, resolver->nodes[dependency->index].is_external};
    return missing;
  }
  return nullptr;
}
