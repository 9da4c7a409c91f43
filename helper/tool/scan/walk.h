/* Internal interface of the code that reads directories, packages and OCI images.
 *
 * Worker threads take tasks from a queue and emit records. After all threads have finished, the
 * records are sorted, image layers are merged, and the results are copied to the ga_scan. */
#ifndef GA_WALK_H
#define GA_WALK_H

#include "../archive/optional_libraries.h"
#include "package_metadata.h"

/* Separates a package from its member in a record's path. It is displayed as '!', which is also
 * valid in file names. It sorts before every other character, so a package's records are
 * contiguous. */
#define GA_MEMBER_SEPARATOR "\1"

enum { GA_MAX_NAME_LENGTH = 4096 };

/* byte_source.c: reads and discards the remaining bytes of a stream. */
void ga_drain_stream(ga_byte_source *source);

/* file_tree.c: the member names of a package (one layer) or an OCI image. */
typedef struct {
  ga_hash_table *layers; /* base layer first */
  int layer_count;
  bool is_oci_image;
} ga_file_tree;

typedef enum {
  GA_NAME_FILE, /* any member type except a directory */
  GA_NAME_DIRECTORY,
  GA_NAME_WHITEOUT, /* deletes the name from the lower layers */
  GA_NAME_OPAQUE,   /* a directory that hides its contents in the lower layers */
  GA_NAME_RECORDED  /* a file that may have a ga_record */
} ga_name_kind;

uint64_t ga_hash_tree_name(const char *name, ga_name_kind kind);
ga_file_tree *ga_file_tree_create(ga_scan *scan, const char *package_path);
/* Resolves "." and "..", and removes redundant '/'. */
char *ga_normalize_member_name(const char *name);
/* Returns false if `name` is a whiteout marker rather than a file. */
bool ga_file_tree_add(ga_file_tree *tree, const char *name, bool is_directory, bool is_empty);
bool ga_is_hidden_by_upper_layer(const ga_file_tree *tree, int layer_index, const char *name);
bool ga_file_tree_contains(const ga_file_tree *tree, const char *name);

/* record.c */
typedef enum {
  GA_RECORD_TREE, /* a ga_file_tree; the record's path ends in GA_MEMBER_SEPARATOR */
  GA_RECORD_BINARY,
  GA_RECORD_SYMLINK,   /* text: the symlink's target path; on disk, its real path */
  GA_RECORD_HARD_LINK, /* text: name of the target member */
  GA_RECORD_MANIFEST,  /* text: JSON that may describe an image */
  GA_RECORD_METADATA,  /* a file that describes a Python or conda package */
  GA_RECORD_ERROR,     /* text: the error message */
  GA_RECORD_WARNING,   /* text: the rest of a sentence that starts with the path */
  GA_RECORD_NOTICE,    /* text: why an archive that is not a package is unreadable */
  GA_RECORD_EXCLUDED
} ga_record_kind;

typedef struct {
  ga_record_kind kind;
  const char *path, *text;
  void *payload;         /* a ga_file_tree, a ga_binary or a ga_package_metadata */
  int index_or_depth;    /* index in scan->binaries, or depth of a directory symlink on disk */
  bool lacks_libarchive; /* libarchive is unavailable; set only for GA_RECORD_NOTICE */
  bool is_deleted;       /* the next ga_sort_records call removes this record */
} ga_record;

typedef struct {
  ga_record *items;
  int count;
  int sorted_count; /* number of leading records that are sorted; lookups search only these */
} ga_record_list;

/* Both functions copy `path` and store `text` without copying it. */
ga_record *ga_add_record(ga_record_list *records, ga_record_kind kind, const char *path,
                         const char *text);
ga_record *ga_emit_record(ga_scan *scan, ga_record_kind kind, const char *path, const char *text);
void ga_sort_records(ga_record_list *records);
/* Returns the index of the first record whose path is not less than `path`. */
int ga_find_record_lower_bound(const ga_record_list *records, const char *path);
ga_record *ga_find_record(const ga_record_list *records, const char *path, ga_record_kind kind);
bool ga_record_has_prefix(const ga_record_list *records, int index, const char *prefix);
/* Appends a copy of the record at `index`, with the path `prefix` + `suffix`. Returns false if the
 * record limit is exceeded. */
[[nodiscard]] bool ga_copy_record(ga_record_list *records, int index, const char *prefix,
                                  const char *suffix);
