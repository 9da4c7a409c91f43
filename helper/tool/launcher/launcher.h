/* Runs third-party builds for the GPUs of a plan: `gpuarch run` and `gpuarch nvcc`. To "fit" a
 * compiler command is to rewrite its architecture flags for those GPUs. */
#ifndef GA_LAUNCHER_H
#define GA_LAUNCHER_H

#include "../platform/launcher_platform.h"
#include "../../core/resolve/resolve.h"
#include "../../configure/autofill/run_constants.h"
#include "tool_kind.h"

/* formats.c: ga_find_cli_format finds the core formats and the CLI-only formats. */
const ga_arch_format *ga_find_cli_format(const char *name);
/* With `reads_environment`, each value retains the a and f entries of the current one. */
ga_string_map ga_get_arch_variables(ga_context *context, const ga_plan *plan,
                                    bool reads_environment);
/* True if a value of the variable `name` that the user has set takes precedence over the plan's. */
bool ga_is_user_specified_arch_variable(const ga_plan *plan, const char *name);
/* Returns one shell `export` statement per architecture variable, or NULL if the request is OFF. */
const char *ga_format_shell_exports(ga_context *context, const ga_plan *plan);

/* state.c: the part of the plan that a compiler invocation needs, to avoid repeating detection. */
typedef struct {
  ga_selection_rules rules;
  /* See the fields of the same names in ga_fit_parameters. */
  ga_arch_list gpus, selected_archs, requested_archs;
  /* Architectures that the user assigned in the build command, as in `make SM=80`. */
  ga_arch_list user_specified_archs;
  bool should_narrow;
  bool is_local;     /* True if `gpus` were detected on this machine. */
  bool is_packaging; /* True if the build set a packaging variable, such as SOURCE_DATE_EPOCH. */
  const char *nvcc;  /* Path of the nvcc that `rules` describes, or "". */
} ga_run_state;

ga_run_state ga_create_run_state(const ga_plan *plan);
ga_fit_parameters ga_run_state_get_fit_parameters(const ga_run_state *state);
const char *ga_run_state_serialize(const ga_run_state *state);
bool ga_run_state_parse(const char *text, ga_run_state *state);
/* Returns a key such as 90-1f2e3d4c, usable as a file name. States with equal fitting parameters
 * have equal keys. */
const char *ga_run_state_get_key(const ga_run_state *state);

/* user_options.c */
ga_arch_list ga_parse_user_specified_archs(const ga_plan *plan, const ga_string_list *command);

/* files.c. A run item is a string that an intercepted process writes to a file in the run
 * directory, and that `gpuarch run` reads after the build. */
const char *ga_get_nonempty_env(const char *name);
bool ga_create_directories(const char *path);
void ga_write_run_entry_file(const char *kind, const char *text); /* ignores a duplicate `text` */
ga_string_list ga_read_run_entry_files(const char *run_directory, const char *kind);
void ga_remove_run_directory(const char *run_directory);

/* records.c: the outcome of one intercepted command. */
typedef enum {
  GA_NVCC_FITTED,         /* The architecture flags were rewritten, or needed no change. */
  GA_NVCC_USER_SPECIFIED, /* Flags unchanged: the user specified the architectures. */
  GA_NVCC_IN_CMAKE,       /* Flags unchanged: CMake selected the architectures. */
  GA_NVCC_OPTIONS_FILE,   /* Flags unchanged: an --options-file cannot be parsed. */
  GA_NVCC_PROBE,          /* Flags unchanged: the command is a compiler check. */
  GA_BUILD_DELEGATED      /* CMake autofill, Meson or a nested `gpuarch run` sets the flags. */
} ga_run_event;

