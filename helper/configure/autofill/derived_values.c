/* A project may derive macros or source files from its architecture option. If autofill adds an
 * architecture that the option does not name, this file updates the option. */
#include "../audit/project.h"

static bool is_project_option(const ga_invocation *invocation, const ga_cache_entry *entry) {
  return entry->value && !ga_strip_prefix(entry->name, "CMAKE_") &&
         !ga_string_equals(ga_get_variable(invocation, ga_format_string("TYPE{%s}", entry->name)),
                           "INTERNAL") &&
         !strstr(ga_string_to_upper(entry->name), "GPUARCH_");
}

/* Returns the capabilities that `value` names, by number or by GPU name. */
static ga_arch_list parse_option_gpus(const char *value) {
  ga_request request = {0};
  if (ga_parse_request(value, &(ga_request_grammar){.is_speculative = true}, &request))
    return (ga_arch_list){0};
  for (int i = 0; i < request.requirement_count; i++)
    ga_arch_list_add(&request.literal_archs, request.requirements[i].cc, 0, GA_REAL_AND_VIRTUAL);
  return ga_arch_list_get_capabilities(&request.literal_archs);
}

const char *ga_find_option_with_arch_list(const ga_invocation *invocation,
                                          const ga_arch_list *list) {
  ga_arch_list expected = ga_arch_list_get_capabilities(list);
  for (int i = 0; i < invocation->cache_count && expected.count; i++) {
    const ga_cache_entry *entry = &invocation->cache[i];
    if (!is_project_option(invocation, entry))
      continue;
    ga_arch_list gpus = parse_option_gpus(entry->value);
    /* A single number may be a size or a version, so the option's name must also match. */
    if (ga_arch_list_equals(&gpus, &expected) &&
        (gpus.count > 1 || strstr(ga_string_to_upper(entry->name), "ARCH") ||
         ga_is_arch_option(entry->name, entry->value)))
      return entry->name;
  }
  return NULL;
}

/* Returns the newest of the option's `choices` whose code runs on every GPU, or NULL. */
static const char *select_option_choice(const ga_fit_parameters *fitting, const char *choices) {
  const char *best_choice = NULL;
  int best_cc = 0;
  ga_string_list values = ga_split_string(choices, ";");
  for (int i = 0; i < values.count; i++) {
    ga_arch_list archs = parse_option_gpus(values.items[i]);
    bool is_usable = archs.count == 1 && archs.items->cc > best_cc &&
                     ga_arch_list_get_kinds(&fitting->rules->supported_archs, archs.items->cc, 0);
    for (int j = 0; j < fitting->gpus.count && is_usable; j++)
      is_usable = ga_arch_list_get_compatibility(&archs, fitting->gpus.items[j].cc);
    if (is_usable) {
      best_choice = values.items[i];
      best_cc = archs.items->cc;
    }
  }
  return best_choice;
}

/* Formats the selected architectures in the syntax of `current`. If `current` has one entry,
 * returns only the lowest architecture. */
static const char *format_archs_in_option_syntax(const ga_fit_parameters *fitting,
                                                 const char *current) {
  ga_string_list items = ga_split_string(ga_string_to_lower(current), "; ,");
  ga_arch arch;
  if (!items.count || !ga_parse_arch(items.items[0], &arch))
    return NULL;
  const char *prefix = ga_copy_substring(items.items[0], strcspn(items.items[0], "0123456789"));
  const char *separator = strchr(current, ';') ? ";" : strchr(current, ',') ? "," : " ";
  ga_arch_list numbers = ga_arch_list_get_capabilities(&fitting->selected_archs);
  ga_string_buffer text = {0};
  for (int i = 0; i < numbers.count && (!i || items.count > 1); i++)
    ga_buffer_append_item(&text, separator, "%s%s", prefix,
                          strchr(current, '.') ? ga_format_capability(numbers.items[i].cc)
                                               : ga_format_arch_name(numbers.items[i]));
  return text.bytes;
}

const char *ga_select_option_value(ga_invocation *invocation, const char *option) {
  ga_fit_parameters fitting = ga_get_fit_parameters(&invocation->state);
  const char *choices = ga_get_variable(invocation, ga_format_string("STRINGS{%s}", option));
  const char *choice = choices ? select_option_choice(&fitting, choices) : NULL;
  return choice ? choice
                : format_archs_in_option_syntax(&fitting,
                                                ga_get_cache_entry(invocation, option)->value);
}

