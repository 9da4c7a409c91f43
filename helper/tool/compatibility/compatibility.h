/* Evaluates which GPUs can run a binary, its libraries, and a whole input. */
#ifndef GA_COMPATIBILITY_H
#define GA_COMPATIBILITY_H

#include "../scan/package_metadata.h"

/* dependencies.c */
typedef struct {
  int index;        /* index of the library in scan->binaries */
  const char *name; /* library name in the dependent's import list */
  /* How the library was located, such as "LD_LIBRARY_PATH"; NULL if matched by name in the
   * input. */
  const char *found_by;
} ga_dependency;

typedef struct {
  const char *symbol, *library_path, *found_by;
  bool is_library_external;
} ga_missing_symbol;

typedef struct {
  int parent_index;      /* index of the first binary that depends on this one, or -1 */
  const char *load_path; /* path by which the parent loads this binary, or NULL */
  ga_dependency *dependencies;
  int dependency_count;
  int opened_compiler_index; /* dynamically loaded NVRTC or overriding ptxas; -1 if none */
  ga_string_list missing_libraries;
  ga_string_list absent_libraries; /* on-demand libraries that were not found */
  const ga_missing_symbol *missing_symbol;
  bool is_user_specified; /* a command-line argument, or a dependency of one */
  /* The dependency graph's root is an executable, so no library is preloaded. */
  bool is_loaded_by_program;
  bool is_external; /* the file is outside the scanned input */
  bool is_visited;  /* false for a file that was read, but that the loader does not load */
} ga_dependency_node;

/* Adds to `scan` the libraries that the dynamic loader would load, and returns one node for each of
 * scan->binaries. Package members resolve to host libraries only if `has_local_gpu` is true. */
ga_dependency_node *ga_resolve_dependencies(ga_scan *scan, const ga_string_list *inputs,
                                            bool has_local_gpu);
/* library_search.c: true if the object format and CPU of `binary` match the host's. */
bool ga_can_run_on_host(const ga_binary *binary);

/* A compiler that a package invokes at run time to generate GPU code. */
typedef struct {
  ga_compiler_kind kind;        /* GA_COMPILER_NONE for a built-in PTX generator */
  int min_version, max_version; /* CUDA version range; both are 0 if unknown */
  int min_cc, max_cc;           /* compute capabilities that the compiler is used for */
  /* Environment variable that overrides the compiler's path, or NULL. */
  const char *variable;
  bool has_other_code; /* the package also has compiled kernels */
  bool is_essential;   /* no dependent GPU code runs without the compiler */
  bool gets_ptx, gets_cubin, queries_archs;
} ga_compiler_dependency;

/* inventory.c: the binaries to evaluate. */
typedef struct ga_checked_binary {
  ga_binary binary;
  const ga_package *package; /* NULL if the binary is not in a package */
  /* Main (non-optional) GPU code of the package or file, or NULL; see optional_code.c. */
  const struct ga_main_code *main_code;
  const ga_compiler_dependency
      *compiler;                  /* non-NULL if the item is a compiler that needed_by runs */
  const ga_dependency_node *node; /* NULL if dependencies were not resolved */
  const char *runtime_library;    /* dependency whose name implies `toolkit`, or NULL */
  const char *needed_by; /* path of the dependent binary if this file is outside the input */
  ga_string_list missing_libraries;   /* required libraries that were not found */
  ga_string_list unchecked_libraries; /* optional or other libraries that were not found */
  ga_string_list supplied_libraries;  /* not found, but installed by a package requirement */
  ga_vendor_kind vendor;
  int file_count;         /* > 1 for the merged cubin and PTX files of one input */
  int toolkit;            /* lower bound of the binary's CUDA version, or 0 */
  int compat_driver_cuda; /* CUDA version of its image's forward-compatibility driver, or 0 */
  int variant_set;        /* > 0 and equal for the builds of one file for several CUDA versions */
  int layout_index;       /* index of the first item with the same GPU targets and toolkit */
  bool is_unused_variant; /* the environment loads another file of its variant_set */
  bool has_code;          /* the binary has GPU code, even if it cannot be evaluated */
  bool is_user_specified; /* a command-line argument, or a dependency of one */
} ga_checked_binary;

typedef struct {
  ga_checked_binary *items;
  int count;
  const ga_dependency_node *nodes; /* one for each scanned binary; may be NULL */
  int node_count;
  int variant_set_count;
} ga_binary_inventory;

/* ga_build_binary_inventory accepts NULL for `dependencies`. */
ga_binary_inventory ga_build_binary_inventory(const ga_scan *scan,
                                              const ga_dependency_node *dependencies);
bool ga_input_has_code(const ga_scan *scan, const ga_dependency_node *dependencies,
                       int input_index);
const char *ga_get_cpu_name(ga_cpu cpu); /* NULL unless x86-64 or AArch64 */

/* optional_code.c: sets each item's main_code. The items must not be reallocated afterwards. */
void ga_find_main_code(ga_binary_inventory *inventory);

