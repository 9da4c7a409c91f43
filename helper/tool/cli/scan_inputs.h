#ifndef GA_CLI_SCAN_INPUTS_H
#define GA_CLI_SCAN_INPUTS_H

#include "../scan/scan.h"
#include "cli.h"

/* Scans the paths in `arguments`, shows progress if stderr is a terminal, and reports the scan's
 * errors, warnings and notices. `scan` must be zero-initialized, except for list_all_kernels. */
void ga_scan_inputs(ga_context *context, const ga_cli_arguments *arguments, ga_scan *scan);

#endif
