#include "internal.h"
#ifndef _WIN32

const char *ga_os_get_env(const char *name) {
  return getenv(name);
}

void ga_os_set_env(const char *name, const char *value) {
  if (value)
    setenv(name, value, 1);
  else
    unsetenv(name);
}

ga_string_list ga_os_list_env_names(const char *prefix) {
  ga_string_list names = {0};
  for (char **entry = environ; *entry; entry++)
    if (ga_strip_prefix(*entry, prefix))
      ga_string_list_append(&names, ga_copy_substring(*entry, strcspn(*entry, "=")));
  return names;
}

static const struct utsname *get_uname_info(void) {
  struct utsname *names = (struct utsname *)ga_pool_alloc(sizeof *names);
  uname(names);
  return names;
}

const char *ga_get_host_system(void) {
  return get_uname_info()->sysname;
}

const char *ga_get_host_cpu(void) {
  return get_uname_info()->machine;
}

double ga_get_monotonic_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void ga_set_global_lock(bool is_locked) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  (is_locked ? pthread_mutex_lock : pthread_mutex_unlock)(&lock);
}

#endif
