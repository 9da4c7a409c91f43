#include "util.h"

#include <setjmp.h>
#include <stdlib.h>

/* Allocation header. Its size of two pointers preserves malloc's alignment for the payload. */
typedef struct pool_block {
  struct pool_block *newer, *older;
} pool_block;

static GA_THREAD_LOCAL pool_block *newest_block;
static GA_THREAD_LOCAL jmp_buf *out_of_memory_target;

static void link_pool_block(pool_block *newer, pool_block *block) {
  if (newer)
    newer->older = block;
  else
    newest_block = block;
}

void ga_pool_abort(void) {
  longjmp(*out_of_memory_target, 1);
}

void *ga_pool_realloc(void *block, size_t size) {
  pool_block *old_header = block ? (pool_block *)block - 1 : NULL;
  pool_block *new_header = (pool_block *)realloc(old_header, sizeof *old_header + size);
  if (!new_header)
    longjmp(*out_of_memory_target, 1);
  if (!block) {
    new_header->newer = NULL;
    new_header->older = newest_block;
  }
  link_pool_block(new_header->newer, new_header);
  if (new_header->older)
    new_header->older->newer = new_header;
  return new_header + 1;
}

void *ga_pool_alloc(size_t size) {
  return memset(ga_pool_realloc(NULL, size), 0, size);
}

void ga_pool_free(void *block) {
  if (!block)
    return;
  pool_block *header = (pool_block *)block - 1;
  link_pool_block(header->newer, header->older);
  if (header->older)
    header->older->newer = header->newer;
  free(header);
}

/* The array's capacity is not stored: it is `count` rounded up to a power of two. */
void ga_array_grow(void *array_address, int count, size_t item_size) {
  if (count & (count - 1))
    return;
  void *array;
  memcpy((void *)&array, array_address, sizeof array);
  array = ga_pool_realloc(array, (count ? 2 * (size_t)count : 1) * item_size);
  memcpy(array_address, (const void *)&array, sizeof array);
}

bool ga_pool_run_without_cleanup(void (*callback)(void *), void *argument) {
  jmp_buf jump_target;
  jmp_buf *outer_target = out_of_memory_target;
  volatile bool finished = false;
  out_of_memory_target = &jump_target;
  if (!setjmp(jump_target)) {
    callback(argument);
    finished = true;
  }
  out_of_memory_target = outer_target;
  return finished;
}

bool ga_pool_run(void (*callback)(void *), void *argument) {
  bool finished = ga_pool_run_without_cleanup(callback, argument);
  while (newest_block) {
    pool_block *older = newest_block->older;
    free(newest_block);
    newest_block = older;
  }
  return finished;
}

void *ga_pool_detach(void) {
  pool_block *memory = newest_block;
  newest_block = NULL;
  return memory;
}

void ga_pool_attach(void *memory) {
  pool_block *oldest = (pool_block *)memory;
  if (!oldest)
    return;
  while (oldest->older)
    oldest = oldest->older;
  oldest->older = newest_block;
  if (newest_block)
    newest_block->newer = oldest;
  newest_block = (pool_block *)memory;
}
