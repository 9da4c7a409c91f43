#include "internal.h"
#ifndef _WIN32

struct ga_file {
  int descriptor;
};

ga_file_type ga_get_file_type(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0)
    return GA_FILE_MISSING;
  if (S_ISDIR(status.st_mode))
    return GA_FILE_DIRECTORY;
  return S_ISREG(status.st_mode) ? GA_FILE_REGULAR : GA_FILE_SPECIAL;
}

bool ga_is_symlink(const char *path) {
  struct stat status;
  return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool ga_is_executable(const char *path) {
  return access(path, X_OK) == 0 && ga_get_file_type(path) == GA_FILE_REGULAR;
}

/* access() respects device cgroups, and unlike open() it does not initialize a GPU. */
bool ga_can_read_and_write(const char *path) {
  return access(path, R_OK | W_OK) == 0;
}

const char *ga_list_directory(const char *path, ga_string_list *names) {
  DIR *directory = opendir(path);
  if (!directory)
    return strerror(errno);
  for (struct dirent *entry = readdir(directory); entry; entry = readdir(directory))
    if (!ga_string_equals(entry->d_name, ".") && !ga_string_equals(entry->d_name, ".."))
      ga_string_list_append(names, ga_format_string("%s", entry->d_name));
  closedir(directory);
  return NULL;
}

const char *ga_file_open(const char *path, ga_file **file, uint64_t *size) {
  struct stat status;
  int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0)
    return strerror(errno);
  *size = fstat(descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
  *file = (ga_file *)ga_pool_alloc(sizeof **file);
  (*file)->descriptor = descriptor;
  return NULL;
}

size_t ga_file_read(ga_file *file, uint64_t offset, void *buffer, size_t size, const char **error) {
  ssize_t bytes_read;
  do
    bytes_read = pread(file->descriptor, buffer, size, (off_t)offset);
  while (bytes_read < 0 && errno == EINTR);
  if (bytes_read < 0)
    *error = strerror(errno);
  return bytes_read > 0 ? (size_t)bytes_read : 0;
}

void ga_file_close(ga_file *file) {
  close(file->descriptor);
  ga_pool_free(file);
}

const char *ga_read_file(const char *path, size_t max_size, double timeout_seconds,
                         ga_string_buffer *contents) {
  struct pollfd file = {open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), POLLIN, 0};
  if (file.fd < 0)
    return strerror(errno);
  double deadline = ga_get_monotonic_time() + timeout_seconds;
  const char *error = NULL;
  for (ssize_t bytes_read = 1; bytes_read && !error;) {
    char buffer[16384];
    double remaining_seconds = deadline - ga_get_monotonic_time();
    if (poll(&file, 1, remaining_seconds > 0 ? (int)(1000 * remaining_seconds) : 0) == 0) {
      error = ga_format_string("it timed out after %g s", timeout_seconds);
      break;
    }
    bytes_read = read(file.fd, buffer, sizeof buffer);
    if (bytes_read > 0)
      ga_buffer_append_bytes(contents, buffer, (size_t)bytes_read);
    else if (bytes_read < 0 && errno != EAGAIN && errno != EINTR)
      error = strerror(errno);
    if (contents->size > max_size)
      error = GA_FORMAT_SIZE_ERROR(max_size);
  }
  close(file.fd);
  return error;
}

static const char *write_and_close_file(FILE *file, const char *text) {
  if (!file)
    return strerror(errno);
  bool written = fputs(text, file) >= 0;
  return fclose(file) == 0 && written ? NULL : strerror(errno);
}

const char *ga_write_file(const char *path, const char *text) {
  return write_and_close_file(fopen(path, "w"), text);
}

const char *ga_append_to_file(const char *path, const char *text) {
  return write_and_close_file(fopen(path, "a"), text);
}

void ga_remove_path(const char *path) {
  remove(path);
}

const char *ga_create_temp_directory(const char *parent) {
  if (!parent)
    parent = getenv("TMPDIR");
  return mkdtemp(ga_format_string("%s/gpuarch-XXXXXX", parent && *parent ? parent : "/tmp"));
}

const char *ga_get_real_path(const char *path) {
  char *real = realpath(path, NULL);
  if (real)
    path = ga_format_string("%s", real);
  free(real);
  return path;
}

const char *ga_get_absolute_path(const char *path) {
  return *path == '/' ? path
                      : ga_format_string("%s/%s", ga_get_real_path(ga_get_parent_directory(path)),
                                         ga_get_base_name(path));
}

#endif
