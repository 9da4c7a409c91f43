/* Code lists (the outputs of a compile command), and their conversion to architecture lists. */
#include "arch.h"

#include <stdlib.h>

static bool is_same_arch(ga_arch left, ga_arch right) {
  return left.cc == right.cc && left.variant == right.variant;
}

bool ga_is_ptx_level_equal_to_target_arch(ga_code code) {
  return is_same_arch(code.level, code.target);
}

bool ga_code_list_contains(const ga_code_list *list, ga_code code) {
  for (int i = 0; i < list->count; i++)
    if (list->items[i].kind == code.kind && is_same_arch(list->items[i].level, code.level) &&
        is_same_arch(list->items[i].target, code.target))
      return true;
  return false;
}

bool ga_code_list_has_kind(const ga_code_list *list, ga_code_kind kind) {
  for (int i = 0; i < list->count; i++)
    if (list->items[i].kind == kind)
      return true;
  return false;
}

void ga_code_list_add(ga_code_list *list, ga_code_kind kind, ga_arch level, ga_arch target) {
  ga_code code = {kind, level, target};
  if (!ga_code_list_contains(list, code))
    GA_ARRAY_APPEND(list->items, list->count, code);
}

void ga_code_list_merge(ga_code_list *list, const ga_code_list *other) {
  for (int i = 0; i < other->count; i++)
    ga_code_list_add(list, other->items[i].kind, other->items[i].level, other->items[i].target);
}

ga_code_list ga_code_list_subtract(const ga_code_list *list, const ga_code_list *removed) {
  ga_code_list difference = {0};
  for (int i = 0; i < list->count; i++)
    if (!ga_code_list_contains(removed, list->items[i]))
      GA_ARRAY_APPEND(difference.items, difference.count, list->items[i]);
  return difference;
}

bool ga_code_list_equals(const ga_code_list *left, const ga_code_list *right) {
  for (int i = 0; i < left->count; i++)
    if (!ga_code_list_contains(right, left->items[i]))
      return false;
  return left->count == right->count;
}

static int get_code_sort_key(const ga_code *code) {
  return (((code->level.cc * 128 + code->level.variant) * 4 + (int)code->kind) * 512) +
         code->target.cc;
}

static int compare_codes(const void *left, const void *right) {
  return get_code_sort_key(left) - get_code_sort_key(right);
}

void ga_code_list_sort(ga_code_list *list) {
  if (list->count)
    qsort(list->items, (size_t)list->count, sizeof *list->items, compare_codes);
}

ga_code_list ga_convert_archs_to_codes(const ga_arch_list *archs) {
  ga_code_list codes = {0};
  for (int i = 0; i < archs->count; i++) {
    if (archs->items[i].code_kinds & GA_REAL)
      ga_code_list_add(&codes, GA_CODE_MACHINE, archs->items[i], archs->items[i]);
    if (archs->items[i].code_kinds & GA_VIRTUAL)
      ga_code_list_add(&codes, GA_CODE_PTX, archs->items[i], archs->items[i]);
  }
  return codes;
}

ga_arch ga_get_code_arch(ga_code code) {
  return (ga_arch){code.target.cc, code.target.variant,
                   code.kind == GA_CODE_MACHINE ? GA_REAL
                   : code.kind == GA_CODE_PTX   ? GA_VIRTUAL
                                                : GA_REAL_AND_VIRTUAL};
}

ga_arch_list ga_convert_codes_to_archs(const ga_code_list *codes) {
  ga_arch_list archs = {0};
  for (int i = 0; i < codes->count; i++) {
    ga_arch arch = ga_get_code_arch(codes->items[i]);
    ga_arch_list_add(&archs, arch.cc, arch.variant, arch.code_kinds);
  }
  return archs;
}

int ga_find_lower_ptx_level(const ga_code_list *codes) {
  int lowest_cc = 0;
  for (int i = 0; i < codes->count; i++) {
    int cc = codes->items[i].level.cc;
    if (cc < codes->items[i].target.cc && (!lowest_cc || cc < lowest_cc))
      lowest_cc = cc;
  }
  return lowest_cc;
}
