/* Lists the fatbin containers of one object, selects the entries to retain, and writes the
 * containers. */
#include "../object/object.h"
#include "rewrite.h"

static constexpr int CONTAINER_SIZE_OFFSET = 8;
static constexpr int ENTRY_ALIGNMENT = 8;

static void append_retained_range(ga_container_list *containers, ga_pruned_container *container,
                                  ga_byte_range range) {
  ga_byte_range *previous =
      container->range_count ? &containers->kept_ranges[containers->kept_range_count - 1] : nullptr;
  container->new_size += range.size;
  if (previous && previous->offset + previous->size == range.offset) {
    previous->size += range.size;
    return;
  }
  GA_ARRAY_APPEND(containers->kept_ranges, containers->kept_range_count, range);
  container->range_count++;
}

/* `parts` has one element, or one for each part of a --concat entry. */
static bool has_used_entry_part(const ga_container_group *group, const bool *is_used,
                                const ga_container_group *parts) {
  for (int part_index = 0; part_index < parts->entry_count; part_index++) {
    ga_arch part = parts->entries[part_index].target;
    for (int i = 0; i < group->entry_count; i++) {
      ga_arch target = group->entries[i].target;
      if (is_used[i] && target.cc == part.cc && target.variant == part.variant &&
          target.code_kinds == part.code_kinds)
        return true;
    }
  }
  return parts->has_unknown_entry;
}

/* Retains the entries whose targets are marked in `is_used`. If no target is marked and
 * `can_be_empty` is false, retains the smallest entry with code for the lowest compute
 * capability. */
static bool select_retained_entries(ga_object_parser *parser, const ga_container_group *group,
                                    const bool *is_used, bool can_be_empty,
                                    ga_container_list *containers, ga_pruned_container *container) {
  ga_byte_range fallback = {0};
  int fallback_cc = INT32_MAX;
  bool needs_fallback = !can_be_empty && !memchr(is_used, true, (size_t)group->entry_count);
  bool is_aligned = true;
  uint64_t end_offset = container->offset + container->size;
  for (uint64_t offset = container->offset + GA_CONTAINER_HEADER_SIZE; offset < end_offset;) {
    ga_fatbin_entry entries[GA_MAX_GROUP_ENTRIES];
    ga_container_group parts = {.entries = entries};
    ga_payload payload;
    ga_byte_range range = {.offset = offset};
    if (!ga_read_fatbin_entry(parser, &offset, end_offset, &parts, &payload))
      return false;
    range.size = offset - range.offset;
    is_aligned &= range.size % ENTRY_ALIGNMENT == 0;
    if (has_used_entry_part(group, is_used, &parts)) {
      append_retained_range(containers, container, range);
    } else if (needs_fallback &&
               (entries[0].target.cc < fallback_cc ||
                (entries[0].target.cc == fallback_cc && range.size < fallback.size)) &&
               ga_payload_has_code(parser, payload)) {
      fallback = range;
      fallback_cc = entries[0].target.cc;
    }
  }
  if (!container->range_count && fallback.size)
    append_retained_range(containers, container, fallback);
  /* `check` reports an empty container as missing code, so a container without code is not
   * emptied. */
  if (!is_aligned || container->new_size == container->size ||
      (!container->range_count && (!can_be_empty || !group->has_code)))
    ga_mark_container_unchanged(container);
  return true;
}

static bool add_pruned_container(ga_object_parser *parser, const ga_prune_rules *rules,
                                 const ga_object_section *section, const ga_container *parsed,
                                 ga_container_list *containers) {
  const uint8_t *header = ga_view_peek(parser->view, parsed->offset, GA_CONTAINER_HEADER_SIZE);
  if (!header)
    return false;
  ga_pruned_container container = {.offset = parsed->offset,
                                   .size = GA_CONTAINER_HEADER_SIZE +
                                           ga_read_le(header + CONTAINER_SIZE_OFFSET, 8),
                                   .extent_end = section->offset + section->size,
                                   .new_offset = parsed->offset,
                                   .new_size = GA_CONTAINER_HEADER_SIZE,
                                   .first_range = containers->kept_range_count,
                                   .is_in_fatbin_section = ga_is_container_section(section)};
  /* The container extends past its extent if sections overlap. */
  if (container.size > container.extent_end - container.offset)
    return false;
  ga_container_group group = parser->unclassified.groups[parsed->group_index];
  group.role =
      section->kind == GA_RELOCATABLE_SECTION ? GA_ROLE_RELOCATABLE : GA_ROLE_WHOLE_PROGRAM;
  bool is_used[GA_MAX_GROUP_ENTRIES];
  for (int i = 0; i < group.entry_count; i++)
    is_used[i] = ga_is_entry_used(rules, &group, i);
  if (!select_retained_entries(parser, &group, is_used, rules->can_empty_containers, containers,
                               &container))
    return false;
  ga_pruned_container *previous =
      containers->count ? &containers->items[containers->count - 1] : nullptr;
  if (previous && previous->extent_end > container.offset)
    previous->extent_end = container.offset;
  containers->has_unused_entries |= !container.is_unchanged;
  GA_ARRAY_APPEND(containers->items, containers->count, container);
  return true;
}

