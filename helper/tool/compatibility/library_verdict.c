/* Computes the verdict for a binary that the dynamic loader cannot load. */
#include "compatibility.h"

static void describe_missing_symbol(const ga_missing_symbol *missing, ga_verdict *verdict) {
  const char *path = ga_escape_unprintable(missing->library_path);
  verdict->reason = ga_format_string(
      "it needs the symbol %s, which is not in %s%s", ga_escape_unprintable(missing->symbol), path,
      missing->found_by ? ga_format_string(" (found through %s)", missing->found_by) : "");
  verdict->hint =
      ga_string_equals(missing->found_by, "LD_LIBRARY_PATH")
          ? ga_format_string("Remove that library's directory from LD_LIBRARY_PATH, or put a newer "
                             "%s before it.",
                             ga_get_file_name(path))
          : ga_format_string("Install a newer %s.", ga_get_file_name(path));
}

const ga_verdict *ga_evaluate_libraries(const ga_checked_binary *checked_binary,
                                        const ga_gpu_requirement *gpu,
                                        const ga_verdict *code_verdict) {
  const ga_string_list *libraries = &checked_binary->missing_libraries;
  const ga_missing_symbol *symbol =
      checked_binary->node ? checked_binary->node->missing_symbol : nullptr;
  const ga_package *package = checked_binary->package;
  if (symbol && symbol->is_library_external && package && !package->is_installed &&
      ga_find_supplying_requirement(package, ga_get_file_name(symbol->library_path),
                                    &(bool){false}))
    symbol = nullptr; /* the installer will provide the matching library */
  bool lacks_library =
      libraries->count && gpu->is_local && ga_can_run_on_host(&checked_binary->binary);
  if (code_verdict->kind == GA_VERDICT_FAILS || (!lacks_library && !symbol))
    return nullptr;
  ga_verdict *verdict = ga_pool_alloc(sizeof *verdict);
  *verdict = (ga_verdict){.kind = GA_VERDICT_FAILS,
                          .driver_cuda = code_verdict->driver_cuda,
                          .total_count = code_verdict->total_count};
  if (symbol) {
    describe_missing_symbol(symbol, verdict);
    return verdict;
  }
  verdict->reason = ga_format_string("it needs %s, which %s not found",
                                     ga_escape_unprintable(ga_string_list_join(libraries, ", ")),
                                     libraries->count > 1 ? "were" : "was");
  verdict->hint = "Install what is missing. If it is installed, add its directory to the paths to "
                  "check, or to LD_LIBRARY_PATH (PATH on Windows).";
  return verdict;
}
