#include "internal.h"
#ifdef _WIN32

wchar_t *ga_convert_to_wide_string(const char *text) {
  int size = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
  wchar_t *wide = (wchar_t *)ga_pool_alloc(((size_t)size + 1) * sizeof *wide);
  MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size);
  return wide;
}

char *ga_convert_to_utf8(const wchar_t *text) {
  int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
  char *utf8 = (char *)ga_pool_alloc((size_t)size + 1);
  WideCharToMultiByte(CP_UTF8, 0, text, -1, utf8, size, NULL, NULL);
  return utf8;
}

const char *ga_format_last_error(void) {
  wchar_t message[512] = L"";
  FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL, GetLastError(),
                 0, message, GA_ARRAY_LENGTH(message), NULL);
  return ga_trim_string(ga_convert_to_utf8(message), "\r\n .");
}

const char *ga_os_get_env(const char *name) {
  const wchar_t *wide_name = ga_convert_to_wide_string(name);
  DWORD size = GetEnvironmentVariableW(wide_name, NULL, 0);
  if (!size)
    return NULL;
  wchar_t *value = (wchar_t *)ga_pool_alloc(size * sizeof *value);
  GetEnvironmentVariableW(wide_name, value, size);
  return ga_convert_to_utf8(value);
}

void ga_os_set_env(const char *name, const char *value) {
  SetEnvironmentVariableW(ga_convert_to_wide_string(name),
                          value ? ga_convert_to_wide_string(value) : NULL);
}

ga_string_list ga_os_list_env_names(const char *prefix) {
  ga_string_list names = {0};
  wchar_t *block = GetEnvironmentStringsW();
  for (wchar_t *entry = block; entry && *entry; entry += wcslen(entry) + 1) {
    const char *pair = ga_convert_to_utf8(entry);
    if (ga_strip_prefix(pair, prefix))
      ga_string_list_append(&names, ga_copy_substring(pair, strcspn(pair, "=")));
  }
  FreeEnvironmentStringsW(block);
  return names;
}

const char *ga_get_host_system(void) {
  return "Windows";
}

const char *ga_get_host_cpu(void) {
  SYSTEM_INFO info;
  GetNativeSystemInfo(&info);
  return info.wProcessorArchitecture == PROCESSOR_ARCHITECTURE_ARM64 ? "ARM64" : "AMD64";
}

double ga_get_monotonic_time(void) {
  return (double)GetTickCount64() / 1000;
}

void ga_set_global_lock(bool is_locked) {
  static SRWLOCK lock = SRWLOCK_INIT;
  (is_locked ? AcquireSRWLockExclusive : ReleaseSRWLockExclusive)(&lock);
}

#endif
