/* Prints autofill's summary: the fitted CMake targets, retained PTX levels, and files without code
 * for a GPU. */
#include "audit.h"

static const char *abbreviate_arch_list(ga_arch_list archs) {
  ga_arch_list_sort(&archs);
  ga_string_list names = ga_split_string(ga_format_archs_without_code_kinds(&archs), ";");
  if (names.count <= 5)
    return ga_string_list_join(&names, ";");
  return ga_format_string("%s;%s;...;%s", names.items[0], names.items[1],
                          names.items[names.count - 1]);
}

static void report_fitted_targets(const ga_project *project) {
  ga_arch_list before = {0};
  ga_arch_list after = {0};
  int fitted_count = 0;
  for (int i = 0; i < project->target_count; i++) {
    const ga_cmake_target *target = &project->targets[i];
    if (!target->archs_before_fitting.count)
      continue;
    const char *options = ga_get_field(target->properties, "INTERFACE_COMPILE_OPTIONS");
    ga_arch_list exported = ga_read_flag_text(target->state, options).after;
    if (!target->group_count && !exported.count)
      continue;
    ga_arch_list_merge(&before, &target->archs_before_fitting);
    if (!target->group_count)
      ga_arch_list_merge(&after, &exported);
    for (int j = 0; j < target->group_count; j++)
      ga_arch_list_merge(&after, &target->groups[j].archs);
    fitted_count++;
  }
  if (!fitted_count)
    return;
  const char *original = abbreviate_arch_list(before);
  const char *fitted = abbreviate_arch_list(ga_get_compiled_archs(&after));
  ga_emit_status(project->invocation, "GPUArch: fitted %d target%s%s to %s", fitted_count,
                 fitted_count > 1 ? "s" : "",
                 ga_string_equals(original, fitted) ? "" : ga_format_string(" from %s", original),
                 fitted);
}

/* Counts only the first configuration's files, because other configurations rarely differ. */
static void report_files_without_code(const ga_project *project, int gpu_cc) {
  int file_count = 0;
  int missing_count = 0;
  const char *first_name = NULL;
  for (const ga_cmake_target *target = project->targets;
       target < project->targets + project->target_count; target++)
    for (int i = 0; i < target->group_count && ga_is_fitted_target(target); i++) {
      const ga_file_group *group = &target->groups[i];
      int count = group->source_count ? group->source_count : 1;
      if (group->configuration != target->groups->configuration)
        continue;
      file_count += count;
      if (group->is_unreadable || group->has_conditional_flags || !group->archs.count ||
          ga_arch_list_get_compatibility(&group->archs, gpu_cc) != GA_INCOMPATIBLE)
        continue;
      missing_count += count;
      if (!first_name)
        first_name = ga_format_string(
            "%s%s, for %s",
            group->source_count ? ga_format_string("%s in ", group->sources[0]->name) : "in ",
            target->name, ga_arch_list_format(&group->archs));
    }
  if (missing_count)
    ga_emit_status(project->invocation,
                   "GPUArch: %d of %d files %s no code for %s. The first is %s", missing_count,
                   file_count, missing_count > 1 ? "have" : "has", ga_format_capability(gpu_cc),
                   ga_escape_unprintable(first_name));
}

/* Returns the lowest PTX level from which a GPU's code is compiled, at build or run time, or 0. */
static int find_retained_ptx_level(const ga_cmake_target *target, const ga_file_group *group) {
  const ga_fit_parameters *fitting = target->state->fitting;
  if (group->is_unreadable)
    return 0;
  int level = ga_find_lower_ptx_level(&group->flag_codes);
  ga_arch_list numbers = ga_arch_list_get_capabilities(&group->archs);
  for (int i = 0; i < fitting->gpus.count && !level; i++) {
    int gpu_cc = fitting->gpus.items[i].cc;
    if (ga_arch_list_get_compatibility(&group->archs, gpu_cc) == GA_JIT &&
        ga_arch_list_get_compatibility(&fitting->selected_archs, gpu_cc) == GA_NATIVE &&
        numbers.items[0].cc < gpu_cc)
      level = numbers.items[0].cc;
  }
  return level;
}

static void report_retained_ptx_level(const ga_project *project) {
  const ga_cmake_target *lowest_target = NULL;
  int lowest_level = 0;
  for (const ga_cmake_target *target = project->targets;
       target < project->targets + project->target_count; target++)
    for (int i = 0; i < target->group_count && ga_is_fitted_target(target); i++) {
      int level = find_retained_ptx_level(target, &target->groups[i]);
      if (level && (!lowest_level || level < lowest_level)) {
        lowest_level = level;
        lowest_target = target;
      }
    }
  if (!lowest_target)
    return;
  ga_invocation *invocation = project->invocation;
  ga_emit_status(invocation, "GPUArch: %s",
                 ga_format_lower_ptx_hint(lowest_target->state->fitting, lowest_level,
                                          "-DGPUARCH_ARCHITECTURES="));
  const char *option =
      ga_find_option_with_arch_list(invocation, &lowest_target->archs_before_fitting);
  const char *value = option ? ga_select_option_value(invocation, option) : NULL;
  if (value && !ga_string_equals(value, ga_get_cache_entry(invocation, option)->value))
    ga_emit_status(invocation, "GPUArch: The project's option raises it too: \"-D%s=%s\"",
                   ga_escape_unprintable(option), ga_escape_unprintable(value));
}

void ga_report_fitting(const ga_project *project) {
  const ga_directory_state *state = project->first_state;
  report_fitted_targets(project);
  if (!state || !state->fits_project_lists || !state->narrow)
    return;
  report_retained_ptx_level(project);
  for (int i = 0; i < state->fitting->gpus.count; i++)
    report_files_without_code(project, state->fitting->gpus.items[i].cc);
}
