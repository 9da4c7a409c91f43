/* Operations on probe results and GPU lists. */
#include "probe.h"

void ga_set_probe_outcome(ga_probe_result *result, ga_probe_outcome outcome, const char *format,
                          ...) {
  ga_string_buffer detail = {0};
  va_list arguments;
  va_start(arguments, format);
  ga_buffer_append_vformat(&detail, format, arguments);
  va_end(arguments);
  result->outcome = outcome;
  result->detail = ga_buffer_get_string(&detail);
  if (outcome != GA_PROBE_FOUND && outcome != GA_PROBE_UNSURE)
    result->gpus.count = 0;
}

void ga_add_gpu(ga_gpu_list *gpus, int cc, const char *name, const char *uuid, bool is_mig) {
  ga_gpu gpu = {cc, name && *name ? name : "NVIDIA GPU", uuid ? uuid : "", is_mig};
  GA_ARRAY_APPEND(gpus->items, gpus->count, gpu);
}

int ga_find_best_gpu(const ga_gpu_list *gpus) {
  int best_index = -1;
  for (int i = 0; i < gpus->count; i++)
    if (best_index < 0 || gpus->items[i].cc > gpus->items[best_index].cc)
      best_index = i;
  return best_index;
}

const char *ga_format_hidden_gpus_reason(const char *visible_devices) {
  return ga_format_string("CUDA_VISIBLE_DEVICES=%s leaves no GPU visible",
                          ga_quote_string(visible_devices));
}
