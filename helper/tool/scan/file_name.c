/* Classifies a file by its name and directory, without reading it. */
#include "walk.h"

static char *get_lowercase_file_name(const char *path) {
  return ga_string_to_lower(ga_get_base_name(path + ga_get_package_prefix_length(path)));
}

bool ga_has_any_suffix(const char *name, const char *suffixes) {
  const char *suffix = strrchr(name, '.');
  return suffix && ga_has_token(suffixes, suffix);
}

bool ga_has_binary_file_name(const char *path) {
  char *name = get_lowercase_file_name(path);
  const char *version = ga_find_after(name, ".so.");
  bool is_binary =
      ga_has_any_suffix(name, ".so .a .o .dll .pyd .exe .lib .obj .fatbin .cubin .ptx") ||
      (version && !version[strspn(version, "0123456789.")]);
  ga_pool_free(name);
  return is_binary;
}

/* Archives in test directories, in an installed Python module's directory or in the standard
 * library are data, not packages. */
bool ga_is_in_data_directory(const ga_scan *scan, const char *path) {
  const char *module_path = ga_find_after(path, "site-packages/");
  if (!module_path && !(module_path = ga_find_after(path, "dist-packages/")))
    module_path = ga_find_after(ga_find_after(path, "lib/python3."), "/");
  const char *relative_path =
      path + (scan->worker->walk->root_length < strlen(path) ? scan->worker->walk->root_length : 0);
  return (module_path && strchr(module_path, '/')) ||
         ga_path_matches_glob("tests/*", relative_path) ||
         ga_path_matches_glob("test/*", relative_path);
}

bool ga_is_package_path(const ga_scan *scan, const char *path) {
  char *name = get_lowercase_file_name(path);
  size_t prefix_length = ga_get_package_prefix_length(path);
  /* The file name has a version, as in name-1.2.tar.gz and in conda's older package format. */
  bool has_version = false;
  for (const char *dash = name; (dash = strchr(dash, '-')); dash++)
    has_version |= ga_is_digit(dash[1]);
  bool is_tarball = strstr(name, ".tar.") ? ga_has_any_suffix(name, ".gz .bz2 .xz .zst")
                                          : ga_has_any_suffix(name, ".tar .tgz .zip");
  bool is_conda_member =
      prefix_length > 7 && ga_strip_prefix(path + prefix_length - 7, ".conda" GA_MEMBER_SEPARATOR);
  bool has_package_name =
      ga_has_any_suffix(name, ".whl .egg .conda .deb .rpm .nupkg") || (has_version && is_tarball);
  ga_pool_free(name);
  return is_conda_member || (has_package_name && !ga_is_in_data_directory(scan, path));
}

/* True if `path` has a name that OCI layouts, `docker save` or `podman save` give to a layer. */
bool ga_is_layer_path(const char *path) {
  constexpr size_t DIGEST_LENGTH = 64;
  const char *name = ga_get_file_name(path);
  return ga_string_equals(name, "layer.tar") || strspn(name, "0123456789abcdef") >= DIGEST_LENGTH;
}

/* A dangling symlink to a driver library is valid: the library is mounted when a container
 * starts. */
bool ga_is_link_target_required(const ga_scan *scan, const char *path) {
  if (ga_classify_vendor_library(ga_get_base_name(path + ga_get_package_prefix_length(path)))
          .kind == GA_VENDOR_DRIVER)
    return false;
  return ga_has_binary_file_name(path) || ga_is_package_path(scan, path);
}
