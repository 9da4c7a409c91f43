/* Checks that the toolkit and the project support the request, and reports the reason if not. */
#include "resolve.h"

const char *ga_describe_gpu_requirement(const ga_gpu_requirement *requirement) {
  const char *capability = ga_format_capability(requirement->cc);
  return requirement->name
             ? ga_format_string("%s (%s)", ga_escape_unprintable(requirement->name), capability)
             : ga_format_string("capability %s", capability);
}

/* Returns a hint that names an installed toolkit that meets `requirements` or, if
 * `suggests_install` is true, an installation command. Returns "" if there is neither. */
static const char *get_toolkit_hint(const ga_plan *plan,
                                    const ga_toolkit_requirements *requirements,
                                    bool suggests_install) {
  ga_arch_list required = {0};
  ga_arch_list_merge(&required, &requirements->request->literal_archs);
  for (int i = 0; i < requirements->request->requirement_count; i++)
    ga_arch_list_add(&required, requirements->request->requirements[i].cc, 0, GA_REAL_AND_VIRTUAL);
  for (int i = 0; i < required.count && plan->toolkit.clang_version; i++)
    if (!ga_arch_list_get_kinds(&plan->toolkit.clang_archs, required.items[i].cc,
                                required.items[i].variant))
      return ""; /* Clang itself lacks the architecture, so another toolkit cannot help. */
  ga_context *context = plan->context;
  const char *hint = ga_suggest_installed_toolkit(context, &plan->toolkit, requirements);
  if (*hint || !suggests_install || !plan->toolkit.compiler)
    return hint;
  hint = ga_suggest_toolkit_install(context, requirements);
  if (!*hint || (plan->controls_build && !plan->toolkit.is_user_specified &&
                 !ga_cache_get(context, "COMPILER")))
    return hint; /* The next toolkit search detects the new installation. */
  return ga_format_string("%s\nThen %s %s", hint,
                          context->is_module ? "reconfigure with --fresh and" : "choose it with",
                          ga_format_setting_usage(context, GA_SET_CUDA_TOOLKIT_ROOT_DIR, "DIR"));
}

const char *ga_plan_suggest_toolkit(ga_plan *plan, int driver_cuda) {
  ga_toolkit_requirements requirements = ga_plan_get_toolkit_requirements(plan);
  requirements.driver_cuda = driver_cuda ? driver_cuda : requirements.driver_cuda;
  return get_toolkit_hint(plan, &requirements, true);
}

static const char *format_toolkit_version(const ga_plan *plan) {
  return ga_format_string("%s %s %s", ga_toolkit_describe(&plan->toolkit),
                          plan->toolkit.clang_version ? "uses CUDA" : "is",
                          ga_format_cuda_version(plan->toolkit.version));
}

/* Returns the reason that the compiler does not support `cc` with `variant`, such as "needs CUDA
 * 12.9 or older, but ...". */
static const char *format_missing_arch_reason(const ga_plan *plan, int cc, char variant) {
  const ga_chip *chip = ga_find_chip(cc);
  int version = plan->toolkit.version;
  int min_version = !chip            ? 0
                    : variant == 'a' ? chip->first_specific_cuda
                    : variant        ? chip->first_family_cuda
                                     : chip->first_cuda;
  if (plan->toolkit.clang_version &&
      !ga_arch_list_get_kinds(&plan->toolkit.clang_archs, cc, variant))
    return ga_format_string("needs a newer Clang, or nvcc: Clang %d has no sm_%s",
                            plan->toolkit.clang_version,
                            ga_format_arch_name((ga_arch){cc, variant, 0}));
  if (!variant && version < ga_get_first_cuda_version(cc))
    /* The chip's compute capability was renumbered: use the first CUDA version that supports either
     * number. */
    min_version = ga_get_first_cuda_version(cc);
  if (!chip || !min_version)
    return ga_format_string("is not a target that GPUArch or the compiler knows, and %s",
                            format_toolkit_version(plan));
  if (chip->last_cuda && version > chip->last_cuda)
    return ga_format_string("needs CUDA %s or older, but %s",
                            ga_format_cuda_version(chip->last_cuda), format_toolkit_version(plan));
  if (version < min_version)
    return ga_format_string("needs CUDA %s or newer, but %s", ga_format_cuda_version(min_version),
                            format_toolkit_version(plan));
  return ga_format_string("is not a target of %s", ga_toolkit_describe(&plan->toolkit));
}

static const char *format_below_minimum_reason(const ga_plan *plan) {
  return ga_format_string("is below this project's minimum, %s (%s)",
                          ga_format_capability(plan->rules.min_cc),
                          plan->context->settings[GA_SET_MIN_ARCH].origin);
}

