/* Parses standalone images: cubins and PTX outside any fatbin container, either as separate files
 * or as embedded data that a program passes to the driver. */
#include "object.h"

#include <stdlib.h>

static constexpr int CUBIN_HEADER_SIZE = 64;
static constexpr int PTX_HEADER_SIZE = 512;
static constexpr int NOTE_OVERLAP_SIZE = 64;
static constexpr int LEGACY_CUBIN_OS_ABI = 0x33;
static constexpr int LEGACY_ARCH_SPECIFIC_FLAG = 0x800;
static constexpr int ARCH_SPECIFIC_FLAG = 8;

/* Returns the length of the architecture token (sm_90a, Sm100f, compute80) at `text`, or 0. */
static size_t get_arch_token_length(const char *text) {
  bool is_sm = (text[0] | 0x20) == 's' && (text[1] | 0x20) == 'm';
  const char *cursor = is_sm ? text + 2 : ga_strip_prefix(text, "compute");
  cursor = cursor && *cursor == '_' ? cursor + 1 : cursor;
  if (!cursor || ga_consume_integer(&cursor) < 10)
    return 0;
  return (size_t)(cursor - text) + (*cursor == 'a' || *cursor == 'f');
}

/* source_key is the lexicographically smallest kernel name with its architecture tokens removed, so
 * it is equal for all builds of one source file. */
void ga_set_standalone_image_key(const ga_object_parser *parser, ga_standalone_image *standalone) {
  char *smallest_key = nullptr;
  for (int i = 0; i < standalone->kernel_names.count; i++) {
    const char *name = ga_shorten_kernel_name(standalone->kernel_names.items[i]);
    char *key = ga_pool_alloc(strlen(name) + 1);
    for (size_t size = 0, token_length; *name; name += token_length ? token_length : 1)
      if ((token_length = get_arch_token_length(name)))
        standalone->has_target_in_name = true;
      else
        key[size++] = *name;
    bool is_less = !smallest_key || strcmp(key, smallest_key) < 0;
    ga_pool_free(is_less ? smallest_key : key);
    smallest_key = is_less ? key : smallest_key;
  }
  standalone->source_key = smallest_key ? smallest_key : "";
  while (!parser->scan->list_all_kernels && standalone->kernel_names.count > 1) {
    ga_pool_free((void *)standalone->kernel_names.items[--standalone->kernel_names.count]);
    standalone->has_all_kernel_names = false;
  }
}

/* The newer cubin format stores ptxas's command line in an ELF note, whose -arch option includes
 * the architecture suffix (the "a" of sm_90a). Returns false if the option is not found. */
static bool read_cubin_note(ga_byte_view view, uint64_t start_offset, uint64_t end_offset,
                            ga_standalone_image *standalone) {
  for (size_t read_size = 16 << 10, bytes_read = read_size;
       start_offset < end_offset && bytes_read > NOTE_OVERLAP_SIZE;
       start_offset += bytes_read - NOTE_OVERLAP_SIZE, read_size = GA_MAX_PEEK_SIZE) {
    const uint8_t *bytes = ga_view_peek_partial(
        view, start_offset,
        end_offset - start_offset < read_size ? (size_t)(end_offset - start_offset) : read_size,
        &bytes_read);
    if (!standalone->min_toolkit_version && bytes_read)
      standalone->min_toolkit_version = ga_find_toolkit_version(bytes, bytes_read);
    const uint8_t *option = ga_find_bytes(bytes, bytes_read, "-arch sm_", 9);
    if (option && (size_t)(option - bytes) + 13 <= bytes_read) {
      for (option += 9; ga_is_digit((char)*option) && option + 1 < bytes + bytes_read;)
        option++;
      standalone->entry.target.variant = (char)(*option == 'a' || *option == 'f' ? *option : 0);
      return true;
    }
  }
  return false;
}

