#include "../../core/platform/internal.h"
#ifdef _WIN32

#include "launcher_platform.h"

#include <tlhelp32.h>

void ga_exit_with_signal(int signal_number) {
  (void)signal_number; /* Windows has no signals; the exit status is sufficient. */
}

void ga_set_wait_callback(void (*callback)(void *), void *argument) {
  (void)callback;
  (void)argument;
}

long ga_get_process_id(void) {
  return (long)GetCurrentProcessId();
}

const char *ga_get_parent_process_name(void) {
  HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32W entry = {.dwSize = sizeof entry};
  DWORD process_id = GetCurrentProcessId();
  /* Step 0 finds this process, and step 1 finds its parent. */
  for (int step = 0; step < 2; step++) {
    BOOL has_entry = Process32FirstW(snapshot, &entry);
    while (has_entry && entry.th32ProcessID != process_id)
      has_entry = Process32NextW(snapshot, &entry);
    process_id = has_entry ? entry.th32ParentProcessID : 0;
    if (!has_entry)
      entry.szExeFile[0] = 0;
  }
  CloseHandle(snapshot);
  return ga_convert_to_utf8(entry.szExeFile);
}

const char *ga_create_directory(const char *path) {
  return CreateDirectoryW(ga_convert_to_wide_string(path), nullptr) ? nullptr
                                                                    : ga_format_last_error();
}

const char *ga_link_executable(const char *program, const char *link) {
  return CopyFileW(ga_convert_to_wide_string(program), ga_convert_to_wide_string(link), TRUE)
             ? nullptr
             : ga_format_last_error();
}

bool ga_link_directory(const char *directory, const char *link) {
  /* This symlink flag is effective only in Windows Developer Mode. */
  enum { ALLOW_UNPRIVILEGED_CREATE = 2 };
  return CreateSymbolicLinkW(ga_convert_to_wide_string(link), ga_convert_to_wide_string(directory),
                             SYMBOLIC_LINK_FLAG_DIRECTORY | ALLOW_UNPRIVILEGED_CREATE);
}

bool ga_move_directory(const char *path, const char *new_path) {
  return MoveFileW(ga_convert_to_wide_string(path), ga_convert_to_wide_string(new_path));
}

bool ga_copy_executable(const char *program, const char *copy_path) {
  return CopyFileW(ga_convert_to_wide_string(program), ga_convert_to_wide_string(copy_path), FALSE);
}

/* A FILETIME counts intervals of 100 ns from 1601. */
static constexpr int64_t FILETIME_OF_1970 = 116444736000000000;

int64_t ga_get_modification_time(const char *path) {
  WIN32_FILE_ATTRIBUTE_DATA attributes;
  if (!GetFileAttributesExW(ga_convert_to_wide_string(path), GetFileExInfoStandard, &attributes) ||
      attributes.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
    return -1;
  FILETIME time = attributes.ftLastWriteTime;
  return (((int64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) - FILETIME_OF_1970) * 100;
}

bool ga_set_modification_time(const char *path, int64_t nanoseconds) {
  int64_t interval_count = nanoseconds / 100 + FILETIME_OF_1970;
  FILETIME time = {(DWORD)interval_count, (DWORD)(interval_count >> 32)};
  HANDLE file = CreateFileW(ga_convert_to_wide_string(path), FILE_WRITE_ATTRIBUTES,
                            FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE)
    return false;
  bool is_set = SetFileTime(file, nullptr, nullptr, &time);
  CloseHandle(file);
  return is_set;
}

const char *ga_create_input_pipe(const char *text) {
  (void)text;
  return nullptr;
}

bool ga_is_terminal(int descriptor) {
  HANDLE handle = GetStdHandle(descriptor == 1 ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
  DWORD mode;
  return GetConsoleMode(handle, &mode) &&
         SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

void *ga_library_open_optional(const char *name, int version) {
  DWORD search_flags = LOAD_LIBRARY_SEARCH_APPLICATION_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32;
  /* DLL naming conventions of conda, vcpkg and MSYS2. */
  const char *file_names[] = {
      name, ga_format_string("lib%s", name), ga_format_string("lib%s-%d", name, version),
      ga_format_string("%slib", name), ga_format_string("%slib%d", name, version)};
  HMODULE library = nullptr;
  for (int i = 0; i < GA_ARRAY_LENGTH(file_names) && !library; i++)
    library = LoadLibraryExW(ga_convert_to_wide_string(ga_format_string("%s.dll", file_names[i])),
                             nullptr, search_flags);
  return library;
}

#endif
