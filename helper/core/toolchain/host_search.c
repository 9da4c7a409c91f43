/* Searches the installed C++ compilers for one that a toolkit accepts. */
#include "toolchain.h"

/* Directory groups in order of preference; a group is searched only if the previous group has no
 * match. System compilers use the system's headers, whereas conda's use a separate sysroot. */
enum { HOST_GROUP_SYSTEM, HOST_GROUP_CONDA, HOST_GROUP_COUNT };

static ga_string_list list_compiler_directories(ga_context *context, const ga_toolkit *toolkit,
                                                int group) {
  ga_string_list directories = {0};
  if (group == HOST_GROUP_SYSTEM) {
    const char *path = ga_get_env(context, "PATH");
    directories = ga_split_string(path ? path : "", GA_PATH_SEPARATOR);
    ga_expand_glob("/opt/rh", "gcc-toolset-*/root/usr/bin", &directories);
    ga_expand_glob("/opt/rh", "devtoolset-*/root/usr/bin", &directories);
    return directories;
  }
  ga_expand_glob(toolkit->root, "bin", &directories);
  for (ga_string_list prefixes = ga_list_conda_environments(context); prefixes.count;
       prefixes.count--)
    ga_expand_glob(*prefixes.items++, "bin", &directories);
  return directories;
}

/* Returns the major version in `name`, such as g++-12 or x86_64-linux-gnu-g++-12. Returns 0 if
 * `name` has no version, and -1 if `name` does not denote the compiler driver `driver`. */
static int parse_compiler_driver_version(const char *name, const char *driver) {
  const char *suffix = ga_strip_prefix(name, driver);
  if (!suffix)
    suffix = ga_find_after(name, ga_format_string("-%s", driver));
  if (!suffix || !*suffix)
    return suffix ? 0 : -1;
  suffix += *suffix == '-';
  return suffix[strspn(suffix, "0123456789.")] ? -1 : ga_consume_integer(&suffix);
}

/* Lists versioned names such as g++-12 first, because their version does not change when the system
 * is upgraded. */
static ga_string_list list_compiler_driver_names(const char *directory, const char *driver) {
  ga_string_list names = ga_list_directory_sorted(directory, NULL);
  ga_string_list versioned = {0};
  ga_string_list unversioned = {0};
  for (int i = 0; i < names.count; i++) {
    int version = parse_compiler_driver_version(names.items[i], driver);
    if (version >= 0)
      ga_string_list_append(version ? &versioned : &unversioned, names.items[i]);
  }
  ga_string_list_extend(&versioned, unversioned);
  return versioned;
}

/* Clang uses the headers of the newest libstdc++, which nvcc may be unable to parse. */
static bool can_compile_standard_header(const ga_context *context, const ga_toolkit *toolkit,
                                        const ga_host_compiler *host) {
  const double timeout_factor = 6; /* Compilation takes longer than a version query. */
  return !ga_subprocess_get_error(ga_subprocess_start_program(
      context->timeout_seconds * timeout_factor, toolkit->compiler, "-ccbin", host->path,
      "-include", "string", "-ptx", "-o", "/dev/null", "-x", "cu", "/dev/null", NULL));
}

static ga_host_compiler find_newest_compiler_in_family(ga_context *context,
                                                       const ga_toolkit *toolkit,
                                                       const ga_host_compiler *rejected,
                                                       const char *family,
                                                       ga_string_list directories) {
  bool is_gcc = ga_string_equals(family, "gcc");
  const char *driver = is_gcc ? "g++" : "clang++";
  int max_major = ga_read_max_host_compiler_version(toolkit, family);
  ga_host_compiler best = {0};
  ga_string_list visited_paths = {0};
  for (int i = 0; i < directories.count && best.major_version < max_major; i++) {
    ga_string_list names = list_compiler_driver_names(directories.items[i], driver);
    for (int j = 0; j < names.count; j++) {
      int named_version = parse_compiler_driver_version(names.items[j], driver);
      if (named_version > max_major || (named_version && named_version <= best.major_version))
        continue;
      const char *path = ga_format_string("%s/%s", directories.items[i], names.items[j]);
      const char *real_path = ga_get_real_path(path);
      /* Skip ccache and distcc symlinks, which resolve the compiler through PATH. */
      if (!strstr(ga_get_base_name(real_path), is_gcc ? "++" : "clang") ||
          !ga_string_list_append_unique(&visited_paths, real_path))
        continue;
      ga_host_compiler host = ga_query_host_compiler(context, path);
      if (ga_string_equals(host.family, family) && host.major_version <= max_major &&
          host.major_version > best.major_version &&
          ga_have_same_host_compiler_target(rejected, &host) &&
          (is_gcc || can_compile_standard_header(context, toolkit, &host)))
        best = host;
    }
  }
  return best;
}

ga_host_compiler ga_search_host_compiler(ga_context *context, const ga_toolkit *toolkit,
                                         const ga_host_compiler *rejected) {
  ga_host_compiler native = {.family = "gcc",
                             .target = ga_format_string("%s-linux", ga_get_host_cpu())};
  if (!rejected->family)
    rejected = &native;
  /* Search `rejected->family` first, because the project's flags are written for that family. */
  const char *families[] = {rejected->family,
                            ga_string_equals(rejected->family, "gcc") ? "clang" : "gcc"};
  ga_host_compiler host = {0};
  for (int i = 0; i < GA_ARRAY_LENGTH(families); i++)
    for (int group = 0; group < HOST_GROUP_COUNT && !host.path; group++)
      host = find_newest_compiler_in_family(context, toolkit, rejected, families[i],
                                            list_compiler_directories(context, toolkit, group));
  return host;
}
