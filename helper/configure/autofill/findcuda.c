/* FindCUDA ignores CMAKE_CUDA_ARCHITECTURES. These steps run when FindCUDA selects architecture
 * flags, and before it writes the command for one file or one device link. */
#include "../configure.h"

#define FILE_OPTIONS "CUDA_WRAP_OPTION_NVCC_FLAGS"
#define FINDCUDA_FITTED_FROM "_gpuarch_findcuda_fitted_from"
/* Set if nvlink would select other code from an object than the driver. */
#define RETAINS_JIT_VARIABLE "_gpuarch_findcuda_retains_jit"
#define ADDED_FLAGS_VARIABLE "_gpuarch_findcuda_added_flags"
#define SHARED_FLAGS "CUDA_NVCC_FLAGS"
#define LINK_FLAGS "nvcc_flags"
#define CONFIGURATION_LINES "CUDA_NVCC_FLAGS_CONFIG"

typedef struct {
  const ga_directory_state *state;
  ga_flag_syntax syntax;
  /* The command's flags before and after fitting, in command-line order: the last -arch applies. */
  ga_string_buffer original_flags, flags;
  ga_code_list original_codes, codes; /* the code lists of those flags */
  int features;                       /* see ga_read_flag_features */
  bool has_configuration_flags;       /* One of several configurations names architectures. */
  bool retains_jit;                   /* See ga_fit_options. */
  bool unknown;
} findcuda_command;

static const char *fit_findcuda_flags(findcuda_command *file, const char *text, bool is_active) {
  ga_fitted_text fitted = ga_fit_flag_text(file->state, text, file->syntax);
  if (is_active && text) {
    ga_buffer_append(&file->original_flags, "%s;", text);
    ga_buffer_append(&file->flags, "%s;", fitted.text);
    file->unknown |= fitted.unknown;
  }
  return fitted.text;
}

/* FindCUDA has already written each configuration's flags as a line of CMake code. */
static void fit_configurations(ga_invocation *invocation, findcuda_command *file) {
  const char *text = ga_get_variable(invocation, "_cuda_nvcc_flags_config");
  const char *type = ga_get_variable(invocation, "CMAKE_BUILD_TYPE");
  const char *start =
      ga_format_string("set(CUDA_NVCC_FLAGS_%s ", type ? ga_string_to_upper(type) : "DEBUG");
  bool all_active = ga_is_cmake_true(ga_get_variable(invocation, "_MULTI_CONFIG"));
  ga_string_list lines = ga_split_lines(text ? text : "");
  bool changed = false;
  for (int i = 0; i < lines.count; i++) {
    const char *line = lines.items[i];
    lines.items[i] = fit_findcuda_flags(file, line, all_active || ga_strip_prefix(line, start));
    changed |= lines.items[i] != line;
    file->has_configuration_flags |=
        all_active && ga_read_flag_text(file->state, lines.items[i]).codes.count;
  }
  if (changed)
    ga_emit_set_variable(invocation, "_cuda_nvcc_flags_config", ga_string_list_join(&lines, "\n"));
  if (changed) /* FindCUDA has already copied the lines for this file. */
    ga_emit_set_variable(invocation, CONFIGURATION_LINES, ga_string_list_join(&lines, "\n"));
}

static void fit_findcuda_variable(ga_invocation *invocation, findcuda_command *file,
                                  const char *name, bool is_active) {
  const char *text = ga_get_variable(invocation, name);
  const char *fitted = fit_findcuda_flags(file, text, is_active);
  if (fitted != text)
    ga_emit_set_variable(invocation, name, fitted);
}

/* Hooks.cmake restores the original flags after FindCUDA has written the file's command. */
static void fit_shared_flags(ga_invocation *invocation, findcuda_command *file) {
  const char *text = ga_get_variable(invocation, SHARED_FLAGS);
  const char *fitted = fit_findcuda_flags(file, text, true);
  if (fitted == text)
    return;
  ga_emit_set_variable(invocation, GA_ORIGINAL_PREFIX SHARED_FLAGS, text);
  ga_emit_set_variable(invocation, SHARED_FLAGS, fitted);
}

