/* Reads the toolchain constraints of a command: its variable assignments, its CMake build
 * directory, and the PyTorch in its Python environment. */
#include "toolchain.h"

/* A constant, because the timeout setting is not loaded yet when the queries run. */
constexpr double QUERY_TIMEOUT_SECONDS = 10;

static bool has_tool_name(const char *program, const char *names) {
  const char *name = ga_string_to_lower(ga_get_base_name(program));
  return ga_has_token(names, ga_copy_substring(name, strcspn(name, ".0123456789")));
}

/* Returns the program that `command` starts, after `env` and its assignments. */
static const char *get_command_program(const ga_string_list *command) {
  for (int i = 0; i < command->count; i++)
    if (!has_tool_name(command->items[i], "env time nice") && *command->items[i] != '-' &&
        !strchr(command->items[i], '='))
      return command->items[i];
  return "";
}

static void set_toolkit_variable(ga_context *context, int index, const char *value,
                                 const char *origin) {
  context->build.toolkit_variables[index] =
      (ga_setting_value){ga_get_absolute_path(value), ga_escape_unprintable(origin), 0};
}

/* Reads a toolkit or compiler path from the NAME=VALUE in `argument`. Variable names vary by
 * project, so NAME is matched by substring, and VALUE must be an existing program or toolkit. */
static void read_toolchain_assignment(ga_context *context, const char *argument) {
  const char *value = ga_find_after(argument, "=");
  const char *start = ga_strip_prefix(argument, "-D") ? argument + 2 : argument;
  const char *name = ga_copy_substring(start, strcspn(start, ":="));
  const char *upper_name = ga_string_to_upper(name);
  const char *program = value && *value ? ga_find_program(value) : nullptr;
  if (!value || !*value || strchr(name, ' '))
    return;
  if (strstr(upper_name, "HOST_COMPILER") || strstr(upper_name, "CUDAHOSTCXX") ||
      strstr(upper_name, "CCBIN"))
    context->build.user_host_compiler = program;
  else if (ga_has_token("CXX CMAKE_CXX_COMPILER", name))
    context->build.cxx_compiler = program;
  else if (!strstr(upper_name, "CUDA") && !strstr(upper_name, "NVCC"))
    return;
  else if (program && (strstr(name, "CUDA_COMPILER") || ga_string_equals(name, "CUDACXX")
                           ? has_tool_name(program, "nvcc clang++ clang++-")
                           : has_tool_name(program, "nvcc") && ga_get_base_name(value) != value))
    set_toolkit_variable(context, GA_TOOLKIT_BY_COMPILER, program, name);
  else if (ga_find_nvcc_in_root(value))
    set_toolkit_variable(context, GA_TOOLKIT_BY_ROOT, value, name);
}

/* Returns the flags in `command` that affect the choice of the host compiler. */
static const char *read_host_compiler_flags(ga_context *context, const ga_string_list *command) {
  ga_string_buffer text = {0};
  for (int i = 0; i < command->count; i++) {
    const char *argument = command->items[i];
    const char *value = ga_find_after(argument, "=");
    bool is_assignment = value && (*argument != '-' || argument[1] == 'D');
    ga_buffer_append_item(&text, " ", "%s", is_assignment ? value : argument);
  }
  const char *host = ga_get_flag_value(ga_buffer_get_string(&text), GA_HOST_COMPILER_OPTION);
  if (host && (ga_find_program(host) || ga_get_file_type(host) == GA_FILE_DIRECTORY))
    context->build.user_host_compiler = host;
  return ga_find_after(text.bytes, "-allow-unsupported-compiler") ? "-allow-unsupported-compiler"
                                                                  : nullptr;
}

static const char *find_build_directory(const ga_string_list *command, const char *program) {
  bool is_cmake = has_tool_name(program, "cmake");
  if (!is_cmake && !has_tool_name(program, "make gmake ninja"))
    return nullptr;
  for (int i = 0; i < command->count; i++) {
    const char *attached = ga_strip_prefix(command->items[i], is_cmake ? "-B" : "-C");
    if (attached && *attached)
      return attached;
    if ((attached || ga_string_equals(command->items[i], "--build")) && i + 1 < command->count)
      return command->items[i + 1];
  }
  const char *last = command->items[command->count - 1];
  return is_cmake &&
                 ga_get_file_type(ga_format_string("%s/CMakeCache.txt", last)) == GA_FILE_REGULAR
             ? last
             : ".";
}

