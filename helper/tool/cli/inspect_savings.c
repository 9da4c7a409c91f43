/* gpuarch inspect: computes the size of redundant and unused GPU code. */
#include "prune_report.h"

#include <stdlib.h>

/* True if the machine code `other` runs on every GPU that the newer `target` runs on, and has the
 * same class of instructions. */
static bool is_target_covered(ga_arch target, ga_arch other) {
  return target.code_kinds == GA_REAL && other.code_kinds == GA_REAL && other.cc < target.cc &&
         target.variant != 'a' && (!target.variant || other.variant == 'f') &&
         ga_arch_get_compatibility(other, target.cc) == GA_NATIVE;
}

static void add_covered_target(ga_size_savings *savings, ga_covered_target covered) {
  for (int i = 0; i < savings->covered_count; i++) {
    ga_covered_target *existing = &savings->covered[i];
    if (existing->target.cc == covered.target.cc &&
        existing->target.variant == covered.target.variant &&
        existing->covering_target.cc == covered.covering_target.cc &&
        existing->covering_target.variant == covered.covering_target.variant) {
      existing->byte_count += covered.byte_count;
      return;
    }
  }
  GA_ARRAY_APPEND(savings->covered, savings->covered_count, covered);
}

/* For each entry of `group` that is redundant according to is_target_covered, adds the oldest
 * architecture that can replace it to `savings`. */
static void find_covered_entries(const ga_container_group *group, ga_size_savings *savings) {
  for (int i = 0; i < group->entry_count; i++) {
    ga_covered_target covered = {.target = group->entries[i].target,
                                 .byte_count = group->entries[i].byte_count};
    for (int j = 0; j < group->entry_count; j++) {
      ga_arch other = group->entries[j].target;
      if (is_target_covered(covered.target, other) &&
          (!covered.covering_target.cc || other.cc < covered.covering_target.cc))
        covered.covering_target = other;
    }
    if (covered.covering_target.cc)
      add_covered_target(savings, covered);
  }
}

static int compare_covered_targets(const void *left, const void *right) {
  const ga_covered_target *first = left;
  const ga_covered_target *second = right;
  const int differences[] = {first->target.cc - second->target.cc,
                             first->target.variant - second->target.variant,
                             first->covering_target.cc - second->covering_target.cc};
  for (int i = 0; i < GA_ARRAY_LENGTH(differences); i++)
    if (differences[i])
      return differences[i];
  return first->covering_target.variant - second->covering_target.variant;
}

ga_size_savings ga_find_size_savings(const ga_binary_inventory *inventory, ga_arch_list gpus) {
  ga_size_savings savings = {.gpus = gpus};
  for (int i = 0; i < gpus.count; i++) {
    ga_gpu_summary summary = {.gpu = {.cc = gpus.items[i].cc}};
    ga_evaluate_gpu(inventory, &(ga_check_policy){0}, &summary);
    if (ga_find_prune_blocking_result(&summary))
      ga_arch_list_add(&savings.failing_gpus, summary.gpu.cc, 0, GA_REAL_AND_VIRTUAL);
  }
  for (const ga_checked_binary *file = inventory->items; file < inventory->items + inventory->count;
       file++) {
    uint64_t unused_bytes =
        gpus.count && file->has_code
            ? ga_sum_unused_bytes(&(ga_prune_rules){.checked_binary = file, .gpus = gpus})
            : 0;
    savings.unused_bytes += unused_bytes;
    savings.unused_nvidia_bytes += file->vendor ? unused_bytes : 0;
    for (int i = 0; file->has_code && i < file->binary.group_count; i++) {
      const ga_container_group *group = &file->binary.groups[i];
      for (int j = 0; j < group->entry_count; j++)
        savings.code_bytes += group->entries[j].byte_count;
      if (group->has_code && !file->vendor) /* users cannot rebuild NVIDIA's libraries */
        find_covered_entries(group, &savings);
    }
  }
  if (savings.covered_count)
    qsort(savings.covered, (size_t)savings.covered_count, sizeof *savings.covered,
          compare_covered_targets);
  return savings;
}

void ga_print_savings_text(const ga_size_savings *savings) {
  if (savings->covered_count) {
    ga_string_list cells = ga_split_string("covered target,size,its GPUs also run", ",");
    for (int i = 0; i < savings->covered_count; i++) {
      ga_string_list_append(&cells, ga_format_arch_name(savings->covered[i].target));
      ga_string_list_append(&cells, ga_format_byte_size(savings->covered[i].byte_count));
      ga_string_list_append(&cells, ga_format_arch_name(savings->covered[i].covering_target));
    }
    puts("");
    ga_print_table(&cells, 3);
    puts("A build can omit a covered target, unless its kernels need that target's instructions.");
  }
  if (!savings->gpus.count)
    return;
  if (savings->failing_gpus.count) {
    printf(
        "\nGPU code will not run on %s. For the reason, use gpuarch check with the same --gpus.\n",
        ga_format_gpu_list(&savings->failing_gpus));
    return;
  }
  const char *gpus = ga_format_gpu_list(&savings->gpus);
  if (!savings->unused_bytes) {
    printf("\nNo GPU code can be removed for %s.\n", gpus);
    return;
  }
  printf("\nUnused on %s: %s of the %s of GPU code (%.0f%%)%s. gpuarch prune removes it.\n", gpus,
         ga_format_byte_size(savings->unused_bytes), ga_format_byte_size(savings->code_bytes),
         100.0 * (double)savings->unused_bytes / (double)savings->code_bytes,
         savings->unused_nvidia_bytes
             ? ga_format_string(", of which %s in NVIDIA's libraries",
                                ga_format_byte_size(savings->unused_nvidia_bytes))
             : "");
}

void ga_print_savings_json(const ga_size_savings *savings) {
  printf("  \"savings\": {\"code_bytes\": %llu, \"unused_bytes\": %s, \"covered\": [",
         (unsigned long long)savings->code_bytes,
         savings->gpus.count ? ga_format_string("%llu", (unsigned long long)savings->unused_bytes)
                             : "null");
  for (int i = 0; i < savings->covered_count; i++)
    printf("%s\n    {\"target\": \"%s\", \"covered_by\": \"%s\", \"bytes\": %llu}", i ? "," : "",
           ga_format_arch_name(savings->covered[i].target),
           ga_format_arch_name(savings->covered[i].covering_target),
           (unsigned long long)savings->covered[i].byte_count);
  printf("]},\n");
}
