/* Decides which fatbin entries the GPUs use, with the selection rule of `check`. */
#include "../compatibility/container_counts.h"
#include "rewrite.h"

static bool is_entry_selectable(ga_evaluation evaluation, ga_container_role role,
                                ga_fatbin_entry entry, int *driver_cuda) {
  ga_container_group group = {.entries = &entry, .entry_count = 1, .role = role};
  ga_fatbin_entry selected;
  return ga_select_fatbin_entry(evaluation, &group, &selected, driver_cuda);
}

/* True if every driver that can use `entry` selects `other` instead. Where the driver's preference
 * is not documented, neither entry supersedes the other. */
static bool is_entry_superseded(ga_evaluation evaluation, ga_container_role role,
                                ga_fatbin_entry entry, int driver_cuda, ga_fatbin_entry other) {
  bool is_comparable =
      other.target.code_kinds == entry.target.code_kinds || other.target.code_kinds == GA_REAL;
  if (!is_comparable || (entry.target.variant && !other.target.variant) ||
      ga_is_orin_compatible(evaluation, other.target))
    return false;
  ga_container_group pair = {
      .entries = (ga_fatbin_entry[]){entry, other}, .entry_count = 2, .role = role};
  ga_fatbin_entry selected;
  int selected_driver_cuda;
  return ga_select_fatbin_entry(evaluation, &pair, &selected, &selected_driver_cuda) &&
         selected_driver_cuda <= driver_cuda &&
         (selected.target.cc != entry.target.cc ||
          selected.target.code_kinds != entry.target.code_kinds);
}

bool ga_is_entry_used(const ga_prune_rules *rules, const ga_container_group *group, int index) {
  ga_fatbin_entry entry = group->entries[index];
  /* In relocatable device code, the link options select among LTO entries; in other code, the
   * program selects an LTO entry at run time. */
  bool is_lto = entry.target.code_kinds == GA_LTO_IR;
  if ((is_lto && group->role != GA_ROLE_RELOCATABLE) ||
      (rules->keep_ptx && entry.target.code_kinds == GA_VIRTUAL))
    return true;
  for (int gpu_index = 0; gpu_index < rules->gpus.count; gpu_index++) {
    ga_evaluation evaluation = {.checked_binary = rules->checked_binary,
                                .gpu = rules->gpus.items[gpu_index].cc};
    int driver_cuda;
    bool is_used = is_entry_selectable(evaluation, group->role, entry, &driver_cuda);
    for (int i = 0; is_used && !is_lto && i < group->entry_count; i++)
      is_used =
          !is_entry_superseded(evaluation, group->role, entry, driver_cuda, group->entries[i]);
    if (is_used)
      return true;
  }
  return false;
}

uint64_t ga_sum_unused_bytes(const ga_prune_rules *rules) {
  const ga_binary *binary = &rules->checked_binary->binary;
  uint64_t byte_count = 0;
  for (int group_index = 0; group_index < binary->group_count; group_index++) {
    const ga_container_group *group = &binary->groups[group_index];
    uint64_t unused_bytes = 0;
    bool has_used_entry = false;
    for (int i = 0; !group->is_standalone && i < group->entry_count; i++)
      if (ga_is_entry_used(rules, group, i))
        has_used_entry = true;
      else
        unused_bytes += group->entries[i].byte_count;
    /* A container without code, such as the one from a device link, is pruned but never emptied. */
    byte_count += group->has_code || has_used_entry ? unused_bytes : 0;
  }
  return byte_count;
}
