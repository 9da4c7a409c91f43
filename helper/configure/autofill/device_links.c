/* Fits the device links of a project. Each link retains the target architecture that the GPU used
 * before fitting, because nvlink selects every object's code by that architecture. */
#include "../audit/project.h"

bool ga_has_relocatable_code(const ga_cmake_target *target) {
  return target->group_count &&
         (ga_is_cmake_true(ga_get_field(target->properties, "CUDA_SEPARABLE_COMPILATION")) ||
          target->flag_features & GA_FEATURE_RELOCATABLE);
}

/* CMake omits the device link, and ignores its options, if no relocatable code reaches `target`. */
static bool may_link_device_code(const ga_cmake_target *target) {
  const char *setting = ga_get_field(target->properties, "CUDA_RESOLVE_DEVICE_SYMBOLS");
  return setting ? ga_is_cmake_true(setting)
                 : ga_has_token("EXECUTABLE SHARED_LIBRARY MODULE_LIBRARY",
                                ga_get_field(target->properties, "TYPE"));
}

static ga_code_list read_link_flags(const ga_project *project, const ga_cmake_target *target,
                                    bool reads_original) {
  ga_expression_scope scope = {.configuration = project->configurations.items[0],
                               .is_clang = target->state->clang,
                               .includes_conditional = true};
  const char *flags = ga_format_string(
      "%s;%s;%s", ga_get_directory_flags(target, scope.configuration, reads_original),
      ga_evaluate_expressions(ga_get_flag_field(target->properties, "LINK_OPTIONS", reads_original),
                              scope),
      ga_evaluate_expressions(
          ga_get_flag_field(target->properties, "INTERFACE_LINK_OPTIONS", reads_original), scope));
  return ga_read_flag_text(target->state, flags).codes;
}

static bool has_linker_dependent_code(const ga_cmake_target *target) {
  for (int i = 0; i < target->group_count; i++) {
    ga_code_list codes = {0};
    ga_code_list_merge(&codes, &target->groups[i].possible_codes);
    ga_code_list_merge(&codes, target->has_supplied_list ? &target->default_codes
                                                         : &target->property_codes);
    if (ga_is_linker_dependent(&codes, &target->state->fitting->gpus, true))
      return true;
  }
  return false;
}

static void fit_cmake_target_device_link(const ga_project *project, ga_cmake_target *target,
                                         bool retains_jit) {
  ga_code_list flag_codes = read_link_flags(project, target, true);
  /* If GPUArch supplied CUDA_ARCHITECTURES and the device link has no architecture flags, the link
   * uses the architecture flags of the source files of `target`. */
  bool follows_files = target->has_supplied_list && !flag_codes.count;
  for (int i = 0; i < target->group_count && follows_files; i++)
    ga_code_list_merge(&flag_codes, &target->groups[i].possible_codes);
  target->link_codes = ga_fit_cmake_target_gpu_codes(target, &flag_codes,
                                                     (ga_fit_options){.retains_jit = retains_jit});
  target->link_flag_codes = read_link_flags(project, target, false);
}

/* Adds to `link_targets` the architectures for which nvlink runs. Under LTO, CMake links for a
 * -virtual entry too. */
static void add_link_targets(const ga_cmake_target *target, const ga_code_list *codes,
                             ga_arch_list *link_targets) {
  for (int i = 0; i < codes->count; i++)
    if (codes->items[i].kind == GA_CODE_MACHINE || ga_uses_lto(target))
      ga_arch_list_add(link_targets, codes->items[i].target.cc, 0, GA_REAL);
}

bool ga_is_safe_link_target(const ga_cmake_target *target, ga_code code) {
  /* The driver ignores linked machine code if newer machine code runs on the same GPUs. */
  for (int i = 0; i < target->link_codes.count; i++) {
    ga_code linked = target->link_codes.items[i];
    if (linked.kind == GA_CODE_MACHINE &&
        ga_arch_get_compatibility(ga_get_code_arch(code), linked.target.cc) == GA_NATIVE)
      return true;
  }
  return false;
}

ga_arch_list ga_fit_device_links(const ga_project *project) {
  ga_arch_list link_targets = {0};
  ga_cmake_target *end = project->targets + project->linkable_count;
  bool has_relocatable_code = false;
  bool retains_jit = false;
  for (ga_cmake_target *target = project->targets; target < end; target++)
    if (ga_is_fitted_target(target) && ga_has_relocatable_code(target)) {
      has_relocatable_code = true;
      retains_jit |= has_linker_dependent_code(target);
    }
  for (ga_cmake_target *target = project->targets; target < end && has_relocatable_code; target++) {
    if (!ga_is_fitted_target(target))
      continue;
    ga_code_list flag_codes = read_link_flags(project, target, false);
    if (ga_is_compilable_cmake_target(target) && may_link_device_code(target)) {
      fit_cmake_target_device_link(project, target,
                                   retains_jit && !(target->flag_features & GA_FEATURE_DLTO));
      add_link_targets(target, &target->link_codes, &link_targets);
      add_link_targets(target, &flag_codes, &link_targets);
    } else if (ga_get_field(target->properties, "INTERFACE_LINK_OPTIONS")) {
      add_link_targets(target, &flag_codes, &link_targets);
    }
  }
  /* The audit cannot read a custom command's link, nor those of an external project's parent. */
  if (has_relocatable_code &&
      (project->usage.has_custom_device_link ||
       ga_cache_get(project->invocation->context, GA_EXTERNAL_PROJECT_KEY))) {
    ga_arch_list possible = ga_list_possible_link_targets(project->first_state->fitting);
    ga_arch_list_merge(&link_targets, &possible);
  }
  return link_targets;
}

ga_arch_list ga_add_foreign_link_targets(const ga_project *project, const ga_cmake_target *target,
                                         const ga_arch_list *link_targets) {
  /* A library that the project does not link itself also exists for other projects. GPUArch's list
   * is not extended, because those projects get the same list. */
  if ((link_targets->count && !project->usage.installs_targets) || target->has_supplied_list ||
      !ga_has_relocatable_code(target) || may_link_device_code(target))
    return *link_targets;
  ga_arch_list targets = ga_list_possible_link_targets(target->state->fitting);
  ga_arch_list_merge(&targets, link_targets);
  return targets;
}
