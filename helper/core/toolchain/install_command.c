/* Suggests the command that installs a missing toolkit or host compiler. The command creates a
 * conda environment, which requires no root access and is detected without activation. */
#include "toolchain.h"

static const char *format_conda_command(const char *environment, const char *packages) {
  static const char *const clients[] = {"micromamba", "mamba"};
  const char *client = "conda";
  for (int i = GA_ARRAY_LENGTH(clients) - 1; i >= 0; i--)
    client = ga_find_program(clients[i]) ? clients[i] : client;
  return ga_format_string("%s create -y -n %s -c conda-forge %s", client, environment, packages);
}

const char *ga_suggest_host_compiler_install(const ga_toolkit *toolkit) {
  int max_major = ga_read_max_host_compiler_version(toolkit, "gcc");
  if (!max_major)
    return "Install g++, or name a compiler in CUDAHOSTCXX.";
  return ga_format_string("Install g++ %d or older, and GPUArch will find it: %s", max_major,
                          format_conda_command(ga_format_string("gcc-%d", max_major),
                                               ga_format_string("gxx=%d", max_major)));
}

const char *ga_suggest_toolkit_install(const ga_context *context,
                                       const ga_toolkit_requirements *requirements) {
  /* The newest CUDA release of each major version on conda-forge, which starts at CUDA 12. */
  static const int versions[] = {13020, 12090};
  for (int i = 0; i < GA_ARRAY_LENGTH(versions); i++) {
    ga_toolkit toolkit = {0};
    ga_toolkit_init_from_version(versions[i], &toolkit);
    if (ga_evaluate_toolkit(context, &toolkit, requirements).penalty)
      continue;
    const char *version = ga_format_cuda_version(versions[i]);
    return ga_format_string(
        "To install CUDA %s with a host compiler: %s", version,
        format_conda_command(
            ga_format_string("cuda-%s", version),
            ga_format_string("cuda-nvcc cuda-libraries-dev cuda-version=%s", version)));
  }
  return "";
}
