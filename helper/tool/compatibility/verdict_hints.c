/* Formats the hint of a verdict: how to rebuild the binary, or which package build to install. */
#include "container_counts.h"

ga_arch_list ga_list_binary_targets(const ga_binary *binary, bool is_standalone) {
  ga_arch_list targets = {0};
  for (int group_index = 0; group_index < binary->group_count; group_index++)
    for (int i = 0;
         binary->groups[group_index].has_code && i < binary->groups[group_index].entry_count; i++) {
      ga_arch target = binary->groups[group_index].entries[i].target;
      if (target.code_kinds & GA_REAL_AND_VIRTUAL &&
          binary->groups[group_index].is_standalone == is_standalone)
        ga_arch_list_add(&targets, target.cc, target.variant, target.code_kinds);
    }
  ga_arch_list_sort(&targets);
  return targets;
}

static bool has_only_specific_targets(const ga_arch_list *targets) {
  for (int i = 0; i < targets->count; i++)
    if (!targets->items[i].variant)
      return false;
  return targets->count > 0;
}

/* Sets verdict->hint and verdict->suggested_arch. suggested_arch is never an architecture that the
 * binary already contains or that its toolkit does not support. */
static void add_build_hint(ga_evaluation evaluation, const ga_container_counts *counts,
                           ga_verdict *verdict) {
  int toolkit = evaluation.checked_binary->toolkit;
  ga_arch_list existing_targets =
      ga_list_binary_targets(&evaluation.checked_binary->binary, !counts->fatbin_count);
  ga_selection_rules rules = {.supported_archs = ga_get_cuda_archs(toolkit)};
  ga_arch target = ga_select_arch_for_gpu(&rules, evaluation.gpu);
  int last_cuda = ga_get_last_cuda_version(evaluation.gpu);
  bool is_toolkit_too_new = last_cuda && toolkit > last_cuda;
  bool is_toolkit_too_old = toolkit && toolkit < ga_get_first_cuda_version(evaluation.gpu) &&
                            target.code_kinds != GA_REAL;
  bool has_failures = verdict->kind != GA_VERDICT_JIT;
  if (has_failures && counts->example_entry[GA_INCOMPATIBLE].target.cc)
    verdict->hint = ga_format_string("It runs with %s or newer.",
                                     ga_format_driver_version(verdict->driver_cuda));
  else if (is_toolkit_too_new)
    verdict->hint =
        ga_format_string("It needs a build with CUDA %s or older, because CUDA %d has no "
                         "target for such a GPU.",
                         ga_format_cuda_version(last_cuda), toolkit / 1000);
  else if (is_toolkit_too_old)
    verdict->hint =
        ga_format_string("Machine code for such a GPU needs a build with CUDA %s or newer.",
                         ga_format_cuda_version(ga_get_first_cuda_version(evaluation.gpu)));
  else if (evaluation.checked_binary->vendor && has_failures)
    verdict->hint = "Install a release of this NVIDIA library that supports the GPU.";
  else if (verdict->kind == GA_VERDICT_FAILS && has_only_specific_targets(&existing_targets))
    verdict->hint =
        "If its package loads it only on the GPUs that it was built for, skip it with --exclude.";
  if (is_toolkit_too_new || is_toolkit_too_old || evaluation.checked_binary->vendor)
    return;
  if (target.code_kinds != GA_REAL)
    target = (ga_arch){evaluation.gpu, 0, GA_REAL};
  if (ga_arch_list_get_compatibility(&existing_targets, evaluation.gpu) != GA_NATIVE &&
      !(ga_arch_list_get_kinds(&existing_targets, target.cc, 0) & GA_REAL))
    verdict->suggested_arch = ga_format_string("%d-real", target.cc);
  else if (!verdict->hint && has_failures && counts->runnable_fatbin_count == counts->fatbin_count)
    verdict->hint =
        "A program loads such kernels by itself, so it may use them only on other GPUs.";
  else if (!verdict->hint && has_failures)
    verdict->hint =
        "If these kernels must run there, compile them for the same GPUs as the others.";
}

static const char *format_missing_code_hint(ga_evaluation evaluation) {
  int toolkit = evaluation.checked_binary->toolkit;
  int first_cuda = ga_get_first_cuda_version(evaluation.gpu);
  int last_cuda = ga_get_last_cuda_version(evaluation.gpu);
  if (last_cuda && toolkit > last_cuda)
    return ga_format_string("Install a build made with CUDA %s or older.",
                            ga_format_cuda_version(last_cuda));
  if (toolkit && toolkit < first_cuda)
    return ga_format_string("Install a build made with CUDA %s or newer.",
                            ga_format_cuda_version(first_cuda));
  ga_arch_list targets = ga_list_binary_targets(&evaluation.checked_binary->binary, false);
  bool is_gpu_older = targets.count && evaluation.gpu < targets.items[0].cc;
  return ga_format_string("Install a build that supports this GPU%s%s.",
                          is_gpu_older ? " (an older release, or one for an older CUDA version)"
                                       : "",
                          evaluation.checked_binary->vendor ? "" : ", or build it from source");
}

/* Returns NULL if verdict->hint needs no package-specific replacement. */
static const char *format_install_hint(ga_evaluation evaluation, const ga_verdict *verdict) {
  if (verdict->lacks_code || verdict->kind == GA_VERDICT_JIT)
    return format_missing_code_hint(evaluation);
  if (!evaluation.driver_cuda || verdict->driver_cuda <= evaluation.driver_cuda ||
      ga_check_driver_gpu_support(evaluation.driver_cuda, evaluation.gpu))
    return nullptr;
  return ga_format_string("Update to %s or newer, or install a build made with CUDA %s or older.",
                          ga_format_driver_version(verdict->driver_cuda),
                          ga_format_cuda_version(evaluation.driver_cuda));
}

void ga_add_verdict_hints(ga_evaluation evaluation, const ga_container_counts *counts,
                          ga_verdict *verdict) {
  if (counts && counts->incomplete_link_cc)
    verdict->hint = "Compile every object of a device link for the targets of that link.";
  else if (counts)
    add_build_hint(evaluation, counts, verdict);
  const char *install_advice =
      evaluation.checked_binary->package ? format_install_hint(evaluation, verdict) : nullptr;
  verdict->hint = install_advice ? install_advice : verdict->hint;
}
