/* Converts scan results to the list of binaries to evaluate. */
#include "../compatibility/compatibility.h"
#include "../object/object.h"

const char *ga_get_cpu_name(ga_cpu cpu) {
  return cpu == GA_CPU_X86_64 ? "x86_64" : cpu == GA_CPU_AARCH64 ? "aarch64" : nullptr;
}

static ga_vendor_kind get_binary_vendor_kind(const ga_binary *binary) {
  return ga_classify_vendor_library(binary->soname ? binary->soname
                                                   : ga_get_file_name(binary->path))
      .kind;
}

static bool has_code_to_evaluate(const ga_binary *binary) {
  return (ga_binary_has_gpu_code(binary) || binary->unevaluated_reason) &&
         get_binary_vendor_kind(binary) < GA_VENDOR_TOOL;
}

bool ga_input_has_code(const ga_scan *scan, const ga_dependency_node *dependencies,
                       int input_index) {
  bool *visited = ga_pool_alloc((size_t)scan->binary_count);
  int *queue = ga_pool_alloc((size_t)scan->binary_count * sizeof *queue);
  int queue_length = 0;
  bool has_code = false;
  for (int i = 0; i < scan->binary_count; i++)
    if ((visited[i] = scan->binaries[i].input_index == input_index))
      queue[queue_length++] = i;
  for (int queue_index = 0; queue_index < queue_length && !has_code; queue_index++) {
    const ga_dependency_node *dependency = &dependencies[queue[queue_index]];
    has_code = has_code_to_evaluate(&scan->binaries[queue[queue_index]]);
    for (int i = 0; i < dependency->dependency_count; i++)
      if (!visited[dependency->dependencies[i].index]) {
        visited[dependency->dependencies[i].index] = true;
        queue[queue_length++] = dependency->dependencies[i].index;
      }
  }
  ga_pool_free(visited);
  ga_pool_free(queue);
  return has_code;
}

static ga_checked_binary create_checked_binary(const ga_binary *binary) {
  ga_checked_binary checked = {.binary = *binary,
                               .vendor = get_binary_vendor_kind(binary),
                               .has_code = has_code_to_evaluate(binary),
                               .file_count = 1,
                               .toolkit = binary->min_toolkit_version};
  for (int i = 0; i < binary->needed_libraries.count; i++) {
    int cuda_version = ga_classify_vendor_library(binary->needed_libraries.items[i]).cuda_version;
    if (cuda_version &&
        ga_get_min_driver_cuda_version(cuda_version) >=
            ga_get_min_driver_cuda_version(checked.toolkit) &&
        !checked.runtime_library)
      checked.runtime_library = binary->needed_libraries.items[i];
    if (cuda_version > checked.toolkit) {
      checked.toolkit = cuda_version;
      checked.runtime_library = binary->needed_libraries.items[i];
    }
  }
  /* The toolkit version of a large fatbin entry may be unreadable, but it is at least the first
   * CUDA version that supports the entry's architecture. */
  for (int group_index = 0; group_index < binary->group_count; group_index++)
    for (int i = 0;
         binary->groups[group_index].has_code && i < binary->groups[group_index].entry_count; i++) {
      int min_cuda_version =
          ga_get_first_cuda_version(binary->groups[group_index].entries[i].target.cc);
      if (min_cuda_version > checked.toolkit &&
          (!checked.toolkit || min_cuda_version / 1000 == checked.toolkit / 1000))
        checked.toolkit = min_cuda_version;
    }
  return checked;
}

/* Returns the length of the longest directory or package prefix that both paths share. */
static size_t get_common_directory_length(const char *first_path, size_t size,
                                          const char *second_path) {
  size_t common_length = 0;
  for (size_t i = 0; i < size && first_path[i] == second_path[i]; i++)
    if (first_path[i] == '/' || first_path[i] == '!')
      common_length = i + 1;
  return common_length;
}

/* Merges the cubin and PTX files at `indices` in scan->binaries into one item, because a program
 * selects among them at run time. The files belong to one package, or to one input and no
 * package. */
static ga_checked_binary merge_standalone_files(const ga_scan *scan, const int *indices,
                                                int count) {
  const ga_binary *first_binary = &scan->binaries[indices[0]];
  if (count == 1)
    return create_checked_binary(first_binary);
  ga_binary merged = {.input_index = first_binary->input_index,
                      .real_path = first_binary->real_path};
  ga_standalone_image *images = ga_pool_alloc((size_t)count * sizeof *images);
  size_t directory_length = strlen(first_binary->path);
  for (int i = 0; i < count; i++) {
    const ga_binary *file = &scan->binaries[indices[i]];
    images[i] = *file->standalone_image;
    images[i].kernel_names = (ga_string_list){0};
    images[i].has_all_kernel_names = true;
    ga_string_list_append(&images[i].kernel_names, file->path);
    directory_length =
        get_common_directory_length(first_binary->path, directory_length, file->path);
    if (file->min_toolkit_version > merged.min_toolkit_version)
      merged.min_toolkit_version = file->min_toolkit_version;
  }
  for (int i = 0; i < count; i++)
    images[i].kernel_names.items[0] += directory_length;
  merged.path = ga_copy_substring(first_binary->path, directory_length ? directory_length - 1 : 0);
  if (!ga_add_standalone_images(&merged, images, count))
    merged.unevaluated_reason = "its cubins have more than the limit of different lists of targets";
  ga_checked_binary checked = create_checked_binary(&merged);
  checked.file_count = count;
  return checked;
}

typedef struct {
  int *indices;
  int count;
} standalone_file_set;

/* Groups standalone files by package and input. Returns an array parallel to scan->binaries, with
 * each set stored at the index of its first file. */
