/* Selects the toolkit in order of precedence. A build directory caches its first selection. */
#include "toolchain.h"

typedef enum {
  SOURCE_SETTING,
  SOURCE_BUILD_SYSTEM,
  SOURCE_ENVIRONMENT,
  SOURCE_PATH,
  SOURCE_PREFIX_PATH,
  SOURCE_RUN,
  SOURCE_FIXED_DIRECTORY,
  SOURCE_DEFAULT_ROOTS
} toolkit_source_kind;

typedef struct {
  int id; /* Build directories cache `id` under the key RANK, so the values must not change. */
  toolkit_source_kind kind;
  const char *name;
  /* Index into context->build.toolkit_variables; used only by SOURCE_BUILD_SYSTEM. */
  int build_hint;
  bool is_compiler; /* True if the source specifies a compiler; false if a root directory. */
} toolkit_source;

static const toolkit_source toolkit_sources[] = {
    {15, SOURCE_BUILD_SYSTEM, "", GA_TOOLKIT_BY_TOOLSET, false},
    {0, SOURCE_SETTING, "GPUARCH_CUDA_COMPILER", 0, true},
    {1, SOURCE_BUILD_SYSTEM, "", GA_TOOLKIT_BY_COMPILER, true},
    {2, SOURCE_SETTING, "GPUARCH_CUDA_TOOLKIT_ROOT_DIR", 0, false},
    {3, SOURCE_BUILD_SYSTEM, "", GA_TOOLKIT_BY_ROOT, false},
    {16, SOURCE_BUILD_SYSTEM, "", GA_TOOLKIT_BY_LEGACY_ROOT, false},
    {4, SOURCE_ENVIRONMENT, "GPUARCH_CUDA_COMPILER", 0, true},
    {5, SOURCE_ENVIRONMENT, "GPUARCH_CUDA_TOOLKIT_ROOT_DIR", 0, false},
    {6, SOURCE_ENVIRONMENT, "CUDACXX", 0, true},
    {7, SOURCE_ENVIRONMENT, "CUDAToolkit_ROOT", 0, false},
    {8, SOURCE_ENVIRONMENT, "CUDA_PATH", 0, false},
    {9, SOURCE_PREFIX_PATH, "nvcc", 0, true},
    {17, SOURCE_RUN, GA_EXPORTED "CUDACXX", 0, true},
    {10, SOURCE_PATH, "nvcc", 0, true},
    {11, SOURCE_ENVIRONMENT, "CUDA_HOME", 0, false},
    {12, SOURCE_FIXED_DIRECTORY, "/usr/local/cuda", 0, false},
    {13, SOURCE_FIXED_DIRECTORY, "/opt/cuda", 0, false},
    {GA_SOURCE_ID_INSTALLED, SOURCE_DEFAULT_ROOTS, "", 0, false},
};
#define FOR_EACH_TOOLKIT_SOURCE(source)                                                            \
  for (const toolkit_source *source = toolkit_sources;                                             \
       source < toolkit_sources + GA_ARRAY_LENGTH(toolkit_sources); source++)
enum { SOURCE_ID_COMPILER = 1, SOURCE_ID_TOOLSET = 15 };

const char *ga_toolkit_describe(const ga_toolkit *toolkit) {
  if (!toolkit->compiler)
    return toolkit->origin;
  return ga_format_string("%s (%s)", ga_escape_unprintable(toolkit->compiler), toolkit->origin);
}

static const char *get_toolkit_source_name(const ga_context *context,
                                           const toolkit_source *source) {
  return source->kind == SOURCE_BUILD_SYSTEM
             ? context->build.toolkit_variables[source->build_hint].origin
             : source->name;
}

static const char *format_toolkit_origin(const ga_context *context, const toolkit_source *source) {
  const char *name = get_toolkit_source_name(context, source);
  if (source->kind == SOURCE_SETTING && !context->is_module)
    name = ga_get_setting_flag(source->is_compiler ? GA_SET_CUDA_COMPILER
                                                   : GA_SET_CUDA_TOOLKIT_ROOT_DIR);
  if (source->kind <= SOURCE_ENVIRONMENT)
    return ga_format_string("from %s%s",
                            source->kind == SOURCE_ENVIRONMENT ? "the environment's " : "", name);
  if (source->kind == SOURCE_RUN)
    return "from gpuarch run";
  if (source->kind == SOURCE_PREFIX_PATH)
    return "found in the build's search paths";
  return source->kind == SOURCE_PATH ? "found on PATH" : "found in a default location";
}

