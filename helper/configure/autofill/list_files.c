/* Scans a project's CMake files for what CMake cannot report. The scan is approximate, so it only
 * selects a more conservative way to fit; it never supplies an architecture. */
#include "cmake_commands.h"

#define LIST_REFERENCE "${" GA_CMAKE_ARCHITECTURES "}"

/* Returns the variable that `command` sets or extends, or "". */
static const char *get_written_variable(const ga_cmake_command *command) {
  if (ga_string_equals(command->name, "list") &&
      ga_has_token("APPEND PREPEND INSERT", ga_get_cmake_argument(command, 0)))
    return ga_get_cmake_argument(command, 1);
  return ga_string_equals(command->name, "set") ? ga_get_cmake_argument(command, 0) : "";
}

static bool writes_arch_list(const ga_cmake_command *command) {
  return ga_string_equals(get_written_variable(command), GA_CMAKE_ARCHITECTURES);
}

static bool reads_arch_list(const ga_cmake_command *command) {
  return ga_has_cmake_argument(command, LIST_REFERENCE) ||
         (ga_has_token("foreach list", command->name) &&
          ga_has_cmake_argument(command, GA_CMAKE_ARCHITECTURES));
}

static bool writes_cached_default(const ga_cmake_command *command) {
  return ga_string_equals(command->name, "set") && ga_has_cmake_argument(command, "CACHE") &&
         !ga_has_cmake_argument(command, "FORCE");
}

typedef enum { BRANCH_UNRELATED, BRANCH_WITHOUT_LIST, BRANCH_WITH_LIST } branch_condition;

/* Recognises V, DEFINED V and V STREQUAL "" in the condition of `command`, each also after NOT. */
static branch_condition classify_branch_condition(const ga_cmake_command *command) {
  static const char spellings[] =
      GA_CMAKE_ARCHITECTURES " " LIST_REFERENCE " CACHE{" GA_CMAKE_ARCHITECTURES "}";
  for (int i = 0; i < command->arguments.count && ga_has_token("if elseif", command->name); i++) {
    if (!ga_has_token(spellings, command->arguments.items[i]))
      continue;
    int previous = i - 1 - ga_string_equals(ga_get_cmake_argument(command, i - 1), "DEFINED");
    bool is_negated = ga_string_equals(ga_get_cmake_argument(command, previous), "NOT");
    bool tests_empty = ga_string_equals(ga_get_cmake_argument(command, i + 1), "STREQUAL");
    int next = i + 1 + tests_empty;
    if ((previous < 0 || ga_has_token("NOT AND OR", command->arguments.items[previous])) &&
        (next == command->arguments.count ||
         ga_has_token("AND OR", command->arguments.items[next])))
      return is_negated != tests_empty ? BRANCH_WITHOUT_LIST : BRANCH_WITH_LIST;
  }
  return BRANCH_UNRELATED;
}

/* Returns, for each command, whether it has an effect only if the project was given no list. */
static const bool *find_default_commands(const ga_cmake_command_list *commands) {
  bool *is_default = ga_pool_alloc((size_t)commands->count + 1);
  for (int i = 0; i < commands->count; i++) {
    const ga_cmake_command *command = &commands->items[i];
    is_default[i] |= writes_arch_list(command) && writes_cached_default(command);
    branch_condition condition = classify_branch_condition(command);
    if (condition == BRANCH_UNRELATED)
      continue;
    int first = i;
    int end = ga_find_cmake_branch_end(commands, i, "else elseif endif");
    if (condition == BRANCH_WITH_LIST) {
      first = end;
      end = ga_find_cmake_branch_end(commands, i, "endif");
    }
    for (int j = first + 1; j < end; j++)
      is_default[j] = true;
  }
  return is_default;
}

/* Adds the a and f entries of the default list, and of each variable that the default reads. The
 * message has the current values of such variables, which another file may have set. */
static void add_default_variants(const ga_invocation *invocation,
                                 const ga_cmake_command_list *commands, const bool *is_default,
                                 ga_arch_list *archs) {
  ga_string_list tokens = {0};
  for (int i = 0; i < commands->count; i++)
    if (is_default[i] && *get_written_variable(&commands->items[i]))
      ga_string_list_extend(&tokens, commands->items[i].arguments);
  ga_add_variant_archs(tokens, archs);
  for (int i = 0; i < tokens.count; i++) {
    const char *value = ga_get_variable(invocation, ga_format_string("VALUE%s", tokens.items[i]));
    ga_add_variant_archs(ga_split_string(value ? value : "", ";"), archs);
  }
  for (const ga_cmake_command *command = commands->items;
       command < commands->items + commands->count; command++)
    if (ga_string_list_find(&tokens, ga_format_string("${%s}", get_written_variable(command))) >= 0)
      ga_add_variant_archs(command->arguments, archs);
}

static bool has_literal_arch_flag(const ga_cmake_command *command) {
  static const char *const prefixes[] = {"arch=compute_", "arch=sm_", "-arch sm_"};
  const char *text = ga_string_list_join(&command->arguments, " ");
  for (int i = 0; i < GA_ARRAY_LENGTH(prefixes); i++) {
    const char *number = ga_find_after(text, prefixes[i]);
    if (number && ga_is_digit(*number))
      return true;
  }
  return false;
}

