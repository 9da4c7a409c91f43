/* The variables that find_package(GPUArch) sets. */
#include "configure.h"

static void set_result_variable(ga_invocation *invocation, const char *name, const char *value) {
  ga_emit_set_variable(invocation, ga_format_string("GPUArch_%s", name), value ? value : "");
}

static void set_machine_results(ga_invocation *invocation, const ga_plan *plan) {
  ga_string_list capabilities = {0};
  ga_string_list names = {0};
  for (int i = 0; i < plan->machine.gpus.count; i++) {
    ga_string_list_append(&capabilities, ga_format_capability(plan->machine.gpus.items[i].cc));
    ga_string_list_append(&names, plan->machine.gpus.items[i].name);
  }
  set_result_variable(invocation, "GPU_FOUND", names.count ? "TRUE" : "FALSE");
  set_result_variable(invocation, "CAPABILITIES", ga_format_cmake_list(&capabilities));
  set_result_variable(invocation, "GPU_NAMES", ga_format_cmake_list(&names));
  set_result_variable(invocation, "BEST_GPU",
                      names.count ? ga_format_string("%d", ga_find_best_gpu(&plan->machine.gpus))
                                  : "");
  set_result_variable(invocation, "DRIVER_CUDA_VERSION", ga_format_cuda_version(plan->driver_cuda));
}

static const char *format_plan_arch_list(const ga_plan *plan, const char *format) {
  const char *text = plan->text ? ga_format_archs_for_tool(ga_find_arch_format(format), &plan->list,
                                                           &plan->request.literal_archs)
                                      .text
                                : NULL;
  return text ? text : "";
}

static void add_cache_line(ga_string_buffer *script, const char *name, const char *value) {
  if (value)
    ga_buffer_append(script, "set(%s %s CACHE STRING \"From the parent's GPUArch\" FORCE)\n", name,
                     ga_quote_cmake_string(value));
}

/* Returns a -C script argument, because a list cannot be an element of another CMake list. */
static const char *format_child_arguments(ga_invocation *invocation, const ga_plan *plan) {
  const ga_build_info *build = &invocation->context->build;
  const char *host = ga_cache_get(invocation->context, "CHILD_HOST");
  /* CMake may set the host compiler later, which must not reconfigure the child project. */
  if (!build->is_compiler_locked || !ga_cache_get(invocation->context, "CUDA")) {
    host = invocation->state.host_compiler;
    host = host ? host : ga_get_variable(invocation, "CMAKE_CUDA_HOST_COMPILER");
    ga_cache_set(invocation->context, "CHILD_HOST", host ? host : "");
  }
  ga_string_buffer script = {0};
  add_cache_line(&script, GA_CMAKE_ARCHITECTURES, plan->text);
  add_cache_line(&script, "CMAKE_CUDA_COMPILER", plan->installed_toolkit.compiler);
  add_cache_line(&script, "CUDAToolkit_ROOT", plan->installed_toolkit.root);
  add_cache_line(&script, "CMAKE_CUDA_HOST_COMPILER", host);
  /* The hash in the file name makes ExternalProject reconfigure when the content changes. */
  uint32_t hash = (uint32_t)ga_hash_string(ga_buffer_get_string(&script));
  const char *path = ga_format_string("%s/child-%08x.cmake", build->work_directory, (unsigned)hash);
  ga_emit_action(invocation, "write", "file", ga_buffer_get_string(&script), path);
  return ga_format_string("-C%s", path);
}

void ga_emit_result_variables(ga_invocation *invocation, const ga_plan *plan) {
  const ga_toolkit *toolkit = &plan->toolkit;
  ga_string_list nvcc_flags = ga_split_string(format_plan_arch_list(plan, "nvcc"), " ");
  ga_arch_list numbers =
      plan->text ? ga_arch_list_get_capabilities(&plan->list) : (ga_arch_list){0};
  set_result_variable(invocation, "VERSION", GPUARCH_VERSION);
  set_result_variable(invocation, "ARCHITECTURES", plan->text);
  set_result_variable(invocation, "NUMBERS", ga_arch_list_format(&numbers));
  set_result_variable(invocation, "MIN_ARCHITECTURE",
                      numbers.count ? ga_format_arch_name(numbers.items[0]) : "");
  set_result_variable(invocation, "MAX_ARCHITECTURE",
                      numbers.count ? ga_format_arch_name(numbers.items[numbers.count - 1]) : "");
  set_result_variable(invocation, "CMAKE_ARGS",
                      plan->text ? format_child_arguments(invocation, plan) : "");
  set_result_variable(invocation, "SOURCE", plan->source);
  set_result_variable(invocation, "CUDA_COMPILER", toolkit->compiler);
  set_result_variable(invocation, "CUDA_VERSION", ga_format_cuda_version(toolkit->version));
  set_result_variable(invocation, "CUDA_TOOLKIT_ROOT_DIR", toolkit->root);
  set_result_variable(invocation, "MAX_CXX_STANDARD",
                      toolkit->version ? ga_format_string("%d", toolkit->max_cxx_standard) : "");
  set_result_variable(invocation, "NVCC_FLAGS", ga_format_cmake_list(&nvcc_flags));
  set_result_variable(invocation, "TORCH_LIST", format_plan_arch_list(plan, "torch"));
  set_machine_results(invocation, plan);
}

/* pip's libraries have only versioned names, so FindCUDAToolkit would not find them, or would use
 * another toolkit's libraries. */
