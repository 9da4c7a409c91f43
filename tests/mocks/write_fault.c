/* A preloaded library that injects a fault into call number FAULT_CALL, counted over the calls that
 * write or publish a file. That call raises FAULT_SIGNAL or, if FAULT_SIGNAL is unset, fails with
 * ENOSPC. FAULT_NO_TMPFILE simulates a file system without O_TMPFILE. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long get_env_number(const char *name) {
  const char *text = getenv(name);
  return text ? strtol(text, NULL, 10) : 0;
}

static int should_fail(void) {
  static atomic_long call_count;
  if (++call_count != get_env_number("FAULT_CALL"))
    return 0;
  fputs("fault injected\n", stderr);
  if (get_env_number("FAULT_SIGNAL"))
    return raise((int)get_env_number("FAULT_SIGNAL"));
  errno = ENOSPC;
  return 1;
}

#define CALL_NEXT(name, ...) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))(__VA_ARGS__)

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
  return should_fail() ? -1 : CALL_NEXT(pwrite, descriptor, bytes, size, offset);
}

int fsync(int descriptor) {
  return should_fail() ? -1 : CALL_NEXT(fsync, descriptor);
}

int linkat(int source_directory, const char *source, int directory, const char *path, int flags) {
  return should_fail() ? -1 : CALL_NEXT(linkat, source_directory, source, directory, path, flags);
}

int rename(const char *source, const char *destination) {
  return should_fail() ? -1 : CALL_NEXT(rename, source, destination);
}

int access(const char *path, int mode) {
  return getenv("FAULT_NO_TMPFILE") && strcmp(path, "/proc/self/fd") == 0
             ? -1
             : CALL_NEXT(access, path, mode);
}
