/* The parsers that ga_read_object uses. The input may be a non-seekable stream, so they read in
 * increasing offset order where possible. */
#ifndef GA_OBJECT_H
#define GA_OBJECT_H

#include "../scan/scan.h"

/* NVIDIA publishes no fatbin specification; docs/architecture.md describes the known layout. */
#define GA_FATBIN_MAGIC "\x50\xed\x55\xba\x01\x00\x10\x00"
enum { GA_CONTAINER_HEADER_SIZE = 16 };
enum { GA_ENTRY_FLAG_ZSTD = 0x8000, GA_ENTRY_FLAG_LZ4 = 0x2000 }; /* compression flags */
enum { GA_ELF_MACHINE_CUDA = 190 };                               /* e_machine of a cubin */
/* `gpuarch prune` sets sh_entsize to this value on a container section whose package had main code
 * (see optional_code.c). sh_entsize is otherwise 0 and unused, and `strip` preserves it. */
enum { GA_PRUNED_ENTRY_SIZE = 1 };

typedef struct {
  uint64_t offset;
  uint64_t trailing_data_offset; /* offset of unexpected bytes after the container, or 0 */
  int group_index;               /* index in parser->unclassified; -1 if corrupt or standalone */
  int first_standalone_index, standalone_count; /* range in parser->standalone_images */
  bool has_nvidia_kernel;
  bool has_no_kernel_names; /* the payload was read but has no kernel names */
} ga_container;

typedef struct {
  uint64_t offset;
  const char *text;
} ga_buffered_name;

struct ga_payload;

/* Kinds of markers: strings whose file offsets the signature search records. */
typedef enum : uint8_t {
  GA_MARKER_NONE,
  GA_MARKER_FATBIN_SECTION,
  GA_MARKER_RELOCATABLE_SECTION,
  GA_MARKER_WRAPPER_SECTION,
  GA_MARKER_NVRTC_COMPILE,
  GA_MARKER_NVRTC_GET_PTX,
  GA_MARKER_NVRTC_GET_CUBIN,
  GA_MARKER_NVRTC_GET_ARCHS,
  GA_MARKER_PTX_TRIPLE
} ga_marker_kind;

typedef struct {
  uint64_t offset; /* of the letters "nv", which every marker contains */
  ga_marker_kind kind;
} ga_marker;

enum { GA_RETAINED_FILE_START, GA_RETAINED_TABLES, GA_RETAINED_CUBIN, GA_RETAINED_RANGE_COUNT };

typedef struct {
  ga_scan *scan;
  ga_byte_view view;
  ga_binary unclassified; /* container groups whose roles are not assigned yet */
  ga_container *containers;
  int container_count;
  ga_standalone_image *standalone_images;
  int standalone_count;
  uint64_t *link_addresses; /* addresses of the containers that a device link produced */
  int link_count;
  ga_buffered_name *buffered_names; /* candidate library names */
  int buffered_name_count;
  ga_marker *markers; /* sorted by offset */
  int marker_count;
  /* Buffered byte ranges; used only for a non-seekable stream. */
  ga_retained_range retained_ranges[GA_RETAINED_RANGE_COUNT];
  bool should_find_names;   /* the search records markers and the names of NVIDIA's libraries */
  bool should_buffer_names; /* record all library names, because the input is a stream */
  bool is_compiler;         /* the file name is that of NVRTC, nvJitLink or ptxas */
  int compiler_version;
  bool is_vendor;                   /* the file name is that of an NVIDIA library */
  bool is_data_section;             /* the current range is not known to be a container section */
  int toolkit;                      /* minimum CUDA version of the current container */
  int payload_read_count;           /* number of payloads read for their kernel names */
  size_t small_payload_count;       /* number of payloads small enough to contain no code */
  ga_hash_table read_count_by_list; /* number of containers seen, keyed by target list hash */
  bool has_nvidia_kernel;           /* some container has a kernel from an NVIDIA library */
  bool is_toolkit_known;            /* some payload records its CUDA version */
  uint8_t *decompression_buffer;
  void *decompressor;
  const char *error;
} ga_object_parser;

