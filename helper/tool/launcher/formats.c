/* Architecture list formats for non-CMake build tools, and the environment variables that they
 * read. */
#include "launcher.h"

static const char *write_arch_numbers(const ga_arch_list *list, ga_string_buffer *output) {
  ga_arch_list numbers = ga_arch_list_get_capabilities(list);
  ga_buffer_append(output, "%s", ga_arch_list_format(&numbers));
  return nullptr;
}

static const char *write_capabilities(const ga_arch_list *list, ga_string_buffer *output) {
  ga_arch_list numbers = ga_arch_list_get_capabilities(list);
  for (int i = 0; i < numbers.count; i++)
    ga_buffer_append_item(output, ",", "%s", ga_format_capability(numbers.items[i].cc));
  return nullptr;
}

static const char *write_lowest_capability(const ga_arch_list *list, ga_string_buffer *output) {
  ga_buffer_append(output, "%d", ga_arch_list_get_capabilities(list).items[0].cc);
  return nullptr;
}

static const char *write_nvhpc_flag(const ga_arch_list *list, ga_string_buffer *output) {
  for (int i = 0; i < list->count; i++) {
    if (list->items[i].variant)
      return ga_format_string("-gpu takes compute capabilities, and no target such as %s",
                              ga_format_arch_name(list->items[i]));
    ga_buffer_append(output, "%scc%d", i ? "," : "-gpu=", list->items[i].cc);
  }
  return nullptr;
}

/* In TensorFlow, XLA and JAX, sm_N is machine code, and compute_N is machine code and PTX. */
static const char *write_bazel_capabilities(const ga_arch_list *list, ga_string_buffer *output) {
  for (int i = 0; i < list->count; i++) {
    const char *name = ga_format_arch_name(list->items[i]);
    if (list->items[i].variant == 'f')
      return ga_format_string("it has no family targets such as %s", name);
    ga_buffer_append_item(output, ",", "%s_%s",
                          list->items[i].code_kinds & GA_VIRTUAL ? "compute" : "sm", name);
  }
  return nullptr;
}

static const char *write_cupy_gencode(const ga_arch_list *list, ga_string_buffer *output) {
  ga_string_buffer flags = {0};
  ga_find_arch_format("nvcc")->write(list, &flags);
  ga_string_list tokens = ga_split_string(ga_buffer_get_string(&flags), " ");
  for (int i = 0; i < tokens.count; i++)
    ga_buffer_append_item(output, ";", "%s", ga_strip_prefix(tokens.items[i], "-gencode="));
  return nullptr;
}

/* Writes `list` as the value of the Bazel flag --@rules_cuda//cuda:archs. */
static const char *write_rules_cuda_archs(const ga_arch_list *list, ga_string_buffer *output) {
  for (int i = 0; i < list->count; i++) {
    const char *name = ga_format_arch_name(list->items[i]);
    ga_string_buffer codes = {0};
    if (list->items[i].code_kinds & GA_REAL)
      ga_buffer_append(&codes, "sm_%s", name);
    if (list->items[i].code_kinds & GA_VIRTUAL)
      ga_buffer_append_item(&codes, ",", "compute_%s", name);
    ga_buffer_append_item(output, ";", "compute_%s:%s", name, ga_buffer_get_string(&codes));
  }
  return nullptr;
}

/* FlashInfer's kernels for compute capability 9.0 and newer require the "a" suffix, which older
 * FlashInfer versions add only for a detected GPU. */
static const char *write_flashinfer_archs(const ga_arch_list *list, ga_string_buffer *output) {
  ga_arch_list numbers = ga_arch_list_get_capabilities(list);
  for (int i = 0; i < numbers.count; i++) {
    int cc = numbers.items[i].cc;
    bool is_family = ga_arch_list_get_kinds(list, cc, 'f');
    ga_buffer_append_item(output, " ", "%s%s", ga_format_capability(cc),
                          is_family  ? "f"
                          : cc >= 90 ? "a"
                                     : "");
  }
  return nullptr;
}

/* flash-attention accepts only the lowest compute capability of each major version (80, 90,
 * ...). */
static const char *write_flash_attention_archs(const ga_arch_list *list, ga_string_buffer *output) {
  ga_arch_list majors = {0};
  for (int i = 0; i < list->count; i++)
    if (list->items[i].cc >= 80)
      ga_arch_list_add(&majors, ga_get_canonical_cc(list->items[i].cc) / 10 * 10, 0,
                       GA_REAL_AND_VIRTUAL);
  return write_arch_numbers(&majors, output);
}