static void set_versioned_library_paths(ga_invocation *invocation, const char *root) {
  const char *directory = ga_format_string("%s/lib", root);
  ga_string_list names = {0};
  if (ga_get_file_type(ga_format_string("%s/libcudart.so", directory)) == GA_FILE_MISSING)
    ga_expand_glob(directory, "libcudart.so.*", &names);
  for (names = names.count ? ga_list_directory_sorted(directory, NULL) : names; names.count;
       names.count--) {
    const char *file = *names.items++;
    const char *version = ga_strip_prefix(file, "lib") ? ga_find_after(file, ".so.") : NULL;
    if (ga_parse_integer(version) < 0)
      continue;
    const char *library = ga_copy_substring(file + 3, strcspn(file + 3, "."));
    const char *path = ga_format_string("%s/%s", directory, file);
    ga_emit_set_variable(invocation, ga_format_string("CUDA_%s_LIBRARY", library), path);
    if (ga_string_equals(library, "cudart")) {
      ga_emit_set_variable(invocation, "CUDA_CUDART", path);
      ga_emit_set_variable(invocation, "CUDA_CUDART_LIBRARY", path); /* for FindCUDA */
    }
  }
}

/* Makes enable_language, FindCUDAToolkit and FindCUDA use the same toolkit. */
void ga_emit_toolkit_hints(ga_invocation *invocation, const ga_plan *plan) {
  const ga_toolkit *toolkit = &plan->installed_toolkit;
  const ga_directory_state *state = &invocation->state;
  if (!toolkit->compiler)
    return;
  const char *root = toolkit->clang_version ? ga_toolkit_get_data_root(toolkit) : toolkit->root;
  root = ga_find_nvcc_in_root(root) ? root : toolkit->root;
  /* CUDACXX is set even if nvcc is on PATH, because CMake prefers an nvcc in the directory of the
   * C++ compiler. */
  if (state->is_before_enable) {
    if (!toolkit->is_from_cudacxx)
      ga_emit_action(invocation, "override_env", "CUDACXX", toolkit->compiler, NULL);
    ga_emit_action(invocation, "override_env", "CUDA_TOOLKIT_ROOT", root, NULL);
  }
  /* In a project older than CMake 3.12, CUDAToolkit_ROOT causes a policy warning. */
  if (!state->autofill) {
    ga_emit_set_variable(invocation, "CUDAToolkit_ROOT", root);
    if (state->is_before_enable)
      ga_emit_action(invocation, "override_env", "CUDAToolkit_ROOT", root, NULL);
  } else if (!toolkit->is_on_path) {
    ga_emit_set_variable(invocation, "CUDAToolkit_NVCC_EXECUTABLE", ga_find_nvcc_in_root(root));
  }
  /* Older versions of FindCUDAToolkit do not find conda's headers. */
  if (ga_get_file_type(ga_format_string("%s/include/cuda_runtime.h", toolkit->root)) ==
          GA_FILE_MISSING &&
      ga_find_toolkit_file(toolkit->root, "include/cuda_runtime.h"))
    ga_emit_set_variable(invocation, "CUDAToolkit_INCLUDE_DIR",
                         ga_format_string("%s/include", ga_toolkit_get_data_root(toolkit)));
  set_versioned_library_paths(invocation, toolkit->root);
  const ga_build_info *build = &invocation->context->build;
  if (build->toolkit_variables[GA_TOOLKIT_BY_COMPILER].text && !build->is_compiler_locked &&
      ga_string_equals(toolkit->compiler_variable, "GPUARCH_CUDA_COMPILER"))
    ga_emit_set_variable(invocation, "CMAKE_CUDA_COMPILER", toolkit->compiler);
}

static void find_mpi_component(ga_invocation *invocation) {
  const char *preset = ga_get_variable(invocation, "GPUArch_MPI_CUDA_AWARE");
  ga_mpi_info mpi = {"MPI", ga_is_cmake_true(preset) ? "YES" : "NO",
                     "set by GPUArch_MPI_CUDA_AWARE"};
  if (!preset || ga_string_equals(preset, invocation->state.mpi_cuda_aware) ||
      ga_string_equals(ga_string_to_upper(preset), "UNKNOWN")) {
    mpi = ga_query_mpi(invocation->context);
    invocation->state.mpi_cuda_aware = mpi.cuda_aware;
  }
  set_result_variable(invocation, "MPI_CUDA_AWARE", mpi.cuda_aware);
  ga_emit_status(invocation, "GPUArch: CUDA-aware %s: %s (%s)",
                 ga_escape_unprintable(mpi.name ? mpi.name : "MPI"), mpi.cuda_aware, mpi.reason);
}

const char *ga_find_components(ga_invocation *invocation) {
  const char *expected = ga_get_variable(invocation, "GPUArch_FIND_COMPONENTS");
  for (ga_string_list names = ga_split_string(expected ? expected : "", ";"); names.count;
       names.count--) {
    const char *name = *names.items++;
    set_result_variable(invocation, ga_format_string("%s_FOUND", name),
                        ga_string_equals(name, "MPI") ? "TRUE" : "FALSE");
    if (ga_string_equals(name, "MPI"))
      find_mpi_component(invocation);
    else if (ga_is_cmake_true(
                 ga_get_variable(invocation, ga_format_string("GPUArch_FIND_REQUIRED_%s", name))))
      return ga_format_string("%s is not a component; the only one is MPI", ga_quote_string(name));
  }
  return NULL;
}
