/* GPU architectures: compatibility, names, requests and selection. Performs no I/O. A compute
 * capability (cc) is 86 for 8.6. A CUDA version is 12040 for 12.4, as the driver API encodes it. */
#ifndef GA_ARCH_H
#define GA_ARCH_H

#include "../data/data.h"

/* arch_list.c */
enum { GA_REAL = 1, GA_VIRTUAL = 2, GA_REAL_AND_VIRTUAL = 3 }; /* bit mask: machine code, PTX */

typedef struct {
  int cc;
  char variant; /* architecture suffix: 0 (none), 'a' or 'f' */
  int code_kinds;
} ga_arch;

typedef struct {
  ga_arch *items;
  int count;
} ga_arch_list;

typedef enum { GA_INCOMPATIBLE, GA_JIT, GA_NATIVE } ga_compatibility;

/* Appends an architecture, or adds `code_kinds` to the entry with the same `cc` and `variant`. */
void ga_arch_list_add(ga_arch_list *list, int cc, char variant, int code_kinds);
void ga_arch_list_merge(ga_arch_list *list, const ga_arch_list *other);
int ga_arch_list_get_kinds(const ga_arch_list *list, int cc, char variant); /* 0 if absent */
void ga_arch_list_sort(ga_arch_list *list);
bool ga_arch_list_equals(const ga_arch_list *left, const ga_arch_list *right); /* ignores order */
/* Returns the sorted capabilities without suffixes: 80;90 for 90a;80-real. */
ga_arch_list ga_arch_list_get_capabilities(const ga_arch_list *list);
/* Parses a lowercase `token` such as 86, 8.6+ptx, sm_90a or 80-real. */
bool ga_parse_arch(const char *token, ga_arch *arch);
const char *ga_format_arch_name(ga_arch arch);             /* "90a" */
const char *ga_arch_list_format(const ga_arch_list *list); /* in CMAKE_CUDA_ARCHITECTURES syntax */
ga_arch_list ga_arch_list_parse(const char *text);         /* inverse of ga_arch_list_format */

/* Return whether code for `arch` or `list` runs on `gpu_cc` natively, by JIT or not at all.
 * Architecture selection and binary checks share this rule. */
ga_compatibility ga_arch_get_compatibility(ga_arch arch, int gpu_cc);
ga_compatibility ga_arch_list_get_compatibility(const ga_arch_list *list, int gpu_cc);

bool ga_has_mig_capable_gpu(const ga_arch_list *gpus);
ga_arch_list ga_get_cuda_archs(int version);
/* Returns the default capability of nvcc `version`, which supports the sorted `archs`. */
int ga_get_nvcc_default_cc(int version, const ga_arch_list *archs);

/* code_list.c: a "code" is one compiler output: LTO code, machine code or PTX. Unlike an
 * architecture list, a code list has each entry's PTX level (its compute_N architecture). */
typedef enum { GA_CODE_LTO, GA_CODE_MACHINE, GA_CODE_PTX } ga_code_kind;

/* One -gencode arch=compute_LEVEL,code=KIND_TARGET. The PTX `level` determines __CUDA_ARCH__. The
 * `code_kinds` of `level` and `target` are ignored. */
typedef struct {
  ga_code_kind kind;
  ga_arch level, target;
} ga_code;

typedef struct {
  ga_code *items;
  int count;
} ga_code_list;

bool ga_is_ptx_level_equal_to_target_arch(ga_code code); /* true if `level` equals `target` */
bool ga_code_list_contains(const ga_code_list *list, ga_code code);
bool ga_code_list_has_kind(const ga_code_list *list, ga_code_kind kind);
void ga_code_list_add(ga_code_list *list, ga_code_kind kind, ga_arch level, ga_arch target);
void ga_code_list_merge(ga_code_list *list, const ga_code_list *other);
ga_code_list ga_code_list_subtract(const ga_code_list *list, const ga_code_list *removed);
bool ga_code_list_equals(const ga_code_list *left, const ga_code_list *right); /* ignores order */
void ga_code_list_sort(ga_code_list *list);
ga_code_list ga_convert_archs_to_codes(const ga_arch_list *archs);
/* LTO code counts as machine code and PTX, because a link compiles it for any later GPU too. */
ga_arch ga_get_code_arch(ga_code code);
ga_arch_list ga_convert_codes_to_archs(const ga_code_list *codes);
/* Returns the lowest PTX level in `codes` that is compiled for a newer target architecture, or
 * 0. */
