/* Separates a package's main code from optional code, which it uses only on some GPUs. No metadata
 * marks code as optional, so ga_is_optional_group requires runnable main code and applies
 * heuristics. */
#include "container_counts.h"

typedef struct ga_main_code {
  const ga_checked_binary **files; /* the package's files with GPU code */
  int file_count;
  const ga_checked_binary *file; /* the file that contains `group` */
  const ga_container_group *group;
  /* Some container has only architecture- or family-specific targets, such as sm_90a or sm_100f. */
  bool has_specific_code;
} ga_main_code;

bool ga_is_emptied_group(const ga_container_group *group) {
  return group->has_code && !group->entry_count && !group->has_unknown_entry;
}

/* True if each target of `group` is architecture-specific (sm_90a), family-specific (sm_100f), or
 * newer than `gpu`. */
static bool is_only_for_other_gpus(const ga_container_group *group, int gpu) {
  for (int i = 0; i < group->entry_count; i++)
    if (!group->entries[i].target.variant && group->entries[i].target.cc <= gpu)
      return false;
  return true;
}

typedef struct {
  const ga_checked_binary *file;
  const ga_container_group *group;
  long long container_count;
} target_list_usage;

/* Adds the container count of each target list in `file` to `usages`. The linker places a program's
 * objects before its static libraries, so only the first target list is counted if `file` links an
 * NVIDIA library statically. */
static void count_target_lists(const ga_checked_binary *file, ga_hash_table *index_by_list,
                               target_list_usage **usages, int *usage_count) {
  bool has_static_library = ga_has_container_role(&file->binary, GA_ROLE_NVIDIA_LIBRARY);
  uint64_t first_hash = 0;
  for (int i = 0; i < file->binary.group_count; i++) {
    const ga_container_group *group = &file->binary.groups[i];
    if (!group->has_code || !group->entry_count || group->role == GA_ROLE_NVIDIA_LIBRARY)
      continue;
    uint64_t hash = ga_hash_target_list(group);
    first_hash = first_hash ? first_hash : hash;
    if (has_static_library && hash != first_hash)
      continue;
    if (!ga_hash_table_contains(index_by_list, hash)) {
      ga_hash_table_set(index_by_list, hash, *usage_count);
      GA_ARRAY_APPEND(*usages, *usage_count, ((target_list_usage){file, group, 0}));
    }
    if (*usages)
      (*usages)[ga_hash_table_get(index_by_list, hash)].container_count += group->container_count;
  }
}

/* Returns 0 if `group` cannot be the main code. Pruning may leave no group with
 * GA_MIN_MAIN_CODE_MAJORS major versions, so if `is_pruned`, the rank increases with the number of
 * machine code targets without a suffix. */
static int rank_target_list(const ga_container_group *group, bool is_pruned) {
  constexpr int TOP_RANK = 1 << 16;
  if (ga_count_major_versions(group) >= GA_MIN_MAIN_CODE_MAJORS)
    return group->is_standalone ? TOP_RANK - 1 : TOP_RANK;
  int rank = is_pruned;
  for (int i = 0; i < group->entry_count && is_pruned; i++)
    rank += group->entries[i].target.code_kinds == GA_REAL && !group->entries[i].target.variant;
  return rank;
}

static void select_main_target_list(ga_main_code *main_code) {
  ga_hash_table index_by_list = {0};
  target_list_usage *usages = nullptr;
  int usage_count = 0;
  bool has_pruned_mark = false;
  for (int i = 0; i < main_code->file_count; i++)
    has_pruned_mark |= main_code->files[i]->binary.has_pruned_mark;
  bool is_pruned = has_pruned_mark;
  for (int i = 0; i < main_code->file_count; i++) {
    const ga_binary *binary = &main_code->files[i]->binary;
    /* In a pruned package, skip unpruned files: their targets include GPUs that were removed from
     * the other files. */
    if (binary->has_pruned_mark == has_pruned_mark)
      count_target_lists(main_code->files[i], &index_by_list, &usages, &usage_count);
    for (int j = 0; j < binary->group_count; j++) {
      const ga_container_group *group = &binary->groups[j];
      is_pruned |= ga_is_emptied_group(group);
      main_code->has_specific_code |= group->has_code && group->entry_count &&
                                      group->role != GA_ROLE_NVIDIA_LIBRARY &&
                                      is_only_for_other_gpus(group, INT32_MAX);
    }
  }
  int best_rank = 1;
  long long best_count = 0;
  for (int i = 0; i < usage_count; i++) {
    int rank = rank_target_list(usages[i].group, is_pruned);
    if (rank < best_rank || (rank == best_rank && usages[i].container_count <= best_count))
      continue;
    best_rank = rank;
    best_count = usages[i].container_count;
    main_code->file = usages[i].file;
    main_code->group = usages[i].group;
  }
  void *allocations[] = {usages, index_by_list.keys, index_by_list.values};
  for (int i = 0; i < GA_ARRAY_LENGTH(allocations); i++)
    ga_pool_free(allocations[i]);
}

