/* Detects whether the MPI implementation is CUDA-aware (accepts device pointers). */
#include "toolchain.h"

static const char *find_mpi_wrapper(ga_context *context) {
  if (context->build.mpi_wrapper)
    return ga_find_program(context->build.mpi_wrapper);
  const char *launcher = context->build.mpi_launcher;
  const char *home = context->build.mpi_home;
  const char *suffix = context->build.mpi_suffix;
  const char *name = ga_format_string("mpicc%s", suffix ? suffix : "");
  if (!home)
    home = ga_get_env(context, "MPI_HOME");
  if (launcher &&
      ga_find_program(ga_format_string("%s/%s", ga_get_parent_directory(launcher), name)))
    return ga_find_program(ga_format_string("%s/%s", ga_get_parent_directory(launcher), name));
  return ga_find_program(home ? ga_format_string("%s/bin/%s", home, name) : name);
}

/* Searches the directory of `wrapper`, so that the tool belongs to the same MPI installation. */
static const char *find_mpi_tool(const char *wrapper, const char *name) {
  return ga_find_program(wrapper ? ga_format_string("%s/%s", ga_get_parent_directory(wrapper), name)
                                 : name);
}

static const char *capture_mpi_tool_output(const ga_context *context, const char *program,
                                           const char *first_argument,
                                           const char *second_argument) {
  if (!program)
    return "";
  ga_subprocess *subprocess = ga_subprocess_start_program(context->timeout_seconds, program,
                                                          first_argument, second_argument, NULL);
  subprocess->output_limit = 16 << 20;
  return ga_subprocess_get_termination_error(subprocess) ? ""
                                                         : ga_subprocess_get_output(subprocess);
}

ga_mpi_info ga_parse_open_mpi_info(const char *ompi_info) {
  const char *built_with_cuda = ga_find_after(ompi_info, "mpi_built_with_cuda_support:value:");
  const char *enabled = ga_find_after(ompi_info, ":opal_cuda_support:value:");
  if (!enabled)
    enabled = ga_find_after(ompi_info, ":mpi_cuda_support:value:");
  if (ga_strip_prefix(built_with_cuda, "false"))
    return (ga_mpi_info){"Open MPI", "NO", "it was built without CUDA"};
  if (built_with_cuda && ga_strip_prefix(enabled, "false"))
    return (ga_mpi_info){
        "Open MPI", "NO",
        "it was built with CUDA, but that is off; set OMPI_MCA_opal_cuda_support=true"};
  if (built_with_cuda && ga_strip_prefix(enabled, "true"))
    return (ga_mpi_info){"Open MPI", "YES", "it was built with CUDA, and that is on"};
  return (ga_mpi_info){"Open MPI", "UNKNOWN", "ompi_info does not report whether CUDA is enabled"};
}

/* MVAPICH2 derives from MPICH, but has separate CUDA support that is disabled by default. */
static ga_mpi_info get_mvapich_cuda_support(ga_context *context) {
  const char *use_cuda = ga_get_env(context, "MV2_USE_CUDA");
  if (ga_string_equals(use_cuda, "1"))
    return (ga_mpi_info){"MVAPICH2", "YES", "it was built with CUDA, and MV2_USE_CUDA is 1"};
  if (ga_string_equals(use_cuda, "0"))
    return (ga_mpi_info){"MVAPICH2", "NO", "MV2_USE_CUDA is 0"};
  return (ga_mpi_info){"MVAPICH2", "UNKNOWN",
                       "it was built with CUDA, which jobs turn on with MV2_USE_CUDA=1"};
}

ga_mpi_info ga_parse_mpich_version(ga_context *context, const char *mpichversion) {
  const char *enabled = ga_find_after(mpichversion, "--enable-cuda");
  if (enabled && !ga_strip_prefix(enabled, "=no") &&
      (strstr(mpichversion, "MVAPICH2") || strstr(mpichversion, "ch3:mrail")))
    return get_mvapich_cuda_support(context);
  const char *with_cuda = ga_find_after(mpichversion, "--with-cuda");
  if (strstr(mpichversion, "--without-cuda") || ga_strip_prefix(with_cuda, "=no") ||
      strstr(mpichversion, "ch3:"))
    return (ga_mpi_info){"MPICH", "NO", "it was built without CUDA"};
  if (ga_string_equals(ga_get_env(context, "MPIR_CVAR_ENABLE_GPU"), "0"))
    return (ga_mpi_info){"MPICH", "NO", "MPIR_CVAR_ENABLE_GPU is 0"};
  if (ga_strip_prefix(with_cuda, "=") || ga_strip_prefix(with_cuda, " "))
    return (ga_mpi_info){"MPICH", "YES", "it was built with CUDA"};
  return (ga_mpi_info){
      "MPICH", "UNKNOWN",
      "its build options do not mention CUDA; call MPIX_GPU_query_support after MPI_Init"};
}

ga_mpi_info ga_query_mpi(ga_context *context) {
  if (ga_get_env(context, "CRAY_MPICH_VERSION")) {
    if (ga_string_equals(ga_get_env(context, "MPICH_GPU_SUPPORT_ENABLED"), "1"))
      return (ga_mpi_info){"Cray MPICH", "YES", "MPICH_GPU_SUPPORT_ENABLED is 1"};
    return (ga_mpi_info){"Cray MPICH", "NO", "it needs MPICH_GPU_SUPPORT_ENABLED=1"};
  }
  const char *wrapper = find_mpi_wrapper(context);
  const char *ompi_info = find_mpi_tool(wrapper, "ompi_info");
  const char *mpichversion = find_mpi_tool(wrapper, "mpichversion");
  /* Debian installs ompi_info and mpichversion in one directory, so query the compiler wrapper for
   * its MPI implementation. */
  if (ompi_info &&
      (!wrapper || !mpichversion ||
       strstr(capture_mpi_tool_output(context, wrapper, "--showme:version", NULL), "Open MPI")))
    return ga_parse_open_mpi_info(
        capture_mpi_tool_output(context, ompi_info, "--parsable", "--all"));
  if (mpichversion)
    return ga_parse_mpich_version(context,
                                  capture_mpi_tool_output(context, mpichversion, NULL, NULL));
  return (ga_mpi_info){wrapper, "UNKNOWN",
                       wrapper ? "it is neither Open MPI nor MPICH" : "no MPI was found"};
}
