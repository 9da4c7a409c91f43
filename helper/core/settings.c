#include "context.h"

#include <stdlib.h>

#define SETTING_DEFINITION(name, ...) {"GPUARCH_" #name, __VA_ARGS__},
const ga_setting_definition ga_setting_definitions[GA_SETTING_COUNT] = {
    GA_SETTINGS(SETTING_DEFINITION)};

const char *ga_get_explicit_setting(const ga_context *context, const char *name) {
  return ga_convert_blank_to_null(ga_string_map_get(&context->explicit_settings, name));
}

const char *ga_get_raw_env(ga_context *context, const char *name) {
  ga_string_list_append_unique(&context->env_dependencies, name);
  return ga_os_get_env(name);
}

const char *ga_get_env(ga_context *context, const char *name) {
  return ga_convert_blank_to_null(ga_get_raw_env(context, name));
}

const char *ga_get_user_env(ga_context *context, const char *name) {
  const char *value = ga_get_env(context, name);
  return value && ga_string_equals(value,
                                   ga_get_env(context, ga_format_string(GA_EXPORTED "%s", name)))
             ? NULL
             : value;
}

ga_setting_value ga_get_persistent_env(ga_context *context, const char *name) {
  const char *key = ga_format_string("ENV_%s", name);
  const char *current_value = ga_get_env(context, name);
  if (!current_value)
    return (ga_setting_value){ga_cache_get(context, key),
                              ga_format_string("an earlier environment's %s", name), 0};
  ga_cache_set(context, key, current_value);
  return (ga_setting_value){current_value, ga_format_string("the environment's %s", name), 0};
}

bool ga_is_cmake_true(const char *value) {
  return value && !strstr(value, "NOTFOUND") &&
         !ga_has_token("0 off no false n ignore", ga_string_to_lower(value));
}

const char *ga_get_setting_flag(ga_setting_id id) {
  ga_string_list tokens = ga_split_string(
      ga_string_to_lower(ga_strip_prefix(ga_setting_definitions[id].name, "GPUARCH_")), "_");
  return ga_format_string("--%s", ga_string_list_join(&tokens, "-"));
}

const char *ga_format_setting_usage(const ga_context *context, ga_setting_id id,
                                    const char *value) {
  value = ga_format_string(strpbrk(value, "; ") ? "\"%s\"" : "%s", ga_escape_unprintable(value));
  const char *removal_hint = id == GA_SET_ARCHITECTURES ? context->build.option_removal_hint : NULL;
  if (context->is_module)
    return ga_format_string("%s-D%s=%s", removal_hint ? removal_hint : "",
                            ga_setting_definitions[id].name, value);
  if (ga_string_equals(context->command, "nvcc"))
    return ga_format_string("export %s=%s", ga_setting_definitions[id].name, value);
  if (context->command && id == GA_SET_ARCHITECTURES)
    return ga_format_string("gpuarch run %s -- ...", value);
  return ga_format_string("%s %s", id == GA_SET_ARCHITECTURES ? "gpuarch" : ga_get_setting_flag(id),
                          value);
}

static int parse_min_capability(const char *text) {
  ga_arch arch;
  ga_arch_list gpus = {0};
  if (ga_parse_arch(text, &arch))
    return arch.cc;
  if (!ga_parse_gpu_name(text, &gpus))
    return 0;
  ga_arch_list_sort(&gpus);
  return gpus.items[0].cc;
}

/* Parses `value->text` as `type`. Returns NULL if it is valid, or else a description of the
 * expected format. */
