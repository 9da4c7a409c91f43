/* Reads wheels, conda packages and tarballs through libarchive, without extracting them to disk. */
#include "../scan/walk.h"

#include <stdio.h>

static constexpr int LIBARCHIVE_EOF = 1;
static constexpr int LIBARCHIVE_WARN = -20;
static constexpr size_t MIN_ARCHIVE_READ_SIZE = 1024;
static constexpr size_t MAX_ARCHIVE_READ_SIZE = 64 << 10;
static constexpr int LIBARCHIVE_FORMAT_MASK = 0xff0000;
static constexpr int LIBARCHIVE_FORMAT_TAR = 0x30000;
static constexpr int LIBARCHIVE_FORMAT_ZIP = 0x50000;
static constexpr int LIBARCHIVE_FORMAT_RAW = 0x90000;
static constexpr size_t LARGE_ZIP_MEMBER_SIZE = 16 << 10;
static constexpr size_t TAR_BLOCK_SIZE = 512;

bool ga_is_seekable_zip(const ga_archive *archive) {
  return archive->view.source->is_seekable && !archive->has_prefix &&
         ga_view_has_bytes(archive->view, 0, "PK\3\4", 4);
}

/* After a seek libarchive may need only a header, so read_size starts small and grows. */
static ptrdiff_t read_archive_input(void *handle, void *argument, const void **buffer) {
  (void)handle;
  ga_archive *archive = argument;
  size_t bytes_read;
  if (archive->gzip)
    bytes_read = ga_gzip_read(archive->gzip, buffer, &archive->gzip_error);
  else
    *buffer =
        ga_view_peek_partial(archive->view, archive->position, archive->read_size, &bytes_read);
  /* umoci wrote layers without the last member's padding, and container runtimes accept them. */
  if (!bytes_read && archive->is_image_layer && archive->position == archive->data_end_offset) {
    static const uint8_t padding[TAR_BLOCK_SIZE] = {0};
    *buffer = padding;
    bytes_read = (size_t)(-archive->position % TAR_BLOCK_SIZE);
  }
  archive->position += bytes_read;
  archive->read_size *= archive->read_size < MAX_ARCHIVE_READ_SIZE ? 4 : 1;
  /* Report an error only after the bytes that precede it, which may identify the file as a
   * package. */
  return !bytes_read && (archive->view.source->error || archive->gzip_error)
             ? -1
             : (ptrdiff_t)bytes_read;
}

static int64_t seek_archive_input(void *handle, void *argument, int64_t offset, int whence) {
  (void)handle;
  ga_archive *archive = argument;
  archive->position = (uint64_t)offset + (whence == SEEK_SET   ? 0
                                          : whence == SEEK_CUR ? archive->position
                                                               : archive->view.size);
  archive->read_size = MIN_ARCHIVE_READ_SIZE;
  return (int64_t)archive->position;
}

static int64_t skip_archive_input(void *handle, void *argument, int64_t size) {
  ga_archive *archive = argument;
  if (archive->gzip || !archive->view.source->is_seekable ||
      archive->position > archive->view.size ||
      (uint64_t)size > archive->view.size - archive->position)
    return 0; /* libarchive falls back to reading */
  seek_archive_input(handle, archive, size, SEEK_CUR);
  return size;
}

static const char *format_corruption_error(const char *reason) {
  return ga_format_string(
      "it is truncated or corrupt: %s",
      ga_escape_unprintable(reason ? ga_trim_string(reason, ". \n") : "libarchive cannot read it"));
}

static const char *get_archive_error(ga_archive *archive) {
  return format_corruption_error(archive->gzip_error
                                     ? archive->gzip_error
                                     : archive->library->archive_error_string(archive->handle));
}

static void enable_stream_formats(ga_archive *archive) {
  /* archive_read_support_filter_all is not used, because some of its filters start subprocesses. */
  const ga_optional_functions *library = archive->library;
  int (*const enable_functions[])(void *) = {library->archive_read_support_filter_gzip,
                                             library->archive_read_support_filter_bzip2,
                                             library->archive_read_support_filter_xz,
                                             library->archive_read_support_filter_zstd,
                                             library->archive_read_support_filter_rpm,
                                             library->archive_read_support_format_tar,
                                             library->archive_read_support_format_cpio,
                                             library->archive_read_support_format_zip_streamable,
                                             library->archive_read_support_format_raw,
                                             library->archive_read_support_format_empty};
  for (int i = 0; i < GA_ARRAY_LENGTH(enable_functions); i++)
    enable_functions[i](archive->handle);
}

const char *ga_archive_open(ga_archive *archive) {
  archive->library = ga_load_optional_library(archive->scan, GA_LIBARCHIVE);
  /* The zstd filter is the newest libarchive function in use; if it exists, the others do too. */
  if (!archive->library->archive_read_support_filter_zstd)
    return "reading it requires libarchive. Install that (libarchive13 on Debian and Ubuntu, "
           "libarchive elsewhere), or unpack it and name the directory";
  if (ga_is_gzip(archive->view, 0) && !(archive->gzip = ga_gzip_open(archive->scan, archive->view)))
    return "it is gzip-compressed, and reading that requires zlib. Install that, or unpack it";
  if (!(archive->handle = archive->library->archive_read_new()))
    ga_pool_abort();
  archive->read_size = MIN_ARCHIVE_READ_SIZE;
  /* The seekable reader uses the central directory at the end of the zip, so it detects
   * truncation. */
  if (ga_is_seekable_zip(archive)) {
    archive->library->archive_read_support_format_zip_seekable(archive->handle);
    archive->library->archive_read_set_seek_callback(archive->handle, seek_archive_input);
  } else {
    enable_stream_formats(archive);
  }
  int status = archive->library->archive_read_open2(
      archive->handle, archive, nullptr, read_archive_input, skip_archive_input, nullptr);
  return status ? get_archive_error(archive) : nullptr;
}