/* object_parser.c */
void ga_free_object_parser(ga_object_parser *parser);
/* Buffers `size` bytes at `offset` of a stream for later reads, replacing the range in `slot`. */
void ga_retain_range(ga_object_parser *parser, int slot, uint64_t offset, uint64_t size);

/* marker.c */
/* Returns the kind of the marker whose "nv" is at `bytes`. */
ga_marker_kind ga_match_marker(const uint8_t *bytes, size_t size);
void ga_add_marker(ga_object_parser *parser, uint64_t offset, ga_marker_kind kind);
ga_marker_kind ga_get_marker_kind(const ga_object_parser *parser, uint64_t offset);

/* container_kernels.c. `cubin` is the container's last cubin payload, and `last` is its last cubin
 * or PTX payload. */
void ga_collect_container_kernels(ga_object_parser *parser, ga_container_group *group,
                                  const struct ga_payload *cubin, const struct ga_payload *last,
                                  ga_container *container);

/* signature_search.c: parses the containers, cubins, PTX and library names in [start_offset,
 * end_offset). With `include_links`, also records device-link wrappers. */
void ga_search_range(ga_object_parser *parser, uint64_t start_offset, uint64_t end_offset,
                     bool include_links);

/* fatbin.c */
/* Returns the end offset of the container at `offset`, or the offset at which parsing failed. */
[[nodiscard]] uint64_t ga_read_container(ga_object_parser *parser, uint64_t offset,
                                         uint64_t end_offset, ga_container *container);

/* container_group.c */
enum { GA_MAX_GROUP_ENTRIES = 256, GA_MAX_GROUPS = 4096 };
/* Merges `entry` with an equivalent one, or appends it. Returns false if `group` is full. */
[[nodiscard]] bool ga_add_fatbin_entry(ga_container_group *group, ga_fatbin_entry entry);
/* Returns the index of the group in `binary` with the same entries and role as `group`, or -1. */
int ga_find_matching_group(const ga_binary *binary, const ga_container_group *group);
/* Merges `group` with a matching one, or appends it. Returns the index, or -1 at GA_MAX_GROUPS. */
[[nodiscard]] int ga_add_group(ga_binary *binary, ga_container_group group);

/* payload.c: reads the payload of one fatbin entry. */
typedef struct ga_payload {
  int kind; /* code kind, such as GA_REAL; 0 if there is no payload */
  uint64_t offset, stored_size, decompressed_size, flags;
  int part_count; /* greater than 1 for a --concat entry */
} ga_payload;

/* fatbin.c: adds the entry at *offset, or each part of a --concat entry, to `group`, and advances
 * *offset to the next entry. `end_offset` is the container's end. Returns false if the entry is
 * invalid. */
[[nodiscard]] bool ga_read_fatbin_entry(ga_object_parser *parser, uint64_t *offset,
                                        uint64_t end_offset, ga_container_group *group,
                                        ga_payload *payload);

/* Returns false only if `payload` is known to contain no kernels, functions or variables. */
bool ga_payload_has_code(ga_object_parser *parser, ga_payload payload);
/* Appends the kernel names in `payload` to `group`, which represents one container. Returns false
 * if the payload cannot be read. */
bool ga_read_payload_kernels(ga_object_parser *parser, ga_payload payload,
                             ga_container_group *group);
/* Returns the CUDA version recorded in the cubin or PTX `bytes`, or 0. */
int ga_find_toolkit_version(const uint8_t *bytes, size_t size);
/* Appends the kernel names in the cubin `bytes` to `names`. Returns true if the list is complete,
 * that is, if the section name table ends within `size`. */
bool ga_add_cubin_kernels(const uint8_t *bytes, size_t size, ga_string_list *names);
/* Appends the name of each .entry in the PTX text `bytes` to `names`. */
void ga_add_ptx_kernels(const uint8_t *bytes, size_t size, ga_string_list *names);

/* standalone_image.c. ga_read_cubin and ga_read_ptx return the end offset of the image, or 0 if no
 * valid image starts at `offset`. */
bool ga_has_ptx_header(ga_byte_view view);
[[nodiscard]] uint64_t ga_read_cubin(ga_object_parser *parser, uint64_t offset, uint64_t end_offset,
                                     ga_standalone_image *standalone);
