/* Parses a protocol message. configure.h describes its format. */
#include "configure.h"

enum { MAX_PROTOCOL_MESSAGE_SIZE = 256 << 20 };

const char *ga_get_field(const ga_section *section, const char *name) {
  const char *value = ga_string_map_get(&section->fields, name);
  return value && value[strspn(value, " \t\r\n")] ? value : NULL;
}

const char *ga_get_variable(const ga_invocation *invocation, const char *name) {
  return ga_get_field(invocation->sections, name);
}

ga_cache_entry *ga_get_cache_entry(ga_invocation *invocation, const char *name) {
  for (int i = 0; i < invocation->cache_count; i++)
    if (ga_string_equals(invocation->cache[i].name, name))
      return &invocation->cache[i];
  ga_cache_entry absent = {name, NULL, NULL};
  GA_ARRAY_APPEND(invocation->cache, invocation->cache_count, absent);
  return &invocation->cache[invocation->cache_count - 1];
}

bool ga_has_record(const ga_invocation *invocation, const char *kind, const char *name) {
  /* All record sections precede the first directory section. */
  for (int i = 0; i < invocation->section_count &&
                  !ga_string_equals(invocation->sections[i].kind, "directory");
       i++)
    if (ga_string_equals(invocation->sections[i].kind, kind) &&
        ga_string_equals(invocation->sections[i].name, name))
      return true;
  return false;
}

ga_directory_state ga_parse_directory_state(const ga_section *section) {
  const char *flag_names = ga_get_field(section, "_flags");
#define GA_READ_TEXT(name) ga_get_field(section, "_" #name),
#define GA_READ_FLAG(name) flag_names &&ga_has_token(flag_names, #name),
  return (ga_directory_state){GA_STATE_FIELDS(GA_READ_TEXT) GA_STATE_FLAGS(GA_READ_FLAG) NULL};
}

ga_fit_parameters ga_get_fit_parameters(const ga_directory_state *state) {
  if (state->fitting)
    return *state->fitting;
  ga_selection_rules *rules = ga_pool_alloc(sizeof *rules);
  rules->supported_archs = ga_arch_list_parse(state->toolkit_archs);
  rules->is_clang = state->clang;
  rules->has_tegra = state->tegra;
  return (ga_fit_parameters){.rules = rules,
                             .gpus = ga_arch_list_parse(state->fitting_gpus),
                             .selected_archs = ga_arch_list_parse(state->archs),
                             .should_narrow = state->narrow,
                             .requested_archs = ga_arch_list_parse(state->requested_archs)};
}

bool ga_is_cmake_version_at_least(const ga_section *scope, const char *name, const char *version) {
  const char *actual = ga_get_field(scope, name);
  return actual && ga_parse_cuda_version(actual) >= ga_parse_cuda_version(version);
}

void ga_append_field(ga_string_buffer *text, const char *name, const char *value) {
  ga_buffer_append(text, "%s=", name);
  for (; value && *value; value++)
    ga_buffer_append_bytes(text, *value == '\n' ? "\n " : value, *value == '\n' ? 2 : 1);
  ga_buffer_append_bytes(text, "\n", 1);
}

/* Consumes one NAME=VALUE entry from `*rest`, and joins its continuation lines in place. */
static char *consume_entry(char **rest) {
  char *entry = *rest;
  char *to = entry;
  char *from = entry;
  for (; *from && (*from != '\n' || from[1] == ' '); from += 1 + (*from == '\n'))
    if (*from != '\r' || from[1] != '\n')
      *to++ = *from;
  *rest = from + (*from != '\0');
  *to = '\0';
  return entry;
}

static void parse_records(ga_invocation *invocation, char *text) {
  while (*text) {
    char *name = consume_entry(&text);
    char *value = strchr(name, '=');
    if (!value)
      continue;
    *value++ = '\0';
    ga_section section = {.kind = name, .name = value};
    if (!name[strspn(name, "abcdefghijklmnopqrstuvwxyz")])
      GA_ARRAY_APPEND(invocation->sections, invocation->section_count, section);
    else if (invocation->section_count)
      ga_string_map_set(&invocation->sections[invocation->section_count - 1].fields, name, value);
  }
}

/* Returns NAME if `field` is KIND{NAME}, or NULL. */
static const char *parse_braced_name(const char *field, const char *kind) {
  const char *name = ga_strip_prefix(field, kind);
  return name ? ga_copy_substring(name, strcspn(name, "}")) : NULL;
}

