/* Fits the architecture lists and flags in the properties of CMake targets and source files.
 *
 * A compile command combines the CUDA_ARCHITECTURES property with the flags of a directory, a CMake
 * target, its libraries and a file, and the GPU runs the best code of them all. Several commands
 * may share flags, so fitting only removes architectures from flags. Then each command's original
 * code list is fitted as a whole, and the property or added flags supply what the remaining flags
 * lack. */
#include "../audit/project.h"

static ga_flag_syntax get_flag_syntax(const ga_cmake_target *target, const char *property) {
  return strstr(property, "FLAGS")       ? GA_FLAGS_IN_LINE
         : strstr(property, "INTERFACE") ? GA_FLAGS_IN_LIST
         : ga_emits_cubin_file(target)   ? GA_FLAGS_FOR_CUBIN
         : ga_emits_ptx_file(target)     ? GA_FLAGS_FOR_PTX
                                         : GA_FLAGS_IN_LIST;
}

static void reduce_flag_property(const ga_project *project, ga_cmake_target *target,
                                 ga_section *source, const char *property) {
  ga_section *section = source ? source : target->properties;
  const char *text = ga_get_field(section, property);
  ga_fitted_text fitted = ga_fit_flag_text(target->state, text, get_flag_syntax(target, property));
  if (!fitted.changed)
    return;
  ga_arch_list_merge(&target->archs_before_fitting, &fitted.before);
  ga_string_map_set(&section->fields, ga_format_string(GA_ORIGINAL_PREFIX "%s", property), text);
  ga_set_property(project, target, source, property, fitted.text);
}

static void reduce_target_flags(const ga_project *project, ga_cmake_target *target) {
  ga_string_list names = ga_split_string("COMPILE_FLAGS COMPILE_OPTIONS LINK_OPTIONS "
                                         "INTERFACE_COMPILE_OPTIONS INTERFACE_LINK_OPTIONS",
                                         " ");
  for (int i = 0; i < names.count; i++) {
    reduce_flag_property(project, target, NULL, names.items[i]);
    for (int j = 0; j < target->source_count && ga_strip_prefix(names.items[i], "COMPILE_"); j++)
      reduce_flag_property(project, target, &target->sources[j], names.items[i]);
  }
}

static ga_code_list fit_file_group(const ga_cmake_target *target, const ga_file_group *group,
                                   const ga_arch_list *link_targets) {
  ga_fit_options options = {0};
  if (ga_has_relocatable_code(target))
    options.link_targets = *link_targets;
  /* Added machine code could supersede that of a flag under an unknown condition. */
  options.is_partial = !ga_code_list_equals(&group->original_codes, &group->possible_codes);
  ga_code_list codes = ga_fit_cmake_target_gpu_codes(target, &group->original_codes, options);
  bool has_certain_list =
      group->original_codes.count || (target->property_codes.count && !target->has_supplied_list);
  if (!options.is_partial || (has_certain_list && codes.count))
    return codes;
  options.is_partial = false;
  return ga_fit_cmake_target_gpu_codes(target, &group->possible_codes, options);
}

/* Returns the entries of `codes` that are also in `other`, and that CUDA_ARCHITECTURES can
 * express. */
static ga_code_list intersect_property_codes(const ga_code_list *codes, const ga_code_list *other) {
  ga_code_list common = {0};
  for (int i = 0; i < codes->count; i++)
    if (codes->items[i].kind != GA_CODE_LTO &&
        ga_is_ptx_level_equal_to_target_arch(codes->items[i]) &&
        ga_code_list_contains(other, codes->items[i]))
      GA_ARRAY_APPEND(common.items, common.count, codes->items[i]);
  return common;
}

static void append_option(const ga_project *project, ga_cmake_target *target, ga_section *source,
                          const char *property, const char *option) {
  const char *existing = ga_get_field(source ? source : target->properties, property);
  ga_set_property(project, target, source, property,
                  existing ? ga_format_string("%s;%s", existing, option) : option);
}

static void append_cuda_option(const ga_project *project, ga_cmake_target *target,
                               const char *option) {
  append_option(project, target, NULL, "COMPILE_OPTIONS",
                ga_format_string("$<$<COMPILE_LANGUAGE:CUDA>:%s>", option));
}

static const char *format_conditional_flags(const ga_cmake_target *target, const char *condition,
                                            const ga_code_list *codes) {
  ga_string_list flags =
      ga_format_code_flags(&(ga_arch_flags){.is_clang = target->state->clang}, codes);
  for (int i = 0; i < flags.count; i++)
    flags.items[i] =
        ga_format_string("$<%s:%s>", condition, ga_escape_expression_commas(flags.items[i]));
  return ga_string_list_join(&flags, ";");
}

/* The CMake targets of one directory share a source file's properties, so the added flags are
 * conditional on the name of `target`. */
