/* The project as cmake/GPUArch/Audit.cmake describes it at the end of configure. */
#ifndef GA_PROJECT_H
#define GA_PROJECT_H

#include "../configure.h"

#define GA_ARCHITECTURES_PROPERTY "CUDA_ARCHITECTURES"
#define GA_EXTERNAL_PROJECT_KEY "EXTERNAL_PROJECT" /* A cache key that the parent project sets. */

/* CUDA files of one CMake target whose compile commands name the same architectures. */
typedef struct {
  const char *configuration; /* NULL if the group is the same in every configuration */
  ga_section **sources;
  int source_count;
  ga_arch_list archs;      /* the unconditional architectures of the commands */
  ga_code_list flag_codes; /* the part of `archs` that comes from flags, with PTX levels */
  /* Set by ga_read_original_commands: the code lists before fitting, without and with conditional
   * flags. */
  ga_code_list original_codes, possible_codes;
  bool has_arch_flags;        /* Some of `archs` come from flags, not from CUDA_ARCHITECTURES. */
  bool has_conditional_flags; /* Other flags depend on a condition that cannot be evaluated. */
  bool is_unreadable;         /* A flag or the property has a value that cannot be parsed. */
} ga_file_group;

typedef struct {
  const char *name;
  ga_section *properties;
  const ga_section *directory;     /* NULL for imported and FindCUDA targets */
  const ga_directory_state *state; /* NULL outside the directories that use GPUArch */
  ga_section *sources;
  int source_count;
  ga_arch_list archs_before_fitting; /* empty unless autofill has changed the CMake target */
  ga_file_group *groups;             /* empty if the target has no CUDA source */
  int group_count;
  ga_string_list changed_properties;
  /* Autofill sets the remaining fields. */
  ga_code_list property_codes; /* CUDA_ARCHITECTURES before fitting */
  bool has_supplied_list;      /* GPUArch supplied CUDA_ARCHITECTURES. */
  ga_code_list default_codes;  /* the project's cached default that the supplied list replaced */
  int flag_features;           /* see ga_read_flag_features; for all files and configurations */
  bool has_hidden_arch_flags; /* Architecture flags may be in options that the audit cannot read. */
  /* The code list that the device link requires, and the one that its current flags specify. */
  ga_code_list link_codes, link_flag_codes;
} ga_cmake_target;

typedef struct {
  ga_invocation *invocation;
  ga_cmake_target *targets;
  int target_count;
  ga_cmake_target **targets_by_name; /* the first `linkable_count` targets, sorted */
  int linkable_count;
  ga_string_list configurations; /* in upper case; one empty name if there is none */
  /* state of the first directory that found GPUArch, or NULL */
  const ga_directory_state *first_state;
  ga_project_usage usage;            /* empty except under autofill */
  struct ga_link_graph *link_graphs; /* one for each configuration; see links.c */
} ga_project;

/* project.c */
ga_project ga_load_project(ga_invocation *invocation);
ga_cmake_target *ga_find_cmake_target(const ga_project *project, const char *name); /* or NULL */
bool ga_is_compilable_cmake_target(
    const ga_cmake_target *target); /* false for utility and interface targets */
bool ga_is_external_project(const ga_cmake_target *target);
bool ga_is_fitted_target(const ga_cmake_target *target);
bool ga_emits_ptx_file(const ga_cmake_target *target);
bool ga_emits_cubin_file(const ga_cmake_target *target);
bool ga_uses_lto(const ga_cmake_target *target);
/* Counts the file groups of `target` in the configuration of `group`. */
int ga_count_sibling_groups(const ga_cmake_target *target, const ga_file_group *group);
/* With `reads_original`, both functions return the flags from before fitting. */
const char *ga_get_flag_field(const ga_section *section, const char *name, bool reads_original);
const char *ga_get_directory_flags(const ga_cmake_target *target, const char *configuration,
                                   bool reads_original);

/* property_updates.c */
/* Sets a property of `target`, or of its `source` unless that is NULL. CMake receives a target's
 * properties from ga_emit_target_properties. */
