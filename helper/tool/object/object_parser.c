/* Manages the memory of an object parser. */
#include "object.h"

void ga_retain_range(ga_object_parser *parser, int slot, uint64_t offset, uint64_t size) {
  ga_byte_source *source = parser->view.source;
  if (source->is_seekable)
    return;
  ga_pool_free(parser->retained_ranges[slot].bytes);
  parser->retained_ranges[slot] = (ga_retained_range){
      .offset = parser->view.base_offset + offset,
      .size = size < GA_MAX_SYMBOL_TABLE_SIZE ? (size_t)size : GA_MAX_SYMBOL_TABLE_SIZE};
  source->retained_ranges = parser->retained_ranges;
  source->retained_count = GA_RETAINED_RANGE_COUNT;
}

void ga_free_object_parser(ga_object_parser *parser) {
  for (int i = 0; i < parser->unclassified.group_count; i++) {
    ga_pool_free(parser->unclassified.groups[i].entries);
    ga_pool_free((void *)parser->unclassified.groups[i].kernel_names.items);
    ga_pool_free(parser->unclassified.groups[i].templates.keys);
  }
  for (int i = 0; i < parser->buffered_name_count; i++)
    ga_pool_free((void *)parser->buffered_names[i].text);
  for (int i = 0; i < GA_RETAINED_RANGE_COUNT; i++)
    ga_pool_free(parser->retained_ranges[i].bytes);
  parser->view.source->retained_count = 0;
  void *allocations[] = {parser->unclassified.groups,      parser->containers,
                         parser->link_addresses,           parser->standalone_images,
                         parser->buffered_names,           parser->markers,
                         parser->decompression_buffer,     parser->read_count_by_list.keys,
                         parser->read_count_by_list.values};
  ga_free_decompressor(parser->scan, parser->decompressor);
  for (int i = 0; i < GA_ARRAY_LENGTH(allocations); i++)
    ga_pool_free(allocations[i]);
}