static void add_source_flags(const ga_project *project, ga_cmake_target *target, ga_section *source,
                             const char *condition, const ga_code_list *codes) {
  append_option(
      project, target, source, "COMPILE_OPTIONS",
      format_conditional_flags(target,
                               ga_format_string("$<AND:%s,$<STREQUAL:$<TARGET_PROPERTY:NAME>,%s>>",
                                                condition, target->name),
                               codes));
  for (const ga_cmake_target *other = project->targets;
       other < project->targets + project->linkable_count; other++)
    for (int i = 0; i < other->source_count && other->directory == target->directory; i++)
      if (ga_string_equals(ga_get_field(&other->sources[i], "PATH"), ga_get_field(source, "PATH")))
        ga_string_map_set(&other->sources[i].fields, "COMPILE_OPTIONS",
                          ga_get_field(source, "COMPILE_OPTIONS"));
}

static void add_compile_flags(const ga_project *project, ga_cmake_target *target,
                              const ga_file_group *group, const ga_code_list *codes) {
  const char *condition = "$<COMPILE_LANGUAGE:CUDA>";
  if (group->configuration)
    condition = ga_format_string("$<AND:%s,$<CONFIG:%s>>", condition, group->configuration);
  if (ga_count_sibling_groups(target, group) == 1)
    append_option(project, target, NULL, "COMPILE_OPTIONS",
                  format_conditional_flags(target, condition, codes));
  else
    for (int i = 0; i < group->source_count; i++)
      add_source_flags(project, target, group->sources[i], condition, codes);
}

static void add_link_flags(const ga_project *project, ga_cmake_target *target,
                           const ga_code_list *codes) {
  if (ga_code_list_has_kind(codes, GA_CODE_MACHINE) && !target->state->clang)
    append_option(project, target, NULL, "LINK_OPTIONS",
                  format_conditional_flags(target, "DEVICE_LINK", codes));
}

static void set_property_codes(const ga_project *project, ga_cmake_target *target,
                               const ga_code_list *codes) {
  const char *property = ga_get_field(target->properties, GA_ARCHITECTURES_PROPERTY);
  ga_arch_list archs = ga_convert_codes_to_archs(codes);
  ga_arch_list current = ga_arch_list_parse(property);
  ga_arch_list_sort(&archs);
  if (ga_is_cmake_true(property) ? !archs.count || !ga_arch_list_equals(&archs, &current)
                                 : archs.count > 0)
    ga_set_property(project, target, NULL, GA_ARCHITECTURES_PROPERTY,
                    archs.count ? ga_arch_list_format(&archs) : "OFF");
}

static void record_original_codes(ga_cmake_target *target, const ga_file_group *group,
                                  const ga_code_list *fitted_codes) {
  ga_code_list original = {0};
  ga_code_list_merge(&original, &group->possible_codes);
  if (!target->has_supplied_list)
    ga_code_list_merge(&original, &target->property_codes);
  ga_arch_list archs = ga_convert_codes_to_archs(&original);
  if (!ga_code_list_equals(&original, fitted_codes))
    ga_arch_list_merge(&target->archs_before_fitting, &archs);
}

static void add_missing_codes_to_commands(const ga_project *project, ga_cmake_target *target,
                                          const ga_arch_list *link_targets) {
  /* `missing` has one code list for each file group, and a last one for the device link. */
  ga_code_list *missing = ga_pool_alloc((size_t)(target->group_count + 1) * sizeof *missing);
  ga_code_list *link_missing = &missing[target->group_count];
  ga_code_list common = target->link_codes;
  for (int i = 0; i < target->group_count; i++) {
    ga_code_list codes = fit_file_group(target, &target->groups[i], link_targets);
    record_original_codes(target, &target->groups[i], &codes);
    missing[i] = ga_code_list_subtract(&codes, &target->groups[i].flag_codes);
    common = intersect_property_codes(&codes, i ? &common : &codes);
  }
  *link_missing = ga_code_list_subtract(&target->link_codes, &target->link_flag_codes);
  ga_code_list property_codes = {0};
  for (int i = 0; i < common.count; i++)
    /* The device link also reads CUDA_ARCHITECTURES, so machine code that the link must not have is
     * passed as compile flags instead. */
    if (!target->link_codes.count || common.items[i].kind == GA_CODE_PTX ||
        ga_is_safe_link_target(target, common.items[i]))
      GA_ARRAY_APPEND(property_codes.items, property_codes.count, common.items[i]);
  property_codes = intersect_property_codes(&property_codes, &property_codes);
  bool needs_codes = false;
  for (int i = 0; i <= target->group_count; i++)
    needs_codes |= missing[i].count > 0;
  if (!needs_codes && !target->property_codes.count)
    return;
  set_property_codes(project, target, &property_codes);
  for (int i = 0; i <= target->group_count; i++)
    missing[i] = ga_code_list_subtract(&missing[i], &property_codes);
  bool replaces_jit = false;
  for (int i = 0; i < target->group_count; i++) {
    if (missing[i].count)
      add_compile_flags(project, target, &target->groups[i], &missing[i]);
    replaces_jit |= ga_replaces_jit(&target->groups[i].flag_codes, &missing[i]);
  }
  if (replaces_jit && target->flag_features & GA_FEATURE_FATAL_WARNINGS)
    append_cuda_option(project, target, GA_DISABLE_PTXAS_WARNINGS);
  add_link_flags(project, target, link_missing);
}

