/* measure RUNS COMMAND...: prints the median wall time in ms, and the peak resident KiB.
 * It is a separate small program, so that the parent's memory does not inflate either value. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_RUNS = 1000 };

static double get_time_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e3 * (double)time.tv_sec + (double)time.tv_nsec / 1e6;
}

static int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
  static double times[MAX_RUNS];
  long runs = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
  if (runs < 1 || runs > MAX_RUNS)
    return 2;
  long peak = 0;
  for (long i = -1; i < runs; i++) { /* the first run warms the caches */
    double start = get_time_ms();
    pid_t child = fork();
    if (child == 0) {
      if (freopen("/dev/null", "w", stdout) && dup2(1, 2) == 2)
        execvp(argv[2], argv + 2);
      _exit(127);
    }
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0 || status != 0)
      return 1;
    times[i < 0 ? 0 : i] = get_time_ms() - start;
    peak = usage.ru_maxrss > peak ? usage.ru_maxrss : peak;
  }
  qsort(times, (size_t)runs, sizeof *times, compare_doubles);
  printf("%f %ld\n", times[runs / 2], peak);
  return 0;
}
