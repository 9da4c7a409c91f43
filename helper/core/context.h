/* State of one invocation: settings, cache entries and diagnostics. */
#ifndef GA_CONTEXT_H
#define GA_CONTEXT_H

#include "arch/arch.h"
#include "platform/platform.h"
#include "stored_format.h"

/* Setting definitions. Columns: name, type, default value, whether a value from the environment
 * persists in the build directory's cache, and help text. The type is TEXT, SWITCH, SECONDS,
 * VERSION, ARCH or a space-separated list of choices. */
// clang-format off
#define GA_SETTINGS(X) \
  X(ARCHITECTURES, "TEXT", NULL, true, "the request") \
  X(DEFAULT, "TEXT", "auto", true, "the request to use when there is none") \
  X(FALLBACK, "TEXT", NULL, true, "the request to use when no GPU is found, or error") \
  X(GPU, "TEXT", "all", true, "all, best, or indices as `gpuarch detect` prints them") \
  X(PROBES, "TEXT", NULL, false, "which probes, in what order, or none") \
  X(DEVICE_QUERY, "TEXT", NULL, false, "the deviceQuery program") \
  X(TIMEOUT, "SECONDS", "10", false, "the timeout of one probe or tool") \
  X(ALIASES, "TEXT", NULL, true, "site-specific GPU names: q6k=7.5;big=A100") \
  X(CUDA_COMPILER, "TEXT", NULL, false, "nvcc or clang++") \
  X(CUDA_TOOLKIT_ROOT_DIR, "TEXT", NULL, false, "the toolkit's directory") \
  X(CUDA_VERSION, "VERSION", NULL, true, "select for this CUDA, with no toolkit") \
  X(CUDA_FLAGS, "TEXT", NULL, true, NULL) \
  X(TARGET_CPU, "TEXT", NULL, true, "the CPU that the program will run on") \
  X(MIN_ARCH, "ARCH", NULL, true, "the oldest GPU that the project supports") \
  X(MIN_CUDA, "VERSION", NULL, true, "the oldest toolkit that the project supports") \
  X(FEATURES, "baseline family specific", "baseline", true, "plain, f or a targets") \
  X(PTX, "newest all none", "newest", true, "which generated targets get PTX") \
  X(UNSUPPORTED, "error fit", "error", true, "what to do with entries that the toolkit lacks") \
  X(VERIFY, "SWITCH", NULL, false, "build a kernel for the list, and launch it") \
  X(FSROOT, "TEXT", NULL, false, "a prefix for /sys, /proc and /dev")
// clang-format on

#define GA_SETTING_ID(name, ...) GA_SET_##name,
typedef enum { GA_SETTINGS(GA_SETTING_ID) GA_SETTING_COUNT } ga_setting_id;

typedef struct {
  const char *name, *type, *default_value;
  bool is_persistent;
  const char *help; /* Help text; NULL if only the CMake module uses the setting. */
} ga_setting_definition;

extern const ga_setting_definition ga_setting_definitions[GA_SETTING_COUNT];

typedef struct {
  const char *text; /* NULL if the setting is unset */
  const char *origin;
  /* Parsed `text`, by setting type: choice index, version, compute capability, or 1 for ON. */
  int number;
} ga_setting_value;

typedef enum {
  GA_LOG_DETAIL,
  GA_LOG_NOTICE,
  GA_LOG_WARNING,
  /* The architecture list is valid, but kernels cannot launch on this machine. */
  GA_LOG_LAUNCH_WARNING,
  GA_LOG_ERROR
} ga_log_level;
enum { GA_EXIT_SUCCESS, GA_EXIT_FAILURE, GA_EXIT_BAD_INPUT }; /* process exit statuses */

typedef struct {
  ga_log_level level;
  const char *text;
  const char *hint; /* suggested command or action, or NULL */
} ga_diagnostic;

/* Build system variables that select a toolkit. Each value's `origin` is the variable's name. */
enum {
  GA_TOOLKIT_BY_TOOLSET,
  GA_TOOLKIT_BY_COMPILER,
  GA_TOOLKIT_BY_ROOT,
  GA_TOOLKIT_BY_LEGACY_ROOT,
  GA_TOOLKIT_VARIABLE_COUNT
};

