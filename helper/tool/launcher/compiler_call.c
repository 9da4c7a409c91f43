/* Determines the inputs, outputs and purpose of an nvcc or Clang command line. */
#include "launcher.h"

static bool has_invocation_option(const ga_compiler_invocation *call, const char *names) {
  return ga_find_nvcc_option(&call->command, names) != nullptr;
}

/* Returns the extension of the output files, or NULL if the command links its inputs. */
static const char *get_output_extension(const ga_compiler_invocation *call) {
  static const char *const phases[][2] = {{"--ptx", ".ptx"},
                                          {"--cubin", ".cubin"},
                                          {"--fatbin", ".fatbin"},
                                          {"--optix-ir", ".optixir"},
                                          {"--ltoir", ".ltoir"}};
  for (int i = 0; i < GA_ARRAY_LENGTH(phases); i++)
    if (has_invocation_option(call, phases[i][0]))
      return phases[i][1];
  if (!has_invocation_option(call, "--compile --device-c --device-w"))
    return nullptr;
  return *GA_EXECUTABLE_SUFFIX ? ".obj" : ".o";
}

static ga_string_list list_invocation_outputs(const ga_compiler_invocation *call) {
  const char *output = ga_get_nvcc_option_value(&call->command, "--output-file");
  const char *directory = ga_get_nvcc_option_value(&call->command, "--output-directory");
  const char *extension = get_output_extension(call);
  ga_string_list outputs = {0};
  if (output || !extension)
    ga_string_list_append(&outputs, output ? output : *GA_EXECUTABLE_SUFFIX ? "a.exe" : "a.out");
  for (int i = 0; i < call->inputs.count && !output && extension; i++) {
    const char *name = ga_get_base_name(call->inputs.items[i]);
    const char *last_dot = strrchr(name, '.');
    ga_string_list_append(
        &outputs, ga_format_string("%s/%.*s%s", directory ? directory : ".",
                                   (int)(last_dot ? (size_t)(last_dot - name) : strlen(name)), name,
                                   extension));
  }
  for (int i = 0; i < outputs.count; i++)
    outputs.items[i] = ga_get_absolute_path(outputs.items[i]);
  return outputs;
}

ga_compiler_invocation ga_parse_compiler_invocation(const char *compiler,
                                                    const ga_string_list *arguments) {
  ga_compiler_invocation call = {.compiler = compiler,
                                 .is_clang = ga_has_program_name(compiler, "clang clang++"),
                                 .command = ga_parse_nvcc_command(arguments)};
  bool is_cuda_language = ga_has_token("cu cuda", ga_get_nvcc_option_value(&call.command, "--x")) ||
                          has_invocation_option(&call, "-xcu -xcuda");
  bool is_preprocessing = has_invocation_option(
      &call, "--preprocess --generate-dependencies --generate-nonsystem-dependencies");
  for (int i = 0; i < call.command.count; i++) {
    const char *input = call.command.items[i].name ? nullptr : call.command.items[i].value;
    if (!input)
      continue;
    ga_string_list_append(&call.inputs, input);
    const char *extension = strrchr(input, '.');
    if (!is_preprocessing && (ga_string_equals(extension, ".cu") ||
                              (is_cuda_language && ga_has_token(".c .cc .cpp .cxx", extension))))
      ga_string_list_append(&call.sources, input);
  }
  if (!is_preprocessing)
    call.outputs = list_invocation_outputs(&call);
  return call;
}

bool ga_is_compiler_query(const ga_compiler_invocation *call) {
  const ga_nvcc_command *command = &call->command;
  /* CMake and GPUArch run "nvcc -v WORD" to query the toolkit's root directory. */
  return !command->count || (command->properties & GA_OPTION_QUERY && !call->inputs.count) ||
         (command->count == 2 && has_invocation_option(call, "--verbose") &&
          call->inputs.count == 1 && !strchr(call->inputs.items[0], '.'));
}

