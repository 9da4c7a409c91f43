/* Autofill normally supplies its list at the first project(), as -D would. That hides the project's
 * own default, and changes each list that the project builds from the variable. If a GPU could run
 * other code as a result, the list is withheld, and the project evaluates its lists as it does
 * without GPUArch. */
#include "../audit/project.h"

/* A cache key. Its value is a mode, which selects the list of a project that enables CUDA without
 * one: GPUArch's list, the compiler's default architecture, or none as under the old CMP0104. */
#define WITHHELD_KEY "WITHHELD_LIST"
#define MODE_SELECTED_LIST "selected"
#define MODE_COMPILER_DEFAULT "compiler"
#define MODE_NO_LIST "none"

bool ga_is_list_withheld(const ga_invocation *invocation) {
  return invocation->state.fits_project_lists && ga_cache_get(invocation->context, WITHHELD_KEY);
}

static bool has_supplied_cache_entry(ga_invocation *invocation) {
  const ga_cache_entry *entry = ga_get_cache_entry(invocation, GA_CMAKE_ARCHITECTURES);
  return entry->value && ga_string_equals(entry->help, GA_STORED_LIST_HELP);
}

static bool can_withhold_list(const ga_invocation *invocation) {
  const ga_directory_state *state = &invocation->state;
  return state->fits_project_lists && state->narrow && !state->restored_list &&
         !ga_get_variable(invocation, GA_STORED_LIST_REQUEST) &&
         (state->owns_cache || ga_is_list_withheld(invocation));
}

static void reset_cache_entry(ga_invocation *invocation) {
  ga_reset_cached_arch_list(invocation, ga_cache_get(invocation->context, GA_PROJECT_DEFAULT_KEY));
}

void ga_uncache_supplied_list(ga_invocation *invocation) {
  if (has_supplied_cache_entry(invocation))
    reset_cache_entry(invocation);
}

const char *ga_get_compiler_default_list(const ga_directory_state *state) {
  ga_arch_list toolkit_archs = ga_arch_list_parse(state->toolkit_archs);
  return ga_format_string(
      "%d", ga_get_nvcc_default_cc(ga_parse_cuda_version(state->cuda_version), &toolkit_archs));
}

const char *ga_cache_list_for_enable_language(ga_invocation *invocation) {
  const ga_directory_state *state = &invocation->state;
  const char *mode = ga_cache_get(invocation->context, WITHHELD_KEY);
  if (!ga_is_list_withheld(invocation) || ga_string_equals(mode, MODE_NO_LIST))
    return NULL;
  if (ga_string_equals(mode, MODE_SELECTED_LIST)) {
    if (!ga_has_default_list_policy(invocation->sections))
      return NULL; /* The project can still set its default after enable_language. */
    ga_write_cached_arch_list(invocation, state->cmake_value, NULL);
    return state->cmake_value;
  }
  const char *list = ga_get_compiler_default_list(state);
  ga_reset_cached_arch_list(invocation, list);
  return list;
}

static int count_gpus_with_code(const ga_arch_list *archs, const ga_arch_list *gpus) {
  int count = 0;
  for (int i = 0; i < gpus->count; i++)
    count += ga_arch_list_get_compatibility(archs, gpus->items[i].cc) != GA_INCOMPATIBLE;
  return count;
}

/* A default with an a or f entry for a GPU enables code that GPUArch's plain list would omit. */
static bool has_variant_default(const ga_invocation *invocation, const ga_project_usage *usage) {
  ga_arch_list gpus = ga_arch_list_parse(invocation->state.fitting_gpus);
  return count_gpus_with_code(&usage->default_variants, &gpus) &&
         !ga_cache_get(invocation->context, GA_PROJECT_DEFAULT_KEY);
}

/* This step precedes the default's commands, so the project's test compiles get its entries too. If
 * several files have a default, the first may have been skipped already; the audit then decides. */
void ga_run_list_file_step(ga_invocation *invocation) {
  if (!can_withhold_list(invocation) || ga_is_list_withheld(invocation))
    return;
  ga_project_usage usage = ga_scan_list_files(invocation);
  if (usage.default_count != 1 || !has_variant_default(invocation, &usage))
    return;
  ga_cache_set(invocation->context, WITHHELD_KEY, MODE_SELECTED_LIST);
  ga_uncache_supplied_list(invocation);
}

