/* Searches a byte range in one pass for the signatures of containers, device-link wrappers, cubins,
 * PTX, library names and markers. */
#include "object.h"

static constexpr int MAX_CONTAINERS = 1 << 20;
static constexpr int MAX_DEVICE_LINKS = 4096;
static constexpr int MAX_SIGNATURE_SIZE = 20; /* bytes needed to match any signature */
static constexpr int SHORT_SEARCH_BLOCK_SIZE = 64;
static constexpr int LONG_SEARCH_BLOCK_SIZE = 512;

/* Magic and version of the wrapper that registers a container; version 2 marks the output of a
 * device link. */
static const char DEVICE_LINK_MAGIC[] = "\xb1\x43\x62\x46\x02\x00\x00\x00";

/* Compiles an additional AVX2 version of a function, which glibc selects at load time. */
#if defined(__x86_64__) && defined(__GLIBC__) && (__GNUC__ >= 6 || __clang_major__ >= 15)
#define WITH_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define WITH_AVX2
#endif

typedef enum : uint8_t {
  SIGNATURE_NONE,
  SIGNATURE_CONTAINER,
  SIGNATURE_DEVICE_LINK,
  SIGNATURE_CUBIN,
  SIGNATURE_PTX,
  SIGNATURE_LIBRARY_NAME,
  SIGNATURE_MARKER
} signature_kind;

/* Branch-free so that compilers vectorize the loop, which rejects most blocks at nearly memory
 * bandwidth. */
static inline bool has_signature_candidate(const uint8_t *bytes, int size, bool include_names) {
  uint8_t has_match = 0;
  for (int i = 0; i < size; i++) {
    uint8_t next = bytes[i + 1];
    uint8_t after_dot =
        (uint8_t)((next == 'v') | (include_names & ((next == 's') | ((next | 0x20) == 'd'))));
    has_match |=
        (uint8_t)(((bytes[i] == 0x50) & (next == 0xed)) | ((bytes[i] == 0xb1) & (next == 0x43)) |
                  ((bytes[i] == 0x7f) & (next == 'E')) | ((bytes[i] == '.') & after_dot) |
                  (include_names & (bytes[i] == 'n') & (next == 'v')));
  }
  return has_match;
}

/* Returns the offset of the first block from `position` that may contain a signature. Tests long
 * blocks where aligned, because they are faster. */
WITH_AVX2 static size_t find_candidate_block(const uint8_t *bytes, size_t size, size_t position,
                                             bool include_names) {
  while (position + SHORT_SEARCH_BLOCK_SIZE < size) {
    /* Passing `include_names` as a constant lets the compiler remove the unused comparisons. */
    if (position % LONG_SEARCH_BLOCK_SIZE == 0 && position + LONG_SEARCH_BLOCK_SIZE < size &&
        !(include_names ? has_signature_candidate(bytes + position, LONG_SEARCH_BLOCK_SIZE, true)
                        : has_signature_candidate(bytes + position, LONG_SEARCH_BLOCK_SIZE, false)))
      position += LONG_SEARCH_BLOCK_SIZE;
    else if (!(include_names
                   ? has_signature_candidate(bytes + position, SHORT_SEARCH_BLOCK_SIZE, true)
                   : has_signature_candidate(bytes + position, SHORT_SEARCH_BLOCK_SIZE, false)))
      position += SHORT_SEARCH_BLOCK_SIZE;
    else
      break;
  }
  return position;
}

static bool has_signature_prefix(const uint8_t *bytes, size_t size, const char *signature,
                                 size_t length) {
  return size >= length && memcmp(bytes, signature, length) == 0;
}

static signature_kind match_signature(const uint8_t *bytes, size_t size, bool include_links,
                                      bool include_names) {
  switch (*bytes) {
  case 0x50:
    return has_signature_prefix(bytes, size, GA_FATBIN_MAGIC, 8) ? SIGNATURE_CONTAINER
                                                                 : SIGNATURE_NONE;
  case 0xb1:
    return include_links && size >= 16 && has_signature_prefix(bytes, size, DEVICE_LINK_MAGIC, 8)
               ? SIGNATURE_DEVICE_LINK
               : SIGNATURE_NONE;
  case 0x7f: /* ET_EXEC only: a relocatable cubin is just input for a run-time link */
    return size >= 20 && has_signature_prefix(bytes, size, "\177ELF\2\1", 6) &&
                   ga_read_le(bytes + 16, 2) == 2 &&
                   ga_read_le(bytes + 18, 2) == GA_ELF_MACHINE_CUDA
               ? SIGNATURE_CUBIN
               : SIGNATURE_NONE;
  case '.':
    if (has_signature_prefix(bytes, size, ".version", 8))
      return SIGNATURE_PTX;
    return include_names && (has_signature_prefix(bytes, size, ".so\0", 4) ||
                             has_signature_prefix(bytes, size, ".so.", 4) ||
                             has_signature_prefix(bytes, size, ".dll\0", 5) ||
                             has_signature_prefix(bytes, size, ".DLL\0", 5))
               ? SIGNATURE_LIBRARY_NAME
               : SIGNATURE_NONE;
  case 'n':
    return include_names && ga_match_marker(bytes, size) ? SIGNATURE_MARKER : SIGNATURE_NONE;
  default:
    return SIGNATURE_NONE;
  }
}

