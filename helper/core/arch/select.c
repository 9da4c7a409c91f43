/* Selects the architectures to compile for a request. */
#include "arch.h"

static ga_arch find_newest_compatible_arch(const ga_selection_rules *rules, int gpu_cc,
                                           char variant, int code_kind) {
  ga_arch best = {0};
  for (int i = 0; i < rules->supported_archs.count; i++) {
    ga_arch arch = {rules->supported_archs.items[i].cc, rules->supported_archs.items[i].variant,
                    code_kind};
    if (arch.variant == variant && arch.cc > best.cc && arch.cc >= rules->min_cc &&
        ga_arch_get_compatibility(arch, gpu_cc) != GA_INCOMPATIBLE)
      best = arch;
  }
  return best;
}

ga_arch ga_select_arch_for_gpu(const ga_selection_rules *rules, int gpu_cc) {
  ga_arch arch = {0};
  if (rules->features == GA_FEATURES_SPECIFIC)
    arch = find_newest_compatible_arch(rules, gpu_cc, 'a', GA_REAL);
  if (!arch.cc && rules->features != GA_FEATURES_BASELINE)
    arch = find_newest_compatible_arch(rules, gpu_cc, 'f', GA_REAL);
  if (!arch.cc)
    arch = find_newest_compatible_arch(rules, gpu_cc, 0, GA_REAL);
  return arch.cc ? arch : find_newest_compatible_arch(rules, gpu_cc, 0, GA_VIRTUAL);
}

static ga_arch_list get_baseline_archs(const ga_selection_rules *rules) {
  ga_arch_list baseline_archs = {0};
  for (int i = 0; i < rules->supported_archs.count; i++)
    if (!rules->supported_archs.items[i].variant &&
        rules->supported_archs.items[i].cc >= rules->min_cc)
      ga_arch_list_add(&baseline_archs, rules->supported_archs.items[i].cc, 0, GA_REAL);
  ga_arch_list_sort(&baseline_archs);
  return baseline_archs;
}

static ga_arch_list select_portable_archs(const ga_selection_rules *rules) {
  ga_arch_list list = {0};
  ga_arch_list gpus = get_baseline_archs(rules);
  for (int i = 0; i < gpus.count; i++) {
    int gpu_cc = gpus.items[i].cc;
    ga_arch arch = ga_select_arch_for_gpu(rules, gpu_cc);
    if ((rules->has_tegra || !ga_is_tegra(gpu_cc)) &&
        ga_arch_list_get_compatibility(&list, gpu_cc) != GA_NATIVE)
      ga_arch_list_add(&list, arch.cc, arch.variant, arch.code_kinds);
  }
  return list;
}

/* Matches nvcc's -arch=all and all-major: the earliest architecture, then every later one (only X.0
 * if `majors_only`), and PTX for the highest X.0. */
static ga_arch_list select_all_archs(const ga_selection_rules *rules, bool majors_only) {
  ga_arch_list baseline_archs = get_baseline_archs(rules);
  ga_arch_list list = {0};
  int ptx_cc = 0;
  for (int i = 0; i < baseline_archs.count; i++) {
    int cc = baseline_archs.items[i].cc;
    /* If min_cc is a Tegra chip, the other GPUs of its major version still need machine code. */
    bool is_earliest =
        i == 0 || (!ga_is_tegra(cc) && ga_arch_list_get_compatibility(&list, cc) != GA_NATIVE);
    if (is_earliest || cc % 10 == 0)
      ptx_cc = cc;
    if (ptx_cc == cc || !majors_only)
      ga_arch_list_add(&list, cc, 0, GA_REAL);
  }
  if (ptx_cc)
    ga_arch_list_add(&list, ptx_cc, 0, GA_VIRTUAL);
  return list;
}

static void add_ptx_entries(const ga_selection_rules *rules, ga_arch_list *list) {
  ga_arch_list_sort(list);
  int count = rules->ptx == GA_PTX_NONE ? 0 : list->count;
  for (int i = rules->ptx == GA_PTX_ALL ? 0 : count - 1; i >= 0 && i < count; i++)
    ga_arch_list_add(list, list->items[i].cc, 0, GA_VIRTUAL);
}

void ga_add_machine_code_to_ptx(ga_arch_list *list) {
  for (int i = 0; i < list->count; i++)
    list->items[i].code_kinds |= GA_REAL;
  ga_arch_list_sort(list);
}

ga_arch_list ga_select_archs(const ga_selection_rules *rules, const ga_request *request) {
  ga_arch_list generated =
      request->keywords & GA_KEYWORD_PORTABLE ? select_portable_archs(rules) : (ga_arch_list){0};
  for (int i = 0; i < request->requirement_count; i++) {
    ga_arch arch = ga_select_arch_for_gpu(rules, request->requirements[i].cc);
    if (arch.cc)
      ga_arch_list_add(&generated, arch.cc, arch.variant, arch.code_kinds);
  }
  add_ptx_entries(rules, &generated);
  if (request->keywords & (GA_KEYWORD_ALL | GA_KEYWORD_ALL_MAJOR)) {
    ga_arch_list all_archs = select_all_archs(rules, !(request->keywords & GA_KEYWORD_ALL));
    ga_arch_list_merge(&generated, &all_archs);
  }
  if (rules->is_clang)
    ga_add_machine_code_to_ptx(&generated);

  ga_arch_list list = {0};
  ga_arch_list_merge(&list, &request->literal_archs);
  for (int i = 0; i < generated.count; i++) {
    ga_arch arch = generated.items[i];
    /* nvcc rejects machine code for both N and Nf, which run on the same GPUs. */
    if (arch.variant != 'a' &&
        ga_arch_list_get_kinds(&list, arch.cc, arch.variant ? 0 : 'f') & GA_REAL)
      arch.code_kinds &= ~GA_REAL;
    if (arch.code_kinds)
      ga_arch_list_add(&list, arch.cc, arch.variant, arch.code_kinds);
  }
  if (generated.count)
    ga_arch_list_sort(&list);
  return list;
}

ga_arch_list ga_arch_list_get_native_gpus(const ga_arch_list *list) {
  ga_arch_list gpus = {0};
  for (int i = 0; i < ga_chip_count; i++)
    if (ga_arch_list_get_compatibility(list, ga_chips[i].cc) == GA_NATIVE)
      ga_arch_list_add(&gpus, ga_get_canonical_cc(ga_chips[i].cc), 0, GA_REAL_AND_VIRTUAL);
  for (int i = 0; i < list->count; i++) /* `list` may have chips that ga_chips lacks. */
    if (list->items[i].code_kinds & GA_REAL)
      ga_arch_list_add(&gpus, ga_get_canonical_cc(list->items[i].cc), 0, GA_REAL_AND_VIRTUAL);
  ga_arch_list_sort(&gpus);
  return gpus;
}

int ga_find_family_conflict(const ga_arch_list *list) {
  for (int i = 0; i < list->count; i++)
    if (list->items[i].variant == 'f' &&
        list->items[i].code_kinds & ga_arch_list_get_kinds(list, list->items[i].cc, 0) & GA_REAL)
      return list->items[i].cc;
  return 0;
}
