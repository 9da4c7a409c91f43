/* Selects nvcc's host compiler: the user-specified compiler, the default compiler, or a replacement
 * if the toolkit rejects the default. */
#include "toolchain.h"

static const char *format_host_compiler_rejection_reason(const ga_toolkit *toolkit,
                                                         const ga_host_compiler *host) {
  return ga_format_string("%s is %s %d, but CUDA %s accepts %s up to %d",
                          ga_escape_unprintable(host->path), host->family, host->major_version,
                          ga_format_cuda_version(toolkit->version), host->family,
                          ga_read_max_host_compiler_version(toolkit, host->family));
}

/* Queries the compiler `name`. The result's `path` is NULL unless the compiler is installed and
 * `toolkit` accepts it. */
static ga_host_compiler query_accepted_compiler(const ga_context *context,
                                                const ga_toolkit *toolkit, const char *name) {
  ga_host_compiler host = {0};
  if (name)
    host = ga_query_host_compiler(context, name);
  if (!host.family || ga_is_host_compiler_rejected(toolkit, &host))
    host.path = NULL;
  return host;
}

static ga_host_selection find_replacement_host_compiler(ga_context *context,
                                                        const ga_toolkit *toolkit,
                                                        const ga_host_compiler *rejected,
                                                        const char *preferred) {
  ga_host_selection selection = {.compiler = query_accepted_compiler(context, toolkit, preferred)};
  if (!selection.compiler.path ||
      (rejected->family && !ga_have_same_host_compiler_target(rejected, &selection.compiler)))
    selection.compiler = ga_search_host_compiler(context, toolkit, rejected);
  const char *reason = rejected->path ? format_host_compiler_rejection_reason(toolkit, rejected)
                                      : "gcc is not on PATH";
  if (selection.compiler.path) {
    selection.needs_flag = true;
    selection.replacement_reason = reason;
  } else {
    selection.error =
        ga_format_string("No installed host compiler works with this toolkit: %s.", reason);
    selection.hint = ga_suggest_host_compiler_install(toolkit);
  }
  return selection;
}

static ga_host_selection check_specified_compiler(ga_context *context, const ga_toolkit *toolkit,
                                                  const char *name, bool allows_unsupported) {
  ga_host_selection selection = {.compiler = ga_query_host_compiler(context, name),
                                 .needs_flag = true,
                                 .is_user_specified = true};
  if (!selection.compiler.path) {
    selection.error = ga_format_string("nvcc's host compiler, %s, is not installed.",
                                       ga_escape_unprintable(name));
    selection.hint = "Install it, or name another in CUDAHOSTCXX.";
  } else if (!allows_unsupported && ga_is_host_compiler_rejected(toolkit, &selection.compiler)) {
    const char *accepted = ga_search_host_compiler(context, toolkit, &selection.compiler).path;
    selection.error =
        ga_format_string("The host compiler %s.",
                         format_host_compiler_rejection_reason(toolkit, &selection.compiler));
    selection.hint = ga_format_string(
        "GPUArch does not replace a compiler that you named. %s",
        accepted ? ga_format_string("Name %s instead, or none.", ga_escape_unprintable(accepted))
                 : ga_format_string("Name none.\n%s", ga_suggest_host_compiler_install(toolkit)));
  }
  return selection;
}

static const char *get_specified_compiler(ga_context *context, const char *flags) {
  const char *name = ga_get_flag_value(flags, GA_HOST_COMPILER_OPTION);
  if (!name)
    name = ga_get_user_env(context, "CUDAHOSTCXX");
  if (!name)
    name = context->build.user_host_compiler;
  return name ? name : ga_get_user_env(context, "NVCC_CCBIN");
}

static bool allows_unsupported_compiler(const char *flags) {
  return strstr(flags, "-allow-unsupported-compiler") != NULL;
}

/* Clang compiles host code itself, and nvcc on Windows supports only cl.exe. */
static bool has_selectable_host_compiler(const ga_toolkit *toolkit) {
  return toolkit->compiler && !toolkit->clang_version && *GA_EXECUTABLE_SUFFIX == 0;
}

