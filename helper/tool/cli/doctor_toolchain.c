/* `gpuarch doctor`: reports the usable CUDA versions and the installed pairs of toolkit and host
 * compiler, and compiles a test kernel. */
#include "doctor.h"

static const char *describe_host_compiler(const ga_host_compiler *host) {
  const char *path = ga_escape_unprintable(host->path);
  return host->family ? ga_format_string("%s (%s %d)", path, host->family, host->major_version)
                      : path;
}

/* Computes the range of CUDA versions that can compile for every GPU and whose runtime the driver
 * supports. */
static void diagnose_cuda_version_range(ga_doctor *doctor) {
  const ga_gpu_list *gpus = doctor->machine.gpus.count ? &doctor->machine.gpus : &doctor->pci_gpus;
  int driver_cuda = doctor->driver.driver_cuda;
  if (!driver_cuda && doctor->kernel_driver_version)
    driver_cuda = ga_get_driver_cuda_version(doctor->kernel_driver_version);
  int min_cuda = 0;
  int max_cuda = driver_cuda > 0 ? driver_cuda : 0;
  for (int i = 0; i < ga_release_count; i++) {
    int version = ga_releases[i].cuda_version;
    if (version > max_cuda && (driver_cuda <= 0 || ga_can_driver_run_runtime(driver_cuda, version)))
      max_cuda = version;
  }
  for (int i = 0; i < gpus->count; i++) {
    int first = ga_get_first_cuda_version(gpus->items[i].cc);
    int last = ga_get_last_cuda_version(gpus->items[i].cc);
    min_cuda = first > min_cuda ? first : min_cuda;
    max_cuda = last && last < max_cuda ? last : max_cuda;
  }
  if (!min_cuda)
    return;
  if (min_cuda > max_cuda) {
    ga_add_finding(doctor, "CUDA versions", GA_SEVERITY_NOTE,
                   "no single version supports all of these GPUs with this driver", nullptr);
    return;
  }
  doctor->min_cuda = min_cuda;
  doctor->max_cuda = max_cuda;
  ga_add_finding(doctor, "CUDA versions", GA_SEVERITY_OK,
                 ga_format_string("these GPUs and this driver can use %s to %s%s",
                                  ga_format_cuda_version(min_cuda),
                                  ga_format_cuda_version(max_cuda),
                                  driver_cuda > 0 && driver_cuda < max_cuda
                                      ? ga_format_string(", and PTX up to %s",
                                                         ga_format_cuda_version(driver_cuda))
                                      : ""),
                 nullptr);
}

/* Compiles the test kernel, to verify that the toolkit, the host compiler and glibc are
 * compatible. */
static void diagnose_test_kernel(ga_doctor *doctor, ga_plan *plan) {
  ga_context *context = doctor->context;
  bool skips_launch = plan->machine.gpus.count &&
                      (doctor->driver.outcome != GA_PROBE_FOUND || ga_has_problem_finding(doctor));
  if (skips_launch)
    plan->machine.gpus.count = 0;
  /* Launch the test kernel on the local GPU even in a packaging build. */
  plan->target_machine.packaging_reason = nullptr;
  context->diagnostic_count = 0;
  bool passed = ga_plan_verify_archs(plan);
  const ga_diagnostic *result = &context->diagnostics[context->diagnostic_count - 1];
  ga_add_finding(doctor, "test kernel", passed ? GA_SEVERITY_OK : GA_SEVERITY_PROBLEM,
                 passed && skips_launch ? "It compiles. The problems above prevent its launch."
                                        : result->text,
                 result->hint);
}

static void diagnose_selected_toolchain(ga_doctor *doctor, const ga_plan *plan) {
  const ga_toolkit *toolkit = &plan->toolkit;
  const ga_host_selection *host = &plan->host;
  ga_add_finding(doctor, "toolkit", GA_SEVERITY_OK,
                 ga_format_string("CUDA %s, %s", ga_format_cuda_version(toolkit->version),
                                  ga_toolkit_describe(toolkit)),
                 nullptr);
  if (host->error)
    ga_add_finding(doctor, "host compiler", GA_SEVERITY_PROBLEM, host->error, host->hint);
  else if (host->compiler.path)
    ga_add_finding(doctor, "host compiler", GA_SEVERITY_OK, describe_host_compiler(&host->compiler),
                   nullptr);
  for (ga_string_list lines = ga_plan_list_toolchain_replacements(plan); lines.count; lines.count--)
    ga_add_finding(doctor, "replacement", GA_SEVERITY_NOTE, *lines.items++, nullptr);
  ga_doctor_pair pair = {*toolkit, *host, true};
  if (toolkit->compiler)
    GA_ARRAY_APPEND(doctor->pairs, doctor->pair_count, pair);
}