/* True if a GPU would run `codes` from another PTX level than that of its own target. */
static bool selects_other_ptx_level(const ga_fit_parameters *fitting, const ga_code_list *codes) {
  for (int i = 0; i < fitting->gpus.count && codes->count; i++) {
    int gpu_cc = fitting->gpus.items[i].cc;
    int own_cc = ga_select_arch_for_gpu(fitting->rules, gpu_cc).cc;
    ga_fit_parameters one_gpu = *fitting;
    one_gpu.gpus = (ga_arch_list){.items = &fitting->gpus.items[i], .count = 1};
    one_gpu.selected_archs = (ga_arch_list){0};
    ga_code_list fitted = ga_fit_codes(&one_gpu, &(ga_fit_options){.is_partial = true}, codes);
    for (const ga_code *code = fitted.items; code < fitted.items + fitted.count; code++)
      if ((code->level.cc != own_cc || code->level.variant) &&
          ga_arch_get_compatibility(ga_get_code_arch(*code), gpu_cc) != GA_INCOMPATIBLE)
        return true;
  }
  return false;
}

/* The ways in which GPUArch's list may have changed a GPU's code. Each is real only if the
 * project's files have the corresponding ga_project_usage. */
typedef struct {
  bool is_inherited;       /* A CMake target has GPUArch's list. */
  bool has_old_policy;     /* A default after enable_language has an effect, as CMP0104 is OLD. */
  bool hides_default;      /* Flags apply without the default that they would be combined with. */
  bool supersedes_flags;   /* An equal list of a CMake target supersedes its flags. */
  bool supersedes_in_copy; /* A longer one supersedes other entries, with the variable unchanged. */
  bool supersedes_entries; /* The list supersedes entries that were added to it. */
  bool has_explicit_list;  /* An APPEND to the property would have replaced the inherited list. */
  bool lacks_code;         /* Such a property has no code for a GPU. */
} list_effects;

static ga_code_list remove_selected_codes(const ga_fit_parameters *fitting,
                                          const ga_code_list *codes) {
  ga_code_list selected = ga_convert_archs_to_codes(&fitting->selected_archs);
  return ga_code_list_subtract(codes, &selected);
}

static void add_cmake_target_effects(const ga_cmake_target *target, list_effects *effects) {
  const ga_fit_parameters *fitting = target->state->fitting;
  ga_code_list project_codes = remove_selected_codes(fitting, &target->property_codes);
  bool has_selected_entry = project_codes.count < target->property_codes.count;
  effects->has_old_policy |= !ga_has_default_list_policy(target->directory);
  bool changes_level = false;
  for (int i = 0; i < target->group_count && has_selected_entry; i++) {
    ga_code_list codes = {0};
    ga_code_list_merge(&codes, &project_codes);
    ga_code_list_merge(&codes, &target->groups[i].possible_codes);
    changes_level |= selects_other_ptx_level(fitting, &codes);
  }
  if (target->has_supplied_list) {
    effects->is_inherited = true;
    effects->hides_default |= changes_level && !target->default_codes.count;
    return;
  }
  /* A longer list contains a copy only if the project has not set the variable itself. */
  bool has_supplied_variable = ga_string_equals(
      ga_get_field(target->directory, GA_CMAKE_ARCHITECTURES), target->state->cmake_value);
  ga_arch_list list = ga_convert_codes_to_archs(&target->property_codes);
  effects->is_inherited |= has_supplied_variable && has_selected_entry;
  effects->supersedes_flags |= changes_level && !project_codes.count;
  effects->supersedes_in_copy |= changes_level && has_supplied_variable;
  effects->supersedes_entries |= changes_level;
  effects->has_explicit_list |= list.count > 0;
  effects->lacks_code |=
      list.count && count_gpus_with_code(&list, &fitting->gpus) < fitting->gpus.count;
}

