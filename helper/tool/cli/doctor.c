/* `gpuarch doctor`: checks each layer from the PCI bus to MPI, and reports a fix for each
 * problem. */
#include "doctor.h"

void ga_handle_doctor_command(ga_context *context, const ga_cli_arguments *arguments) {
  ga_doctor doctor = {.context = context};
  if (!ga_detect_machine(context, &doctor.machine))
    return;
  ga_diagnose_machine(&doctor);
  ga_diagnose_toolchain(&doctor);
  ga_mpi_info mpi = ga_query_mpi(context);
  if (mpi.name)
    ga_add_finding(&doctor, "MPI",
                   ga_string_equals(mpi.cuda_aware, "YES") ? GA_SEVERITY_OK : GA_SEVERITY_NOTE,
                   ga_format_string("%s, CUDA-aware: %s (%s)", ga_escape_unprintable(mpi.name),
                                    mpi.cuda_aware, mpi.reason),
                   nullptr);

  if (ga_string_map_get(&arguments->options, "--json"))
    ga_print_findings_as_json(&doctor);
  else
    ga_print_findings(&doctor);
  context->diagnostic_count = 0; /* The messages were printed as findings. */
  context->exit_status = ga_has_problem_finding(&doctor) ? GA_EXIT_FAILURE : GA_EXIT_SUCCESS;
}
