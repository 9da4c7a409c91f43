/* Rewrites the architecture flags of one nvcc or Clang invocation for the selected GPUs. */
#include "launcher.h"

static ga_arch_list query_clang_archs(const char *clang, const ga_arch_list *toolkit_archs) {
  ga_arch_list listed_archs =
      ga_parse_compiler_archs(ga_subprocess_get_output(ga_subprocess_start_program(
          10, clang, "--target=nvptx64-nvidia-cuda", "--print-supported-cpus", nullptr)));
  /* Before version 23, Clang lists family-specific architectures (sm_100f), but rejects them. */
  ga_arch_list archs = {0};
  for (int i = 0; i < listed_archs.count; i++) {
    ga_arch arch = listed_archs.items[i];
    if (arch.variant != 'f' &&
        (!toolkit_archs->count || ga_arch_list_get_kinds(toolkit_archs, arch.cc, arch.variant)))
      ga_arch_list_add(&archs, arch.cc, arch.variant, GA_REAL_AND_VIRTUAL);
  }
  return archs;
}

static ga_arch_list query_nvcc_archs(const char *nvcc) {
  ga_context context = {.timeout_seconds = 10};
  ga_toolkit toolkit = {.nvcc = nvcc};
  return !nvcc || ga_toolkit_query(&context, &toolkit) ? (ga_arch_list){0} : toolkit.archs;
}

/* Returns the architectures of the toolkit whose ptxas `clang` runs. `cuda_path` may be NULL. */
static ga_arch_list query_clang_toolkit_archs(const char *clang, const char *cuda_path) {
  const char *root = cuda_path ? nullptr
                               : ga_find_after(ga_subprocess_get_output(ga_subprocess_start_program(
                                                   10, clang, "-v", nullptr)),
                                               "Found CUDA installation: ");
  if (root)
    cuda_path = ga_copy_substring(root, strcspn(root, ",\n"));
  return query_nvcc_archs(cuda_path ? ga_find_nvcc_in_root(cuda_path) : nullptr);
}

/* Returns the architectures that the compiler supports, or an empty list if they are unknown. The
 * list is cached in the run directory. */
static ga_arch_list get_compiler_archs(const ga_run_state *state,
                                       const ga_compiler_invocation *call) {
  const char *cuda_path = ga_get_nvcc_option_value(&call->command, "--cuda-path");
  bool is_ptx_output = call->is_clang && ga_find_nvcc_option(&call->command, "-S -emit-llvm") &&
                       ga_find_nvcc_option(&call->command, GA_DEVICE_ONLY_OPTIONS);
  const char *run_directory = ga_get_nonempty_env(GA_RUN_DIRECTORY);
  const char *cache_path = ga_format_string(
      "%s/compiler-%016llx", run_directory ? run_directory : "",
      (unsigned long long)ga_hash_string(ga_format_string(
          "%s\n%s\n%d", call->compiler, cuda_path ? cuda_path : "", is_ptx_output)));
  const char *cached = run_directory ? ga_read_small_file(cache_path) : "";
  if (strchr(cached, '\n')) /* A missing newline indicates an incomplete write. */
    return ga_arch_list_parse(ga_trim_string(cached, "\r\n"));
  ga_arch_list archs = {0};
  if (is_ptx_output) { /* Clang emits PTX without running the toolkit's ptxas. */
    archs = query_clang_archs(call->compiler, &archs);
  } else if (call->is_clang) {
    archs = query_clang_toolkit_archs(call->compiler, cuda_path);
    archs = query_clang_archs(call->compiler, archs.count ? &archs : &state->rules.supported_archs);
  } else {
    archs = query_nvcc_archs(call->compiler);
  }
  if (run_directory)
    ga_write_file(cache_path, ga_format_string("%s\n", ga_arch_list_format(&archs)));
  return archs;
}

/* Updates `state` if the compiler is not the one that the plan was resolved for. */
static void update_state_for_compiler(ga_run_state *state, const ga_compiler_invocation *call) {
  state->rules.is_clang = call->is_clang;
  if (*state->nvcc &&
      ga_string_equals(ga_get_real_path(call->compiler), ga_get_real_path(state->nvcc)))
    return;
  ga_arch_list archs = get_compiler_archs(state, call);
  if (!archs.count)
    return;
  state->rules.supported_archs = archs;
  bool supports_selected = true;
  for (int i = 0; i < state->selected_archs.count; i++)
    supports_selected &= ga_arch_list_get_kinds(&archs, state->selected_archs.items[i].cc,
                                                state->selected_archs.items[i].variant) != 0;
  ga_request request = {.keywords = state->should_narrow ? 0 : GA_KEYWORD_PORTABLE};
  for (int i = 0; i < state->gpus.count; i++)
    ga_request_add_gpu(&request, state->gpus.items[i].cc, nullptr, false);
  ga_arch_list selected = ga_select_archs(&state->rules, &request);
  if (!supports_selected && selected.count)
    state->selected_archs = selected;
}

static bool are_all_archs_user_specified(const ga_run_state *state, const ga_arch_list *list) {
  for (int i = 0; i < list->count; i++)
    if (!ga_arch_list_get_kinds(&state->user_specified_archs, list->items[i].cc, 0))
      return false;
  return list->count > 0;
}

/* Returns the architectures in NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS, which nvcc reads
 * itself. */
static ga_arch_list get_nvcc_environment_archs(const ga_fit_parameters *fitting) {
  const char *prepend_flags = ga_os_get_env("NVCC_PREPEND_FLAGS");
  const char *append_flags = ga_os_get_env("NVCC_APPEND_FLAGS");
  ga_string_list tokens =
      ga_split_flags(ga_format_string("%s %s", prepend_flags ? prepend_flags : "",
                                      append_flags ? append_flags : ""),
                     nullptr);
  return ga_fit_command(fitting, &tokens).before;
}