static const char *find_any_toolkit_root(ga_context *context) {
  ga_string_list roots = ga_list_conda_environments(context);
  ga_string_list_extend(&roots, ga_list_default_toolkit_roots(context));
  for (int i = roots.count - 1; i >= 0; i--)
    if (ga_find_nvcc_in_root(roots.items[i]))
      return roots.items[i];
  return NULL;
}

static const char *get_toolkit_source_value(ga_context *context, const toolkit_source *source) {
  const char *value = NULL;
  if (source->kind == SOURCE_SETTING)
    value = ga_get_explicit_setting(context, source->name);
  else if (source->kind == SOURCE_BUILD_SYSTEM)
    value = context->build.toolkit_variables[source->build_hint].text;
  else if (source->kind == SOURCE_ENVIRONMENT || source->kind == SOURCE_RUN)
    value = ga_get_user_env(context, source->name);
  else if (source->kind == SOURCE_PREFIX_PATH)
    for (ga_string_list directories = context->build.program_directories;
         directories.count && !value; directories.count--)
      value = ga_find_program(ga_format_string("%s/nvcc", *directories.items++));
  else if (source->kind == SOURCE_PATH)
    value = ga_get_env(context, "PATH") ? ga_find_program(source->name) : NULL;
  else if (source->kind == SOURCE_FIXED_DIRECTORY)
    value = ga_find_nvcc_in_root(source->name) ? source->name : NULL;
  else
    value = find_any_toolkit_root(context);
  /* If CMake's check_language() fails, it sets the compiler variable to NOTFOUND. */
  return ga_is_cmake_true(value) ? value : NULL;
}

static const char *resolve_source_compiler(const toolkit_source *source, const char *value) {
  if (!source->is_compiler)
    return ga_find_nvcc_in_root(ga_trim_string(value, "\""));
  const char *program = ga_find_program(value);
  /* `value` may include compiler arguments, as in "nvcc -ccbin g++-12". */
  ga_string_list tokens = ga_split_flags(value, NULL);
  return program || !tokens.count ? program : ga_find_program(tokens.items[0]);
}

static int query_clang_major_version(const ga_context *context, const char *program) {
  if (ga_strip_prefix(ga_string_to_lower(ga_get_base_name(program)), "nvcc"))
    return 0;
  const char *output = ga_subprocess_get_output(
      ga_subprocess_start_program(context->timeout_seconds, program, "--version", NULL));
  return ga_parse_cuda_version(ga_find_after(output, "clang version ")) / 1000;
}

static bool report_invalid_toolkit_source(ga_context *context, const toolkit_source *source) {
  const char *value = get_toolkit_source_value(context, source);
  ga_report_error(context, GA_EXIT_FAILURE, "%s (%s) %s%s.", ga_quote_string(value),
                  format_toolkit_origin(context, source),
                  source->is_compiler ? "is not a program" : "contains no bin/nvcc",
                  ga_explain_incomplete_wheel(context, value));
  return ga_add_hint(context, "Point it at %s, or unset it.",
                     source->is_compiler ? "nvcc or clang++" : "a CUDA toolkit's directory");
}

/* Finds the toolkit whose headers and libraries Clang uses. Precedence: --cuda-path in `flags`, the
 * cached toolkit root, then the first toolkit_source that is not an explicit compiler. */
static bool find_toolkit_for_clang(ga_context *context, const char *flags, ga_toolkit *toolkit) {
  const char *cuda_path = ga_get_flag_value(flags, "--cuda-path");
  const char *nvcc = cuda_path ? ga_find_nvcc_in_root(cuda_path) : NULL;
  if (cuda_path && !nvcc)
    return ga_report_error(context, GA_EXIT_FAILURE,
                           "--cuda-path names %s, which contains no bin/nvcc.",
                           ga_quote_string(cuda_path));
  if (!nvcc && ga_cache_get(context, "ROOT"))
    nvcc = ga_find_nvcc_in_root(ga_cache_get(context, "ROOT"));
  FOR_EACH_TOOLKIT_SOURCE(source) {
    bool is_explicit_compiler = source->is_compiler && source->kind <= SOURCE_ENVIRONMENT;
    const char *value =
        nvcc || is_explicit_compiler ? NULL : get_toolkit_source_value(context, source);
    if (value && !(nvcc = resolve_source_compiler(source, value)))
      return report_invalid_toolkit_source(context, source);
  }
  if (!nvcc) {
    ga_report_error(context, GA_EXIT_FAILURE, "Clang needs a CUDA toolkit, and none was found.");
    return ga_add_hint(context, "Name one: %s",
                       ga_format_setting_usage(context, GA_SET_CUDA_TOOLKIT_ROOT_DIR, "DIR"));
  }
  const char *clang = toolkit->compiler;
  ga_toolkit_init_from_nvcc(context, nvcc, toolkit);
  toolkit->compiler = clang;
  return true;
}