static bool has_path_component(const char *path, const char *names) {
  ga_string_list components = ga_split_string(path, "/\\");
  for (int i = 0; i < components.count; i++)
    if (ga_has_token(names, components.items[i]))
      return true;
  return false;
}

/* Returns the depth of `path` below a temporary directory: 1 for a direct child, or 0 if `path` is
 * not below a temporary directory. */
static int get_temporary_directory_depth(const char *path) {
  const char *roots[] = {ga_get_nonempty_env("TMPDIR"), ga_get_nonempty_env("TMP"), "/tmp",
                         "/var/tmp"};
  for (int i = 0; i < GA_ARRAY_LENGTH(roots); i++) {
    const char *rest = roots[i] ? ga_strip_prefix(path, ga_get_real_path(roots[i])) : nullptr;
    if (rest && (*rest == '/' || *rest == '\\'))
      return ga_split_string(rest, "/\\").count;
  }
  return 0;
}

/* True if `path` is at depth 1 or 2 in a temporary directory and outside the working directory.
 * These limits exclude complete builds in temporary directories, such as pip's. */
static bool is_temporary_file(const char *path) {
  path = ga_get_absolute_path(path);
  int depth = get_temporary_directory_depth(path);
  return (depth == 1 || depth == 2) &&
         !ga_strip_prefix(ga_get_real_path("."), ga_get_parent_directory(path)) &&
         !ga_strip_prefix(path, ga_format_string("%s/", ga_get_real_path(".")));
}

/* True if `path` is a direct child of a temporary directory, and either has the prefix "tmp" or is
 * an existing empty file, as mktemp creates. */
static bool is_mktemp_file(const char *path) {
  ga_string_buffer contents = {0};
  return get_temporary_directory_depth(path) == 1 &&
         (ga_strip_prefix(ga_get_base_name(path), "tmp") || !ga_read_file(path, 0, 1, &contents));
}

bool ga_is_compiler_probe(const ga_compiler_invocation *call, bool is_user_command) {
  const char *output = ga_get_nvcc_option_value(&call->command, "--output-file");
  if (has_invocation_option(call, "--dryrun -###") || ga_has_token("/dev/null NUL nul", output))
    return true;
  if (!call->inputs.count)
    return !has_invocation_option(call, "--options-file --library") && !output;
  const char *input = call->sources.count ? call->sources.items[0] : call->inputs.items[0];
  /* Match the input paths of the compiler checks of Autoconf, CMake and Meson. */
  if (ga_has_token("/dev/null -", input) || ga_strip_prefix(ga_get_base_name(input), "conftest") ||
      has_path_component(ga_get_absolute_path(input), "CMakeScratch CMakeTmp meson-private"))
    return true;
  /* Relocatable device code is not a probe: its architectures must match the device link's. */
  if (!call->outputs.count || call->command.properties & GA_OPTION_DEVICE_LINK)
    return false;
  output = call->outputs.items[0];
  return ga_strip_prefix(ga_get_base_name(output), "conftest") || is_mktemp_file(output) ||
         (!is_user_command && is_temporary_file(output) && is_temporary_file(input));
}

bool ga_is_cmake_compilation(const ga_compiler_invocation *call) {
  const char *output = ga_get_nvcc_option_value(&call->command, "--output-file");
  if (!output)
    return false;
  /* CMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT uses the directory ".o" instead of CMakeFiles. */
  bool is_in_target_directory = (has_path_component(output, "CMakeFiles") &&
                                 (strstr(output, ".dir/") || strstr(output, ".dir\\"))) ||
                                has_path_component(output, ".o");
  bool is_findcuda = strstr(output, "_generated_") || strstr(output, "_intermediate_link");
  return is_in_target_directory &&
         (is_findcuda ||
          has_invocation_option(call, call->is_clang ? "--x"
                                                     : "--forward-unknown-to-host-compiler "
                                                       "-forward-unknown-to-host-compiler"));
}
