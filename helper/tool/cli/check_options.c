/* gpuarch check: parses and validates the options. */
#include "check.h"

const char *ga_get_check_option(const ga_check_run *run, const char *name) {
  return ga_string_map_get(&run->arguments.options, name);
}

static bool parse_driver_options(ga_check_run *run) {
  const char *cuda = ga_get_check_option(run, "--driver-cuda");
  const char *version = ga_get_check_option(run, "--driver");
  if (cuda && version)
    return ga_report_error(run->context, GA_EXIT_BAD_INPUT,
                           "Specify --driver or --driver-cuda, not both.");
  run->use_local_driver = ga_string_equals(cuda, "here");
  run->driver_cuda = version ? ga_get_driver_cuda_version(version) : ga_parse_cuda_version(cuda);
  if (cuda && !run->use_local_driver && (!run->driver_cuda || cuda[strspn(cuda, "0123456789.")]))
    return ga_report_error(
        run->context, GA_EXIT_BAD_INPUT,
        "--driver-cuda is %s, but must be the CUDA version that nvidia-smi shows, such "
        "as 12.4.\nFor the driver's own version, such as 535.104.05, use --driver.",
        ga_quote_string(cuda));
  if (version && run->driver_cuda < 0)
    return ga_report_error(
        run->context, GA_EXIT_BAD_INPUT,
        "--driver is %s, but must be a driver version such as 535.104.05.\nFor a CUDA "
        "version such as 12.4, use --driver-cuda.",
        ga_quote_string(version));
  if (version && !run->driver_cuda)
    return ga_report_error(run->context, GA_EXIT_BAD_INPUT,
                           "GPUArch does not know which CUDA version driver %s supports.\nSpecify "
                           "the CUDA version that nvidia-smi shows, as in --driver-cuda 13.0.",
                           ga_quote_string(version));
  return true;
}

bool ga_parse_check_options(ga_check_run *run) {
  const char *globs = ga_get_check_option(run, "--allow-partial");
  const char *required = ga_get_check_option(run, "--require");
  const char *python_paths = ga_os_get_env("_GPUARCH_PYTHON_PATHS"); /* set by python -m gpuarch */
  run->policy.allow_partial = ga_split_lines(globs ? globs : "");
  run->policy.require_native = required != nullptr;
  run->policy.is_strict = ga_get_check_option(run, "--strict") != nullptr;
  run->is_python_environment = !run->arguments.positional.count && python_paths;
  if (run->is_python_environment)
    run->arguments.positional = ga_split_lines(python_paths);
  if (required && !ga_string_equals(required, "native"))
    return ga_report_error(run->context, GA_EXIT_BAD_INPUT,
                           "--require is %s, but its only value is native.",
                           ga_quote_string(required));
  if (required && ga_get_check_option(run, "--baseline") && !ga_get_check_option(run, "--gpus"))
    return ga_report_error(run->context, GA_EXIT_BAD_INPUT,
                           "With --baseline, --require native needs --gpus.");
  if (ga_get_check_option(run, "--json") && ga_get_check_option(run, "--markdown"))
    return ga_report_error(run->context, GA_EXIT_BAD_INPUT,
                           "Specify --json or --markdown, not both.");
  if (ga_find_after(ga_get_check_option(run, "--gpus"), "@-") &&
      ga_string_list_find(&run->arguments.positional, "-") >= 0)
    return ga_report_error(run->context, GA_EXIT_BAD_INPUT,
                           "Standard input can hold the GPUs or the file to check, but not both.");
  return parse_driver_options(run);
}
