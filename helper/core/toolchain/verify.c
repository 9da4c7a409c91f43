/* For GPUARCH_VERIFY and `gpuarch doctor`: compiles verify.cu with the project's flags and runs
 * it. */
#include "toolchain.h"

#include <stdio.h>

#define GA_QUOTE(...)                                                                              \
  static const char test_kernel_source[] = "#include <stdio.h>\n" #__VA_ARGS__ "\n";
#include "verify.cu"

/* Compiling for many architectures can exceed the probe timeout. */
#define MIN_COMPILE_TIMEOUT_SECONDS 300.0

#define MIXED_RELEASES_FIX                                                                         \
  "Install all parts of the toolkit in one version. With pip, nvidia-cuda-nvcc, nvidia-nvvm and "  \
  "nvidia-cuda-crt must match."

/* Common compile failures, identified by a substring of the compiler's output. The first match
 * is used. docs/troubleshooting.md lists them. */
static const struct compile_failure {
  const char *text, *cause, *fix;
} compile_failures[] = {
    {"previous function \"rsqrt",
     "glibc 2.42 and newer declare rsqrt differently from this toolkit",
     "Use CUDA 13.2 or newer, or build in a container with an older glibc."},
    {"previous function \"cospi",
     "glibc 2.41 and newer declare cospi differently from this toolkit",
     "Use CUDA 13.2 or newer, or build in a container with an older glibc."},
    {"Unsupported .version", "ptxas is from an older CUDA release than the rest of the compiler",
     MIXED_RELEASES_FIX},
    {"CUDA compiler and CUDA toolkit headers are incompatible",
     "the headers are from another CUDA release than the compiler",
     "Install all parts of the toolkit in one version, and remove other CUDA directories from "
     "CPATH."},
    {"unsupported GNU version", "the host compiler is too new for this toolkit",
     "Name an older one in CUDAHOSTCXX, or use a newer toolkit."},
    {"unsupported clang version", "the host compiler is too new for this toolkit",
     "Name an older one in CUDAHOSTCXX, or use a newer toolkit."},
    {"unsupported Microsoft Visual Studio version",
     "this toolkit does not support this Visual Studio",
     "Use a newer toolkit, or an older MSVC toolset."},
    {"identifier \"_Float", "glibc's headers are too new for this toolkit and host compiler",
     "Use a newer toolkit, or name an older g++ in CUDAHOSTCXX."},
    {"Cannot find compiler 'cl.exe'", "nvcc cannot find Visual Studio's compiler",
     "Run this in a Developer Command Prompt for x64."},
    {"cc1plus':", "the host compiler cannot compile C++",
     "Install g++ in the same version as gcc."},
    {"cuda_runtime.h: No such file", "the toolkit lacks the CUDA Runtime's headers",
     "Install them: cuda-cudart-dev with apt or conda, nvidia-cuda-runtime with pip."},
    {"cannot find -lcuda", "the toolkit lacks the CUDA Runtime's static libraries",
     "Install them: cuda-cudart-dev with apt, cuda-cudart-static with conda, nvidia-cuda-runtime "
     "with pip."},
    {"cicc: ", "the toolkit lacks cicc, which nvcc needs",
     "Install it: cuda-nvvm with apt or conda, nvidia-nvvm with pip."},
    {"No space left on device", "the directory for temporary files is full",
     "Set TMPDIR to another directory."},
};

/* Common launch failures, by CUDA Runtime error code. Code 0 ends the table and is the
 * default. */
static const struct launch_failure {
  int error_code;
  const char *fix;
} launch_failures[] = {
    {2, "The GPU's memory is full. `nvidia-smi` shows which programs use it."},
    {35, "Install a newer driver, or use an older toolkit."},
    {46, "Another process has exclusive use of the GPU. `nvidia-smi` shows the compute mode."},
    {209, "The list has no code for this GPU. Add auto to the request."},
    {222,
     "The driver is too old for this PTX. Install a newer driver, or add auto to the request."},
    {0, "Check the driver with `nvidia-smi` and `dmesg`."},
};

/* Returns a description of an nvcc subprogram from another CUDA release, or NULL. nvcc searches
 * PATH for a subprogram that its toolkit lacks. */
static const char *find_mismatched_subprogram(const ga_context *context,
                                              const ga_toolkit *toolkit) {
  static const char *const names[] = {"ptxas", "nvlink", "fatbinary"};
  for (int i = 0; i < GA_ARRAY_LENGTH(names) && !toolkit->clang_version; i++) {
    const char *path = ga_find_nvcc_subprogram(context, toolkit, names[i]);
    int version = path ? ga_parse_nvcc_version(ga_subprocess_get_output(ga_subprocess_start_program(
                             context->timeout_seconds, path, "--version", NULL)))
                       : 0;
    if (version && version != toolkit->version)
      return ga_format_string("nvcc is from CUDA %s, but it runs %s, which is from CUDA %s",
                              ga_format_cuda_version(toolkit->version),
                              ga_escape_unprintable(ga_get_real_path(path)),
                              ga_format_cuda_version(version));
  }
  return NULL;
}

