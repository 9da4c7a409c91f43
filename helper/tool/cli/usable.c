#include "cli.h"

void ga_handle_usable_command(ga_context *context, const ga_cli_arguments *arguments) {
  (void)arguments;
  gpuarch_needs requirements = {context->settings[GA_SET_MIN_ARCH].number,
                                context->settings[GA_SET_CUDA_VERSION].number,
                                context->timeout_seconds};
  ga_probe_result probe_result = {0};
  if (ga_check_cuda_usable(&requirements, &probe_result) == GPUARCH_USABLE)
    return;
  ga_log_message(context, GA_LOG_NOTICE, "CUDA is not usable: %s.", probe_result.detail);
  context->exit_status = GA_EXIT_FAILURE;
}
