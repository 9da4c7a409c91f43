/* Computes the verdict for one binary on one GPU, with its reason and hint. */
#include "container_counts.h"

const char *ga_get_verdict_name(ga_verdict_kind kind) {
  static const char *const names[] = {"native", "jit", "conditional", "partial", "fails"};
  return names[kind];
}

static const char *describe_fatbin_entry(ga_fatbin_entry entry) {
  const char *kind = entry.target.code_kinds == GA_REAL      ? "machine code"
                     : entry.target.code_kinds == GA_LTO_IR  ? "LTO code"
                     : entry.target.code_kinds == GA_TILE_IR ? "Tile IR"
                                                             : "PTX";
  return ga_format_string("%s for %s", kind, ga_format_arch_name(entry.target));
}

static const char *describe_missing_code(ga_evaluation evaluation,
                                         const ga_container_counts *counts) {
  ga_fatbin_entry entry = counts->example_entry[GA_INCOMPATIBLE];
  if (counts->incomplete_link_cc)
    return ga_format_string("kernels that the device-linked image for %d lacks (error 500)",
                            counts->incomplete_link_cc);
  if (!entry.target.cc && counts->has_unknown_entries)
    return "no code that runs on it, except perhaps an entry of a kind that GPUArch does not know";
  if (!entry.target.cc)
    return ga_format_string(
        "no machine code or PTX that runs on it (error %s)",
        ga_has_container_role(&evaluation.checked_binary->binary, GA_ROLE_RELOCATABLE)
            ? "209 or 500"
            : "209");
  const char *reason =
      entry.is_concatenated ? "compressed by --concat, and this driver cannot read that (error 209)"
      : entry.target.code_kinds == GA_VIRTUAL           ? "newer than the driver (error 222)"
      : entry.target.code_kinds == GA_TILE_IR           ? "newer than the driver (error 209)"
      : ga_is_orin_compatible(evaluation, entry.target) ? "usable on Orin only with a newer driver"
                                                        : "too new for the driver to load or link";
  return ga_format_string("only %s, which is %s", describe_fatbin_entry(entry), reason);
}

/* Returns the reason why the driver cannot run otherwise compatible code, or NULL. */
static const char *find_driver_incompatibility(ga_evaluation evaluation,
                                               const ga_container_counts *counts) {
  int min_driver_cuda = ga_get_min_driver_cuda_version(evaluation.checked_binary->toolkit);
  if (evaluation.driver_cuda && evaluation.driver_cuda < min_driver_cuda &&
      evaluation.checked_binary->runtime_library)
    return ga_format_string(
        "built with CUDA %d: it needs %s, which does not start on this driver (error 35)",
        min_driver_cuda / 1000, ga_escape_unprintable(evaluation.checked_binary->runtime_library));
  if (evaluation.driver_cuda && evaluation.driver_cuda < min_driver_cuda)
    return ga_format_string("built with CUDA %d, which does not start on this driver (error 35)",
                            min_driver_cuda / 1000);
  if (evaluation.driver_cuda && evaluation.checked_binary->has_code &&
      ga_check_driver_gpu_support(evaluation.driver_cuda, evaluation.gpu))
    return ga_check_driver_gpu_support(evaluation.driver_cuda, evaluation.gpu);
  if (evaluation.driver_cuda && evaluation.driver_cuda < GA_MIN_CUDA_FOR_ZSTD &&
      (counts->uses_zstd[GA_JIT] || counts->uses_zstd[GA_NATIVE]))
    return "compressed in a way that this driver cannot read; use --compress-mode=speed";
  return nullptr;
}

static int get_required_driver_cuda_version(ga_evaluation evaluation,
                                            const ga_container_counts *counts) {
  int required_versions[] = {
      ga_get_min_driver_cuda_version(evaluation.checked_binary->toolkit),
      ga_get_first_cuda_version(evaluation.gpu),
      counts->driver_cuda[GA_INCOMPATIBLE],
      counts->optional_driver_cuda,
      counts->driver_cuda[GA_JIT],
      counts->driver_cuda[GA_NATIVE],
      counts->uses_zstd[GA_JIT] || counts->uses_zstd[GA_NATIVE] ? GA_MIN_CUDA_FOR_ZSTD : 0};
  int newest = 0;
  for (int i = 0; i < GA_ARRAY_LENGTH(required_versions); i++)
    newest = required_versions[i] > newest ? required_versions[i] : newest;
  return newest;
}

static const char *describe_compilation_time(ga_fatbin_entry entry) {
  return entry.target.code_kinds == GA_LTO_IR ? "compiled when it is linked"
         : entry.target.code_kinds == GA_REAL ? "linked when the program starts"
                                              : "compiled when the program starts";
}