static bool init_toolkit_from_compiler(ga_context *context, const char *flags, const char *program,
                                       const toolkit_source *source, ga_toolkit *toolkit) {
  *toolkit = (ga_toolkit){
      .compiler = program,
      .origin = format_toolkit_origin(context, source),
      .compiler_variable = source->is_compiler && source->kind <= SOURCE_BUILD_SYSTEM
                               ? get_toolkit_source_name(context, source)
                               : NULL,
      .source_id = source->id,
      .is_user_specified = source->kind <= SOURCE_ENVIRONMENT,
      .is_on_path = source->kind == SOURCE_PATH || source->kind == SOURCE_RUN,
      .is_from_cudacxx = ga_string_equals(source->name, "CUDACXX"),
      .clang_version = query_clang_major_version(context, program),
  };
  if (toolkit->clang_version)
    return find_toolkit_for_clang(context, flags, toolkit);
  ga_toolkit_init_from_nvcc(context, program, toolkit);
  return true;
}

static bool find_toolkit_by_precedence(ga_context *context, const char *flags,
                                       ga_toolkit *toolkit) {
  const toolkit_source *invalid_source = NULL;
  FOR_EACH_TOOLKIT_SOURCE(source) {
    const char *value = get_toolkit_source_value(context, source);
    const char *program = value ? resolve_source_compiler(source, value) : NULL;
    if (program && invalid_source)
      return report_invalid_toolkit_source(context, invalid_source);
    if (program) {
      bool succeeded = init_toolkit_from_compiler(context, flags, program, source, toolkit);
      toolkit->is_replaceable = !toolkit->is_user_specified && !context->build.uses_toolkit;
      toolkit->is_arbitrary = source->kind == SOURCE_DEFAULT_ROOTS;
      return succeeded;
    }
    /* Runtime-only container images also set CUDA_PATH and CUDA_HOME, so a missing nvcc in those
     * directories is an error only if a later source provides a toolkit. */
    if (value && !ga_has_token("CUDA_PATH CUDA_HOME", source->name))
      return report_invalid_toolkit_source(context, source);
    if (value && !invalid_source)
      invalid_source = source;
  }
  toolkit->missing_reason = ga_format_string(
      "no CUDA toolkit was found: nvcc is not on PATH or in a default location%s%s",
      invalid_source ? ga_format_string(", and %s contains none", invalid_source->name) : "",
      ga_explain_incomplete_wheel(context, NULL));
  return true;
}

static bool is_source_same_toolkit(ga_context *context, const char *flags,
                                   const toolkit_source *source, const char *value,
                                   const ga_toolkit *toolkit) {
  const char *program = resolve_source_compiler(source, value);
  ga_toolkit other_toolkit;
  if (ga_string_equals(program, toolkit->compiler) || ga_string_equals(program, toolkit->nvcc))
    return true;
  if (!program || !init_toolkit_from_compiler(context, flags, program, source, &other_toolkit))
    return false;
  if (toolkit->clang_version && !source->is_compiler) {
    other_toolkit.clang_version = toolkit->clang_version;
    other_toolkit.compiler = toolkit->compiler;
  }
  return ga_is_same_toolkit(&other_toolkit, toolkit);
}

/* Reports each variable that specifies a toolkit other than `toolkit`. `is_locked` is true if
 * the build directory can no longer change its compiler. */
