/* gpuarch inspect: prints the GPU code in each file, then the GPUs that the whole input
 * supports. */
#include "check_report.h"
#include "prune_report.h"
#include "scan_inputs.h"

static const struct {
  int kind;
  const char *key, *label;
} code_kind_labels[] = {{GA_REAL, "sass", "machine code"},
                        {GA_VIRTUAL, "ptx", "PTX"},
                        {GA_LTO_IR, "lto", "LTO"},
                        {GA_TILE_IR, "tile", "Tile IR"}};

/* A contiguous range of inventory->items: one binary or the whole inventory. */
typedef struct {
  const ga_checked_binary *items;
  int count;
} binary_span;

/* Lists the target architectures with the code kind `kind` in the container groups whose has_code
 * equals `with_code`. LTO code that is embedded as data has no launchable kernels, but is listed as
 * code. */
static ga_arch_list list_span_targets(binary_span files, int kind, bool with_code) {
  ga_arch_list targets = {0};
  for (const ga_checked_binary *file = files.items; file < files.items + files.count; file++)
    for (int group_index = 0; group_index < file->binary.group_count; group_index++) {
      const ga_container_group *group = &file->binary.groups[group_index];
      for (int i = 0; i < group->entry_count; i++) {
        ga_arch target = group->entries[i].target;
        if ((group->has_code || target.code_kinds == GA_LTO_IR) == with_code &&
            target.code_kinds & kind)
          ga_arch_list_add(&targets, target.cc, target.variant, GA_REAL_AND_VIRTUAL);
      }
    }
  ga_arch_list_sort(&targets);
  return targets;
}

static unsigned long long sum_target_bytes(binary_span files, int kind, ga_arch target) {
  unsigned long long bytes = 0;
  for (const ga_checked_binary *file = files.items; file < files.items + files.count; file++)
    for (int group_index = 0; group_index < file->binary.group_count; group_index++)
      for (int i = 0; i < file->binary.groups[group_index].entry_count; i++) {
        const ga_fatbin_entry *entry = &file->binary.groups[group_index].entries[i];
        if (entry->target.code_kinds & kind && entry->target.cc == target.cc &&
            entry->target.variant == target.variant)
          bytes += entry->byte_count;
      }
  return bytes;
}

static const char *format_targets_json(const ga_arch_list *targets) {
  ga_string_list names = ga_split_string(ga_arch_list_format(targets), ";");
  return ga_encode_json_array(&names);
}

static const char *format_sizes_json(binary_span files) {
  ga_string_buffer sizes = {0};
  for (int k = 0; k < GA_ARRAY_LENGTH(code_kind_labels); k++) {
    ga_arch_list targets = list_span_targets(files, code_kind_labels[k].kind, true);
    ga_buffer_append_item(&sizes, ", ", "\"%s\": {", code_kind_labels[k].key);
    for (int i = 0; i < targets.count; i++)
      ga_buffer_append(&sizes, "%s\"%s\": %llu", i ? ", " : "",
                       ga_format_arch_name(targets.items[i]),
                       sum_target_bytes(files, code_kind_labels[k].kind, targets.items[i]));
    ga_buffer_append(&sizes, "}");
  }
  return ga_buffer_get_string(&sizes);
}

static void print_file_json(const ga_checked_binary *checked_binary, bool is_first) {
  binary_span file = {checked_binary, 1};
  printf("%s\n    {\"path\": %s", is_first ? "" : ",",
         ga_encode_json_string(checked_binary->binary.path));
  for (int k = 0; k < GA_ARRAY_LENGTH(code_kind_labels); k++) {
    ga_arch_list targets = list_span_targets(file, code_kind_labels[k].kind, true);
    printf(", \"%s\": %s", code_kind_labels[k].key, format_targets_json(&targets));
  }
  ga_arch_list empty_targets = list_span_targets(file, GA_REAL_AND_VIRTUAL | GA_TILE_IR, false);
  printf(", \"without_kernels\": %s,\n     \"bytes\": {%s}, \"cuda\": %s, \"cpu\": %s}",
         format_targets_json(&empty_targets), format_sizes_json(file),
         ga_encode_json_string(
             checked_binary->toolkit ? ga_format_cuda_version(checked_binary->toolkit) : nullptr),
         ga_encode_json_string(ga_get_cpu_name(checked_binary->binary.cpu)));
}