static void set_conditional_verdict(ga_container_counts *counts, ga_verdict *verdict) {
  ga_arch_list_sort(&counts->optional_targets);
  const char *share = verdict->runnable_count
                          ? ga_format_string("%d of %d containers are", counts->optional_count,
                                             verdict->total_count)
                          : "this module is";
  verdict->kind = GA_VERDICT_CONDITIONAL;
  verdict->reason = !counts->optional_targets.count
                        ? ga_format_string("%s for other GPUs, whose code was pruned", share)
                        : ga_format_string("%s for other GPUs%s (%s)", share,
                                           counts->optional_driver_cuda ? " or a newer driver" : "",
                                           ga_arch_list_format(&counts->optional_targets));
  if (counts->optional_driver_cuda)
    verdict->hint = ga_format_string("Some of this code runs with %s or newer.",
                                     ga_format_driver_version(counts->optional_driver_cuda));
  verdict->failing_kernels = counts->optional_kernels;
  verdict->has_all_kernel_names = !counts->has_unnamed_kernels;
}

ga_verdict ga_evaluate_binary(const ga_checked_binary *checked_binary, int gpu, int driver_cuda) {
  ga_evaluation evaluation = {checked_binary, gpu, driver_cuda};
  ga_container_counts counts = ga_count_containers(evaluation);
  int runnable_count = counts.count_by_fit[GA_JIT] + counts.count_by_fit[GA_NATIVE];
  int failing_count = counts.count_by_fit[GA_INCOMPATIBLE];
  int total_count = runnable_count + failing_count + counts.optional_count;
  ga_verdict verdict = {.kind = GA_VERDICT_FAILS,
                        .driver_cuda = get_required_driver_cuda_version(evaluation, &counts),
                        .total_count = total_count};
  verdict.requires_compilation = counts.count_by_fit[GA_JIT] > 0;
  const char *driver_error =
      runnable_count || !total_count ? find_driver_incompatibility(evaluation, &counts) : nullptr;
  if (checked_binary->binary.unevaluated_reason) {
    verdict.reason =
        ga_format_string("cannot be evaluated: %s", checked_binary->binary.unevaluated_reason);
  } else if (checked_binary->binary.lacks_device_link && checked_binary->has_code &&
             !checked_binary->vendor) {
    verdict.reason = "its -rdc code was never device-linked, so it does not load";
    verdict.hint = "Link it with nvcc.";
  } else if (driver_error) {
    verdict.reason = driver_error;
    if (verdict.driver_cuda > driver_cuda)
      verdict.hint =
          ga_format_string("It needs %s or newer.", ga_format_driver_version(verdict.driver_cuda));
    ga_add_verdict_hints(evaluation, nullptr, &verdict);
  } else if (failing_count) {
    ga_arch_list existing_targets =
        ga_list_binary_targets(&checked_binary->binary, !counts.fatbin_count);
    const char *missing_code = describe_missing_code(evaluation, &counts);
    bool should_list_targets = !counts.example_entry[GA_INCOMPATIBLE].target.cc &&
                               existing_targets.count && !counts.incomplete_link_cc;
    verdict.kind = runnable_count ? GA_VERDICT_PARTIAL : GA_VERDICT_FAILS;
    verdict.reason = runnable_count ? ga_format_string("%d of %d containers have %s", failing_count,
                                                       total_count, missing_code)
                     : should_list_targets
                         ? ga_format_string("%s; it has %s", missing_code,
                                            ga_arch_list_format(&existing_targets))
                         : missing_code;
    verdict.runnable_count = runnable_count;
    verdict.lacks_code = !counts.example_entry[GA_INCOMPATIBLE].target.cc;
    verdict.failing_kernels = runnable_count ? counts.failing_kernels : (ga_string_list){0};
    verdict.has_all_kernel_names = !counts.has_unnamed_kernels;
    ga_add_verdict_hints(evaluation, &counts, &verdict);
  } else if (counts.optional_count) {
    verdict.runnable_count = runnable_count;
    set_conditional_verdict(&counts, &verdict);
  } else if (counts.count_by_fit[GA_JIT]) {
    verdict.kind = GA_VERDICT_JIT;
    verdict.runnable_count = runnable_count;
    verdict.reason = ga_format_string("%s, %s", describe_fatbin_entry(counts.example_entry[GA_JIT]),
                                      describe_compilation_time(counts.example_entry[GA_JIT]));
    ga_add_verdict_hints(evaluation, &counts, &verdict);
  } else {
    verdict.kind = GA_VERDICT_NATIVE;
    verdict.runnable_count = runnable_count;
    verdict.reason = total_count ? describe_fatbin_entry(counts.example_entry[GA_NATIVE])
                                 : "it contains no kernels";
  }
  return verdict;
}