static void convert_archive_entry(ga_archive *archive, void *entry, ga_archive_member *member) {
  constexpr unsigned FILE_TYPE_MASK = 0170000;
  constexpr unsigned FILE_TYPE_REGULAR = 0100000;
  constexpr unsigned FILE_TYPE_DIRECTORY = 0040000;
  constexpr unsigned FILE_TYPE_SYMLINK = 0120000;
  unsigned type = archive->library->archive_entry_filetype(entry) & FILE_TYPE_MASK;
  const char *name = archive->library->archive_entry_pathname(entry);
  const char *hard_link_target = archive->library->archive_entry_hardlink(entry);
  uint64_t size = (uint64_t)archive->library->archive_entry_size(entry);
  bool has_size = archive->library->archive_entry_size_is_set(entry);
  member->name = name ? name : "?";
  member->size = !has_size ? GA_UNKNOWN_SIZE : size < GA_UNKNOWN_SIZE ? size : GA_UNKNOWN_SIZE - 1;
  member->link_target =
      type == FILE_TYPE_SYMLINK ? archive->library->archive_entry_symlink(entry) : hard_link_target;
  member->kind = type == FILE_TYPE_DIRECTORY                        ? GA_MEMBER_DIRECTORY
                 : type == FILE_TYPE_SYMLINK && member->link_target ? GA_MEMBER_SYMLINK
                 : hard_link_target && !size                        ? GA_MEMBER_HARD_LINK
                 : type == FILE_TYPE_REGULAR                        ? GA_MEMBER_FILE
                                                                    : GA_MEMBER_OTHER;
}

const char *ga_archive_read_header(ga_archive *archive, ga_archive_member *member) {
  void *entry = nullptr;
  *member = (ga_archive_member){0};
  ga_zip_member_close(archive->large_member);
  archive->large_member = nullptr;
  archive->large_member_size = 0;
  int status = archive->library->archive_read_next_header(archive->handle, &entry);
  if (status && status != LIBARCHIVE_WARN && status != LIBARCHIVE_EOF)
    return get_archive_error(archive);
  int format = archive->library->archive_format(archive->handle);
  bool is_tar = (format & LIBARCHIVE_FORMAT_MASK) == LIBARCHIVE_FORMAT_TAR;
  int64_t position = archive->library->archive_filter_bytes(archive->handle, 0);
  if (status == LIBARCHIVE_EOF) /* libarchive accepts a tar that is truncated between two members */
    return is_tar && !archive->is_image_layer &&
                   position == archive->library->archive_read_header_position(archive->handle)
               ? "it is truncated: the tar's end marker is missing"
               : nullptr;
  if (archive->library->archive_entry_is_encrypted(entry))
    return "it is encrypted. Unpack it, and name the directory";
  convert_archive_entry(archive, entry, member);
  archive->data_end_offset = is_tar ? (uint64_t)position + member->size : 0;
  member->is_raw_stream = format == LIBARCHIVE_FORMAT_RAW;
  bool is_unfiltered = !archive->gzip && archive->view.source->is_seekable &&
                       archive->library->archive_filter_count(archive->handle) == 1;
  /* An uncompressed tar has no data checksums, so partial reads skip no verification. */
  if (is_tar && is_unfiltered && (uint64_t)position + member->size <= archive->view.size &&
      !archive->library->archive_entry_sparse_count(entry))
    member->offset = archive->view.base_offset + (uint64_t)position;
  if ((format & LIBARCHIVE_FORMAT_MASK) == LIBARCHIVE_FORMAT_ZIP && is_unfiltered &&
      !archive->has_prefix && member->size >= LARGE_ZIP_MEMBER_SIZE &&
      member->size != GA_UNKNOWN_SIZE)
    archive->large_member_size = member->size;
  return nullptr;
}

const char *ga_archive_read(ga_archive *archive, void *buffer, size_t size, size_t *bytes_read) {
  if (archive->large_member_size)
    archive->large_member =
        ga_zip_member_open(archive->scan, archive->view,
                           (uint64_t)archive->library->archive_filter_bytes(archive->handle, 0),
                           archive->large_member_size);
  archive->large_member_size = 0;
  if (archive->large_member) {
    const char *error = ga_zip_member_read(archive->large_member, buffer, size, bytes_read);
    return error ? format_corruption_error(error) : nullptr;
  }
  ptrdiff_t result = archive->library->archive_read_data(archive->handle, buffer, size);
  *bytes_read = result < 0 ? 0 : (size_t)result;
  return result < 0 ? get_archive_error(archive) : nullptr;
}

/* The gzip checksum follows the tar end marker, where libarchive stops reading. */
const char *ga_archive_read_trailer(ga_archive *archive, size_t *bytes_read) {
  const void *unused;
  ptrdiff_t result = archive->gzip ? read_archive_input(nullptr, archive, &unused) : 0;
  *bytes_read = result < 0 ? 0 : (size_t)result;
  return result < 0 ? get_archive_error(archive) : nullptr;
}

void ga_archive_close(ga_archive *archive) {
  ga_zip_member_close(archive->large_member);
  if (archive->gzip)
    ga_gzip_close(archive->gzip);
  if (archive->handle)
    archive->library->archive_read_free(archive->handle);
}