/* Tests the first `position_count` offsets in `bytes`, and sets *position to the first match. */
static signature_kind find_first_signature(const uint8_t *bytes, size_t size, size_t position_count,
                                           bool include_links, bool include_names,
                                           size_t *position) {
  for (size_t block = 0;
       (block = find_candidate_block(bytes, size, block, include_names)) < position_count;
       block += SHORT_SEARCH_BLOCK_SIZE) {
    for (*position = block;
         *position < block + SHORT_SEARCH_BLOCK_SIZE && *position < position_count; ++*position) {
      signature_kind kind =
          match_signature(bytes + *position, size - *position, include_links, include_names);
      if (kind)
        return kind;
    }
  }
  return SIGNATURE_NONE;
}

/* Parses the GPU code at `offset`, and returns the offset at which the signature search resumes. */
static uint64_t parse_code_at_signature(ga_object_parser *parser, signature_kind kind,
                                        uint64_t offset, uint64_t end_offset) {
  ga_container container = {.offset = offset, .group_index = -1};
  ga_standalone_image standalone = {0};
  uint64_t end = kind == SIGNATURE_CONTAINER
                     ? ga_read_container(parser, offset, end_offset, &container)
                 : kind == SIGNATURE_CUBIN ? ga_read_cubin(parser, offset, end_offset, &standalone)
                                           : ga_read_ptx(parser, offset, end_offset, &standalone);
  if (kind != SIGNATURE_CONTAINER && !standalone.source_key)
    return end ? end : offset + 1;
  if (parser->container_count == MAX_CONTAINERS) {
    parser->error = ga_format_string("it has more than the limit of %d containers", MAX_CONTAINERS);
    return end_offset;
  }
  if (standalone.source_key) {
    container.first_standalone_index = parser->standalone_count;
    container.standalone_count = 1;
    GA_ARRAY_APPEND(parser->standalone_images, parser->standalone_count, standalone);
  }
  GA_ARRAY_APPEND(parser->containers, parser->container_count, container);
  return end;
}

/* Returns the version in the compiler's banner, "Cuda compilation tools, release 12.8, V12.8.93".
 */
static int find_compiler_version(const uint8_t *bytes, size_t size) {
  constexpr size_t PREFIX_LENGTH = 10;
  constexpr size_t VERSION_LENGTH = 8;
  for (const uint8_t *end = bytes + size;
       (bytes = ga_find_bytes(bytes, (size_t)(end - bytes), ", release ", PREFIX_LENGTH)) &&
       (size_t)(end - bytes) >= PREFIX_LENGTH + VERSION_LENGTH;
       bytes++) {
    char text[VERSION_LENGTH + 1] = "";
    memcpy(text, bytes + PREFIX_LENGTH, VERSION_LENGTH);
    if (strstr(text, ", V") && ga_parse_cuda_version(text))
      return ga_parse_cuda_version(text);
  }
  return 0;
}

void ga_search_range(ga_object_parser *parser, uint64_t start_offset, uint64_t end_offset,
                     bool include_links) {
  /* Signatures are clustered, so read_size is reset after a match and grows while there is none. */
  for (size_t read_size = 64; start_offset < end_offset && !parser->error;) {
    size_t requested_size =
        end_offset - start_offset < read_size ? (size_t)(end_offset - start_offset) : read_size;
    size_t bytes_read;
    size_t position;
    const uint8_t *bytes =
        ga_view_peek_partial(parser->view, start_offset, requested_size, &bytes_read);
    size_t position_count = bytes_read < read_size ? bytes_read : bytes_read - MAX_SIGNATURE_SIZE;
    signature_kind kind = find_first_signature(bytes, bytes_read, position_count, include_links,
                                               parser->should_find_names, &position);
    if (parser->is_compiler && !parser->compiler_version && bytes_read)
      parser->compiler_version = find_compiler_version(
          bytes, kind && position + MAX_SIGNATURE_SIZE < bytes_read ? position + MAX_SIGNATURE_SIZE
                                                                    : bytes_read);
    if (!kind && bytes_read < read_size)
      return;
    if (!kind) {
      start_offset += position_count;
    } else if (kind == SIGNATURE_DEVICE_LINK) {
      if (parser->link_count < MAX_DEVICE_LINKS)
        GA_ARRAY_APPEND(parser->link_addresses, parser->link_count,
                        ga_read_le(bytes + position + 8, 8));
      start_offset += position + 16;
    } else if (kind == SIGNATURE_LIBRARY_NAME) {
      ga_buffer_library_name(parser, start_offset + position);
      start_offset += position + 1;
    } else if (kind == SIGNATURE_MARKER) {
      ga_add_marker(parser, start_offset + position,
                    ga_match_marker(bytes + position, bytes_read - position));
      start_offset += position + 1;
    } else {
      start_offset = parse_code_at_signature(parser, kind, start_offset + position, end_offset);
    }
    read_size = kind ? 64 : read_size < GA_MAX_PEEK_SIZE / 16 ? 16 * read_size : GA_MAX_PEEK_SIZE;
  }
}
