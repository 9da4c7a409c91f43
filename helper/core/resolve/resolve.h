/* Resolves the settings to a validated architecture list. Shared by the CLI and the CMake
 * module. */
#ifndef GA_RESOLVE_H
#define GA_RESOLVE_H

#include "../scheduler/scheduler.h"
#include "../probe/probe.h"
#include "../toolchain/toolchain.h"

/* An architecture request from one source, such as a CMake variable. The first candidate in a
 * ga_request_candidate_list takes precedence. */
typedef struct {
  ga_setting_value value;
  bool is_user_specified; /* False if the project specified the request. */
  bool is_from_flags;     /* True if the request was translated from nvcc flags. */
} ga_request_candidate;

typedef struct {
  ga_request_candidate *items;
  int count;
} ga_request_candidate_list;

/* Each *_reason field explains why the build does not target the local machine, or is NULL. */
typedef struct {
  const char *cross_compile_reason, *packaging_reason;
  /* True if the request contains the keyword `native`, which overrides `packaging_reason`. */
  bool is_native;
} ga_target_machine;

typedef struct {
  /* Optional inputs, set by the caller. */
  /* If `known_machine` is set, GPU detection is skipped, and `known_machine` and
   * `known_driver_cuda` are used instead. */
  const ga_detection_result *known_machine;
  int known_driver_cuda;
  /* True to omit hints, which would repeat for each compilation or under `gpuarch run`. */
  const char *gpus_option; /* The option that names the GPUs of a check; NULL for a build. */
  bool omits_hints;
  /* True if the caller can override the build's default toolkit and host compiler. */
  bool controls_build;
  const char *flags; /* Compiler flags, excluding NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS. */

  /* Set by ga_plan_begin. */
  ga_context *context;
  ga_target_machine target_machine;
  /* Toolkit used for compilation; its `compiler` is NULL if no toolkit was found. */
  ga_toolkit installed_toolkit;
  /* Toolkit that constrains the architecture list; GPUARCH_CUDA_VERSION overrides this toolkit. */
  ga_toolkit toolkit;
  ga_subprocess *driver_process;

  /* Set by ga_plan_finish. */
  /* Selected host compiler; set only if `controls_build` is true. The caller reports
   * `host.error`. */
  ga_host_selection host;
  /* Status line that reports the replacement of the initially found toolkit, or NULL. */
  const char *toolkit_replacement;
  ga_request_candidate selected_candidate;
  ga_request_grammar grammar;
  /* Parsed request, with `auto`, `native` and cluster entries resolved to GPUs. */
  ga_request request;
  ga_detection_result machine;
  int driver_cuda;
  ga_selection_rules rules;
  bool has_local_gpus;            /* True if local GPUs were detected or loaded from the cache. */
  const char *gpu_cache_key;      /* Cache key for the local GPUs. */
  const char *fallback;           /* Request used because no GPU was found, or NULL. */
  const char *source;             /* Value of GPUArch_SOURCE. */
  const char *source_description; /* Description of `source` for the status line. */
  /* True if every local GPU, or the detected toolkit, is below a required minimum. */
  bool is_machine_unsupported;
  ga_arch_list list;
  const char *text; /* `list` in CMAKE_CUDA_ARCHITECTURES syntax. */
} ga_plan;

/* plan.c */
bool ga_plan_begin(ga_context *context, ga_plan *plan);
/* Detects the local GPUs and driver version. Call instead of ga_plan_finish if no architecture list
 * is required. */
bool ga_plan_detect_machine(ga_plan *plan);
bool ga_plan_finish(ga_plan *plan, ga_request_candidate_list candidates);
/* Calls ga_plan_begin and ga_plan_finish, then applies GPUARCH_VERIFY. */
bool ga_plan_resolve(ga_context *context, ga_plan *plan);
/* Resolves `request` to GPU requirements only. */
bool ga_plan_resolve_gpus(ga_context *context, const char *request, ga_plan *plan);
/* Returns all compute capabilities that `plan->list` targets. */
ga_arch_list ga_plan_get_target_gpus(const ga_plan *plan);
ga_fit_parameters ga_plan_get_fit_parameters(const ga_plan *plan);

/* candidates.c */
void ga_add_request_candidate(ga_request_candidate_list *candidates, const char *text,
                              const char *origin, bool by_user);
/* Appends GPUARCH_ARCHITECTURES to `candidates`, if it is set explicitly. */
void ga_add_setting_candidate(const ga_context *context, ga_request_candidate_list *candidates);
/* Sets `plan->selected_candidate`. The overridden candidates remain in `candidates`. */
void ga_select_request_candidate(ga_plan *plan, ga_request_candidate_list *candidates);
void ga_report_overridden_candidates(const ga_plan *plan,
                                     const ga_request_candidate_list *overridden);

/* parse_request.c: parses `text`, with its @FILE inputs, into plan->request. */
bool ga_plan_parse_request(ga_plan *plan, const char *text, const char *origin);

/* local_gpus.c */
void ga_detect_target_machine(ga_plan *plan);
/* Returns the reason that the build targets other machines, or NULL for a local build. */
const char *ga_get_nonlocal_reason(const ga_plan *plan);
/* Filters `gpus` by the GPUARCH_GPU setting. */
bool ga_filter_gpus_by_setting(ga_plan *plan, ga_gpu_list *gpus);
bool ga_resolve_local_gpus(ga_plan *plan);
void ga_cache_local_gpus(ga_plan *plan);

/* support.c */
bool ga_check_support(ga_plan *plan);
/* Returns a description such as "Tesla V100 (7.0)". */
const char *ga_describe_gpu_requirement(const ga_gpu_requirement *requirement);
/* Returns the reason that `cc` is unsupported, such as "needs CUDA 12.9 ...", or NULL. */
const char *ga_get_unsupported_reason(const ga_plan *plan, int cc);
/* Returns the hint for the unsupported compute capability `cc`. */
const char *ga_get_unsupported_gpu_hint(ga_plan *plan, int cc);
/* Returns a hint that suggests another toolkit, or "". */
const char *ga_plan_suggest_toolkit(ga_plan *plan, int driver_cuda);

/* compiler_flags.c: ga_check_march_native and ga_check_cxx_standard return true if they logged a
 * warning. */
/* Returns `plan->flags` between NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS. */
const char *ga_plan_get_flags(const ga_plan *plan);
bool ga_check_march_native(const ga_plan *plan, const char *origin, const char *flags);
bool ga_check_cxx_standard(const ga_plan *plan, const char *origin, const char *standard_text);
/* Calls ga_check_march_native and ga_check_cxx_standard on `flags`. */
void ga_check_nvcc_flags(const ga_plan *plan, const char *origin, const char *flags);

/* rules.c */
bool ga_resolve_toolkit(ga_plan *plan);
void ga_plan_set_rules(ga_plan *plan);

/* toolchain_pair.c */
void ga_plan_resolve_toolchain_pair(ga_plan *plan);
ga_toolkit_requirements ga_plan_get_toolkit_requirements(const ga_plan *plan);
/* Returns a status line for each replaced toolkit or host compiler. */
ga_string_list ga_plan_list_toolchain_replacements(const ga_plan *plan);

/* launch_check.c, test_kernel.c, summary.c */
void ga_warn_launch_failures(ga_plan *plan);
bool ga_plan_verify_archs(ga_plan *plan);
bool ga_plan_verify_flags(ga_plan *plan, const ga_arch_list *archs, const char *extra_flags);
const char *ga_plan_format_summary(const ga_plan *plan); /* Returns the status line. */

#endif
