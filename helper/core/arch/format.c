/* Formats an architecture list in the syntax of each build tool. */
#include "arch.h"

static const char *write_cmake_archs(const ga_arch_list *list, ga_string_buffer *output) {
  ga_buffer_append(output, "%s", ga_arch_list_format(list));
  return NULL;
}

static const char *write_nvcc_archs(const ga_arch_list *list, ga_string_buffer *output) {
  for (int i = 0; i < list->count; i++) {
    const char *name = ga_format_arch_name(list->items[i]);
    if (list->items[i].code_kinds & GA_REAL)
      ga_buffer_append_item(output, " ", "-gencode=arch=compute_%s,code=sm_%s", name, name);
    if (list->items[i].code_kinds & GA_VIRTUAL)
      ga_buffer_append_item(output, " ", "-gencode=arch=compute_%s,code=compute_%s", name, name);
  }
  return NULL;
}

static const char *write_clang_archs(const ga_arch_list *list, ga_string_buffer *output) {
  for (int i = 0; i < list->count; i++) {
    const char *name = ga_format_arch_name(list->items[i]);
    ga_buffer_append_item(output, " ", "--cuda-gpu-arch=sm_%s --%scuda-include-ptx=sm_%s", name,
                          list->items[i].code_kinds & GA_VIRTUAL ? "" : "no-", name);
  }
  return NULL;
}

static const char *write_torch_archs(const ga_arch_list *list, ga_string_buffer *output) {
  for (int i = 0; i < list->count; i++)
    ga_buffer_append_item(output, " ", "%s%.1s%s", ga_format_capability(list->items[i].cc),
                          &list->items[i].variant,
                          list->items[i].code_kinds & GA_VIRTUAL ? "+PTX" : "");
  return NULL;
}

static const char *write_spack_archs(const ga_arch_list *list, ga_string_buffer *output) {
  for (int i = 0; i < list->count; i++)
    ga_buffer_append(output, "%s%s", i ? "," : "cuda_arch=", ga_format_arch_name(list->items[i]));
  return NULL;
}

static const char *write_kokkos_archs(const ga_arch_list *list, ga_string_buffer *output) {
  for (int i = 0; i < list->count; i++)
    if (list->items[i].variant)
      return ga_format_string("Kokkos has no option for %s", ga_format_arch_name(list->items[i]));
  if (list->count != 1)
    return "Kokkos builds for one architecture at a time; name one GPU, or select this machine's "
           "best: auto --gpu best";
  ga_arch arch = list->items[0];
  if (!ga_has_token(ga_kokkos_archs, ga_format_arch_name(arch)))
    return ga_format_string("Kokkos has no option for %s", ga_format_arch_name(arch));
  ga_buffer_append(output, "-DKokkos_ARCH_%s%d=ON",
                   ga_string_to_upper(ga_find_chip(arch.cc)->generation), arch.cc);
  return NULL;
}

const ga_arch_format *ga_find_arch_format(const char *name) {
  static const ga_arch_format formats[] = {
      {"cmake", true, write_cmake_archs, NULL},
      {"nvcc", true, write_nvcc_archs, NULL},
      {"clang", false, write_clang_archs, NULL},
      {"torch", false, write_torch_archs, ga_torch_archs},
      {"spack", false, write_spack_archs, ga_spack_archs},
      {"kokkos", false, write_kokkos_archs, NULL},
  };
  for (int i = 0; i < GA_ARRAY_LENGTH(formats); i++)
    if (ga_string_equals(formats[i].name, name))
      return &formats[i];
  return NULL;
}

/* Returns the newest baseline, non-Tegra entry of `accepted_names` that is not newer than `arch`.
 * Its PTX runs on `arch`. */
static ga_arch find_older_accepted_arch(const char *accepted_names, ga_arch arch) {
  ga_arch older = {arch.cc, 0, GA_REAL_AND_VIRTUAL};
  while (older.cc &&
         (!ga_has_token(accepted_names, ga_format_arch_name(older)) || ga_is_tegra(older.cc)))
    older.cc--;
  return older;
}

ga_formatted_list ga_format_archs_for_tool(const ga_arch_format *format, const ga_arch_list *list,
                                           const ga_arch_list *user_specified) {
  ga_formatted_list result = {0};
  ga_arch_list accepted = {0};
  for (int i = 0; i < list->count && !result.error; i++) {
    ga_arch arch = list->items[i];
    const char *name = ga_format_arch_name(arch);
    /* Generated entries may be substituted; user-specified entries may not. */
    bool is_user_specified = ga_arch_list_get_kinds(user_specified, arch.cc, arch.variant);
    if (format->accepted_names && !ga_has_token(format->accepted_names, name)) {
      arch = is_user_specified || arch.variant
                 ? (ga_arch){0}
                 : find_older_accepted_arch(format->accepted_names, arch);
      if (!arch.cc)
        result.error = ga_format_string("it has no target %s", name);
      ga_string_list_append(
          &result.changes,
          ga_format_string("has no target %s, so %d serves that GPU", name, arch.cc));
    } else if (arch.code_kinds == GA_VIRTUAL && !format->supports_ptx_only) {
      if (is_user_specified)
        result.error = ga_format_string(
            "it has no syntax for PTX alone; write %s instead of %s-virtual", name, name);
      /* nvcc rejects machine code for both N and Nf. */
      if (!arch.variant && ga_arch_list_get_kinds(list, arch.cc, 'f') & GA_REAL)
        arch.variant = 'f';
      ga_string_list_append(
          &result.changes,
          ga_format_string(arch.variant == list->items[i].variant
                               ? "has no syntax for PTX alone, so %s gets machine code too"
                               : "has no syntax for PTX alone, so %s is omitted",
                           name));
      arch.code_kinds = GA_REAL_AND_VIRTUAL;
    }
    ga_arch_list_add(&accepted, arch.cc, arch.variant, arch.code_kinds);
  }
  ga_string_buffer output = {0};
  if (!list->count && !ga_has_token("nvcc clang", format->name))
    result.error = "it has no syntax for OFF";
  if (!result.error)
    result.error = format->write(&accepted, &output);
  result.text = result.error ? NULL : ga_buffer_get_string(&output);
  return result;
}