uint64_t ga_read_cubin(ga_object_parser *parser, uint64_t offset, uint64_t end_offset,
                       ga_standalone_image *standalone) {
  const uint8_t *header = ga_view_peek(parser->view, offset, CUBIN_HEADER_SIZE);
  if (!header || header[4] != 2 || ga_read_le(header + 58, 2) != 64)
    return 0;
  uint64_t segment_table_end = ga_read_le(header + 32, 8);
  uint64_t section_table_end = ga_read_le(header + 40, 8);
  if (section_table_end < CUBIN_HEADER_SIZE || section_table_end > end_offset - offset ||
      segment_table_end > end_offset - offset)
    return 0;
  segment_table_end += ga_read_le(header + 54, 2) * ga_read_le(header + 56, 2);
  section_table_end += 64 * ga_read_le(header + 60, 2);
  uint64_t size = segment_table_end > section_table_end ? segment_table_end : section_table_end;
  bool is_legacy_format = header[7] == LEGACY_CUBIN_OS_ABI;
  int cc = header[is_legacy_format ? 48 : 49];
  bool is_arch_specific = ga_read_le(header + 48, 4) &
                              (is_legacy_format ? LEGACY_ARCH_SPECIFIC_FLAG : ARCH_SPECIFIC_FLAG) &&
                          cc >= 90;
  if (size > end_offset - offset || cc < 10)
    return 0;
  standalone->entry =
      (ga_fatbin_entry){.target = {cc, is_arch_specific ? 'a' : 0, GA_REAL}, .byte_count = size};

  size_t bytes_read;
  const uint8_t *start = ga_view_peek_partial(
      parser->view, offset, size < GA_MAX_PEEK_SIZE ? (size_t)size : GA_MAX_PEEK_SIZE, &bytes_read);
  standalone->has_all_kernel_names =
      ga_add_cubin_kernels(start, bytes_read, &standalone->kernel_names);
  if (is_legacy_format)
    standalone->min_toolkit_version = ga_find_toolkit_version(start, CUBIN_HEADER_SIZE);
  else if (!read_cubin_note(parser->view, offset, offset + size, standalone) && cc >= 90)
    /* The architecture suffix is unknown, so assume "a", the most restrictive. */
    standalone->entry.target.variant = 'a';
  if (!is_legacy_format && !standalone->min_toolkit_version)
    standalone->min_toolkit_version = cc < 100 ? 13000 : ga_get_first_cuda_version(cc);
  if (!ga_view_peek(parser->view, offset + size - 1, 1))
    return 0;
  if (standalone->kernel_names.count || !standalone->has_all_kernel_names)
    ga_set_standalone_image_key(parser, standalone);
  return offset + size;
}

static const char *skip_ptx_whitespace_and_comments(const char *text) {
  for (;;) {
    text += strspn(text, " \t\r\n");
    const char *end = ga_strip_prefix(text, "//")   ? "\n"
                      : ga_strip_prefix(text, "/*") ? "*/"
                                                    : NULL;
    if (!end)
      return text;
    if (!(text = ga_find_after(text + 2, end)))
      return "";
  }
}

static void copy_ptx_header(ga_byte_view view, uint64_t offset, char text[PTX_HEADER_SIZE + 1]) {
  size_t bytes_read;
  const uint8_t *bytes = ga_view_peek_partial(view, offset, PTX_HEADER_SIZE, &bytes_read);
  if (bytes_read)
    memcpy(text, bytes, bytes_read);
  text[bytes_read] = '\0';
}

/* Parses the directives that start every PTX module, such as ".version 8.4 .target sm_90a". */
static bool read_ptx_header(const char *text, ga_fatbin_entry *image) {
  if (!(text = ga_strip_prefix(skip_ptx_whitespace_and_comments(text), ".version")))
    return false;
  text += strspn(text, " \t");
  int version = ga_consume_capability(&text); /* the PTX ISA version is also MAJOR.MINOR */
  if (!version || !(text = ga_strip_prefix(skip_ptx_whitespace_and_comments(text), ".target")))
    return false;
  text += strspn(text, " \t");
  text = ga_strip_prefix(text, ga_strip_prefix(text, "sm_") ? "sm_" : "compute_");
  int cc = text ? ga_consume_integer(&text) : 0;
  if (cc < 10 || cc > 999)
    return false;
  *image = (ga_fatbin_entry){
      .target = {cc, (char)(*text == 'a' || *text == 'f' ? *text : 0), GA_VIRTUAL},
      .ptx_cuda_version = ga_get_min_cuda_version_for_ptx(version / 10, version % 10)};
  return true;
}

