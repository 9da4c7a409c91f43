#include "scheduler.h"

enum { GPU_NAME_CACHE_SIZE = 1021 };

struct ga_gpu_name_cache_entry {
  const char *name;
  ga_arch_list gpus;
};

int ga_parse_capability_feature(const char *name) {
  char *lower = ga_string_to_lower(name);
  const char *rest = ga_strip_pattern(lower, "sm cc gpu_cc compute_");
  ga_arch arch = {0};
  bool found = rest && ga_parse_arch(rest + strspn(rest, "_:-"), &arch) && ga_find_chip(arch.cc);
  ga_pool_free(lower);
  return found ? arch.cc : 0;
}

const ga_arch_list *ga_cluster_lookup_gpus(ga_cluster_inventory *inventory, const char *name) {
  if (!inventory->name_cache)
    inventory->name_cache = ga_pool_alloc(GPU_NAME_CACHE_SIZE * sizeof *inventory->name_cache);
  struct ga_gpu_name_cache_entry *slot =
      &inventory->name_cache[ga_hash_string(name) % GPU_NAME_CACHE_SIZE];
  if (!ga_string_equals(slot->name, name)) {
    *slot = (struct ga_gpu_name_cache_entry){name, {0}};
    if (!ga_parse_gpu_or_alias(inventory->grammar, name, &slot->gpus) &&
        ga_parse_capability_feature(name))
      ga_arch_list_add(&slot->gpus, ga_parse_capability_feature(name), 0, GA_REAL_AND_VIRTUAL);
  }
  return &slot->gpus;
}

bool ga_is_non_nvidia_gpu_name(const char *name) {
  char *lower = ga_string_to_lower(name);
  const char *rest = ga_strip_pattern(lower, ga_other_vendor_prefixes);
  bool is_other_vendor =
      rest && (ga_is_digit(rest[-1]) || !ga_is_letter(*rest)) && rest > lower + strlen("mi");
  is_other_vendor |= ga_strip_prefix(lower, "amd ") != NULL;
  ga_string_list brands = ga_split_string(ga_other_vendor_brands, " ");
  for (int i = 0; i < brands.count; i++)
    is_other_vendor |= strstr(lower, brands.items[i]) != NULL;
  ga_pool_free(lower);
  return is_other_vendor;
}

void ga_cluster_add_gpus(ga_cluster_inventory *inventory, const ga_arch_list *gpus,
                         const char *name) {
  inventory->has_gpus |= gpus->count > 0;
  for (int i = 0; i < gpus->count; i++)
    ga_request_add_gpu(inventory->request, gpus->items[i].cc, name, false);
}
