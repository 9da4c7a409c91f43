/* Detects architecture flags that reach a compile command in a form that the audit cannot
 * evaluate. Machine code that autofill added could supersede them. */
#include "../audit/project.h"

/* `reference` is the text after "$<TARGET_PROPERTY:", in the options of `target`. */
static bool references_arch_flags(const ga_project *project, const ga_cmake_target *target,
                                  const char *reference) {
  ga_string_list names =
      ga_split_string(ga_copy_substring(reference, strcspn(reference, ">")), ",");
  if (!names.count)
    return false;
  const char *property = names.items[names.count - 1];
  const ga_cmake_target *owner =
      names.count > 1 ? ga_find_cmake_target(project, names.items[0]) : target;
  const char *value = owner ? ga_string_map_get(&owner->properties->fields, property) : NULL;
  /* The audit receives only the standard properties. */
  if (!value)
    return ga_string_list_find(&project->usage.arch_flag_properties, property) >= 0;
  return ga_read_flag_text(target->state, value).codes.count > 0;
}

bool ga_has_hidden_arch_flags(const ga_project *project, const ga_cmake_target *target) {
  if (target->flag_features & GA_FEATURE_ARCHS_IN_FILE)
    return true;
  if (!(target->flag_features & GA_FEATURE_UNKNOWN_OPTION))
    return false;
  const char *options = ga_get_field(target->properties, "COMPILE_OPTIONS");
  for (const char *rest = options; (rest = ga_find_after(rest, "$<TARGET_PROPERTY:"));)
    if (references_arch_flags(project, target, rest))
      return true;
  /* Flags inside an expression such as $<JOIN> are missing from the evaluated options. */
  const char *evaluated = ga_evaluate_expressions(
      options, (ga_expression_scope){.configuration = project->configurations.items[0],
                                     .includes_conditional = true});
  return ga_find_after(options, "$<JOIN:") && !ga_may_contain_arch_flags(evaluated) &&
         ga_read_flag_text(target->state, options).codes.count;
}