/* Returns the length of `path` up to and including its last GA_MEMBER_SEPARATOR, or 0. */
size_t ga_get_package_prefix_length(const char *path);
/* Resolves the symlinks in `path`, whose first root_length bytes are the root directory. Returns
 * NULL for a symlink loop. */
[[nodiscard]] char *ga_resolve_member_symlinks(const ga_record_list *records, const char *path,
                                               size_t root_length);
void ga_expand_hard_links(ga_record_list *records);

/* thread_pool.c */
typedef struct {
  uint64_t compressed_bytes, decompressed_bytes, member_count;
} ga_decompression_usage; /* totals for one file on disk, including nested archives */

typedef struct ga_scan_task {
  void (*run)(ga_scan *scan, const struct ga_scan_task *task);
  const char *path;
  const char *disk_path, *real_path; /* both are NULL if the task reads a stream */
  int depth;                         /* directory depth; archive nesting depth for a byte range */
  bool is_user_specified;            /* if true, an unrecognized format is an error */
  /* For a batch of files: NUL-terminated file names, followed by an empty name. */
  const char *file_names;
  uint64_t offset, size;        /* byte range of the file that the task reads */
  int first_member, end_member; /* half-open range of zip member indices */
  bool contains_binaries;
  bool has_prefix; /* the archive follows a script */
  ga_decompression_usage *usage;
  struct ga_scan_task *next;
} ga_scan_task;

/* State of one input's traversal. While threads run, only the thread pool modifies this state,
 * under the pool's lock. */
typedef struct {
  size_t root_length;          /* length of the path prefix that globs without '/' ignore */
  ga_hash_table visited_paths; /* real paths of the input and of followed symlinks */
  int max_threads, gpu_file_count;
  uint64_t bytes_read;
  struct ga_thread_pool *thread_pool;
  /* Callbacks for package members, which may be packages themselves. scan_member reads a member
   * on the calling thread; read_file_range runs a queued task for a byte range of a disk file. */
  void (*scan_member)(ga_scan *scan, ga_byte_view view, const char *path, int depth,
                      bool is_user_specified);
  void (*read_file_range)(ga_scan *scan, const ga_scan_task *task);
} ga_walk;

/* Per-thread state of a traversal. */
typedef struct ga_scan_worker {
  ga_walk *walk;
  ga_record_list records;
  ga_scan_task current_task; /* task that reads the currently open file */
  int binary_count;
  size_t manifest_bytes, metadata_bytes;
  /* The unreported_* fields count since the last progress report. */
  uint64_t unreported_bytes;
  int unreported_read_count, unreported_gpu_file_count;
} ga_scan_worker;

/* Adds `task` to the thread pool's queue. Tasks run in LIFO order. */
void ga_enqueue_task(ga_scan *scan, ga_scan_task task);
/* Runs until the queue is empty, then moves every worker's records to scan->worker. */
void ga_run_queued_tasks(ga_scan *scan);
void ga_report_progress(ga_scan *scan, size_t byte_count);

/* glob.c */
bool ga_is_excluded_from_walk(const ga_scan *scan, const char *path);

/* file_dispatch.c */
void ga_scan_view(ga_scan *scan, ga_byte_view view, const char *path, int depth,
                  bool is_user_specified);

/* file_name.c */
/* `suffixes` is a space-separated list, and each suffix includes its leading dot. */
bool ga_has_any_suffix(const char *name, const char *suffixes);
bool ga_has_binary_file_name(const char *path);
/* True if the name and directory indicate a package. A read failure is then an error, unlike for an
 * archive that is test data. */
bool ga_is_package_path(const ga_scan *scan, const char *path);
bool ga_is_layer_path(const char *path);
bool ga_is_in_data_directory(const ga_scan *scan, const char *path);
bool ga_is_link_target_required(const ga_scan *scan, const char *path);
#define GA_DANGLING_LINK_MESSAGE                                                                   \
  "it is a link to a file that does not exist. Restore that file, or skip the link with --exclude"

/* gzip.c */
typedef struct ga_gzip ga_gzip;

bool ga_is_gzip(ga_byte_view view, uint64_t offset);
/* Returns NULL if zlib is unavailable. */
[[nodiscard]] ga_gzip *ga_gzip_open(ga_scan *scan, ga_byte_view view);
/* Returns the number of decompressed bytes in *bytes; 0 at the end of the stream. */
[[nodiscard]] size_t ga_gzip_read(ga_gzip *gzip, const void **bytes, const char **error);
void ga_gzip_close(ga_gzip *gzip);

