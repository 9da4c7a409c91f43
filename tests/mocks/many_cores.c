/* For LD_PRELOAD: reports 16 usable CPU cores. */
#define _GNU_SOURCE
#include <sched.h>

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
  (void)pid;
  CPU_ZERO_S(size, set);
  for (size_t core = 0; core < 16; core++)
    CPU_SET_S(core, size, set);
  return 0;
}
