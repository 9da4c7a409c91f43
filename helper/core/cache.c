#include "context.h"

const char *ga_cache_get(const ga_context *context, const char *key) {
  return ga_convert_blank_to_null(ga_string_map_get(&context->cache, key));
}

void ga_cache_set(ga_context *context, const char *key, const char *value) {
  ga_string_map_set(&context->cache_updates, key, value);
}

void ga_cache_remove(ga_context *context, const char *key) {
  ga_string_map_set(&context->cache, key, "");
  ga_cache_set(context, key, "");
}
