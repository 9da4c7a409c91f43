/* Prepares the arguments and environment of an intercepted tool for the selected GPUs. */
#include "launcher.h"
#include "toolchain.h"

static bool is_tool_link_directory(const char *directory) {
  return strstr(directory, "gpuarch-") &&
         ga_get_file_type(ga_format_string("%s/../" GA_CACHE_KEY_FILE, directory)) ==
             GA_FILE_REGULAR;
}

/* Prevents a tool from finding a temporary link on PATH and caching the link's path. */
void ga_remove_tool_links_from_path(void) {
  const char *path = ga_os_get_env("PATH");
  ga_string_list directories = ga_split_string(path ? path : "", GA_PATH_SEPARATOR);
  ga_string_list remaining = {0};
  for (int i = 0; i < directories.count; i++)
    if (!is_tool_link_directory(directories.items[i]))
      ga_string_list_append(&remaining, directories.items[i]);
  if (remaining.count < directories.count)
    ga_os_set_env("PATH", ga_string_list_join(&remaining, GA_PATH_SEPARATOR));
}

static ga_string_list join_command(const char *program, ga_string_list arguments) {
  ga_string_list command = {0};
  ga_string_list_append(&command, program);
  ga_string_list_extend(&command, arguments);
  return command;
}

static ga_string_list copy_arguments_after(ga_string_list arguments, int count) {
  ga_string_list remaining = {0};
  ga_string_list_extend(&remaining,
                        (ga_string_list){arguments.items + count, arguments.count - count});
  return remaining;
}

static const char *find_real_program(const char *name) {
  return ga_find_program(
      is_tool_link_directory(ga_get_parent_directory(name)) ? ga_get_base_name(name) : name);
}

/* Rewrites the architecture flags in `arguments` before the compiler cache hashes them, so that the
 * cache key depends on the selected GPUs. */
static void prepare_compiler_cache_invocation(ga_context *context, const ga_run_state *state,
                                              ga_state_origin origin, ga_string_list *arguments) {
  const char *compiler = find_real_program(arguments->items[0]);
  ga_string_list compiler_arguments = copy_arguments_after(*arguments, 1);
  if (compiler &&
      ga_prepare_compiler_invocation(context, state, origin, compiler, &compiler_arguments))
    *arguments = join_command(compiler, compiler_arguments);
}

static void prepare_tool_invocation(ga_context *context, const ga_run_state *state,
                                    ga_state_origin origin, ga_tool_kind kind, const char *program,
                                    ga_string_list *arguments) {
  switch (kind) {
  case GA_TOOL_NVCC:
  case GA_TOOL_CLANG:
    ga_prepare_compiler_invocation(context, state, origin, program, arguments);
    break;
  case GA_TOOL_COMPILER_CACHE:
    prepare_compiler_cache_invocation(context, state, origin, arguments);
    break;
  case GA_TOOL_CONFIGURE_SCRIPT:
    ga_os_set_env(GA_RUN_IN_CONFIGURE_SCRIPT, "1");
    break;
  case GA_TOOL_CMAKE:
    ga_prepare_cmake_invocation(context, arguments);
    break;
  case GA_TOOL_MESON:
    ga_prepare_meson_invocation(context, *state, arguments);
    break;
  case GA_TOOL_MAKE:
    ga_prepare_make_invocation(context, state, program, arguments);
    break;
  case GA_TOOL_PIP:
  case GA_TOOL_UV:
    ga_prepare_installer_invocation(state, kind, program, arguments);
    break;
  case GA_TOOL_OTHER:
    break;
  }
}