int ga_find_lower_ptx_level(const ga_code_list *codes);

/* version.c */
/* Parses "8.6" and advances `*text`. Returns 0 unless the major version is 1 to 29. */
int ga_consume_capability(const char **text);
/* Parses `text` as a capability. Returns 0 if it is invalid or has trailing characters. */
int ga_parse_capability(const char *text);
const char *ga_format_capability(int cc);
/* Parses "12", "12.4" or "12.4.131". Returns 0 if `text` is invalid. */
int ga_parse_cuda_version(const char *text);
const char *ga_format_cuda_version(int version);
const ga_release *
ga_find_cuda_release(int cuda_version); /* falls back to the nearest older release */
int ga_get_default_cuda_version(void);  /* the version used when no toolkit is installed */
int ga_get_cuda_cxx_standard(int version);
/* Returns the CUDA version of driver "535.104.05" or "535": 0 if the branch is unknown, -1 if
 * `version` is not a driver version. */
int ga_get_driver_cuda_version(const char *version);
bool ga_can_driver_run_runtime(int driver_cuda, int runtime_version);
/* Returns the first driver branch that supports `cuda_version`, or 0 if unknown. */
int ga_get_driver_branch(int cuda_version);
int ga_get_branch_cuda_version(int branch);             /* 0 if unknown */
const char *ga_format_driver_version(int cuda_version); /* "driver 580 (CUDA 13.0)" */
/* Returns the minimum driver CUDA version that can run `runtime_version`. */
int ga_get_min_driver_cuda_version(int runtime_version);
int ga_get_min_cuda_version_for_ptx(int major, int minor);
/* Returns the minimum driver CUDA version that can JIT-compile the PTX of `toolkit_version`. */
int ga_get_min_cuda_version_for_toolkit_ptx(int toolkit_version);

/* hardware.c */
const ga_chip *ga_find_chip(int cc); /* NULL if unknown */
bool ga_is_tegra(int cc);
/* Returns the current capability of a renumbered chip, such as Thor; otherwise `cc`. */
int ga_get_canonical_cc(int cc);
/* Return the first and last CUDA version that support `cc` under its old or current number, or 0 if
 * there is none. */
int ga_get_first_cuda_version(int cc);
int ga_get_last_cuda_version(int cc);
/* Returns the reason that a driver for `driver_cuda` does not support `cc`, or NULL if it does. */
const char *ga_check_driver_gpu_support(int driver_cuda, int cc);
int ga_get_pci_capability(int device_id); /* 0 if unknown */
int ga_get_tegra_capability(const char *compatible, const char **name);

/* product.c */
typedef struct {
  ga_string_list words;       /* words that distinguish products */
  const char *required_word;  /* the word that a matching product must contain */
  const char *generation;     /* lowercase, or NULL */
  bool allows_geforce_prefix; /* true if a product's "rtx" or "gtx" may be absent from `words` */
} ga_product_name;

/* Adds to `gpus` the capabilities of the products that match every word of `name`, preferring the
 * longest match. Returns false if none matches. */
bool ga_lookup_product(const ga_product_name *name, ga_arch_list *gpus);
bool ga_is_product_name_token(const char *word);
bool ga_lookup_generation(const char *name, ga_arch_list *gpus); /* `gpus` may be NULL */
/* Returns the GPU product of the cloud instance `type`, or NULL if unknown. */
const char *ga_find_instance_product(const char *type);
/* Returns the rest of `text` after the longest match among the space-separated `patterns`, or NULL.
 * In a pattern, '#' matches any digits and '*' any lowercase letters. */
const char *ga_strip_pattern(const char *text, const char *patterns);
ga_string_list ga_list_gpu_names(void);

/* gpu_name.c: adds the capabilities of the product or generation `name` to `gpus`. */
bool ga_parse_gpu_name(const char *name, ga_arch_list *gpus);

/* request.c */
typedef struct {
  int cc;
  const char *name; /* GPU name, or NULL */
  bool is_local; /* true if detected on this machine, not requested by name or through a cluster */
  /* CUDA version of the oldest driver that an input file reports for this GPU; 0 if unknown. */
  int driver_cuda;
} ga_gpu_requirement;

enum {
  GA_KEYWORD_AUTO = 1,
  GA_KEYWORD_NATIVE = 2,
  GA_KEYWORD_PORTABLE = 4,
  GA_KEYWORD_ALL = 8,
  GA_KEYWORD_ALL_MAJOR = 16,
  GA_KEYWORD_OFF = 32
};

