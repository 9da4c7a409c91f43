/* Prints the summary of `gpuarch run` from the records of the intercepted commands. */
#include "launcher.h"

static const char *format_file_count(int count, int total) {
  return ga_format_string("%d of %d %s %s", count, total, total == 1 ? "file" : "files",
                          count == 1 ? "has" : "have");
}

static void add_incompatible_gpu_hint(ga_context *context, const ga_run_state *state,
                                      const ga_run_record *record, int cc) {
  if (record->is_single_arch && state->gpus.count > 1)
    ga_add_hint(context,
                "A PTX or cubin file holds one target. To build for that GPU alone: gpuarch run %d "
                "-- ...",
                cc);
  else
    ga_add_hint(context,
                "Such kernels cannot launch on that GPU. If the project supports it, set its "
                "architecture option to %d.",
                cc);
}

void ga_warn_incompatible_file(ga_context *context, const ga_run_state *state,
                               const ga_run_record *record) {
  int cc = ga_find_incompatible_gpu(state, record);
  if (!cc)
    return;
  ga_log_message(context, GA_LOG_WARNING,
                 "%s is compiled for %s, which does not run on compute capability %s.",
                 ga_quote_string(record->source), ga_arch_list_format(&record->after),
                 ga_format_capability(cc));
  add_incompatible_gpu_hint(context, state, record, cc);
}

void ga_warn_stale_macro(ga_context *context, const ga_run_record *record) {
  if (!record->stale_macro || !record->after.count)
    return;
  ga_arch_list numbers = ga_arch_list_get_capabilities(&record->after);
  ga_log_message(context, GA_LOG_WARNING, "The macro %s names a target that is no longer compiled.",
                 ga_quote_string(record->stale_macro));
  ga_add_hint(context, "If the program depends on it, set the project's architecture option to %d.",
              numbers.items[numbers.count - 1].cc);
}

bool ga_warn_first_incompatible_file(ga_context *context, const ga_run_state *state,
                                     const char *run_directory) {
  char *path = ga_format_string("%s/" GA_FIRST_INCOMPATIBLE_FILE, run_directory);
  ga_run_record record;
  bool is_found = ga_get_file_type(path) == GA_FILE_REGULAR &&
                  ga_parse_run_record(ga_read_small_file(path), &record);
  ga_pool_free(path); /* Polling this function must not grow the memory pool. */
  if (is_found)
    ga_warn_incompatible_file(context, state, &record);
  return is_found;
}

/* Returns one record for each compiled file. A project may compile a source to one cubin or PTX
 * file for each GPU, so those outputs are merged. */
static ga_run_record_list merge_compiled_files(const ga_run_record_list *records) {
  ga_run_record_list files = {0};
  for (int i = 0; i < records->count; i++) {
    ga_run_record record = records->items[i];
    if (!record.source || !record.after.count)
      continue;
    ga_run_record *last = files.count ? &files.items[files.count - 1] : nullptr;
    if (!last || !last->is_single_arch || !record.is_single_arch ||
        !ga_string_equals(last->source, record.source)) {
      record.after = (ga_arch_list){0};
      GA_ARRAY_APPEND(files.items, files.count, record);
    }
    ga_arch_list_merge(&files.items[files.count - 1].after, &records->items[i].after);
  }
  return files;
}

static void log_gpu_coverage(ga_context *context, const ga_run_state *state,
                             const ga_run_record_list *files, int cc) {
  int counts[GA_NATIVE + 1] = {0};
  const ga_run_record *examples[GA_NATIVE + 1] = {nullptr};
  for (int i = files->count - 1; i >= 0; i--) {
    ga_compatibility compatibility = ga_arch_list_get_compatibility(&files->items[i].after, cc);
    if (compatibility == GA_JIT && files->items[i].has_lto_code)
      compatibility = GA_NATIVE;
    counts[compatibility]++;
    examples[compatibility] = &files->items[i];
  }
  const ga_run_record *example = examples[GA_INCOMPATIBLE];
  if (example) {
    ga_log_message(context, GA_LOG_WARNING,
                   "%s no code for %s. %s is compiled for %s, which does not run on compute "
                   "capability %s.",
                   format_file_count(counts[GA_INCOMPATIBLE], files->count),
                   ga_format_capability(cc), ga_quote_string(example->source),
                   ga_arch_list_format(&example->after), ga_format_capability(cc));
    add_incompatible_gpu_hint(context, state, example, cc);
  }
  example = examples[GA_JIT];
  if (!example || ga_arch_list_get_compatibility(&state->selected_archs, cc) != GA_NATIVE)
    return;
  ga_log_message(context, GA_LOG_NOTICE,
                 "%s only PTX for %s, so the driver will compile that PTX at run time.",
                 format_file_count(counts[GA_JIT], files->count), ga_format_capability(cc));
  if (!example->is_single_arch)
    ga_add_hint(context, "To get machine code, set the project's architecture option to %d.", cc);
}

