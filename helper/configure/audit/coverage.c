/* Checks whether the code that a project builds covers the GPUs that find_package selected. */
#include "audit.h"

int ga_find_degraded_gpu(const ga_directory_state *state, const ga_arch_list *archs,
                         bool accepts_ptx) {
  ga_fit_parameters announced = ga_get_fit_parameters(state);
  for (int i = 0; i < announced.gpus.count; i++) {
    int gpu = announced.gpus.items[i].cc;
    ga_compatibility fit = ga_arch_list_get_compatibility(archs, gpu);
    if (fit < ga_arch_list_get_compatibility(&announced.selected_archs, gpu) &&
        (!accepts_ptx || fit == GA_INCOMPATIBLE))
      return gpu;
  }
  return 0;
}

int ga_find_uncovered_gpu(const ga_audit *audit, const ga_directory_state *state, bool accepts_ptx,
                          ga_arch_list *built) {
  for (int i = 0; i < audit->project.configurations.count; i++) {
    *built = audit->built_archs[i];
    int gpu = built->count ? ga_find_degraded_gpu(state, built, accepts_ptx) : 0;
    if (gpu)
      return gpu;
  }
  return 0;
}

void ga_update_built_archs(ga_audit *audit) {
  const ga_project *project = &audit->project;
  audit->built_archs = ga_pool_alloc((size_t)project->configurations.count * sizeof(ga_arch_list));
  for (int index = 0; index < project->configurations.count; index++) {
    for (int i = 0; i < project->target_count; i++) {
      const ga_cmake_target *target = &project->targets[i];
      for (int j = 0; j < target->group_count && target->state; j++)
        if (!target->groups[j].configuration ||
            ga_string_equals(target->groups[j].configuration, project->configurations.items[index]))
          ga_arch_list_merge(&audit->built_archs[index], &target->groups[j].archs);
    }
    ga_arch_list_sort(&audit->built_archs[index]);
  }
}

ga_arch_list ga_get_compiled_archs(const ga_arch_list *archs) {
  ga_arch_list compiled = {0};
  for (int i = 0; i < archs->count; i++)
    if (archs->items[i].code_kinds & GA_REAL)
      GA_ARRAY_APPEND(compiled.items, compiled.count, archs->items[i]);
  return compiled.count ? compiled : *archs;
}
