/* Lists the GPUs to evaluate if the request specifies no individual GPU. */
#include "compatibility.h"

ga_arch_list ga_list_portable_gpus(int keywords, int toolkit, bool include_tegra, int min_arch) {
  ga_selection_rules rules = {.supported_archs = ga_get_cuda_archs(toolkit),
                              .min_cc = min_arch,
                              .has_tegra = include_tegra};
  ga_arch_list list = ga_select_archs(&rules, &(ga_request){.keywords = keywords});
  ga_arch_list supported = ga_arch_list_get_native_gpus(&list);
  ga_arch_list gpus = {0};
  for (int i = 0; i < supported.count; i++) {
    int cc = supported.items[i].cc;
    if (ga_get_first_cuda_version(cc) <= toolkit && (include_tegra || !ga_is_tegra(cc)))
      ga_arch_list_add(&gpus, cc, 0, GA_REAL_AND_VIRTUAL);
  }
  return gpus;
}

/* GPUs older than Maxwell (5.0) are listed only if a binary has code for one. */
ga_arch_list ga_list_possible_gpus(const ga_binary_inventory *inventory) {
  bool include_tegra = false;
  int oldest_cc = 50;
  ga_arch_list gpus = {0};
  for (int binary_index = 0; binary_index < inventory->count; binary_index++) {
    const ga_binary *binary = &inventory->items[binary_index].binary;
    include_tegra |= binary->cpu == GA_CPU_AARCH64;
    for (int group_index = 0;
         group_index < binary->group_count && inventory->items[binary_index].has_code;
         group_index++)
      for (int i = 0;
           i < binary->groups[group_index].entry_count && binary->groups[group_index].has_code;
           i++) {
        ga_arch target = binary->groups[group_index].entries[i].target;
        oldest_cc =
            target.cc < oldest_cc && !inventory->items[binary_index].vendor ? target.cc : oldest_cc;
        if (!ga_find_chip(target.cc) || (!binary->cpu && ga_is_tegra(target.cc)))
          ga_arch_list_add(&gpus, ga_get_canonical_cc(target.cc), 0, GA_REAL_AND_VIRTUAL);
      }
  }
  for (int i = 0; i < ga_chip_count; i++)
    if (ga_chips[i].cc >= oldest_cc && (include_tegra || !ga_is_tegra(ga_chips[i].cc)))
      ga_arch_list_add(&gpus, ga_get_canonical_cc(ga_chips[i].cc), 0, GA_REAL_AND_VIRTUAL);
  ga_arch_list_sort(&gpus);
  return gpus;
}
