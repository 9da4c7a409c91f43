/* Detects the format of one file, on disk or in a package, and dispatches it to its parser. */
#include "walk.h"

static constexpr char ZIP_SUFFIXES[] = ".zip .pyz .pyzw .pex .par .whl .egg .jar";

/* The symbol index is a count followed by that many member offsets, all 32-bit big-endian. */
static uint64_t read_last_indexed_member_offset(ga_byte_view index) {
  uint64_t value = 0;
  for (int step = 0; step < 2; step++) {
    const uint8_t *bytes = ga_view_peek(index, 4 * value, 4);
    value = bytes ? (uint64_t)bytes[0] << 24 | (uint64_t)bytes[1] << 16 | (uint64_t)bytes[2] << 8 |
                        bytes[3]
                  : 0;
  }
  return value;
}

static const char *read_ar_member(ga_scan *scan, ga_byte_view member, const char *path,
                                  const char *name, int depth, ga_binary *binary) {
  if (ga_has_archive_magic(member)) {
    ga_read_package(scan, member,
                    (ga_scan_task){.path = ga_format_string("%s" GA_MEMBER_SEPARATOR "%s", path,
                                                            ga_normalize_member_name(name)),
                                   .depth = depth,
                                   .contains_binaries = true});
    return nullptr;
  }
  if (ga_is_object(member))
    return ga_read_object(scan, member, binary);
  return ga_strip_prefix(name, "__.SYMDEF")
             ? nullptr
             : ga_detect_unparsed_gpu_code(member, 0); /* __.SYMDEF is the BSD symbol index */
}

/* A static library counts as one binary. A .deb is also an ar archive, whose members are
 * tarballs. */
static const char *read_ar_archive(ga_scan *scan, ga_byte_view view, const char *path, int depth,
                                   ga_binary *binary) {
  uint64_t last_indexed_offset = 0;
  uint64_t offset = 8;
  while (ga_view_peek(view, offset, 1)) {
    ga_ar_member member;
    const char *error = ga_read_ar_header(view, offset, &member);
    if (error)
      return error;
    if (ga_string_equals(member.name, "/") && offset == 8)
      last_indexed_offset = read_last_indexed_member_offset(member.data);
    if (!member.is_index)
      error =
          read_ar_member(scan, member.data, path, ga_trim_string(member.name, "/"), depth, binary);
    offset = member.end_offset;
    if (error || !ga_view_peek(view, offset - 1, 1))
      return error ? error : "it is truncated: a member runs past its end";
    offset += offset % 2;
  }
  return last_indexed_offset >= offset ? "it is truncated: its index names members that are missing"
                                       : nullptr;
}

static bool is_thin_archive(ga_byte_view view) {
  return ga_view_has_bytes(view, 0, "!<thin>\n", 8);
}

static const char *describe_unsupported_format(ga_byte_view view) {
  if (!ga_view_peek(view, 0, 1))
    return "it is empty";
  if (ga_view_has_bytes(view, 0, "\177ELF", 4))
    return "it is a big-endian ELF file, and CUDA runs on no such machine";
  if (is_thin_archive(view))
    return "it is a thin archive, which holds no code; name its objects' directory";
  return "it is not an ELF or PE file, a static library, GPU code, a package or an image";
}

/* Records the metadata file of an archive. Metadata on disk is read on demand by
 * ga_find_owning_package. */
static void record_package_metadata(ga_scan *scan, ga_byte_view view, const char *path) {
  constexpr size_t MAX_TOTAL_METADATA_SIZE = 1 << 30;
  ga_string_buffer text = {0};
  for (size_t bytes_read = 1; bytes_read && text.size < GA_MAX_METADATA_SIZE &&
                              scan->worker->metadata_bytes < MAX_TOTAL_METADATA_SIZE;
       scan->worker->metadata_bytes += bytes_read) {
    const uint8_t *bytes = ga_view_peek_partial(view, text.size, GA_MAX_PEEK_SIZE, &bytes_read);
    if (bytes_read)
      ga_buffer_append_bytes(&text, (const char *)bytes, bytes_read);
  }
  ga_emit_record(scan, GA_RECORD_METADATA, path, nullptr)->payload =
      ga_parse_package_metadata(path, ga_buffer_get_string(&text));
  ga_pool_free(text.bytes);
}

/* Most files in a directory or package are unrelated to GPUs, so an unrecognized format is an error
 * only if the file name or contents suggest GPU code. */
