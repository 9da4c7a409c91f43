/* Adds a supported host compiler and the required link flags to one nvcc invocation. */
#include "launcher.h"
#include "toolchain.h"

static void append_libstdcxx_flags(ga_context *context, const ga_host_compiler *host,
                                   ga_string_list *flags) {
  const char *name = context->build.cxx_compiler;
  name = name ? name : ga_get_env(context, "CXX") ? ga_get_env(context, "CXX") : "g++";
  ga_host_compiler cxx = ga_query_host_compiler(context, name);
  if (!ga_is_newer_gcc(&cxx, host))
    return;
  const char *library = ga_trim_string(
      ga_subprocess_get_output(ga_subprocess_start_program(
          context->timeout_seconds, cxx.path, "-print-file-name=libstdc++.so", nullptr)),
      "\r\n");
  if (*library != '/' || strchr(library, ',')) /* nvcc splits values at commas. */
    return;
  ga_string_list_append(
      flags, ga_format_string("-L%s", ga_get_real_path(ga_get_parent_directory(library))));
  const char *runtime_directory = ga_get_parent_directory(ga_get_real_path(library));
  if (!ga_strip_prefix(runtime_directory, "/usr/lib") &&
      !ga_strip_prefix(runtime_directory, "/lib"))
    ga_string_list_append(flags, ga_format_string("-Xlinker=-rpath=%s", runtime_directory));
}

ga_string_list ga_list_toolchain_link_flags(ga_context *context, const ga_toolkit *toolkit,
                                            const ga_host_selection *host) {
  ga_string_list flags = {0};
  const char *directory = ga_get_unsearched_library_directory(toolkit);
  if (directory)
    ga_string_list_append(&flags, ga_format_string("-L%s", directory));
  /* nvcc links with the host compiler, whose libstdc++ lacks a newer C++ compiler's symbols. */
  if (host->needs_flag && host->compiler.family)
    append_libstdcxx_flags(context, &host->compiler, &flags);
  return flags;
}

static ga_string_list get_exported_link_flags(void) {
  const char *flags = ga_os_get_env(GA_RUN_LINK_FLAGS);
  return ga_split_lines(flags ? flags : "");
}

static const char *get_environment_flags(void) {
  const char *prepend_flags = ga_os_get_env("NVCC_PREPEND_FLAGS");
  const char *append_flags = ga_os_get_env("NVCC_APPEND_FLAGS");
  return ga_format_string("%s %s", prepend_flags ? prepend_flags : "",
                          append_flags ? append_flags : "");
}

ga_string_list ga_get_toolchain_nvcc_flags(void) {
  ga_string_list flags = get_exported_link_flags();
  if (ga_os_get_env(GA_RUN_HOST))
    ga_string_list_append(&flags, ga_format_string("-ccbin=%s", ga_os_get_env(GA_RUN_HOST)));
  return flags;
}

static void write_toolchain_record(const char *prefix, const char *text) {
  const char *run_directory = ga_os_get_env(GA_RUN_DIRECTORY);
  if (run_directory)
    ga_write_file(
        ga_format_string("%s/%s%08x", run_directory, prefix, (unsigned)ga_hash_string(text)), text);
}

static bool is_user_host_compiler(const char *name) {
  const char *path = ga_find_program(name);
  return ga_string_equals(path ? path : ga_find_program(ga_format_string("%s/gcc", name)),
                          ga_os_get_env(GA_RUN_USER_HOST));
}

/* Returns the -ccbin value for an invocation with a project-specified host compiler (`named`) or a
 * different `nvcc` than the resolved one. Returns NULL if there is no value to set. */