/* The device link wraps each token of these variables in a generator expression, so its own step
 * cannot fit them. */
static void fit_configuration_variables(ga_invocation *invocation, findcuda_command *file) {
  const ga_string_list *names = &invocation->sections->fields.keys;
  for (int i = 0; i < names->count; i++)
    if (ga_strip_prefix(names->items[i], SHARED_FLAGS "_") &&
        !ga_string_equals(names->items[i], CONFIGURATION_LINES))
      fit_findcuda_variable(invocation, file, names->items[i], false);
}

/* FILE_OPTIONS may already have changed in this step, so the new flags are appended to its
 * fitted value. */
static void add_findcuda_flags(ga_invocation *invocation, const findcuda_command *file,
                               const char *added_flags) {
  const char *existing =
      ga_fit_flag_text(file->state, ga_get_variable(invocation, FILE_OPTIONS), file->syntax).text;
  ga_emit_set_variable(invocation, FILE_OPTIONS,
                       existing ? ga_format_string("%s;%s", added_flags, existing) : added_flags);
}

/* Returns the code list for the command of `file`: the fitted `original_codes`, or the selected
 * architectures if the command has no architecture flags. */
static ga_code_list select_findcuda_codes(const findcuda_command *file, const char *format) {
  const ga_directory_state *state = file->state;
  ga_fit_parameters fitting = ga_get_fit_parameters(state);
  bool is_single_output = file->syntax != GA_FLAGS_IN_LIST;
  bool is_link = ga_string_equals(format, "-dlink");
  /* Under -dlto, a compile allows only one -arch, whereas a device link accepts -gencode. */
  bool has_dlto = file->features & GA_FEATURE_DLTO && !is_link;
  ga_fit_options options = {.is_supplied = !file->original_codes.count,
                            .retains_jit = file->retains_jit};
  if (file->unknown || file->has_configuration_flags ||
      (options.is_supplied ? !state->fits_project_lists && !state->user_specified
                           : !state->fits_project_lists || is_single_output || has_dlto))
    return file->codes;
  /* The device link's flags are not known yet. */
  if (ga_string_equals(format, "-dc") || (file->features & GA_FEATURE_RELOCATABLE && !is_link))
    options.link_targets = ga_list_possible_link_targets(&fitting);
  if (!options.is_supplied)
    return ga_fit_codes(&fitting, &options, &file->original_codes);
  if ((is_single_output || has_dlto) && fitting.selected_archs.count) {
    fitting.selected_archs.count = 1;
    fitting.selected_archs.items->code_kinds = !is_single_output ? GA_REAL_AND_VIRTUAL
                                               : ga_string_equals(format, "-ptx") ? GA_VIRTUAL
                                                                                  : GA_REAL;
  }
  return ga_convert_archs_to_codes(&fitting.selected_archs);
}

/* Returns the flags that the command of `file` needs in addition to its fitted flags, or "". */
static const char *format_added_flags(const findcuda_command *file, const ga_code_list *missing) {
  ga_arch_flags syntax = {.is_short_form = file->features & GA_FEATURE_DLTO};
  ga_string_list flags = ga_format_code_flags(&syntax, missing);
  if (file->features & GA_FEATURE_FATAL_WARNINGS && ga_replaces_jit(&file->codes, missing))
    ga_string_list_append(&flags, GA_DISABLE_PTXAS_WARNINGS);
  const char *code_flag = ga_format_cubin_code_flag(&file->codes);
  if (code_flag && file->syntax == GA_FLAGS_FOR_CUBIN)
    ga_string_list_append(&flags, code_flag);
  return ga_string_list_join(&flags, ";");
}

static void read_findcuda_codes(findcuda_command *file) {
  file->original_codes = ga_read_flag_text(file->state, file->original_flags.bytes).codes;
  file->codes = ga_read_flag_text(file->state, file->flags.bytes).codes;
  file->features = ga_read_flag_features(file->flags.bytes);
}

