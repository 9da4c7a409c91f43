/* HTCondor reports compute capabilities in attributes whose names depend on its version. Each
 * output row describes one slot: machine name, device names, then capabilities. */
#include "scheduler.h"

#include <stdlib.h>

enum { CONDOR_NUMBERED_DEVICE_COUNT = 16 };

#define PER_GPU_EXPRESSION(attribute) "evalInEachContext(" attribute ",AvailableGPUs)"

/* Output columns after the machine name. One CUDA<N>Capability column per device follows them. */
enum {
  CONDOR_COMMON_NAME,
  CONDOR_LEGACY_NAME,
  CONDOR_PER_GPU_NAME,
  CONDOR_COMMON_CAPABILITY,
  CONDOR_LEGACY_CAPABILITY,
  CONDOR_PER_GPU_CAPABILITY,
  CONDOR_ATTRIBUTE_COUNT
};
static const char *const condor_attributes[CONDOR_ATTRIBUTE_COUNT] = {
    "GPUs_DeviceName", "CUDADeviceName", PER_GPU_EXPRESSION("DeviceName"),
    "GPUs_Capability", "CUDACapability", PER_GPU_EXPRESSION("Capability")};

typedef struct {
  ga_cluster_inventory *inventory;
  ga_arch_list gpus;
  bool has_unknown_gpu, has_other_vendor;
} condor_node;

static bool add_condor_gpus(condor_node *node, const ga_arch_list *gpus, const char *name) {
  ga_cluster_add_gpus(node->inventory, gpus, name);
  ga_arch_list_merge(&node->gpus, gpus);
  return gpus->count > 0;
}

static bool add_condor_gpu_by_name(condor_node *node, const char *cell) {
  const char *name = ga_trim_string(cell, "\"");
  return !ga_string_equals(name, "undefined") &&
         add_condor_gpus(node, ga_cluster_lookup_gpus(node->inventory, name), name);
}

static bool add_condor_gpu_by_capability(condor_node *node, const char *cell) {
  cell += *cell == '"';
  /* HTCondor prints a compute capability as 8.6 or 8.600000000000000E+00. */
  double value = ga_is_digit(*cell) ? strtod(cell, NULL) : 0;
  if (value < 1 || value >= 30)
    return false;
  ga_arch gpu = {(int)(10 * (value + 0.05)), 0, GA_REAL_AND_VIRTUAL};
  return add_condor_gpus(node, &(ga_arch_list){&gpu, 1}, NULL);
}

/* Checks `name` for another vendor first: AMD GPUs also report a capability (9.0 for the MI210). */
static bool identify_condor_gpu(condor_node *node, const char *name, const char *capability) {
  bool is_other_vendor = ga_is_non_nvidia_gpu_name(ga_trim_string(name, "\""));
  node->has_other_vendor |= is_other_vendor;
  return is_other_vendor || add_condor_gpu_by_capability(node, capability) ||
         add_condor_gpu_by_name(node, name);
}

static void parse_condor_slot(char *row, condor_node *node) {
  const char *cell[CONDOR_ATTRIBUTE_COUNT];
  for (int i = 0; i < CONDOR_ATTRIBUTE_COUNT; i++) {
    cell[i] = row;
    row += strcspn(row, "\t");
    if (*row)
      *row++ = '\0';
  }
  for (ga_string_list numbered = ga_split_string(row, "\t");
       numbered.count && !ga_is_non_nvidia_gpu_name(cell[CONDOR_LEGACY_NAME]); numbered.count--)
    add_condor_gpu_by_capability(node, *numbered.items++);
  bool is_common_gpu_known = false;
  for (int name = CONDOR_COMMON_NAME, capability = CONDOR_COMMON_CAPABILITY;
       name <= CONDOR_LEGACY_NAME; name++)
    is_common_gpu_known |= identify_condor_gpu(node, cell[name], cell[capability++]);
  /* MIG instances report no compute capability, but may report a device name. */
  ga_string_list names = ga_split_string(cell[CONDOR_PER_GPU_NAME], "{},");
  ga_string_list capabilities = ga_split_string(cell[CONDOR_PER_GPU_CAPABILITY], "{},");
  for (int i = 0; i < capabilities.count && *cell[CONDOR_PER_GPU_CAPABILITY] == '{'; i++)
    if (!identify_condor_gpu(node, i < names.count ? names.items[i] : cell[CONDOR_COMMON_NAME],
                             capabilities.items[i]))
      node->has_unknown_gpu |= !is_common_gpu_known;
}

void ga_parse_condor(const char *text, ga_cluster_inventory *inventory) {
  ga_string_list rows = ga_split_lines(text);
  ga_string_list_sort(&rows);
  /* A slot whose GPUs are all allocated reports no attributes, so merge the slots of each
   * machine. */
  condor_node node = {.inventory = inventory};
  for (int i = 0; i < rows.count; i++) {
    char *name = (char *)rows.items[i];
    size_t size = strcspn(name, "\t");
    if (!name[size])
      continue;
    bool is_last_slot = i + 1 == rows.count || strncmp(name, rows.items[i + 1], size + 1) != 0;
    name[size] = '\0';
    parse_condor_slot(name + size + 1, &node);
    if (!is_last_slot)
      continue;
    /* A GPU without attributes is assumed to be a MIG instance if the node has a MIG-capable
     * GPU. */
    bool is_identified = (node.gpus.count || node.has_other_vendor) &&
                         (!node.has_unknown_gpu || ga_has_mig_capable_gpu(&node.gpus));
    if (!is_identified && ga_is_alias(inventory->grammar, name))
      ga_cluster_add_gpus(inventory, ga_cluster_lookup_gpus(inventory, name), name);
    else if (!is_identified)
      ga_string_list_append(&inventory->unidentified_nodes, name);
    node.gpus.count = 0;
    node.has_unknown_gpu = node.has_other_vendor = false;
  }
}

bool ga_query_condor(ga_context *context, ga_cluster_inventory *inventory) {
  ga_string_list command = ga_split_string(
      "condor_status,-constraint,(TotalGPUs > 0) =?= true || (GPUs > 0) =?= true,-af:t,Machine",
      ",");
  for (int i = 0; i < CONDOR_ATTRIBUTE_COUNT; i++)
    ga_string_list_append(&command, condor_attributes[i]);
  for (int i = 0; i < CONDOR_NUMBERED_DEVICE_COUNT; i++)
    ga_string_list_append(&command, ga_format_string("CUDA%dCapability", i));
  const char *response = ga_run_scheduler_client(context, "condor", &command);
  if (response)
    ga_parse_condor(response, inventory);
  return response != NULL;
}
