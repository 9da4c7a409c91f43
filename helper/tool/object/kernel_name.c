/* Parses a kernel's qualified name, without its template arguments and parameters. */
#include "../scan/scan.h"

typedef struct {
  const char *cursor; /* end of the current component; NULL if the name is not mangled */
  bool is_nested;
  const char *text;
  size_t length;
} name_component;

static name_component start_mangled_name(const char *name) {
  /* With -rdc, nvcc prefixes the mangled name of a static kernel with __nv_static_. */
  const char *cursor = ga_strip_prefix(name, "__nv_static_") ? ga_find_after(name, "__Z")
                                                             : ga_strip_prefix(name, "_Z");
  bool is_nested = cursor && *cursor == 'N';
  return (name_component){.cursor = is_nested ? cursor + 1 : cursor, .is_nested = is_nested};
}

/* Advances `component` to the next component of the mangled name, skipping anonymous namespaces.
 * Returns false after the last component. */
static bool read_name_component(name_component *component) {
  while (component->cursor && (component->is_nested || !component->text)) {
    const char *text = component->cursor + (*component->cursor == 'L');
    int length = ga_consume_integer(&text);
    if (length <= 0 || memchr(text, 0, (size_t)length))
      return false;
    *component = (name_component){text + length, component->is_nested, text, (size_t)length};
    if (!ga_strip_prefix(text, "_GLOBAL__N"))
      return true;
  }
  return false;
}

const char *ga_shorten_kernel_name(const char *name) {
  ga_string_buffer short_name = {0};
  for (name_component component = start_mangled_name(name); read_name_component(&component);)
    ga_buffer_append_item(&short_name, "::", "%.*s", (int)component.length, component.text);
  return short_name.size ? ga_buffer_get_string(&short_name) : name;
}

uint64_t ga_hash_kernel_template(const char *name) {
  uint64_t hash = GA_INITIAL_HASH;
  name_component component = start_mangled_name(name);
  while (read_name_component(&component))
    hash = ga_update_hash(ga_update_hash(hash, component.text, component.length), ":", 1);
  return component.text && *component.cursor == 'I' ? hash : 0;
}

/* Returns the outermost namespace, or else the function name. */
static name_component get_first_name_component(const char *name) {
  name_component component = start_mangled_name(name);
  return read_name_component(&component) ? component
                                         : (name_component){.text = name, .length = strlen(name)};
}

static bool is_component_listed(name_component component, const char *tokens) {
  char text[32] = "";
  if (component.length < sizeof text)
    memcpy(text, component.text, component.length);
  return *text && ga_has_token(tokens, text);
}

bool ga_is_generic_kernel(const char *name) {
  return *name == '$' || ga_strip_prefix(name, "__cuda_") ||
         is_component_listed(get_first_name_component(name), "cub thrust");
}

bool ga_is_nvidia_kernel(const char *name) {
  static const char *const prefixes[] = {"xmma_",
                                         "cask_",
                                         "cask6",
                                         "nvjet_",
                                         "gemv2T_kernel",
                                         "gemv2N_kernel",
                                         "gemmk1_kernel",
                                         "fermiPlus",
                                         "getrf2_swap_col",
                                         "cutlass3x_sm",
                                         "gemm_kernel2x",
                                         "scal_kernel_ref",
                                         "transpose_readWrite_",
                                         "maxwell_sgemm",
                                         "maxwell_scudnn",
                                         "volta_sgemm",
                                         "volta_scudnn",
                                         "turing_fp16_s1",
                                         "ampere_sgemm",
                                         "ampere_scudnn"};
  name_component component = get_first_name_component(name);
  const char *text = component.text;
  /* Skip an architecture prefix, such as "sm80_" in sm80_xmma_gemm. */
  const char *suffix = ga_strip_prefix(text, "sm");
  if (suffix && ga_consume_integer(&suffix) > 0 && *suffix == '_')
    text = suffix + 1;
  for (int i = 0; i < GA_ARRAY_LENGTH(prefixes); i++)
    if (ga_strip_prefix(text, prefixes[i]))
      return true;
  return component.is_nested &&
         is_component_listed(component, "cublas cublasLt cusparse cusparselt cudnn cask");
}
