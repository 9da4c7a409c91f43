/* Updates the hashes and sizes of the pruned files in a wheel's RECORD, a CSV file with the path,
 * hash and size of each file. All other bytes are preserved. */
#include "prune.h"

/* Appends `digest` to `output` as URL-safe base64 without padding. */
static void append_record_digest(ga_string_buffer *output, const uint8_t *digest) {
  static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  for (int bit = 0; bit < 8 * GA_DIGEST_SIZE; bit += 6) {
    int index = bit / 8;
    int window = digest[index] << 8 | (index + 1 < GA_DIGEST_SIZE ? digest[index + 1] : 0);
    ga_buffer_append_bytes(output, &alphabet[window >> (10 - bit % 8) & 63], 1);
  }
}

/* Sets `name` to the CSV field at `position`, and returns the position after it. */
static size_t parse_record_path(ga_string_buffer record, size_t position, ga_string_buffer *name) {
  name->size = 0;
  ga_buffer_append_bytes(name, "", 0);
  bool has_quotes = record.bytes[position] == '"';
  bool is_quoted = false;
  for (; position < record.size; position++) {
    char character = record.bytes[position];
    if (!is_quoted && (character == ',' || character == '\n' || character == '\r'))
      break;
    if (has_quotes && character == '"') {
      is_quoted = !is_quoted;
      if (!is_quoted || !name->size || record.bytes[position - 1] != '"')
        continue;
    }
    ga_buffer_append_bytes(name, &character, 1);
  }
  return position;
}

bool ga_update_record_file(ga_string_buffer record, ga_record_lookup *lookup, void *argument,
                           ga_string_buffer *output) {
  ga_string_buffer name = {0};
  bool has_changed = false;
  size_t copied_size = 0;
  for (size_t position = 0; position < record.size; position++) {
    size_t path_end = parse_record_path(record, position, &name);
    for (position = path_end; position < record.size && record.bytes[position] != '\n' &&
                              record.bytes[position] != '\r';)
      position++;
    bool has_hash_or_size = position - path_end > 2;
    ga_pruned_binary *binary = has_hash_or_size ? lookup(argument, name.bytes) : nullptr;
    if (binary)
      binary->needs_digest = true;
    if (!binary || !binary->removed_bytes)
      continue;
    ga_buffer_append_bytes(output, record.bytes + copied_size, path_end - copied_size);
    ga_buffer_append(output, ",sha256=");
    append_record_digest(output, binary->digest);
    ga_buffer_append(output, ",%llu", (unsigned long long)binary->new_size);
    copied_size = position;
    has_changed = true;
  }
  if (has_changed)
    ga_buffer_append_bytes(output, record.bytes + copied_size, record.size - copied_size);
  ga_pool_free(name.bytes);
  return has_changed;
}
