/* The C side of the CMake module, and the only directory that depends on its protocol.
 *
 * CMake writes a protocol message of NAME=VALUE lines. A line that starts with a space continues
 * the value. A name in lower case starts a section, such as target=app; the first is step=NAME, and
 * holds the calling scope. The response is a file of set() commands: a numbered list of actions for
 * _gpuarch_run_step in cmake/GPUArch/Protocol.cmake. One of them stores the directory state, with
 * which every later message from that directory begins. */
#ifndef GA_CONFIGURE_H
#define GA_CONFIGURE_H

#include "../core/resolve/resolve.h"

#define GA_PROTOCOL_COMMAND "internal-module"
#define GA_CMAKE_ARCHITECTURES "CMAKE_CUDA_ARCHITECTURES"
#define GA_CMAKE_FLAGS "CMAKE_CUDA_FLAGS"
/* Directory variables that store the architecture list, and each flag variable, before fitting. */
#define GA_FITTED_FROM_VARIABLE "_gpuarch_fitted_from"
#define GA_ORIGINAL_PREFIX "_gpuarch_original_"
/* Cache keys: the project's cached default list, and the list of an external project's parent. */
#define GA_PROJECT_DEFAULT_KEY "PROJECT_DEFAULT"
#define GA_PARENT_LIST_KEY "PARENT_LIST"
/* If the audit sets this variable, the next build configures again. */
#define GA_RECONFIGURE_VARIABLE "_gpuarch_reconfigures"
/* CMake sets this variable only during the configure in which it identifies the compiler. */
#define GA_IDENTIFICATION_MARKER "CMAKE_CUDA_COMPILER_ID_FLAGS_ALWAYS"

/* The result of find_package, for its directory and subdirectories. Each field is a string, or
 * NULL. */
#define GA_STATE_FIELDS(X)                                                                         \
  X(cmake_value)     /* for CMAKE_CUDA_ARCHITECTURES; NULL if GPUArch was not found */             \
  X(archs)           /* the selected architecture list, even if cmake_value is OFF */              \
  X(served_gpus)     /* every capability that the selected architectures support */                \
  X(fitting_gpus)    /* the capabilities to which project architectures are fitted */              \
  X(requested_archs) /* the architectures that the user requested by number */                     \
  X(toolkit_archs)   /* the architectures that the toolkit supports */                             \
  X(cuda_version)                                                                                  \
  X(compiler)                                                                                      \
  X(toolkit_root)                                                                                  \
  X(host_error)      /* error if no host compiler is compatible */                                 \
  X(host_compiler)   /* NULL unless GPUArch passes a host compiler */                              \
  X(project_list)    /* the project's CMAKE_CUDA_ARCHITECTURES variable */                         \
  X(previous_list)   /* architectures of CMake targets that precede find_package */                \
  X(restored_list)   /* toolchain file's or CUDAARCHS value; enable_language restores it */        \
  X(migrated_flags)  /* architecture flags that the selected architectures replace */              \
  X(extra_flags)     /* lines of VARIABLE=FLAGS to append */                                       \
  X(mpi_cuda_aware)  /* the detected value of GPUArch_MPI_CUDA_AWARE */                            \
  X(deferred_notice) /* under autofill, messages that are logged only if CUDA is used */           \
  X(deferred_warning)                                                                              \
  X(deferred_error)

/* The Boolean fields of ga_directory_state, serialized as the names of those that are true. */
#define GA_STATE_FLAGS(X)                                                                          \
  X(narrow)         /* `archs` is for specific GPUs, not for the fallback request. */              \
  X(clang)          /* Clang is the CUDA compiler. */                                              \
  X(tegra)          /* The target CPU has Tegra GPUs. */                                           \
  X(detected)       /* The GPUs were detected on this machine. */                                  \
  X(user_specified) /* The request is user-specified. */                                           \
  X(autofill)       /* GPUArchAuto.cmake called find_package. */                                   \
  X(fits_project_lists)                                                                            \
  X(owns_cache)              /* GPUArch wrote the CMAKE_CUDA_ARCHITECTURES cache entry. */         \
  X(uncached)                /* CMAKE_CUDA_ARCHITECTURES is not cached yet. */                     \
  X(is_before_enable)        /* CUDA was not yet enabled. */                                       \
  X(precedes_check_language) /* CMAKE_CUDA_COMPILER was unset, so check_language will search. */   \
  X(quiet)