static standalone_file_set *group_standalone_files(const ga_scan *scan,
                                                   ga_package_index *packages) {
  standalone_file_set *sets = ga_pool_alloc((size_t)scan->binary_count * sizeof *sets);
  ga_hash_table first_index_by_owner = {0};
  for (int i = 0; i < scan->binary_count; i++) {
    if (!scan->binaries[i].standalone_image)
      continue;
    uintptr_t owner[] = {(uintptr_t)ga_find_owning_package(packages, &scan->binaries[i]),
                         (uintptr_t)scan->binaries[i].input_index};
    uint64_t key = ga_update_hash(GA_INITIAL_HASH, (const char *)owner, sizeof owner);
    if (!ga_hash_table_contains(&first_index_by_owner, key))
      ga_hash_table_set(&first_index_by_owner, key, i);
    standalone_file_set *set = &sets[ga_hash_table_get(&first_index_by_owner, key)];
    GA_ARRAY_APPEND(set->indices, set->count, i);
  }
  return sets;
}

static void classify_missing_libraries(ga_checked_binary *checked) {
  const ga_dependency_node *node = checked->node;
  for (int i = 0; i < node->missing_libraries.count; i++) {
    const char *name = node->missing_libraries.items[i];
    ga_vendor_library vendor = ga_classify_vendor_library(ga_get_base_name(name));
    /* A wrapper for an add-on library such as cuTENSOR is loaded only if that library is
     * installed. */
    bool is_optional = !vendor.is_in_toolkit && !node->is_user_specified && !checked->has_code;
    bool is_supplied = checked->package && !checked->package->is_installed &&
                       ga_find_supplying_requirement(checked->package, name, &(bool){false});
    ga_string_list_append(is_supplied ? &checked->supplied_libraries
                          : node->is_loaded_by_program || (vendor.kind && !is_optional)
                              ? &checked->missing_libraries
                              : &checked->unchecked_libraries,
                          name);
  }
}

/* Hashes everything that ga_evaluate_binary reads, except kernel names and the main code. */
static uint64_t hash_binary_layout(const ga_checked_binary *item) {
  const ga_binary *binary = &item->binary;
  int fields[] = {
      (int)item->vendor,
      item->has_code,
      item->toolkit,
      item->compat_driver_cuda,
      binary->min_toolkit_version,
      binary->lacks_device_link,
      item->package != nullptr,
  };
  uint64_t hash = ga_update_hash(ga_hash_string(item->runtime_library ? item->runtime_library : ""),
                                 (const char *)fields, sizeof fields);
  if (binary->unevaluated_reason)
    hash = ga_update_hash(hash, binary->unevaluated_reason, strlen(binary->unevaluated_reason));
  for (const ga_container_group *group = binary->groups;
       group && group < binary->groups + binary->group_count; group++) {
    int group_fields[] = {group->entry_count,   group->has_code,  group->has_unknown_entry,
                          group->is_standalone, (int)group->role, group->container_count};
    hash = ga_update_hash(hash, (const char *)group_fields, sizeof group_fields);
    for (int i = 0; i < group->entry_count; i++) {
      ga_fatbin_entry entry = group->entries[i];
      int entry_fields[] = {entry.target.cc,        entry.target.variant, entry.target.code_kinds,
                            entry.ptx_cuda_version, entry.is_zstd,        entry.is_concatenated,
                            entry.is_empty};
      hash = ga_update_hash(hash, (const char *)entry_fields, sizeof entry_fields);
    }
  }
  return hash;
}

static void assign_layout_indices(ga_binary_inventory *inventory) {
  ga_hash_table index_by_layout = {0};
  for (int i = 0; i < inventory->count; i++) {
    ga_checked_binary *item = &inventory->items[i];
    uint64_t hash = hash_binary_layout(item);
    if (!item->compiler && !ga_hash_table_contains(&index_by_layout, hash))
      ga_hash_table_set(&index_by_layout, hash, i);
    item->layout_index = item->compiler ? i : ga_hash_table_get(&index_by_layout, hash);
  }
}

ga_binary_inventory ga_build_binary_inventory(const ga_scan *scan,
                                              const ga_dependency_node *dependencies) {
  ga_binary_inventory inventory = {.nodes = dependencies, .node_count = scan->binary_count};
  ga_package_index packages = ga_create_package_index(scan);
  standalone_file_set *standalone_sets = group_standalone_files(scan, &packages);
  for (int i = 0; i < scan->binary_count; i++) {
    const ga_binary *binary = &scan->binaries[i];
    const ga_dependency_node *node = dependencies ? &dependencies[i] : nullptr;
    if ((binary->standalone_image && !standalone_sets[i].count) || (node && !node->is_visited))
      continue;
    ga_checked_binary checked =
        binary->standalone_image
            ? merge_standalone_files(scan, standalone_sets[i].indices, standalone_sets[i].count)
            : create_checked_binary(binary);
    if (!binary->group_count && !binary->unevaluated_reason && !checked.toolkit &&
        !(node &&
          (node->missing_libraries.count || node->absent_libraries.count || node->missing_symbol)))
      continue;
    checked.package = ga_find_owning_package(&packages, binary);
    checked.node = node;
    if (node) {
      checked.needed_by = node->is_external ? scan->binaries[node->parent_index].path : nullptr;
      checked.is_user_specified = node->is_user_specified;
      classify_missing_libraries(&checked);
    }
    GA_ARRAY_APPEND(inventory.items, inventory.count, checked);
  }
  ga_pool_free(standalone_sets);
  ga_find_cuda_version_variants(scan, &inventory);
  ga_add_compiler_dependencies(scan, &packages, &inventory);
  ga_find_compat_drivers(scan, &inventory);
  ga_find_main_code(&inventory);
  assign_layout_indices(&inventory);
  return inventory;
}
