/* Reports the toolchain before a command under `gpuarch run`, and diagnoses it after a failure. */
#include "launcher.h"
#include "toolchain.h"

static bool has_torch_cuda_version_mismatch(const ga_plan *plan) {
  int torch_version = plan->context->build.torch_cuda_version;
  return torch_version && plan->toolkit.compiler &&
         torch_version / 1000 != plan->toolkit.version / 1000;
}

static void log_torch_cuda_version_mismatch(ga_plan *plan) {
  const char *hint = ga_plan_suggest_toolkit(plan, 0);
  ga_log_message(plan->context, GA_LOG_NOTICE,
                 "PyTorch here is for CUDA %s, so it builds no extension with CUDA %s.",
                 ga_format_cuda_version(plan->context->build.torch_cuda_version),
                 ga_format_cuda_version(plan->toolkit.version));
  ga_add_hint(plan->context, "%s",
              *hint ? hint : "Install a PyTorch for this toolkit's major version.");
}

bool ga_log_selected_toolchain(ga_context *context, const ga_plan *plan) {
  for (ga_string_list lines = ga_plan_list_toolchain_replacements(plan); lines.count; lines.count--)
    ga_log_message(context, GA_LOG_NOTICE, "%s", *lines.items++);
  if (plan->host.error) {
    ga_report_error(context, GA_EXIT_FAILURE, "%s", plan->host.error);
    return ga_add_hint(context, "%s", plan->host.hint);
  }
  return true;
}

static ga_string_list read_toolchain_records(const char *run_directory, const char *prefix) {
  ga_string_list records = {0};
  ga_expand_glob(run_directory, ga_format_string("%s*", prefix), &records);
  for (int i = 0; i < records.count; i++)
    records.items[i] = ga_read_small_file(records.items[i]);
  return records;
}

static void add_toolkit_variable_hint(ga_context *context, const ga_toolkit *toolkit) {
  ga_add_hint(context,
              "If the build has a fixed path for CUDA, override its variable, as in: make "
              "CUDA_PATH=%s NVCC=%s",
              ga_escape_unprintable(toolkit->root), ga_escape_unprintable(toolkit->nvcc));
}

static void report_other_toolkits(ga_context *context, const ga_toolkit *announced,
                                  ga_string_list compilers) {
  for (int i = 0; i < compilers.count; i++) {
    ga_toolkit used = {0};
    if (ga_string_equals(compilers.items[i], announced->nvcc) ||
        !ga_is_executable(compilers.items[i]))
      continue;
    ga_toolkit_init_from_nvcc(context, compilers.items[i], &used);
    if (ga_toolkit_query(context, &used) || used.version == announced->version)
      continue;
    ga_log_message(context, GA_LOG_NOTICE, "The build chose %s, which is CUDA %s, not %s.",
                   ga_escape_unprintable(used.nvcc), ga_format_cuda_version(used.version),
                   ga_format_cuda_version(announced->version));
    add_toolkit_variable_hint(context, announced);
  }
}

/* Builds the test kernel without launching it. On failure, logs an error and returns false. */
static bool verify_toolchain(const ga_plan *original) {
  ga_plan plan = *original;
  ga_context scratch = *plan.context;
  scratch.diagnostics = nullptr;
  scratch.diagnostic_count = 0;
  plan.context = &scratch;
  plan.machine.gpus.count = 0;
  ga_arch_list first_arch = {plan.list.items, plan.list.count > 0};
  if (ga_plan_verify_flags(&plan, &first_arch, plan.flags ? plan.flags : ""))
    return true;
  ga_log_message(original->context, GA_LOG_ERROR, "%s",
                 ga_format_diagnostic(&scratch.diagnostics[scratch.diagnostic_count - 1]));
  return false;
}

/* True for tools that locate the toolkit through the environment and often fail before running nvcc
 * for unrelated reasons. The hint about a hard-coded CUDA path does not apply to them. */
static bool is_build_frontend_command(const ga_string_list *command) {
  const char *name = ga_get_base_name(command->items[0]);
  return ga_has_token("cmake meson ninja pip python uv",
                      ga_copy_substring(name, strcspn(name, ".0123456789")));
}

void ga_report_toolchain(ga_context *context, ga_plan *plan, const ga_string_list *command,
                         const char *run_directory) {
  const ga_toolkit *toolkit = &plan->toolkit;
  if (!toolkit->compiler)
    return;
  ga_os_set_env(GA_RUN_SUSPENDED, "1"); /* Disables interception of the toolchain queries. */
  ga_string_list compilers = read_toolchain_records(run_directory, GA_TOOLKIT_RECORD);
  for (ga_string_list lines = read_toolchain_records(run_directory, GA_REPLACEMENT_RECORD);
       lines.count; lines.count--)
    ga_log_message(context, GA_LOG_NOTICE, "%s", *lines.items++);
  report_other_toolkits(context, toolkit, compilers);
  if (!context->exit_status || !ga_find_program(command->items[0]))
    return;
  ga_string_list errors = read_toolchain_records(run_directory, GA_HOST_ERROR_RECORD);
  for (int i = 0; i < errors.count; i++)
    ga_log_message(context, GA_LOG_ERROR, "%s", errors.items[i]);
  if (errors.count || !verify_toolchain(plan))
    return;
  if (has_torch_cuda_version_mismatch(plan)) {
    log_torch_cuda_version_mismatch(plan);
  } else if (!compilers.count && !ga_read_run_records(run_directory).count &&
             !is_build_frontend_command(command)) {
    ga_log_message(context, GA_LOG_NOTICE, "The command failed before it ran nvcc, which works.");
    add_toolkit_variable_hint(context, toolkit);
  }
}