static void read_cache_value(ga_invocation *invocation, const char *name, const char *value) {
  ga_get_cache_entry(invocation, name)->value = *value ? value : NULL;
  if (ga_strip_prefix(ga_string_to_upper(name), "GPUARCH_") && !ga_strip_prefix(name, "GPUARCH_"))
    ga_string_map_set(&invocation->context->explicit_settings, name,
                      value); /* stored to warn about the letter case */
}

static void dispatch_field(ga_invocation *invocation, const char *field, const char *value) {
  ga_context *context = invocation->context;
  const char *name;
  if ((name = parse_braced_name(field, "ENV{")))
    ga_os_set_env(name, value);
  else if ((name = parse_braced_name(field, "UNSET{")))
    ga_os_set_env(name, NULL);
  else if ((name = parse_braced_name(field, "CACHE{")))
    read_cache_value(invocation, name, value);
  else if ((name = parse_braced_name(field, "HELP{")))
    ga_get_cache_entry(invocation, name)->help = value;
  else if ((name = ga_strip_prefix(field, GA_STORED_CACHE_PREFIX)))
    ga_string_map_set(&context->cache, name, value);
  else if (ga_strip_prefix(field, "GPUARCH_"))
    ga_string_map_set(&context->explicit_settings, field, value);
}

/* The directories that CMake searches for nvcc before PATH. Under a sysroot they belong to the
 * target machine. */
static ga_string_list get_cmake_program_directories(ga_invocation *invocation) {
  ga_string_list directories = {0};
  if (ga_get_variable(invocation, "CMAKE_SYSROOT") ||
      ga_get_variable(invocation, "CMAKE_FIND_ROOT_PATH"))
    return directories;
  for (int i = 0; i < 4; i++) {
    bool is_prefix = i % 2 == 0;
    bool is_variable = i < 2;
    const char *name = is_prefix ? "CMAKE_PREFIX_PATH" : "CMAKE_PROGRAM_PATH";
    const char *list =
        is_variable ? ga_get_variable(invocation, name) : ga_get_env(invocation->context, name);
    for (ga_string_list items =
             ga_split_string(list ? list : "", is_variable ? ";" : GA_PATH_SEPARATOR);
         items.count; items.count--)
      ga_string_list_append(&directories,
                            ga_format_string("%s%s", *items.items++, is_prefix ? "/bin" : ""));
  }
  return directories;
}

/* Returns the toolkit directory of the Visual Studio generator, which overrides all other settings.
 */
static const char *find_visual_studio_toolkit(ga_invocation *invocation) {
  const char *directory = ga_get_variable(invocation, "CMAKE_VS_PLATFORM_TOOLSET_CUDA_CUSTOM_DIR");
  const char *version = ga_get_variable(invocation, "CMAKE_VS_PLATFORM_TOOLSET_CUDA");
  const char *user_specified =
      ga_find_after(ga_get_variable(invocation, "CMAKE_GENERATOR_TOOLSET"), "cuda=");
  if (user_specified && !directory && !version) /* project() has not parsed the toolset yet. */
    *(ga_is_digit(*user_specified) ? &version : &directory) =
        ga_copy_substring(user_specified, strcspn(user_specified, ","));
  if (directory)
    return ga_find_nvcc_in_root(ga_format_string("%s/nvcc", directory))
               ? ga_format_string("%s/nvcc", directory)
               : directory;
  if (!version)
    return NULL;
  int expected = ga_parse_cuda_version(version);
  directory = ga_get_env(invocation->context, ga_format_string("CUDA_PATH_V%d_%d", expected / 1000,
                                                               expected % 1000 / 10));
  ga_toolkit_list installed =
      directory ? (ga_toolkit_list){0} : ga_list_installed_toolkits(invocation->context);
  for (int i = 0; i < installed.count; i++)
    directory = installed.items[i].version == expected ? installed.items[i].root : directory;
  return directory ? directory : ga_format_string("CUDA %s", version);
}

static const char *get_first_true_variable(const ga_invocation *invocation, const char *names) {
  for (ga_string_list items = ga_split_string(names, " "); items.count;
       items.count--, items.items++)
    if (ga_is_cmake_true(ga_get_variable(invocation, *items.items)))
      return ga_get_variable(invocation, *items.items);
  return NULL;
}

