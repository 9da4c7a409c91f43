#include "internal.h"
#ifndef _WIN32

ga_string_list ga_get_library_search_paths(ga_library_type library, const char *toolkit_root) {
  ga_string_list search_paths = {0};
  if (library == GA_RUNTIME_LIBRARY) {
    ga_expand_glob(toolkit_root, "lib64/libcudart.so.*", &search_paths);
    ga_expand_glob(toolkit_root, "lib/libcudart.so.*", &search_paths);
    ga_expand_glob(toolkit_root, "targets/*/lib/libcudart.so.*", &search_paths);
    ga_string_list_append(&search_paths, "libcudart.so.13");
    ga_string_list_append(&search_paths, "libcudart.so.12");
    ga_string_list_append(&search_paths, "libcudart.so.11.0");
    return search_paths;
  }
  /* Unversioned library names are excluded, because they are the toolkit's link stubs. The soname
   * is first, because applications load the library by soname; the WSL2 and NixOS paths follow. */
  const char *name = library == GA_DRIVER_LIBRARY ? "libcuda.so.1" : "libnvidia-ml.so.1";
  ga_string_list_append(&search_paths, name);
  ga_expand_glob("/usr/lib/wsl/lib", name, &search_paths);
  ga_expand_glob("/run/opengl-driver/lib", name, &search_paths);
  return search_paths;
}

void *ga_library_open(const char *name, const char **error) {
  void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  const char *reason = library ? NULL : dlerror();
  bool is_missing = reason && strstr(reason, name) &&
                    (strstr(reason, "No such file") || strstr(reason, "no such file"));
  *error = reason && !is_missing ? ga_escape_unprintable(reason) : NULL;
  return library;
}

bool ga_library_is_loaded(const char *name) {
  void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (library)
    dlclose(library);
  return library != NULL;
}

ga_function_pointer ga_library_find_function(void *library, const char *name) {
  ga_pointer_cast pointer;
  pointer.object = dlsym(library, name);
  return pointer.function;
}

const char *ga_library_get_path(ga_function_pointer function) {
  ga_pointer_cast pointer;
  pointer.function = function;
  Dl_info info;
  return dladdr(pointer.object, &info) ? info.dli_fname : "";
}

#endif
