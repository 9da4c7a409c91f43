#include "internal.h"
#ifdef _WIN32

ga_string_list ga_get_library_search_paths(ga_library_type library, const char *toolkit_root) {
  ga_string_list search_paths = {0};
  if (library == GA_RUNTIME_LIBRARY) {
    ga_expand_glob(toolkit_root, "bin/x64/cudart64_*", &search_paths);
    ga_expand_glob(toolkit_root, "bin/cudart64_*", &search_paths);
  } else if (library == GA_DRIVER_LIBRARY) {
    ga_string_list_append(&search_paths, "nvcuda.dll");
  } else {
    ga_string_list_append(&search_paths, "nvml.dll");
    ga_expand_glob(ga_os_get_env("ProgramW6432"), "NVIDIA Corporation/NVSMI/nvml.dll",
                   &search_paths);
  }
  return search_paths;
}

void *ga_library_open(const char *name, const char **error) {
  /* Exclude the working directory and PATH from the search, to prevent DLL hijacking. */
  DWORD search_flags = LOAD_LIBRARY_SEARCH_SYSTEM32;
  wchar_t *wide = ga_convert_to_wide_string(name);
  if (ga_get_base_name(name) != name)
    search_flags |= LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR;
  for (wchar_t *cursor = wide; *cursor; cursor++)
    if (*cursor == L'/')
      *cursor = L'\\';
  HMODULE library = LoadLibraryExW(wide, NULL, search_flags);
  *error = NULL;
  if (!library && GetLastError() != ERROR_MOD_NOT_FOUND)
    *error = ga_format_string("%s: %s", name, ga_format_last_error());
  return library;
}

bool ga_library_is_loaded(const char *name) {
  return GetModuleHandleW(ga_convert_to_wide_string(name)) != NULL;
}

ga_function_pointer ga_library_find_function(void *library, const char *name) {
  return (ga_function_pointer)GetProcAddress((HMODULE)library, name);
}

const char *ga_library_get_path(ga_function_pointer function) {
  ga_pointer_cast pointer;
  pointer.function = function;
  HMODULE library;
  wchar_t path[4096] = L"";
  if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (LPCWSTR)pointer.object, &library))
    GetModuleFileNameW(library, path, GA_ARRAY_LENGTH(path));
  return ga_convert_to_utf8(path);
}

#endif