static void read_link_configuration_flags(const ga_invocation *invocation, findcuda_command *link) {
  const char *type = ga_get_variable(invocation, "CMAKE_BUILD_TYPE");
  bool all_active = ga_is_cmake_true(ga_get_variable(invocation, "_MULTI_CONFIG"));
  const ga_string_map *fields = &invocation->sections->fields;
  for (int i = 0; i < fields->keys.count; i++) {
    const char *configuration = ga_strip_prefix(fields->keys.items[i], SHARED_FLAGS "_");
    if (!configuration || ga_string_equals(fields->keys.items[i], CONFIGURATION_LINES))
      continue;
    const char *text = fields->values.items[i];
    fit_findcuda_flags(link, text,
                       type && ga_string_equals(configuration, ga_string_to_upper(type)));
    link->has_configuration_flags |= all_active && ga_read_flag_text(link->state, text).codes.count;
  }
}

void ga_run_findcuda_link_step(ga_invocation *invocation) {
  findcuda_command link = {.state = &invocation->state,
                           .syntax = GA_FLAGS_IN_LIST,
                           .retains_jit =
                               ga_get_variable(invocation, RETAINS_JIT_VARIABLE) != NULL};
  const char *text = ga_get_variable(invocation, LINK_FLAGS);
  if (!text || !link.state->cmake_value)
    return;
  ga_string_list items = ga_split_string(text, ";");
  ga_string_list unconditional = {0};
  for (int i = 0; i < items.count; i++)
    if (!ga_strip_prefix(items.items[i], "$<$<CONFIG:"))
      ga_string_list_append(&unconditional, items.items[i]);
  read_link_configuration_flags(invocation, &link);
  fit_findcuda_flags(&link, ga_string_list_join(&unconditional, ";"), true);
  read_findcuda_codes(&link);
  ga_code_list codes = select_findcuda_codes(&link, "-dlink");
  ga_code_list missing = ga_code_list_subtract(&codes, &link.codes);
  ga_string_list flags = ga_format_code_flags(&(ga_arch_flags){0}, &missing);
  ga_string_list_append(&flags, ga_fit_flag_text(link.state, text, link.syntax).text);
  ga_emit_set_variable(invocation, LINK_FLAGS, ga_string_list_join(&flags, ";"));
}

/* Returns the architectures before fitting, for the audit's report. The files of one call share
 * their options, so those of `file` may have been fitted and extended for an earlier file. */
static ga_arch_list update_original_arch_list(ga_invocation *invocation,
                                              const findcuda_command *file,
                                              const ga_code_list *fitted_codes) {
  ga_arch_list before = ga_arch_list_parse(ga_get_variable(invocation, FINDCUDA_FITTED_FROM));
  if (ga_code_list_equals(fitted_codes, &file->original_codes))
    return before;
  ga_code_list added =
      ga_read_flag_text(file->state, ga_get_variable(invocation, ADDED_FLAGS_VARIABLE)).codes;
  ga_code_list project_codes = ga_code_list_subtract(&file->original_codes, &added);
  ga_arch_list original = ga_convert_codes_to_archs(&project_codes);
  ga_arch_list_merge(&before, &original);
  ga_emit_set_variable(invocation, FINDCUDA_FITTED_FROM, ga_arch_list_format(&before));
  return before;
}

/* A device link without machine code references libcudadevrt, so the host link needs it. */
static void retain_jit_in_device_links(ga_invocation *invocation) {
  const char *runtime = ga_get_variable(invocation, "CUDA_cudadevrt_LIBRARY");
  const char *libraries = ga_get_variable(invocation, "CUDA_LIBRARIES");
  ga_emit_set_variable(invocation, RETAINS_JIT_VARIABLE, "TRUE");
  if (ga_is_cmake_true(runtime) && libraries && !strstr(libraries, runtime))
    ga_emit_set_variable(invocation, "CUDA_LIBRARIES",
                         ga_format_string("%s;%s", runtime, libraries));
}