static void read_build_directory(ga_context *context, const ga_string_list *command,
                                 const char *program) {
  const char *directory = find_build_directory(command, program);
  if (!directory || ga_string_list_find(command, "--fresh") >= 0 ||
      context->build.toolkit_variables[GA_TOOLKIT_BY_COMPILER].text)
    return;
  const char *cache = ga_read_small_file(ga_format_string("%s/CMakeCache.txt", directory));
  const char *value = ga_find_after(ga_find_after(cache, "\nCMAKE_CUDA_COMPILER:"), "=");
  const char *compiler = value ? ga_copy_substring(value, strcspn(value, "\r\n")) : "";
  if (!ga_is_executable(compiler))
    return;
  set_toolkit_variable(context, GA_TOOLKIT_BY_COMPILER, compiler, "CMAKE_CUDA_COMPILER");
  context->build.is_compiler_locked = true;
}

/* torch/version.py has a line such as: cuda: Optional[str] = '12.8' */
static int read_torch_cuda_version(const char *prefix) {
  static const char *const patterns[] = {"lib*/python*/site-packages", "lib/python*/dist-packages",
                                         "Lib/site-packages"};
  ga_string_list files = {0};
  for (int i = 0; i < GA_ARRAY_LENGTH(patterns); i++)
    ga_expand_glob(prefix, ga_format_string("%s/torch/version.py", patterns[i]), &files);
  const char *value =
      files.count ? ga_find_after(ga_find_after(ga_read_small_file(files.items[0]), "\ncuda"), "=")
                  : nullptr;
  return value ? ga_parse_cuda_version(
                     ga_trim_string(ga_copy_substring(value, strcspn(value, "\r\n")), " '\""))
               : 0;
}

static ga_string_list list_python_prefixes(ga_context *context, const char *program) {
  ga_string_list prefixes = {0};
  const char *path = ga_find_program(program);
  /* A virtual environment's interpreter is a symlink to another prefix, so it is not resolved. */
  const char *prefix = path ? ga_get_parent_directory(ga_get_parent_directory(path)) : nullptr;
  if (has_tool_name(program, "uv")) {
    const char *active = ga_get_env(context, "VIRTUAL_ENV");
    ga_expand_glob(active ? active : ga_get_env(context, "CONDA_PREFIX"), ".", &prefixes);
    if (!prefixes.count)
      ga_expand_glob(ga_get_absolute_path("."), ".venv", &prefixes);
  } else if (prefix) {
    if (ga_get_file_type(ga_format_string("%s/pyvenv.cfg", prefix)) == GA_FILE_MISSING &&
        ga_get_file_type(ga_format_string("%s/conda-meta", prefix)) == GA_FILE_MISSING) {
      ga_expand_glob(ga_get_env(context, "HOME"), ".local", &prefixes);
      ga_expand_glob(prefix, "local", &prefixes); /* Debian's pip installs in /usr/local. */
    }
    ga_string_list_append(&prefixes, prefix);
  }
  return prefixes;
}

static void read_python_environment(ga_context *context, const char *program) {
  ga_build_info *build = &context->build;
  if (!has_tool_name(program, "python pip uv"))
    return;
  ga_string_list prefixes = list_python_prefixes(context, program);
  for (int i = 0; i < prefixes.count && !build->torch_cuda_version; i++) {
    build->python_prefix = ga_get_real_path(prefixes.items[i]);
    build->torch_cuda_version = read_torch_cuda_version(prefixes.items[i]);
  }
  /* PyTorch prefers CUDA_HOME to PATH, so a build that works without GPUArch uses that toolkit. */
  const char *cuda_home = ga_get_user_env(context, "CUDA_HOME");
  const char *nvcc = cuda_home ? ga_find_nvcc_in_root(cuda_home) : nullptr;
  if (!build->torch_cuda_version || !nvcc)
    return;
  int version = ga_parse_nvcc_version(ga_subprocess_get_output(
      ga_subprocess_start_program(QUERY_TIMEOUT_SECONDS, nvcc, "--version", nullptr)));
  if (version / 1000 == build->torch_cuda_version / 1000)
    ga_string_list_append(&build->program_directories, ga_get_parent_directory(nvcc));
}

void ga_read_command_toolchain(ga_context *context, const ga_string_list *command, ga_plan *plan) {
  const char *program = get_command_program(command);
  for (int i = 0; i < command->count; i++)
    read_toolchain_assignment(context, command->items[i]);
  if (has_tool_name(program, "nvcc") && ga_get_base_name(program) != program &&
      ga_find_program(program))
    set_toolkit_variable(context, GA_TOOLKIT_BY_COMPILER, program, "the command");
  plan->flags = read_host_compiler_flags(context, command);
  plan->controls_build = true;
  read_build_directory(context, command, program);
  read_python_environment(context, program);
}
