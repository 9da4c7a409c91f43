/* Declarations shared by `gpuarch prune` and `gpuarch inspect`. */
#ifndef GA_CLI_PRUNE_REPORT_H
#define GA_CLI_PRUNE_REPORT_H

#include "../prune/prune.h"
#include "cli.h"

/* prune_gpus.c: returns the sorted GPUs of a --gpus request. The list is empty after an error. */
ga_arch_list ga_resolve_prune_gpus(ga_context *context, const char *request);
/* Formats the compute capabilities in `gpus`, such as "8.0, 9.0". */
const char *ga_format_gpu_list(const ga_arch_list *gpus);

/* prune_report.c */
const char *ga_format_byte_size(uint64_t byte_count);
void ga_report_skipped_binaries(const ga_prune_run *run);
void ga_print_prune_text(const ga_prune_run *run);
void ga_print_prune_json(const ga_prune_run *run);

/* inspect_savings.c */
typedef struct {
  ga_arch target, covering_target;
  uint64_t byte_count;
} ga_covered_target;

typedef struct {
  ga_arch_list gpus;         /* GPUs of the --gpus option; empty without that option */
  ga_arch_list failing_gpus; /* the elements of `gpus` for which prune refuses the input */
  uint64_t code_bytes, unused_bytes;
  uint64_t unused_nvidia_bytes; /* the part of unused_bytes that is in NVIDIA's libraries */
  ga_covered_target *covered;
  int covered_count;
} ga_size_savings;

ga_size_savings ga_find_size_savings(const ga_binary_inventory *inventory, ga_arch_list gpus);
void ga_print_savings_text(const ga_size_savings *savings);
void ga_print_savings_json(const ga_size_savings *savings);

#endif
