/* Compression and hash libraries. The packaged executable links them statically and ships ISA-L as
 * a shared library. Other builds load the system's libraries on demand, so that they compile with
 * libc alone and start quickly. These prototypes and structures are the same in every version with
 * these sonames. */
#ifndef GA_OPTIONAL_LIBRARIES_H
#define GA_OPTIONAL_LIBRARIES_H

#include "../scan/scan.h"

typedef struct { /* same layout as zlib's z_stream */
  const uint8_t *next_in;
  unsigned avail_in;
  unsigned long total_in;
  uint8_t *next_out;
  unsigned avail_out;
  unsigned long total_out;
  const char *message;
  void *state, *allocate, *release, *opaque;
  int data_type;
  unsigned long checksum, reserved;
} ga_zlib_stream;

typedef struct { /* same layout as zstd's ZSTD_inBuffer and ZSTD_outBuffer */
  const void *bytes;
  size_t size, position;
} ga_zstd_buffer;

typedef struct { /* stands for ISA-L's inflate_state */
  uint8_t *next_out;
  uint32_t avail_out, total_out;
  const uint8_t *next_in;
  uint64_t bits;
  uint32_t avail_in;
  uint8_t opaque_state[252 << 10]; /* about three times the size that ISA-L requires */
} ga_isal_state;

typedef struct { /* stands for OpenSSL's SHA256_CTX */
  uint32_t opaque_state[28];
} ga_sha256_state;

typedef ptrdiff_t ga_archive_read_callback(void *handle, void *argument, const void **buffer);
typedef int64_t ga_archive_skip_callback(void *handle, void *argument, int64_t size);
typedef int64_t ga_archive_seek_callback(void *handle, void *argument, int64_t offset, int whence);

/* Each X-macro row is F(library, return type, function name, parameter types...). */
#define GA_HASH_FUNCTIONS(F)                                                                       \
  F(GA_LIBCRYPTO, int, SHA256_Init, ga_sha256_state *)                                             \
  F(GA_LIBCRYPTO, int, SHA256_Update, ga_sha256_state *, const void *, size_t)                     \
  F(GA_LIBCRYPTO, int, SHA256_Final, uint8_t *, ga_sha256_state *)