#define GA_DECLARE_STRING(name) const char *name;
#define GA_DECLARE_FLAG(name) bool name;
typedef struct {
  GA_STATE_FIELDS(GA_DECLARE_STRING)
  GA_STATE_FLAGS(GA_DECLARE_FLAG)
  const ga_fit_parameters *fitting; /* the parsed architecture lists; set only during the audit */
} ga_directory_state;

typedef struct {
  const char *kind, *name;
  ga_string_map fields;
} ga_section;

typedef struct {
  const char *name, *value, *help;
} ga_cache_entry;

/* One parsed protocol message, and the response under construction. */
typedef struct {
  ga_context *context;
  ga_section *sections;
  int section_count;
  ga_directory_state state; /* state of the calling directory */
  ga_cache_entry *cache;    /* cache entries whose names suggest an architecture option */
  int cache_count;
  ga_string_buffer response;
  int action_count;
} ga_invocation;

/* steps.c: reads the message at `path`, runs its step, and prints the response. */
void ga_handle_protocol_message(ga_context *context, const char *path);

/* protocol.c */
bool ga_read_invocation(ga_invocation *invocation, const char *path);
void ga_record_environment(const ga_invocation *invocation, const char *path);
const char *ga_get_field(const ga_section *section, const char *name); /* NULL if unset or empty */
const char *ga_get_variable(const ga_invocation *invocation,
                            const char *name); /* from the calling scope */
/* Never returns NULL: an absent cache entry has a NULL `value`. */
ga_cache_entry *ga_get_cache_entry(ga_invocation *invocation, const char *name);
/* In the audit: true if an earlier step emitted the action "record" with this kind and name. */
bool ga_has_record(const ga_invocation *invocation, const char *kind, const char *name);
/* True if the variable `name` of `scope` holds a CMake version of at least `version`. */
bool ga_is_cmake_version_at_least(const ga_section *scope, const char *name, const char *version);
void ga_append_field(ga_string_buffer *text, const char *name, const char *value);
ga_directory_state ga_parse_directory_state(const ga_section *section);
ga_fit_parameters ga_get_fit_parameters(const ga_directory_state *state);

/* response.c: Protocol.cmake defines each `kind` of action. */
void ga_emit_action(ga_invocation *invocation, const char *kind, const char *name,
                    const char *value, const char *extra);
/* A NULL `value` unsets the variable. */
void ga_emit_set_variable(ga_invocation *invocation, const char *name, const char *value);
void ga_emit_status(ga_invocation *invocation, const char *format, ...) GA_PRINTF_FORMAT(2);
void ga_emit_state(ga_invocation *invocation, const char *steps); /* enables `steps` */
const char *ga_format_cmake_list(const ga_string_list *items);
void ga_print_response(ga_invocation *invocation);

/* find.c */
void ga_run_find_step(ga_invocation *invocation);
void ga_report_deferred_messages(ga_invocation *invocation);
/* Returns true if the compiler in `variable` matches the selected compiler. Under autofill, a
 * mismatch repeats the selection; otherwise it is an error. */
bool ga_adopt_project_compiler(ga_invocation *invocation, const char *variable);

/* results.c */
void ga_emit_result_variables(ga_invocation *invocation, const ga_plan *plan);
void ga_emit_toolkit_hints(ga_invocation *invocation, const ga_plan *plan);
const char *
ga_find_components(ga_invocation *invocation); /* error for a missing component, or NULL */

/* toolkit.c */
void ga_handle_compiler_change(ga_invocation *invocation);
bool ga_check_cudatoolkit_version(ga_invocation *invocation, const ga_toolkit *toolkit);
/* Returns the value of the state's extra_flags: `extra`, and the flags that the toolkit needs. */
const char *ga_format_extra_flags(ga_invocation *invocation, const ga_plan *plan,
                                  ga_string_map extra);
void ga_emit_replacement_lines(ga_invocation *invocation, const ga_plan *plan);
/* Selects only the toolkit and host compiler, for a project that selects its architectures. */
void ga_resolve_toolchain_only(ga_invocation *invocation);

/* host_compiler.c. find_package calls ga_read_user_host_compiler before it resolves the plan, and
 * ga_store_toolchain after. */
void ga_read_user_host_compiler(ga_invocation *invocation);
void ga_store_toolchain(ga_invocation *invocation, const ga_plan *plan);
const char *
ga_get_host_compiler_for_check_language(ga_invocation *invocation); /* NULL for the default */
void ga_apply_host_compiler(ga_invocation *invocation);      /* before compiler identification */
void ga_link_with_newer_compiler(ga_invocation *invocation); /* after the compiler test */
void ga_recheck_host_compiler(ga_invocation *invocation);    /* at the end of a directory */
void ga_apply_findcuda_toolchain(ga_invocation *invocation);