static bool is_fitting_allowed(const ga_plan *plan) {
  return plan->context->settings[GA_SET_UNSUPPORTED].number == 1;
}

static ga_arch_list find_nearest_supported_arch(const ga_plan *plan, ga_arch entry) {
  ga_selection_rules rules = plan->rules;
  rules.features = entry.variant == 'a' ? GA_FEATURES_SPECIFIC
                   : entry.variant      ? GA_FEATURES_FAMILY
                                        : GA_FEATURES_BASELINE;
  ga_arch arch = ga_select_arch_for_gpu(&rules, entry.cc);
  ga_arch_list replacement = {0};
  if (arch.cc && entry.cc >= rules.min_cc)
    ga_arch_list_add(&replacement, arch.cc, arch.variant,
                     arch.code_kinds == GA_REAL ? entry.code_kinds : GA_VIRTUAL);
  if (rules.is_clang)
    ga_add_machine_code_to_ptx(&replacement);
  return replacement;
}

static void warn_jetson_arch(ga_context *context, ga_arch arch) {
  ga_log_message(context, GA_LOG_WARNING,
                 "%s is for Jetson (Tegra) GPUs, but this build is not for an Arm CPU.",
                 ga_format_arch_name(arch));
  ga_add_hint(context, "Name your GPU instead of its number, or build for a Jetson: %s",
              ga_format_setting_usage(context, GA_SET_TARGET_CPU, "aarch64"));
}

static bool check_literal_archs(ga_plan *plan) {
  ga_context *context = plan->context;
  ga_arch_list supported = {0};
  for (int i = 0; i < plan->request.literal_archs.count; i++) {
    ga_arch_list entry = {&plan->request.literal_archs.items[i], 1};
    ga_arch arch = *entry.items;
    const char *reason = arch.cc < plan->rules.min_cc ? format_below_minimum_reason(plan) : NULL;
    if (!reason && !ga_arch_list_get_kinds(&plan->rules.supported_archs, arch.cc, arch.variant))
      reason = format_missing_arch_reason(plan, arch.cc, arch.variant);
    if (reason && !is_fitting_allowed(plan)) {
      const char *toolkit_hint = ga_plan_suggest_toolkit(plan, 0);
      ga_report_error(context, GA_EXIT_FAILURE, "%s, from %s, %s.", ga_arch_list_format(&entry),
                      plan->fallback ? "GPUARCH_FALLBACK" : plan->selected_candidate.value.origin,
                      reason);
      ga_add_hint(context, "%s", toolkit_hint);
      return ga_add_hint(context, "Remove it, or let GPUArch fit the list: %s",
                         ga_format_setting_usage(context, GA_SET_UNSUPPORTED, "fit"));
    }
    if (!reason && !plan->rules.has_tegra && ga_is_tegra(arch.cc) && arch.code_kinds & GA_REAL)
      warn_jetson_arch(context, arch);
    ga_arch_list fitted = reason ? find_nearest_supported_arch(plan, arch) : entry;
    if (reason)
      ga_log_message(context, GA_LOG_WARNING, "%s is %s: it %s.", ga_arch_list_format(&entry),
                     fitted.count ? ga_format_string("moved to %s", ga_arch_list_format(&fitted))
                                  : "dropped",
                     reason);
    ga_arch_list_merge(&supported, &fitted);
  }
  plan->request.literal_archs = supported;
  int conflicting_cc = ga_find_family_conflict(&supported);
  if (!conflicting_cc)
    return true;
  ga_report_error(context, GA_EXIT_FAILURE,
                  "nvcc refuses machine code for both %d and %df: they serve the same GPUs.",
                  conflicting_cc, conflicting_cc);
  return ga_add_hint(context, "Remove one, or write %df-real;%d-virtual.", conflicting_cc,
                     conflicting_cc);
}

const char *ga_get_unsupported_reason(const ga_plan *plan, int cc) {
  if (cc < plan->rules.min_cc)
    return format_below_minimum_reason(plan);
  return ga_select_arch_for_gpu(&plan->rules, cc).cc ? NULL
                                                     : format_missing_arch_reason(plan, cc, 0);
}

