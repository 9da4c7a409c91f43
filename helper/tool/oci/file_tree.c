/* Stores the member names of a package, and determines which names an image's upper layers hide
 * under the layer rules of the OCI image specification. */
#include "../scan/walk.h"

static uint64_t hash_name_kind(uint64_t hash, ga_name_kind kind) {
  return ga_update_hash(hash, (char[]){0, (char)kind}, 2);
}

static bool layer_contains_name(const ga_hash_table *layer, uint64_t hash, ga_name_kind kind) {
  return ga_hash_table_contains(layer, hash_name_kind(hash, kind));
}

uint64_t ga_hash_tree_name(const char *name, ga_name_kind kind) {
  return hash_name_kind(ga_hash_string(name), kind);
}

ga_file_tree *ga_file_tree_create(ga_scan *scan, const char *package_path) {
  ga_file_tree *tree = ga_pool_alloc(sizeof *tree);
  *tree = (ga_file_tree){ga_pool_alloc(sizeof *tree->layers), 1, false};
  char *path = ga_format_string("%s" GA_MEMBER_SEPARATOR, package_path);
  ga_emit_record(scan, GA_RECORD_TREE, path, nullptr)->payload = tree;
  ga_pool_free(path);
  return tree;
}

char *ga_normalize_member_name(const char *name) {
  char *normalized = ga_pool_alloc(strlen(name) + 1);
  size_t size = 0;
  for (size_t component_length; *name; name += component_length + (name[component_length] == '/')) {
    component_length = strcspn(name, "/");
    if (component_length == 2 && ga_strip_prefix(name, "..")) {
      const char *slash = strrchr(normalized, '/');
      size = slash ? (size_t)(slash - normalized) : 0;
    } else if (component_length > 1 || (component_length && *name != '.')) {
      if (size)
        normalized[size++] = '/';
      for (size_t i = 0; i < component_length; i++)
        normalized[size++] = name[i] == GA_MEMBER_SEPARATOR[0] ? '?' : name[i];
    }
    normalized[size] = '\0';
  }
  return normalized;
}

bool ga_file_tree_add(ga_file_tree *tree, const char *name, bool is_directory, bool is_empty) {
  const char *slash = strrchr(name, '/');
  const char *base_name = slash ? slash + 1 : name;
  const char *whiteout_target = ga_strip_prefix(base_name, ".wh.");
  uint64_t key = ga_hash_tree_name(name, is_directory ? GA_NAME_DIRECTORY : GA_NAME_FILE);
  if (ga_string_equals(whiteout_target, ".wh..opq")) {
    key = hash_name_kind(ga_update_hash(GA_INITIAL_HASH, name, slash ? (size_t)(slash - name) : 0),
                         GA_NAME_OPAQUE);
  } else if (whiteout_target) {
    uint64_t directory_hash = ga_update_hash(GA_INITIAL_HASH, name, (size_t)(base_name - name));
    key = hash_name_kind(ga_update_hash(directory_hash, whiteout_target, strlen(whiteout_target)),
                         GA_NAME_WHITEOUT);
  }
  ga_hash_table_add(tree->layers, key);
  return !whiteout_target || !is_empty;
}

/* True if one of `layers` replaces or deletes `name` or a parent directory. A member of a nested
 * package is hidden if that package is. */
static bool is_hidden_by_layers(const ga_hash_table *layers, int layer_count, const char *name) {
  uint64_t hash = GA_INITIAL_HASH;
  for (int i = 0; i < layer_count; i++)
    if (layer_contains_name(&layers[i], hash, GA_NAME_OPAQUE))
      return true;
  for (size_t component_length = 0; layer_count; name += component_length) {
    component_length = *name ? 1 + strcspn(name + 1, "/" GA_MEMBER_SEPARATOR) : 0;
    hash = ga_update_hash(hash, name, component_length);
    bool is_last = name[component_length] != '/';
    uint64_t keys[] = {hash_name_kind(hash, GA_NAME_FILE), hash_name_kind(hash, GA_NAME_WHITEOUT),
                       hash_name_kind(hash, is_last ? GA_NAME_DIRECTORY : GA_NAME_OPAQUE)};
    for (int i = 0; i < layer_count; i++)
      for (int j = 0; j < GA_ARRAY_LENGTH(keys); j++)
        if (ga_hash_table_contains(&layers[i], keys[j]))
          return true;
    if (is_last)
      break;
  }
  return false;
}

bool ga_is_hidden_by_upper_layer(const ga_file_tree *tree, int layer_index, const char *name) {
  return is_hidden_by_layers(tree->layers + layer_index + 1, tree->layer_count - layer_index - 1,
                             name);
}

bool ga_file_tree_contains(const ga_file_tree *tree, const char *name) {
  uint64_t hash = ga_hash_string(name);
  for (int i = tree->layer_count - 1; i >= 0; i--)
    if (layer_contains_name(&tree->layers[i], hash, GA_NAME_FILE) ||
        layer_contains_name(&tree->layers[i], hash, GA_NAME_DIRECTORY))
      return !ga_is_hidden_by_upper_layer(tree, i, name);
  return false;
}
