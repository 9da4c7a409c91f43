/* gpuarch check: selects the GPUs and the driver version to evaluate. */
#include "check.h"

static constexpr int MULTI_GPU_KEYWORDS =
    GA_KEYWORD_PORTABLE | GA_KEYWORD_ALL | GA_KEYWORD_ALL_MAJOR;

static void add_local_check_gpus(ga_plan *plan) {
  if (!ga_detect_machine(plan->context, &plan->machine))
    return;
  ga_gpu_list *gpus = &plan->machine.gpus;
  if (!gpus->count)
    ga_report_error(
        plan->context, GA_EXIT_FAILURE,
        "There is no GPU here to check against (%s).\nName the GPUs: --gpus \"A100,H100\" or "
        "--gpus portable",
        plan->machine.no_gpu_reason);
  else if (ga_filter_gpus_by_setting(plan, gpus))
    for (int i = 0; i < gpus->count; i++)
      ga_request_add_gpu(&plan->request, gpus->items[i].cc, gpus->items[i].name, true);
}

void ga_select_check_gpus(ga_check_run *run) {
  ga_context *context = run->context;
  const char *request = ga_get_check_option(run, "--gpus");
  ga_plan plan = {.context = context};
  if (request)
    ga_plan_resolve_gpus(context, request, &plan);
  else if (!ga_get_check_option(run, "--baseline"))
    add_local_check_gpus(&plan);
  run->gpus = context->exit_status ? (ga_request){0} : plan.request;
  if (ga_get_explicit_setting(context, "GPUARCH_CUDA_VERSION") &&
      !(plan.request.keywords & MULTI_GPU_KEYWORDS))
    ga_log_message(
        context, GA_LOG_WARNING,
        "--cuda-version counts only with --gpus portable. For a driver, use --driver-cuda.");
  bool should_query_driver = run->use_local_driver;
  for (int i = 0; i < run->gpus.requirement_count; i++) {
    /* A user-specified GPU is also local if this machine has a GPU of its compute capability. */
    for (int j = 0; j < plan.machine.gpus.count; j++)
      run->gpus.requirements[i].is_local |=
          run->gpus.requirements[i].cc == plan.machine.gpus.items[j].cc;
    should_query_driver |= run->gpus.requirements[i].is_local && !run->driver_cuda;
  }
  int local_driver_cuda =
      should_query_driver
          ? ga_finish_driver_version_query(context, ga_start_driver_version_query(context),
                                           &(ga_probe_result){0})
          : 0;
  run->driver_cuda = run->use_local_driver ? local_driver_cuda : run->driver_cuda;
  for (int i = 0; i < run->gpus.requirement_count; i++) {
    ga_gpu_requirement *gpu = &run->gpus.requirements[i];
    if (run->driver_cuda)
      gpu->driver_cuda = run->driver_cuda;
    else if (gpu->is_local && local_driver_cuda &&
             (!gpu->driver_cuda || local_driver_cuda < gpu->driver_cuda))
      gpu->driver_cuda = local_driver_cuda;
  }
}

bool ga_has_local_check_gpu(const ga_check_run *run) {
  for (int i = 0; i < run->gpus.requirement_count; i++)
    if (run->gpus.requirements[i].is_local)
      return true;
  return false;
}

/* Returns one GPU list per binary, derived from its toolkit and CPU, and stores the union in
 * `all_gpus`. NVIDIA's libraries and compilers use the union of the other binaries' GPU lists if it
 * is not empty. */
static ga_arch_list *list_portable_gpus_by_binary(const ga_check_run *run,
                                                  const ga_binary_inventory *inventory,
                                                  ga_arch_list *all_gpus) {
  const ga_setting_value *setting = run->context->settings;
  const char *cpu = setting[GA_SET_TARGET_CPU].text;
  ga_arch_list *lists = ga_pool_alloc((size_t)inventory->count * sizeof *lists);
  enum { OWN_CODE_PASS, VENDOR_PASS, COMPILER_PASS };
  for (int pass = OWN_CODE_PASS; pass <= COMPILER_PASS; pass++) {
    bool is_first = !all_gpus->count;
    for (int i = 0; i < inventory->count; i++) {
      const ga_checked_binary *checked_binary = &inventory->items[i];
      int toolkit = setting[GA_SET_CUDA_VERSION].text ? setting[GA_SET_CUDA_VERSION].number
                                                      : checked_binary->toolkit;
      bool include_tegra = cpu ? ga_has_token("aarch64 arm64", ga_string_to_lower(cpu))
                               : checked_binary->binary.cpu == GA_CPU_AARCH64;
      int item_pass = checked_binary->compiler ? COMPILER_PASS
                      : checked_binary->vendor ? VENDOR_PASS
                                               : OWN_CODE_PASS;
      if (!(checked_binary->has_code || checked_binary->compiler) || !is_first || item_pass != pass)
        continue;
      lists[i] = ga_list_portable_gpus(run->gpus.keywords & MULTI_GPU_KEYWORDS, toolkit,
                                       include_tegra, setting[GA_SET_MIN_ARCH].number);
      ga_arch_list_merge(all_gpus, &lists[i]);
      if (!lists[i].count)
        ga_report_error(
            run->context, GA_EXIT_FAILURE,
            "No GPU is left to check %s against: its CUDA version is unknown, or too old for "
            "--min-arch.\nName the GPUs, or the toolkit as in --cuda-version 12.8.",
            ga_escape_unprintable(checked_binary->binary.path));
    }
  }
  for (int i = 0; i < inventory->count; i++)
    lists[i] = lists[i].count ? lists[i] : *all_gpus;
  return lists;
}