const char *ga_list_containers(ga_scan *scan, const ga_prune_rules *rules,
                               ga_container_list *containers) {
  /* Setting is_vendor and is_toolkit_known disables the decompression of kernel names. */
  ga_object_parser parser = {
      .scan = scan, .view = containers->view, .is_vendor = true, .is_toolkit_known = true};
  ga_section_table sections = {0};
  ga_string_buffer imports = {0};
  const char *error = ga_search_sections(&parser, &sections, &imports);
  for (int i = 0, section_index = 0; !error && i < parser.container_count; i++) {
    const ga_container *parsed = &parser.containers[i];
    while (section_index < sections.count &&
           sections.items[section_index].offset + sections.items[section_index].size <=
               parsed->offset)
      section_index++;
    if (parsed->group_index >= 0 && section_index < sections.count &&
        !add_pruned_container(&parser, rules, &sections.items[section_index], parsed, containers))
      error = GA_READ_ERROR;
  }
  ga_free_object_parser(&parser);
  ga_pool_free(sections.items);
  ga_pool_free(sections.mapped);
  ga_pool_free(imports.bytes);
  return error;
}

ga_pruned_container *ga_find_container(const ga_container_list *containers, uint64_t offset) {
  for (int low = 0, high = containers->count; low < high;) {
    int middle = low + (high - low) / 2;
    if (offset < containers->items[middle].offset)
      high = middle;
    else if (offset >= containers->items[middle].extent_end)
      low = middle + 1;
    else
      return &containers->items[middle];
  }
  return nullptr;
}

bool ga_is_inside_payload(const ga_container_list *containers, const ga_pruned_container *container,
                          uint64_t offset) {
  /* Host code may reference the first or last MARGIN bytes of a payload: a cubin's header, or the
   * bound of an unrolled loop. */
  constexpr uint64_t MARGIN = 64;
  ga_object_parser parser = {.view = containers->view};
  uint64_t end_offset = container->offset + container->size;
  for (uint64_t next = container->offset + GA_CONTAINER_HEADER_SIZE;
       next < offset && next < end_offset;) {
    ga_fatbin_entry entries[GA_MAX_GROUP_ENTRIES];
    ga_payload payload;
    if (!ga_read_fatbin_entry(&parser, &next, end_offset, &(ga_container_group){.entries = entries},
                              &payload))
      return false;
    if (offset > payload.offset + MARGIN && offset + MARGIN < next)
      return true;
  }
  return false;
}

void ga_mark_container_unchanged(ga_pruned_container *container) {
  container->is_unchanged = true;
  container->new_size = container->size;
}

void ga_write_container(const ga_container_list *containers, const ga_pruned_container *container,
                        ga_edit_list *edits) {
  ga_byte_view view = containers->view;
  uint64_t offset = container->new_offset;
  if (container->is_unchanged) {
    ga_add_edit(edits, view, GA_EDIT_COPY, offset, container->size, container->offset);
    return;
  }
  ga_add_edit(edits, view, GA_EDIT_COPY, offset, CONTAINER_SIZE_OFFSET, container->offset);
  ga_replace_uint64(edits, view, offset + CONTAINER_SIZE_OFFSET,
                    container->new_size - GA_CONTAINER_HEADER_SIZE);
  offset += GA_CONTAINER_HEADER_SIZE;
  for (int i = 0; i < container->range_count; i++) {
    ga_byte_range range = containers->kept_ranges[container->first_range + i];
    ga_add_edit(edits, view, GA_EDIT_COPY, offset, range.size, range.offset);
    offset += range.size;
  }
  edits->removed_bytes += container->size - container->new_size;
}

void ga_compact_container(const ga_container_list *containers, const ga_pruned_container *container,
                          ga_edit_list *edits) {
  ga_write_container(containers, container, edits);
  ga_add_edit(edits, containers->view, GA_EDIT_CLEAR, container->offset + container->new_size,
              container->size - container->new_size, 0);
}
