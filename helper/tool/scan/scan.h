/* Finds the GPU code in built files. The parsers are in object/, and the verdicts in
 * compatibility/. */
#ifndef GA_SCAN_H
#define GA_SCAN_H

#include "../../core/context.h"
#include "../platform/tool_platform.h"

/* byte_source.c: buffered reads from a seekable file, or from a stream with a limited look-back
 * window. */
#define GA_UNKNOWN_SIZE (UINT64_MAX / 2)
enum { GA_MAX_PEEK_SIZE = 256 << 10 };

/* A range of a stream that is copied, so that it is readable outside the look-back window. */
typedef struct {
  uint64_t offset; /* offset of bytes[0] in the ga_byte_source */
  size_t size;
  uint8_t *bytes;
  size_t copied_size;
} ga_retained_range;

typedef struct ga_byte_source {
  size_t (*read)(struct ga_byte_source *source, uint64_t offset, void *buffer, size_t size);
  void *handle;
  bool is_seekable;
  const char *error;
  uint8_t *window;
  uint64_t window_offset; /* source offset of window[0] */
  size_t window_length;
  ga_retained_range *retained_ranges; /* owned by the caller that sets them */
  int retained_count;
} ga_byte_source;

typedef struct {
  ga_byte_source *source;
  uint64_t base_offset, size;
} ga_byte_view;

/* Returns up to max_size bytes, valid until the next call. *bytes_read is smaller only at the end
 * of the view. */
[[nodiscard]] const uint8_t *ga_view_peek_partial(ga_byte_view view, uint64_t offset,
                                                  size_t max_size, size_t *bytes_read);
/* Returns exactly `size` bytes, or NULL. */
const uint8_t *ga_view_peek(ga_byte_view view, uint64_t offset, size_t size);
bool ga_view_has_bytes(ga_byte_view view, uint64_t offset, const char *bytes, size_t size);
uint64_t ga_read_le(const uint8_t *bytes, int size);
const uint8_t *ga_find_bytes(const uint8_t *bytes, size_t size, const char *needle,
                             size_t needle_length);

/* hash_table.c: stores names as 64-bit hashes, because an OCI image can contain millions. */
typedef struct {
  uint64_t *keys; /* 0 marks a free slot */
  int *values;    /* NULL unless ga_hash_table_set is used */
  size_t count, capacity;
} ga_hash_table;

void ga_hash_table_add(ga_hash_table *table, uint64_t key);
void ga_hash_table_add_all(ga_hash_table *table, const ga_hash_table *source);
bool ga_hash_table_contains(const ga_hash_table *table, uint64_t key);
void ga_hash_table_set(ga_hash_table *table, uint64_t key, int value);
/* Returns -1 if `key` is absent. */
int ga_hash_table_get(const ga_hash_table *table, uint64_t key);

/* ar_header.c. An ar archive's first member header is at offset 8, and each header is at an even
 * offset. */
enum { GA_AR_HEADER_SIZE = 60 };

typedef struct {
  char name[17];
  bool is_index; /* the member is the symbol index or the table of long names */
  ga_byte_view data;
  uint64_t header_offset, end_offset;
} ga_ar_member;

/* Returns an error message, or NULL. */
[[nodiscard]] const char *ga_read_ar_header(ga_byte_view view, uint64_t offset,
                                            ga_ar_member *member);

/* Scan results. A container is the fatbin of one source file, with one entry per target (a GPU
 * architecture and a code kind). */

/* Bits of ga_arch.code_kinds in addition to GA_REAL (machine code) and GA_VIRTUAL (PTX). */
enum { GA_LTO_IR = 4, GA_TILE_IR = 8 };

typedef struct {
  ga_arch target;       /* exactly one bit of target.code_kinds is set */
  int ptx_cuda_version; /* PTX and Tile IR: minimum driver CUDA version to compile it */
  uint64_t byte_count;
  bool is_zstd, is_concatenated; /* compression formats that old drivers cannot read */
  bool is_empty;                 /* machine code without kernels, functions or variables */
} ga_fatbin_entry;

typedef enum {
  GA_ROLE_WHOLE_PROGRAM,
  GA_ROLE_DEVICE_LINKED,  /* output of the device link of -rdc code */
  GA_ROLE_RELOCATABLE,    /* input of a device link */
  GA_ROLE_NVIDIA_LIBRARY, /* part of a statically linked NVIDIA library */
  GA_ROLE_COUNT
} ga_container_role;