/* zip_member.c */
typedef struct ga_zip_member ga_zip_member;

/* Opens the member whose compressed data starts at data_offset. Returns NULL if libarchive must
 * read it instead. */
[[nodiscard]] ga_zip_member *ga_zip_member_open(ga_scan *scan, ga_byte_view zip,
                                                uint64_t data_offset, uint64_t size);
[[nodiscard]] const char *ga_zip_member_read(ga_zip_member *member, void *buffer, size_t size,
                                             size_t *bytes_read);
void ga_zip_member_close(ga_zip_member *member); /* `member` may be NULL */

/* archive_format.c */
bool ga_has_archive_magic(ga_byte_view view);
/* Returns the offset of an archive that follows a script, as in a zipapp, or 0. With
 * `has_any_prefix`, a zip may follow any other data too. */
uint64_t ga_find_prefixed_archive(ga_byte_view view, bool has_any_prefix);

typedef struct {
  const char *description, *unpack_command;
  bool is_file_system; /* a file system image, which usually contains binaries */
} ga_unsupported_archive;

/* Returns NULL unless `view` is in a known archive format that GPUArch cannot read. */
const ga_unsupported_archive *ga_detect_unsupported_archive(ga_byte_view view);

/* archive.c: reads a view through libarchive. A returned string is an error message; NULL means
 * success. */
typedef struct {
  ga_scan *scan;
  ga_byte_view view;
  uint64_t position;
  size_t read_size; /* size of the next read from `view` */
  const ga_optional_functions *library;
  void *handle;
  ga_gzip *gzip; /* decompresses `view` for libarchive; NULL unless `view` is gzip data */
  const char *gzip_error;
  /* Other data precedes the archive. A zip's offsets may be relative to that data or to the zip. */
  bool has_prefix;
  bool is_image_layer;         /* a tar that may end directly after the last member's data */
  uint64_t data_end_offset;    /* tar only: end of the current member's data */
  uint64_t large_member_size;  /* nonzero until the first read of a large zip member */
  ga_zip_member *large_member; /* reads the large zip member instead of libarchive */
} ga_archive;

typedef struct {
  enum {
    GA_MEMBER_END,
    GA_MEMBER_FILE,
    GA_MEMBER_DIRECTORY,
    GA_MEMBER_SYMLINK,
    GA_MEMBER_HARD_LINK,
    GA_MEMBER_OTHER
  } kind;
  const char *name, *link_target; /* valid until the next header is read */
  uint64_t size;                  /* GA_UNKNOWN_SIZE if the header has no size */
  uint64_t offset;                /* source offset of the data if it is directly readable; else 0 */
  bool is_raw_stream;             /* content of a compressed non-archive file, such as x.so.gz */
} ga_archive_member;

bool ga_is_seekable_zip(const ga_archive *archive);
[[nodiscard]] const char *ga_archive_open(ga_archive *archive);
[[nodiscard]] const char *ga_archive_read_header(ga_archive *archive, ga_archive_member *member);
[[nodiscard]] const char *ga_archive_read(ga_archive *archive, void *buffer, size_t size,
                                          size_t *bytes_read);
/* Reads the data after the last archive member. Call repeatedly until *bytes_read is 0. */
[[nodiscard]] const char *ga_archive_read_trailer(ga_archive *archive, size_t *bytes_read);
void ga_archive_close(ga_archive *archive);

/* package.c */
void ga_read_package(ga_scan *scan, ga_byte_view view, ga_scan_task task);

/* manifest.c */
bool ga_manifest_is_complete(const char *json);
const char *ga_manifest_get_first_item(const char *array);
const char *ga_manifest_get_next_item(const char *item);
const char *ga_manifest_get_field(const char *object, const char *name);
/* Returns "" unless `value` is a JSON string. */
const char *ga_manifest_get_string(const char *value);

/* oci_image.c */
void ga_record_oci_metadata(ga_scan *scan, ga_byte_view view, const char *path);
void ga_merge_oci_images(ga_record_list *records, const char *input_path);

/* catalog.c: converts the worker's records to scan results. */
void ga_merge_records_into_scan(ga_scan *scan, const char *input_path);

#endif
