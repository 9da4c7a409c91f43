/* Resolves the --gpus option of `gpuarch prune` and `gpuarch inspect`. */
#include "prune_report.h"

ga_arch_list ga_resolve_prune_gpus(ga_context *context, const char *request) {
  ga_plan plan = {.context = context};
  ga_arch_list gpus = {0};
  if (!ga_plan_resolve_gpus(context, request, &plan))
    return gpus;
  /* The request `auto` may also fall back to `portable`, `all` or `all-major`. */
  if (plan.request.keywords & (GA_KEYWORD_PORTABLE | GA_KEYWORD_ALL | GA_KEYWORD_ALL_MAJOR)) {
    ga_report_error(context, GA_EXIT_BAD_INPUT, "--gpus %s does not name particular GPUs.",
                    ga_quote_string(request));
    ga_add_hint(context, "Name those that will run the code: --gpus \"A100,H100\"");
    return gpus;
  }
  for (int i = 0; i < plan.request.requirement_count; i++)
    ga_arch_list_add(&gpus, plan.request.requirements[i].cc, 0, GA_REAL_AND_VIRTUAL);
  ga_arch_list_sort(&gpus);
  return gpus;
}

const char *ga_format_gpu_list(const ga_arch_list *gpus) {
  ga_string_buffer text = {0};
  for (int i = 0; i < gpus->count; i++)
    ga_buffer_append_item(&text, ", ", "%s", ga_format_capability(gpus->items[i].cc));
  return ga_buffer_get_string(&text);
}
