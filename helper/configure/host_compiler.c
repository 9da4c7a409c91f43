/* Applies the host compiler in CMake. A project can override it until CUDA is enabled or FindCUDA
 * writes a command, so each of those steps validates the effective host compiler again. */
#include "configure.h"

#define HOST_VARIABLE "CMAKE_CUDA_HOST_COMPILER"
#define FINDCUDA_HOST_VARIABLE "CUDA_HOST_COMPILER"

static bool is_same_program(const char *left, const char *right) {
  const char *left_path = left ? ga_find_program(left) : NULL;
  const char *right_path = right ? ga_find_program(right) : NULL;
  return left_path && right_path &&
         ga_string_equals(ga_get_real_path(left_path), ga_get_real_path(right_path));
}

static const char *get_host_compiler_flag(const char *flags) {
  return flags ? ga_get_flag_value(flags, GA_HOST_COMPILER_OPTION) : NULL;
}

static const char *join_flags(const char *left, const char *right) {
  return ga_format_string("%s %s", left ? left : "", right ? right : "");
}

static bool is_user_cache_value(ga_invocation *invocation, const char *variable, const char *host) {
  const ga_cache_entry *entry = ga_get_cache_entry(invocation, variable);
  return entry->value && strstr(entry->value, host) &&
         (ga_is_command_line_entry(invocation, entry) ||
          ga_string_equals(host, ga_cache_get(invocation->context, "USER_HOST")));
}

static const char *find_user_host_compiler(ga_invocation *invocation) {
  static const char *const variables[] = {HOST_VARIABLE, FINDCUDA_HOST_VARIABLE};
  static const char *const flag_variables[] = {GA_CMAKE_FLAGS, "CUDA_NVCC_FLAGS"};
  ga_context *context = invocation->context;
  const char *host = get_host_compiler_flag(context->settings[GA_SET_CUDA_FLAGS].text);
  host = host ? host : get_host_compiler_flag(ga_get_env(context, "CUDAFLAGS"));
  for (int i = 0; i < GA_ARRAY_LENGTH(flag_variables) && !host; i++) {
    host = get_host_compiler_flag(ga_get_cache_entry(invocation, flag_variables[i])->value);
    host = host && is_user_cache_value(invocation, flag_variables[i], host) ? host : NULL;
  }
  host = host ? host : ga_get_user_env(context, "CUDAHOSTCXX");
  for (int i = 0; i < GA_ARRAY_LENGTH(variables) && !host; i++) {
    const char *value = ga_get_variable(invocation, variables[i]);
    /* Projects and FindCUDA copy their C or C++ compiler to the host compiler variables. */
    bool is_copy = is_same_program(value, context->build.cxx_compiler) ||
                   is_same_program(value, ga_get_variable(invocation, "CMAKE_C_COMPILER"));
    if (ga_is_cmake_true(value) &&
        (!is_copy || is_user_cache_value(invocation, variables[i], value) ||
         (!i && ga_get_variable(invocation, "CMAKE_TOOLCHAIN_FILE"))))
      host = value;
  }
  return host;
}

void ga_read_user_host_compiler(ga_invocation *invocation) {
  const char *host = find_user_host_compiler(invocation);
  invocation->context->build.user_host_compiler = host;
  ga_cache_set(invocation->context, "USER_HOST", host ? host : "");
}

static void publish_host_compiler(ga_invocation *invocation, const char *host) {
  const char *path = host ? ga_find_program(host) : NULL;
  path = path ? path : host ? host : "";
  ga_cache_set(invocation->context, "EFFECTIVE_HOST", path);
  ga_emit_set_variable(invocation, "GPUArch_CUDA_HOST_COMPILER", path);
}

void ga_store_toolchain(ga_invocation *invocation, const ga_plan *plan) {
  ga_context *context = invocation->context;
  ga_directory_state *state = &invocation->state;
  const ga_host_selection *host = &plan->host;
  state->compiler = plan->installed_toolkit.compiler;
  state->toolkit_root = plan->installed_toolkit.root;
  state->cuda_version = ga_format_cuda_version(plan->toolkit.version);
  state->clang = plan->installed_toolkit.clang_version;
  state->is_before_enable = !ga_get_variable(invocation, "CMAKE_CUDA_COMPILER_LOADED");
  state->host_error = host->error ? ga_format_string("%s\n%s", host->error, host->hint) : NULL;
  if (context->build.is_compiler_locked) {
    const char *effective = ga_cache_get(context, "EFFECTIVE_HOST");
    effective = effective ? effective : ga_get_variable(invocation, HOST_VARIABLE);
    state->host_compiler = ga_cache_get(context, "HOST");
    publish_host_compiler(invocation,
                          effective ? effective
                                    : ga_get_variable(invocation, "CMAKE_CUDA_HOST_LINK_LAUNCHER"));
    return;
  }
  /* A second -ccbin would make nvcc print a warning. */
  bool is_passed =
      host->needs_flag && !host->error && !get_host_compiler_flag(ga_plan_get_flags(plan));
  state->host_compiler = is_passed ? host->compiler.path : NULL;
  ga_cache_set(context, "HOST", is_passed ? host->compiler.path : "");
  publish_host_compiler(invocation, host->error ? NULL : host->compiler.path);
}