typedef struct {
  ga_fatbin_entry *entries;
  int entry_count;
  bool has_code;
  bool has_unknown_entry;  /* an entry has a kind that this version does not recognize */
  bool is_standalone;      /* represents the standalone images of one source file */
  bool has_only_templates; /* every kernel is an instance of one of `templates` */
  /* If is_standalone: a kernel name includes its architecture, as gemm_sm80 does. */
  bool has_target_in_name;
  ga_container_role role;
  int container_count;         /* number of containers for which all fields above are equal */
  ga_string_list kernel_names; /* a sample of the names, or all if scan->list_all_kernels */
  int min_toolkit_version;     /* lower bound of the containers' CUDA version, or 0 */
  int fully_listed_count;      /* number of containers whose kernels are all in kernel_names */
  ga_hash_table templates;     /* hashes of the qualified names of kernel templates */
} ga_container_group;

/* GPU code that the program loads explicitly: a cubin, PTX text, or an entry of a container that is
 * stored as data. */
typedef struct {
  ga_fatbin_entry entry;
  int min_toolkit_version;
  const char *source_key; /* equal for all targets that are built from one source file */
  ga_string_list kernel_names;
  bool has_all_kernel_names, has_target_in_name;
} ga_standalone_image;

/* How the host code of a linked file refers to NVIDIA's libraries and compilers. */
typedef struct {
  bool has_symbols;                /* the ELF dynamic symbol table was read */
  ga_string_list imported_symbols; /* strong undefined symbols of NVIDIA's APIs */
  ga_hash_table exported_symbols;  /* hashes of the defined symbols of NVIDIA's APIs */
  ga_string_list opened_libraries; /* NVIDIA library names in data sections, as for dlopen */
  bool calls_nvrtc, gets_ptx, gets_cubin, queries_nvrtc_archs;
  bool has_ptx_generator; /* contains LLVM's PTX target, and names the driver library */
  int compiler_version;   /* CUDA version, if the file is NVRTC, nvJitLink or ptxas */
} ga_host_references;

typedef enum { GA_CPU_ANY, GA_CPU_X86_64, GA_CPU_AARCH64, GA_CPU_OTHER } ga_cpu;

typedef struct {
  /* The next five fields are set by the file traversal, and the others by the parsers. */
  const char *path;             /* display path; PACKAGE!MEMBER for an archive member */
  const char *real_path;        /* canonical path: on disk, or from the package root */
  size_t package_prefix_length; /* length of "PACKAGE!" in `path`; 0 for a file on disk */
  int input_index;              /* zero-based index of the ga_scan_path call */
  bool is_in_oci_image;
  bool is_dynamic;                /* dynamically linked, so it is recorded even without GPU code */
  const char *unevaluated_reason; /* why some GPU code cannot be evaluated, or NULL */
  ga_container_group *groups;
  int group_count;
  int unknown_entry_count; /* number of fatbin entries of unrecognized kinds */
  int min_toolkit_version; /* lower bound of the CUDA version that built the binary */
  bool lacks_device_link;  /* a linked file whose -rdc code was never device-linked */
  bool has_pruned_mark;    /* the package had main code before `gpuarch prune` ran */
  const ga_standalone_image *standalone_image; /* non-NULL if the file is one cubin or PTX text */
  ga_cpu cpu;
  bool is_windows, is_executable;
  const char *soname, *rpath, *runpath; /* each may be NULL */
  ga_string_list needed_libraries;      /* DT_NEEDED entries or PE imports */
  int delay_loaded_count; /* number of trailing needed_libraries that are PE delay imports */
  const ga_host_references *references; /* references to NVIDIA's libraries, or NULL */
} ga_binary;

/* Scan options and results. Each worker thread has a separate instance. */
typedef struct ga_scan {
  /* Options, set before the first ga_scan_path call. */
  ga_string_list exclude_globs; /* --exclude patterns */
  bool list_all_kernels;
  void (*report_progress)(uint64_t bytes_read, int gpu_file_count, const char *path);
  /* Returns the path of a library that is installed with gpuarch, or NULL. */
  const char *(*find_bundled_library)(const char *name);
  /* Results, sorted by path within each input. */
  ga_binary *binaries;
  int binary_count;
  int input_count;
  struct ga_package_metadata *metadata_files; /* package metadata files found in archives */
  int metadata_count;
  ga_string_list errors;         /* "PATH: cause" */
  ga_string_list warnings;       /* "PATH: cause" for conditions that may be harmless */
  ga_string_list notices;        /* "PATH: cause" for unreadable archives that are not packages */
  ga_string_list excluded_paths; /* excluded files, symlinks and directories */
  ga_string_list
      unread_inputs; /* set by ga_scan_inputs: inputs with errors, or entirely excluded */
  struct ga_optional_functions *libraries;
  struct ga_scan_worker *worker;
  struct ga_catalog *catalog;
} ga_scan;

