/* Detects and parses an executable, a library, an object file, a fatbin, a cubin or PTX. */
#include "object.h"

static bool is_cubin_file(ga_byte_view view) {
  const uint8_t *machine = ga_is_elf(view) ? ga_view_peek(view, 18, 2) : nullptr;
  return machine && ga_read_le(machine, 2) == GA_ELF_MACHINE_CUDA;
}

bool ga_is_object(ga_byte_view view) {
  if (ga_is_elf(view))
    return !ga_view_has_bytes(view, 5, "\2", 1); /* big-endian ELF is unsupported */
  return ga_is_coff(view) || ga_view_has_bytes(view, 0, GA_FATBIN_MAGIC, 4) ||
         ga_has_ptx_header(view);
}

static const char *read_host_object(ga_object_parser *parser, ga_binary *binary) {
  ga_section_table sections = {0};
  ga_string_buffer imports = {0};
  const char *error = ga_search_sections(parser, &sections, &imports);
  if (!error)
    error = ga_add_parsed_containers(parser, &sections, binary);
  if (!error)
    ga_read_imports(parser, &sections, &imports, binary);
  if (!error && sections.is_linked)
    ga_read_host_references(parser, &sections, binary);
  binary->cpu = sections.cpu ? sections.cpu : binary->cpu;
  binary->is_windows |= sections.cpu && !sections.word_size;
  binary->has_pruned_mark |= sections.has_pruned_mark;
  if (sections.has_unlinked_clang_offload)
    binary->unevaluated_reason =
        "it has -fgpu-rdc code from Clang, whose targets only the linked file shows";
  for (int i = 0; i < sections.count && sections.is_linked && !parser->link_count; i++)
    binary->lacks_device_link |= sections.items[i].kind == GA_RELOCATABLE_SECTION;
  void *allocations[] = {sections.items, sections.mapped, imports.bytes};
  for (int i = 0; i < GA_ARRAY_LENGTH(allocations); i++)
    ga_pool_free(allocations[i]);
  return error;
}

/* A PTX file may start with a long comment, so its header is located by a signature search. */
static const char *read_standalone_file(ga_object_parser *parser, ga_binary *binary) {
  ga_standalone_image cubin = {0};
  if (!is_cubin_file(parser->view))
    ga_search_range(parser, 0, parser->view.size, false);
  else if (!ga_read_cubin(parser, 0, parser->view.size, &cubin))
    return "it is a truncated or corrupt cubin";
  else if (cubin.source_key)
    GA_ARRAY_APPEND(parser->standalone_images, parser->standalone_count, cubin);
  if (parser->standalone_count == 1)
    binary->standalone_image =
        memcpy(ga_pool_alloc(sizeof cubin), parser->standalone_images, sizeof cubin);
  return parser->error ? parser->error
                       : ga_add_parsed_containers(
                             parser, &(ga_section_table){.is_standalone_file = true}, binary);
}

const char *ga_read_object(ga_scan *scan, ga_byte_view view, ga_binary *binary) {
  ga_object_parser parser = {.scan = scan, .view = view, .is_data_section = true};
  const char *name = binary->path ? ga_get_file_name(binary->path) : "";
  parser.is_vendor = ga_classify_vendor_library(name).kind;
  parser.is_compiler = ga_classify_compiler(name);
  bool has_containers = ga_is_elf(view)
                            ? !is_cubin_file(view)
                            : ga_is_coff(view) || ga_view_has_bytes(view, 0, GA_FATBIN_MAGIC, 4);
  bool is_first_object = !binary->group_count;
  const char *error =
      has_containers ? read_host_object(&parser, binary) : read_standalone_file(&parser, binary);
  /* Keep standalone_image only if the file is a cubin or PTX, and `binary` had no other GPU
   * code. */
  if (has_containers || !is_first_object)
    binary->standalone_image = nullptr;
  ga_free_object_parser(&parser);
  return error;
}
