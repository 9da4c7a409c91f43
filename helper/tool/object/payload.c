/* Reads the start of a fatbin entry's payload for its kernel names and its CUDA version. */
#include "object.h"

/* nvcc emits a container without kernels for its link step and for a host-only .cu file. Such a
 * container must not affect a verdict. Each of its payloads is about 2 KiB. */
static constexpr int MAX_EMPTY_PAYLOAD_SIZE = 4096;
static constexpr size_t MAX_SMALL_PAYLOAD_READS = 1 << 15;
static constexpr int SHORT_PAYLOAD_READ_SIZE = 128 << 10; /* one zstd block */
static constexpr int LONG_PAYLOAD_READ_SIZE = 8 << 20;

/* Returns up to `max_size` decompressed bytes of `payload` and sets *size; NULL on failure. */
static const uint8_t *read_payload_prefix(ga_object_parser *parser, ga_payload payload,
                                          size_t max_size, size_t *size) {
  bool is_compressed = payload.flags & (GA_ENTRY_FLAG_ZSTD | GA_ENTRY_FLAG_LZ4);
  size_t output_size =
      payload.decompressed_size < max_size ? (size_t)payload.decompressed_size : max_size;
  size_t input_size =
      payload.stored_size < GA_MAX_PEEK_SIZE ? (size_t)payload.stored_size : GA_MAX_PEEK_SIZE;
  if (max_size <= SHORT_PAYLOAD_READ_SIZE && input_size > SHORT_PAYLOAD_READ_SIZE + 1024)
    input_size = SHORT_PAYLOAD_READ_SIZE + 1024;
  *size = is_compressed || input_size < output_size ? input_size : output_size;
  const uint8_t *bytes = *size ? ga_view_peek(parser->view, payload.offset, *size) : nullptr;
  if (!bytes || !is_compressed)
    return bytes;
  if (!parser->decompression_buffer)
    parser->decompression_buffer = ga_pool_realloc(
        nullptr, parser->scan->list_all_kernels ? LONG_PAYLOAD_READ_SIZE : SHORT_PAYLOAD_READ_SIZE);
  *size =
      ga_decompress_prefix(parser->scan, &parser->decompressor, payload.flags & GA_ENTRY_FLAG_ZSTD,
                           bytes, *size, parser->decompression_buffer, output_size);
  return *size ? parser->decompression_buffer : nullptr;
}

int ga_find_toolkit_version(const uint8_t *bytes, size_t size) {
  /* The legacy cubin format stores the version in e_version: 124 means 12.4. */
  if (size > 24 && memcmp(bytes, "\177ELF\2\1\1\x33", 8) == 0 && bytes[20] < 130)
    return bytes[20] / 10 * 1000 + bytes[20] % 10 * 10;
  const uint8_t *note = ga_find_bytes(bytes, size, "tools, release ", 15);
  char text[8] = "";
  if (note && (size_t)(note - bytes) + 15 + sizeof text <= size)
    memcpy(text, note + 15, sizeof text - 1);
  return ga_parse_cuda_version(text);
}

static void update_toolkit_version(ga_object_parser *parser, const uint8_t *bytes, size_t size) {
  int version = ga_find_toolkit_version(bytes, size);
  parser->is_toolkit_known |= version != 0;
  if (version > parser->toolkit)
    parser->toolkit = version;
}

static bool has_payload_substring(const uint8_t *bytes, size_t size, const char *text) {
  return ga_find_bytes(bytes, size, text, strlen(text)) != nullptr;
}

/* Also returns true if `payload` is unreadable, or after MAX_SMALL_PAYLOAD_READS small payloads.
 * That default can reject a compatible binary, but cannot accept an incompatible one. */
