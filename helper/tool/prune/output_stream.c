/* Streams a view to a staged file, with optional hashing and compression. */
#include "../archive/optional_libraries.h"
#include "prune.h"
#ifndef _WIN32

static constexpr size_t STREAM_CHUNK_SIZE = 256 << 10;
/* zlib's version check compares only the first character of the version string. */
static constexpr char ZLIB_ABI_VERSION[] = "1";
static constexpr int RAW_DEFLATE_WINDOW_BITS = -15;
static constexpr int DEFLATE_LEVEL = 6;
static constexpr int DEFLATE_MEMORY_LEVEL = 8;
enum { ZLIB_STATUS_BUFFER_ERROR = -5, ZLIB_FLUSH_FINISH = 4 };
static constexpr char MISSING_ZLIB_ERROR[] = "rewriting a wheel needs zlib. Install libz.so.1";

static const char *format_write_error(const char *error) {
  return error ? ga_format_string("its pruned copy cannot be written: %s", error) : nullptr;
}

const char *ga_create_staged_output(const ga_prune_run *run, const ga_disk_file *file,
                                    ga_staged_file **staged) {
  const char *temp_directory = ga_convert_blank_to_null(ga_os_get_env("TMPDIR"));
  const char *directory =
      run->is_dry_run
          ? (temp_directory ? temp_directory : "/tmp")
          : ga_get_parent_directory(run->output_path ? run->output_path : file->real_path);
  if (!run->is_dry_run && !run->output_path && file->status.is_read_only)
    return "it is read-only. Run chmod u+w on it, skip it with --exclude, or use --output";
  const char *error = ga_staged_file_create(directory, staged);
  return error ? format_write_error(ga_format_file_error(directory, error)) : nullptr;
}

/* Without fsync, a power failure after the rename could leave neither version of the file. */
const char *ga_finish_replacement(const ga_prune_run *run, ga_disk_file *file) {
  file->new_size = ga_staged_file_get_size(file->replacement);
  return format_write_error(ga_staged_file_finish(file->replacement, file->real_path,
                                                  !run->output_path && !run->is_dry_run));
}

static const char *append_output_chunk(ga_output_stream stream, const void *bytes, size_t size) {
  if (ga_get_received_signal())
    return "interrupted";
  if (stream.run->report_progress) {
    ga_lock_global_mutex();
    stream.run->report_progress(stream.run->written_bytes += size);
    ga_unlock_global_mutex();
  }
  return format_write_error(ga_staged_file_append(stream.file, bytes, size));
}

static const char *deflate_chunk(ga_output_stream stream, ga_zlib_stream *zlib, uint8_t *bytes,
                                 size_t size, bool is_last) {
  uint8_t *output = bytes + STREAM_CHUNK_SIZE;
  zlib->next_in = bytes;
  zlib->avail_in = (unsigned)size;
  const char *error = nullptr;
  do {
    zlib->next_out = output;
    zlib->avail_out = STREAM_CHUNK_SIZE;
    int status = stream.scan->libraries->deflate(zlib, is_last ? ZLIB_FLUSH_FINISH : 0);
    error = status < 0 && status != ZLIB_STATUS_BUFFER_ERROR
                ? "zlib failed to compress it"
                : append_output_chunk(stream, output, STREAM_CHUNK_SIZE - zlib->avail_out);
  } while (!error && !zlib->avail_out);
  return error;
}

static const char *load_stream_libraries(ga_output_stream stream) {
  if (stream.digest && !ga_load_optional_library(stream.scan, GA_LIBCRYPTO)->SHA256_Final)
    return "updating its hash in RECORD needs OpenSSL 3. Install libcrypto.so.3 (libssl3 on Debian "
           "and Ubuntu), or use a released gpuarch, which contains it";
  return stream.zip_content && !ga_load_optional_library(stream.scan, GA_LIBZ)->deflate
             ? MISSING_ZLIB_ERROR
             : nullptr;
}