static bool has_unreadable_command(const ga_cmake_target *target) {
  for (int i = 0; i < target->group_count; i++)
    if (target->groups[i].is_unreadable)
      return true;
  return target->has_hidden_arch_flags;
}

/* GPUArch's list could supersede flags that the audit cannot read, so `target` gets the list that
 * it has without GPUArch. */
static void restore_unedited_list(const ga_project *project, ga_cmake_target *target) {
  ga_code_list codes =
      ga_filter_supported_codes(target->state->fitting->rules, &target->default_codes);
  ga_arch_list archs = ga_convert_codes_to_archs(&codes);
  const char *cmake_default = ga_has_default_list_policy(target->directory)
                                  ? ga_get_compiler_default_list(target->state)
                                  : "OFF";
  ga_set_property(project, target, NULL, GA_ARCHITECTURES_PROPERTY,
                  archs.count ? ga_arch_list_format(&archs) : cmake_default);
}

/* Fits CUDA_ARCHITECTURES alone, for a `target` for which can_add_missing_codes_to_commands is
 * false. */
static void fit_arch_list_property(const ga_project *project, ga_cmake_target *target) {
  const char *property = ga_get_field(target->properties, GA_ARCHITECTURES_PROPERTY);
  ga_fitted_text fitted = ga_fit_arch_list_text(target->state, property);
  ga_code_list supported =
      ga_filter_supported_codes(target->state->fitting->rules, &target->property_codes);
  bool has_flags = false;
  for (int i = 0; i < target->group_count; i++)
    has_flags |= target->groups[i].flag_codes.count > 0;
  const char *code_flag = has_flags && ga_emits_cubin_file(target)
                              ? ga_format_cubin_code_flag(&target->groups->flag_codes)
                              : NULL;
  if (code_flag)
    append_cuda_option(project, target, code_flag);
  /* A link accepts -gencode beside -dlto. */
  if (has_flags && target->flag_features & GA_FEATURE_DLTO) {
    ga_code_list link_missing =
        ga_code_list_subtract(&target->link_codes, &target->link_flag_codes);
    add_link_flags(project, target, &link_missing);
  }
  const ga_fit_parameters *fitting = target->state->fitting;
  if (target->has_supplied_list && has_unreadable_command(target) && fitting->should_narrow &&
      !fitting->requested_archs.count) {
    restore_unedited_list(project, target);
  } else if (target->has_supplied_list && has_flags) {
    ga_set_property(project, target, NULL, GA_ARCHITECTURES_PROPERTY, "OFF");
  } else if (fitted.changed && /* A cubin's file name often encodes its architecture. */
             !(ga_emits_cubin_file(target) && supported.count == 1 &&
               target->property_codes.count == 1)) {
    ga_arch_list_merge(&target->archs_before_fitting, &fitted.before);
    ga_set_property(project, target, NULL, GA_ARCHITECTURES_PROPERTY, fitted.text);
  }
}

static bool can_add_missing_codes_to_commands(const ga_cmake_target *target) {
  if (has_unreadable_command(target))
    return false;
  /* nvcc rejects -gencode beside -dlto. */
  return (target->group_count || target->link_codes.count) && !ga_emits_ptx_file(target) &&
         !ga_emits_cubin_file(target) && !(target->flag_features & GA_FEATURE_DLTO);
}

void ga_fit_project_properties(ga_project *project) {
  ga_cmake_target *end = project->targets + project->linkable_count;
  for (ga_cmake_target *target = project->targets; target < end; target++) {
    ga_remove_supplied_list_marker(project, target);
    if (ga_is_fitted_target(target))
      reduce_target_flags(project, target);
  }
  for (ga_cmake_target *target = project->targets; target < end; target++)
    if (ga_is_fitted_target(target) && ga_is_compilable_cmake_target(target)) {
      ga_read_original_arch_list(target);
      ga_read_original_commands(project, target);
      target->has_hidden_arch_flags = ga_has_hidden_arch_flags(project, target);
    }
  ga_arch_list link_targets = ga_fit_device_links(project);
  for (ga_cmake_target *target = project->targets; target < end; target++) {
    if (!ga_is_fitted_target(target) || !ga_is_compilable_cmake_target(target))
      continue;
    ga_arch_list all_link_targets = ga_add_foreign_link_targets(project, target, &link_targets);
    if (can_add_missing_codes_to_commands(target))
      add_missing_codes_to_commands(project, target, &all_link_targets);
    else
      fit_arch_list_property(project, target);
  }
}