bool ga_payload_has_code(ga_object_parser *parser, ga_payload payload) {
  size_t size;
  if (payload.kind == GA_LTO_IR ||
      payload.decompressed_size > MAX_EMPTY_PAYLOAD_SIZE * (uint64_t)payload.part_count ||
      parser->small_payload_count++ >= MAX_SMALL_PAYLOAD_READS)
    return true;
  const uint8_t *bytes = read_payload_prefix(parser, payload, SHORT_PAYLOAD_READ_SIZE, &size);
  if (!bytes || size != payload.decompressed_size)
    return true;
  update_toolkit_version(parser, bytes, size);
  if (payload.kind == GA_TILE_IR) /* nvcc emits this kernel in an empty Tile IR payload */
    return !has_payload_substring(bytes, size, "__$dummy_kernel");
  bool is_ptx = has_payload_substring(bytes, size, ".version");
  bool is_cubin = size >= 4 && memcmp(bytes, "\177ELF", 4) == 0;
  static const char *const cubin_code_sections[] = {".text.", ".nv.global", ".nv.constant3"};
  static const char *const ptx_code_directives[] = {".entry", ".func", ".global", ".const"};
  for (int i = 0; i < GA_ARRAY_LENGTH(cubin_code_sections); i++)
    if (has_payload_substring(bytes, size, cubin_code_sections[i]))
      return true;
  for (int i = 0; i < GA_ARRAY_LENGTH(ptx_code_directives) && is_ptx; i++)
    if (has_payload_substring(bytes, size, ptx_code_directives[i]))
      return true;
  return payload.kind == GA_VIRTUAL ? !is_ptx : !is_cubin;
}

/* Skips EmptyKernel, which CUB instantiates in every source file that includes it. */
static void add_kernel_name(ga_string_list *names, const uint8_t *name, size_t size) {
  if (size && !ga_find_bytes(name, size, "11EmptyKernel", 13))
    ga_string_list_append(names, ga_copy_substring((const char *)name, size));
}

/* The section name table follows the ELF header, and may contain empty strings. The symbol name
 * table follows it, and also starts with ".shstrtab". */
bool ga_add_cubin_kernels(const uint8_t *bytes, size_t size, ga_string_list *names) {
  constexpr int FIRST_NAME_OFFSET = 65;
  if (size < FIRST_NAME_OFFSET + 10 || memcmp(bytes + FIRST_NAME_OFFSET, ".shstrtab", 10) != 0)
    return false;
  for (const uint8_t *name = bytes + FIRST_NAME_OFFSET, *end;
       (end = memchr(name, 0, size - (size_t)(name - bytes))); name = end + 1) {
    if (name > bytes + FIRST_NAME_OFFSET && strcmp((const char *)name, ".shstrtab") == 0)
      return true;
    if (end - name > 6 && memcmp(name, ".text.", 6) == 0)
      add_kernel_name(names, name + 6, (size_t)(end - name) - 6);
  }
  return false;
}

void ga_add_ptx_kernels(const uint8_t *bytes, size_t size, ga_string_list *names) {
  const uint8_t *end = bytes + size;
  while ((bytes = ga_find_bytes(bytes, (size_t)(end - bytes), ".entry", 6))) {
    const uint8_t *whitespace_start = bytes += 6;
    while (bytes < end && (*bytes == ' ' || *bytes == '\t' || *bytes == '\r' || *bytes == '\n'))
      bytes++;
    const uint8_t *name = bytes;
    while (bytes < end && *bytes > ' ' && *bytes != '(' && *bytes != '{')
      bytes++;
    if (name > whitespace_start)
      add_kernel_name(names, name, (size_t)(bytes - name));
  }
}

bool ga_read_payload_kernels(ga_object_parser *parser, ga_payload payload,
                             ga_container_group *group) {
  bool needs_all_kernels = parser->scan->list_all_kernels;
  size_t size;
  const uint8_t *bytes = payload.kind
                             ? read_payload_prefix(parser, payload,
                                                   needs_all_kernels ? LONG_PAYLOAD_READ_SIZE
                                                                     : SHORT_PAYLOAD_READ_SIZE,
                                                   &size)
                             : nullptr;
  if (!bytes)
    return false;
  parser->payload_read_count++;
  update_toolkit_version(parser, bytes, size);
  if (payload.kind == GA_REAL) {
    group->fully_listed_count = ga_add_cubin_kernels(bytes, size, &group->kernel_names);
  } else {
    ga_add_ptx_kernels(bytes, size, &group->kernel_names);
    group->fully_listed_count = size == payload.decompressed_size;
  }
  return true;
}
