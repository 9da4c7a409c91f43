/* Enables autofill, the CMake script that sets a project's CUDA architectures, in each CMake
 * configure step under `gpuarch run`. */
#include "launcher.h"
#include "toolchain.h"

static bool has_argument_containing(const ga_string_list *tokens, const char *substring) {
  for (int i = 0; i < tokens->count; i++)
    if (strstr(tokens->items[i], substring))
      return true;
  return false;
}

static bool is_cmake_configure_command(const ga_string_list *arguments) {
  static const char *const other_modes[] = {"-E",
                                            "-P",
                                            "-N",
                                            "--build",
                                            "--install",
                                            "--open",
                                            "--find-",
                                            "--help",
                                            "-h",
                                            "--version",
                                            "-version",
                                            "--list-presets",
                                            "--system-",
                                            "--check-build",
                                            "--check-stamp",
                                            "--regenerate",
                                            "--workflow"};
  for (int i = 0; i < arguments->count; i++)
    for (int j = 0; j < GA_ARRAY_LENGTH(other_modes); j++)
      if (ga_strip_prefix(arguments->items[i], other_modes[j]) &&
          !ga_strip_prefix(arguments->items[i], "--install-"))
        return false;
  return arguments->count > 0;
}

void ga_prepare_cmake_invocation(ga_context *context, ga_string_list *arguments) {
  if (ga_string_list_find(arguments, "--workflow") >= 0) {
    ga_log_message(context, GA_LOG_NOTICE,
                   "A CMake workflow takes no options, so autofill cannot be added.");
    ga_add_hint(context, "Configure once before it: gpuarch run -- cmake --preset NAME");
  }
  /* CMake's --regenerate-* and --check-* modes may rerun the configure step during a build. */
  if (has_argument_containing(arguments, "--regenerate-") ||
      has_argument_containing(arguments, "--check-"))
    ga_os_set_env(GA_RUN_CONFIGURING, GA_CONFIGURING_CMAKE);
  if (!is_cmake_configure_command(arguments))
    return;
  const char *script = ga_find_installed_cmake_script();
  if (!script) {
    ga_log_message(
        context, GA_LOG_WARNING,
        "CMake gets CUDAARCHS, but no autofill, because GPUArchRun.cmake was not found.");
    ga_add_hint(context, "Install GPUArch as a whole, and do not copy the program alone.");
    return;
  }
  /* Skip GPUArch's internal CMake invocations, which read a toolchain file or build the helper. */
  if (!has_argument_containing(arguments, "CMakeFiles/GPUArch") &&
      !has_argument_containing(arguments, "/GPUArchRun.cmake"))
    ga_string_list_append(arguments, ga_format_string("-C%s", script));
  /* Autofill sets the architectures, and some projects ignore their architecture option if
   * CUDAARCHS is set. */
  ga_os_set_env("CUDAARCHS", nullptr);
  ga_remove_toolchain_defaults();
  ga_os_set_env(GA_RUN_CONFIGURING, GA_CONFIGURING_CMAKE);
  ga_write_run_record(&(ga_run_record){.event = GA_BUILD_DELEGATED});
}
