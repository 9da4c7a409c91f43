/* Identifies archives by their content. */
#include "../scan/walk.h"

static bool has_magic(ga_byte_view view, uint64_t offset, const char *magic) {
  return ga_view_has_bytes(view, offset, magic, strlen(magic));
}

/* pzstd writes a skippable frame before each frame. Its magic is 0x184d2a50 to 0x184d2a5f. */
static bool has_skippable_zstd_frame(ga_byte_view view) {
  const uint8_t *bytes = ga_view_peek(view, 0, 4);
  return bytes && ga_read_le(bytes, 4) >> 4 == 0x184d2a5;
}

static bool has_cpio_header(ga_byte_view view) {
  constexpr size_t SHORTEST_HEADER_SIZE = 76;
  const uint8_t *header =
      has_magic(view, 0, "07070") ? ga_view_peek(view, 0, SHORTEST_HEADER_SIZE) : nullptr;
  for (size_t i = 0; header && i < SHORTEST_HEADER_SIZE; i++)
    if (ga_parse_hex_digit((char)header[i]) < 0)
      return false;
  return header != nullptr;
}

bool ga_has_archive_magic(ga_byte_view view) {
  static const char *const magics[] = {"PK\3\4", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd",
                                       "\xed\xab\xee\xdb"};
  for (int i = 0; i < GA_ARRAY_LENGTH(magics); i++)
    if (has_magic(view, 0, magics[i]))
      return true;
  return ga_is_gzip(view, 0) || has_magic(view, 257, "ustar") || has_skippable_zstd_frame(view) ||
         has_cpio_header(view) || (has_magic(view, 0, "BZh") && has_magic(view, 4, "1AY&SY"));
}

uint64_t ga_find_prefixed_archive(ga_byte_view view, bool has_any_prefix) {
  bool is_script = has_magic(view, 0, "#!");
  size_t size = 0;
  const uint8_t *bytes = is_script || has_any_prefix
                             ? ga_view_peek_partial(view, 0, GA_MAX_PEEK_SIZE, &size)
                             : nullptr;
  const uint8_t *zip = ga_find_bytes(bytes, size, "PK\3\4", 4);
  uint64_t zip_offset = bytes && zip ? (uint64_t)(zip - bytes) : 0;
  /* A script is text, so its payload starts on the line that has the first NUL byte, or on an
   * earlier line if the payload's header contains a newline. */
  const uint8_t *first_nul = is_script && bytes ? memchr(bytes, 0, size) : nullptr;
  uint64_t offset = first_nul ? (uint64_t)(first_nul - bytes) : 0;
  for (int line_count = 0; offset && line_count < 4; offset--)
    if (has_magic(view, offset - 1, "\n")) {
      if (ga_has_archive_magic(
              (ga_byte_view){view.source, view.base_offset + offset, view.size - offset}))
        return offset;
      line_count++;
    }
  return zip_offset;
}

const ga_unsupported_archive *ga_detect_unsupported_archive(ga_byte_view view) {
  static const struct {
    const char *prefix;
    uint64_t magic_offset;
    const char *magic;
    ga_unsupported_archive format;
  } formats[] = {
      {"hsqs", 28, "\4", {"a SquashFS image", "unsquashfs -d DIRECTORY FILE", true}},
      {"#!", 32, "SIF_MAGIC", {"a SIF image", "apptainer build --sandbox DIRECTORY FILE", true}},
      {"\177ELF", 8, "AI\2", {"an AppImage", "FILE --appimage-extract", true}},
      {"\177ELF", 8, "AI\1", {"an AppImage", "bsdtar -xf FILE", true}},
      {"7z", 2, "\xbc\xaf\x27\x1c", {"a 7-Zip archive", "7z x FILE", false}},
      {"Rar!", 4, "\x1a\7", {"a RAR archive", "bsdtar -xf FILE", false}},
      {"\x04\x22", 2, "\x4d\x18", {"compressed with LZ4", "lz4 -d FILE", false}},
      {"LZIP", 4, "\1", {"compressed with lzip", "lzip -dk FILE", false}},
      {"\x89", 1, "LZO", {"compressed with lzop", "lzop -d FILE", false}},
  };
  for (int i = 0; i < GA_ARRAY_LENGTH(formats); i++)
    if (has_magic(view, 0, formats[i].prefix) &&
        has_magic(view, formats[i].magic_offset, formats[i].magic))
      return &formats[i].format;
  return nullptr;
}
