/* Assigns each container a role from its section, and adds the containers to the binary. */
#include "object.h"

static constexpr int MAX_SECTION_PADDING = 64;

static bool is_device_link_output(const ga_object_parser *parser, const ga_object_section *section,
                                  const ga_container *container) {
  const ga_container_group *group = &parser->unclassified.groups[container->group_index];
  bool has_ptx = false;
  for (int i = 0; i < group->entry_count; i++)
    has_ptx |= group->entries[i].target.code_kinds != GA_REAL;
  /* A link_addresses element of 0 is not relocated yet. The device link's output is then identified
   * as a container with only machine code. */
  for (int i = 0; i < parser->link_count; i++)
    if (parser->link_addresses[i]
            ? parser->link_addresses[i] == section->address + (container->offset - section->offset)
            : !has_ptx)
      return true;
  return false;
}

static const char *format_corrupt_container_error(uint64_t offset) {
  return ga_format_string("it is truncated or corrupt: its GPU code is invalid at byte %llu",
                          (unsigned long long)offset);
}

static bool has_only_lto_entries(const ga_container_group *group) {
  for (int i = 0; i < group->entry_count; i++)
    if (group->entries[i].target.code_kinds != GA_LTO_IR)
      return false;
  return group->entry_count && !group->has_unknown_entry;
}

static void retain_standalone_images(ga_object_parser *parser, const ga_container *container) {
  for (int i = 0; i < container->standalone_count; i++) {
    ga_standalone_image standalone =
        parser->standalone_images[container->first_standalone_index + i];
    parser->standalone_images[parser->standalone_count++] = standalone;
    if (container->group_index >= 0)
      parser->unclassified.groups[container->group_index].entries[i].byte_count -=
          standalone.entry.byte_count;
  }
}

typedef struct {
  uint64_t first_offset, last_offset;
} container_span;

static const ga_container_group *get_container_group(const ga_object_parser *parser, int index) {
  static const ga_container_group no_group = {0};
  int group_index = parser->containers[index].group_index;
  return group_index >= 0 ? &parser->unclassified.groups[group_index] : &no_group;
}

/* Returns the last container index, from `index` towards `limit`, up to which each container has
 * either no code, or a target list in `lists` and at least `min_entry_count` entries. */
static int extend_container_span(const ga_object_parser *parser, const ga_hash_table *lists,
                                 int index, int limit, int min_entry_count) {
  for (int step = limit < index ? -1 : 1; index != limit; index += step) {
    const ga_container_group *group = get_container_group(parser, index + step);
    if (group->has_code && (group->entry_count < min_entry_count ||
                            !ga_hash_table_contains(lists, ga_hash_target_list(group))))
      break;
  }
  return index;
}

/* Returns the offset range of statically linked NVIDIA code. The linker places a static library's
 * containers contiguously, so the range spans the first to the last container with an NVIDIA kernel
 * name, plus adjacent containers with the same target lists. The program's objects come first, so a
 * preceding container is excluded if it has a single target or the target list of the first
 * container with code. */
static container_span find_nvidia_containers(const ga_object_parser *parser, int first_index,
                                             uint64_t section_end) {
  int first = -1;
  int last = -1;
  int end = first_index;
  uint64_t own_list = 0;
  for (; end < parser->container_count && parser->containers[end].offset < section_end; end++) {
    if (parser->containers[end].has_nvidia_kernel) {
      first = first < 0 ? end : first;
      last = end;
    }
    if (!own_list && get_container_group(parser, end)->has_code)
      own_list = ga_hash_target_list(get_container_group(parser, end));
  }
  if (first < 0)
    return (container_span){UINT64_MAX, 0};
  ga_hash_table lists = {0};
  for (int i = first; i <= last; i++)
    if (ga_hash_target_list(get_container_group(parser, i)) != own_list)
      ga_hash_table_add(&lists, ga_hash_target_list(get_container_group(parser, i)));
  first = extend_container_span(parser, &lists, first, first_index, 2);
  last = extend_container_span(parser, &lists, last, end - 1, 1);
  ga_pool_free(lists.keys);
  return (container_span){parser->containers[first].offset, parser->containers[last].offset};
}

/* Fills `counts`, indexed by group and role, and retains only the standalone images in data
 * sections. Invalid data is an error in a container section; in other sections it is a false
 * signature match and is ignored. */
