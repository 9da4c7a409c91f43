/* Declares the stages of `gpuarch check`. */
#ifndef GA_CLI_CHECK_H
#define GA_CLI_CHECK_H

#include "check_report.h"

typedef struct {
  ga_context *context;
  ga_cli_arguments arguments;
  ga_check_policy policy;
  int driver_cuda;       /* CUDA version of the driver, from --driver or --driver-cuda, or 0 */
  bool use_local_driver; /* True if the local driver version also applies to user-specified GPUs. */
  bool is_python_environment; /* True if the input paths come from a Python environment. */
  ga_request gpus;
} ga_check_run;

/* check_options.c */
/* Returns the value of the option `name`, or NULL if it was not specified. */
const char *ga_get_check_option(const ga_check_run *run, const char *name);
/* Returns false, with an error in run->context, if an option is invalid. */
[[nodiscard]] bool ga_parse_check_options(ga_check_run *run);

/* check_gpus.c */
void ga_select_check_gpus(ga_check_run *run);
bool ga_has_local_check_gpu(const ga_check_run *run);
/* Fills in report->summaries. `baseline` is NULL without --baseline. */
void ga_evaluate_check_gpus(ga_check_run *run, const ga_binary_inventory *baseline,
                            ga_check_report *report);

/* check_messages.c */
void ga_report_check_diagnostics(const ga_check_run *run, ga_check_report *report);

#endif
