/* Collects the compiler flags, and warns about those that nvcc rejects. */
#include "resolve.h"

const char *ga_plan_get_flags(const ga_plan *plan) {
  const char *prepend_flags = ga_get_env(plan->context, "NVCC_PREPEND_FLAGS");
  const char *append_flags = ga_get_env(plan->context, "NVCC_APPEND_FLAGS");
  return ga_format_string("%s %s %s", prepend_flags ? prepend_flags : "",
                          plan->flags ? plan->flags : "", append_flags ? append_flags : "");
}

bool ga_check_march_native(const ga_plan *plan, const char *origin, const char *flags) {
  bool is_rejected = !plan->toolkit.clang_version && flags && strstr(flags, "-march=native");
  if (is_rejected)
    ga_log_message(
        plan->context, GA_LOG_WARNING,
        "-march=native, from %s, reaches nvcc, which refuses it or fails on the intrinsics that "
        "it enables. Pass it only to the C++ compiler.",
        origin);
  return is_rejected;
}

bool ga_check_cxx_standard(const ga_plan *plan, const char *origin, const char *standard_text) {
  int standard = ga_consume_integer(&standard_text);
  int max_standard = plan->toolkit.max_cxx_standard;
  bool is_rejected =
      !plan->toolkit.clang_version && max_standard && standard > max_standard && standard < 98;
  if (is_rejected)
    ga_log_message(plan->context, GA_LOG_WARNING,
                   "%s requests C++%d, but CUDA %s supports at most C++%d.", origin, standard,
                   ga_format_cuda_version(plan->toolkit.version), max_standard);
  return is_rejected;
}

void ga_check_nvcc_flags(const ga_plan *plan, const char *origin, const char *flags) {
  ga_check_march_native(plan, origin, flags);
  if (flags && ga_check_cxx_standard(
                   plan, origin, ga_strip_prefix(ga_get_flag_value(flags, "-std --std"), "c++")))
    ga_add_hint(plan->context, "Request an older standard, or use a newer toolkit.");
}