static void log_run_record(ga_context *context, const ga_run_state *state,
                           const ga_run_record *record) {
  const char *before =
      record->before.count ? ga_arch_list_format(&record->before) : "the compiler's default";
  switch (record->event) {
  case GA_NVCC_FITTED:
    if (!ga_arch_list_equals(&record->before, &record->after))
      ga_log_message(context, GA_LOG_NOTICE, "Fitted the targets from %s to %s.", before,
                     ga_arch_list_format(&record->after));
    break;
  case GA_NVCC_USER_SPECIFIED:
    ga_log_message(context, GA_LOG_NOTICE, "Kept the targets %s, because you named them.", before);
    break;
  case GA_NVCC_IN_CMAKE:
    ga_log_message(context, GA_LOG_NOTICE,
                   "Kept the targets %s, which CMake chose when it configured.", before);
    ga_add_hint(context, "To fit them, configure again: gpuarch run -- cmake DIRECTORY");
    break;
  case GA_NVCC_OPTIONS_FILE:
    ga_log_message(context, GA_LOG_WARNING,
                   "A compile was not fitted, because its options file cannot be parsed.");
    ga_add_hint(context, "Set the project's architecture option to %s.",
                ga_arch_list_format(&state->selected_archs));
    break;
  case GA_NVCC_PROBE:
    ga_log_message(context, GA_LOG_NOTICE,
                   "Compiler probes were not fitted: dry runs, calls with no input or a temporary "
                   "output, and calls from a configure script.");
    break;
  case GA_BUILD_DELEGATED:
    break;
  }
}

static void log_distinct_records(ga_context *context, const ga_run_state *state,
                                 const ga_run_record_list *records) {
  ga_string_list logged = {0};
  for (int i = 0; i < records->count; i++) {
    const ga_run_record *record = &records->items[i];
    if (ga_string_list_append_unique(&logged,
                                     ga_format_string("%d %s %s", (int)record->event,
                                                      ga_arch_list_format(&record->before),
                                                      ga_arch_list_format(&record->after))))
      log_run_record(context, state, record);
    if (record->stale_macro && ga_string_list_append_unique(&logged, record->stale_macro))
      ga_warn_stale_macro(context, record);
  }
}

static void log_lower_ptx_level(ga_context *context, const ga_run_state *state,
                                const ga_run_record_list *files) {
  int lowest_cc = 0;
  for (int i = 0; i < files->count; i++)
    if (files->items[i].lower_ptx_cc && (!lowest_cc || files->items[i].lower_ptx_cc < lowest_cc))
      lowest_cc = files->items[i].lower_ptx_cc;
  if (!lowest_cc)
    return;
  ga_fit_parameters fitting = ga_run_state_get_fit_parameters(state);
  ga_log_message(context, GA_LOG_NOTICE, "%s -- ...",
                 ga_format_lower_ptx_hint(&fitting, lowest_cc, "gpuarch run "));
}

static void log_packaging_archs(ga_context *context, const ga_run_state *state,
                                const ga_run_record_list *files) {
  int file_count = 0;
  bool has_local_list = false;
  for (int i = 0; i < files->count; i++) {
    file_count += files->items[i].is_packaging;
    has_local_list |= files->items[i].is_packaging &&
                      ga_arch_list_equals(&files->items[i].before, &state->selected_archs);
  }
  if (!file_count)
    return;
  ga_log_message(context, has_local_list ? GA_LOG_WARNING : GA_LOG_NOTICE,
                 "The build set a packaging variable, so %s %s.",
                 ga_format_string("%d of %d files", file_count, files->count),
                 has_local_list ? "should serve other GPUs, but it had already read this machine's "
                                  "list"
                                : "kept the project's targets");
  if (has_local_list)
    ga_add_hint(context, "Clean the build, and name the GPUs: gpuarch run portable -- ...");
}

static void log_cleared_environments(ga_context *context, const char *run_directory) {
  ga_string_list programs = ga_read_run_entry_files(run_directory, GA_CLEARED_ENVIRONMENT_ITEM);
  if (!programs.count)
    return;
  ga_log_message(context, GA_LOG_WARNING,
                 "The build started %s with a cleared environment. Compiles there were not seen, "
                 "and not fitted.",
                 ga_escape_unprintable(ga_string_list_join(&programs, ", ")));
  ga_add_hint(context, "To fit them, name the compiler: make NVCC=\"%s nvcc\"",
              ga_escape_unprintable(ga_get_gpuarch_executable()));
}

void ga_report_run_records(ga_context *context, const ga_run_state *state,
                           const char *run_directory, bool is_preloaded) {
  ga_run_record_list records = ga_read_run_records(run_directory);
  ga_run_record_list files = merge_compiled_files(&records);
  log_distinct_records(context, state, &records);
  log_lower_ptx_level(context, state, &files);
  log_packaging_archs(context, state, &files);
  for (int i = 0; i < state->gpus.count && state->should_narrow; i++)
    log_gpu_coverage(context, state, &files, state->gpus.items[i].cc);
  log_cleared_environments(context, run_directory);
  if (!is_preloaded && files.count)
    ga_log_message(context, GA_LOG_NOTICE,
                   "Only calls of nvcc by name were seen. Any call by its full path, or of Clang, "
                   "was not fitted.");
  for (int i = 0; i < records.count; i++)
    if (records.items[i].event != GA_NVCC_PROBE)
      return;
  if (context->exit_status ||
      ga_read_run_entry_files(run_directory, GA_CLEARED_ENVIRONMENT_ITEM).count)
    return;
  ga_log_message(context, GA_LOG_NOTICE, "No %s was seen, so no flags were fitted.",
                 is_preloaded ? "CUDA compile" : "call of nvcc by name");
  ga_add_hint(context, "If the command only configures, also put gpuarch run before the build. If "
                       "the build was up to date, clean it first.");
  ga_add_hint(context, "If it calls nvcc %s, name the compiler: make NVCC=\"gpuarch nvcc\"",
              is_preloaded ? "in a sandbox or a server" : "by its full path");
}