static const char *handle_unrecognized_file(ga_scan *scan, ga_byte_view view, const char *path) {
  if (is_thin_archive(view)) {
    ga_emit_record(scan, GA_RECORD_WARNING, path,
                   "is a thin archive, so its objects count only if they are in the input too");
    return nullptr;
  }
  if (ga_has_binary_file_name(path)) {
    if (!ga_view_peek(view, 0, 1))
      ga_emit_record(scan, GA_RECORD_WARNING, path, "is empty, so it may be truncated");
    return ga_detect_unparsed_gpu_code(view, 0);
  }
  if (ga_has_any_suffix(path, ".whl .conda") && ga_is_package_path(scan, path))
    return "it is named as a package, but it is empty or its header is corrupt";
  if (ga_get_package_prefix_length(path) && ga_classify_metadata_path(path))
    record_package_metadata(scan, view, path);
  else
    ga_record_oci_metadata(scan, view, path);
  return nullptr;
}

/* Returns an error message if `is_user_specified`, or if `path` and `format` indicate a package or
 * a file system image. Otherwise logs a notice and returns NULL. */
static const char *handle_unsupported_archive(ga_scan *scan, const ga_unsupported_archive *format,
                                              const char *path, bool is_user_specified) {
  const char *reason = ga_format_string(
      "it is %s, which GPUArch cannot read. Unpack it with `%s`, and name the result",
      format->description, format->unpack_command);
  if (is_user_specified || ga_is_package_path(scan, path) ||
      (format->is_file_system && !ga_is_in_data_directory(scan, path)))
    return ga_format_string("%s%s", reason, is_user_specified ? "" : ", or skip it with --exclude");
  ga_emit_record(scan, GA_RECORD_NOTICE, path, reason);
  return nullptr;
}

static void record_binary(ga_scan *scan, const char *path, const ga_binary *binary) {
  const char *real_path = scan->worker->current_task.real_path;
  ga_record *record = ga_emit_record(scan, GA_RECORD_BINARY, path,
                                     real_path && !ga_get_package_prefix_length(path)
                                         ? ga_copy_substring(real_path, strlen(real_path))
                                         : nullptr);
  record->payload = memcpy(ga_pool_alloc(sizeof *binary), binary, sizeof *binary);
  scan->worker->unreported_gpu_file_count += ga_binary_has_gpu_code(binary);
}

void ga_scan_view(ga_scan *scan, ga_byte_view view, const char *path, int depth,
                  bool is_user_specified) {
  ga_binary binary = {.path = path};
  const char *error = nullptr;
  bool is_lfs_pointer = ga_view_has_bytes(view, 0, "version https://git-lfs.", 24);
  const ga_unsupported_archive *unsupported_format = ga_detect_unsupported_archive(view);
  uint64_t archive_offset;
  if (unsupported_format) {
    error = handle_unsupported_archive(scan, unsupported_format, path, is_user_specified);
  } else if (is_lfs_pointer && (is_user_specified || ga_has_binary_file_name(path) ||
                                ga_is_package_path(scan, path))) {
    error = "it is a Git LFS pointer, not the file itself. Fetch the file with: git lfs pull";
  } else if (ga_is_object(view) ||
             (ga_string_equals(strrchr(path, '.'), ".ptx") && ga_view_peek(view, 0, 1))) {
    scan->worker->binary_count++;
    error = ga_read_object(scan, view, &binary);
  } else if (ga_view_has_bytes(view, 0, "!<arch>\n", 8)) {
    scan->worker->binary_count++;
    error = read_ar_archive(scan, view, path, depth, &binary);
  } else if (ga_has_archive_magic(view)) {
    ga_read_package(
        scan, view,
        (ga_scan_task){.path = path, .depth = depth, .is_user_specified = is_user_specified});
  } else if ((archive_offset = ga_find_prefixed_archive(
                  view, is_user_specified || ga_has_any_suffix(path, ZIP_SUFFIXES)))) {
    ga_read_package(
        scan,
        (ga_byte_view){view.source, view.base_offset + archive_offset, view.size - archive_offset},
        (ga_scan_task){.path = path,
                       .depth = depth,
                       .is_user_specified = is_user_specified,
                       .has_prefix = true});
  } else {
    error = is_user_specified ? describe_unsupported_format(view)
                              : handle_unrecognized_file(scan, view, path);
  }
  /* Read a streamed member to its end, so that the archive reader verifies its checksum. */
  if (!view.source->is_seekable)
    ga_drain_stream(view.source);
  if (view.source->error)
    return; /* the enclosing package reports the error */
  if (error)
    ga_emit_record(scan, GA_RECORD_ERROR, path, error);
  else if (binary.group_count || binary.is_dynamic || binary.unevaluated_reason ||
           binary.references)
    record_binary(scan, path, &binary);
}
