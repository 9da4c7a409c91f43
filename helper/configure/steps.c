/* Dispatches a protocol message to its step. */
#include "configure.h"

static void run_findcuda_steps(ga_invocation *invocation) {
  const ga_directory_state *state = &invocation->state;
  if (!state->autofill || ga_adopt_project_compiler(invocation, "CUDA_NVCC_EXECUTABLE"))
    ga_apply_findcuda_toolchain(invocation);
  if (!invocation->context->exit_status)
    ga_run_findcuda_step(invocation);
}

static void run_audit_steps(ga_invocation *invocation) {
  for (int i = 1; i < invocation->section_count; i++)
    ga_check_cmake_cuda_standard(invocation, &invocation->sections[i], "");
  ga_run_audit_step(invocation);
}

static const struct {
  const char *name;
  void (*run)(ga_invocation *invocation);
} module_steps[] = {
    {"find", ga_run_find_step},
    {"check_language", ga_run_check_language_step},
    {"identify", ga_run_identify_step},
    {"enabled", ga_run_language_enabled_step},
    {"tested", ga_run_compiler_tested_step},
    {"findcuda", run_findcuda_steps},
    {"listfile", ga_run_list_file_step},
    {"findcuda_link", ga_run_findcuda_link_step},
    {"flags", ga_run_flags_step},
    {"project", ga_run_project_step},
    {"audit", run_audit_steps},
    {"intersect", ga_run_intersect_step},
    {"check", ga_run_check_step},
    {"probe", ga_run_probe_step},
    {"select", ga_run_select_nvcc_arch_step},
};

void ga_handle_protocol_message(ga_context *context, const char *path) {
  ga_invocation invocation = {.context = context};
  if (!ga_read_invocation(&invocation, path))
    return;
  context->is_module = true;
  const char *step = invocation.sections->name;
  for (int i = 0; i < GA_ARRAY_LENGTH(module_steps); i++)
    if (ga_string_equals(module_steps[i].name, ga_copy_substring(step, strcspn(step, "-"))) &&
        ga_load_settings(context))
      module_steps[i].run(&invocation);
  ga_record_environment(&invocation, path);
  ga_print_response(&invocation);
}
