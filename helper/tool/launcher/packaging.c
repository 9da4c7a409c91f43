/* Handles a packaging variable, such as SOURCE_DATE_EPOCH, that is set during the build. `gpuarch
 * run` writes replacement environment entries to GA_PACKAGING_FILE, and the preload library applies
 * them in each process that has a packaging variable. */
#include "launcher.h"

#include "../../core/resolve/packaging_variables.h"

static const char *const packaging_variable_names[] = {GA_PACKAGING_VARIABLES};

ga_string_list ga_set_command_packaging_variables(const ga_string_list *command) {
  ga_string_list names = {0};
  for (int i = 0; i < GA_ARRAY_LENGTH(packaging_variable_names); i++)
    for (int j = 0; j < command->count; j++) {
      const char *name = packaging_variable_names[i];
      const char *value = ga_strip_prefix(command->items[j], ga_format_string("%s=", name));
      if (value && !ga_os_get_env(name)) {
        ga_os_set_env(name, value);
        ga_string_list_append(&names, name);
      }
    }
  return names;
}

ga_plan ga_create_packaging_plan(const ga_plan *plan) {
  ga_plan packaging = *plan;
  packaging.fallback = plan->context->settings[GA_SET_FALLBACK].text;
  packaging.has_local_gpus = false;
  packaging.request = (ga_request){0};
  if (!packaging.fallback ||
      ga_parse_request(packaging.fallback, &packaging.grammar, &packaging.request) ||
      !ga_select_archs(&plan->rules, &packaging.request).count) {
    packaging.fallback = "portable";
    packaging.request = (ga_request){.keywords = GA_KEYWORD_PORTABLE};
  }
  /* In a request such as "auto;A100", the named GPUs remain. */
  ga_arch_list_merge(&packaging.request.literal_archs, &plan->request.literal_archs);
  for (int i = 0; i < plan->request.requirement_count; i++)
    if (!plan->request.requirements[i].is_local)
      ga_request_add_requirement(&packaging.request, plan->request.requirements[i]);
  packaging.list = ga_select_archs(&plan->rules, &packaging.request);
  packaging.text = ga_arch_list_format(&packaging.list);
  return packaging;
}

void ga_write_packaging_file(const char *run_directory, const ga_string_map *local_variables,
                             const ga_string_map *packaging_variables) {
  ga_string_buffer text = {0};
  for (int i = 0; i < local_variables->keys.count; i++) {
    const char *name = local_variables->keys.items[i];
    const char *value = ga_string_map_get(packaging_variables, name);
    const char *old_entry = ga_format_string("%s=%s", name, local_variables->values.items[i]);
    /* The preload library cannot remove an entry, so an unset variable is renamed instead. */
    const char *new_entry =
        value ? ga_format_string("%s=%s", name, value) : ga_format_string("_GPUARCH_NO_%s=", name);
    if (!strchr(old_entry, '\n') && !strchr(new_entry, '\n'))
      ga_buffer_append_item(&text, "\n", "%s\n%s", old_entry, new_entry);
  }
  ga_write_file(ga_format_string("%s/" GA_PACKAGING_FILE, run_directory),
                ga_buffer_get_string(&text));
}

/* Applies GA_PACKAGING_FILE to the environment of a tool that was intercepted by a link on PATH,
 * and therefore does not load the preload library. */
void ga_apply_packaging_file(void) {
  const char *run_directory = ga_get_nonempty_env(GA_RUN_DIRECTORY);
  bool is_packaging = false;
  for (int i = 0; i < GA_ARRAY_LENGTH(packaging_variable_names); i++)
    is_packaging |= ga_convert_blank_to_null(ga_os_get_env(packaging_variable_names[i])) != nullptr;
  if (!run_directory || !is_packaging)
    return;
  ga_string_list entries = ga_split_string(
      ga_read_small_file(ga_format_string("%s/" GA_PACKAGING_FILE, run_directory)), "\r\n");
  for (int i = 0; i + 1 < entries.count; i += 2) {
    const char *name = ga_copy_substring(entries.items[i], strcspn(entries.items[i], "="));
    if (ga_string_equals(ga_os_get_env(name), ga_find_after(entries.items[i], "=")))
      ga_os_set_env(name, ga_strip_prefix(entries.items[i + 1], ga_format_string("%s=", name)));
  }
}