/* variants.c */
void ga_find_cuda_version_variants(const ga_scan *scan, ga_binary_inventory *inventory);
/* Sets is_unused[i] for each item outside the input that only unused items need. */
void ga_mark_unused_dependencies(const ga_binary_inventory *inventory, bool *is_unused);

/* forward_compatibility.c */
void ga_find_compat_drivers(const ga_scan *scan, ga_binary_inventory *inventory);
/* Returns the CUDA version of the driver library that `checked_binary` would use on `gpu`. */
int ga_get_effective_driver_cuda_version(const ga_checked_binary *checked_binary,
                                         const ga_gpu_requirement *gpu);

/* compiler_dependencies.c: appends one item for each compiler that a package or an unowned file
 * runs. */
void ga_add_compiler_dependencies(const ga_scan *scan, ga_package_index *packages,
                                  ga_binary_inventory *inventory);
bool ga_input_has_compiler(const ga_binary_inventory *inventory, int input_index);

/* verdict.c */
typedef enum {
  GA_VERDICT_NATIVE,
  GA_VERDICT_JIT,
  GA_VERDICT_CONDITIONAL,
  GA_VERDICT_PARTIAL,
  GA_VERDICT_FAILS
} ga_verdict_kind;

typedef struct {
  ga_verdict_kind kind;
  const char *reason;
  int driver_cuda;            /* lowest known CUDA version that the driver must support */
  const char *suggested_arch; /* architecture that would add machine code, or NULL */
  const char *hint;           /* fix other than adding an architecture, or NULL */
  bool requires_compilation;  /* some runnable code is compiled or linked first */
  bool lacks_code; /* the verdict is due to missing GPU code, not a driver, library or link */
  int runnable_count, total_count; /* runnable and total fatbin containers */
  ga_string_list failing_kernels;  /* names of kernels that cannot run; may be a subset */
  bool has_all_kernel_names;       /* failing_kernels is complete */
} ga_verdict;

/* Evaluates `checked_binary` for compute capability `gpu`. `driver_cuda` 0 means any driver. */
ga_verdict ga_evaluate_binary(const ga_checked_binary *checked_binary, int gpu, int driver_cuda);
const char *ga_get_verdict_name(ga_verdict_kind kind);

/* compiler_verdict.c: equivalent of ga_evaluate_binary for an item whose `compiler` is set. */
ga_verdict ga_evaluate_compiler(const ga_checked_binary *checked_binary, int gpu, int driver_cuda);

/* library_verdict.c: returns NULL unless a missing library or symbol stops the file from loading.
 * `code_verdict` is the verdict for its GPU code. */
const ga_verdict *ga_evaluate_libraries(const ga_checked_binary *checked_binary,
                                        const ga_gpu_requirement *gpu,
                                        const ga_verdict *code_verdict);

/* gpu_summary.c: the verdict for the whole input, one summary per GPU. */
typedef struct {
  ga_string_list allow_partial; /* glob patterns for files or kernels */
  bool require_native, is_strict;
  ga_arch_list *gpus_by_binary; /* with --gpus portable, one list per binary; else NULL */
} ga_check_policy;

typedef struct {
  const ga_checked_binary *checked_binary;
  const ga_verdict *verdict; /* shared by binaries with the same layout_index */
  bool passed;
  bool is_informational; /* compiler result that does not affect the summary verdict */
} ga_binary_result;

typedef struct {
  ga_gpu_requirement gpu;
  /* `gpu` was added implicitly, and applies only to binaries whose toolkit supports it. */
  bool portable_only;
  /* `gpu` was added implicitly, and fails only on a regression from the baseline. */
  bool baseline_only;
  ga_binary_result *results;
  int result_count;
  int skipped_count;               /* binaries with GPU code whose toolkit lacks this GPU */
  ga_string_list unused_libraries; /* optional NVIDIA libraries with no code for this GPU */
  ga_verdict_kind kind;
  int driver_cuda;
  /* Runnable and total fatbin containers, excluding those of NVIDIA's libraries. */
  int runnable_count, total_count;
  int compat_driver_cuda; /* CUDA version of the forward-compatibility driver used, or 0 */
  bool passed;
} ga_gpu_summary;

/* Evaluates every binary in `inventory` for summary->gpu, and fills in the rest of `summary`. */
void ga_evaluate_gpu(const ga_binary_inventory *inventory, const ga_check_policy *policy,
                     ga_gpu_summary *summary);
bool ga_is_worse_than_baseline(const ga_gpu_summary *summary, const ga_gpu_summary *baseline);

/* gpu_lists.c */
/* Expands `keywords` (portable, all or all-major) to the GPUs that `toolkit` supports. */
ga_arch_list ga_list_portable_gpus(int keywords, int toolkit, bool include_tegra, int min_arch);
/* Returns every GPU that is available with the CPU architectures in `inventory`. */
ga_arch_list ga_list_possible_gpus(const ga_binary_inventory *inventory);

#endif