typedef struct {
  ga_arch_list literal_archs;
  ga_gpu_requirement *requirements;
  int requirement_count;
  int keywords;
  ga_string_list clusters; /* "slurm", "slurm:PARTITION", "condor" */
} ga_request;

typedef struct ga_request_grammar {
  ga_string_list alias_names;
  ga_arch_list *alias_gpus;
  /* Parses the file whose path starts at `*cursor` (after an @) into `request`, and advances
   * `*cursor`. Returns an error message, or NULL. */
  const char *(*include)(struct ga_request_grammar *grammar, const char **cursor,
                         ga_request *request);
  void *include_state; /* state of the include callback */
  const char *hint;    /* hint for the last error, or NULL */
  bool is_speculative; /* true if errors are discarded, which skips the slow spelling suggestion */
} ga_request_grammar;

/* Both parse functions return an error message, or NULL on success. */
const char *ga_parse_aliases(const char *text, ga_request_grammar *grammar);
const char *ga_parse_request(const char *text, ga_request_grammar *grammar, ga_request *request);

/* Replaces typographic Unicode characters (no-break spaces, curly quotes) with ASCII. */
char *ga_normalize_typography(const char *text);
bool ga_is_alias(const ga_request_grammar *grammar, const char *name);
bool ga_parse_gpu_or_alias(const ga_request_grammar *grammar, const char *name, ga_arch_list *gpus);
bool ga_is_cmake_list(const char *text);
void ga_request_add_requirement(ga_request *request,
                                ga_gpu_requirement requirement); /* merges equal capabilities */
void ga_request_add_gpu(ga_request *request, int cc, const char *name, bool is_local);
bool ga_request_is_empty(const ga_request *request);
void ga_request_merge(ga_request *request, const ga_request *other);

/* nvcc_command.c: the only parser of nvcc's and Clang's command lines. */
typedef struct {
  /* The option's name in ga_nvcc_options ("--output-file" for -o), or its spelling if the table
   * omits it. NULL for an input file. */
  const char *name;
  const char *value; /* the option's value or the input file; NULL if there is none */
  int properties;    /* GA_OPTION_* */
  int index, count;  /* range in the argument list; `count` is 2 for a separate value */
} ga_nvcc_argument;

typedef struct {
  ga_nvcc_argument *items;
  int count;
  int properties; /* union over `items`; -rdc=true adds GA_OPTION_DEVICE_LINK */
} ga_nvcc_command;

const ga_nvcc_option *ga_lookup_nvcc_option(const char *name_or_alias); /* NULL if unknown */
/* `arguments` excludes the program name. */
ga_nvcc_command ga_parse_nvcc_command(const ga_string_list *arguments);
/* Returns the last option whose name is one of the space-separated `names`, or NULL. */
const ga_nvcc_argument *ga_find_nvcc_option(const ga_nvcc_command *command, const char *names);
/* Returns the value of the last option in `names`, or NULL. */
const char *ga_get_nvcc_option_value(const ga_nvcc_command *command, const char *names);
ga_string_list ga_split_flags(const char *flags, ga_string_list *raw_arguments);
/* Like ga_get_nvcc_option_value, for `flags` that are not split yet. */
const char *ga_get_flag_value(const char *flags, const char *names);

/* option_name.c: returns true if a build's option or variable `name`, set to `value`, selects CUDA
 * architectures. It matches whole words, so SMEM_KB and NUM_SMS return false. */
bool ga_is_arch_option(const char *name, const char *value);
/* True if `definition`, as NAME=VALUE, is an architecture macro whose value has a capability that
 * is in `before` and not in `after`. */
bool ga_is_stale_arch_macro(const char *definition, const ga_arch_list *before,
                            const ga_arch_list *after);

/* flags.c */
typedef struct {
  ga_string_list raw_flags;     /* each architecture flag, with its original quoting */
  ga_string_buffer request;     /* the same architectures in request syntax */
  bool is_unsupported_by_cmake; /* true if CMAKE_CUDA_ARCHITECTURES cannot express them (for
                                   example, LTO) */
  ga_code_list codes;           /* the flag values that name an architecture */
  int keywords;                 /* GA_KEYWORD_NATIVE, GA_KEYWORD_ALL or GA_KEYWORD_ALL_MAJOR */
  bool has_unknown_value;       /* A flag value is neither an architecture nor a keyword. */
  bool is_clang;
  bool is_short_form; /* -arch without -code or -gencode */
} ga_arch_flags;

