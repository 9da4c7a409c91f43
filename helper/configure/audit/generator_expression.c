/* Evaluates the generator expressions that decide whether a flag reaches a CUDA compile command.
 * Conditions have three values: "0", "1" and unknown. */
#include "project.h"

#define UNKNOWN_VALUE "$<?>"

enum { MAX_EXPRESSION_DEPTH = 200 };

static bool is_unknown_value(const char *value) {
  return strstr(value, UNKNOWN_VALUE) != NULL;
}

static const char *format_condition(bool value) {
  return value ? "1" : "0";
}

/* `dominant` is the operand that decides the result: "0" for AND, "1" for OR. */
static const char *combine_conditions(ga_string_list operands, const char *dominant) {
  if (ga_string_list_find(&operands, dominant) >= 0)
    return dominant;
  return is_unknown_value(ga_string_list_join(&operands, ""))
             ? UNKNOWN_VALUE
             : format_condition(ga_string_equals(dominant, "0"));
}

/* Returns `value` if there are no `parameters`; otherwise tests whether they include `value`. */
static const char *match_parameters(ga_string_list parameters, const char *value) {
  if (!parameters.count)
    return value;
  for (int i = 0; i < parameters.count; i++)
    if (ga_string_equals(ga_string_to_upper(parameters.items[i]), ga_string_to_upper(value)))
      return "1";
  return is_unknown_value(ga_string_list_join(&parameters, "")) ? UNKNOWN_VALUE : "0";
}

static const char *select_branch(const char *condition, const char *if_true, const char *if_false,
                                 ga_expression_scope scope) {
  if (!is_unknown_value(condition))
    return ga_string_equals(condition, "1") ? if_true : if_false;
  if (!scope.includes_conditional)
    return "";
  return *if_false ? ga_format_string("%s;%s", if_true, if_false) : if_true;
}

static const char *apply_operator(const char *name, ga_string_list parameters,
                                  ga_expression_scope scope) {
  const char *content = ga_string_list_join(&parameters, ",");
  const char *compiler_id = scope.is_clang ? "Clang" : "NVIDIA";
  ga_string_list tail = {parameters.items + (parameters.count > 0),
                         parameters.count - (parameters.count > 0)};
  if (ga_has_token("0 1", name) || is_unknown_value(name))
    return select_branch(name, content, "", scope);
  if (ga_string_equals(name, "IF") && parameters.count == 3)
    return select_branch(parameters.items[0], parameters.items[1], parameters.items[2], scope);
  if (ga_has_token("AND OR", name))
    return combine_conditions(parameters, ga_string_equals(name, "AND") ? "0" : "1");
  if (ga_string_equals(name, "NOT") && !is_unknown_value(content))
    return format_condition(ga_string_equals(content, "0"));
  if (ga_string_equals(name, "BOOL") && !is_unknown_value(content))
    return format_condition(*content && ga_is_cmake_true(content));
  if (ga_string_equals(name, "CONFIG"))
    return parameters.count ? match_parameters(parameters, scope.configuration) : UNKNOWN_VALUE;
  if (ga_string_equals(name, "COMPILE_LANGUAGE"))
    return match_parameters(parameters, "CUDA");
  if (ga_string_equals(name, "COMPILE_LANG_AND_ID") && tail.count)
    return ga_string_equals(parameters.items[0], "CUDA") ? match_parameters(tail, compiler_id)
                                                         : "0";
  if (ga_string_equals(name, "CUDA_COMPILER_ID"))
    return match_parameters(parameters, compiler_id);
  if (ga_string_equals(name, "STREQUAL") && parameters.count == 2 && !is_unknown_value(content))
    return format_condition(ga_string_equals(parameters.items[0], parameters.items[1]));
  if (ga_string_equals(name, "TARGET_PROPERTY") && ga_string_equals(content, "NAME") &&
      scope.target_name)
    return scope.target_name;
  if (ga_has_token("BUILD_INTERFACE BUILD_LOCAL_INTERFACE COMPILE_ONLY DEVICE_LINK "
                   "TARGET_NAME_IF_EXISTS",
                   name))
    return content;
  if (ga_has_token("LINK_LIBRARY LINK_GROUP", name)) /* The first parameter is a feature. */
    return ga_string_list_join(&tail, ";");
  if (ga_has_token("HOST_LINK INSTALL_INTERFACE LINK_ONLY", name))
    return "";
  if (ga_has_token("COMMA SEMICOLON", name))
    return ga_string_equals(name, "COMMA") ? "," : ";";
  return UNKNOWN_VALUE;
}

/* Evaluates from `*cursor` to the first of `terminators` outside any expression, and stops there.
 */
static const char *evaluate_expressions_until_terminator(const char **cursor,
                                                         const char *terminators,
                                                         ga_expression_scope scope, int depth) {
  ga_string_buffer value = {0};
  while (**cursor && !strchr(terminators, **cursor)) {
    if (!ga_strip_prefix(*cursor, "$<") || depth > MAX_EXPRESSION_DEPTH) {
      ga_buffer_append_bytes(&value, (*cursor)++, 1);
      continue;
    }
    *cursor += strlen("$<");
    const char *name = evaluate_expressions_until_terminator(cursor, ":>", scope, depth + 1);
    ga_string_list parameters = {0};
    while (**cursor == ':' || **cursor == ',') {
      ++*cursor;
      ga_string_list_append(&parameters,
                            evaluate_expressions_until_terminator(cursor, ",>", scope, depth + 1));
    }
    *cursor += **cursor == '>';
    ga_buffer_append(&value, "%s", apply_operator(name, parameters, scope));
  }
  return ga_buffer_get_string(&value);
}

const char *ga_evaluate_expressions(const char *text, ga_expression_scope scope) {
  if (!text)
    return "";
  return strstr(text, "$<") ? evaluate_expressions_until_terminator(&text, "", scope, 0) : text;
}
