/* A hash table with open addressing. A key of 0 marks a free slot. */
#include "scan.h"

static size_t find_hash_slot(const ga_hash_table *table, uint64_t key) {
  size_t slot = (size_t)(key * 0x9e3779b97f4a7c15U >> 32) & (table->capacity - 1);
  while (table->keys[slot] && table->keys[slot] != key)
    slot = (slot + 1) & (table->capacity - 1);
  return slot;
}

static void grow_hash_table(ga_hash_table *table, bool has_values) {
  ga_hash_table old_table = *table;
  table->capacity = old_table.capacity ? 2 * old_table.capacity : 8;
  table->keys = ga_pool_alloc(table->capacity * sizeof *table->keys);
  table->values = has_values ? ga_pool_alloc(table->capacity * sizeof *table->values) : nullptr;
  for (size_t i = 0; i < old_table.capacity; i++) {
    if (!old_table.keys[i])
      continue;
    size_t slot = find_hash_slot(table, old_table.keys[i]);
    table->keys[slot] = old_table.keys[i];
    if (has_values)
      table->values[slot] = old_table.values[i];
  }
  ga_pool_free(old_table.keys);
  ga_pool_free(old_table.values);
}

static size_t insert_hash_key(ga_hash_table *table, uint64_t key, bool has_values) {
  if (4 * table->count >= 3 * table->capacity)
    grow_hash_table(table, has_values);
  size_t slot = find_hash_slot(table, key);
  table->count += !table->keys[slot];
  table->keys[slot] = key;
  return slot;
}

void ga_hash_table_add(ga_hash_table *table, uint64_t key) {
  insert_hash_key(table, key, false);
}

void ga_hash_table_add_all(ga_hash_table *table, const ga_hash_table *source) {
  for (size_t i = 0; i < source->capacity; i++)
    if (source->keys[i])
      ga_hash_table_add(table, source->keys[i]);
}

bool ga_hash_table_contains(const ga_hash_table *table, uint64_t key) {
  return table->count && table->keys[find_hash_slot(table, key)];
}

void ga_hash_table_set(ga_hash_table *table, uint64_t key, int value) {
  size_t slot = insert_hash_key(table, key, true);
  table->values[slot] = value;
}

int ga_hash_table_get(const ga_hash_table *table, uint64_t key) {
  return ga_hash_table_contains(table, key) ? table->values[find_hash_slot(table, key)] : -1;
}
