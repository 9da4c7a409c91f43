/* Computes the verdict for a whole input: for each GPU, the worst verdict of any binary. */
#include "compatibility.h"

static bool has_matching_glob(const ga_string_list *globs, const char *text) {
  for (int i = 0; i < globs->count; i++)
    if (ga_path_matches_glob(globs->items[i], text))
      return true;
  return false;
}

/* Returns true if `globs` match the binary's path or every failing kernel. Otherwise reduces the
 * verdict's failing kernels to those that no glob matches. */
static bool apply_partial_support_allowlist(ga_binary_result *result, const ga_string_list *globs) {
  if (has_matching_glob(globs, result->checked_binary->binary.path))
    return true;
  if (!globs->count || !result->verdict->failing_kernels.count)
    return false;
  ga_verdict *verdict = memcpy(ga_pool_alloc(sizeof *verdict), result->verdict, sizeof *verdict);
  ga_string_list unmatched_kernels = {0};
  for (int i = 0; i < verdict->failing_kernels.count; i++) {
    const char *kernel = verdict->failing_kernels.items[i];
    if (!has_matching_glob(globs, kernel) &&
        !has_matching_glob(globs, ga_shorten_kernel_name(kernel)))
      ga_string_list_append(&unmatched_kernels, kernel);
  }
  if (!unmatched_kernels.count && verdict->has_all_kernel_names)
    return true;
  verdict->failing_kernels = unmatched_kernels;
  if (!unmatched_kernels.count)
    verdict->hint = "The globs match every kernel whose name could be read, but some names could "
                    "not be read. Pass --allow-partial a glob for the file.";
  result->verdict = verdict;
  return false;
}

static bool apply_check_policy(ga_binary_result *result, const ga_check_policy *policy) {
  ga_verdict_kind kind = result->verdict->kind;
  if (kind == GA_VERDICT_FAILS || (policy->require_native && result->verdict->requires_compilation))
    return false;
  bool is_incomplete =
      kind == GA_VERDICT_PARTIAL ||
      (kind == GA_VERDICT_CONDITIONAL && (policy->is_strict || policy->require_native));
  return !is_incomplete || apply_partial_support_allowlist(result, &policy->allow_partial);
}

typedef struct {
  const ga_binary_inventory *inventory;
  const ga_check_policy *policy;
  ga_gpu_summary *summary;
  /* Verdict cache indexed by layout_index: an environment can have thousands of similar files. */
  const ga_verdict **verdict_by_layout;
  bool has_own_code;      /* a non-NVIDIA binary has GPU code */
  bool has_required_code; /* a binary other than GA_VENDOR_NEW_GPUS has GPU code */
} gpu_evaluator;

static const ga_verdict *evaluate_checked_binary_code(gpu_evaluator *evaluator,
                                                      const ga_checked_binary *item) {
  const ga_verdict **shared_verdict = &evaluator->verdict_by_layout[item->layout_index];
  if (*shared_verdict && ((*shared_verdict)->kind <= GA_VERDICT_JIT || !item->main_code))
    return *shared_verdict;
  const ga_gpu_requirement *gpu = &evaluator->summary->gpu;
  ga_verdict *verdict = ga_pool_alloc(sizeof *verdict);
  *verdict = (item->compiler ? ga_evaluate_compiler : ga_evaluate_binary)(
      item, gpu->cc, ga_get_effective_driver_cuda_version(item, gpu));
  /* Cache only the verdicts that do not depend on the file's kernel names or main code. */
  if (verdict->kind <= GA_VERDICT_JIT || (verdict->kind == GA_VERDICT_FAILS && !item->main_code))
    *shared_verdict = verdict;
  return verdict;
}

static ga_binary_result evaluate_checked_binary(gpu_evaluator *evaluator,
                                                const ga_checked_binary *item) {
  const ga_verdict *code_verdict = evaluate_checked_binary_code(evaluator, item);
  const ga_verdict *library_verdict =
      ga_evaluate_libraries(item, &evaluator->summary->gpu, code_verdict);
  ga_binary_result result = {.checked_binary = item,
                             .verdict = library_verdict ? library_verdict : code_verdict};
  result.passed = apply_check_policy(&result, evaluator->policy);
  return result;
}

static bool is_gpu_outside_binary_gpu_list(const gpu_evaluator *evaluator, int index) {
  return evaluator->summary->portable_only &&
         !ga_arch_list_get_kinds(&evaluator->policy->gpus_by_binary[index],
                                 evaluator->summary->gpu.cc, 0);
}

/* Returns an is_unused flag per inventory item. If the environment does not determine which variant
 * (build of a library for one CUDA version) is loaded, the variant with the best verdict is
 * selected, because the user can select it too. */
