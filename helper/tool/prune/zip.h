/* Reads a zip's directory and writes its headers, so that unchanged members are copied without
 * recompression, which libarchive cannot do. A returned string is an error message. */
#ifndef GA_ZIP_H
#define GA_ZIP_H

#include "rewrite.h"

enum { GA_ZIP_STORED = 0, GA_ZIP_DEFLATED = 8 };
enum { GA_ZIP_LOCAL_HEADER_SIZE = 30, GA_ZIP_CENTRAL_HEADER_SIZE = 46 };
enum { GA_ZIP64_EXTRA_ID = 1 };

typedef struct {
  uint64_t size, compressed_size;
  uint32_t crc;
} ga_zip_content;

typedef struct {
  /* The member's central directory header, followed by its name, extra fields and comment. */
  const uint8_t *central_header;
  const char *name;
  int method;
  ga_zip_content content;
  uint64_t header_offset;
} ga_zip_entry;

typedef struct {
  ga_zip_entry *entries;
  int count;
  ga_string_buffer comment;
} ga_zip_directory;

/* zip_reader.c */
[[nodiscard]] const char *ga_read_zip_directory(ga_byte_view zip, ga_zip_directory *directory);
/* Sets *data to the compressed data, and *extra to the extra fields of the local header. */
[[nodiscard]] const char *ga_locate_zip_data(ga_byte_view zip, const ga_zip_entry *entry,
                                             ga_byte_view *data, ga_byte_view *extra);

/* zip_writer.c. Each function appends to `output`, and adds Zip64 fields where they are needed. */
void ga_format_local_header(const ga_zip_entry *entry, const uint8_t *extra, size_t extra_size,
                            ga_string_buffer *output);
void ga_format_central_header(const ga_zip_entry *entry, ga_string_buffer *output);
void ga_format_end_of_central_directory(const ga_zip_directory *directory,
                                        uint64_t directory_offset, uint64_t directory_size,
                                        ga_string_buffer *output);

#endif
