/* Logs the audit's findings in descending order of severity. */
#include "audit.h"

static const char *format_target_names(ga_string_list names) {
  enum { MAX_NAMES = 3 };
  int omitted_count = names.count > MAX_NAMES + 1 ? names.count - MAX_NAMES : 0;
  names.count -= omitted_count;
  return ga_format_string("%s%s", ga_escape_unprintable(ga_string_list_join(&names, ", ")),
                          omitted_count ? ga_format_string(" and %d more", omitted_count) : "");
}

/* Adds a hint that names the project's cache option holding `current`, or else `general_hint`. */
static void add_change_hint(ga_invocation *invocation, const ga_arch_list *current,
                            const char *suggested_list, const char *general_hint) {
  const char *option = ga_find_option_with_arch_list(invocation, current);
  if (option)
    ga_add_hint(invocation->context,
                "The project's option %s holds that list. Change it: \"-D%s=%s\"",
                ga_escape_unprintable(option), ga_escape_unprintable(option), suggested_list);
  else
    ga_add_hint(invocation->context, "%s", general_hint);
}

static void report_finding(ga_invocation *invocation, const ga_finding *finding) {
  ga_context *context = invocation->context;
  const ga_directory_state *state = finding->first_target->state;
  const char *names = format_target_names(finding->names);
  const char *list = finding->archs.count ? ga_arch_list_format(&finding->archs) : "no list";
  if (!state) {
    ga_log_message(
        context, GA_LOG_NOTICE,
        "The list of %s is %s, because find_package(GPUArch) was called only in another directory.",
        names, list);
    ga_add_hint(context, "For one list in the whole project, call it in the top directory.");
    return;
  }
  const char *gpu = ga_format_capability(ga_find_degraded_gpu(state, &finding->archs, false));
  switch (finding->kind) {
  case GA_FINDING_PROJECT_LIST:
    ga_emit_status(invocation, "GPUArch: The project's own list for %s is %s%s", names, list,
                   finding->reason);
    break;
  case GA_FINDING_ADJUSTED:
    ga_emit_status(invocation, "GPUArch: The list of %s is %s, because %s", names, list,
                   finding->reason);
    break;
  case GA_FINDING_OVERRIDDEN:
    ga_log_message(context, GA_LOG_WARNING,
                   "The project sets " GA_CMAKE_ARCHITECTURES
                   " to %s for %s. Your request takes precedence, so nvcc gets %s.",
                   ga_escape_unprintable(finding->reason), names, list);
    break;
  case GA_FINDING_REPLACED:
    ga_log_message(context, state->user_specified ? GA_LOG_ERROR : GA_LOG_WARNING,
                   "The list of %s is %s, not %s, so compute capability %s loses its code.", names,
                   list, state->cmake_value, gpu);
    add_change_hint(invocation, &finding->archs, state->cmake_value,
                    "Call find_package(GPUArch) before the targets are added, and do not "
                    "set " GA_CMAKE_ARCHITECTURES " after it. For a default, set GPUARCH_DEFAULT "
                    "before it.");
    break;
  case GA_FINDING_UNSUPPORTED:
    ga_log_message(
        context, GA_LOG_WARNING,
        "The list of %s stays %s, and will not run on compute capability %s. The project may "
        "not support such an old GPU.",
        names, list, gpu);
    add_change_hint(invocation, &finding->archs, state->cmake_value,
                    "To try it anyway, add that GPU to the project's list.");
    break;
  case GA_FINDING_CONDITIONAL:
    ga_log_message(
        context, GA_LOG_WARNING,
        "nvcc may get no architecture for %s: its flags are under a condition that GPUArch "
        "cannot evaluate.",
        names);
    ga_add_hint(context, "Use if() for that condition, or test the result with gpuarch check.");
    break;
  case GA_FINDING_NO_LIST:
    ga_log_message(context, GA_LOG_WARNING,
                   "nvcc gets no architecture for %s, and builds its default instead of %s.", names,
                   state->cmake_value);
    ga_add_hint(context, "%s",
                finding->first_target->directory
                    ? "Set the CUDA_ARCHITECTURES property to ${GPUArch_ARCHITECTURES}."
                    : "FindCUDA ignores " GA_CMAKE_ARCHITECTURES
                      ": add ${GPUArch_NVCC_FLAGS} to CUDA_NVCC_FLAGS.");
    break;
  default:
    ga_log_message(context, GA_LOG_WARNING, "The list of %s is %s, which will not build: %s.",
                   names, list, finding->reason);
    add_change_hint(
        invocation, &finding->archs, finding->suggested_list,
        ga_format_string("Change it to %s, in the CUDA_ARCHITECTURES property or in the flags.",
                         finding->suggested_list));
  }
}

static void check_gpu_coverage(const ga_audit *audit) {
  const ga_project *project = &audit->project;
  const ga_directory_state *state = NULL;
  for (int i = 0; i < audit->finding_count; i++)
    if (audit->findings[i].kind >= GA_FINDING_REPLACED) /* Avoid a duplicate warning. */
      return;
  for (int i = 0; i < project->target_count; i++)
    for (int j = 0; j < project->targets[i].group_count; j++) {
      if (project->targets[i].groups[j].is_unreadable)
        return;
      state = state ? state : project->targets[i].state;
    }
  ga_arch_list built;
  int gpu = state && state->narrow ? ga_find_uncovered_gpu(audit, state, true, &built) : 0;
  if (!gpu)
    return;
  ga_log_message(
      project->invocation->context, GA_LOG_WARNING,
      "No target of this project has code for compute capability %s: they get %s, not %s.",
      ga_format_capability(gpu), ga_arch_list_format(&built), state->cmake_value);
  add_change_hint(project->invocation, &built, state->cmake_value,
                  "Add it to the project's lists, or name other GPUs in GPUARCH_ARCHITECTURES.");
}

void ga_report_audit(const ga_audit *audit) {
  enum { MAX_FINDINGS = 12 };
  ga_invocation *invocation = audit->project.invocation;
  check_gpu_coverage(audit);
  for (int kind = GA_FINDING_CANNOT_COMPILE, reported_count = 0; kind >= 0; kind--)
    for (int i = 0; i < audit->finding_count; i++)
      if ((int)audit->findings[i].kind == kind && ++reported_count <= MAX_FINDINGS)
        report_finding(invocation, &audit->findings[i]);
  if (audit->finding_count > MAX_FINDINGS)
    ga_log_message(invocation->context, GA_LOG_NOTICE,
                   "%d more groups of targets have other lists.",
                   audit->finding_count - MAX_FINDINGS);
  ga_report_fitting(&audit->project);
}
