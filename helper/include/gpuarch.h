/* Reports whether CUDA is usable on this machine, for programs that run with or without it.
 * Requires no CUDA library at link time or startup. Never prints or exits. Thread-safe. */
#ifndef GPUARCH_H
#define GPUARCH_H

#define GPUARCH_VERSION "1.2.0"

#ifdef __cplusplus
extern "C" {
#endif

enum { GPUARCH_MAX_GPUS = 128 };

typedef enum {
  GPUARCH_USABLE,
  GPUARCH_NO_DRIVER,
  GPUARCH_DRIVER_FAILED,  /* stub library, version mismatch, crash or timeout */
  GPUARCH_DRIVER_TOO_OLD, /* older than runtime_version requires */
  GPUARCH_NO_GPU,         /* no GPU is installed or visible */
  GPUARCH_GPU_TOO_OLD,    /* below min_capability, or unsupported by runtime_version */
  GPUARCH_OUT_OF_MEMORY
} gpuarch_status;

/* Requirements of the caller. A version or capability of 0 imposes no constraint. */
typedef struct {
  int min_capability;     /* 75 for 7.5 */
  int runtime_version;    /* CUDART_VERSION of the program: 12040 for 12.4 */
  double timeout_seconds; /* 0 selects the default of 10 seconds */
} gpuarch_needs;

typedef struct {
  int capability; /* 90 for 9.0 */
  char name[128];
} gpuarch_gpu;

typedef struct {
  char reason[512];   /* sentence explaining why CUDA is unusable; otherwise empty */
  int driver_version; /* newest CUDA version that the driver supports, or 0 */
  int gpu_count;
  int best; /* index of the first GPU with the highest capability; -1 if there is none */
  gpuarch_gpu gpus[GPUARCH_MAX_GPUS]; /* indexed by cudaSetDevice ordinal */
} gpuarch_machine;

/* Initializes the driver, which is slow, so cache the result. `needs` and `machine` may be NULL. */
gpuarch_status gpuarch_query(const gpuarch_needs *needs, gpuarch_machine *machine);

#ifdef __cplusplus
}
#endif

#endif
