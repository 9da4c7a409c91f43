/* Finds CUDA, host and MPI compilers, and queries their versions and capabilities. */
#ifndef GA_TOOLCHAIN_H
#define GA_TOOLCHAIN_H

#include "../context.h"

typedef struct {
  const char *compiler; /* Path of nvcc or Clang; NULL if there is no toolkit. */
  const char *nvcc, *root;
  /* How the toolkit was found, for messages, such as "found on PATH". */
  const char *origin;
  const char *missing_reason; /* Reason that `compiler` is NULL. */
  /* Name of the variable that specified the compiler (not a root directory), or NULL. */
  const char *compiler_variable;
  int source_id;          /* Stable ID of the origin, which the build directory caches. */
  bool is_user_specified; /* False if a search found the toolkit. */
  bool is_on_path;        /* True if the compiler was found on PATH. */
  /* True if CUDACXX, which may include arguments, specified the compiler. */
  bool is_from_cudacxx;
  /* True if a search found the toolkit and the build directory does not use it yet. */
  bool is_replaceable;
  /* True if the toolkit was found in a default installation directory; those directories have no
   * order of precedence. */
  bool is_arbitrary;
  int clang_version;        /* Clang's major version; 0 for nvcc */
  ga_arch_list clang_archs; /* Architectures that Clang supports, independent of the toolkit. */
  int version, max_cxx_standard;
  ga_arch_list archs;
} ga_toolkit;

typedef struct {
  ga_toolkit *items;
  int count;
} ga_toolkit_list;

#define GA_FRESH_CONFIGURE_HINT "reconfigure with cmake --fresh, or in a new build directory"

/* The `source_id` of a toolkit that was selected by comparing all installed toolkits. */
enum { GA_SOURCE_ID_INSTALLED = 14 };

/* find.c: ga_toolkit_find returns false if a user-specified toolkit is invalid. */
bool ga_toolkit_find(ga_context *context, const char *flags, ga_toolkit *toolkit);
bool ga_toolkit_save_to_cache(ga_context *context, const ga_toolkit *toolkit);
/* Clears the cached toolkit, because the build system is about to change its compiler. */
void ga_toolkit_clear_cache(ga_context *context);
/* Returns a description such as "/usr/bin/nvcc (found on PATH)". */
const char *ga_toolkit_describe(const ga_toolkit *toolkit);

/* layout.c */
void ga_toolkit_init_from_nvcc(ga_context *context, const char *nvcc, ga_toolkit *toolkit);
const char *ga_find_nvcc_in_root(const char *root);
/* Returns the path of `name` (include/... or lib/...) in the toolkit at `root`, or NULL. */
const char *ga_find_toolkit_file(const char *root, const char *name);
/* Returns the parent of the toolkit's include directory. */
const char *ga_toolkit_get_data_root(const ga_toolkit *toolkit);
bool ga_is_same_toolkit(const ga_toolkit *left, const ga_toolkit *right);
ga_string_list ga_list_default_toolkit_roots(ga_context *context);
/* Returns the conda environment directories, with the active environments first. */
ga_string_list ga_list_conda_environments(ga_context *context);
/* Returns the directory of the CUDA Runtime library if nvcc does not search it; otherwise NULL. */
const char *ga_get_unsearched_library_directory(const ga_toolkit *toolkit);
/* Returns a clause that explains why a pip package has no nvcc, or "". `root` may be NULL. */
const char *ga_explain_incomplete_wheel(ga_context *context, const char *root);

/* query.c */
/* Queries the version and architectures of `toolkit`. Returns an error message, or NULL. */
const char *ga_toolkit_query(ga_context *context, ga_toolkit *toolkit);
void ga_toolkit_init_from_version(int version, ga_toolkit *toolkit);
int ga_parse_nvcc_version(const char *text);
ga_arch_list ga_parse_compiler_archs(const char *text);
/* Parses the output of `nvcc --help` into `toolkit`. Returns false if it lists no architecture. */
bool ga_parse_nvcc_help(const char *help, ga_toolkit *toolkit);

/* evaluate.c */
typedef struct {
  const ga_request *request;
  int driver_cuda; /* CUDA version of the driver; 0 for no constraint. */
} ga_toolkit_requirements;

/* Penalties for rating a toolkit. Each exceeds any realistic sum of lower penalties. */
enum {
  GA_PENALTY_OLDER_ARCH = 1,
  GA_PENALTY_PTX_ONLY = 100,
  GA_PENALTY_TORCH_MISMATCH = 10000,
  GA_PENALTY_FAILURE = 100000 /* the build or a kernel launch would fail */
};

