/* Classifies the commands that `gpuarch run` intercepts. The preload library includes this file,
 * so it uses libc alone and allocates nothing. */
#ifndef GA_TOOL_KIND_H
#define GA_TOOL_KIND_H

#include <string.h>

typedef enum {
  GA_TOOL_OTHER,
  GA_TOOL_NVCC,
  GA_TOOL_CLANG,          /* a Clang command that compiles CUDA */
  GA_TOOL_COMPILER_CACHE, /* ccache, sccache or buildcache wrapping nvcc or a CUDA Clang command */
  GA_TOOL_CONFIGURE_SCRIPT,
  GA_TOOL_CMAKE,
  GA_TOOL_MESON,
  GA_TOOL_MAKE, /* Make or Ninja */
  GA_TOOL_PIP,
  GA_TOOL_UV
} ga_tool_kind;

static inline const char *ga_strip_directory_prefix(const char *path) {
  for (const char *cursor = path; *cursor; cursor++)
    if (*cursor == '/' || *cursor == '\\')
      path = cursor + 1;
  return path;
}

/* True if the file name of `path` is one of the space-separated `names`, with an optional version
 * and extension: clang++-19, pip3.12, nvcc.exe. */
static inline bool ga_has_program_name(const char *path, const char *names) {
  const char *file_name = ga_strip_directory_prefix(path);
  for (; *names; names += strspn(names, " ")) {
    size_t length = strcspn(names, " ");
    if (strncmp(file_name, names, length) == 0) {
      const char *extension = file_name + length + strspn(file_name + length, "-.0123456789");
      if (!*extension || strcmp(extension, "exe") == 0 || strcmp(extension, "EXE") == 0)
        return true;
    }
    names += length;
  }
  return false;
}

static inline bool ga_has_extension(const char *path, const char *extension) {
  const char *last_dot = strrchr(path, '.');
  return last_dot && strcmp(last_dot, extension) == 0;
}

static inline ga_tool_kind ga_classify_cuda_compiler(const char *path, const char *const *arguments,
                                                     int argument_count) {
  if (ga_has_program_name(path, "nvcc"))
    return GA_TOOL_NVCC;
  if (!ga_has_program_name(path, "clang clang++"))
    return GA_TOOL_OTHER;
  bool is_cuda = false;
  for (int i = 0; i < argument_count; i++) {
    const char *argument = arguments[i];
    const char *language = "";
    if (strncmp(argument, "-x", 2) == 0)
      language = argument[2] || i + 1 == argument_count ? argument + 2 : arguments[i + 1];
    /* HIP also uses --offload-arch, and accepts .cu files. */
    if (strcmp(argument, "-cc1") == 0 || strcmp(language, "hip") == 0)
      return GA_TOOL_OTHER;
    is_cuda |=
        strcmp(language, "cuda") == 0 || (*argument != '-' && ga_has_extension(argument, ".cu"));
  }
  return is_cuda ? GA_TOOL_CLANG : GA_TOOL_OTHER;
}

/* Returns the index of the script or module among an interpreter's `arguments`, or -1. */
static inline int ga_find_script_argument(const char *path, const char *const *arguments,
                                          int argument_count) {
  if (!ga_has_program_name(path, "python sh bash dash"))
    return -1;
  for (int i = 0; i < argument_count && strcmp(arguments[i], "-c") != 0; i++)
    if (*arguments[i] != '-' || strcmp(arguments[i], "-mpip") == 0)
      return i;
  return -1;
}

/* `arguments` excludes the program name. */
static inline ga_tool_kind ga_classify_tool(const char *path, const char *const *arguments,
                                            int argument_count) {
  if (ga_has_program_name(path, "ccache sccache buildcache"))
    return argument_count &&
                   ga_classify_cuda_compiler(arguments[0], arguments + 1, argument_count - 1)
               ? GA_TOOL_COMPILER_CACHE
               : GA_TOOL_OTHER;
  if (ga_has_program_name(path, "cmake"))
    return GA_TOOL_CMAKE;
  if (ga_has_program_name(path, "meson"))
    return GA_TOOL_MESON;
  if (ga_has_program_name(path, "make gmake ninja ninja-build samu"))
    return GA_TOOL_MAKE;
  if (ga_has_program_name(path, "uv uvx"))
    return GA_TOOL_UV;
  int script_index = ga_find_script_argument(path, arguments, argument_count);
  const char *script = script_index < 0 ? path : arguments[script_index];
  if (ga_has_program_name(script, "pip -mpip"))
    return GA_TOOL_PIP;
  if (ga_has_program_name(script, "configure configure.sh configure.py"))
    return GA_TOOL_CONFIGURE_SCRIPT;
  return ga_classify_cuda_compiler(path, arguments, argument_count);
}

#endif
