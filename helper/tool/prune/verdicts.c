/* Evaluates the input with the rules of `check`, before and after the rewrite. */
#include "../platform/shell_quote.h"
#include "prune.h"

typedef struct {
  ga_gpu_summary summary;
  /* Maps a path to its index in summary.results. Run-time compilers are omitted. */
  ga_hash_table result_by_path;
} indexed_summary;

static indexed_summary summarize_gpu(const ga_binary_inventory *inventory, int cc) {
  indexed_summary indexed = {.summary = {.gpu = {.cc = cc}}};
  ga_evaluate_gpu(inventory, &(ga_check_policy){0}, &indexed.summary);
  for (int i = 0; i < indexed.summary.result_count; i++) {
    const ga_checked_binary *checked = indexed.summary.results[i].checked_binary;
    if (!checked->compiler)
      ga_hash_table_set(&indexed.result_by_path, ga_hash_string(checked->binary.path), i);
  }
  return indexed;
}

/* Returns NULL for a file that the GPU does not use, such as the build for another CUDA version. */
static const ga_verdict *find_file_verdict(const indexed_summary *indexed, const char *path) {
  int index = ga_hash_table_get(&indexed->result_by_path, ga_hash_string(path));
  return index < 0 ? nullptr : indexed->summary.results[index].verdict;
}

static const char *describe_binary_result(const ga_binary_result *result) {
  return ga_format_string("%s: %s", ga_escape_unprintable(result->checked_binary->binary.path),
                          result->verdict->reason);
}

const ga_binary_result *ga_find_prune_blocking_result(const ga_gpu_summary *summary) {
  for (int i = 0; i < summary->result_count; i++)
    if (summary->results[i].verdict->kind == GA_VERDICT_FAILS &&
        !summary->results[i].is_informational)
      return &summary->results[i];
  return nullptr;
}

static bool reject_failing_gpu(const ga_prune_run *run, const ga_gpu_summary *summary) {
  const ga_binary_result *result = ga_find_prune_blocking_result(summary);
  if (!result)
    return true;
  const char *gpu = ga_format_capability(summary->gpu.cc);
  ga_report_error(run->context, GA_EXIT_FAILURE, "The GPU %s fails even before pruning. %s.", gpu,
                  describe_binary_result(result));
  ga_add_hint(run->context, "For details: gpuarch check %s --gpus %s",
              ga_quote_shell_argument(run->input_path), gpu);
  if (summary->result_count > 1)
    ga_add_hint(run->context, "If the failing files are not needed, use --exclude.");
  return false;
}

/* `check` treats an empty container as optional code, so can_empty_containers is set only for
 * binaries whose code is optional. */
bool ga_evaluate_original_binaries(ga_prune_run *run, const ga_binary_inventory *inventory) {
  run->verdicts = ga_pool_alloc((size_t)run->gpus.count * sizeof *run->verdicts);
  for (int i = 0; i < run->binary_count; i++) {
    ga_prune_rules *rules = &run->binaries[i].rules;
    rules->can_empty_containers = rules->checked_binary->vendor || rules->checked_binary->main_code;
  }
  for (int gpu_index = 0; gpu_index < run->gpus.count; gpu_index++) {
    indexed_summary original = summarize_gpu(inventory, run->gpus.items[gpu_index].cc);
    run->verdicts[gpu_index] =
        (ga_pruned_gpu){.cc = original.summary.gpu.cc, .before = original.summary.kind};
    if (!reject_failing_gpu(run, &original.summary))
      return false;
    for (int i = 0; i < run->binary_count; i++) {
      ga_prune_rules *rules = &run->binaries[i].rules;
      const ga_verdict *verdict = find_file_verdict(&original, run->binaries[i].path);
      rules->can_empty_containers &=
          rules->checked_binary->vendor || (verdict && verdict->kind == GA_VERDICT_CONDITIONAL);
    }
  }
  return true;
}

/* Compares the verdicts per file, because the aggregate verdict could mask a regression. */
static bool reject_regression(const ga_prune_run *run, const indexed_summary *original,
                              const ga_gpu_summary *pruned) {
  for (int i = 0; i < pruned->result_count; i++) {
    const ga_binary_result *result = &pruned->results[i];
    const ga_verdict *verdict =
        result->checked_binary->compiler
            ? nullptr
            : find_file_verdict(original, result->checked_binary->binary.path);
    ga_verdict_kind before = verdict ? verdict->kind : original->summary.kind;
    if (result->verdict->kind <= before || result->is_informational)
      continue;
    ga_report_error(run->context, GA_EXIT_FAILURE,
                    "Pruning would change a verdict for the GPU %s from %s to %s. %s.",
                    ga_format_capability(pruned->gpu.cc), ga_get_verdict_name(before),
                    ga_get_verdict_name(result->verdict->kind), describe_binary_result(result));
    if (pruned->result_count > 1)
      ga_add_hint(run->context, "To prune the other files, use --exclude.");
    return false;
  }
  return true;
}

bool ga_evaluate_pruned_binaries(ga_prune_run *run, const ga_binary_inventory *original) {
  for (int i = 0; i < run->binary_count; i++)
    if (run->binaries[i].removed_bytes)
      run->scan->binaries[run->binaries[i].binary_index] = run->binaries[i].result;
  ga_binary_inventory inventory = ga_build_binary_inventory(run->scan, nullptr);
  for (int i = 0; i < run->gpus.count; i++) {
    indexed_summary before = summarize_gpu(original, run->verdicts[i].cc);
    ga_gpu_summary after = summarize_gpu(&inventory, run->verdicts[i].cc).summary;
    run->verdicts[i].after = after.kind;
    if (!reject_regression(run, &before, &after))
      return false;
  }
  return true;
}
