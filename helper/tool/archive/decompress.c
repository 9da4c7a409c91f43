/* Decompresses fatbin payloads with libzstd and liblz4. */
#include "optional_libraries.h"

static size_t decompress_zstd_prefix(ga_scan *scan, void **stream, const uint8_t *compressed,
                                     size_t size, void *output, size_t capacity) {
  const ga_optional_functions *zstd = ga_load_optional_library(scan, GA_LIBZSTD);
  if (!*stream && zstd->ZSTD_createDStream)
    *stream = zstd->ZSTD_createDStream();
  if (!*stream)
    return 0;
  zstd->ZSTD_initDStream(*stream);
  ga_zstd_buffer input_buffer = {compressed, size, 0};
  ga_zstd_buffer output_buffer = {output, capacity, 0};
  zstd->ZSTD_decompressStream(*stream, &output_buffer, &input_buffer);
  return output_buffer.position;
}

static size_t decompress_lz4_prefix(ga_scan *scan, const uint8_t *compressed, size_t size,
                                    void *output, size_t capacity) {
  const ga_optional_functions *lz4 = ga_load_optional_library(scan, GA_LIBLZ4);
  if (!lz4->LZ4_decompress_safe_partial)
    return 0;
  int bytes_written =
      lz4->LZ4_decompress_safe_partial(compressed, output, (int)size, (int)capacity, (int)capacity);
  return bytes_written > 0 ? (size_t)bytes_written : 0;
}

size_t ga_decompress_prefix(ga_scan *scan, void **stream, bool is_zstd, const uint8_t *compressed,
                            size_t size, void *output, size_t capacity) {
  return is_zstd ? decompress_zstd_prefix(scan, stream, compressed, size, output, capacity)
                 : decompress_lz4_prefix(scan, compressed, size, output, capacity);
}

void ga_free_decompressor(ga_scan *scan, void *stream) {
  if (stream)
    ga_load_optional_library(scan, GA_LIBZSTD)->ZSTD_freeDStream(stream);
}
