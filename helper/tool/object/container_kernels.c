/* Reads a container's kernel names and classifies the container by those names. */
#include "object.h"

static constexpr int SAMPLED_CONTAINERS_PER_GROUP = 2;
static constexpr int MAX_SAMPLED_KERNELS = 3;
static constexpr int MAX_TOOLKIT_PAYLOAD_READS = 8;
static constexpr int MAX_MULTI_MAJOR_PAYLOAD_READS = 32;
static constexpr int MAX_PAYLOAD_READS = 16384;

/* True if `group` is in a data section and targets one GPU. PyTorch, for example, embeds one such
 * container per GPU for the same kernel, and loads the compatible one. */
static bool is_per_gpu_variant_candidate(const ga_object_parser *parser,
                                         const ga_container_group *group) {
  bool is_candidate = parser->is_data_section && !group->has_unknown_entry;
  for (int i = 0; i < group->entry_count; i++)
    is_candidate &= group->entries[i].target.cc == group->entries[0].target.cc &&
                    group->entries[i].target.code_kinds & GA_REAL_AND_VIRTUAL;
  return is_candidate;
}

static void add_container_as_standalone(ga_object_parser *parser, const ga_container_group *group,
                                        ga_container *container) {
  ga_standalone_image standalone = {.min_toolkit_version = parser->toolkit,
                                    .has_all_kernel_names = group->fully_listed_count};
  for (int i = 0; i < group->kernel_names.count; i++)
    ga_string_list_append(&standalone.kernel_names,
                          ga_format_string("%s", group->kernel_names.items[i]));
  ga_set_standalone_image_key(parser, &standalone);
  container->first_standalone_index = parser->standalone_count;
  container->standalone_count = group->entry_count;
  for (int i = 0; i < group->entry_count; i++) {
    standalone.entry = group->entries[i];
    GA_ARRAY_APPEND(parser->standalone_images, parser->standalone_count, standalone);
  }
}

static void classify_container_kernels(ga_container_group *group, ga_container *container) {
  bool has_plain_kernel = false;
  for (int i = 0; i < group->kernel_names.count; i++) {
    const char *name = group->kernel_names.items[i];
    if (ga_is_generic_kernel(name))
      continue;
    uint64_t hash = ga_hash_kernel_template(name);
    if (hash)
      ga_hash_table_add(&group->templates, hash);
    has_plain_kernel |= !hash;
    container->has_nvidia_kernel |= ga_is_nvidia_kernel(name);
  }
  group->has_only_templates = group->templates.count && !has_plain_kernel;
}

/* Limits payload decompression, which is slow. Containers with fewer than GA_MIN_MAIN_CODE_MAJORS
 * major compute capabilities may be optional code, so all are read; other containers are
 * sampled. */
static bool should_classify_kernels(ga_object_parser *parser, const ga_container_group *group) {
  if (parser->is_vendor || parser->payload_read_count >= MAX_PAYLOAD_READS)
    return false;
  if (ga_count_major_versions(group) < GA_MIN_MAIN_CODE_MAJORS)
    return true;
  uint64_t list_hash = ga_hash_target_list(group);
  int read_count = ga_hash_table_get(&parser->read_count_by_list, list_hash) + 1;
  ga_hash_table_set(&parser->read_count_by_list, list_hash, read_count);
  return read_count < MAX_MULTI_MAJOR_PAYLOAD_READS;
}

void ga_collect_container_kernels(ga_object_parser *parser, ga_container_group *group,
                                  const ga_payload *cubin, const ga_payload *last,
                                  ga_container *container) {
  bool needs_all_kernels = parser->scan->list_all_kernels && !parser->is_vendor;
  bool should_classify = group->has_code && should_classify_kernels(parser, group);
  bool needs_toolkit =
      !parser->is_toolkit_known && parser->payload_read_count < MAX_TOOLKIT_PAYLOAD_READS;
  if (!group->has_code || !(should_classify || needs_all_kernels || needs_toolkit))
    return;
  if (!ga_read_payload_kernels(parser, *cubin, group))
    ga_read_payload_kernels(parser, *last, group);
  if (should_classify)
    classify_container_kernels(group, container);
  container->has_no_kernel_names = should_classify && !group->kernel_names.count;
  parser->has_nvidia_kernel |= container->has_nvidia_kernel;
  if (should_classify && group->kernel_names.count && is_per_gpu_variant_candidate(parser, group))
    add_container_as_standalone(parser, group, container);
  int group_index = ga_find_matching_group(&parser->unclassified, group);
  bool is_sampled = group_index < 0 || parser->unclassified.groups[group_index].kernel_names.count <
                                           SAMPLED_CONTAINERS_PER_GROUP * MAX_SAMPLED_KERNELS;
  while (!needs_all_kernels && group->kernel_names.count > (is_sampled ? MAX_SAMPLED_KERNELS : 0)) {
    ga_pool_free((void *)group->kernel_names.items[--group->kernel_names.count]);
    group->fully_listed_count = 0;
  }
}
