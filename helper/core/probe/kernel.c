/* Detects GPUs from /proc, /sys and /dev, without initializing them. */
#include "probe.h"

#include <stdlib.h>

const char *ga_get_system_path(const ga_context *context, const char *path) {
  const char *filesystem_root = context->settings[GA_SET_FSROOT].text;
  return filesystem_root ? ga_format_string("%s%s", filesystem_root, path) : path;
}

static const char *get_proc_field(const char *text, const char *label) {
  const char *value = ga_find_after(text, label);
  return value ? ga_trim_string(ga_copy_substring(value, strcspn(value, "\r\n")), " \t") : "";
}

static int read_pci_attribute(const ga_context *context, const char *address, const char *name) {
  const char *path = ga_format_string("/sys/bus/pci/devices/%s/%s", address, name);
  return (int)(strtoul(ga_read_small_file(ga_get_system_path(context, path)), NULL, 16) & 0xffffff);
}

static const char *read_driver_record(const ga_context *context, const char *address) {
  const char *path = ga_format_string("/proc/driver/nvidia/gpus/%s/information", address);
  return ga_read_small_file(ga_get_system_path(context, path));
}

static void add_pci_gpu(const ga_context *context, const char *address, const char *record,
                        bool is_mig, ga_gpu_list *gpus) {
  int device_id = read_pci_attribute(context, address, "device");
  const char *name = get_proc_field(record, "Model:");
  if (!*name || ga_string_equals(name, "Unknown"))
    name = ga_format_string("NVIDIA GPU 10de:%04x", (unsigned)device_id);
  ga_add_gpu(gpus, ga_get_pci_capability(device_id), name, get_proc_field(record, "GPU UUID:"),
             is_mig);
}

static void add_tegra_gpus(const ga_context *context, ga_gpu_list *gpus) {
  static const char *const device_tree_paths[] = {"/proc/device-tree/compatible",
                                                  "/sys/firmware/devicetree/base/compatible"};
  for (int i = 0; i < GA_ARRAY_LENGTH(device_tree_paths); i++) {
    ga_string_buffer compatible_list = {0};
    ga_read_file(ga_get_system_path(context, device_tree_paths[i]), 1 << 16, 1, &compatible_list);
    for (size_t offset = 0; offset < compatible_list.size;
         offset += strlen(compatible_list.bytes + offset) + 1) {
      const char *name = NULL;
      int cc = ga_get_tegra_capability(compatible_list.bytes + offset, &name);
      for (int j = 0; j < gpus->count; j++)
        /* Skip a Tegra GPU that is also a PCI device, such as Thor's. */
        cc = gpus->items[j].cc == cc ? 0 : cc;
      if (cc)
        ga_add_gpu(gpus, cc, name, NULL, false);
    }
  }
}

static ga_gpu_list list_pci_gpus(const ga_context *context) {
  ga_gpu_list gpus = {0};
  ga_string_list addresses =
      ga_list_directory_sorted(ga_get_system_path(context, "/sys/bus/pci/devices"), NULL);
  for (int i = 0; i < addresses.count; i++) {
    if (read_pci_attribute(context, addresses.items[i], "vendor") != 0x10de)
      continue;
    int pci_class = read_pci_attribute(context, addresses.items[i], "class") >> 8;
    if (pci_class == 0x0300 || pci_class == 0x0302)
      add_pci_gpu(context, addresses.items[i], read_driver_record(context, addresses.items[i]),
                  false, &gpus);
  }
  return gpus;
}

ga_gpu_list ga_list_bus_gpus(const ga_context *context) {
  ga_gpu_list gpus = list_pci_gpus(context);
  add_tegra_gpus(context, &gpus);
  return gpus;
}

static bool has_mig_instances(const ga_context *context, int minor) {
  const char *path = ga_format_string("/proc/driver/nvidia/capabilities/gpu%d/mig", minor);
  return ga_list_directory_sorted(ga_get_system_path(context, path), NULL).count > 0;
}

/* In a container sysfs lists all the host's GPUs, so device nodes determine which are
 * accessible. */