#define GA_LINKABLE_FUNCTIONS(F)                                                                   \
  F(GA_LIBARCHIVE, void *, archive_read_new, void)                                                 \
  F(GA_LIBARCHIVE, int, archive_read_free, void *)                                                 \
  F(GA_LIBARCHIVE, int, archive_read_support_filter_bzip2, void *)                                 \
  F(GA_LIBARCHIVE, int, archive_read_support_filter_gzip, void *)                                  \
  F(GA_LIBARCHIVE, int, archive_read_support_filter_rpm, void *)                                   \
  F(GA_LIBARCHIVE, int, archive_read_support_filter_xz, void *)                                    \
  F(GA_LIBARCHIVE, int, archive_read_support_filter_zstd, void *)                                  \
  F(GA_LIBARCHIVE, int, archive_read_support_format_cpio, void *)                                  \
  F(GA_LIBARCHIVE, int, archive_read_support_format_empty, void *)                                 \
  F(GA_LIBARCHIVE, int, archive_read_support_format_raw, void *)                                   \
  F(GA_LIBARCHIVE, int, archive_read_support_format_tar, void *)                                   \
  F(GA_LIBARCHIVE, int, archive_read_support_format_zip_seekable, void *)                          \
  F(GA_LIBARCHIVE, int, archive_read_support_format_zip_streamable, void *)                        \
  F(GA_LIBARCHIVE, int, archive_read_set_seek_callback, void *, ga_archive_seek_callback *)        \
  F(GA_LIBARCHIVE, int, archive_read_open2, void *, void *, void *, ga_archive_read_callback *,    \
    ga_archive_skip_callback *, void *)                                                            \
  F(GA_LIBARCHIVE, int, archive_read_next_header, void *, void **)                                 \
  F(GA_LIBARCHIVE, int64_t, archive_read_header_position, void *)                                  \
  F(GA_LIBARCHIVE, ptrdiff_t, archive_read_data, void *, void *, size_t)                           \
  F(GA_LIBARCHIVE, const char *, archive_error_string, void *)                                     \
  F(GA_LIBARCHIVE, int, archive_format, void *)                                                    \
  F(GA_LIBARCHIVE, int64_t, archive_filter_bytes, void *, int)                                     \
  F(GA_LIBARCHIVE, int, archive_filter_count, void *)                                              \
  F(GA_LIBARCHIVE, unsigned, archive_entry_filetype, void *)                                       \
  F(GA_LIBARCHIVE, const char *, archive_entry_pathname, void *)                                   \
  F(GA_LIBARCHIVE, const char *, archive_entry_hardlink, void *)                                   \
  F(GA_LIBARCHIVE, const char *, archive_entry_symlink, void *)                                    \
  F(GA_LIBARCHIVE, int64_t, archive_entry_size, void *)                                            \
  F(GA_LIBARCHIVE, int, archive_entry_size_is_set, void *)                                         \
  F(GA_LIBARCHIVE, int, archive_entry_is_encrypted, void *)                                        \
  F(GA_LIBARCHIVE, int, archive_entry_sparse_count, void *)                                        \
  F(GA_LIBZ, int, inflateInit2_, ga_zlib_stream *, int, const char *, int)                         \
  F(GA_LIBZ, int, inflate, ga_zlib_stream *, int)                                                  \
  F(GA_LIBZ, int, inflateReset, ga_zlib_stream *)                                                  \
  F(GA_LIBZ, int, inflateEnd, ga_zlib_stream *)                                                    \
  F(GA_LIBZ, int, deflateInit2_, ga_zlib_stream *, int, int, int, int, int, const char *, int)     \
  F(GA_LIBZ, int, deflate, ga_zlib_stream *, int)                                                  \
  F(GA_LIBZ, int, deflateEnd, ga_zlib_stream *)                                                    \
  F(GA_LIBZ, unsigned long, crc32, unsigned long, const uint8_t *, unsigned)                       \
  F(GA_LIBZSTD, void *, ZSTD_createDStream, void)                                                  \
  F(GA_LIBZSTD, size_t, ZSTD_initDStream, void *)                                                  \
  F(GA_LIBZSTD, size_t, ZSTD_decompressStream, void *, ga_zstd_buffer *, ga_zstd_buffer *)         \
  F(GA_LIBZSTD, size_t, ZSTD_freeDStream, void *)                                                  \
  F(GA_LIBLZ4, int, LZ4_decompress_safe_partial, const void *, void *, int, int, int)

#define GA_OPTIONAL_FUNCTIONS(F)                                                                   \
  GA_HASH_FUNCTIONS(F)                                                                             \
  GA_LINKABLE_FUNCTIONS(F)                                                                         \
  F(GA_LIBISAL, void, isal_inflate_init, ga_isal_state *)                                          \
  F(GA_LIBISAL, int, isal_inflate, ga_isal_state *)                                                \
  F(GA_LIBISAL, uint32_t, crc32_gzip_refl, uint32_t, const void *, uint64_t)

typedef enum {
  GA_LIBARCHIVE,
  GA_LIBZ,
  GA_LIBZSTD,
  GA_LIBLZ4,
  GA_LIBISAL,
  GA_LIBCRYPTO,
  GA_OPTIONAL_LIBRARY_COUNT
} ga_optional_library;

typedef struct ga_optional_functions {
#define GA_DECLARE_FUNCTION_POINTER(library, result, name, ...) result (*name)(__VA_ARGS__);
  GA_OPTIONAL_FUNCTIONS(GA_DECLARE_FUNCTION_POINTER)
  bool load_attempted[GA_OPTIONAL_LIBRARY_COUNT];
} ga_optional_functions;

/* Loads the function pointers of `library`. They are NULL if `library` is not installed. */
const ga_optional_functions *ga_load_optional_library(ga_scan *scan, ga_optional_library library);

#endif
