#include "internal.h"

ga_subprocess *ga_subprocess_create(double timeout_seconds) {
  ga_subprocess *subprocess = (ga_subprocess *)ga_pool_alloc(sizeof *subprocess);
  subprocess->outcome = GA_SUBPROCESS_NOT_STARTED;
  subprocess->output_limit = 1 << 20;
  subprocess->timeout_seconds = timeout_seconds;
  subprocess->deadline = ga_get_monotonic_time() + timeout_seconds;
  return subprocess;
}

ga_subprocess *ga_task_run_in_process(ga_task *task, const ga_string_list *arguments) {
  ga_subprocess *subprocess = ga_subprocess_create(0);
  task(arguments, &subprocess->stdout_buffer);
  subprocess->outcome = GA_SUBPROCESS_EXITED;
  return subprocess;
}
