#include "util.h"

void ga_string_map_set(ga_string_map *map, const char *key, const char *value) {
  if (ga_string_list_append_unique(&map->keys, key))
    ga_string_list_append(&map->values, value);
  else
    map->values.items[ga_string_list_find(&map->keys, key)] = value;
}

const char *ga_string_map_get(const ga_string_map *map, const char *key) {
  int index = ga_string_list_find(&map->keys, key);
  return index < 0 ? NULL : map->values.items[index];
}
