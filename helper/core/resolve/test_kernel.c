/* GPUARCH_VERIFY: selects the flags for the test kernel, and the GPUs to launch it on. */
#include "resolve.h"

bool ga_plan_verify_archs(ga_plan *plan) {
  return ga_plan_verify_flags(plan, &plan->list, "");
}

bool ga_plan_verify_flags(ga_plan *plan, const ga_arch_list *archs, const char *extra_flags) {
  ga_context *context = plan->context;
  if (!plan->toolkit.compiler)
    return ga_report_error(context, GA_EXIT_FAILURE,
                           "GPUARCH_VERIFY needs a CUDA compiler, and there is none in use.");
  ga_string_buffer arch_flags = {0};
  ga_find_arch_format(plan->toolkit.clang_version ? "clang" : "nvcc")->write(archs, &arch_flags);
  ga_string_list flags = ga_split_flags(
      ga_format_string("%s %s", ga_buffer_get_string(&arch_flags), extra_flags), NULL);
  ga_host_selection host = plan->host;
  if (!host.compiler.path)
    host = ga_select_host_compiler(context, &plan->toolkit, ga_plan_get_flags(plan));
  const char *library_directory = ga_get_unsearched_library_directory(&plan->toolkit);
  if (library_directory)
    ga_string_list_append(&flags, ga_format_string("-L%s", library_directory));
  if (plan->toolkit.clang_version)
    ga_string_list_append(
        &flags, ga_format_string("--cuda-path=%s", ga_toolkit_get_data_root(&plan->toolkit)));
  else if (host.needs_flag && host.compiler.path &&
           !ga_get_flag_value(ga_plan_get_flags(plan), GA_HOST_COMPILER_OPTION))
    ga_string_list_append(&flags, ga_format_string("-ccbin=%s", host.compiler.path));
  ga_arch_list gpus = {0};
  for (int i = 0; i < plan->machine.gpus.count && !ga_get_nonlocal_reason(plan); i++)
    if (!plan->list.count || ga_arch_list_get_compatibility(
                                 &plan->list, plan->machine.gpus.items[i].cc) != GA_INCOMPATIBLE)
      ga_arch_list_add(&gpus, plan->machine.gpus.items[i].cc, 0, GA_REAL_AND_VIRTUAL);
  if (plan->machine.gpus.count && !gpus.count && !ga_get_nonlocal_reason(plan) &&
      !plan->request.clusters.count)
    /* No GPU is compatible: launch on the first GPU to obtain the driver's error code. */
    ga_arch_list_add(&gpus, plan->machine.gpus.items[0].cc, 0, GA_REAL_AND_VIRTUAL);
  const char *fingerprint = ga_format_string(
      "%s %d %s on %s with %d", plan->toolkit.compiler, plan->toolkit.version,
      ga_string_list_join(&flags, " "), ga_arch_list_format(&gpus), plan->driver_cuda);
  if (ga_string_equals(fingerprint, ga_cache_get(context, "VERIFIED")))
    return true;
  if (!ga_verify_test_kernel(context, &plan->toolkit, &flags, &gpus))
    return false;
  ga_cache_set(context, "VERIFIED", fingerprint);
  ga_log_message(context, GA_LOG_NOTICE, "Verified: a test kernel compiles%s.",
                 gpus.count ? " and runs" : "; there is no GPU here to run it on");
  return true;
}