ga_string_list ga_build_tool_command(ga_context *context, ga_string_list command) {
  const char *stored_state =
      command.count > 1 ? ga_strip_prefix(command.items[0], GA_STORED_STATE_OPTION) : nullptr;
  int program_index = stored_state ? 1 : 0;
  const char *name = command.count ? command.items[program_index] : "";
  const char *path_with_links = ga_os_get_env("PATH");
  path_with_links = path_with_links ? ga_format_string("%s", path_with_links) : nullptr;
  ga_remove_tool_links_from_path();
  const char *program = find_real_program(name);
  if (!program) {
    ga_report_error(context, GA_EXIT_NOT_FOUND, "%s was not found.", ga_quote_string(name));
    return (ga_string_list){0};
  }
  ga_string_list arguments = copy_arguments_after(command, program_index + 1);
  ga_tool_kind kind = ga_classify_tool(program, arguments.items, arguments.count);
  if (stored_state && kind == GA_TOOL_OTHER)
    kind = GA_TOOL_NVCC; /* Meson's compiler may have any file name. */
  bool was_suspended = ga_get_nonempty_env(GA_RUN_SUSPENDED);
  ga_os_set_env(GA_RUN_SUSPENDED, "1"); /* Disables interception of the toolkit queries. */
  ga_apply_packaging_file();
  ga_run_state state;
  if ((stored_state || !was_suspended) &&
      ga_run_state_parse(stored_state ? stored_state : ga_os_get_env(GA_RUN_STATE), &state))
    prepare_tool_invocation(context, &state, stored_state ? GA_STATE_FROM_MESON : GA_STATE_FROM_RUN,
                            kind, program, &arguments);
  if (context->exit_status)
    return (ga_string_list){0};
  /* Interception remains suspended for the descendants of a compiler or a compiler cache, because
   * their architecture flags are already rewritten. */
  if (!was_suspended && kind != GA_TOOL_NVCC && kind != GA_TOOL_CLANG &&
      kind != GA_TOOL_COMPILER_CACHE)
    ga_os_set_env(GA_RUN_SUSPENDED, nullptr);
  if (!ga_is_linked_tool(program) && !stored_state)
    ga_os_set_env("PATH", path_with_links);
  ga_os_set_env(GA_RUN_LAUNCHED, ga_format_string("%ld %d", ga_get_process_id(), (int)kind));
  /* A configure script derives its source directory from the path by which it was started. */
  return join_command(kind == GA_TOOL_CONFIGURE_SCRIPT && strchr(name, '/') ? name : program,
                      arguments);
}

/* A compiler cache that wraps gpuarch hashes the original architecture flags, not the rewritten
 * ones. If gpuarch fails, ccache falls back to executing the command directly, without caching. */
static bool is_parent_compiler_cache(void) {
  return ga_has_token("ccache buildcache", ga_get_tool_name(ga_get_parent_process_name()));
}

ga_string_list ga_build_nvcc_command(ga_context *context, ga_string_list arguments) {
  ga_run_state state = {0};
  ga_plan plan = {0};
  ga_os_set_env(GA_RUN_SUSPENDED, "1");
  ga_apply_packaging_file();
  bool is_under_run = ga_run_state_parse(ga_os_get_env(GA_RUN_STATE), &state);
  ga_compiler_invocation call = ga_parse_compiler_invocation("nvcc", &arguments);
  bool is_compilation = !ga_is_compiler_query(&call);
  if (!is_under_run && is_compilation && is_parent_compiler_cache()) {
    ga_report_error(context, GA_EXIT_BAD_INPUT,
                    "A compiler cache before gpuarch nvcc could return code for other GPUs.");
    ga_add_hint(context, "Use this instead: gpuarch run -- make NVCC=\"ccache nvcc\"");
    return (ga_string_list){0};
  }
  ga_remove_tool_links_from_path();
  if (!is_under_run) {
    context->command = "nvcc";
    plan.omits_hints = plan.controls_build = true;
    if (!ga_load_settings(context) ||
        !(is_compilation ? ga_plan_resolve(context, &plan)
                         : ga_toolkit_find(context, "", &plan.toolkit)))
      return (ga_string_list){0};
    state = ga_create_run_state(&plan);
    ga_export_toolchain(context, &plan, nullptr);
  }
  const char *nvcc = *state.nvcc ? state.nvcc : ga_find_program("nvcc");
  if (!nvcc) {
    ga_report_error(context, GA_EXIT_NOT_FOUND, "nvcc was not found.");
    ga_add_hint(context, "Put it on PATH, or set GPUARCH_CUDA_TOOLKIT_ROOT_DIR to its toolkit.");
    return (ga_string_list){0};
  }
  if (is_compilation &&
      !ga_prepare_compiler_invocation(context, &state,
                                      is_under_run ? GA_STATE_FROM_RUN : GA_STATE_FROM_SETTINGS,
                                      nvcc, &arguments))
    return (ga_string_list){0};
  return join_command(nvcc, arguments);
}