const ga_arch_format *ga_find_cli_format(const char *name) {
  static const ga_arch_format formats[] = {
      {"numbers", true, write_arch_numbers, nullptr},
      {"capabilities", true, write_capabilities, nullptr},
      {"lowest", true, write_lowest_capability, nullptr},
      {"nvhpc", false, write_nvhpc_flag, nullptr},
      {"bazel", false, write_bazel_capabilities, nullptr},
      {"rules-cuda", true, write_rules_cuda_archs, nullptr},
  };
  for (int i = 0; i < GA_ARRAY_LENGTH(formats); i++)
    if (ga_string_equals(formats[i].name, name))
      return &formats[i];
  return ga_find_arch_format(name);
}

/* Project-specific architecture variables. They are not exported for a portable build, because each
 * project's default is already portable. */
#define PROJECT_VARIABLES                                                                          \
  "FLASHINFER_CUDA_ARCH_LIST FLASH_ATTN_CUDA_ARCHS NVTE_CUDA_ARCHS CUMM_CUDA_ARCH_LIST"

bool ga_is_user_specified_arch_variable(const ga_plan *plan, const char *name) {
  const char *value = ga_get_nonempty_env(name);
  if (!value || ga_string_equals(name, "CUDAARCHS"))
    return false;
  /* If no GPU was detected, an existing value of the variable `name` (from a container image, for
   * example) overrides the fallback architecture list. */
  if (plan->fallback)
    return true;
  /* A parent `gpuarch run` has exported the variable `name`. */
  if (ga_get_nonempty_env(GA_RUN_STATE))
    return false;
  ga_arch arch;
  ga_arch_list gpus = ga_plan_get_fit_parameters(plan).gpus;
  /* CUDA_COMPUTE_CAP holds one compute capability, so the user may select any element of `gpus`. */
  if (ga_string_equals(name, "CUDA_COMPUTE_CAP"))
    return ga_parse_arch(value, &arch) && ga_arch_list_get_kinds(&gpus, arch.cc, 0);
  return ga_has_token(PROJECT_VARIABLES, name);
}

ga_string_map ga_get_arch_variables(ga_context *context, const ga_plan *plan,
                                    bool reads_environment) {
  static const ga_arch_format flashinfer = {"flashinfer", true, write_flashinfer_archs, nullptr};
  static const ga_arch_format flash_attention = {"flash-attention", true,
                                                 write_flash_attention_archs, nullptr};
  static const ga_arch_format cupy = {"cupy", true, write_cupy_gencode, nullptr};
  const struct {
    const char *name;
    const ga_arch_format *format;
  } rows[] = {
      {"CUDAARCHS", ga_find_cli_format("cmake")},
      {"TORCH_CUDA_ARCH_LIST", ga_find_cli_format("torch")},
      {"NVCC_GENCODE", ga_find_cli_format("nvcc")},
      {"CUPY_NVCC_GENERATE_CODE", &cupy},
      {"CUDA_COMPUTE_CAP", ga_find_cli_format("lowest")},
      {"HERMETIC_CUDA_COMPUTE_CAPABILITIES", ga_find_cli_format("bazel")},
      {"TF_CUDA_COMPUTE_CAPABILITIES", ga_find_cli_format("bazel")},
      {"FLASHINFER_CUDA_ARCH_LIST", &flashinfer},
      {"FLASH_ATTN_CUDA_ARCHS", &flash_attention},
      {"NVTE_CUDA_ARCHS", ga_find_cli_format("numbers")},
      {"CUMM_CUDA_ARCH_LIST", ga_find_cli_format("torch")},
  };
  ga_fit_parameters fitting = ga_plan_get_fit_parameters(plan);
  ga_string_map variables = {0};
  if (!plan->list.count)
    ga_report_error(context, GA_EXIT_BAD_INPUT,
                    "OFF names no GPU to build for. Name one, or use auto.");
  for (int i = 0; i < GA_ARRAY_LENGTH(rows) && plan->list.count; i++) {
    bool is_project_variable = ga_has_token(PROJECT_VARIABLES, rows[i].name);
    if (is_project_variable && !fitting.should_narrow)
      continue;
    ga_arch_list archs = ga_select_archs_with_variants(
        &fitting, reads_environment ? ga_get_nonempty_env(rows[i].name) : nullptr);
    ga_formatted_list formatted =
        ga_format_archs_for_tool(rows[i].format, &archs, &(ga_arch_list){0});
    if (formatted.error && !is_project_variable)
      ga_log_message(context, GA_LOG_NOTICE, "%s is not set, because %s.", rows[i].name,
                     formatted.error);
    else if (formatted.text && *formatted.text)
      ga_string_map_set(&variables, rows[i].name, formatted.text);
  }
  return variables;
}

/* The values contain only architecture names, so they need no shell escaping. */
const char *ga_format_shell_exports(ga_context *context, const ga_plan *plan) {
  ga_string_map variables = ga_get_arch_variables(context, plan, false);
  ga_string_buffer lines = {0};
  for (int i = 0; i < variables.keys.count; i++)
    ga_buffer_append_item(&lines, "\n", "export %s='%s'", variables.keys.items[i],
                          variables.values.items[i]);
  return lines.bytes;
}
