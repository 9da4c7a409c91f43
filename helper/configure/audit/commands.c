/* Reconstructs the architectures in the compile command of each CUDA file, in each configuration:
 * the CUDA_ARCHITECTURES property, and the flags of the directory, the CMake target, its libraries
 * and the file. */
#include "project.h"

/* State for reading the compile commands of one CMake target in one configuration. */
typedef struct {
  const ga_cmake_target *target;
  ga_directory_state state; /* a copy that reads flags without fitting them */
  ga_expression_scope scope;
  ga_linked_libraries libraries;
  ga_fitted_text property;
  /* Flags common to all files of `target`, indexed by [is_original][includes_conditional]. The
   * original flags are NULL unless they were requested. */
  const char *flags[2][2];
} command_reader;

typedef struct {
  bool is_original, includes_conditional;
} flag_selection;

static const char *evaluate_property(const command_reader *reader, const ga_section *section,
                                     const char *property, flag_selection selection) {
  ga_expression_scope scope = reader->scope;
  scope.includes_conditional = selection.includes_conditional;
  return ga_evaluate_expressions(ga_get_flag_field(section, property, selection.is_original),
                                 scope);
}

static void append_flags_if_relevant(ga_string_buffer *flags, const char *text) {
  if (ga_may_contain_arch_flags(text))
    ga_buffer_append(flags, "%s;", text);
}

/* Removes duplicate -arch options as CMake does, because nvcc uses the last one. */
static const char *remove_repeated_options(const char *options) {
  ga_string_list items = ga_split_string(options, ";");
  ga_string_list unique = {0};
  for (int i = 0; i < items.count; i++)
    if (!ga_find_after(items.items[i], "-arch=") ||
        ga_string_list_find(&unique, items.items[i]) < 0)
      ga_string_list_append(&unique, items.items[i]);
  return ga_string_list_join(&unique, ";");
}

/* Returns the flags in command-line order, because nvcc uses the last of several -arch flags. */
static const char *collect_target_flags(const command_reader *reader, flag_selection selection) {
  const ga_cmake_target *target = reader->target;
  ga_string_buffer flags = {0};
  ga_string_buffer options = {0};
  append_flags_if_relevant(
      &flags, ga_get_directory_flags(target, reader->scope.configuration, selection.is_original));
  append_flags_if_relevant(
      &flags, ga_get_flag_field(target->properties, "COMPILE_FLAGS", selection.is_original));
  append_flags_if_relevant(
      &options, evaluate_property(reader, target->properties, "COMPILE_OPTIONS", selection));
  for (int i = 0; i < reader->libraries.count; i++)
    if (selection.includes_conditional || !reader->libraries.items[i].is_conditional)
      append_flags_if_relevant(
          &options, evaluate_property(reader, reader->libraries.items[i].library->properties,
                                      "INTERFACE_COMPILE_OPTIONS", selection));
  append_flags_if_relevant(&flags, remove_repeated_options(ga_buffer_get_string(&options)));
  return ga_buffer_get_string(&flags);
}

static ga_fitted_text read_file_flags(const command_reader *reader, const ga_section *source,
                                      flag_selection selection) {
  ga_string_buffer flags = {0};
  append_flags_if_relevant(&flags,
                           reader->flags[selection.is_original][selection.includes_conditional]);
  if (source) {
    append_flags_if_relevant(&flags, evaluate_property(reader, source, "COMPILE_FLAGS", selection));
    append_flags_if_relevant(&flags,
                             evaluate_property(reader, source, "COMPILE_OPTIONS", selection));
  }
  return ga_read_flag_text(&reader->state, ga_buffer_get_string(&flags));
}

/* `source` is NULL for a file from a library's INTERFACE_SOURCES. */
static ga_file_group read_file_command(const command_reader *reader, const ga_section *source) {
  ga_fitted_text certain = read_file_flags(reader, source, (flag_selection){false, false});
  ga_fitted_text possible = read_file_flags(reader, source, (flag_selection){false, true});
  ga_file_group group = {.has_arch_flags = possible.after.count > 0,
                         .has_conditional_flags =
                             !ga_arch_list_equals(&certain.after, &possible.after),
                         .is_unreadable = reader->property.unknown || certain.unknown ||
                                          reader->target->has_hidden_arch_flags};
  if (reader->flags[true][true]) {
    group.original_codes = read_file_flags(reader, source, (flag_selection){true, false}).codes;
    group.possible_codes = read_file_flags(reader, source, (flag_selection){true, true}).codes;
  }
  ga_arch_list_merge(&group.archs, &reader->property.after);
  /* A conditional -arch may override an unconditional one, so only the code list entries that are
   * in both `certain` and `possible` are recorded. */
  ga_code_list overridden = ga_code_list_subtract(&certain.codes, &possible.codes);
  group.flag_codes = ga_code_list_subtract(&certain.codes, &overridden);
  ga_arch_list flag_archs = ga_convert_codes_to_archs(&group.flag_codes);
  ga_arch_list_merge(&group.archs, &flag_archs);
  return group;
}

static bool have_same_command(const ga_file_group *left, const ga_file_group *right) {
  return ga_arch_list_equals(&left->archs, &right->archs) &&
         ga_find_lower_ptx_level(&left->flag_codes) ==
             ga_find_lower_ptx_level(&right->flag_codes) &&
         ga_code_list_equals(&left->original_codes, &right->original_codes) &&
         ga_code_list_equals(&left->possible_codes, &right->possible_codes) &&
         left->is_unreadable == right->is_unreadable &&
         left->has_conditional_flags == right->has_conditional_flags;
}

