/* Exports the toolkit and the host compiler in the variables that build systems read. */
#include "toolchain.h"

/* Sets `name` and a copy with the prefix GA_EXPORTED, by which a nested GPUArch distinguishes
 * `value` from a user-specified value. */
static void export_toolchain_variable(const char *name, const char *value) {
  if (ga_string_equals(ga_os_get_env(name), value))
    return;
  ga_os_set_env(name, value);
  ga_os_set_env(ga_format_string(GA_EXPORTED "%s", name), value);
}

/* Prepends `directory` to the variable `name` and to its GA_EXPORTED copy, which records the
 * directories for ga_remove_toolchain_defaults to remove. */
static void prepend_search_directory(const char *name, const char *directory) {
  const char *marker = ga_format_string(GA_EXPORTED "%s", name);
  const char *variables[] = {name, marker};
  for (int i = 0; i < GA_ARRAY_LENGTH(variables); i++) {
    const char *old_value = ga_convert_blank_to_null(ga_os_get_env(variables[i]));
    ga_os_set_env(variables[i],
                  old_value ? ga_format_string("%s" GA_PATH_SEPARATOR "%s", directory, old_value)
                            : directory);
  }
}

void ga_remove_toolchain_defaults(void) {
  /* CUDAHOSTCXX overrides CMAKE_CUDA_HOST_COMPILER, and CMake omits the flags for directories in
   * CPATH and LIBRARY_PATH. Autofill still reads the GA_EXPORTED copy of CUDAHOSTCXX. */
  static const char *const names[] = {"CUDAHOSTCXX", "CPATH", "LIBRARY_PATH"};
  for (int i = 0; i < GA_ARRAY_LENGTH(names); i++) {
    const char *exported = ga_os_get_env(ga_format_string(GA_EXPORTED "%s", names[i]));
    const char *rest = exported ? ga_strip_prefix(ga_os_get_env(names[i]), exported) : nullptr;
    if (rest && (!*rest || *rest == *GA_PATH_SEPARATOR))
      ga_os_set_env(names[i], *rest ? rest + 1 : nullptr);
  }
}

static bool is_toolkit_location(ga_context *context, const ga_toolkit *toolkit, const char *value) {
  const char *nvcc = value ? ga_find_nvcc_in_root(value) : nullptr;
  ga_toolkit other = {.clang_version = toolkit->clang_version};
  if (ga_string_equals(value, toolkit->root))
    return true;
  if (nvcc)
    ga_toolkit_init_from_nvcc(context, nvcc, &other);
  other.compiler = toolkit->compiler;
  return nvcc && ga_is_same_toolkit(&other, toolkit);
}

static void export_toolkit_root(ga_context *context, const ga_toolkit *toolkit, const char *name) {
  const char *old_value = ga_get_env(context, name);
  if (is_toolkit_location(context, toolkit, old_value))
    return;
  if (old_value)
    ga_log_message(context, GA_LOG_NOTICE, "%s is %s for this command, instead of %s.", name,
                   ga_quote_string(toolkit->root), ga_quote_string(old_value));
  export_toolchain_variable(name, toolkit->root);
}

/* Inserts the directory of toolkit->nvcc in PATH before the first entry that contains an nvcc.
 * Prepending it could shadow the user's python with that of a conda environment. */
static void insert_toolkit_in_path(const ga_toolkit *toolkit) {
  const char *path = ga_os_get_env("PATH");
  const char *nvcc_on_path = ga_find_program("nvcc");
  if (!path || ga_string_equals(nvcc_on_path, toolkit->nvcc) ||
      (nvcc_on_path && toolkit->is_on_path && !toolkit->clang_version))
    return;
  const char *directory = ga_get_parent_directory(toolkit->nvcc);
  ga_string_list directories = {0};
  for (ga_string_list items = ga_split_string(path, GA_PATH_SEPARATOR); items.count;
       items.count--, items.items++) {
    if (directory && ga_find_program_in_path(*items.items, "nvcc")) {
      ga_string_list_append(&directories, directory);
      directory = nullptr;
    }
    ga_string_list_append(&directories, *items.items);
  }
  if (directory)
    ga_string_list_append(&directories, directory);
  ga_os_set_env("PATH", ga_string_list_join(&directories, GA_PATH_SEPARATOR));
}

