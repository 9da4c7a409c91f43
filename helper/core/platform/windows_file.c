#include "internal.h"
#ifdef _WIN32

enum { MAX_WIDE_PATH_LENGTH = 4096 };

static HANDLE open_file_handle(const char *path, DWORD access, DWORD creation, DWORD flags) {
  return CreateFileW(ga_convert_to_wide_string(path), access,
                     FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, creation, flags,
                     NULL);
}

ga_file_type ga_get_file_type(const char *path) {
  DWORD attributes = GetFileAttributesW(ga_convert_to_wide_string(path));
  if (attributes == INVALID_FILE_ATTRIBUTES)
    return GA_FILE_MISSING;
  return attributes & FILE_ATTRIBUTE_DIRECTORY ? GA_FILE_DIRECTORY : GA_FILE_REGULAR;
}

bool ga_is_symlink(const char *path) {
  DWORD attributes = GetFileAttributesW(ga_convert_to_wide_string(path));
  return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_REPARSE_POINT;
}

bool ga_is_executable(const char *path) {
  return ga_get_file_type(path) == GA_FILE_REGULAR;
}

bool ga_can_read_and_write(const char *path) {
  return _waccess(ga_convert_to_wide_string(path), 6) == 0;
}

const char *ga_list_directory(const char *path, ga_string_list *names) {
  WIN32_FIND_DATAW entry;
  HANDLE search = FindFirstFileW(ga_convert_to_wide_string(ga_format_string("%s/*", path)), &entry);
  if (search == INVALID_HANDLE_VALUE)
    return ga_format_last_error();
  do {
    const char *name = ga_convert_to_utf8(entry.cFileName);
    if (!ga_string_equals(name, ".") && !ga_string_equals(name, ".."))
      ga_string_list_append(names, name);
  } while (FindNextFileW(search, &entry));
  FindClose(search);
  return NULL;
}

const char *ga_file_open(const char *path, ga_file **file, uint64_t *size) {
  LARGE_INTEGER length;
  HANDLE handle = open_file_handle(path, GENERIC_READ, OPEN_EXISTING, 0);
  if (handle == INVALID_HANDLE_VALUE)
    return ga_format_last_error();
  *size = GetFileSizeEx(handle, &length) ? (uint64_t)length.QuadPart : 0;
  *file = (ga_file *)handle;
  return NULL;
}

size_t ga_file_read(ga_file *file, uint64_t offset, void *buffer, size_t size, const char **error) {
  OVERLAPPED position = {0};
  position.Offset = (DWORD)offset;
  position.OffsetHigh = (DWORD)(offset >> 32);
  DWORD bytes_read;
  if (ReadFile((HANDLE)file, buffer, (DWORD)size, &bytes_read, &position))
    return bytes_read;
  if (GetLastError() != ERROR_HANDLE_EOF && GetLastError() != ERROR_BROKEN_PIPE)
    *error = ga_format_last_error();
  return 0;
}

void ga_file_close(ga_file *file) {
  CloseHandle((HANDLE)file);
}

const char *ga_read_file(const char *path, size_t max_size, double timeout_seconds,
                         ga_string_buffer *contents) {
  (void)timeout_seconds; /* Windows shells do not pass pipes as paths. */
  ga_file *file = NULL;
  uint64_t size;
  const char *error = ga_file_open(path, &file, &size);
  if (!file)
    return error;
  char buffer[16384];
  for (size_t bytes_read = 1; bytes_read && contents->size <= max_size;
       ga_buffer_append_bytes(contents, buffer, bytes_read))
    bytes_read = ga_file_read(file, contents->size, buffer, sizeof buffer, &error);
  ga_file_close(file);
  return contents->size > max_size ? GA_FORMAT_SIZE_ERROR(max_size) : error;
}

static const char *write_and_close_file(HANDLE file, const char *text) {
  if (file == INVALID_HANDLE_VALUE)
    return ga_format_last_error();
  DWORD bytes_written;
  bool written = WriteFile(file, text, (DWORD)strlen(text), &bytes_written, NULL) != 0;
  const char *error = written ? NULL : ga_format_last_error();
  CloseHandle(file);
  return error;
}

const char *ga_write_file(const char *path, const char *text) {
  return write_and_close_file(open_file_handle(path, GENERIC_WRITE, CREATE_ALWAYS, 0), text);
}

const char *ga_append_to_file(const char *path, const char *text) {
  return write_and_close_file(open_file_handle(path, FILE_APPEND_DATA, OPEN_ALWAYS, 0), text);
}

void ga_remove_path(const char *path) {
  if (!DeleteFileW(ga_convert_to_wide_string(path)))
    RemoveDirectoryW(ga_convert_to_wide_string(path));
}

const char *ga_create_temp_directory(const char *parent) {
  wchar_t temporary[MAX_WIDE_PATH_LENGTH] = L".";
  GetTempPathW(MAX_WIDE_PATH_LENGTH, temporary);
  const char *path =
      ga_format_string("%s/gpuarch-%lu-%lu", parent ? parent : ga_convert_to_utf8(temporary),
                       GetCurrentProcessId(), GetTickCount());
  return CreateDirectoryW(ga_convert_to_wide_string(path), NULL) ? path : NULL;
}

/* Converts the path `wide` to UTF-8 with forward slashes, for CMake, and removes the long-path
 * prefix, which few programs accept. */
static const char *normalize_windows_path(const wchar_t *wide) {
  char *path = ga_convert_to_utf8(wide);
  for (char *cursor = path; *cursor; cursor++)
    if (*cursor == '\\')
      *cursor = '/';
  if (ga_strip_prefix(path, "//?/UNC/"))
    return ga_format_string("//%s", path + 8);
  return ga_strip_prefix(path, "//?/") ? path + 4 : path;
}

const char *ga_get_real_path(const char *path) {
  wchar_t real[MAX_WIDE_PATH_LENGTH];
  HANDLE file = open_file_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (file == INVALID_HANDLE_VALUE)
    return path;
  DWORD size = GetFinalPathNameByHandleW(file, real, MAX_WIDE_PATH_LENGTH, 0);
  CloseHandle(file);
  return size && size < MAX_WIDE_PATH_LENGTH ? normalize_windows_path(real)
                                             : ga_get_absolute_path(path);
}

const char *ga_get_absolute_path(const char *path) {
  wchar_t full[MAX_WIDE_PATH_LENGTH];
  DWORD size = GetFullPathNameW(ga_convert_to_wide_string(path), MAX_WIDE_PATH_LENGTH, full, NULL);
  return size && size < MAX_WIDE_PATH_LENGTH ? normalize_windows_path(full) : path;
}

#endif
