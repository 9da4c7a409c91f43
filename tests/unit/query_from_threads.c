/* Calls gpuarch_query from eight threads concurrently, and prints the result if all are equal.
 * Usage: query_from_threads MIN_CAPABILITY RUNTIME_VERSION TIMEOUT */
#include <gpuarch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREAD_COUNT = 8 };

static gpuarch_needs requirements;
static struct result {
  gpuarch_status status;
  gpuarch_machine machine;
} results[THREAD_COUNT];

/* Blocks until this function has been called expected_count times in total. */
static void wait_at_barrier(int expected_count) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
  static volatile int arrival_count;
  pthread_mutex_lock(&lock);
  arrival_count++;
  pthread_cond_broadcast(&changed);
  while (arrival_count < expected_count)
    pthread_cond_wait(&changed, &lock);
  pthread_mutex_unlock(&lock);
}

static void *run_query(void *argument) {
  struct result *result = argument;
  wait_at_barrier(THREAD_COUNT);
  result->status = gpuarch_query(&requirements, &result->machine);
  wait_at_barrier(2 * THREAD_COUNT); /* ASan's allocator is not fork-safe during thread exit. */
  return NULL;
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  requirements = (gpuarch_needs){(int)strtol(argv[1], NULL, 10), (int)strtol(argv[2], NULL, 10),
                                 strtod(argv[3], NULL)};
  pthread_t threads[THREAD_COUNT];
  for (int i = 0; i < THREAD_COUNT; i++)
    pthread_create(&threads[i], NULL, run_query, &results[i]);
  for (int i = 0; i < THREAD_COUNT; i++)
    pthread_join(threads[i], NULL);
  for (int i = 0; i < THREAD_COUNT; i++)
    if (memcmp(&results[i], &results[0], sizeof *results) != 0) // NOLINT: the library zeroes it
      return 1;
  const gpuarch_machine *machine = &results[0].machine;
  printf("status=%d driver=%d best=%d", (int)results[0].status, machine->driver_version,
         machine->best);
  for (int i = 0; i < machine->gpu_count; i++)
    printf(" [%d %s]", machine->gpus[i].capability, machine->gpus[i].name);
  printf(" %s", machine->reason);
  return 0;
}