static ga_gpu_summary *evaluate_gpu_summaries(const ga_binary_inventory *inventory,
                                              const ga_check_policy *policy,
                                              const ga_gpu_summary *initial_summaries, int count) {
  ga_gpu_summary *summaries = ga_pool_alloc((size_t)count * sizeof *summaries);
  for (int i = 0; i < count; i++) {
    summaries[i] = initial_summaries[i];
    summaries[i].portable_only &= policy->gpus_by_binary != nullptr;
    ga_evaluate_gpu(inventory, policy, &summaries[i]);
  }
  return summaries;
}

/* With --baseline and without --gpus, retains only the GPUs that the input or the baseline
 * supports. */
static void remove_unsupported_summaries(ga_check_report *report) {
  int retained_count = 0;
  for (int i = 0; i < report->summary_count; i++) {
    const ga_gpu_summary *pair[] = {&report->summaries[i], &report->baseline_summaries[i]};
    bool is_supported = !pair[0]->baseline_only;
    for (int j = 0; j < 2; j++)
      is_supported |=
          pair[j]->runnable_count || (pair[j]->result_count && pair[j]->kind != GA_VERDICT_FAILS);
    report->summaries[retained_count] = report->summaries[i];
    report->baseline_summaries[retained_count] = report->baseline_summaries[i];
    retained_count += is_supported;
  }
  report->summary_count = retained_count;
}

void ga_evaluate_check_gpus(ga_check_run *run, const ga_binary_inventory *baseline,
                            ga_check_report *report) {
  bool is_portable = run->gpus.keywords & MULTI_GPU_KEYWORDS;
  bool compare_all_gpus = baseline && !ga_get_check_option(run, "--gpus");
  ga_check_policy baseline_policy = run->policy;
  ga_arch_list gpus = {0};
  if (is_portable)
    run->policy.gpus_by_binary = list_portable_gpus_by_binary(run, &report->inventory, &gpus);
  if (is_portable && baseline) {
    ga_arch_list baseline_gpus = {0};
    list_portable_gpus_by_binary(run, baseline, &baseline_gpus);
    ga_arch_list_merge(&gpus, &baseline_gpus);
  }
  if (compare_all_gpus) {
    ga_arch_list baseline_gpus = ga_list_possible_gpus(baseline);
    gpus = ga_list_possible_gpus(&report->inventory);
    ga_arch_list_merge(&gpus, &baseline_gpus);
  }
  for (int i = 0; i < run->gpus.requirement_count; i++)
    ga_arch_list_add(&gpus, run->gpus.requirements[i].cc, 0, GA_REAL_AND_VIRTUAL);
  ga_arch_list_sort(&gpus);
  ga_gpu_summary *initial_summaries = ga_pool_alloc((size_t)gpus.count * sizeof *initial_summaries);
  for (int i = 0; i < gpus.count; i++) {
    initial_summaries[i] =
        (ga_gpu_summary){.gpu = {.cc = gpus.items[i].cc, .driver_cuda = run->driver_cuda},
                         .portable_only = is_portable,
                         .baseline_only = compare_all_gpus};
    for (int j = 0; j < run->gpus.requirement_count; j++)
      if (run->gpus.requirements[j].cc == gpus.items[i].cc)
        initial_summaries[i] = (ga_gpu_summary){.gpu = run->gpus.requirements[j]};
  }
  report->summary_count = gpus.count;
  report->summaries =
      evaluate_gpu_summaries(&report->inventory, &run->policy, initial_summaries, gpus.count);
  if (baseline) {
    report->baseline_summaries =
        evaluate_gpu_summaries(baseline, &baseline_policy, initial_summaries, gpus.count);
    remove_unsupported_summaries(report);
  }
}
