/* Selects architectures for code that requires specific hardware, limited to the build's GPUs. */
#include "arch.h"

static int get_arch_specificity(ga_arch required_arch) {
  return (required_arch.variant == 'a' ? 2000
          : required_arch.variant      ? 1000
                                       : 0) +
         required_arch.cc;
}

/* Returns true if code compiled for `arch` may use the features of `required_arch`. */
static bool has_required_arch_features(ga_arch arch, ga_arch required_arch) {
  required_arch.code_kinds = GA_REAL_AND_VIRTUAL;
  return ga_arch_get_compatibility(required_arch, arch.cc) != GA_INCOMPATIBLE &&
         (!required_arch.variant || arch.variant == 'a' || arch.variant == required_arch.variant);
}

/* Returns the machine code in `candidates` that runs on `gpu_cc` and has the features of
 * `required_arch`: the most specific if `prefer_specific`, otherwise the most general. */
static ga_arch find_code_with_features(const ga_arch_list *candidates, ga_arch required_arch,
                                       int gpu_cc, bool prefer_specific) {
  ga_arch best = {0};
  for (int i = 0; i < candidates->count; i++) {
    ga_arch arch = candidates->items[i];
    if (ga_arch_get_compatibility(arch, gpu_cc) == GA_NATIVE &&
        has_required_arch_features(arch, required_arch) &&
        (!best.cc || prefer_specific == (get_arch_specificity(arch) > get_arch_specificity(best))))
      best = arch;
  }
  return best;
}

ga_arch_list ga_intersect_archs(const ga_selection_rules *rules, const ga_arch_list *build_archs,
                                const ga_arch_list *gpus, const ga_arch_list *supported_archs) {
  ga_arch_list list = {0};
  for (int gpu_index = 0; gpu_index < gpus->count; gpu_index++) {
    ga_arch chosen = {0};
    for (int i = 0, best_specificity = 0; i < supported_archs->count; i++) {
      ga_arch required_arch = supported_archs->items[i];
      ga_arch code = required_arch.variant
                         ? (ga_arch){0}
                         : find_code_with_features(build_archs, required_arch,
                                                   gpus->items[gpu_index].cc, true);
      if (!code.cc)
        code = find_code_with_features(&rules->supported_archs, required_arch,
                                       gpus->items[gpu_index].cc, false);
      if (code.cc && get_arch_specificity(required_arch) > best_specificity) {
        best_specificity = get_arch_specificity(required_arch);
        chosen = code;
      }
    }
    if (chosen.cc)
      ga_arch_list_add(&list, chosen.cc, chosen.variant, GA_REAL);
  }

  /* Retain the build's PTX where `supported_archs` allows it, so that future GPUs can JIT-compile
   * it. */
  int min_cc = 0;
  for (int i = 0; i < supported_archs->count; i++)
    if (!supported_archs->items[i].variant && (!min_cc || supported_archs->items[i].cc < min_cc))
      min_cc = supported_archs->items[i].cc;
  for (int i = 0; i < build_archs->count; i++) {
    ga_arch ptx = {build_archs->items[i].cc, build_archs->items[i].variant,
                   build_archs->items[i].code_kinds & GA_VIRTUAL};
    if (!min_cc || !ptx.code_kinds)
      continue;
    bool is_required = ptx.cc >= min_cc;
    for (int gpu_index = 0; gpu_index < gpus->count && !ptx.variant; gpu_index++)
      is_required |= gpus->items[gpu_index].cc >= min_cc && gpus->items[gpu_index].cc >= ptx.cc;
    int cc = ptx.cc > min_cc ? ptx.cc : min_cc;
    if (is_required && ga_arch_list_get_kinds(&rules->supported_archs, cc, ptx.variant))
      ga_arch_list_add(&list, cc, ptx.variant, GA_VIRTUAL);
  }
  /* Fall back to PTX for a GPU that has no compatible machine code in this toolkit. */
  for (int gpu_index = 0;
       gpu_index < gpus->count && ga_arch_list_get_kinds(&rules->supported_archs, min_cc, 0);
       gpu_index++)
    if (gpus->items[gpu_index].cc >= min_cc &&
        ga_arch_list_get_compatibility(&list, gpus->items[gpu_index].cc) == GA_INCOMPATIBLE)
      ga_arch_list_add(&list, min_cc, 0, GA_VIRTUAL);
  if (rules->is_clang)
    ga_add_machine_code_to_ptx(&list);
  /* nvcc rejects machine code for both N and Nf, which run on the same GPUs. */
  ga_arch_list accepted = {0};
  for (int i = 0; i < list.count; i++) {
    ga_arch arch = list.items[i];
    if (!arch.variant && ga_arch_list_get_kinds(&list, arch.cc, 'f') & GA_REAL)
      arch.code_kinds &= ~GA_REAL;
    if (arch.code_kinds)
      ga_arch_list_add(&accepted, arch.cc, arch.variant, arch.code_kinds);
  }
  ga_arch_list_sort(&accepted);
  return accepted;
}
