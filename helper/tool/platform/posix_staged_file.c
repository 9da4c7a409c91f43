/* Staged files: temporary files that atomically replace their destination when complete. */
#include "../../core/platform/internal.h"
#ifndef _WIN32

#include "staged_file.h"

#include <stdatomic.h>
#include <sys/resource.h>

#if defined(__linux__) && !defined(O_TMPFILE) /* glibc before 2.19 lacks O_TMPFILE */
#define O_TMPFILE (020000000 | O_DIRECTORY)
#endif

struct ga_staged_file {
  int descriptor; /* -1 after the file is closed */
  const char *directory;
  /* NULL while the file is anonymous (O_TMPFILE), and after its final rename. */
  const char *temp_path;
  uint64_t size;
};

static atomic_int received_signal;
static rlim_t max_retained_descriptor;

static void record_signal(int signal_number) {
  received_signal = signal_number;
}

void ga_prepare_staging(void) {
  const int signals[] = {SIGHUP, SIGINT, SIGTERM};
  for (int i = 0; i < GA_ARRAY_LENGTH(signals); i++) {
    struct sigaction action;
    sigaction(signals[i], nullptr, &action);
    /* An ignored signal, such as SIGHUP under nohup, must remain ignored. */
    if (action.sa_handler == SIG_IGN)
      continue;
    action.sa_handler = record_signal;
    action.sa_flags = SA_RESTART;
    sigaction(signals[i], &action, nullptr);
  }
  signal(SIGXFSZ, SIG_IGN);
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
    return;
  rlim_t previous_limit = limit.rlim_cur;
  limit.rlim_cur = limit.rlim_max;
  max_retained_descriptor =
      (setrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : previous_limit) / 2;
}

/* Half of the descriptor limit is reserved for retained files, and a thread opens up to four. */
int ga_limit_thread_count_by_descriptors(int thread_count) {
  rlim_t limit = max_retained_descriptor / 4;
  return limit && limit < (rlim_t)thread_count ? (int)limit : thread_count;
}

int ga_get_received_signal(void) {
  return received_signal;
}

const char *ga_staged_file_create(const char *directory, ga_staged_file **file) {
  ga_staged_file created = {.descriptor = -1, .directory = directory};
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0) /* ga_staged_file_link requires /proc/self/fd */
    created.descriptor = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
#endif
  if (created.descriptor < 0) {
    char *path = ga_format_string("%s/" GA_TEMP_FILE_PREFIX "XXXXXX", directory);
    created.descriptor = mkstemp(path);
    created.temp_path = path;
  }
  if (created.descriptor < 0)
    return strerror(errno);
  *file = memcpy(ga_pool_alloc(sizeof created), &created, sizeof created);
  return nullptr;
}

/* A block of zeros becomes a hole, so that a container that is cleared in place frees disk space.
 */
const char *ga_staged_file_append(ga_staged_file *file, const void *bytes, size_t size) {
  constexpr size_t MIN_HOLE_SIZE = 64 << 10;
  const char *content = bytes;
  if (size >= MIN_HOLE_SIZE && !*content && memcmp(content, content + 1, size - 1) == 0) {
    file->size += size;
    return ftruncate(file->descriptor, (off_t)file->size) == 0 ? nullptr : strerror(errno);
  }
  for (const char *end = content + size; content < end;) {
    ssize_t written_size =
        pwrite(file->descriptor, content, (size_t)(end - content), (off_t)file->size);
    if (written_size < 0)
      return strerror(errno);
    content += written_size;
    file->size += (uint64_t)written_size;
  }
  return nullptr;
}

uint64_t ga_staged_file_get_size(const ga_staged_file *file) {
  return file->size;
}

size_t ga_staged_file_read(ga_staged_file *file, uint64_t offset, void *buffer, size_t size) {
  ssize_t bytes_read = pread(file->descriptor, buffer, size, (off_t)offset);
  return bytes_read > 0 ? (size_t)bytes_read : 0;
}

const char *ga_staged_file_link(ga_staged_file *file) {
  for (int attempt = 0; !file->temp_path; attempt++) {
    static atomic_int next_number;
    const char *path = ga_format_string("%s/" GA_TEMP_FILE_PREFIX "%ld-%d", file->directory,
                                        (long)getpid(), next_number++);
    if (linkat(AT_FDCWD, ga_format_string("/proc/self/fd/%d", file->descriptor), AT_FDCWD, path,
               AT_SYMLINK_FOLLOW) == 0)
      file->temp_path = path;
    else if (errno != EEXIST || attempt == 1 << 16)
      return strerror(errno);
  }
  int descriptor = file->descriptor;
  file->descriptor = -1;
  /* NFS may defer ENOSPC until close(). */
  return descriptor < 0 || close(descriptor) == 0 ? nullptr : strerror(errno);
}

const char *ga_staged_file_finish(ga_staged_file *file, const char *original_path,
                                  bool should_sync) {
  const char *error = ga_copy_attributes(original_path, file->descriptor, false);
  if (!error && should_sync && fsync(file->descriptor) != 0)
    error = strerror(errno);
  bool should_close = file->temp_path || (rlim_t)file->descriptor > max_retained_descriptor;
  return !error && should_close ? ga_staged_file_link(file) : error;
}

const char *ga_staged_file_publish(ga_staged_file *file, const char *path) {
  const char *error = ga_rename_path(file->temp_path, path);
  file->temp_path = error ? file->temp_path : nullptr;
  return error;
}

void ga_staged_file_close(ga_staged_file *file) {
  if (!file)
    return;
  if (file->descriptor >= 0)
    close(file->descriptor);
  if (file->temp_path)
    unlink(file->temp_path);
  *file = (ga_staged_file){.descriptor = -1, .size = file->size};
}

#endif
