/* Autofill for the commands that run during the build, which the audit cannot read. */
#include "../audit/project.h"

static const char *get_autofill_path(const ga_invocation *invocation) {
  /* Under `gpuarch run`, the build directory has a script that works after GPUArch is
   * uninstalled. */
  const char *binary_directory = invocation->context->build.work_directory;
  for (int i = 0; i < 3; i++) /* Strip the three components of CMakeFiles/GPUArch/steps. */
    binary_directory = ga_get_parent_directory(binary_directory);
  const char *script = ga_format_string(
      "%s/" GA_STORED_MODULE_DIRECTORY "/" GA_STORED_AUTOFILL_FILE, binary_directory);
  if (ga_get_file_type(script) == GA_FILE_REGULAR)
    return script;
  const char *module =
      ga_find_after(ga_get_variable(invocation, "_MODULE"), ";"); /* _MODULE is "VERSION;PATH". */
  const char *sibling =
      ga_format_string("%s/" GA_STORED_AUTOFILL_FILE, ga_get_parent_directory(module));
  return ga_get_file_type(sibling) == GA_FILE_REGULAR ? sibling
                                                      : module; /* The bundle is one CMake file. */
}

/* The request is set in the environment, so that a -D from the parent project takes precedence. */
static const char *format_preload_script(const ga_invocation *invocation,
                                         const ga_cmake_target *target) {
  const ga_directory_state *state = &invocation->state;
  ga_string_buffer text = {0};
  ga_buffer_append(
      &text, GA_STORED_PRELOAD_HEADING "set(CMAKE_PROJECT_INCLUDE_BEFORE %s CACHE STRING \"\")\n",
      ga_quote_cmake_string(get_autofill_path(invocation)));
  ga_buffer_append(&text, "set(" GA_STORED_CACHE_PREFIX GA_EXTERNAL_PROJECT_KEY
                          " ON CACHE INTERNAL \"\")\n");
  const char *list = ga_get_field(target->directory, GA_CMAKE_ARCHITECTURES);
  bool is_project_list =
      state->fits_project_lists && list && !ga_string_equals(list, state->cmake_value);
  ga_buffer_append(&text,
                   "set(" GA_STORED_CACHE_PREFIX GA_PARENT_LIST_KEY " %s CACHE INTERNAL \"\")\n",
                   ga_quote_cmake_string(is_project_list ? list : ""));
  /* Request GPUs, because a numeric architecture list would raise the PTX level. Only a list with
   * an a or f variant must be passed as numbers. */
  ga_fit_parameters fitting = ga_get_fit_parameters(state);
  const char *request = !state->narrow ? "auto"
                        : ga_strip_arch_variants(state->cmake_value) != state->cmake_value
                            ? state->cmake_value
                            : ga_format_gpu_request(&fitting);
  ga_buffer_append(&text, "set(ENV{GPUARCH_ARCHITECTURES} %s)\n", ga_quote_cmake_string(request));
  if (!state->narrow)
    ga_buffer_append(&text, "set(ENV{GPUARCH_PROBES} none)\nset(ENV{GPUARCH_FALLBACK} %s)\n",
                     ga_quote_cmake_string(state->cmake_value));
  if (state->compiler)
    ga_buffer_append(&text, "set(ENV{CUDACXX} %s)\n", ga_quote_cmake_string(state->compiler));
  return ga_buffer_get_string(&text);
}

/* Writes the PreLoad.cmake that CMake reads from the external project's build directory. Returns
 * false if the project has a build step but the script cannot be applied to it. */
static bool write_preload_script(ga_invocation *invocation, const ga_cmake_target *target) {
  const ga_section *properties = target->properties;
  const char *command = ga_get_field(properties, "_EP_CONFIGURE_COMMAND");
  if (!command || (ga_is_cmake_true(command) && !strstr(command, "cmake")))
    return !ga_get_field(properties, "_EP_BUILD_COMMAND");
  const char *path =
      ga_format_string("%s/PreLoad.cmake", ga_get_field(properties, "_EP_BINARY_DIR"));
  const char *existing = ga_read_small_file(path);
  const char *script = format_preload_script(invocation, target);
  if (ga_is_cmake_true(ga_get_field(properties, "_EP_BUILD_IN_SOURCE")) ||
      (*existing && !ga_strip_prefix(existing, GA_STORED_PRELOAD_HEADING)))
    return false;
  if (ga_string_equals(existing, script))
    return true;
  ga_emit_action(invocation, "write", "file", script, path);
  /* ExternalProject reruns its configure step when `trigger` is newer than the step's stamp
   * file. */
  const char *trigger = ga_format_string("%s/%s-cfgcmd.txt",
                                         ga_get_field(properties, "_EP_TMP_DIR"), properties->name);
  if (*existing && ga_get_file_type(trigger) == GA_FILE_REGULAR)
    ga_emit_action(invocation, "write", "file", ga_read_small_file(trigger), trigger);
  return true;
}

/* CMake has no property that lists custom commands, so this searches SOURCES for their outputs. */
static bool has_custom_nvcc_output(const ga_cmake_target *target) {
  const char *sources = ga_get_field(target->properties, "SOURCES");
  for (ga_string_list files = ga_split_string(sources ? sources : "", ";"); files.count;
       files.count--) {
    const char *file = ga_get_base_name(files.items[files.count - 1]);
    const char *extension = strrchr(file, '.');
    if (extension && ga_has_token(".ptx .cubin .fatbin .optixir", extension) &&
        !strstr(file, "_generated_"))
      return true;
  }
  return false;
}

void ga_propagate_autofill(const ga_project *project) {
  ga_invocation *invocation = project->invocation;
  ga_string_list unreachable = {0};
  ga_string_list with_custom_commands = {0};
  for (int i = 0; i < project->linkable_count; i++) {
    const ga_cmake_target *target = &project->targets[i];
    if (ga_is_external_project(target) && !write_preload_script(invocation, target))
      ga_string_list_append(&unreachable, target->name);
    if (invocation->state.fits_project_lists && has_custom_nvcc_output(target))
      ga_string_list_append(&with_custom_commands, target->name);
  }
  if (unreachable.count)
    ga_emit_status(
        invocation,
        "GPUArch: Autofill does not reach these external projects: %s. If one uses CUDA, "
        "build with: gpuarch run -- cmake --build DIRECTORY",
        ga_escape_unprintable(ga_string_list_join(&unreachable, ", ")));
  if (!with_custom_commands.count)
    return;
  ga_log_message(invocation->context, GA_LOG_NOTICE,
                 "Autofill cannot fit the custom commands that generate GPU code for %s%s.",
                 ga_escape_unprintable(with_custom_commands.items[0]),
                 with_custom_commands.count > 1
                     ? ga_format_string(" and %d more targets", with_custom_commands.count - 1)
                     : "");
  ga_add_hint(invocation->context,
              "To fit them too, build with: gpuarch run -- cmake --build DIRECTORY");
}
