/* Rates how well a toolkit meets the requirements of a build. */
#include "toolchain.h"

static void add_toolkit_penalty(ga_toolkit_rating *rating, int penalty, const char *reason) {
  if (penalty > rating->penalty)
    rating->reason = reason;
  rating->penalty += penalty;
}

static void rate_gpu_support(const ga_toolkit *toolkit, const ga_gpu_requirement *gpu,
                             int driver_cuda, ga_toolkit_rating *rating) {
  ga_selection_rules rules = {.supported_archs = toolkit->archs};
  ga_arch arch = ga_select_arch_for_gpu(&rules, gpu->cc);
  const char *capability = ga_format_capability(gpu->cc);
  if (!arch.cc) {
    add_toolkit_penalty(rating, GA_PENALTY_FAILURE,
                        ga_format_string("does not support compute capability %s", capability));
  } else if (arch.code_kinds == GA_VIRTUAL) {
    bool is_usable =
        !driver_cuda || driver_cuda >= ga_get_min_cuda_version_for_toolkit_ptx(toolkit->version);
    add_toolkit_penalty(rating, is_usable ? GA_PENALTY_PTX_ONLY : GA_PENALTY_FAILURE,
                        ga_format_string("has only PTX for compute capability %s", capability));
  } else if (ga_get_canonical_cc(arch.cc) != ga_get_canonical_cc(gpu->cc)) {
    add_toolkit_penalty(rating, GA_PENALTY_OLDER_ARCH,
                        ga_format_string("has no target for compute capability %s", capability));
  }
}

static void rate_driver_support(const ga_toolkit *toolkit, int driver_cuda,
                                ga_toolkit_rating *rating) {
  if (driver_cuda && !ga_can_driver_run_runtime(driver_cuda, toolkit->version))
    add_toolkit_penalty(rating, GA_PENALTY_FAILURE,
                        ga_format_string("needs a newer driver than the one for CUDA %s",
                                         ga_format_cuda_version(driver_cuda)));
}

ga_toolkit_rating ga_evaluate_toolkit(const ga_context *context, const ga_toolkit *toolkit,
                                      const ga_toolkit_requirements *requirements) {
  const ga_request *request = requirements->request;
  const ga_setting_value *settings = context->settings;
  int torch_major = context->build.torch_cuda_version / 1000;
  ga_toolkit_rating rating = {0};
  if (toolkit->version < settings[GA_SET_MIN_CUDA].number)
    add_toolkit_penalty(&rating, GA_PENALTY_FAILURE,
                        ga_format_string("is below this project's minimum, CUDA %s",
                                         ga_format_cuda_version(settings[GA_SET_MIN_CUDA].number)));
  if (torch_major && toolkit->version / 1000 != torch_major)
    add_toolkit_penalty(&rating, GA_PENALTY_TORCH_MISMATCH,
                        ga_format_string("does not match PyTorch's CUDA %d", torch_major));
  rate_driver_support(toolkit, requirements->driver_cuda, &rating);
  for (int i = 0; i < request->literal_archs.count; i++) {
    ga_arch arch = request->literal_archs.items[i];
    /* GPUARCH_UNSUPPORTED=fit replaces or removes an unsupported `arch`, so the build succeeds. */
    if (!ga_arch_list_get_kinds(&toolkit->archs, arch.cc, arch.variant))
      add_toolkit_penalty(
          &rating, settings[GA_SET_UNSUPPORTED].number ? GA_PENALTY_OLDER_ARCH : GA_PENALTY_FAILURE,
          ga_format_string("has no target %s", ga_format_arch_name(arch)));
  }
  for (int i = 0; i < request->requirement_count; i++) {
    const ga_gpu_requirement *gpu = &request->requirements[i];
    if (gpu->cc < settings[GA_SET_MIN_ARCH].number)
      continue;
    rate_driver_support(toolkit, gpu->driver_cuda, &rating);
    rate_gpu_support(toolkit, gpu, gpu->is_local ? requirements->driver_cuda : gpu->driver_cuda,
                     &rating);
  }
  return rating;
}