static void print_file_text(const ga_checked_binary *checked_binary) {
  binary_span file = {checked_binary, 1};
  printf("%s%s\n", ga_format_checked_binary(checked_binary),
         ga_binary_has_gpu_code(&checked_binary->binary) ? "" : ": no kernels");
  for (int k = 0; k < GA_ARRAY_LENGTH(code_kind_labels); k++) {
    ga_arch_list targets = list_span_targets(file, code_kind_labels[k].kind, true);
    for (int i = 0; i < targets.count; i++)
      printf(
          "  %-13s %-5s %10s\n", i ? "" : code_kind_labels[k].label,
          ga_format_arch_name(targets.items[i]),
          ga_format_byte_size(sum_target_bytes(file, code_kind_labels[k].kind, targets.items[i])));
  }
}

typedef struct {
  binary_span files;
  int file_count;
  ga_string_list toolkits, cpus;
  ga_gpu_summary *summaries;
  int summary_count;
} inspect_overview;

static inspect_overview build_inspect_overview(const ga_binary_inventory *inventory) {
  inspect_overview overview = {.files = {inventory->items, inventory->count},
                               .file_count = ga_count_files_with_code(inventory)};
  for (int i = 0; i < inventory->count; i++) {
    const ga_checked_binary *checked_binary = &inventory->items[i];
    if (checked_binary->has_code && checked_binary->toolkit)
      ga_string_list_append_unique(&overview.toolkits,
                                   ga_format_cuda_version(checked_binary->toolkit));
    if (checked_binary->has_code && ga_get_cpu_name(checked_binary->binary.cpu))
      ga_string_list_append_unique(&overview.cpus, ga_get_cpu_name(checked_binary->binary.cpu));
  }
  ga_string_list_sort(&overview.toolkits);
  ga_arch_list gpus = overview.file_count ? ga_list_possible_gpus(inventory) : (ga_arch_list){0};
  for (int i = 0; i < gpus.count; i++) {
    ga_gpu_summary summary = {.gpu = {.cc = gpus.items[i].cc}};
    ga_evaluate_gpu(inventory, &(ga_check_policy){0}, &summary);
    GA_ARRAY_APPEND(overview.summaries, overview.summary_count, summary);
  }
  return overview;
}

static const char *get_gpu_generation(int cc) {
  const ga_chip *chip = ga_find_chip(cc);
  return chip ? chip->generation : nullptr;
}

typedef struct {
  const char *description;
  int driver_cuda;
} support_level;

/* If only some binaries support summary->gpu, driver_cuda is computed from those binaries. */
static support_level get_support_level(const ga_gpu_summary *summary) {
  static const char *const descriptions[] = {"machine code", "PTX, compiled at start",
                                             "all but optional parts", "only some kernels",
                                             "no code"};
  if (summary->kind != GA_VERDICT_FAILS || !summary->runnable_count)
    return (support_level){descriptions[summary->kind],
                           summary->kind == GA_VERDICT_FAILS ? 0 : summary->driver_cuda};
  int file_count = 0;
  int driver_cuda = 0;
  for (int i = 0; i < summary->result_count; i++) {
    const ga_verdict *verdict = summary->results[i].verdict;
    file_count += verdict->kind != GA_VERDICT_FAILS;
    if (verdict->kind != GA_VERDICT_FAILS && verdict->driver_cuda > driver_cuda)
      driver_cuda = verdict->driver_cuda;
  }
  return (support_level){ga_format_string("only %d of %d files", file_count, summary->result_count),
                         driver_cuda};
}

