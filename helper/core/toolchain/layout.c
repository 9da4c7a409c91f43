/* Default installation directories of toolkits, and the directory layout within a toolkit. */
#include "toolchain.h"

static bool has_nvcc_profile(const char *nvcc) {
  return ga_get_file_type(ga_format_string("%s/nvcc.profile", ga_get_parent_directory(nvcc))) ==
         GA_FILE_REGULAR;
}

const char *ga_find_toolkit_file(const char *root, const char *name) {
  ga_string_list paths = {0};
  const char *cpu = ga_get_host_cpu();
  ga_expand_glob(root, name, &paths);
  ga_expand_glob(root,
                 ga_format_string("targets/%s-linux/%s",
                                  ga_string_equals(cpu, "aarch64") ? "sbsa" : cpu, name),
                 &paths);
  if (!paths.count)
    ga_expand_glob(root, ga_format_string("targets/*/%s", name), &paths);
  return paths.count ? paths.items[0] : NULL;
}

const char *ga_toolkit_get_data_root(const ga_toolkit *toolkit) {
  const char *header = ga_find_toolkit_file(toolkit->root, "include/cuda_runtime.h");
  return header ? ga_get_parent_directory(ga_get_parent_directory(header)) : toolkit->root;
}

/* Reads the toolkit root from the output of `nvcc -v`, for an `nvcc` that is a wrapper script or a
 * ccache symlink. */
static const char *query_toolkit_root(ga_context *context, const char *nvcc) {
  const char *output = ga_subprocess_get_output(
      ga_subprocess_start_program(context->timeout_seconds, nvcc, "-v", "gpuarch", NULL));
  const char *bin_directory = ga_find_after(output, "#$ _HERE_=");
  const char *top_directory = ga_find_after(output, "#$ TOP=");
  if (bin_directory)
    return ga_get_parent_directory(
        ga_get_real_path(ga_copy_substring(bin_directory, strcspn(bin_directory, "\r\n"))));
  return top_directory
             ? ga_get_real_path(ga_copy_substring(top_directory, strcspn(top_directory, "\r\n")))
             : NULL;
}

void ga_toolkit_init_from_nvcc(ga_context *context, const char *nvcc, ga_toolkit *toolkit) {
  const char *real_path = ga_get_real_path(nvcc);
  bool is_real_nvcc = has_nvcc_profile(real_path);
  /* nvcc reads nvcc.profile from the directory of argv[0], so resolve a symlink whose directory has
   * no nvcc.profile. */
  toolkit->compiler = toolkit->nvcc = is_real_nvcc && !has_nvcc_profile(nvcc) ? real_path : nvcc;
  const char *prefix =
      ga_get_parent_directory(ga_get_parent_directory(is_real_nvcc ? real_path : nvcc));
  const char *root = is_real_nvcc ? prefix : query_toolkit_root(context, nvcc);
  /* Debian installs nvcc in PREFIX/lib/nvidia-cuda-toolkit, and headers and libraries in
   * PREFIX. */
  if (root && ga_string_equals(ga_get_base_name(root), "nvidia-cuda-toolkit"))
    root = ga_get_parent_directory(ga_get_parent_directory(root));
  toolkit->root = root ? root : prefix;
}

const char *ga_find_nvcc_in_root(const char *root) {
  const char *nvcc = ga_find_program(ga_format_string("%s/bin/nvcc", root));
  return nvcc ? nvcc : ga_find_program(ga_format_string("%s/nvcc", root));
}

bool ga_is_same_toolkit(const ga_toolkit *left, const ga_toolkit *right) {
  return ga_string_equals(ga_get_real_path(left->root), ga_get_real_path(right->root)) &&
         left->clang_version == right->clang_version &&
         (!left->clang_version ||
          ga_string_equals(ga_get_real_path(left->compiler), ga_get_real_path(right->compiler)));
}

