/* Repairs the device links that would fail after fitting, by trial links with the real nvcc. */
#include "launcher.h"
#include "toolchain.h"

static constexpr double TRIAL_LINK_TIMEOUT_SECONDS = 3600;

static bool is_link_for_other_gpus(const ga_run_state *state, const ga_compiler_invocation *call,
                                   const ga_arch_list *archs) {
  for (int i = 0; i < state->gpus.count; i++)
    if (ga_arch_list_get_compatibility(archs, state->gpus.items[i].cc) != GA_INCOMPATIBLE)
      return false;
  return state->should_narrow && archs->count && !call->is_clang &&
         ga_has_link_phase(&call->command) &&
         (call->inputs.count > call->sources.count ||
          call->command.properties & GA_OPTION_DEVICE_LINK);
}

static bool can_link(const char *nvcc, const ga_string_list *arguments) {
  ga_string_list with_toolchain = {0};
  ga_string_list_extend(&with_toolchain, *arguments);
  ga_apply_toolchain_to_nvcc(nvcc, &with_toolchain);
  ga_string_list command = {0};
  ga_string_list_append(&command, nvcc);
  ga_string_list_extend(&command, with_toolchain);
  return !ga_subprocess_get_error(ga_subprocess_start(&command, TRIAL_LINK_TIMEOUT_SECONDS));
}

/* With only PTX architectures, nvlink resolves no symbols. The GPUs had no linked code before
 * either, so the driver still links the objects' relocatable code at run time. A cubin must be
 * machine code, so it gets the architecture of the oldest GPU. */
static ga_code_list select_linkable_codes(const ga_run_state *state,
                                          const ga_compiler_invocation *call,
                                          const ga_code_list *link_codes) {
  ga_code_list codes = {0};
  if (call->command.properties & GA_OPTION_SINGLE_ARCH)
    ga_code_list_add(&codes, GA_CODE_MACHINE, *state->selected_archs.items,
                     *state->selected_archs.items);
  else
    for (int i = 0; i < link_codes->count; i++)
      ga_code_list_add(&codes, GA_CODE_PTX, link_codes->items[i].target,
                       link_codes->items[i].target);
  return codes;
}

static ga_code_list read_command_codes(const ga_string_list *arguments) {
  ga_arch_flags flags = {0};
  ga_mark_arch_flags(arguments, &flags);
  return flags.codes;
}

/* A link without machine code references libcudadevrt even if no object uses it. The project's host
 * link may lack that library, so it is omitted if the objects link for the GPUs without it. */
static void omit_unused_device_runtime(const ga_run_state *state,
                                       const ga_compiler_invocation *call,
                                       ga_string_list *arguments) {
  static const char option[] = "--cudadevrt=none";
  ga_code_list fitted = read_command_codes(arguments);
  if (!ga_find_nvcc_option(&call->command, "--device-link") ||
      ga_find_nvcc_option(&call->command, "--cudadevrt") || !fitted.count ||
      ga_code_list_has_kind(&fitted, GA_CODE_MACHINE))
    return;
  ga_code_list gpu_codes = ga_convert_archs_to_codes(&state->selected_archs);
  ga_string_list trial = ga_replace_command_codes(arguments, &gpu_codes);
  ga_string_list_append(&trial, option);
  if (can_link(call->compiler, &trial))
    ga_string_list_append(arguments, option);
}

void ga_repair_device_link(const ga_run_state *state, const ga_compiler_invocation *call,
                           const ga_run_record *record, ga_string_list *arguments) {
  /* Fitting does not change a link whose architectures run on none of the GPUs, but it may have
   * removed those architectures from the objects. nvlink then reports undefined symbols. */
  if (is_link_for_other_gpus(state, call, &record->after) && !can_link(call->compiler, arguments)) {
    ga_code_list link_codes = read_command_codes(arguments);
    ga_code_list codes = select_linkable_codes(state, call, &link_codes);
    *arguments = ga_replace_command_codes(arguments, &codes);
  }
  ga_code_list original_codes = ga_convert_archs_to_codes(&record->before);
  if (ga_code_list_has_kind(&original_codes, GA_CODE_MACHINE))
    omit_unused_device_runtime(state, call, arguments);
}
