/* Builds the project model from the sections of the audit's protocol message. */
#include "project.h"

#include <stdlib.h>

typedef struct {
  ga_string_list paths;
  const ga_directory_state **states;
} state_table;

/* Parses the directory state's architecture lists once for all CMake targets of the directory. */
static void add_directory_state(state_table *table, const ga_section *section) {
  ga_directory_state *state = ga_pool_alloc(sizeof *state);
  ga_fit_parameters *fitting = ga_pool_alloc(sizeof *fitting);
  *state = ga_parse_directory_state(section);
  *fitting = ga_get_fit_parameters(state);
  state->fitting = fitting;
  int count = table->paths.count;
  GA_ARRAY_APPEND(table->states, count, state->cmake_value ? state : NULL);
  ga_string_list_append(&table->paths, section->name);
}

static const ga_directory_state *find_directory_state(const state_table *table,
                                                      const ga_section *section) {
  int index = ga_string_list_find(&table->paths, ga_get_field(section, "STATE_FILE"));
  return index < 0 || !table->states ? NULL : table->states[index];
}

static int compare_target_names(const void *left, const void *right) {
  return strcmp((*(ga_cmake_target *const *)left)->name, (*(ga_cmake_target *const *)right)->name);
}

static void index_cmake_targets(ga_project *project) {
  size_t count = (size_t)project->linkable_count;
  project->targets_by_name = (ga_cmake_target **)ga_pool_alloc(count * sizeof(ga_cmake_target *));
  for (size_t i = 0; i < count; i++)
    project->targets_by_name[i] = &project->targets[i];
  qsort((void *)project->targets_by_name, count, sizeof(ga_cmake_target *), compare_target_names);
}

ga_cmake_target *ga_find_cmake_target(const ga_project *project, const char *name) {
  ga_cmake_target key = {.name = name};
  const ga_cmake_target *key_pointer = &key;
  ga_cmake_target *const *match = (ga_cmake_target *const *)bsearch(
      (const void *)&key_pointer, (const void *)project->targets_by_name,
      (size_t)project->linkable_count, sizeof(ga_cmake_target *), compare_target_names);
  return match ? *match : NULL;
}

/* The findcuda step has recorded each file's final architecture list, so no compile command is
 * read. */
static void add_findcuda_file(ga_project *project, ga_section *record,
                              const ga_directory_state *state) {
  bool has_entries = project->target_count > project->linkable_count;
  ga_cmake_target *target = has_entries ? &project->targets[project->target_count - 1] : NULL;
  if (!target || !ga_string_equals(target->name, record->name)) {
    ga_cmake_target added = {.name = record->name, .properties = record, .state = state};
    GA_ARRAY_APPEND(project->targets, project->target_count, added);
    target = &project->targets[project->target_count - 1];
  }
  const char *list = ga_get_field(record, "LIST");
  ga_arch_list original = ga_arch_list_parse(ga_get_field(record, "FITTED_FROM"));
  ga_file_group group = {.archs = ga_arch_list_parse(list),
                         .flag_codes =
                             ga_read_flag_text(state, ga_get_field(record, "FLAGS")).codes,
                         .is_unreadable = ga_string_equals(list, "unknown")};
  ga_arch_list_merge(&target->archs_before_fitting, &original);
  GA_ARRAY_APPEND(target->groups, target->group_count, group);
}