static bool check_toolkit_conflicts(ga_context *context, const char *flags,
                                    const ga_toolkit *toolkit, bool is_locked) {
  bool has_cached_compiler = ga_cache_get(context, "COMPILER");
  FOR_EACH_TOOLKIT_SOURCE(source) {
    bool is_checked = source->kind <= SOURCE_ENVIRONMENT && !ga_strip_prefix(source->name, "CUDA_");
    const char *value = is_checked ? get_toolkit_source_value(context, source) : NULL;
    if (!value)
      continue;
    const char *name = get_toolkit_source_name(context, source);
    const char *key =
        ga_format_string("NAMED_%s%s", source->kind == SOURCE_ENVIRONMENT ? "ENV_" : "", name);
    ga_cache_set(context, key, value);
    /* A value that differs from the cached one requests a toolkit change. With no cached
     * compiler, only GPUARCH_ settings are known to be new. */
    bool is_new = has_cached_compiler ? !ga_string_equals(value, ga_cache_get(context, key))
                                      : !!ga_strip_prefix(name, "GPUARCH_");
    bool must_match = (is_locked && is_new) || toolkit->source_id == SOURCE_ID_TOOLSET;
    if ((!must_match && source->kind == SOURCE_ENVIRONMENT) ||
        is_source_same_toolkit(context, flags, source, value, toolkit))
      continue;
    if (!must_match) {
      ga_log_message(context, GA_LOG_WARNING, "%s=%s is ignored: %s takes precedence.", name,
                     ga_escape_unprintable(value), ga_toolkit_describe(toolkit));
      continue;
    }
    ga_report_error(context, GA_EXIT_FAILURE,
                    "This build tree uses %s, and cannot change to %s (%s).",
                    ga_toolkit_describe(toolkit), ga_escape_unprintable(value),
                    format_toolkit_origin(context, source));
    if (toolkit->source_id == SOURCE_ID_TOOLSET)
      return ga_add_hint(context, "Visual Studio chooses the toolkit: " GA_FRESH_CONFIGURE_HINT
                                  " with -T cuda=VERSION or -T cuda=DIRECTORY.");
    if (has_cached_compiler)
      return ga_add_hint(context, "To change, " GA_FRESH_CONFIGURE_HINT ".");
    return ga_add_hint(context,
                       "CUDA was enabled before GPUArch ran, so " GA_FRESH_CONFIGURE_HINT
                       " with -D%s=NVCC.",
                       context->build.toolkit_variables[GA_TOOLKIT_BY_COMPILER].origin);
  }
  return true;
}

bool ga_toolkit_find(ga_context *context, const char *flags, ga_toolkit *toolkit) {
  const ga_build_info *build = &context->build;
  if (build->no_toolkit_reason) {
    toolkit->missing_reason = build->no_toolkit_reason;
    return true;
  }
  const char *locked_compiler = ga_cache_get(context, "COMPILER");
  int id = ga_parse_integer(ga_cache_get(context, "RANK"));
  if (!locked_compiler && build->is_compiler_locked &&
      !build->toolkit_variables[GA_TOOLKIT_BY_TOOLSET].text)
    locked_compiler = build->toolkit_variables[GA_TOOLKIT_BY_COMPILER].text;
  if (!locked_compiler)
    return find_toolkit_by_precedence(context, flags, toolkit) &&
           (!toolkit->compiler || check_toolkit_conflicts(context, flags, toolkit, false));
  if (!ga_is_executable(locked_compiler)) {
    ga_report_error(context, GA_EXIT_FAILURE, "This build tree uses %s, which no longer exists.",
                    ga_escape_unprintable(locked_compiler));
    return ga_add_hint(context, "To use another toolkit, " GA_FRESH_CONFIGURE_HINT ".");
  }
  if (id < 0 || id >= GA_ARRAY_LENGTH(toolkit_sources))
    id = SOURCE_ID_COMPILER;
  const toolkit_source *source = toolkit_sources;
  while (source->id != id)
    source++;
  return init_toolkit_from_compiler(context, flags, locked_compiler, source, toolkit) &&
         check_toolkit_conflicts(context, flags, toolkit, true);
}

bool ga_toolkit_save_to_cache(ga_context *context, const ga_toolkit *toolkit) {
  const char *cached_version = ga_cache_get(context, "CUDA");
  const char *current_version = ga_format_cuda_version(toolkit->version);
  if (cached_version && !ga_string_equals(cached_version, current_version) &&
      context->build.is_compiler_locked) {
    ga_report_error(context, GA_EXIT_FAILURE,
                    "%s was CUDA %s when this tree was configured, and is %s now.",
                    ga_escape_unprintable(toolkit->compiler), ga_escape_unprintable(cached_version),
                    current_version);
    return ga_add_hint(context, "Please " GA_FRESH_CONFIGURE_HINT ".");
  }
  ga_cache_set(context, "COMPILER", toolkit->compiler);
  ga_cache_set(context, "ROOT", toolkit->root);
  ga_cache_set(context, "RANK", ga_format_string("%d", toolkit->source_id));
  ga_cache_set(context, "CUDA", current_version);
  return true;
}

void ga_toolkit_clear_cache(ga_context *context) {
  for (ga_string_list keys = ga_split_string("COMPILER ROOT RANK CUDA HOST", " "); keys.count;
       keys.count--)
    ga_cache_remove(context, *keys.items++);
  context->build.is_compiler_locked = false;
}
