/* Detects the GPUs of this machine. */
#ifndef GA_PROBE_H
#define GA_PROBE_H

#include "../context.h"
#include "../../include/gpuarch.h"

typedef struct {
  int cc; /* compute capability; 0 if unknown */
  const char *name, *uuid;
  bool is_mig;
} ga_gpu;

typedef struct {
  ga_gpu *items;
  int count;
} ga_gpu_list;

typedef enum {
  GA_PROBE_SKIPPED,
  GA_PROBE_FOUND,
  GA_PROBE_NO_GPU, /* conclusive: no GPU is available */
  GA_PROBE_UNSURE, /* inconclusive: any GPUs in the result are candidates */
  GA_PROBE_UNAVAILABLE,
  GA_PROBE_FAILED
} ga_probe_outcome;

typedef struct {
  const char *name;
  ga_probe_outcome outcome;
  const char *detail;
  const char *cause, *hint; /* components of `detail`, if the probe failed with an error code */
  ga_gpu_list gpus;
  ga_gpu_list unfiltered_gpus;            /* GPUs before CUDA_VISIBLE_DEVICES is applied */
  ga_string_list unresponsive_gpus;       /* descriptions of the GPUs that did not respond */
  bool is_unresponsive[GPUARCH_MAX_GPUS]; /* indexed by the library's device ordinal */
  int driver_cuda;
  const char *library_path; /* path of the loaded driver library */
} ga_probe_result;

typedef struct ga_probe_context {
  ga_context *context;
  /* Callback that returns the toolkit root on demand, because the toolkit search is slow and few
   * probes need the root. May be NULL. */
  const char *(*find_toolkit_root)(struct ga_probe_context *prober);
  const char *known_toolkit_root;
} ga_probe_context;

typedef void ga_probe_function(ga_probe_context *prober, ga_probe_result *result);
ga_probe_function ga_probe_kernel, ga_probe_nvml, ga_probe_driver, ga_probe_runtime, ga_probe_smi,
    ga_probe_device_query;

/* chain.c */
enum { GA_PROBE_COUNT = 6 };

typedef struct {
  ga_gpu_list gpus;
  const char *source;        /* name of the probe that supplied `gpus` */
  const char *no_gpu_reason; /* reason that `gpus` is empty */
  bool is_conclusive, has_failed_probe;
  /* Compute capabilities that occur only on GPUs that CUDA_VISIBLE_DEVICES hides. */
  ga_arch_list hidden_capabilities;
  ga_probe_result probe_results[GA_PROBE_COUNT];
  int probe_result_count;
} ga_detection_result;

/* Runs the probes and fills `machine`. Returns false if a setting is invalid. */
bool ga_detect_gpus(ga_probe_context *prober, ga_detection_result *machine);
bool ga_is_probe_enabled(const ga_context *context, const char *name);
const char *ga_get_outcome_name(ga_probe_outcome outcome);

/* probe_result.c */
void ga_set_probe_outcome(ga_probe_result *result, ga_probe_outcome outcome, const char *format,
                          ...) GA_PRINTF_FORMAT(3);
void ga_add_gpu(ga_gpu_list *gpus, int cc, const char *name, const char *uuid, bool is_mig);
/* Returns the index of the GPU with the highest compute capability, or -1 if `gpus` is empty. */
int ga_find_best_gpu(const ga_gpu_list *gpus);
const char *ga_format_hidden_gpus_reason(const char *visible_devices);

/* visibility.c: filters `result->gpus` (in PCI order) by CUDA_VISIBLE_DEVICES as the driver does,
 * and sets the outcome. */
void ga_apply_visibility(ga_context *context, ga_probe_result *result);

/* kernel.c */
const char *ga_get_system_path(const ga_context *context, const char *path);
ga_gpu_list ga_list_bus_gpus(const ga_context *context); /* includes Tegra and inaccessible GPUs */
/* Returns the kernel module's version, such as "580.178.04", or NULL. */
const char *ga_read_kernel_driver_version(const ga_context *context);

/* nvidia_smi.c */
void ga_parse_smi_output(const char *text, ga_probe_result *result);
/* Returns the GPU that the nvidia-smi output `line` reports as unresponsive, or NULL. */
const char *ga_parse_unresponsive_gpu(const char *line);

/* device_query.c: parses live or saved output. Returns an error message, or NULL. */
const char *ga_parse_device_query(const char *text, ga_probe_result *result);

/* library_task.c runs in the subprocess; library_call.c starts it and parses its response. */
ga_task ga_run_library_task;
ga_subprocess *ga_start_library_task(const char *query, const ga_string_list *search_paths,
                                     double timeout_seconds);
void ga_read_library_response(ga_subprocess *subprocess, ga_probe_result *result);

/* libraries.c: starts `query` on `library`. `toolkit_root` may be NULL. */
ga_subprocess *ga_start_library_query(ga_context *context, const char *query,
                                      ga_library_type library, const char *toolkit_root);

/* driver_version.c: queries the driver's CUDA version without initializing a GPU. */
ga_subprocess *ga_start_driver_version_query(ga_context *context);
int ga_finish_driver_version_query(ga_context *context, ga_subprocess *subprocess,
                                   ga_probe_result *result);

/* usable.c */
gpuarch_status ga_check_cuda_usable(const gpuarch_needs *requirements, ga_probe_result *result);

#endif