/* cache_origin.c: the origin of the cache entry CMAKE_CUDA_ARCHITECTURES. */
typedef struct {
  const char *by_user, *by_project; /* the cached value by origin; otherwise NULL */
} ga_cache_origin;

bool ga_is_command_line_entry(const ga_invocation *invocation, const ga_cache_entry *entry);
ga_cache_origin ga_classify_cached_arch_list(ga_invocation *invocation, const ga_plan *plan,
                                             bool flags_name_targets);
void ga_write_cached_arch_list(ga_invocation *invocation, const char *value, const char *request);
/* Caches `value` with the help string that CMake itself writes; NULL removes the entry. */
void ga_reset_cached_arch_list(ga_invocation *invocation, const char *value);
/* True if policy CMP0104 is NEW in the directory `scope`, so that enable_language caches the
 * compiler's default architecture. */
bool ga_has_default_list_policy(const ga_section *scope);
void ga_record_cached_arch_list(ga_invocation *invocation, const char *request);
void ga_adopt_cmake_cache_entry(ga_invocation *invocation);
/* Call after project code that may have changed the cache entry. */
void ga_reconcile_cached_arch_list(ga_invocation *invocation);

/* flags.c: the CUDA flags of a build, from all sources. */
typedef struct {
  ga_string_map active; /* by origin: the flags that this build passes to nvcc */
  ga_string_map extra;  /* by CMake variable: the flags that GPUArch appends to it */
  const char *common;   /* the flags on every configuration's command line */
  const char *passed;   /* `common`, plus the build type's flags under a single-config generator */
  ga_arch_flags arch;
  const char *arch_origin;
  bool by_configuration; /* The flags of one configuration name architectures. */
} ga_build_flags;

ga_build_flags ga_collect_flags(ga_invocation *invocation);
void ga_check_flags(ga_invocation *invocation, const ga_plan *plan, const ga_build_flags *flags);
/* `section` is a CMake target, or the calling scope if `prefix` is "CMAKE_". */
void ga_check_cmake_cuda_standard(ga_invocation *invocation, const ga_section *section,
                                  const char *prefix);
const char *ga_remove_arch_flags(const char *text, const char *removed_flags);
const char *ga_get_extra_flags(const ga_directory_state *state, const char *variable); /* or "" */

/* variables.c: writes CMAKE_CUDA_ARCHITECTURES and the CMAKE_CUDA_FLAGS* variables. */
void ga_emit_architectures(ga_invocation *invocation, const char *list);
/* Applies the state's migrated_flags and extra_flags to the flag variable `name`. Under autofill,
 * also fits flags that would fail CMake's compiler test. */
void ga_prepare_flag_variable(ga_invocation *invocation, const char *name);
void ga_prepare_flag_variables(ga_invocation *invocation);
/* Call only if the project can no longer read the variables. */
void ga_fit_flag_variables(ga_invocation *invocation);

/* language.c: the steps inside check_language, enable_language and check_source_compiles. */
void ga_run_check_language_step(ga_invocation *invocation);
void ga_run_identify_step(ga_invocation *invocation);
void ga_run_language_enabled_step(ga_invocation *invocation);
void ga_run_compiler_tested_step(ga_invocation *invocation);
void ga_run_flags_step(ga_invocation *invocation);
void ga_run_probe_step(ga_invocation *invocation);

/* functions.c: gpuarch_intersect and gpuarch_check. */
void ga_run_intersect_step(ga_invocation *invocation);
void ga_run_check_step(ga_invocation *invocation);

/* audit/audit.c: the end of configure. */
void ga_run_audit_step(ga_invocation *invocation);

/* An architecture list or flags in CMake syntax. `text` is fitted only if the directory state has
 * fits_project_lists. */
typedef struct {
  const char *text;
  ga_arch_list before, after;
  ga_code_list codes; /* for flags: `after`, with PTX levels */
  bool changed;
  bool unknown; /* The text names architectures in a form that cannot be parsed. */
} ga_fitted_text;

/* autofill/flag_text.c. GA_FLAGS_FOR_PTX and GA_FLAGS_FOR_CUBIN are CMake lists of flags, for a
 * command with one output. */
typedef enum {
  GA_FLAGS_IN_LINE,
  GA_FLAGS_IN_LIST,
  GA_FLAGS_FOR_PTX,
  GA_FLAGS_FOR_CUBIN
} ga_flag_syntax;

