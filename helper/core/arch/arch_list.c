/* Architecture lists, and the rule for which code runs on which GPU. */
#include "arch.h"

#include <stdlib.h>

static ga_arch *find_arch_entry(const ga_arch_list *list, int cc, char variant) {
  for (int i = 0; i < list->count; i++)
    if (list->items[i].cc == cc && list->items[i].variant == variant)
      return &list->items[i];
  return NULL;
}

void ga_arch_list_add(ga_arch_list *list, int cc, char variant, int code_kinds) {
  ga_arch *existing = find_arch_entry(list, cc, variant);
  ga_arch arch = {cc, variant, code_kinds};
  if (existing)
    existing->code_kinds |= code_kinds;
  else
    GA_ARRAY_APPEND(list->items, list->count, arch);
}

void ga_arch_list_merge(ga_arch_list *list, const ga_arch_list *other) {
  for (int i = 0; i < other->count; i++)
    ga_arch_list_add(list, other->items[i].cc, other->items[i].variant, other->items[i].code_kinds);
}

int ga_arch_list_get_kinds(const ga_arch_list *list, int cc, char variant) {
  const ga_arch *existing = find_arch_entry(list, cc, variant);
  return existing ? existing->code_kinds : 0;
}

static int get_arch_sort_key(const ga_arch *arch) {
  return 512 * arch->cc + (arch->code_kinds & GA_REAL ? 0 : 256) + arch->variant;
}

static int compare_archs(const void *left, const void *right) {
  return get_arch_sort_key(left) - get_arch_sort_key(right);
}

void ga_arch_list_sort(ga_arch_list *list) {
  if (list->count)
    qsort(list->items, (size_t)list->count, sizeof *list->items, compare_archs);
}

bool ga_arch_list_equals(const ga_arch_list *left, const ga_arch_list *right) {
  for (int i = 0; i < left->count; i++)
    if (ga_arch_list_get_kinds(right, left->items[i].cc, left->items[i].variant) !=
        left->items[i].code_kinds)
      return false;
  return left->count == right->count;
}

ga_arch_list ga_arch_list_get_capabilities(const ga_arch_list *list) {
  ga_arch_list capabilities = {0};
  for (int i = 0; i < list->count; i++)
    ga_arch_list_add(&capabilities, list->items[i].cc, 0, GA_REAL_AND_VIRTUAL);
  ga_arch_list_sort(&capabilities);
  return capabilities;
}

bool ga_parse_arch(const char *token, ga_arch *arch) {
  const char *after_sm = ga_strip_prefix(token, ga_strip_prefix(token, "sm_") ? "sm_" : "sm");
  const char *after_compute = ga_strip_prefix(token, "compute_");
  const char *rest = after_sm ? after_sm : after_compute ? after_compute : token;
  bool is_dotted = !after_sm && !after_compute && strchr(token, '.');
  if (*rest == '0')
    return false;
  int cc = is_dotted ? ga_consume_capability(&rest) : ga_consume_integer(&rest);
  if (cc < 10 || cc > 299)
    return false;
  *arch = (ga_arch){cc, 0, GA_REAL_AND_VIRTUAL};
  if (*rest == 'a' || *rest == 'f')
    arch->variant = *rest++;
  if (after_sm || after_compute) {
    arch->code_kinds = after_sm ? GA_REAL : GA_VIRTUAL;
    return !*rest;
  }
  if (ga_string_equals(rest, "-virtual"))
    arch->code_kinds = GA_VIRTUAL;
  else if (ga_string_equals(rest, "-real") || (is_dotted && !*rest))
    arch->code_kinds = GA_REAL;
  else if (*rest && !ga_string_equals(rest, "+ptx"))
    return false;
  return true;
}

const char *ga_format_arch_name(ga_arch arch) {
  return ga_format_string("%d%.1s", arch.cc, &arch.variant);
}

const char *ga_arch_list_format(const ga_arch_list *list) {
  static const char *const suffixes[] = {"", "-real", "-virtual", ""};
  ga_string_buffer text = {0};
  for (int i = 0; i < list->count; i++)
    ga_buffer_append_item(&text, ";", "%s%s", ga_format_arch_name(list->items[i]),
                          suffixes[list->items[i].code_kinds]);
  return ga_buffer_get_string(&text);
}

ga_arch_list ga_arch_list_parse(const char *text) {
  ga_arch_list list = {0};
  ga_string_list tokens = ga_split_string(text ? text : "", ";");
  ga_arch arch;
  for (int i = 0; i < tokens.count; i++)
    if (ga_parse_arch(tokens.items[i], &arch))
      ga_arch_list_add(&list, arch.cc, arch.variant, arch.code_kinds);
  return list;
}

ga_compatibility ga_arch_get_compatibility(ga_arch arch, int gpu_cc) {
  bool is_same_chip = ga_get_canonical_cc(arch.cc) == ga_get_canonical_cc(gpu_cc);
  bool is_same_family = is_same_chip || (arch.cc / 10 == gpu_cc / 10 && arch.cc <= gpu_cc &&
                                         !ga_is_tegra(arch.cc) && !ga_is_tegra(gpu_cc));
  bool can_run_code = arch.variant == 'a' ? is_same_chip : is_same_family;
  if (can_run_code && arch.code_kinds & GA_REAL)
    return GA_NATIVE;
  bool can_run_ptx = can_run_code || (!arch.variant && arch.cc <= gpu_cc);
  return can_run_ptx && arch.code_kinds & GA_VIRTUAL ? GA_JIT : GA_INCOMPATIBLE;
}

ga_compatibility ga_arch_list_get_compatibility(const ga_arch_list *list, int gpu_cc) {
  ga_compatibility best = GA_INCOMPATIBLE;
  for (int i = 0; i < list->count; i++) {
    ga_compatibility fit = ga_arch_get_compatibility(list->items[i], gpu_cc);
    if (fit > best)
      best = fit;
  }
  return best;
}

bool ga_has_mig_capable_gpu(const ga_arch_list *gpus) {
  for (int i = 0; i < gpus->count; i++) {
    const ga_chip *chip = ga_find_chip(gpus->items[i].cc);
    if (!chip || chip->has_mig) /* an unknown chip may support MIG */
      return true;
  }
  return false;
}

ga_arch_list ga_get_cuda_archs(int version) {
  ga_arch_list archs = {0};
  for (const ga_chip *chip = ga_chips; chip < ga_chips + ga_chip_count; chip++) {
    if (version < chip->first_cuda || (chip->last_cuda && version > chip->last_cuda))
      continue;
    ga_arch_list_add(&archs, chip->cc, 0, GA_REAL_AND_VIRTUAL);
    if (chip->first_specific_cuda && version >= chip->first_specific_cuda)
      ga_arch_list_add(&archs, chip->cc, 'a', GA_REAL_AND_VIRTUAL);
    if (chip->first_family_cuda && version >= chip->first_family_cuda)
      ga_arch_list_add(&archs, chip->cc, 'f', GA_REAL_AND_VIRTUAL);
  }
  return archs;
}

int ga_get_nvcc_default_cc(int version, const ga_arch_list *archs) {
  int cc = ga_find_cuda_release(version)->default_cc;
  return !archs->count || ga_arch_list_get_kinds(archs, cc, 0) ? cc : archs->items[0].cc;
}
