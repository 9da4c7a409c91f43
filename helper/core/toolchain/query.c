/* Queries a compiler for its version, architectures and C++ standards. */
#include "toolchain.h"

#define NVCC_ALLOWED_VALUES_PREFIX "Allowed values for this option:"

int ga_parse_nvcc_version(const char *text) {
  return ga_parse_cuda_version(ga_find_after(text, ", release "));
}

ga_arch_list ga_parse_compiler_archs(const char *text) {
  ga_arch_list archs = {0};
  ga_string_list tokens = ga_split_string(text, " \t\r\n',");
  for (int i = 0; i < tokens.count; i++) {
    ga_arch arch;
    /* Skip sm_21, which has no virtual architecture, so CMAKE_CUDA_ARCHITECTURES cannot express it.
     * GPUs of compute capability 2.1 run sm_20 code. */
    if (ga_strip_prefix(tokens.items[i], "sm_") && ga_parse_arch(tokens.items[i], &arch) &&
        arch.cc != 21)
      ga_arch_list_add(&archs, arch.cc, arch.variant, GA_REAL_AND_VIRTUAL);
  }
  ga_arch_list_sort(&archs);
  return archs;
}

/* Returns the "Allowed values" lists in `help`, which excludes the examples in its
 * descriptions. */
static const char *extract_nvcc_allowed_values(const char *help) {
  ga_string_buffer values = {0};
  for (; (help = ga_find_after(help, NVCC_ALLOWED_VALUES_PREFIX)); help += strcspn(help, "."))
    ga_buffer_append_item(&values, " ", "%.*s", (int)strcspn(help, "."), help);
  return ga_buffer_get_string(&values);
}

static int parse_max_cxx_standard(const char *values) {
  int max_standard = 0;
  while ((values = ga_find_after(values, "'c++"))) {
    int standard = ga_consume_integer(&values);
    max_standard = standard > max_standard && standard < 98 ? standard : max_standard;
  }
  return max_standard;
}

bool ga_parse_nvcc_help(const char *help, ga_toolkit *toolkit) {
  const char *values = extract_nvcc_allowed_values(help);
  ga_arch_list archs = ga_parse_compiler_archs(values);
  int standard = parse_max_cxx_standard(values);
  if (archs.count)
    toolkit->archs = archs;
  if (standard)
    toolkit->max_cxx_standard = standard;
  return archs.count > 0;
}

void ga_toolkit_init_from_version(int version, ga_toolkit *toolkit) {
  toolkit->version = version;
  toolkit->archs = ga_get_cuda_archs(version);
  toolkit->max_cxx_standard = ga_get_cuda_cxx_standard(version);
}

/* `nvcc --list-gpu-code` omits the "a" and "f" architecture variants, such as sm_90a, so those are
 * copied from the built-in table. */
static void query_nvcc_gpu_codes(const ga_context *context, ga_toolkit *toolkit) {
  ga_arch_list listed_archs =
      ga_parse_compiler_archs(ga_subprocess_get_output(ga_subprocess_start_program(
          context->timeout_seconds, toolkit->nvcc, "--list-gpu-code", NULL)));
  if (!listed_archs.count)
    return;
  for (int i = 0; i < toolkit->archs.count; i++)
    if (ga_arch_list_get_kinds(&listed_archs, toolkit->archs.items[i].cc, 0))
      ga_arch_list_add(&listed_archs, toolkit->archs.items[i].cc, toolkit->archs.items[i].variant,
                       GA_REAL_AND_VIRTUAL);
  toolkit->archs = listed_archs;
}

static const char *intersect_clang_targets(const ga_context *context, ga_toolkit *toolkit) {
  ga_subprocess *subprocess =
      ga_subprocess_start_program(context->timeout_seconds, toolkit->compiler,
                                  "--target=nvptx64-nvidia-cuda", "--print-supported-cpus", NULL);
  /* Older Clang versions list family-specific architectures, such as sm_100f, but reject them. */
  enum { MIN_CLANG_FOR_FAMILY_ARCHS = 23 };
  ga_arch_list listed_archs = ga_parse_compiler_archs(ga_subprocess_get_output(subprocess));
  ga_arch_list common_archs = {0};
  for (int i = 0; i < listed_archs.count; i++) {
    ga_arch arch = listed_archs.items[i];
    if (arch.variant == 'f' && toolkit->clang_version < MIN_CLANG_FOR_FAMILY_ARCHS)
      continue;
    ga_arch_list_add(&toolkit->clang_archs, arch.cc, arch.variant, GA_REAL_AND_VIRTUAL);
    if (ga_arch_list_get_kinds(&toolkit->archs, arch.cc, arch.variant))
      ga_arch_list_add(&common_archs, arch.cc, arch.variant, GA_REAL_AND_VIRTUAL);
  }
  toolkit->archs = common_archs;
  return common_archs.count ? NULL : "has no CUDA target in common with the toolkit";
}

static const char *query_nvcc(const ga_context *context, ga_toolkit *toolkit) {
  ga_subprocess *version_process =
      ga_subprocess_start_program(context->timeout_seconds, toolkit->nvcc, "--version", NULL);
  ga_subprocess *help_process =
      ga_subprocess_start_program(context->timeout_seconds, toolkit->nvcc, "--help", NULL);
  const char *failure = ga_subprocess_get_error(version_process);
  const char *help_error = ga_subprocess_get_termination_error(help_process);
  int version = ga_parse_nvcc_version(ga_subprocess_get_output(version_process));
  if (failure || help_error)
    return failure ? failure : help_error;
  if (!version)
    return "is neither nvcc nor Clang, according to its --version output";
  ga_toolkit_init_from_version(version, toolkit);
  if (!ga_parse_nvcc_help(ga_buffer_get_string(&help_process->stdout_buffer), toolkit))
    query_nvcc_gpu_codes(context, toolkit);
  return NULL;
}

const char *ga_toolkit_query(ga_context *context, ga_toolkit *toolkit) {
  const char *failure = query_nvcc(context, toolkit);
  if (failure)
    return failure;
  return toolkit->clang_version ? intersect_clang_targets(context, toolkit) : NULL;
}
