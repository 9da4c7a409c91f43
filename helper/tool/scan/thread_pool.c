/* Runs scan tasks on a thread pool. A worker thread starts only if a task is pending, so a single
 * task runs on the main thread. */
#include "walk.h"

/* More threads give little speedup, and would overload a shared login node. */
static constexpr int MAX_SCAN_THREADS = 16;

typedef struct {
  ga_scan scan;
  ga_scan_worker state;
  ga_thread *thread;
  void *memory_pool;
} worker_thread;

typedef struct ga_thread_pool {
  ga_scan_task *pending_tasks;
  int unfinished_count; /* tasks that are pending or running */
  int thread_count;     /* including the main thread; 0 while the queue is not running */
  bool out_of_memory;
  ga_scan scan_options; /* copied to each worker */
  worker_thread workers[MAX_SCAN_THREADS];
} ga_thread_pool;

static void run_worker_thread(void *argument);

/* Starts a thread if there are more unfinished tasks than threads. The caller must hold the lock;
 * this function releases it. */
static void start_worker_and_unlock(ga_walk *walk) {
  ga_thread_pool *pool = walk->thread_pool;
  bool needs_thread = pool->thread_count > 0 && pool->thread_count < pool->unfinished_count &&
                      pool->thread_count < walk->max_threads;
  worker_thread *worker = needs_thread ? &pool->workers[pool->thread_count++] : nullptr;
  ga_unlock_global_mutex();
  if (!worker)
    return;
  *worker = (worker_thread){.scan = pool->scan_options, .state = {.walk = walk}};
  worker->scan.worker = &worker->state;
  /* If the thread cannot start, the other threads run the pending tasks. */
  worker->thread = ga_thread_start(run_worker_thread, worker);
}

static void process_scan_tasks(void *argument) {
  ga_scan *scan = argument;
  ga_thread_pool *pool = scan->worker->walk->thread_pool;
  ga_lock_global_mutex();
  while (pool->unfinished_count && !pool->out_of_memory) {
    const ga_scan_task *task = pool->pending_tasks;
    if (!task) {
      ga_wait_global_condition();
      continue;
    }
    pool->pending_tasks = task->next;
    start_worker_and_unlock(scan->worker->walk);
    task->run(scan, task);
    ga_lock_global_mutex();
    if (!--pool->unfinished_count)
      ga_signal_global_condition(true);
  }
  ga_unlock_global_mutex();
}

/* If memory runs out, cancels the other workers without freeing anything that they may still
 * read. */
static void process_scan_tasks_or_cancel(ga_scan *scan) {
  if (ga_pool_run_without_cleanup(process_scan_tasks, scan))
    return;
  ga_lock_global_mutex();
  scan->worker->walk->thread_pool->out_of_memory = true;
  ga_signal_global_condition(true);
  ga_unlock_global_mutex();
}

static void run_worker_thread(void *argument) {
  worker_thread *worker = argument;
  process_scan_tasks_or_cancel(&worker->scan);
  worker->memory_pool = ga_pool_detach();
}

void ga_enqueue_task(ga_scan *scan, ga_scan_task task) {
  ga_walk *walk = scan->worker->walk;
  if (!walk->thread_pool) {
    int core_count = ga_get_core_count();
    walk->max_threads = core_count < 1                  ? 1
                        : core_count < MAX_SCAN_THREADS ? core_count
                                                        : MAX_SCAN_THREADS;
    walk->thread_pool = ga_pool_alloc(sizeof *walk->thread_pool);
    walk->thread_pool->scan_options = (ga_scan){.exclude_globs = scan->exclude_globs,
                                                .list_all_kernels = scan->list_all_kernels,
                                                .report_progress = scan->report_progress,
                                                .find_bundled_library = scan->find_bundled_library};
  }
  ga_scan_task *queued_task = ga_pool_alloc(sizeof *queued_task);
  *queued_task = task;
  ga_lock_global_mutex();
  queued_task->next = walk->thread_pool->pending_tasks;
  walk->thread_pool->pending_tasks = queued_task;
  walk->thread_pool->unfinished_count++;
  ga_signal_global_condition(false);
  start_worker_and_unlock(walk);
}

void ga_run_queued_tasks(ga_scan *scan) {
  ga_walk *walk = scan->worker->walk;
  ga_thread_pool *pool = walk->thread_pool;
  pool->thread_count = 1;
  process_scan_tasks_or_cancel(scan);
  ga_lock_global_mutex();
  int thread_count = pool->thread_count;
  pool->thread_count = 0;
  ga_unlock_global_mutex();
  for (int i = 1; i < thread_count; i++)
    if (pool->workers[i].thread) {
      ga_thread_join(pool->workers[i].thread);
      ga_pool_attach(pool->workers[i].memory_pool);
    }
  if (pool->out_of_memory)
    ga_pool_abort();
  ga_record_list *all_records = &scan->worker->records;
  for (int i = 1; i < thread_count; i++) {
    ga_record_list worker_records = pool->workers[i].state.records;
    for (int j = 0; j < worker_records.count; j++)
      GA_ARRAY_APPEND(all_records->items, all_records->count, worker_records.items[j]);
    ga_pool_free(worker_records.items);
  }
}

void ga_report_progress(ga_scan *scan, size_t byte_count) {
  ga_scan_worker *worker = scan->worker;
  worker->unreported_bytes += byte_count;
  if (!scan->report_progress ||
      (++worker->unreported_read_count < 64 && worker->unreported_bytes < 64 << 10))
    return;
  const char *name = ga_escape_unprintable(
      ga_get_base_name(worker->current_task.disk_path ? worker->current_task.disk_path : "-"));
  ga_lock_global_mutex();
  worker->walk->bytes_read += worker->unreported_bytes;
  worker->walk->gpu_file_count += worker->unreported_gpu_file_count;
  scan->report_progress(worker->walk->bytes_read, worker->walk->gpu_file_count, name);
  ga_unlock_global_mutex();
  ga_pool_free((void *)name);
  worker->unreported_bytes = 0;
  worker->unreported_read_count = worker->unreported_gpu_file_count = 0;
}
