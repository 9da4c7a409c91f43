/* Parses the metadata files of Python and conda packages. */
#include "walk.h"

static constexpr int MAX_REQUIREMENTS = 1024;
static constexpr size_t MAX_FIELD_LENGTH = 256;

/* True if the parent directory of `path` ends with `suffix`, which includes the final '/'. */
static bool has_parent_suffix(const char *path, const char *suffix) {
  size_t length = (size_t)(ga_get_file_name(path) - path);
  return length >= strlen(suffix) && ga_strip_prefix(path + length - strlen(suffix), suffix);
}

ga_metadata_kind ga_classify_metadata_path(const char *path) {
  const char *name = ga_get_file_name(path);
  if (has_parent_suffix(path, ".dist-info/"))
    return ga_string_equals(name, "METADATA") ? GA_METADATA_WHEEL
           : ga_string_equals(name, "RECORD") ? GA_METADATA_WHEEL_RECORD
                                              : GA_METADATA_NONE;
  if (has_parent_suffix(path, "conda-meta/") && ga_string_equals(strrchr(name, '.'), ".json"))
    return GA_METADATA_CONDA_RECORD;
  return has_parent_suffix(path, "info/") && ga_string_equals(name, "index.json")
             ? GA_METADATA_CONDA_INDEX
             : GA_METADATA_NONE;
}

/* Takes ownership of `name`. Most of a package is source code, which need not be indexed. */
static void add_owned_file(ga_package_metadata *metadata, char *name) {
  const char *suffix = strrchr(name, '.');
  if (suffix && ga_has_token(".py .pyc .pyi .h .hpp .cuh .inl .json .txt .cmake", suffix))
    ga_pool_free(name);
  else
    ga_string_list_append(&metadata->files, name);
}

static void add_requirement(ga_package_metadata *metadata, const char *text) {
  if (metadata->requirements.count < MAX_REQUIREMENTS && !ga_find_after(strchr(text, ';'), "extra"))
    ga_string_list_append(
        &metadata->requirements,
        ga_string_to_lower(ga_trim_string(ga_copy_substring(text, strcspn(text, ";")), " ")));
}

/* The headers of a wheel's METADATA file end at the first empty line. */
static void parse_wheel_headers(const char *text, ga_package_metadata *metadata) {
  for (size_t length; (length = strcspn(text, "\r\n"));) {
    char *line = ga_copy_substring(text, length < MAX_FIELD_LENGTH ? length : MAX_FIELD_LENGTH);
    const char *value;
    if ((value = ga_strip_prefix(line, "Name:")))
      metadata->name = ga_trim_string(value, " \t");
    else if ((value = ga_strip_prefix(line, "Version:")))
      metadata->version = ga_trim_string(value, " \t");
    else if ((value = ga_strip_prefix(line, "Requires-Dist:")))
      add_requirement(metadata, value);
    ga_pool_free(line);
    text += length + (text[length] == '\r');
    text += *text == '\n';
  }
}

/* Each row of a wheel's RECORD file is PATH,HASH,SIZE. PATH is quoted if it contains a comma. */
static void parse_wheel_record(const char *text, ga_package_metadata *metadata) {
  for (; *text; text += strcspn(text, "\n"), text += *text == '\n') {
    bool is_quoted = *text == '"';
    char *name = ga_copy_substring(text + is_quoted,
                                   strcspn(text + is_quoted, is_quoted ? "\"\n" : ",\r\n"));
    metadata->has_installer |= strstr(name, ".dist-info/INSTALLER") != nullptr;
    add_owned_file(metadata, name);
  }
}

static const char *get_json_field_string(const char *json, const char *name) {
  const char *value = ga_manifest_get_string(ga_manifest_get_field(json, name));
  return *value ? value : nullptr;
}

static void parse_conda_json(const char *json, ga_package_metadata *metadata) {
  metadata->name = get_json_field_string(json, "name");
  metadata->version = get_json_field_string(json, "version");
  metadata->has_installer = metadata->kind == GA_METADATA_CONDA_RECORD;
  for (const char *item = ga_manifest_get_first_item(ga_manifest_get_field(json, "depends")); item;
       item = ga_manifest_get_next_item(item))
    add_requirement(metadata, ga_manifest_get_string(item));
  for (const char *item = ga_manifest_get_first_item(ga_manifest_get_field(json, "files")); item;
       item = ga_manifest_get_next_item(item)) {
    const char *name = ga_manifest_get_string(item);
    if (*name) /* only a non-empty string is allocated */
      add_owned_file(metadata, (char *)name);
  }
}

ga_package_metadata *ga_parse_package_metadata(const char *path, const char *text) {
  ga_package_metadata *metadata = ga_pool_alloc(sizeof *metadata);
  metadata->kind = ga_classify_metadata_path(path);
  if (metadata->kind == GA_METADATA_WHEEL)
    parse_wheel_headers(text, metadata);
  else if (metadata->kind == GA_METADATA_WHEEL_RECORD)
    parse_wheel_record(text, metadata);
  else
    parse_conda_json(text, metadata);
  return metadata;
}
