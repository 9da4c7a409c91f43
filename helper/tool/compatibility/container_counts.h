/* Counts the containers of one binary by their compatibility with one GPU. verdict.c formats the
 * result. */
#ifndef GA_CONTAINER_COUNTS_H
#define GA_CONTAINER_COUNTS_H

#include "compatibility.h"

typedef struct {
  const ga_checked_binary *checked_binary;
  int gpu, driver_cuda;
} ga_evaluation;

typedef struct {
  int count_by_fit[GA_NATIVE + 1]; /* container count per ga_compatibility value */
  int driver_cuda[GA_NATIVE + 1];  /* highest required driver CUDA version per ga_compatibility */
  bool uses_zstd[GA_NATIVE + 1];
  ga_fatbin_entry example_entry[GA_NATIVE + 1];
  ga_string_list failing_kernels; /* kernels of the containers that cannot run */
  bool has_unnamed_kernels, has_unknown_entries;
  int fatbin_count, runnable_fatbin_count; /* excluding standalone images */
  /* Compute capability of a device link that omitted a usable input, or 0. */
  int incomplete_link_cc;
  /* Number of optional containers (see ga_is_optional_group) that cannot run. The fields above
   * exclude these containers. */
  int optional_count;
  int optional_driver_cuda; /* driver CUDA version that some optional code needs, or 0 */
  ga_arch_list optional_targets;
  ga_string_list optional_kernels;
} ga_container_counts;

ga_container_counts ga_count_containers(ga_evaluation evaluation);

/* optional_code.c: true if the main code runs, and there is evidence that the program does not need
 * `group` on this GPU. */
bool ga_is_optional_group(ga_evaluation evaluation, const ga_container_group *group);
/* True for the containers from which `gpuarch prune` removed all entries. */
bool ga_is_emptied_group(const ga_container_group *group);

/* verdict_hints.c: sets verdict->hint and verdict->suggested_arch. `counts` is NULL if the cause is
 * not the targets of the containers. */
void ga_add_verdict_hints(ga_evaluation evaluation, const ga_container_counts *counts,
                          ga_verdict *verdict);
ga_arch_list ga_list_binary_targets(const ga_binary *binary, bool is_standalone);

/* entry_selection.c */
typedef struct {
  ga_compatibility fit;
  ga_fatbin_entry entry; /* the selected entry, or one that requires a newer driver */
} ga_entry_selection;

ga_entry_selection ga_select_best_entry(ga_evaluation evaluation, const ga_container_group *group,
                                        bool will_be_linked);
/* Returns the driver CUDA version that `entry` requires, apart from the binary's toolkit. */
int ga_get_entry_driver_cuda_version(ga_evaluation evaluation, ga_fatbin_entry entry);
/* Sets *entry to the entry of `group` that the driver selects. Returns false if none is usable. */
bool ga_select_fatbin_entry(ga_evaluation evaluation, const ga_container_group *group,
                            ga_fatbin_entry *entry, int *required_driver_cuda);
/* True if evaluation.gpu is Orin (8.7), `target` is 8.0 or 8.6 machine code, and the binary's
 * toolkit is at least GA_MIN_CUDA_FOR_ORIN_COMPATIBILITY. */
bool ga_is_orin_compatible(ga_evaluation evaluation, ga_arch target);
bool ga_has_container_role(const ga_binary *binary, ga_container_role role);

#endif
