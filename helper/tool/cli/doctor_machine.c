/* `gpuarch doctor`: diagnoses the hardware, device nodes, driver and GPU visibility. */
#include "doctor.h"

/* Groups identical GPUs to shorten the output: "8 x NVIDIA H100 (9.0)". */
static const char *format_gpu_summary(const ga_gpu_list *gpus) {
  ga_string_list labels = {0};
  ga_string_list unique_labels = {0};
  ga_string_buffer summary = {0};
  for (int i = 0; i < gpus->count; i++)
    ga_string_list_append(
        &labels,
        ga_format_string("%s (%s)", ga_escape_unprintable(gpus->items[i].name),
                         gpus->items[i].cc ? ga_format_capability(gpus->items[i].cc) : "unknown"));
  for (int i = 0; i < labels.count; i++) {
    int gpu_count = 0;
    for (int j = 0; j < labels.count; j++)
      gpu_count += ga_string_equals(labels.items[i], labels.items[j]);
    if (ga_string_list_append_unique(&unique_labels, labels.items[i]))
      ga_buffer_append_item(&summary, ", ", "%s%s",
                            gpu_count > 1 ? ga_format_string("%d x ", gpu_count) : "",
                            labels.items[i]);
  }
  return ga_buffer_get_string(&summary);
}

static void diagnose_hardware(ga_doctor *doctor) {
  int driver = ga_get_branch_cuda_version(
      ga_consume_integer(&(const char *){doctor->kernel_driver_version}));
  for (int i = 0; i < doctor->pci_gpus.count && driver; i++) {
    const ga_gpu *gpu = &doctor->pci_gpus.items[i];
    if (gpu->cc && ga_check_driver_gpu_support(driver, gpu->cc) && (!i || gpu[-1].cc != gpu->cc))
      ga_add_finding(doctor, "hardware",
                     doctor->driver.outcome == GA_PROBE_FOUND ? GA_SEVERITY_NOTE
                                                              : GA_SEVERITY_PROBLEM,
                     ga_format_string("%s: %s", ga_escape_unprintable(gpu->name),
                                      ga_check_driver_gpu_support(driver, gpu->cc)),
                     "install a driver that supports this GPU");
  }
  if (doctor->pci_gpus.count)
    ga_add_finding(doctor, "hardware", GA_SEVERITY_OK, format_gpu_summary(&doctor->pci_gpus),
                   nullptr);
  else if (doctor->is_wsl || doctor->machine.gpus.count)
    ga_add_finding(doctor, "hardware", GA_SEVERITY_OK,
                   doctor->is_wsl ? "WSL2, which uses the GPUs of Windows"
                                  : "known only through the driver",
                   nullptr);
  else
    ga_add_finding(
        doctor, "hardware", GA_SEVERITY_PROBLEM,
        "no NVIDIA GPU is on the PCI bus, so nothing will launch here",
        "to build for other machines, set GPUARCH_ARCHITECTURES to their GPUs, portable or slurm");
}

static void diagnose_device_nodes(ga_doctor *doctor) {
  ga_string_list nodes = {0};
  ga_string_list denied = {0};
  int usable_count = 0;
  ga_expand_glob(ga_get_system_path(doctor->context, "/dev"), "nvidia*", &nodes);
  for (int i = 0; i < nodes.count; i++) {
    const char *name = ga_strip_prefix(ga_get_base_name(nodes.items[i]), "nvidia");
    bool allowed = ga_can_read_and_write(nodes.items[i]);
    usable_count += ga_parse_integer(name) >= 0 && allowed;
    if (!allowed && (ga_parse_integer(name) >= 0 || ga_has_token("ctl -uvm", name)))
      ga_string_list_append(&denied, ga_format_string("/dev/nvidia%s", name));
  }
  if (usable_count && doctor->driver.outcome != GA_PROBE_FAILED)
    ga_add_finding(
        doctor, "device nodes", GA_SEVERITY_OK,
        ga_format_string("%d usable%s", usable_count,
                         denied.count ? ", and others that this process may not use" : ""),
        nullptr);
  else if (doctor->driver.outcome == GA_PROBE_FOUND || !doctor->kernel_driver_version)
    return;
  else if (denied.count)
    ga_add_finding(
        doctor, "device nodes", GA_SEVERITY_PROBLEM,
        ga_format_string("this process may not use %s", ga_string_list_join(&denied, ", ")),
        "in a job, request a GPU (--gres=gpu:1); otherwise, join the group that `ls -l "
        "/dev/nvidia*` "
        "shows");
  else if (!usable_count)
    ga_add_finding(
        doctor, "device nodes", GA_SEVERITY_PROBLEM,
        "there is no /dev/nvidia0, and no device node for another GPU",
        "start the container with --gpus all; on a host, run nvidia-modprobe or nvidia-smi as "
        "root");
}

