/* Enumerates the installed toolkits, for automatic selection, hints and `gpuarch doctor`. */
#include "toolchain.h"

#include <stdlib.h>

static int compare_toolkits_newest_first(const void *left, const void *right) {
  const ga_toolkit *first = left;
  const ga_toolkit *second = right;
  return first->version == second->version ? strcmp(first->root, second->root)
                                           : second->version - first->version;
}

ga_toolkit_list ga_list_installed_toolkits(ga_context *context) {
  static const char *const root_variables[] = {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"};
  ga_string_list search_paths = ga_list_default_toolkit_roots(context);
  for (int i = 0; i < GA_ARRAY_LENGTH(root_variables); i++)
    if (ga_get_env(context, root_variables[i]))
      ga_string_list_append(&search_paths, ga_get_env(context, root_variables[i]));
  const char *path = ga_get_env(context, "PATH");
  ga_string_list_extend(&search_paths, ga_split_string(path ? path : "", GA_PATH_SEPARATOR));
  ga_string_list_extend(&search_paths, ga_list_conda_environments(context));

  ga_toolkit_list toolkits = {0};
  ga_string_list visited_paths = {0};
  for (int i = 0; i < search_paths.count; i++) {
    const char *nvcc = ga_find_nvcc_in_root(search_paths.items[i]);
    ga_toolkit toolkit = {.origin = "found in a default location",
                          .source_id = GA_SOURCE_ID_INSTALLED};
    if (!nvcc || !ga_string_list_append_unique(&visited_paths, ga_get_real_path(nvcc)))
      continue;
    ga_toolkit_init_from_nvcc(context, nvcc, &toolkit);
    if (ga_string_list_append_unique(&visited_paths, ga_get_real_path(toolkit.root)) &&
        !ga_toolkit_query(context, &toolkit))
      GA_ARRAY_APPEND(toolkits.items, toolkits.count, toolkit);
  }
  if (toolkits.count)
    qsort(toolkits.items, (size_t)toolkits.count, sizeof *toolkits.items,
          compare_toolkits_newest_first);
  return toolkits;
}

const char *ga_suggest_installed_toolkit(ga_context *context, const ga_toolkit *current,
                                         const ga_toolkit_requirements *requirements) {
  ga_toolkit_list installed =
      current->compiler ? ga_list_installed_toolkits(context) : (ga_toolkit_list){0};
  const ga_toolkit *best = NULL;
  for (int i = 0; i < installed.count && !best; i++)
    if (!ga_evaluate_toolkit(context, &installed.items[i], requirements).penalty)
      best = &installed.items[i];
  if (!best || best->version == current->version)
    return "";
  /* A compiler setting takes precedence over a root directory, so suggest another compiler. */
  const char *option = ga_format_setting_usage(context, GA_SET_CUDA_TOOLKIT_ROOT_DIR, best->root);
  if (current->compiler_variable && !current->clang_version)
    option = context->is_module
                 ? ga_format_string("-D%s=%s", current->compiler_variable,
                                    ga_escape_unprintable(best->nvcc))
                 : ga_format_setting_usage(context, GA_SET_CUDA_COMPILER, best->nvcc);
  return ga_format_string("CUDA %s is installed: %s %s", ga_format_cuda_version(best->version),
                          context->is_module ? "reconfigure with --fresh and" : "choose it with",
                          option);
}
