/* Merges containers that have the same entries into groups. */
#include "object.h"

static bool are_fatbin_entries_equal(const ga_fatbin_entry *left, const ga_fatbin_entry *right) {
  return left->target.cc == right->target.cc && left->target.variant == right->target.variant &&
         left->target.code_kinds == right->target.code_kinds &&
         left->ptx_cuda_version == right->ptx_cuda_version && left->is_zstd == right->is_zstd &&
         left->is_concatenated == right->is_concatenated && left->is_empty == right->is_empty;
}

bool ga_add_fatbin_entry(ga_container_group *group, ga_fatbin_entry entry) {
  int i = 0;
  while (i < group->entry_count && !are_fatbin_entries_equal(&group->entries[i], &entry))
    i++;
  if (i == GA_MAX_GROUP_ENTRIES)
    return false;
  entry.byte_count += i < group->entry_count ? group->entries[i].byte_count : 0;
  group->entries[i] = entry;
  group->entry_count += i == group->entry_count;
  return true;
}

int ga_find_matching_group(const ga_binary *binary, const ga_container_group *group) {
  for (int group_index = binary->group_count - 1; group_index >= 0; group_index--) {
    const ga_container_group *existing = &binary->groups[group_index];
    bool is_match = existing->entry_count == group->entry_count && existing->role == group->role &&
                    existing->has_code == group->has_code &&
                    existing->has_unknown_entry == group->has_unknown_entry &&
                    existing->is_standalone == group->is_standalone &&
                    existing->has_only_templates == group->has_only_templates &&
                    existing->has_target_in_name == group->has_target_in_name;
    for (int i = 0; is_match && i < group->entry_count; i++)
      is_match = are_fatbin_entries_equal(&existing->entries[i], &group->entries[i]);
    if (is_match)
      return group_index;
  }
  return -1;
}

int ga_add_group(ga_binary *binary, ga_container_group group) {
  int index = ga_find_matching_group(binary, &group);
  if (index < 0 && binary->group_count == GA_MAX_GROUPS)
    return -1;
  if (index < 0) {
    ga_container_group new_group = {
        .entries = ga_pool_alloc((size_t)group.entry_count * sizeof *group.entries),
        .entry_count = group.entry_count,
        .has_code = group.has_code,
        .has_unknown_entry = group.has_unknown_entry,
        .is_standalone = group.is_standalone,
        .has_only_templates = group.has_only_templates,
        .has_target_in_name = group.has_target_in_name,
        .role = group.role};
    index = binary->group_count;
    GA_ARRAY_APPEND(binary->groups, binary->group_count, new_group);
  }
  ga_container_group *existing = &binary->groups[index];
  for (int i = 0; i < group.entry_count; i++) {
    uint64_t previous_bytes = existing->entries[i].byte_count;
    existing->entries[i] = group.entries[i];
    existing->entries[i].byte_count += previous_bytes;
  }
  existing->container_count += group.container_count;
  existing->fully_listed_count += group.fully_listed_count;
  existing->min_toolkit_version = group.min_toolkit_version > existing->min_toolkit_version
                                      ? group.min_toolkit_version
                                      : existing->min_toolkit_version;
  ga_string_list_extend(&existing->kernel_names, group.kernel_names);
  ga_hash_table_add_all(&existing->templates, &group.templates);
  return index;
}