static const char *classify_containers(ga_object_parser *parser, const ga_section_table *sections,
                                       int *counts) {
  int container_index = 0;
  parser->standalone_count = 0;
  /* A magic number constant followed by padding is indistinguishable from a pruned container, so
   * matches in data sections are ignored unless some container has an entry. */
  bool has_any_entry = false;
  for (int i = 0; i < parser->unclassified.group_count; i++)
    has_any_entry |= parser->unclassified.groups[i].entry_count ||
                     parser->unclassified.groups[i].has_unknown_entry;
  for (int section_index = 0; section_index < sections->count; section_index++) {
    const ga_object_section *section = &sections->items[section_index];
    uint64_t section_end = section->offset + section->size;
    bool is_container_section = ga_is_container_section(section);
    while (container_index < parser->container_count &&
           parser->containers[container_index].offset < section->offset)
      container_index++;
    if (is_container_section &&
        (container_index == parser->container_count ||
         parser->containers[container_index].offset >= section->offset + MAX_SECTION_PADDING))
      return format_corrupt_container_error(section->offset);
    container_span nvidia_span = find_nvidia_containers(parser, container_index, section_end);
    for (; container_index < parser->container_count &&
           parser->containers[container_index].offset < section_end;
         container_index++) {
      const ga_container *container = &parser->containers[container_index];
      if (is_container_section &&
          (container->group_index < 0 ||
           (container->trailing_data_offset && container->trailing_data_offset < section_end)))
        return format_corrupt_container_error(
            container->group_index < 0 ? container->offset : container->trailing_data_offset);
      if (!is_container_section && container->standalone_count) {
        retain_standalone_images(parser, container);
        continue;
      }
      if (container->group_index < 0 || (!is_container_section && !has_any_entry))
        continue;
      ga_container_role role =
          section->kind == GA_RELOCATABLE_SECTION ? GA_ROLE_RELOCATABLE : GA_ROLE_WHOLE_PROGRAM;
      if (section->kind == GA_FATBIN_SECTION && is_device_link_output(parser, section, container))
        role = GA_ROLE_DEVICE_LINKED;
      bool is_role_certain = role == GA_ROLE_RELOCATABLE ||
                             (role == GA_ROLE_DEVICE_LINKED && parser->link_addresses[0]);
      /* NVIDIA's cubins written in assembly have no readable kernel names, unlike nvcc's cubins. */
      bool is_nvidia_code = (container->has_no_kernel_names && parser->has_nvidia_kernel) ||
                            (container->offset >= nvidia_span.first_offset &&
                             container->offset <= nvidia_span.last_offset);
      if (!is_role_certain && is_nvidia_code)
        role = GA_ROLE_NVIDIA_LIBRARY;
      counts[GA_ROLE_COUNT * container->group_index + (int)role]++;
    }
  }
  return nullptr;
}

static constexpr char GROUP_LIMIT_ERROR[] =
    "it has more than the limit of different lists of targets";

static const char *add_classified_groups(ga_object_parser *parser, const ga_section_table *sections,
                                         const int *counts, ga_binary *binary) {
  int toolkit = 0;
  for (int i = 0; i < GA_ROLE_COUNT * parser->unclassified.group_count; i++) {
    ga_container_group *unclassified = &parser->unclassified.groups[i / GA_ROLE_COUNT];
    ga_container_group group = *unclassified;
    group.role = (ga_container_role)(i % GA_ROLE_COUNT);
    group.container_count = counts[i];
    group.fully_listed_count = unclassified->fully_listed_count == unclassified->container_count
                                   ? group.container_count
                                   : 0;
    /* The driver cannot load LTO code. In a host binary it is data for a run-time link; in a fatbin
     * file it is relocatable input. */
    if (group.role != GA_ROLE_RELOCATABLE && has_only_lto_entries(unclassified) && sections->cpu)
      group.has_code = false;
    else if (has_only_lto_entries(unclassified))
      group.role = GA_ROLE_RELOCATABLE;
    /* A device link for PTX targets alone has no entries, although nothing was pruned. */
    if (group.role == GA_ROLE_DEVICE_LINKED && !group.entry_count && !group.has_unknown_entry)
      group.has_code = false;
    if (group.container_count && group.min_toolkit_version > toolkit)
      toolkit = group.min_toolkit_version;
    if (group.container_count && ga_add_group(binary, group) < 0)
      return GROUP_LIMIT_ERROR;
    for (int j = 0; group.container_count && j < unclassified->entry_count; j++)
      unclassified->entries[j].byte_count = 0; /* count the size only for the group's first role */
  }
  /* A standalone image may be built by a newer toolkit than the runtime that the binary links. */
  int runtime_toolkit = toolkit;
  for (int i = 0; i < parser->standalone_count; i++) {
    ga_standalone_image *standalone = &parser->standalone_images[i];
    if (!runtime_toolkit && standalone->min_toolkit_version > toolkit)
      toolkit = standalone->min_toolkit_version;
    if (runtime_toolkit && standalone->min_toolkit_version / 1000 > runtime_toolkit / 1000 &&
        !standalone->entry.ptx_cuda_version)
      standalone->entry.ptx_cuda_version =
          ga_get_min_driver_cuda_version(standalone->min_toolkit_version);
  }
  binary->unknown_entry_count += parser->unclassified.unknown_entry_count;
  if (toolkit > binary->min_toolkit_version)
    binary->min_toolkit_version = toolkit;
  return ga_add_standalone_images(binary, parser->standalone_images, parser->standalone_count)
             ? nullptr
             : GROUP_LIMIT_ERROR;
}

const char *ga_add_parsed_containers(ga_object_parser *parser, const ga_section_table *sections,
                                     ga_binary *binary) {
  int *counts =
      ga_pool_alloc(GA_ROLE_COUNT * (size_t)parser->unclassified.group_count * sizeof *counts);
  const char *error =
      sections->is_standalone_file ? nullptr : classify_containers(parser, sections, counts);
  if (!error)
    error = add_classified_groups(parser, sections, counts, binary);
  ga_pool_free(counts);
  return error;
}
