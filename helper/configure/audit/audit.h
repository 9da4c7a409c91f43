/* The audit at the end of configure. It reports each compile command whose architectures differ
 * from the list that find_package printed. */
#ifndef GA_AUDIT_H
#define GA_AUDIT_H

#include "project.h"

/* In ascending order of severity. */
typedef enum {
  GA_FINDING_PROJECT_LIST,   /* The project sets a different architecture list explicitly. */
  GA_FINDING_ADJUSTED,       /* The architectures were adjusted to the CMake target's properties. */
  GA_FINDING_OUTSIDE,        /* The directory does not use GPUArch. */
  GA_FINDING_OVERRIDDEN,     /* The user's request has replaced the project's architectures. */
  GA_FINDING_REPLACED,       /* The project's own architecture list degrades a GPU's code. */
  GA_FINDING_UNSUPPORTED,    /* Under autofill, a required GPU predates every architecture. */
  GA_FINDING_CONDITIONAL,    /* Every architecture flag is under an unknown condition. */
  GA_FINDING_NO_LIST,        /* nvcc builds its default architecture. */
  GA_FINDING_CANNOT_COMPILE, /* nvcc rejects the architecture list. */
} ga_finding_kind;

/* A finding for all the files that have the same `kind`, `archs` and `reason`. */
typedef struct {
  ga_finding_kind kind;
  const ga_cmake_target *first_target;
  ga_arch_list archs;
  const char *reason, *suggested_list;
  ga_string_list names;
} ga_finding;

typedef struct {
  ga_project project;
  ga_arch_list *built_archs; /* for each configuration, the union over all CUDA files */
  ga_finding *findings;
  int finding_count;
} ga_audit;

/* coverage.c. Each search returns the capability of the first GPU whose code is less compatible
 * than with the selected architecture list, or 0. With `accepts_ptx`, only a GPU with no compatible
 * code matches. */
int ga_find_degraded_gpu(const ga_directory_state *state, const ga_arch_list *archs,
                         bool accepts_ptx);
/* Searches the whole project's code in each configuration. If a GPU is found, `*built` is the
 * architecture list of that configuration. */
int ga_find_uncovered_gpu(const ga_audit *audit, const ga_directory_state *state, bool accepts_ptx,
                          ga_arch_list *built);
void ga_update_built_archs(ga_audit *audit);
/* Returns `archs` without the PTX entries that only accompany machine code. */
ga_arch_list ga_get_compiled_archs(const ga_arch_list *archs);

/* hooks.c: warns if find_package's result did not take effect. */
void ga_check_hooks(const ga_project *project);

/* report.c */
void ga_report_audit(const ga_audit *audit);

/* fitting_report.c: prints autofill's summary. */
void ga_report_fitting(const ga_project *project);

#endif