static bool report_compile_failure(ga_context *context, const ga_toolkit *toolkit,
                                   const ga_string_list *command, const char *output) {
  enum { MAX_OUTPUT_LINES = 12 };
  ga_string_list lines = ga_split_lines(output);
  const char *mismatch = find_mismatched_subprogram(context, toolkit);
  if (mismatch) {
    ga_report_error(context, GA_EXIT_FAILURE, "The test kernel does not compile: %s.\n%s", mismatch,
                    ga_escape_unprintable(lines.count ? lines.items[0] : ""));
    return ga_add_hint(context, MIXED_RELEASES_FIX);
  }
  for (int i = 0; i < GA_ARRAY_LENGTH(compile_failures); i++)
    for (int j = 0; j < lines.count; j++)
      if (strstr(lines.items[j], compile_failures[i].text)) {
        ga_report_error(context, GA_EXIT_FAILURE, "The test kernel does not compile: %s.\n%s",
                        compile_failures[i].cause, ga_escape_unprintable(lines.items[j]));
        return ga_add_hint(context, "%s", compile_failures[i].fix);
      }
  ga_string_buffer output_excerpt = {0};
  for (int i = 0; i < lines.count && i < MAX_OUTPUT_LINES; i++)
    ga_buffer_append(&output_excerpt, "\n%s", ga_escape_unprintable(lines.items[i]));
  ga_report_error(context, GA_EXIT_FAILURE, "The test kernel does not compile.\n%s%s",
                  ga_escape_unprintable(ga_string_list_join(command, " ")),
                  ga_buffer_get_string(&output_excerpt));
  return ga_add_hint(context,
                     "Check the flags, the host compiler and the toolkit in that command.");
}

static bool build_test_program(ga_context *context, const ga_toolkit *toolkit,
                               const ga_string_list *flags, const char *source_path,
                               const char *program) {
  ga_string_list command = {0};
  ga_string_list_append(&command, toolkit->compiler);
  ga_string_list_extend(&command, *flags);
  ga_string_list_append(&command, source_path);
  ga_string_list_append(&command, "-o");
  ga_string_list_append(&command, program);
  if (toolkit->clang_version) {
    const char *runtime = ga_find_toolkit_file(toolkit->root, "lib/libcudart_static.a");
    ga_string_list_append(&command, runtime ? runtime : "-lcudart_static");
    ga_string_list_extend(&command, ga_split_string("-ldl -lrt -pthread", " "));
  }
  const char *failure = ga_write_file(source_path, test_kernel_source);
  if (failure) {
    ga_report_error(context, GA_EXIT_FAILURE, "The test kernel cannot be written to %s: %s.",
                    ga_escape_unprintable(source_path), failure);
    return ga_add_hint(context, "Check the free space there.");
  }
  ga_subprocess *subprocess =
      ga_subprocess_start(&command, context->timeout_seconds > MIN_COMPILE_TIMEOUT_SECONDS
                                        ? context->timeout_seconds
                                        : MIN_COMPILE_TIMEOUT_SECONDS);
  if (!ga_subprocess_get_error(subprocess))
    return true;
  return report_compile_failure(context, toolkit, &command,
                                ga_subprocess_get_termination_error(subprocess)
                                    ? ga_subprocess_get_termination_error(subprocess)
                                    : ga_subprocess_get_output(subprocess));
}

/* Each output line has "ran" or "failed", a compute capability (0.0 if the devices cannot be
 * enumerated) and an error. Failures on capabilities that are not in `gpus` are ignored. */
static bool run_test_program(ga_context *context, const char *program, const ga_arch_list *gpus) {
  ga_subprocess *subprocess = ga_subprocess_start_program(context->timeout_seconds, program, NULL);
  const char *failure = ga_subprocess_get_error(subprocess);
  if (failure) {
    ga_report_error(context, GA_EXIT_FAILURE, "The test kernel's program %s.", failure);
    return ga_add_hint(
        context, "Check that programs may run from %s, and that `nvidia-smi` responds.",
        ga_escape_unprintable(ga_get_parent_directory(ga_get_parent_directory(program))));
  }
  bool any_launched = false;
  for (ga_string_list lines = ga_split_lines(ga_buffer_get_string(&subprocess->stdout_buffer));
       lines.count; lines.count--, lines.items++) {
    any_launched |= ga_strip_prefix(*lines.items, "ran ") != NULL;
    const char *failed = ga_strip_prefix(*lines.items, "failed ");
    const char *error = ga_find_after(failed, " error ");
    int cc = error ? ga_consume_capability(&failed) : 0;
    if (!error || (cc && !ga_arch_list_get_kinds(gpus, cc, 0)))
      continue;
    ga_report_error(context, GA_EXIT_FAILURE, "The test kernel does not run%s: error %s.",
                    cc ? ga_format_string(" on the %s GPU", ga_format_capability(cc)) : "",
                    ga_escape_unprintable(error));
    int error_code = ga_consume_integer(&error);
    const struct launch_failure *known_failure = launch_failures;
    while (known_failure->error_code && known_failure->error_code != error_code)
      known_failure++;
    return ga_add_hint(context, "%s", known_failure->fix);
  }
  if (any_launched)
    return true;
  ga_report_error(context, GA_EXIT_FAILURE, "The test kernel's program found no GPU to run on.");
  return ga_add_hint(context,
                     "`gpuarch detect --probes runtime` shows what the CUDA Runtime sees.");
}

bool ga_verify_test_kernel(ga_context *context, const ga_toolkit *toolkit,
                           const ga_string_list *flags, const ga_arch_list *gpus) {
  const char *directory = ga_create_temp_directory(context->build.work_directory);
  if (!directory) {
    ga_report_error(context, GA_EXIT_FAILURE,
                    "There is no directory in which to build the test kernel.");
    return ga_add_hint(context, "Set TMPDIR to a directory that you may write to.");
  }
  const char *program = ga_format_string("%s/verify" GA_EXECUTABLE_SUFFIX, directory);
  bool passed = build_test_program(context, toolkit, flags,
                                   ga_format_string("%s/verify.cu", directory), program) &&
                (!gpus->count || run_test_program(context, program, gpus));
  for (ga_string_list names = ga_list_directory_sorted(directory, NULL); names.count; names.count--)
    ga_remove_path(ga_format_string("%s/%s", directory, *names.items++));
  ga_remove_path(directory);
  return passed;
}