void ga_parse_arch_flags(const char *flags, ga_arch_flags *arch_flags);
/* Like ga_parse_arch_flags for split `arguments`, but does not set `arch_flags->raw_flags`. Returns
 * one boolean per argument: true if it belongs to an architecture flag. */
const bool *ga_mark_arch_flags(const ga_string_list *arguments, ga_arch_flags *arch_flags);
/* Returns flags that generate `codes`, in the compiler's syntax. Uses -arch if
 * `syntax->is_short_form` is true and one -arch can express `codes`. */
ga_string_list ga_format_code_flags(const ga_arch_flags *syntax, const ga_code_list *codes);

/* select.c */
typedef enum { GA_FEATURES_BASELINE, GA_FEATURES_FAMILY, GA_FEATURES_SPECIFIC } ga_feature_level;
typedef enum { GA_PTX_NEWEST, GA_PTX_ALL, GA_PTX_NONE } ga_ptx_policy;

typedef struct {
  ga_arch_list supported_archs; /* architectures that the compiler supports */
  ga_feature_level features;
  ga_ptx_policy ptx;
  int min_cc;
  bool has_tegra; /* true if the target CPU can have a Tegra GPU */
  bool is_clang;
} ga_selection_rules;

/* Returns the best supported architecture for `gpu_cc`; its cc is 0 if none is compatible. */
ga_arch ga_select_arch_for_gpu(const ga_selection_rules *rules, int gpu_cc);
/* Returns the literal entries of `request`, plus architectures for its GPU requirements and for the
 * keywords portable, all and all-major. */
ga_arch_list ga_select_archs(const ga_selection_rules *rules, const ga_request *request);
/* Returns the capabilities on which the machine code in `list` runs. */
ga_arch_list ga_arch_list_get_native_gpus(const ga_arch_list *list);
/* Returns N if `list` has machine code for both N and Nf, which nvcc rejects; otherwise 0. */
int ga_find_family_conflict(const ga_arch_list *list);
void ga_add_machine_code_to_ptx(ga_arch_list *list);

/* intersect.c */
ga_arch_list ga_intersect_archs(const ga_selection_rules *rules, const ga_arch_list *build_archs,
                                const ga_arch_list *gpus, const ga_arch_list *supported_archs);

/* fitting.c: fitting adapts a project's architectures to the GPUs that the build must support.
 * Results may alias the arguments, so copy a result before appending to it. */
typedef struct {
  const ga_selection_rules *rules;
  ga_arch_list gpus;            /* GPUs that the build must support */
  ga_arch_list selected_archs;  /* architectures that GPUArch selected */
  bool should_narrow;           /* false if `gpus` comes from the fallback request */
  ga_arch_list requested_archs; /* architectures requested by number; these raise the PTX level */
  const char *nvvm_directory;   /* nvlink's -nvvmpath, or NULL; see ga_needs_nvvm_directory */
} ga_fit_parameters;

typedef struct {
  /* For relocatable code: the target architectures of the device links that may read the object. */
  ga_arch_list link_targets;
  bool is_supplied; /* GPUArch supplied the architectures, so no minimum capability applies. */
  /* The command has further flags, which may generate better code for a GPU. Fitting then adds no
   * target architecture, and its result can be empty. */
  bool is_partial;
  bool retains_jit; /* A GPU that has only PTX gets no machine code; see ga_is_linker_dependent. */
} ga_fit_options;

/* Returns true if `list` has machine code without an a or f suffix. Other lists target specific
 * hardware or JIT intentionally. */
bool ga_has_baseline_machine_code(const ga_arch_list *list);
ga_code_list ga_filter_supported_codes(const ga_selection_rules *rules, const ga_code_list *codes);
ga_code_list ga_fit_codes(const ga_fit_parameters *fitting, const ga_fit_options *options,
                          const ga_code_list *project_codes);
/* True if nvlink would select other code from the relocatable `object_codes` than the driver, for
 * one of `gpus`. A device link that the driver performs must then not move to build time. */
bool ga_is_linker_dependent(const ga_code_list *object_codes, const ga_arch_list *gpus,
                            bool uses_lto);
/* Returns every target architecture that a fitted device link can have for `fitting->gpus`,
 * whatever the project's architecture list. */