/* Returns the host compiler to use for the project's compiler `name`: `name` itself, its
 * replacement, or NULL after an error has been logged at `level`. */
static const char *check_host_compiler(ga_invocation *invocation, const char *name,
                                       const char *flags, ga_log_level level) {
  ga_context *context = invocation->context;
  const ga_directory_state *state = &invocation->state;
  const char *error = state->host_error;
  const char *host = name ? name : state->host_compiler;
  flags = join_flags(join_flags(flags, ga_get_extra_flags(state, GA_CMAKE_FLAGS)),
                     join_flags(ga_get_env(context, "NVCC_PREPEND_FLAGS"),
                                ga_get_env(context, "NVCC_APPEND_FLAGS")));
  if (!state->compiler || state->clang || strstr(flags, "-allow-unsupported-compiler"))
    return host;
  if (name && !is_same_program(name, ga_cache_get(context, "USER_HOST"))) {
    ga_toolkit toolkit = {.compiler = state->compiler,
                          .root = state->toolkit_root,
                          .version = ga_parse_cuda_version(state->cuda_version)};
    ga_host_selection selection =
        ga_check_project_host_compiler(context, &toolkit, name, "", state->host_compiler);
    host = selection.compiler.path;
    error = selection.error ? ga_format_string("%s\n%s", selection.error, selection.hint) : NULL;
    if (selection.replacement_reason && !ga_string_equals(host, state->host_compiler))
      ga_emit_status(invocation, "GPUArch: %s", ga_format_host_compiler_replacement(&selection));
  }
  if (error && level == GA_LOG_ERROR)
    ga_report_error(context, GA_EXIT_FAILURE, "%s", error);
  else if (error)
    ga_log_message(context, level, "%s", error);
  return error ? NULL : host;
}

/* Sets the variable `name` in CMake and in `invocation`, so that the current step reads `value`. */
static void update_variable(ga_invocation *invocation, const char *name, const char *value) {
  ga_string_map_set(&invocation->sections->fields, name, value);
  ga_emit_set_variable(invocation, name, value);
}

/* Validates the -ccbin in the flags of `variable`, and replaces it if necessary. Returns the
 * effective host compiler, or NULL if there is no -ccbin. */
static const char *check_host_compiler_flag(ga_invocation *invocation, const char *variable,
                                            const char *separator, ga_log_level level) {
  const char *flags = ga_get_variable(invocation, variable);
  const char *named = get_host_compiler_flag(flags);
  const char *host = named ? check_host_compiler(invocation, named, flags, level) : NULL;
  if (!host || ga_string_equals(host, named))
    return named;
  ga_string_list raw_arguments = {0};
  ga_string_list arguments = ga_split_flags(flags, &raw_arguments);
  ga_nvcc_command command = ga_parse_nvcc_command(&arguments);
  /* Only the -ccbin value is replaced, because a CMake list element can hold several arguments. */
  ga_string_buffer edited = {0};
  const char *rest = flags;
  for (int i = 0; i < command.count; i++)
    for (int j = 0; j < command.items[i].count; j++) {
      const ga_nvcc_argument *argument = &command.items[i];
      const char *raw = raw_arguments.items[argument->index + j];
      const char *start = strstr(rest, raw);
      ga_buffer_append_bytes(&edited, rest, (size_t)(start - rest));
      rest = start + strlen(raw);
      if (ga_string_equals(argument->name, GA_HOST_COMPILER_OPTION) && j + 1 == argument->count)
        raw = ga_format_string(strchr(host, ' ') && *separator == ' ' ? "%s\"%s\"" : "%s%s",
                               j ? "" : "-ccbin=", host);
      ga_buffer_append(&edited, "%s", raw);
    }
  update_variable(invocation, variable, ga_format_string("%s%s", edited.bytes, rest));
  return host;
}

static const char *get_host_compiler_variable(const ga_invocation *invocation, const char *name) {
  const char *value = ga_get_variable(invocation, name);
  return ga_is_cmake_true(value) ? value : NULL;
}

