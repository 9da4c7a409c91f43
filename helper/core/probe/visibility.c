/* Applies CUDA_VISIBLE_DEVICES for the probes that do not query CUDA. As measured on driver 580,
 * the device list ends at the first invalid entry, and a duplicate entry hides every GPU. */
#include "probe.h"

#include <stdlib.h>

enum { DEVICE_NOT_FOUND = -1, DEVICE_UNKNOWN_MIG_SLICE = -2, DEVICE_UNKNOWN_GPU = -3 };

static const char *normalize_uuid(const char *uuid) {
  ga_string_buffer digits = {0};
  for (; digits.size < 32 && (*uuid == '-' || ga_parse_hex_digit(*uuid) >= 0); uuid++)
    if (*uuid != '-')
      ga_buffer_append(&digits, "%x", (unsigned)ga_parse_hex_digit(*uuid));
  return digits.size < 32 && *uuid ? "" : ga_buffer_get_string(&digits);
}

static int find_gpu_by_uuid(const ga_gpu_list *gpus, const char *entry) {
  bool is_mig = ga_strip_prefix(entry, "MIG-");
  const char *parent_uuid = ga_strip_prefix(entry, "MIG-GPU-");
  const char *uuid_prefix = normalize_uuid(parent_uuid ? parent_uuid : entry + 4);
  int found_index = DEVICE_NOT_FOUND;
  bool has_unknown_uuid = false;
  for (int i = 0; *uuid_prefix && i < gpus->count; i++) {
    const char *gpu_uuid = ga_strip_prefix(gpus->items[i].uuid, "GPU-");
    gpu_uuid = gpu_uuid ? normalize_uuid(gpu_uuid) : "";
    has_unknown_uuid |= !*gpu_uuid;
    if (ga_strip_prefix(gpu_uuid, uuid_prefix) && found_index != DEVICE_NOT_FOUND)
      return DEVICE_NOT_FOUND; /* `uuid_prefix` matches more than one GPU. */
    if (ga_strip_prefix(gpu_uuid, uuid_prefix))
      found_index = i;
  }
  if (found_index >= 0)
    return parent_uuid && !gpus->items[found_index].is_mig ? DEVICE_NOT_FOUND : found_index;
  if (is_mig && !parent_uuid && *uuid_prefix)
    return DEVICE_UNKNOWN_MIG_SLICE; /* only the driver resolves a MIG instance UUID */
  return has_unknown_uuid ? DEVICE_UNKNOWN_GPU : DEVICE_NOT_FOUND;
}

static int find_gpu_by_index(const ga_gpu_list *gpus, const char *entry) {
  char *end;
  uint32_t index = (uint32_t)strtoull(entry, &end, 10);
  return end > entry && index < (uint32_t)gpus->count ? (int)index : DEVICE_NOT_FOUND;
}

static bool is_uuid_entry(const char *entry) {
  return ga_strip_prefix(entry, "GPU-") || ga_strip_prefix(entry, "MIG-");
}

static bool has_uniform_capability(const ga_gpu_list *gpus) {
  for (int i = 1; i < gpus->count; i++)
    if (gpus->items[i].cc != gpus->items[0].cc)
      return false;
  return true;
}

static void filter_mig_gpus(ga_probe_result *result) {
  ga_gpu_list mig_gpus = {0};
  for (int i = 0; i < result->gpus.count; i++)
    if (result->gpus.items[i].is_mig)
      GA_ARRAY_APPEND(mig_gpus.items, mig_gpus.count, result->gpus.items[i]);
  if (mig_gpus.count)
    result->gpus = mig_gpus;
}

/* Filters `result->gpus` by `visible_devices`. Returns the reason that visibility cannot be
 * determined, or NULL. */
static const char *filter_visible_gpus(const char *visible_devices, bool is_pci_order,
                                       ga_probe_result *result) {
  const ga_gpu_list all_gpus = result->gpus;
  ga_gpu_list visible = {0};
  bool *is_listed = ga_pool_alloc((size_t)all_gpus.count);
  bool by_uuid = is_uuid_entry(visible_devices);
  for (const char *next = visible_devices; next && is_uuid_entry(next) == by_uuid;
       next = ga_find_after(next, ",")) {
    const char *entry = ga_copy_substring(next, strcspn(next, ","));
    int index = (by_uuid ? find_gpu_by_uuid : find_gpu_by_index)(&all_gpus, entry);
    if (index == DEVICE_UNKNOWN_MIG_SLICE)
      filter_mig_gpus(result);
    if (index < DEVICE_NOT_FOUND)
      return "only the driver knows which GPU CUDA_VISIBLE_DEVICES names";
    if (index >= 0 && is_listed[index] && !ga_strip_prefix(entry, "MIG-"))
      visible.count = 0;
    if (index < 0 || (is_listed[index] && !ga_strip_prefix(entry, "MIG-")))
      break;
    if (!is_listed[index])
      GA_ARRAY_APPEND(visible.items, visible.count, all_gpus.items[index]);
    is_listed[index] = true;
  }
  if (!by_uuid && !is_pci_order && visible.count && !has_uniform_capability(&all_gpus))
    return "the GPUs differ, and only the driver knows the order in which CUDA_VISIBLE_DEVICES "
           "counts them";
  result->gpus = visible;
  return NULL;
}

void ga_apply_visibility(ga_context *context, ga_probe_result *result) {
  const char *visible_devices = ga_get_raw_env(context, "CUDA_VISIBLE_DEVICES");
  bool is_pci_order = ga_string_equals(ga_get_env(context, "CUDA_DEVICE_ORDER"), "PCI_BUS_ID");
  result->unfiltered_gpus = result->gpus;
  if (!result->gpus.count) {
    ga_set_probe_outcome(result, GA_PROBE_UNSURE, "it lists no GPU");
    return;
  }
  const char *inconclusive_reason =
      visible_devices ? filter_visible_gpus(visible_devices, is_pci_order, result) : NULL;
  for (int i = 0; i < result->gpus.count && !inconclusive_reason; i++)
    if (!result->gpus.items[i].cc)
      inconclusive_reason = ga_format_string("the capability of %s is unknown",
                                             ga_escape_unprintable(result->gpus.items[i].name));
  if (!result->gpus.count)
    inconclusive_reason = ga_format_hidden_gpus_reason(visible_devices);
  if (inconclusive_reason)
    ga_set_probe_outcome(result, GA_PROBE_UNSURE, "%s", inconclusive_reason);
  else
    ga_set_probe_outcome(result, GA_PROBE_FOUND, "%d of %d visible", result->gpus.count,
                         result->unfiltered_gpus.count);
}
