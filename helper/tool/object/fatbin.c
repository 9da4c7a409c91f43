/* Parses a fatbin container and the headers of its entries. */
#include "object.h"

static constexpr int ENTRY_HEADER_SIZE = 64;
static constexpr int MIN_ENTRY_HEADER_SIZE = 48;
enum fatbin_entry_type : uint16_t {
  PTX_ENTRY = 1,
  CUBIN_ENTRY = 2,
  LTO_ENTRY = 8,
  TILE_ENTRY = 0x80,
  CONCAT_ENTRY = 0x100
};

static int get_fatbin_entry_kind(const uint8_t *header) {
  uint64_t kind = ga_read_le(header, 2);
  return kind == PTX_ENTRY     ? GA_VIRTUAL
         : kind == CUBIN_ENTRY ? GA_REAL
         : kind == LTO_ENTRY   ? GA_LTO_IR
         : kind == TILE_ENTRY  ? GA_TILE_IR
                               : 0;
}

/* Adds the entry described by `header` to `group`. `header` is an entry header or a record of a
 * --concat entry, which has the same layout. Returns false if it is invalid or `group` is full. */
static bool parse_fatbin_entry(ga_object_parser *parser, ga_container_group *group,
                               const uint8_t *header, uint64_t entry_size, bool is_concat) {
  int kind = get_fatbin_entry_kind(header);
  uint64_t cc = ga_read_le(header + 28, 4);
  uint64_t flags = ga_read_le(header + 40, 8);
  if (!kind) {
    group->has_unknown_entry = true;
    parser->unclassified.unknown_entry_count++;
    return true;
  }
  if (cc < 10 || cc > 999)
    return false;
  ga_fatbin_entry entry = {.target = {(int)cc, 0, kind},
                           .byte_count = entry_size,
                           .is_zstd = (flags & GA_ENTRY_FLAG_ZSTD) != 0,
                           .is_concatenated = is_concat};
  if (flags & 0x300000)
    entry.target.variant = flags & 0x100000 ? 'a' : 'f';
  if (kind == GA_VIRTUAL)
    entry.ptx_cuda_version = ga_get_min_cuda_version_for_ptx(header[26], header[24]);
  if (kind == GA_TILE_IR) /* the Tile IR version is the CUDA version */
    entry.ptx_cuda_version = 1000 * header[27] + 10 * header[26];
  /* Only CUDA 13 and later use Blackwell's cubin format for compute capabilities below 10.0. */
  bool is_cuda_13_cubin = kind == GA_REAL && cc < 100 && 10 * header[26] + header[24] >= 18;
  int toolkit = is_cuda_13_cubin ? 13000 : entry.ptx_cuda_version;
  if (toolkit > parser->toolkit)
    parser->toolkit = toolkit;
  return ga_add_fatbin_entry(group, entry);
}

/* The parts of a --concat entry are compressed together, so `entry_size` is divided among them in
 * proportion to their sizes. */
static bool parse_concat_entry(ga_object_parser *parser, ga_container_group *group, uint64_t offset,
                               uint64_t header_size, ga_payload *payload, uint64_t entry_size) {
  const uint8_t *table = ga_view_peek(parser->view, offset + ENTRY_HEADER_SIZE, 8);
  uint64_t count = table ? ga_read_le(table, 4) : 0;
  if (!count || count > GA_MAX_GROUP_ENTRIES ||
      ENTRY_HEADER_SIZE + 8 + count * ENTRY_HEADER_SIZE > header_size)
    return false;
  const uint8_t *records =
      ga_view_peek(parser->view, offset + ENTRY_HEADER_SIZE + 8, count * ENTRY_HEADER_SIZE);
  uint64_t total_size = 1;
  for (uint64_t i = 0; records && i < count; i++)
    total_size += ga_read_le(records + i * ENTRY_HEADER_SIZE + 8, 4);
  for (uint64_t i = 0; records && i < count; i++) {
    const uint8_t *record = records + i * ENTRY_HEADER_SIZE;
    if (!parse_fatbin_entry(parser, group, record,
                            entry_size * ga_read_le(record + 8, 4) / total_size, true))
      return false;
  }
  payload->kind = records ? get_fatbin_entry_kind(records) : 0;
  payload->part_count = (int)count;
  return records != nullptr;
}

/* Payloads from which to read kernel names: the last cubin, or else the last cubin or PTX. */
typedef struct {
  ga_payload cubin, last;
} kernel_name_sources;

