/* Finds the installed files relative to the executable, so that the installation is
 * relocatable. */
#include "launcher.h"

/* On Windows, an intercepted tool is a temporary copy of gpuarch, so GA_RUN_PROGRAM holds the path
 * of the original executable. */
const char *ga_get_gpuarch_executable(void) {
  const char *executable = ga_get_executable_path();
  const char *original_executable = ga_os_get_env(GA_RUN_PROGRAM);
  return original_executable && ga_is_linked_tool(executable) ? original_executable : executable;
}

static const char *find_installed_file(const char *name, const char *directory_patterns) {
  const char *executable_directory = ga_get_parent_directory(ga_get_gpuarch_executable());
  ga_string_list prefixes = {0};
  ga_string_list_append(&prefixes, ga_get_parent_directory(executable_directory));
  /* pip installs the executable in the environment's bin/, and the other files in the
   * package. */
  ga_expand_glob(prefixes.items[0], "lib*/python*/site-packages/gpuarch", &prefixes);
  ga_expand_glob(prefixes.items[0], "lib*/python*/dist-packages/gpuarch", &prefixes);
  ga_expand_glob(prefixes.items[0], "Lib/site-packages/gpuarch", &prefixes);
  ga_expand_glob(prefixes.items[0], "site-packages/gpuarch", &prefixes);
  ga_expand_glob(prefixes.items[0], "gpuarch", &prefixes);
  ga_string_list patterns = ga_split_string(directory_patterns, " ");
  ga_string_list found = {0};
  ga_expand_glob(executable_directory, name, &found);
  for (int i = 0; i < prefixes.count; i++)
    for (int j = 0; j < patterns.count && !found.count; j++)
      ga_expand_glob(prefixes.items[i], ga_format_string("%s/%s", patterns.items[j], name), &found);
  return found.count ? found.items[0] : nullptr;
}

const char *ga_find_installed_cmake_script(void) {
  return find_installed_file("GPUArchRun.cmake", "share/cmake/GPUArch */cmake/GPUArch");
}

const char *ga_find_installed_library(const char *name) {
  return find_installed_file(name, "lib*/gpuarch lib/*/gpuarch");
}