/* CUDA 13.0 from pip has its libraries in lib, but its nvcc.profile searches lib64. */
const char *ga_get_unsearched_library_directory(const ga_toolkit *toolkit) {
  const char *root = toolkit->root;
  const char *profile = ga_read_small_file(ga_format_string("%s/bin/nvcc.profile", root));
  bool is_unsearched =
      strstr(profile, "/lib$(_TARGET_SIZE_)") &&
      ga_get_file_type(ga_format_string("%s/lib64", root)) == GA_FILE_MISSING &&
      ga_get_file_type(ga_format_string("%s/targets", root)) == GA_FILE_MISSING &&
      ga_get_file_type(ga_format_string("%s/lib/libcudart_static.a", root)) == GA_FILE_REGULAR;
  return is_unsearched ? ga_format_string("%s/lib", root) : NULL;
}

static ga_string_list list_active_environments(ga_context *context) {
  const char *prefixes[] = {ga_get_env(context, "CONDA_PREFIX"), ga_get_env(context, "VIRTUAL_ENV"),
                            context->build.python_prefix};
  ga_string_list environments = {0};
  for (int i = 0; i < GA_ARRAY_LENGTH(prefixes); i++)
    if (prefixes[i])
      ga_string_list_append_unique(&environments, prefixes[i]);
  return environments;
}

/* Lists the active conda environments, and those that conda, mamba and micromamba record in
 * ~/.conda/environments.txt. */
ga_string_list ga_list_conda_environments(ga_context *context) {
  const char *home = ga_get_env(context, *GA_EXECUTABLE_SUFFIX ? "USERPROFILE" : "HOME");
  ga_string_list environments = list_active_environments(context);
  if (home)
    ga_string_list_extend(
        &environments,
        ga_split_lines(ga_read_small_file(ga_format_string("%s/.conda/environments.txt", home))));
  for (int i = environments.count - 1; i >= 0; i--)
    ga_expand_glob(environments.items[i], "Library", &environments);
  return environments;
}

const char *ga_explain_incomplete_wheel(ga_context *context, const char *root) {
  ga_string_list found = {0};
  if (root && strstr(root, "cuda_nvcc"))
    ga_expand_glob(root, "bin/ptxas*", &found);
  for (ga_string_list prefixes = list_active_environments(context); prefixes.count && !root;
       prefixes.count--, prefixes.items++) {
    ga_expand_glob(*prefixes.items, "lib/python*/site-packages/nvidia/cuda_nvcc", &found);
    ga_expand_glob(*prefixes.items, "Lib/site-packages/nvidia/cuda_nvcc", &found);
  }
  return found.count
             ? ". The wheels nvidia-cuda-nvcc-cu11 and nvidia-cuda-nvcc-cu12 have ptxas, but "
               "no nvcc. For CUDA 13: pip install nvidia-cuda-nvcc nvidia-cuda-runtime "
               "nvidia-cuda-cccl"
             : "";
}

ga_string_list ga_list_default_toolkit_roots(ga_context *context) {
  ga_string_list roots = {0};
  ga_expand_glob("/usr/local", "cuda*", &roots);
  ga_expand_glob("/opt", "cuda*", &roots);
  ga_expand_glob("/opt/nvidia/hpc_sdk", "Linux_*/2*/cuda/1*", &roots);
  ga_expand_glob("/usr/lib", "nvidia-cuda-toolkit", &roots);
  ga_expand_glob(ga_get_env(context, "NVHPC_ROOT"), "cuda/1*", &roots);
  ga_expand_glob(ga_get_env(context, "ProgramW6432"), "NVIDIA GPU Computing Toolkit/CUDA/v*",
                 &roots);
  for (ga_string_list prefixes = list_active_environments(context); prefixes.count;
       prefixes.count--) {
    const char *prefix = *prefixes.items++;
    ga_string_list_append(&roots, prefix);
    ga_expand_glob(prefix, "Library", &roots);
    ga_expand_glob(prefix, "lib/python*/site-packages/nvidia/cu1*", &roots);
    ga_expand_glob(prefix, "Lib/site-packages/nvidia/cu1*", &roots);
  }
  return roots;
}
