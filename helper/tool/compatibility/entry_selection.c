/* Selects a container's entry for a GPU as the driver does. */
#include "container_counts.h"

/* Since CUDA 13.2, Orin (8.7) is binary compatible with the other 8.x GPUs. */
bool ga_is_orin_compatible(ga_evaluation evaluation, ga_arch target) {
  return evaluation.gpu == 87 && target.code_kinds == GA_REAL &&
         (target.cc == 80 || target.cc == 86) &&
         evaluation.checked_binary->toolkit >= GA_MIN_CUDA_FOR_ORIN_COMPATIBILITY;
}

int ga_get_entry_driver_cuda_version(ga_evaluation evaluation, ga_fatbin_entry entry) {
  int cuda = ga_is_orin_compatible(evaluation, entry.target) ? GA_MIN_CUDA_FOR_ORIN_COMPATIBILITY
                                                             : entry.ptx_cuda_version;
  return entry.is_concatenated && cuda < GA_MIN_CUDA_FOR_CONCAT ? GA_MIN_CUDA_FOR_CONCAT : cuda;
}

ga_entry_selection ga_select_best_entry(ga_evaluation evaluation, const ga_container_group *group,
                                        bool will_be_linked) {
  ga_entry_selection best = {0};
  ga_entry_selection unreadable = {0};
  for (int i = 0; i < group->entry_count; i++) {
    ga_fatbin_entry entry = group->entries[i];
    ga_arch target = entry.target;
    /* The linker compiles LTO code as the driver compiles PTX. LTO code in an already linked binary
     * is unused. */
    if (target.code_kinds == GA_LTO_IR)
      target.code_kinds = will_be_linked ? GA_VIRTUAL : 0;
    if (target.code_kinds == GA_TILE_IR)
      target.code_kinds = GA_VIRTUAL;
    entry.is_zstd &= !will_be_linked;
    entry.is_concatenated &= !will_be_linked;
    ga_compatibility fit = ga_is_orin_compatible(evaluation, target)
                               ? GA_NATIVE
                               : ga_arch_get_compatibility(target, evaluation.gpu);
    /* An old driver skips an entry that it cannot read, but fails on PTX that is too new. */
    bool is_skippable = entry.is_concatenated || entry.target.code_kinds != GA_VIRTUAL;
    if (fit && is_skippable && evaluation.driver_cuda &&
        ga_get_entry_driver_cuda_version(evaluation, entry) > evaluation.driver_cuda)
      unreadable.entry = entry;
    else if (fit > best.fit || (fit && fit == best.fit && target.cc > best.entry.target.cc))
      best = (ga_entry_selection){fit, entry};
  }
  if (best.fit == GA_JIT && evaluation.driver_cuda &&
      best.entry.ptx_cuda_version > evaluation.driver_cuda)
    return (ga_entry_selection){GA_INCOMPATIBLE, best.entry};
  return best.fit ? best : unreadable;
}

bool ga_select_fatbin_entry(ga_evaluation evaluation, const ga_container_group *group,
                            ga_fatbin_entry *entry, int *required_driver_cuda) {
  ga_entry_selection selection =
      ga_select_best_entry(evaluation, group, group->role == GA_ROLE_RELOCATABLE);
  *entry = selection.entry;
  *required_driver_cuda = ga_get_entry_driver_cuda_version(evaluation, selection.entry);
  return selection.fit != GA_INCOMPATIBLE;
}

bool ga_has_container_role(const ga_binary *binary, ga_container_role role) {
  for (int i = 0; i < binary->group_count; i++)
    if (binary->groups[i].role == role &&
        (role == GA_ROLE_DEVICE_LINKED || binary->groups[i].has_code))
      return true;
  return false;
}