static void diagnose_alternative_toolchains(ga_doctor *doctor, const ga_plan *plan) {
  ga_context *context = doctor->context;
  ga_toolkit_list installed = ga_list_installed_toolkits(context);
  ga_toolkit_requirements requirements = ga_plan_get_toolkit_requirements(plan);
  for (int i = 0; i < installed.count; i++) {
    ga_doctor_pair pair = {.toolkit = installed.items[i]};
    if (plan->toolkit.root &&
        ga_string_equals(ga_get_real_path(pair.toolkit.root), ga_get_real_path(plan->toolkit.root)))
      continue;
    pair.host = ga_select_host_compiler(context, &pair.toolkit, ga_plan_get_flags(plan));
    GA_ARRAY_APPEND(doctor->pairs, doctor->pair_count, pair);
    const char *reason = ga_evaluate_toolkit(context, &pair.toolkit, &requirements).reason;
    ga_string_buffer text = {0};
    ga_buffer_append(&text, "CUDA %s, %s, is installed but not chosen",
                     ga_format_cuda_version(pair.toolkit.version),
                     ga_escape_unprintable(pair.toolkit.root));
    if (reason || pair.host.error)
      ga_buffer_append(&text, "; it %s", reason ? reason : "has no usable host compiler");
    else if (pair.host.compiler.path)
      ga_buffer_append(&text, "; it pairs with %s", describe_host_compiler(&pair.host.compiler));
    ga_add_finding(doctor, "toolkit", GA_SEVERITY_NOTE, text.bytes, nullptr);
  }
}

/* Calls ga_plan_resolve as a build does, so that doctor reports the build's toolkit, host compiler
 * and errors. */
void ga_diagnose_toolchain(ga_doctor *doctor) {
  ga_context *context = doctor->context;
  int first_message_index = context->diagnostic_count;
  diagnose_cuda_version_range(doctor);
  ga_plan plan = {.controls_build = true,
                  .known_machine = &doctor->machine,
                  .known_driver_cuda = doctor->driver.driver_cuda};
  /* Disable GPUARCH_VERIFY, because diagnose_test_kernel compiles the test kernel instead. */
  context->settings[GA_SET_VERIFY].number = 0;
  bool is_resolved = ga_plan_resolve(context, &plan);
  const ga_toolkit *toolkit = &plan.toolkit;
  if (toolkit->version) {
    diagnose_selected_toolchain(doctor, &plan);
  } else if (is_resolved) {
    ga_toolkit_requirements requirements = ga_plan_get_toolkit_requirements(&plan);
    ga_add_finding(
        doctor, "toolkit", GA_SEVERITY_PROBLEM, toolkit->missing_reason,
        ga_trim_string(ga_format_string("install a CUDA toolkit, or name one in "
                                        "GPUARCH_CUDA_TOOLKIT_ROOT_DIR\n%s",
                                        ga_suggest_toolkit_install(context, &requirements)),
                       "\n"));
  }
  diagnose_alternative_toolchains(doctor, &plan);
  for (int i = first_message_index; i < context->diagnostic_count; i++) {
    const ga_diagnostic *message = &context->diagnostics[i];
    if (message->level >= GA_LOG_WARNING)
      ga_add_finding(doctor, "build",
                     message->level == GA_LOG_WARNING ? GA_SEVERITY_NOTE : GA_SEVERITY_PROBLEM,
                     message->text, message->hint);
  }
  if (is_resolved && toolkit->version)
    ga_add_finding(doctor, "build", GA_SEVERITY_OK, ga_plan_format_summary(&plan), nullptr);
  if (toolkit->compiler && toolkit->version && !plan.host.error)
    diagnose_test_kernel(doctor, &plan);
}
