/* Changes the properties of CMake targets and source files, in the model and in CMake. */
#include "project.h"

#include <stdlib.h>

typedef struct {
  const char *property, *value, *target_name;
} property_update;

void ga_set_property(const ga_project *project, ga_cmake_target *target, ga_section *source,
                     const char *property, const char *value) {
  ga_string_map_set(source ? &source->fields : &target->properties->fields, property, value);
  if (source)
    ga_emit_action(project->invocation, "source", ga_format_string("%s;%s", property, target->name),
                   value, ga_get_field(source, "PATH"));
  else
    ga_string_list_append_unique(&target->changed_properties, property);
}

static int compare_property_updates(const void *left_item, const void *right_item) {
  const property_update *left = (const property_update *)left_item;
  const property_update *right = (const property_update *)right_item;
  int order = strcmp(left->property, right->property);
  return order ? order : strcmp(left->value, right->value);
}

/* CMake targets that get the same value share one action, because each action costs CMake about
 * twenty commands. */
void ga_emit_target_properties(const ga_project *project) {
  property_update *updates = NULL;
  int count = 0;
  for (const ga_cmake_target *target = project->targets;
       target < project->targets + project->target_count; target++)
    for (int i = 0; i < target->changed_properties.count; i++) {
      const char *property = target->changed_properties.items[i];
      const char *value = ga_get_field(target->properties, property);
      property_update update = {property, value ? value : "", target->name};
      GA_ARRAY_APPEND(updates, count, update);
    }
  if (!updates)
    return;
  qsort(updates, (size_t)count, sizeof *updates, compare_property_updates);
  ga_string_buffer names = {0};
  for (int i = 0; i < count; i++) {
    ga_buffer_append(&names, ";%s", updates[i].target_name);
    if (i + 1 < count && !compare_property_updates(&updates[i], &updates[i + 1]))
      continue;
    ga_emit_action(project->invocation, "target",
                   ga_format_string("%s%s", updates[i].property, names.bytes), updates[i].value,
                   NULL);
    names = (ga_string_buffer){0};
  }
}