/* Consecutive GPUs share a row if their generation, support level and driver are equal. */
static void print_support_table(const inspect_overview *overview) {
  ga_string_list cells = ga_split_string("GPUs,supported by,needs driver", ",");
  for (int i = 0, next; i < overview->summary_count; i = next) {
    support_level level = get_support_level(&overview->summaries[i]);
    const char *generation = get_gpu_generation(overview->summaries[i].gpu.cc);
    ga_string_buffer gpus = {0};
    for (next = i; next < overview->summary_count; next++) {
      int cc = overview->summaries[next].gpu.cc;
      support_level other = get_support_level(&overview->summaries[next]);
      if (next > i && (!ga_string_equals(get_gpu_generation(cc), generation) ||
                       !ga_string_equals(other.description, level.description) ||
                       other.driver_cuda != level.driver_cuda))
        break;
      ga_buffer_append_item(&gpus, ", ", "%s", ga_format_capability(cc));
    }
    ga_string_list_append(
        &cells, generation ? ga_format_string("%s %s", generation, ga_buffer_get_string(&gpus))
                           : ga_buffer_get_string(&gpus));
    ga_string_list_append(&cells, level.description);
    ga_string_list_append(&cells, ga_format_required_driver_version(level.driver_cuda));
  }
  ga_print_table(&cells, 3);
}

/* Prints the target architectures in descending order of code size. */
static void print_size_table(binary_span files) {
  constexpr int ALL_KINDS = GA_REAL_AND_VIRTUAL | GA_LTO_IR | GA_TILE_IR;
  ga_arch_list targets = list_span_targets(files, ALL_KINDS, true);
  unsigned long long *sizes = ga_pool_alloc((size_t)targets.count * sizeof *sizes);
  unsigned long long total = 0;
  for (int i = 0; i < targets.count; i++)
    total += sizes[i] = sum_target_bytes(files, ALL_KINDS, targets.items[i]);
  ga_string_list cells = ga_split_string("target,size,share,of which PTX", ",");
  for (int printed_count = 0; printed_count < targets.count; printed_count++) {
    int largest = 0;
    for (int i = 0; i < targets.count; i++)
      largest = sizes[i] > sizes[largest] ? i : largest;
    if (!sizes[largest])
      break;
    ga_string_list_append(&cells, ga_format_arch_name(targets.items[largest]));
    ga_string_list_append(&cells, ga_format_byte_size(sizes[largest]));
    ga_string_list_append(
        &cells, ga_format_string("%.0f%%", 100.0 * (double)sizes[largest] / (double)total));
    ga_string_list_append(
        &cells, ga_format_byte_size(sum_target_bytes(files, GA_VIRTUAL, targets.items[largest])));
    sizes[largest] = 0;
  }
  ga_print_table(&cells, 4);
}

static void print_overview_text(const inspect_overview *overview) {
  printf("\nSummary: %d file%s with GPU code%s%s%s%s.\n\n", overview->file_count,
         overview->file_count > 1 ? "s" : "", overview->toolkits.count ? ", built with CUDA " : "",
         ga_string_list_join(&overview->toolkits, ", "), overview->cpus.count ? ", for " : "",
         ga_string_list_join(&overview->cpus, " and "));
  print_support_table(overview);
  puts("");
  print_size_table(overview->files);
}

static void print_overview_json(const inspect_overview *overview) {
  printf("  \"summary\": {\"files\": %d, \"cuda\": %s, \"cpus\": %s,\n    \"bytes\": {%s},\n    "
         "\"gpus\": [",
         overview->file_count, ga_encode_json_array(&overview->toolkits),
         ga_encode_json_array(&overview->cpus), format_sizes_json(overview->files));
  for (int i = 0; i < overview->summary_count; i++) {
    const ga_gpu_summary *summary = &overview->summaries[i];
    printf("%s\n      {\"gpu\": \"%s\", \"generation\": %s, \"verdict\": \"%s\", %s}", i ? "," : "",
           ga_format_capability(summary->gpu.cc),
           ga_encode_json_string(get_gpu_generation(summary->gpu.cc)),
           ga_get_verdict_name(summary->kind),
           ga_format_required_driver_version_json(
               summary->kind == GA_VERDICT_FAILS ? 0 : summary->driver_cuda));
  }
  printf("\n    ]}\n");
}

