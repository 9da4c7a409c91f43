/* Serializes the outcome of each intercepted command, for the report of `gpuarch run`. */
#include "launcher.h"

static const char *serialize_run_record(const ga_run_record *record) {
  return ga_format_string(
      "%s\n%s\n%d\n%d\n%d\n%d\n%s\n%s\n%s\n%d\n",
      ga_escape_unprintable(record->source ? record->source : ""),
      ga_escape_unprintable(record->output ? record->output : ""), (int)record->event,
      record->lower_ptx_cc, record->is_single_arch, record->is_packaging,
      ga_arch_list_format(&record->before), ga_arch_list_format(&record->after),
      ga_escape_unprintable(record->stale_macro ? record->stale_macro : ""), record->has_lto_code);
}

void ga_write_run_record(const ga_run_record *record) {
  ga_write_run_entry_file(GA_RECORD_ITEM, serialize_run_record(record));
}

bool ga_parse_run_record(const char *text, ga_run_record *record) {
  const char *fields[10];
  for (int i = 0; i < GA_ARRAY_LENGTH(fields) && text; i++, text = ga_find_after(text, "\n"))
    fields[i] = ga_copy_substring(text, strcspn(text, "\n"));
  if (!text)
    return false;
  *record = (ga_run_record){.source = ga_convert_blank_to_null(fields[0]),
                            .output = ga_convert_blank_to_null(fields[1]),
                            .event = (ga_run_event)ga_parse_integer(fields[2]),
                            .lower_ptx_cc = ga_parse_integer(fields[3]),
                            .is_single_arch = ga_string_equals(fields[4], "1"),
                            .is_packaging = ga_string_equals(fields[5], "1"),
                            .before = ga_arch_list_parse(fields[6]),
                            .after = ga_arch_list_parse(fields[7]),
                            .stale_macro = ga_convert_blank_to_null(fields[8]),
                            .has_lto_code = ga_string_equals(fields[9], "1")};
  return true;
}

/* The returned records are sorted by source file. */
ga_run_record_list ga_read_run_records(const char *run_directory) {
  ga_string_list texts = ga_read_run_entry_files(run_directory, GA_RECORD_ITEM);
  ga_run_record_list records = {0};
  ga_run_record record;
  for (int i = 0; i < texts.count; i++)
    if (ga_parse_run_record(texts.items[i], &record))
      GA_ARRAY_APPEND(records.items, records.count, record);
  return records;
}

int ga_find_incompatible_gpu(const ga_run_state *state, const ga_run_record *record) {
  if (!state->should_narrow || !record->source || !record->after.count)
    return 0;
  for (int i = 0; i < state->gpus.count; i++)
    if (ga_arch_list_get_compatibility(&record->after, state->gpus.items[i].cc) == GA_INCOMPATIBLE)
      return state->gpus.items[i].cc;
  return 0;
}

void ga_write_first_incompatible_record(const ga_run_record *record) {
  const char *run_directory = ga_get_nonempty_env(GA_RUN_DIRECTORY);
  if (!run_directory)
    return;
  /* Directory creation is atomic, so exactly one process acquires the lock. */
  const char *path = ga_format_string("%s/" GA_FIRST_INCOMPATIBLE_FILE, run_directory);
  if (!ga_create_directory(ga_format_string("%s.lock", path)))
    ga_write_file(path, serialize_run_record(record));
}
