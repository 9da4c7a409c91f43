/* Determines the origin of a CMake target's CUDA_ARCHITECTURES, and its value without autofill. */
#include "../audit/project.h"

/* A CMake target with GPUArch's list inherits it from a global property; see
 * cmake/GPUArch/SuppliedList.cmake. For the audit, that property ends in an empty element. */
void ga_remove_supplied_list_marker(const ga_project *project, ga_cmake_target *target) {
  const char *property = ga_get_field(target->properties, GA_ARCHITECTURES_PROPERTY);
  const char *list = target->state ? target->state->cmake_value : NULL;
  const char *suffix = list ? ga_strip_prefix(property, list) : NULL;
  target->has_supplied_list = ga_string_equals(suffix, ";");
  if (target->has_supplied_list)
    ga_set_property(project, target, NULL, GA_ARCHITECTURES_PROPERTY, list);
}

/* Removes -real and -virtual, which a project may add to the list that it reads. */
static ga_arch_list remove_code_kinds(const ga_arch_list *list) {
  ga_arch_list archs = {0};
  for (int i = 0; i < list->count; i++)
    ga_arch_list_add(&archs, list->items[i].cc, list->items[i].variant, GA_REAL_AND_VIRTUAL);
  return archs;
}

static bool have_same_archs(const ga_arch_list *left, const ga_arch_list *right) {
  ga_arch_list left_archs = remove_code_kinds(left);
  ga_arch_list right_archs = remove_code_kinds(right);
  return ga_arch_list_equals(&left_archs, &right_archs);
}

void ga_read_original_arch_list(ga_cmake_target *target) {
  const ga_directory_state *state = target->state;
  ga_arch_list list =
      ga_fit_arch_list_text(state, ga_get_field(target->properties, GA_ARCHITECTURES_PROPERTY))
          .before;
  ga_fitted_text variable =
      ga_make_arch_list_compilable(state, ga_get_field(target->directory, GA_FITTED_FROM_VARIABLE));
  /* CMAKE_CUDA_ARCHITECTURES lost its unsupported entries before `target` inherited or copied it.
   * If the project set an equal list instead, the original variable still has the same code for
   * every GPU. */
  bool is_inherited =
      !target->has_supplied_list && variable.changed && have_same_archs(&list, &variable.after);
  target->property_codes = ga_convert_archs_to_codes(is_inherited ? &variable.before : &list);
  if (target->has_supplied_list)
    target->default_codes = ga_convert_archs_to_codes(&variable.before);
  if (is_inherited || (target->has_supplied_list && !ga_arch_list_equals(&list, &variable.before)))
    ga_arch_list_merge(&target->archs_before_fitting, &variable.before);
}
