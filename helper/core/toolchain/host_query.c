/* Queries a host compiler's version, and the host compiler versions that a toolkit accepts. */
#include "toolchain.h"

int ga_parse_max_host_compiler_version(const char *header, const char *family) {
  int max_major = 0;
  while ((header =
              ga_find_after(header, ga_string_equals(family, "gcc") ? "#if __GNUC__ >"
                                                                    : "#if (__clang_major__ >"))) {
    bool is_exclusive = *header == '=';
    header += strspn(header, "= ");
    max_major = ga_consume_integer(&header) - is_exclusive;
  }
  return max_major;
}

int ga_read_max_host_compiler_version(const ga_toolkit *toolkit, const char *family) {
  const char *path = ga_find_toolkit_file(toolkit->root, "include/crt/host_config.h");
  return ga_parse_max_host_compiler_version(path ? ga_read_small_file(path) : "", family);
}

ga_host_compiler ga_query_host_compiler(const ga_context *context, const char *name) {
  ga_host_compiler host = {.path = ga_find_program(name)};
  if (!host.path) /* nvcc's -ccbin option also accepts a directory. */
    host.path = ga_find_program(ga_format_string("%s/gcc", name));
  if (!host.path)
    return host;
  const char *output = ga_subprocess_get_output(
      ga_subprocess_start_program(context->timeout_seconds, host.path, "-v", NULL));
  const char *version = ga_find_after(output, "clang version ");
  const char *family = version ? "clang" : "gcc";
  const char *target = ga_find_after(output, "Target: ");
  if (!version)
    version = ga_find_after(output, "\ngcc version ");
  /* A localized GCC translates the version line. */
  if (!version && strstr(output, "COLLECT_GCC=")) {
    version = ga_subprocess_get_output(
        ga_subprocess_start_program(context->timeout_seconds, host.path, "-dumpversion", NULL));
    target = ga_subprocess_get_output(
        ga_subprocess_start_program(context->timeout_seconds, host.path, "-dumpmachine", NULL));
  }
  if (version) {
    host.family = family;
    host.major_version = ga_consume_integer(&version);
    host.target = target ? ga_copy_substring(target, strcspn(target, "\r\n")) : "";
  }
  return host;
}

bool ga_is_host_compiler_rejected(const ga_toolkit *toolkit, const ga_host_compiler *host) {
  int max_major = host->family ? ga_read_max_host_compiler_version(toolkit, host->family) : 0;
  return max_major > 0 && host->major_version > max_major;
}

const char *ga_find_nvcc_subprogram(const ga_context *context, const ga_toolkit *toolkit,
                                    const char *name) {
  ga_string_list lines = ga_split_lines(ga_subprocess_get_output(
      ga_subprocess_start_program(context->timeout_seconds, toolkit->compiler, "--dryrun", "-E",
                                  "-x", "cu", "/dev/null", NULL)));
  const char *search_path = NULL;
  for (int i = 0; i < lines.count; i++) {
    const char *command = ga_strip_prefix(lines.items[i], "#$ ");
    if (ga_strip_prefix(command, "PATH="))
      search_path = ga_strip_prefix(command, "PATH=");
    if (!name && ga_find_after(command, " -E -x c++"))
      name = ga_split_flags(command, NULL).items[0];
  }
  if (!name)
    return NULL;
  return search_path ? ga_find_program_in_path(search_path, name) : ga_find_program(name);
}

bool ga_is_newer_gcc(const ga_host_compiler *compiler, const ga_host_compiler *host) {
  return ga_string_equals(compiler->family, "gcc") && ga_string_equals(host->family, "gcc") &&
         compiler->major_version > host->major_version &&
         ga_have_same_host_compiler_target(compiler, host);
}

/* Ignores the vendor field of the target triples, which varies: x86_64-linux-gnu,
 * x86_64-redhat-linux, x86_64-conda-linux-gnu. */
bool ga_have_same_host_compiler_target(const ga_host_compiler *left,
                                       const ga_host_compiler *right) {
  static const char *const systems[] = {"linux", "android", "musl"};
  bool is_same = strncmp(left->target, right->target, strcspn(left->target, "-") + 1) == 0;
  for (int i = 0; i < GA_ARRAY_LENGTH(systems); i++)
    is_same &= !strstr(left->target, systems[i]) == !strstr(right->target, systems[i]);
  return is_same;
}