static const char *parse_setting_value(ga_context *context, const char *type,
                                       ga_setting_value *value) {
  const char *text = ga_string_to_lower(ga_trim_string(value->text, " \t\r\n\"'"));
  if (ga_string_equals(type, "SWITCH")) {
    value->number = ga_is_cmake_true(text);
    return value->number && !ga_has_token("1 on yes true y", text) ? "ON or OFF" : NULL;
  }
  if (ga_string_equals(type, "SECONDS")) {
    char *end;
    context->timeout_seconds = strtod(text, &end);
    return !*end && context->timeout_seconds > 0 && context->timeout_seconds <= 86400
               ? NULL
               : "a number of seconds, above 0 and up to 86400";
  }
  if (ga_string_equals(type, "VERSION")) {
    value->number = text[strspn(text, "0123456789.")] ? 0 : ga_parse_cuda_version(text);
    return value->number ? NULL : "a CUDA version such as 12.4";
  }
  if (ga_string_equals(type, "ARCH")) {
    value->number = parse_min_capability(text);
    return value->number ? NULL : "a capability such as 75 or 7.5";
  }
  ga_string_list choices = ga_split_string(type, " ");
  value->number = ga_string_list_find(&choices, text);
  return value->number >= 0 ? NULL
                            : ga_format_string("one of %s", ga_string_list_join(&choices, ", "));
}

static void warn_if_unknown_setting(ga_context *context, const char *name,
                                    const ga_string_list *known_names) {
  const char *upper = ga_string_to_upper(name);
  if (!ga_strip_prefix(upper, "GPUARCH_") || ga_string_list_find(known_names, name) >= 0 ||
      ga_strip_prefix(name, "GPUARCH_CUDA_FLAGS_"))
    return;
  ga_string_list known_suffixes = {0};
  for (int i = 0; i < known_names->count; i++)
    ga_string_list_append(&known_suffixes, ga_strip_prefix(known_names->items[i], "GPUARCH_"));
  const char *suffix = ga_strip_prefix(upper, "GPUARCH_");
  /* CMake and projects define variables that have GPUArch's prefix but are not settings, such as
   * GPUArch_DIR. */
  if (ga_strip_prefix(name, "GPUARCH_")
          ? ga_has_token("DIR ROOT FOUND SOURCE_DIR BINARY_DIR", suffix)
          : ga_string_list_find(&known_suffixes, suffix) < 0)
    return;
  const char *suggestion = ga_suggest_spelling(suffix, &known_suffixes);
  for (int i = 0; i < known_suffixes.count && !suggestion; i++)
    suggestion = strlen(suffix) > 3 && strstr(known_suffixes.items[i], suffix)
                     ? known_suffixes.items[i]
                     : NULL;
  if (ga_has_token("ARCH ARCHS CUDA_ARCHITECTURES", suffix))
    suggestion = "ARCHITECTURES";
  ga_log_message(context, GA_LOG_WARNING, "%s is not a setting, and has no effect.%s",
                 ga_escape_unprintable(name),
                 suggestion ? ga_format_string(" Did you mean GPUARCH_%s?", suggestion) : "");
}

bool ga_load_settings(ga_context *context) {
  ga_string_list known_names = {0};
  for (int id = 0; id < GA_SETTING_COUNT; id++) {
    const ga_setting_definition *definition = &ga_setting_definitions[id];
    ga_setting_value value = {ga_get_explicit_setting(context, definition->name), definition->name,
                              0};
    if (value.text && !context->is_module)
      value.origin = ga_get_setting_flag((ga_setting_id)id);
    if (!value.text && definition->is_persistent)
      value = ga_get_persistent_env(context, definition->name);
    else if (!value.text)
      value = (ga_setting_value){ga_get_env(context, definition->name),
                                 ga_format_string("the environment's %s", definition->name), 0};
    if (!value.text)
      value = (ga_setting_value){definition->default_value, definition->name, 0};
    const char *expected = value.text && !ga_string_equals(definition->type, "TEXT")
                               ? parse_setting_value(context, definition->type, &value)
                               : NULL;
    if (expected)
      return ga_report_error(context, GA_EXIT_BAD_INPUT, "%s is %s, but must be %s.", value.origin,
                             ga_quote_string(value.text), expected);
    context->settings[id] = value;
    ga_string_list_append(&known_names, definition->name);
  }
  ga_string_list names = ga_os_list_env_names("GPUARCH_");
  ga_string_list_extend(&names, context->explicit_settings.keys);
  for (int i = 0; i < names.count; i++)
    warn_if_unknown_setting(context, names.items[i], &known_names);
  return true;
}
