/* Assembles a wheel from its pruned members, a new RECORD, and the compressed data of all other
 * members. */
#include "../scan/walk.h"
#include "prune.h"
#ifndef _WIN32

typedef struct {
  ga_output_stream stream;
  ga_disk_file *file;
  ga_byte_view input;
  ga_hash_table binary_by_name; /* maps a changed member's name to its index in run->binaries */
} wheel_writer;

static uint64_t hash_member_name(const char *name) {
  char *normalized = ga_normalize_member_name(name);
  uint64_t hash = ga_hash_string(normalized);
  ga_pool_free(normalized);
  return hash;
}

static ga_pruned_binary *find_changed_member(void *argument, const char *name) {
  const wheel_writer *writer = argument;
  int index = ga_hash_table_get(&writer->binary_by_name, hash_member_name(name));
  return index < 0 ? nullptr : &writer->stream.run->binaries[index];
}

/* Returns the name of a file in the top-level .dist-info directory, or NULL for any other file. */
static const char *get_metadata_name(const ga_zip_entry *entry) {
  const char *name = ga_find_after(entry->name, ".dist-info/");
  return name && strchr(entry->name, '/') == name - 1 ? name : nullptr;
}

static const char *read_wheel_record(const wheel_writer *writer, const ga_zip_entry *entry,
                                     ga_string_buffer *record) {
  if (entry->content.size > GA_MAX_RECORD_SIZE)
    return ga_format_string("its RECORD is larger than the limit of %d MiB",
                            GA_MAX_RECORD_SIZE >> 20);
  ga_output_stream stream = writer->stream;
  stream.file = nullptr;
  const char *error = ga_create_staged_output(stream.run, writer->file, &stream.file);
  error = error ? error : ga_extract_zip_entry(stream, writer->input, entry);
  if (!error) {
    record->size = (size_t)entry->content.size;
    record->bytes = ga_pool_alloc(record->size + 1);
    if (ga_staged_file_read(stream.file, 0, record->bytes, record->size) != record->size)
      error = GA_READ_ERROR;
  }
  ga_staged_file_close(stream.file);
  return error;
}

/* Sets *data to the updated, compressed RECORD if the RECORD lists a changed member. */
static const char *update_wheel_record(wheel_writer *writer, ga_zip_entry *entry,
                                       ga_staged_file **data) {
  ga_string_buffer record = {0};
  ga_string_buffer updated = {0};
  const char *error = read_wheel_record(writer, entry, &record);
  if (!error && ga_update_record_file(record, find_changed_member, writer, &updated) &&
      !(error = ga_create_staged_output(writer->stream.run, writer->file, data))) {
    ga_output_stream stream = writer->stream;
    stream.file = *data;
    stream.should_deflate = entry->method == GA_ZIP_DEFLATED;
    stream.zip_content = &entry->content;
    error = ga_write_buffer(stream, updated);
  }
  ga_pool_free(record.bytes);
  ga_pool_free(updated.bytes);
  return error;
}

static const char *write_local_header(const wheel_writer *writer, const ga_zip_entry *entry,
                                      ga_byte_view extra) {
  uint8_t fields[UINT16_MAX];
  if (!ga_view_read(extra, 0, fields, (size_t)extra.size))
    return GA_READ_ERROR;
  ga_string_buffer header = {0};
  ga_format_local_header(entry, fields, (size_t)extra.size, &header);
  const char *error = ga_write_buffer(writer->stream, header);
  ga_pool_free(header.bytes);
  return error;
}

static const char *write_wheel_member(wheel_writer *writer, const ga_zip_entry *original,
                                      ga_string_buffer *central_directory) {
  ga_zip_entry entry = *original;
  ga_byte_view data;
  ga_byte_view extra;
  ga_staged_file *new_data = nullptr;
  const char *error = ga_locate_zip_data(writer->input, original, &data, &extra);
  const char *metadata_name = get_metadata_name(original);
  const ga_pruned_binary *binary = find_changed_member(writer, original->name);
  if (error)
    return error;
  if (binary && binary->zip_entry != original)
    return ga_format_string("it has two members with the name %s", ga_quote_string(entry.name));
  if (ga_string_equals(metadata_name, "RECORD.jws") ||
      ga_string_equals(metadata_name, "RECORD.p7s"))
    return "it is signed, and pruning would invalidate the signature. Prune it before signing it";
  if (binary) {
    entry.content = binary->zip_content;
    new_data = binary->zip_data;
  } else if (ga_string_equals(metadata_name, "RECORD")) {
    error = update_wheel_record(writer, &entry, &new_data);
  }
  ga_input staged = {0};
  if (new_data)
    ga_open_staged_input(new_data, &staged);
  entry.header_offset = ga_staged_file_get_size(writer->stream.file);
  error = error ? error : write_local_header(writer, &entry, extra);
  error = error ? error : ga_write_view(writer->stream, new_data ? staged.view : data);
  ga_format_central_header(&entry, central_directory);
  ga_close_input(&staged);
  ga_staged_file_close(new_data);
  return error;
}

static const char *write_wheel_content(wheel_writer *writer) {
  const ga_zip_directory *zip = writer->file->zip;
  ga_string_buffer directory = {0};
  const char *error = nullptr;
  for (int i = 0; !error && i < zip->count; i++)
    error = write_wheel_member(writer, &zip->entries[i], &directory);
  ga_format_end_of_central_directory(zip, ga_staged_file_get_size(writer->stream.file),
                                     directory.size, &directory);
  error = error ? error : ga_write_buffer(writer->stream, directory);
  ga_pool_free(directory.bytes);
  return error ? error : ga_finish_replacement(writer->stream.run, writer->file);
}

const char *ga_write_wheel(ga_prune_run *run, ga_scan *scan, void *argument, int index) {
  (void)argument;
  ga_disk_file *file = run->files[index];
  wheel_writer writer = {.stream = {.run = run, .scan = scan}, .file = file};
  for (int i = 0; file->zip && i < run->binary_count; i++)
    if (run->binaries[i].file == file && run->binaries[i].removed_bytes)
      ga_hash_table_set(&writer.binary_by_name, hash_member_name(run->binaries[i].zip_entry->name),
                        i);
  if (!writer.binary_by_name.count)
    return nullptr;
  ga_input input;
  const char *error = ga_open_disk_input(file->real_path, &input);
  error = error ? error : ga_create_staged_output(run, file, &file->replacement);
  writer.input = input.view;
  writer.stream.file = file->replacement;
  error = error ? error : write_wheel_content(&writer);
  ga_close_input(&input);
  return ga_format_file_error(file->path, error);
}

#endif