static bool *find_unused_binaries(gpu_evaluator *evaluator) {
  const ga_binary_inventory *inventory = evaluator->inventory;
  bool *is_unused = ga_pool_alloc((size_t)inventory->count);
  if (!inventory->variant_set_count)
    return is_unused;
  ga_binary_result *best_results =
      ga_pool_alloc((size_t)(inventory->variant_set_count + 1) * sizeof *best_results);
  for (int i = 0; i < inventory->count; i++) {
    const ga_checked_binary *item = &inventory->items[i];
    if (!item->variant_set || item->is_unused_variant ||
        is_gpu_outside_binary_gpu_list(evaluator, i))
      continue;
    ga_binary_result result = evaluate_checked_binary(evaluator, item);
    ga_binary_result *best = &best_results[item->variant_set];
    if (!best->verdict || result.verdict->kind < best->verdict->kind ||
        /* On a tie, prefer the last variant that passes. */
        (result.verdict->kind == best->verdict->kind && result.passed))
      *best = result;
  }
  for (int i = 0; i < inventory->count; i++)
    is_unused[i] =
        inventory->items[i].variant_set &&
        best_results[inventory->items[i].variant_set].checked_binary != &inventory->items[i];
  ga_mark_unused_dependencies(inventory, is_unused);
  ga_pool_free(best_results);
  return is_unused;
}

/* Programs link libraries such as cuSPARSELt on every GPU, but call them only on some. */
static bool is_library_unused_on_gpu(const gpu_evaluator *evaluator,
                                     const ga_checked_binary *item) {
  return item->vendor == GA_VENDOR_NEW_GPUS && evaluator->has_required_code &&
         ga_evaluate_binary(item, evaluator->summary->gpu.cc, 0).lacks_code;
}

/* Returns false if the result for a compiler is not reported. */
static bool classify_compiler_result(const gpu_evaluator *evaluator, ga_binary_result *result) {
  const ga_compiler_dependency *dependency = result->checked_binary->compiler;
  bool has_limitation = result->verdict->kind > GA_VERDICT_JIT && dependency->min_version;
  result->is_informational = !has_limitation && evaluator->has_own_code;
  result->passed |= result->is_informational;
  return has_limitation || (!dependency->has_other_code &&
                            (result->verdict->kind == GA_VERDICT_JIT || !evaluator->has_own_code));
}

static void add_binary_to_summary(gpu_evaluator *evaluator, const ga_checked_binary *item) {
  ga_gpu_summary *summary = evaluator->summary;
  if (is_library_unused_on_gpu(evaluator, item)) {
    ga_string_list_append_unique(&summary->unused_libraries, ga_get_file_name(item->binary.path));
    return;
  }
  ga_binary_result result = evaluate_checked_binary(evaluator, item);
  const ga_verdict *verdict = result.verdict;
  if (verdict->driver_cuda > summary->driver_cuda)
    summary->driver_cuda = verdict->driver_cuda;
  if (ga_get_effective_driver_cuda_version(item, &summary->gpu) != summary->gpu.driver_cuda)
    summary->compat_driver_cuda = item->compat_driver_cuda;
  if (item->compiler ? !classify_compiler_result(evaluator, &result)
                     : !item->has_code && result.passed)
    return;
  if (!result.is_informational && verdict->kind > summary->kind)
    summary->kind = verdict->kind;
  summary->passed &= result.passed;
  summary->runnable_count += item->vendor ? 0 : verdict->runnable_count;
  summary->total_count += item->vendor ? 0 : verdict->total_count;
  GA_ARRAY_APPEND(summary->results, summary->result_count, result);
}

void ga_evaluate_gpu(const ga_binary_inventory *inventory, const ga_check_policy *policy,
                     ga_gpu_summary *summary) {
  gpu_evaluator evaluator = {
      .inventory = inventory,
      .policy = policy,
      .summary = summary,
      .verdict_by_layout = ga_pool_alloc((size_t)inventory->count * sizeof(const ga_verdict *))};
  for (int i = 0; i < inventory->count; i++) {
    const ga_checked_binary *item = &inventory->items[i];
    evaluator.has_own_code |= item->has_code && !item->vendor;
    evaluator.has_required_code |= item->has_code && item->vendor != GA_VENDOR_NEW_GPUS;
  }
  bool *is_unused = find_unused_binaries(&evaluator);
  summary->passed = true;
  for (int i = 0; i < inventory->count; i++) {
    const ga_checked_binary *item = &inventory->items[i];
    int cc = summary->gpu.cc;
    if (item->vendor >= GA_VENDOR_TOOL || is_unused[i] ||
        (item->compiler && (cc < item->compiler->min_cc || cc > item->compiler->max_cc)))
      continue;
    if (is_gpu_outside_binary_gpu_list(&evaluator, i))
      summary->skipped_count += item->has_code;
    else
      add_binary_to_summary(&evaluator, item);
  }
  ga_pool_free(is_unused);
  ga_pool_free((void *)evaluator.verdict_by_layout);
}

/* If the verdict kinds are equal and some code does not run, compares the percentages of runnable
 * containers. Source files change between releases, so a decrease up to tolerated_percent is
 * ignored. */
bool ga_is_worse_than_baseline(const ga_gpu_summary *summary, const ga_gpu_summary *baseline) {
  const double tolerated_percent = 5;
  if (!baseline->result_count || !summary->result_count)
    return baseline->result_count && baseline->kind != GA_VERDICT_FAILS;
  if (summary->kind != baseline->kind || !baseline->total_count)
    return summary->kind > baseline->kind;
  double runnable_percent =
      summary->total_count ? 100.0 * summary->runnable_count / summary->total_count : 0;
  return summary->kind >= GA_VERDICT_CONDITIONAL &&
         ((baseline->runnable_count && !summary->runnable_count) ||
          runnable_percent <
              100.0 * baseline->runnable_count / baseline->total_count - tolerated_percent);
}