static bool is_script_file(const char *path) {
  ga_file *file;
  uint64_t size;
  const char *error = NULL;
  char magic[2] = {0};
  if (ga_file_open(path, &file, &size))
    return false;
  ga_file_read(file, 0, magic, sizeof magic, &error);
  ga_file_close(file);
  return magic[0] == '#' && magic[1] == '!';
}

/* Returns nvcc's default host compiler. A wrapper script or nvcc.profile may override the gcc on
 * PATH; `nvcc --dryrun` prints the effective compiler, but is slower than querying gcc. */
static ga_host_compiler query_default_host_compiler(const ga_context *context,
                                                    const ga_toolkit *toolkit) {
  ga_host_compiler host = {0};
  if (!is_script_file(toolkit->compiler))
    host = ga_query_host_compiler(context, "gcc");
  if (host.path && !ga_is_host_compiler_rejected(toolkit, &host))
    return host;
  const char *path = ga_find_nvcc_subprogram(context, toolkit, NULL);
  if (host.path && (!path || ga_string_equals(path, host.path)))
    return host;
  return ga_query_host_compiler(context, path ? path : "gcc");
}

ga_host_selection ga_select_host_compiler(ga_context *context, const ga_toolkit *toolkit,
                                          const char *flags) {
  ga_host_selection selection = {0};
  if (!has_selectable_host_compiler(toolkit))
    return selection;
  bool allows_unsupported = allows_unsupported_compiler(flags);
  const char *specified = get_specified_compiler(context, flags);
  if (specified)
    return check_specified_compiler(context, toolkit, specified, allows_unsupported);

  const char *cxx = context->build.cxx_compiler;
  cxx = cxx ? cxx : ga_get_env(context, "CXX");
  ga_host_compiler project_cxx = {0};
  /* Only the CMake module prefers the project's C++ compiler to nvcc's default. */
  if (cxx && context->is_module)
    project_cxx = ga_query_host_compiler(context, cxx);
  if (project_cxx.family &&
      (allows_unsupported || !ga_is_host_compiler_rejected(toolkit, &project_cxx)))
    return (ga_host_selection){.compiler = project_cxx, .needs_flag = true};

  /* Reuse the host compiler from the cache or from `gpuarch run`. The build must pass this compiler
   * to nvcc explicitly, because the environment of `gpuarch run` is temporary. */
  const char *previous = ga_cache_get(context, "HOST");
  selection.compiler = query_accepted_compiler(
      context, toolkit, previous ? previous : ga_get_env(context, GA_EXPORTED "CUDAHOSTCXX"));
  selection.needs_flag = selection.compiler.path != NULL;
  if (!selection.needs_flag)
    selection.compiler = query_default_host_compiler(context, toolkit);
  if (!selection.compiler.path ||
      (!allows_unsupported && ga_is_host_compiler_rejected(toolkit, &selection.compiler)))
    return find_replacement_host_compiler(
        context, toolkit, project_cxx.family ? &project_cxx : &selection.compiler, cxx);
  /* If `project_cxx` is a cross compiler, select a host compiler for its target triple. */
  if (project_cxx.family && selection.compiler.family &&
      !ga_have_same_host_compiler_target(&project_cxx, &selection.compiler))
    return find_replacement_host_compiler(context, toolkit, &project_cxx, NULL);
  return selection;
}

ga_host_selection ga_check_project_host_compiler(ga_context *context, const ga_toolkit *toolkit,
                                                 const char *name, const char *flags,
                                                 const char *preferred) {
  ga_host_selection selection = {.compiler = {.path = name}};
  if (!has_selectable_host_compiler(toolkit) || allows_unsupported_compiler(flags) ||
      ga_string_equals(name, preferred))
    return selection;
  ga_host_compiler host = ga_query_host_compiler(context, name);
  return ga_is_host_compiler_rejected(toolkit, &host)
             ? find_replacement_host_compiler(context, toolkit, &host, preferred)
             : selection;
}

const char *ga_format_host_compiler_replacement(const ga_host_selection *selection) {
  return ga_format_string("Using the host compiler %s: %s.",
                          ga_escape_unprintable(selection->compiler.path),
                          selection->replacement_reason);
}