typedef struct {
  int penalty; /* 0 if the toolkit meets all requirements */
  /* Reason for the highest penalty, such as "has only PTX for compute capability 12.0". */
  const char *reason;
} ga_toolkit_rating;

ga_toolkit_rating ga_evaluate_toolkit(const ga_context *context, const ga_toolkit *toolkit,
                                      const ga_toolkit_requirements *requirements);

/* installed.c */
ga_toolkit_list ga_list_installed_toolkits(ga_context *context); /* Sorted by descending version. */
/* Returns a hint that names an installed toolkit which meets `requirements`, or "". */
const char *ga_suggest_installed_toolkit(ga_context *context, const ga_toolkit *current,
                                         const ga_toolkit_requirements *requirements);

/* install_command.c: ga_suggest_toolkit_install returns "" if no packaged CUDA release meets
 * `requirements`. */
const char *ga_suggest_toolkit_install(const ga_context *context,
                                       const ga_toolkit_requirements *requirements);
const char *ga_suggest_host_compiler_install(const ga_toolkit *toolkit);

/* host_query.c */
#define GA_HOST_COMPILER_OPTION "--compiler-bindir"

typedef struct {
  const char *path;   /* NULL if the compiler is not installed. */
  const char *family; /* "gcc" or "clang"; NULL if unknown. */
  const char *target; /* Target triple; NULL if `family` is NULL. */
  int major_version;
} ga_host_compiler;

ga_host_compiler ga_query_host_compiler(const ga_context *context, const char *name);
bool ga_is_host_compiler_rejected(const ga_toolkit *toolkit, const ga_host_compiler *host);
bool ga_have_same_host_compiler_target(const ga_host_compiler *left, const ga_host_compiler *right);
/* True if objects from `compiler` may need a newer libstdc++ than `host` links. */
bool ga_is_newer_gcc(const ga_host_compiler *compiler, const ga_host_compiler *host);
/* Return the maximum major version of `family` that crt/host_config.h accepts, or 0. */
int ga_parse_max_host_compiler_version(const char *header, const char *family);
int ga_read_max_host_compiler_version(const ga_toolkit *toolkit, const char *family);
/* Returns the path of the program `name` that nvcc runs, or of its host compiler if `name` is NULL.
 * Returns NULL if there is none. */
const char *ga_find_nvcc_subprogram(const ga_context *context, const ga_toolkit *toolkit,
                                    const char *name);

/* host_search.c: returns the newest host compiler that `toolkit` accepts and that has the target
 * triple of `rejected`, if any. */
ga_host_compiler ga_search_host_compiler(ga_context *context, const ga_toolkit *toolkit,
                                         const ga_host_compiler *rejected);

/* host_compiler.c */
typedef struct {
  ga_host_compiler compiler;
  bool needs_flag; /* True if the build must pass `compiler` to nvcc explicitly. */
  bool is_user_specified;
  const char *replacement_reason; /* Set if `compiler` replaces a rejected or missing compiler. */
  const char *error, *hint;
} ga_host_selection;

ga_host_selection ga_select_host_compiler(ga_context *context, const ga_toolkit *toolkit,
                                          const char *flags);
/* Checks the host compiler `name` that a project passes to nvcc. If `toolkit` rejects `name`,
 * selects `preferred`, which may be NULL, or else searches the installed compilers. */
ga_host_selection ga_check_project_host_compiler(ga_context *context, const ga_toolkit *toolkit,
                                                 const char *name, const char *flags,
                                                 const char *preferred);
/* Returns the status line that reports `selection->replacement_reason`. */
const char *ga_format_host_compiler_replacement(const ga_host_selection *selection);

/* verify.c */
/* Compiles the test kernel, and launches it on the GPUs whose capabilities are in `gpus`, if
 * any. */
bool ga_verify_test_kernel(ga_context *context, const ga_toolkit *toolkit,
                           const ga_string_list *flags, const ga_arch_list *gpus);

/* mpi.c */
typedef struct {
  const char *name;       /* Name of the MPI implementation; NULL if none was found. */
  const char *cuda_aware; /* YES, NO or UNKNOWN */
  const char *reason;
} ga_mpi_info;

ga_mpi_info ga_query_mpi(ga_context *context);
ga_mpi_info ga_parse_open_mpi_info(const char *ompi_info); /* Parses the output of ompi_info. */
/* Parses the output of mpichversion. */
ga_mpi_info ga_parse_mpich_version(ga_context *context, const char *version);

#endif
