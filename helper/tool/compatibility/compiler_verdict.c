/* Computes the verdict for a compiler that a package runs. */
#include "compatibility.h"

static const char *get_compiler_name(const ga_compiler_dependency *dependency) {
  static const char *const names[] = {[GA_COMPILER_NONE] = "LLVM",
                                      [GA_COMPILER_NVRTC] = "NVRTC",
                                      [GA_COMPILER_NVJITLINK] = "nvJitLink",
                                      [GA_COMPILER_PTXAS] = "ptxas"};
  return names[dependency->kind];
}

static const char *describe_compiler(const ga_compiler_dependency *dependency) {
  const char *name = get_compiler_name(dependency);
  return !dependency->min_version ? name
         : dependency->min_version == dependency->max_version
             ? ga_format_string("%s %s", name, ga_format_cuda_version(dependency->min_version))
             : ga_format_string("%s %d", name, dependency->min_version / 1000);
}

static const char *format_compiler_hint(const ga_checked_binary *checked_binary, int version,
                                        const char *direction) {
  const ga_compiler_dependency *dependency = checked_binary->compiler;
  const char *versions = ga_format_string("%s or %s", ga_format_cuda_version(version), direction);
  if (dependency->variable)
    return ga_format_string("Set %s to the ptxas of CUDA %s.", dependency->variable, versions);
  if (dependency->kind != GA_COMPILER_PTXAS && version / 1000 == dependency->min_version / 1000) {
    const char *project = dependency->kind == GA_COMPILER_NVRTC ? "cuda-nvrtc" : "nvjitlink";
    const char *comparison = *direction == 'n' ? ">=" : "<";
    const char *bound = ga_format_cuda_version(*direction == 'n' ? version : version + 10);
    const ga_package *package = checked_binary->package;
    const char *suffix = version < 13000 ? ga_format_string("-cu%d", version / 1000) : "";
    return ga_format_string("Install %s %s%s", get_compiler_name(dependency), versions,
                            !package || package->is_conda
                                ? "."
                                : ga_format_string(": pip install 'nvidia-%s%s%s%s'", project,
                                                   suffix, comparison, bound));
  }
  return ga_format_string("Install a build made with CUDA %s.", versions);
}

ga_verdict ga_evaluate_compiler(const ga_checked_binary *checked_binary, int gpu, int driver_cuda) {
  const ga_compiler_dependency *dependency = checked_binary->compiler;
  const char *compiler = describe_compiler(dependency);
  int first_cuda = ga_get_first_cuda_version(gpu);
  int last_cuda = ga_get_last_cuda_version(gpu);
  bool takes_only_ptx = dependency->gets_ptx && !dependency->gets_cubin;
  /* A program that queries NVRTC's supported architectures compiles PTX for the newest one, and
   * that PTX also runs on newer GPUs. */
  bool adapts_to_compiler = takes_only_ptx && dependency->queries_archs;
  int compiler_driver_cuda = takes_only_ptx && dependency->min_version
                                 ? ga_get_min_cuda_version_for_toolkit_ptx(dependency->min_version)
                                 : ga_get_min_driver_cuda_version(dependency->min_version);
  ga_verdict verdict = {
      .kind = dependency->is_essential ? GA_VERDICT_FAILS : GA_VERDICT_CONDITIONAL,
      .driver_cuda = compiler_driver_cuda > first_cuda ? compiler_driver_cuda : first_cuda};
  if (!dependency->min_version) {
    verdict.kind = GA_VERDICT_CONDITIONAL;
    verdict.reason = ga_format_string("it compiles its GPU code at run time with %s, whose "
                                      "supported GPUs the files do not show",
                                      compiler);
  } else if (dependency->max_version < first_cuda && !adapts_to_compiler) {
    verdict.reason =
        ga_format_string("%s cannot compile for it at run time; that needs %s or newer", compiler,
                         ga_format_cuda_version(first_cuda));
    verdict.hint = format_compiler_hint(checked_binary, first_cuda, "newer");
  } else if (last_cuda && dependency->min_version > last_cuda) {
    verdict.reason =
        ga_format_string("%s cannot compile for it at run time; that needs %s or older", compiler,
                         ga_format_cuda_version(last_cuda));
    verdict.hint = format_compiler_hint(checked_binary, last_cuda, "older");
  } else if (driver_cuda && ga_check_driver_gpu_support(driver_cuda, gpu)) {
    verdict.reason = ga_check_driver_gpu_support(driver_cuda, gpu);
  } else if (driver_cuda && driver_cuda < compiler_driver_cuda) {
    verdict.reason = ga_format_string("it compiles at run time with %s, whose %s", compiler,
                                      takes_only_ptx ? "PTX is newer than the driver (error 222)"
                                                     : "machine code is newer than the driver");
    verdict.hint = ga_format_string("It needs %s or newer. With this driver: %s",
                                    ga_format_driver_version(compiler_driver_cuda),
                                    format_compiler_hint(checked_binary, driver_cuda, "older"));
  } else {
    verdict.kind = GA_VERDICT_JIT;
    verdict.requires_compilation = true;
    verdict.reason = ga_format_string("it compiles its GPU code at run time, with %s", compiler);
  }
  return verdict;
}
