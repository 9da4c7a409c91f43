/* File metadata, and copies that preserve it. */
#include "../../core/platform/internal.h"
#ifndef _WIN32

#include "staged_file.h"

#ifdef __linux__
#include <sys/syscall.h>
#include <sys/xattr.h>
#endif

const char *ga_get_file_status(const char *path, ga_file_status *status) {
  struct stat native;
  *status = (ga_file_status){0};
  if (lstat(path, &native) != 0)
    return strerror(errno);
  const uint64_t identity[] = {native.st_ino, (uint64_t)native.st_size,
                               (uint64_t)native.st_mtim.tv_sec, (uint64_t)native.st_mtim.tv_nsec};
  *status = (ga_file_status){
      .type = S_ISREG(native.st_mode)   ? GA_FILE_REGULAR
              : S_ISDIR(native.st_mode) ? GA_FILE_DIRECTORY
                                        : GA_FILE_SPECIAL,
      .is_symlink = S_ISLNK(native.st_mode),
      .is_read_only = !(native.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)),
      .has_hard_links = native.st_nlink > 1,
      .size = (uint64_t)native.st_size,
      .version = ga_update_hash(GA_INITIAL_HASH, (const char *)identity, sizeof identity)};
  return nullptr;
}

/* Access control lists, capabilities and SELinux labels are extended attributes. */
static void copy_extended_attributes([[maybe_unused]] const char *source,
                                     [[maybe_unused]] int destination) {
#ifdef __linux__
  char names[4096];
  char value[64 << 10];
  ssize_t list_size = listxattr(source, names, sizeof names);
  for (ssize_t position = 0; position < list_size;
       position += (ssize_t)strlen(names + position) + 1) {
    ssize_t size = getxattr(source, names + position, value, sizeof value);
    if (size >= 0)
      fsetxattr(destination, names + position, value, (size_t)size, 0);
  }
#endif
}

const char *ga_copy_attributes(const char *source, int destination, bool include_times) {
  struct stat status;
  if (stat(source, &status) != 0)
    return strerror(errno);
  mode_t mode = status.st_mode & 07777;
  if (fchown(destination, status.st_uid, status.st_gid) != 0) {
    mode &= ~(mode_t)S_ISUID; /* setuid and setgid would grant the wrong owner's privileges */
    if (fchown(destination, (uid_t)-1, status.st_gid) != 0)
      mode &= ~(mode_t)S_ISGID;
  }
  copy_extended_attributes(source, destination);
  const struct timespec times[] = {status.st_atim, status.st_mtim};
  return fchmod(destination, mode) != 0 || (include_times && futimens(destination, times) != 0)
             ? strerror(errno)
             : nullptr;
}

const char *ga_copy_directory_attributes(const char *source, const char *destination) {
  int descriptor = open(destination, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0)
    return strerror(errno);
  const char *error = ga_copy_attributes(source, descriptor, true);
  close(descriptor);
  return error;
}

static const char *copy_file_content(int input, int output) {
#ifdef SYS_copy_file_range /* copy_file_range uses reflinks if the file system supports them. */
  while (syscall(SYS_copy_file_range, input, nullptr, output, nullptr, (size_t)1 << 30, 0U) > 0)
    continue;
#endif
  char buffer[128 << 10];
  for (ssize_t size; (size = read(input, buffer, sizeof buffer));) {
    for (ssize_t position = 0, written_size; position < size; position += written_size)
      if ((written_size = write(output, buffer + position, (size_t)(size - position))) < 0)
        return strerror(errno);
    if (size < 0)
      return strerror(errno);
  }
  return nullptr;
}

const char *ga_copy_file(const char *source, const char *destination) {
  char target[4097] = "";
  if (readlink(source, target, sizeof target - 1) > 0)
    return symlink(target, destination) == 0 ? nullptr : strerror(errno);
  int input = open(source, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (input < 0)
    return strerror(errno);
  int output = open(destination, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  const char *error = output < 0 ? strerror(errno) : copy_file_content(input, output);
  if (output >= 0 && !error)
    /* Preserve the modification time, because a .pyc file records that of its source. */
    error = ga_copy_attributes(source, output, true);
  if (output >= 0 && close(output) != 0 && !error)
    error = strerror(errno);
  close(input);
  return error;
}

const char *ga_rename_path(const char *source, const char *destination) {
  return rename(source, destination) == 0 ? nullptr : strerror(errno);
}

#endif
