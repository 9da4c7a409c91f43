/* Finds the architectures that the user assigned to a project-specific option: `make SM=80`. */
#include "launcher.h"

static void add_archs_from_option_value(ga_arch_list *archs, const char *value) {
  ga_string_list tokens = ga_split_string(ga_string_to_lower(value), " ,;=[]\"'\\");
  ga_arch arch;
  for (int i = 0; i < tokens.count; i++)
    if (ga_parse_arch(tokens.items[i], &arch))
      ga_arch_list_add(archs, arch.cc, 0, GA_REAL_AND_VIRTUAL);
}

/* `argument` may be SM=80, -Dcuda_arch=80 or --with-cuda-arch=80. */
static void add_option_archs(ga_arch_list *archs, const char *argument) {
  const char *name = ga_copy_substring(argument, strcspn(argument, "="));
  const char *value = ga_find_after(argument, "=");
  /* Skip nvcc's architecture options, which GPUArch rewrites even if the user specified them. */
  if (!value || strchr(name, ' ') || ga_lookup_nvcc_option(name) ||
      ((ga_string_equals(name, "arch") || ga_string_equals(name, "code")) && strchr(value, '=')))
    return;
  if (ga_is_arch_option(ga_strip_prefix(name, "-D") ? name + 2 : name, value))
    add_archs_from_option_value(archs, value);
}

/* Returns `command` with the script of `sh -c SCRIPT` split into arguments. */
static ga_string_list expand_shell_script(const ga_string_list *command) {
  ga_string_list arguments = {0};
  for (int i = 0; i < command->count; i++)
    if (i >= 2 && ga_string_equals(command->items[i - 1], "-c") &&
        ga_has_program_name(command->items[i - 2], "sh bash dash zsh"))
      ga_string_list_extend(&arguments, ga_split_flags(command->items[i], nullptr));
    else
      ga_string_list_append(&arguments, command->items[i]);
  return arguments;
}

ga_arch_list ga_parse_user_specified_archs(const ga_plan *plan, const ga_string_list *command) {
  ga_arch_list archs = {0};
  if (ga_is_user_specified_arch_variable(plan, "CUDA_COMPUTE_CAP") && !plan->fallback)
    add_archs_from_option_value(&archs, ga_os_get_env("CUDA_COMPUTE_CAP"));
  ga_string_list arguments = expand_shell_script(command);
  bool follows_compiler = false; /* After a compiler name, -DSM=80 is a macro definition. */
  for (int i = 0; i < arguments.count; i++) {
    const char *argument = arguments.items[i];
    if (!strchr(argument, '='))
      follows_compiler |= ga_has_program_name(argument, "nvcc clang clang++");
    else if (!follows_compiler || *argument != '-')
      add_option_archs(&archs, argument);
  }
  return archs;
}