static bool sets_properties(const ga_cmake_command *command) {
  return ga_has_token("set_property set_target_properties", command->name);
}

/* Returns the arguments of `command` that become a CMake target's list. */
static ga_string_list get_assigned_list(const ga_cmake_command *command) {
  ga_string_list values = {0};
  int name_index =
      writes_arch_list(command)  ? ga_string_list_find(&command->arguments, GA_CMAKE_ARCHITECTURES)
      : sets_properties(command) ? ga_string_list_find(&command->arguments, "CUDA_ARCHITECTURES")
                                 : -1;
  /* A keyword or the next property's name ends the value. */
  for (int i = name_index + 1; name_index >= 0 && i < command->arguments.count; i++) {
    const char *argument = command->arguments.items[i];
    if (!ga_is_digit(*argument) && !strstr(argument, "${"))
      break;
    ga_string_list_append(&values, argument);
  }
  return values;
}

/* The variables through which the architecture list may reach a CMake target, as ${NAME}. */
typedef struct {
  bool reads_list;
  bool copies_list;
  ga_string_list assigned;          /* Their values become part of a CMake target's list. */
  ga_string_list literal, computed; /* by how the project sets them; a variable can be in both */
} variable_flow;

static void add_variable_flow(const ga_cmake_command *command, variable_flow *flow) {
  flow->reads_list |= reads_arch_list(command) && !ga_has_token("message if elseif", command->name);
  ga_string_list values = get_assigned_list(command);
  if (values.count == 1 && ga_string_equals(values.items[0], LIST_REFERENCE))
    flow->copies_list = true;
  else
    for (int i = 0; i < values.count; i++)
      if (strstr(values.items[i], "${"))
        ga_string_list_append(&flow->assigned, values.items[i]);
  const char *written = get_written_variable(command);
  bool is_computed =
      writes_arch_list(command) || strstr(ga_string_list_join(&command->arguments, " "), "${");
  if (*written)
    ga_string_list_append(is_computed ? &flow->computed : &flow->literal,
                          ga_format_string("${%s}", written));
}

static bool may_derive_arch_list(const variable_flow *flow) {
  for (int i = 0; i < flow->assigned.count && flow->reads_list; i++)
    if (ga_string_list_find(&flow->literal, flow->assigned.items[i]) < 0 ||
        ga_string_list_find(&flow->computed, flow->assigned.items[i]) >= 0)
      return true;
  return false;
}

static void scan_cmake_command(const ga_cmake_command *command, bool is_default,
                               ga_project_usage *usage) {
  bool reads_list = reads_arch_list(command);
  usage->requires_list |= is_default && ga_has_cmake_argument(command, "FATAL_ERROR");
  usage->extends_list |= reads_list && writes_arch_list(command) && !is_default;
  usage->extends_property |= ga_string_equals(command->name, "set_property") &&
                             ga_has_cmake_argument(command, "APPEND") &&
                             ga_has_cmake_argument(command, "CUDA_ARCHITECTURES");
  if (reads_list && writes_cached_default(command) && !writes_arch_list(command))
    ga_string_list_append(&usage->cached_copies, get_written_variable(command));
  usage->has_custom_device_link |=
      ga_has_cmake_argument(command, "-dlink") || ga_has_cmake_argument(command, "--device-link");
  if (sets_properties(command) && has_literal_arch_flag(command))
    ga_string_list_extend(&usage->arch_flag_properties, command->arguments);
  usage->sets_list_policy |= ga_string_equals(command->name, "cmake_policy") &&
                             ga_has_cmake_argument(command, "CMP0104") &&
                             ga_has_cmake_argument(command, "NEW");
  usage->installs_targets |=
      ga_has_token("install export", command->name) && ga_has_cmake_argument(command, "TARGETS");
}

static void scan_list_file(const ga_invocation *invocation, const char *path,
                           ga_project_usage *usage, variable_flow *flow) {
  ga_cmake_command_list commands = ga_parse_cmake_commands(ga_read_small_file(path));
  const bool *is_default = find_default_commands(&commands);
  bool has_default = false;
  for (int i = 0; i < commands.count; i++) {
    has_default |= is_default[i] && writes_arch_list(&commands.items[i]);
    scan_cmake_command(&commands.items[i], is_default[i], usage);
    add_variable_flow(&commands.items[i], flow);
  }
  usage->default_count += has_default;
  if (has_default)
    add_default_variants(invocation, &commands, is_default, &usage->default_variants);
}

ga_project_usage ga_scan_list_files(const ga_invocation *invocation) {
  ga_project_usage usage = {0};
  variable_flow flow = {0};
  for (int i = 1; i < invocation->section_count; i++)
    if (ga_string_equals(invocation->sections[i].kind, "listfile"))
      scan_list_file(invocation, invocation->sections[i].name, &usage, &flow);
  usage.copies_list = flow.copies_list;
  usage.derives_list = may_derive_arch_list(&flow);
  return usage;
}
