/* Splits compiler flags as a shell does, and parses them with the table of nvcc's options. */
#include "arch.h"

ga_string_list ga_split_flags(const char *flags, ga_string_list *raw_arguments) {
  ga_string_list arguments = {0};
  while (*(flags += strspn(flags, " \t\r\n;"))) {
    const char *start = flags;
    ga_string_buffer argument = {0};
    for (char quote = 0; *flags && (quote || !strchr(" \t\r\n;", *flags)); flags++)
      if (*flags == quote)
        quote = 0;
      else if (!quote && (*flags == '"' || *flags == '\''))
        quote = *flags;
      else
        ga_buffer_append_bytes(&argument, *flags == '\\' && flags[1] == '"' ? ++flags : flags, 1);
    ga_string_list_append(&arguments, ga_buffer_get_string(&argument));
    if (raw_arguments)
      ga_string_list_append(raw_arguments, ga_copy_substring(start, (size_t)(flags - start)));
  }
  return arguments;
}

const ga_nvcc_option *ga_lookup_nvcc_option(const char *name_or_alias) {
  for (int i = 0; i < ga_nvcc_option_count; i++)
    if (ga_string_equals(ga_nvcc_options[i].name, name_or_alias) ||
        ga_has_token(ga_nvcc_options[i].aliases, name_or_alias))
      return &ga_nvcc_options[i];
  return NULL;
}

static ga_nvcc_argument parse_nvcc_argument(const ga_string_list *arguments, int index) {
  const char *text = arguments->items[index];
  ga_nvcc_argument argument = {NULL, text, 0, index, 1};
  if (text[0] != '-' || !text[1])
    return argument;
  argument.name = ga_copy_substring(text, strcspn(text, "="));
  argument.value = ga_find_after(text, "=");
  const ga_nvcc_option *option = ga_lookup_nvcc_option(argument.name);
  /* -DNAME and -Ipath attach their values. -l, -m, -o and -t can too, but they also begin other
   * options, such as -lineinfo. */
  if (!option && strchr("DILOU", text[1])) {
    option = ga_lookup_nvcc_option(ga_copy_substring(text, 2));
    argument.value = text + 2;
  }
  if (!option)
    return argument;
  argument.name = option->name;
  argument.properties = option->properties;
  /* Clang's -O takes no separate value argument. */
  if (option->properties & GA_OPTION_TAKES_VALUE && !argument.value &&
      index + 1 < arguments->count &&
      (!ga_string_equals(text, "-O") || ga_is_digit(*arguments->items[index + 1]))) {
    argument.value = arguments->items[index + 1];
    argument.count = 2;
  }
  return argument;
}

ga_nvcc_command ga_parse_nvcc_command(const ga_string_list *arguments) {
  ga_nvcc_command command = {0};
  for (int i = 0; i < arguments->count;) {
    ga_nvcc_argument argument = parse_nvcc_argument(arguments, i);
    GA_ARRAY_APPEND(command.items, command.count, argument);
    command.properties |= argument.properties;
    i += argument.count;
  }
  if (ga_string_equals(ga_get_nvcc_option_value(&command, "--relocatable-device-code"), "true"))
    command.properties |= GA_OPTION_DEVICE_LINK;
  return command;
}

const ga_nvcc_argument *ga_find_nvcc_option(const ga_nvcc_command *command, const char *names) {
  for (int i = command->count - 1; i >= 0; i--)
    if (command->items[i].name && ga_has_token(names, command->items[i].name))
      return &command->items[i];
  return NULL;
}

const char *ga_get_nvcc_option_value(const ga_nvcc_command *command, const char *names) {
  const ga_nvcc_argument *option = ga_find_nvcc_option(command, names);
  return option ? option->value : NULL;
}

const char *ga_get_flag_value(const char *flags, const char *names) {
  ga_string_list arguments = ga_split_flags(flags, NULL);
  ga_nvcc_command command = ga_parse_nvcc_command(&arguments);
  return ga_get_nvcc_option_value(&command, names);
}
