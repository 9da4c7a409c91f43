/* Warns if code for the selected architectures will fail to launch on a GPU or driver. */
#include "resolve.h"

static bool is_capability_required(const ga_plan *plan, int cc) {
  for (int i = 0; i < plan->request.requirement_count; i++)
    if (plan->request.requirements[i].cc == cc)
      return true;
  return false;
}

static void warn_missing_gpu_code(ga_plan *plan, const char *gpu_name, int cc) {
  ga_context *context = plan->context;
  const char *reason = plan->toolkit.version ? ga_get_unsupported_reason(plan, cc) : NULL;
  const char *hint =
      reason ? ga_format_string("That GPU %s.\n%s", reason, ga_get_unsupported_gpu_hint(plan, cc))
             : ga_format_string("To serve it too, add auto: %s",
                                ga_format_setting_usage(context, GA_SET_ARCHITECTURES,
                                                        ga_format_string("%s;auto", plan->text)));
  ga_log_message(context, GA_LOG_LAUNCH_WARNING,
                 "%s will not run on this machine's %s: launches there fail with error 209.",
                 plan->text, gpu_name);
  ga_add_hint(context, "%s", hint);
}

/* Reports at `level` if `driver_cuda` is too old for the toolkit's runtime or PTX. `location` is
 * inserted into the message: "here", or "on" and the GPU's name. */
static void check_driver_version(ga_plan *plan, ga_log_level level, int driver_cuda,
                                 const ga_gpu_requirement *gpu, const char *location) {
  ga_context *context = plan->context;
  int toolkit_version = plan->toolkit.version;
  bool is_runtime_supported = ga_can_driver_run_runtime(driver_cuda, toolkit_version);
  if (!driver_cuda || (is_runtime_supported &&
                       (ga_arch_list_get_compatibility(&plan->list, gpu->cc) != GA_JIT ||
                        driver_cuda >= ga_get_min_cuda_version_for_toolkit_ptx(toolkit_version))))
    return;
  const char *toolkit_hint = ga_plan_suggest_toolkit(plan, driver_cuda);
  if (is_runtime_supported) {
    ga_log_message(
        context, level,
        "Only PTX serves %s, and the driver (CUDA %s) cannot compile the PTX of CUDA %s: "
        "launches will fail with error 222.",
        ga_describe_gpu_requirement(gpu), ga_format_cuda_version(driver_cuda),
        ga_format_cuda_version(toolkit_version));
    ga_add_hint(context, "Install %s, or build machine code for it.",
                ga_format_driver_version(ga_get_min_cuda_version_for_toolkit_ptx(toolkit_version)));
  } else {
    ga_log_message(
        context, level, "Nothing built with CUDA %s will start %s: the driver is for CUDA %s.",
        ga_format_cuda_version(toolkit_version), location, ga_format_cuda_version(driver_cuda));
    ga_add_hint(context, "Install %s or newer, or use a CUDA %s toolkit.",
                ga_format_driver_version(ga_get_min_driver_cuda_version(toolkit_version)),
                driver_cuda >= 11000 ? ga_format_string("%d.x", driver_cuda / 1000)
                                     : ga_format_cuda_version(driver_cuda));
  }
  ga_add_hint(context, "%s", toolkit_hint);
}

void ga_warn_launch_failures(ga_plan *plan) {
  /* Check `requirement->driver_cuda`, which an @FILE input can set. */
  for (int i = 0; i < plan->request.requirement_count; i++) {
    const ga_gpu_requirement *requirement = &plan->request.requirements[i];
    check_driver_version(plan, GA_LOG_WARNING, requirement->driver_cuda, requirement,
                         ga_format_string("on %s", ga_describe_gpu_requirement(requirement)));
  }
  const ga_gpu_list *gpus = &plan->machine.gpus;
  bool targets_other_machine =
      ga_get_nonlocal_reason(plan) || plan->request.clusters.count || !plan->list.count;
  /* `gpuarch doctor` checks the local driver even if the build targets another machine. */
  if (targets_other_machine && plan->known_machine && gpus->count)
    check_driver_version(plan, GA_LOG_LAUNCH_WARNING, plan->driver_cuda, &(ga_gpu_requirement){0},
                         "here");
  bool any_required = false;
  for (int i = 0; i < gpus->count; i++)
    any_required |= is_capability_required(plan, gpus->items[i].cc);
  for (int i = 0; i < gpus->count && !targets_other_machine; i++) {
    ga_gpu_requirement gpu = {.cc = gpus->items[i].cc, .name = gpus->items[i].name};
    if (plan->has_local_gpus && any_required && !is_capability_required(plan, gpu.cc))
      continue; /* GPUARCH_GPU excludes this GPU, or it was already reported as skipped. */
    if (ga_arch_list_get_compatibility(&plan->list, gpu.cc) == GA_INCOMPATIBLE)
      warn_missing_gpu_code(plan, ga_describe_gpu_requirement(&gpu), gpu.cc);
    else
      check_driver_version(plan, GA_LOG_LAUNCH_WARNING, plan->driver_cuda, &gpu, "here");
  }
}
