/* Toolkit handling for find_package(GPUArch): compiler changes, version checks and required
 * flags. */
#include "configure.h"

/* Clears the cached toolkit if the user changed CMAKE_CUDA_COMPILER, because CMake then resets the
 * cache and reconfigures. */
void ga_handle_compiler_change(ga_invocation *invocation) {
  ga_context *context = invocation->context;
  const ga_cache_entry *entry = ga_get_cache_entry(invocation, "CMAKE_CUDA_COMPILER");
  if (!ga_cache_get(context, "COMPILER") || !entry->value ||
      !ga_is_command_line_entry(invocation, entry) ||
      !ga_string_equals(entry->value,
                        context->build.toolkit_variables[GA_TOOLKIT_BY_COMPILER].text) ||
      ga_string_equals(ga_find_program(entry->value), ga_cache_get(context, "COMPILER")) ||
      ga_string_equals(entry->value, ga_cache_get(context, "NAMED_CMAKE_CUDA_COMPILER")))
    return;
  ga_toolkit_clear_cache(context);
  ga_string_map_set(&invocation->sections->fields, "CUDAToolkit_BIN_DIR", "");
  context->build.toolkit_variables[GA_TOOLKIT_BY_LEGACY_ROOT].text = NULL;
}

bool ga_check_cudatoolkit_version(ga_invocation *invocation, const ga_toolkit *toolkit) {
  ga_context *context = invocation->context;
  const char *directory = ga_get_variable(invocation, "CUDAToolkit_BIN_DIR");
  const char *nvcc = directory ? ga_find_nvcc_in_root(directory) : NULL;
  ga_toolkit found = {0};
  if (!nvcc || ga_string_equals(ga_get_real_path(nvcc), ga_get_real_path(toolkit->nvcc)))
    return true;
  ga_toolkit_init_from_nvcc(context, nvcc, &found);
  if (ga_toolkit_query(context, &found) || found.version == toolkit->version)
    return true;
  ga_report_error(
      context, GA_EXIT_FAILURE,
      "find_package(CUDAToolkit) has already selected the headers and libraries of CUDA %s, but %s "
      "is %s.",
      ga_format_cuda_version(found.version), ga_toolkit_describe(toolkit),
      ga_format_cuda_version(toolkit->version));
  return ga_add_hint(context,
                     "Call find_package(GPUArch) before it, or set -DCUDAToolkit_ROOT=%s; "
                     "then " GA_FRESH_CONFIGURE_HINT ".",
                     ga_escape_unprintable(toolkit->root));
}

const char *ga_format_extra_flags(ga_invocation *invocation, const ga_plan *plan,
                                  ga_string_map extra) {
  /* Clang 21 and later embed PTX only with an explicit flag, which CMake passes only from version
   * 4.5. */
  const char *common = ga_string_map_get(&extra, GA_CMAKE_FLAGS);
  if (plan->toolkit.clang_version >= 21 &&
      !ga_is_cmake_version_at_least(invocation->sections, "CMAKE_VERSION", "4.5"))
    ga_string_map_set(&extra, GA_CMAKE_FLAGS,
                      ga_format_string("--cuda-include-ptx=all %s", common ? common : ""));
  const char *library_directory =
      plan->toolkit.compiler ? ga_get_unsearched_library_directory(&plan->toolkit) : NULL;
  if (library_directory && !plan->toolkit.clang_version)
    ga_string_map_set(&extra, GA_CMAKE_FLAGS,
                      ga_format_string(strchr(library_directory, ' ') ? "-L\"%s\" %s" : "-L%s %s",
                                       library_directory, common ? common : ""));
  ga_string_buffer lines = {0};
  for (int i = 0; i < extra.keys.count; i++) {
    const char *flags = ga_trim_string(
        ga_remove_arch_flags(extra.values.items[i], invocation->state.migrated_flags), " ");
    if (*flags)
      ga_buffer_append_item(&lines, "\n", "%s=%s", extra.keys.items[i], flags);
  }
  return lines.bytes;
}

void ga_emit_replacement_lines(ga_invocation *invocation, const ga_plan *plan) {
  for (ga_string_list lines = ga_plan_list_toolchain_replacements(plan); lines.count; lines.count--)
    ga_emit_status(invocation, "GPUArch: %s", *lines.items++);
}

void ga_resolve_toolchain_only(ga_invocation *invocation) {
  static const ga_detection_result no_machine; /* The GPUs do not constrain the toolkit. */
  ga_plan plan = {.controls_build = true,
                  .known_machine = &no_machine,
                  .flags = ga_collect_flags(invocation).common};
  if (!ga_plan_begin(invocation->context, &plan) || !plan.toolkit.compiler)
    return;
  ga_plan_resolve_toolchain_pair(&plan);
  if (!ga_toolkit_save_to_cache(invocation->context, &plan.toolkit))
    return;
  ga_store_toolchain(invocation, &plan);
  invocation->state.extra_flags = ga_format_extra_flags(invocation, &plan, (ga_string_map){0});
  ga_emit_replacement_lines(invocation, &plan);
  ga_emit_toolkit_hints(invocation, &plan);
}