static const char *select_invocation_host_compiler(const char *nvcc, const char *named,
                                                   const char *flags, ga_string_list *link_flags) {
  ga_context context = {.timeout_seconds = 10};
  ga_toolkit toolkit = {0};
  ga_toolkit_init_from_nvcc(&context, nvcc, &toolkit);
  toolkit.version = ga_parse_nvcc_version(ga_subprocess_get_output(
      ga_subprocess_start_program(context.timeout_seconds, nvcc, "--version", nullptr)));
  const char *announced_host = ga_os_get_env(GA_RUN_HOST);
  ga_host_selection selection =
      named ? ga_check_project_host_compiler(&context, &toolkit, named, flags, announced_host)
            : ga_select_host_compiler(&context, &toolkit, flags);
  const char *host = selection.needs_flag && !selection.error ? selection.compiler.path : nullptr;
  if (selection.error)
    write_toolchain_record(GA_HOST_ERROR_RECORD,
                           ga_format_string("%s\n%s", selection.error, selection.hint));
  if (selection.replacement_reason && !ga_string_equals(host, announced_host))
    write_toolchain_record(GA_REPLACEMENT_RECORD, ga_format_host_compiler_replacement(&selection));
  if (link_flags && (host || !ga_string_equals(nvcc, ga_os_get_env(GA_RUN_NVCC))))
    *link_flags = ga_list_toolchain_link_flags(&context, &toolkit, &selection);
  return host;
}

static bool is_link_command(const ga_nvcc_command *command) {
  return !(command->properties & GA_OPTION_SINGLE_ARCH) &&
         !ga_find_nvcc_option(command,
                              "--compile --device-c --device-w --preprocess --cuda --fatbin --lib "
                              "--generate-dependencies --generate-nonsystem-dependencies");
}

void ga_apply_toolchain_to_nvcc(const char *nvcc, ga_string_list *arguments) {
  ga_compiler_invocation call = ga_parse_compiler_invocation(nvcc, arguments);
  ga_nvcc_command command = ga_parse_nvcc_command(arguments);
  if (ga_is_compiler_query(&call))
    return;
  write_toolchain_record(GA_TOOLKIT_RECORD, nvcc);
  /* CMake's compiler checks must run unmodified, or the build would depend on `gpuarch run`. */
  const char *configuring = ga_get_nonempty_env(GA_RUN_CONFIGURING);
  if (*GA_EXECUTABLE_SUFFIX != 0 || ga_string_equals(configuring, GA_CONFIGURING_CMAKE) ||
      (configuring && ga_is_cmake_compilation(&call)))
    return;
  const char *flags = get_environment_flags();
  const char *named = ga_get_nvcc_option_value(&command, GA_HOST_COMPILER_OPTION);
  if (ga_find_nvcc_option(&command, "--allow-unsupported-compiler -allow-unsupported-compiler"))
    flags = ga_format_string("%s -allow-unsupported-compiler", flags);
  const char *announced = ga_os_get_env(GA_RUN_NVCC);
  bool is_announced =
      announced && ga_string_equals(ga_get_real_path(nvcc), ga_get_real_path(announced));
  bool is_link = is_link_command(&command);
  ga_string_list link_flags = is_announced ? get_exported_link_flags() : (ga_string_list){0};
  const char *host = nullptr;
  if (named ? is_user_host_compiler(named) || ga_string_equals(named, ga_os_get_env(GA_RUN_HOST))
            : ga_get_flag_value(flags, GA_HOST_COMPILER_OPTION) != nullptr)
    host = nullptr;
  else if (is_announced && !named)
    host = ga_os_get_env(GA_RUN_HOST);
  else
    host = select_invocation_host_compiler(nvcc, named, flags, is_link ? &link_flags : nullptr);

  ga_string_list edited = {0};
  if (host)
    ga_string_list_append(&edited, ga_format_string("-ccbin=%s", host));
  for (int i = 0; i < command.count; i++) {
    const ga_nvcc_argument *argument = &command.items[i];
    if (!host || !ga_string_equals(argument->name, GA_HOST_COMPILER_OPTION))
      ga_string_list_extend(&edited,
                            (ga_string_list){arguments->items + argument->index, argument->count});
  }
  if (is_link)
    ga_string_list_extend(&edited, link_flags);
  *arguments = edited;
}
