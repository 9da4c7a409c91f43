/* Runs a fixed number of independent tasks on threads. */
#include "prune.h"
#ifndef _WIN32

static constexpr int MAX_PRUNE_THREADS = 16;

typedef struct {
  ga_prune_run *run;
  ga_prune_task *task;
  void *argument;
  int count;
  int next_index; /* ga_lock_global_mutex protects next_index and the following fields */
  const char *error;
} task_queue;

typedef struct {
  task_queue *queue;
  ga_thread *thread;
  void *memory_pool;
} task_worker;

const char *ga_format_file_error(const char *path, const char *error) {
  return error ? ga_format_string("%s: %s", ga_escape_unprintable(path), error) : nullptr;
}

/* Records `error` if it is the first one. Returns the index of the next task, or -1. */
static int dequeue_task(task_queue *queue, const char *error) {
  ga_lock_global_mutex();
  queue->error = queue->error ? queue->error : error;
  bool has_task = !queue->error && !ga_get_received_signal() && queue->next_index < queue->count;
  int index = has_task ? queue->next_index++ : -1;
  ga_unlock_global_mutex();
  return index;
}

static void process_prune_tasks(void *argument) {
  task_queue *queue = argument;
  ga_scan scan = {.find_bundled_library = queue->run->scan->find_bundled_library};
  const char *error = nullptr;
  for (int index; (index = dequeue_task(queue, error)) >= 0;)
    error = queue->task(queue->run, &scan, queue->argument, index);
}

static void process_prune_tasks_or_cancel(task_queue *queue) {
  if (!ga_pool_run_without_cleanup(process_prune_tasks, queue))
    dequeue_task(queue, "Out of memory");
}

static void run_prune_worker(void *argument) {
  task_worker *worker = argument;
  process_prune_tasks_or_cancel(worker->queue);
  worker->memory_pool = ga_pool_detach();
}

bool ga_run_prune_tasks(ga_prune_run *run, ga_prune_task *task, void *argument, int count) {
  task_queue queue = {.run = run, .task = task, .argument = argument, .count = count};
  task_worker workers[MAX_PRUNE_THREADS] = {0};
  int thread_count = ga_limit_thread_count_by_descriptors(ga_get_core_count());
  for (int i = 1; i < MAX_PRUNE_THREADS && i < thread_count && i < count; i++) {
    workers[i].queue = &queue;
    workers[i].thread = ga_thread_start(run_prune_worker, &workers[i]);
  }
  process_prune_tasks_or_cancel(&queue);
  for (int i = 1; i < MAX_PRUNE_THREADS; i++)
    if (workers[i].thread) {
      ga_thread_join(workers[i].thread);
      ga_pool_attach(workers[i].memory_pool);
    }
  if (ga_get_received_signal())
    return ga_report_error(run->context, GA_EXIT_BAD_INPUT, "Interrupted.");
  return !queue.error || ga_report_error(run->context, GA_EXIT_BAD_INPUT, "%s.", queue.error);
}

#endif