[[nodiscard]] uint64_t ga_read_ptx(ga_object_parser *parser, uint64_t offset, uint64_t end_offset,
                                   ga_standalone_image *standalone);
/* Derives standalone->source_key from the kernel names, and frees the names that are not
 * reported. */
void ga_set_standalone_image_key(const ga_object_parser *parser, ga_standalone_image *standalone);
/* Adds one container to `binary` for each distinct source_key in `images`. Returns false if
 * GA_MAX_GROUP_ENTRIES or GA_MAX_GROUPS is exceeded. */
[[nodiscard]] bool ga_add_standalone_images(ga_binary *binary, ga_standalone_image *images,
                                            int count);

/* section_table.c. Functions that return a string return an error message, or NULL on success. */
typedef struct {
  uint64_t offset, size, address;
  enum { GA_DATA_SECTION, GA_FATBIN_SECTION, GA_RELOCATABLE_SECTION, GA_WRAPPER_SECTION } kind;
} ga_object_section;

typedef struct {
  ga_object_section *items; /* sections that can contain fatbin containers */
  int count;
  ga_object_section *mapped; /* sections that have a virtual address */
  int mapped_count;
  ga_object_section imports;               /* dynamic section or import table; size 0 if absent */
  ga_object_section delay_imports;         /* PE delay-load import table */
  ga_object_section symbols, symbol_names; /* ELF dynamic symbol table and its string table */
  uint64_t min_file_size;                  /* largest end offset of any section */
  int word_size;                           /* ELF address size in bytes; 0 in PE and COFF */
  ga_cpu cpu;
  bool is_standalone_file;         /* a cubin or PTX file, which has no host sections */
  bool is_linked;                  /* an executable or a shared library */
  bool has_unlinked_clang_offload; /* has -fgpu-rdc code in Clang's offload format */
  bool has_pruned_mark;
} ga_section_table;

bool ga_is_elf(ga_byte_view view);
bool ga_is_coff(ga_byte_view view); /* true for PE files as well as COFF objects */
bool ga_is_container_section(const ga_object_section *section);
uint64_t ga_get_elf_section_table_offset(const uint8_t *header);
/* Sets sections->imports from the program headers if they are near the start of the file, so that a
 * stream can copy the dynamic section before it reaches the section table. Returns the end offset
 * of the last segment. */
uint64_t ga_find_elf_dynamic_segment(ga_byte_view view, const uint8_t *header,
                                     ga_section_table *sections);
[[nodiscard]] const char *ga_read_elf_sections(const ga_object_parser *parser,
                                               const uint8_t *header, ga_section_table *sections);
[[nodiscard]] const char *ga_read_coff_sections(ga_byte_view view, ga_section_table *sections);
/* Returns the file offset of the virtual `address`, or 0 if it is not mapped. */
uint64_t ga_convert_address_to_offset(const ga_section_table *sections, uint64_t address);

/* section_search.c: reads the section table, searches the sections, and copies the import table to
 * `imports`. Returns an error message, or NULL. */
[[nodiscard]] const char *ga_search_sections(ga_object_parser *parser, ga_section_table *sections,
                                             ga_string_buffer *imports);

/* container_roles.c: adds the parsed containers to `binary`. Returns an error message, or NULL. */
[[nodiscard]] const char *ga_add_parsed_containers(ga_object_parser *parser,
                                                   const ga_section_table *sections,
                                                   ga_binary *binary);

/* imports.c */
/* Copies the string that contains `offset` to parser->buffered_names. */
void ga_buffer_library_name(ga_object_parser *parser, uint64_t offset);
void ga_read_imports(ga_object_parser *parser, const ga_section_table *sections,
                     const ga_string_buffer *table, ga_binary *binary);

/* host_references.c: sets binary->references. Call it after ga_read_imports. */
enum { GA_MAX_SYMBOL_TABLE_SIZE = 16 << 20 };
void ga_read_host_references(const ga_object_parser *parser, const ga_section_table *sections,
                             ga_binary *binary);

#endif