static void warn_if_newer_than_toolkit(ga_plan *plan, const ga_gpu_requirement *requirement) {
  ga_arch arch = ga_select_arch_for_gpu(&plan->rules, requirement->cc);
  if (ga_get_canonical_cc(arch.cc) == ga_get_canonical_cc(requirement->cc))
    return;
  ga_toolkit_requirements requirements = ga_plan_get_toolkit_requirements(plan);
  bool is_ptx_only = arch.code_kinds == GA_VIRTUAL;
  const char *toolkit_hint = get_toolkit_hint(plan, &requirements, is_ptx_only);
  /* Do not warn if the GPU can run machine code for an older architecture, unless an installed
   * toolkit supports the GPU's exact architecture. */
  if (!is_ptx_only && !*toolkit_hint)
    return;
  ga_log_message(
      plan->context, is_ptx_only ? GA_LOG_WARNING : GA_LOG_NOTICE,
      "%s gets %s for %s, since its native target %s.", ga_describe_gpu_requirement(requirement),
      is_ptx_only ? "only PTX, compiled when the program starts," : "machine code",
      ga_format_capability(arch.cc), format_missing_arch_reason(plan, requirement->cc, 0));
  ga_add_hint(plan->context, "%s", toolkit_hint);
}

const char *ga_get_unsupported_gpu_hint(ga_plan *plan, int cc) {
  ga_context *context = plan->context;
  const char *portable_option = ga_format_setting_usage(context, GA_SET_ARCHITECTURES, "portable");
  if (cc < plan->rules.min_cc)
    return ga_format_string("Name newer GPUs, or all that the project supports: %s",
                            portable_option);
  ga_request required = {0};
  ga_request_merge(&required, &plan->request);
  ga_request_add_gpu(&required, cc, NULL, true);
  ga_toolkit_requirements requirements = {&required,
                                          ga_plan_get_toolkit_requirements(plan).driver_cuda};
  const char *toolkit_hint = get_toolkit_hint(plan, &requirements, true);
  if (*toolkit_hint)
    return ga_format_string("%s\nOr build for the GPUs that this toolkit supports: %s",
                            toolkit_hint, portable_option);
  return ga_format_string("Install such a toolkit, and %s %s. Or build for the GPUs that this one "
                          "supports: %s",
                          context->is_module ? "reconfigure with --fresh and" : "choose it with",
                          ga_format_setting_usage(context, GA_SET_CUDA_TOOLKIT_ROOT_DIR, "DIR"),
                          portable_option);
}

static bool check_gpu_requirements(ga_plan *plan) {
  ga_request *request = &plan->request;
  ga_request supported = {0};
  bool has_supported_entry =
      plan->fallback || request->literal_archs.count ||
      request->keywords & (GA_KEYWORD_PORTABLE | GA_KEYWORD_ALL | GA_KEYWORD_ALL_MAJOR);
  for (int i = 0; i < request->requirement_count; i++)
    has_supported_entry |= !ga_get_unsupported_reason(plan, request->requirements[i].cc);
  for (const ga_gpu_requirement *requirement = request->requirements;
       requirement && requirement < request->requirements + request->requirement_count;
       requirement++) {
    const char *reason = ga_get_unsupported_reason(plan, requirement->cc);
    bool can_skip = requirement->is_local ? has_supported_entry : is_fitting_allowed(plan);
    if (reason && !can_skip) {
      const char *hint = ga_get_unsupported_gpu_hint(plan, requirement->cc);
      plan->is_machine_unsupported = requirement->is_local;
      ga_report_error(plan->context, GA_EXIT_FAILURE, "%s %s.",
                      ga_describe_gpu_requirement(requirement), reason);
      return ga_add_hint(plan->context, "%s", hint);
    }
    if (reason) {
      ga_log_message(plan->context, GA_LOG_WARNING, "%s is skipped: it %s.",
                     ga_describe_gpu_requirement(requirement), reason);
      continue;
    }
    warn_if_newer_than_toolkit(plan, requirement);
    ga_request_add_requirement(&supported, *requirement);
  }
  request->requirements = supported.requirements;
  request->requirement_count = supported.requirement_count;
  return true;
}

bool ga_check_support(ga_plan *plan) {
  const ga_setting_value *minimum = &plan->context->settings[GA_SET_MIN_CUDA];
  if (!plan->toolkit.version || plan->toolkit.version >= minimum->number)
    return check_literal_archs(plan) && check_gpu_requirements(plan);
  const char *toolkit_hint = ga_plan_suggest_toolkit(plan, 0);
  plan->is_machine_unsupported = !plan->toolkit.is_user_specified;
  ga_report_error(
      plan->context, GA_EXIT_FAILURE, "This project needs CUDA %s or newer (%s), but %s.",
      ga_format_cuda_version(minimum->number), minimum->origin, format_toolkit_version(plan));
  return ga_add_hint(plan->context, "%s", toolkit_hint);
}
