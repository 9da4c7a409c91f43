/* Finds the files of a package that are builds of one library for several CUDA versions, such as
 * libbitsandbytes_cuda126.so and libbitsandbytes_cuda130.so. A program loads only one of them. */
#include "compatibility.h"

/* Parses "cuda126", "cuda_12.6", "cuda_v12" or "cu126". Returns 0 if `*text` has no such prefix. */
static int consume_cuda_version_token(const char **text) {
  const char *cursor = ga_strip_prefix(*text, "cuda");
  if (cursor) {
    cursor += *cursor == '_' || *cursor == '-';
    cursor += *cursor == 'v';
  } else if (!(cursor = ga_strip_prefix(*text, "cu"))) {
    return 0;
  }
  int number = ga_consume_integer(&cursor);
  int major = number >= 100 ? number / 10 : number;
  int minor = number >= 100 ? number % 10 : 0;
  if (major < 10 || major > 19)
    return 0;
  if (number < 100 && *cursor && strchr("._", *cursor) && ga_is_digit(cursor[1]) &&
      !ga_is_digit(cursor[2])) {
    minor = cursor[1] - '0';
    cursor += 2;
  }
  *text = cursor;
  return 1000 * major + 10 * minor;
}

/* Returns a hash of the path without its CUDA version, and sets *cuda_version. The directories of a
 * file without a package may be separate builds, so only its file name can have the version. */
static uint64_t hash_path_without_version(const ga_checked_binary *item, int *cuda_version) {
  const char *path = item->binary.path;
  const char *start = item->package ? path : ga_get_file_name(path);
  uintptr_t owner = item->package ? (uintptr_t)item->package : (uintptr_t)item->binary.input_index;
  uint64_t hash = ga_update_hash(GA_INITIAL_HASH, (const char *)&owner, sizeof owner);
  for (const char *cursor = path; *cursor;) {
    bool is_token_start = cursor >= start && (cursor == path || !ga_is_letter(cursor[-1]) ||
                                              ga_strip_prefix(cursor, "cuda"));
    int version = is_token_start ? consume_cuda_version_token(&cursor) : 0;
    *cuda_version = version ? version : *cuda_version;
    hash = ga_update_hash(hash, version ? "\1" : cursor++, 1);
  }
  return hash;
}

/* Returns PyTorch's CUDA version, which determines the variant that its extensions load; else the
 * version of the input's only CUDA runtime; else 0. */
static int get_environment_cuda_version(const ga_scan *scan, const ga_binary_inventory *inventory) {
  for (int i = 0; i < inventory->count; i++)
    if (!inventory->items[i].needed_by && inventory->items[i].toolkit &&
        ga_has_token("libtorch_cuda.so torch_cuda.dll",
                     ga_get_file_name(inventory->items[i].binary.path)))
      return inventory->items[i].toolkit;
  int major = 0;
  for (int i = 0; i < scan->binary_count; i++) {
    const ga_dependency_node *node = inventory->nodes ? &inventory->nodes[i] : nullptr;
    ga_vendor_library vendor = ga_classify_vendor_library(ga_get_file_name(scan->binaries[i].path));
    if (!vendor.cuda_version || (node && (node->is_external || !node->is_visited)))
      continue;
    if (major && major != vendor.cuda_version / 1000)
      return 0;
    major = vendor.cuda_version / 1000;
  }
  return major ? 1000 * major + 999 : 0;
}

/* Ranks the CUDA `version` against `environment_cuda`; a lower result is a better match. Older
 * minor versions rank before newer ones. */
static int get_version_distance(int version, int environment_cuda) {
  return version <= environment_cuda ? environment_cuda - version
                                     : version - environment_cuda + 1000;
}

static void mark_unused_variants(ga_binary_inventory *inventory, const int *versions,
                                 int environment_cuda) {
  int *best_versions = ga_pool_alloc((size_t)(inventory->variant_set_count + 1) * sizeof(int));
  for (int i = 0; i < inventory->count; i++) {
    int *best = &best_versions[inventory->items[i].variant_set];
    if (versions[i] / 1000 == environment_cuda / 1000 &&
        (!*best || get_version_distance(versions[i], environment_cuda) <
                       get_version_distance(*best, environment_cuda)))
      *best = versions[i];
  }
  for (int i = 0; i < inventory->count; i++) {
    ga_checked_binary *item = &inventory->items[i];
    int best = best_versions[item->variant_set];
    item->is_unused_variant = item->variant_set && best && versions[i] != best;
  }
}

void ga_find_cuda_version_variants(const ga_scan *scan, ga_binary_inventory *inventory) {
  int *versions = ga_pool_alloc((size_t)inventory->count * sizeof *versions);
  ga_hash_table first_index_by_path = {0};
  for (int i = 0; i < inventory->count; i++) {
    ga_checked_binary *item = &inventory->items[i];
    /* A linked dependency is always loaded, so it is not a variant. */
    if (item->vendor || item->is_user_specified || (item->node && item->node->parent_index >= 0))
      continue;
    uint64_t hash = hash_path_without_version(item, &versions[i]);
    int first_index = versions[i] ? ga_hash_table_get(&first_index_by_path, hash) : -1;
    if (first_index >= 0 && !inventory->items[first_index].variant_set)
      inventory->items[first_index].variant_set = ++inventory->variant_set_count;
    if (first_index >= 0)
      item->variant_set = inventory->items[first_index].variant_set;
    else if (versions[i])
      ga_hash_table_set(&first_index_by_path, hash, i);
  }
  int environment_cuda =
      inventory->variant_set_count ? get_environment_cuda_version(scan, inventory) : 0;
  if (environment_cuda)
    mark_unused_variants(inventory, versions, environment_cuda);
  ga_pool_free(versions);
}

void ga_mark_unused_dependencies(const ga_binary_inventory *inventory, bool *is_unused) {
  if (!inventory->nodes)
    return;
  bool *is_loaded = ga_pool_alloc((size_t)inventory->node_count);
  int *queue = ga_pool_alloc((size_t)inventory->node_count * sizeof *queue);
  int queue_length = 0;
  for (int i = 0; i < inventory->node_count; i++)
    is_loaded[i] = inventory->nodes[i].parent_index < 0;
  for (int i = 0; i < inventory->count; i++)
    if (is_unused[i] && inventory->items[i].node)
      is_loaded[inventory->items[i].node - inventory->nodes] = false;
  for (int i = 0; i < inventory->node_count; i++)
    if (is_loaded[i])
      queue[queue_length++] = i;
  for (int next = 0; next < queue_length; next++) {
    const ga_dependency_node *node = &inventory->nodes[queue[next]];
    for (int i = 0; i < node->dependency_count; i++)
      if (!is_loaded[node->dependencies[i].index]) {
        is_loaded[node->dependencies[i].index] = true;
        queue[queue_length++] = node->dependencies[i].index;
      }
  }
  for (int i = 0; i < inventory->count; i++) {
    const ga_dependency_node *node = inventory->items[i].node;
    is_unused[i] |= node && node->is_external && !is_loaded[node - inventory->nodes];
  }
  ga_pool_free(is_loaded);
  ga_pool_free(queue);
}
