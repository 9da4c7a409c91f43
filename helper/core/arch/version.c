/* Parses and formats capabilities and versions, and queries the CUDA release table. */
#include "arch.h"

int ga_consume_capability(const char **text) {
  const char *rest = *text;
  int major = ga_consume_integer(&rest);
  if (major < 1 || major > 29 || rest[0] != '.' || !ga_is_digit(rest[1]) || ga_is_digit(rest[2]))
    return 0;
  *text = rest + 2;
  return 10 * major + rest[1] - '0';
}

int ga_parse_capability(const char *text) {
  int cc = ga_consume_capability(&text);
  return cc && !*text ? cc : 0;
}

const char *ga_format_capability(int cc) {
  return ga_format_string("%d.%d", cc / 10, cc % 10);
}

int ga_parse_cuda_version(const char *text) {
  int major = ga_consume_integer(&text);
  if (major < 1 || major > 99)
    return 0;
  text = ga_strip_prefix(text, ".");
  int minor = text ? ga_consume_integer(&text) : 0;
  return minor < 0 || minor > 99 ? 0 : 1000 * major + 10 * minor;
}

const char *ga_format_cuda_version(int version) {
  return version ? ga_format_string("%d.%d", version / 1000, version % 1000 / 10) : "";
}

/* Since CUDA 11, any driver of the same major CUDA version can run `runtime_version`. */
int ga_get_min_driver_cuda_version(int runtime_version) {
  return runtime_version >= 11000 ? runtime_version / 1000 * 1000 : runtime_version;
}

bool ga_can_driver_run_runtime(int driver_cuda, int runtime_version) {
  return driver_cuda >= ga_get_min_driver_cuda_version(runtime_version);
}

static const ga_release *get_newest_release(void) {
  return &ga_releases[ga_release_count - 1];
}

const ga_release *ga_find_cuda_release(int cuda_version) {
  const ga_release *release = get_newest_release();
  while (release > ga_releases && release->cuda_version > cuda_version)
    release--;
  return release;
}

int ga_get_default_cuda_version(void) {
  return ga_get_min_driver_cuda_version(get_newest_release()->cuda_version);
}

int ga_get_cuda_cxx_standard(int version) {
  return ga_find_cuda_release(version)->cxx_standard;
}

int ga_get_driver_branch(int cuda_version) {
  for (int i = 0; i < ga_release_count; i++)
    if (ga_releases[i].cuda_version >= cuda_version)
      return ga_releases[i].driver_branch;
  return 0;
}

int ga_get_branch_cuda_version(int branch) {
  enum { BRANCH_WIDTH = 5 }; /* Windows drivers of branch 620 are numbered 621, and so on */
  int cuda_version = 0;
  for (int i = 0; i < ga_release_count && ga_releases[i].driver_branch <= branch; i++)
    cuda_version = ga_releases[i].cuda_version;
  return branch < get_newest_release()->driver_branch + BRANCH_WIDTH ? cuda_version : 0;
}

int ga_get_driver_cuda_version(const char *version) {
  int branch = ga_consume_integer(&version);
  while (ga_strip_prefix(version, ".") && ga_is_digit(version[1]))
    version += 1 + strspn(version + 1, "0123456789");
  return branch < 100 || branch > 999 || *version ? -1 : ga_get_branch_cuda_version(branch);
}

const char *ga_format_driver_version(int cuda_version) {
  int branch = ga_get_driver_branch(cuda_version);
  return branch
             ? ga_format_string("driver %d (CUDA %s)", branch, ga_format_cuda_version(cuda_version))
             : ga_format_string("a driver for CUDA %s", ga_format_cuda_version(cuda_version));
}

int ga_get_min_cuda_version_for_ptx(int major, int minor) {
  for (int i = 0; i < ga_release_count; i++)
    if (ga_releases[i].ptx_version >= 10 * major + minor)
      return ga_releases[i].cuda_version;
  /* Beyond the release table, assume that PTX and CUDA versions increase together. */
  const ga_release *newest = get_newest_release();
  return 1000 * (major + newest->cuda_version / 1000 - newest->ptx_version / 10) + 10 * minor;
}

int ga_get_min_cuda_version_for_toolkit_ptx(int toolkit_version) {
  const ga_release *release = ga_find_cuda_release(toolkit_version);
  return release->cuda_version == toolkit_version
             ? ga_get_min_cuda_version_for_ptx(release->ptx_version / 10, release->ptx_version % 10)
             : toolkit_version;
}