/* The files of a package share one ga_main_code. Each CUDA-version variant (see variants.c) and
 * each file outside a package has a separate ga_main_code. */
void ga_find_main_code(ga_binary_inventory *inventory) {
  ga_hash_table index_by_package = {0};
  ga_main_code **main_codes = nullptr;
  int count = 0;
  for (int i = 0; i < inventory->count; i++) {
    ga_checked_binary *item = &inventory->items[i];
    uintptr_t package = item->variant_set ? 0 : (uintptr_t)item->package;
    if (!item->has_code || item->vendor || (!package && item->binary.group_count < 2))
      continue;
    int index = package ? ga_hash_table_get(&index_by_package, package) : -1;
    if (index < 0 || !main_codes) {
      index = count;
      GA_ARRAY_APPEND(main_codes, count, ga_pool_alloc(sizeof **main_codes));
    }
    if (package)
      ga_hash_table_set(&index_by_package, package, index);
    GA_ARRAY_APPEND(main_codes[index]->files, main_codes[index]->file_count, item);
    item->main_code = main_codes[index];
  }
  for (int i = 0; i < count; i++)
    select_main_target_list(main_codes[i]);
  for (int i = 0; i < inventory->count; i++)
    if (inventory->items[i].main_code && !inventory->items[i].main_code->group)
      inventory->items[i].main_code = nullptr;
}

static bool has_runnable_template_instance(const ga_main_code *main_code, int gpu,
                                           uint64_t template_hash) {
  for (int i = 0; i < main_code->file_count; i++) {
    const ga_binary *binary = &main_code->files[i]->binary;
    for (int j = 0; j < binary->group_count; j++)
      if (binary->groups[j].role != GA_ROLE_NVIDIA_LIBRARY &&
          ga_hash_table_contains(&binary->groups[j].templates, template_hash) &&
          ga_select_best_entry((ga_evaluation){main_code->files[i], gpu, 0}, &binary->groups[j],
                               false)
              .fit)
        return true;
  }
  return false;
}

static bool has_runnable_template_instances(const ga_main_code *main_code, int gpu,
                                            const ga_container_group *group) {
  for (size_t i = 0; i < group->templates.capacity && group->has_only_templates; i++)
    if (group->templates.keys[i] &&
        !has_runnable_template_instance(main_code, gpu, group->templates.keys[i]))
      return false;
  return group->has_only_templates;
}

/* True if the program selects among the standalone images of `group` at run time: the images have
 * different targets, or a kernel name contains its target. */
static bool is_selected_by_program(const ga_container_group *group) {
  bool has_alternatives = false;
  for (int i = 0; i < group->entry_count; i++)
    has_alternatives |= group->entries[i].target.cc != group->entries[0].target.cc;
  return group->is_standalone && (has_alternatives || group->has_target_in_name);
}

bool ga_is_optional_group(ga_evaluation evaluation, const ga_container_group *group) {
  const ga_main_code *main_code = evaluation.checked_binary->main_code;
  if (!main_code || group->has_unknown_entry)
    return false;
  ga_evaluation main_evaluation = {main_code->file, evaluation.gpu, evaluation.driver_cuda};
  if (!ga_select_best_entry(main_evaluation, main_code->group, false).fit)
    return false;
  /* `group` supports the GPU but requires a newer driver. It is optional only if the package has
   * architecture-specific code, which indicates kernel dispatch by GPU, as in vLLM. */
  if (ga_select_best_entry((ga_evaluation){evaluation.checked_binary, evaluation.gpu, 0}, group,
                           false)
          .fit)
    return main_code->has_specific_code && evaluation.checked_binary->package;
  return is_only_for_other_gpus(group, evaluation.gpu) || is_selected_by_program(group) ||
         has_runnable_template_instances(main_code, evaluation.gpu, group);
}