void ga_run_findcuda_step(ga_invocation *invocation) {
  const ga_directory_state *state = &invocation->state;
  bool compiler_matches = (state->clang && !state->autofill) ||
                          ga_adopt_project_compiler(invocation, "CUDA_NVCC_EXECUTABLE");
  ga_report_deferred_messages(invocation);
  if (!compiler_matches || !state->cmake_value)
    return;
  const char *format = ga_get_variable(invocation, "format_flag");
  findcuda_command file = {.state = state,
                           .syntax = ga_string_equals(format, "-ptx")     ? GA_FLAGS_FOR_PTX
                                     : ga_string_equals(format, "-cubin") ? GA_FLAGS_FOR_CUBIN
                                                                          : GA_FLAGS_IN_LIST};
  fit_shared_flags(invocation, &file);
  fit_findcuda_variable(invocation, &file, FILE_OPTIONS, true);
  if (ga_has_token("-c -dc", format)) /* Only object files use per-configuration flags. */
    fit_configurations(invocation, &file);
  if (ga_string_equals(format, "-dc"))
    fit_configuration_variables(invocation, &file);
  read_findcuda_codes(&file);
  ga_arch_list gpus = ga_get_fit_parameters(state).gpus;
  if (state->fits_project_lists && ga_string_equals(format, "-dc") &&
      ga_is_linker_dependent(&file.original_codes, &gpus, false))
    retain_jit_in_device_links(invocation);
  ga_code_list codes = select_findcuda_codes(&file, format);
  ga_code_list missing = ga_code_list_subtract(&codes, &file.codes);
  const char *added_flags = format_added_flags(&file, &missing);
  if (*added_flags) {
    add_findcuda_flags(invocation, &file, added_flags);
    ga_emit_set_variable(invocation, ADDED_FLAGS_VARIABLE, added_flags);
  }
  ga_arch_list before = update_original_arch_list(invocation, &file, &codes);
  ga_buffer_append(&file.flags, "%s", added_flags);
  file.codes = ga_read_flag_text(state, file.flags.bytes).codes;
  ga_arch_list archs = ga_convert_codes_to_archs(&file.codes);
  ga_string_list flags = ga_format_code_flags(&(ga_arch_flags){0}, &file.codes);
  const char *directory = ga_get_variable(invocation, "cuda_compile_intermediate_directory");
  const char *name = "FindCUDA"; /* `directory` is .../CMakeFiles/TARGET.dir/... */
  while ((directory = ga_find_after(directory, "/CMakeFiles/")))
    name = strstr(directory, ".dir")
               ? ga_copy_substring(directory, (size_t)(strstr(directory, ".dir") - directory))
               : name;
  ga_emit_action(invocation, "record", "findcuda",
                 ga_format_string("%s\nSTATE_FILE=%s\nLIST=%s\nFITTED_FROM=%s\nFLAGS=%s",
                                  ga_escape_unprintable(name),
                                  ga_get_variable(invocation, "_STATE_FILE"),
                                  file.unknown ? "unknown" : ga_arch_list_format(&archs),
                                  ga_arch_list_format(&before), ga_string_list_join(&flags, " ")),
                 NULL);
}

/* Most copies of cuda_select_nvcc_arch_flags reject 10.0 and above. This step substitutes 9.0 in
 * arch_name to pass the validation, and Hooks.cmake then restores the capability in arch_bin. */
void ga_run_select_nvcc_arch_step(ga_invocation *invocation) {
  const char *entry = ga_get_variable(invocation, "_ENTRY");
  const char *suffix = entry;
  int cc = entry ? ga_consume_capability(&suffix) : 0;
  if (cc < 100 || (*suffix && !ga_string_equals(suffix, "+PTX")))
    return;
  ga_emit_set_variable(invocation, "arch_name", ga_format_string("9.0%s", suffix));
  ga_emit_set_variable(invocation, "_gpuarch_select_entry", ga_format_capability(cc));
}