/* Adds `source` to a matching or new group. The groups from index `first` belong to the
 * configuration of `reader`. */
static void add_cuda_file(const command_reader *reader, ga_cmake_target *target, int first,
                          ga_section *source) {
  ga_file_group command = read_file_command(reader, source);
  int index = first;
  while (index < target->group_count && !have_same_command(&target->groups[index], &command))
    index++;
  if (index == target->group_count) {
    command.configuration = reader->scope.configuration;
    GA_ARRAY_APPEND(target->groups, target->group_count, command);
  }
  ga_file_group *group = &target->groups[index];
  group->has_arch_flags |= command.has_arch_flags;
  if (source)
    GA_ARRAY_APPEND(group->sources, group->source_count, source);
}

static int read_property_features(const command_reader *reader, const ga_section *section,
                                  const char *property) {
  return ga_read_flag_features(
      evaluate_property(reader, section, property, (flag_selection){false, true}));
}

static int read_section_features(const command_reader *reader, const ga_section *section) {
  return read_property_features(reader, section, "COMPILE_FLAGS") |
         read_property_features(reader, section, "COMPILE_OPTIONS");
}

static int read_target_features(const command_reader *reader) {
  const ga_cmake_target *target = reader->target;
  int features =
      ga_read_flag_features(ga_get_directory_flags(target, reader->scope.configuration, false)) |
      read_section_features(reader, target->properties);
  if (ga_is_cmake_true(ga_get_field(target->properties, "COMPILE_WARNING_AS_ERROR")))
    features |= GA_FEATURE_FATAL_WARNINGS;
  for (int i = 0; i < reader->libraries.count; i++)
    features |= read_property_features(reader, reader->libraries.items[i].library->properties,
                                       "INTERFACE_COMPILE_OPTIONS");
  for (int i = 0; i < target->source_count; i++)
    features |= read_section_features(reader, &target->sources[i]);
  return features;
}

static bool inherits_cuda_file(const command_reader *reader) {
  for (int i = 0; i < reader->libraries.count; i++) {
    const ga_section *library = reader->libraries.items[i].library->properties;
    if (strstr(ga_format_string("%s;", evaluate_property(reader, library, "INTERFACE_SOURCES",
                                                         (flag_selection){false, true})),
               ".cu;"))
      return ga_get_field(reader->target->directory, "CMAKE_CUDA_COMPILER_LOADED") != NULL;
  }
  return false;
}

static void read_configuration(const ga_project *project, ga_cmake_target *target, int index,
                               bool reads_original) {
  command_reader reader = {.target = target,
                           .libraries = ga_find_contributing_libraries(project, target, index)};
  if (target->state)
    reader.state = *target->state;
  reader.state.fits_project_lists = false;
  reader.scope = (ga_expression_scope){project->configurations.items[index], reader.state.clang,
                                       false, target->name};
  reader.property = ga_fit_arch_list_text(
      &reader.state, ga_get_field(target->properties, GA_ARCHITECTURES_PROPERTY));
  for (int is_original = 0; is_original <= reads_original; is_original++) {
    reader.flags[is_original][false] =
        collect_target_flags(&reader, (flag_selection){is_original, false});
    reader.flags[is_original][true] =
        collect_target_flags(&reader, (flag_selection){is_original, true});
  }
  if (reads_original)
    target->flag_features |= read_target_features(&reader);

  int first = target->group_count;
  bool has_expressions = ga_find_after(ga_get_field(target->properties, "SOURCES"), "$<");
  const char *active =
      evaluate_property(&reader, target->properties, "SOURCES", (flag_selection){false, true});
  for (ga_section *source = target->sources; source < target->sources + target->source_count;
       source++)
    if (ga_string_equals(ga_get_field(source, "LANGUAGE"), "CUDA") &&
        (!has_expressions || strstr(active, source->name)))
      add_cuda_file(&reader, target, first, source);
  if (inherits_cuda_file(&reader))
    add_cuda_file(&reader, target, first, NULL);
}

/* Keeps only the first configuration's file groups if all configurations have the same groups. */
static void merge_configurations(ga_cmake_target *target, int configuration_count) {
  int period = target->group_count / configuration_count;
  if (period * configuration_count != target->group_count)
    return;
  for (int i = period; i < target->group_count; i++)
    if (!have_same_command(&target->groups[i], &target->groups[i - period]) ||
        target->groups[i].configuration == target->groups[i - period].configuration)
      return;
  target->group_count = period;
  for (int i = 0; i < period; i++)
    target->groups[i].configuration = NULL;
}

static void read_file_groups(const ga_project *project, ga_cmake_target *target,
                             bool reads_original) {
  if (!ga_is_compilable_cmake_target(target))
    return;
  target->groups = NULL;
  target->group_count = 0;
  for (int i = 0; i < project->configurations.count; i++)
    read_configuration(project, target, i, reads_original);
  merge_configurations(target, project->configurations.count);
}

void ga_read_compile_commands(const ga_project *project, ga_cmake_target *target) {
  read_file_groups(project, target, false);
}

void ga_read_original_commands(const ga_project *project, ga_cmake_target *target) {
  read_file_groups(project, target, true);
}
