/* Decides whether to fit (rewrite for the selected GPUs) the architecture flags of one nvcc or
 * Clang command, and records the outcome. */
#include "launcher.h"
#include "toolchain.h"

/* Returns the first NAME=VALUE of a -D that names an architecture that fitting removed. */
static const char *find_stale_macro_argument(const ga_nvcc_command *command,
                                             const ga_arch_list *before,
                                             const ga_arch_list *after) {
  for (const ga_nvcc_argument *item = command->items; item < command->items + command->count;
       item++)
    if (ga_string_equals(item->name, "--define-macro") && item->value &&
        ga_is_stale_arch_macro(item->value, before, after))
      return item->value;
  return nullptr;
}

static void record_compilation(ga_context *context, const ga_run_state *state,
                               const ga_compiler_invocation *call, ga_run_record record) {
  record.is_single_arch = call->command.properties & GA_OPTION_SINGLE_ARCH ||
                          ga_find_nvcc_option(&call->command, GA_DEVICE_ONLY_OPTIONS);
  record.stale_macro = find_stale_macro_argument(&call->command, &record.before, &record.after);
  record.is_packaging = state->is_packaging;
  record.output = call->outputs.count ? call->outputs.items[0] : nullptr;
  if (!call->sources.count)
    ga_write_run_record(&record);
  for (int i = 0; i < call->sources.count; i++) {
    record.source = call->sources.items[i];
    ga_write_run_record(&record);
  }
  /* Outside `gpuarch run` no summary is printed, so log the warnings immediately. */
  if (!ga_get_nonempty_env(GA_RUN_DIRECTORY)) {
    ga_warn_incompatible_file(context, state, &record);
    ga_warn_stale_macro(context, &record);
  }
  /* Single-architecture outputs (cubin or PTX) are exempt, because a later command may compile the
   * same source for the missing GPU. */
  if (!record.is_single_arch && ga_find_incompatible_gpu(state, &record))
    ga_write_first_incompatible_record(&record);
}

static bool adjust_and_record_compilation(ga_context *context, const ga_run_state *state,
                                          ga_state_origin origin, const char *compiler,
                                          ga_string_list *arguments) {
  ga_compiler_invocation call = ga_parse_compiler_invocation(compiler, arguments);
  const char *configuring = ga_get_nonempty_env(GA_RUN_CONFIGURING);
  bool is_cmake_compile = origin != GA_STATE_FROM_SETTINGS && ga_is_cmake_compilation(&call);
  if (ga_is_compiler_query(&call) || ga_string_equals(configuring, GA_CONFIGURING_CMAKE) ||
      (configuring && is_cmake_compile))
    return true;
  bool is_user_command = origin == GA_STATE_FROM_SETTINGS ||
                         ga_has_program_name(ga_get_parent_process_name(), "gpuarch");
  if (ga_get_nonempty_env(GA_RUN_IN_CONFIGURE_SCRIPT) ||
      ga_is_compiler_probe(&call, is_user_command)) {
    if (origin == GA_STATE_FROM_RUN)
      ga_write_run_record(&(ga_run_record){.event = GA_NVCC_PROBE});
    return true;
  }
  ga_string_list fitted = *arguments;
  ga_run_record record = ga_adjust_compiler_arguments(*state, &call, &fitted);
  if (is_cmake_compile) {
    /* A CMake build directory must build identically with and without `gpuarch run`. */
    bool is_fitted = !record.before.count || ga_arch_list_equals(&record.before, &record.after);
    record = (ga_run_record){.event = is_fitted ? GA_NVCC_FITTED : GA_NVCC_IN_CMAKE,
                             .before = record.before,
                             .after = record.before};
  } else if (origin == GA_STATE_FROM_MESON ||
             ga_register_build_tree_outputs(context, state, &call)) {
    *arguments = fitted;
    if (record.event == GA_NVCC_FITTED)
      ga_repair_device_link(state, &call, &record, arguments);
  } else {
    return false;
  }
  record_compilation(context, state, &call, record);
  return true;
}

bool ga_prepare_compiler_invocation(ga_context *context, const ga_run_state *state,
                                    ga_state_origin origin, const char *compiler,
                                    ga_string_list *arguments) {
  if (state->selected_archs.count &&
      !adjust_and_record_compilation(context, state, origin, compiler, arguments))
    return false;
  /* The compiler command stored in a Meson build directory already has the toolchain flags. */
  if (origin != GA_STATE_FROM_MESON && !ga_has_program_name(compiler, "clang clang++"))
    ga_apply_toolchain_to_nvcc(compiler, arguments);
  return true;
}
