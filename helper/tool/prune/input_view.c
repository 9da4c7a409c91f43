/* Seekable byte sources for files on disk, staged files and memory. */
#include "prune.h"
#ifndef _WIN32

typedef size_t input_reader(ga_byte_source *source, uint64_t offset, void *buffer, size_t size);

static size_t read_disk_input(ga_byte_source *source, uint64_t offset, void *buffer, size_t size) {
  return ga_file_read(source->handle, offset, buffer, size, &source->error);
}

static size_t read_staged_input(ga_byte_source *source, uint64_t offset, void *buffer,
                                size_t size) {
  return ga_staged_file_read(source->handle, offset, buffer, size);
}

static size_t read_memory_input(ga_byte_source *source, uint64_t offset, void *buffer,
                                size_t size) {
  const ga_string_buffer *memory = source->handle;
  if (offset >= memory->size)
    return 0;
  size = size < memory->size - offset ? size : (size_t)(memory->size - offset);
  memcpy(buffer, memory->bytes + offset, size);
  return size;
}

static void initialize_input(ga_input *input, input_reader *read_bytes, void *handle,
                             uint64_t size) {
  *input = (ga_input){.source = {.read = read_bytes, .handle = handle, .is_seekable = true},
                      .view = {&input->source, 0, size}};
}

const char *ga_open_disk_input(const char *path, ga_input *input) {
  ga_file *file = nullptr;
  uint64_t size = 0;
  const char *error = ga_file_open(path, &file, &size);
  initialize_input(input, read_disk_input, file, size);
  input->file = file;
  return error;
}

void ga_open_staged_input(ga_staged_file *file, ga_input *input) {
  initialize_input(input, read_staged_input, file, ga_staged_file_get_size(file));
}

void ga_open_memory_input(const ga_string_buffer *buffer, ga_input *input) {
  initialize_input(input, read_memory_input, (void *)buffer, buffer->size);
}

void ga_close_input(ga_input *input) {
  if (input->file)
    ga_file_close(input->file);
  ga_pool_free(input->source.window);
}

#endif
