/* Code shared by the mocks. FAKE_GPUS lists the GPUs ("9.0 NAME|8.6 NAME"); the compute capability
 * "lost" makes queries for that GPU fail. FAKE_<component> selects a fault to inject. */
#ifndef FAULT_H
#define FAULT_H

#ifdef _WIN32
#include <windows.h>
#define pause() Sleep(60000)
#else
#define _GNU_SOURCE
#include <unistd.h>
#endif
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int major, minor;
  char name[256], uuid[64];
} mock_gpu;

static inline const char *get_env(const char *name, const char *default_value) {
  const char *value = getenv(name);
  return value ? value : default_value;
}

static inline int read_gpus(mock_gpu gpus[], int capacity) {
  int count = 0;
  for (const char *cursor = get_env("FAKE_GPUS", ""); *cursor && count < capacity; count++) {
    int size = (int)strcspn(cursor, "|");
    int name_offset = (int)strcspn(cursor, " |");
    char *dot;
    gpus[count].major = (int)strtol(cursor, &dot, 10);
    gpus[count].minor = *dot == '.' ? (int)strtol(dot + 1, NULL, 10) : 0;
    name_offset += name_offset < size;
    snprintf(gpus[count].name, sizeof gpus[count].name, "%.*s", size - name_offset,
             cursor + name_offset);
    snprintf(gpus[count].uuid, sizeof gpus[count].uuid, "GPU-a%07x-0b0c-4000-8000-00000000000f",
             count + 1);
    cursor += size;
    cursor +=
        *cursor == '|'; // NOLINT(clang-analyzer-security.ArrayBound): bounded by the terminator
  }
  return count;
}

static inline void record_pid(void) {
#ifndef _WIN32
  FILE *file = fopen(get_env("FAKE_PIDS", "/dev/null"), "a");
  if (file) {
    fprintf(file, "%d\n", (int)getpid());
    fclose(file);
  }
#endif
}

/* Injects the faults named in the environment variable `variable`. Returns the numeric error code
 * in its value, or 0. */
static inline int inject_fault(const char *variable) {
  const char *fault = get_env(variable, "");
  record_pid();
#ifndef _WIN32
  if (strstr(fault, "grandchild") && fork() == 0) {
    record_pid();
    for (;;)
      pause();
  }
  if (strstr(fault, "grandchild"))
    usleep(50000);
#endif
  if (strstr(fault, "ignore-sigterm"))
    signal(SIGTERM, SIG_IGN);
  while (strstr(fault, "hang"))
    pause();
  if (strstr(fault, "crash")) {
#ifdef _WIN32
    TerminateProcess(GetCurrentProcess(), EXCEPTION_ACCESS_VIOLATION);
#endif
    abort();
  }
  if (strstr(fault, "exit"))
    exit(0);
  if (strstr(fault, "prompt")) {
    printf("Press ENTER to go on\n");
    (void)getchar();
  }
  while (strstr(fault, "endless"))
    printf("%01000d\n", 0);
  if (strstr(fault, "noise")) {
    printf("nvrm: workaround 200215060 enabled for version 3.5\ngpu 3.5 0 x x\n");
    fprintf(stderr, "3.5\n");
    fflush(stdout);
  }
  return (int)strtol(fault, NULL, 10);
}

#endif