static ga_gpu_list list_accessible_gpus(const ga_context *context, bool *has_driver_record) {
  ga_gpu_list gpus = {0};
  ga_string_list addresses =
      ga_list_directory_sorted(ga_get_system_path(context, "/proc/driver/nvidia/gpus"), NULL);
  bool is_mig_requested = ga_find_after(ga_os_get_env("CUDA_VISIBLE_DEVICES"), "MIG-");
  for (int i = 0; i < addresses.count; i++) {
    const char *record = read_driver_record(context, addresses.items[i]);
    int minor = ga_parse_integer(get_proc_field(record, "Device Minor:"));
    *has_driver_record |= minor >= 0;
    if (minor >= 0 && !ga_string_equals(get_proc_field(record, "GPU Excluded:"), "Yes") &&
        ga_can_read_and_write(
            ga_get_system_path(context, ga_format_string("/dev/nvidia%d", minor))))
      add_pci_gpu(context, addresses.items[i], record,
                  is_mig_requested && has_mig_instances(context, minor), &gpus);
  }
  return gpus;
}

static bool can_access_device_node(const ga_context *context, const char *pattern) {
  ga_string_list nodes = {0};
  ga_expand_glob(ga_get_system_path(context, "/dev"), pattern, &nodes);
  for (int i = 0; i < nodes.count; i++)
    if (ga_can_read_and_write(nodes.items[i]))
      return true;
  return false;
}

static bool can_access_numbered_node(const ga_context *context) {
  for (int digit = 0; digit <= 9; digit++)
    if (can_access_device_node(context, ga_format_string("nvidia%d*", digit)))
      return true;
  return false;
}

/* Sets `cc` from the name of each GPU whose PCI ID is unknown or unreadable. The probe outcome
 * remains inconclusive. */
static void infer_capabilities_from_names(ga_gpu_list *gpus) {
  for (int i = 0; i < gpus->count; i++) {
    ga_arch_list matches = {0};
    if (!gpus->items[i].cc && ga_parse_gpu_name(gpus->items[i].name, &matches) &&
        matches.count == 1)
      gpus->items[i].cc = matches.items[0].cc;
  }
}

void ga_probe_kernel(ga_probe_context *prober, ga_probe_result *result) {
  ga_context *context = prober->context;
  const char *inconclusive_reason = NULL;
  bool has_driver_record = false;
  result->gpus = list_accessible_gpus(context, &has_driver_record);
  if (!result->gpus.count) {
    ga_gpu_list pci_gpus = list_pci_gpus(context);
    if (pci_gpus.count && !has_driver_record && can_access_numbered_node(context)) {
      result->gpus = pci_gpus;
      inconclusive_reason =
          "the driver's /proc files do not show which GPUs have device nodes here";
    } else if (pci_gpus.count) {
      inconclusive_reason =
          ga_format_string("%s is on the PCI bus, but this process has no device node for it",
                           ga_escape_unprintable(pci_gpus.items[0].name));
    }
  }
  int discrete_count = result->gpus.count;
  add_tegra_gpus(context, &result->gpus);
  if (result->gpus.count > discrete_count && discrete_count)
    inconclusive_reason = "there are Tegra and PCI GPUs, and CUDA may use either";
  else if (result->gpus.count > discrete_count &&
           !can_access_device_node(context, "nvhost-ctrl-gpu") &&
           !can_access_device_node(context, "nvhost-gpu") &&
           !can_access_device_node(context, "nvgpu/igpu*/ctrl"))
    inconclusive_reason = "this process has no device node for the Tegra GPU";

  if (result->gpus.count)
    ga_apply_visibility(context, result);
  else if (!inconclusive_reason)
    ga_set_probe_outcome(result, GA_PROBE_UNAVAILABLE, "the kernel shows no NVIDIA GPU");
  if (inconclusive_reason &&
      (result->outcome == GA_PROBE_FOUND || result->outcome == GA_PROBE_SKIPPED))
    ga_set_probe_outcome(result, GA_PROBE_UNSURE, "%s", inconclusive_reason);
  infer_capabilities_from_names(&result->gpus);
}

const char *ga_read_kernel_driver_version(const ga_context *context) {
  ga_gpu_list tegra = {0};
  add_tegra_gpus(context, &tegra);
  ga_string_list tokens = ga_split_string(
      get_proc_field(ga_read_small_file(ga_get_system_path(context, "/proc/driver/nvidia/version")),
                     "NVRM version:"),
      " ");
  /* On a Jetson, the NVRM version is the Linux for Tegra release (35.3.1), not a driver version. */
  for (int i = 0; i < tokens.count && !tegra.count; i++)
    if (strspn(tokens.items[i], "0123456789") == 3 && tokens.items[i][3] == '.')
      return ga_escape_unprintable(tokens.items[i]);
  return NULL;
}
