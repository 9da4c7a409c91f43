/* Expands an RPATH, a RUNPATH or LD_LIBRARY_PATH to directories, as glibc's loader does. */
#include "library_search.h"

/* Returns the highest x86-64 microarchitecture level (1 to 4) that the host CPU supports. */
static int get_host_x86_level(void) {
#if defined(__x86_64__) && defined(__GLIBC__)
  bool has_level_2 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
  bool has_level_3 = has_level_2 && __builtin_cpu_supports("avx2") &&
                     __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
  bool has_level_4 = has_level_3 && __builtin_cpu_supports("avx512bw") &&
                     __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                     __builtin_cpu_supports("avx512vl");
  return 1 + has_level_2 + has_level_3 + has_level_4;
#else
  return 1;
#endif
}

/* $LIB is the multiarch directory on Debian and its derivatives. */
static const char *get_loader_library_directory(const char *cpu_name) {
  const char *multiarch_directory = ga_format_string("lib/%s-linux-gnu", cpu_name);
  return ga_get_file_type(ga_format_string("/%s/libc.so.6", multiarch_directory)) == GA_FILE_REGULAR
             ? multiarch_directory
             : "lib64";
}

/* Returns the text after $NAME or ${NAME} at the start of `text`, or NULL. */
static const char *strip_path_variable(const char *text, const char *name) {
  const char *rest = ga_strip_prefix(ga_strip_prefix(ga_strip_prefix(text, "${"), name), "}");
  if (rest)
    return rest;
  rest = ga_strip_prefix(ga_strip_prefix(text, "$"), name);
  return rest && !ga_is_letter(*rest) && !ga_is_digit(*rest) && *rest != '_' ? rest : nullptr;
}

const char *ga_expand_path_variables(const char *path, const char *origin, ga_cpu cpu) {
  const char *cpu_name = cpu == GA_CPU_AARCH64 ? "aarch64" : "x86_64";
  ga_string_buffer expanded = {0};
  for (const char *rest; *path; path = rest) {
    if ((rest = strip_path_variable(path, "ORIGIN")))
      ga_buffer_append(&expanded, "%s", origin);
    else if ((rest = strip_path_variable(path, "LIB")))
      ga_buffer_append(&expanded, "%s", get_loader_library_directory(cpu_name));
    else if ((rest = strip_path_variable(path, "PLATFORM")))
      ga_buffer_append(&expanded, "%s", cpu_name);
    else
      ga_buffer_append_bytes(&expanded, path, (size_t)((rest = path + 1) - path));
  }
  return ga_buffer_get_string(&expanded);
}

ga_string_list ga_expand_search_path(const char *search_path, const char *separators,
                                     const char *origin, ga_cpu cpu) {
  ga_string_list directories = {0};
  for (const char *entry = search_path && *search_path ? search_path : nullptr; entry;) {
    size_t length = strcspn(entry, separators);
    const char *directory = /* an empty entry is the working directory */
        length ? ga_expand_path_variables(ga_copy_substring(entry, length), origin, cpu) : ".";
    for (int level = cpu == GA_CPU_X86_64 ? get_host_x86_level() : 1; level > 1; level--)
      ga_string_list_append(&directories,
                            ga_format_string("%s/glibc-hwcaps/x86-64-v%d", directory, level));
    ga_string_list_append(&directories, directory);
    entry = entry[length] ? entry + length + 1 : nullptr;
  }
  return directories;
}