typedef struct {
  ga_run_event event;
  ga_arch_list before, after;
  int lower_ptx_cc;    /* PTX level from ga_find_lower_ptx_level */
  bool is_single_arch; /* True if the output file holds one architecture, as with --ptx. */
  bool has_lto_code;   /* True if a device link compiles the output to machine code. */
  bool is_packaging;
  const char *stale_macro; /* NAME=VALUE of a -D that names a removed architecture, or NULL. */
  const char *source;      /* The CUDA source file; NULL for a link. */
  const char *output;      /* Absolute path of the output file, or NULL. */
} ga_run_record;

typedef struct {
  ga_run_record *items;
  int count;
} ga_run_record_list;

#define GA_RECORD_ITEM "record"
#define GA_FIRST_INCOMPATIBLE_FILE "first-incompatible"
void ga_write_run_record(const ga_run_record *record);
bool ga_parse_run_record(const char *text, ga_run_record *record);
ga_run_record_list ga_read_run_records(const char *run_directory);
/* Returns the first GPU of `state` on which the output of `record` does not run, or 0. */
int ga_find_incompatible_gpu(const ga_run_state *state, const ga_run_record *record);
/* Writes `record` to GA_FIRST_INCOMPATIBLE_FILE, unless another process has written that file. */
void ga_write_first_incompatible_record(const ga_run_record *record);

/* report.c */
void ga_warn_incompatible_file(ga_context *context, const ga_run_state *state,
                               const ga_run_record *record);
void ga_warn_stale_macro(ga_context *context, const ga_run_record *record);
/* Logs the record in GA_FIRST_INCOMPATIBLE_FILE. Returns false if that record does not exist
 * yet. */
bool ga_warn_first_incompatible_file(ga_context *context, const ga_run_state *state,
                                     const char *run_directory);
void ga_report_run_records(ga_context *context, const ga_run_state *state,
                           const char *run_directory, bool is_preloaded);

/* compiler_call.c: the parsed inputs and outputs of an nvcc or Clang command line. */
typedef struct {
  const char *compiler;
  bool is_clang;
  ga_nvcc_command command;
  ga_string_list inputs;
  ga_string_list sources; /* the `inputs` that are compiled to GPU code */
  ga_string_list outputs; /* absolute paths of the output files */
} ga_compiler_invocation;

#define GA_DEVICE_ONLY_OPTIONS "--cuda-device-only --offload-device-only" /* Clang options */

ga_compiler_invocation ga_parse_compiler_invocation(const char *compiler,
                                                    const ga_string_list *arguments);
/* True if `call` only queries the compiler, as --version does. */
bool ga_is_compiler_query(const ga_compiler_invocation *call);
/* `is_user_command` is true if the user may have invoked the compiler directly, not via a
 * script. */
bool ga_is_compiler_probe(const ga_compiler_invocation *call, bool is_user_command);
/* True if `call` compiles a source of a CMake target; false for add_custom_command. */
bool ga_is_cmake_compilation(const ga_compiler_invocation *call);

/* nvcc.c: rewrites the architecture flags in `arguments` for the GPUs of `state`. Sets only the
 * event and the architecture fields of the returned record. */
ga_run_record ga_adjust_compiler_arguments(ga_run_state state, const ga_compiler_invocation *call,
                                           ga_string_list *arguments);

/* link_inputs.c: true if ga_is_linker_dependent holds for an object that `call` links. */
bool ga_has_linker_dependent_input(const ga_compiler_invocation *call, const ga_arch_list *gpus);

/* device_link.c: changes the fitted `arguments` of `call` if that is a device link, and it or the
 * host link would fail. */
void ga_repair_device_link(const ga_run_state *state, const ga_compiler_invocation *call,
                           const ga_run_record *record, ga_string_list *arguments);

/* compile.c: rewrites the architecture flags of one nvcc or Clang command, and records the outcome.
 * Returns false on error. */
typedef enum { GA_STATE_FROM_RUN, GA_STATE_FROM_MESON, GA_STATE_FROM_SETTINGS } ga_state_origin;
bool ga_prepare_compiler_invocation(ga_context *context, const ga_run_state *state,
                                    ga_state_origin origin, const char *compiler,
                                    ga_string_list *arguments);