static void read_build_properties(ga_invocation *invocation, ga_build_info *build) {
  static const char *const toolkit_variables[GA_TOOLKIT_VARIABLE_COUNT] = {
      "CMAKE_VS_PLATFORM_TOOLSET_CUDA", "CMAKE_CUDA_COMPILER", "CUDAToolkit_ROOT",
      "CUDA_TOOLKIT_ROOT_DIR"};
  for (int way = 0; way < GA_TOOLKIT_VARIABLE_COUNT; way++)
    build->toolkit_variables[way] = (ga_setting_value){
        get_first_true_variable(invocation, toolkit_variables[way]), toolkit_variables[way], 0};
  if (ga_string_equals(invocation->sections->name, "find")) {
    invocation->context->timeout_seconds = 10; /* The settings are not loaded yet. */
    build->toolkit_variables[GA_TOOLKIT_BY_TOOLSET].text = find_visual_studio_toolkit(invocation);
    /* project() defines CMAKE_CROSSCOMPILING, and also the CUDA toolset if Visual Studio's CUDA
     * integration is installed. */
    if (ga_strip_prefix(ga_get_variable(invocation, "CMAKE_GENERATOR"), "Visual Studio") &&
        ga_get_variable(invocation, "CMAKE_CROSSCOMPILING") &&
        !build->toolkit_variables[GA_TOOLKIT_BY_TOOLSET].text)
      build->no_toolkit_reason =
          "this Visual Studio has no CUDA integration. Install that component of the toolkit, or "
          "reconfigure with --fresh and -T cuda=DIRECTORY or with -G Ninja";
  }
  build->source_directory = ga_get_variable(invocation, "CMAKE_SOURCE_DIR");
  build->work_directory = ga_get_variable(invocation, "_WORK_DIRECTORY");
  build->target_system = ga_get_variable(invocation, "CMAKE_SYSTEM_NAME");
  build->target_cpu = ga_get_variable(invocation, "CMAKE_SYSTEM_PROCESSOR");
  build->program_directories = get_cmake_program_directories(invocation);
  build->is_compiler_locked = build->toolkit_variables[GA_TOOLKIT_BY_COMPILER].text &&
                              ga_get_variable(invocation, "_IDENTIFIED");
  build->uses_toolkit = ga_get_variable(invocation, "CUDAToolkit_BIN_DIR") != NULL;
  build->cxx_compiler = ga_get_variable(invocation, "CMAKE_CXX_COMPILER");
  build->mpi_wrapper =
      get_first_true_variable(invocation, "MPI_C_COMPILER MPI_CXX_COMPILER MPI_Fortran_COMPILER");
  build->mpi_launcher = get_first_true_variable(invocation, "MPIEXEC_EXECUTABLE");
  build->mpi_home = ga_get_variable(invocation, "MPI_HOME");
  build->mpi_suffix = ga_get_variable(invocation, "MPI_EXECUTABLE_SUFFIX");
}

bool ga_read_invocation(ga_invocation *invocation, const char *path) {
  ga_string_buffer text = {0};
  const char *failure = ga_read_file(path, MAX_PROTOCOL_MESSAGE_SIZE, 10, &text);
  if (!failure && text.size)
    parse_records(invocation, text.bytes);
  if (!invocation->section_count || !ga_string_equals(invocation->sections->kind, "step"))
    return ga_report_error(invocation->context, GA_EXIT_BAD_INPUT,
                           "%s is not a request of the module: %s.", ga_escape_unprintable(path),
                           failure ? failure : "it does not start with step=");
  for (int r = 0; r < invocation->section_count; r++) {
    const ga_section *section = &invocation->sections[r];
    for (int i = 0;
         i < section->fields.keys.count && (!r || ga_string_equals(section->kind, "environment"));
         i++)
      dispatch_field(invocation, section->fields.keys.items[i], section->fields.values.items[i]);
  }
  invocation->state = ga_parse_directory_state(invocation->sections);
  read_build_properties(invocation, &invocation->context->build);
  return true;
}

/* Appends the environment variables that the step read to the message at `path`, so that the
 * message can be replayed without that environment. */
void ga_record_environment(const ga_invocation *invocation, const char *path) {
  const ga_section *last = &invocation->sections[invocation->section_count - 1];
  if (!ga_string_equals(invocation->sections->name, "find") ||
      ga_string_equals(last->kind, "environment"))
    return;
  ga_string_buffer text = {0};
  ga_buffer_append(&text, "\nenvironment=\n");
  for (ga_string_list names = invocation->context->env_dependencies; names.count;
       names.count--, names.items++) {
    const char *value = ga_os_get_env(*names.items);
    ga_append_field(&text, ga_format_string("%s{%s}", value ? "ENV" : "UNSET", *names.items),
                    value);
  }
  ga_append_to_file(path, ga_buffer_get_string(&text));
}
