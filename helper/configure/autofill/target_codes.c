/* Applies the fitting rule to one command of a CMake target: its flags and CUDA_ARCHITECTURES. */
#include "../audit/project.h"

/* CMake passes Clang one option for both the target architecture and its PTX level, so each entry
 * is built for its PTX level, and the driver still JIT-compiles it for newer GPUs. */
static ga_code_list replace_target_archs_with_ptx_levels(const ga_code_list *codes) {
  ga_arch_list levels = {0};
  for (int i = 0; i < codes->count; i++)
    ga_arch_list_add(&levels, codes->items[i].level.cc, codes->items[i].level.variant,
                     GA_REAL_AND_VIRTUAL);
  return ga_convert_archs_to_codes(&levels);
}

ga_code_list ga_fit_cmake_target_gpu_codes(const ga_cmake_target *target,
                                           const ga_code_list *flag_codes, ga_fit_options options) {
  const ga_fit_parameters *fitting = target->state->fitting;
  ga_arch_list flag_archs = ga_convert_codes_to_archs(flag_codes);
  bool is_general = ga_has_baseline_machine_code(&flag_archs);
  ga_code_list codes = {0};
  ga_code_list_merge(&codes, flag_codes);
  /* A CUDA_ARCHITECTURES that GPUArch supplied must not supersede the project's flags, unless the
   * user requested those architectures. Otherwise `default_codes` applies, as in a build without
   * GPUArch. */
  if (!target->has_supplied_list || !codes.count || (fitting->requested_archs.count && is_general))
    ga_code_list_merge(&codes, &target->property_codes);
  else
    ga_code_list_merge(&codes, &target->default_codes);
  options.is_supplied =
      !codes.count ||
      (target->has_supplied_list &&
       (!flag_codes->count || is_general || ga_has_default_list_policy(target->directory)));
  if (!codes.count)
    codes = ga_convert_archs_to_codes(&fitting->selected_archs);
  codes = ga_fit_codes(fitting, &options, &codes);
  return target->state->clang ? replace_target_archs_with_ptx_levels(&codes) : codes;
}
