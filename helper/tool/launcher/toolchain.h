/* Makes a command under `gpuarch run` use the resolved toolkit and host compiler. */
#ifndef GA_LAUNCHER_TOOLCHAIN_H
#define GA_LAUNCHER_TOOLCHAIN_H

#include "../../configure/autofill/run_constants.h"
#include "../../core/resolve/resolve.h"
#include "../platform/tool_platform.h"

/* Environment variables that pass the toolkit and the host compiler to each nvcc invocation. */
#define GA_RUN_NVCC "_GPUARCH_RUN_NVCC"             /* Path of the resolved nvcc. */
#define GA_RUN_HOST "_GPUARCH_RUN_HOST"             /* Value of -ccbin; unset if not required. */
#define GA_RUN_USER_HOST "_GPUARCH_RUN_USER_HOST"   /* Path of the user-specified host compiler. */
#define GA_RUN_LINK_FLAGS "_GPUARCH_RUN_LINK_FLAGS" /* One nvcc argument per line. */

/* Prefixes of the files that nvcc invocations write in the run directory. */
#define GA_TOOLKIT_RECORD "toolchain-nvcc-"
#define GA_REPLACEMENT_RECORD "toolchain-replacement-"
#define GA_HOST_ERROR_RECORD "toolchain-error-"

/* toolchain_command.c: stores the toolchain constraints of `command`, its build directory and its
 * Python environment in context->build and `plan`. Call it before resolving `plan`. */
void ga_read_command_toolchain(ga_context *context, const ga_string_list *command, ga_plan *plan);

/* toolchain_environment.c. `run_directory` may be NULL. */
void ga_export_toolchain(ga_context *context, const ga_plan *plan, const char *run_directory);
/* Removes the values that ga_export_toolchain added to CUDAHOSTCXX, CPATH and LIBRARY_PATH, so that
 * CMake and Meson build directories also work without `gpuarch run`. */
void ga_remove_toolchain_defaults(void);

/* toolchain_nvcc.c */
void ga_apply_toolchain_to_nvcc(const char *nvcc, ga_string_list *arguments);
/* Returns the exported link flags and -ccbin, which Meson stores in its compiler command. */
ga_string_list ga_get_toolchain_nvcc_flags(void);
ga_string_list ga_list_toolchain_link_flags(ga_context *context, const ga_toolkit *toolkit,
                                            const ga_host_selection *host);

/* toolchain_report.c */
/* Logs the toolchain replacements of `plan`. Returns false if plan->host.error is set. */
bool ga_log_selected_toolchain(ga_context *context, const ga_plan *plan);
void ga_report_toolchain(ga_context *context, ga_plan *plan, const ga_string_list *command,
                         const char *run_directory);

#endif
