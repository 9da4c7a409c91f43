/* Rewrites one binary, which is a file or a member of a wheel, to a staged file. */
#include "prune.h"
#ifndef _WIN32

static const char *write_pruned_binary(ga_prune_run *run, ga_scan *scan, ga_pruned_binary *binary,
                                       ga_byte_view output) {
  ga_output_stream stream = {
      .run = run, .scan = scan, .digest = binary->needs_digest ? binary->digest : nullptr};
  ga_staged_file **staged = binary->zip_entry ? &binary->zip_data : &binary->file->replacement;
  if (binary->zip_entry) {
    stream.should_deflate = binary->zip_entry->method == GA_ZIP_DEFLATED;
    stream.zip_content = &binary->zip_content;
  } else if (run->is_dry_run) {
    binary->file->new_size = output.size;
    return nullptr;
  }
  const char *error = ga_create_staged_output(run, binary->file, staged);
  stream.file = *staged;
  error = error ? error : ga_write_view(stream, output);
  return error || binary->zip_entry ? error : ga_finish_replacement(run, binary->file);
}

static const char *prune_view(ga_prune_run *run, ga_scan *scan, ga_pruned_binary *binary,
                              ga_byte_view input) {
  ga_edit_list edits = {0};
  ga_byte_view output;
  const char *error = ga_rewrite_binary(scan, &binary->rules, input, &edits);
  if (!error && edits.removed_bytes && !(error = ga_open_edited_view(&edits, input, &output))) {
    binary->removed_bytes = edits.removed_bytes;
    binary->size = input.size;
    binary->new_size = output.size;
    binary->result = run->scan->binaries[binary->binary_index];
    error = ga_reread_binary(scan, output, &binary->result);
    error = error ? ga_format_string("its pruned copy fails verification (%s). Skip it with "
                                     "--exclude",
                                     error)
                  : write_pruned_binary(run, scan, binary, output);
  }
  ga_free_edit_list(&edits);
  return error;
}

/* The rewriter needs random access, so the member is extracted to a file that is never published.
 */
static const char *prune_wheel_member(ga_prune_run *run, ga_scan *scan, ga_pruned_binary *binary,
                                      ga_byte_view wheel) {
  ga_output_stream stream = {.run = run, .scan = scan};
  const char *error = ga_create_staged_output(run, binary->file, &stream.file);
  error = error ? error : ga_extract_zip_entry(stream, wheel, binary->zip_entry);
  if (!error) {
    ga_input member;
    ga_open_staged_input(stream.file, &member);
    error = prune_view(run, scan, binary, member.view);
    ga_close_input(&member);
  }
  ga_staged_file_close(stream.file);
  return error;
}

const char *ga_prune_binary(ga_prune_run *run, ga_scan *scan, void *argument, int index) {
  ga_pruned_binary *binary = ((ga_pruned_binary **)argument)[index];
  ga_input input;
  const char *error = ga_open_disk_input(binary->file->real_path, &input);
  if (!error)
    error = (binary->zip_entry ? prune_wheel_member : prune_view)(run, scan, binary, input.view);
  ga_close_input(&input);
  return ga_format_file_error(binary->path, error);
}

#endif
