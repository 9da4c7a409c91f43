/* Decompresses gzip with zlib directly, because libarchive does not verify the checksum. */
#include "../scan/walk.h"

static constexpr size_t GZIP_CHUNK_SIZE = 64 << 10;
static constexpr int ZLIB_STREAM_END = 1;
static constexpr int ZLIB_GZIP_WINDOW_BITS = 16 + 15;

struct ga_gzip {
  const ga_optional_functions *zlib;
  ga_byte_view view;
  uint64_t position; /* offset of the first byte not yet passed to zlib */
  bool is_finished;
  ga_zlib_stream stream;
  uint8_t chunk[GZIP_CHUNK_SIZE];
};

bool ga_is_gzip(ga_byte_view view, uint64_t offset) {
  return ga_view_has_bytes(view, offset, "\x1f\x8b\x08", 3);
}

ga_gzip *ga_gzip_open(ga_scan *scan, ga_byte_view view) {
  const ga_optional_functions *zlib = ga_load_optional_library(scan, GA_LIBZ);
  ga_gzip *gzip = ga_pool_alloc(sizeof *gzip);
  gzip->zlib = zlib;
  gzip->view = view;
  if (zlib->inflateInit2_ &&
      zlib->inflateInit2_(&gzip->stream, ZLIB_GZIP_WINDOW_BITS, "1", (int)sizeof gzip->stream) == 0)
    return gzip;
  ga_pool_free(gzip);
  return nullptr;
}

size_t ga_gzip_read(ga_gzip *gzip, const void **bytes, const char **error) {
  ga_zlib_stream *stream = &gzip->stream;
  *bytes = stream->next_out = gzip->chunk;
  stream->avail_out = GZIP_CHUNK_SIZE;
  while (stream->avail_out && !gzip->is_finished && !*error) {
    if (!stream->avail_in) {
      size_t bytes_read;
      stream->next_in =
          ga_view_peek_partial(gzip->view, gzip->position, GZIP_CHUNK_SIZE, &bytes_read);
      stream->avail_in = (unsigned)bytes_read;
      gzip->position += bytes_read;
    }
    int status = gzip->zlib->inflate(stream, 0);
    if (status == ZLIB_STREAM_END) { /* a file may contain concatenated streams */
      gzip->position -= stream->avail_in;
      stream->avail_in = 0;
      gzip->is_finished = !ga_is_gzip(gzip->view, gzip->position);
      gzip->zlib->inflateReset(stream);
    } else if (status) {
      *error = ga_format_string("gzip: %s", stream->message ? stream->message : "it ends early");
    }
  }
  return GZIP_CHUNK_SIZE - stream->avail_out;
}

void ga_gzip_close(ga_gzip *gzip) {
  gzip->zlib->inflateEnd(&gzip->stream);
  ga_pool_free(gzip);
}