static void diagnose_driver(ga_doctor *doctor) {
  const ga_probe_result *driver = &doctor->driver;
  const char *library =
      driver->library_path ? ga_escape_unprintable(ga_get_real_path(driver->library_path)) : "";
  const char *library_version = ga_find_after(library, "libcuda.so.");
  bool has_gpu = doctor->pci_gpus.count || doctor->is_wsl || doctor->kernel_driver_version;
  if (doctor->is_wsl && *library && !strstr(library, "/wsl/") && driver->outcome != GA_PROBE_FOUND)
    ga_add_finding(
        doctor, "driver", GA_SEVERITY_PROBLEM,
        ga_format_string("%s is loaded instead of the driver from Windows", library),
        "remove the distribution's NVIDIA driver packages, or put /usr/lib/wsl/lib first in "
        "LD_LIBRARY_PATH");
  else if (driver->outcome == GA_PROBE_FAILED)
    ga_add_finding(
        doctor, "driver", GA_SEVERITY_PROBLEM,
        ga_format_string(
            "%s%s%s%s", driver->cause ? driver->cause : driver->detail, *library ? ": " : "",
            library,
            doctor->kernel_driver_version && ga_find_after(library_version, ".") &&
                    !ga_string_equals(library_version, doctor->kernel_driver_version)
                ? ga_format_string(", with kernel module %s", doctor->kernel_driver_version)
                : ""),
        driver->hint ? driver->hint : "reinstall the NVIDIA driver, and reboot");
  else if (driver->outcome == GA_PROBE_UNAVAILABLE && doctor->kernel_driver_version)
    ga_add_finding(
        doctor, "driver", GA_SEVERITY_PROBLEM,
        ga_format_string("kernel module %s is loaded, but libcuda.so.1 is missing",
                         doctor->kernel_driver_version),
        "install the driver's libraries (libcuda1), or start the container with --gpus all");
  else if (driver->outcome == GA_PROBE_UNAVAILABLE)
    ga_add_finding(doctor, "driver", has_gpu ? GA_SEVERITY_PROBLEM : GA_SEVERITY_NOTE,
                   "no NVIDIA driver is installed",
                   has_gpu ? "install the NVIDIA driver (on WSL2, in Windows), and reboot"
                           : nullptr);
  else if (driver->outcome == GA_PROBE_NO_GPU && doctor->pci_gpus.count &&
           !doctor->kernel_driver_version && !ga_is_tegra(doctor->pci_gpus.items[0].cc))
    ga_add_finding(
        doctor, "driver", GA_SEVERITY_PROBLEM,
        "the driver's library is here, but its kernel module is not loaded",
        "run `modprobe nvidia` as root; `dmesg` shows whether nouveau or Secure Boot blocks it");
  else
    ga_add_finding(
        doctor, "driver", GA_SEVERITY_OK,
        ga_format_string("%s%sCUDA %s, %s",
                         doctor->kernel_driver_version ? doctor->kernel_driver_version : "",
                         doctor->kernel_driver_version ? ", " : "",
                         ga_format_cuda_version(driver->driver_cuda), library),
        nullptr);
}

static void diagnose_gpu_visibility(ga_doctor *doctor) {
  const char *visible_devices = ga_os_get_env("CUDA_VISIBLE_DEVICES");
  bool hides_all = visible_devices && !doctor->machine.gpus.count;
  for (int i = 0; i < doctor->machine.probe_result_count && !doctor->driver.unresponsive_gpus.count;
       i++)
    doctor->driver.unresponsive_gpus = doctor->machine.probe_results[i].unresponsive_gpus;
  if (doctor->driver.unresponsive_gpus.count)
    ga_add_finding(doctor, "visible", GA_SEVERITY_PROBLEM,
                   ga_format_string("%s is lost, and does not respond",
                                    ga_string_list_join(&doctor->driver.unresponsive_gpus, ", ")),
                   "check `dmesg` for Xid errors; a reboot usually brings it back");
  if (doctor->machine.gpus.count)
    ga_add_finding(doctor, "visible", GA_SEVERITY_OK,
                   ga_format_string("%s%s", format_gpu_summary(&doctor->machine.gpus),
                                    visible_devices
                                        ? ga_format_string(", by CUDA_VISIBLE_DEVICES=%s",
                                                           ga_quote_string(visible_devices))
                                        : ""),
                   nullptr);
  if (hides_all)
    ga_add_finding(doctor, "visible", GA_SEVERITY_PROBLEM,
                   ga_format_hidden_gpus_reason(visible_devices),
                   "unset CUDA_VISIBLE_DEVICES, or set it to 0");
  else if (doctor->driver.outcome == GA_PROBE_NO_GPU &&
           (doctor->pci_gpus.count || doctor->machine.gpus.count))
    ga_add_finding(doctor, "visible", GA_SEVERITY_PROBLEM, doctor->driver.detail,
                   "see the findings above, and `nvidia-smi`");
}

void ga_diagnose_machine(ga_doctor *doctor) {
  ga_context *context = doctor->context;
  /* Load and initialize the driver library as an application would. */
  ga_string_list search_paths = ga_get_library_search_paths(GA_DRIVER_LIBRARY, nullptr);
  ga_read_library_response(ga_start_library_task("driver", &search_paths, context->timeout_seconds),
                           &doctor->driver);
  doctor->pci_gpus = ga_list_bus_gpus(context);
  doctor->kernel_driver_version = ga_read_kernel_driver_version(context);
  doctor->is_wsl = ga_get_file_type(ga_get_system_path(context, "/dev/dxg")) != GA_FILE_MISSING;
  diagnose_hardware(doctor);
  diagnose_device_nodes(doctor);
  diagnose_driver(doctor);
  diagnose_gpu_visibility(doctor);
  for (int i = 0; i < doctor->machine.probe_result_count; i++) {
    const ga_probe_result *probe_result = &doctor->machine.probe_results[i];
    if (probe_result->outcome == GA_PROBE_FAILED && !ga_string_equals(probe_result->name, "driver"))
      ga_add_finding(doctor, "probes", GA_SEVERITY_NOTE,
                     ga_format_string("%s failed: %s", probe_result->name, probe_result->detail),
                     nullptr);
  }
}