/* pip installs only libNAME.so.N, so -lNAME would fail or resolve to another toolkit's library. */
static void link_versioned_libraries(const char *library_directory, const char *run_directory) {
  ga_string_list names = ga_list_directory_sorted(library_directory, nullptr);
  bool has_links = false;
  for (int i = 0; i < names.count; i++) {
    const char *version = ga_find_after(names.items[i], ".so.");
    if (ga_parse_integer(version) < 0)
      continue;
    const char *name = ga_copy_substring(names.items[i], (size_t)(version - 1 - names.items[i]));
    has_links |= ga_string_list_find(&names, name) < 0 &&
                 !ga_link_executable(ga_format_string("%s/%s", library_directory, names.items[i]),
                                     ga_format_string("%s/%s", run_directory, name));
  }
  if (has_links)
    prepend_search_directory("LIBRARY_PATH", run_directory);
}

/* Extends CPATH and LIBRARY_PATH, because builds pass ROOT/include and ROOT/lib64 to the host
 * compiler, and conda and pip toolkits may lack these directories. */
static void export_search_directories(const ga_toolkit *toolkit, const char *run_directory) {
  const char *data_root = ga_toolkit_get_data_root(toolkit);
  const char *library_directory = ga_format_string("%s/lib", data_root);
  if (*GA_EXECUTABLE_SUFFIX != 0 || ga_string_equals(toolkit->root, "/usr"))
    return;
  if (!ga_string_equals(data_root, toolkit->root))
    prepend_search_directory("CPATH", ga_format_string("%s/include", data_root));
  if (ga_get_file_type(ga_format_string("%s/lib64/libcudart_static.a", toolkit->root)) ||
      !ga_get_file_type(ga_format_string("%s/libcudart_static.a", library_directory)))
    return;
  prepend_search_directory("LIBRARY_PATH", library_directory);
  if (run_directory)
    link_versioned_libraries(library_directory, run_directory);
}

static void export_host_compiler(ga_context *context, const ga_plan *plan) {
  const ga_host_selection *host = &plan->host;
  ga_string_list link_flags = ga_list_toolchain_link_flags(context, &plan->toolkit, host);
  ga_os_set_env(GA_RUN_NVCC, context->build.is_compiler_locked ? nullptr : plan->toolkit.nvcc);
  ga_os_set_env(GA_RUN_HOST, host->needs_flag ? host->compiler.path : nullptr);
  ga_os_set_env(GA_RUN_USER_HOST, host->is_user_specified ? host->compiler.path : nullptr);
  ga_os_set_env(GA_RUN_LINK_FLAGS, ga_string_list_join(&link_flags, "\n"));
  if (!host->needs_flag || host->error)
    return;
  export_toolchain_variable("CUDAHOSTCXX", host->compiler.path);
  export_toolchain_variable("NVCC_CCBIN", host->compiler.path);
  /* PyTorch assumes that its C++ compiler is nvcc's host compiler, and would reject its version. */
  if (context->build.torch_cuda_version && !ga_get_env(context, "TORCH_DONT_CHECK_COMPILER_ABI"))
    ga_os_set_env("TORCH_DONT_CHECK_COMPILER_ABI", "1");
}

void ga_export_toolchain(ga_context *context, const ga_plan *plan, const char *run_directory) {
  const ga_toolkit *toolkit = &plan->toolkit;
  if (!toolkit->compiler)
    return;
  if (!toolkit->is_from_cudacxx)
    export_toolchain_variable("CUDACXX", toolkit->compiler);
  if (run_directory) {
    export_toolkit_root(context, toolkit, "CUDA_HOME");
    export_toolkit_root(context, toolkit, "CUDA_PATH");
    /* Only update an existing CUDAToolkit_ROOT: the variable causes a CMP0074 policy warning in a
     * project written for CMake before 3.12. */
    if (ga_get_env(context, "CUDAToolkit_ROOT"))
      export_toolkit_root(context, toolkit, "CUDAToolkit_ROOT");
    insert_toolkit_in_path(toolkit);
    export_search_directories(toolkit, run_directory);
  }
  export_host_compiler(context, plan);
}
