#include "resolve.h"

const char *ga_plan_format_summary(const ga_plan *plan) {
  enum { MAX_GPU_NAMES = 4 };
  ga_string_list names = {0};
  for (int i = 0; i < plan->request.requirement_count && !plan->fallback; i++) {
    const ga_gpu_requirement *requirement = &plan->request.requirements[i];
    ga_string_list_append_unique(&names, requirement->name
                                             ? ga_escape_unprintable(requirement->name)
                                             : ga_format_capability(requirement->cc));
  }
  if (names.count > MAX_GPU_NAMES) {
    names.items[MAX_GPU_NAMES - 1] =
        ga_format_string("and %d more", names.count - MAX_GPU_NAMES + 1);
    names.count = MAX_GPU_NAMES;
  }
  ga_string_buffer line = {0};
  ga_buffer_append(&line, "%s%s%s (%s)", plan->text, names.count ? " for " : "",
                   ga_string_list_join(&names, ", "), plan->source_description);
  if (plan->toolkit.version)
    ga_buffer_append(&line, ", %sCUDA %s", plan->toolkit.clang_version ? "Clang with " : "",
                     ga_format_cuda_version(plan->toolkit.version));
  if (plan->toolkit.version && !plan->toolkit.is_on_path)
    ga_buffer_append(&line, " (%s)",
                     plan->toolkit.is_user_specified || !plan->toolkit.compiler
                         ? plan->toolkit.origin
                         : ga_escape_unprintable(plan->toolkit.root));
  return ga_buffer_get_string(&line);
}