bool ga_has_ptx_header(ga_byte_view view) {
  char text[PTX_HEADER_SIZE + 1];
  copy_ptx_header(view, 0, text);
  return read_ptx_header(text, &(ga_fatbin_entry){0});
}

/* Rust strings are not NUL-terminated, so the text also ends at the next .version directive or at
 * any byte below '\t'. */
static size_t get_ptx_text_length(const uint8_t *bytes, size_t size) {
  const uint8_t *next = ga_find_bytes(bytes, size, "\n.version", 9);
  size_t max_length = next ? (size_t)(next - bytes) : size;
  size_t count = 0;
  while (count < max_length && bytes[count] >= '\t')
    count++;
  return count;
}

uint64_t ga_read_ptx(ga_object_parser *parser, uint64_t offset, uint64_t end_offset,
                     ga_standalone_image *standalone) {
  char header[PTX_HEADER_SIZE + 1];
  copy_ptx_header(parser->view, offset, header);
  if (!read_ptx_header(header, &standalone->entry))
    return 0;
  uint64_t position = offset;
  bool has_more = true;
  for (size_t read_size = 4096; has_more; read_size = GA_MAX_PEEK_SIZE) {
    size_t bytes_read;
    const uint8_t *bytes = ga_view_peek_partial(
        parser->view, position,
        end_offset - position < read_size ? (size_t)(end_offset - position) : read_size,
        &bytes_read);
    size_t size = get_ptx_text_length(bytes, bytes_read);
    size_t complete_lines_size = size;
    has_more = size == read_size;
    while (has_more && complete_lines_size && bytes[complete_lines_size - 1] != '\n')
      complete_lines_size--;
    size = complete_lines_size > 1 && has_more ? complete_lines_size - 1
                                               : size; /* do not split a name across reads */
    if (size)
      ga_add_ptx_kernels(bytes, size, &standalone->kernel_names);
    position += size;
  }
  standalone->entry.byte_count = position - offset;
  standalone->min_toolkit_version = standalone->entry.ptx_cuda_version;
  standalone->has_all_kernel_names = true;
  if (standalone->kernel_names.count) /* PTX without kernels is only a linker input */
    ga_set_standalone_image_key(parser, standalone);
  return position;
}

static int compare_standalone_images(const void *left, const void *right) {
  const ga_standalone_image *first = left;
  const ga_standalone_image *second = right;
  int order = strcmp(first->source_key, second->source_key);
  return order ? order : first->entry.target.cc - second->entry.target.cc;
}

bool ga_add_standalone_images(ga_binary *binary, ga_standalone_image *images, int count) {
  ga_fatbin_entry entries[GA_MAX_GROUP_ENTRIES];
  if (count)
    qsort(images, (size_t)count, sizeof *images, compare_standalone_images);
  for (int i = 0; i < count;) {
    const ga_standalone_image *first = &images[i];
    ga_container_group group = {.entries = entries,
                                .has_code = true,
                                .is_standalone = true,
                                .has_target_in_name = first->has_target_in_name,
                                .container_count = 1,
                                .kernel_names = first->kernel_names,
                                .fully_listed_count = first->has_all_kernel_names};
    if (first->kernel_names.count && ga_is_nvidia_kernel(first->kernel_names.items[0]))
      group.role = GA_ROLE_NVIDIA_LIBRARY;
    for (; i < count && ga_string_equals(images[i].source_key, first->source_key); i++)
      if (!ga_add_fatbin_entry(&group, images[i].entry))
        return false;
    if (ga_add_group(binary, group) < 0)
      return false;
  }
  return true;
}
