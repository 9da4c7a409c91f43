/* Threads, used to scan files in parallel. */
#include "../../core/platform/internal.h"

#include "tool_platform.h"

enum { THREAD_STACK_SIZE = 4 << 20 };

struct ga_thread {
  void (*callback)(void *);
  void *argument;
#ifdef _WIN32
  HANDLE handle;
#else
  pthread_t handle;
#endif
};

#ifdef _WIN32

static SRWLOCK shared_thread_mutex = SRWLOCK_INIT;
static CONDITION_VARIABLE shared_thread_condition = CONDITION_VARIABLE_INIT;

int ga_get_core_count(void) {
  SYSTEM_INFO info;
  GetSystemInfo(&info);
  return (int)info.dwNumberOfProcessors;
}

static DWORD WINAPI run_thread_callback(void *argument) {
  ga_thread *thread = argument;
  thread->callback(thread->argument);
  return 0;
}

static bool create_native_thread(ga_thread *thread) {
  thread->handle = CreateThread(nullptr, THREAD_STACK_SIZE, run_thread_callback, thread,
                                STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  return thread->handle != nullptr;
}

void ga_thread_join(ga_thread *thread) {
  WaitForSingleObject(thread->handle, INFINITE);
  CloseHandle(thread->handle);
}

void ga_lock_global_mutex(void) {
  AcquireSRWLockExclusive(&shared_thread_mutex);
}

void ga_unlock_global_mutex(void) {
  ReleaseSRWLockExclusive(&shared_thread_mutex);
}

void ga_wait_global_condition(void) {
  SleepConditionVariableSRW(&shared_thread_condition, &shared_thread_mutex, INFINITE, 0);
}

void ga_signal_global_condition(bool wake_all) {
  (wake_all ? WakeAllConditionVariable : WakeConditionVariable)(&shared_thread_condition);
}

#else

#include <sys/resource.h>

static pthread_mutex_t shared_thread_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t shared_thread_condition = PTHREAD_COND_INITIALIZER;

int ga_get_core_count(void) {
  int count = (int)sysconf(_SC_NPROCESSORS_ONLN);
#ifdef CPU_COUNT
  cpu_set_t affinity; /* taskset or a job scheduler may restrict the CPUs of this process */
  if (sched_getaffinity(0, sizeof affinity, &affinity) == 0)
    count = CPU_COUNT(&affinity);
#endif
  /* Login nodes often set `ulimit -v`, and glibc reserves up to 128 MiB for a thread's heap. */
  struct rlimit address_space;
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur >> 28 < (rlim_t)count)
    count = (int)(address_space.rlim_cur >> 28);
  return count;
}

static void *run_thread_callback(void *argument) {
  ga_thread *thread = argument;
  thread->callback(thread->argument);
  return nullptr;
}

static bool create_native_thread(ga_thread *thread) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
  bool created = pthread_create(&thread->handle, &attributes, run_thread_callback, thread) == 0;
  pthread_attr_destroy(&attributes);
  return created;
}

void ga_thread_join(ga_thread *thread) {
  pthread_join(thread->handle, nullptr);
}

void ga_lock_global_mutex(void) {
  pthread_mutex_lock(&shared_thread_mutex);
}

void ga_unlock_global_mutex(void) {
  pthread_mutex_unlock(&shared_thread_mutex);
}

void ga_wait_global_condition(void) {
  pthread_cond_wait(&shared_thread_condition, &shared_thread_mutex); // NOLINT: the caller loops
}

void ga_signal_global_condition(bool wake_all) {
  (wake_all ? pthread_cond_broadcast : pthread_cond_signal)(&shared_thread_condition);
}

#endif

ga_thread *ga_thread_start(void (*callback)(void *), void *argument) {
  ga_thread *thread = ga_pool_alloc(sizeof *thread);
  thread->callback = callback;
  thread->argument = argument;
  return create_native_thread(thread) ? thread : nullptr;
}
