#include "optional_libraries.h"

#ifdef GA_STATIC_LIBS

#define GA_DECLARE_FUNCTION(library, result, name, ...) result name(__VA_ARGS__);
#ifdef _WIN32 /* only `prune` computes hashes, and it does not support Windows */
#define GA_STATIC_FUNCTIONS(F) GA_LINKABLE_FUNCTIONS(F)
#else
#define GA_STATIC_FUNCTIONS(F) GA_LINKABLE_FUNCTIONS(F) GA_HASH_FUNCTIONS(F)
#endif
GA_STATIC_FUNCTIONS(GA_DECLARE_FUNCTION)

/* libarchive uses these function tables only to decrypt a zip, and GPUArch passes no password.
 * Defining the tables here avoids linking OpenSSL or Nettle. */
const ga_function_pointer __archive_cryptor[16] = {0}, __archive_hmac[16] = {0};

static constexpr bool IS_PACKAGED = true;
#define GA_BIND_STATIC_FUNCTION(library, result, name, ...)                                        \
  functions->name = name;                                                                          \
  functions->load_attempted[library] = true;
#else
[[maybe_unused]] static constexpr bool IS_PACKAGED = false;
#define GA_STATIC_FUNCTIONS(F)
#endif

static void *open_optional_library(const ga_scan *scan, ga_optional_library library) {
  static const struct {
    const char *name;
    int version;
  } sonames[GA_OPTIONAL_LIBRARY_COUNT] = {{"archive", 13}, {"z", 1},    {"zstd", 1},
                                          {"lz4", 1},      {"isal", 2}, {"crypto", 3}};
  const char *error;
  /* Release packages bundle ISA-L; Windows packages bundle every optional library. */
#ifdef _WIN32
  const char *bundled_name =
      ga_format_string("%s.dll", library == GA_LIBZ ? "zlib" : sonames[library].name);
#else
  const char *bundled_name = IS_PACKAGED && library == GA_LIBISAL ? "libisal.so.2" : nullptr;
#endif
  const char *bundled_path = bundled_name && scan->find_bundled_library
                                 ? scan->find_bundled_library(bundled_name)
                                 : nullptr;
  return bundled_path ? ga_library_open(bundled_path, &error)
                      : ga_library_open_optional(sonames[library].name, sonames[library].version);
}

const ga_optional_functions *ga_load_optional_library(ga_scan *scan, ga_optional_library library) {
  ga_optional_functions *functions = scan->libraries;
  if (!functions) {
    functions = scan->libraries = ga_pool_alloc(sizeof *functions);
    GA_STATIC_FUNCTIONS(GA_BIND_STATIC_FUNCTION)
  }
  void *handle =
      functions->load_attempted[library] ? nullptr : open_optional_library(scan, library);
  functions->load_attempted[library] = true;
#define GA_LOAD_FUNCTION(owner, result, name, ...)                                                 \
  if (handle && library == owner)                                                                  \
    functions->name = (result (*)(__VA_ARGS__))ga_library_find_function(handle, #name);
  GA_OPTIONAL_FUNCTIONS(GA_LOAD_FUNCTION)
  return functions;
}