/* Information from the calling build system, or from the command under `gpuarch run`. */
typedef struct {
  const char *source_directory, *work_directory;
  const char *target_system, *target_cpu; /* operating system and CPU that the build targets */
  ga_setting_value toolkit_variables[GA_TOOLKIT_VARIABLE_COUNT];
  ga_string_list program_directories; /* directories searched for programs before PATH */
  bool is_compiler_locked;            /* True once CMake has identified the CUDA compiler. */
  /* Prefix for a hint's command: unsets the project option that would override the architecture
   * request. */
  const char *option_removal_hint;
  bool uses_toolkit;             /* True if the build already links a toolkit's libraries. */
  const char *no_toolkit_reason; /* Reason that the CMake generator cannot compile CUDA, or NULL. */
  const char *user_host_compiler, *cxx_compiler;
  const char *python_prefix; /* The Python environment of the command under `gpuarch run`. */
  /* CUDA version of PyTorch in `python_prefix`, or 0. */
  int torch_cuda_version;
  const char *mpi_wrapper, *mpi_launcher, *mpi_home, *mpi_suffix;
} ga_build_info;

typedef struct {
  bool is_module;      /* true if invoked by the CMake module */
  const char *command; /* Subcommand that selects the syntax of hints: "run", "nvcc" or NULL. */
  ga_build_info build;
  ga_string_map explicit_settings; /* settings passed as CMake variables or flags */
  /* `cache` is loaded from the build directory; `cache_updates` is written to it. */
  ga_string_map cache, cache_updates;
  /* Environment variables and files that affect the result. */
  ga_string_list env_dependencies, file_dependencies;
  ga_setting_value settings[GA_SETTING_COUNT];
  double timeout_seconds;
  ga_diagnostic *diagnostics;
  int diagnostic_count;
  int exit_status;
} ga_context;

/* settings.c. These getters return NULL for an unset or blank value, except ga_get_raw_env. Reading
 * an environment variable records it in `env_dependencies`. */
const char *ga_get_explicit_setting(const ga_context *context, const char *name);
const char *ga_get_env(ga_context *context, const char *name);
const char *ga_get_raw_env(ga_context *context, const char *name);
/* `gpuarch run` exports a copy of each toolchain variable with this name prefix. ga_get_user_env
 * returns NULL if a variable equals its copy, because the user did not specify that value. */
#define GA_EXPORTED "_GPUARCH_EXPORTED_"
const char *ga_get_user_env(ga_context *context, const char *name);
/* Like ga_get_env, but caches the value in the build directory, as CMake does for CUDAARCHS. */
ga_setting_value ga_get_persistent_env(ga_context *context, const char *name);
bool ga_is_cmake_true(const char *value); /* Evaluates `value` as a CMake if() constant. */
bool ga_load_settings(ga_context *context);
const char *ga_get_setting_flag(ga_setting_id id);
/* Returns the option or command that sets `id` to `value` in the current interface, for hints. */
const char *ga_format_setting_usage(const ga_context *context, ga_setting_id id, const char *value);

/* cache.c: values that persist in the build directory. ga_cache_set takes effect in the next
 * invocation, whereas ga_cache_remove also takes effect immediately. */
const char *ga_cache_get(const ga_context *context, const char *key);
void ga_cache_set(ga_context *context, const char *key, const char *value);
void ga_cache_remove(ga_context *context, const char *key);

/* diagnostics.c */
void ga_log_message(ga_context *context, ga_log_level level, const char *format, ...)
    GA_PRINTF_FORMAT(3);
/* Logs an error, raises the context's exit status to `exit_status`, and returns false. */
bool ga_report_error(ga_context *context, int exit_status, const char *format, ...)
    GA_PRINTF_FORMAT(3);
/* Appends a non-empty line to the hint of the last diagnostic. Always returns false. */
bool ga_add_hint(ga_context *context, const char *format, ...) GA_PRINTF_FORMAT(2);
/* Returns the text of `diagnostic`, followed by its hint. */
const char *ga_format_diagnostic(const ga_diagnostic *diagnostic);

#endif