void ga_set_property(const ga_project *project, ga_cmake_target *target, ga_section *source,
                     const char *property, const char *value);
void ga_emit_target_properties(const ga_project *project);

/* generator_expression.c */
typedef struct {
  const char *configuration;
  bool is_clang;
  bool includes_conditional; /* Text under a condition that cannot be evaluated is retained. */
  const char *target_name;   /* NULL if unknown */
} ga_expression_scope;

/* Evaluates `text` for a CUDA compile command. A value that cannot be computed becomes "$<?>". */
const char *ga_evaluate_expressions(const char *text, ga_expression_scope scope);

/* links.c */
typedef struct {
  const ga_cmake_target *library;
  bool is_conditional; /* Every link path has a condition that cannot be evaluated. */
} ga_linked_library;

typedef struct {
  ga_linked_library *items;
  int count;
} ga_linked_libraries;

void ga_build_link_graphs(ga_project *project);
/* Returns the direct and transitive libraries that propagate architecture flags or .cu files to
 * `target`. */
ga_linked_libraries ga_find_contributing_libraries(const ga_project *project,
                                                   const ga_cmake_target *target,
                                                   int configuration_index);

/* commands.c: computes `target->groups` from the current properties. */
void ga_read_compile_commands(const ga_project *project, ga_cmake_target *target);

/* Also reads each group's flags from before fitting, and `target->flag_features`. */
void ga_read_original_commands(const ga_project *project, ga_cmake_target *target);

/* ../autofill/list_origin.c */
/* Sets `has_supplied_list`. Call it before anything else reads CUDA_ARCHITECTURES. */
void ga_remove_supplied_list_marker(const ga_project *project, ga_cmake_target *target);
/* Sets `property_codes` and `default_codes`. */
void ga_read_original_arch_list(ga_cmake_target *target);

/* ../autofill/hidden_flags.c: call it after ga_read_original_commands. */
bool ga_has_hidden_arch_flags(const ga_project *project, const ga_cmake_target *target);

/* ../autofill/target_codes.c: fits one command of `target`, whose flags name `flag_codes`. */
ga_code_list ga_fit_cmake_target_gpu_codes(const ga_cmake_target *target,
                                           const ga_code_list *flag_codes, ga_fit_options options);

/* ../autofill/device_links.c */
bool ga_has_relocatable_code(const ga_cmake_target *target);
/* Sets the `link_codes` of each CMake target, and returns the target architectures of all device
 * links. */
ga_arch_list ga_fit_device_links(const ga_project *project);
/* Returns `link_targets`, plus those of other projects' links that may read the objects of
 * `target`. */
ga_arch_list ga_add_foreign_link_targets(const ga_project *project, const ga_cmake_target *target,
                                         const ga_arch_list *link_targets);
/* True if the device link of `target` can also have machine `code`, with no effect on any GPU. */
bool ga_is_safe_link_target(const ga_cmake_target *target, ga_code code);

/* ../autofill/properties.c: fits the architecture lists and flags in the properties of CMake
 * targets and source files. */
void ga_fit_project_properties(ga_project *project);

/* ../autofill/withheld_list.c: call it after ga_fit_project_properties. Returns true if the build
 * will configure again, without GPUArch's list. */
bool ga_withhold_list_if_needed(const ga_project *project);

/* ../autofill/derived_values.c */
/* Returns the project's cache option that holds `list`, as numbers or as a GPU's name, or NULL. */
const char *ga_find_option_with_arch_list(const ga_invocation *invocation,
                                          const ga_arch_list *list);
/* Returns the value of `option` for the GPUs that the build must support, or NULL if no value is
 * suitable. */
const char *ga_select_option_value(ga_invocation *invocation, const char *option);
/* Updates the project's architecture options, and reports macros that name a removed
 * architecture. */
void ga_update_derived_values(const ga_project *project);

/* ../autofill/external_projects.c: propagates autofill to external projects, and reports the
 * external projects and custom commands that it cannot fit. */
void ga_propagate_autofill(const ga_project *project);

#endif