/* An external project may get the variable of its directory. */
static void add_external_project_effects(const ga_cmake_target *target, list_effects *effects) {
  const ga_fit_parameters *fitting = target->state->fitting;
  ga_arch_list list = ga_arch_list_parse(ga_get_field(target->directory, GA_CMAKE_ARCHITECTURES));
  ga_code_list codes = ga_convert_archs_to_codes(&list);
  ga_code_list project_codes = remove_selected_codes(fitting, &codes);
  effects->supersedes_entries |=
      project_codes.count < codes.count && selects_other_ptx_level(fitting, &project_codes);
}

static list_effects find_list_effects(const ga_project *project) {
  list_effects effects = {0};
  for (const ga_cmake_target *target = project->targets;
       target < project->targets + project->linkable_count; target++)
    if (ga_is_fitted_target(target) && target->group_count)
      add_cmake_target_effects(target, &effects);
    else if (ga_is_fitted_target(target) && ga_is_external_project(target))
      add_external_project_effects(target, &effects);
  return effects;
}

/* Returns the new value of WITHHELD_KEY, or NULL if GPUArch's list has changed no GPU's code. */
static const char *select_withholding_mode(const ga_project *project) {
  const ga_project_usage *usage = &project->usage;
  bool has_default =
      usage->default_count || ga_cache_get(project->invocation->context, GA_PROJECT_DEFAULT_KEY);
  bool uses_list = usage->default_count || usage->copies_list || usage->derives_list ||
                   usage->extends_list || usage->extends_property;
  if (!uses_list || (usage->requires_list && !has_default))
    return NULL;
  list_effects effects = find_list_effects(project);
  bool changes_copy = ((usage->copies_list || usage->derives_list) && effects.supersedes_flags) ||
                      (usage->derives_list && effects.supersedes_in_copy);
  bool changes_extension =
      (usage->extends_list || usage->extends_property) && effects.supersedes_entries;
  bool loses_inherited_list =
      usage->extends_property && (has_default ? effects.has_explicit_list : effects.lacks_code);
  if (changes_copy || changes_extension || loses_inherited_list)
    return effects.has_old_policy && !usage->sets_list_policy ? MODE_NO_LIST
                                                              : MODE_COMPILER_DEFAULT;
  bool may_have_skipped_default = usage->default_count > 1 || effects.has_old_policy;
  /* A default in a normal variable would have hidden a list that is forced into the cache. */
  bool has_forced_list =
      !ga_string_equals(ga_get_cache_entry(project->invocation, GA_CMAKE_ARCHITECTURES)->value,
                        project->invocation->state.cmake_value);
  bool needs_default = (usage->default_count && (effects.hides_default || has_forced_list)) ||
                       (effects.is_inherited && may_have_skipped_default &&
                        has_variant_default(project->invocation, usage));
  return needs_default ? MODE_SELECTED_LIST : NULL;
}

/* A cache entry that the project initialized from GPUArch's list would retain that list. */
static void remove_cached_copies(const ga_project *project) {
  ga_invocation *invocation = project->invocation;
  for (int i = 0; i < project->usage.cached_copies.count; i++) {
    const ga_cache_entry *entry =
        ga_get_cache_entry(invocation, project->usage.cached_copies.items[i]);
    if (ga_find_after(entry->value, invocation->state.cmake_value) &&
        !ga_is_command_line_entry(invocation, entry))
      ga_emit_action(invocation, "unset_cache", entry->name, NULL, NULL);
  }
}

bool ga_withhold_list_if_needed(const ga_project *project) {
  ga_invocation *invocation = project->invocation;
  const char *current_mode = ga_cache_get(invocation->context, WITHHELD_KEY);
  if (!can_withhold_list(invocation) ||
      (current_mode && !ga_string_equals(current_mode, MODE_SELECTED_LIST)))
    return false;
  const char *mode = select_withholding_mode(project);
  if (!mode || ga_string_equals(mode, current_mode))
    return false;
  ga_cache_set(invocation->context, WITHHELD_KEY, mode);
  reset_cache_entry(invocation); /* The project may have forced a value that it derived. */
  remove_cached_copies(project);
  ga_emit_set_variable(invocation, GA_RECONFIGURE_VARIABLE, "TRUE");
  ga_emit_status(invocation,
                 "GPUArch: The project has its own targets for " GA_CMAKE_ARCHITECTURES ". "
                 "The build configures once more, to fit those");
  return true;
}