/* Logs the files with optional code and the unused libraries, which the support table omits. */
static void report_optional_kernels(ga_context *context, const inspect_overview *overview) {
  ga_string_list files = {0};
  for (const ga_gpu_summary *summary = overview->summaries;
       summary < overview->summaries + overview->summary_count; summary++) {
    for (int i = 0; i < summary->result_count && summary->kind == GA_VERDICT_CONDITIONAL; i++)
      if (summary->results[i].verdict->kind == GA_VERDICT_CONDITIONAL)
        ga_string_list_append_unique(
            &files, ga_get_base_name(summary->results[i].checked_binary->binary.path));
    for (int i = 0; i < summary->unused_libraries.count && summary->kind != GA_VERDICT_FAILS; i++)
      ga_string_list_append_unique(&files, summary->unused_libraries.items[i]);
  }
  if (files.count)
    ga_log_message(
        context, GA_LOG_NOTICE,
        "The optional parts in %s serve only some of these GPUs. For details, use gpuarch "
        "check --gpus.",
        ga_escape_unprintable(ga_string_list_join(&files, ", ")));
}

static void report_inspect_omissions(ga_context *context, const ga_string_list *inputs,
                                     const ga_scan *scan, const ga_binary_inventory *inventory) {
  bool *has_code = ga_pool_alloc((size_t)scan->input_count);
  for (int i = 0; i < scan->binary_count; i++) {
    const ga_binary *binary = &scan->binaries[i];
    has_code[binary->input_index] |= ga_binary_has_gpu_code(binary) || binary->unevaluated_reason;
    if (binary->unknown_entry_count)
      ga_log_message(context, GA_LOG_NOTICE,
                     "%s: skipped %d entries of a kind that GPUArch does not know.",
                     ga_escape_unprintable(binary->path), binary->unknown_entry_count);
    if (binary->unevaluated_reason)
      ga_log_message(context, GA_LOG_WARNING, "%s: %s.", ga_escape_unprintable(binary->path),
                     binary->unevaluated_reason);
  }
  for (int i = 0; i < inputs->count && i < scan->input_count; i++)
    if (!has_code[i] && ga_string_list_find(&scan->unread_inputs, inputs->items[i]) < 0)
      ga_log_message(
          context, GA_LOG_NOTICE, "%s %s.", ga_escape_unprintable(inputs->items[i]),
          ga_input_has_compiler(inventory, i)
              ? "compiles its GPU code at run time. For its GPUs, use gpuarch check --gpus"
              : "contains no GPU code");
}

void ga_handle_inspect_command(ga_context *context, const ga_cli_arguments *arguments) {
  ga_scan scan = {0};
  bool is_json = ga_string_map_get(&arguments->options, "--json");
  const char *request = ga_string_map_get(&arguments->options, "--gpus");
  ga_arch_list gpus = request ? ga_resolve_prune_gpus(context, request) : (ga_arch_list){0};
  if (context->exit_status)
    return;
  ga_scan_inputs(context, arguments, &scan);
  ga_binary_inventory inventory = ga_build_binary_inventory(&scan, nullptr);
  inspect_overview overview = build_inspect_overview(&inventory);
  ga_size_savings savings = ga_find_size_savings(&inventory, gpus);
  if (is_json)
    printf("{\n  \"files\": [");
  for (int i = 0, printed_count = 0; i < inventory.count; i++)
    if (inventory.items[i].binary.group_count && is_json)
      print_file_json(&inventory.items[i], printed_count++ == 0);
    else if (inventory.items[i].binary.group_count)
      print_file_text(&inventory.items[i]);
  if (is_json) {
    printf("\n  ],\n");
    ga_print_savings_json(&savings);
    print_overview_json(&overview);
    printf("}\n");
  } else if (overview.file_count) {
    print_overview_text(&overview);
    ga_print_savings_text(&savings);
  }
  report_optional_kernels(context, &overview);
  report_inspect_omissions(context, &arguments->positional, &scan, &inventory);
}