const char *ga_get_host_compiler_for_check_language(ga_invocation *invocation) {
  const char *flags = ga_get_variable(invocation, GA_CMAKE_FLAGS);
  const char *named = get_host_compiler_variable(invocation, HOST_VARIABLE);
  return check_host_compiler(invocation, named ? named : get_host_compiler_flag(flags), flags,
                             GA_LOG_WARNING);
}

void ga_apply_host_compiler(ga_invocation *invocation) {
  const char *named = get_host_compiler_variable(invocation, HOST_VARIABLE);
  const char *host = check_host_compiler_flag(invocation, GA_CMAKE_FLAGS, " ", GA_LOG_ERROR);
  if (host && named) { /* -ccbin comes later on the command line and overrides HOST_VARIABLE. */
    update_variable(invocation, HOST_VARIABLE, "");
  } else if (!host) {
    host = check_host_compiler(invocation, named, ga_get_variable(invocation, GA_CMAKE_FLAGS),
                               GA_LOG_ERROR);
    if (host && !ga_string_equals(host, named))
      update_variable(invocation, HOST_VARIABLE, host);
  }
  if (host)
    publish_host_compiler(invocation, host);
}

void ga_recheck_host_compiler(ga_invocation *invocation) {
  const char *named = get_host_compiler_variable(invocation, HOST_VARIABLE);
  const char *flags = ga_get_variable(invocation, GA_CMAKE_FLAGS);
  if (!ga_get_variable(invocation, "CMAKE_CUDA_COMPILER_LOADED"))
    return;
  check_host_compiler_flag(invocation, GA_CMAKE_FLAGS, " ", GA_LOG_DETAIL);
  const char *host = named ? check_host_compiler(invocation, named, flags, GA_LOG_DETAIL) : NULL;
  if (host && !ga_string_equals(host, named))
    update_variable(invocation, HOST_VARIABLE, host);
}

void ga_apply_findcuda_toolchain(ga_invocation *invocation) {
  const ga_directory_state *state = &invocation->state;
  if (state->clang)
    return;
  /* In conda's layout, FindCUDA selects a symlink through which nvcc finds no nvcc.profile. */
  const char *nvcc = ga_get_variable(invocation, "CUDA_NVCC_EXECUTABLE");
  if (!ga_string_equals(nvcc, state->compiler) && is_same_program(nvcc, state->compiler))
    update_variable(invocation, "CUDA_NVCC_EXECUTABLE", state->compiler);
  const char *file_host =
      check_host_compiler_flag(invocation, "CUDA_WRAP_OPTION_NVCC_FLAGS", ";", GA_LOG_ERROR);
  const char *host = check_host_compiler_flag(invocation, "CUDA_NVCC_FLAGS", ";", GA_LOG_ERROR);
  const char *named = get_host_compiler_variable(invocation, FINDCUDA_HOST_VARIABLE);
  /* FindCUDA also passes CUDA_HOST_COMPILER, unless the flags have -ccbin as a separate element. */
  host = host ? host : file_host;
  if (!host)
    host =
        check_host_compiler(invocation, named,
                            join_flags(ga_get_variable(invocation, "CUDA_NVCC_FLAGS"),
                                       ga_get_variable(invocation, "CUDA_WRAP_OPTION_NVCC_FLAGS")),
                            GA_LOG_ERROR);
  if (host && !ga_string_equals(host, named))
    update_variable(invocation, FINDCUDA_HOST_VARIABLE, host);
}

/* CMake would link with the host compiler's driver, or add its directories to the C++ link. Either
 * selects a libstdc++ that lacks the symbols of a newer C++ compiler. */
void ga_link_with_newer_compiler(ga_invocation *invocation) {
  ga_context *context = invocation->context;
  const char *launcher = ga_get_variable(invocation, "CMAKE_CUDA_HOST_LINK_LAUNCHER");
  const char *name = context->build.cxx_compiler;
  name = name ? name : ga_get_env(context, "CXX") ? ga_get_env(context, "CXX") : "c++";
  if (!launcher || invocation->state.clang || is_same_program(launcher, name))
    return;
  ga_host_compiler cxx = ga_query_host_compiler(context, name);
  ga_host_compiler host = ga_query_host_compiler(context, launcher);
  if (!ga_is_newer_gcc(&cxx, &host))
    return;
  ga_string_buffer directories = {0};
  static const char *const sources[] = {"CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES",
                                        "CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES"};
  for (int i = 0; i < GA_ARRAY_LENGTH(sources); i++)
    if (ga_get_variable(invocation, sources[i]))
      ga_buffer_append_item(&directories, ";", "%s", ga_get_variable(invocation, sources[i]));
  ga_emit_set_variable(invocation, "CMAKE_CUDA_HOST_LINK_LAUNCHER", cxx.path);
  ga_emit_set_variable(invocation, "CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES",
                       ga_buffer_get_string(&directories));
}