/* Values of GA_RUN_CONFIGURING. */
#define GA_CONFIGURING_CMAKE "cmake"
#define GA_CONFIGURING_NESTED_BUILD "build" /* The configure step has started Make or Ninja. */

/* cmake.c and meson.c */
void ga_prepare_cmake_invocation(ga_context *context, ga_string_list *arguments);
void ga_prepare_meson_invocation(ga_context *context, ga_run_state state,
                                 ga_string_list *arguments);
void ga_copy_launcher_to_meson_directories(const char *run_directory);

/* A modification time that precedes every source: 1980-01-03. Zip timestamps start in 1980. */
#define GA_OUTDATED_TIME (315705600 * (int64_t)1000000000)

/* setuptools.c */
void ga_register_setuptools_outputs(const ga_string_list *outputs);
void ga_invalidate_setuptools_modules(const char *run_directory);

/* build_tree.c */
void ga_prepare_make_invocation(ga_context *context, const ga_run_state *state, const char *program,
                                ga_string_list *arguments);
/* Writes a stamp file for each output of `call`. Returns false if the build must be restarted. */
bool ga_register_build_tree_outputs(ga_context *context, const ga_run_state *state,
                                    const ga_compiler_invocation *call);
void ga_warn_outdated_outputs(ga_context *context, const char *run_directory);

/* package_caches.c */
/* Returns the PyTorch extension cache directory for `state`, or NULL if it is unknown. */
const char *ga_get_torch_extensions_directory(const ga_run_state *state);
/* Selects a GPU-specific cache for pip or uv (`kind`). If `program` is NULL, only sets the
 * environment. */
void ga_prepare_installer_invocation(const ga_run_state *state, ga_tool_kind kind,
                                     const char *program, ga_string_list *arguments);
void ga_share_download_caches(const char *run_directory);
void ga_warn_unmanaged_caches(ga_context *context, const ga_run_state *state,
                              const char *run_directory, const char *program);

/* packaging.c */
/* Sets the packaging variables that `command` assigns and that are unset. Returns their names. */
ga_string_list ga_set_command_packaging_variables(const ga_string_list *command);
/* Returns the plan for the same toolkit when a packaging variable is set. */
ga_plan ga_create_packaging_plan(const ga_plan *plan);
void ga_write_packaging_file(const char *run_directory, const ga_string_map *local_variables,
                             const ga_string_map *packaging_variables);
void ga_apply_packaging_file(void);

/* tool_name.c: the tools that are intercepted by links on PATH if there is no preload library. */
#define GA_LINKED_TOOLS "nvcc cmake cmake3 meson sccache"
const char *ga_get_tool_name(const char *path);
bool ga_is_linked_tool(const char *path);

/* launch.c: the ga_build_* functions return the command to execute, or an empty list on
 * error. */
enum {
  GA_EXIT_NOT_EXECUTABLE = 126,
  GA_EXIT_NOT_FOUND = 127
}; /* Exit statuses, as in a POSIX shell. */

void ga_remove_tool_links_from_path(void);
ga_string_list ga_build_tool_command(ga_context *context, ga_string_list command);
/* Implements `gpuarch nvcc`: resolves nvcc and rewrites the architecture flags in `arguments`. */
ga_string_list ga_build_nvcc_command(ga_context *context, ga_string_list arguments);

/* installed.c: the ga_find_* functions return NULL if the file is not installed. */
const char *ga_get_gpuarch_executable(void);
const char *ga_find_installed_cmake_script(void);
const char *ga_find_installed_library(const char *name);

/* environment.c: sets this process's environment for the build. Returns true if the preload
 * library is enabled. */
#define GA_CACHE_KEY_FILE "cache-key"
bool ga_prepare_build_environment(ga_context *context, const ga_plan *plan,
                                  const ga_run_state *state, const char *run_directory,
                                  bool allows_preload);

#endif