bool ga_read_fatbin_entry(ga_object_parser *parser, uint64_t *offset, uint64_t end_offset,
                          ga_container_group *group, ga_payload *payload) {
  uint8_t header[ENTRY_HEADER_SIZE] = {0};
  size_t bytes_read;
  const uint8_t *bytes =
      ga_view_peek_partial(parser->view, *offset, ENTRY_HEADER_SIZE, &bytes_read);
  if (bytes_read < MIN_ENTRY_HEADER_SIZE)
    return false;
  memcpy(header, bytes, bytes_read);
  uint64_t kind = ga_read_le(header, 2);
  uint64_t header_size = ga_read_le(header + 4, 4);
  uint64_t payload_size = ga_read_le(header + 8, 8);
  if (!kind || header_size < MIN_ENTRY_HEADER_SIZE || header_size > end_offset - *offset ||
      payload_size > end_offset - *offset - header_size)
    return false;
  *payload = (ga_payload){get_fatbin_entry_kind(header),
                          *offset + header_size,
                          payload_size,
                          payload_size,
                          ga_read_le(header + 40, 8),
                          1};
  if (payload->flags & (GA_ENTRY_FLAG_ZSTD | GA_ENTRY_FLAG_LZ4)) {
    payload->stored_size = ga_read_le(header + 16, 4);
    payload->decompressed_size = ga_read_le(header + 56, 8);
  }
  uint64_t entry_size = header_size + payload_size;
  if (!(kind == CONCAT_ENTRY
            ? parse_concat_entry(parser, group, *offset, header_size, payload, entry_size)
            : parse_fatbin_entry(parser, group, header, entry_size, false)) ||
      (payload->kind && ga_view_has_bytes(parser->view, payload->offset, "\0\0\0\0\0\0\0\0", 8)))
    return false;
  *offset += entry_size;
  return true;
}

/* Advances *offset to the end of the container. On invalid data, leaves *offset at that data and
 * returns false. */
static bool read_fatbin_entries(ga_object_parser *parser, uint64_t *offset, uint64_t end_offset,
                                ga_container_group *group, kernel_name_sources *payloads) {
  const uint8_t *header = ga_view_peek(parser->view, *offset, GA_CONTAINER_HEADER_SIZE);
  uint64_t size = header ? ga_read_le(header + 8, 8) : UINT64_MAX;
  *offset += GA_CONTAINER_HEADER_SIZE;
  if (*offset > end_offset || size > end_offset - *offset)
    return false;
  /* `gpuarch prune` removes all entries only from a container that has code. */
  group->has_code = size == 0;
  for (uint64_t end = *offset + size; *offset < end;) {
    ga_payload payload;
    int entry_index = group->entry_count;
    if (!ga_read_fatbin_entry(parser, offset, end, group, &payload))
      return false;
    /* __CUDA_ARCH__ guards, and a device link without inputs, can leave some entries empty. */
    bool is_new_cubin = payload.kind == GA_REAL && group->entry_count == entry_index + 1;
    bool has_code = (group->has_code && !is_new_cubin) || group->has_unknown_entry ||
                    ga_payload_has_code(parser, payload);
    group->has_code |= has_code;
    if (is_new_cubin)
      group->entries[entry_index].is_empty = !has_code;
    if (payload.kind == GA_REAL)
      ga_retain_range(parser, GA_RETAINED_CUBIN, payload.offset, GA_MAX_PEEK_SIZE);
    if (payload.kind & GA_REAL_AND_VIRTUAL)
      payloads->last = payload;
    if (payload.kind == GA_REAL)
      payloads->cubin = payload;
  }
  return true;
}

static uint64_t find_trailing_data(ga_byte_view view, uint64_t offset) {
  size_t bytes_read;
  const uint8_t *bytes = ga_view_peek_partial(view, offset, 64, &bytes_read);
  for (size_t i = 0; i < bytes_read; i++)
    if (bytes[i])
      return ga_view_has_bytes(view, offset + i, GA_FATBIN_MAGIC, 8) ? 0 : offset + i;
  return 0;
}

uint64_t ga_read_container(ga_object_parser *parser, uint64_t offset, uint64_t end_offset,
                           ga_container *container) {
  ga_fatbin_entry images[GA_MAX_GROUP_ENTRIES];
  ga_container_group group = {.entries = images, .container_count = 1};
  kernel_name_sources payloads = {0};
  parser->toolkit = 0;
  int previous_unknown_count = parser->unclassified.unknown_entry_count;
  bool is_valid = read_fatbin_entries(parser, &offset, end_offset, &group, &payloads);
  if (is_valid)
    ga_collect_container_kernels(parser, &group, &payloads.cubin, &payloads.last, container);
  group.min_toolkit_version = parser->toolkit;
  if (is_valid && ga_view_peek(parser->view, offset - 1, 1)) {
    container->trailing_data_offset = find_trailing_data(parser->view, offset);
    container->group_index = ga_add_group(&parser->unclassified, group);
    if (container->group_index < 0)
      parser->error = ga_format_string(
          "it has more than the limit of %d different lists of targets", GA_MAX_GROUPS);
  } else {
    parser->unclassified.unknown_entry_count = previous_unknown_count;
  }
  ga_pool_free((void *)group.kernel_names.items);
  ga_pool_free(group.templates.keys);
  return offset;
}
