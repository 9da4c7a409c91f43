/* Recognizes a build's architecture option by the whole words of its name. */
#include "arch.h"

static bool has_any_token(const ga_string_list *words, const char *candidates) {
  for (int i = 0; i < words->count; i++)
    if (ga_has_token(candidates, words->items[i]))
      return true;
  return false;
}

/* Splits `name` at punctuation and at camel-case boundaries, into uppercase words. */
static ga_string_list split_option_name(const char *name) {
  ga_string_buffer text = {0};
  for (const char *c = name; *c; c++) {
    bool starts_word = c > name && *c >= 'A' && *c <= 'Z' && c[-1] >= 'a' && c[-1] <= 'z';
    ga_buffer_append(&text, "%s%c", starts_word ? "_" : "", *c);
  }
  return ga_split_string(ga_string_to_upper(ga_buffer_get_string(&text)), "_-.:");
}

/* True if `value` has a word such as sm_80, which has no other meaning. */
static bool has_nvcc_arch_name(const char *value) {
  ga_string_list words = ga_split_string(value, " ,;=[]\"'\\");
  ga_arch arch;
  for (int i = 0; i < words.count; i++)
    if (strchr(words.items[i], '_') && ga_parse_arch(words.items[i], &arch))
      return true;
  return false;
}

bool ga_is_arch_option(const char *name, const char *value) {
  ga_string_list words = split_option_name(name);
  if (!words.count || has_any_token(&words, "NUM COUNT PER MIN MINIMUM MAX MAXIMUM LIMIT SIZE "
                                            "SEARCH SKIP EXCLUDE AMD HIP ROCM SYCL CPU HOST"))
    return false;
  if (has_nvcc_arch_name(value) || has_any_token(&words, "GENCODE GENCODES CUDAARCHS CCAP"))
    return true;
  const char *last_word = words.items[words.count - 1];
  if (ga_string_equals(last_word, "SM") ||
      (words.count == 1 && ga_has_token("SMS COMPUTE", last_word)))
    return true;
  if (ga_string_equals(last_word, "GPU")) /* WITH_GPU=V100, but not MEMORY_OF_GPU=80 */
    return ga_is_letter(*value);
  if (has_any_token(&words, "SM COMPUTE") && ga_has_token("VER VERSION VERSIONS LIST", last_word))
    return true;
  return has_any_token(&words, "CUDA NVCC NVIDIA NV GPU SM COMPUTE") &&
         has_any_token(&words, "ARCH ARCHS ARCHES ARCHITECTURE ARCHITECTURES TARGET TARGETS CC CAP "
                               "CAPS CAPABILITY CAPABILITIES GENERATION");
}

/* Parses 86, 860, 8.6 or sm_86. Returns 0 if `token` is none of them. */
static int parse_macro_capability(const char *token) {
  int number = ga_parse_integer(token);
  ga_arch arch;
  if (number >= 300)
    return number % 10 ? 0 : number / 10;
  return ga_parse_arch(token, &arch) ? arch.cc : 0;
}

bool ga_is_stale_arch_macro(const char *definition, const ga_arch_list *before,
                            const ga_arch_list *after) {
  const char *value = ga_find_after(definition, "=");
  const char *name = ga_copy_substring(definition, strcspn(definition, "="));
  ga_string_list words = split_option_name(name);
  if (!value || has_any_token(&words, "MIN MINIMUM") ||
      !(ga_is_arch_option(name, value) ||
        has_any_token(&words, "ARCH ARCHS ARCHITECTURE ARCHITECTURES")))
    return false;
  ga_arch_list original = ga_arch_list_get_capabilities(before);
  ga_arch_list retained = ga_arch_list_get_capabilities(after);
  ga_string_list tokens = ga_split_string(ga_string_to_lower(value), " ,;\"'\\");
  for (int i = 0; i < tokens.count; i++) {
    int cc = parse_macro_capability(tokens.items[i]);
    if (ga_arch_list_get_kinds(&original, cc, 0) && !ga_arch_list_get_kinds(&retained, cc, 0))
      return true;
  }
  return false;
}
