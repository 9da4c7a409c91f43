/* Sets the environment in which `gpuarch run` starts a build. */
#include "launcher.h"
#include "toolchain.h"

static const char *prepend_value(const char *value, const char *separator, const char *old_value) {
  return old_value && *old_value ? ga_format_string("%s%s%s", value, separator, old_value) : value;
}

static void prepend_to_env(const char *name, const char *separator, const char *value) {
  ga_os_set_env(name, prepend_value(value, separator, ga_os_get_env(name)));
}

static void set_env_if_unset(const char *name, const char *value) {
  if (!ga_get_nonempty_env(name))
    ga_os_set_env(name, value);
}

/* The CMake autofill script rereads the exported settings in other working directories, so paths
 * must be absolute. */
static void export_settings(const ga_context *context, const ga_plan *plan) {
  for (int id = 0; id < GA_SETTING_COUNT; id++) {
    const char *name = ga_setting_definitions[id].name;
    const char *value = ga_get_explicit_setting(context, name)
                            ? ga_get_explicit_setting(context, name)
                            : ga_get_nonempty_env(name);
    bool is_path = id == GA_SET_CUDA_COMPILER || id == GA_SET_CUDA_TOOLKIT_ROOT_DIR ||
                   id == GA_SET_DEVICE_QUERY || id == GA_SET_FSROOT;
    if (value)
      ga_os_set_env(name, is_path && ga_get_file_type(value) != GA_FILE_MISSING
                              ? ga_get_absolute_path(value)
                              : value);
  }
  /* Export the resolved GPUs, so that @FILE inputs are read and schedulers queried only once. */
  const char *request = ga_get_nonempty_env("GPUARCH_ARCHITECTURES");
  if (!request)
    request = ga_get_nonempty_env("CUDAARCHS") ? ga_get_nonempty_env("CUDAARCHS")
                                               : context->settings[GA_SET_DEFAULT].text;
  bool resolved =
      !plan->fallback && (context->file_dependencies.count || plan->request.clusters.count);
  ga_fit_parameters fitting = ga_plan_get_fit_parameters(plan);
  /* Prefer GPU names, because a numeric architecture list would raise the PTX level. */
  if (resolved)
    request = fitting.should_narrow ? ga_format_gpu_request(&fitting) : plan->text;
  ga_os_set_env("GPUARCH_ARCHITECTURES", request);
}

/* Returns the variables whose values depend on the GPUs. `key_path` is the file to create for
 * ccache's key. */
static ga_string_map get_gpu_variables(ga_context *context, const ga_plan *plan,
                                       const ga_run_state *state, const char *key_path) {
  ga_string_map variables = ga_get_arch_variables(context, plan, true);
  for (int i = 0; i < variables.keys.count; i++) {
    const char *name = variables.keys.items[i];
    const char *old_value = ga_get_nonempty_env(name);
    if (ga_is_user_specified_arch_variable(plan, name))
      variables.values.items[i] = ga_format_string("%s", old_value);
    else if (old_value && !ga_string_equals(old_value, variables.values.items[i]) &&
             !ga_string_equals(name, "CUDAARCHS"))
      ga_log_message(context, GA_LOG_NOTICE, "%s is %s for this command, instead of %s.", name,
                     ga_quote_string(variables.values.items[i]), ga_quote_string(old_value));
  }
  ga_string_map_set(&variables, GA_RUN_STATE, ga_run_state_serialize(state));
  const char *torch_directory = ga_get_torch_extensions_directory(state);
  if (torch_directory)
    ga_string_map_set(&variables, "TORCH_EXTENSIONS_DIR", torch_directory);
  /* A compiler cache that runs nvcc through a wrapper hashes the flags before GPUArch rewrites
   * them, so the run state's key is added to the hash. */
  const char *key = ga_run_state_get_key(state);
  ga_write_file(key_path, key);
  ga_string_map_set(&variables, "CCACHE_EXTRAFILES",
                    prepend_value(key_path, GA_PATH_SEPARATOR, ga_os_get_env("CCACHE_EXTRAFILES")));
  ga_string_map_set(&variables, "SCCACHE_C_CUSTOM_CACHE_BUSTER",
                    prepend_value(key, " ", ga_os_get_env("SCCACHE_C_CUSTOM_CACHE_BUSTER")));
  return variables;
}

/* CCACHE_EXTRAFILES overrides ccache's extra_files_to_hash setting, so an unset variable is
 * initialized from that setting. */
static void export_ccache_extra_files(const ga_context *context) {
  const char *ccache =
      ga_get_nonempty_env("CCACHE_EXTRAFILES") ? nullptr : ga_find_program("ccache");
  ga_subprocess *subprocess =
      ccache ? ga_subprocess_start_program(context->timeout_seconds, ccache, "-k",
                                           "extra_files_to_hash", nullptr)
             : nullptr;
  if (subprocess && !ga_subprocess_get_error(subprocess))
    ga_os_set_env("CCACHE_EXTRAFILES",
                  ga_trim_string(ga_buffer_get_string(&subprocess->stdout_buffer), "\r\n"));
}