/* The project has already read `option`, so CMake configures once more before it builds. */
static void set_arch_list_option(ga_invocation *invocation, const char *option) {
  ga_context *context = invocation->context;
  const char *name = ga_escape_unprintable(option);
  const char *current = ga_get_cache_entry(invocation, option)->value;
  const char *value = ga_select_option_value(invocation, option);
  const char *gpus_key = ga_format_string(GA_OPTION_GPUS_KEY, option);
  if (!value) {
    ga_report_error(context, GA_EXIT_FAILURE,
                    "The project's option %s is %s, which has no code for %s, and the project may "
                    "derive more than its list from it.",
                    name, ga_quote_string(current), invocation->state.fitting_gpus);
    ga_add_hint(context, "Set it to a value for that GPU: -D%s=VALUE", name);
    return;
  }
  if (ga_string_equals(value, current) ||
      ga_string_equals(ga_cache_get(context, gpus_key), invocation->state.fitting_gpus))
    return; /* The project overwrites the option, so setting it has no effect. */
  ga_cache_set(context, ga_format_string(GA_OPTION_DEFAULT_KEY, option), current);
  ga_cache_set(context, gpus_key, invocation->state.fitting_gpus);
  ga_set_project_option(invocation, option, value);
  ga_emit_set_variable(invocation, GA_RECONFIGURE_VARIABLE, "TRUE");
  ga_emit_status(invocation,
                 "GPUArch: Set the project's option %s from %s to %s. The build configures once "
                 "more to apply it; \"-D%s=%s\" avoids that",
                 name, ga_escape_unprintable(current), ga_escape_unprintable(value), name,
                 ga_escape_unprintable(value));
}

/* Returns the PTX levels of the CMake `target` after fitting, even if it has no CUDA file. */
static ga_arch_list get_fitted_ptx_levels(const ga_cmake_target *target) {
  ga_arch_list levels =
      ga_arch_list_parse(ga_get_field(target->properties, GA_ARCHITECTURES_PROPERTY));
  for (int i = 0; i < target->group_count; i++) {
    const ga_code_list *codes = &target->groups[i].flag_codes;
    for (int j = 0; j < codes->count; j++)
      ga_arch_list_add(&levels, codes->items[j].level.cc, 0, GA_VIRTUAL);
  }
  return ga_arch_list_get_capabilities(&levels);
}

static bool has_added_ptx_level(const ga_cmake_target *target) {
  ga_arch_list original = ga_arch_list_get_capabilities(&target->archs_before_fitting);
  ga_arch_list levels = get_fitted_ptx_levels(target);
  for (int i = 0; i < levels.count && original.count; i++)
    if (!ga_arch_list_get_kinds(&original, levels.items[i].cc, 0))
      return true;
  return false;
}

static const char *find_stale_macro(const ga_project *project, const ga_cmake_target *target) {
  ga_expression_scope scope = {.configuration = project->configurations.items[0],
                               .includes_conditional = true};
  const char *text = ga_format_string(
      "%s;%s;%s;%s",
      ga_evaluate_expressions(ga_get_field(target->properties, "COMPILE_DEFINITIONS"), scope),
      ga_evaluate_expressions(ga_get_field(target->directory, "COMPILE_DEFINITIONS"), scope),
      ga_evaluate_expressions(ga_get_field(target->properties, "COMPILE_OPTIONS"), scope),
      ga_get_directory_flags(target, scope.configuration, false));
  ga_string_list definitions = ga_split_string(text, "; ");
  ga_arch_list levels = get_fitted_ptx_levels(target);
  for (int i = 0; i < definitions.count; i++) {
    const char *after_option = ga_strip_prefix(definitions.items[i], "-D");
    const char *definition = after_option ? after_option : definitions.items[i];
    if (*definition != '-' &&
        ga_is_stale_arch_macro(definition, &target->archs_before_fitting, &levels))
      return definition;
  }
  return NULL;
}

void ga_update_derived_values(const ga_project *project) {
  ga_invocation *invocation = project->invocation;
  ga_string_list handled = {0};
  for (int i = 0; i < project->linkable_count && invocation->state.narrow; i++) {
    const ga_cmake_target *target = &project->targets[i];
    if (!target->archs_before_fitting.count || !ga_is_compilable_cmake_target(target))
      continue;
    /* If no PTX level was added, each GPU runs the same code as before fitting, so the derived
     * values remain valid. */
    bool needs_update = has_added_ptx_level(target);
    const char *macro = find_stale_macro(project, target);
    const char *option =
        needs_update && (target->group_count || macro)
            ? ga_find_option_with_arch_list(invocation, &target->archs_before_fitting)
            : NULL;
    if (option && ga_string_list_append_unique(&handled, option))
      set_arch_list_option(invocation, option);
    if (!macro || !ga_string_list_append_unique(&handled, macro))
      continue;
    const char *message =
        ga_format_string("The macro %s of %s still names an architecture that fitting removed",
                         ga_escape_unprintable(macro), ga_escape_unprintable(target->name));
    if (!needs_update || option) {
      ga_emit_status(invocation, "GPUArch: %s", message);
    } else {
      ga_log_message(invocation->context, GA_LOG_WARNING, "%s.", message);
      ga_add_hint(invocation->context, "Set the project's architecture option to %s.",
                  invocation->state.cmake_value);
    }
  }
}