ga_arch_list ga_list_possible_link_targets(const ga_fit_parameters *fitting);
/* Fits `project_archs`. An architecture list cannot express machine code compiled from a lower PTX
 * level, so the project's entry for that PTX level is retained. */
ga_arch_list ga_fit_arch_list(const ga_fit_parameters *fitting, const ga_arch_list *project_archs);
/* Adds each of the lowercase `tokens` that names an a or f architecture. */
void ga_add_variant_archs(ga_string_list tokens, ga_arch_list *archs);
/* Returns the selected architectures for a variable that had `replaced_value`, which may be NULL.
 * An a or f entry in that value is retained for its GPU, because it enables other code. */
ga_arch_list ga_select_archs_with_variants(const ga_fit_parameters *fitting,
                                           const char *replaced_value);

/* fit_command.c */
typedef struct {
  ga_string_list arguments;   /* the fitted arguments; the input list if nothing changed */
  ga_arch_list before, after; /* architectures; empty if the flags are absent or unparsable */
  int lower_ptx_cc;           /* see ga_find_lower_ptx_level */
  bool has_lto_code;
} ga_fit_result;

/* Returns the code list that `flags` specify, with keywords such as all and native expanded. It is
 * empty if a flag has anything but a CUDA architecture, such as a variable or an AMD GPU. */
ga_code_list ga_expand_flag_codes(const ga_fit_parameters *fitting, const ga_arch_flags *flags);
/* Fits the architecture flags in the `arguments` of nvcc or Clang. */
ga_fit_result ga_fit_command(const ga_fit_parameters *fitting, const ga_string_list *arguments);
/* Returns nvcc `arguments` with -gencode flags for `codes` in place of their architecture flags. */
ga_string_list ga_replace_command_codes(const ga_string_list *arguments, const ga_code_list *codes);
/* Like ga_fit_command, with the option `retains_jit`. */
ga_fit_result ga_fit_command_retaining_jit(const ga_fit_parameters *fitting,
                                           const ga_string_list *arguments);
/* Adds flags for `fitting->selected_archs` to nvcc `arguments` that have no architecture flag. */
ga_fit_result ga_add_selected_arch_flags(const ga_fit_parameters *fitting,
                                         const ga_string_list *arguments);
/* ptxas may warn about machine code that fitting adds, whereas the driver's JIT ignores warnings.
 * If warnings are fatal, a command with such code needs this flag. */
#define GA_DISABLE_PTXAS_WARNINGS "-Xptxas=-w"
bool ga_has_fatal_ptxas_warnings(const ga_nvcc_command *command);
bool ga_replaces_jit(const ga_code_list *before, const ga_code_list *after);
bool ga_has_link_phase(const ga_nvcc_command *command); /* includes a device link alone */
/* True if nvcc `arguments` compile and link under -dlto. That option allows no -gencode, so fitting
 * passes it to nvlink directly. Without `nvvm_directory`, such a command may stay unchanged. */
bool ga_needs_nvvm_directory(const ga_string_list *arguments);
/* Returns a request string for `fitting->gpus`. Unlike `fitting->selected_archs` as a request, it
 * raises no further PTX level. */
const char *ga_format_gpu_request(const ga_fit_parameters *fitting);
/* Returns a hint that the PTX level `lower_ptx_cc` was retained, with the request that raises it.
 * `usage_prefix` precedes the request; for example, "-DGPUARCH_ARCHITECTURES=". */
const char *ga_format_lower_ptx_hint(const ga_fit_parameters *fitting, int lower_ptx_cc,
                                     const char *usage_prefix);

/* format.c */
typedef struct {
  const char *name;
  bool supports_ptx_only; /* true if the format can express PTX without machine code */
  /* Appends `list` to `output`. Returns an error message, or NULL. */
  const char *(*write)(const ga_arch_list *list, ga_string_buffer *output);
  const char *accepted_names; /* architectures that the tool accepts; NULL for all */
} ga_arch_format;

typedef struct {
  const char *text, *error; /* exactly one is NULL */
  ga_string_list changes;   /* each substitution, as the end of "The NAME format ..." */
} ga_formatted_list;

const ga_arch_format *ga_find_arch_format(const char *name);
/* Formats `list`, substituting entries that the tool rejects. A rejected entry that is in
 * `user_specified` is an error instead. */
ga_formatted_list ga_format_archs_for_tool(const ga_arch_format *format, const ga_arch_list *list,
                                           const ga_arch_list *user_specified);

#endif