/* Classification of NVIDIA's libraries by file name. */
typedef enum {
  GA_VENDOR_NONE,
  GA_VENDOR_KERNELS,  /* selects kernels per GPU, so any code for the GPU suffices */
  GA_VENDOR_NEW_GPUS, /* as GA_VENDOR_KERNELS, but called only on some GPUs */
  GA_VENDOR_TOOL,     /* a runtime, compiler or profiler; its GPU code is not evaluated */
  GA_VENDOR_DRIVER    /* a driver component, which packages do not ship */
} ga_vendor_kind;

typedef struct {
  ga_vendor_kind kind;
  bool is_in_toolkit; /* false if the library is a separate, often optional, installation */
  int cuda_version;   /* CUDA version in the file name, or 0 */
  char stem[32];      /* lowercase name without prefix and version, such as "cublaslt" */
} ga_vendor_library;

ga_vendor_library ga_classify_vendor_library(const char *file_name);
/* Returns a prefix of the ga_vendor_library.stem of the library that defines `symbol`, or NULL if
 * `symbol` is not in one of NVIDIA's APIs. */
const char *ga_get_symbol_library_stem(const char *symbol);

typedef enum {
  GA_COMPILER_NONE,
  GA_COMPILER_NVRTC,
  GA_COMPILER_NVJITLINK,
  GA_COMPILER_PTXAS
} ga_compiler_kind;

ga_compiler_kind ga_classify_compiler(const char *file_name);
/* If `path` is Triton's ptxas, returns the environment variable that overrides it; else NULL. */
const char *ga_get_ptxas_variable(const char *path);

/* Returns the qualified name ("at::native::fill") of a mangled C++ name, and any other name
 * unchanged. */
const char *ga_shorten_kernel_name(const char *name);
/* Returns the hash of the qualified name if `name` is a template instance, else 0. */
uint64_t ga_hash_kernel_template(const char *name);
/* True for CUB's and Thrust's kernels and for the compiler's support functions, which any source
 * file may contain. */
bool ga_is_generic_kernel(const char *name);
/* True for a kernel that only NVIDIA's proprietary libraries contain. */
bool ga_is_nvidia_kernel(const char *name);

/* An object is ELF, PE, COFF, a fatbin, a cubin or PTX. ga_read_object returns an error message, or
 * NULL. */
bool ga_is_object(ga_byte_view view);
[[nodiscard]] const char *ga_read_object(ga_scan *scan, ga_byte_view view, ga_binary *binary);

/* For a file in an unsupported format: returns an error message if its host code registers GPU
 * code, else NULL. */
[[nodiscard]] const char *ga_detect_unparsed_gpu_code(ga_byte_view view, uint64_t start_offset);

/* decompress.c: decompresses the first `capacity` bytes of a zstd or LZ4 payload, which may be
 * truncated. Returns the number of bytes written, or 0 on failure. *stream is initially NULL, and
 * is reused across calls. */
[[nodiscard]] size_t ga_decompress_prefix(ga_scan *scan, void **stream, bool is_zstd,
                                          const uint8_t *compressed, size_t size, void *output,
                                          size_t capacity);
void ga_free_decompressor(ga_scan *scan, void *stream);

/* walk.c: appends the binaries in a file, directory, package or OCI image to scan->binaries. The
 * path "-" means standard input. */
void ga_scan_path(ga_scan *scan, const char *path);

/* binary.c */
/* Returns the last component of `path`, which may be in a package. */
const char *ga_get_file_name(const char *path);
bool ga_binary_has_gpu_code(const ga_binary *binary);
/* A package's main code is built for at least this many major compute capabilities. */
enum { GA_MIN_MAIN_CODE_MAJORS = 3 };
int ga_count_major_versions(const ga_container_group *group);
/* Returns a hash of the targets of `group` that does not depend on their order. */
uint64_t ga_hash_target_list(const ga_container_group *group);

/* glob.c. A glob matches one or more complete components, at any position in the path. */
bool ga_path_matches_glob(const char *glob, const char *path);
bool ga_is_path_excluded(const ga_scan *scan, const char *path);

/* catalog.c. Both functions resolve symlinks, and return an index in scan->binaries, or -1. `path`
 * is absolute: in the package or OCI image that contains `referrer`, or else on disk. */
int ga_find_binary(ga_scan *scan, const ga_binary *referrer, const char *path);
/* Iterates over the binaries of all inputs with the file name `name`. *cursor starts at 0. */
int ga_find_next_binary_by_name(const ga_scan *scan, const char *name, int *cursor);

#endif