bool ga_may_contain_arch_flags(
    const char *flags); /* false only if `flags` has no architecture flag */
const char *ga_escape_expression_commas(const char *text);
ga_fitted_text ga_read_flag_text(const ga_directory_state *state, const char *text);
/* Removes from the flags in `text` the architectures that no GPU needs. Adds no architecture,
 * because the command may have more flags. */
ga_fitted_text ga_fit_flag_text(const ga_directory_state *state, const char *text,
                                ga_flag_syntax syntax);

/* Returns the -code flag that a cubin needs if fitting has reduced a shared -arch to the PTX in
 * `codes`; otherwise NULL. */
const char *ga_format_cubin_code_flag(const ga_code_list *codes);

/* autofill/flag_features.c */
enum {
  GA_FEATURE_RELOCATABLE = 1,
  GA_FEATURE_DLTO = 2,
  GA_FEATURE_FATAL_WARNINGS = 4,
  GA_FEATURE_UNKNOWN_OPTION = 8, /* CMake computes a whole option later. */
  GA_FEATURE_ARCHS_IN_FILE = 16, /* An options file has architecture flags. */
};
int ga_read_flag_features(const char *text); /* returns a set of the bits above */

/* autofill/fit_text.c */
ga_fitted_text ga_fit_arch_list_text(const ga_directory_state *state, const char *text);
/* Changes the project's variable only as far as CMake's test compiles require, because the project
 * may derive its sources or other lists from it. The audit fits each CMake target. */
ga_fitted_text ga_make_arch_list_compilable(const ga_directory_state *state, const char *text);
const char *
ga_format_archs_without_code_kinds(const ga_arch_list *list); /* without -real and -virtual */
const char *ga_strip_arch_variants(const char *text);         /* without the suffixes a and f */
void ga_emit_original_arch_list(ga_invocation *invocation, const ga_arch_list *before);

/* autofill/list_files.c: what a project's CMake files do. "The list" is CMAKE_CUDA_ARCHITECTURES.
 */
typedef struct {
  int default_count;             /* the files that set a list if the project was given none */
  ga_arch_list default_variants; /* the a and f entries of those defaults */
  bool requires_list;            /* The project may stop if it was given no list. */
  bool copies_list;              /* A CMake target gets the list unchanged. */
  bool derives_list;             /* A CMake target's list may be computed from it. */
  ga_string_list cached_copies;  /* the cache entries that it initializes from the list */
  bool extends_list;             /* It adds entries to the list. */
  bool extends_property;         /* It appends to a CMake target's CUDA_ARCHITECTURES. */
  bool has_custom_device_link;   /* It runs nvcc -dlink itself. */
  ga_string_list
      arch_flag_properties; /* includes each property that it sets to architecture flags */
  bool sets_list_policy;    /* It sets CMP0104 to NEW. */
  bool installs_targets;    /* Other projects may link its libraries. */
} ga_project_usage;

ga_project_usage ga_scan_list_files(const ga_invocation *invocation); /* the message's files */

/* autofill/withheld_list.c */
bool ga_is_list_withheld(const ga_invocation *invocation);
void ga_uncache_supplied_list(ga_invocation *invocation);
const char *ga_get_compiler_default_list(const ga_directory_state *state);
/* For a project that enables CUDA without a list: caches and returns one, or returns NULL. */
const char *ga_cache_list_for_enable_language(ga_invocation *invocation);
void ga_run_list_file_step(ga_invocation *invocation);

/* autofill/findcuda.c */
void ga_run_findcuda_step(ga_invocation *invocation);
void ga_run_findcuda_link_step(ga_invocation *invocation);
void ga_run_select_nvcc_arch_step(ga_invocation *invocation);

/* autofill/project_options.c */
/* Returns the names of the project's architecture options that the user set, or NULL. Appends
 * nothing to `candidates` if only the project can interpret their values. */
const char *ga_add_project_option_candidate(ga_invocation *invocation,
                                            ga_request_candidate_list *candidates);
const char *ga_get_project_steps(void);
void ga_run_project_step(ga_invocation *invocation);
void ga_set_project_option(ga_invocation *invocation, const char *name, const char *value);
/* Cache keys for an option that derived_values.c sets: its default value, and the GPUs for which it
 * was set. */
#define GA_OPTION_DEFAULT_KEY "OPTION_DEFAULT_%s"
#define GA_OPTION_GPUS_KEY "OPTION_GPUS_%s"

#endif