static void export_gpu_variables(ga_context *context, const ga_plan *plan,
                                 const ga_run_state *state, const char *run_directory) {
  export_ccache_extra_files(context);
  const char *key_path = ga_format_string("%s/" GA_CACHE_KEY_FILE, run_directory);
  ga_string_map variables = get_gpu_variables(context, plan, state, key_path);
  if (plan->has_local_gpus && !plan->target_machine.is_native) {
    ga_plan packaging_plan = ga_create_packaging_plan(plan);
    ga_run_state packaging_state = ga_create_run_state(&packaging_plan);
    packaging_state.user_specified_archs = state->user_specified_archs;
    packaging_state.is_packaging = true;
    ga_context silent_context = {0};
    ga_string_map packaging_variables =
        get_gpu_variables(&silent_context, &packaging_plan, &packaging_state,
                          ga_format_string("%s-packaging", key_path));
    ga_write_packaging_file(run_directory, &variables, &packaging_variables);
  }
  for (int i = 0; i < variables.keys.count; i++)
    ga_os_set_env(variables.keys.items[i], variables.values.items[i]);
}

static bool enable_preload_library(const char *run_directory) {
  const char *library = ga_find_installed_library("gpuarch-preload.so");
  const char *link = ga_format_string("%s/preload.so", run_directory);
  if (library && strpbrk(library, " :")) /* LD_PRELOAD cannot escape spaces or colons. */
    library = strpbrk(link, " :") || ga_link_executable(library, link) ? nullptr : link;
  if (!library)
    return false;
  const char *old_value = ga_get_nonempty_env("LD_PRELOAD");
  if (!old_value || !strstr(old_value, library))
    ga_os_set_env("LD_PRELOAD",
                  old_value ? ga_format_string("%s:%s", old_value, library) : library);
  /* Without this option AddressSanitizer aborts, because its runtime is not the first library
   * loaded. */
  prepend_to_env("ASAN_OPTIONS", ":", "verify_asan_link_order=0");
  return true;
}

static const char *quote_if_has_space(const char *path) {
  return strchr(path, ' ') ? ga_format_string("\"%s\"", path) : path;
}

static void add_tool_links_to_path(ga_context *context, const ga_plan *plan,
                                   const char *run_directory) {
  ga_string_list tools = ga_split_string(GA_LINKED_TOOLS, " ");
  const char *link_directory = ga_format_string("%s/bin", run_directory);
  const char *failure = ga_create_directory(link_directory);
  for (int i = 0; i < tools.count && !failure; i++)
    if (ga_find_program(tools.items[i]))
      failure = ga_link_executable(
          ga_get_executable_path(),
          ga_format_string("%s/%s" GA_EXECUTABLE_SUFFIX, link_directory, tools.items[i]));
  if (failure)
    ga_report_error(context, GA_EXIT_BAD_INPUT, "%s cannot be written: %s.",
                    ga_quote_string(link_directory), failure);
  prepend_to_env("PATH", GA_PATH_SEPARATOR, link_directory);

  /* pip invokes CMake and nvcc by absolute path, which bypasses the tool links on PATH. */
  const char *script = ga_find_installed_cmake_script();
  if (script)
    prepend_to_env("CMAKE_ARGS", " ", quote_if_has_space(ga_format_string("-C%s", script)));
  set_env_if_unset("PYTORCH_NVCC",
                   ga_format_string("%s nvcc", quote_if_has_space(ga_get_executable_path())));
  /* Without CUDAToolkit_ROOT, FindCUDAToolkit would derive the toolkit root from the directory of
   * the nvcc link. */
  if (plan->toolkit.root && !ga_get_nonempty_env("CUDAToolkit_ROOT")) {
    ga_os_set_env("CUDAToolkit_ROOT", plan->toolkit.root);
    ga_os_set_env(GA_EXPORTED "CUDAToolkit_ROOT", plan->toolkit.root);
  }
}

bool ga_prepare_build_environment(ga_context *context, const ga_plan *plan,
                                  const ga_run_state *state, const char *run_directory,
                                  bool allows_preload) {
  export_settings(context, plan);
  ga_os_set_env(GA_RUN_DIRECTORY, run_directory);
  export_gpu_variables(context, plan, state, run_directory);
  ga_export_toolchain(context, plan, run_directory);
  ga_os_set_env(GA_RUN_PROGRAM, ga_get_executable_path());
  ga_os_set_env(GA_RUN_CONFIGURING, nullptr);
  ga_os_set_env(GA_RUN_IN_CONFIGURE_SCRIPT, nullptr);
  if (allows_preload && enable_preload_library(run_directory))
    return true;
  add_tool_links_to_path(context, plan, run_directory);
  ga_prepare_installer_invocation(state, GA_TOOL_PIP, nullptr, &(ga_string_list){0});
  ga_prepare_installer_invocation(state, GA_TOOL_UV, nullptr, &(ga_string_list){0});
  return false;
}
