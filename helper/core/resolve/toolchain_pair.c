/* Resolves the toolkit and its host compiler. Other toolkits are queried only if the initial
 * toolkit has no precedence (`is_arbitrary`) or does not meet the requirements. */
#include "resolve.h"

typedef struct {
  const ga_toolkit *toolkit;
  ga_host_selection host;
  ga_toolkit_rating rating;
} toolchain_pair;

ga_toolkit_requirements ga_plan_get_toolkit_requirements(const ga_plan *plan) {
  /* The local driver version is a constraint only if the build targets a local GPU. */
  ga_toolkit_requirements requirements = {&plan->request, 0};
  ga_arch_list gpus = ga_arch_list_get_capabilities(&plan->request.literal_archs);
  for (int i = 0; i < plan->request.requirement_count; i++)
    ga_arch_list_add(&gpus, plan->request.requirements[i].cc, 0, GA_REAL_AND_VIRTUAL);
  for (int i = 0; i < plan->machine.gpus.count && !plan->request.clusters.count; i++)
    if (!gpus.count || ga_arch_list_get_kinds(&gpus, plan->machine.gpus.items[i].cc, 0))
      requirements.driver_cuda = plan->driver_cuda;
  return requirements;
}

static void select_pair_host_compiler(const ga_plan *plan, toolchain_pair *pair) {
  /* After CMake's compiler test, the host compiler is known to work and cannot change. */
  if (!plan->controls_build || plan->context->build.is_compiler_locked)
    return;
  pair->host = ga_select_host_compiler(plan->context, pair->toolkit, ga_plan_get_flags(plan));
  if (pair->host.error && pair->rating.penalty < GA_PENALTY_FAILURE)
    pair->rating.reason = pair->host.is_user_specified ? "rejects the host compiler that you named"
                                                       : "accepts no installed host compiler";
  pair->rating.penalty += pair->host.error ? GA_PENALTY_FAILURE : 0;
}

/* Returns true if `toolkit` has every library header that `original` has. A missing library would
 * break a project that uses it. */
static bool has_same_libraries(const ga_toolkit *toolkit, const ga_toolkit *original) {
  for (ga_string_list headers = ga_split_string(
           "cuda_runtime.h cublas_v2.h cufft.h curand.h cusolverDn.h cusparse.h npp.h nvrtc.h",
           " ");
       headers.count; headers.count--) {
    const char *name = ga_format_string("include/%s", *headers.items++);
    if (ga_find_toolkit_file(original->root, name) && !ga_find_toolkit_file(toolkit->root, name))
      return false;
  }
  return true;
}

/* Returns true if `candidate` may replace `original`. A usable `original` is replaced only by a
 * toolkit with the same major version and libraries, so that the same sources compile. */
static bool is_valid_replacement(const toolchain_pair *candidate, const toolchain_pair *original) {
  int penalty = candidate->rating.penalty;
  int original_penalty = original->rating.penalty;
  if (penalty / GA_PENALTY_TORCH_MISMATCH < original_penalty / GA_PENALTY_TORCH_MISMATCH)
    return true;
  return penalty / GA_PENALTY_PTX_ONLY < original_penalty / GA_PENALTY_PTX_ONLY &&
         candidate->toolkit->version / 1000 == original->toolkit->version / 1000 &&
         has_same_libraries(candidate->toolkit, original->toolkit);
}

static toolchain_pair find_best_toolchain_pair(const ga_plan *plan,
                                               const toolchain_pair *original) {
  ga_toolkit_requirements requirements = ga_plan_get_toolkit_requirements(plan);
  ga_toolkit_list installed = ga_list_installed_toolkits(plan->context);
  toolchain_pair best = *original;
  bool is_arbitrary = original->toolkit->is_arbitrary;
  /* Pass 0 accepts only toolkits with all libraries of `original`. In each pass, the newest toolkit
   * is selected among those with equal `rating.penalty`. */
  for (int pass = is_arbitrary; pass < 2; pass++)
    for (int i = 0; i < installed.count; i++) {
      toolchain_pair pair = {.toolkit = &installed.items[i]};
      pair.rating = ga_evaluate_toolkit(plan->context, pair.toolkit, &requirements);
      int max_penalty = best.rating.penalty - !(is_arbitrary && best.toolkit == original->toolkit);
      if (pair.rating.penalty > max_penalty ||
          (!pass && !has_same_libraries(pair.toolkit, original->toolkit)))
        continue;
      select_pair_host_compiler(plan, &pair);
      if (pair.rating.penalty <= max_penalty &&
          (is_arbitrary || is_valid_replacement(&pair, original)))
        best = pair;
    }
  return best;
}

void ga_plan_resolve_toolchain_pair(ga_plan *plan) {
  ga_context *context = plan->context;
  ga_toolkit toolkit = plan->installed_toolkit;
  if (!toolkit.compiler)
    return;
  ga_toolkit_requirements requirements = ga_plan_get_toolkit_requirements(plan);
  toolchain_pair original = {.toolkit = &toolkit,
                             .rating = ga_evaluate_toolkit(context, &toolkit, &requirements)};
  select_pair_host_compiler(plan, &original);
  toolchain_pair best = original;
  bool is_replaceable = toolkit.is_replaceable && plan->toolkit.compiler;
  if (is_replaceable && (toolkit.is_arbitrary ||
                         (plan->controls_build && original.rating.penalty >= GA_PENALTY_PTX_ONLY)))
    best = find_best_toolchain_pair(plan, &original);
  plan->host = best.host;
  if (best.toolkit == &toolkit)
    return;
  plan->toolkit = plan->installed_toolkit = *best.toolkit;
  if (!toolkit.is_arbitrary)
    plan->toolkit_replacement =
        ga_format_string("Using CUDA %s in %s: %s is CUDA %s, which %s.",
                         ga_format_cuda_version(best.toolkit->version),
                         ga_escape_unprintable(best.toolkit->root), ga_toolkit_describe(&toolkit),
                         ga_format_cuda_version(toolkit.version), original.rating.reason);
}

ga_string_list ga_plan_list_toolchain_replacements(const ga_plan *plan) {
  ga_string_list lines = {0};
  if (plan->toolkit_replacement)
    ga_string_list_append(&lines, plan->toolkit_replacement);
  if (plan->host.replacement_reason)
    ga_string_list_append(&lines, ga_format_host_compiler_replacement(&plan->host));
  return lines;
}
