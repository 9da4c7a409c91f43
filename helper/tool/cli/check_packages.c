/* gpuarch check: combines the results of each package's files. */
#include "check_report.h"

const char *ga_format_package(const ga_package *package) {
  return ga_escape_unprintable(package->version
                                   ? ga_format_string("%s %s", package->name, package->version)
                                   : package->name);
}

static void add_package_result(ga_package_result *total, const ga_binary_result *result) {
  const ga_binary_result *worst = total->worst_result;
  if (!worst || result->verdict->kind > worst->verdict->kind ||
      (result->verdict->kind == worst->verdict->kind &&
       ga_get_result_rank(result) < ga_get_result_rank(worst)))
    total->worst_result = result;
  if (result->verdict->driver_cuda > total->driver_cuda)
    total->driver_cuda = result->verdict->driver_cuda;
  total->has_failure |= !result->passed;
}

void ga_list_check_packages(ga_check_report *report) {
  ga_hash_table index_by_package = {0};
  for (int item_index = 0; item_index < report->inventory.count; item_index++) {
    const ga_checked_binary *item = &report->inventory.items[item_index];
    uintptr_t key = (uintptr_t)item->package;
    for (int i = 0; key && i < report->summary_count; i++) {
      const ga_binary_result *result = ga_find_binary_result(&report->summaries[i], item);
      if (!result)
        continue;
      if (!ga_hash_table_contains(&index_by_package, key)) {
        ga_package_report added = {
            .package = item->package,
            .results = ga_pool_alloc((size_t)report->summary_count * sizeof *added.results)};
        ga_hash_table_set(&index_by_package, key, report->package_count);
        GA_ARRAY_APPEND(report->packages, report->package_count, added);
      }
      ga_package_report *package = &report->packages[ga_hash_table_get(&index_by_package, key)];
      if (!package->item_count || package->items[package->item_count - 1] != item)
        GA_ARRAY_APPEND(package->items, package->item_count, item);
      add_package_result(&package->results[i], result);
    }
  }
}