/* Appends the arguments in the options file `path` to `expanded`. Returns false if the file is
 * unreadable, or has syntax that nvcc may split differently. */
static bool append_options_file(const char *path, ga_string_list *expanded) {
  ga_string_buffer contents = {0};
  if (ga_read_file(path, 1 << 24, 10, &contents))
    return false;
  const char *text = ga_buffer_get_string(&contents);
  ga_string_list arguments = ga_split_flags(text, nullptr);
  ga_nvcc_command command = ga_parse_nvcc_command(&arguments);
  ga_string_list_extend(expanded, arguments);
  return !ga_find_nvcc_option(&command, "--options-file") &&
         !(command.properties & GA_OPTION_NAMES_ARCHS && strpbrk(text, ";'\\"));
}

/* Replaces each options file that has architecture flags with its contents. Returns false if a file
 * cannot be parsed. */
static bool expand_options_files(const ga_compiler_invocation *call, ga_string_list *arguments) {
  ga_string_list expanded = {0};
  for (int i = 0; i < call->command.count; i++) {
    const ga_nvcc_argument *option = &call->command.items[i];
    const char *paths = ga_string_equals(option->name, "--options-file") ? option->value
                        : !option->name ? ga_strip_prefix(option->value, "@")
                                        : nullptr;
    ga_string_list files = ga_split_string(paths ? paths : "", ",");
    ga_string_list contents = {0};
    for (int j = 0; j < files.count; j++)
      if (!append_options_file(files.items[j], &contents))
        return false;
    ga_string_list_extend(&expanded,
                          ga_parse_nvcc_command(&contents).properties & GA_OPTION_NAMES_ARCHS
                              ? contents
                              : (ga_string_list){arguments->items + option->index, option->count});
  }
  *arguments = expanded;
  return true;
}

static const char *query_nvvm_directory(const char *nvcc) {
  const char *directory =
      ga_find_after(ga_subprocess_get_output(ga_subprocess_start_program(
                        10, nvcc, "--dryrun", "-dlto", "-dlink", "x.o", nullptr)),
                    "nvvmpath=\"");
  return directory ? ga_copy_substring(directory, strcspn(directory, "\"")) : nullptr;
}

/* Without an architecture flag, Clang defaults to an old GPU. */
static ga_fit_result add_default_clang_arch_flags(const ga_fit_parameters *fitting,
                                                  const ga_string_list *arguments) {
  ga_string_list extended = {0};
  ga_string_list_append(&extended, "--cuda-gpu-arch=native");
  ga_string_list_extend(&extended, *arguments);
  ga_fit_result result = ga_fit_command(fitting, &extended);
  result.before = (ga_arch_list){0};
  return result;
}

static bool moves_link_to_build_time(const ga_compiler_invocation *call, const ga_arch_list *gpus,
                                     const ga_fit_result *result) {
  for (int i = 0; i < gpus->count; i++)
    if (ga_arch_list_get_compatibility(&result->before, gpus->items[i].cc) == GA_JIT &&
        ga_arch_list_get_compatibility(&result->after, gpus->items[i].cc) == GA_NATIVE)
      return !call->is_clang && ga_has_link_phase(&call->command);
  return false;
}

ga_run_record ga_adjust_compiler_arguments(ga_run_state state, const ga_compiler_invocation *call,
                                           ga_string_list *arguments) {
  update_state_for_compiler(&state, call);
  ga_fit_parameters fitting = ga_run_state_get_fit_parameters(&state);
  ga_string_list expanded = *arguments;
  if (!expand_options_files(call, &expanded))
    return (ga_run_record){.event = GA_NVCC_OPTIONS_FILE};
  if (!call->is_clang && ga_needs_nvvm_directory(&expanded))
    fitting.nvvm_directory = query_nvvm_directory(call->compiler);
  ga_fit_result result = ga_parse_nvcc_command(&expanded).properties & GA_OPTION_NAMES_ARCHS
                             ? ga_fit_command(&fitting, &expanded)
                         : call->is_clang ? add_default_clang_arch_flags(&fitting, &expanded)
                                          : ga_add_selected_arch_flags(&fitting, &expanded);
  if (moves_link_to_build_time(call, &fitting.gpus, &result) &&
      ga_has_linker_dependent_input(call, &fitting.gpus))
    result = ga_fit_command_retaining_jit(&fitting, &expanded);
  if (call->is_clang && result.lower_ptx_cc) { /* Clang embeds no separate PTX for that level. */
    ga_arch_flags flags = {0};
    ga_mark_arch_flags(&result.arguments, &flags);
    result.after = ga_convert_codes_to_archs(&flags.codes);
  }
  ga_arch_list before = result.before;
  ga_arch_list user_archs =
      call->is_clang ? (ga_arch_list){0} : get_nvcc_environment_archs(&fitting);
  if (user_archs.count || are_all_archs_user_specified(&state, &before)) {
    ga_arch_list_merge(&user_archs, &before);
    bool is_equal = ga_arch_list_equals(&user_archs, &result.after);
    return (ga_run_record){.event = is_equal ? GA_NVCC_FITTED : GA_NVCC_USER_SPECIFIED,
                           .before = user_archs,
                           .after = user_archs};
  }
  *arguments = result.arguments;
  return (ga_run_record){.event = GA_NVCC_FITTED,
                         .before = before,
                         .after = result.after,
                         .lower_ptx_cc = result.lower_ptx_cc,
                         .has_lto_code = result.has_lto_code};
}
