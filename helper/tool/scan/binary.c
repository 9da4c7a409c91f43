/* Queries on a parsed binary. */
#include "walk.h"

const char *ga_get_file_name(const char *path) {
  const char *name = ga_get_base_name(path);
  for (const char *cursor = name; *cursor; cursor++)
    if (*cursor == '!' || *cursor == GA_MEMBER_SEPARATOR[0])
      name = cursor + 1;
  return name;
}

bool ga_binary_has_gpu_code(const ga_binary *binary) {
  for (int i = 0; i < binary->group_count; i++)
    if (binary->groups[i].has_code)
      return true;
  return false;
}

int ga_count_major_versions(const ga_container_group *group) {
  int count = 0;
  /* Indexed by major version; the parsers accept compute capabilities up to 99.9. */
  bool is_counted[100] = {0};
  for (int i = 0; i < group->entry_count; i++) {
    count += !is_counted[group->entries[i].target.cc / 10];
    is_counted[group->entries[i].target.cc / 10] = true;
  }
  return count;
}

uint64_t ga_hash_target_list(const ga_container_group *group) {
  uint64_t hash = GA_INITIAL_HASH;
  for (int i = 0; i < group->entry_count; i++) {
    ga_arch target = group->entries[i].target;
    int fields[] = {target.cc, target.variant, target.code_kinds};
    uint64_t target_hash = ga_update_hash(GA_INITIAL_HASH, (const char *)fields, sizeof fields);
    hash += target_hash ^ target_hash >> 29;
  }
  return hash;
}
