/* Looks up values in OCI manifest JSON. A value is a pointer to its first character; NULL means
 * absent or malformed. */
#include "../scan/walk.h"

static const char *skip_json_whitespace(const char *text) {
  return text ? text + strspn(text, " \t\r\n") : nullptr;
}

static const char *skip_json_string(const char *text) {
  for (text++; *text && *text != '"'; text++)
    text += *text == '\\' && text[1];
  return *text ? text + 1 : nullptr;
}

static const char *skip_json_value(const char *text) {
  if (!strchr("\"{[", *text))
    return skip_json_whitespace(text + strcspn(text, ",]}"));
  for (int depth = 0; text && *text;) {
    depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
    text = *text == '"' ? skip_json_string(text) : text + 1;
    if (!depth)
      return skip_json_whitespace(text);
  }
  return nullptr;
}

/* Returns the text after `delimiter` if that is the next non-whitespace character, else NULL. */
static const char *skip_json_delimiter(const char *text, char delimiter) {
  text = skip_json_whitespace(text);
  return text && *text == delimiter ? skip_json_whitespace(text + 1) : nullptr;
}

bool ga_manifest_is_complete(const char *json) {
  return ga_string_equals(skip_json_value(skip_json_whitespace(json)), "");
}

const char *ga_manifest_get_first_item(const char *array) {
  const char *item = skip_json_delimiter(array, '[');
  return item && *item != ']' ? item : nullptr;
}

const char *ga_manifest_get_next_item(const char *item) {
  return skip_json_delimiter(skip_json_value(item), ',');
}

const char *ga_manifest_get_field(const char *object, const char *name) {
  for (const char *key = skip_json_delimiter(object, '{'); key && *key == '"';) {
    const char *value = skip_json_delimiter(skip_json_string(key), ':');
    if (!value || ga_strip_prefix(ga_strip_prefix(key + 1, name), "\""))
      return value;
    key = ga_manifest_get_next_item(value);
  }
  return nullptr;
}

/* Digests, tags and paths are ASCII, so \u escapes are not decoded. */
const char *ga_manifest_get_string(const char *value) {
  const char *end = value && *value == '"' ? skip_json_string(value) : nullptr;
  if (!end || end - value > GA_MAX_NAME_LENGTH)
    return "";
  ga_string_buffer text = {0};
  for (value++; value < end - 1; value++) {
    value += *value == '\\' && strchr("\"\\/", value[1]);
    ga_buffer_append_bytes(&text, *value == GA_MEMBER_SEPARATOR[0] ? "?" : value, 1);
  }
  return ga_buffer_get_string(&text);
}