const char *ga_write_view(ga_output_stream stream, ga_byte_view view) {
  const char *error = load_stream_libraries(stream);
  if (error)
    return error;
  const ga_optional_functions *library = stream.scan->libraries;
  ga_zlib_stream zlib = {0};
  ga_sha256_state hash;
  unsigned long crc = 0;
  uint64_t start_offset = ga_staged_file_get_size(stream.file);
  if (stream.should_deflate &&
      library->deflateInit2_(&zlib, DEFLATE_LEVEL, GA_ZIP_DEFLATED, RAW_DEFLATE_WINDOW_BITS,
                             DEFLATE_MEMORY_LEVEL, 0, ZLIB_ABI_VERSION, sizeof zlib))
    ga_pool_abort();
  if (stream.digest)
    library->SHA256_Init(&hash);
  /* The first half of `bytes` is the input buffer, and the second half is the output buffer. */
  uint8_t *bytes = ga_pool_realloc(nullptr, 2 * STREAM_CHUNK_SIZE);
  uint64_t offset = 0;
  do {
    size_t size =
        view.size - offset < STREAM_CHUNK_SIZE ? (size_t)(view.size - offset) : STREAM_CHUNK_SIZE;
    if (!ga_view_read(view, offset, bytes, size)) {
      error = GA_READ_ERROR;
      break;
    }
    offset += size;
    if (stream.digest)
      library->SHA256_Update(&hash, bytes, size);
    if (stream.zip_content)
      crc = library->crc32(crc, bytes, (unsigned)size);
    error = stream.should_deflate ? deflate_chunk(stream, &zlib, bytes, size, offset == view.size)
                                  : append_output_chunk(stream, bytes, size);
  } while (!error && offset < view.size);
  ga_pool_free(bytes);
  if (stream.should_deflate)
    library->deflateEnd(&zlib);
  if (stream.digest)
    library->SHA256_Final(stream.digest, &hash);
  if (stream.zip_content)
    *stream.zip_content = (ga_zip_content){
        view.size, ga_staged_file_get_size(stream.file) - start_offset, (uint32_t)crc};
  return error;
}

const char *ga_write_buffer(ga_output_stream stream, ga_string_buffer buffer) {
  ga_input input;
  ga_open_memory_input(&buffer, &input);
  const char *error = ga_write_view(stream, input.view);
  ga_close_input(&input);
  return error;
}

/* A sequential byte source for the decompressed content of `data`. */
typedef struct {
  const ga_optional_functions *library;
  ga_zlib_stream zlib;
  ga_byte_view data;
  uint64_t position;
} inflating_source;

static size_t read_inflated_bytes(ga_byte_source *source, uint64_t offset, void *buffer,
                                  size_t size) {
  (void)offset;
  inflating_source *state = source->handle;
  state->zlib.next_out = buffer;
  state->zlib.avail_out = (unsigned)size;
  for (int status = 0; !status && state->zlib.avail_out;) {
    if (!state->zlib.avail_in) {
      size_t chunk_size;
      state->zlib.next_in =
          ga_view_peek_partial(state->data, state->position, GA_MAX_PEEK_SIZE, &chunk_size);
      state->zlib.avail_in = (unsigned)chunk_size;
      state->position += chunk_size;
    }
    status = state->library->inflate(&state->zlib, 0);
  }
  return size - state->zlib.avail_out;
}

const char *ga_extract_zip_entry(ga_output_stream stream, ga_byte_view zip,
                                 const ga_zip_entry *entry) {
  inflating_source state = {.library = ga_load_optional_library(stream.scan, GA_LIBZ)};
  ga_byte_view extra;
  const char *error = ga_locate_zip_data(zip, entry, &state.data, &extra);
  if (error || !state.library->inflate)
    return error ? error : MISSING_ZLIB_ERROR;
  if (entry->method != GA_ZIP_STORED && entry->method != GA_ZIP_DEFLATED)
    return ga_format_string("it has the zip compression method %d; only deflate can be rewritten",
                            entry->method);
  if (state.library->inflateInit2_(&state.zlib, RAW_DEFLATE_WINDOW_BITS, ZLIB_ABI_VERSION,
                                   sizeof state.zlib))
    ga_pool_abort();
  ga_byte_source source = {.read = read_inflated_bytes, .handle = &state};
  ga_zip_content content = {0};
  stream.zip_content = &content;
  error = ga_write_view(stream, entry->method == GA_ZIP_STORED
                                    ? state.data
                                    : (ga_byte_view){&source, 0, entry->content.size});
  state.library->inflateEnd(&state.zlib);
  if (!error && (content.crc != entry->content.crc || content.size != entry->content.size))
    error = "it is corrupt: its CRC does not match its content";
  return error;
}

#endif