ga_project ga_load_project(ga_invocation *invocation) {
  ga_project project = {.invocation = invocation, .usage = ga_scan_list_files(invocation)};
  const char *configurations = ga_get_variable(invocation, "_CONFIGURATIONS");
  project.configurations = ga_split_string(configurations ? configurations : "", ";");
  if (!project.configurations.count)
    ga_string_list_append(&project.configurations, "");

  ga_section *end = invocation->sections + invocation->section_count;
  state_table states = {0};
  for (ga_section *section = invocation->sections; section < end; section++)
    if (ga_string_equals(section->kind, "state"))
      add_directory_state(&states, section);
  for (int i = 0; i < states.paths.count && !project.first_state; i++)
    if (states.states[i] && states.states[i]->archs)
      project.first_state = states.states[i];

  ga_cmake_target enclosing = {0};
  for (ga_section *section = invocation->sections; section < end; section++) {
    if (ga_string_equals(section->kind, "directory")) {
      enclosing.directory = section;
      enclosing.state = find_directory_state(&states, section);
    } else if (ga_string_equals(section->kind, "target") ||
               ga_string_equals(section->kind, "imported")) {
      ga_cmake_target target =
          ga_string_equals(section->kind, "target") ? enclosing : (ga_cmake_target){0};
      target.name = section->name;
      target.properties = section;
      target.sources = section + 1;
      while (target.sources + target.source_count < end &&
             ga_string_equals(target.sources[target.source_count].kind, "source"))
        target.source_count++;
      GA_ARRAY_APPEND(project.targets, project.target_count, target);
    }
  }
  /* FindCUDA's entries share their names with real targets, so they are excluded from
   * targets_by_name. */
  project.linkable_count = project.target_count;
  for (ga_section *section = invocation->sections; section < end; section++)
    if (ga_string_equals(section->kind, "findcuda") && find_directory_state(&states, section))
      add_findcuda_file(&project, section, find_directory_state(&states, section));
  index_cmake_targets(&project);
  return project;
}

bool ga_is_compilable_cmake_target(const ga_cmake_target *target) {
  return target->directory &&
         !ga_has_token("UTILITY INTERFACE_LIBRARY", ga_get_field(target->properties, "TYPE"));
}

bool ga_is_external_project(const ga_cmake_target *target) {
  return ga_is_cmake_true(ga_get_field(target->properties, "_EP_BINARY_DIR"));
}

bool ga_is_fitted_target(const ga_cmake_target *target) {
  return target->state && target->state->fits_project_lists;
}

bool ga_uses_lto(const ga_cmake_target *target) {
  const ga_string_map *properties = &target->properties->fields;
  for (int i = 0; i < properties->keys.count; i++)
    if (ga_strip_prefix(properties->keys.items[i], "INTERPROCEDURAL_OPTIMIZATION") &&
        ga_is_cmake_true(ga_get_field(target->properties, properties->keys.items[i])))
      return true;
  return false;
}

int ga_count_sibling_groups(const ga_cmake_target *target, const ga_file_group *group) {
  int count = 0;
  for (int i = 0; i < target->group_count; i++)
    count += target->groups[i].configuration == group->configuration;
  return count;
}

const char *ga_get_flag_field(const ga_section *section, const char *name, bool reads_original) {
  const char *original =
      reads_original ? ga_get_field(section, ga_format_string(GA_ORIGINAL_PREFIX "%s", name))
                     : NULL;
  return original ? original : ga_get_field(section, name);
}

/* With `reads_original`, replaces only the fitted substring by its original text, because the
 * project may have changed the variable `name` since fitting. */
static const char *get_flag_variable(const ga_cmake_target *target, const char *name,
                                     bool reads_original) {
  const char *current = ga_get_field(target->directory, name);
  const char *original = ga_get_flag_field(target->directory, name, reads_original);
  if (original == current)
    return current ? current : "";
  current = current ? current : "";
  const char *fitted =
      ga_trim_string(ga_fit_flag_text(target->state, original, GA_FLAGS_IN_LINE).text, " ");
  const char *match = strstr(current, fitted);
  return match ? ga_format_string("%s %s %s", ga_copy_substring(current, (size_t)(match - current)),
                                  original, match + strlen(fitted))
               : current;
}

const char *ga_get_directory_flags(const ga_cmake_target *target, const char *configuration,
                                   bool reads_original) {
  return ga_format_string("%s %s", get_flag_variable(target, GA_CMAKE_FLAGS, reads_original),
                          get_flag_variable(target,
                                            ga_format_string(GA_CMAKE_FLAGS "_%s", configuration),
                                            reads_original));
}

bool ga_emits_cubin_file(const ga_cmake_target *target) {
  return ga_is_cmake_true(ga_get_field(target->properties, "CUDA_CUBIN_COMPILATION"));
}

bool ga_emits_ptx_file(const ga_cmake_target *target) {
  return ga_is_cmake_true(ga_get_field(target->properties, "CUDA_PTX_COMPILATION")) ||
         ga_is_cmake_true(ga_get_field(target->properties, "CUDA_OPTIX_COMPILATION"));
}
